//! The rules that the checkers enforce, as `isa/` states them.
//!
//! [`RuleId`] is generated from the tables: `raw-sy` becomes `RawSy`. So code cannot report a rule
//! that has no statement and no evidence, and a name is spelled out only where a finding is printed
//! or stored.

use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Severity;

include!(concat!(env!("OUT_DIR"), "/rule_ids.rs"));

impl RuleId {
    /// The name that users see, such as `raw-sy`.
    pub fn name(self) -> &'static str {
        RULE_IDS[self as usize].1
    }

    /// The severity of a plain breach.
    pub fn severity(self) -> Severity {
        RULE_IDS[self as usize].2
    }

    /// Whether it tells of a value which nothing wrote, as opposed to one that was read too early.
    pub fn is_about_poison(self) -> bool {
        matches!(
            self,
            Self::PoisonOutput
                | Self::UnwrittenRegister
                | Self::UnwrittenTemporary
                | Self::UnwrittenOutput
        )
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One rule and the evidence for it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// What findings call it.
    pub id: RuleId,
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

/// The rules of ir3, in the order of their table.
pub fn of_ir3() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| parse_table(include_str!("../isa/ir3/rules.toml")));
    &RULES
}

/// The rules of the Mali-400 PP, in the order of their table.
pub fn of_pp() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> =
        LazyLock::new(|| parse_table(include_str!("../isa/pp/rules.toml")));
    &RULES
}

/// The rules of both families.
pub fn all() -> impl Iterator<Item = &'static Rule> {
    of_ir3().iter().chain(of_pp())
}

fn parse_table(text: &str) -> Vec<Rule> {
    #[derive(Deserialize)]
    struct Table {
        rule: Vec<Rule>,
    }
    let table: Table = toml::from_str(text).expect("the rule tables in isa/ are well formed");
    table.rule
}
