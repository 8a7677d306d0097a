//! What the prover says of a case, in the terms of a verdict.

use serde::{Deserialize, Serialize};
use serde_json::json;
use shadersim::gpu::ShaderReport;
use shadersim::{BoundShader, Stage};
pub use shadersim_equiv::Obstacle;
use shadersim_equiv::Unproved;

use crate::Suspect;
use crate::compare::Pair;

/// A pair of shaders that is not proved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unproven {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    pub obstacle: Obstacle,
    pub reason: String,
    /// What the first side has where the two part, and what the second has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub culprit: Option<Suspect>,
}

impl Unproven {
    pub(crate) fn new(unproved: Unproved, report: &ShaderReport) -> Self {
        let mut story = Vec::new();
        if let Some(parting) = &unproved.parting {
            story.push(format!("expected {}", parting.expected));
            story.push(format!("found {}", parting.found));
        }
        let suspect = |index| suspect(&report.shader, report.stage, index, story);
        Self {
            stage: Some(report.stage),
            culprit: unproved.culprit().and_then(suspect),
            obstacle: unproved.obstacle,
            reason: unproved.reason,
            expected: unproved.parting.as_ref().map(|it| it.expected.clone()),
            found: unproved.parting.map(|it| it.found),
        }
    }

    /// Whether the two may really compute something else, and the prover has not merely given up.
    pub fn is_suspicious(&self) -> bool {
        matches!(self.obstacle, Obstacle::OtherValue | Obstacle::OtherLanes)
    }
}

fn suspect(
    shader: &BoundShader,
    stage: Stage,
    index: usize,
    story: Vec<String>,
) -> Option<Suspect> {
    let listing = shader.partial_listing(|wanted| wanted == index);
    Some(Suspect {
        index,
        text: listing.instructions().nth(index)?.trim().to_owned(),
        line: listing.line_of(index)?,
        stage,
        lane: None,
        story,
        involved: vec![index],
        overwriter: None,
    })
}

/// What the prover says of all the shaders of a case that have changed.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// How many have changed.
    pub changed: usize,
    pub unproved: Vec<Unproven>,
    /// Whether some code that is proved has hazards that only a run can see.
    pub needs_run: bool,
}

impl Proof {
    pub(crate) fn of(pairs: &[Pair<'_>]) -> Self {
        let mut proof = Self::default();
        for pair in pairs {
            let Some(outcome) = pair.proof() else {
                continue;
            };
            proof.changed += 1;
            match outcome {
                Ok(proved) if proved.assumptions.is_empty() => {
                    proof.needs_run |= proved.indexes_registers;
                }
                Ok(proved) => {
                    let reason = format!(
                        "a proof would have to assume that {}",
                        proved.assumptions[0]
                    );
                    let unproved = Unproved::new(Obstacle::OtherState, reason);
                    proof.unproved.push(Unproven::new(unproved, pair.after));
                }
                Err(unproved) => proof.unproved.push(Unproven::new(unproved, pair.after)),
            }
        }
        proof
    }

    /// Adds a reason that lies in no one shader.
    pub(crate) fn give_up(&mut self, reason: String) {
        self.unproved.push(Unproven {
            stage: None,
            obstacle: Obstacle::OtherState,
            reason,
            expected: None,
            found: None,
            culprit: None,
        });
    }

    /// Whether something has changed, and all of that is proved.
    pub fn is_complete(&self) -> bool {
        self.changed > 0 && self.unproved.is_empty()
    }

    /// A culprit that a run has shown stays.
    pub(crate) fn add_to(&self, details: &mut serde_json::Map<String, serde_json::Value>) {
        if self.changed == 0 {
            return;
        }
        details.insert("proved".to_owned(), json!(self.is_complete()));
        if !self.unproved.is_empty() {
            details.insert("unproved".to_owned(), json!(self.unproved));
        }
        if let Some(culprit) = self.unproved.iter().find_map(|it| it.culprit.as_ref()) {
            details.entry("culprit").or_insert(json!(culprit));
        }
    }
}
