//! What the static and the dynamic checks report.

use serde::{Deserialize, Serialize};

use crate::rule::RuleId;

/// How much a finding matters. Only [`Severity::Error`] makes a shader fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It breaks a convention of the compiler, or a rule that the hardware may not have.
    Warning,
    /// The hardware can compute a wrong result, or hang.
    Error,
}

/// The first moment at which a running shader broke a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Occurrence {
    /// The lowest lane that was affected.
    pub lane: u32,
    /// The cycle, counted from the start of that lane's wave or thread.
    pub cycle: u64,
}

/// One broken rule. Instructions are named by their index in the program, from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The id of the rule, such as `raw-sy`.
    pub rule: &'static str,
    /// The same rule, for code to decide by.
    #[doc(hidden)]
    pub id: RuleId,
    /// Whether the shader fails because of it.
    pub severity: Severity,
    /// The instruction that comes too early, or is otherwise at fault.
    pub instruction: usize,
    /// The instruction that it should have waited for.
    pub producer: Option<usize>,
    /// The register, as the listing spells it.
    pub register: Option<String>,
    /// What is wrong, in one sentence that names no line.
    pub message: String,
    /// The smallest change that mends it, such as `needs (sy)` or `1 more nop`.
    pub fix: Option<String>,
    /// When it happened. `None` for a finding of the static check.
    pub occurrence: Option<Occurrence>,
}

impl Finding {
    /// A plain breach of a rule, with no producer, register, fix or occurrence.
    #[doc(hidden)]
    pub fn new(id: RuleId, instruction: usize, message: impl Into<String>) -> Self {
        Self {
            rule: id.name(),
            id,
            severity: id.severity(),
            instruction,
            producer: None,
            register: None,
            message: message.into(),
            fix: None,
            occurrence: None,
        }
    }

    /// Whether this finding makes its shader fail.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The fix for a distance that is so many slots short.
pub(crate) fn more_nops(count: i64) -> String {
    format!("{count} more nop{}", if count == 1 { "" } else { "s" })
}
