//! Unpacks Debian's Mesa and piglit into the cache.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::apt::{Apt, Mirror};
use crate::arch::Arch;
use crate::cache::Cache;
use crate::error::{Context, Error, Result};
use crate::helpers::Helpers;
use crate::series::{DriverKind, Series};
use crate::tool;

/// Where a series is looked for, from the most settled suite on. Each suite has those that it
/// builds on after it. These names move on with Debian's releases.
const SUITES: [&[&str]; 7] = [
    &["stable"],
    &["stable-backports", "stable"],
    &["testing"],
    &["unstable"],
    &["oldstable"],
    &["oldstable-backports", "oldstable"],
    &["experimental", "unstable"],
];

/// These come from Mesa's source and must be of one version.
const MESA_PACKAGES: [&str; 4] = [
    "libegl-mesa0",
    "mesa-libgallium",
    "libgbm1",
    "mesa-drm-shim",
];
/// The GL dispatch libraries, and what `shader_runner` links to.
const CLIENT_PACKAGES: [&str; 6] = [
    "libegl1",
    "libgl1",
    "libgles2",
    "libwaffle-1-0",
    "libxkbcommon0",
    "libxcb-dri2-0",
];

/// turnip and lavapipe, and the loader. They have a cache entry of their own, which holds only what
/// that of the GL drivers lacks.
const VULKAN_DRIVERS: &str = "mesa-vulkan-drivers";
const VULKAN_LOADER: &str = "libvulkan1";
/// The file of turnip.
pub(crate) const TURNIP: &str = "libvulkan_freedreno.so";

/// The piglit whose tests the docs' figures, and the lists of tests that pass on real boards, are
/// for. Its runner also serves a user's own Mesa on a machine whose C library is too old for the
/// newer one.
const OLDER_PIGLIT: Piglit = Piglit {
    suite: "bookworm",
    libraries: &["libwaffle-1-0", "libxkbcommon0", "libxcb-dri2-0"],
};
/// The piglit whose runner knows the commands of today's tests.
const NEWER_PIGLIT: Piglit = Piglit {
    suite: "trixie",
    libraries: &[
        "libwaffle-1-0",
        "libxkbcommon0",
        "libxcb-dri2-0",
        "libvulkan1",
        "libwayland-egl1",
    ],
};

/// The version of the C library that the newer runner needs.
pub(crate) const NEWER_PIGLIT_NEEDS: &str = "GLIBC_2.38";

struct Piglit {
    suite: &'static str,
    /// Those that a machine with its own Mesa build may still lack.
    libraries: &'static [&'static str],
}

impl Piglit {
    fn cache_entry(&self, arch: Arch) -> String {
        format!("piglit-{}-{}", self.suite, arch.name())
    }
}

const MANIFEST: &str = "shadersim.json";
const MANIFEST_FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    version: String,
}

/// One build of Mesa in the cache.
#[derive(Clone, Debug)]
pub struct Installed {
    /// Its series.
    pub series: Series,
    /// What it was built for.
    pub arch: Arch,
    /// Debian's exact version.
    pub version: String,
    /// The root of its unpacked packages.
    pub root: PathBuf,
    /// The root of the Vulkan packages, and their exact version, if they are installed.
    pub vulkan: Option<(PathBuf, String)>,
}

impl Installed {
    /// The build of a series for one architecture, if the cache has it.
    pub fn find(cache: &Cache, series: Series, arch: Arch) -> Result<Option<Self>> {
        let root = cache.path(&series.cache_entry(arch));
        let Some(version) = version_in(&root, series)? else {
            return Ok(None);
        };
        let vulkan = cache.path(&series.vulkan_cache_entry(arch));
        Ok(Some(Self {
            series,
            arch,
            version,
            root,
            vulkan: version_in(&vulkan, series)?.map(|version| (vulkan, version)),
        }))
    }

    /// Every build in the cache, from the oldest series on.
    pub fn all(cache: &Cache) -> Result<Vec<Self>> {
        let entries = fs::read_dir(cache.path("")).into_iter().flatten().flatten();
        let series =
            entries.filter_map(|entry| Series::of_cache_entry(entry.file_name().to_str()?));
        let builds = BTreeSet::from_iter(series)
            .into_iter()
            .flat_map(|series| Arch::ALL.map(|arch| Self::find(cache, series, arch)));
        builds.filter_map(Result::transpose).collect()
    }

    /// The build of a series that serves a driver: the machine's own kind, unless Debian leaves the
    /// driver out of that.
    pub fn for_driver(cache: &Cache, series: Series, driver: DriverKind) -> Result<Option<Self>> {
        for arch in [Arch::HOST, Arch::Arm64] {
            if let Some(build) = Self::find(cache, series, arch)?.filter(|build| build.has(driver))
            {
                return Ok(Some(build));
            }
        }
        Ok(None)
    }

    fn has(&self, driver: DriverKind) -> bool {
        let folder = self.root.join(self.arch.library_folder());
        let has_shim = driver
            .shim()
            .map_or(self.arch == Arch::HOST, |shim| folder.join(shim).exists());
        has_shim && (driver != DriverKind::Turnip || self.turnip().is_some())
    }

