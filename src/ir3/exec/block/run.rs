//! Runs blocks.
//!
//! Within a streak nothing starts work, makes poison, changes a const or looks at a lane that does
//! not execute. So a block that has run in it once needs only its distances checked again, and may
//! write all lanes while the [`Registers`] keep the old rows.

use super::{Access, Block, Calculation, Input, Uniform, shortcut};
use crate::ir3::exec::alu::Workspace;
use crate::ir3::exec::flight::{LastWrite, const_storage};
use crate::ir3::exec::launch::Constants;
use crate::ir3::exec::machine::Machine;
use crate::ir3::exec::registers::Registers;
use crate::ir3::semantics::arithmetic::{self, Operands};
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::float;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, MAX_LANES, Row, update};
use crate::ir3::semantics::source::Place;
use crate::machine::simd::with_simd;

/// A run of blocks and branches in which the same lanes execute.
pub(in crate::ir3::exec) struct Streak {
    pub lanes: LaneMask,
    number: u64,
    /// For each instruction that starts a block, the last streak in which that block has run.
    last_runs: Vec<u64>,
    /// The rows in which uniforms wait. They outlast the streak.
    uniforms: Vec<Row>,
}

impl Streak {
    pub fn new(instructions: usize) -> Self {
        Self {
            lanes: 0,
            number: 1,
            last_runs: vec![0; instructions],
            uniforms: Vec::new(),
        }
    }
}

impl Machine<'_> {
    /// Gives the lanes that have waited their values back.
    #[inline(always)]
    pub fn end_streak(&mut self, streak: &mut Streak) {
        self.wave.registers.restore_all_but(streak.lanes);
        streak.number += 1;
        streak.lanes = self.executing();
    }

    /// Whether the block at the current instruction can break no rule, and reads no poison.
    #[inline(always)]
    pub fn can_run(&self, block: &Block, streak: &Streak) -> bool {
        let now = self.wave.clock.slot;
        let is_settled = |read: &Access| {
            self.wave
                .flight
                .is_settled(read.row, now + u64::from(read.slot))
        };
        block.reads[..block.early_reads].iter().all(is_settled)
            && (streak.last_runs[self.wave.flow.pc] == streak.number || self.is_clear_for(block))
    }

    /// The part of that which stays true in a streak.
    #[inline(always)]
    fn is_clear_for(&self, block: &Block) -> bool {
        let lanes = self.executing();
        let flight = &self.wave.flight;
        let is_sound =
            |read: &Access| self.wave.registers.poison(Cell::full(read.row)) & lanes == 0;
        let is_set = |(_, uniform): &(u8, Uniform)| {
            let Place::Const(slot) = uniform.place else {
                return true;
            };
            let slot = usize::from(slot);
            flight
                .work_at(const_storage(slot..slot + 1).start)
                .is_empty()
                && !self.context.launch.constants.get(slot).poison
        };

        lanes != 0
            && !self.is_observed
            && !flight.has_work_in_rows(&block.barred)
            && block.reads.iter().all(is_sound)
            && (self.has_loaded_uniforms() && !flight.has_touched_consts()
                || block.uniforms.iter().all(is_set))
    }

    #[inline(always)]
    fn has_loaded_uniforms(&self) -> bool {
        self.context.loaded_blocks.get(self.wave.flow.pc) == Some(&true)
    }

    /// Fills the rows of the current block's uniforms.
    fn load_uniforms(&mut self, block: &Block, rows: &mut Vec<Row>) {
        let loaded = &mut self.context.loaded_blocks;
        for (number, uniform) in &block.uniforms {
            let number = usize::from(*number);
            rows.resize(rows.len().max(number + 1), Row::ZERO);
            let bits = uniform.bits(&self.context.launch.constants);
            if rows[number].0[0] != bits {
                rows[number].0 = [bits; MAX_LANES];
                loaded.clear();
            }
        }
        let first = self.wave.flow.pc;
        loaded.resize(loaded.len().max(first + 1), false);
        loaded[first] = true;
    }

    /// Runs a block whose first instruction has been entered, and goes on behind it.
    #[inline(always)]
    pub fn run_block(&mut self, block: &Block, workspace: &mut Workspace) {
        if !self.has_loaded_uniforms() {
            self.load_uniforms(block, &mut workspace.streak.uniforms);
        }
        let wave = &mut *self.wave;
        let lanes = wave.flow.executing;
        let first = wave.flow.pc;
        // Lanes that were never launched may hold anything.
        let some_wait = lanes != wave.flow.launched;
        let streak = &mut workspace.streak;
        if std::mem::replace(&mut streak.last_runs[first], streak.number) != streak.number {
            for write in &block.writes {
                let cell = Cell::full(write.row);
                if some_wait {
                    wave.registers.set_poison(cell, lanes, 0);
                } else {
                    wave.registers.set_poison(cell, ALL_LANES, !lanes);
                }
            }
        }
        if !block.operations.is_empty() {
            compute(block, &mut wave.registers, workspace, some_wait);
        }
        // After `(eq)`, a derivative asks for a write however old it is.
        let unnoted = if wave.helpers_end.is_some() {
            0
        } else {
            block.early_writes
        };
        for write in &block.writes[unnoted..] {
            let last = LastWrite {
                lanes,
                slot: wave.clock.slot + u64::from(write.slot),
                producer: first as u32 + u32::from(write.instruction),
                by_alu: true,
                half: false,
            };
            wave.flight.set_last_write(
                Cell::full(write.row),
                last,
                &self.program.profile.distances,
            );
        }
        let end = first + block.len();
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

impl Uniform {
    #[inline(always)]
    fn bits(&self, constants: &Constants) -> u32 {
        let bits = self.change.apply(match self.place {
            Place::Const(slot) => constants.get(slot.into()).bits,
            Place::Immediate(bits) => bits,
            _ => 0,
        });
        if self.is_float {
            float::operand(bits).to_bits()
        } else {
            bits
        }
    }
}

impl Input {
    #[inline(always)]
    fn lanes<'a>(
        &self,
        registers: &'a Registers,
        uniforms: &'a [Row],
        staged: &'a mut Row,
    ) -> &'a Lanes {
        match *self {
            Input::Row(row) => registers.row(Cell::full(row)),
            Input::Uniform(number) => &uniforms[usize::from(number)].0,
            Input::ChangedRow(row, change) => {
                let values = registers.row(Cell::full(row));
                for (value, &bits) in staged.0.iter_mut().zip(values) {
                    *value = change.apply(bits);
                }
                &staged.0
            }
        }
    }
}

