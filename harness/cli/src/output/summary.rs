//! The totals of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::some_of;
use crate::verdict::{Exit, Status, Verdict};

/// The files that have no verdict.
#[derive(Default)]
pub struct Rest {
    /// Those that were found in a folder, and hold nothing for this command.
    pub passed_over: Vec<String>,
    /// Whether all fall to other shards, which then answer for them.
    pub is_empty_by_chance: bool,
}

#[derive(Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    /// Those that the baseline has too.
    known: BTreeMap<Status, usize>,
    errors: BTreeMap<&'static str, usize>,
    warnings: BTreeMap<&'static str, usize>,
    assumed: BTreeSet<String>,
    /// The conclusive samples and all samples, then the instructions that ran and all instructions.
    extent: [u64; 4],
    pub rest: Rest,
    /// Whether to name each file that was passed over.
    pub names_all: bool,
}

impl Summary {
    pub fn add(&mut self, verdict: &Verdict) {
        let statuses = if verdict.known { &mut self.known } else { &mut self.statuses };
        *statuses.entry(verdict.status).or_default() += 1;
        for finding in &verdict.findings {
            let counts = if finding.is_error() { &mut self.errors } else { &mut self.warnings };
            *counts.entry(finding.rule).or_default() += 1;
        }
        let fields =
            [("samples", "conclusive"), ("samples", "total"), ("instructions", "executed"), ("instructions", "total")];
        for (sum, (of, which)) in self.extent.iter_mut().zip(fields) {
            *sum += verdict.details.get(of).and_then(|counts| counts[which].as_u64()).unwrap_or(0);
        }
        self.assumed.extend(verdict.assumed.iter().cloned());
    }

    /// A run in which nothing passed has shown nothing.
    pub fn exit(&self) -> Exit {
        if self.rest.is_empty_by_chance {
            return Exit::Passed;
        }
        // A known finding was judged. What is known not to be judged asks nothing, like a skip.
        let known = self.known.keys().filter(|status| status.exit() == Some(Exit::Found)).map(|_| Exit::Passed);
        self.statuses.keys().filter_map(|status| status.exit()).chain(known).max().unwrap_or(Exit::Unjudged)
    }

    /// What was assumed, and what was passed over.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let files = &self.rest.passed_over;
        let names = if self.names_all { files.join(", ") } else { some_of(files) };
        let passed_over = (!files.is_empty()).then(|| format!("files passed over: {} ({names})", files.len()));
        self.assumed.iter().map(|assumption| format!("assumed: {assumption}")).chain(passed_over)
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
        self.remarks().try_for_each(|line| writeln!(f, "{line}"))?;
        if let [conclusive, samples @ (1..), executed, instructions @ (1..)] = self.extent {
            let share = 100 * executed / instructions;
            writeln!(f, "{conclusive} of {samples} samples were conclusive, and {share}% of the instructions ran")?;
        }
        for (kind, counts) in [("warnings", &self.warnings), ("errors", &self.errors)] {
            if !counts.is_empty() {
                writeln!(f, "{kind}: {}", list(counts.iter().map(|(&rule, count)| (rule, count))))?;
            }
        }
        let known = list(self.known.iter().map(|(status, count)| (status.name(), count)));
        match (self.statuses.is_empty(), self.known.is_empty()) {
            (true, true) => f.write_str("nothing was judged"),
            (false, true) => f.write_str(&self.statuses()),
            (true, false) => write!(f, "known: {known}"),
            (false, false) => write!(f, "{}; known: {known}", self.statuses()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Status::*;

    #[test]
    fn a_baseline_cannot_pass_a_run_that_judged_nothing() {
        for (status, exit) in [(Hazard, Exit::Passed), (Unsupported, Exit::Unjudged), (Error, Exit::Unjudged)] {
            let mut summary = Summary::default();
            summary.add(&Verdict { known: true, ..Verdict::new("a", None).concluding(status, "") });
            assert_eq!(summary.exit(), exit, "{status:?}");
        }
    }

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
