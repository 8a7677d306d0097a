//! A wrong result: where it is, what was allowed, and what came.

use std::collections::BTreeSet;
use std::fmt;

use shadersim::Stage;
use shadersim::gpu::recording;
use shadersim_backend::Source;
use shadersim_glsl::Script;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::reference::Range;
use shadersim_glsl::script::{Command, Probe};

use crate::expectation::Plane;

/// How many of a trial's commands a message quotes.
const QUOTED_INPUTS: usize = 12;
const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];

/// The first wrong result of a case, with what it takes to show it again.
#[derive(Clone, Debug)]
pub struct Mismatch {
    pub difference: Difference,
    /// The inputs, with no probes. Absent if the case is its own reproducer.
    pub script: Option<Script>,
    /// Probes that the right result would satisfy.
    pub probes: Vec<Command>,
    /// Short texts that tell all of a case's wrong results from other ones, and that unrelated code
    /// leaves alone.
    pub marks: BTreeSet<String>,
}

/// What differs from what.
#[derive(Clone, Debug)]
pub enum Difference {
    /// A value lies outside what the oracle allows.
    Value(WrongValue),
    /// One of the test's own probes fails.
    Probe(FailedProbe),
    /// `shader_runner` says so of a probe, in these words.
    Runner(String),
    /// An edit to the preamble has moved the main shader's registers. Each side has an instruction
    /// that the other lacks.
    Registers {
        stage: Stage,
        instructions: [String; 2],
    },
    /// A recording's job leaves other memory than it did when it was recorded.
    Replay(recording::Difference),
}

/// What is wrong. One bug keeps it while its program is reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MismatchKind {
    Colour,
    Depth,
    Memory,
    /// `shader_runner` does not say what it probed.
    Probe,
    Registers,
}

/// One word of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub source: Source,
    /// The index of the word in what was read.
    pub word: usize,
    /// Its pixel or texel, if it is part of a picture.
    pub position: [usize; 2],
}

/// A word that lies outside what the oracle allows.
#[derive(Clone, Debug)]
pub struct WrongValue {
    pub place: Place,
    /// What the reference allows.
    pub allowed: Range,
    /// Absent if the backend gave too few words.
    pub actual: Option<u32>,
    pub rival: Option<RivalValue>,
    pub is_float: bool,
    /// The index of the set of inputs.
    pub trial: usize,
    /// How many pixels or words of this read are wrong.
    pub wrong_cells: usize,
}

/// What another compiler gave in the same place.
#[derive(Clone, Debug)]
pub struct RivalValue {
    pub name: String,
    pub value: Option<u32>,
}

/// A probe of the test's own, and what it found.
#[derive(Clone, Debug)]
pub struct FailedProbe {
    pub probe: Probe,
    pub line: Option<u32>,
    /// The first pixel that fails, if it probes colours.
    pub pixel: Option<[u32; 2]>,
    /// The words in that place. There are none if the place does not exist.
    pub found: Vec<u32>,
}

impl Mismatch {
    /// A mismatch of a case that shows it as it is.
    pub(crate) fn bare(difference: Difference, mark: Option<String>) -> Self {
        Self {
            difference,
            script: None,
            probes: Vec::new(),
            marks: mark.into_iter().collect(),
        }
    }

    pub fn kind(&self) -> MismatchKind {
        match &self.difference {
            Difference::Value(value) => value.place.source.into(),
            Difference::Probe(failed) => crate::probes::source_of(&failed.probe).into(),
            Difference::Runner(_) => MismatchKind::Probe,
            Difference::Registers { .. } => MismatchKind::Registers,
            Difference::Replay(_) => MismatchKind::Memory,
        }
    }

    /// Whether `shader_runner` can run its inputs.
    pub(crate) fn is_portable(&self) -> bool {
        self.script.as_ref().is_none_or(Script::is_portable)
    }

    /// The commands that set its inputs, up to a screenful.
    pub fn inputs(&self) -> Vec<String> {
        let is_input = |command: &&Command| {
            use Command::*;
            matches!(
                command,
                Uniform { .. } | BufferWord { .. } | Texture { .. } | CurrentColour(_) | Draw(_)
            )
        };
        let commands: Vec<_> = self
            .script
            .iter()
            .flat_map(Script::commands)
            .filter(is_input)
            .collect();
        let mut lines: Vec<_> = commands
            .iter()
            .take(QUOTED_INPUTS)
            .map(ToString::to_string)
            .collect();
        if commands.len() > QUOTED_INPUTS {
            lines.push(format!("... and {} more", commands.len() - QUOTED_INPUTS));
        }
        lines
    }
}

impl From<Source> for MismatchKind {
    fn from(source: Source) -> Self {
        match source {
            Source::Colour(_) => Self::Colour,
            Source::Depth => Self::Depth,
            Source::Buffer(..) | Source::Image(_) => Self::Memory,
        }
    }
}

impl Place {
    pub(crate) fn of(plane: &Plane, word: usize) -> Self {
        let cell = word / plane.words_per_cell();
        let width = plane.size.width.max(1) as usize;
        Self {
            source: plane.source,
            word,
            position: [cell % width, cell / width],
        }
    }

