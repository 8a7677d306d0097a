//! The rules that the checkers enforce, as `isa/` states them.

use serde::Deserialize;

use crate::{Finding, Severity};

/// One rule and the evidence for it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The name that findings carry.
    pub id: String,
    /// How the rule is known: `hw`, `wa` (a workaround), `policy` or `model` (our own guard).
    pub class: String,
    /// The severity of a plain breach.
    pub severity: Severity,
    /// The GPUs that have the rule, in words.
    pub gpus: String,
    /// What a program must do.
    pub statement: String,
    /// Why we believe it.
    pub evidence: String,
}

/// The rules of both families.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    crate::ir3::rules().iter().chain(crate::pp::rules())
}

/// A finding with the severity that the table gives its rule.
pub(crate) fn finding(id: &'static str, instruction: usize, message: impl Into<String>) -> Finding {
    let severity = all().find(|rule| rule.id == id).map_or(Severity::Error, |rule| rule.severity);
    Finding::new(id, severity, instruction, message)
}

/// Parses a table of `[[rule]]` entries that is compiled into the program.
pub fn parse_table(text: &str) -> Vec<Rule> {
    #[derive(Deserialize)]
    struct Table {
        rule: Vec<Rule>,
    }
    toml::from_str::<Table>(text).expect("the rule tables in isa/ are well formed").rule
}
