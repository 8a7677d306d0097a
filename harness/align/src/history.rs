//! One lane's trace as operations, each with the earlier operation that wrote what it read.

use rustc_hash::FxHashMap;
use shadersim::machine::observer::Direction;
use shadersim::storage::Storage;
use shadersim::trace::{LaneTrace, Step, Trace};

use crate::graph::{Graph, Op, Role};

/// One operand of an [`Event`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub place: Storage,
    pub value: Option<u32>,
    /// The event that wrote the place last. There is none for an input.
    pub writer: Option<usize>,
}

/// One run of one operation.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub op: usize,
    /// How often the operation had run before.
    pub occurrence: usize,
    /// Whether this lane ran it, and not others while it waited.
    pub is_own: bool,
    pub reads: Vec<Read>,
    pub writes: Vec<(Storage, Option<u32>)>,
}

impl Event {
    pub fn result(&self) -> Option<u32> {
        self.writes.last()?.1
    }

    pub fn writes_to(&self, place: Storage) -> bool {
        self.writes
            .iter()
            .any(|(written, _)| written.overlaps(place))
    }
}

/// One read on a value's way from where it was computed to where it is used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub reader: usize,
    pub read: Read,
}

/// All that one lane did, after the preamble of its draw.
pub(crate) struct History<'a> {
    pub graph: &'a Graph,
    pub events: Vec<Event>,
    /// For each operation, its events.
    runs: FxHashMap<usize, Vec<usize>>,
    /// For each atom, the last event that wrote it.
    writers: FxHashMap<u64, usize>,
}

impl<'a> History<'a> {
    pub fn of(graph: &'a Graph, trace: &Trace, lane: &LaneTrace) -> Self {
        let mut history = Self {
            graph,
            events: Vec::new(),
            runs: FxHashMap::default(),
            writers: FxHashMap::default(),
        };
        let preamble = trace
            .preamble_of(lane)
            .filter(|preamble| !std::ptr::eq(*preamble, lane));
        for step in preamble
            .into_iter()
            .chain([lane])
            .flat_map(|lane| &lane.steps)
        {
            history.add(step);
        }
        history
    }

    fn add(&mut self, step: &Step) {
        let first = self.events.len();
        for op in self.graph.ops_of(step.instruction) {
            let runs = self.runs.entry(op).or_default();
            let occurrence = runs.len();
            if step.is_own {
                runs.push(self.events.len());
            }
            self.events.push(Event {
                op,
                occurrence,
                is_own: step.is_own,
                reads: Vec::new(),
                writes: Vec::new(),
            });
        }
        for traced in &step.values {
            let atoms = traced.place.atoms();
            let writer = atoms
                .clone()
                .filter_map(|atom| self.writers.get(&atom))
                .max()
                .copied();
            for (index, event) in self.events.iter_mut().enumerate().skip(first) {
                if !traced.operations.contains(&self.graph.ops[event.op].number) {
                    continue;
                }
                if traced.direction == Direction::Read {
                    // A divisor is read for all lanes of a varying, its own included.
                    let writer = writer.filter(|&writer| writer != index);
                    event.reads.push(Read {
                        place: traced.place,
                        value: traced.value,
                        writer,
                    });
                } else {
                    event.writes.push((traced.place, traced.value));
                    self.writers.extend(atoms.clone().map(|atom| (atom, index)));
                }
            }
        }
    }

    pub fn op_of(&self, event: usize) -> &'a Op {
        &self.graph.ops[self.events[event].op]
    }

    pub fn instruction_of(&self, event: usize) -> usize {
        self.op_of(event).instruction
    }

    /// The event in which the lane ran an operation after so many earlier runs.
    pub fn run_of(&self, op: usize, occurrence: usize) -> Option<usize> {
        self.runs.get(&op)?.get(occurrence).copied()
    }

    /// What an event passes on, if it is a copy.
    pub fn copied_by(&self, event: usize) -> Option<Link> {
        let read = *self.events[event].reads.last()?;
        (self.op_of(event).role == Role::Copy).then_some(Link {
            reader: event,
            read,
        })
    }

    /// A read, and then the reads of the copies that brought its value, the latest first.
    pub fn links(&self, last: Link) -> impl Iterator<Item = Link> {
        std::iter::successors(Some(last), |link| {
            self.copied_by(link.read.writer.filter(|&writer| writer < link.reader)?)
        })
    }

    /// The read that took a value from where it was computed, or from an input.
    pub fn source_of(&self, last: Link) -> Read {
        self.links(last).last().unwrap_or(last).read
    }

    /// The operands of an event.
    pub fn operands(&self, reader: usize) -> impl Iterator<Item = Link> {
        self.events[reader]
            .reads
            .iter()
            .map(move |&read| Link { reader, read })
    }
}
