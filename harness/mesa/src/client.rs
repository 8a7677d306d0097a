//! A long-lived process that calls whatever EGL, GL or Vulkan function we name. `c/client.c` is the
//! other end.
//!
//! Calls are queued until a result is needed, so a long run of them costs one exchange.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use byteorder::{ByteOrder, LittleEndian};
use rustix::event::PollFlags;
use shadersim::gpu::Device;
use shadersim_backend::{Emulation, Ending, Observation, Structures};
use shadersim_input::log;

use crate::driver::Driver;
use crate::error::{Context, Error};
use crate::gl::{self, egl};
use crate::prose;
use crate::session::{Event, Session};

const MAX_NAME: usize = 64;
const MAX_WORDS: usize = 12;
const MAX_FLOATS: usize = 4;
const WORD_BYTES: usize = 8;

/// One argument of a call.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// An integer, an enum, or a handle that the client gave us.
    Word(u64),
    /// A `float`. No function that takes a `double` can be called.
    Float(f32),
    /// A pointer to these bytes, which a zero follows. It is valid during the call alone.
    In(&'a [u8]),
    /// A pointer to such a pointer, as `glShaderSource` takes.
    Indirect(&'a [u8]),
    /// A pointer to this many zeroed bytes, which come back in [`Reply::output`].
    Out(usize),
    /// A pointer to the first of these, which are valid during the call alone.
    Structures(&'a Structures),
    /// The same for structures that the call fills in, and that come back in [`Reply::output`].
    Exchanged(&'a Structures),
}

impl From<u64> for Argument<'_> {
    fn from(word: u64) -> Self {
        Self::Word(word)
    }
}

impl<'a> From<&'a Structures> for Argument<'a> {
    fn from(structures: &'a Structures) -> Self {
        Self::Structures(structures)
    }
}

impl From<u32> for Argument<'_> {
    fn from(word: u32) -> Self {
        Self::Word(word.into())
    }
}

impl From<i32> for Argument<'_> {
    fn from(word: i32) -> Self {
        Self::Word(i64::from(word) as u64)
    }
}

impl From<f32> for Argument<'_> {
    fn from(float: f32) -> Self {
        Self::Float(float)
    }
}

impl<'a> From<&'a str> for Argument<'a> {
    fn from(text: &'a str) -> Self {
        Self::In(text.as_bytes())
    }
}

/// A list of [`Argument`]s, from anything that converts to one.
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => { &[$($crate::client::Argument::from($argument)),*] };
}

pub(crate) use arguments;

/// What a call returned.
#[derive(Clone, Debug)]
pub struct Reply {
    /// The whole return register. Only as many bits count as the function's type has.
    pub word: u64,
    /// The bytes of every [`Argument::Out`] and [`Argument::Exchanged`], one after another.
    pub output: Vec<u8>,
}

impl Reply {
    /// The result of a function that returns 32 bits.
    pub fn result(&self) -> u32 {
        self.word as u32
    }

    /// The first 32 bits of the output.
    pub fn first_output(&self) -> u32 {
        self.output.get(..4).map_or(0, LittleEndian::read_u32)
    }

    /// The output as a C string.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(
            self.output
                .split(|&byte| byte == 0)
                .next()
                .unwrap_or_default(),
        )
        .into_owned()
    }
}

/// Stands for the [`Reply`] to a call that may not have been made yet.
#[must_use]
pub struct Ticket(u64);

/// The lines that the driver printed.
#[derive(Clone, Debug, Default)]
pub struct Printed {
    /// On standard output, where lima's listings go.
    pub output: Vec<String>,
    /// On standard error, where freedreno's listings and all complaints go.
    pub diagnostics: Vec<String>,
}

/// Why work on a client did not get to its end.
#[derive(Debug)]
pub(crate) enum Halt {
    /// This is what became of the case in hand.
    Ended(Ending),
    /// Something is wrong with the set-up.
    Failed(Error),
}

