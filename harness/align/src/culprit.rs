//! Finds the first instruction of AFTER that goes wrong, from traces of both sides.
//!
//! In the failing lane, the first output, store or branch that differs from its partner is wrong.
//! From there the search goes back along the operands that differ, for as long as the operation
//! that made one is itself wrong. It ends in one of three ways:
//!
//! - The operand was computed rightly, but is not the one that was wanted: a
//!   [misread](crate::misread).
//! - The operands are right, and the function is another.
//! - Operands and function are right, so the fault came from outside the lane. Then the other lanes
//!   are searched, the vertices first.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use shadersim::gpu::{Port, Report};
use shadersim::machine::observer::Invocation;
use shadersim::storage::Storage;
use shadersim::trace::{LaneTrace, Trace};

use crate::alignment::Alignment;
use crate::feed::Focus;
use crate::graph::{Graph, Role};
use crate::history::{History, Link};

/// A smaller share of a float may be another way of rounding.
const SIGNIFICANT: f32 = 1.0 / 1024.0;

/// The first instruction that goes wrong.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Culprit {
    /// Its shader's place in the report of AFTER.
    pub shader: usize,
    /// Its index in AFTER.
    pub instruction: usize,
    /// The lane in which it does, if a trace has shown it.
    pub invocation: Option<Invocation>,
    /// What happens, in sentences that name AFTER's instructions by their indices.
    pub story: Vec<String>,
    /// The instructions that those sentences name.
    pub involved: Vec<usize>,
    /// The one of them that overwrote the wanted value, if one did.
    pub overwriter: Option<Overwriter>,
}

/// An instruction that wrote over a value which was still wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overwriter {
    /// Its index in AFTER.
    pub index: usize,
    /// Whether it ran for other lanes, while the failing one waited.
    pub in_other_lanes: bool,
}

/// What the search in one lane comes to.
#[derive(Default)]
pub(crate) struct Blame {
    pub instruction: usize,
    pub story: Vec<String>,
    pub involved: Vec<usize>,
    pub overwriter: Option<Overwriter>,
    /// Whether the instruction only passes on what came from outside the lane.
    pub is_from_outside: bool,
    /// The varying through which it came.
    pub varying: Option<u8>,
}

/// Both reports must have a trace of the same inputs. `None` if no lane shows a difference.
pub fn culprit(before: &Report, after: &Report, focus: Focus) -> Option<Culprit> {
    let traces = [before.trace.as_ref()?, after.trace.as_ref()?];
    let twins = twins(traces);
    let failing = focus.lanes(traces[1], after);
    let mut port = if let Focus::Pixel { port, .. } = focus {
        port
    } else {
        None
    };

    let mut alignments = HashMap::new();
    let mut from_outside = None;
    let others = (0..twins.len()).filter(|lane| !failing.contains(lane));
    for lane in failing.iter().copied().chain(others) {
        let Some(old_lane) = twins[lane] else {
            continue;
        };
        let new_lane = &traces[1].lanes[lane];
        let shaders = [old_lane.shader, new_lane.shader];
        let alignment = alignments.entry(shaders).or_insert_with(|| {
            Alignment::of(
                Graph::of_report(&before.shaders[shaders[0]]),
                Graph::of_report(&after.shaders[shaders[1]]),
            )
        });
        let pair = Pair {
            before: History::of(&alignment.before.graph, traces[0], old_lane),
            after: History::of(&alignment.after.graph, traces[1], new_lane),
            alignment,
        };
        let Some(blame) = pair.blame(port) else {
            continue;
        };
        let found = Culprit {
            shader: new_lane.shader,
            instruction: blame.instruction,
            invocation: Some(new_lane.invocation),
            story: blame.story,
            involved: blame.involved,
            overwriter: blame.overwriter,
        };
        if !blame.is_from_outside {
            return Some(found);
        }
        if from_outside.is_none() {
            port = blame.varying.map(Port::Varying).or(port);
            from_outside = Some(found);
        }
    }
    from_outside
}

/// For each lane of AFTER, the lane of BEFORE that worked on the same thing.
fn twins([before, after]: [&Trace; 2]) -> Vec<Option<&LaneTrace>> {
    let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
    // A preamble is looked at as part of each lane.
    for lane in before
        .lanes
        .iter()
        .rev()
        .filter(|lane| lane.invocation != Invocation::Preamble)
    {
        waiting
            .entry((lane.draw, lane.invocation))
            .or_default()
            .push(lane);
    }
    let twin = |lane: &LaneTrace| waiting.get_mut(&(lane.draw, lane.invocation))?.pop();
    after.lanes.iter().map(twin).collect()
}

/// From 0 to 1, how far a value is from the right one. Where that is poison, any will do.
fn distance(right: Option<u32>, actual: Option<u32>) -> f32 {
    let (Some(right), Some(actual)) = (right, actual) else {
        return f32::from(right.is_some());
    };
    let [one, other] = [right, actual].map(f32::from_bits);
    if right == actual {
        0.0
    } else if one.is_normal() && other.is_normal() {
        ((one - other).abs() / one.abs().max(other.abs())).min(1.0)
    } else {
        1.0
    }
}

/// One lane on both sides.
pub(crate) struct Pair<'a> {
    pub alignment: &'a Alignment,
    pub before: History<'a>,
    pub after: History<'a>,
}

