//! Proves that the output of shards is complete: each ends as a shard's does, and together they are
//! a whole run.

use std::collections::BTreeMap;
use std::path::Path;

use shadersim_judge::{Exit, ShardEnd};

use crate::output::tell;

/// What one file has held so far. It may hold several shards, one after another.
#[derive(Default)]
pub(super) struct Tally {
    ends: Vec<ShardEnd>,
    lines_since_end: usize,
    has_miscount: bool,
}

impl Tally {
    pub fn add_line(&mut self) {
        self.lines_since_end += 1;
    }

    pub fn add_end(&mut self, end: ShardEnd) {
        self.has_miscount |= std::mem::take(&mut self.lines_since_end) != end.lines;
        self.ends.push(end);
    }
}

/// Says what is missing, if anything is.
pub(super) fn conclude<'a>(files: impl Iterator<Item = (&'a Path, Tally)>) -> Exit {
    let mut exit = Exit::Passed;
    // By the number of shards: how often each part has come. Several whole runs may be merged at
    // once.
    let mut runs: BTreeMap<usize, BTreeMap<usize, usize>> = BTreeMap::new();
    for (path, tally) in files {
        if tally.lines_since_end > 0 || tally.ends.is_empty() {
            exit = Exit::for_incomplete_shard(
                path,
                "lacks the last line of a run with --shard, so it may have been cut short",
            );
        } else if tally.has_miscount {
            exit = Exit::for_incomplete_shard(path, "has not as many lines as it printed");
        }
        for end in tally.ends {
            *runs
                .entry(end.of)
                .or_default()
                .entry(end.end_of_shard)
                .or_default() += 1;
        }
    }
    for (count, parts) in runs {
        let most = parts.values().max();
        if let Some(part) = (1..=count).find(|part| parts.get(part) != most) {
            tell(format_args!("the shard {part}/{count} is missing"));
            exit = Exit::Unjudged;
        }
    }
    exit
}
