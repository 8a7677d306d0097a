//! Fetches Debian packages with apt, in a state of its own: no root is needed and the machine's own
//! packages are neither consulted nor changed. apt verifies every index and package against
//! Debian's keys.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::arch::Arch;
use crate::error::{Context, Error, Result};
use crate::tool;

const KEYRINGS: [&str; 2] = [
    "/usr/share/keyrings/debian-archive-keyring.gpg",
    "/usr/share/keyrings/debian-archive-keyring.pgp",
];

/// The machine's settings still apply, for the sake of proxies and credentials. These override
/// them.
const SETTINGS: &str = r#"
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
#clear APT::Default-Release;
APT::Update::Error-Mode "any";
APT::Get::AllowUnauthenticated "false";
Acquire::AllowInsecureRepositories "false";
APT::Install-Recommends "false";
Acquire::Retries "3";
// The indexes of a snapshot have expired by design. Their signatures are still checked.
Acquire::Check-Valid-Until "false";
Debug::NoLocking "true";
"#;

/// The address of a Debian archive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mirror(String);

impl Mirror {
    /// A mirror that the user names.
    pub fn new(address: &str) -> Result<Self> {
        if !address.contains(':')
            || address.contains(|c: char| c.is_whitespace() || "#[]".contains(c))
        {
            return Err(Error::Setup(format!(
                "{address:?} is not the address of a Debian mirror"
            )));
        }
        Ok(Self(address.to_owned()))
    }

    /// The mirror from which this machine's apt takes Debian itself.
    pub fn of_machine() -> Result<Self> {
        let format = "$(REPO_URI) $(RELEASE) $(COMPONENT)";
        let targets =
            tool::run(apt_get()?.args(["indextargets", "--no-release-info", "--format", format]))?;
        Self::among(&targets).ok_or_else(|| {
            Error::Setup(
                "this machine's apt names no Debian mirror; give one with --mirror".to_owned(),
            )
        })
    }

    fn among(targets: &str) -> Option<Self> {
        const RELEASES: [&str; 10] = [
            "bullseye",
            "bookworm",
            "trixie",
            "forky",
            "duke",
            "sid",
            "oldstable",
            "stable",
            "testing",
            "unstable",
        ];
        let candidates =
            targets
                .lines()
                .filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
                    [address, release, "main"] if RELEASES.contains(&release) => Some(address),
                    _ => None,
                });
        // Other vendors borrow the names of Debian's releases, but rarely its folder too.
        candidates
            .min_by_key(|address| !address.ends_with("/debian/"))
            .map(|address| Self(address.to_owned()))
    }
}

fn apt_get() -> Result<Command> {
    tool::require(&["apt-get"], "apt").map(Command::new)
}

/// Up-to-date package lists for one architecture.
pub(crate) struct Apt {
    folder: PathBuf,
    arch: Arch,
}

impl Apt {
    /// Checks that this machine has what [`Apt::update`] needs, and returns the keyring.
    pub(crate) fn prerequisites() -> Result<&'static str> {
        apt_get()?;
        tool::require(&["dpkg-deb"], "dpkg")?;
        let missing = || Error::Prerequisite {
            what: "Debian's keyring".to_owned(),
            packages: "debian-archive-keyring",
        };
        KEYRINGS
            .into_iter()
            .find(|path| Path::new(path).is_file())
            .ok_or_else(missing)
    }

    /// Downloads the lists of some suites into a new folder.
    pub(crate) fn update(
        folder: PathBuf,
        mirror: &Mirror,
        suites: &[&str],
        arch: Arch,
    ) -> Result<Self> {
        let keyring = Self::prerequisites()?;
        for part in ["lists/partial", "archives/partial", "empty"] {
            fs::create_dir_all(folder.join(part)).at("create", &folder)?;
        }
        let source = |suite| {
            format!(
                "deb [signed-by={keyring} target=Packages] {} {suite} main\n",
                mirror.0
            )
        };
        let sources: String = suites.iter().map(source).collect();
        for (name, text) in [
            ("sources.list", sources.as_str()),
            ("apt.conf", SETTINGS),
            ("status", ""),
        ] {
            fs::write(folder.join(name), text).at("write in", &folder)?;
        }
        let apt = Self { folder, arch };
        tool::run(apt.command("apt-get").arg("update"))?;
        Ok(apt)
    }

    /// Every version of a package that the suites offer, newest first.
    pub(crate) fn versions(&self, package: &str) -> Result<Vec<String>> {
        let table = tool::run(self.command("apt-cache").args(["madison", package]))?;
        Ok(table
            .lines()
            .filter_map(|row| Some(row.split('|').nth(1)?.trim().to_owned()))
            .collect())
    }

    /// Downloads packages and all that they depend on, preferring one suite.
    pub(crate) fn download_with_dependencies(
        &self,
        suite: &str,
        packages: &[String],
    ) -> Result<Vec<PathBuf>> {
        tool::run(
            self.command("apt-get")
                .args(["install", "--download-only", "--yes", "-t", suite])
                .args(packages),
        )?;
        self.downloads()
    }

    /// Downloads these packages alone.
    pub(crate) fn download(&self, packages: &[&str]) -> Result<Vec<PathBuf>> {
        tool::run(
            self.command("apt-get")
                .arg("download")
                .args(packages)
                .current_dir(self.folder.join("archives")),
        )?;
        self.downloads()
    }

    /// Deletes the lists and the downloads.
    pub(crate) fn remove(self) -> Result<()> {
        fs::remove_dir_all(&self.folder).at("remove", &self.folder)
    }

    fn downloads(&self) -> Result<Vec<PathBuf>> {
        let archives = self.folder.join("archives");
        let paths = fs::read_dir(&archives)
            .at("read", &archives)?
            .flatten()
            .map(|entry| entry.path());
        Ok(paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "deb"))
            .collect())
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.arg("-c").arg(self.folder.join("apt.conf"));
        let paths = [
            ("Dir::State", ""),
            ("Dir::State::lists", "lists"),
            ("Dir::State::status", "status"),
            ("Dir::Cache", ""),
            ("Dir::Cache::archives", "archives"),
            ("Dir::Cache::pkgcache", "pkgcache.bin"),
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "empty"),
            ("Dir::Etc::Preferences", "empty/none"),
            ("Dir::Etc::PreferencesParts", "empty"),
        ];
        for (key, path) in paths {
            let mut option = std::ffi::OsString::from(format!("{key}="));
            option.push(self.folder.join(path));
            command.arg("-o").arg(option);
        }
        for key in ["APT::Architecture", "APT::Architectures::"] {
            command.args(["-o", &format!("{key}={}", self.arch.name())]);
        }
        command
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mirror_is_debians_own_archive() {
        let targets = "http://vendor.test/apt/ stable main\n\
                       http://mirror.test/debian-security/ bookworm-security main\n\
                       http://mirror.test/debian/ bookworm main\n";
        assert_eq!(
            Mirror::among(targets),
            Some(Mirror("http://mirror.test/debian/".to_owned()))
        );
        assert_eq!(
            Mirror::among("http://mirror.test/ubuntu/ noble main\n"),
            None
        );
    }

    #[test]
    fn a_mirror_cannot_add_to_the_source_list() {
        for address in [
            "[trusted=yes] http://mirror.test",
            "http://mirror.test\ndeb x",
            "mirror",
        ] {
            assert!(Mirror::new(address).is_err(), "{address}");
        }
    }
}
