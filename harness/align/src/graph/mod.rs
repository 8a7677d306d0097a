//! A shader as operations, and the values that reach each of them.

mod ir3;
mod pp;
mod reaching;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;
use shadersim::BoundShader;
use shadersim::gpu::{Linkage, Port, ShaderReport};
use shadersim::storage::Storage;
use smallvec::SmallVec;

pub(crate) use self::reaching::{Origin, Reached};

/// The [atoms](Storage::atoms) of one place.
type Atoms = Range<u64>;

/// A place that no listing names. Whatever must keep its order with stores and kills reads it, and
/// they write it.
const ORDER: Atoms = u64::MAX - 2..u64::MAX - 1;
/// The same for arrays in registers, and in private memory.
const ARRAYS: Atoms = u64::MAX - 1..u64::MAX;

pub(crate) fn digest(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// What an operation is there for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Compute,
    /// Its result is its last operand.
    Copy,
    /// It stores, kills or waits for other waves.
    Effect,
    Branch,
    Output(Port),
}

/// One function with at most one result.
#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    pub instruction: usize,
    /// Its number within the instruction, as a trace has it.
    pub number: usize,
    pub role: Role,
    /// Stands for the function with its modifiers and immediates, and for no register.
    pub key: u64,
    pub reads: SmallVec<[Atoms; 3]>,
    pub writes: SmallVec<[Atoms; 1]>,
    /// Whether it reads before the previous operation has written.
    pub is_parallel: bool,
    /// Whether it may depend on more than `reads`, as an indexed access does.
    pub is_fragile: bool,
    /// Its result, if that is an immediate.
    pub literal: Option<u32>,
    /// The location of the varying that it fetches.
    pub varying: Option<u8>,
    /// The instruction that it branches to.
    pub target: Option<usize>,
    /// The [part](shadersim::influence) that it belongs to, if that can be probed.
    pub part: Option<usize>,
}

impl Op {
    /// Whether it matters even if nothing reads its result.
    pub fn is_root(&self) -> bool {
        !matches!(self.role, Role::Compute | Role::Copy)
    }
}

/// What a family's instructions come to.
struct Lowered {
    /// In the order of the code.
    ops: Vec<Op>,
    /// For each instruction, where one lane can go from it.
    successors: Vec<SmallVec<[usize; 2]>>,
}

/// The flow of values through one shader.
pub struct Graph {
    pub(crate) ops: Vec<Op>,
    /// For each operation, what reaches each of its `reads`.
    pub(crate) operands: Vec<SmallVec<[Reached; 3]>>,
    /// For each instruction, how many conditional branches stand before it. Unlike an address, this
    /// stays the same when code is rescheduled.
    pub(crate) regions: Vec<usize>,
    /// Each place that holds a value at entry, with the name of that value.
    inputs: Vec<(Storage, u64)>,
}

impl Graph {
    /// The graph of a shader that is joined to its draw in this way.
    pub fn of(shader: &BoundShader, linkage: &Linkage) -> Self {
        let shader = match shader {
            BoundShader::Pp(shader) => return Self::solve(pp::lower(shader, linkage), linkage),
            BoundShader::Ir3(shader) => shader,
        };
        // A spill's address lies in a register. Only a first graph shows that this is a constant.
        let first = Self::solve(ir3::lower(shader, linkage, &|_| None), linkage);
        if !ir3::has_indexed_copies(shader) {
            return first;
        }
        Self::solve(
            ir3::lower(shader, linkage, &|instruction| {
                first.first_literal(instruction)
            }),
            linkage,
        )
    }

    /// The graph of a shader that a device has bound.
    pub fn of_report(report: &ShaderReport) -> Self {
        Self::of(&report.shader, &report.linkage)
    }

    fn solve(lowered: Lowered, linkage: &Linkage) -> Self {
        let operands = reaching::solve(&lowered, &linkage.inputs);
        let mut regions = vec![0; lowered.successors.len()];
        let mut branches = 0;
        for (region, successors) in regions.iter_mut().zip(&lowered.successors) {
            *region = branches;
            branches += usize::from(successors.len() > 1);
        }

        Self {
            ops: lowered.ops,
            operands,
            regions,
            inputs: linkage.inputs.clone(),
        }
    }

    /// The operations of one instruction.
    pub(crate) fn ops_of(&self, instruction: usize) -> Range<usize> {
        let start = self.ops.partition_point(|op| op.instruction < instruction);
        start..self.ops.partition_point(|op| op.instruction <= instruction)
    }

    pub(crate) fn region_of(&self, op: usize) -> usize {
        self.regions[self.ops[op].instruction]
    }

    /// The name of what a place holds at entry.
    pub(crate) fn input_in(&self, place: Storage) -> Option<u64> {
        let input = self.inputs.iter().find(|(own, _)| *own == place);
        input.map(|&(_, name)| name)
    }

    pub(crate) fn place_of_input(&self, name: u64) -> Option<Storage> {
        let input = self.inputs.iter().find(|(_, own)| *own == name);
        input.map(|&(place, _)| place)
    }

    /// The value of an instruction's first operand, if it is one immediate on every path.
    fn first_literal(&self, instruction: usize) -> Option<u32> {
        let op = self.ops_of(instruction).next()?;
        match *self.operands[op].first()?.origins()? {
            [(Origin::Op(origin), false)] => self.ops[origin].literal,
            _ => None,
        }
    }

    /// For each operation, whether an output, a store or a branch can depend on it. Copies count as
    /// live, since the graph looks through them.
    pub(crate) fn live_ops(&self) -> Vec<bool> {
        let mut is_live = Vec::from_iter(self.ops.iter().map(|op| op.role != Role::Compute));
        let mut open = Vec::from_iter((0..self.ops.len()).filter(|&op| self.ops[op].is_root()));
        while let Some(op) = open.pop() {
            for operand in &self.operands[op] {
                let Some(origins) = operand.origins().filter(|_| !self.ops[op].is_fragile) else {
                    return vec![true; self.ops.len()];
                };
                for &(origin, _) in origins {
                    if let Origin::Op(origin) = origin
                        && !std::mem::replace(&mut is_live[origin], true)
                    {
                        open.push(origin);
                    }
                }
            }
        }
        is_live
    }
}
