//! Keeps BEFORE's results in the user's cache.
//!
//! An entry is one file, named by a digest of all that decides it: this program, the content of the
//! build, its variables, the emulator's options and the work. So no entry is ever out of date, and
//! one that cannot be read is only made again. When the folder outgrows its limit, the entries that
//! were used longest ago go.

use std::collections::HashMap;
use std::env;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, Once, PoisonError};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use shadersim_backend::SetupError;
use shadersim_mesa::Cache;
use walkdir::WalkDir;

use crate::{Request, Setup, Spec};

const FOLDER: &str = "results";
const LIMIT_VARIABLE: &str = "SHADERSIM_CACHE_MIB";
const DEFAULT_LIMIT_MIB: u64 = 256;
/// A file takes whole blocks of this size.
const BLOCK: u64 = 4096;
/// The folder is trimmed whenever this share of its limit has been written.
const SLACK: u64 = 8;

/// A result that can be kept.
pub(super) trait Memorable: Serialize + DeserializeOwned {
    /// Whether the same work would surely give it again, as a crash or a timeout might not.
    fn would_recur(&self) -> bool;
}

/// The results of earlier runs. All threads share one.
pub struct Memory {
    /// Absent if there is no cache.
    folder: Option<PathBuf>,
    limit: u64,
    /// A digest of this program and of the emulator's options.
    context: blake3::Hash,
    /// By GPU and SPEC. The built-in compiler has none, being faster than the cache. Absent in
    /// a memory that is too short-lived to repay reading a whole build.
    builds: Option<Mutex<HashMap<String, Option<blake3::Hash>>>>,
    written: AtomicU64,
    complaint: Once,
}

impl Memory {
    /// One that keeps nothing.
    pub fn none() -> Self {
        Self {
            folder: None,
            limit: 0,
            context: blake3::hash(&[]),
            builds: None,
            written: AtomicU64::new(0),
            complaint: Once::new(),
        }
    }

    /// The memory for work under a request.
    pub fn new(request: &Request) -> Result<Self, SetupError> {
        let limit = match env::var(LIMIT_VARIABLE) {
            Ok(text) => text.parse().map_err(|_| {
                SetupError(format!(
                    "{LIMIT_VARIABLE} is `{text}`, which is no whole number"
                ))
            })?,
            Err(_) => DEFAULT_LIMIT_MIB,
        };
        let mut context = blake3::Hasher::new();
        context.update(format!("{:?}", request.emulation.options).as_bytes());
        let program = env::current_exe()
            .and_then(File::open)
            .and_then(|file| context.update_reader(file).map(drop));
        Ok(Self {
            folder: program
                .ok()
                .and(Cache::of_user().ok())
                .map(|cache| cache.path(FOLDER)),
            limit: limit.saturating_mul(1 << 20),
            context: context.finalize(),
            builds: Some(Mutex::default()),
            written: AtomicU64::new(0),
            complaint: Once::new(),
        })
    }

