//! Mesa with other machine code in place of one shader's.

use shadersim_backend::{Abilities, Backend, Observation, SetupError, Workload};
use shadersim_mesa::{LinkedProgram, MesaBackend, Patch};

pub struct Patched<'a> {
    pub mesa: &'a mut MesaBackend,
    pub patch: &'a Patch,
}

impl Backend for Patched<'_> {
    fn observe(&mut self, workload: Workload<'_, '_>) -> Result<Observation, SetupError> {
        let Workload::Trials {
            test,
            program,
            mut inputs,
        } = workload
        else {
            return Err(SetupError("patched code can only run trials".to_owned()));
        };
        let run = |linked: &mut LinkedProgram| {
            linked.patch(self.patch.clone());
            linked.run(&mut inputs)
        };
        Ok(self.mesa.with_linked(test, program, run)?)
    }

    fn abilities(&self) -> Abilities {
        self.mesa.abilities()
    }
}
