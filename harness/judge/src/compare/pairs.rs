//! Pairs the shaders of AFTER with those of BEFORE, proves what it can, and says what the runs have
//! yet to reach.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadersim::gpu::{Linkage, Port, Report, ShaderReport};
use shadersim::influence::Aim;
use shadersim::ir3::Kind;
use shadersim::ir3::exec::is_probed;
use shadersim::{BoundShader, Stage};
use shadersim_align::{Alignment, Graph};
use shadersim_equiv::{Binary, Obstacle, Proved, Unproved, prove};
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Statement, walk};
use shadersim_glsl::program::Output;

/// A changed instruction that no run has tested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unreached {
    pub stage: Stage,
    /// From 0.
    pub index: usize,
    pub text: String,
    /// If it did run, it changed no compared value.
    pub ran: bool,
}

/// Two shaders that differ.
pub(crate) struct Aligned {
    code: [BoundShader; 2],
    linkages: [Linkage; 2],
    undefined: Vec<Port>,
    proof: OnceCell<Result<Proved, Unproved>>,
    alignment: OnceCell<Alignment>,
    aim: OnceCell<Aim>,
}

impl Aligned {
    pub fn proof(&self) -> &Result<Proved, Unproved> {
        self.proof.get_or_init(|| self.prove())
    }

    fn prove(&self) -> Result<Proved, Unproved> {
        let linkages = self
            .linkages
            .each_ref()
            .map(|linkage| linkage.without_outputs(&self.undefined));
        let binary = |side: usize| Binary {
            shader: &self.code[side],
            linkage: Some(&linkages[side]),
        };
        prove(binary(0), binary(1))
    }

    pub fn alignment(&self) -> &Alignment {
        let graph = |side: usize| Graph::of(&self.code[side], &self.linkages[side]);
        self.alignment
            .get_or_init(|| Alignment::of(graph(0), graph(1)))
    }

    /// What has changed, and where the proof has failed. A pair that is proved needs no run.
    pub fn aim(&self) -> &Aim {
        self.aim.get_or_init(|| {
            let unproved = match self.proof() {
                Ok(proved) if proved.indexes_registers => return self.aim_at_indexing(),
                Ok(_) => return Aim::default(),
                Err(unproved) => unproved,
            };
            let mut aim = self.alignment().aim();
            if let Some(index) = unproved.culprit() {
                aim.to_run.insert(index);
                let code = self.code[1].as_ir3();
                if unproved.obstacle == Obstacle::OtherValue
                    && code.is_some_and(|code| is_probed(&code.instructions[index]))
                {
                    aim.to_matter.insert(index, index);
                }
            }
            aim
        })
    }

    /// Only a run can see all the hazards of the instructions that index registers.
    fn aim_at_indexing(&self) -> Aim {
        let code = self.code[1].as_ir3().map_or(&[][..], |it| &it.instructions);
        let indexes = |&index: &usize| {
            let mut operands = code[index].sources().chain([code[index].dst]);
            operands.any(|operand| matches!(operand.kind, Kind::RelativeGpr(_)))
        };
        Aim {
            to_run: (0..code.len()).filter(indexes).collect(),
            ..Aim::default()
        }
    }
}

/// A shader of AFTER with its partner.
pub(crate) struct Pair<'a> {
    /// Absent if BEFORE has no shader of that stage.
    pub before: Option<&'a ShaderReport>,
    pub after: &'a ShaderReport,
    /// Absent if the two are the same.
    pub aligned: Option<Rc<Aligned>>,
}

impl Pair<'_> {
    pub fn differs(&self) -> bool {
        self.before.is_none() || self.aligned.is_some()
    }

    /// `None` if the two are the same.
    pub fn proof(&self) -> Option<Result<Proved, Unproved>> {
        let lack = |reason| Some(Err(Unproved::new(Obstacle::OtherState, reason)));
        match self.before {
            None => lack("BEFORE has no shader of this stage"),
            Some(before) if before.linkage.vertex_code != self.after.linkage.vertex_code => {
                lack("the GP's code has changed, which the prover does not follow")
            }
            Some(_) => Some(self.aligned.as_ref()?.proof().clone()),
        }
    }

    /// Whether an instruction of AFTER is one of BEFORE.
    pub fn corresponds(&self, before: usize, after: usize) -> bool {
        self.aligned.as_ref().map_or(before == after, |aligned| {
            aligned.alignment().corresponds(before, after)
        })
    }

    pub fn unreached(&self) -> Vec<Unreached> {
        let unproved = self.aligned.as_deref().filter(|it| it.proof().is_err());
        let Some(aim) = unproved.map(Aligned::aim) else {
            return Vec::new();
        };
        let after = self.after;
        // A binning shader never runs. It is tested by way of the vertex shader for as long as none
        // of its values has changed.
        let to_run = aim
            .to_run
            .iter()
            .filter(|&&index| after.stage != Stage::Binning && after.issued[index] == 0);
        let to_matter = aim
            .to_matter
            .iter()
            .filter(|&(&part, _)| !after.influence.is_effective(part));
        let mut indices = Vec::from_iter(to_run.chain(to_matter.map(|(_, index)| index)).copied());
        indices.sort_unstable();
        indices.dedup();

        let listing = after
            .shader
            .partial_listing(|index| indices.binary_search(&index).is_ok());
        let texts = Vec::from_iter(listing.instructions());
        let unreached = |&index: &usize| Unreached {
            stage: after.stage,
            index,
            text: texts[index].trim().to_owned(),
            ran: after.issued[index] > 0,
        };
        indices.iter().map(unreached).collect()
    }
}

