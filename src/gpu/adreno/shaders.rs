//! The shaders that a device has met, each decoded and checked once.

use rustc_hash::FxHashMap;

use super::state::Program;
use crate::gpu::{Instruments, Linkage, Patch, ShaderReport};
use crate::influence::{Influence, Reach};
use crate::ir3::exec::{Component, Core, is_probed};
use crate::ir3::{Directives, Opcode, Operand, Prefetch, Profile, Shader, Variable};
use crate::{BoundShader, Fault, Finding, RunOptions, Stage};

/// After a report, a cache that holds more shaders than this is emptied.
const KEPT_SHADERS: usize = 64;
/// The machine code that may be bound between two reports.
const MOST_CODE_BYTES: usize = 32 << 20;

/// All that decides the outcome of the static check. A driver reuses addresses, so none is in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    stage: Stage,
    code: Vec<u8>,
    early_preamble: bool,
    directives: Directives,
}

impl Identity {
    pub fn of(program: &Program) -> Self {
        let operand =
            |component: Component| Operand::register(component.number).with_half(component.half);
        let outputs = program.launch.outputs.iter().enumerate();
        let prefetches = program.launch.prefetches.iter().map(|prefetch| Prefetch {
            register: operand(prefetch.destination),
            mask: prefetch.mask,
            location: prefetch.location as u8,
            bindless: prefetch.texture.set.is_some(),
            sampler: prefetch.sampler.index as u16,
            texture: prefetch.texture.index as u16,
        });
        let directives = Directives {
            outputs: outputs
                .map(|(n, &output)| Variable {
                    name: format!("out{n}"),
                    register: operand(output),
                    mask: 1,
                })
                .collect(),
            outputs_may_be_undefined: !program.launch.outputs.is_empty(),
            kill_may_be_demote: program.may_demote,
            prefetches: prefetches.collect(),
            branch_stack: program.branch_stack,
            grants: program.grants.clone(),
            ..Directives::default()
        };
        Self {
            stage: program.stage,
            code: program.code.clone(),
            early_preamble: program.early_preamble,
            directives,
        }
    }

    pub fn decode(&self, profile: &'static Profile) -> Result<Shader, Fault> {
        let stage = self.stage.shader_db_name();
        let mut shader = Shader::decode(profile, &self.code).map_err(|error| {
            Fault::unsupported(format!(
                "{} (in the {stage} shader, at {})",
                error.message, error.place
            ))
        })?;
        shader.stage = Some(self.stage);
        shader.early_preamble = self.early_preamble;
        shader.directives = self.directives.clone();
        Ok(shader)
    }
}

struct Entry {
    stage: Stage,
    shader: Shader,
    static_findings: Vec<Finding>,
    /// Made when the shader first runs.
    core: Option<Core>,
    /// For probing, whose findings and counts must reach no report.
    spare_core: Option<Core>,
    influence: Influence,
    /// That of the first draw since the last report that has taken the most outputs from it.
    linkage: Option<Linkage>,
    linked_outputs: usize,
}

pub struct Shaders {
    profile: &'static Profile,
    options: RunOptions,
    patch: Option<Patch>,
    known: FxHashMap<Identity, usize>,
    entries: Vec<Entry>,
    /// The entries that were bound since the last report, in order.
    unreported: Vec<usize>,
    unreported_bytes: usize,
}

impl Shaders {
    pub fn new(profile: &'static Profile, options: RunOptions) -> Self {
        Self {
            profile,
            options,
            patch: None,
            known: FxHashMap::default(),
            entries: Vec::new(),
            unreported: Vec::new(),
            unreported_bytes: 0,
        }
    }

    pub fn set_patch(&mut self, patch: Patch) {
        self.patch = Some(patch);
        self.known.clear();
    }

    /// Puts a shader into the next report, checking it if it is new. Returns its place in the
    /// cache.
    pub fn bind(&mut self, program: &Program, instruments: &Instruments) -> Result<usize, Fault> {
        let identity = Identity::of(program);
        let index = match self.known.get(&identity) {
            Some(&index) => index,
            None => {
                self.unreported_bytes += identity.code.len();
                if self.unreported_bytes > MOST_CODE_BYTES {
                    return Err(Fault::unsupported(format!(
                        "more than {MOST_CODE_BYTES} bytes of distinct shaders"
                    )));
                }
                let entry = self.check(identity.clone())?;
                self.entries.push(entry);
                *self.known.entry(identity).or_insert(self.entries.len() - 1)
            }
        };
        if !self.unreported.contains(&index) {
            self.unreported.push(index);
            let entry = &mut self.entries[index];
            entry.influence = instruments.influence_for(|aimed| {
                aimed
                    .as_ir3()
                    .is_some_and(|aimed| aimed.instructions == entry.shader.instructions)
            });
        }
        Ok(index)
    }

