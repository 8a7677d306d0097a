//! The fast path: a straight run of full-width vector arithmetic, tracked as one instruction.
//!
//! # The model
//!
//! A block is cut short of any read that would come too early within it. So when a wave arrives,
//! one look at the registers that the block takes in and writes shows that it can break no rule and
//! spread no poison. Its steps then run with no bookkeeping, and its writes are noted afterwards.
//! If that look leaves any doubt, the same instructions issue one by one: findings only ever come
//! from that plain twin.
//!
//! Three things make the steps cheap:
//!
//! - Consts and immediates wait in rows of their own, which are filled only when a value changes.
//! - Floats take the host's own arithmetic, as long as that gives the same bits ([`shortcut`]).
//! - A *streak* of blocks and branches with the same lanes is looked at only once, and the lanes
//!   that wait get their values back only when it ends ([`run`]).

mod run;
mod shortcut;

pub(super) use self::run::Streak;
use self::shortcut::Shortcut;
use super::flight::Work;
use super::program::{Op, Program};
use crate::ir3::semantics::Operation;
use crate::ir3::semantics::alu::{AluOp, Saturation, Step};
use crate::ir3::semantics::arithmetic::{Function, Resize};
use crate::ir3::semantics::source::{BitChange, Place, Source, Target};
use crate::ir3::{Distances, Flags, Opcode};

/// One poison input sends a whole block down the plain path, so a longer one would gain nothing.
const MOST_SLOTS: u8 = 64;
/// So many rows stay in the host's nearest cache beside the registers.
const MOST_UNIFORMS: usize = 48;

/// A source that is the same in all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Uniform {
    place: Place,
    change: BitChange,
    /// Whether a denormal may be flushed at once, since its reader would do so.
    is_float: bool,
}

#[derive(Clone, Copy, Debug)]
enum Input {
    Row(u8),
    ChangedRow(u8, BitChange),
    /// By the number of the row in which it waits.
    Uniform(u8),
}

/// One slot's arithmetic.
#[derive(Clone, Copy, Debug)]
struct Calculation {
    function: Function,
    saturates: bool,
    /// Whether its result is never a denormal.
    flushes: bool,
    /// Those that the function does not take are any row.
    inputs: [Input; 3],
    shortcut: Option<(Shortcut, [Input; 3])>,
    row: u8,
}

/// An access to a row. Its slot and its instruction count from the start of the block.
#[derive(Clone, Copy, Debug)]
struct Access {
    row: u8,
    slot: u8,
    instruction: u8,
}

/// Instructions that a wave enters only at the first, and that no flag interrupts.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    instructions: u8,
    slots: u8,
    operations: Vec<Calculation>,
    /// The earliest read of each row whose value comes from outside, in order.
    reads: Vec<Access>,
    /// How many of them are early enough to meet a write that came before the block.
    early_reads: usize,
    /// Those of the rows which a shortcut multiplies, and which must hold no denormal for that.
    factors: Vec<u8>,
    uniforms: Vec<(u8, Uniform)>,
    /// The last write of each row, in order.
    writes: Vec<Access>,
    /// How many of them are too early to meet a read that comes after the block.
    early_writes: usize,
    /// The work that must not be under way on each row, for as many rows as it names.
    barred: Vec<Work>,
}

impl Program {
    /// Finds the blocks, and notes each at its first instruction.
    pub fn with_blocks(mut self) -> Self {
        let mut is_target = vec![false; self.ops.len()];
        for (index, op) in self.ops.iter().enumerate() {
            let target = op.instruction.target(index);
            if let Some(mark) = target.and_then(|target| is_target.get_mut(target)) {
                *mark = true;
            }
        }
        let mut uniforms = Vec::new();
        let mut first = 0;
        while first < self.ops.len() {
            let mut builder = Builder {
                block: Block::default(),
                uniforms: &mut uniforms,
                distances: self.profile.distances,
            };
            for (index, op) in self.ops.iter().enumerate().skip(first) {
                let flags = op.instruction.flags;
                let interrupts =
                    is_target[index] || flags.intersects(Flags::SY | Flags::SS | Flags::JP);
                if index > first && interrupts || !builder.extend(op) {
                    break;
                }
            }
            let block = builder.finish();
            let length = block.len();
            self.ops[first].block = (length > 0).then(|| Box::new(block));
            first += length.max(1);
        }
        self
    }
}

impl Block {
    /// The number of its instructions.
    pub fn len(&self) -> usize {
        self.instructions.into()
    }
}

struct Builder<'a> {
    block: Block,
    /// What each row of uniforms is for, in this block and the ones before.
    uniforms: &'a mut Vec<Uniform>,
    distances: Distances,
}

