//! The totals of a run.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use shadersim_judge::batch::Rest;
use shadersim_judge::{Exit, Extent, Record, Samples, Status};

use super::some_of;

#[derive(Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    /// Those that the baseline has too.
    known: BTreeMap<Status, usize>,
    errors: BTreeMap<Cow<'static, str>, usize>,
    warnings: BTreeMap<Cow<'static, str>, usize>,
    assumed: BTreeSet<String>,
    extent: Extent,
    pub rest: Rest,
    /// Whether to name each file that was passed over.
    pub names_all: bool,
}

impl Summary {
    pub fn add(&mut self, record: &Record) {
        let statuses = if record.known {
            &mut self.known
        } else {
            &mut self.statuses
        };
        *statuses.entry(record.status).or_default() += 1;
        for finding in &record.findings {
            let counts = if finding.is_error() {
                &mut self.errors
            } else {
                &mut self.warnings
            };
            *counts.entry(finding.rule.clone()).or_default() += 1;
        }
        self.extent += record.extent().unwrap_or_default();
        self.assumed.extend(record.assumed.iter().cloned());
    }

    /// A run in which nothing passed has shown nothing.
    pub fn exit(&self) -> Exit {
        if self.rest.is_empty_by_chance {
            return Exit::Passed;
        }
        // A known finding was judged. What is known not to be judged asks nothing, like a skip.
        let known = self
            .known
            .keys()
            .filter(|status| status.exit() == Some(Exit::Found))
            .map(|_| Exit::Passed);
        self.statuses
            .keys()
            .filter_map(|status| status.exit())
            .chain(known)
            .max()
            .unwrap_or(Exit::Unjudged)
    }

    /// What was assumed, and what was passed over.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let files = &self.rest.passed_over;
        let names = if self.names_all {
            files.join(", ")
        } else {
            some_of(files)
        };
        let passed_over =
            (!files.is_empty()).then(|| format!("files passed over: {} ({names})", files.len()));
        self.assumed
            .iter()
            .map(|assumption| format!("assumed: {assumption}"))
            .chain(passed_over)
    }

    /// Such as `12 pass, 1 hazard`.
    pub fn statuses(&self) -> String {
        list(
            self.statuses
                .iter()
                .map(|(status, count)| (status.name(), count)),
        )
    }
}

fn list<'a>(counts: impl Iterator<Item = (&'a str, &'a usize)>) -> String {
    counts
        .map(|(name, count)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in self.remarks() {
            writeln!(f, "{line}")?;
        }
        let Samples { conclusive, total } = self.extent.samples;
        if let Some(share) = self.extent.share_executed().filter(|_| total > 0) {
            writeln!(
                f,
                "{conclusive} of {total} samples were conclusive, and {share}% of the \
                 instructions ran"
            )?;
        }
        for (kind, counts) in [("warnings", &self.warnings), ("errors", &self.errors)] {
            if !counts.is_empty() {
                writeln!(
                    f,
                    "{kind}: {}",
                    list(counts.iter().map(|(rule, count)| (&**rule, count)))
                )?;
            }
        }
        let known = list(
            self.known
                .iter()
                .map(|(status, count)| (status.name(), count)),
        );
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
    use shadersim_judge::Status::*;

    fn record_with(status: Status) -> Record {
        Record {
            status,
            ..shadersim_judge::Verdict::default().into_record()
        }
    }

    #[test]
    fn a_baseline_cannot_pass_a_run_that_judged_nothing() {
        for (status, exit) in [
            (Hazard, Exit::Passed),
            (Unsupported, Exit::Unjudged),
            (Error, Exit::Unjudged),
        ] {
            let mut summary = Summary::default();
            summary.add(&Record {
                known: true,
                ..record_with(status)
            });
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
            for &status in statuses {
                summary.add(&record_with(status));
            }
            assert_eq!(summary.exit(), exit, "{statuses:?}");
        }
    }
}
