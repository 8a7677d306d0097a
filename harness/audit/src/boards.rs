//! Holds the rules against real boards: a test that passes there should break no rule here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;
use regex::RegexSet;
use serde::Deserialize;
use shadersim::{Severity, rule};
use shadersim_input::Content;
use shadersim_judge::Status;

use crate::{Result, Tally};

#[derive(Args)]
pub struct Audit {
    /// What `exec` or `test` has printed with --format json, for one GPU
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// One of the board's lists of failures, flakes or skips, as deqp-runner takes them
    #[arg(long = "except", value_name = "FILE")]
    lists: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Case {
    path: String,
    status: Status,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    rule: String,
    severity: Severity,
    /// Only a run gives it.
    cycle: Option<u64>,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut failures = BTreeSet::new();
        let mut patterns = Vec::new();
        for list in &self.lists {
            let content = Content::read(list)?;
            for line in content.text().lines().map(str::trim) {
                match line.split_once(',') {
                    _ if line.is_empty() || line.starts_with('#') => {}
                    Some((name, _)) => drop(failures.insert(name.to_owned())),
                    None => patterns.push(line.to_owned()),
                }
            }
        }
        let doubtful = RegexSet::new(patterns)?;

        // deqp-runner runs a case again if it fails.
        let mut cases = BTreeMap::new();
        for results in &self.results {
            for line in Content::read(results)?.text().lines() {
                let case: Case = serde_json::from_str(line)?;
                cases.entry(case.path.clone()).or_insert(case);
            }
        }
        for (name, case) in cases {
            let status = case.status.name();
            if failures.contains(&name) {
                tally.note(&format!("fails on the board, and here: {status}"), || name);
            } else if doubtful.is_match(&name) {
                tally.note(
                    &format!("flaky or skipped on the board, and here: {status}"),
                    || name,
                );
            } else {
                tally.note(&format!("passes on the board, and here: {status}"), || {
                    name.clone()
                });
                for class in classes(&case.findings) {
                    tally.note(&class, || name.clone());
                }
            }
        }
        tally.require("passes on the board, and here: pass")
    }
}

/// The errors that a case has, and the conventions of Mesa's that it breaks.
fn classes(findings: &[Finding]) -> BTreeSet<String> {
    let is_policy =
        |name: &str| rule::all().any(|rule| rule.id.name() == name && rule.class == "policy");
    let class = |finding: &Finding| {
        let kind = match finding.severity {
            Severity::Error => "error",
            _ if is_policy(&finding.rule) => "policy",
            _ => return None,
        };
        let way = finding.cycle.map_or("statically", |_| "while running");
        Some(format!("{kind} {}, {way}", finding.rule))
    };
    findings.iter().filter_map(class).collect()
}
