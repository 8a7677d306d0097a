//! Joins what shards printed, in the order of one run: programs by number, and files as a search finds them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::Deserialize;
use shadersim::Severity;

use crate::arguments::{Format, OutputOptions};
use crate::failure::{Failure, Result};
use crate::output::Reporter;
use crate::verdict::{Exit, PlacedFinding, Status, Verdict};

/// As much of a verdict's JSON as its text and its JUnit need.
#[derive(Deserialize)]
struct Printed {
    path: String,
    shader: Option<String>,
    gpu: Option<String>,
    status: Status,
    message: Option<String>,
    #[serde(default)]
    findings: Vec<PrintedFinding>,
    #[serde(default)]
    known: bool,
    index: Option<u64>,
    #[serde(default)]
    assumed: Vec<String>,
    #[serde(flatten)]
    details: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct PrintedFinding {
    rule: String,
    severity: Severity,
    message: String,
}

impl Printed {
    fn verdict(self) -> Verdict {
        let Self { path, shader, gpu, status, message, findings, known, assumed, details, .. } = self;
        let findings = findings.into_iter().map(|PrintedFinding { rule, severity, message }| {
            let known = shadersim::rule::all().find(|known| known.id == rule).map(|known| known.id.as_str());
            let rule = known.unwrap_or("unknown-rule");
            PlacedFinding { severity, ..PlacedFinding::nowhere(rule, message) }
        });
        let verdict = Verdict::new(&path, gpu.and_then(|name| name.parse().ok()));
        Verdict { shader, status, message, known, assumed, details, findings: findings.collect(), ..verdict }
    }
}

/// One line of a shard, and where it belongs.
struct Line {
    place: (Option<u64>, PathBuf),
    text: String,
    /// Absent for a line of `stats`.
    printed: Option<Printed>,
}

/// The lines of one shard, which are in order already.
fn read(path: &Path) -> Result<impl Iterator<Item = Result<Line>>> {
    let unreadable = move |why: String| Failure::Usage(format!("cannot read {}: {why}", path.display()));
    let file = File::open(path).map_err(|error| unreadable(error.to_string()))?;
    let lines = BufReader::new(file).lines().zip(1..).filter(|(line, _)| !line.as_ref().is_ok_and(String::is_empty));
    Ok(lines.map(move |(text, number)| {
        let text = text.map_err(|error| unreadable(error.to_string()))?;
        let name = text.rsplit_once(" shader: ").and_then(|(start, _)| start.rsplit_once(" - "));
        match (serde_json::from_str::<Printed>(&text), name) {
            (Ok(printed), _) => {
                Ok(Line { place: (printed.index, printed.path.clone().into()), text, printed: Some(printed) })
            }
            (_, Some((name, _))) if !text.starts_with("{\"") => {
                Ok(Line { place: (None, name.into()), text, printed: None })
            }
            _ => Err(unreadable(format!("line {number} is neither a verdict in JSON nor a line of `stats`"))),
        }
    }))
}

pub(super) fn merge(paths: &[PathBuf], format: Format) -> Result<Exit> {
    let mut shards = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let mut heads = shards.iter_mut().map(|shard| shard.next().transpose()).collect::<Result<Vec<_>>>()?;
    let empty = paths.iter().zip(&heads).filter(|(_, head)| head.is_none());
    let least_exit = empty.map(|(path, _)| super::empty_shard(path)).max().unwrap_or(Exit::Passed);
    let options = OutputOptions { format, quiet: true, ..OutputOptions::default() };
    let (mut reporter, mut has_stats, mut has_verdicts) = (Reporter::new(options, ProgressBar::hidden()), false, false);
    loop {
        let places = heads.iter().enumerate().filter_map(|(shard, head)| Some((&head.as_ref()?.place, shard)));
        let Some((_, shard)) = places.min() else { break };
        let Some(line) = std::mem::replace(&mut heads[shard], shards[shard].next().transpose()?) else { break };
        (has_stats, has_verdicts) = (has_stats || line.printed.is_none(), has_verdicts || line.printed.is_some());
        if has_stats && (has_verdicts || format == Format::Junit) {
            return Err(Failure::Usage("lines of `stats` are no verdicts; merge them by themselves".to_owned()));
        }
        // JSON passes through as it is, with any fields of a later release.
        match line.printed.map(Printed::verdict) {
            Some(verdict) if format != Format::Json => reporter.report(&verdict)?,
            verdict => {
                verdict.iter().for_each(|verdict| reporter.count(verdict));
                writeln!(io::stdout(), "{}", line.text)?;
            }
        }
    }
    Ok(if has_stats { least_exit } else { reporter.finish()?.max(least_exit) })
}
