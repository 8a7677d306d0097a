//! What is under test: a compiler, and something that runs its code.

mod builtin;
mod mesa;
mod unclipped;

use std::collections::BTreeSet;

use shadersim::Fault;
use shadersim::gpu::recording::Recording;
use shadersim::gpu::{Image, Report};
use shadersim::influence::Reach;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::{Program, Script, ShaderTest};

pub use self::builtin::BuiltinSubject;
pub use self::mesa::{LinkedSubject, MesaSubject, Patch};

/// Something to read when a script has ended. Each comes back as 32-bit words.
///
/// Pictures come row by row from the bottom, with four words to a pixel: the bits of floats, unless the format holds
/// integers. The byte `k` of an 8-bit format is `k as f32 / 255.0`. Channels that a format lacks are 0, and alpha 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    /// This colour attachment of the current framebuffer.
    Colour(u32),
    /// The window's depth buffer, as one float to a pixel.
    Depth,
    /// The whole storage or atomic counter buffer on this binding point.
    Buffer(BlockKind, u32),
    /// Level 0 of the 2D texture on this unit.
    Image(u32),
}

/// One set of inputs: a script that depends on no other, and what to read after it. Probes in it do nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// What to do.
    pub script: Script,
    /// What to read.
    pub reads: Vec<Source>,
}

/// The words of each of a trial's reads.
pub type Readings = Vec<Vec<u32>>;

/// Why a subject did not get through all the trials.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The compiler made no code, because the GPU or its driver lacks something.
    #[error("{0}")]
    Lacks(String),
    /// The compiler holds the shader to be wrong.
    #[error("{0}")]
    Invalid(String),
    /// The compiler crashed, or failed a check of its own.
    #[error("{0}")]
    Crash(String),
    /// The compiler used up its time.
    #[error("the compiler did not finish in time")]
    Hang,
    /// The code did not run to its end, or needs something that shadersim lacks.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The subject cannot be started. This says nothing about the program.
    #[error("{0}")]
    Setup(String),
}

/// What a subject made of one program.
#[derive(Debug, Default)]
pub struct Outcome {
    /// One entry for each trial that ran to its end.
    pub readings: Vec<Readings>,
    /// Why the next one did not.
    pub failure: Option<Failure>,
    /// The shaders that were bound, with their hazards and counts. Empty unless the GPU is emulated.
    pub report: Report,
    /// The uniforms and attributes, named as the scripts do, that the linker dropped. `shader_runner` refuses to set them.
    pub inactive: BTreeSet<String>,
    /// The last render target, if it was asked for.
    pub target: Option<Image>,
    /// The jobs, if they were asked for and the subject makes any.
    pub recording: Option<Recording>,
}

/// What scripts may ask of a subject. The default is what all can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Whether it has two-sided colours, blending, and clip planes for `gl_ClipVertex`.
    pub has_fixed_function: bool,
}

/// What passes between the emulated GPU and a [`Guide`] before each trial.
#[derive(Clone, Copy, Debug, Default)]
pub struct Feedback {
    /// How far the trials so far have exercised the code.
    pub reach: Reach,
    /// The cycles that the GPU may spend on probing. The guide sets it, and finds what is left of it.
    pub probe_allowance: u64,
}

/// Gives a subject one trial after another.
pub trait Guide {
    /// The next trial, if there is one.
    fn next(&mut self, feedback: &mut Feedback) -> Option<&Trial>;

    /// Starts again from the first.
    fn rewind(&mut self);
}

/// The guide to trials that are known beforehand.
pub struct Replay<'a> {
    trials: &'a [Trial],
    given: usize,
}

impl<'a> Replay<'a> {
    /// Before the first trial.
    pub fn new(trials: &'a [Trial]) -> Self {
        Self { trials, given: 0 }
    }
}

impl Guide for Replay<'_> {
    fn next(&mut self, _: &mut Feedback) -> Option<&Trial> {
        self.given += 1;
        self.trials.get(self.given - 1)
    }

    fn rewind(&mut self) {
        self.given = 0;
    }
}

/// A compiler with its settings, and the GPU that it compiles for.
pub trait Subject {
    /// Compiles a program once, and runs each trial that the guide gives. `program` is what the front end made of `test`.
    fn explore(&mut self, test: &ShaderTest, program: &Program, guide: &mut dyn Guide) -> Outcome;

    /// The same with trials that are known beforehand.
    fn run(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        self.explore(test, program, &mut Replay::new(trials))
    }

    /// As [`Self::run`], with a report of the program's own shaders, and none of the driver's.
    fn run_own_shaders(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        self.run(test, program, trials)
    }

    /// What scripts may ask of it.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// The extensions whose macros its compiler defines for a test, unless they are those of our front end.
    fn extensions(&mut self, _test: &ShaderTest) -> Option<Vec<String>> {
        None
    }
}
