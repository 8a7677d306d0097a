//! What a compiler made, for a GPU of either family.

use crate::trace::Trace;
use crate::{
    Family, Finding, Gpu, InputError, Listing, Run, RunOptions, Stage, Unsupported, ir3, pp,
};

/// A shader as a GPU gets it: the decoded instructions, the stage, and the state that says how to
/// run them.
///
/// The checker, the emulator and the counters all take one. It is decoded once, where the machine
/// code enters, and handed on from there. Its listing is for people: no code reads a listing to
/// learn about the shader.
#[derive(Clone, Debug)]
pub enum BoundShader {
    /// For an Adreno.
    Ir3(ir3::Shader),
    /// For the Mali-400.
    Pp(pp::Shader),
}

impl From<ir3::Shader> for BoundShader {
    fn from(shader: ir3::Shader) -> Self {
        Self::Ir3(shader)
    }
}

impl From<pp::Shader> for BoundShader {
    fn from(shader: pp::Shader) -> Self {
        Self::Pp(shader)
    }
}

/// Evaluates one expression, whichever family the shader is of.
macro_rules! either {
    ($code:expr, $shader:ident => $body:expr) => {
        match $code {
            BoundShader::Ir3($shader) => $body,
            BoundShader::Pp($shader) => $body,
        }
    };
}

