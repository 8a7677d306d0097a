//! A shader in machine code, for a GPU of either family.

use crate::{Family, Finding, Gpu, InputError, Listing, Run, RunOptions, Stage, Unsupported, ir3, pp};

/// One shader in machine code. [The front page](crate) has examples.
#[derive(Clone, Debug)]
pub struct Shader(Code);

#[derive(Clone, Debug)]
enum Code {
    Ir3(ir3::Shader),
    Pp(pp::Shader),
}

#[doc(hidden)]
impl From<ir3::Shader> for Shader {
    fn from(shader: ir3::Shader) -> Self {
        Self(Code::Ir3(shader))
    }
}

#[doc(hidden)]
impl From<pp::Shader> for Shader {
    fn from(shader: pp::Shader) -> Self {
        Self(Code::Pp(shader))
    }
}

/// Evaluates one expression, whichever family the shader is of.
macro_rules! either {
    ($code:expr, $shader:ident => $body:expr) => {
        match $code {
            Code::Ir3($shader) => $body,
            Code::Pp($shader) => $body,
        }
    };
}

impl Shader {
    /// Reads Mesa's assembly syntax, with any `@` directives.
    pub fn assemble(gpu: Gpu, text: &str) -> Result<Self, InputError> {
        match gpu.family() {
            Family::Adreno(profile) => ir3::Shader::assemble(profile, text).map(Self::from),
            Family::Mali => pp::Shader::assemble(text).map(Self::from),
        }
    }

    /// Reads little-endian machine code.
    pub fn decode(gpu: Gpu, code: &[u8]) -> Result<Self, InputError> {
        match gpu.family() {
            Family::Adreno(profile) => ir3::Shader::decode(profile, code).map(Self::from),
            Family::Mali => pp::Shader::decode(code).map(Self::from),
        }
    }

    /// The GPU that it is for.
    pub fn gpu(&self) -> Gpu {
        match &self.0 {
            Code::Ir3(shader) => Family::Adreno(shader.profile).into(),
            Code::Pp(_) => Family::Mali.into(),
        }
    }

    /// Its stage, if that is known.
    pub fn stage(&self) -> Option<Stage> {
        match &self.0 {
            Code::Ir3(shader) => shader.stage,
            Code::Pp(_) => Some(Stage::Fragment),
        }
    }

    /// Supplies what bare code does not say, where the shader does not know it already.
    /// Returns, in words, what must still be assumed.
    #[doc(hidden)]
    pub fn complete(&mut self, stage: Option<Stage>, early_preamble: bool) -> Vec<String> {
        let shader = match &mut self.0 {
            Code::Ir3(shader) => shader,
            Code::Pp(shader) => return shader.assumptions(),
        };
        shader.stage = shader.stage.or(stage);
        let is_stated = early_preamble || shader.early_preamble;
        let is_shown = !is_stated && shader.shows_early_preamble();
        shader.early_preamble = (is_stated || is_shown) && shader.profile.features.early_preamble;
        let has_preamble = shader.instructions.iter().any(|instruction| instruction.opcode == ir3::Opcode::Shps);
        let could_be_early = has_preamble && shader.profile.features.early_preamble && !shader.early_preamble;
        let assumptions = [
            (shader.stage.is_none(), "the stage is any that allows the code (say which with --stage)"),
            (is_shown, "the preamble is an early one, since it has mova1.u and no per-lane register"),
            (is_stated && !shader.early_preamble, "the preamble is not an early one, since this GPU has none"),
            (could_be_early, "the preamble is not an early one (say otherwise with --early-preamble)"),
        ];
        assumptions.into_iter().filter(|&(applies, _)| applies).map(|(_, words)| words.to_owned()).collect()
    }

    /// Its little-endian machine code.
    pub fn encode(&self) -> Result<Vec<u8>, Unsupported> {
        match &self.0 {
            Code::Ir3(shader) => shader.encode().map_err(|error| Unsupported(error.to_string())),
            Code::Pp(shader) => Ok(shader.encode()),
        }
    }

    /// Assembly text that reads back as this shader.
    pub fn listing(&self) -> Listing {
        either!(&self.0, shader => shader.listing())
    }

    /// A listing that may leave the lines of unwanted instructions empty.
    #[doc(hidden)]
    pub fn partial_listing(&self, is_wanted: impl Fn(usize) -> bool) -> Listing {
        self.as_ir3().map_or_else(|| self.listing(), |shader| shader.partial_listing(is_wanted))
    }

    /// The shader, if it is for an Adreno.
    #[doc(hidden)]
    pub fn as_ir3(&self) -> Option<&ir3::Shader> {
        if let Code::Ir3(shader) = &self.0 { Some(shader) } else { None }
    }

    /// The 1-based line that an instruction was read from, if the shader was read from text.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        either!(&self.0, shader => shader.source_line(instruction))
    }

    /// Checks every path through it against its GPU's rules.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        either!(&self.0, shader => shader.check())
    }

    /// Runs it on the inputs that its directives give.
    pub fn run(&self, options: &RunOptions) -> Run {
        either!(&self.0, shader => shader.run(options))
    }

    /// What follows the name on a line of shader-db's output.
    #[doc(hidden)]
    pub fn shader_db_line(&self) -> Result<String, Unsupported> {
        match &self.0 {
            Code::Ir3(shader) => {
                shader.is_understood()?;
                Ok(format!("{} shader: {}", shader.stage.unwrap_or(Stage::Vertex).shader_db_name(), shader.counters()))
            }
            Code::Pp(shader) => Ok(format!("MESA_SHADER_FRAGMENT shader: {}", shader.counters())),
        }
    }
}
