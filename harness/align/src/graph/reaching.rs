//! Which values can reach each operand, on any path of one lane.
//!
//! The state at a point gives each atom a set of origins. An operation puts itself there, and a
//! copy puts there what its source holds. Where paths join, the sets are united.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shadersim::storage::Storage;
use smallvec::SmallVec;

use super::{Atoms, Lowered, Op, Role};

/// A dead register gathers the origins of every path. A larger set stands for anything.
const LARGEST_SET: usize = 32;
/// The most atoms times blocks. In a larger shader anything is taken to reach everything.
const LARGEST_PROBLEM: usize = 1 << 26;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Origin {
    Unwritten,
    /// The input with this name.
    Input(u64),
    Op(usize),
}

/// The values that can reach one operand. With each goes whether its halves have changed places.
#[derive(Clone, Debug)]
pub(crate) struct Reached(Option<Rc<[(Origin, bool)]>>);

impl Reached {
    /// `None` if it can be anything.
    pub fn origins(&self) -> Option<&[(Origin, bool)]> {
        self.0.as_deref()
    }
}

/// Sets by number, so that a state is a row of numbers. In a state, the flag beside an origin says
/// that the atom holds its high half.
struct Sets {
    members: Vec<Vec<(Origin, bool)>>,
    numbers: FxHashMap<Vec<(Origin, bool)>, u32>,
    unions: FxHashMap<[u32; 2], u32>,
}

impl Sets {
    const ANYTHING: u32 = 0;

    fn new() -> Self {
        Self {
            members: vec![Vec::new()],
            numbers: FxHashMap::default(),
            unions: FxHashMap::default(),
        }
    }

    fn number_of(&mut self, members: Vec<(Origin, bool)>) -> u32 {
        if members.len() > LARGEST_SET {
            return Self::ANYTHING;
        }
        *self.numbers.entry(members).or_insert_with_key(|members| {
            self.members.push(members.clone());
            self.members.len() as u32 - 1
        })
    }

    fn union(&mut self, one: u32, other: u32) -> u32 {
        if one == other || one == Self::ANYTHING || other == Self::ANYTHING {
            return one.min(other);
        }
        if let Some(&known) = self.unions.get(&[one, other]) {
            return known;
        }
        let both = self.members[one as usize]
            .iter()
            .chain(&self.members[other as usize]);
        let united = self.number_of(both.copied().collect::<BTreeSet<_>>().into_iter().collect());
        self.unions.insert([one, other], united);
        united
    }

    /// What an operand gets from the sets of its atoms.
    fn reached(&self, atoms: &[u32]) -> Reached {
        if atoms.contains(&Self::ANYTHING) {
            return Reached(None);
        }
        let mut origins = Vec::new();
        for (position, &set) in atoms.iter().enumerate() {
            for &(origin, is_high) in &self.members[set as usize] {
                origins.push((
                    origin,
                    origin != Origin::Unwritten && is_high != (position == 1),
                ));
            }
        }
        origins.sort_unstable();
        origins.dedup();
        Reached(Some(origins.into()))
    }
}

struct Solver<'a> {
    ops: &'a [Op],
    sets: Sets,
    /// The column of the state for each atom that something writes.
    columns: FxHashMap<u64, usize>,
    at_entry: FxHashMap<u64, u32>,
    unwritten: u32,
    /// For each operation, the sets of its low and its high half.
    results: Vec<[u32; 2]>,
}

pub(super) fn solve(lowered: &Lowered, inputs: &[(Storage, u64)]) -> Vec<SmallVec<[Reached; 3]>> {
    let mut solver = Solver::new(&lowered.ops, inputs);
    let blocks = blocks(lowered);
    let anything = |op: &Op| op.reads.iter().map(|_| Reached(None)).collect();
    let mut operands = Vec::from_iter(lowered.ops.iter().map(anything));
    if blocks.is_empty() || blocks.len() * solver.columns.len() > LARGEST_PROBLEM {
        return operands;
    }

    let mut states = vec![None; blocks.len()];
    states[0] = Some(solver.first_state());
    let mut open = BTreeSet::from([0]);
    while let Some(block) = open.pop_first() {
        let mut state = states[block].clone().unwrap_or_default();
        solver.run(blocks[block].ops.clone(), &mut state, None);
        for &next in &blocks[block].successors {
            if solver.join(&mut states[next], &state) {
                open.insert(next);
            }
        }
    }
    for (block, state) in blocks.iter().zip(states) {
        if let Some(mut state) = state {
            solver.run(block.ops.clone(), &mut state, Some(&mut operands));
        }
    }
    operands
}

