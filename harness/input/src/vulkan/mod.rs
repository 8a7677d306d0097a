//! Vulkan pipelines, from Fossilize archives and from modules of SPIR-V.
//!
//! # The model
//!
//! Both kinds of file give [`Pipeline`]s: lists of create-infos that are laid out as C has them,
//! and that any process can hand to a driver.
//!
//! - An archive has a record of JSON for each object. `scan` finds the records, `archive` reads
//!   them, and `recorded` follows a pipeline's handles through them.
//! - A bare module has no pipeline around it. `spirv` writes the JSON of a plain one for each entry
//!   point.
//! - `encode` lays JSON out, by the table in `structures.txt`. What the table lacks is unsupported,
//!   and never left out.
//!
//! An archive may be far larger than memory. Its pipelines come in the order of their hashes, and
//! each is read when its turn comes, by any thread.

mod archive;
mod assembly;
mod encode;
mod needs;
mod recorded;
mod scan;
mod schema;
mod spirv;

use std::iter;
use std::sync::Arc;

use shadersim_backend::{Application, Ending, Pipeline};

use self::archive::{Archive, Tag};
use crate::{Content, GpuRequest, Hints, Input, InputPath, Kind, Label, Rejected};

/// The kind of a file that begins so, if it is one of these two.
pub(crate) fn kind_of(bytes: &[u8]) -> Option<Kind> {
    let is_archive = bytes.starts_with(archive::MARK);
    (is_archive.then_some(Kind::Archive)).or(spirv::is_module(bytes).then_some(Kind::Spirv))
}

/// What is wrong with a file that has only the name of an archive or a module.
fn misnamed(kind: Kind, content: &Content) -> &'static str {
    match kind {
        _ if content.is_empty() => "it is empty",
        _ if content.starts_with(b"version https://git-lfs") => {
            "this is only Git LFS's pointer to the file; `git lfs pull` fetches it"
        }
        Kind::Archive => "it does not begin as a Fossilize archive does",
        _ if content.is_text() => "this is text, and no binary SPIR-V; `spirv-as` assembles it",
        _ => "it does not begin as SPIR-V does",
    }
}

/// An archive or a module that has been opened.
pub struct Pipelines {
    /// Where it is.
    pub path: InputPath,
    source: Source,
    /// What is wrong with the file as a whole.
    troubles: Vec<Ending>,
    assumed: Vec<String>,
}

enum Source {
    Archive(Box<Archive>, Application),
    /// With the name of each entry point.
    Module(Vec<u32>, Vec<String>),
    /// Nothing of it can be used.
    Nothing,
}

/// Which pipeline of a file.
#[derive(Clone, Copy)]
enum Key {
    Record(Tag, u64),
    EntryPoint(usize),
}

/// A pipeline that has been found but not read, which any thread can do.
pub struct UnreadPipeline {
    /// Its file, and its name there: the hash of a record, or the name of an entry point.
    pub label: Label,
    file: Arc<Pipelines>,
    key: Key,
}

impl UnreadPipeline {
    /// `None` if it has no shader of its own to compile.
    pub fn read(&self) -> Result<Option<Pipeline>, Ending> {
        match (&self.file.source, self.key) {
            (Source::Archive(archive, application), Key::Record(tag, hash)) => {
                let of_application = |pipeline| Pipeline {
                    application: application.clone(),
                    ..pipeline
                };
                Ok(recorded::pipeline(archive, tag, hash)?.map(of_application))
            }
            (Source::Module(words, _), Key::EntryPoint(index)) => {
                spirv::pipeline(words, index).map(Some)
            }
            _ => Err(Ending::OwnBug),
        }
    }
}

impl Input {
    /// Whether it is an archive or a module.
    pub fn holds_pipelines(&self) -> bool {
        matches!(self.kind, Kind::Archive | Kind::Spirv)
    }

    /// The GPU that the command line or the name of such a file gives.
    pub fn gpu_of_pipelines(&self, hints: &Hints) -> GpuRequest {
        hints.gpu.or_named_by(self)
    }
}

impl Pipelines {
    /// Reads through a file that [holds pipelines](Input::holds_pipelines).
    pub fn open(input: Input) -> Self {
        let Input {
            path,
            content,
            kind,
        } = input;
        let mut file = Self {
            path,
            source: Source::Nothing,
            troubles: Vec::new(),
            assumed: Vec::new(),
        };
        let source = if kind_of(&content).is_none() {
            Err(Ending::Unreadable(misnamed(kind, &content).to_owned()))
        } else if kind == Kind::Archive {
            file.open_archive(content)
        } else {
            spirv::open(&content).map(|(words, names)| Source::Module(words, names))
        };
        match source {
            Ok(source) => file.source = source,
            Err(ending) => file.troubles.push(ending),
        }
        file
    }

