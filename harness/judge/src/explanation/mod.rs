//! Says where in the machine code a case goes wrong.
//!
//! The failing trial runs once more, traced. With a second compiler the answer is the *culprit*,
//! the first instruction that goes wrong. Without one it is the store or output that made the wrong
//! result, with the instructions that fed it.

mod suspect;
mod text;
mod trial;

use serde::{Deserialize, Serialize};
use serde_json::json;
use shadersim::gpu::Report;
use shadersim::{BoundShader, Stage};
use shadersim_align::{self as align, Feeder, Focus, Overwriter, Row};
use shadersim_backend::SetupError;
use shadersim_glsl::ShaderTest;

pub use self::suspect::suspect_among;
pub use self::trial::FailingTrial;
use crate::{Backends, Case, CaseError, Judgement, Oracle, Setup, compile_for, judge_by_probes};

/// The first instruction of AFTER that goes wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspect {
    /// From 0.
    pub index: usize,
    pub text: String,
    /// In the disassembly.
    pub line: usize,
    pub stage: Stage,
    /// What the failing lane works on, if a trace has shown it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<String>,
    /// What happens, in sentences that name instructions by their indices.
    pub story: Vec<String>,
    /// The instructions that those sentences name.
    pub involved: Vec<usize>,
    /// The one of them that overwrote the wanted value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overwriter: Option<Overwriter>,
}

/// A shader of BEFORE beside one of AFTER.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub stage: Stage,
    pub rows: Vec<Row>,
}

/// How a wrong result came about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feed {
    pub stage: Stage,
    pub lane: String,
    /// In the order in which they ran, so the store or output is the last.
    pub instructions: Vec<Feeder>,
}

#[derive(Clone, Debug)]
pub enum Explanation {
    Culprit {
        suspect: Suspect,
        shader: Box<BoundShader>,
        listing: Listing,
    },
    Feed(Feed),
}

impl Explanation {
    pub(crate) fn add_to(&self, details: &mut serde_json::Map<String, serde_json::Value>) {
        let fields = match self {
            Self::Culprit {
                suspect, listing, ..
            } => vec![("culprit", json!(suspect)), ("listings", json!([listing]))],
            Self::Feed(feed) => vec![("fed_by", json!(feed))],
        };
        details.extend(
            fields
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value)),
        );
    }
}

/// Adds an explanation to a judgement that has a fault, as far as one can be found.
pub fn explain(
    case: &Case,
    judgement: &mut Judgement,
    backends: &mut Backends,
    setup: &Setup,
    oracle: &Oracle,
) -> Result<(), SetupError> {
    if judgement.mismatch.is_none() && !matches!(oracle, Oracle::Before(_)) {
        return Ok(());
    }
    explain_with(
        case,
        judgement,
        backends,
        setup,
        oracle.other_setup(setup).as_ref(),
    )
}

pub(crate) fn explain_with(
    case: &Case,
    judgement: &mut Judgement,
    backends: &mut Backends,
    setup: &Setup,
    other: Option<&Setup>,
) -> Result<(), SetupError> {
    let Some(replay) = FailingTrial::of(case, judgement, backends.get(setup)?)? else {
        return Ok(());
    };
    judgement.lone_trial = judgement.lone_trial.or(replay.index);
    let after = replay.trace(&case.test, &case.program, backends.get(setup)?)?;
    if let Some(other) = other {
        let before = replay.trace(&case.test, &case.program, backends.get(other)?)?;
        judgement.explanation = suspect_among(&before, &after, replay.focus, judgement);
    }
    if judgement.explanation.is_none() {
        judgement.explanation = feed(&after, replay.focus);
    }
    Ok(())
}

/// What fed the first of a test's own probes that fails. There is nothing to show if only
/// `shader_runner` can run the test.
pub(crate) fn explain_probe(
    test: &ShaderTest,
    setup: &Setup,
    backends: &mut Backends,
) -> Result<Option<Explanation>, SetupError> {
    let backend = backends.get(setup)?;
    let mismatch = match judge_by_probes(test, setup.gpu, backend) {
        Ok(judgement) => judgement.mismatch,
        Err(CaseError::Glsl(_)) => None,
        Err(CaseError::Setup(error)) => return Err(error),
    };
    let replay = mismatch.and_then(|mismatch| FailingTrial::of_mismatch(test, &mismatch));
    let (Some(replay), Ok(program)) = (replay, compile_for(test, backend)) else {
        return Ok(None);
    };
    Ok(feed(&replay.trace(test, &program, backend)?, replay.focus))
}

/// The culprit of code that has not been traced.
pub(crate) fn explain_statically(before: &Report, judgement: &mut Judgement) {
    if !judgement.symptoms().is_empty() {
        judgement.explanation = suspect_among(
            before,
            &judgement.observation.report,
            Focus::Anywhere,
            judgement,
        );
    }
}

fn feed(report: &Report, focus: Focus) -> Option<Explanation> {
    let fed = align::feed(report, focus)?;
    Some(Explanation::Feed(Feed {
        stage: report.shaders[fed.shader].stage,
        lane: fed.invocation.to_string(),
        instructions: fed.feeders,
    }))
}