impl Pair<'_> {
    /// The event of BEFORE that does what one of AFTER is meant to do.
    pub fn counterpart(&self, event: usize) -> Option<usize> {
        let event = Some(&self.after.events[event]).filter(|event| event.is_own)?;
        self.before
            .run_of(self.alignment.partners[event.op]?, event.occurrence)
    }

    fn has_same_function(&self, old: usize, new: usize) -> bool {
        self.before.op_of(old).key == self.after.op_of(new).key
    }

    /// The operand that is furthest from its counterpart, as each side read it, and how far.
    fn worst_operand(&self, old: usize, new: usize) -> Option<([Link; 2], f32)> {
        let pairs = self.before.operands(old).zip(self.after.operands(new));
        let distances =
            pairs.map(|(old, new)| ([old, new], distance(old.read.value, new.read.value)));
        let differing = distances.filter(|&(_, distance)| distance > 0.0);
        differing.reduce(|worst, next| if next.1 > worst.1 { next } else { worst })
    }

    /// The counterpart of an event, if the two give different results.
    fn wrong_against(&self, event: usize) -> Option<usize> {
        let counterpart = self.counterpart(event)?;
        let results = [
            self.before.events[counterpart].result(),
            self.after.events[event].result(),
        ];
        (distance(results[0], results[1]) > 0.0).then_some(counterpart)
    }

    /// How far an output, a store or a branch is from its counterpart.
    fn error_of(&self, old: usize, new: usize) -> f32 {
        let of_operands = self
            .worst_operand(old, new)
            .map_or(0.0, |(_, distance)| distance);
        match self.after.op_of(new).role {
            _ if self.has_same_function(old, new) => of_operands,
            // A compiler may invert a condition together with its branch.
            Role::Branch if of_operands > 0.0 => 0.0,
            _ => 1.0,
        }
    }

    fn blame(&self, port: Option<Port>) -> Option<Blame> {
        let roots = (0..self.after.events.len()).filter(|&event| self.after.op_of(event).is_root());
        let paired = roots.filter_map(|new| Some([self.counterpart(new)?, new]));
        let wrong = Vec::from_iter(paired.filter(|&[old, new]| self.error_of(old, new) > 0.0));

        let is_in_focus = |new: usize| match self.after.op_of(new).role {
            Role::Output(own) => port.is_none_or(|port| port == own),
            _ => true,
        };
        let rank =
            |&&[old, new]: &&[usize; 2]| (!is_in_focus(new), self.error_of(old, new) < SIGNIFICANT);
        let &[old, new] = wrong.iter().min_by_key(rank)?;
        Some(self.trace_back(old, new))
    }

    /// `new` goes wrong, and `old` is what it should have been.
    fn trace_back(&self, mut old: usize, mut new: usize) -> Blame {
        loop {
            if !self.has_same_function(old, new) {
                let sources = self
                    .after
                    .operands(new)
                    .filter_map(|link| self.after.source_of(link).writer);
                let mut wrong_sources =
                    sources.filter_map(|source| Some([self.wrong_against(source)?, source]));
                match wrong_sources.find(|&[_, source]| source < new) {
                    Some(earlier) => [old, new] = earlier,
                    None => return self.other_function(old, new),
                }
                continue;
            }
            let Some(([right, actual], _)) = self.worst_operand(old, new) else {
                return self.passes_on(new, "has the right operands and gives another result, which depends on other lanes or on the state");
            };
            let sources = [self.before.source_of(right), self.after.source_of(actual)];
            match sources.map(|source| source.writer) {
                [right_source, Some(source)] if source < new => {
                    let is_new = self.counterpart(source).is_none()
                        && self.alignment.is_changed(self.after.instruction_of(source));
                    let Some(earlier) = self
                        .wrong_against(source)
                        .or(right_source.filter(|_| is_new))
                    else {
                        return self.misread(right, actual);
                    };
                    [old, new] = [earlier, source];
                }
                [None, None] if self.is_same_input(sources[0].place, sources[1].place) => {
                    return self.passes_on(
                        new,
                        &format!(
                            "gets another value in {} from outside its lane",
                            sources[1].place
                        ),
                    );
                }
                _ => return self.misread(right, actual),
            }
        }
    }

    fn is_same_input(&self, old: Storage, new: Storage) -> bool {
        let names = [
            self.before.graph.input_in(old),
            self.after.graph.input_in(new),
        ];
        let is_shared_memory = old == new && new.atoms().is_empty();
        is_shared_memory || names[0].is_some() && names[0] == names[1]
    }

    fn other_function(&self, old: usize, new: usize) -> Blame {
        let instruction = self.after.instruction_of(new);
        let partner = self.before.instruction_of(old);
        let mut sentence = format!("{instruction} does something other than {partner} of BEFORE");
        if let Some(&(place, value)) = self.after.events[new].writes.last() {
            let right = place.show(self.before.events[old].result());
            sentence += &format!(
                ": it gives {place} = {}, and should give {right}",
                place.show(value)
            );
        }
        Blame {
            instruction,
            story: vec![sentence],
            ..Blame::default()
        }
    }

    fn passes_on(&self, event: usize, predicate: &str) -> Blame {
        let instruction = self.after.instruction_of(event);
        Blame {
            instruction,
            story: vec![format!("{instruction} {predicate}")],
            is_from_outside: true,
            varying: self.after.op_of(event).varying,
            ..Blame::default()
        }
    }
}
