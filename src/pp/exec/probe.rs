//! Finds the units whose work a batch's results depend on, as [`crate::influence`] describes.

use super::{Core, Fragments, Program, Record, Resources, Threads, each_thread};
use crate::Fault;
use crate::influence::{Reach, largest_change};
use crate::pp::{Instruction, Shader, Slot};

/// The units that are probed. Each has one part in each instruction.
const UNITS: [Slot; 9] = [
    Slot::Varying,
    Slot::Sampler,
    Slot::Load,
    Slot::Vmul,
    Slot::Smul,
    Slot::Vadd,
    Slot::Sadd,
    Slot::Combiner,
    Slot::Store,
];
/// What one more run costs besides its cycles.
const CYCLES_PER_RUN: u64 = 20;
/// A cycle of the PP does the work of about this many of an Adreno, in which the allowance is
/// counted.
const WORK_PER_CYCLE: u64 = 8;
/// Without its counter a loop may never end. It is stopped after this many times the usual cycles.
const PATIENCE: u64 = 4;

/// The work of one unit in one instruction.
struct Part {
    instruction: usize,
    unit: Slot,
    number: usize,
}

fn parts(shader: &Shader) -> impl Iterator<Item = Part> {
    let all = (0..shader.instructions.len() * UNITS.len()).map(|number| Part {
        instruction: number / UNITS.len(),
        unit: UNITS[number % UNITS.len()],
        number,
    });
    all.filter(|part| shader.instructions[part.instruction].has(part.unit))
}

/// The number of the part that a unit has in an instruction, if that unit is probed.
pub fn part_of(instruction: usize, unit: Slot) -> Option<usize> {
    Some(instruction * UNITS.len() + UNITS.iter().position(|&probed| probed == unit)?)
}

fn without(instruction: &Instruction, unit: Slot) -> Instruction {
    let mut instruction = instruction.clone();
    match unit {
        Slot::Varying => instruction.varying = None,
        Slot::Sampler => instruction.sampler = None,
        Slot::Load => instruction.load = None,
        Slot::Store => instruction.store = None,
        _ => *instruction.alu_mut(unit) = None,
    }
    instruction
}

impl Record {
    /// How far its runs have exercised the program.
    pub fn reach(&self, shader: &Shader) -> Reach {
        let has_run = |instruction: usize| {
            self.tallies
                .get(instruction)
                .is_some_and(|tally| tally.issued > 0)
        };
        let reach = |part: Part| {
            Reach::of_part(
                has_run(part.instruction),
                Some(self.influence.of(part.number)),
            )
        };
        self.influence
            .aimed_reach(has_run)
            .unwrap_or_else(|| parts(shader).map(reach).sum())
    }
}

impl Core {
    /// Probes each part that a batch runs and that is not yet effective, while the allowance lasts.
    pub fn probe(
        &mut self,
        program: &Program,
        resources: Resources<'_>,
        fragments: &dyn Fragments,
        record: &mut Record,
        allowance: &mut u64,
    ) {
        let shader = program.shader();
        let mut usual_record = Record::default();
        // A fault here is the real run's to report.
        let Ok(usual) = self.results(program, resources, fragments, &mut usual_record) else {
            return;
        };
        let cycles = CYCLES_PER_RUN
            + usual_record.cycles() / u64::from(fragments.threads().count_ones().max(1));
        let real_limit = std::mem::replace(&mut self.options.cycle_limit, PATIENCE * 4 * cycles);
        let mut changed = None;
        let mut ignored = Record::default();
        for Part {
            instruction,
            unit,
            number,
        } in parts(shader)
        {
            if usual_record.tallies[instruction].issued == 0 || !record.influence.is_open(number) {
                continue;
            }
            let Some(left) = allowance.checked_sub(WORK_PER_CYCLE * cycles) else {
                break;
            };
            *allowance = left;
            let changed = changed.get_or_insert_with(|| program.clone());
            changed.replace(
                instruction,
                without(&shader.instructions[instruction], unit),
            );
            let change = match self.results(changed, resources, fragments, &mut ignored) {
                Ok(results) if results.0 == usual.0 => largest_change(&usual.1, &results.1),
                _ => 1.0,
            };
            changed.replace(instruction, shader.instructions[instruction].clone());
            record.influence.note(number, change);
        }
        self.options.cycle_limit = real_limit;
    }

    /// The fragments that are kept, and their outputs as the tile buffer would clamp them.
    fn results(
        &mut self,
        program: &Program,
        resources: Resources<'_>,
        fragments: &dyn Fragments,
        record: &mut Record,
    ) -> Result<(Threads, Vec<f32>), Fault> {
        let kept = self.run(program, resources, fragments, record)? & fragments.covered();
        let mut outputs = Vec::new();
        for output in program.shader().interface.outputs() {
            for lane in 0..output.lanes {
                let (values, _) = self.lane(output.register.lane(lane));
                outputs.extend(each_thread(kept).map(|thread| values[thread].clamp(0.0, 1.0)));
            }
        }
        Ok((kept, outputs))
    }
}