impl From<Ending> for Halt {
    fn from(ending: Ending) -> Self {
        Self::Ended(ending)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Parts what became of a case from trouble with the set-up.
pub(crate) fn ending_of(answer: Answer<()>) -> Result<Ending, Error> {
    match answer {
        Ok(()) => Ok(Ending::Finished),
        Err(Halt::Ended(ending)) => Ok(ending),
        Err(Halt::Failed(error)) => Err(error),
    }
}

/// The result of a call.
pub(crate) type Answer<T> = Result<T, Halt>;

/// A kind of context. Mesa gives the highest version that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// Desktop GL's compatibility profile.
    Desktop,
    /// GL ES 2 or later.
    Es,
}

#[derive(Clone, Copy)]
enum ReplyKind {
    None,
    Word,
    String,
}

/// The client process. It must stay on the thread that started it, with which it ends.
pub struct Client {
    session: Session,
    socket: UnixStream,
    queued: Vec<u8>,
    /// The size of the outputs of each queued call that has a [`Ticket`].
    awaited: Vec<usize>,
    /// The replies that have come and not been taken, by their tickets.
    replies: BTreeMap<u64, Reply>,
    /// How many replies have come in all.
    reply_count: u64,
    printed: Printed,
    display: u64,
    context: Option<(Api, u64)>,
    /// The `VkInstance` in which Vulkan's functions are looked up, once there is one.
    pub(crate) instance: u64,
}

impl Client {
    /// Starts a client for GL. Without `emulation`, jobs are dropped.
    pub fn start(driver: &Driver, emulation: Option<&Emulation>) -> Result<Self, Error> {
        let mut client = Self::spawn(driver, &driver.client_program()?, "gl", emulation)?;
        match client.open_display() {
            Ok(true) => Ok(client),
            Err(Halt::Failed(error)) => Err(error),
            Ok(false) | Err(Halt::Ended(_)) => Err(client.failure_to_start(driver)),
        }
    }

    /// The same for Vulkan.
    pub(crate) fn start_for_vulkan(
        driver: &Driver,
        emulation: Option<&Emulation>,
    ) -> Result<Self, Error> {
        Self::spawn(
            driver,
            &driver.vulkan_client_program()?,
            "vulkan",
            emulation,
        )
    }

    fn spawn(
        driver: &Driver,
        program: &Path,
        api: &str,
        emulation: Option<&Emulation>,
    ) -> Result<Self, Error> {
        let (socket, theirs) = UnixStream::pair().doing("make a socket")?;
        socket.set_nonblocking(true).doing("make a socket")?;
        let mut command = driver.command(program)?;
        // Games get away with this through Mesa's per-application settings, which shader-db turns
        // on too.
        command.env("allow_glsl_extension_directive_midshader", "true");
        command.arg(theirs.as_raw_fd().to_string()).arg(api);
        Ok(Self {
            session: Session::supervised(driver, command, emulation, Some(theirs.into()))?,
            socket,
            queued: Vec::new(),
            awaited: Vec::new(),
            replies: BTreeMap::new(),
            reply_count: 0,
            printed: Printed::default(),
            display: 0,
            context: None,
            instance: 0,
        })
    }

    /// The error for a driver that has given no display or device, with all that it has printed.
    pub(crate) fn failure_to_start(&self, driver: &Driver) -> Error {
        Error::Setup(format!(
            "{} does not start:\n{}",
            driver.description(),
            self.printed.diagnostics.join("\n")
        ))
    }

    fn open_display(&mut self) -> Answer<bool> {
        self.display = self
            .ask(
                "eglGetPlatformDisplay",
                arguments![egl::PLATFORM_SURFACELESS_MESA, 0, 0],
            )?
            .word;
        Ok(self
            .ask(
                "eglInitialize",
                arguments![Argument::Word(self.display), 0, 0],
            )?
            .result()
            != 0)
    }

    /// Replaces the context by a new one, which has no window.
    pub fn new_context(&mut self, api: Api) -> Answer<()> {
        let display = Argument::Word(self.display);
        if let Some((_, old)) = self.context.take() {
            self.call("eglMakeCurrent", arguments![display, 0, 0, 0]);
            self.call(
                "eglDestroyContext",
                arguments![display, Argument::Word(old)],
            );
        }
        let (name, version) = if api == Api::Es {
            (egl::OPENGL_ES_API, 2)
        } else {
            (egl::OPENGL_API, 1)
        };
        let attributes = [egl::CONTEXT_MAJOR_VERSION, version, egl::NONE]
            .map(u32::to_le_bytes)
            .concat();
        self.call("eglBindAPI", arguments![name]);
        let context = self
            .ask(
                "eglCreateContext",
                arguments![display, 0, 0, Argument::In(&attributes)],
            )?
            .word;
        if context == 0 {
            return Err(Error::Setup(format!(
                "Mesa makes no context:\n{}",
                self.printed.diagnostics.join("\n")
            ))
            .into());
        }
        self.call(
            "eglMakeCurrent",
            arguments![display, 0, 0, Argument::Word(context)],
        );
        self.context = Some((api, context));
        Ok(())
    }

