//! Tests the reference from outside: llvmpipe's results must lie inside its ranges.
//!
//! A test runs on the inputs that it gets on Adreno. Generated programs are for each family of GPUs
//! in turn. A program that disagrees is saved in the current folder.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use shadersim_backend::{Backend, Emulation, Trial};
use shadersim_fuzz::generate::{self, Generated, Recipe, Target};
use shadersim_glsl::ShaderTest;
use shadersim_glsl::reference::Model;
use shadersim_judge::{Backends, Case, compile_for};

use crate::{Result, Tally, corpus};

const DISAGREE: &str = "WRONG: programs that disagree";

#[derive(Args)]
pub struct Audit {
    /// Files or folders of tests
    paths: Vec<PathBuf>,
    /// Also take this many generated programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    generated: u64,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut backends = Backends::new(corpus::TIME_LIMIT, Emulation::default());
        let llvmpipe = backends.llvmpipe()?;
        for test in corpus::tests(&self.paths)? {
            compare(llvmpipe, test, None, tally)?;
        }
        for seed in 0..self.generated {
            let target = if seed.is_multiple_of(2) {
                Target::Adreno
            } else {
                Target::Mali400
            };
            let Generated { test, trials } =
                generate::program(seed, &Recipe::draw(seed, target, None));
            compare(llvmpipe, test, Some(trials), tally)?;
        }
        tally.require("programs that agree")
    }
}

/// Without trials, the inputs are seeded.
fn case(llvmpipe: &mut dyn Backend, test: ShaderTest, trials: Option<Vec<Trial>>) -> Result<Case> {
    let program = compile_for(&test, llvmpipe)?;
    let trials = match trials {
        Some(trials) => trials,
        None => Case::new(test.clone(), program.clone(), "a630".parse()?, 0)?
            .trials()
            .to_vec(),
    };
    let scripts = trials.into_iter().map(|trial| trial.script);
    Ok(Case::with_scripts(test, program, scripts, Model::FP32)?)
}

fn compare(
    llvmpipe: &mut dyn Backend,
    test: ShaderTest,
    trials: Option<Vec<Trial>>,
    tally: &mut Tally,
) -> Result {
    let case = match case(llvmpipe, test, trials) {
        Ok(case) => case,
        Err(error) => {
            tally.note("programs not judged", || error.to_string());
            return Ok(());
        }
    };
    let name = &case.test.name;
    let judgement = case.judge_on(llvmpipe)?;
    if let Some(mismatch) = &judgement.mismatch {
        let path = format!("disagrees-{}.shader_test", tally.count(DISAGREE));
        fs::write(&path, case.reproducer(&judgement).to_string())?;
        tally.note(DISAGREE, || format!("{name}: {mismatch}; saved as {path}"));
    } else if judgement.is_pass() {
        tally.add("programs that agree", 1);
        tally.add(
            "their conclusive samples",
            judgement.samples.unwrap_or_default().conclusive as u64,
        );
    } else {
        let doubt = judgement.doubt.unwrap_or_default();
        tally.note("programs not judged", || {
            format!("{name}: {}; {doubt}", judgement.observation.ending)
        });
    }
    Ok(())
}
