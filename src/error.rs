//! The ways in which reading or running a shader can fail.

use std::fmt;

/// Where in an input an error lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A 1-based line of text.
    Line(usize),
    /// An offset into binary data.
    Byte(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(line) => write!(f, "line {line}"),
            Place::Byte(offset) => write!(f, "byte {offset}"),
        }
    }
}

/// An input that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {message}")]
#[non_exhaustive]
pub struct InputError {
    /// Where reading stopped.
    pub place: Place,
    /// What was found there, and what was expected.
    pub message: String,
}

impl InputError {
    /// An error on a 1-based line of text.
    pub fn at_line(line: usize, message: impl Into<String>) -> Self {
        Self { place: Place::Line(line), message: message.into() }
    }

    /// The same error in a text that has more lines before it.
    #[doc(hidden)]
    pub fn after_lines(mut self, count: usize) -> Self {
        if let Place::Line(line) = &mut self.place {
            *line += count;
        }
        self
    }

    /// An error at an offset into binary data.
    pub fn at_byte(offset: usize, message: impl Into<String>) -> Self {
        Self { place: Place::Byte(offset), message: message.into() }
    }
}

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
    /// It would hang the GPU: an endless loop, a barrier that cannot open, a wait that is never met.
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
    pub fn rule(&self) -> Option<&'static str> {
        match self {
            Self::OutOfBounds { .. } => Some("out-of-bounds"),
            Self::ReadOnly { .. } => Some("read-only"),
            Self::Unsupported(_) | Self::Timeout(_) => None,
        }
    }
}

/// The start of some input, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
