//! The shaders in an input, one at a time, so that a log of any size takes little memory.

use std::io::Cursor;
use std::iter;

use shadersim::gpu::adreno::capture::Capture;
use shadersim::{Family, Gpu};

use crate::gpu::{self, Choice};
use crate::listings::{self, Read, assuming};
use crate::log::{self, LogKind};
use crate::{Hints, Input, InputPath, Kind, Listed, Rejected, Source};

/// One thing in a file.
pub enum Item {
    /// Machine code.
    Shader(Box<Listed>),
    /// GLSL.
    Source(Source),
    /// What cannot be read, or is not supported.
    Rejected(Box<Rejected>),
    /// The path of a file that was found in a folder and holds no shader.
    PassedOver(String),
}

impl From<Read> for Item {
    fn from(read: Read) -> Self {
        read.map_or_else(Self::Rejected, |listed| Self::Shader(Box::new(listed)))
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

fn rejection<'a>(rejected: Box<Rejected>) -> Items<'a> {
    later(|| vec![Item::Rejected(rejected)])
}

/// What a file holds.
pub fn items(path: InputPath, hints: &Hints) -> Items<'_> {
    Input::read(path).map_or_else(rejection, |input| items_of(input, hints))
}

/// The same for a file that has been read. One that holds pipelines is only turned down.
pub fn items_of(input: Input, hints: &Hints) -> Items<'_> {
    let name = input.path.name();
    let damage = input
        .content
        .damage
        .as_ref()
        .map(|why| ready(Err(input.unreadable(why))));
    let items = match input.kind {
        Kind::Test | Kind::Glsl if input.is_source() => later(move || {
            vec![
                input
                    .source(hints)
                    .map_or_else(Item::Rejected, Item::Source),
            ]
        }),
        Kind::Archive | Kind::Spirv if input.path.is_named => {
            rejection(input.unexpected("machine code"))
        }
        Kind::Test | Kind::Glsl | Kind::Oversized | Kind::Archive | Kind::Spirv => {
            later(|| vec![Item::PassedOver(name)])
        }
        Kind::Assembly | Kind::MachineCode => later(move || {
            let shaders = listings::shaders(&input, hints);
            if listings::is_for_us(&input, &shaders) {
                shaders.into_iter().map(Item::from).collect()
            } else {
                vec![Item::PassedOver(name)]
            }
        }),
        Kind::Log(kind) => match gpu::of_input(&input, &hints.gpu) {
            Ok(choice) => at_least_one(&name, in_log(input, kind, choice, hints)),
            Err(what) => rejection(Rejected::new(&name, what)),
        },
        Kind::Capture => at_least_one(&name, in_capture(&name, Capture::read(&input.content))),
        Kind::Recording => at_least_one(&name, in_recording(&input)),
    };
    Box::new(items.chain(damage))
}

fn in_log(input: Input, kind: LogKind, choice: Choice, hints: &Hints) -> Items<'_> {
    let choice = if kind == LogKind::Lima {
        Gpu::from(Family::Mali).into()
    } else {
        choice
    };
    if kind != LogKind::Lima && choice.gpu.family() == Family::Mali {
        return rejection(input.unreadable("this is a log of ir3, but the GPU is mali400"));
    }
    // A single listing with raw words may have directives too, which a dump has not.
    if kind == LogKind::Ir3Dump
        && input.content.is_whole()
        && let Some(Ok(listed)) = listings::shaders(&input, hints).pop()
    {
        return later(|| vec![Ok(listed).into()]);
    }
    let path = input.path.name();
    let is_small_lima = kind == LogKind::Lima && input.content.is_whole();
    let shaders = match is_small_lima
        .then(|| log::unwrap_lima(&input.content.text()))
        .flatten()
    {
        Some(text) => log::split(kind, choice.gpu, Cursor::new(text)),
        None => log::split(kind, choice.gpu, input.content.into_reader()),
    };
    Box::new(shaders.map(move |unread| -> Unread {
        let path = path.clone();
        let choice = choice.clone();
        Box::new(move || {
            let read = unread().map(|logged| Listed::of_log(&path, logged));
            let read = read.map(|listed| {
                if kind == LogKind::Ir3Dump {
                    listed.completed(hints)
                } else {
                    listed
                }
            });
            vec![
                assuming(
                    read.map_err(|error| Rejected::unreadable(&path, error)),
                    &choice,
                )
                .into(),
            ]
        })
    }))
}

/// The shaders that could be read, then a rejected for each part that could not.
fn in_capture<'a>(path: &str, capture: Capture) -> Items<'a> {
    let shaders = capture
        .shaders
        .into_iter()
        .zip(1..)
        .map(|((stream, shader), number)| {
            Ok(Listed::new(
                path,
                Some(format!("#{number} (stream {stream})")),
                shader.into(),
            ))
        });
    let passed_over = capture.passed_over.into_iter();
    let unsupported = passed_over.map(|what| Rejected::new(path, what));
    let failures = unsupported.chain(
        capture
            .damage
            .map(|error| Rejected::unreadable(path, error)),
    );
    Box::new(
        shaders
            .chain(failures.map(Err))
            .map(ready)
            .collect::<Vec<_>>()
            .into_iter(),
    )
}

fn in_recording<'a>(input: &Input) -> Items<'a> {
    let path = input.path.name();
    match input
        .recording()
        .and_then(|recording| recording.shaders().map_err(|error| input.unreadable(error)))
    {
        Ok((shaders, fault)) => {
            let cut_short = fault.map(|fault| Err(Rejected::new(&path, fault)));
            let shaders = shaders.into_iter().map(move |(name, report)| {
                Ok(Listed {
                    linkage: Some(report.linkage),
                    ..Listed::new(&path, Some(name), report.shader)
                })
            });
            Box::new(shaders.chain(cut_short).map(ready))
        }
        Err(rejected) => rejection(rejected),
    }
}

/// A file that should hold shaders and holds none has not passed.
fn at_least_one<'a>(path: &str, items: Items<'a>) -> Items<'a> {
    let mut items = items.peekable();
    let none = items
        .peek()
        .is_none()
        .then(|| ready(Err(Rejected::unreadable(path, "it holds no shader"))));
    Box::new(items.chain(none))
}