    /// The folders of its libraries.
    pub(crate) fn library_folders(&self) -> Vec<PathBuf> {
        let vulkan = self.vulkan.as_ref().map(|(root, _)| root);
        let roots = [&self.root].into_iter().chain(vulkan);
        Vec::from_iter(roots.map(|root| root.join(self.arch.library_folder())))
    }

    /// A command that runs a Vulkan program on lavapipe, Mesa's software driver, if that is
    /// installed. The program and the build must be for this machine's processor.
    pub fn on_lavapipe(&self, program: &Path) -> Option<Command> {
        let (root, _) = self.vulkan.as_ref()?;
        let manifest = root.join("usr/share/vulkan/icd.d/lvp_icd.json");
        let mut command = Command::new(self.arch.loader_in(&self.root));
        command
            .arg("--library-path")
            .arg(std::env::join_paths(self.library_folders()).ok()?)
            .arg(program)
            .envs(crate::driver::VULKAN_DRIVERS.map(|name| (name, &manifest)))
            .env("MESA_SHADER_CACHE_DISABLE", "true");
        Some(command)
    }

    /// The file of turnip, if it is installed.
    pub(crate) fn turnip(&self) -> Option<PathBuf> {
        let (root, _) = self.vulkan.as_ref()?;
        Some(root.join(self.arch.library_folder()).join(TURNIP)).filter(|file| file.exists())
    }
}

/// The version that an entry's manifest gives, if the entry is there.
fn version_in(root: &Path, series: Series) -> Result<Option<String>> {
    if !root.is_dir() {
        return Ok(None);
    }
    let manifest = fs::read(root.join(MANIFEST))
        .ok()
        .and_then(|text| serde_json::from_slice(&text).ok());
    match manifest {
        Some(Manifest {
            format: MANIFEST_FORMAT,
            version,
        }) => Ok(Some(version)),
        _ => Err(Error::Setup(format!(
            "{} is damaged; delete it and install Mesa {series} again",
            root.display()
        ))),
    }
}

fn write_manifest(root: &Path, version: String) -> Result<()> {
    let manifest = serde_json::to_vec(&Manifest {
        format: MANIFEST_FORMAT,
        version,
    });
    fs::write(root.join(MANIFEST), manifest.doing("write the manifest")?).at("write in", root)
}

/// The roots of the piglit packages in the cache, whether or not they are there. The newer comes
/// first.
pub(crate) fn piglit_roots(cache: &Cache, arch: Arch) -> [PathBuf; 2] {
    [NEWER_PIGLIT, OLDER_PIGLIT].map(|piglit| cache.path(&piglit.cache_entry(arch)))
}

/// The folder in the cache that holds piglit's `tests` and `generated_tests`.
pub fn piglit_tests(cache: &Cache) -> Option<PathBuf> {
    let folders = Arch::ALL.map(|arch| {
        cache
            .path(&OLDER_PIGLIT.cache_entry(arch))
            .join(arch.library_folder())
            .join("piglit")
    });
    folders
        .into_iter()
        .find(|folder| folder.join("tests").is_dir())
}

/// Installs what a series needs to run one driver. What is already there is kept.
///
/// `mirror` is asked only when something must be downloaded, and `progress` hears of each slow
/// step.
pub fn install(
    cache: &Cache,
    series: Series,
    driver: DriverKind,
    mirror: &dyn Fn() -> Result<Mirror>,
    progress: &dyn Fn(&str),
) -> Result<Installed> {
    if driver == DriverKind::Turnip {
        let gl = install(cache, series, DriverKind::Freedreno, mirror, progress)?;
        cache.get_or_make(&series.vulkan_cache_entry(gl.arch), |root| {
            progress(&format!(
                "fetching the Vulkan drivers of Mesa {series} for {}",
                gl.arch.name()
            ));
            unpack_vulkan(root, &gl, &mirror()?)
        })?;
        return Ok(Installed::find(cache, series, gl.arch)?.unwrap_or(gl));
    }
    let fetch = |arch: Arch| {
        // The quick checks come before the downloads.
        arch.emulator()?;
        Helpers::build(cache, arch)?;
        cache.get_or_make(&series.cache_entry(arch), |root| {
            progress(&format!("fetching Mesa {series} for {}", arch.name()));
            unpack_mesa(root, series, arch, &mirror()?)
        })?;
        Installed::for_driver(cache, series, driver)
    };
    let build = match fetch(Arch::HOST)? {
        Some(build) => Some(build),
        None => fetch(Arch::Arm64)?,
    };
    let build = build.ok_or_else(|| {
        Error::Setup(format!(
            "Debian's Mesa {series} has no drm-shim for {}",
            driver.name()
        ))
    })?;
    let arch = build.arch;
    for (piglit, with_tests) in [
        (OLDER_PIGLIT, piglit_tests(cache).is_none()),
        (NEWER_PIGLIT, false),
    ] {
        cache.get_or_make(&piglit.cache_entry(arch), |root| {
            progress(&format!(
                "fetching {}'s piglit for {}",
                piglit.suite,
                arch.name()
            ));
            unpack_piglit(root, &piglit, arch, &mirror()?, with_tests)
        })?;
    }
    Ok(build)
}

