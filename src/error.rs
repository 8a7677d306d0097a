//! Why an input cannot be read.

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
        Self {
            place: Place::Line(line),
            message: message.into(),
        }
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
        Self {
            place: Place::Byte(offset),
            message: message.into(),
        }
    }
}

/// The start of some input, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().take(40).flat_map(char::escape_debug).collect()
}
