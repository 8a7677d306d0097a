//! What a backend is asked to do.

use shadersim::gpu::Instruments;
use shadersim::influence::Reach;
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::Pipeline;

/// A test, and what to do with it.
pub enum Workload<'a, 'inputs> {
    /// Compile it, and run nothing.
    Compile(&'a ShaderTest),
    /// Compile a Vulkan pipeline, which has no inputs to run on.
    Pipeline(&'a Pipeline),
    /// Compile it once, and run it on several sets of inputs.
    Trials {
        /// Its source.
        test: &'a ShaderTest,
        /// What our front end made of that.
        program: &'a Program,
        /// What to run it on.
        inputs: Inputs<'inputs>,
    },
    /// Have piglit's `shader_runner` carry out its own `[test]` section, probes included.
    AsWritten {
        /// The test.
        test: &'a ShaderTest,
        /// The tests that will be asked for next, which may then share a process with it.
        upcoming: &'a [ShaderTest],
    },
}

impl<'a> Workload<'a, 'a> {
    /// Trials that are known beforehand.
    pub fn fixed(test: &'a ShaderTest, program: &'a Program, trials: &'a [Trial]) -> Self {
        Self::Trials {
            test,
            program,
            inputs: Inputs::Fixed(trials),
        }
    }
}

/// Where a workload's trials come from.
pub enum Inputs<'a> {
    /// They are known beforehand.
    Fixed(&'a [Trial]),
    /// The same, and the report is to hold the program's own shaders and none of the driver's.
    /// There may be no readings.
    OwnShadersOnly(&'a [Trial]),
    /// Each depends on how far the earlier ones have exercised the code.
    Guided(&'a mut dyn Guide),
}

/// Something to read when a script has ended. Each comes back as 32-bit words.
///
/// Pictures come row by row from the bottom, with four words to a pixel: the bits of floats, unless
/// the format holds integers. The byte `k` of an 8-bit format is `k as f32 / 255.0`. Channels that
/// a format lacks are 0, and alpha 1.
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

/// One set of inputs: a script that depends on no other, and what to read after it. Probes in it do
/// nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// What to do.
    pub script: Script,
    /// What to read.
    pub reads: Vec<Source>,
}

/// What scripts may ask of a backend. The default is what all can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// Whether it has two-sided colours, blending, and clip planes for `gl_ClipVertex`.
    pub has_fixed_function: bool,
}

/// Gives a backend one trial after another.
pub trait Guide {
    /// The next trial, if there is one. `reach` says how far the trials so far have exercised the
    /// code, and `instruments` are those of the emulated GPU, for the guide to set.
    fn next(&mut self, reach: Reach, instruments: &mut Instruments) -> Option<&Trial>;

    /// Starts again from the first.
    fn rewind(&mut self);
}

/// The guide to trials that are known beforehand.
pub struct Replay<'a> {
    trials: &'a [Trial],
    given: usize,
    /// What the first trial finds set.
    instruments: Instruments,
}

impl<'a> Replay<'a> {
    /// Before the first trial.
    pub fn new(trials: &'a [Trial]) -> Self {
        Self::with_instruments(trials, Instruments::default())
    }

    /// The same for trials that are to be traced, say.
    pub fn with_instruments(trials: &'a [Trial], instruments: Instruments) -> Self {
        Self {
            trials,
            given: 0,
            instruments,
        }
    }
}

impl Guide for Replay<'_> {
    fn next(&mut self, _: Reach, instruments: &mut Instruments) -> Option<&Trial> {
        if self.given == 0 {
            instruments.clone_from(&self.instruments);
        }
        self.given += 1;
        self.trials.get(self.given - 1)
    }

    fn rewind(&mut self) {
        self.given = 0;
    }
}
