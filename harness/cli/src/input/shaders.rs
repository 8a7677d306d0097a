//! The shaders in an input, one at a time, so that a log of any size takes little memory.

use std::io::{BufRead, Cursor};
use std::iter;

use shadersim::gpu::adreno::capture::Capture;
use shadersim::log::{self, LogKind};
use shadersim::{Family, Gpu};
use shadersim_glsl::ShaderTest;

use super::gpu::{self, Choice};
use super::kind::{Input, Kind};
use super::listings::{self, Read, assuming};
use super::paths::InputPath;
use super::subject::Subject;
use crate::arguments::{GpuOption, ListingOptions};
use crate::verdict::{Status, Verdict};

pub enum Item {
    Shader(Box<Subject>),
    /// GLSL, which must be compiled first, and the GPU that the command line or the file names.
    Source(ShaderTest, GpuOption),
    /// What cannot be read, or is not supported.
    Settled(Box<Verdict>),
    /// The path of a file that was found in a folder and holds no shader.
    PassedOver(String),
}

impl From<Read> for Item {
    fn from(read: Read) -> Self {
        read.map_or_else(Self::Settled, |subject| Self::Shader(Box::new(subject)))
    }
}

/// Items that have been found but not parsed, which any thread can do.
pub type Unread<'a> = Box<dyn FnOnce() -> Vec<Item> + Send + 'a>;
type Items<'a> = Box<dyn Iterator<Item = Unread<'a>> + Send + 'a>;

fn ready<'a>(read: Read) -> Unread<'a> {
    Box::new(|| vec![read.into()])
}

fn later<'a>(parse: impl FnOnce() -> Vec<Item> + Send + 'a) -> Items<'a> {
    Box::new(iter::once(Box::new(parse) as Unread))
}

fn settled<'a>(verdict: Box<Verdict>) -> Items<'a> {
    later(|| vec![Item::Settled(verdict)])
}

/// What a file holds.
pub fn items(path: InputPath, options: &ListingOptions) -> Items<'_> {
    let name = path.name();
    let input = match Input::read(path) {
        Ok(input) => input,
        Err(verdict) => return settled(verdict),
    };
    let damage = input.content.damage.as_ref().map(|why| ready(Err(input.unreadable(why))));
    let items = match input.kind {
        Kind::Test | Kind::Glsl if input.is_source() => later(move || vec![source(&input, options)]),
        Kind::Test | Kind::Glsl | Kind::Oversized => later(|| vec![Item::PassedOver(name)]),
        Kind::Assembly | Kind::MachineCode => later(move || {
            let subjects = listings::subjects(&input, options);
            if listings::is_for_us(&input, &subjects) {
                subjects.into_iter().map(Item::from).collect()
            } else {
                vec![Item::PassedOver(name)]
            }
        }),
        Kind::Log(kind) => match gpu::of_input(&input, &options.gpu) {
            Ok(choice) => at_least_one(&name, in_log(input, kind, choice, options)),
            Err(what) => settled(Box::new(Verdict::new(&name, None).concluding(Status::Unsupported, what))),
        },
        Kind::Capture => at_least_one(&name, in_capture(&name, Capture::read(&input.content))),
        Kind::Recording => at_least_one(&name, in_recording(&input)),
    };
    Box::new(items.chain(damage))
}

fn source(input: &Input, options: &ListingOptions) -> Item {
    match input.test(options.stage) {
        Ok(test) => {
            let gpu = options.gpu.or_stated_by(input, &test);
            Item::Source(test, gpu)
        }
        Err(verdict) => Item::Settled(verdict),
    }
}

/// The shaders in what the compiler under test printed.
pub fn logged_subjects(path: String, gpu: Gpu, log: impl BufRead + Send + 'static) -> impl Iterator<Item = Read> {
    log::read(gpu, log).map(move |logged| {
        let (name, shader) = logged.map_err(|error| Verdict::unreadable(&path, error))?;
        Ok(Subject::new(&path, Some(name), shader))
    })
}

fn in_log(input: Input, kind: LogKind, choice: Choice, options: &ListingOptions) -> Items<'_> {
    let choice = if kind == LogKind::Lima { (Family::Mali.into(), None) } else { choice };
    if kind != LogKind::Lima && choice.0.family() == Family::Mali {
        return settled(input.unreadable("this is a log of ir3, but the GPU is mali400"));
    }
    // A single listing with raw words may have directives too, which a dump has not.
    if kind == LogKind::Ir3Dump
        && input.content.is_whole()
        && let Some(Ok(subject)) = listings::subjects(&input, options).pop()
    {
        return later(|| vec![Ok(subject).into()]);
    }
    let path = input.path.name();
    let is_small_lima = kind == LogKind::Lima && input.content.is_whole();
    let shaders = match is_small_lima.then(|| log::unwrap_lima(&input.content.text())).flatten() {
        Some(text) => log::split(kind, choice.0, Cursor::new(text)),
        None => log::split(kind, choice.0, input.content.into_reader()),
    };
    Box::new(shaders.map(move |unread| -> Unread {
        let (path, choice) = (path.clone(), choice.clone());
        Box::new(move || {
            let read = unread().map(|logged| Subject::of_log(&path, logged));
            let read = read.map(|subject| if kind == LogKind::Ir3Dump { subject.completed(options) } else { subject });
            vec![assuming(read.map_err(|error| Verdict::unreadable(&path, error)), &choice).into()]
        })
    }))
}

/// The shaders that could be read, then a verdict for each part that could not.
fn in_capture<'a>(path: &str, capture: Capture) -> Items<'a> {
    let shaders = capture.shaders.into_iter().zip(1..).map(|((stream, shader), number)| {
        Ok(Subject::new(path, Some(format!("#{number} (stream {stream})")), shader.into()))
    });
    let passed_over = capture.passed_over.into_iter();
    let unsupported = passed_over.map(|what| Box::new(Verdict::new(path, None).concluding(Status::Unsupported, what)));
    let failures = unsupported.chain(capture.damage.map(|error| Verdict::unreadable(path, error)));
    Box::new(shaders.chain(failures.map(Err)).map(ready).collect::<Vec<_>>().into_iter())
}

fn in_recording<'a>(input: &Input) -> Items<'a> {
    let path = input.path.name();
    match input.recording().and_then(|recording| recording.shaders().map_err(|error| input.unreadable(error))) {
        Ok((shaders, fault)) => {
            let cut_short = fault.map(|fault| Err(Box::new(Verdict::new(&path, None).with_fault(&fault))));
            let shaders = shaders.into_iter().map(move |(name, shader)| Ok(Subject::new(&path, Some(name), shader)));
            Box::new(shaders.chain(cut_short).map(ready))
        }
        Err(verdict) => settled(verdict),
    }
}

/// A file that should hold shaders and holds none has not passed.
fn at_least_one<'a>(path: &str, items: Items<'a>) -> Items<'a> {
    let mut items = items.peekable();
    let none = items.peek().is_none().then(|| ready(Err(Verdict::unreadable(path, "it holds no shader"))));
    Box::new(items.chain(none))
}
