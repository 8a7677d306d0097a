//! Why a command cannot go on. What is wrong with one of several inputs is a verdict instead.

use std::path::Path;
use std::{fmt, io};

use shadersim::Unsupported;
use shadersim_backend::{Ending, SetupError};
use shadersim_input::Rejected;

use crate::guard::OwnBug;
use crate::verdict::title;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error("unsupported: {0}")]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Bug(#[from] OwnBug),
    #[error("cannot print: {0}")]
    Output(#[from] io::Error),
}

/// For a command with one input, whose trouble is the command's.
impl From<Box<Rejected>> for Failure {
    fn from(rejected: Box<Rejected>) -> Self {
        let message = format!(
            "{}: {}",
            title(&rejected.label.path, rejected.label.shader.as_deref()),
            rejected.ending
        );
        match rejected.ending {
            Ending::Unreadable(_) | Ending::OwnBug => Self::Usage(message),
            _ => Unsupported(message).into(),
        }
    }
}

impl From<shadersim_mesa::Error> for Failure {
    fn from(error: shadersim_mesa::Error) -> Self {
        Self::Setup(error.into())
    }
}

impl Failure {
    /// A file that a command needs cannot be read.
    pub fn unreadable(path: &Path, why: impl fmt::Display) -> Self {
        Self::Usage(format!("cannot read {}: {why}", path.display()))
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
