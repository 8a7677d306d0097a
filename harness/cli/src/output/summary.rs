//! The totals of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::verdict::{Exit, Status, Verdict};

#[derive(Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    errors: BTreeMap<&'static str, usize>,
    warnings: BTreeMap<&'static str, usize>,
    assumed: BTreeSet<String>,
}

impl Summary {
    pub fn add(&mut self, verdict: &Verdict) {
        *self.statuses.entry(verdict.status).or_default() += 1;
        for finding in &verdict.findings {
            let counts = if finding.is_error() { &mut self.errors } else { &mut self.warnings };
            *counts.entry(finding.rule).or_default() += 1;
        }
        self.assumed.extend(verdict.assumed.iter().cloned());
    }

    /// A run in which nothing passed has shown nothing.
    pub fn exit(&self) -> Exit {
        self.statuses.keys().filter_map(|status| status.exit()).max().unwrap_or(Exit::Unjudged)
    }

    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        self.assumed.iter().map(|assumption| format!("assumed: {assumption}"))
    }

    /// Such as `12 pass, 1 hazard`.
    pub fn statuses(&self) -> String {
        list(self.statuses.iter().map(|(status, count)| (status.name(), count)))
    }
}

fn list<'a>(counts: impl Iterator<Item = (&'a str, &'a usize)>) -> String {
    counts.map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.assumptions().try_for_each(|line| writeln!(f, "{line}"))?;
        for (kind, counts) in [("warnings", &self.warnings), ("errors", &self.errors)] {
            if !counts.is_empty() {
                writeln!(f, "{kind}: {}", list(counts.iter().map(|(&rule, count)| (rule, count))))?;
            }
        }
        if self.statuses.is_empty() { f.write_str("nothing was judged") } else { f.write_str(&self.statuses()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Status::*;

    #[test]
    fn only_passes_and_skips_with_at_least_one_pass_succeed() {
        let cases: [(&[Status], Exit); 6] = [
            (&[Pass, Skip], Exit::Passed),
            (&[], Exit::Unjudged),
            (&[Skip], Exit::Unjudged),
            (&[Pass, Inconclusive], Exit::Unjudged),
            (&[Unsupported, Crash, Pass], Exit::Found),
            (&[Hazard, Error], Exit::BadInput),
        ];
        for (statuses, exit) in cases {
            let mut summary = Summary::default();
            statuses.iter().for_each(|&status| summary.add(&Verdict::new("a", None).concluding(status, "")));
            assert_eq!(summary.exit(), exit, "{statuses:?}");
        }
    }
}