/// Makes pairs, and aligns each two binaries only once.
#[derive(Default)]
pub(crate) struct Pairs {
    known: Vec<Rc<Aligned>>,
    /// The outputs that the source leaves undefined. A draw's state names them all the same.
    undefined: Vec<Port>,
}

impl Pairs {
    /// For the shaders of a program.
    pub fn of_program(program: &Program) -> Self {
        Self {
            known: Vec::new(),
            undefined: unwritten_colours(program),
        }
    }

    /// One pair for each shader of AFTER, in order.
    pub fn of<'a>(&mut self, before: &'a Report, after: &'a Report) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for (index, own) in after.shaders.iter().enumerate() {
            pairs.push(match partner_of(index, before, after) {
                Some(partner) => self.pair(partner, own),
                None => Pair {
                    before: None,
                    after: own,
                    aligned: None,
                },
            });
        }
        pairs
    }

    pub fn pair<'a>(&mut self, before: &'a ShaderReport, after: &'a ShaderReport) -> Pair<'a> {
        Pair {
            before: Some(before),
            after,
            aligned: (!is_same(before, after)).then(|| self.align([before, after])),
        }
    }

    /// How many pairs of binaries have been aligned.
    pub fn count(&self) -> usize {
        self.known.len()
    }

    /// The aim of each of AFTER's binaries that has been aligned and can run. Where one code has
    /// several states, the first aim counts, so those that are proved come last.
    pub fn aims(&self) -> Arc<[(BoundShader, Aim)]> {
        let mut running = Vec::from_iter(self.running());
        running.sort_by_key(|known| known.proof().is_ok());
        let aim = |known: &Aligned| (known.code[1].clone(), known.aim().clone());
        running.into_iter().map(aim).collect()
    }

    /// Where the proof has failed for each binary that a run has not bound with all its outputs.
    pub fn unbound_in(&self, run: &Report) -> Vec<Unreached> {
        let unbound = |known: &Aligned| {
            let code = &known.code[1];
            let binds = |own: &ShaderReport| {
                own.shader.has_code_of(code)
                    && own.linkage.outputs.len() >= known.linkages[1].outputs.len()
            };
            let index = known.proof().as_ref().err()?.culprit().unwrap_or_default();
            let listing = code.partial_listing(|wanted| wanted == index);
            let unreached = Unreached {
                stage: code.stage()?,
                index,
                text: listing.instructions().nth(index)?.trim().to_owned(),
                ran: false,
            };
            Some(unreached).filter(|_| !run.shaders.iter().any(binds))
        };
        self.running().filter_map(unbound).collect()
    }

    fn running(&self) -> impl Iterator<Item = &Aligned> {
        let known = self.known.iter().map(Rc::as_ref);
        known.filter(|known| known.code[1].stage() != Some(Stage::Binning))
    }

    fn align(&mut self, sides: [&ShaderReport; 2]) -> Rc<Aligned> {
        let code = sides.map(|report| &report.shader);
        let is_it =
            |known: &Rc<Aligned>| (0..2).all(|side| known.code[side].is_same_as(code[side]));
        if let Some(place) = self.known.iter().position(is_it) {
            // What is known of the code holds only for the outputs that were taken from it then.
            if self.known[place].linkages[1].outputs.len() >= sides[1].linkage.outputs.len() {
                return self.known[place].clone();
            }
            self.known.remove(place);
        }
        let aligned = Rc::new(Aligned {
            code: code.map(Clone::clone),
            linkages: sides.map(|report| report.linkage.clone()),
            undefined: self.undefined.clone(),
            proof: OnceCell::new(),
            alignment: OnceCell::new(),
            aim: OnceCell::new(),
        });
        self.known.push(aligned.clone());
        aligned
    }
}

/// A shader of BEFORE and its partner in AFTER, for the audits of the prover.
pub struct Binaries(Rc<Aligned>);

impl Binaries {
    pub fn code(&self) -> &[BoundShader; 2] {
        &self.0.code
    }

    /// Proves them as `compare` does, but anew at each call, so that it can be timed.
    pub fn prove(&self) -> Result<Proved, Unproved> {
        self.0.prove()
    }
}

