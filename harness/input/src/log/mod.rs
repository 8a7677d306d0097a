//! The shaders in Mesa's logs and dumps, for a GPU of either family.
//!
//! A log may have any size, so its shaders come one at a time. Finding a shader is quick and
//! happens in order. Parsing it takes longer, and any thread can do that.

mod dump;
pub mod ir3;
pub mod lima;
mod lines;
mod scan;
mod stores;

use std::io::BufRead;

use shadersim::{BoundShader, Family, Gpu, InputError};

use self::dump::Dumped;
pub use self::scan::Listings;
use crate::pasted;

/// Whose log a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// `IR3_SHADER_DEBUG=disasm`, from freedreno or turnip.
    Ir3,
    /// ir3 code with its raw words, as `cffdump` and `crashdec` print it.
    Ir3Dump,
    /// `LIMA_DEBUG=pp` or `LIMA_DEBUG=dump`.
    Lima,
}

impl LogKind {
    /// The kind of log that has such a line.
    pub fn shown_by(line: &str) -> Option<Self> {
        (ir3::is_heading(line).then_some(Self::Ir3))
            .or_else(|| dump::is_dumped(line).then_some(Self::Ir3Dump))
            .or_else(|| start_of_lima_marker(line).map(|_| Self::Lima))
    }

    /// The kind that a GPU's driver prints.
    pub fn of(gpu: Gpu) -> Self {
        if gpu.family() == Family::Mali {
            Self::Lima
        } else {
            Self::Ir3
        }
    }
}

fn start_of_lima_marker(line: &str) -> Option<usize> {
    let mut candidates = memchr::memchr2_iter(b'=', b'a', line.as_bytes());
    candidates.find(|&start| lima::is_marker(&line[start..]))
}

/// Lima's log as lima wrote it, if this one has been quoted, stamped or coloured since.
pub fn unwrap_lima(text: &str) -> Option<String> {
    let is_wrapped =
        text.contains('\x1b') || text.lines().find_map(start_of_lima_marker) != Some(0);
    is_wrapped.then(|| pasted::unwrap(text, start_of_lima_marker, |_| false))
}

/// One shader of a log.
#[derive(Clone, Debug)]
pub struct Logged {
    /// What the log calls it.
    pub name: String,
    /// The program, with lines of the log as its source lines.
    pub shader: BoundShader,
    /// Why this may not be the code that Mesa made.
    pub doubt: Option<String>,
}

/// A shader that has been found but perhaps not parsed, which any thread can do.
pub type Unread = Box<dyn FnOnce() -> Result<Logged, InputError> + Send>;

/// Finds a log's shaders one at a time. If the GPU is mali400, the log is taken for lima's.
pub fn split(
    kind: LogKind,
    gpu: Gpu,
    log: impl BufRead + Send + 'static,
) -> Box<dyn Iterator<Item = Unread> + Send> {
    fn ready(read: Result<(String, BoundShader), InputError>) -> Unread {
        Box::new(|| {
            read.map(|(name, shader)| Logged {
                name,
                shader,
                doubt: None,
            })
        })
    }
    match (gpu.family(), kind) {
        (Family::Mali, _) => Box::new(
            lima::Reader::new(log).map(|read| ready(read.map(|it| (it.name, it.shader.into())))),
        ),
        (Family::Adreno(profile), LogKind::Ir3Dump) => {
            let named = |(line, shader): (usize, shadersim::ir3::Shader)| {
                (format!("line {line}"), shader.into())
            };
            Box::new(Dumped::new(profile, log).map(move |read| ready(read.map(named))))
        }
        (Family::Adreno(profile), _) => {
            Box::new(Listings::new(log).map(move |listing| -> Unread {
                Box::new(move || {
                    let logged = listing?.read(profile)?;
                    Ok(Logged {
                        doubt: logged.doubt(),
                        name: logged.name,
                        shader: logged.shader.into(),
                    })
                })
            }))
        }
    }
}

/// Reads what a GPU's driver printed, and gives each shader with its name.
pub fn read(
    gpu: Gpu,
    log: impl BufRead + Send + 'static,
) -> Box<dyn Iterator<Item = Result<(String, BoundShader), InputError>> + Send> {
    Box::new(
        split(LogKind::of(gpu), gpu, log).map(|unread| match unread()? {
            Logged {
                doubt: Some(doubt),
                shader,
                ..
            } => Err(InputError::at_line(
                shader.source_line(0).unwrap_or(1),
                doubt,
            )),
            Logged { name, shader, .. } => Ok((name, shader)),
        }),
    )
}
