//! A whole program, and what can be done with one.

use byteorder::{ByteOrder, LittleEndian};

use super::{Counters, Inputs, Instruction, Interface, Slot, check, encoding, exec, text};
use crate::{Finding, InputError, Listing, Run, RunOptions, Unsupported};

/// A fragment shader for the PP.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// The code.
    pub instructions: Vec<Instruction>,
    /// What the render state says about it.
    pub interface: Interface,
    /// What [`Shader::run`] feeds it.
    pub inputs: Inputs,
    /// For each instruction, the 1-based line of text that it was read from.
    pub source_lines: Vec<usize>,
}

impl Shader {
    /// The most instructions that a shader may have. The longest in shader-db have a few hundred.
    pub const MAX_INSTRUCTIONS: usize = 1 << 14;

    pub(super) fn too_long() -> String {
        format!(
            "a shader may have {} instructions at most",
            Self::MAX_INSTRUCTIONS
        )
    }

    /// A program with no inputs.
    pub fn new(instructions: Vec<Instruction>, interface: Interface) -> Self {
        Self {
            instructions,
            interface,
            ..Self::default()
        }
    }

    /// Reads assembly text.
    pub fn assemble(text: &str) -> Result<Self, InputError> {
        text::parse(text)
    }

    /// Reads little-endian machine code.
    pub fn decode(bytes: &[u8]) -> Result<Self, InputError> {
        if !bytes.len().is_multiple_of(4) {
            return Err(InputError::at_byte(
                bytes.len() / 4 * 4,
                "PP code comes in words of four bytes",
            ));
        }
        Self::decode_words(
            &bytes
                .chunks_exact(4)
                .map(LittleEndian::read_u32)
                .collect::<Vec<_>>(),
        )
    }

    /// Reads machine code.
    pub fn decode_words(words: &[u32]) -> Result<Self, InputError> {
        if words.is_empty() {
            return Err(InputError::at_byte(0, "there is no instruction"));
        }
        Ok(Self::new(encoding::decode(words)?, Interface::default()))
    }

    /// Little-endian machine code.
    pub fn encode(&self) -> Vec<u8> {
        self.instruction_words()
            .flatten()
            .flat_map(u32::to_le_bytes)
            .collect()
    }

    /// The machine code of each instruction in turn.
    pub fn instruction_words(&self) -> impl Iterator<Item = Vec<u32>> {
        encoding::encode(&self.instructions)
    }

    /// Checks that every instruction can be encoded, which only one built in code can fail.
    /// The error names the first that cannot, and its slot.
    pub fn validate_encoding(&self) -> Result<(), (usize, Slot)> {
        encoding::validate(&self.instructions)
    }

    /// Assembly text that reads back as this program.
    pub fn listing(&self) -> Listing {
        text::listing(self)
    }

    /// The 1-based line that an instruction was read from, if it was read from text.
    pub fn source_line(&self, instruction: usize) -> Option<usize> {
        self.source_lines.get(instruction).copied()
    }

    /// What is taken for granted because nothing says otherwise, in words.
    pub fn assumptions(&self) -> Vec<String> {
        let is_bare = self.interface == Interface::default() && !self.instructions.is_empty();
        Vec::from_iter(
            is_bare.then(|| "the colour is in $0 (say otherwise with `.color $N`)".to_owned()),
        )
    }

    /// Checks every path against the rules, in the order of the instructions.
    pub fn check(&self) -> Result<Vec<Finding>, Unsupported> {
        check::check(&self.instructions, &self.interface)
    }

    /// Runs one quad of four fragments on [`Shader::inputs`].
    pub fn run(&self, options: &RunOptions) -> Run {
        exec::run_quad(self, options, None).0
    }

    /// The figures of lima's shader-db line.
    pub fn counters(&self) -> Counters {
        Counters::of(&self.instructions)
    }
}
