//! The totals of a comparison, and the cases that are worth showing.

use std::collections::BTreeMap;

use shadersim::Gpu;
use shadersim_judge::compare::{Change, Shaders};
use shadersim_judge::{Obstacle, Record, Status, Unproven};

use super::speed::Speed;

/// How many cases of each kind are kept for the page.
const MOST_KEPT: usize = 40;
/// How many cases with one kind of fault the text shows in full, and how many in all.
const FULL_OF_A_KIND: usize = 1;
const FULL_IN_ALL: usize = 5;
const FULL_OF_KNOWN_BUGS: usize = 1;
/// How many broken cases, and how many unjudged ones, the text names.
const NAMED_BROKEN: usize = 20;
const NAMED_UNJUDGED: usize = 3;

/// How many reasons for failed proofs it gives.
const NAMED_OBSTACLES: usize = 3;

/// How much the text says of one case as it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Not,
    InOneLine,
    InFull,
}

/// The counts of the files, or of the generated programs, on one GPU.
#[derive(Default)]
pub struct Tally {
    changes: BTreeMap<Change, usize>,
    /// The cases that neither side compiles. They are not among the changes.
    skipped: usize,
    differing: usize,
    shaders: Shaders,
    /// Why the cases that are tested or unjudged are not proved, by the first reason of each.
    obstacles: BTreeMap<Obstacle, usize>,
}

impl Tally {
    fn count(&self, change: Change) -> usize {
        self.changes.get(&change).copied().unwrap_or(0)
    }

    fn cases(&self) -> usize {
        self.changes.values().sum()
    }

    /// Such as `3 of 9 programs changed (4 of 27 shaders): 6 identical, 2 proved, 1 broken`.
    fn sentence(&self, noun: &str) -> String {
        let Shaders { changed, total } = self.shaders;
        let mut text = format!(
            "{} of {} {noun} changed ({changed} of {total} shaders)",
            self.differing,
            self.cases()
        );
        let counts = Vec::from_iter(
            self.changes
                .iter()
                .map(|(change, count)| format!("{count} {}", change.name())),
        );
        if !counts.is_empty() {
            text += &format!(": {}", counts.join(", "));
        }
        if self.skipped > 0 {
            text += &format!("; neither side compiles {} more", self.skipped);
        }
        text
    }

    /// Such as `not proved: 3 for another value, 1 for other loops`.
    fn reasons(&self) -> Option<String> {
        let mut counts = Vec::from_iter(&self.obstacles);
        counts.sort_by_key(|&(_, &count)| std::cmp::Reverse(count));
        let named = counts.iter().take(NAMED_OBSTACLES);
        let mut words =
            Vec::from_iter(named.map(|(obstacle, count)| format!("{count} for {obstacle}")));
        let others: usize = counts
            .iter()
            .skip(NAMED_OBSTACLES)
            .map(|(_, count)| **count)
            .sum();
        words.extend((others > 0).then(|| format!("{others} for other reasons")));
        (!words.is_empty()).then(|| format!("not proved: {}", words.join(", ")))
    }
}

/// The generated programs that are broken for one cause.
pub struct Cause {
    pub programs: usize,
    pub example: Record,
    pub saved: Option<String>,
}

/// All that concerns one GPU.
#[derive(Default)]
pub struct OfGpu {
    files: Tally,
    generated: Tally,
    pub causes: BTreeMap<String, Cause>,
    pub speed: Speed,
}

impl OfGpu {
    /// What changed, among the files and among the generated programs.
    pub fn sentences(&self) -> impl Iterator<Item = String> {
        let tallies = [
            (&self.files, "programs"),
            (&self.generated, "generated programs"),
        ];
        let used = tallies
            .into_iter()
            .filter(|(tally, _)| tally.cases() + tally.skipped > 0);
        used.flat_map(|(tally, noun)| [Some(tally.sentence(noun)), tally.reasons()])
            .flatten()
    }
}

#[derive(Default)]
pub struct Digest {
    /// BEFORE and AFTER.
    pub sides: [String; 2],
    pub gpus: BTreeMap<&'static str, OfGpu>,
    /// The first broken files and the first unjudged ones.
    pub broken: Vec<Record>,
    pub unjudged: Vec<Record>,
    /// What was assumed and passed over.
    pub remarks: Vec<String>,
    /// Whether some shard's records are missing.
    pub is_partial: bool,
    /// How many broken files have each kind of fault.
    kinds: BTreeMap<String, usize>,
    /// Of new bugs, and of known ones.
    shown_in_full: [usize; 2],
    /// By known bug, by fixed fault and by rule, the cases that have it.
    known: BTreeMap<String, Vec<String>>,
    fixed: BTreeMap<String, Vec<String>>,
    warnings: BTreeMap<String, Vec<String>>,
    unreadable: usize,
}