    /// Makes sure that the context is of this kind, keeping the current one if it is.
    pub fn use_api(&mut self, api: Api) -> Answer<()> {
        if self.context.is_some_and(|(current, _)| current == api) {
            Ok(())
        } else {
            self.new_context(api)
        }
    }

    /// Whether the context has an extension.
    pub fn has_extension(&mut self, name: &str) -> Answer<bool> {
        Ok(self
            .ask_string("glGetString", arguments![gl::EXTENSIONS])?
            .split(' ')
            .any(|extension| extension == name))
    }

    /// Queues a call whose result is not needed.
    pub fn call(&mut self, function: &str, arguments: &[Argument]) {
        self.queue(function, arguments, ReplyKind::None);
    }

    /// Makes a call, after all that are queued, and waits for its result.
    pub fn ask(&mut self, function: &str, arguments: &[Argument]) -> Answer<Reply> {
        let ticket = self.ask_later(function, arguments);
        self.reply(ticket)
    }

    /// Queues a call whose result is not needed yet. Large inputs must not be queued behind large
    /// outputs, or each end would wait for the other to read.
    pub fn ask_later(&mut self, function: &str, arguments: &[Argument]) -> Ticket {
        let ticket = Ticket(self.reply_count + self.awaited.len() as u64);
        let output_size = self.queue(function, arguments, ReplyKind::Word);
        self.awaited.push(output_size);
        ticket
    }

    /// The result of a call. If it has not come, all calls that are queued are made.
    pub fn reply(&mut self, Ticket(number): Ticket) -> Answer<Reply> {
        if number >= self.reply_count {
            self.receive_replies()?;
        }
        let lost = || Error::Setup("Mesa's client has lost a reply".into()).into();
        self.replies.remove(&number).ok_or_else(lost)
    }

    fn receive_replies(&mut self) -> Answer<()> {
        let sizes = std::mem::take(&mut self.awaited);
        let numbers = self.reply_count..;
        self.reply_count += sizes.len() as u64;
        let bytes = self.exchange(sizes.iter().map(|size| WORD_BYTES + size).sum())?;
        let mut rest = &bytes[..];
        for (number, size) in numbers.zip(sizes) {
            let word = LittleEndian::read_u64(rest);
            let output = rest[WORD_BYTES..][..size].to_vec();
            rest = &rest[WORD_BYTES + size..];
            self.replies.insert(number, Reply { word, output });
        }
        Ok(())
    }

    /// Calls a function that returns a C string.
    pub fn ask_string(&mut self, function: &str, arguments: &[Argument]) -> Answer<String> {
        self.receive_replies()?;
        self.queue(function, arguments, ReplyKind::String);
        let length = LittleEndian::read_u64(&self.exchange(WORD_BYTES)?);
        Ok(String::from_utf8_lossy(&self.exchange(length as usize)?).into_owned())
    }

    /// Gives the driver a fresh allowance of time, and forgets what it has printed.
    pub fn begin_case(&mut self) {
        self.session.begin_case();
        self.replies.clear();
        self.printed = Printed::default();
    }

    /// The lines that the driver has printed since the last call, or since the case began.
    pub fn take_printed(&mut self) -> Printed {
        std::mem::take(&mut self.printed)
    }

    /// Whether they hold a listing of ir3's.
    pub(crate) fn has_printed_listing(&self) -> bool {
        self.printed
            .diagnostics
            .iter()
            .any(|line| log::ir3::is_heading(line))
    }

    /// The same, which stay.
    pub(crate) fn printed(&self) -> &Printed {
        &self.printed
    }

    /// What the emulator has seen since the last call.
    pub fn take_observed(&mut self) -> Observation {
        self.session.take_observed()
    }

    /// The emulated GPU, unless the driver needs none or only compiles.
    pub fn device(&mut self) -> Option<&mut Device> {
        self.session.device()
    }

