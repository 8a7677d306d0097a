//! As much of a judgement of BEFORE as a comparison needs, in a form that can be stored.

use serde::{Deserialize, Serialize};
use shadersim::gpu::{Linkage, Report, ShaderReport};
use shadersim::rule::RuleId;
use shadersim::{BoundShader, Finding, Severity};
use shadersim_backend::{Ending, Observation, Readings};

use super::memory::Memorable;
use crate::Judgement;

/// A finding without its words.
#[derive(Serialize, Deserialize)]
struct Breach {
    rule: RuleId,
    severity: Severity,
    instruction: usize,
    producer: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Seen {
    shader: BoundShader,
    linkage: Linkage,
    breaches: Vec<Breach>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sighting {
    pub ending: Ending,
    pub readings: Vec<Readings>,
    /// Whether some result was wrong.
    pub is_wrong: bool,
    shaders: Vec<Seen>,
}

impl Sighting {
    pub fn of(judgement: Judgement) -> Self {
        Self {
            is_wrong: judgement.mismatch.is_some(),
            ..Self::of_observation(&judgement.observation)
        }
    }

    pub fn of_observation(observation: &Observation) -> Self {
        let breach = |finding: &Finding| Breach {
            rule: finding.id,
            severity: finding.severity,
            instruction: finding.instruction,
            producer: finding.producer,
        };
        let seen = |report: &ShaderReport| Seen {
            breaches: report.findings.iter().map(breach).collect(),
            shader: report.shader.clone(),
            linkage: report.linkage.clone(),
        };
        Self {
            ending: observation.ending.clone(),
            readings: observation.readings.clone(),
            is_wrong: false,
            shaders: observation.report.shaders.iter().map(seen).collect(),
        }
    }

    /// Its shaders with their findings, and no counts.
    pub fn report(&self) -> Report {
        let finding = |breach: &Breach| {
            let mut finding = Finding::new(breach.rule, breach.instruction, "");
            finding.severity = breach.severity;
            finding.producer = breach.producer;
            finding
        };
        let report = |seen: &Seen| ShaderReport {
            linkage: seen.linkage.clone(),
            ..ShaderReport::of_unbound(
                seen.shader.clone(),
                seen.breaches.iter().map(finding).collect(),
            )
        };
        Report {
            shaders: self.shaders.iter().map(report).collect(),
            trace: None,
        }
    }
}

impl Memorable for Sighting {
    fn would_recur(&self) -> bool {
        matches!(self.ending, Ending::Finished | Ending::Refused(_))
    }
}
