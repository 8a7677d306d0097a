//! Finds a build of Mesa, and works out how its libraries can be loaded on this machine.

use std::ffi::OsStr;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

use walkdir::{DirEntry, WalkDir};

use crate::arch::Arch;
use crate::cache::Cache;
use crate::error::{Context, Error, Result};
use crate::install::{Installed, TURNIP};
use crate::series::{DriverKind, Series};
use crate::tool;

/// Deep enough for `src/gallium/drivers/lima/drm-shim` in a build tree.
const SEARCH_DEPTH: usize = 7;
/// The libraries through which programs reach GL.
pub(crate) const GL_LIBRARIES: [&str; 5] = [
    "libEGL.so.1",
    "libGL.so.1",
    "libOpenGL.so.0",
    "libGLESv1_CM.so.1",
    "libGLESv2.so.2",
];

/// The one through which they reach Vulkan.
pub(crate) const VULKAN_LIBRARY: &str = "libvulkan.so.1";
/// Tells glvnd which drivers there are.
pub(crate) const GL_VENDORS: &str = "__EGL_VENDOR_LIBRARY_FILENAMES";
/// In place of a list of drivers' files, this names none.
pub(crate) const NO_DRIVERS: &str = "/dev/null";

/// Which Mesa to use: the part of `--compiler` after `mesa:`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mesa {
    /// Debian's build, from the cache.
    Series(Series),
    /// The user's own install prefix or build tree.
    Folder(PathBuf),
}

impl FromStr for Mesa {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_installed = |series| {
            let builds = Cache::of_user().and_then(|cache| Installed::all(&cache));
            builds.is_ok_and(|builds| builds.iter().any(|build| build.series == series))
        };
        match (Series::named(text), Path::new(text).is_dir()) {
            (Some(series), is_folder) if !is_folder || is_installed(series) => {
                Ok(Self::Series(series))
            }
            (_, true) => Ok(Self::Folder(text.into())),
            (_, false) => Err(Error::Setup(format!(
                "`{text}` is neither a folder nor a series of Mesa, such as {}",
                Series::USUAL
            ))),
        }
    }
}

impl fmt::Display for Mesa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Series(series) => write!(f, "mesa:{series}"),
            Self::Folder(folder) => write!(f, "mesa:{}", folder.display()),
        }
    }
}

/// A build of Mesa and the C library that it runs on.
#[derive(Clone, Debug)]
pub(crate) struct Runtime {
    pub(crate) arch: Arch,
    /// The exact version where it is known, and otherwise the folder.
    pub(crate) version: String,
    /// The library of the GL driver. A user's build may have turnip without Zink.
    pub(crate) gallium: Option<PathBuf>,
    /// The library of turnip, if the build has it and the GPU is an Adreno.
    pub(crate) turnip: Option<PathBuf>,
    /// Whether it is a build of the user's own.
    pub(crate) is_own: bool,
    pub(crate) emulator: Option<PathBuf>,
    loader: PathBuf,
    library_folders: Vec<PathBuf>,
    /// Variables that keep Mesa away from the files of the machine's own Mesa.
    variables: Vec<(&'static str, PathBuf)>,
}

impl Runtime {
    pub(crate) fn find(cache: &Cache, mesa: &Mesa, driver: DriverKind) -> Result<Self> {
        match mesa {
            Mesa::Series(series) => match Installed::for_driver(cache, *series, driver)? {
                Some(installed) => Self::installed(&installed, driver),
                None => Err(Error::Setup(format!(
                    "Mesa {series} with {} is not installed; run: shadersim mesa install {series}",
                    driver.name()
                ))),
            },
            Mesa::Folder(folder) => {
                Self::in_folder(cache, &folder.canonicalize().at("open", folder)?, driver)
            }
        }
    }

    fn installed(build: &Installed, driver: DriverKind) -> Result<Self> {
        let Installed { arch, root, .. } = build;
        let variables = vec![
            (
                GL_VENDORS,
                root.join("usr/share/glvnd/egl_vendor.d/50_mesa.json"),
            ),
            ("DRIRC_CONFIGDIR", root.join("usr/share/drirc.d")),
        ];
        let folder = root.join(arch.library_folder());
        let is_gallium = |entry: &DirEntry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(b"libgallium")
        };
        let mut entries = WalkDir::new(&folder).max_depth(1).into_iter().flatten();
        let library = entries
            .find(is_gallium)
            .map_or_else(|| folder.join("libgallium.so"), DirEntry::into_path);
        let version = match &build.vulkan {
            Some((_, version)) if driver == DriverKind::Turnip => version,
            _ => &build.version,
        };
        Ok(Self {
            arch: *arch,
            version: version.clone(),
            gallium: Some(library),
            turnip: build.turnip().filter(|_| driver.is_for_adreno()),
            is_own: false,
            emulator: arch.emulator()?,
            loader: arch.loader_in(root),
            library_folders: build.library_folders(),
            variables,
        })
    }

