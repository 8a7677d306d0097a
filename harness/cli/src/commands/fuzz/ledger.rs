//! Takes the results of a campaign in order: prints them, groups them, and keeps the folder up to date.
//!
//! A finding is written before the state that counts it, and each file appears whole. So after a kill at any
//! moment, resuming only repeats a few programs.

use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use shadersim_fuzz::campaign::{Cause, Coverage, STRANDS, Step, Strand};
use shadersim_fuzz::{Case, Judgement};

use super::progress::Progress;
use super::state::{Group, State};
use crate::arguments::{Format, OutputOptions, Shard};
use crate::evidence::{Evidence, TEST_EXTENSION};
use crate::failure::Result;
use crate::output::Reporter;
use crate::verdict::{Status, Verdict};

const SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// How much of a cause goes into a file's name.
const NAME_LENGTH: usize = 48;

/// What a worker hands on. Only a failing program is kept whole.
pub struct Judged {
    index: u64,
    pub strand: Strand,
    verdict: Verdict,
    coverage: Coverage,
    failure: Option<Box<Failed>>,
}

struct Failed {
    origin: String,
    case: Case,
    judgement: Judgement,
    causes: Vec<Cause>,
}

impl Judged {
    /// For a program on which shadersim itself failed.
    pub fn of_own_bug(index: u64, strand: Strand, verdict: Verdict) -> Self {
        Self {
            index,
            strand,
            verdict: verdict.with_detail("index", index),
            coverage: Coverage::default(),
            failure: None,
        }
    }

    /// `verdict` is a pass with the program's name.
    pub fn new(index: u64, strand: Strand, verdict: Verdict, step: Step) -> Self {
        let Step { origin, setup, result, causes, coverage } = step;
        let mut verdict = match &result {
            Ok((_, judgement)) => verdict.with_judgement(judgement),
            Err(error) => verdict.with_glsl_error(error),
        };
        verdict = verdict.with_detail("index", index).with_detail("settings", setup.settings.to_string());
        let origin = format!("{}, {origin}", verdict.path);
        let failure = result.ok().filter(|_| !causes.is_empty()).map(|(case, judgement)| {
            let names: Vec<_> = causes.iter().map(|cause| cause.name.as_str()).collect();
            verdict.details.insert("causes".to_owned(), names.into());
            Box::new(Failed { origin, case, judgement, causes })
        });
        Self { index, strand, verdict, coverage, failure }
    }
}

pub struct Ledger<'a> {
    pub state: State,
    folder: &'a Path,
    /// Without `--out`, only findings are written.
    keeps_state: bool,
    output: OutputOptions,
    pub reporter: Reporter,
    pub progress: Progress,
    saved: Instant,
}

impl<'a> Ledger<'a> {
    pub fn new(
        state: State,
        (folder, keeps_state): (&'a Path, bool),
        output: OutputOptions,
        shard: Option<Shard>,
    ) -> Self {
        let progress = Progress::new(&state);
        let reporter =
            Reporter::new(OutputOptions { quiet: !output.verbose, ..output }, progress.bar.clone()).for_shard(shard);
        Self { state, folder, keeps_state, output, reporter, progress, saved: Instant::now() }
    }

    /// Each new finding's path goes to `to_reduce`.
    pub fn enter(&mut self, judged: Judged, to_reduce: &Sender<PathBuf>) -> Result<()> {
        let Judged { index, strand, verdict, coverage, failure } = judged;
        let new_files = failure.map_or(Ok(Vec::new()), |failed| self.group(index, &failed))?;
        *self.state.statuses.entry(verdict.status).or_default() += 1;
        self.state.coverage.merge(coverage);
        self.state.strands.insert(index % STRANDS, strand);
        self.state.next = index + 1;
        self.state.forget_passed_strands();
        if !new_files.is_empty() || self.saved.elapsed() >= SAVE_INTERVAL {
            self.save()?;
        }
        // People are told of each cause once, and of the first program that could not be judged at all.
        let is_unjudged = matches!(verdict.status, Status::Error | Status::Unsupported);
        let is_news = !new_files.is_empty() || is_unjudged && self.state.statuses[&verdict.status] == 1;
        if self.output.format != Format::Text || self.output.verbose || is_news {
            self.reporter.report(&verdict)?;
        } else {
            self.reporter.count(&verdict);
        }
        for path in new_files {
            Progress::tell(&self.progress.bar, format_args!("saved {}", path.display()));
            drop(to_reduce.send(path));
        }
        self.progress.update(&self.state);
        Ok(())
    }

    pub fn save(&mut self) -> Result<()> {
        self.saved = Instant::now();
        if self.keeps_state { self.state.save(self.folder) } else { Ok(()) }
    }

    /// Counts a failing program for each of its causes, and saves it for those that are new.
    fn group(&mut self, index: u64, Failed { origin, case, judgement, causes }: &Failed) -> Result<Vec<PathBuf>> {
        let mut new_files = Vec::new();
        for Cause { name, setup, oracle, judgement: plainly, .. } in causes {
            if let Some(group) = self.state.groups.get_mut(name) {
                group.programs += 1;
                continue;
            }
            let file = format!("{}.{}-{index}.{TEST_EXTENSION}", slug(name), self.state.campaign);
            let notes = vec![("cause", name.clone()), ("origin", origin.clone())];
            let judgement = plainly.as_deref().unwrap_or(judgement);
            Evidence { case, judgement, setup, oracle, notes }.save(&self.folder.join(&file))?;
            new_files.push(self.folder.join(&file));
            self.state.groups.insert(name.clone(), Group { first: index, programs: 1, file });
        }
        Ok(new_files)
    }
}

fn slug(cause: &str) -> String {
    let words: Vec<_> = cause.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase().chars().take(NAME_LENGTH).collect()
}
