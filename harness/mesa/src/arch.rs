//! The two processor architectures that Mesa may be built for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::tool;

/// An architecture, by Debian's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    /// x86-64.
    Amd64,
    /// AArch64.
    Arm64,
}

impl Arch {
    pub(crate) const ALL: [Self; 2] = [Self::Amd64, Self::Arm64];
    /// That of this machine.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") {
        Self::Arm64
    } else {
        Self::Amd64
    };

    /// Debian's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
        }
    }

    /// Where Debian keeps its libraries, below a root.
    pub(crate) fn library_folder(self) -> &'static str {
        match self {
            Self::Amd64 => "usr/lib/x86_64-linux-gnu",
            Self::Arm64 => "usr/lib/aarch64-linux-gnu",
        }
    }

    /// The path that the ABI gives to the dynamic loader.
    pub(crate) fn system_loader(self) -> &'static Path {
        Path::new(match self {
            Self::Amd64 => "/lib64/ld-linux-x86-64.so.2",
            Self::Arm64 => "/lib/ld-linux-aarch64.so.1",
        })
    }

    /// The dynamic loader of an unpacked Debian tree.
    pub(crate) fn loader_in(self, root: &Path) -> PathBuf {
        root.join(self.library_folder())
            .join(self.system_loader().file_name().unwrap_or_default())
    }

    /// The architecture of an ELF file.
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let mut header = [0; 20];
        File::open(path).ok()?.read_exact(&mut header).ok()?;
        match (
            header.starts_with(b"\x7fELF"),
            u16::from_le_bytes([header[18], header[19]]),
        ) {
            (true, 62) => Some(Self::Amd64),
            (true, 183) => Some(Self::Arm64),
            _ => None,
        }
    }

    pub(crate) fn c_compiler(self) -> Result<PathBuf> {
        match self {
            _ if self == Self::HOST => tool::require(&["cc", "gcc", "clang"], "gcc libc6-dev"),
            Self::Amd64 => tool::require(
                &["x86_64-linux-gnu-gcc"],
                "gcc-x86-64-linux-gnu libc6-dev-amd64-cross",
            ),
            Self::Arm64 => tool::require(
                &["aarch64-linux-gnu-gcc"],
                "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
            ),
        }
    }

    /// The qemu that runs its programs here, if one is needed.
    pub(crate) fn emulator(self) -> Result<Option<PathBuf>> {
        match self {
            _ if self == Self::HOST => Ok(None),
            Self::Amd64 => Err(Error::Setup(
                "an amd64 Mesa cannot run on this machine".to_owned(),
            )),
            Self::Arm64 => {
                tool::require(&["qemu-aarch64", "qemu-aarch64-static"], "qemu-user").map(Some)
            }
        }
    }
}
