//! The fast path: a straight run of full-width vector arithmetic, tracked as one instruction.
//!
//! A block is cut short of any read that would come too early within it. So when a wave arrives,
//! one look at the registers that the block takes in and writes shows that it can break no rule and
//! spread no poison. Its steps then run with no bookkeeping, and its writes are noted afterwards.
//! If that look leaves any doubt, the same instructions issue one by one: findings only ever come
//! from that plain twin.

use super::alu::Workspace;
use super::flight::{LastWrite, const_storage};
use super::launch::Constants;
use super::machine::Machine;
use super::program::{Op, Program};
use super::registers::Registers;
use crate::ir3::semantics::alu::{AluOp, Saturation, Step};
use crate::ir3::semantics::arithmetic::{self, Function, Operands, Resize};
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, MAX_LANES, Row, update};
use crate::ir3::semantics::source::{BitChange, Place, Source, Target};
use crate::ir3::semantics::{Operation, float};
use crate::ir3::{Flags, Opcode};
use crate::machine::simd::with_simd;

/// One poison input sends a whole block down the plain path, so a longer one would gain nothing.
const MOST_SLOTS: u8 = 64;

#[derive(Clone, Copy, Debug)]
enum Input {
    Absent,
    Row(u8),
    ChangedRow(u8, BitChange),
    Const(u16, BitChange),
    Immediate(u32),
}

/// One slot's arithmetic.
#[derive(Clone, Copy, Debug)]
struct Calculation {
    function: Function,
    saturates: bool,
    inputs: [Input; 3],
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
    /// The earliest read of each row whose value comes from outside.
    reads: Vec<Access>,
    consts: Vec<u16>,
    /// The last write of each row.
    writes: Vec<Access>,
}

