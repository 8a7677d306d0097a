//! One child process on one driver, and the loop that serves it: its jobs, its output and its end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Signal, set_parent_process_death_signal};
use shadersim::gpu::recording::{Recorder, Recording};
use shadersim::gpu::{Device, Image, Memory, Report};
use shadersim::{Fault, Gpu, RunOptions};

use crate::driver::{Driver, Target};
use crate::error::{Context, Result};
use crate::kernel::{Ioctl, Kernel};
use crate::watchdog::Watchdog;

/// How often the watchdog looks at a child.
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

/// What to do with the jobs that the driver submits.
#[derive(Clone, Debug, Default)]
pub struct Emulation {
    /// How shaders run.
    pub options: RunOptions,
    /// Keep a recording of the jobs.
    pub record: bool,
    /// Keep the last render target.
    pub keep_target: bool,
}

/// What the emulator saw of one case.
#[derive(Debug, Default)]
pub struct Observed {
    /// The shaders that were bound.
    pub report: Report,
    /// How many jobs were submitted.
    pub jobs: usize,
    /// The last render target, if it was asked for.
    pub target: Option<Image>,
    /// The jobs since the process began, if they were asked for.
    pub recording: Option<Recording>,
}

/// Why a child will do no more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It ended, by itself or by a signal.
    Exited(ExitStatus),
    /// It used up its time.
    TimedOut,
    /// The emulator could not finish one of its jobs.
    Fault(Fault),
}

/// What [`Session::next`] waits for.
pub(crate) enum Event {
    /// The child printed a line.
    Line(String),
    /// The socket that the caller watches is ready. All that the child printed before has been delivered.
    Ready,
    Stopped(Stop),
}

/// The emulated GPU at the other end of the bridge.
struct Bridge {
    socket: BufReader<UnixStream>,
    kernel: Kernel,
    memory: Memory,
    /// Absent when the driver is only asked to compile.
    device: Option<Device>,
    recorder: Option<Recorder>,
    keep_target: bool,
    observed: Observed,
}

impl Bridge {
    /// Also returns the two descriptors that the child must inherit.
    fn new(gpu: Gpu, origin: String, emulation: Option<&Emulation>) -> io::Result<(Self, [OwnedFd; 2])> {
        let (ours, theirs) = UnixStream::pair()?;
        let file = File::from(memfd_create("shadersim", MemfdFlags::CLOEXEC)?);
        let bridge = Self {
            socket: BufReader::new(ours),
            kernel: Kernel::new(gpu),
            memory: Memory::shared(&file)?,
            device: emulation.map(|emulation| Device::new(gpu, emulation.options.clone())),
            recorder: emulation.filter(|emulation| emulation.record).map(|_| Recorder::new(gpu, origin)).transpose()?,
            keep_target: emulation.is_some_and(|emulation| emulation.keep_target),
            observed: Observed::default(),
        };
        Ok((bridge, [theirs.into(), file.into()]))
    }

    /// Serves one ioctl. An I/O error means that the child has gone.
    fn serve(&mut self) -> io::Result<std::result::Result<(), Fault>> {
        let mut ioctl = Ioctl::read(&mut self.socket)?;
        if let (Some(job), Some(device)) = (self.kernel.serve(&mut ioctl)?, &mut self.device) {
            self.observed.jobs += 1;
            self.memory.set_buffers(&self.kernel.buffers());
            let outcome = match &mut self.recorder {
                Some(recorder) => recorder.run(device, &mut self.memory, &job),
                None => device.run(&mut self.memory, &job),
            };
            if self.keep_target {
                // Now, because the driver may free the target before the case ends.
                self.observed.target = device.last_target(&self.memory).or(self.observed.target.take());
            }
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        if ioctl.wants_reply {
            self.socket.get_mut().write_all(&ioctl.argument)?;
        }
        Ok(Ok(()))
    }
}

/// The child's standard output and error, in one pipe so that their order is kept.
struct Output {
    pipe: Option<PipeReader>,
    partial_line: Vec<u8>,
    lines: VecDeque<String>,
}

impl Output {
    fn read_some(&mut self) {
        let mut bytes = [0; 1 << 16];
        let count = self.pipe.as_mut().and_then(|pipe| pipe.read(&mut bytes).ok()).unwrap_or(0);
        self.partial_line.extend_from_slice(&bytes[..count]);
        let whole = match count {
            0 => self.partial_line.len(),
            _ => self.partial_line.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1),
        };
        self.lines.extend(String::from_utf8_lossy(&self.partial_line[..whole]).lines().map(str::to_owned));
        self.partial_line.drain(..whole);
        self.pipe.take_if(|_| count == 0);
    }
}

/// A running child. Dropping it ends the child.
pub(crate) struct Session {
    child: Child,
    bridge: Option<Bridge>,
    bridge_is_open: bool,
    output: Output,
    watchdog: Option<Watchdog>,
    /// Time spent waiting since the watchdog last looked.
    waited: Duration,
}

impl Session {
    /// Starts a child whose output is captured and whose time is limited.
    pub(crate) fn supervised(
        driver: &Driver,
        mut command: Command,
        emulation: Option<&Emulation>,
        inherited: Option<OwnedFd>,
    ) -> Result<Self> {
        let (reader, writer) = io::pipe().doing("make a pipe")?;
        command.stdin(Stdio::null()).stderr(writer.try_clone().doing("make a pipe")?).stdout(writer);
        // Ctrl-C must not reach the child, or it would count as a crash of the driver.
        command.process_group(0);
        let mut session = Self::start(driver, command, emulation, inherited.into_iter().collect())?;
        session.output.pipe = Some(reader);
        session.watchdog = Some(Watchdog::new(session.child.id(), driver.time_limit));
        Ok(session)
    }