    fn build_of(&self, setup: &Setup) -> Result<Option<blake3::Hash>, SetupError> {
        let name = format!("{} {}", setup.gpu, Spec::from(setup));
        let Some(builds) = &self.builds else {
            return Ok(None);
        };
        let mut builds = builds.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&build) = builds.get(&name) {
            return Ok(build);
        }
        let build = setup
            .driver(Duration::MAX)?
            .map(|driver| driver.fingerprint())
            .transpose()?;
        Ok(*builds.entry(name).or_insert(build))
    }

    /// Whether two setups are sure to compile alike, whatever their folders are called.
    pub fn are_alike(&self, one: &Setup, other: &Setup) -> Result<bool, SetupError> {
        let build = self.build_of(one)?;
        Ok(one == other || build.is_some() && build == self.build_of(other)?)
    }

    /// What a setup makes of some work, which `work` must describe in full.
    pub(super) fn recall<T: Memorable>(
        &self,
        setup: &Setup,
        work: impl Debug,
        make: impl FnOnce() -> Result<T, SetupError>,
    ) -> Result<T, SetupError> {
        let Some((folder, build)) = self
            .folder
            .as_ref()
            .filter(|_| self.limit > 0)
            .zip(self.build_of(setup)?)
        else {
            return make();
        };
        let key = format!(
            "{} {build} {} {} {work:?}",
            self.context, setup.gpu, setup.settings
        );
        let path = folder.join(blake3::hash(key.as_bytes()).to_hex().as_str());
        if let Some(known) = read(&path) {
            return Ok(known);
        }
        let made = make()?;
        if made.would_recur()
            && let Ok(bytes) = postcard::to_stdvec(&made)
            && let Err(error) = self.write(&path, &bytes)
        {
            self.complaint.call_once(|| {
                log::warn!(
                    "note: results are not cached in {}: {error}",
                    folder.display()
                );
            });
        }
        Ok(made)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&[blake3::hash(bytes).as_bytes(), bytes].concat())?;
        file.persist(path)?;
        let size = (bytes.len() as u64).next_multiple_of(BLOCK);
        if self.written.fetch_add(size, Ordering::Relaxed) + size > self.limit / SLACK {
            self.trim();
        }
        Ok(())
    }

    /// Deletes the entries that were used longest ago, until the rest fit.
    fn trim(&self) {
        self.written.store(0, Ordering::Relaxed);
        let files = self
            .folder
            .iter()
            .flat_map(|folder| WalkDir::new(folder).min_depth(1).max_depth(1));
        let described = files.flatten().filter_map(|file| {
            let metadata = file.metadata().ok()?;
            Some((
                metadata.modified().ok()?,
                metadata.len().next_multiple_of(BLOCK),
                file.into_path(),
            ))
        });
        let mut entries = Vec::from_iter(described);
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.limit {
                // Another run may have deleted it first.
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.trim();
    }
}

/// An entry begins with a digest of the rest, so that a damaged one is not believed.
fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let content = fs::read(path).ok()?;
    let (digest, bytes) = content.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    let known = (blake3::hash(bytes) == *digest).then(|| postcard::from_bytes(bytes).ok())??;
    // A cache that cannot be written still serves.
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(known)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    impl Memorable for String {
        fn would_recur(&self) -> bool {
            self != "a crash"
        }
    }

    fn setup() -> Setup {
        Setup {
            gpu: "a630".parse().unwrap(),
            compiler: "mesa:26.1".parse().unwrap(),
            settings: Settings::default(),
        }
    }

    /// For a build with this content.
    fn memory(folder: &Path, build: &str, limit: u64) -> Memory {
        let builds = [(
            "a630 mesa:26.1".to_owned(),
            Some(blake3::hash(build.as_bytes())),
        )];
        Memory {
            folder: Some(folder.to_owned()),
            limit,
            context: blake3::hash(b""),
            builds: Some(Mutex::new(builds.into())),
            written: AtomicU64::new(0),
            complaint: Once::new(),
        }
    }

    fn recall(memory: &Memory, work: usize, made: &str) -> String {
        memory
            .recall(&setup(), work, || Ok(made.to_owned()))
            .unwrap()
    }

    #[test]
    fn a_result_is_kept_for_the_same_build_and_work_only() {
        let folder = tempfile::tempdir().unwrap();
        let open = |build| memory(folder.path(), build, 1 << 20);
        recall(&open("main"), 0, "old");
        recall(&open("main"), 1, "a crash");
        assert_eq!(recall(&open("main"), 0, "new"), "old");
        assert_eq!(recall(&open("main"), 1, "new"), "new");
        assert_eq!(recall(&open("rebuilt"), 0, "new"), "new");
    }

    #[test]
    fn a_damaged_entry_is_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let memory = memory(folder.path(), "main", 1 << 20);
        recall(&memory, 0, "old");
        let path = fs::read_dir(&folder)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let mut bytes = fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(path, bytes).unwrap();
        assert_eq!(recall(&memory, 0, "new"), "new");
    }

    #[test]
    fn the_folder_stays_within_its_limit() {
        let folder = tempfile::tempdir().unwrap();
        let memory = memory(folder.path(), "main", 10 * BLOCK);
        for work in 0..50 {
            recall(&memory, work, "old");
        }
        drop(memory);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 10);
    }
}
