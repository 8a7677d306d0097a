//! A whole program for one GPU.

use super::{Directives, Instruction, Profile};
use crate::Stage;

/// An ir3 program, with what is known of the state around it.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The GPU that it is for.
    pub profile: &'static Profile,
    /// Its stage, if known.
    pub stage: Option<Stage>,
    /// Whether its preamble runs on the separate scalar unit, before any wave.
    pub early_preamble: bool,
    /// The code, with any padding.
    pub instructions: Vec<Instruction>,
    /// Inputs, outputs, prefetches, buffers and consts.
    pub directives: Directives,
    /// The 1-based line of each instruction; empty unless the shader was read from text.
    pub source_lines: Vec<usize>,
}

impl Shader {
    /// A shader of unknown stage with no directives.
    pub fn new(profile: &'static Profile, instructions: Vec<Instruction>) -> Self {
        let directives = Directives::default();
        Self { profile, stage: None, early_preamble: false, instructions, directives, source_lines: Vec::new() }
    }

    /// The 1-based line of the text that an instruction was read from.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        self.source_lines.get(instruction).copied()
    }
}