    /// Appends a `struct call` and its inputs. Returns the size of its outputs.
    fn queue(&mut self, function: &str, arguments: &[Argument], reply: ReplyKind) -> usize {
        let mut words = Vec::new();
        let mut floats = Vec::new();
        let mut inputs = Vec::new();
        let mut output_size = 0;
        for &argument in arguments {
            match argument {
                Argument::Word(word) => words.push([0, word]),
                Argument::Float(float) => floats.push(float),
                Argument::In(bytes) | Argument::Indirect(bytes) => {
                    // At least one zero ends a string, and the next input stays aligned.
                    let start = inputs.len();
                    let size = (bytes.len() + 1).next_multiple_of(8);
                    inputs.extend_from_slice(bytes);
                    inputs.resize(start + size, 0);
                    words.push([
                        if matches!(argument, Argument::In(_)) {
                            1
                        } else {
                            2
                        },
                        size as u64,
                    ]);
                }
                Argument::Out(size) => {
                    output_size += size;
                    words.push([3, size as u64]);
                }
                Argument::Structures(structures) => {
                    words.push([4, append_structures(&mut inputs, structures)]);
                }
                Argument::Exchanged(structures) => {
                    output_size += structures.bytes.len();
                    words.push([5, append_structures(&mut inputs, structures)]);
                }
            }
        }
        assert!(
            function.len() < MAX_NAME && words.len() <= MAX_WORDS && floats.len() <= MAX_FLOATS,
            "{function}"
        );
        let count = words.len() as u32;
        floats.resize(MAX_FLOATS, 0.0);
        words.resize(MAX_WORDS, [0, 0]);

        self.queued
            .extend(function.bytes().chain(std::iter::repeat(0)).take(MAX_NAME));
        self.queued.extend(self.instance.to_le_bytes());
        self.queued.extend((inputs.len() as u64).to_le_bytes());
        self.queued
            .extend([reply as u32, count].into_iter().flat_map(u32::to_le_bytes));
        self.queued
            .extend(floats.into_iter().flat_map(f32::to_le_bytes));
        self.queued
            .extend(words.into_iter().flatten().flat_map(u64::to_le_bytes));
        self.queued.extend(inputs);
        output_size
    }

    /// Sends what is queued and receives `size` bytes, running the driver's jobs meanwhile.
    fn exchange(&mut self, size: usize) -> Answer<Vec<u8>> {
        let queued = std::mem::take(&mut self.queued);
        let mut reply = vec![0; size];
        // There is nearly always room. If this fails, the next attempt tells why.
        let rest = match &queued[..] {
            [] => &[],
            all => &all[self.socket.write(all).unwrap_or(0)..],
        };
        self.transfer(rest.len(), PollFlags::OUT, |socket, done| {
            socket.write(&rest[done..])
        })?;
        self.transfer(size, PollFlags::IN, |socket, done| {
            socket.read(&mut reply[done..])
        })?;
        Ok(reply)
    }

    fn transfer(
        &mut self,
        size: usize,
        direction: PollFlags,
        mut step: impl FnMut(&mut UnixStream, usize) -> io::Result<usize>,
    ) -> Answer<()> {
        let mut done = 0;
        let mut is_open = true;
        while done < size {
            match self
                .session
                .next(is_open.then(|| (self.socket.as_fd(), direction)))?
            {
                Event::Output(line) => self.printed.output.push(line),
                Event::Diagnostic(line) => self.printed.diagnostics.push(line),
                Event::Stopped(stop) => {
                    return Err(prose::of_stop(stop, &self.printed.diagnostics).into());
                }
                Event::Ready => match step(&mut self.socket, done) {
                    Ok(count @ 1..) => done += count,
                    Err(error)
                        if matches!(
                            error.kind(),
                            ErrorKind::WouldBlock | ErrorKind::Interrupted
                        ) => {}
                    // The client is going; the session will tell how.
                    Ok(0) | Err(_) => is_open = false,
                },
            }
        }
        Ok(())
    }
}

/// Writes them as `link_structures` reads them, and returns how many bytes that takes.
fn append_structures(inputs: &mut Vec<u8>, structures: &Structures) -> u64 {
    let start = inputs.len();
    let count = structures.pointers.len();
    for &word in [count].iter().chain(&structures.pointers) {
        inputs.extend((word as u64).to_le_bytes());
    }
    inputs.extend_from_slice(&structures.bytes);
    (inputs.len() - start) as u64
}
