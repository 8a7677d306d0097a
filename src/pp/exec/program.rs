//! A shader, prepared once for all its batches.

use std::sync::OnceLock;

use super::block::{self, Block};
use crate::Unsupported;
use crate::pp::semantics::Meaning;
use crate::pp::{Instruction, Interface, Shader};

/// A shader with the meaning of each instruction.
#[derive(Clone, Debug)]
pub struct Program {
    shader: Shader,
    /// An instruction that has none is a fault only when a thread gets there.
    pub(super) meanings: Vec<Result<Meaning, Unsupported>>,
    blocks: OnceLock<Vec<Option<Block>>>,
}

impl Program {
    /// Prepares a shader.
    pub fn new(shader: Shader) -> Self {
        let meanings = shader.instructions.iter().map(Meaning::of).collect();
        Self {
            shader,
            meanings,
            blocks: OnceLock::new(),
        }
    }

    /// The block that starts at each instruction, if one does.
    pub(super) fn blocks(&self) -> &[Option<Block>] {
        self.blocks.get_or_init(|| block::find(&self.meanings))
    }

    /// What it was made from.
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// Gives up the shader.
    pub fn into_shader(self) -> Shader {
        self.shader
    }

    /// Replaces what the render state says about it, which no meaning depends on.
    pub fn set_interface(&mut self, interface: Interface) {
        self.shader.interface = interface;
    }

    pub(super) fn replace(&mut self, index: usize, instruction: Instruction) {
        self.meanings[index] = Meaning::of(&instruction);
        self.shader.instructions[index] = instruction;
        self.blocks.take();
    }
}
