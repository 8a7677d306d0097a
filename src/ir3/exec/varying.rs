//! Fetches varyings from the host.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::Rounding;
use crate::ir3::semantics::arithmetic::Resize;
use crate::ir3::semantics::lanes::Vector;
use crate::ir3::semantics::source::Source;
use crate::ir3::semantics::varying::{VaryingFetch, VaryingStep};

impl Machine<'_> {
    pub fn varying(&mut self, fetch: &VaryingFetch) -> Result<(), Fault> {
        self.check_varyings_exist();
        for (number, step) in fetch.steps.iter().enumerate() {
            self.observe_operation(number);
            let mut value = match &step.weights {
                Some(weights) => self.interpolate(step, weights)?,
                None => self.flat(step.location)?,
            };
            if step.narrows {
                Resize::Narrow(Rounding::Zero).apply(&mut value.values, self.halves());
            }
            self.commit_to(step.target, step.repetition, value);
        }
        if fetch.frees_varyings {
            self.check_varyings_are_idle();
            self.wave.varyings_freed_by = Some(self.wave.flow.pc);
        }
        Ok(())
    }

    fn interpolate(&mut self, step: &VaryingStep, weights: &[Source; 2]) -> Result<Vector, Fault> {
        // Mesa routinely lets a repeated bary.f read the second of its pair one slot later.
        let second_delay = step.repetition + u8::from(self.op.instruction.repeat > 0);
        let i = self.fetch_source(&weights[0], step.repetition);
        let j = self.fetch_source(&weights[1], second_delay);
        self.interpolate_at(step.location, [&i, &j])
    }

    pub fn interpolate_at(&mut self, location: u32, ij: [&Vector; 2]) -> Result<Vector, Fault> {
        let width = self.wave.width;
        let mut value = Vector::splat(0);
        let poison = self.host.interpolate(
            location,
            ij.map(|axis| &axis.values[..width]),
            &mut value.values[..width],
        )?;
        value.poison = poison | ij[0].poison | ij[1].poison;
        Ok(value)
    }

    fn flat(&mut self, location: u32) -> Result<Vector, Fault> {
        let mut value = Vector::splat(0);
        value.poison = self
            .host
            .flat(location, &mut value.values[..self.wave.width])?;
        Ok(value)
    }
}
