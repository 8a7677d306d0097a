//! Pairs the shaders of AFTER with those of BEFORE, and says what the runs have yet to reach.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use shadersim::gpu::{Linkage, Report, ShaderReport};
use shadersim::influence::Aim;
use shadersim::{BoundShader, Stage};
use shadersim_align::{Alignment, Graph};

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
    pub alignment: Alignment,
    pub aim: Aim,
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

    /// Whether an instruction of AFTER is one of BEFORE.
    pub fn corresponds(&self, before: usize, after: usize) -> bool {
        self.aligned.as_ref().map_or(before == after, |aligned| {
            aligned.alignment.corresponds(before, after)
        })
    }

    pub fn unreached(&self) -> Vec<Unreached> {
        let Some(Aligned { aim, .. }) = self.aligned.as_deref() else {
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
}

impl Pairs {
    /// One pair for each shader of AFTER, in order.
    pub fn of<'a>(&mut self, before: &'a Report, after: &'a Report) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for (index, own) in after.shaders.iter().enumerate() {
            let partner = partner_of(index, before, after);
            let differing = partner.filter(|partner| !is_same(partner, own));
            let aligned = differing.map(|partner| self.align([(before, partner), (after, own)]));
            pairs.push(Pair {
                before: partner,
                after: own,
                aligned,
            });
        }
        pairs
    }

    /// How many pairs of binaries have been aligned.
    pub fn count(&self) -> usize {
        self.known.len()
    }

    /// The aim of each of AFTER's binaries that has been aligned and can run.
    pub fn aims(&self) -> Arc<[(BoundShader, Aim)]> {
        let running = self
            .known
            .iter()
            .filter(|known| known.code[1].stage() != Some(Stage::Binning));
        running
            .map(|known| (known.code[1].clone(), known.aim.clone()))
            .collect()
    }

    fn align(&mut self, sides: [(&Report, &ShaderReport); 2]) -> Rc<Aligned> {
        let code = sides.map(|(_, report)| &report.shader);
        let is_it = |known: &&Rc<Aligned>| {
            (0..2).all(|side| {
                known.code[side].has_code_of(code[side])
                    && known.code[side].stage() == code[side].stage()
            })
        };
        if let Some(known) = self.known.iter().find(is_it) {
            return known.clone();
        }
        let [before, after] =
            sides.map(|(all, report)| Graph::of(&report.shader, &linkage_of(report, all)));
        let alignment = Alignment::of(before, after);
        let aligned = Rc::new(Aligned {
            code: code.map(Clone::clone),
            aim: alignment.aim(),
            alignment,
        });
        self.known.push(aligned.clone());
        aligned
    }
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

/// A binning shader has no draw of its own, and takes the inputs of the vertex shader before it.
fn linkage_of(report: &ShaderReport, all: &Report) -> Linkage {
    let earlier = all
        .shaders
        .iter()
        .take_while(|other| !std::ptr::eq(*other, report));
    let vertex = earlier.filter(|other| other.stage == Stage::Vertex).last();
    let mut linkage = report.linkage.clone();
    if let Some(vertex) = vertex.filter(|_| report.stage == Stage::Binning) {
        linkage.inputs.extend(&vertex.linkage.inputs);
    }
    linkage
}
