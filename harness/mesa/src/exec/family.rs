//! The program's processes as a whole, below the keeper of `c/keeper.c`.

use std::ffi::OsString;
use std::fs;
use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use byteorder::{NativeEndian, ReadBytesExt};
use rustix::process::{Pid, Signal, kill_process};

use super::launch::Launcher;
use crate::error::{Context, Result};
use crate::helpers::Helpers;
use crate::install::TURNIP;
use crate::session::spawn;

/// Processes that the program has left behind get this long to start one that uses the GPU.
const GRACE: Duration = Duration::from_secs(1);
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct Family {
    keeper: Child,
    /// Brings the status of the program itself.
    status: PipeReader,
}

impl Family {
    pub(super) fn start(
        helpers: &Helpers,
        launcher: &Launcher<'_>,
        command: &[OsString],
        output: Stdio,
    ) -> Result<Self> {
        let (status, their_end) = io::pipe().doing("make a pipe")?;
        let mut keeper = Command::new(helpers.keeper());
        keeper
            .arg(their_end.as_raw_fd().to_string())
            .arg(launcher.first_program(&command[0])?)
            .args(&command[1..])
            .envs(launcher.first_environment())
            .stdout(output);
        let keeper = spawn(keeper, vec![their_end.into()]).doing("start the program")?;
        Ok(Self { keeper, status })
    }

    /// Waits for the program, and for those of its descendants that have loaded Mesa. Then ends
    /// the others.
    pub(super) fn wait(mut self) -> Result<ExitStatus> {
        let status = self
            .status
            .read_i32::<NativeEndian>()
            .doing("wait for the program")?;
        let mut last_use = Instant::now();
        while self
            .keeper
            .try_wait()
            .doing("wait for the program")?
            .is_none()
        {
            if uses_gpu(self.keeper.id()) {
                last_use = Instant::now();
            } else if last_use.elapsed() > GRACE {
                log::warn!("the program has left processes running, which are now ended");
                kill_process(Pid::from_child(&self.keeper), Signal::TERM)
                    .doing("end the program")?;
                self.keeper.wait().doing("wait for the program")?;
            }
            sleep(WATCH_INTERVAL);
        }
        Ok(ExitStatus::from_raw(status))
    }
}

/// Whether a process or any descendant has loaded Mesa.
fn uses_gpu(process: u32) -> bool {
    let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
    let is_mapped = |library: &str| memchr::memmem::find(&maps, library.as_bytes()).is_some();
    if is_mapped("libgallium") || is_mapped(TURNIP) {
        return true;
    }
    let mut threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    threads.any(|thread| {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children
            .split(' ')
            .filter_map(|child| child.parse().ok())
            .any(uses_gpu)
    })
}
