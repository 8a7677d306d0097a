//! One shader in machine code, with where it came from.

use shadersim::gpu::Linkage;
use shadersim::{BoundShader, Stage};
use shadersim_backend::Executable;

use crate::log::Logged;
use crate::pasted::Piece;
use crate::{GpuRequest, Label};

/// What the user says that bare code does not.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The GPU.
    pub gpu: GpuRequest,
    /// The stage of a shader that does not name it.
    pub stage: Option<Stage>,
    /// Whether a preamble is an early one, if its listing does not say.
    pub early_preamble: bool,
    /// The names of the only Vulkan pipelines that are wanted, if not all are.
    pub pipelines: Vec<String>,
}

/// The text that a shader's line numbers refer to.
pub enum Origin {
    /// Assembly, whose directives can give the shader inputs to run on.
    Assembly(Piece),
    /// A log of Mesa's.
    Log,
    /// The user has no text of it.
    Elsewhere,
}

/// One shader in machine code.
pub struct Listed {
    /// Its code and state.
    pub shader: BoundShader,
    /// How its draw has bound it, if it is from a recording.
    pub linkage: Option<Linkage>,
    /// What a Vulkan driver says of it.
    pub executable: Option<Executable>,
    /// What it is called.
    pub label: Label,
    /// Where its text is.
    pub origin: Origin,
    /// What a check must assume, because bare code does not say.
    pub unstated: Vec<String>,
    /// Why this may not be the code that the compiler made. Then it cannot pass, but a hazard in it
    /// is still shown.
    pub damage: Option<String>,
}

impl Listed {
    /// A shader of which the user has no text.
    pub fn new(path: &str, name: Option<String>, shader: BoundShader) -> Self {
        let label = Label {
            shader: name,
            stage: shader.stage(),
            ..Label::new(path, Some(shader.gpu()))
        };
        Self {
            shader,
            linkage: None,
            executable: None,
            label,
            origin: Origin::Elsewhere,
            unstated: Vec::new(),
            damage: None,
        }
    }

    pub(crate) fn of_log(path: &str, logged: Logged) -> Self {
        let listed = Self::new(path, Some(logged.name), logged.shader);
        Self {
            origin: Origin::Log,
            damage: logged.doubt,
            ..listed
        }
    }

    pub(crate) fn of_assembly(path: &str, piece: Piece, shader: BoundShader) -> Self {
        let listed = Self::new(path, piece.name.clone(), shader);
        Self {
            origin: Origin::Assembly(piece),
            ..listed
        }
    }

    /// Supplies what bare code does not say.
    pub(crate) fn completed(mut self, hints: &Hints) -> Self {
        self.unstated = self.shader.complete(hints.stage, hints.early_preamble);
        self.label.stage = self.shader.stage();
        self
    }
}