    /// Notes how a bound shader is joined to its draw, unless an earlier draw has taken as many
    /// outputs.
    pub fn link(&mut self, index: usize, program: &Program, linkage: impl FnOnce() -> Linkage) {
        let entry = &mut self.entries[index];
        let outputs = program.launch.outputs.len();
        if entry.linkage.is_none() || outputs > entry.linked_outputs {
            entry.linkage = Some(linkage().without_idle_consts(&entry.shader.instructions));
            entry.linked_outputs = outputs;
        }
    }

    pub fn stage_of(&self, index: usize) -> Stage {
        self.entries[index].stage
    }

    pub fn place_in_report(&self, index: usize) -> usize {
        self.unreported
            .iter()
            .take_while(|&&other| other != index)
            .count()
    }

    fn check(&mut self, mut identity: Identity) -> Result<Entry, Fault> {
        if let Some(patch) = &mut self.patch {
            patch(&mut identity.code);
        }
        let shader = identity.decode(self.profile)?;
        Ok(Entry {
            stage: identity.stage,
            static_findings: shader.check()?,
            shader,
            core: None,
            spare_core: None,
            influence: Influence::default(),
            linkage: None,
            linked_outputs: 0,
        })
    }

    /// Takes a bound shader's core out of the cache, so that two can run together.
    pub fn borrow_core(&mut self, index: usize) -> Core {
        let entry = &mut self.entries[index];
        entry
            .core
            .take()
            .unwrap_or_else(|| Core::new(&entry.shader, &self.options))
    }

    pub fn return_core(&mut self, index: usize, core: Core) {
        self.entries[index].core = Some(core);
    }

    pub fn borrow_spare_core(&mut self, index: usize) -> Core {
        let entry = &mut self.entries[index];
        entry
            .spare_core
            .take()
            .unwrap_or_else(|| Core::new(&entry.shader, &RunOptions::default()))
    }

    pub fn return_spare_core(&mut self, index: usize, core: Core) {
        self.entries[index].spare_core = Some(core);
    }

    pub fn influence(&mut self, index: usize) -> &mut Influence {
        &mut self.entries[index].influence
    }

    /// The instructions that a run has issued and that are worth probing.
    pub fn open_instructions(&self, index: usize, issued: &[u64]) -> Vec<usize> {
        let Entry {
            shader, influence, ..
        } = &self.entries[index];
        let is_open = |&at: &usize| {
            issued[at] > 0 && is_probed(&shader.instructions[at]) && influence.is_open(at)
        };
        (0..issued.len()).filter(is_open).collect()
    }

    pub fn reach(&self) -> Reach {
        self.unreported
            .iter()
            .map(|&index| self.entries[index].reach())
            .sum()
    }

    pub fn take_reports(&mut self) -> Vec<ShaderReport> {
        let shaders = self
            .unreported
            .drain(..)
            .map(|index| self.entries[index].take_report())
            .collect();
        self.unreported_bytes = 0;
        if self.entries.len() > KEPT_SHADERS {
            self.entries.clear();
            self.known.clear();
        }
        shaders
    }
}

impl Entry {
    /// A binning variant is checked but never run, so it has no part to reach.
    fn reach(&self) -> Reach {
        let issued = self.core.as_ref().map_or(&[][..], Core::issued);
        let has_run = |index: usize| issued.get(index).is_some_and(|&count| count > 0);
        if let Some(reach) = self.influence.aimed_reach(has_run) {
            return reach;
        }
        let parts = self.shader.instructions.iter().enumerate();
        let parts = parts.filter(|(_, instruction)| {
            instruction.opcode != Opcode::Nop && self.stage != Stage::Binning
        });
        let reach = |(index, instruction)| {
            Reach::of_part(
                has_run(index),
                is_probed(instruction).then(|| self.influence.of(index)),
            )
        };
        parts.map(reach).sum()
    }

    fn take_report(&mut self) -> ShaderReport {
        let reach = self.reach();
        let shader = BoundShader::from(self.shader.clone());
        let linkage = self.linkage.take();
        let mut record = self
            .core
            .as_mut()
            .map(Core::take_record)
            .unwrap_or_default();
        record.issued.resize(self.shader.instructions.len(), 0);
        ShaderReport {
            stage: self.stage,
            linkage: linkage.unwrap_or_else(|| Linkage::stated_by(&shader)),
            shader,
            findings: self
                .static_findings
                .iter()
                .cloned()
                .chain(record.findings)
                .collect(),
            static_findings: self.static_findings.len(),
            issued: record.issued,
            reach,
            influence: std::mem::take(&mut self.influence),
            poisoned_channels: record.poisoned_channels,
            invocations: record.invocations,
            cycles: record.cycles,
            timing: record.timing,
        }
    }
}
