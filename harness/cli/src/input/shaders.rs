//! The shaders in an input, one at a time, so that a log of any size takes little memory.

use std::io::{BufRead, Cursor};
use std::iter;

use shadersim::gpu::adreno::capture::Capture;
use shadersim::log::{self, LogKind};
use shadersim::{Family, Finding, Gpu, InputError, Shader, Unsupported};
use shadersim_glsl::ShaderTest;

use super::kind::{Input, Kind};
use super::paths::InputPath;
use crate::arguments::ListingOptions;
use crate::verdict::{ShaderText, Status, Verdict};

/// A file with one of these in a folder is meant for us, even if it cannot be read.
const OUR_EXTENSIONS: [&str; 3] = ["asm", "bin", "rd"];

/// The text that a shader's line numbers refer to.
enum Origin {
    Assembly(String),
    Log,
    /// The user has no text of it.
    Elsewhere,
}

/// One shader in machine code.
pub struct Subject {
    pub shader: Shader,
    /// A pass that names it.
    pub verdict: Verdict,
    origin: Origin,
    /// What a check must assume, because bare code does not say.
    unstated: Vec<String>,
}

impl Subject {
    /// A shader of which the user has no text.
    pub fn new(path: &str, name: Option<String>, shader: Shader) -> Self {
        let verdict = Verdict { shader: name, stage: shader.stage(), ..Verdict::new(path, Some(shader.gpu())) };
        Self { shader, verdict, origin: Origin::Elsewhere, unstated: Vec::new() }
    }

    /// Its verdict after the static check, with findings from a run if there was one.
    pub fn judge(&self, seen_while_running: &[Finding]) -> Verdict {
        let mut verdict = self.verdict.clone();
        verdict.assumed.extend_from_slice(&self.unstated);
        let (findings, verdict) = match self.shader.check() {
            Ok(findings) => (findings, verdict),
            Err(what) => (Vec::new(), verdict.concluding(Status::Unsupported, what)),
        };
        if findings.is_empty() && seen_while_running.is_empty() {
            return verdict;
        }
        let text = match &self.origin {
            Origin::Assembly(source) => ShaderText::of_source(&self.shader, source),
            Origin::Log => ShaderText::of_log(&self.shader),
            Origin::Elsewhere => ShaderText::of_listing(&self.shader.listing()),
        };
        verdict.with_findings(findings.iter().chain(seen_while_running).map(|finding| text.place(finding, None)))
    }
}

pub enum Item {
    Shader(Box<Subject>),
    /// GLSL, which must be compiled first.
    Source(ShaderTest),
    /// What cannot be read, or is not supported.
    Settled(Box<Verdict>),
}

impl From<Result<Subject, Box<Verdict>>> for Item {
    fn from(result: Result<Subject, Box<Verdict>>) -> Self {
        result.map_or_else(Self::Settled, |subject| Self::Shader(Box::new(subject)))
    }
}

type Items = Box<dyn Iterator<Item = Item> + Send>;

/// What a file holds. One that was found in a folder and is not for us holds nothing.
pub fn items(path: InputPath, options: &ListingOptions) -> Items {
    let one = |item| Box::new(iter::once(item));
    let name = path.name();
    let read = Input::read(path).and_then(|input| match gpu_of(&input, options) {
        Ok(gpu) => Ok((input, gpu)),
        Err(what) => Err(Box::new(Verdict::new(&name, None).concluding(Status::Unsupported, what))),
    });
    let (input, (gpu, assumed)) = match read {
        Ok(read) => read,
        Err(verdict) => return one(Item::Settled(verdict)),
    };
    let is_for_us = input.path.is_named || input.name_parts().any(|part| OUR_EXTENSIONS.contains(&part));
    match input.kind {
        Kind::Test | Kind::Glsl if input.is_source() => {
            one(input.test(options.stage).map_or_else(Item::Settled, Item::Source))
        }
        Kind::Test | Kind::Glsl => Box::new(iter::empty()),
        Kind::Assembly | Kind::MachineCode => match bare_subject(&input, gpu, assumed, options) {
            Ok(subject) if is_for_us || subject.shader.check().is_ok() => one(Ok(subject).into()),
            Err(verdict) if is_for_us => one(Item::Settled(verdict)),
            Ok(_) | Err(_) => Box::new(iter::empty()),
        },
        Kind::Log(kind) => {
            let (gpu, assumed) = if kind == LogKind::Lima { (Family::Mali.into(), None) } else { (gpu, assumed) };
            if kind == LogKind::Ir3 && gpu.family() == Family::Mali {
                return one(Item::Settled(input.unreadable("this is a log of ir3, but the GPU is mali400")));
            }
            let subjects = logged_subjects(name.clone(), gpu, Cursor::new(input.content), true).map(move |subject| {
                subject.map(|mut subject| {
                    subject.verdict.assumed.extend(assumed.clone());
                    subject
                })
            });
            at_least_one(&name, subjects)
        }
        Kind::Capture => in_capture(&name, Capture::read(&input.content)),
        Kind::Recording => in_binary(
            &name,
            input.recording().and_then(|recording| recording.shaders().map_err(|error| input.unreadable(error))),
        ),
    }
}

