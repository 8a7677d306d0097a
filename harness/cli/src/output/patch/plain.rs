//! A comparison as text, with the verdict last.

use std::collections::HashSet;
use std::fmt::Write;

use shadersim_judge::compare::Change;
use shadersim_judge::{Record, Status};

use super::digest::{Digest, Shown, kind_of, name_of};
use super::speed::{Row, Speed};
use crate::arguments::OutputOptions;
use crate::output::text::{self, harmless};

/// How many of a case's errors are shown. One lost flag can make many readers early.
const SHOWN_ERRORS: usize = 2;
/// How many findings among the generated programs are shown in full.
const FULL_FINDINGS: usize = 4;

/// A case in full, with its colour codes.
pub fn details(record: &Record) -> String {
    let mut brief = record.clone();
    // A run may report what the static check has reported already.
    let mut seen = HashSet::new();
    brief.findings.retain(|finding| {
        let reader = finding.consumer.as_ref().map(|site| site.index);
        finding.is_error() && seen.insert((finding.rule.to_string(), finding.stage, reader))
    });
    brief.findings.truncate(SHOWN_ERRORS);
    brief.shader = record.gpu.map(|gpu| gpu.to_string());
    text::render(&brief, OutputOptions::default())
}

/// The same without them.
pub fn bare_details(record: &Record) -> String {
    anstream::adapter::strip_str(&details(record)).to_string()
}

/// What is printed of a case as it comes.
pub fn of_case(record: &Record, shown: Shown, verbose: bool) -> String {
    let change = record.detail("change").unwrap_or(Change::Unjudged);
    match shown {
        _ if verbose && change == Change::Identical => String::new(),
        _ if verbose && record.status == Status::Pass => {
            harmless(&format!("{}: {}\n", name_of(record), change.name()))
        }
        _ if verbose => text::render(record, OutputOptions::default()),
        Shown::InFull if change == Change::Broken => details(record) + "\n",
        Shown::InFull => details(record),
        Shown::InOneLine => harmless(&format!(
            "{}: broken: {}\n",
            name_of(record),
            kind_of(record)
        )),
        Shown::Not => String::new(),
    }
}

/// The findings among the generated programs, which are shown once they are reduced.
pub fn of_findings(digest: &Digest) -> String {
    let mut text = String::new();
    for (place, (heading, record)) in digest.generated_findings().into_iter().enumerate() {
        let _ = writeln!(text, "{}", harmless(&heading));
        if place < FULL_FINDINGS {
            let _ = writeln!(text, "{}", details(record));
        }
    }
    text
}

/// The last lines.
pub fn closing(digest: &Digest) -> String {
    let mut lines = digest.notes();
    for (gpu, of_gpu) in &digest.gpus {
        lines.extend(
            of_gpu
                .sentences()
                .map(|sentence| format!("{gpu}: {sentence}")),
        );
        lines.extend(of_speed(&of_gpu.speed));
    }
    lines.push(digest.verdict());
    harmless(&(lines.join("\n") + "\n"))
}

fn of_speed(speed: &Speed) -> Vec<String> {
    let rows = speed.rows();
    if rows.is_empty() {
        return Vec::new();
    }
    let line = |name: &str, cells: &[&str]| {
        let figures: String = cells.iter().map(|cell| format!(" {cell:>9}")).collect();
        format!("  {name:<22}{figures}")
    };
    let mut lines = vec![line(&speed.caption(), &Row::HEADINGS)];
    lines.extend(
        rows.iter()
            .map(|row| line(row.name, &row.cells().each_ref().map(String::as_str))),
    );
    lines.extend(
        speed
            .worst()
            .into_iter()
            .map(|regression| format!("  hurt most: {}", regression.text)),
    );
    lines.push(format!("  {}", speed.sentence()));
    lines
}