/// Its title with its GPU.
pub fn name_of(record: &Record) -> String {
    match record.gpu {
        Some(gpu) => format!("{} on {gpu}", record.title()),
        None => record.title(),
    }
}

/// A broken case's faults in a few words, such as `raw-sy, mismatch`.
pub fn kind_of(record: &Record) -> String {
    let errors = record.findings.iter().filter(|finding| finding.is_error());
    let mut words = Vec::from_iter(errors.map(|finding| finding.rule.to_string()));
    words.sort();
    words.dedup();
    let other = if words.is_empty() {
        Some(record.status)
    } else {
        record.also
    };
    words.extend(other.map(|status| status.name().to_owned()));
    let known = record
        .detail::<String>("known_bug")
        .map(|bug| format!(", like the known bug {bug}"));
    words.join(", ") + &known.unwrap_or_default()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Digest {
    pub fn add(&mut self, record: &Record) -> Shown {
        let change = record.detail("change").unwrap_or(Change::Unjudged);
        let is_generated = record.details.contains_key("index");
        self.sides = ["before", "after"].map(|side| record.detail(side).unwrap_or_default());
        self.note_lists(record);
        self.unreadable += usize::from(record.status == Status::Error);

        let of_gpu = self
            .gpus
            .entry(record.gpu.map_or("no GPU", Gpu::name))
            .or_default();
        let tally = if is_generated {
            &mut of_gpu.generated
        } else {
            &mut of_gpu.files
        };
        if record.status == Status::Skip {
            tally.skipped += 1;
            return Shown::Not;
        }
        let shaders: Shaders = record.detail("shaders").unwrap_or_default();
        *tally.changes.entry(change).or_default() += 1;
        tally.differing += usize::from(record.detail("differs") == Some(true));
        let unproved = record
            .detail::<Vec<Unproven>>("unproved")
            .unwrap_or_default();
        if let Some(first) = unproved.first().filter(|_| change != Change::Broken) {
            *tally.obstacles.entry(first.obstacle).or_default() += 1;
        }
        tally.shaders.changed += shaders.changed;
        tally.shaders.total += shaders.total;
        // Generated programs are like no real ones, so their counters would mislead.
        if !is_generated {
            of_gpu.speed.add(record);
        }
        for name in record.detail::<Vec<String>>("causes").unwrap_or_default() {
            let first = || Cause {
                programs: 0,
                example: record.clone(),
                saved: record.detail("saved"),
            };
            of_gpu.causes.entry(name).or_insert_with(first).programs += 1;
        }

        match change {
            Change::Broken if !is_generated => self.add_broken(record),
            // Most generated programs have some code that no inputs reach.
            Change::Unjudged if !is_generated || record.status != Status::Inconclusive => {
                let place = self.unjudged.len();
                self.unjudged
                    .extend((place < MOST_KEPT).then(|| record.clone()));
                if place < NAMED_UNJUDGED
                    || record.status == Status::Error && self.unreadable <= NAMED_BROKEN
                {
                    Shown::InFull
                } else {
                    Shown::Not
                }
            }
            _ => Shown::Not,
        }
    }

    fn note_lists(&mut self, record: &Record) {
        let warnings = record.findings.iter().filter(|finding| !finding.is_error());
        let lists = [
            (
                &mut self.known,
                Vec::from_iter(record.detail::<String>("known_bug")),
            ),
            (&mut self.fixed, record.detail("fixed").unwrap_or_default()),
            (
                &mut self.warnings,
                warnings.map(|finding| finding.rule.to_string()).collect(),
            ),
        ];
        for (list, mut keys) in lists {
            keys.sort();
            keys.dedup();
            for key in keys {
                list.entry(key).or_default().push(name_of(record));
            }
        }
    }

    fn add_broken(&mut self, record: &Record) -> Shown {
        let earlier: usize = self.kinds.values().sum();
        let alike = self.kinds.entry(kind_of(record)).or_default();
        *alike += 1;
        let is_first = *alike <= FULL_OF_A_KIND;
        if earlier < MOST_KEPT || is_first {
            self.broken.push(record.clone());
        }
        // A known bug must not take the place of a new one.
        let is_known = record.details.contains_key("known_bug");
        let shown = &mut self.shown_in_full[usize::from(is_known)];
        let most = if is_known {
            FULL_OF_KNOWN_BUGS
        } else {
            FULL_IN_ALL
        };
        if is_first && *shown < most {
            *shown += 1;
            Shown::InFull
        } else if is_first || earlier < NAMED_BROKEN {
            Shown::InOneLine
        } else {
            Shown::Not
        }
    }

    pub fn replace_example(&mut self, gpu: Gpu, cause: &str, example: Record) {
        if let Some(cause) = self
            .gpus
            .get_mut(gpu.name())
            .and_then(|of_gpu| of_gpu.causes.get_mut(cause))
        {
            cause.example = example;
        }
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.gpus
            .values()
            .flat_map(|of_gpu| [&of_gpu.files, &of_gpu.generated])
    }

    pub fn count(&self, change: Change) -> usize {
        self.tallies().map(|tally| tally.count(change)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.gpus.is_empty()
    }

    pub fn has_judged(&self) -> bool {
        self.tallies()
            .any(|tally| tally.count(Change::Identical) + tally.differing > 0)
    }

    /// The findings to show, each under a heading: those of unknown bugs first.
    pub fn findings(&self) -> Vec<(String, &Record)> {
        let mut all = Vec::from_iter(
            self.broken
                .iter()
                .map(|record| (format!("{}: {}", name_of(record), kind_of(record)), record)),
        );
        all.extend(self.generated_findings());
        all.sort_by_key(|(_, record)| record.details.contains_key("known_bug"));
        all
    }

    /// One for each cause among the generated programs.
    pub fn generated_findings(&self) -> Vec<(String, &Record)> {
        let mut all = Vec::new();
        for (gpu, of_gpu) in &self.gpus {
            for (name, cause) in &of_gpu.causes {
                let saved = cause
                    .saved
                    .as_ref()
                    .map(|path| format!("; saved as {path}"))
                    .unwrap_or_default();
                all.push((
                    format!(
                        "{} on {gpu}: {name}{saved}",
                        counted(cause.programs, "generated program")
                    ),
                    &cause.example,
                ));
            }
        }
        all.sort_by_key(|(_, record)| record.details.contains_key("known_bug"));
        all
    }

    /// What was fixed, which warnings are new and which known bugs have shown, a line for each.
    pub fn notes(&self) -> Vec<String> {
        let lists = [
            ("fixed:", &self.fixed),
            ("new warning:", &self.warnings),
            ("like Mesa's known bug", &self.known),
        ];
        let mut lines = self.remarks.clone();
        for (heading, list) in lists {
            for (key, cases) in list {
                lines.push(format!(
                    "{heading} {key}, in {} ({})",
                    counted(cases.len(), "case"),
                    first_of(cases)
                ));
            }
        }
        lines
    }

    /// The answer to "did my patch break anything?"
    pub fn verdict(&self) -> String {
        let broken = self.count(Change::Broken);
        let unjudged = self.count(Change::Unjudged);
        let differing: usize = self.tallies().map(|tally| tally.differing).sum();
        let known: usize = self.known.values().map(Vec::len).sum();
        let not_exercised = "the patch was not exercised, since no shader's code or state changed";
        if broken > 0 {
            let of_known = if known > 0 {
                format!(", {known} of them like known bugs of Mesa's")
            } else {
                String::new()
            };
            format!(
                "BROKEN: {} with a new fault{of_known}",
                counted(broken, "case")
            )
        } else if self.is_partial {
            "UNJUDGED: no new fault was found, but a shard is missing or was cut short".to_owned()
        } else if !self.has_judged() {
            "UNJUDGED: nothing could be compared".to_owned()
        } else if unjudged > 0 {
            let unreadable = if self.unreadable > 0 {
                format!(", {} of them for an error", self.unreadable)
            } else {
                String::new()
            };
            let idle = if differing == 0 {
                format!("; {not_exercised}")
            } else {
                String::new()
            };
            format!(
                "UNJUDGED: no new fault was found, but {} could not be judged{unreadable}{idle}",
                counted(unjudged, "case")
            )
        } else if differing == 0 {
            format!("PASS, but {not_exercised}")
        } else {
            format!(
                "PASS: no new fault in {}",
                counted(differing, "changed case")
            )
        }
    }
}

fn first_of(cases: &[String]) -> String {
    const NAMED: usize = 2;
    let more = if cases.len() > NAMED { ", ..." } else { "" };
    cases[..cases.len().min(NAMED)].join(", ") + more
}
