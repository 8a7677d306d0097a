//! The one word that sums a verdict up, and the exit status that follows from it.

use std::path::Path;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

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

impl Exit {
    /// Says what a shard lacks. One that may have died cannot pass.
    pub fn for_incomplete_shard(shard: &Path, why: &str) -> Self {
        log::warn!("the shard {} {why}", shard.display());
        Self::Unjudged
    }
}
