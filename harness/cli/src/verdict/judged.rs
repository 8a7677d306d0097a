//! What a comparison with an oracle means for a verdict.

use serde_json::json;
use shadersim_fuzz::Judgement;
use shadersim_fuzz::subject::Failure;

use super::{Status, Verdict};

impl Verdict {
    pub fn with_judgement(self, judgement: &Judgement) -> Self {
        let mut verdict = self.with_report(&judgement.outcome.report);
        if let Some(samples) = judgement.samples.filter(|_| !judgement.outcome.readings.is_empty()) {
            let (executed, total) = judgement.executed();
            let reach = judgement.reach();
            verdict = verdict
                .with_detail("samples", json!({ "conclusive": samples.conclusive, "total": samples.total }))
                .with_detail("instructions", json!({ "executed": executed, "total": total }))
                .with_detail("effect", json!({ "effective": reach.effective, "total": reach.parts }))
                .with_detail("input_sets", judgement.outcome.readings.len());
        }
        if let Some(changed) = judgement.changed {
            verdict = verdict.with_detail("changed", changed);
        }
        verdict.wrong.extend(judgement.mismatch.iter().flat_map(|mismatch| mismatch.marks.clone()));
        match (&judgement.outcome.failure, &judgement.mismatch, &judgement.doubt, judgement.changed) {
            (_, Some(mismatch), ..) => verdict.concluding(Status::Mismatch, &mismatch.message),
            (Some(failure), ..) => verdict.with_failure(failure),
            (.., Some(doubt), _) => verdict.concluding(Status::Inconclusive, doubt),
            (.., Some(changed @ 1..)) => {
                verdict.concluding(Status::Pass, format!("{changed} samples differ, but by no more than GLSL allows"))
            }
            _ => verdict,
        }
    }

    pub fn with_failure(self, failure: &Failure) -> Self {
        match failure {
            Failure::Lacks(_) => self.concluding(Status::Skip, failure),
            Failure::Invalid(why) => self.concluding(Status::Error, format!("the compiler rejects the shader: {why}")),
            Failure::Crash(_) => self.concluding(Status::Crash, failure),
            Failure::Hang => self.concluding(Status::Timeout, "the compiler did not finish within --timeout"),
            Failure::Fault(fault) => self.with_fault(fault),
            Failure::Setup(_) => self.concluding(Status::Error, failure),
        }
    }
}
