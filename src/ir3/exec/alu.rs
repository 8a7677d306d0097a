//! Executes the instructions of categories 1 to 4.

use super::alu_op::{AluOp, Step};
use super::arithmetic::{self, Function, Operands};
use super::float;
use super::lanes::{LaneMask, MAX_LANES, Row, Vector, all_if, first_lane, has_lane, mask_where, update};
use super::machine::Machine;
use super::registers::Cell;
use super::source::{Place, Reading, Target};
use crate::Fault;

/// Room for the operands of one issue.
pub(super) struct Workspace {
    sources: [Row; 3],
    result: Row,
}

impl Workspace {
    pub fn new() -> Self {
        Self { sources: [Row::ZERO; 3], result: Row::ZERO }
    }
}

impl Machine<'_> {
    /// An instruction whose repeats take effect one after the other.
    #[inline(always)]
    pub fn alu(&mut self, alu: &AluOp, workspace: &mut Workspace) {
        for (delay, step) in (0..).zip(&alu.steps) {
            let poison = self.compute(alu, step, delay, workspace);
            self.write(step.target, delay, &mut workspace.result.0, poison);
        }
    }

    /// `swz`, `gat` and `sct`: all sources are read before any destination is written.
    pub fn parallel_move(&mut self, alu: &AluOp, workspace: &mut Workspace) {
        let results: Vec<_> =
            (0..).zip(&alu.steps).map(|(delay, step)| self.result_of(alu, step, delay, workspace)).collect();
        for ((delay, step), result) in (0..).zip(&alu.steps).zip(results) {
            self.commit_to(step.target, delay, result);
        }
    }

    /// `movs`: a shared destination takes the value of the lane that source 2 names.
    pub fn move_from_lane(&mut self, alu: &AluOp, workspace: &mut Workspace) -> Result<(), Fault> {
        let chosen = self.fetch(self.op.instruction.srcs[1], Reading::Unsigned)?.get(first_lane(self.executing()));
        let lane = chosen.bits as usize % MAX_LANES;
        for (delay, step) in (0..).zip(&alu.steps) {
            let mut result = self.result_of(alu, step, delay, workspace);
            if matches!(step.target, Target::Register(cell) if cell.is_shared()) {
                let poison = chosen.poison || !has_lane(self.executing() & !result.poison, lane);
                result = Vector { poison: all_if(poison), ..Vector::splat(result.values[lane]) };
            }
            self.commit_to(step.target, delay, result);
        }
        Ok(())
    }

    #[inline(never)]
    fn result_of(&mut self, alu: &AluOp, step: &Step, delay: u8, workspace: &mut Workspace) -> Vector {
        let poison = self.compute(alu, step, delay, workspace);
        Vector { values: workspace.result.0, poison }
    }

    /// Leaves one step's result in the workspace, and returns its poison lanes.
    #[inline(always)]
    fn compute(&mut self, alu: &AluOp, step: &Step, delay: u8, workspace: &mut Workspace) -> LaneMask {
        let width = self.wave.width;
        // A full register is used where it lies; everything else is first spelt out in the workspace.
        let mut in_place: [Option<Cell>; 3] = [None; 3];
        let mut poison = [0; 3];
        for (index, source) in step.sources.iter().enumerate().take(3) {
            let delay = if index == 2 { delay + alu.late_source } else { delay };
            poison[index] = match source.place {
                Place::Register(cell) if source.is_plain() && self.wave.previous.is_none() => {
                    self.note_read(cell, self.executing(), delay);
                    in_place[index] = Some(cell);
                    self.wave.registers.poison(cell)
                }
                _ => self.read(source, delay, &mut workspace.sources[index].0[..width]),
            };
        }
        let row = |index: usize| match in_place[index] {
            Some(cell) => &self.wave.registers.row(cell).0[..width],
            None => &workspace.sources[index].0[..width],
        };
        let sources = [row(0), row(1), row(2)];
        let finite_halves = self.context.launch.finite_halves;
        let result = &mut workspace.result.0[..width];
        // Lane 0 stands in when the scalar ALU runs with every lane predicated off.
        let lanes = self.executing() | 1;
        arithmetic::evaluate(alu.function, Operands { sources, result, lanes, bits: alu.bits, finite_halves });
        if alu.saturate {
            update(result, float::saturate);
        }
        alu.resize.apply(result, finite_halves);

        let any_poison = poison[0] | poison[1] | poison[2];
        if any_poison & lanes != 0 && alu.function == Function::Select {
            // GLSL may leave the side that is not chosen undefined.
            let takes_first = mask_where(sources[1], |condition| condition != 0);
            return poison[1] | poison[0] & takes_first | poison[2] & !takes_first;
        }
        any_poison
    }
}
