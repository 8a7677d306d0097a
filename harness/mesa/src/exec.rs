//! Runs any GL program on a driver, with its input and output left alone.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use shadersim_backend::{Emulation, Observation};

use crate::arch::Arch;
use crate::driver::Driver;
use crate::error::{Error, Result};
use crate::session::{Event, Session, Stop};
use crate::{prose, tool};

/// Runs a program until it ends, or until one of its jobs faults. Then it has no exit status.
pub fn run(
    driver: &Driver,
    program: &OsStr,
    arguments: &[OsString],
    emulation: &Emulation,
) -> Result<(Option<ExitStatus>, Observation)> {
    let mut command = driver.command(&locate(driver, program)?)?;
    command.args(arguments);
    let mut session = Session::interactive(driver, command, emulation)?;
    loop {
        let Event::Stopped(stop) = session.next(None)? else {
            continue;
        };
        let mut observation = session.take_observed();
        if let Stop::Exited(status) = stop {
            return Ok((Some(status), observation));
        }
        observation.ending = prose::of_stop(stop, &[]);
        return Ok((None, observation));
    }
}

/// Finds a program as a shell would. piglit's runners need not be on `PATH`, nor of Mesa's
/// architecture there.
fn locate(driver: &Driver, program: &OsStr) -> Result<PathBuf> {
    let bare_name = program.to_str().filter(|name| !name.contains('/'));
    let found = bare_name
        .map_or_else(|| Some(program.into()), tool::find)
        .filter(|path| path.is_file());
    let name = Path::new(program).display();
    match (found.as_deref().map(Arch::of_file), found, bare_name) {
        (Some(Some(arch)), Some(path), _) if arch == driver.arch() => Ok(Path::new(".").join(path)),
        (_, _, Some(runner)) if runner.starts_with("shader_runner") => {
            driver.piglit_program(runner)
        }
        (None, _, _) => Err(Error::Setup(format!("there is no program `{name}`"))),
        (Some(None), _, _) => Err(Error::Setup(format!(
            "`{name}` is not an ELF program; give the GL program itself, not a script that starts \
             it"
        ))),
        (Some(Some(arch)), _, _) => Err(Error::Setup(format!(
            "`{name}` is built for {}, but {} is built for {}",
            arch.name(),
            driver.description(),
            driver.arch().name()
        ))),
    }
}
