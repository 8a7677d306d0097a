//! What became of one shader or case. Its fields are those of the JSON output.

mod causes;
mod finding;
mod judged;

use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use shadersim::{Gpu, Stage};

pub use self::finding::{Excerpt, PlacedFinding, ShaderText};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&str", rename_all = "lowercase")]
pub enum Status {
    Pass,
    Hazard,
    Mismatch,
    /// Of the compiler under test.
    Crash,
    Timeout,
    Inconclusive,
    /// By shadersim.
    Unsupported,
    /// The GPU or its driver lacks what the case needs.
    Skip,
    /// The input cannot be read.
    Error,
}

impl From<Status> for &str {
    fn from(status: Status) -> Self {
        status.name()
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Hazard => "hazard",
            Self::Mismatch => "mismatch",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Inconclusive => "inconclusive",
            Self::Unsupported => "unsupported",
            Self::Skip => "skip",
            Self::Error => "error",
        }
    }

    fn is_other_failure(self) -> bool {
        matches!(self, Self::Mismatch | Self::Crash | Self::Timeout)
    }

    /// What it asks of the exit status. A skip asks nothing.
    pub fn exit(self) -> Option<Exit> {
        match self {
            Self::Pass => Some(Exit::Passed),
            Self::Hazard | Self::Mismatch | Self::Crash | Self::Timeout => Some(Exit::Found),
            Self::Inconclusive | Self::Unsupported => Some(Exit::Unjudged),
            Self::Error => Some(Exit::BadInput),
            Self::Skip => None,
        }
    }
}

/// The exit statuses. Of several, the latest in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed,
    Unjudged,
    Found,
    BadInput,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Passed => 0,
            Exit::Found => 1,
            Exit::BadInput => 2,
            Exit::Unjudged => 3,
        })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub path: String,
    /// Which of the input's shaders, if it has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shader: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu: Option<Gpu>,
    pub status: Status,
    /// The failure that a hazard takes the place of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub also: Option<Status>,
    /// The reason for the status, where the findings do not give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub findings: Vec<PlacedFinding>,
    /// Short texts that tell this mismatch from another, for a baseline.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrong: Vec<String>,
    /// What the input did not say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
    /// Whether the baseline has it too, so that it fails no run.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub known: bool,
    /// Fields that only some commands have.
    #[serde(flatten)]
    pub details: serde_json::Map<String, serde_json::Value>,
}

impl Verdict {
    /// A pass, until something is held against it.
    pub fn new(path: &str, gpu: Option<Gpu>) -> Self {
        Self {
            path: path.to_owned(),
            shader: None,
            stage: None,
            gpu,
            status: Status::Pass,
            also: None,
            message: None,
            findings: Vec::new(),
            wrong: Vec::new(),
            assumed: Vec::new(),
            known: false,
            details: serde_json::Map::new(),
        }
    }

    /// The verdict on an input that cannot be read.
    pub fn unreadable(path: &str, why: impl ToString) -> Box<Self> {
        Box::new(Self::new(path, None).concluding(Status::Error, why))
    }

    /// Sets the status, unless a hazard is known: that is the likely cause of whatever else went wrong.
    pub fn concluding(mut self, status: Status, message: impl ToString) -> Self {
        if self.status != Status::Hazard {
            self.status = status;
        } else if status.is_other_failure() {
            self.also = Some(status);
        }
        self.message = Some(message.to_string());
        self
    }

    pub fn with_findings(mut self, findings: impl IntoIterator<Item = PlacedFinding>) -> Self {
        self.findings.extend(findings);
        if self.findings.iter().any(PlacedFinding::is_error) {
            self.also = Some(self.status).filter(|status| status.is_other_failure()).or(self.also);
            self.status = Status::Hazard;
        }
        self
    }

    pub fn with_detail(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.details.insert(name.to_owned(), value.into());
        self
    }

    /// Whether the compiler made no code for a shader that it was given.
    pub fn is_refusal(&self) -> bool {
        let is_rejected = self.message.as_ref().is_some_and(|message| message.contains("rejects the shader"));
        self.status == Status::Skip || self.status == Status::Error && is_rejected
    }

    /// The path, and the shader's name where there is one.
    pub fn title(&self) -> String {
        self.shader.as_ref().map_or_else(|| self.path.clone(), |shader| format!("{} ({shader})", self.path))
    }
}