    /// Its name without its pixel or offset.
    pub(crate) fn channel(&self) -> String {
        match self.source {
            Source::Colour(_) | Source::Image(_) => {
                format!("{}, {}", self.result(), CHANNELS[self.word % 4])
            }
            Source::Depth | Source::Buffer(..) => self.result(),
        }
    }

    fn result(&self) -> String {
        match self.source {
            Source::Colour(attachment) => format!("colour {attachment}"),
            Source::Depth => "depth".to_owned(),
            Source::Image(unit) => format!("image {unit}"),
            Source::Buffer(BlockKind::AtomicCounters, binding) => {
                format!("counter buffer {binding}")
            }
            Source::Buffer(_, binding) => format!("buffer {binding}"),
        }
    }
}

impl FailedProbe {
    /// What fails and why, without the line.
    pub(crate) fn complaint(&self) -> String {
        let [x, y] = self.pixel.unwrap_or_default();
        let found = match (&self.probe, &self.found[..]) {
            (Probe::Colour { .. }, &[red, green, blue, alpha]) => {
                format!(
                    "pixel ({x}, {y}) is {:?}",
                    [red, green, blue, alpha].map(f32::from_bits)
                )
            }
            (Probe::Integers { .. }, &[red, green, blue, alpha]) => {
                format!(
                    "pixel ({x}, {y}) is {:?}",
                    [red, green, blue, alpha].map(u32::cast_signed)
                )
            }
            (Probe::Colour { .. } | Probe::Integers { .. }, _) => {
                format!("pixel ({x}, {y}) is outside the framebuffer")
            }
            (Probe::Depth { .. }, &[bits]) => format!("the depth is {:?}", f32::from_bits(bits)),
            (Probe::Depth { .. }, _) => "that is outside the window".to_owned(),
            (Probe::Word { scalar, .. }, &[bits]) => format!("the word is {}", scalar.format(bits)),
            (Probe::Word { .. }, _) => "that is outside the buffer".to_owned(),
        };
        format!("`{}` fails: {found}", Command::Probe(self.probe.clone()))
    }
}

impl fmt::Display for MismatchKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Colour => "colour",
            Self::Depth => "depth",
            Self::Memory => "memory",
            Self::Probe => "probe",
            Self::Registers => "registers",
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let result = self.result();
        let [x, y] = self.position;
        let channel = CHANNELS[self.word % 4];
        match self.source {
            Source::Colour(_) => write!(f, "{result} at pixel ({x}, {y}), {channel}"),
            Source::Depth => write!(f, "{result} at pixel ({x}, {y})"),
            Source::Image(_) => write!(f, "{result} at texel ({x}, {y}), {channel}"),
            Source::Buffer(..) => write!(f, "{result} at byte {}", 4 * self.word),
        }
    }
}

impl fmt::Display for WrongValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |bits: Option<u32>| match bits {
            Some(bits) if self.is_float => format!("{:?}", f32::from_bits(bits)),
            Some(bits) => format!("{bits:#010x}"),
            None => "nothing".to_owned(),
        };
        let allowed = match self.allowed {
            Range::Bits(bits) => show(Some(bits)),
            Range::Float { low, high } if low < high => format!("{low:?} to {high:?}"),
            Range::Float { low, .. } => format!("{low:?}"),
            Range::Any => "anything".to_owned(),
        };
        let place = self.place;
        let actual = show(self.actual);
        match &self.rival {
            None => writeln!(f, "{place}: expected {allowed}, got {actual}")?,
            Some(RivalValue { name, value }) => {
                let theirs = show(*value);
                writeln!(
                    f,
                    "{place}: got {actual}, but {name} gives {theirs}; the reference allows \
                     {allowed}"
                )?;
            }
        }
        let unit = if matches!(place.source, Source::Buffer(..)) {
            "word"
        } else {
            "pixel"
        };
        let set = self.trial + 1;
        match self.wrong_cells {
            1 => write!(f, "that is the only wrong {unit} with input set {set}"),
            count => write!(f, "{count} {unit}s are wrong with input set {set}"),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.difference {
            Difference::Value(value) => value.fmt(f),
            Difference::Probe(failed) => match failed.line {
                Some(line) => write!(f, "line {line}: {}", failed.complaint()),
                None => f.write_str(&failed.complaint()),
            },
            Difference::Runner(words) => f.write_str(words),
            Difference::Registers {
                stage,
                instructions: [one, other],
            } => {
                let stage = stage.shader_db_name();
                writeln!(
                    f,
                    "an edit to the preamble moves the registers of the main {stage} shader"
                )?;
                write!(f, "one has `{one}`\nthe other has `{other}`")
            }
            Difference::Replay(recording::Difference {
                job,
                address,
                recorded,
                replayed,
            }) => {
                write!(
                    f,
                    "job {job} leaves {replayed:#010x} at {address:#x}, where the recorded run \
                     left {recorded:#010x}"
                )
            }
        }
    }
}