/// The shaders in what Mesa printed. Their findings carry lines of the log if the user `has_log`.
pub fn logged_subjects(
    path: String,
    gpu: Gpu,
    log: impl BufRead + Send + 'static,
    has_log: bool,
) -> impl Iterator<Item = Result<Subject, Box<Verdict>>> + Send {
    log::read(gpu, log).map(move |logged| {
        let (name, shader) = logged.map_err(|error| Verdict::unreadable(&path, error))?;
        let origin = if has_log { Origin::Log } else { Origin::Elsewhere };
        Ok(Subject { origin, ..Subject::new(&path, Some(name), shader) })
    })
}

/// For a command that takes one shader, as assembly or machine code.
pub fn single_subject(input: &Input, options: &ListingOptions) -> crate::failure::Result<Subject> {
    if !matches!(input.kind, Kind::Assembly | Kind::MachineCode) {
        return Err(input.unreadable("expected the assembly or machine code of one shader").into());
    }
    let (gpu, assumed) = gpu_of(input, options)?;
    Ok(bare_subject(input, gpu, assumed, options)?)
}

/// The GPU that `--gpu` gives, or else the file's name, as in `blur.a660.asm`. Also what was assumed.
fn gpu_of(input: &Input, options: &ListingOptions) -> Result<(Gpu, Option<String>), Unsupported> {
    match (options.gpu.named()?, input.name_parts().find_map(|part| part.parse().ok())) {
        (None, Some(gpu)) => Ok((gpu, None)),
        _ => options.gpu.or_assumed(),
    }
}

fn bare_subject(
    input: &Input,
    gpu: Gpu,
    mut assumed: Option<String>,
    options: &ListingOptions,
) -> Result<Subject, Box<Verdict>> {
    let source = (input.kind == Kind::Assembly).then(|| input.content.text().into_owned());
    let read =
        |gpu| source.as_ref().map_or_else(|| Shader::decode(gpu, &input.content), |text| Shader::assemble(gpu, text));
    let mut shader = read(gpu).or_else(|error: InputError| {
        // The two assembly languages share no instruction, so the text itself can name the Mali.
        let as_mali = assumed.take().and(source.as_ref()).and_then(|_| read(Family::Mali.into()).ok());
        as_mali.ok_or_else(|| input.unreadable(error))
    })?;
    let unstated = shader.complete(options.stage, options.early_preamble);
    let subject = Subject::new(&input.path.name(), None, shader);
    let origin = source.map_or(Origin::Elsewhere, Origin::Assembly);
    Ok(Subject {
        verdict: Verdict { assumed: assumed.into_iter().collect(), ..subject.verdict },
        origin,
        unstated,
        ..subject
    })
}

/// The shaders that could be read, then a verdict for each part that could not.
fn in_capture(path: &str, capture: Capture) -> Items {
    let shaders = capture.shaders.into_iter().zip(1..).map(|((stream, shader), number)| {
        Ok(Subject::new(path, Some(format!("#{number} (stream {stream})")), shader.into()))
    });
    let passed_over = capture.passed_over.into_iter();
    let unsupported = passed_over.map(|what| Box::new(Verdict::new(path, None).concluding(Status::Unsupported, what)));
    let failures = unsupported.chain(capture.damage.map(|error| Verdict::unreadable(path, error)));
    at_least_one(path, shaders.chain(failures.map(Err)).collect::<Vec<_>>().into_iter())
}

fn in_binary(path: &str, shaders: Result<Vec<(String, Shader)>, Box<Verdict>>) -> Items {
    let subjects: Vec<_> = match shaders {
        Ok(shaders) => shaders.into_iter().map(|(name, shader)| Ok(Subject::new(path, Some(name), shader))).collect(),
        Err(verdict) => vec![Err(verdict)],
    };
    at_least_one(path, subjects.into_iter())
}

/// A file that should hold shaders and holds none has not passed.
fn at_least_one(path: &str, subjects: impl Iterator<Item = Result<Subject, Box<Verdict>>> + Send + 'static) -> Items {
    let mut subjects = subjects.peekable();
    let none = subjects.peek().is_none().then(|| Err(Verdict::unreadable(path, "it holds no shader")));
    Box::new(subjects.chain(none).map(Item::from))
}
