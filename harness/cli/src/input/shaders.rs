//! The shaders in an input, one at a time, so that a log of any size takes little memory.

use std::io::{BufRead, Cursor};
use std::iter;

use shadersim::gpu::adreno::capture::Capture;
use shadersim::log::{self, LogKind};
use shadersim::{Family, Gpu};
use shadersim_glsl::ShaderTest;

use super::gpu;
use super::kind::{Input, Kind};
use super::paths::InputPath;
use super::subject::Subject;
use crate::arguments::ListingOptions;
use crate::verdict::{Status, Verdict};

/// A file with one of these in a folder is meant for us, even if it cannot be read.
const OUR_EXTENSIONS: [&str; 3] = ["asm", "bin", "rd"];
/// A log is passed over in a folder if it holds no shader, unless this shows that it was meant to.
const SIGN_OF_NIR: &str = "shader: MESA_SHADER_";

pub enum Item {
    Shader(Box<Subject>),
    /// GLSL, which must be compiled first.
    Source(ShaderTest),
    /// What cannot be read, or is not supported.
    Settled(Box<Verdict>),
}

type Read = Result<Subject, Box<Verdict>>;

impl From<Read> for Item {
    fn from(read: Read) -> Self {
        read.map_or_else(Self::Settled, |subject| Self::Shader(Box::new(subject)))
    }
}

/// An item that has been found but not parsed, which any thread can do. It may turn out to be nothing for us.
pub type Unread<'a> = Box<dyn FnOnce() -> Option<Item> + Send + 'a>;
type Items<'a> = Box<dyn Iterator<Item = Unread<'a>> + Send + 'a>;

fn ready<'a>(read: Read) -> Unread<'a> {
    Box::new(|| Some(read.into()))
}

fn one<'a>(parse: impl FnOnce() -> Option<Item> + Send + 'a) -> Items<'a> {
    Box::new(iter::once(Box::new(parse) as Unread))
}

/// A GPU, with the words that say so if it was assumed.
type Choice = (Gpu, Option<String>);

/// What a file holds.
pub fn items(path: InputPath, options: &ListingOptions) -> Items<'_> {
    let name = path.name();
    let read = Input::read(path).and_then(|input| match gpu::of_input(&input, &options.gpu) {
        Ok(choice) => Ok((input, choice)),
        Err(what) => Err(Box::new(Verdict::new(&name, None).concluding(Status::Unsupported, what))),
    });
    let (input, choice) = match read {
        Ok(read) => read,
        Err(verdict) => return one(|| Some(Item::Settled(verdict))),
    };
    let damage = input.content.damage.as_ref().map(|why| ready(Err(input.unreadable(why))));
    let items = match input.kind {
        Kind::Test | Kind::Glsl => {
            one(move || input.is_source().then(|| input.test(options.stage).map_or_else(Item::Settled, Item::Source)))
        }
        Kind::Assembly | Kind::MachineCode => one(move || bare_item(&input, &choice, options)),
        Kind::Log(kind) => at_least_one(&name, in_log(input, kind, choice, options)),
        Kind::Capture => at_least_one(&name, in_capture(&name, Capture::read(&input.content))),
        Kind::Recording => at_least_one(&name, in_recording(&input)),
        Kind::Oversized => one(|| None),
    };
    Box::new(items.chain(damage))
}

/// The shaders in what the compiler under test printed.
pub fn logged_subjects(path: String, gpu: Gpu, log: impl BufRead + Send + 'static) -> impl Iterator<Item = Read> {
    log::read(gpu, log).map(move |logged| {
        let (name, shader) = logged.map_err(|error| Verdict::unreadable(&path, error))?;
        Ok(Subject::new(&path, Some(name), shader))
    })
}

/// For a command that takes one shader, as assembly or machine code.
pub fn single_subject(input: &Input, options: &ListingOptions) -> crate::failure::Result<Subject> {
    if !matches!(input.kind, Kind::Assembly | Kind::MachineCode | Kind::Log(LogKind::Ir3Dump)) {
        return Err(input.unreadable("expected the assembly or machine code of one shader").into());
    }
    Ok(bare_subject(input, &gpu::of_input(input, &options.gpu)?, options)?)
}

/// Adds the assumption to whatever came of reading, since it may be the cause of an error too.
fn assuming(mut read: Read, (gpu, assumed): &Choice) -> Read {
    match &mut read {
        Ok(subject) if subject.shader.gpu() != *gpu => {}
        Ok(subject) => subject.verdict.assumed.extend(assumed.clone()),
        Err(verdict) => verdict.assumed.extend(assumed.clone()),
    }
    read
}

fn bare_subject(input: &Input, choice: &Choice, options: &ListingOptions) -> Read {
    let subject = Subject::of_bare(input, choice.0, choice.1.is_some()).map_err(|error| match shows_nir(input) {
        true => input.unreadable("this log holds no shader: it is cut off, or not from IR3_SHADER_DEBUG=disasm"),
        false => input.unreadable(error),
    });
    assuming(subject.map(|subject| subject.completed(options)), choice)
}

fn shows_nir(input: &Input) -> bool {
    input.kind == Kind::Assembly && input.content.text().contains(SIGN_OF_NIR)
}

/// A file that was only found in a folder is for us if it is a whole shader, or if its name says so.
fn bare_item(input: &Input, choice: &Choice, options: &ListingOptions) -> Option<Item> {
    let is_for_us = input.path.is_named || input.name_parts().any(|part| OUR_EXTENSIONS.contains(&part));
    let read = bare_subject(input, choice, options);
    let is_whole = |subject: &Subject| matches!(subject.judge(&[]).status, Status::Pass | Status::Hazard);
    (is_for_us || read.as_ref().map_or_else(|_| shows_nir(input), is_whole)).then(|| read.into())
}

fn in_log(input: Input, kind: LogKind, choice: Choice, options: &ListingOptions) -> Items<'_> {
    let choice = if kind == LogKind::Lima { (Family::Mali.into(), None) } else { choice };
    if kind != LogKind::Lima && choice.0.family() == Family::Mali {
        return one(move || Some(Item::Settled(input.unreadable("this is a log of ir3, but the GPU is mali400"))));
    }
    // A single listing with raw words may have directives too, which a dump has not.
    if kind == LogKind::Ir3Dump
        && input.content.is_whole()
        && let Ok(subject) = bare_subject(&input, &choice, options)
    {
        return one(|| Some(Ok(subject).into()));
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
            Some(assuming(read.map_err(|error| Verdict::unreadable(&path, error)), &choice).into())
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
        Err(verdict) => one(|| Some(Item::Settled(verdict))),
    }
}

/// A file that should hold shaders and holds none has not passed.
fn at_least_one<'a>(path: &str, items: Items<'a>) -> Items<'a> {
    let mut items = items.peekable();
    let none = items.peek().is_none().then(|| ready(Err(Verdict::unreadable(path, "it holds no shader"))));
    Box::new(items.chain(none))
}
