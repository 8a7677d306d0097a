//! A digest of all that decides what a driver compiles.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use aho_corasick::AhoCorasick;
use walkdir::WalkDir;

use crate::driver::{Driver, VULKAN_DRIVERS};
use crate::error::{Context, Result};

/// Mesa's own variables have longer names. `_` and `PWD` would be found in any library.
const SHORTEST_NAME: usize = 4;

impl Driver {
    /// The same for two drivers only if they compile alike: it stands for the content of Mesa's
    /// library, for the variables that Mesa may read, and for the files that they name. The folder
    /// of the build has no part in it.
    pub fn fingerprint(&self) -> Result<blake3::Hash> {
        let mut digest = blake3::Hasher::new();
        let mut variables = BTreeMap::new();
        for path in self.libraries() {
            let library = fs::read(path).at("read", path)?;
            digest.update(&library);
            variables.extend(inherited_variables(&library));
        }
        if self.skips_gl() {
            digest.update(b"api=vulkan");
        }

        variables.extend(
            self.variables()
                .map(|(name, value)| (name.into(), value.into())),
        );
        // These name a file of ours in the cache.
        variables.retain(|name, _| VULKAN_DRIVERS.iter().all(|own| name != own));
        for (name, value) in variables {
            digest.update(format!("{name:?}={value:?}").as_bytes());
            if name.as_encoded_bytes().ends_with(b"_PATH") && name != "LD_LIBRARY_PATH" {
                add_files(&mut digest, Path::new(&value))?;
            }
        }
        Ok(digest.finalize())
    }
}

/// Those of our own variables whose names occur in a library. A branch may read any variable, and a
/// CI job sets dozens that differ each time.
fn inherited_variables(library: &[u8]) -> BTreeMap<OsString, OsString> {
    let all = Vec::from_iter(env::vars_os().filter(|(name, _)| name.len() >= SHORTEST_NAME));
    let strings = all
        .iter()
        .map(|(name, _)| [name.clone().into_vec(), vec![0]].concat());
    // Its guess at a rare byte is wrong for a library, and costs several times the search.
    match AhoCorasick::builder().prefilter(false).build(strings) {
        Ok(names) => {
            let found = names.find_overlapping_iter(library);
            found
                .map(|found| all[found.pattern().as_usize()].clone())
                .collect()
        }
        Err(_) => all.into_iter().collect(),
    }
}

/// Mesa takes shaders from the top of such folders as `IR3_SHADER_OVERRIDE_PATH`.
fn add_files(digest: &mut blake3::Hasher, folder: &Path) -> Result<()> {
    let entries = WalkDir::new(folder).max_depth(1).sort_by_file_name();
    for entry in entries
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file())
    {
        let file = File::open(entry.path()).at("open", entry.path())?;
        digest.update(entry.file_name().as_encoded_bytes());
        digest.update_reader(file).at("read", entry.path())?;
    }
    Ok(())
}
