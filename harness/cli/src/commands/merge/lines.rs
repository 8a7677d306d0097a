//! Joins what shards printed, in the order of one run: programs by number, and files as a search
//! finds them.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde::Deserialize;
use shadersim::Severity;
use shadersim_input::Content;
use shadersim_judge::{Exit, Failure, PlacedFinding, Record, Result, ShardEnd, Status};

use super::tally::{self, Tally};
use crate::arguments::{Format, OutputOptions};
use crate::output::Reporter;
use crate::output::patch::{PatchFormat, PatchOptions, PatchReporter};

/// As much of a verdict's JSON as its text and its JUnit need.
#[derive(Deserialize)]
struct Printed {
    path: String,
    shader: Option<String>,
    gpu: Option<String>,
    status: Status,
    also: Option<Status>,
    message: Option<String>,
    #[serde(default)]
    findings: Vec<PrintedFinding>,
    #[serde(default)]
    known: bool,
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
    fn is_of_comparison(&self) -> bool {
        self.details.contains_key("change")
    }

    /// The number of a generated program.
    fn index(&self) -> Option<u64> {
        self.details.get("index")?.as_u64()
    }

    fn pipeline(&self) -> Option<String> {
        Some(self.details.get("pipeline")?.as_str()?.to_owned())
    }

    fn into_record(self) -> Record {
        let Self {
            path,
            shader,
            gpu,
            status,
            also,
            message,
            known,
            assumed,
            details,
            ..
        } = self;
        let placed = |finding: PrintedFinding| PlacedFinding {
            severity: finding.severity,
            ..PlacedFinding::nowhere(finding.rule, finding.message)
        };
        Record {
            path,
            shader,
            stage: None,
            gpu: gpu.and_then(|name| name.parse().ok()),
            status,
            also,
            message,
            findings: self.findings.into_iter().map(placed).collect(),
            wrong: Vec::new(),
            assumed,
            known,
            details,
        }
    }
}

/// Lines sort by these fields. `compare` takes one GPU after another, and its files before its
/// generated programs.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    is_generated: bool,
    gpu_of_comparison: Option<String>,
    index: Option<u64>,
    path: PathBuf,
    pipeline: Option<String>,
}

/// One line of a shard, and where it belongs.
struct Line {
    place: Place,
    text: String,
    /// Absent for a line of `stats`.
    printed: Option<Printed>,
}

/// One file, whose lines are in order already.
struct Shard<'a> {
    path: &'a Path,
    lines: Box<dyn Iterator<Item = (io::Result<String>, usize)>>,
    head: Option<Line>,
    tally: Tally,
}

impl<'a> Shard<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let reader = Content::read_lines(path).map_err(|error| Failure::unreadable(path, error))?;
        let mut shard = Self {
            path,
            lines: Box::new(reader.lines().zip(1..)),
            head: None,
            tally: Tally::default(),
        };
        shard.advance()?;
        Ok(shard)
    }

    /// Gives up the line in hand for the next.
    fn advance(&mut self) -> Result<Option<Line>> {
        let previous = self.head.take();
        while self.head.is_none()
            && let Some((text, number)) = self.lines.next()
        {
            let text = text.map_err(|error| Failure::unreadable(self.path, error))?;
            if let Some(end) = ShardEnd::parse(&text) {
                self.tally.add_end(end);
            } else if text.starts_with("Database,") {
                let why = "this is a CSV, and those of shards are joined with `cat`";
                return Err(Failure::unreadable(self.path, why));
            } else if !text.trim().is_empty() {
                let why = || {
                    Failure::unreadable(
                        self.path,
                        format!("line {number} is neither a verdict in JSON nor a line of `stats`"),
                    )
                };
                self.head = Some(Line::parse(text).ok_or_else(why)?);
                self.tally.add_line();
            }
        }
        Ok(previous)
    }
}

