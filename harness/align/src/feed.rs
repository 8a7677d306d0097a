//! Finds the store or output behind a wrong result, and the instructions that fed it.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use shadersim::gpu::{Port, Report};
use shadersim::ir3::semantics::memory::MemoryAccess;
use shadersim::ir3::semantics::{Meaning, Operation};
use shadersim::machine::observer::{Direction, Invocation};
use shadersim::storage::Storage;
use shadersim::trace::{LaneTrace, Step, Trace};

use crate::graph::{Graph, Role};
use crate::history::{Event, History};

/// How many operations are shown, the nearest first.
const MOST_FEEDERS: usize = 10;

/// Where a result is wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Focus {
    Pixel {
        pixel: [u32; 2],
        port: Option<Port>,
    },
    /// A word of some buffer, with the bits that it was left with.
    Word {
        offset: u64,
        value: Option<u32>,
    },
    Texel([u32; 2]),
    /// The run went wrong without a wrong result.
    #[default]
    Anywhere,
}

impl Focus {
    /// The lanes that may have made the result, in the order in which they ran.
    pub(crate) fn lanes(self, trace: &Trace, report: &Report) -> Vec<usize> {
        let did = |lane: &LaneTrace, is_it: &dyn Fn(&Step) -> bool| lane.steps.iter().any(is_it);
        let matches = |lane: &LaneTrace| match self {
            Self::Pixel { pixel, .. } => {
                lane.invocation
                    == Invocation::Fragment {
                        pixel,
                        is_helper: false,
                    }
            }
            Self::Word { offset, value } => did(lane, &|step| {
                step.values.iter().any(|traced| {
                    traced.direction == Direction::Write
                        && traced.place == Storage::Buffer { offset }
                        && traced.value == value
                })
            }),
            Self::Texel(position) => did(lane, &|step| {
                stores_texel(report, lane, step)
                    && step
                        .values
                        .iter()
                        .map(|traced| traced.value)
                        .take(2)
                        .eq(position.map(Some))
            }),
            Self::Anywhere => false,
        };
        (0..trace.lanes.len())
            .filter(|&lane| matches(&trace.lanes[lane]))
            .collect()
    }

    /// Whether an event is the one that makes the result.
    fn is_made_by(self, role: Role, event: &Event) -> bool {
        let values = || event.reads.iter().map(|read| read.value);
        match (self, role) {
            (Self::Pixel { port, .. }, Role::Output(own)) => {
                !event.reads.is_empty() && port.is_none_or(|port| port == own)
            }
            (Self::Word { offset, value }, Role::Effect) => {
                event.writes.contains(&(Storage::Buffer { offset }, value))
            }
            (Self::Texel(position), Role::Effect) => {
                event.writes.is_empty() && values().take(2).eq(position.map(Some))
            }
            _ => false,
        }
    }
}

fn stores_texel(report: &Report, lane: &LaneTrace, step: &Step) -> bool {
    let Some(shader) = report.shaders[lane.shader].shader.as_ir3() else {
        return false;
    };
    let instruction = &shader.instructions[step.instruction];
    let stores = |meaning: Meaning| matches!(meaning.operation, Operation::Memory(access) if matches!(*access, MemoryAccess::StoreTexel { .. }));
    instruction.opcode.category() == 6 && Meaning::of(instruction, shader.profile).is_ok_and(stores)
}

/// One operation on the way to a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feeder {
    /// Its instruction, from 0.
    pub index: usize,
    /// That instruction's text.
    pub text: String,
    /// What it wrote and read, in words.
    pub values: String,
}

/// How a result came about.
#[derive(Clone, Debug)]
pub struct Fed {
    /// The shader's place in the report.
    pub shader: usize,
    /// The lane that made it.
    pub invocation: Invocation,
    /// In the order in which they ran. The last is the store or the output.
    pub feeders: Vec<Feeder>,
}

/// `None` if no lane of the report's trace stored or gave out the result.
pub fn feed(report: &Report, focus: Focus) -> Option<Fed> {
    let trace = report.trace.as_ref()?;
    let lane = &trace.lanes[*focus.lanes(trace, report).last()?];
    let shader = &report.shaders[lane.shader];
    let graph = Graph::of_report(shader);
    let history = History::of(&graph, trace, lane);

    let events = 0..history.events.len();
    let makes_it =
        |&event: &usize| focus.is_made_by(history.op_of(event).role, &history.events[event]);
    let mut sinks = Vec::from_iter(events.clone().filter(makes_it));
    // A probe of a colour names no channel. Of stores only the last counts.
    if !matches!(focus, Focus::Pixel { .. }) {
        sinks.drain(..sinks.len().saturating_sub(1));
    }
    if sinks.is_empty() {
        // A fragment with no outputs was discarded.
        sinks.extend(
            events
                .rev()
                .find(|&event| history.op_of(event).role == Role::Effect),
        );
    }

    let listing = shader.shader.listing();
    let texts = Vec::from_iter(listing.instructions());
    let feeder = |event: usize| Feeder {
        index: history.instruction_of(event),
        text: texts[history.instruction_of(event)].trim().to_owned(),
        values: values_of(&history, event),
    };
    let feeders = Vec::from_iter(nearest_feeders(&history, sinks).into_iter().map(feeder));
    (!feeders.is_empty()).then_some(Fed {
        shader: lane.shader,
        invocation: lane.invocation,
        feeders,
    })
}

fn nearest_feeders(history: &History<'_>, sinks: Vec<usize>) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    let most = sinks.len() + MOST_FEEDERS;
    let mut open = VecDeque::from(sinks);
    while let Some(event) = open.pop_front().filter(|_| found.len() < most) {
        if found.insert(event) {
            open.extend(
                history.events[event]
                    .reads
                    .iter()
                    .filter_map(|read| read.writer),
            );
        }
    }
    found
}

/// Such as `r0.y = 7, from r0.x = 5`.
fn values_of(history: &History<'_>, event: usize) -> String {
    let Event { reads, writes, .. } = &history.events[event];
    let held = |place: Storage, value| format!("{place} = {}", place.show(value));
    let operands = Vec::from_iter(reads.iter().map(|read| held(read.place, read.value))).join(", ");
    match (history.op_of(event).role, writes.last()) {
        (Role::Output(port), _) => format!("{port} is {operands}"),
        (_, None) => operands,
        (_, Some(&(place, value))) if operands.is_empty() => held(place, value),
        (_, Some(&(place, value))) => format!("{}, from {operands}", held(place, value)),
    }
}
