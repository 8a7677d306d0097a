//! Fetches varyings from the host.

use super::alu::Workspace;
use super::machine::Machine;
use crate::Fault;
use crate::ir3::Rounding;
use crate::ir3::semantics::arithmetic::Resize;
use crate::ir3::semantics::lanes::{LaneMask, Row};
use crate::ir3::semantics::source::Source;
use crate::ir3::semantics::varying::{VaryingFetch, VaryingStep};

impl Machine<'_> {
    pub fn varying(
        &mut self,
        fetch: &VaryingFetch,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        self.check_varyings_exist();
        let width = self.wave.width;
        for (number, step) in fetch.steps.iter().enumerate() {
            self.observe_operation(number);
            let poison = match &step.weights {
                Some(weights) => self.interpolate(step, weights, workspace)?,
                None => self
                    .host
                    .flat(step.location, &mut workspace.result.0[..width])?,
            };
            workspace.result.0[width..].fill(0);
            if step.narrows {
                Resize::Narrow(Rounding::Zero).apply(&mut workspace.result.0, self.halves());
            }
            self.write_result(step.target, step.repetition, workspace, poison);
        }
        if fetch.frees_varyings {
            self.check_varyings_are_idle();
            self.wave.varyings_freed_by = Some(self.wave.flow.pc);
        }
        Ok(())
    }

    /// Leaves the value in the workspace, and returns its poison lanes.
    fn interpolate(
        &mut self,
        step: &VaryingStep,
        weights: &[Source; 2],
        workspace: &mut Workspace,
    ) -> Result<LaneMask, Fault> {
        // Mesa routinely lets a repeated bary.f read the second of its pair one slot later.
        let second_delay = step.repetition + u8::from(self.op.instruction.repeat > 0);
        let width = self.wave.width;
        let [Row(i), Row(j), _] = &mut *workspace.sources;
        let mut poison = self.read(&weights[0], step.repetition, i);
        poison |= self.read(&weights[1], second_delay, j);
        let result = &mut workspace.result.0[..width];
        poison |= self
            .host
            .interpolate(step.location, [&i[..width], &j[..width]], result)?;
        Ok(poison)
    }
}
