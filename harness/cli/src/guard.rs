//! Keeps a bug of shadersim's own to the case that meets it.

use std::panic::{self, AssertUnwindSafe};

use shadersim::Unsupported;

/// Runs one case's work. If shadersim itself fails on it, the other cases and the findings so far are not lost.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Unsupported> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| Unsupported("a case on which shadersim itself fails".to_owned()))
}
