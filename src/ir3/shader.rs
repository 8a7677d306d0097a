//! A whole program for one GPU.

use super::{Directives, EncodeError, Instruction, Profile};
use crate::{InputError, Stage};

/// The bytes of one instruction.
const WORD_BYTES: usize = 8;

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
    /// The counters that a log gave for it, under shader-db's names.
    pub logged_counters: Vec<(String, u64)>,
}

impl Shader {
    /// The most instructions that a shader may have. The longest in shader-db have some ten
    /// thousand.
    pub const MAX_INSTRUCTIONS: usize = 1 << 18;

    /// A shader of unknown stage with no directives.
    pub fn new(profile: &'static Profile, instructions: Vec<Instruction>) -> Self {
        let directives = Directives::default();
        Self {
            profile,
            stage: None,
            early_preamble: false,
            instructions,
            directives,
            source_lines: Vec::new(),
            logged_counters: Vec::new(),
        }
    }

    /// Reads machine code. A word that means nothing on this GPU becomes
    /// [`Opcode::Raw`](super::Opcode::Raw).
    pub fn decode(profile: &'static Profile, code: &[u8]) -> Result<Self, InputError> {
        let (words, rest) = code.as_chunks::<WORD_BYTES>();
        match rest.len() {
            _ if words.len() > Self::MAX_INSTRUCTIONS => Err(InputError::at_byte(
                Self::MAX_INSTRUCTIONS * WORD_BYTES,
                Self::too_long(),
            )),
            0 if code.is_empty() => Err(InputError::at_byte(0, "there is no instruction")),
            0 => Ok(Self::new(profile, Instruction::decode_all(profile, words))),
            extra => Err(InputError::at_byte(
                code.len() - extra,
                "the last instruction has fewer than 8 bytes",
            )),
        }
    }

    pub(super) fn too_long() -> String {
        format!(
            "a shader may have {} instructions at most",
            Self::MAX_INSTRUCTIONS
        )
    }

    /// Its machine code. This cannot fail for a shader that was decoded or assembled and not
    /// changed since.
    pub fn encode(&self) -> Result<Vec<u8>, EncodeError> {
        let mut code = Vec::with_capacity(self.instructions.len() * WORD_BYTES);
        for instruction in &self.instructions {
            code.extend(instruction.encode(self.profile)?.to_le_bytes());
        }
        Ok(code)
    }

    /// Puts an instruction, or nothing, in the place of each. A branch to one that is gone leads to
    /// the next.
    pub fn replace_instructions(&mut self, replacements: &[Option<Instruction>]) {
        let mut kept = 0;
        let mut places = Vec::with_capacity(replacements.len());
        for replacement in replacements {
            places.push(kept);
            kept += i32::from(replacement.is_some());
        }
        let moved = replacements
            .iter()
            .enumerate()
            .filter_map(|(index, replacement)| {
                let instruction = (*replacement)?;
                let target = instruction
                    .target(index)
                    .and_then(|target| places.get(target));
                Some(Instruction {
                    offset: target.map_or(instruction.offset, |place| place - places[index]),
                    ..instruction
                })
            });
        self.instructions = moved.collect();
        let mut is_kept = replacements.iter().map(Option::is_some);
        self.source_lines
            .retain(|_| is_kept.next().unwrap_or(false));
    }

    /// The 1-based line of the text that an instruction was read from.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        self.source_lines.get(instruction).copied()
    }
}