#[inline(always)]
fn sources<'a>(
    inputs: &[Input; 3],
    registers: &'a Registers,
    uniforms: &'a [Row],
    staged: &'a mut [Row; 3],
) -> [&'a Lanes; 3] {
    let [a, b, c] = staged;
    [
        inputs[0].lanes(registers, uniforms, a),
        inputs[1].lanes(registers, uniforms, b),
        inputs[2].lanes(registers, uniforms, c),
    ]
}

with_simd! {
    fn compute(
        block: &Block,
        registers: &mut Registers,
        workspace: &mut Workspace,
        some_wait: bool,
    ) {
        let Streak { lanes, uniforms, .. } = &workspace.streak;
        let mut takes_shortcuts = true;
        for &row in &block.factors {
            takes_shortcuts &=
                registers.is_flushed(row) || shortcut::are_factors(registers.row(Cell::full(row)));
        }
        for calculation in &block.operations {
            let Calculation { function, inputs, row, .. } = calculation;
            let staged = &mut *workspace.sources;
            let result = &mut workspace.result.0;
            let is_done = match &calculation.shortcut {
                Some((shortcut, inputs)) if takes_shortcuts => {
                    shortcut.attempt(sources(inputs, registers, uniforms, staged), result)
                }
                _ => false,
            };
            if !is_done {
                let operands = Operands {
                    sources: sources(inputs, registers, uniforms, staged),
                    result,
                    lanes: *lanes,
                    bits: 32,
                    halves: float::Halves::default(),
                };
                arithmetic::evaluate(*function, operands);
            }
            if calculation.saturates {
                update(result, float::saturate);
            }
            if some_wait {
                registers.shelter(*row);
            }
            registers.exchange_values(*row, &mut workspace.result);
            registers.note_flushed(*row, calculation.flushes);
        }
    }
}
