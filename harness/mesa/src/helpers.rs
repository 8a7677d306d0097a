//! The two C programs that run inside Mesa's process. Their sources are part of this program, and
//! are built for Mesa's architecture on first use, so that `cargo build` needs no cross compiler.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;

use crate::arch::Arch;
use crate::cache::Cache;
use crate::error::{Context, Result};
use crate::tool;

const SOURCES: [(&str, &str); 3] = [
    ("bridge.c", include_str!("../c/bridge.c")),
    ("client.c", include_str!("../c/client.c")),
    ("stream.h", include_str!("../c/stream.h")),
];

/// The bridge's file name.
pub(crate) const BRIDGE: &str = "libshadersim_bridge.so";
const CLIENT: &str = "shadersim-client";

/// The built bridge and client.
#[derive(Clone, Debug)]
pub(crate) struct Helpers {
    pub(crate) folder: PathBuf,
}

impl Helpers {
    /// Builds them, unless the cache has a build of these very sources.
    pub(crate) fn build(cache: &Cache, arch: Arch) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        SOURCES.hash(&mut hasher);
        let folder = cache.get_or_make(
            &format!("bridge-{:016x}-{}", hasher.finish(), arch.name()),
            |folder| {
                let compiler = arch.c_compiler()?;
                for (name, text) in SOURCES {
                    fs::write(folder.join(name), text).at("write in", folder)?;
                }
                for target in [
                    &["-shared", "-fPIC", "bridge.c", "-o", BRIDGE][..],
                    &["client.c", "-o", CLIENT],
                ] {
                    tool::run(
                        Command::new(&compiler)
                            .args(target)
                            .args(["-O2", "-pthread", "-ldl"])
                            .current_dir(folder),
                    )?;
                }
                Ok(())
            },
        )?;
        Ok(Self { folder })
    }

    pub(crate) fn client(&self) -> PathBuf {
        self.folder.join(CLIENT)
    }
}
