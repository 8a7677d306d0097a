//! Mutates Mesa's code, and runs every mutant that is proved and that the checker passes. A run
//! that tells one from its original shows a wrong proof.

use clap::Args;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::ShaderReport;
use shadersim::{Finding, Gpu, Stage};
use shadersim_backend::{Backend, Observation, Workload};
use shadersim_equiv::{Binary, prove};
use shadersim_input::stable_hash;
use shadersim_judge::{Case, Spec};
use shadersim_mesa::{MesaBackend, Patch};

use super::Sources;
use super::mutation::Mutant;
use crate::mutants::{Patched, impatient, passing};
use crate::{Result, Tally, corpus};

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    #[command(flatten)]
    sources: Sources,
    /// The compiler whose code is mutated
    #[arg(long, value_name = "SPEC", default_value = "mesa:26.1")]
    compiler: Spec,
    /// The mutants of each program
    #[arg(long, value_name = "N", default_value_t = 20)]
    count: usize,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let driver = self.compiler.on(self.gpu).driver(corpus::TIME_LIMIT)?;
        let mut mesa = impatient(driver.ok_or("only Mesa's code can be mutated")?);
        for test in self.sources.tests(self.gpu)? {
            if let Some(case) = passing(&test, self.gpu, &mut mesa) {
                self.mutate(&case, &mut mesa, tally)?;
            }
        }
        tally.require("mutants that are not proved")
    }

    fn mutate(&self, case: &Case, mesa: &mut MesaBackend, tally: &mut Tally) -> Result {
        let own = case.run_own_shaders(mesa)?.report.shaders;
        let runs = Vec::from_iter(own.iter().filter(|it| it.stage != Stage::Binning));
        let original = mesa.observe(Workload::fixed(&case.test, &case.program, case.trials()))?;
        let mut random = ChaCha8Rng::seed_from_u64(stable_hash(case.test.to_string().as_bytes()));
        let draws = (0..20 * self.count).filter_map(|_| {
            let report = *runs.choose(&mut random)?;
            Some((report, Mutant::of(&report.shader, &mut random)?))
        });
        for (report, mutant) in draws.take(self.count) {
            tally.add(&format!("mutants: {:?}", mutant.mutation).to_lowercase(), 1);
            let class = judge(case, report, &mutant, &original, mesa)?;
            tally.note(class, || {
                let stage = report.stage.shader_db_name();
                format!(
                    "{} {stage}: {}",
                    case.test.name,
                    mutant.describe(&report.shader)
                )
            });
        }
        Ok(())
    }
}

fn judge(
    case: &Case,
    report: &ShaderReport,
    mutant: &Mutant,
    original: &Observation,
    mesa: &mut MesaBackend,
) -> Result<&'static str> {
    let [a, b] = [&report.shader, &mutant.shader].map(|shader| Binary {
        shader,
        linkage: Some(&report.linkage),
    });
    let Ok(proved) = prove(a, b) else {
        return Ok("mutants that are not proved");
    };
    if !mutant.passes_the_check() {
        return Ok("mutants that are proved, but that the checker stops");
    }
    let patch = Patch {
        from: report.shader.encode()?,
        to: mutant.shader.encode()?,
    };
    let mut patched = Patched {
        mesa,
        patch: &patch,
    };
    let run = patched.observe(Workload::fixed(&case.test, &case.program, case.trials()))?;
    let has_hazard = run.report.findings().any(Finding::is_error);
    Ok(if !run.ending.is_finished() {
        "WRONG: proved mutants that do not run to their end"
    } else if has_hazard && proved.indexes_registers {
        "mutants that are proved, but index registers with a hazard"
    } else if has_hazard {
        "WRONG: proved mutants with a hazard that only a run sees"
    } else if run.readings == original.readings {
        "mutants that are proved, and give the same bits"
    } else if case.differs_in_defined_words(&run.readings, &original.readings) {
        "WRONG: proved mutants that a run tells apart"
    } else {
        "mutants that are proved, and differ only where GLSL defines nothing"
    })
}
