//! Mutates random assembly, and runs every mutant that is proved and that the checker passes.

use clap::Args;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use shadersim::{BoundShader, Finding, Gpu, Run, RunOptions, Value};
use shadersim_equiv::prove;

use super::mutation::Mutant;
use super::programs;
use crate::{Result, Tally};

const MUTANTS_OF_A_PROGRAM: usize = 50;
const CYCLE_LIMIT: u64 = 200_000;

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    /// The number of programs. A single one is printed, with its results
    count: u64,
    /// The seed of the first
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut options = RunOptions::default();
        options.cycle_limit = CYCLE_LIMIT;
        for seed in self.seed..self.seed + self.count {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            let text = programs::any(self.gpu, &mut random);
            let shader = BoundShader::assemble(self.gpu, &text)
                .map_err(|error| format!("{error} in\n{text}"))?;
            let original = shader.run(&options);
            if self.count == 1 {
                println!("{text}{:?}", original.outputs);
            }
            if has_fault(&original) || shader.check()?.iter().any(Finding::is_error) {
                tally.note("programs with a fault", || {
                    format!(
                        "seed {seed}: {:?} {:?}",
                        original.fault,
                        original.findings.first()
                    )
                });
                continue;
            }
            if let Err(unproved) = prove((&shader).into(), (&shader).into()) {
                tally.note("programs that are not proved against themselves", || {
                    format!("seed {seed}: {unproved}")
                });
                continue;
            }
            let mutants =
                (0..20 * MUTANTS_OF_A_PROGRAM).filter_map(|_| Mutant::of(&shader, &mut random));
            for mutant in mutants.take(MUTANTS_OF_A_PROGRAM) {
                tally.add(&format!("mutants: {:?}", mutant.mutation).to_lowercase(), 1);
                let class = judge(&shader, &mutant, &original, &options);
                tally.note(class, || {
                    format!("seed {seed}: {}", mutant.describe(&shader))
                });
            }
        }
        tally.require("mutants that are proved, and give the same bits")
    }
}

fn has_fault(run: &Run) -> bool {
    run.fault.is_some() || run.findings.iter().any(Finding::is_error)
}

fn judge(
    shader: &BoundShader,
    mutant: &Mutant,
    original: &Run,
    options: &RunOptions,
) -> &'static str {
    let Ok(proved) = prove(shader.into(), (&mutant.shader).into()) else {
        return "mutants that are not proved";
    };
    if !mutant.passes_the_check() {
        return "mutants that are proved, but that the checker stops";
    }
    let run = mutant.shader.run(options);
    let values =
        |run: &Run| Vec::from_iter(run.outputs.iter().flat_map(|output| output.values.clone()));
    let [expected, found] = [original, &run].map(values);
    let agree = |(&expected, &found): (&Value, &Value)| match (expected, found) {
        (Value::Float(expected), Value::Float(found)) => expected.to_bits() == found.to_bits(),
        _ => expected == found || expected == Value::Poison,
    };
    if has_fault(&run) && proved.indexes_registers && run.fault.is_none() {
        "mutants that are proved, but index registers with a hazard"
    } else if has_fault(&run) {
        "WRONG: proved mutants with a fault that only a run sees"
    } else if expected.len() == found.len() && expected.iter().zip(&found).all(agree) {
        "mutants that are proved, and give the same bits"
    } else if expected.len() == found.len()
        && expected
            .iter()
            .zip(&found)
            .all(|pair| agree(pair) || *pair.1 == Value::Poison)
    {
        // The emulator takes a whole result for poison, even if its bits do not depend on that.
        "mutants that are proved, and differ only in what is suspected of poison"
    } else {
        "WRONG: proved mutants that a run tells apart"
    }
}