    fn in_folder(cache: &Cache, folder: &Path, driver: DriverKind) -> Result<Self> {
        let files = final_products(folder);
        let find = |prefix: &str| {
            let has_prefix = |name: &OsStr| name.as_encoded_bytes().starts_with(prefix.as_bytes());
            files
                .iter()
                .find(|path| path.file_name().is_some_and(has_prefix))
        };
        let lacks = |what: &str, option: &str| lack(&folder.display(), what, option);

        let turnip = find(TURNIP).filter(|_| driver.is_for_adreno());
        if driver == DriverKind::Turnip && turnip.is_none() {
            return Err(lacks("turnip", "-Dvulkan-drivers=freedreno"));
        }
        let egl = find("libEGL_mesa.so.0").or_else(|| find("libEGL.so.1"));
        let any_gallium = find("libgallium");
        let gallium = egl
            .and_then(|egl| gallium_of(egl, &files).or(any_gallium))
            .filter(|gallium| driver != DriverKind::Turnip || has_zink(gallium));
        let entry = match (egl.filter(|_| gallium.is_some()), turnip) {
            (_, Some(turnip)) if driver == DriverKind::Turnip => turnip,
            (Some(entry), _) | (None, Some(entry)) => entry,
            (None, None) if any_gallium.is_some() => return Err(lacks("libEGL", "-Degl=enabled")),
            (None, None) => {
                let option = format!("-Dgallium-drivers={}", driver.name());
                return Err(lacks("libgallium", &option));
            }
        };
        let shim = driver
            .shim()
            .map(|shim| find(shim).ok_or_else(|| lacks(shim, "-Dtools=drm-shim")))
            .transpose()?;
        let arch = Arch::of_file(gallium.unwrap_or(entry))
            .ok_or_else(|| lacks("amd64 or arm64 driver", "one of those targets"))?;

        let optional = ["libgbm.so", "libglapi.so", "libGL.so", "libGLESv2.so"].map(find);
        let libraries = [gallium, egl, turnip, shim].into_iter().chain(optional);
        let mut library_folders: Vec<_> = libraries
            .filter_map(|path| Some(path?.parent()?.to_owned()))
            .collect();
        library_folders.dedup();
        let vendors = match gallium {
            Some(_) => find("50_mesa.json").cloned(),
            None => Some(NO_DRIVERS.into()),
        };
        let own_loader = arch
            .system_loader()
            .file_name()
            .and_then(|name| find(name.to_str()?));
        let runtime = Self {
            arch,
            version: folder.display().to_string(),
            gallium: gallium.cloned(),
            turnip: turnip.cloned(),
            is_own: true,
            emulator: arch.emulator()?,
            loader: own_loader
                .map_or(arch.system_loader(), PathBuf::as_path)
                .to_owned(),
            library_folders,
            variables: Vec::from_iter(vendors.map(|file| (GL_VENDORS, file))),
        };
        runtime.able_to_load(cache, entry, driver)
    }

    /// The same, with Debian's libraries from the cache if those of the machine do not serve.
    fn able_to_load(mut self, cache: &Cache, entry: &Path, driver: DriverKind) -> Result<Self> {
        let loads = |runtime: &Self| {
            runtime.can_load(entry)?;
            if driver == DriverKind::Turnip && runtime.find_library(VULKAN_LIBRARY).is_none() {
                return Err(Error::Setup(format!(
                    "{VULKAN_LIBRARY} is missing; install the package libvulkan1"
                )));
            }
            Ok(())
        };
        let Err(complaint) = loads(&self) else {
            return Ok(self);
        };
        let debian = Installed::all(cache)?
            .into_iter()
            .rfind(|installed| installed.arch == self.arch);
        if let Some(debian) = debian {
            self.loader = self.arch.loader_in(&debian.root);
            self.library_folders.extend(debian.library_folders());
            if loads(&self).is_ok() {
                return Ok(self);
            }
        }
        Err(Error::Setup(format!(
            "{} cannot be loaded on this machine: {complaint}",
            entry.display()
        )))
    }

    /// Fails unless GL programs can run on a driver of this build.
    pub(crate) fn require_gl(&self, driver: DriverKind) -> Result<()> {
        let name = match driver {
            _ if self.gallium.is_some() => return Ok(()),
            DriverKind::Turnip => "zink",
            _ => driver.name(),
        };
        let options = format!("-Dgallium-drivers={name} -Degl=enabled");
        Err(lack(&self.version, &format!("{name} for GL"), &options))
    }

    fn find_library(&self, name: &str) -> Option<PathBuf> {
        let system = Path::new("/").join(self.arch.library_folder());
        let folders = self.library_folders.iter().chain([&system]);
        folders
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    }