impl Builder<'_> {
    /// Adds an instruction if it fits, and tells whether it did.
    fn extend(&mut self, op: &Op) -> bool {
        let first_slot = self.block.slots;
        if op.meaning.ends_helpers || op.fault.is_some() || op.slots > MOST_SLOTS - first_slot {
            return false;
        }
        match &op.meaning.operation {
            Operation::Nothing if op.instruction.opcode == Opcode::Nop => {}
            Operation::Compute(alu) if op.has_fixed_latency && self.accepts(alu) => {
                if self.uniforms.len() + 3 * alu.steps.len() > MOST_UNIFORMS {
                    if !self.block.uniforms.is_empty() {
                        return false;
                    }
                    self.uniforms.clear();
                }
                for (slot, step) in (first_slot..).zip(&alu.steps) {
                    self.add(alu, step, slot);
                }
            }
            _ => return false,
        }
        self.block.instructions += 1;
        self.block.slots += op.slots;
        true
    }

    fn finish(self) -> Block {
        let mut block = self.block;
        let longest = self.distances.other;
        block.reads.sort_by_key(|read| read.slot);
        block.early_reads = block.reads.partition_point(|read| read.slot < longest);
        block.early_writes = block
            .writes
            .partition_point(|write| write.slot + longest < block.slots);
        let reads = block.reads.iter().map(|read| (read.row, !Work::READS));
        for (row, work) in reads.chain(block.writes.iter().map(|write| (write.row, Work::all()))) {
            let row = usize::from(row);
            block
                .barred
                .resize(block.barred.len().max(row + 1), Work::empty());
            block.barred[row] |= work;
        }
        block
    }

    fn accepts(&self, alu: &AluOp) -> bool {
        let first_slot = self.block.slots;
        let is_plain = alu.bits == 32 && alu.resize == Resize::Keep;
        is_plain
            && (first_slot..).zip(&alu.steps).all(|(slot, step)| {
                let earlier_repeats = (first_slot..slot)
                    .zip(&alu.steps)
                    .map(|(slot, step)| (written_row(step), slot));
                let writes = self
                    .block
                    .writes
                    .iter()
                    .map(|write| (Some(write.row), write.slot));
                let writes = writes.chain(earlier_repeats);
                let is_ready =
                    |(index, source): (usize, &Source)| match (source.is_direct, source.place) {
                        (true, Place::Register(cell)) => writes.clone().all(|(row, written)| {
                            row != Some(cell.row)
                                || slot + alu.read_delay(index) > written + self.distances.alu
                        }),
                        (true, Place::Const(_) | Place::Immediate(_)) => true,
                        _ => false,
                    };
                written_row(step).is_some() && step.sources.iter().enumerate().all(is_ready)
            })
    }

    fn add(&mut self, alu: &AluOp, step: &Step, slot: u8) {
        let Some(row) = written_row(step) else { return };
        let shortcut = Shortcut::of(alu.function);
        let mut inputs = [Input::Row(row); 3];
        for (index, source) in step.sources.iter().enumerate() {
            inputs[index] = match source.place {
                Place::Register(cell) => {
                    self.take_row(cell.row, source.change, slot + alu.read_delay(index))
                }
                place => self.take_uniform(Uniform {
                    place,
                    change: source.change,
                    is_float: shortcut.is_some(),
                }),
            };
        }
        let shortcut = shortcut.and_then(|shortcut| self.prepare(shortcut, inputs));
        let block = &mut self.block;
        block.operations.push(Calculation {
            function: alu.function,
            saturates: alu.saturation == Saturation::Float,
            flushes: alu.function.flushes_result(),
            inputs,
            shortcut,
            row,
        });
        block.writes.retain(|write| write.row != row);
        block.writes.push(Access {
            row,
            slot,
            instruction: block.instructions,
        });
    }

    /// A shortcut with its inputs, unless a factor may be a denormal that the block itself makes.
    fn prepare(
        &mut self,
        shortcut: Shortcut,
        inputs: [Input; 3],
    ) -> Option<(Shortcut, [Input; 3])> {
        for &input in &inputs[..shortcut.factors()] {
            let (Input::Row(row) | Input::ChangedRow(row, _)) = input else {
                continue;
            };
            match self.block.operations.iter().rfind(|it| it.row == row) {
                Some(writer) if !writer.flushes => return None,
                None if !self.block.factors.contains(&row) => self.block.factors.push(row),
                _ => {}
            }
        }
        Some(match (shortcut, inputs) {
            (
                Shortcut::Add,
                [kept, Input::ChangedRow(row, change), unused]
                | [Input::ChangedRow(row, change), kept, unused],
            ) if change.only_negates() => (Shortcut::Subtract, [kept, Input::Row(row), unused]),
            _ => (shortcut, inputs),
        })
    }

    fn take_row(&mut self, row: u8, change: BitChange, slot: u8) -> Input {
        let block = &mut self.block;
        if block.writes.iter().all(|write| write.row != row) {
            match block.reads.iter_mut().find(|read| read.row == row) {
                Some(read) => read.slot = read.slot.min(slot),
                None => block.reads.push(Access {
                    row,
                    slot,
                    instruction: block.instructions,
                }),
            }
        }
        if change == BitChange::default() {
            Input::Row(row)
        } else {
            Input::ChangedRow(row, change)
        }
    }

    fn take_uniform(&mut self, uniform: Uniform) -> Input {
        let known = self.uniforms.iter().position(|it| *it == uniform);
        let number = known.unwrap_or(self.uniforms.len()) as u8;
        if known.is_none() {
            self.uniforms.push(uniform);
        }
        if !self.block.uniforms.contains(&(number, uniform)) {
            self.block.uniforms.push((number, uniform));
        }
        Input::Uniform(number)
    }
}

/// The row that a step writes, if it is a full register that each lane has for itself.
fn written_row(step: &Step) -> Option<u8> {
    match step.target {
        Target::Register(cell) if !cell.is_half() && !cell.is_uniform() => Some(cell.row),
        _ => None,
    }
}
