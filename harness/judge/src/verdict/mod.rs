//! What became of one shader or case.
//!
//! A [`Verdict`] holds every fault that was found, each as a value of its own type. Nothing sets a
//! status: it is derived, by one order of precedence, when it is asked for.
//!
//! 1. A broken rule is a *hazard*. It comes first, since it is the likely cause of whatever else
//!    went wrong.
//! 2. A wrong result is a *mismatch*.
//! 3. An [`Ending`] other than `Finished` gives its own status.
//! 4. A doubt makes the case *inconclusive*.
//! 5. Only with none of these does it *pass*.

mod placed;
mod record;
mod status;

use serde_json::json;
use shadersim::gpu::Report;
use shadersim::{Fault, coverage};
use shadersim_backend::{Ending, Refusal};
use shadersim_input::{Label, Rejected};

pub(crate) use self::placed::ShaderText;
pub use self::placed::{Excerpt, PlacedFinding};
pub(crate) use self::record::title;
pub use self::record::{Extent, Record, ShardEnd};
pub use self::status::{Exit, Status};
use crate::{Judgement, Mismatch};

/// All that is known against one case.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub label: Label,
    pub findings: Vec<PlacedFinding>,
    pub mismatch: Option<Mismatch>,
    pub ending: Ending,
    /// Why finding nothing wrong would be no pass.
    pub doubt: Option<String>,
    /// What is worth saying besides: below a mismatch, or if there is nothing else to say.
    pub remark: Option<String>,
    /// The fields of the JSON output that only some commands have.
    pub details: serde_json::Map<String, serde_json::Value>,
}

impl From<Box<Rejected>> for Verdict {
    fn from(rejected: Box<Rejected>) -> Self {
        Self::new(rejected.label).with_ending(rejected.ending)
    }
}

impl Verdict {
    /// A pass, until something is held against it.
    pub fn new(label: Label) -> Self {
        Self {
            label,
            ..Self::default()
        }
    }

    /// A forbidden access also becomes a finding, which belongs to no instruction.
    #[must_use]
    pub fn with_ending(mut self, ending: impl Into<Ending>) -> Self {
        self.ending = ending.into();
        if let Ending::Faulted(fault) = &self.ending
            && let Some(rule) = fault.rule()
        {
            self.findings
                .push(PlacedFinding::nowhere(rule.name(), fault.to_string()));
        }
        self
    }

    #[must_use]
    pub fn with_doubt(mut self, doubt: &str) -> Self {
        self.doubt = Some(doubt.to_owned());
        self
    }

