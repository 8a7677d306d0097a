//! Measures the culprit: makes one instruction of Mesa's code wrong, and counts how often that very
//! instruction is named.
//!
//! With the same code on both sides but for that instruction, the listings alone give it away. So
//! the traces are also asked by themselves, and `--after` makes the wrong code from another
//! compile, in which everything else has moved too.

use std::path::PathBuf;
use std::slice;

use clap::Args;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_backend::{Backend, Workload};
use shadersim_input::stable_hash;
use shadersim_judge::{Case, Explanation, FailingTrial, Spec, compile_whole, suspect_among};
use shadersim_mesa::MesaBackend;

use super::impatient;
use super::patched::Patched;
use super::sites::{self, Edit, Mutant};
use crate::{Result, Tally, corpus};

/// How many edits are tried for each one that is wanted. Some change no result.
const TRIES: usize = 8;

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    folder: PathBuf,
    /// The wrong instructions in each program
    #[arg(long, value_name = "N", default_value_t = 2)]
    count: usize,
    /// The compiler whose code is taken for right
    #[arg(long, value_name = "SPEC", default_value = "mesa:26.1")]
    before: Spec,
    /// The compiler whose code is made wrong
    #[arg(long, value_name = "SPEC", default_value = "mesa:26.1")]
    after: Spec,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let start = |spec: &Spec| -> Result<_> {
            let driver = spec.on(self.gpu).driver(corpus::TIME_LIMIT)?;
            Ok(impatient(
                driver.ok_or("only Mesa's code can be made wrong")?,
            ))
        };
        let mut before = start(&self.before)?;
        let mut after = start(&self.after)?;
        for test in corpus::tests(slice::from_ref(&self.folder))? {
            let name = test
                .name
                .strip_prefix(&*self.folder.to_string_lossy())
                .unwrap_or_default();
            let mut random = ChaCha8Rng::seed_from_u64(stable_hash(name.as_bytes()));
            let case = compile_whole(&test, &mut after)
                .and_then(|(test, program)| Case::new(test, program, self.gpu, 0));
            let Ok(case) = case else { continue };
            if !case.judge_on(&mut after)?.is_pass() || !case.judge_on(&mut before)?.is_pass() {
                continue;
            }
            let report = case.run_own_shaders(&mut after)?.report;
            let sites = sites::of(&case.program, &report);
            let mutants = (0..TRIES * self.count).filter_map(|_| {
                sites
                    .choose(&mut random)?
                    .mutate(*Edit::ALL.choose(&mut random)?, &mut random)
            });
            let mut wanted = self.count;
            for mutant in mutants {
                wanted -= usize::from(blame(&case, &mutant, &mut before, &mut after, tally)?);
                if wanted == 0 {
                    break;
                }
            }
        }
        tally.require("the culprit is the wrong instruction")
    }
}

/// Returns whether the mutant is broken, and so has been counted.
fn blame(
    case: &Case,
    mutant: &Mutant,
    before: &mut MesaBackend,
    mesa: &mut MesaBackend,
    tally: &mut Tally,
) -> Result<bool> {
    let mut after = Patched {
        mesa,
        patch: &mutant.patch,
    };
    let opening = Workload::fixed(&case.test, &case.program, case.independent_trials());
    let judgement = case.judge_observation(after.observe(opening)?);
    let Some(trial) = FailingTrial::of(case, &judgement, &mut after)? else {
        return Ok(false);
    };
    let old = trial.trace(&case.test, &case.program, before)?;
    let new = trial.trace(&case.test, &case.program, &mut after)?;

    let wrong = Some((mutant.stage, mutant.instruction));
    let describe = |story: &[String]| {
        format!(
            "{}: {}; {}",
            case.test.name,
            mutant.description,
            story.join("; ")
        )
    };
    let suspect = match suspect_among(&old, &new, trial.focus, &judgement) {
        Some(Explanation::Culprit { suspect, .. }) => Some(suspect),
        _ => None,
    };
    let is_named = suspect
        .as_ref()
        .map(|suspect| (suspect.stage, suspect.index))
        == wrong;
    let class = if is_named {
        "the culprit is the wrong instruction"
    } else {
        "the culprit is another"
    };
    tally.note(class, || {
        describe(&suspect.map(|suspect| suspect.story).unwrap_or_default())
    });

    if judgement.mismatch.is_some() {
        let traced = shadersim_align::culprit(&old, &new, trial.focus);
        let is_found = traced
            .as_ref()
            .map(|found| (new.shaders[found.shader].stage, found.instruction))
            == wrong;
        let class = if is_found {
            "wrong values that the traces alone explain"
        } else {
            "wrong values that the traces alone miss"
        };
        tally.note(class, || {
            describe(&traced.map(|found| found.story).unwrap_or_default())
        });
    }
    Ok(true)
}
