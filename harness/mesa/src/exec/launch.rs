//! Decides how each program starts that a process names to `c/launch.c`.
//!
//! Mesa may need another C library than the machine's, or another processor. So a program that may
//! use GL or Vulkan starts through Mesa's own loader. All others start as they are, and lose the
//! machine's own drivers, so that nothing can render unchecked.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{env, fs, iter};

use memchr::memmem;
use rustix::fs::{Access, Mode, access};
use shadersim::Gpu;

use super::read_strings;
use crate::arch::Arch;
use crate::driver::{Driver, VULKAN_DRIVERS};
use crate::error::{Error, Result};
use crate::helpers::{Helpers, LAUNCH};
use crate::runtime::{GL_LIBRARIES, GL_VENDORS, NO_DRIVERS, VULKAN_LIBRARY, folders_in};
use crate::{kernel, tool};

type Environment = BTreeMap<OsString, OsString>;

/// A program, the time when it was written, and the folders of its libraries.
type Examined = (PathBuf, Option<SystemTime>, Vec<PathBuf>);

/// What a process is told. `c/launch.c` has the same numbers.
#[derive(Clone, Copy)]
enum Answer {
    Kept,
    Wrapped,
    Refused,
}

/// What a program has to do with the GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    None,
    /// It can open libraries while it runs, as an interpreter does.
    Possible,
    /// It links to GL, or is for another processor.
    Certain,
    /// It links to Vulkan and not to GL.
    Vulkan,
}

struct Start {
    file: OsString,
    arguments: Vec<OsString>,
    environment: Environment,
}

