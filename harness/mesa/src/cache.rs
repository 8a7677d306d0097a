//! The user's cache folder. An entry is a folder that appears whole, by one rename, or not at all.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};

use crate::error::{Context, Error, Result};

/// Where installed builds of Mesa and piglit live.
#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `$SHADERSIM_CACHE`, or `shadersim` in the user's cache folder.
    pub fn of_user() -> Result<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let root = variable("SHADERSIM_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("shadersim")))
            .or_else(|| Some(variable("HOME")?.join(".cache/shadersim")))
            .ok_or_else(|| {
                Error::Setup("there is no cache folder: set HOME or SHADERSIM_CACHE".to_owned())
            })?;
        Ok(Self {
            root: std::path::absolute(&root).at("resolve", &root)?,
        })
    }

    /// Where an entry is, or would be.
    pub fn path(&self, entry: &str) -> PathBuf {
        self.root.join(entry)
    }

    /// Returns an entry, letting `fill` make it in an empty folder if it is not there yet.
    ///
    /// A lock keeps out other processes, and what an interrupted one left is cleared away.
    pub(crate) fn get_or_make(
        &self,
        entry: &str,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.path(entry);
        if path.is_dir() {
            return Ok(path);
        }
        let workshop = self.path(".partial");
        fs::create_dir_all(&workshop).at("create", &workshop)?;
        let lock_path = workshop.join(format!("{entry}.lock"));
        let lock = File::create(&lock_path).at("create", &lock_path)?;
        flock(&lock, FlockOperation::LockExclusive).at("lock", &lock_path)?;
        if !path.is_dir() {
            let staged = workshop.join(entry);
            if staged.exists() {
                fs::remove_dir_all(&staged).at("remove", &staged)?;
            }
            fs::create_dir(&staged).at("create", &staged)?;
            fill(&staged)?;
            fs::rename(&staged, &path).at("create", &path)?;
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_entry_is_absent_and_made_afresh() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache {
            root: folder.path().to_owned(),
        };
        let interrupted = cache.get_or_make("entry", |staged| {
            fs::write(staged.join("half"), "").unwrap();
            Err(Error::Setup("interrupted".to_owned()))
        });
        assert!(interrupted.is_err() && !cache.path("entry").exists());

        let entry = cache
            .get_or_make("entry", |staged| {
                fs::write(staged.join("whole"), "").doing("write")
            })
            .unwrap();
        assert!(entry.join("whole").exists() && !entry.join("half").exists());
        cache
            .get_or_make("entry", |_| panic!("made twice"))
            .unwrap();
    }
}
