//! Why a test or a shader cannot be read.

use std::fmt;

/// A place in the file that the user gave. Both numbers start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The line of the file, not of the section.
    pub line: u32,
    /// The column, in bytes.
    pub column: u32,
}

impl Location {
    /// The start of a line.
    pub const fn line(line: u32) -> Self {
        Self { line, column: 1 }
    }
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input breaks the rules of its language.
    Invalid,
    /// The input may be right, but needs something that shadersim lacks. The message names it.
    Unsupported,
}

/// An input that cannot be read, compiled or set up.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The name that the test was read under. Empty for a script that came from no file.
    pub file: String,
    /// Where in the file, if the error has one place.
    pub location: Option<Location>,
    /// What is wrong, or what is lacking.
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error in the input.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Invalid,
            file: String::new(),
            location: None,
            message: message.into(),
        }
    }

    /// Names something that shadersim lacks.
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Unsupported,
            ..Self::invalid(what)
        }
    }

    /// Places the error, unless it already has a more exact place.
    pub(crate) fn at(mut self, location: Location) -> Self {
        self.location.get_or_insert(location);
        self
    }

    pub(crate) fn in_file(mut self, file: &str) -> Self {
        file.clone_into(&mut self.file);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.file.is_empty() {
            write!(
                f,
                "{}:{}",
                self.file,
                if self.location.is_some() { "" } else { " " }
            )?;
        }
        if let Some(Location { line, column }) = self.location {
            write!(f, "{line}:{column}: ")?;
        }
        if self.kind == ErrorKind::Unsupported {
            f.write_str("unsupported: ")?;
        }
        f.write_str(&self.message)
    }
}