/// Each shader of AFTER that differs from its partner.
pub fn binaries(program: Option<&Program>, before: &Report, after: &Report) -> Vec<Binaries> {
    let mut pairs = program.map(Pairs::of_program).unwrap_or_default();
    pairs.of(before, after);
    pairs.known.into_iter().map(Binaries).collect()
}

/// Whether two shaders have the same code and the same state.
fn is_same(one: &ShaderReport, other: &ShaderReport) -> bool {
    one.linkage == other.linkage && one.shader.is_same_as(&other.shader)
}

/// The same code if BEFORE has it, or else the shader that was bound at the same turn, or else the
/// one that is nearest in length.
fn partner_of<'a>(index: usize, before: &'a Report, after: &Report) -> Option<&'a ShaderReport> {
    let own = &after.shaders[index];
    let is_alike = |other: &&ShaderReport| other.stage == own.stage;
    let candidates = Vec::from_iter(before.shaders.iter().filter(is_alike));
    let turn = after.shaders[..index].iter().filter(is_alike).count();
    let has_same_turns = candidates.len() == after.shaders.iter().filter(is_alike).count();
    let length = own.shader.instruction_count();
    let rank = |&(place, other): &(usize, &ShaderReport)| {
        let is_other_turn = !has_same_turns || place != turn;
        (
            !is_same(other, own),
            !other.shader.has_code_of(&own.shader),
            is_other_turn,
            other.shader.instruction_count().abs_diff(length),
        )
    };
    candidates
        .into_iter()
        .enumerate()
        .min_by_key(rank)
        .map(|(_, partner)| partner)
}

/// The colour channels that a program's fragment shader never writes, and so leaves undefined.
fn unwritten_colours(program: &Program) -> Vec<Port> {
    let Some(shader) = &program.fragment else {
        return Vec::new();
    };
    let mut ports = Vec::new();
    for output in &program.outputs {
        for offset in 0..shader.variable(output.variable).length {
            let mut written = 0;
            walk(&shader.body, &mut |statement| {
                if let Statement::Store {
                    variable,
                    element,
                    mask,
                    ..
                } = statement
                    && *variable == output.variable
                    && (element.dynamic.is_some() || element.constant == offset)
                {
                    written |= mask;
                }
            });
            let target = (output.location + offset) as u8;
            let shares_target = |other: &Output| {
                other.variable != output.variable && other.location == output.location
            };
            if !program.outputs.iter().any(shares_target) {
                let channels = (0..4).filter(|channel| written >> channel & 1 == 0);
                ports.extend(channels.map(|channel| Port::Colour { target, channel }));
            }
        }
    }
    ports
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A vertex shader that chains to a geometry shader, which finds its header in r0.x.
    fn chained(code: &str) -> Report {
        let report = |stage, listing: &str| {
            let shader = BoundShader::assemble("a630".parse().unwrap(), listing).unwrap();
            let mut report = ShaderReport::of_unbound(shader, Vec::new());
            report.stage = stage;
            report.linkage.is_bound = true;
            report
        };
        let header = "@in(r0.x) header (wrmask=0x1)\n";
        let shaders = vec![
            report(Stage::Vertex, &format!("{header}{code}\nchmask\nchsh\n")),
            report(Stage::Geometry, &format!("{header}end\n")),
        ];
        Report {
            shaders,
            ..Report::default()
        }
    }

    #[test]
    fn a_shader_that_overwrites_what_it_must_hand_on_is_not_proved() {
        // A draw's state names the registers that are handed on as outputs.
        let hands_on = "@out(r0.x) header (wrmask=0x1)\n";
        let store = |register: &str| {
            format!("shl.b {register}, r0.x, 2\nstlw.u32 l[{register}], {register}, 1")
        };
        let stored_from = |register: &str| chained(&format!("{hands_on}{}", store(register)));
        let before = stored_from("r1.x");
        let obstacle = |after: &Report| {
            let pairs = Pairs::default().of(&before, after);
            pairs[0]
                .proof()
                .unwrap()
                .err()
                .map(|unproved| unproved.obstacle)
        };
        assert_eq!(obstacle(&stored_from("r2.x")), None);
        assert_eq!(obstacle(&stored_from("r0.x")), Some(Obstacle::OtherValue));
        let other_store = chained(&format!(
            "{hands_on}shl.b r1.x, r0.x, 3\nstlw.u32 l[r1.x], r1.x, 1"
        ));
        assert_eq!(obstacle(&other_store), Some(Obstacle::OtherValue));

        let [before, after] = ["r1.x", "r2.x"].map(|register| chained(&store(register)));
        let alone = Pairs::default().pair(&before.shaders[0], &after.shaders[0]);
        assert_eq!(
            alone.proof().unwrap().unwrap_err().obstacle,
            Obstacle::OtherState
        );
    }
}