/// The lists of the first suite that has a series, with the suite's name and the exact version.
fn find_suite(
    root: &Path,
    series: Series,
    arch: Arch,
    mirror: &Mirror,
) -> Result<(Apt, &'static str, String)> {
    let mut offered = BTreeSet::new();
    let mut failures = Vec::new();
    for suites in SUITES {
        let apt = match Apt::update(root.join("apt"), mirror, suites, arch) {
            Ok(apt) => apt,
            Err(error @ Error::Setup(_)) => {
                failures.push((suites[0], error));
                continue;
            }
            Err(error) => return Err(error),
        };
        let versions = apt.versions("mesa-libgallium")?;
        if let Some(version) = versions.iter().find(|version| series.includes(version)) {
            return Ok((apt, suites[0], version.clone()));
        }
        offered.extend(versions);
    }
    let mut message = match Vec::from_iter(offered).join(", ") {
        none if none.is_empty() => format!("this mirror has no Mesa {series}"),
        offered => format!(
            "this mirror has Mesa {offered}, but not {series}; give --mirror a snapshot of Debian's archive that has it"
        ),
    };
    if let Some((_, error)) = failures.first() {
        let suites = Vec::from_iter(failures.iter().map(|(suite, _)| *suite)).join(", ");
        message += &format!("\nThe lists of {suites} could not be read: {error}");
    }
    Err(Error::Setup(message))
}

fn unpack_mesa(root: &Path, series: Series, arch: Arch, mirror: &Mirror) -> Result<()> {
    let (apt, suite, version) = find_suite(root, series, arch, mirror)?;
    let mut packages = MESA_PACKAGES
        .map(|package| format!("{package}={version}"))
        .to_vec();
    packages.extend(CLIENT_PACKAGES.map(str::to_owned));
    for package in apt.download_with_dependencies(suite, &packages)? {
        unpack(&package, root, &[])?;
    }
    apt.remove()?;
    write_manifest(root, version)
}

fn unpack_vulkan(root: &Path, gl: &Installed, mirror: &Mirror) -> Result<()> {
    let (apt, suite, version) = find_suite(root, gl.series, gl.arch, mirror)?;
    let packages = [format!("{VULKAN_DRIVERS}={version}"), VULKAN_LOADER.into()];
    for package in apt.download_with_dependencies(suite, &packages)? {
        let file = package.file_name().unwrap_or_default().to_string_lossy();
        let name = file.split('_').next().unwrap_or_default();
        // Every package has such a folder, or a link of that name.
        let is_there = gl.root.join("usr/share/doc").join(name).symlink_metadata();
        let is_library = name.starts_with("lib") && !name.starts_with("libpython");
        if name == VULKAN_DRIVERS || is_library && is_there.is_err() {
            unpack(&package, root, &[])?;
        }
    }
    apt.remove()?;
    write_manifest(root, version)
}

fn unpack_piglit(
    root: &Path,
    piglit: &Piglit,
    arch: Arch,
    mirror: &Mirror,
    with_tests: bool,
) -> Result<()> {
    // All of piglit is 2.1 GB, of which 1.8 GB are tests of 64-bit vertex attributes.
    let mut members = vec![
        "--wildcards",
        "--exclude=*/vs_in/*",
        "*/bin/shader_runner*",
        "*/lib/libpiglitutil*",
    ];
    if with_tests {
        members.push("*.shader_test");
    }

    let apt = Apt::update(root.join("apt"), mirror, &[piglit.suite], arch)?;
    for package in apt.download(&[&["piglit"], piglit.libraries].concat())? {
        let is_piglit = package
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with("piglit_"));
        unpack(&package, root, if is_piglit { &members } else { &[] })?;
    }
    apt.remove()
}

/// Unpacks the members of a package that tar's arguments select.
fn unpack(package: &Path, root: &Path, selection: &[&str]) -> Result<()> {
    let mut reader = Command::new("dpkg-deb");
    reader
        .arg("--fsys-tarfile")
        .arg(package)
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut reader = reader.spawn().doing("run dpkg-deb")?;
    let mut writer = Command::new(tool::require(&["tar"], "tar")?);
    writer
        .args(["--extract", "--no-same-owner"])
        .args(selection)
        .current_dir(root);
    let written = writer
        .stdin(reader.stdout.take().map_or(Stdio::null(), Stdio::from))
        .status();
    // Closes our end of the pipe, so that dpkg-deb cannot wait for a tar that failed.
    drop(writer);
    let read = reader.wait().doing("run dpkg-deb")?;
    if !(written.doing("run tar")?.success() && read.success()) {
        return Err(Error::Setup(format!("cannot unpack {}", package.display())));
    }
    Ok(())
}
