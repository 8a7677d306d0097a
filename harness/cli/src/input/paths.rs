//! Turns the paths on the command line into a list of files.

use std::path::{Path, PathBuf};

use shadersim_fuzz::campaign::stable_hash;
use walkdir::WalkDir;

use crate::arguments::WorkOptions;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputPath {
    pub path: PathBuf,
    /// Whether the user named this very file. One that was only found in a folder may be anything.
    pub is_named: bool,
}

impl InputPath {
    pub fn named(path: &Path) -> Self {
        Self { path: path.to_owned(), is_named: true }
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// The files that the paths stand for, as far as they are this shard's.
pub struct Files {
    /// Each folder's in the order of their names.
    pub own: Vec<InputPath>,
    /// Whether there are none, though there are files enough for every shard.
    pub are_none_by_chance: bool,
}

pub fn expand(options: &WorkOptions) -> Files {
    let mut own = Vec::new();
    let mut total = 0;
    for given in &options.paths {
        for file in if given.is_dir() { search(given) } else { vec![InputPath::named(given)] } {
            total += 1;
            if options.shard.is_none_or(|shard| part_of(&file.path, given, shard.count) == shard.index) {
                own.push(file);
            }
        }
    }
    let are_none_by_chance = own.is_empty() && options.shard.is_some_and(|shard| total >= shard.count);
    Files { own, are_none_by_chance }
}

/// A file's shard follows from its own path, so that no other file that comes or goes can move it. The folders above
/// a checkout differ from machine to machine, and do not count.
fn part_of(file: &Path, given: &Path, shards: usize) -> usize {
    let below = file.strip_prefix(given).ok().filter(|below| !below.as_os_str().is_empty());
    let name = Path::new(file.file_name().unwrap_or_default());
    let stable = below.unwrap_or(if file.is_relative() { file } else { name });
    // The hash is weak in its low bits.
    (stable_hash(stable.as_os_str().as_encoded_bytes()).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % shards
}

/// What cannot be searched counts as named, so that reading it fails and is reported.
fn search(folder: &Path) -> Vec<InputPath> {
    let is_version_control = |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name() == ".git";
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| !is_version_control(entry)).filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| InputPath { path: entry.into_path(), is_named: false }),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => Some(InputPath::named(error.path().unwrap_or(folder))),
    });
    files.collect()
}
