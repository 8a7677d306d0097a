//! The C programs that run inside Mesa's process, or beside it. Their sources are part of this
//! program, and are built for an architecture on first use, so that `cargo build` needs no cross
//! compiler.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;

use crate::arch::Arch;
use crate::cache::Cache;
use crate::error::{Context, Result};
use crate::tool;

const SOURCES: &[(&str, &str)] = &[
    ("bridge.c", include_str!("../c/bridge.c")),
    ("bridge.h", include_str!("../c/bridge.h")),
    ("client.c", include_str!("../c/client.c")),
    ("divide.c", include_str!("../c/divide.c")),
    ("keeper.c", include_str!("../c/keeper.c")),
    ("launch.c", include_str!("../c/launch.c")),
    ("server.h", include_str!("../c/server.h")),
    ("stream.h", include_str!("../c/stream.h")),
    ("tests.c", include_str!("../c/tests.c")),
    ("vulkan.c", include_str!("../c/vulkan.c")),
    (VULKAN_MANIFEST, include_str!("../c/vulkan.json")),
];

/// The bridge's file name.
pub(crate) const BRIDGE: &str = "libshadersim_bridge.so";
/// That of the library which follows a program's children.
pub(crate) const LAUNCH: &str = "libshadersim_launch.so";
const CLIENT: &str = "shadersim-client";
const KEEPER: &str = "shadersim-keeper";
const VULKAN_MANIFEST: &str = "vulkan.json";

/// What the compiler is told for each product.
const TARGETS: [&[&str]; 4] = [
    &[
        "-shared", "-fPIC", "bridge.c", "divide.c", "tests.c", "vulkan.c", "-o", BRIDGE,
    ],
    &["-shared", "-fPIC", "launch.c", "-o", LAUNCH],
    &["client.c", "-o", CLIENT],
    &["keeper.c", "-o", KEEPER],
];

/// The built programs and libraries.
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
                for target in TARGETS {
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

    /// The file that names the bridge to Vulkan's loader as a driver.
    pub(crate) fn vulkan_manifest(&self) -> PathBuf {
        self.folder.join(VULKAN_MANIFEST)
    }

    pub(crate) fn keeper(&self) -> PathBuf {
        self.folder.join(KEEPER)
    }

    pub(crate) fn client(&self) -> PathBuf {
        self.folder.join(CLIENT)
    }
}
