//! Measures what a pass is worth: changes one source register in Mesa's code, and counts how often
//! `test` notices.
//!
//! Each program that passes with Mesa 26.1 gives a few mutants, drawn from all its instructions
//! whether they ran or not. Each mutant is judged as `test` would judge it, by a search that its
//! own code steers. Some survivors compute just what the original does, but none is left out for
//! that, so the share that is caught is a lower bound.

pub mod culprits;
mod patched;
mod sites;

use std::path::{Path, PathBuf};
use std::slice;

use clap::Args;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_backend::{Backend, Emulation, Workload};
use shadersim_glsl::ShaderTest;
use shadersim_input::stable_hash;
use shadersim_judge::{Case, compile_whole};
use shadersim_mesa::{Driver, MesaBackend};

pub use self::patched::Patched;
use self::sites::Edit;
use crate::{Result, Tally, corpus};

/// A mutant may loop for ever, and no shader of the corpus comes near this.
const CYCLE_LIMIT: u64 = 500_000;

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    folder: PathBuf,
    /// Take only this half of the files. A file's path decides its half, and the search for inputs
    /// was tuned on half 1
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=2))]
    half: Option<u32>,
    /// The mutants of each program
    #[arg(long, value_name = "N", default_value_t = 4)]
    count: usize,
}

pub fn impatient(driver: Driver) -> MesaBackend {
    let mut emulation = Emulation::default();
    emulation.options.cycle_limit = CYCLE_LIMIT;
    MesaBackend::new(driver, emulation)
}

pub fn passing(test: &ShaderTest, gpu: Gpu, mesa: &mut MesaBackend) -> Option<Case> {
    let (test, program) = compile_whole(test, mesa).ok()?;
    let (case, observation) = Case::explore(test, program, gpu, 0, mesa).ok()?;
    case.filter(|case| case.judge_observation(observation).is_pass())
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut mesa = impatient(corpus::driver("26.1", self.gpu)?);
        for test in corpus::tests(slice::from_ref(&self.folder))? {
            let name = Path::new(&test.name).strip_prefix(&self.folder)?;
            let hash = stable_hash(name.as_os_str().as_encoded_bytes());
            if self
                .half
                .is_none_or(|half| half == 1 + hash.count_ones() % 2)
                && let Some(case) = passing(&test, self.gpu, &mut mesa)
            {
                self.mutate(&case, hash, &mut mesa, tally)?;
            }
        }
        tally.require("mutants caught")
    }

    fn mutate(&self, case: &Case, seed: u64, mesa: &mut MesaBackend, tally: &mut Tally) -> Result {
        let report = case.run_own_shaders(mesa)?.report;
        let sites = sites::of(&case.program, &report);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mutants: Vec<_> = (0..self.count)
            .filter_map(|_| sites.choose(&mut random)?.mutate(Edit::Source, &mut random))
            .collect();
        tally.add("programs", (!mutants.is_empty()).into());

        for mutant in mutants {
            let mut patched = Patched {
                mesa,
                patch: &mutant.patch,
            };
            let class = if self.is_caught(case, &mut patched) {
                "mutants caught"
            } else {
                "mutants that survive"
            };
            tally.note(class, || {
                format!("{}: {}", case.test.name, mutant.description)
            });
        }
        Ok(())
    }

    fn is_caught(&self, original: &Case, patched: &mut Patched) -> bool {
        // Every search begins with these trials, and most mutants need no others.
        let opening = Workload::fixed(
            &original.test,
            &original.program,
            original.independent_trials(),
        );
        let Ok(observation) = patched.observe(opening) else {
            return false;
        };
        let judgement = original.judge_observation(observation);
        if judgement.mismatch.is_some() || !judgement.observation.ending.is_finished() {
            return !judgement.symptoms().is_empty();
        }
        match Case::explore(
            original.test.clone(),
            original.program.clone(),
            self.gpu,
            0,
            patched,
        ) {
            Ok((Some(case), observation)) => {
                !case.judge_observation(observation).symptoms().is_empty()
            }
            _ => false,
        }
    }
}
