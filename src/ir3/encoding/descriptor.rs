//! How categories 5 and 6 pick their descriptors.

use super::bits::ones;
use crate::ir3::{Flags, Indexing, Instruction, Kind, Operand};

/// Category 5 has 11 bits of indices, then 3 of the descriptor set, then this bit, which turns
/// the top 3 bits of the indices into an entry of `MODES`.
const HAS_MODE: u64 = 1 << 14;

/// The indexing of each mode, whether it is bindless, and whether it uses `a1.x`.
const MODES: [(Indexing, bool, bool); 8] = [
    (Indexing::Uniform, false, false),
    (Indexing::Uniform, true, true),
    (Indexing::NonUniform, true, false),
    (Indexing::NonUniform, true, true),
    (Indexing::NonUniform, false, false),
    (Indexing::Uniform, true, false),
    (Indexing::Immediate, true, false),
    (Indexing::Immediate, true, true),
];

const INDEXINGS: [Indexing; 3] = [Indexing::Immediate, Indexing::Uniform, Indexing::NonUniform];

/// Which of its two indices a category 5 instruction has. A missing one must be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureIndices {
    pub sampler: bool,
    pub texture: bool,
}

impl TextureIndices {
    pub fn decode(self, bits: u64, instruction: &mut Instruction, generation: u8) -> Option<()> {
        let byte = bits as u8;
        let set = (bits >> 11 & 7) as u8;
        if bits & HAS_MODE == 0 {
            if set != 0 {
                return None;
            }
            instruction.sampler = byte & 15;
            instruction.texture = (bits >> 4 & ones(7)) as u8;
        } else {
            let (indexing, bindless, uses_a1) = MODES[(bits >> 8 & 7) as usize];
            instruction.indexing = indexing;
            instruction.descriptor_set = bindless.then_some(set);
            instruction.flags.set(Flags::A1, uses_a1);
            match (indexing, uses_a1) {
                (Indexing::Immediate, false) => {
                    instruction.sampler = byte & 15;
                    instruction.texture = byte >> 4;
                }
                (Indexing::Immediate, true) if generation >= 7 => instruction.texture = byte,
                (Indexing::Immediate, true) => instruction.sampler = byte,
                _ => instruction.srcs[2] = Operand::register(byte).with_half(!bindless),
            }
        }
        ((self.sampler || instruction.sampler == 0) && (self.texture || instruction.texture == 0))
            .then_some(())
    }

    pub fn encode(instruction: &Instruction) -> Option<u64> {
        let mode = (
            instruction.indexing,
            instruction.descriptor_set.is_some(),
            instruction.has(Flags::A1),
        );
        let sampler = u64::from(instruction.sampler);
        let texture = u64::from(instruction.texture);
        let byte = match mode {
            (Indexing::Immediate, false, false) => {
                return Some((sampler | texture << 4) & ones(11));
            }
            (Indexing::Immediate, _, false) => (sampler | texture << 4) & ones(8),
            (Indexing::Immediate, _, true) => sampler | texture,
            _ => instruction.resource().number()?.into(),
        };
        let mode = MODES.iter().position(|&known| known == mode)? as u64;
        Some(byte | mode << 8 | u64::from(instruction.descriptor_set.unwrap_or(0)) << 11 | HAS_MODE)
    }
}

/// Category 6 has 8 bits of index or register, 2 of indexing, this bit, then 3 of the descriptor
/// set.
const BINDLESS: u64 = 1 << 10;

pub fn decode_buffer(bits: u64, instruction: &mut Instruction) -> Option<()> {
    instruction.indexing = *INDEXINGS.get((bits >> 8 & 3) as usize)?;
    instruction.descriptor_set = (bits & BINDLESS != 0).then_some((bits >> 11) as u8);
    instruction.srcs[2] = match instruction.indexing {
        Indexing::Immediate => Operand::immediate((bits & ones(8)) as u32),
        _ => Operand::register(bits as u8),
    };
    Some(())
}

pub fn encode_buffer(instruction: &Instruction) -> Option<u64> {
    let byte = match instruction.resource().kind {
        Kind::Immediate(index) => index.try_into().ok()?,
        _ => instruction.resource().number()?,
    };
    let set = instruction
        .descriptor_set
        .map_or(0, |set| BINDLESS | u64::from(set) << 11);
    Some(u64::from(byte) | (instruction.indexing as u64) << 8 | set)
}
