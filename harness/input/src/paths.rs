//! Turns the paths on the command line into a list of files.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use walkdir::WalkDir;

/// One of several parts of a run, which different machines may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Which part, from 0.
    pub index: usize,
    /// How many parts there are.
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text
            .split_once('/')
            .map(|(part, count)| (part.parse::<usize>(), count.parse()))
        {
            Some((Ok(part @ 1..), Ok(count))) if part <= count => Ok(Self {
                index: part - 1,
                count,
            }),
            _ => Err("expected K/N, with K from 1 to N".to_owned()),
        }
    }
}

/// A file to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputPath {
    /// `-` is standard input.
    pub path: PathBuf,
    /// Whether the user named this very file. One that was only found in a folder may be anything.
    pub is_named: bool,
    /// Present if all shards read the file, and share its pipelines out.
    share: Option<Share>,
}

/// One shard's part in an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Share {
    shard: Shard,
    /// Whether this is the shard that the file's path gives.
    is_own: bool,
}

impl InputPath {
    /// A file that the user named.
    pub fn named(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            is_named: true,
            share: None,
        }
    }

    /// Whether this shard answers for the file as a whole.
    pub fn is_own(&self) -> bool {
        self.share.is_none_or(|share| share.is_own)
    }

    /// Whether other shards read it too.
    pub fn is_shared(&self) -> bool {
        self.share.is_some()
    }

    /// Whether this shard answers for the pipeline that has this hash.
    pub(crate) fn has_pipeline(&self, hash: u64) -> bool {
        let is_of = |shard: Shard| part_of_name(&hash.to_le_bytes(), shard.count) == shard.index;
        self.share.is_none_or(|share| is_of(share.shard))
    }

    pub(crate) fn has_extension(&self, wanted: &str) -> bool {
        let extension = self.path.extension();
        extension.is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    /// What verdicts call it.
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// The files that the paths stand for, as far as they are this shard's.
pub struct Files {
    /// Each folder's in the order of their names. Every shard has every `.foz` file.
    pub own: Vec<InputPath>,
    /// Whether it answers for none, though there are files enough for every shard.
    pub are_none_by_chance: bool,
}

/// Searches the folders among some paths.
pub fn expand(paths: &[PathBuf], shard: Option<Shard>) -> Files {
    let mut own = Vec::new();
    let mut total = 0;
    for given in paths {
        for mut file in if given.is_dir() {
            search(given)
        } else {
            vec![InputPath::named(given)]
        } {
            total += 1;
            let is_own =
                shard.is_none_or(|shard| part_of(&file.path, given, shard.count) == shard.index);
            if file.has_extension("foz") {
                file.share = shard.map(|shard| Share { shard, is_own });
            }
            if is_own || file.share.is_some() {
                own.push(file);
            }
        }
    }
    let are_none_by_chance =
        !own.iter().any(InputPath::is_own) && shard.is_some_and(|shard| total >= shard.count);
    Files {
        own,
        are_none_by_chance,
    }
}

/// A file's shard follows from its own path, so that no other file that comes or goes can move it.
/// The folders above a checkout differ from machine to machine, and do not count.
fn part_of(file: &Path, given: &Path, shards: usize) -> usize {
    let below = file
        .strip_prefix(given)
        .ok()
        .filter(|below| !below.as_os_str().is_empty());
    let name = Path::new(file.file_name().unwrap_or_default());
    let stable = below.unwrap_or(if file.is_relative() { file } else { name });
    part_of_name(stable.as_os_str().as_encoded_bytes(), shards)
}

fn part_of_name(name: &[u8], shards: usize) -> usize {
    // The hash is weak in its low bits.
    (stable_hash(name).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % shards
}

/// What cannot be searched counts as named, so that reading it fails and is reported.
fn search(folder: &Path) -> Vec<InputPath> {
    let is_version_control =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name() == ".git";
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let files = walk
        .filter_entry(|entry| !is_version_control(entry))
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| InputPath {
                path: entry.into_path(),
                is_named: false,
                share: None,
            }),
            Err(error) if error.loop_ancestor().is_some() => None,
            Err(error) => Some(InputPath::named(error.path().unwrap_or(folder))),
        });
    files.collect()
}

/// FNV-1a. The standard library's hash may change with its version, and no shard, seed or stored
/// mark may.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    let hash = bytes.iter().fold(0xcbf2_9ce4_8422_2325u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    hash ^ hash >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/2".parse(), Ok(Shard { index: 1, count: 2 }));
        for wrong in ["0/2", "3/2", "1/0", "1", "a/b"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
