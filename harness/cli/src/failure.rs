//! Why a command cannot go on. What is wrong with one of several inputs is a verdict instead.

use std::io;

use shadersim::Unsupported;

use crate::guard::OwnBug;
use crate::verdict::{Status, Verdict};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("unsupported: {0}")]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Mesa(#[from] shadersim_mesa::Error),
    #[error(transparent)]
    Bug(#[from] OwnBug),
    #[error("cannot print: {0}")]
    Output(#[from] io::Error),
}

/// For a command with one input, whose trouble is the command's.
impl From<Box<Verdict>> for Failure {
    fn from(verdict: Box<Verdict>) -> Self {
        let message = format!("{}: {}", verdict.title(), verdict.message.as_deref().unwrap_or_default());
        if verdict.status == Status::Error { Self::Usage(message) } else { Unsupported(message).into() }
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
