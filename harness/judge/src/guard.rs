//! Keeps a bug of shadersim's own to the case that meets it.

use std::panic::{self, AssertUnwindSafe};

use shadersim_backend::Ending;

/// A panic of ours.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{}", Ending::OwnBug)]
pub struct OwnBug;

impl From<OwnBug> for Ending {
    fn from(_: OwnBug) -> Self {
        Self::OwnBug
    }
}

/// Runs one case's work. If shadersim itself fails on it, the other cases and the findings so far
/// are not lost.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, OwnBug> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| OwnBug)
}
