//! Tests that run on a subject of ours: all but those that piglit's `shader_runner` judges.

use std::path::Path;

use shadersim_fuzz::{self as fuzz, Judgement, Subjects};
use shadersim_glsl::{Script, ShaderTest};
use shadersim_mesa::Observed;

use super::probes;
use crate::case_paths;
use crate::evidence::{Evidence, TEST_EXTENSION};
use crate::failure::Result;
use crate::guard::guarded;
use crate::plan::Plan;
use crate::verdict::{Status, Verdict};

/// Judges one test. A mismatch on seeded inputs is saved below `folder`.
pub(super) fn run(
    test: &ShaderTest,
    plan: &Plan,
    subjects: &mut Subjects,
    (seed, folder): (u64, &Path),
) -> Result<(Verdict, Observed)> {
    let oracle = plan.oracle.clone().unwrap_or_default();
    let judged = guarded(|| {
        if plan.oracle.is_none() && probes::has_expectations(test) {
            fuzz::judge_by_probes(test, plan.setup.gpu, subjects.get(&plan.setup)?).map(|judgement| (None, judgement))
        } else {
            fuzz::judge(test, (subjects, &plan.setup), &oracle, seed)
        }
    });
    let (case, judgement) = match judged {
        Ok(Ok(judged)) => judged,
        Err(bug) => return Ok((plan.verdict(&test.name).concluding(Status::Error, bug), Observed::default())),
        Ok(Err(fuzz::Error::Setup(error))) => return Err(error.into()),
        Ok(Err(fuzz::Error::Glsl(error))) => {
            return Ok((plan.verdict(&test.name).with_glsl_error(&error), Observed::default()));
        }
    };
    let mut verdict = plan.verdict(&test.name).with_judgement(&judgement);
    if let (Some(case), Some(mismatch), true) = (&case, &judgement.mismatch, is_seeded(test)) {
        let notes =
            vec![("cause", format!("wrong {}", mismatch.what)), ("origin", format!("{}, seed {seed}", test.name))];
        let evidence = Evidence { case, judgement: &judgement, setup: &plan.setup, oracle: &oracle, notes };
        let name = format!("{}.{}", test.name.strip_suffix(".shader_test").unwrap_or(&test.name), plan.setup.gpu);
        let path = case_paths::path_below(folder, &name, TEST_EXTENSION);
        // The verdict is worth having even if the folder is read-only.
        let whereabouts = match evidence.save(&path) {
            Ok(()) => {
                verdict = verdict.with_detail("saved", path.to_string_lossy());
                format!("saved with all its inputs as {}", path.display())
            }
            Err(failure) => failure.to_string(),
        };
        let message = [vec![mismatch.message.clone()], mismatch.inputs(), vec![whereabouts]].concat().join("\n");
        verdict = verdict.concluding(Status::Mismatch, message);
    }
    Ok((verdict, observed(judgement)))
}

/// Whether the test has no inputs of its own, so that it does not show the failure by itself.
fn is_seeded(test: &ShaderTest) -> bool {
    use shadersim_glsl::script::Command::{Compute, Draw};
    Script::parse(test).is_ok_and(|script| !script.commands().any(|command| matches!(command, Draw(_) | Compute(_))))
}

fn observed(Judgement { outcome, .. }: Judgement) -> Observed {
    Observed { target: outcome.target, recording: outcome.recording, ..Observed::default() }
}