    #[must_use]
    pub fn with_detail(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    /// Adds the findings of every shader that a device bound.
    #[must_use]
    pub fn with_report(mut self, report: &Report) -> Self {
        if report.shaders.is_empty() {
            return self;
        }
        for bound in report
            .shaders
            .iter()
            .filter(|bound| !bound.findings.is_empty())
        {
            let text =
                ShaderText::of_listing(&ShaderText::listing_for(&bound.shader, &bound.findings));
            self.findings.extend(
                bound
                    .findings
                    .iter()
                    .map(|finding| text.place(finding, Some(bound.stage))),
            );
        }
        let cycles: u64 = report.shaders.iter().map(|bound| bound.cycles).sum();
        let opcodes = Vec::from_iter(coverage::issued(&report.shaders));
        self.with_detail("cycles", cycles)
            .with_detail("opcodes", opcodes)
    }

    /// Adds all that a backend observed, and what the oracle says of it.
    #[must_use]
    pub fn with_judgement(self, judgement: &Judgement) -> Self {
        let observation = &judgement.observation;
        let mut verdict = self
            .with_report(&observation.report)
            .with_ending(observation.ending.clone());
        verdict.mismatch.clone_from(&judgement.mismatch);
        verdict.doubt.clone_from(&judgement.doubt);
        if let Some(extent) = judgement.extent() {
            extent.add_to(&mut verdict.details);
            let reach = judgement.reach();
            verdict = verdict
                .with_detail(
                    "effect",
                    json!({ "effective": reach.effective, "total": reach.parts }),
                )
                .with_detail("input_sets", observation.readings.len());
        }
        if let Some(explanation) = &judgement.explanation {
            explanation.add_to(&mut verdict.details);
        }
        judgement.proof.add_to(&mut verdict.details);
        if let Some(changed) = judgement.changed {
            verdict = verdict.with_detail("changed", changed);
            if changed > 0 && verdict.mismatch.is_none() {
                verdict.remark = Some(format!(
                    "{changed} samples differ, but by no more than GLSL allows"
                ));
            }
        }
        verdict
    }

    pub fn status(&self) -> Status {
        if self.findings.iter().any(PlacedFinding::is_error) {
            Status::Hazard
        } else {
            self.status_besides_hazards()
        }
    }

    fn status_besides_hazards(&self) -> Status {
        match &self.ending {
            _ if self.mismatch.is_some() => Status::Mismatch,
            Ending::Finished if self.doubt.is_some() => Status::Inconclusive,
            Ending::Finished => Status::Pass,
            Ending::Refused(Refusal::Lacks(_)) => Status::Skip,
            Ending::Refused(Refusal::Invalid(_)) | Ending::Unreadable(_) | Ending::OwnBug => {
                Status::Error
            }
            Ending::Crashed(_) => Status::Crash,
            Ending::Hung | Ending::Faulted(Fault::Timeout(_)) => Status::Timeout,
            Ending::Faulted(_) => Status::Hazard,
            Ending::Unsupported(_) => Status::Unsupported,
        }
    }

    /// The reason for the status, where the findings do not give it.
    fn message(&self) -> Option<String> {
        match (&self.mismatch, &self.remark) {
            (Some(mismatch), Some(remark)) => return Some(format!("{mismatch}\n{remark}")),
            (Some(mismatch), None) => return Some(mismatch.to_string()),
            (None, _) => {}
        }
        match &self.ending {
            Ending::Finished => self.doubt.clone().or_else(|| self.remark.clone()),
            Ending::Faulted(fault) if fault.rule().is_some() => None,
            ending => Some(ending.to_string()),
        }
    }

    /// Puts it into words.
    pub fn into_record(mut self) -> Record {
        if let Some(pipeline) = self.label.pipeline.take() {
            self = self.with_detail("pipeline", pipeline);
        }
        let status = self.status();
        let other = self.status_besides_hazards();
        let is_hidden = other != status && other.exit() == Some(Exit::Found);
        Record {
            status,
            also: is_hidden.then_some(other),
            message: self.message(),
            path: self.label.path,
            shader: self.label.shader,
            stage: self.label.stage,
            gpu: self.label.gpu,
            findings: self.findings,
            wrong: self
                .mismatch
                .into_iter()
                .flat_map(|mismatch| mismatch.marks)
                .collect(),
            assumed: self.label.assumed,
            known: false,
            details: self.details,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Difference;

    fn wrong(verdict: Verdict) -> Verdict {
        let mismatch = Mismatch::bare(Difference::Runner("Probe color".to_owned()), None);
        Verdict {
            mismatch: Some(mismatch),
            ..verdict
        }
    }

    #[test]
    fn a_forbidden_access_and_a_mismatch_do_not_hide_each_other() {
        let faulted = Verdict::default().with_ending(Fault::OutOfBounds {
            address: 16,
            size: 4,
        });
        let record = wrong(faulted).into_record();
        assert_eq!(record.findings[0].rule, "out-of-bounds");
        assert_eq!(
            (record.status, record.also),
            (Status::Hazard, Some(Status::Mismatch))
        );
    }

    #[test]
    fn a_later_refusal_does_not_hide_a_forbidden_access() {
        let verdict = Verdict::default()
            .with_ending(Fault::OutOfBounds {
                address: 16,
                size: 4,
            })
            .with_ending(Ending::lacks("a feature"));
        assert_eq!(verdict.status(), Status::Hazard);
        assert_eq!(verdict.findings[0].rule, "out-of-bounds");
    }

    #[test]
    fn a_doubt_counts_only_if_nothing_else_is_known() {
        let doubtful = || Verdict::default().with_doubt("nothing was compared");
        assert_eq!(doubtful().status(), Status::Inconclusive);
        assert_eq!(
            doubtful().with_ending(Ending::Hung).status(),
            Status::Timeout
        );
        assert_eq!(
            doubtful().with_ending(Ending::OwnBug).status(),
            Status::Error
        );
        assert_eq!(wrong(doubtful()).status(), Status::Mismatch);
    }
}
