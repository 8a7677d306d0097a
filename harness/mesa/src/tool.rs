//! The machine's own programs: finding them, and running them to their end.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::error::{Context, Error, Result};

/// Looks a program up on `PATH`.
pub(crate) fn find(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The first of `names` that is on `PATH`, or an error that names the packages to install.
pub(crate) fn require(names: &[&str], packages: &'static str) -> Result<PathBuf> {
    let missing = || Error::Prerequisite {
        what: format!("the program `{}`", names[0]),
        packages,
    };
    names.iter().find_map(|name| find(name)).ok_or_else(missing)
}

/// Runs a program and returns its standard output. A failure carries what it printed.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .output()
        .doing(&format!("run {name}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Setup(format!(
            "{name} failed ({}):\n{}",
            output.status,
            complaint.trim_end()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_program_is_named_with_its_package() {
        let error = super::require(&["no-such-program"], "its-package")
            .unwrap_err()
            .to_string();
        assert_eq!(
            error,
            "the program `no-such-program` is missing; install it with: sudo apt-get install its-package"
        );
    }
}