    /// Starts a child that shares our terminal and may run for as long as it likes.
    pub(crate) fn interactive(driver: &Driver, command: Command, emulation: &Emulation) -> Result<Self> {
        Self::start(driver, command, Some(emulation), Vec::new())
    }

    fn start(
        driver: &Driver,
        mut command: Command,
        emulation: Option<&Emulation>,
        mut inherited: Vec<OwnedFd>,
    ) -> Result<Self> {
        let mut bridge = None;
        if let Target::Emulated(gpu) = driver.target() {
            let (ours, theirs) = Bridge::new(gpu, driver.description(), emulation).doing("set up the GPU's memory")?;
            let [socket, memory] = theirs.each_ref().map(AsRawFd::as_raw_fd);
            command.env("SHADERSIM_BRIDGE", format!("{socket} {memory} {}", ours.kernel.name()));
            inherited.extend(theirs);
            bridge = Some(ours);
        }
        Ok(Self {
            child: spawn(command, inherited).doing("start Mesa")?,
            bridge_is_open: bridge.is_some(),
            bridge,
            output: Output { pipe: None, partial_line: Vec::new(), lines: VecDeque::new() },
            watchdog: None,
            waited: Duration::ZERO,
        })
    }

    /// Gives the child a fresh allowance of time.
    pub(crate) fn begin_case(&mut self) {
        self.watchdog.iter_mut().for_each(Watchdog::restart);
    }

    /// What the emulator has seen since the last call.
    pub(crate) fn take_observed(&mut self) -> Observed {
        let Some(bridge) = &mut self.bridge else { return Observed::default() };
        Observed {
            report: bridge.device.as_mut().map(Device::take_report).unwrap_or_default(),
            recording: bridge.recorder.take().and_then(Recorder::finish),
            ..std::mem::take(&mut bridge.observed)
        }
    }

    /// The emulated GPU, unless the driver needs none or only compiles.
    pub(crate) fn device(&mut self) -> Option<&mut Device> {
        self.bridge.as_mut()?.device.as_mut()
    }

    /// Runs the child's jobs until something happens that the caller must hear of.
    pub(crate) fn next(&mut self, watched: Option<(BorrowedFd<'_>, PollFlags)>) -> Result<Event> {
        loop {
            if let Some(line) = self.output.lines.pop_front() {
                return Ok(Event::Line(line));
            }
            if self.waited >= WATCH_INTERVAL {
                let waited = std::mem::take(&mut self.waited);
                if self.watchdog.as_mut().is_some_and(|watchdog| watchdog.has_expired(waited)) {
                    return Ok(Event::Stopped(Stop::TimedOut));
                }
            }
            if !self.bridge_is_open && self.output.pipe.is_none() {
                return Ok(Event::Stopped(Stop::Exited(self.child.wait().doing("wait for Mesa")?)));
            }
            // Output goes first, so that a job counts for the case that was announced before it.
            match self.wait(watched).doing("wait for Mesa")? {
                [true, _, _] => self.output.read_some(),
                [_, true, _] => match self.bridge.as_mut().map(Bridge::serve) {
                    Some(Ok(Ok(()))) => {}
                    Some(Ok(Err(fault))) => return Ok(Event::Stopped(Stop::Fault(fault))),
                    Some(Err(_)) | None => self.close_bridge(),
                },
                [_, _, true] => return Ok(Event::Ready),
                _ => {}
            }
        }
    }

    /// Whether the output, the bridge and the caller's socket are ready.
    fn wait(&mut self, watched: Option<(BorrowedFd<'_>, PollFlags)>) -> io::Result<[bool; 3]> {
        let socket = self.bridge.as_ref().filter(|_| self.bridge_is_open).map(|bridge| &bridge.socket);
        let is_buffered = socket.is_some_and(|socket| !socket.buffer().is_empty());
        let sources = [
            self.output.pipe.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            socket.map(|socket| (socket.get_ref().as_fd(), PollFlags::IN)),
            watched,
        ];
        let mut fds: Vec<_> =
            sources.iter().flatten().map(|&(fd, flags)| PollFd::from_borrowed_fd(fd, flags)).collect();
        let timeout = if is_buffered { Duration::ZERO } else { WATCH_INTERVAL };
        let start = Instant::now();
        match poll(&mut fds, Timespec::try_from(timeout).ok().as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        self.waited += start.elapsed();
        let mut ready = fds.iter().map(|fd| !fd.revents().is_empty());
        let [output, bridge, watched] = sources.map(|source| source.is_some() && ready.next() == Some(true));
        Ok([output, bridge || is_buffered, watched])
    }

    /// A child that is still waiting for a reply ends when it finds the bridge closed.
    fn close_bridge(&mut self) {
        self.bridge_is_open = false;
        if let Some(bridge) = &mut self.bridge {
            bridge.socket.consume(bridge.socket.buffer().len());
            let _ = bridge.socket.get_ref().shutdown(std::net::Shutdown::Both);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Both fail only if the child has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Starts a child that inherits these descriptors and cannot outlive the calling thread.
#[allow(unsafe_code)]
fn spawn(mut command: Command, inherited: Vec<OwnedFd>) -> io::Result<Child> {
    // Clearing the flag before the fork would leak the descriptors into the children of other threads.
    let prepare = move || {
        inherited.iter().try_for_each(|fd| fcntl_setfd(fd, FdFlags::empty()))?;
        Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
    };
    // SAFETY: between fork and exec the closure makes only plain system calls; it neither allocates nor locks.
    unsafe { command.pre_exec(prepare) }.spawn()
}
