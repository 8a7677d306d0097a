//! Turns the paths on the command line into a list of files.

use std::path::{Path, PathBuf};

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

/// The files of this shard, each folder's in the order of their names.
pub fn expand(options: &WorkOptions) -> Vec<InputPath> {
    let files =
        options.paths.iter().flat_map(|path| if path.is_dir() { search(path) } else { vec![InputPath::named(path)] });
    match options.shard {
        Some(shard) => files.skip(shard.index).step_by(shard.count).collect(),
        None => files.collect(),
    }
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
