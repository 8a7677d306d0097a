//! A shader in machine code, as the stable API shows it.

use crate::{BoundShader, Finding, Gpu, InputError, Listing, Run, RunOptions, Stage, Unsupported};

/// One shader in machine code. [The front page](crate) has examples.
#[derive(Clone, Debug)]
pub struct Shader(BoundShader);

impl Shader {
    /// Reads Mesa's assembly syntax, with any `@` directives.
    pub fn assemble(gpu: Gpu, text: &str) -> Result<Self, InputError> {
        BoundShader::assemble(gpu, text).map(Self)
    }

    /// Reads little-endian machine code.
    pub fn decode(gpu: Gpu, code: &[u8]) -> Result<Self, InputError> {
        BoundShader::decode(gpu, code).map(Self)
    }

    /// The GPU that it is for.
    pub fn gpu(&self) -> Gpu {
        self.0.gpu()
    }

    /// Its stage, if that is known.
    pub fn stage(&self) -> Option<Stage> {
        self.0.stage()
    }

    /// Its little-endian machine code.
    pub fn encode(&self) -> Result<Vec<u8>, Unsupported> {
        self.0.encode()
    }

    /// Assembly text that reads back as this shader.
    pub fn listing(&self) -> Listing {
        self.0.listing()
    }

    /// The 1-based line that an instruction was read from, if the shader was read from text.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        self.0.source_line(instruction)
    }

    /// Checks every path through it against its GPU's rules.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        self.0.check()
    }

    /// Runs it on the inputs that its directives give.
    pub fn run(&self, options: &RunOptions) -> Run {
        self.0.run(options)
    }
}