pub(super) struct Launcher<'a> {
    driver: &'a Driver,
    gpu: Gpu,
    /// For the machine's own architecture.
    helpers: &'a Helpers,
    server: OsString,
    needs: Mutex<HashMap<Examined, Need>>,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(
        driver: &'a Driver,
        gpu: Gpu,
        helpers: &'a Helpers,
        server: OsString,
    ) -> Self {
        Self {
            driver,
            gpu,
            helpers,
            server,
            needs: Mutex::default(),
        }
    }

    /// Finds the user's program as a shell would. piglit's runners need not be on `PATH`, nor of
    /// Mesa's architecture there.
    pub(super) fn first_program(&self, program: &OsStr) -> Result<OsString> {
        let found = search(
            program,
            Path::new(""),
            &env::var_os("PATH").unwrap_or_default(),
        );
        let fits = found.as_deref().and_then(Arch::of_file) == Some(self.driver.arch());
        let name = Path::new(program).display();
        match (program.to_str(), found) {
            (Some(runner), _)
                if !fits && runner.starts_with("shader_runner") && !runner.contains('/') =>
            {
                Ok(self.driver.piglit_program(runner)?.into())
            }
            (_, Some(_)) => Ok(program.to_owned()),
            _ if Path::new(program).is_file() && !program.as_bytes().contains(&b'/') => {
                Err(Error::Setup(format!(
                    "there is no program `{name}` on PATH; try `./{name}`"
                )))
            }
            _ if Path::new(program).is_file() => {
                Err(Error::Setup(format!("`{name}` is not executable")))
            }
            _ => Err(Error::Setup(format!("there is no program `{name}`"))),
        }
    }

    /// Ours, with piglit's runners at the end of `PATH` for the sake of scripts.
    pub(super) fn first_environment(&self) -> Environment {
        let mut environment = Environment::from_iter(env::vars_os());
        let runner = self.driver.piglit_program("shader_runner").ok();
        if let Some(folder) = runner.as_deref().and_then(Path::parent) {
            add_to_list(&mut environment, "PATH", folder.as_os_str());
        }
        self.follow(&mut environment);
        environment
    }

    /// Sees to it that the new process asks us too, even if its parent has cleared its variables.
    fn follow(&self, environment: &mut Environment) {
        // A bare name, so that a process under qemu finds the build for its own architecture.
        add_to_list(environment, "LD_PRELOAD", LAUNCH.as_ref());
        add_to_list(
            environment,
            "LD_LIBRARY_PATH",
            self.helpers.folder.as_os_str(),
        );
        environment.insert("SHADERSIM_SERVER".into(), self.server.clone());
        for name in VULKAN_DRIVERS.into_iter().chain([GL_VENDORS]) {
            environment.insert(name.into(), NO_DRIVERS.into());
        }
    }

    /// Answers one process. It is no error if that has ended meanwhile.
    pub(super) fn answer(&self, mut socket: BufReader<UnixStream>) -> Result<()> {
        let Ok((mut start, program)) = Start::read(&mut socket) else {
            return Ok(());
        };
        self.follow(&mut start.environment);
        let answer = match program {
            Some(program) => self.decide(&program, &mut start),
            None => Ok(Answer::Kept),
        };
        let reply = start.encode(*answer.as_ref().unwrap_or(&Answer::Refused));
        let _ = socket.get_mut().write_all(&reply);
        answer.map(drop)
    }

    fn decide(&self, program: &Path, start: &mut Start) -> Result<Answer> {
        // A script's interpreter asks for itself, once the kernel has started it.
        let Some(arch) = Arch::of_file(program) else {
            return Ok(Answer::Kept);
        };
        let folders = folders_in(start.environment.get(OsStr::new("LD_LIBRARY_PATH")));
        let need = if arch == Arch::HOST {
            self.need_of(program, &folders)
        } else {
            Need::Certain
        };
        if need == Need::Vulkan {
            self.driver.require_vulkan()?;
        }
        match need {
            Need::None => Ok(Answer::Kept),
            _ if arch == self.driver.arch() => {
                self.wrap(program, &folders, start)?;
                Ok(Answer::Wrapped)
            }
            Need::Possible => Ok(Answer::Kept),
            Need::Certain | Need::Vulkan => Err(Error::Setup(format!(
                "`{}` is built for {}, but {} is built for {}",
                program.display(),
                arch.name(),
                self.driver.description(),
                self.driver.arch().name()
            ))),
        }
    }

    fn wrap(&self, program: &Path, folders: &[PathBuf], start: &mut Start) -> Result<()> {
        let mut loader = self.driver.bridged_loader(program, folders)?;
        loader.env("SHADERSIM_BRIDGE", kernel::name(self.gpu));
        if let [name, ..] = &start.arguments[..] {
            loader.arg("--argv0").arg(name);
        }
        loader.arg(program).args(start.arguments.iter().skip(1));

        start.environment.remove(OsStr::new(GL_VENDORS));
        for (name, value) in loader.get_envs() {
            let own = start.environment.remove(name);
            let list =
                own.and_then(|own| self.driver.completed_list(name.to_str()?, own.to_str()?));
            if let Some(value) = list.map(OsString::from).or(value.map(OsString::from)) {
                start.environment.insert(name.to_owned(), value);
            }
        }
        start.file = loader.get_program().to_owned();
        start.arguments = iter::once(loader.get_program())
            .chain(loader.get_args())
            .map(OsString::from)
            .collect();
        Ok(())
    }

    fn need_of(&self, program: &Path, folders: &[PathBuf]) -> Need {
        let Ok(metadata) = program.metadata() else {
            return Need::None;
        };
        // The loader would run it without its privileges.
        if Mode::from_raw_mode(metadata.mode()).intersects(Mode::SUID | Mode::SGID) {
            return Need::None;
        }
        let key = (
            program.to_owned(),
            metadata.modified().ok(),
            folders.to_vec(),
        );
        let mut needs = self.needs.lock().unwrap_or_else(PoisonError::into_inner);
        *needs
            .entry(key)
            .or_insert_with(|| self.examine(program, folders))
    }

    fn examine(&self, program: &Path, folders: &[PathBuf]) -> Need {
        let mentions = |file: &Path, words: &[&str]| {
            let bytes = fs::read(file).unwrap_or_default();
            words
                .iter()
                .any(|word| memmem::find(&bytes, word.as_bytes()).is_some())
        };
        let loader = match self.driver.loader(program, folders) {
            Ok(loader) if self.driver.arch() == Arch::HOST => Some(loader),
            _ => None,
        };
        let mut loader = loader.unwrap_or_else(|| Command::new(Arch::HOST.system_loader()));
        let Ok(listing) = tool::run(loader.arg("--list").arg(program)) else {
            // If a program for the GPU cannot be loaded, the loader will say why.
            let is_dynamic = mentions(program, &["/ld-linux"]);
            return linked_need(|library| is_dynamic && mentions(program, &[library]));
        };
        let need = linked_need(|library| listing.contains(library));
        if need != Need::None {
            return need;
        }
        // A line reads `NAME => PATH (ADDRESS)`. The C library has `dlopen` but does not use it so.
        let libraries = listing.lines().filter_map(|line| {
            let (name, rest) = line.trim().split_once(" => ")?;
            let is_c_library = name.starts_with("libc.so") || name.contains("ld-linux");
            (!is_c_library).then_some(Path::new(rest.rsplit_once(" (")?.0))
        });
        if iter::once(program)
            .chain(libraries)
            .any(|file| mentions(file, &["\0dlopen\0"]))
        {
            Need::Possible
        } else {
            Need::None
        }
    }
}