    fn open_archive(&mut self, content: Content) -> Result<Source, Ending> {
        let unreadable = |error: std::io::Error| Ending::Unreadable(error.to_string());
        let (file, damage) = content.into_file().map_err(unreadable)?;
        self.troubles.extend(damage.map(Ending::Unreadable));
        let mut archive = Archive::open(file).map_err(unreadable)?;
        self.troubles.append(&mut archive.troubles);

        // `fossilize-replay` takes this one too.
        let application = match archive.hash(Tag::Application, 0) {
            Some(hash) => recorded::application(&archive, hash).unwrap_or_else(|ending| {
                self.troubles.push(ending);
                Application::default()
            }),
            None => {
                let assumption = "an archive with no application info asks for no robustness";
                self.assumed.push(assumption.to_owned());
                Application::default()
            }
        };
        if archive.hash(Tag::Application, 1).is_some() {
            let assumption = "of an archive's several application infos, the one with the lowest \
                              hash holds for all its pipelines";
            self.assumed.push(assumption.to_owned());
        }
        Ok(Source::Archive(Box::new(archive), application))
    }

    /// What is wrong with the file as a whole, unless that is for another shard to say.
    pub fn rejections(self: &Arc<Self>, hints: &Hints) -> Vec<Box<Rejected>> {
        let mut troubles = self.troubles.clone();
        if troubles.is_empty() && self.path.is_named {
            if self.all().next().is_none() {
                troubles.push(Ending::Unreadable("it holds no pipeline".to_owned()));
            } else if self.is_idle(hints) {
                let names = hints.pipelines.join(" or ");
                troubles.push(Ending::Unreadable(format!("it has no pipeline {names}")));
            }
        }
        let own = troubles.into_iter().filter(|_| self.path.is_own());
        own.map(|ending| Rejected::new(&self.path.name(), ending))
            .collect()
    }

    /// Whether it has nothing for any shard, and nothing is wrong with it.
    pub fn is_idle(self: &Arc<Self>, hints: &Hints) -> bool {
        self.troubles.is_empty() && self.wanted(hints).next().is_none()
    }

    /// Those that the user wants of this shard.
    pub fn unread(
        self: &Arc<Self>,
        hints: &Hints,
    ) -> impl Iterator<Item = UnreadPipeline> + Send + use<> {
        let file = self.clone();
        self.wanted(hints).filter_map(move |(name, key)| {
            let is_own = match key {
                Key::Record(_, hash) => file.path.has_pipeline(hash),
                Key::EntryPoint(_) => file.path.is_own(),
            };
            is_own.then(|| UnreadPipeline {
                label: Label {
                    shader: Some(name.clone()),
                    pipeline: Some(name),
                    assumed: file.assumed.clone(),
                    ..Label::new(&file.path.name(), None)
                },
                file: file.clone(),
                key,
            })
        })
    }

    fn wanted(
        self: &Arc<Self>,
        hints: &Hints,
    ) -> impl Iterator<Item = (String, Key)> + Send + use<> {
        let names = hints.pipelines.clone();
        self.all().filter(move |(name, _)| {
            names.is_empty() || names.iter().any(|wanted| is_called(name, wanted))
        })
    }

    /// Each with its name, in the order of the names.
    fn all(self: &Arc<Self>) -> impl Iterator<Item = (String, Key)> + Send + use<> {
        let file = self.clone();
        let mut taken = [0; Tag::PIPELINES.len()];
        iter::from_fn(move || match &file.source {
            Source::Archive(archive, _) => {
                let next =
                    |list: usize| Some((archive.hash(Tag::PIPELINES[list], taken[list])?, list));
                let (hash, list) = (0..Tag::PIPELINES.len()).filter_map(next).min()?;
                taken[list] += 1;
                Some((
                    format!("{hash:016x}"),
                    Key::Record(Tag::PIPELINES[list], hash),
                ))
            }
            Source::Module(_, names) => {
                let index = taken[0];
                taken[0] += 1;
                Some((names.get(index)?.clone(), Key::EntryPoint(index)))
            }
            Source::Nothing => None,
        })
    }
}

/// A hash may be given as C would write it, or without its leading zeros.
fn is_called(name: &str, wanted: &str) -> bool {
    let digits = wanted.strip_prefix("0x").unwrap_or(wanted);
    name == wanted || name == format!("{digits:0>16}").to_ascii_lowercase()
}