impl BoundShader {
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
        match self {
            Self::Ir3(shader) => Family::Adreno(shader.profile).into(),
            Self::Pp(_) => Family::Mali.into(),
        }
    }

    /// Its stage, if that is known.
    pub fn stage(&self) -> Option<Stage> {
        match self {
            Self::Ir3(shader) => shader.stage,
            Self::Pp(_) => Some(Stage::Fragment),
        }
    }

    /// Supplies what bare code does not say, where the shader does not know it already.
    /// Returns, in words, what must still be assumed.
    pub fn complete(&mut self, stage: Option<Stage>, early_preamble: bool) -> Vec<String> {
        let shader = match self {
            Self::Ir3(shader) => shader,
            Self::Pp(shader) => return shader.assumptions(),
        };
        shader.stage = shader.stage.or(stage);
        let is_stated = early_preamble || shader.early_preamble;
        let is_shown = !is_stated && shader.shows_early_preamble();
        shader.early_preamble = (is_stated || is_shown) && shader.profile.features.early_preamble;
        let has_preamble = shader
            .instructions
            .iter()
            .any(|instruction| instruction.opcode == ir3::Opcode::Shps);
        let could_be_early =
            has_preamble && shader.profile.features.early_preamble && !shader.early_preamble;
        let mut assumptions = Vec::new();
        if shader.stage.is_none() {
            assumptions.push("the stage is any that allows the code (say which with --stage)");
        }
        if is_shown {
            assumptions.push(
                "the preamble is an early one, since it has mova1.u and no per-lane register",
            );
        }
        if is_stated && !shader.early_preamble {
            assumptions.push("the preamble is not an early one, since this GPU has none");
        }
        if could_be_early {
            assumptions
                .push("the preamble is not an early one (say otherwise with --early-preamble)");
        }
        assumptions.into_iter().map(str::to_owned).collect()
    }

    /// Its little-endian machine code.
    pub fn encode(&self) -> Result<Vec<u8>, Unsupported> {
        match self {
            Self::Ir3(shader) => shader
                .encode()
                .map_err(|error| Unsupported(error.to_string())),
            Self::Pp(shader) => Ok(shader.encode()),
        }
    }

    /// Assembly text that reads back as this shader.
    pub fn listing(&self) -> Listing {
        either!(self, shader => shader.listing())
    }

    /// A listing that may leave the lines of unwanted instructions empty.
    pub fn partial_listing(&self, is_wanted: impl Fn(usize) -> bool) -> Listing {
        self.as_ir3().map_or_else(
            || self.listing(),
            |shader| shader.partial_listing(is_wanted),
        )
    }

    /// The shader, if it is for an Adreno.
    pub fn as_ir3(&self) -> Option<&ir3::Shader> {
        if let Self::Ir3(shader) = self {
            Some(shader)
        } else {
            None
        }
    }

    /// The number of its instructions, padding included.
    pub fn instruction_count(&self) -> usize {
        either!(self, shader => shader.instructions.len())
    }

    /// Whether another shader has the same instructions, whatever its state.
    pub fn has_code_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ir3(one), Self::Ir3(other)) => one.instructions == other.instructions,
            (Self::Pp(one), Self::Pp(other)) => one.instructions == other.instructions,
            _ => false,
        }
    }

    /// Whether another shader has the same machine code, and states the same about it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let has_same_state = match (self, other) {
            (Self::Ir3(one), Self::Ir3(other)) => {
                one.stage == other.stage
                    && one.early_preamble == other.early_preamble
                    && one.directives == other.directives
                    && one.logged_counters == other.logged_counters
            }
            (Self::Pp(one), Self::Pp(other)) => one.interface == other.interface,
            _ => false,
        };
        let has_same_words = || self.encode().is_ok_and(|code| Ok(code) == other.encode());
        has_same_state
            && self.instruction_count() == other.instruction_count()
            && (self.has_code_of(other) || has_same_words())
    }

    /// Whether an instruction is a bare `nop`, as Mesa pads its code with.
    pub fn is_padding(&self, index: usize) -> bool {
        match self {
            Self::Ir3(shader) => {
                shader.instructions[index] == ir3::Instruction::new(ir3::Opcode::Nop)
            }
            Self::Pp(shader) => shader.instructions[index] == pp::Instruction::default(),
        }
    }

    /// Whether an instruction ends a straight run of code: it branches, predicates or discards.
    pub fn steers(&self, index: usize) -> bool {
        match self {
            Self::Ir3(shader) => ir3::semantics::steers(shader.instructions[index].opcode),
            Self::Pp(shader) => shader.instructions[index].branch.is_some(),
        }
    }

    /// The 1-based line that an instruction was read from, if the shader was read from text.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        either!(self, shader => shader.source_line(instruction))
    }

    /// Checks every path through it against its GPU's rules.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        either!(self, shader => shader.check())
    }

    /// Runs it on the inputs that its directives give.
    pub fn run(&self, options: &RunOptions) -> Run {
        either!(self, shader => shader.run(options))
    }

    /// The same, while a trace hears of it.
    pub fn run_traced(&self, options: &RunOptions, trace: &mut Trace) -> Run {
        match self {
            Self::Ir3(shader) => {
                shader
                    .run_counted(ir3::exec::Core::new(shader, options), Some(trace))
                    .0
            }
            Self::Pp(shader) => pp::exec::run_quad(shader, options, Some(trace)).0,
        }
    }

    /// Its static counters, under shader-db's names.
    pub fn counters(&self) -> Vec<(&'static str, u64)> {
        match self {
            Self::Ir3(shader) => shader.counters().named(),
            Self::Pp(shader) => {
                let counters = shader.counters();
                let named = [
                    ("inst", counters.instructions),
                    ("loops", counters.loops),
                    ("spills", counters.spills),
                    ("fills", counters.fills),
                ];
                named.map(|(name, value)| (name, value as u64)).into()
            }
        }
    }

    /// What follows the name on a line of shader-db's output.
    pub fn shader_db_line(&self) -> Result<String, Unsupported> {
        match self {
            Self::Ir3(shader) => {
                shader.is_understood()?;
                Ok(format!(
                    "{} shader: {}",
                    shader.stage.unwrap_or(Stage::Vertex).shader_db_name(),
                    shader.counters()
                ))
            }
            Self::Pp(shader) => Ok(format!(
                "MESA_SHADER_FRAGMENT shader: {}",
                shader.counters()
            )),
        }
    }
}