fn linked_need(links_to: impl Fn(&str) -> bool) -> Need {
    if GL_LIBRARIES.into_iter().any(&links_to) {
        Need::Certain
    } else if links_to(VULKAN_LIBRARY) {
        Need::Vulkan
    } else {
        Need::None
    }
}

impl Start {
    /// Also returns the file that would run, if there is one.
    fn read(socket: &mut BufReader<UnixStream>) -> io::Result<(Self, Option<PathBuf>)> {
        let place: std::result::Result<[OsString; 3], _> = read_strings(socket)?.try_into();
        let [file, folder, path] = place.map_err(|_| io::ErrorKind::InvalidData)?;
        let arguments = read_strings(socket)?;
        let mut environment = Environment::new();
        for variable in read_strings(socket)? {
            let mut parts = variable
                .as_bytes()
                .splitn(2, |&byte| byte == b'=')
                .map(OsStr::from_bytes);
            if let (Some(name), Some(value)) = (parts.next(), parts.next()) {
                environment
                    .entry(name.to_owned())
                    .or_insert(value.to_owned());
            }
        }
        let program = search(&file, folder.as_ref(), &path);
        Ok((
            Self {
                file,
                arguments,
                environment,
            },
            program,
        ))
    }

    fn encode(&self, answer: Answer) -> Vec<u8> {
        let variables = self
            .environment
            .iter()
            .map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'='));
        let words = iter::once(&self.file).chain(&self.arguments);
        let mut text = Vec::new();
        for string in words.map(|word| word.as_bytes().to_vec()).chain(variables) {
            text.extend(string);
            text.push(0);
        }
        let header = [
            answer as usize,
            self.arguments.len(),
            self.environment.len(),
            text.len(),
        ];
        let header = header
            .into_iter()
            .flat_map(|word| (word as u32).to_le_bytes());
        header.chain(text).collect()
    }
}

/// The executable file that a name stands for, in a process with this working folder and `PATH`.
fn search(name: &OsStr, folder: &Path, path: &OsStr) -> Option<PathBuf> {
    let path = if name.as_bytes().contains(&b'/') {
        OsStr::new("")
    } else {
        path
    };
    let mut candidates = env::split_paths(path).map(|entry| folder.join(entry).join(name));
    candidates.find(|file| file.is_file() && access(file, Access::EXEC_OK).is_ok())
}

/// Adds an entry to the end of a variable that lists them between colons, unless it is there.
fn add_to_list(environment: &mut Environment, name: &str, entry: &OsStr) {
    let list = environment.entry(name.into()).or_default();
    if !env::split_paths(list).any(|present| present == entry) {
        if !list.is_empty() {
            list.push(":");
        }
        list.push(entry);
    }
}
