//! Why a program did not compile.

/// Why a program did not compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The program needs something that the GPU lacks.
    #[error("the GPU lacks {0}")]
    Lacks(String),
    /// The program needs something that this compiler lacks.
    #[error("the built-in compiler does not support {0}")]
    Unsupported(String),
    /// A pass broke the program, and a validator saw it. This is a bug in the compiler.
    #[error("internal compiler error after `{pass}`: {message}")]
    Internal {
        /// The pass that ran last.
        pass: &'static str,
        /// What is wrong.
        message: String,
    },
}

impl Error {
    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }
}
