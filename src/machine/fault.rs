//! Why work did not run to its end.

use crate::rule::RuleId;

/// The name of something that shadersim does not model: an opcode, packet, format or chip.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(pub String);

/// Why a shader or a job did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It needs something that shadersim does not model.
    #[error("{0}")]
    Unsupported(#[from] Unsupported),
    /// It would hang the GPU: an endless loop, a barrier that cannot open, a wait that is never
    /// met.
    #[error("{0}")]
    Timeout(String),
    /// It touches memory that lies outside every buffer.
    #[error("{size} bytes at {address:#x} lie outside every buffer")]
    OutOfBounds {
        /// The GPU address of the first byte.
        address: u64,
        /// The length of the access.
        size: usize,
    },
    /// It writes a buffer that the driver has mapped for reading only.
    #[error("{size} bytes at {address:#x} are written, in a buffer that the GPU may only read")]
    ReadOnly {
        /// The GPU address of the first byte.
        address: u64,
        /// The length of the access.
        size: usize,
    },
}

impl Fault {
    /// A fault that names what shadersim does not model.
    pub fn unsupported(what: impl Into<String>) -> Self {
        Unsupported(what.into()).into()
    }

    /// The rule that it breaks, if it is a forbidden access.
    #[doc(hidden)]
    pub fn rule(&self) -> Option<RuleId> {
        match self {
            Self::OutOfBounds { .. } => Some(RuleId::OutOfBounds),
            Self::ReadOnly { .. } => Some(RuleId::ReadOnly),
            Self::Unsupported(_) | Self::Timeout(_) => None,
        }
    }
}