impl Program {
    /// Finds the blocks, and notes each at its first instruction.
    pub fn with_blocks(mut self) -> Self {
        let mut is_target = vec![false; self.ops.len()];
        for target in self
            .ops
            .iter()
            .enumerate()
            .filter_map(|(index, op)| op.instruction.target(index))
        {
            if let Some(mark) = is_target.get_mut(target) {
                *mark = true;
            }
        }
        let mut first = 0;
        while first < self.ops.len() {
            let mut block = Block::default();
            for (index, op) in self.ops.iter().enumerate().skip(first) {
                let interrupts = is_target[index]
                    || op
                        .instruction
                        .flags
                        .intersects(Flags::SY | Flags::SS | Flags::JP);
                if index > first && interrupts || !block.extend(op, self.profile.distances.alu) {
                    break;
                }
            }
            let length = usize::from(block.instructions);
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

    /// Adds an instruction if it fits, and tells whether it did.
    fn extend(&mut self, op: &Op, distance: u8) -> bool {
        if op.meaning.ends_helpers || op.fault.is_some() || op.slots > MOST_SLOTS - self.slots {
            return false;
        }
        match &op.meaning.operation {
            Operation::Nothing if op.instruction.opcode == Opcode::Nop => {}
            Operation::Compute(alu) if op.has_fixed_latency && self.accepts(alu, distance) => {
                for (slot, step) in (self.slots..).zip(&alu.steps) {
                    self.add(alu, step, slot);
                }
            }
            _ => return false,
        }
        self.instructions += 1;
        self.slots += op.slots;
        true
    }

    fn accepts(&self, alu: &AluOp, distance: u8) -> bool {
        let is_plain = alu.bits == 32 && alu.resize == Resize::Keep;
        is_plain
            && (self.slots..).zip(&alu.steps).all(|(slot, step)| {
                let earlier_repeats = (self.slots..slot)
                    .zip(&alu.steps)
                    .map(|(slot, step)| (written_row(step), slot));
                let writes = self
                    .writes
                    .iter()
                    .map(|write| (Some(write.row), write.slot))
                    .chain(earlier_repeats);
                let is_ready =
                    |(index, source): (usize, &Source)| match (source.is_direct, source.place) {
                        (true, Place::Register(cell)) => writes.clone().all(|(row, written)| {
                            row != Some(cell.row)
                                || slot + alu.read_delay(index) > written + distance
                        }),
                        (true, Place::Const(_) | Place::Immediate(_)) => true,
                        _ => false,
                    };
                written_row(step).is_some() && step.sources.iter().enumerate().all(is_ready)
            })
    }

    fn add(&mut self, alu: &AluOp, step: &Step, slot: u8) {
        let mut inputs = [Input::Absent; 3];
        for (index, source) in step.sources.iter().enumerate() {
            inputs[index] = self.take_in(source, slot + alu.read_delay(index));
        }
        let Some(row) = written_row(step) else { return };
        let saturates = alu.saturation == Saturation::Float;
        self.operations.push(Calculation {
            function: alu.function,
            saturates,
            inputs,
            row,
        });
        self.writes.retain(|write| write.row != row);
        self.writes.push(Access {
            row,
            slot,
            instruction: self.instructions,
        });
    }

    fn take_in(&mut self, source: &Source, slot: u8) -> Input {
        match source.place {
            Place::Register(Cell { row, .. }) => {
                if self.writes.iter().all(|write| write.row != row) {
                    match self.reads.iter_mut().find(|read| read.row == row) {
                        Some(read) => read.slot = read.slot.min(slot),
                        None => self.reads.push(Access {
                            row,
                            slot,
                            instruction: self.instructions,
                        }),
                    }
                }
                if source.change == BitChange::default() {
                    Input::Row(row)
                } else {
                    Input::ChangedRow(row, source.change)
                }
            }
            Place::Const(index) => {
                if !self.consts.contains(&index) {
                    self.consts.push(index);
                }
                Input::Const(index, source.change)
            }
            Place::Immediate(bits) => Input::Immediate(source.change.apply(bits)),
            Place::RelativeRegister(_) | Place::RelativeConst(_) => Input::Absent,
        }
    }
}

/// The row that a step writes, if it is a full register that each lane has for itself.
fn written_row(step: &Step) -> Option<u8> {
    match step.target {
        Target::Register(cell) if !cell.is_half() && !cell.is_uniform() => Some(cell.row),
        _ => None,
    }
}

impl Machine<'_> {
    /// Whether the block at the current instruction can break no rule, and reads no poison.
    #[inline(always)]
    pub fn can_run(&self, block: &Block) -> bool {
        let lanes = self.executing();
        let now = self.wave.clock.slot;
        let flight = &self.wave.flight;
        let registers = &self.wave.registers;
        let is_ready = |read: &Access| {
            flight.is_settled(read.row, now + u64::from(read.slot))
                && registers.poison(Cell::full(read.row)) & lanes == 0
        };
        let is_set = |&slot: &u16| {
            let slot = usize::from(slot);
            flight
                .work_at(const_storage(slot..slot + 1).start)
                .is_empty()
                && !self.context.launch.constants.get(slot).poison
        };
        lanes != 0
            && !self.is_observed
            && block.reads.iter().all(is_ready)
            && block.consts.iter().all(is_set)
            && block
                .writes
                .iter()
                .all(|write| flight.work_in_row(write.row).is_empty())
    }

    /// Runs a block whose first instruction has been entered, and goes on behind it.
    #[inline(always)]
    pub fn run_block(&mut self, block: &Block, workspace: &mut Workspace) {
        let wave = &mut *self.wave;
        let lanes = wave.flow.executing;
        let first = wave.flow.pc;
        // Lanes that were never launched may hold anything, which saves the blend.
        let written = if lanes == wave.flow.launched {
            ALL_LANES
        } else {
            lanes
        };
        if !block.operations.is_empty() {
            compute(
                &block.operations,
                &mut wave.registers,
                &self.context.launch.constants,
                workspace,
                &[lanes, written],
            );
        }
        for &Access {
            row,
            slot,
            instruction,
        } in &block.writes
        {
            let slot = wave.clock.slot + u64::from(slot);
            let producer = first as u32 + u32::from(instruction);
            let write = LastWrite {
                lanes,
                slot,
                producer,
                by_alu: true,
                half: false,
            };
            wave.flight
                .set_last_write(Cell::full(row), write, &self.program.profile.distances);
            wave.registers.set_poison(Cell::full(row), written, !lanes);
        }
        let end = first + usize::from(block.instructions);
        for count in &mut self.recorder.record.issued[first + 1..end] {
            *count += 1;
        }
        if let Some(path) = &mut wave.path {
            for instruction in first..end {
                path.note_issue(instruction);
            }
        }
        wave.clock.advance(block.slots);
        wave.flow.pc = end;
    }
}

impl Input {
    #[inline(always)]
    fn lanes<'a>(
        &self,
        registers: &'a Registers,
        constants: &Constants,
        staged: &'a mut Row,
    ) -> &'a Lanes {
        match *self {
            Input::Row(row) => return registers.row(Cell::full(row)),
            Input::Absent => {}
            Input::ChangedRow(row, change) => {
                let values = registers.row(Cell::full(row));
                for (value, &bits) in staged.0.iter_mut().zip(values) {
                    *value = change.apply(bits);
                }
            }
            Input::Const(slot, change) => {
                staged.0 = [change.apply(constants.get(slot.into()).bits); MAX_LANES];
            }
            Input::Immediate(bits) => staged.0 = [bits; MAX_LANES],
        }
        &staged.0
    }
}

with_simd! {
    /// `masks` are the lanes that execute, and those that may be written.
    fn compute(
        operations: &[Calculation],
        registers: &mut Registers,
        constants: &Constants,
        workspace: &mut Workspace,
        masks: &[LaneMask; 2],
    ) {
        let [lanes, written] = *masks;
        for Calculation {
            function,
            saturates,
            inputs,
            row,
        } in operations
        {
            let [a, b, c] = &mut *workspace.sources;
            let result = &mut workspace.result.0;
            let sources = [
                inputs[0].lanes(registers, constants, a),
                inputs[1].lanes(registers, constants, b),
                inputs[2].lanes(registers, constants, c),
            ];
            arithmetic::evaluate(
                *function,
                Operands {
                    sources,
                    result,
                    lanes,
                    bits: 32,
                    halves: float::Halves::default(),
                },
            );
            if *saturates {
                update(result, float::saturate);
            }
            if written == ALL_LANES {
                registers.exchange_values(*row, &mut workspace.result);
            } else {
                registers.blend_values(*row, result, written);
            }
        }
    }
}
