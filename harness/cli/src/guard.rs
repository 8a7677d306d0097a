//! Keeps a bug of shadersim's own to the case that meets it.

use std::panic::{self, AssertUnwindSafe};

/// A panic of ours. It is an `error`, since a status that CI jobs allow would hide it.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("shadersim itself failed, which is a bug of its own; please report it")]
pub struct OwnBug;

/// Runs one case's work. If shadersim itself fails on it, the other cases and the findings so far are not lost.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, OwnBug> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| OwnBug)
}