impl Line {
    fn parse(text: String) -> Option<Self> {
        if text.starts_with("{\"") {
            let printed: Printed = serde_json::from_str(&text).ok()?;
            return Some(Self {
                place: Place {
                    is_generated: printed.index().is_some(),
                    gpu_of_comparison: printed.gpu.clone().filter(|_| printed.is_of_comparison()),
                    index: printed.index(),
                    path: printed.path.clone().into(),
                    pipeline: printed.pipeline(),
                },
                text,
                printed: Some(printed),
            });
        }
        let (name, _) = text.rsplit_once(" shader: ")?.0.rsplit_once(" - ")?;
        Some(Self {
            place: Place {
                path: name.into(),
                ..Place::default()
            },
            text,
            printed: None,
        })
    }
}

/// The next line of all the shards.
fn next_line(shards: &mut [Shard<'_>]) -> Result<Option<Line>> {
    let places = shards
        .iter()
        .enumerate()
        .filter_map(|(index, shard)| Some((&shard.head.as_ref()?.place, index)));
    match places.min() {
        Some((_, index)) => shards[index].advance(),
        None => Ok(None),
    }
}

fn join_comparison(shards: &mut [Shard<'_>], options: &PatchOptions) -> Result<Exit> {
    let mut reporter = PatchReporter::new(options, ProgressBar::hidden(), None)?;
    while let Some(line) = next_line(shards)? {
        let Some(printed) = line.printed.filter(Printed::is_of_comparison) else {
            return Err(Failure::Usage(
                "the output of `compare` cannot be merged with that of another command".to_owned(),
            ));
        };
        if options.format == PatchFormat::Json {
            reporter.count(&printed.into_record())?;
            writeln!(io::stdout(), "{}", line.text)?;
        } else {
            reporter.report(printed.into_record())?;
        }
    }
    let of_shards = conclude(shards);
    if of_shards != Exit::Passed {
        reporter.mark_as_partial();
    }
    Ok(reporter.finish()?.max(of_shards))
}

fn join_others(shards: &mut [Shard<'_>], options: &PatchOptions) -> Result<Exit> {
    let Some(format) = options
        .format
        .of_records()
        .filter(|_| options.html.is_none())
    else {
        return Err(Failure::Usage(
            "only the output of `compare` can become Markdown or a page".to_owned(),
        ));
    };
    let options = OutputOptions {
        format,
        quiet: true,
        ..OutputOptions::default()
    };
    let mut reporter = Reporter::new(options, ProgressBar::hidden());
    let mut has_stats = false;
    let mut has_verdicts = false;
    while let Some(line) = next_line(shards)? {
        has_stats |= line.printed.is_none();
        has_verdicts |= line.printed.is_some();
        if has_stats && (has_verdicts || format == Format::Junit) {
            return Err(Failure::Usage(
                "lines of `stats` are no verdicts; merge them by themselves".to_owned(),
            ));
        }
        // JSON passes through as it is, with any fields of a later release.
        match line.printed.map(Printed::into_record) {
            Some(record) if format != Format::Json => reporter.report(&record)?,
            record => {
                if let Some(record) = &record {
                    reporter.count(record);
                }
                writeln!(io::stdout(), "{}", line.text)?;
            }
        }
    }
    let exit = if has_stats {
        Exit::Passed
    } else {
        reporter.finish()?
    };
    Ok(exit.max(conclude(shards)))
}

/// Says which shards are missing or cut short, once all their lines have been read.
fn conclude(shards: &mut [Shard<'_>]) -> Exit {
    tally::conclude(
        shards
            .iter_mut()
            .map(|shard| (shard.path, std::mem::take(&mut shard.tally))),
    )
}

pub(super) fn merge(paths: &[PathBuf], options: &PatchOptions) -> Result<Exit> {
    let mut shards = paths
        .iter()
        .map(|path| Shard::open(path))
        .collect::<Result<Vec<_>>>()?;
    let mut firsts = shards
        .iter()
        .filter_map(|shard| shard.head.as_ref()?.printed.as_ref());
    if firsts.any(Printed::is_of_comparison) {
        join_comparison(&mut shards, options)
    } else {
        join_others(&mut shards, options)
    }
}
