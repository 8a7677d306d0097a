//! The output of `compare`, and of `merge` on it.
//!
//! Records go into a [`Digest`], which keeps the totals and the few cases that are worth showing.
//! The closing text, the Markdown and the page are three spellings of that. A digest needs nothing
//! but the records, so merged shards read as one run does.

mod digest;
mod markdown;
mod page;
mod plain;
mod speed;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use shadersim::Gpu;
use shadersim_input::Shard;
use shadersim_judge::batch::Rest;
use shadersim_judge::compare::Change;
use shadersim_judge::{Exit, Record, Result, files};

use self::digest::Digest;
use super::{Reporter, tell};
use crate::arguments::{Format, OutputOptions};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum PatchFormat {
    /// For people
    #[default]
    Text,
    /// One object on each line
    Json,
    /// For CI systems
    Junit,
    /// For a review
    Markdown,
}

impl PatchFormat {
    /// The format of single records. Markdown has none.
    pub fn of_records(self) -> Option<Format> {
        match self {
            Self::Text => Some(Format::Text),
            Self::Json => Some(Format::Json),
            Self::Junit => Some(Format::Junit),
            Self::Markdown => None,
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct PatchOptions {
    /// How to print the outcome
    #[arg(long, value_enum, default_value_t)]
    pub format: PatchFormat,
    /// Also write it as one page, with the listings
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Print every changed case in full, and not only the first few that fail
    #[arg(long, short)]
    pub verbose: bool,
}

pub struct PatchReporter<'a> {
    options: &'a PatchOptions,
    records: Reporter,
    digest: Digest,
}

impl<'a> PatchReporter<'a> {
    /// Fails if the page could not be written.
    pub fn new(
        options: &'a PatchOptions,
        progress: ProgressBar,
        shard: Option<Shard>,
    ) -> Result<Self> {
        if let Some(path) = &options.html {
            files::check_place(path, files::Kind::Page)?;
        }
        let format = options.format.of_records().unwrap_or_default();
        let of_records = OutputOptions {
            format,
            quiet: true,
            verbose: false,
        };
        Ok(Self {
            options,
            records: Reporter::new(of_records, progress).for_shard(shard),
            digest: Digest::default(),
        })
    }

    pub fn report(&mut self, mut record: Record) -> Result<()> {
        self.take(&record)?;
        if matches!(self.options.format, PatchFormat::Json | PatchFormat::Junit) {
            if !record.details.contains_key("culprit") {
                record.details.remove("listings");
            }
            self.records.report(&record)?;
        } else {
            self.records.count(&record);
        }
        Ok(())
    }

    /// For a record whose JSON the caller prints itself.
    pub fn count(&mut self, record: &Record) -> Result<()> {
        self.records.count(record);
        self.take(record)
    }

    fn take(&mut self, record: &Record) -> Result<()> {
        let shown = self.digest.add(record);
        if self.options.format == PatchFormat::Text {
            self.records
                .print(&plain::of_case(record, shown, self.options.verbose))?;
        }
        Ok(())
    }

    /// Shows the saved finding of a cause in place of the first program that had it, if it is still
    /// broken by itself.
    pub fn show_finding(&mut self, gpu: Gpu, cause: &str, replayed: Option<Record>) {
        if let Some(record) =
            replayed.filter(|record| record.detail("change") == Some(Change::Broken))
        {
            self.digest.replace_example(gpu, cause, record);
        }
    }

    pub fn account_for(&mut self, rest: Rest) {
        self.records.summary.rest = rest;
    }

    /// Takes note that some shard's records are missing.
    pub fn mark_as_partial(&mut self) {
        self.digest.is_partial = true;
    }

    pub fn has_seen(&self, change: Change) -> bool {
        self.digest.count(change) > 0
    }

    /// Whether some case has run or is the same on both sides.
    pub fn has_judged(&self) -> bool {
        self.digest.has_judged()
    }

    /// Prints the outcome, and returns the exit status that the records ask for.
    pub fn finish(mut self) -> Result<Exit> {
        self.records.finish_quietly()?;
        let summary = &mut self.records.summary;
        summary.rest.is_empty_by_chance &= self.digest.is_empty();
        summary.names_all = self.options.verbose;
        self.digest.remarks = summary.remarks().collect();

        let digest = &self.digest;
        match self.options.format {
            PatchFormat::Text => write!(
                anstream::stdout(),
                "{}{}",
                plain::of_findings(digest),
                plain::closing(digest)
            )?,
            PatchFormat::Markdown => write!(io::stdout(), "{}", markdown::Markdown(digest))?,
            PatchFormat::Json | PatchFormat::Junit => {
                tell(format_args!("{}", plain::closing(digest).trim_end()));
            }
        }
        if let Some(path) = &self.options.html {
            files::write(path, files::Kind::Page, |file| {
                write!(file, "{}", page::Page(digest))
            })?;
        }
        Ok(summary.exit())
    }
}