struct Block {
    ops: Range<usize>,
    successors: SmallVec<[usize; 2]>,
}

fn blocks(Lowered { ops, successors }: &Lowered) -> Vec<Block> {
    let mut starts = BTreeSet::from([0, successors.len()]);
    for (instruction, next) in successors.iter().enumerate() {
        if next[..] != [instruction + 1] {
            starts.insert(instruction + 1);
            starts.extend(next);
        }
    }
    let starts = Vec::from_iter(starts);
    let first_op = |instruction: usize| ops.partition_point(|op| op.instruction < instruction);
    let block = |bounds: &[usize]| Block {
        ops: first_op(bounds[0])..first_op(bounds[1]),
        successors: successors[bounds[1] - 1]
            .iter()
            .filter_map(|next| starts.binary_search(next).ok())
            .collect(),
    };
    starts.windows(2).map(block).collect()
}

impl<'a> Solver<'a> {
    fn new(ops: &'a [Op], inputs: &[(Storage, u64)]) -> Self {
        let mut sets = Sets::new();
        let mut columns = FxHashMap::default();
        for atom in ops
            .iter()
            .flat_map(|op| op.writes.iter().cloned().flatten())
        {
            let next = columns.len();
            columns.entry(atom).or_insert(next);
        }
        let mut at_entry = FxHashMap::default();
        for &(place, name) in inputs {
            for (atom, is_high) in place.atoms().zip([false, true]) {
                at_entry.insert(atom, sets.number_of(vec![(Origin::Input(name), is_high)]));
            }
        }
        let halves =
            |op| [false, true].map(|is_high| sets.number_of(vec![(Origin::Op(op), is_high)]));
        let results = (0..ops.len()).map(halves).collect();
        let unwritten = sets.number_of(vec![(Origin::Unwritten, false)]);
        Self {
            ops,
            sets,
            columns,
            at_entry,
            unwritten,
            results,
        }
    }

    fn first_state(&self) -> Vec<u32> {
        let mut state = vec![self.unwritten; self.columns.len()];
        for (atom, &set) in &self.at_entry {
            if let Some(&column) = self.columns.get(atom) {
                state[column] = set;
            }
        }
        state
    }

    /// Returns whether the state at the join has grown.
    fn join(&mut self, joined: &mut Option<Vec<u32>>, arriving: &[u32]) -> bool {
        let Some(joined) = joined else {
            *joined = Some(arriving.to_vec());
            return true;
        };
        let mut has_grown = false;
        for (set, &more) in joined.iter_mut().zip(arriving) {
            let united = self.sets.union(*set, more);
            has_grown |= std::mem::replace(set, united) != united;
        }
        has_grown
    }

    fn held_by(&self, place: &Atoms, state: &[u32]) -> SmallVec<[u32; 2]> {
        let held = |atom| match self.columns.get(&atom) {
            Some(&column) => state[column],
            None => self.at_entry.get(&atom).copied().unwrap_or(self.unwritten),
        };
        place.clone().map(held).collect()
    }

    /// Takes a state through some operations, and perhaps notes what reaches each.
    fn run(
        &self,
        ops: Range<usize>,
        state: &mut [u32],
        mut operands: Option<&mut [SmallVec<[Reached; 3]>]>,
    ) {
        let mut pending: Vec<(usize, u32)> = Vec::new();
        for index in ops {
            let op = &self.ops[index];
            if !op.is_parallel {
                commit(&mut pending, state);
            }
            if let Some(operands) = &mut operands {
                let reached = |place| self.sets.reached(&self.held_by(place, state));
                operands[index] = op.reads.iter().map(reached).collect();
            }
            let result = match op.reads.last().filter(|_| op.role == Role::Copy) {
                Some(source) => self.held_by(source, state),
                None => self.results[index].into(),
            };
            for place in &op.writes {
                let columns = place.clone().map(|atom| self.columns[&atom]);
                pending.extend(columns.zip(result.iter().copied()));
            }
        }
        commit(&mut pending, state);
    }
}

fn commit(pending: &mut Vec<(usize, u32)>, state: &mut [u32]) {
    for (column, set) in pending.drain(..) {
        state[column] = set;
    }
}