    fn can_load(&self, library: &Path) -> Result<()> {
        let inherited = folders_in(std::env::var_os("LD_LIBRARY_PATH"));
        tool::run(self.loader(&inherited)?.arg("--list").arg(library)).map(drop)
    }

    /// Whether the C library that goes with the loader has a version of its symbols, such as
    /// `GLIBC_2.38`.
    pub(crate) fn has_c_library(&self, version: &str) -> bool {
        let library = self
            .loader
            .canonicalize()
            .and_then(|loader| std::fs::read(loader.with_file_name("libc.so.6")));
        library.is_ok_and(|bytes| memchr::memmem::find(&bytes, version.as_bytes()).is_some())
    }

    /// A folder in which the API's libraries have their names without a version. Programs open them
    /// so, but only Debian's packages for developers have those names.
    pub(crate) fn plain_names(&self, cache: &Cache) -> Result<PathBuf> {
        let names = GL_LIBRARIES.into_iter().chain([VULKAN_LIBRARY]);
        let libraries = Vec::from_iter(names.filter_map(|name| self.find_library(name)));
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&libraries);
        cache.get_or_make(&format!("names-{digest:016x}"), |folder| {
            for library in &libraries {
                let link = folder.join(library.file_stem().unwrap_or_default());
                symlink(library, link).at("write in", folder)?;
            }
            Ok(())
        })
    }

    /// The dynamic loader, ready to be given a program that will use this Mesa. It searches Mesa's
    /// folders first.
    pub(crate) fn loader(&self, more_library_folders: &[PathBuf]) -> Result<Command> {
        let mut command = Command::new(self.emulator.as_ref().unwrap_or(&self.loader));
        if self.emulator.is_some() {
            // qemu's default processor has pointer authentication, which doubles the start-up time.
            command.args(["-cpu", "cortex-a53"]).arg(&self.loader);
        }
        let folders = self.library_folders.iter().chain(more_library_folders);
        let path = std::env::join_paths(folders).map_err(|_| {
            Error::Setup("Mesa cannot be loaded from a folder with a colon in its path".to_owned())
        })?;
        command
            .arg("--library-path")
            .arg(path)
            .envs(self.variables.iter().cloned());
        Ok(command)
    }
}

fn has_zink(gallium: &Path) -> bool {
    let bytes = std::fs::read(gallium).unwrap_or_default();
    memchr::memmem::find(&bytes, b"ZINK_DEBUG").is_some()
}

fn lack(build: &dyn fmt::Display, what: &str, option: &str) -> Error {
    Error::Setup(format!(
        "{build} has no {what}; configure Mesa with {option}"
    ))
}

/// The folders that a variable such as `LD_LIBRARY_PATH` names.
pub(crate) fn folders_in(value: Option<impl AsRef<OsStr>>) -> Vec<PathBuf> {
    let folders = value.iter().flat_map(std::env::split_paths);
    folders
        .filter(|folder| !folder.as_os_str().is_empty())
        .collect()
}

/// The `libgallium` that a `libEGL` loads. Its name has Mesa's version in it, so older ones stay
/// behind in a build tree or a prefix.
fn gallium_of<'a>(egl: &Path, files: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let bytes = std::fs::read(egl).ok()?;
    files.iter().find(|path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.starts_with(b"libgallium") && memchr::memmem::find(&bytes, name).is_some()
    })
}

/// The files below a folder, less meson's archives and its `TARGET.p` folders, which share the
/// libraries' names.
fn final_products(folder: &Path) -> Vec<PathBuf> {
    let is_final = |entry: &DirEntry| {
        entry.depth() == 0
            || !entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "a" || extension == "p")
    };
    let entries = WalkDir::new(folder)
        .max_depth(SEARCH_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_final);
    entries
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| path.is_file())
        .collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_archives_and_objects_of_a_build_tree_are_not_taken_for_libraries() {
        let tree = tempfile::tempdir().unwrap();
        let library = "targets/dri/libgallium-26.1.6.so";
        for name in [
            "auxiliary/libgallium.a",
            library,
            "targets/dri/libgallium-26.1.6.so.p/libgallium.so.symbols",
        ] {
            let path = tree.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        assert_eq!(final_products(tree.path()), [tree.path().join(library)]);
    }

    #[test]
    fn a_library_that_an_older_version_left_behind_is_passed_over() {
        let prefix = tempfile::tempdir().unwrap();
        let files = ["libgallium-26.1.6.so", "libgallium-26.2.0-devel.so"]
            .map(|name| prefix.path().join(name));
        let egl = prefix.path().join("libEGL.so.1");
        fs::write(&egl, "libc.so.6\0libgallium-26.2.0-devel.so\0").unwrap();
        assert_eq!(gallium_of(&egl, &files), Some(&files[1]));
    }
}
