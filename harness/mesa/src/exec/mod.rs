//! Runs any program, with an emulated GPU for each of its processes that wants one.
//!
//! # The model
//!
//! Every process of the program has a small library preloaded, and can reach us on one socket.
//!
//! - Before it starts another program, it asks how (`launch`). One that may use GL starts through
//!   Mesa's loader with the bridge, and any other as it is.
//! - At its first ioctl it asks for a GPU, and gets a thread of ours for the rest of its life
//!   (`process`). That thread tells the caller of each [`Test`] as it ends.
//! - A keeper between us and the program ends whatever is left when we end (`family`).

mod family;
mod launch;
mod process;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{ExitStatus, Stdio};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread;

use byteorder::{LittleEndian, ReadBytesExt};
use rustix::net::sockopt::socket_peercred;
use rustix::process::geteuid;
use shadersim::gpu::recording::Recording;
use shadersim_backend::{Emulation, Observation};

use self::family::Family;
use self::launch::Launcher;
use crate::arch::Arch;
use crate::cache::Cache;
use crate::driver::Driver;
use crate::error::{Context, Error, Result};
use crate::helpers::Helpers;

/// The first word of a process that is about to start a program. Any other asks for a GPU.
const WANTS_LAUNCH: u32 = 0;
/// The stack of a thread that emulates.
const STACK_SIZE: usize = 32 << 20;

/// One of dEQP's cases, or else all that a process did.
#[derive(Debug)]
pub struct Test {
    /// The case's name, or the process's command line.
    pub name: String,
    /// What the test says of itself, if it is dEQP's or piglit's.
    pub claim: Option<Claim>,
    /// What the GPU saw. A process that has died has crashed here.
    pub observation: Observation,
}

/// A test's own result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// It has passed, perhaps with a warning.
    Passed,
    /// It needs something that the driver lacks.
    Skipped(String),
    /// Any other, in its own words.
    Failed(String),
}

/// Hears of the tests, on the threads of their processes.
pub trait Audience: Sync {
    /// Returns why the test must fail, if the GPU has seen a reason.
    fn judge(&self, test: Test) -> Option<String>;

    /// Takes a process's jobs, up to the end of its first test that must fail if it `has_failed`.
    fn keep(&self, recording: Recording, has_failed: bool);
}

/// A program, and how to run it.
pub struct Program<'a> {
    /// The driver that its processes get.
    pub driver: &'a Driver,
    /// How their GPUs run.
    pub emulation: &'a Emulation,
    /// Its name and its arguments.
    pub command: &'a [OsString],
    /// How many jobs may be emulated at once.
    pub jobs: usize,
    /// Whether its standard output goes to standard error.
    pub diverts_output: bool,
}

/// What the threads of one run share.
struct Server<'a> {
    program: &'a Program<'a>,
    audience: &'a dyn Audience,
    launcher: Launcher<'a>,
    /// How many more jobs may start.
    free: Mutex<usize>,
    freed: Condvar,
    /// The first thing that could not be set up.
    trouble: OnceLock<Error>,
}

impl Program<'_> {
    /// Runs it to its end, and until none of its processes uses the GPU.
    pub fn run(&self, audience: &dyn Audience) -> Result<ExitStatus> {
        let Some(gpu) = self.driver.target().gpu() else {
            return Err(Error::Setup(
                "a software driver has no GPU to emulate".to_owned(),
            ));
        };
        let helpers = Helpers::build(&Cache::of_user()?, Arch::HOST)?;
        let (listener, name) = listen().doing("make a socket")?;
        let server = Server {
            program: self,
            audience,
            launcher: Launcher::new(self.driver, gpu, &helpers, name),
            free: Mutex::new(self.jobs),
            freed: Condvar::new(),
            trouble: OnceLock::new(),
        };
        let output = if self.diverts_output {
            Stdio::from(io::stderr())
        } else {
            Stdio::inherit()
        };
        let family = Family::start(&helpers, &server.launcher, self.command, output)?;
        let status = thread::scope(|scope| {
            let server = &server;
            let listener = &listener;
            scope.spawn(move || {
                for socket in listener.incoming().map_while(io::Result::ok) {
                    let thread = thread::Builder::new().stack_size(STACK_SIZE);
                    let started =
                        thread.spawn_scoped(scope, move || server.note(server.answer(socket, gpu)));
                    server.note(started.map(drop).doing("start a thread"));
                }
            });
            let status = family.wait();
            // This ends the loop above.
            server.note(
                rustix::net::shutdown(listener, rustix::net::Shutdown::Both)
                    .doing("close a socket"),
            );
            status
        });
        match server.trouble.into_inner() {
            Some(error) => Err(error),
            None => status,
        }
    }
}

/// A socket with no file, so that nothing stays behind if we are killed. The kernel picks its name.
fn listen() -> io::Result<(UnixListener, OsString)> {
    use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, bind, socket_with};
    let socket = socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        None,
    )?;
    bind(&socket, &SocketAddrUnix::new_unnamed())?;
    rustix::net::listen(&socket, i32::MAX)?;
    let listener = UnixListener::from(socket);
    let name = listener
        .local_addr()?
        .as_abstract_name()
        .unwrap_or_default()
        .to_vec();
    Ok((listener, OsString::from_vec(name)))
}

impl Server<'_> {
    fn answer(&self, socket: UnixStream, gpu: shadersim::Gpu) -> Result<()> {
        // Such a socket has no permissions of its own.
        if !socket_peercred(&socket).is_ok_and(|peer| peer.uid == geteuid()) {
            return Ok(());
        }
        let mut socket = BufReader::new(socket);
        match socket.read_u32::<LittleEndian>() {
            Ok(WANTS_LAUNCH) => self.launcher.answer(socket),
            Ok(_) => process::serve(self, socket, gpu),
            Err(_) => Ok(()),
        }
    }

    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.trouble.get_or_init(|| error);
        }
    }

    /// Does some work once fewer than the allowed number of threads are at theirs.
    fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        let lock = || self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self
            .freed
            .wait_while(lock(), |free| *free == 0)
            .unwrap_or_else(PoisonError::into_inner) -= 1;
        let outcome = work();
        *lock() += 1;
        self.freed.notify_one();
        outcome
    }
}

/// Reads a count, and so many strings that each end in a zero.
fn read_strings(socket: &mut impl BufRead) -> io::Result<Vec<OsString>> {
    let count = socket.read_u32::<LittleEndian>()?;
    let mut strings = socket.split(0);
    let mut next = || {
        strings
            .next()
            .unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
    };
    (0..count).map(|_| next().map(OsString::from_vec)).collect()
}
