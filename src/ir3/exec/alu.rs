//! Executes the instructions of categories 1 to 4.

use super::alu_op::{AluOp, Step};
use super::arithmetic::{self, Function, Operands, Resize};
use super::float;
use super::lanes::{
    LaneMask, Lanes, MAX_LANES, Row, Vector, all_if, first_lane, has_lane, lanes_holding, update, with_simd,
};
use super::machine::Machine;
use super::source::{BitChange, Place, Reading, Source, Target};
use crate::Fault;

/// Room for the operands of one issue.
pub(super) struct Workspace {
    sources: Box<[Row; 3]>,
    result: Box<Row>,
}

impl Workspace {
    pub fn new() -> Self {
        Self { sources: Box::new([Row::ZERO; 3]), result: Box::new(Row::ZERO) }
    }
}

/// How a source reaches the lane loop.
#[derive(Clone, Copy)]
enum Input<'a> {
    /// It is spelt out in the workspace, or absent.
    Staged,
    Register(&'a Lanes, BitChange),
    Uniform(u32),
}

impl<'a> Input<'a> {
    #[inline(always)]
    fn lanes(self, staged: &'a mut Row) -> &'a Lanes {
        match self {
            Input::Staged => {}
            Input::Register(row, change) if change == BitChange::default() => return row,
            Input::Register(row, change) => {
                staged.0.iter_mut().zip(row).for_each(|(value, &bits)| *value = change.apply(bits));
            }
            Input::Uniform(value) => staged.0.fill(value),
        }
        &staged.0
    }
}

with_simd! {
    fn evaluate(alu: &AluOp, inputs: &[Input; 3], staged: &mut [Row; 3], result: &mut Lanes, lanes: &LaneMask, finite: bool) {
        let [a, b, c] = staged;
        let sources = [inputs[0].lanes(a), inputs[1].lanes(b), inputs[2].lanes(c)];
        arithmetic::evaluate(alu.function, Operands { sources, result, lanes: *lanes, bits: alu.bits, finite_halves: finite });
        if alu.saturate {
            update(result, float::saturate);
        }
    }
}

impl Machine<'_> {
    /// An instruction whose repeats take effect one after the other.
    #[inline(always)]
    pub fn alu(&mut self, alu: &AluOp, workspace: &mut Workspace) {
        for (delay, step) in (0..).zip(&alu.steps) {
            let poison = self.compute(alu, step, delay, workspace);
            match step.target {
                Target::Register(cell) if self.op.writes_directly && self.wave.previous.is_none() => {
                    self.write_directly(cell, delay, &mut workspace.result, poison)
                }
                target => self.write(target, delay, &mut workspace.result.0, poison),
            }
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
        let mut poison = [0; 3];
        let mut direct = [false; 3];
        for (index, source) in step.sources.iter().enumerate().take(3) {
            let delay = if index == 2 { delay + alu.late_source } else { delay };
            (direct[index], poison[index]) = match self.note_direct_read(source, delay) {
                Some(poison) => (true, poison),
                None => (false, self.read(source, delay, &mut workspace.sources[index].0)),
            };
        }
        let input = |index: usize| match step.sources.get(index) {
            Some(source) if direct[index] => self.direct_input(source),
            _ => Input::Staged,
        };
        let inputs = [input(0), input(1), input(2)];
        let finite_halves = self.context.launch.finite_halves;
        // Lane 0 stands in when the scalar ALU runs with every lane predicated off.
        let lanes = self.executing() | 1;
        evaluate(alu, &inputs, &mut workspace.sources, &mut workspace.result.0, &lanes, finite_halves);
        if alu.resize != Resize::Keep {
            alu.resize.apply(&mut workspace.result.0, finite_halves);
        }

        let any_poison = poison[0] | poison[1] | poison[2];
        if any_poison & lanes != 0 && alu.function == Function::Select {
            // GLSL may leave the side that is not chosen undefined.
            let takes_second = lanes_holding(inputs[1].lanes(&mut workspace.sources[1]), 0);
            return poison[1] | poison[0] & !takes_second | poison[2] & takes_second;
        }
        any_poison
    }

    /// The fast twin of [`Machine::read`], for a source that can be used where it lies.
    /// Returns its poison lanes, or `None` if it must be spelt out.
    #[inline(always)]
    fn note_direct_read(&mut self, source: &Source, delay: u8) -> Option<LaneMask> {
        if !source.is_direct || self.wave.previous.is_some() {
            return None;
        }
        match source.place {
            Place::Register(cell) => {
                let slot = self.wave.clock.slot + u64::from(delay);
                if !(self.op.reads_at_issue && self.wave.flight.is_settled(cell, slot)) {
                    self.note_read(cell, self.executing(), delay);
                }
                Some(self.wave.registers.poison(cell))
            }
            Place::Const(slot) => {
                self.note_const_read(slot.into(), self.executing());
                Some(all_if(self.context.launch.constants.poison[usize::from(slot)]))
            }
            Place::Immediate(_) => Some(0),
            Place::RelativeRegister(_) | Place::RelativeConst(_) => None,
        }
    }

    #[inline(always)]
    fn direct_input(&self, source: &Source) -> Input<'_> {
        match source.place {
            Place::Register(cell) => Input::Register(self.wave.registers.row(cell), source.change),
            Place::Const(slot) => {
                Input::Uniform(source.change.apply(self.context.launch.constants.values[usize::from(slot)]))
            }
            Place::Immediate(bits) => Input::Uniform(source.change.apply(bits)),
            Place::RelativeRegister(_) | Place::RelativeConst(_) => Input::Staged,
        }
    }
}
