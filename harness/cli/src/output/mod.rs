//! Prints verdicts on standard output as they come, and progress and the summary on standard error.
//!
//! The reporter gets finished records in the order of the inputs. Text, JSON and JUnit are three
//! spellings of the same record, and none of them can change a status.

mod junit;

mod log;
pub mod patch;
mod progress;
mod summary;
pub mod text;

use std::fmt;
use std::io::{self, Write};

pub use self::log::{print_log, print_log_above};
pub use self::progress::CampaignProgress;
use self::summary::Summary;
use crate::arguments::{Format, OutputOptions};
use indicatif::{ProgressBar, ProgressStyle};
use shadersim_input::Shard;
use shadersim_judge::ShardEnd;
use shadersim_judge::Verdict;
use shadersim_judge::batch::Rest;
use shadersim_judge::{Exit, Record};

/// Says something on standard error. If that is closed there is nobody left to tell.
pub fn tell(message: fmt::Arguments) {
    let _ = writeln!(anstream::stderr(), "{message}");
}

/// The first few of some names.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 8;
    let more = names
        .len()
        .checked_sub(SHOWN + 1)
        .map(|more| format!(" and {} more", more + 1));
    names[..names.len().min(SHOWN)].join(", ") + &more.unwrap_or_default()
}

/// A bar that counts files. It shows only on a terminal.
pub fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {eta} left  {wide_msg}");
    ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub struct Reporter {
    options: OutputOptions,
    progress: ProgressBar,
    summary: Summary,
    /// JUnit needs its totals first, so its cases wait here.
    junit: junit::Suite,
    shard: Option<Shard>,
    reported: usize,
}

impl Reporter {
    pub fn new(options: OutputOptions, progress: ProgressBar) -> Self {
        Self {
            options,
            progress,
            summary: Summary::default(),
            junit: junit::Suite::new(),
            shard: None,
            reported: 0,
        }
    }

    /// Makes it the reporter of one shard of a run.
    pub fn for_shard(mut self, shard: Option<Shard>) -> Self {
        self.shard = shard;
        self
    }

    /// Adds a verdict to the summary without printing it.
    pub fn count(&mut self, record: &Record) {
        self.summary.add(record);
        if !self.progress.is_hidden() {
            self.progress.set_message(self.summary.statuses());
        }
    }

    /// How many verdicts have had each status.
    pub fn statuses(&self) -> String {
        self.summary.statuses()
    }

    pub fn report(&mut self, record: &Record) -> io::Result<()> {
        self.count(record);
        self.reported += 1;
        match self.options.format {
            Format::Text => self.print(&text::render(record, self.options)),
            Format::Json => self.print(&(serde_json::to_string(record)? + "\n")),
            Format::Junit => self.junit.add(record),
        }
    }

    fn print(&self, text: &str) -> io::Result<()> {
        if text.is_empty() {
            Ok(())
        } else {
            self.progress
                .suspend(|| anstream::stdout().write_all(text.as_bytes()))
        }
    }

    /// Ends the output, for a command that has a summary of its own.
    pub fn finish_quietly(&mut self) -> io::Result<()> {
        self.progress.finish_and_clear();
        match (self.options.format, self.shard) {
            (Format::Junit, _) => self.junit.write_to(&mut io::stdout().lock()),
            (Format::Json, Some(shard)) => {
                writeln!(io::stdout(), "{}", ShardEnd::new(shard, self.reported))
            }
            _ => Ok(()),
        }
    }

    /// As [`Self::finish`], for a batch that has files without a verdict.
    pub fn finish_with(mut self, rest: Rest) -> io::Result<Exit> {
        self.summary.rest = rest;
        self.finish()
    }

    /// Prints the summary, and returns the exit status that the verdicts ask for.
    pub fn finish(mut self) -> io::Result<Exit> {
        self.finish_quietly()?;
        self.summary.names_all = self.options.verbose;
        tell(format_args!("{}", self.summary));
        Ok(self.summary.exit())
    }
}

/// For a command whose standard output is not verdicts: tells of all that is not a pass on standard
/// error.
pub struct Remarks {
    progress: ProgressBar,
    summary: Summary,
}

impl Remarks {
    pub fn new(progress: ProgressBar) -> Self {
        Self {
            progress,
            summary: Summary::default(),
        }
    }

    pub fn note(&mut self, verdict: Verdict) {
        let record = verdict.into_record();
        self.summary.add(&record);
        let text = text::render(&record, OutputOptions::default());
        if !text.is_empty() {
            self.progress
                .suspend(|| tell(format_args!("{}", text.trim_end())));
        }
    }

    pub fn account_for(&mut self, rest: Rest) {
        self.summary.rest = rest;
    }

    /// Tells what was assumed and passed over, and returns the exit status that the verdicts ask
    /// for.
    pub fn finish(self) -> Exit {
        self.progress.finish_and_clear();
        for line in self.summary.remarks() {
            tell(format_args!("{line}"));
        }
        self.summary.exit()
    }
}
