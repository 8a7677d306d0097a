//! Why Mesa cannot be installed, found or started.

use std::io;
use std::path::Path;

use shadersim_backend::SetupError;

/// A failure of the set-up around Mesa. What Mesa does to a shader is a verdict, never one of
/// these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A program or file that Debian packages is not on this machine.
    #[error("{what} is missing; install it with: sudo apt-get install {packages}")]
    Prerequisite {
        /// What was looked for.
        what: String,
        /// The packages that provide it.
        packages: &'static str,
    },
    /// The operating system refused something.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done.
        action: String,
        /// The refusal.
        source: io::Error,
    },
    /// Anything else, with what to do about it.
    #[error("{0}")]
    Setup(String),
}

/// The result of anything that needs Mesa.
pub type Result<T> = std::result::Result<T, Error>;

/// Says what was being done when the operating system refused.
pub(crate) trait Context<T>: Sized {
    fn doing(self, action: &str) -> Result<T>;

    fn at(self, action: &str, path: &Path) -> Result<T> {
        self.doing(&format!("{action} {}", path.display()))
    }
}

impl<T, E: Into<io::Error>> Context<T> for std::result::Result<T, E> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|source| Error::Io {
            action: action.to_owned(),
            source: source.into(),
        })
    }
}

impl From<Error> for SetupError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}
