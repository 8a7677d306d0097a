//! Executes the instructions of categories 1 to 4.

use super::block::Streak;
use super::machine::Machine;
use crate::Fault;
use crate::ir3::semantics::alu::{AluOp, Step};
use crate::ir3::semantics::arithmetic::Function;
use crate::ir3::semantics::cell::{Cell, Part};
use crate::ir3::semantics::float::Halves;
use crate::ir3::semantics::lanes::{
    LaneMask, Lanes, MAX_LANES, Row, Vector, all_if, first_lane, has_lane, lanes_holding,
};
use crate::ir3::semantics::source::{Place, Source, Target};
use crate::machine::simd::with_simd;

const HALF_PARTS: [Part; 2] = [Part::Low, Part::High];

/// Room for the operands of one issue.
pub(super) struct Workspace {
    pub sources: Box<[Row; 3]>,
    pub result: Box<Row>,
    pub streak: Streak,
}

impl Workspace {
    pub fn new(instructions: usize) -> Self {
        Self {
            streak: Streak::new(instructions),
            sources: Box::new([Row::ZERO; 3]),
            result: Box::new(Row::ZERO),
        }
    }
}

with_simd! {
    fn evaluate(
        alu: &AluOp,
        sources: &[Row; 3],
        result: &mut Lanes,
        lanes: &LaneMask,
        halves: Halves,
    ) {
        let sources = [&sources[0].0, &sources[1].0, &sources[2].0];
        alu.evaluate(sources, result, *lanes, halves);
    }
}

impl Machine<'_> {
    /// An instruction whose repeats take effect one after the other.
    pub fn alu(&mut self, alu: &AluOp, workspace: &mut Workspace) {
        for (delay, step) in (0..).zip(&alu.steps) {
            let poison = self.compute(alu, step, delay, workspace);
            let sound = self.sound_halves(alu, step, poison);
            self.write_result(step.target, delay, workspace, poison);
            self.keep_sound(step.target, sound);
        }
    }

    /// `swz`, `gat` and `sct`: all sources are read before any destination is written.
    pub fn parallel_move(&mut self, alu: &AluOp, workspace: &mut Workspace) {
        let results: Vec<_> = (0..)
            .zip(&alu.steps)
            .map(|(delay, step)| {
                let result = self.result_of(alu, step, delay, workspace);
                let sound = self.sound_halves(alu, step, result.poison);
                (result, sound)
            })
            .collect();
        for ((delay, step), (result, sound)) in (0..).zip(&alu.steps).zip(results) {
            self.observe_operation(delay.into());
            self.commit_to(step.target, delay, result);
            self.keep_sound(step.target, sound);
        }
    }

    /// For a copy of a whole register that is poison, the lanes in which each half is not. An
    /// allocator moves a half register that way, whatever lies beside it.
    #[inline(always)]
    fn sound_halves(&self, alu: &AluOp, step: &Step, poison: LaneMask) -> Option<[LaneMask; 2]> {
        if poison & self.executing() == 0 || !alu.only_copies() {
            return None;
        }
        let source = step.sources.first()?;
        let is_whole = !source.half && source.interpretation().is_identity();
        match source.place {
            Place::Register(Cell { row, .. }) if is_whole => {
                Some(HALF_PARTS.map(|part| !self.wave.registers.poison(Cell { row, part })))
            }
            _ => None,
        }
    }

    /// Takes the poison off those halves of the copy.
    #[inline(always)]
    fn keep_sound(&mut self, target: Target, sound: Option<[LaneMask; 2]>) {
        let (Some(sound), Target::Register(cell)) = (sound, target) else {
            return;
        };
        let executing = self.executing();
        for (part, sound) in HALF_PARTS.into_iter().zip(sound) {
            let lanes = if cell.is_uniform() {
                all_if(has_lane(sound, first_lane(executing)))
            } else {
                sound & executing
            };
            if !cell.is_half() {
                self.wave
                    .registers
                    .set_poison(Cell { part, ..cell }, lanes, 0);
            }
        }
    }

    /// `movs`: a shared destination takes the value of the lane that source 2 names.
    pub fn move_from_lane(
        &mut self,
        alu: &AluOp,
        lane: &Source,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        let chosen = self.fetch_uniform(lane)?;
        let lane = chosen.bits as usize % MAX_LANES;
        for (delay, step) in (0..).zip(&alu.steps) {
            let mut result = self.result_of(alu, step, delay, workspace);
            if matches!(step.target, Target::Register(cell) if cell.is_shared()) {
                let poison = chosen.poison || !has_lane(self.executing() & !result.poison, lane);
                result = Vector {
                    poison: all_if(poison),
                    ..Vector::splat(result.values[lane])
                };
            }
            self.commit_to(step.target, delay, result);
        }
        Ok(())
    }

    fn result_of(
        &mut self,
        alu: &AluOp,
        step: &Step,
        delay: u8,
        workspace: &mut Workspace,
    ) -> Vector {
        let poison = self.compute(alu, step, delay, workspace);
        Vector {
            values: workspace.result.0,
            poison,
        }
    }

    /// Leaves one step's result in the workspace, and returns its poison lanes.
    fn compute(
        &mut self,
        alu: &AluOp,
        step: &Step,
        delay: u8,
        workspace: &mut Workspace,
    ) -> LaneMask {
        self.observe_operation(delay.into());
        let mut poison = [0; 3];
        for (index, source) in step.sources.iter().enumerate() {
            poison[index] = self.read(
                source,
                delay + alu.read_delay(index),
                &mut workspace.sources[index].0,
            );
        }
        if alu.truncates
            && let Place::Register(Cell {
                row,
                part: Part::Full,
            }) = step.sources[0].place
        {
            poison[0] &= self.wave.registers.poison(Cell {
                row,
                part: Part::Low,
            });
        }
        // Lane 0 stands in when the scalar ALU runs with every lane predicated off.
        let lanes = if self.executing() == 0 {
            1
        } else {
            self.executing()
        };
        evaluate(
            alu,
            &workspace.sources,
            &mut workspace.result.0,
            &lanes,
            self.halves(),
        );
        if let Function::LowHalfOr(_) = alu.function {
            self.check_narrowing(&workspace.sources[0].0, poison[0]);
        }

        let any_poison = poison[0] | poison[1] | poison[2];
        if any_poison & lanes == 0 {
            return any_poison;
        }
        let holds = |source: usize, value: u32| {
            !poison[source] & lanes_holding(&workspace.sources[source].0, value)
        };
        let either_holds = |value: u32| holds(0, value) | holds(1, value);
        match alu.function {
            // GLSL may leave the side that is not chosen undefined.
            Function::Select => {
                let takes_second = lanes_holding(&workspace.sources[1].0, 0);
                poison[1] | poison[0] & !takes_second | poison[2] & takes_second
            }
            // A compiler may compute the second operand of `&&` or `||` where the first has settled
            // the result.
            Function::And => any_poison & !either_holds(0),
            Function::Or => any_poison & !(either_holds(1) & lanes_holding(&workspace.result.0, 1)),
            _ => any_poison,
        }
    }
}
