//! The fragment shaders that have been bound: each is decoded and checked once.

use std::collections::{HashMap, HashSet};

use super::state::VaryingLayout;
use crate::gpu::{Instruments, Patch, ShaderReport};
use crate::influence::Reach;
use crate::machine::Memory;
use crate::machine::format::Format;
use crate::pp::exec::{Program, Record};
use crate::pp::{self, Interface, Shader};
use crate::{BoundShader, Fault, Finding};

pub struct Bound {
    code: Vec<u8>,
    /// With the interface of the draw that last bound it.
    pub prepared: Program,
    pub record: Record,
    /// The interfaces that it has been checked with, and all that was found.
    checked: HashSet<Interface>,
    findings: Vec<Finding>,
    /// The varyings of its first draw, and the digest of that draw's vertex code.
    feed: Option<(Vec<(u32, Format)>, u64)>,
}

impl Bound {
    /// Notes what feeds it, unless an earlier draw has.
    pub fn link(&mut self, layout: &VaryingLayout, vertex_code: u64) {
        self.feed
            .get_or_insert_with(|| (layout.varyings.clone(), vertex_code));
    }

    fn into_report(self) -> ShaderReport {
        let mut report =
            ShaderReport::of_pp(self.prepared.into_shader(), &self.record, self.findings);
        if let Some((varyings, vertex_code)) = self.feed {
            report.linkage.is_bound = true;
            report.linkage.add_rest(varyings);
            report.linkage.vertex_code = vertex_code;
        }
        report
    }
}

#[derive(Default)]
pub struct Programs {
    pub patch: Option<Patch>,
    /// In the order in which they were first bound.
    list: Vec<Bound>,
    /// From the code as the driver wrote it to its place in `list`.
    places: HashMap<Vec<u8>, usize>,
}

/// The program at an address: up to the instruction that says that none follows.
pub fn read_code(memory: &Memory, address: u32) -> Result<&[u8], Fault> {
    let mut size = 0;
    loop {
        let (words, continues) = pp::measure(memory.read_u32(u64::from(address) + size as u64)?);
        size += words * 4;
        if !continues {
            return memory.read(address.into(), size);
        }
    }
}

pub fn decode(code: &[u8]) -> Result<Shader, Fault> {
    Shader::decode(code)
        .map_err(|error| Fault::unsupported(format!("PP code that cannot be read: {error}")))
}

impl Programs {
    pub fn bind(
        &mut self,
        original: &[u8],
        mut interface: Interface,
        instruments: &mut Instruments,
    ) -> Result<&mut Bound, Fault> {
        let place = match self.places.get(original) {
            Some(&place) => place,
            None => self.add(original, instruments)?,
        };
        if let Some(trace) = &mut instruments.trace {
            trace.begin_draw(place, place);
        }
        let program = &mut self.list[place];
        if program.code != original {
            // A patch stands for another compiler's output, whose driver would state its length.
            interface.first_length = None;
        }
        program.prepared.set_interface(interface.clone());
        if !program.checked.contains(&interface) {
            let mut findings = program.prepared.shader().check()?;
            findings.retain(|finding| !program.findings.contains(finding));
            program.findings.extend(findings);
            program.checked.insert(interface);
        }
        Ok(program)
    }

    fn add(&mut self, original: &[u8], instruments: &Instruments) -> Result<usize, Fault> {
        let mut code = original.to_vec();
        if let Some(patch) = &mut self.patch {
            patch(&mut code);
        }
        let shader = decode(&code)?;
        let influence = instruments.influence_for(|aimed| {
            matches!(aimed, BoundShader::Pp(aimed) if aimed.instructions == shader.instructions)
        });
        self.places.insert(original.to_vec(), self.list.len());
        self.list.push(Bound {
            code,
            prepared: Program::new(shader),
            record: Record::with_influence(influence),
            checked: HashSet::new(),
            findings: Vec::new(),
            feed: None,
        });
        Ok(self.list.len() - 1)
    }

    pub fn reach(&self) -> Reach {
        self.list
            .iter()
            .map(|program| program.record.reach(program.prepared.shader()))
            .sum()
    }

    pub fn take_reports(&mut self) -> Vec<ShaderReport> {
        self.places.clear();
        self.list.drain(..).map(Bound::into_report).collect()
    }
}
