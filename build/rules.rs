//! Generates `rule::RuleId` from the rule tables of both families.

use std::error::Error;
use std::fmt::Write;
use std::fs;

use serde::Deserialize;

use crate::variant_name;

const TABLES: [&str; 2] = ["isa/ir3/rules.toml", "isa/pp/rules.toml"];

#[derive(Deserialize)]
struct Table {
    rule: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    id: String,
    severity: String,
}

pub fn generate() -> Result<String, Box<dyn Error>> {
    let mut rules = Vec::new();
    for path in TABLES {
        println!("cargo::rerun-if-changed={path}");
        let table: Table = toml::from_str(&fs::read_to_string(path)?)?;
        rules.extend(table.rule);
    }
    rules.sort_by(|one, other| one.id.cmp(&other.id));

    let mut variants = String::new();
    let mut rows = String::new();
    for Row { id, severity } in rules {
        let name = variant_name(&id);
        let severity = variant_name(&severity);
        writeln!(variants, "/// `{id}`\n#[serde(rename = {id:?})]\n{name},")?;
        writeln!(rows, "(RuleId::{name}, {id:?}, Severity::{severity}),")?;
    }
    Ok(format!(
        "/// A rule of either family. Rules sort as their names do.\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, Deserialize)]\n\
         pub enum RuleId {{\n{variants}}}\n\
         const RULE_IDS: &[(RuleId, &str, Severity)] = &[\n{rows}];\n"
    ))
}
