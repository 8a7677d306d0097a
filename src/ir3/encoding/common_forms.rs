//! The forms that most code consists of, decoded without interpreting their rows field by field.
//!
//! The bit positions repeat those of `isa/ir3`, so a test holds each form to its rows.

use std::sync::LazyLock;

use super::bits::ones;
use super::field::{CONDITIONS, ROUNDINGS, TYPES, decode_move_widths, narrow, sources_are_half};
use super::operand::{decode_alu_source, decode_wide_move_source};
use crate::ir3::{Flags, Instruction, Kind, Modifiers, Operand};

/// The bits of a source of category 2 below its signs. The register or const of category 3, and a
/// plain register number, are the same with fewer bits.
const SOURCE_BITS: u32 = 14;

/// A form of the tables that has code of its own here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommonForm {
    Plain,
    Move,
    Unary,
    Binary,
    Compare,
    Full,
    Half,
}

/// What each value of a source's bits names, or [`Operand::NONE`].
pub struct Sources(Box<[Operand]>);

pub static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
    let decode = |bits| decode_alu_source(bits).unwrap_or(Operand::NONE);
    Sources((0..1 << SOURCE_BITS).map(decode).collect())
});

#[derive(Clone, Copy)]
struct Word(u64);

impl Word {
    #[inline(always)]
    fn bits(self, low: u32, width: u32) -> u64 {
        self.0 >> low & ones(width)
    }

    #[inline(always)]
    fn has(self, bit: u32) -> bool {
        self.bits(bit, 1) != 0
    }

    #[inline(always)]
    fn flags<const N: usize>(self, flags: [(u32, Flags); N]) -> Flags {
        let mut all = 0;
        for (bit, flag) in flags {
            all |= u32::from(self.has(bit)) * flag.bits();
        }
        Flags::from_bits_retain(all)
    }

    #[inline(always)]
    fn modifier(self, bit: u32, modifier: Modifiers) -> Modifiers {
        Modifiers::from_bits_retain(u8::from(self.has(bit)) * modifier.bits())
    }
}

impl Sources {
    #[inline(always)]
    fn at(&self, word: Word, low: u32, width: u32) -> Operand {
        self.0[word.bits(low, width) as usize]
    }

    /// A source of category 2, with its signs.
    #[inline(always)]
    fn signed_at(&self, word: Word, low: u32) -> Operand {
        let signs = Modifiers::from_bits_retain(word.bits(low + SOURCE_BITS, 2) as u8);
        self.at(word, low, SOURCE_BITS).with(signs)
    }
}

impl CommonForm {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "plain" => Self::Plain,
            "mov" => Self::Move,
            "unary" => Self::Unary,
            "binary" | "varying" => Self::Binary,
            "compare" => Self::Compare,
            "full" => Self::Full,
            "half" => Self::Half,
            _ => return None,
        })
    }

    /// Fills in an instruction that has only its opcode. It gives up on what is rare or wrong.
    #[inline(always)]
    pub fn decode(self, word: u64, sources: &Sources, instruction: &mut Instruction) -> Option<()> {
        let word = Word(word);
        instruction.flags = word.flags([(44, Flags::SS), (59, Flags::JP), (60, Flags::SY)]);
        instruction.repeat = word.bits(40, 2) as u8;
        match self {
            Self::Plain => {
                instruction.repeat = word.bits(40, 3) as u8;
                instruction.flags |= word.flags([
                    (32, Flags::EOLM),
                    (33, Flags::EOGM),
                    (34, Flags::EOSTSC),
                    (48, Flags::EQ),
                ]);
                Some(())
            }
            Self::Move => decode_move(word, sources, instruction),
            Self::Unary | Self::Binary | Self::Compare => {
                self.category_2(word, sources, instruction)
            }
            Self::Full | Self::Half => self.category_3(word, sources, instruction),
        }
    }

    #[inline(always)]
    fn category_2(
        self,
        word: Word,
        sources: &Sources,
        instruction: &mut Instruction,
    ) -> Option<()> {
        instruction.flags |= word.flags([(42, Flags::SAT), (45, Flags::UL), (47, Flags::EI)]);
        instruction.srcs[0] = present(sources.signed_at(word, 0))?;
        if self != Self::Unary {
            instruction.srcs[1] = present(sources.signed_at(word, 16))?;
        }
        if self == Self::Compare {
            instruction.condition = *CONDITIONS.get(word.bits(48, 3) as usize)?;
        }
        repeats_or_nops(word, 51, instruction);
        set_widths(word, !word.has(52), sources, instruction);
        // What register 61 is depends on the generation.
        (!matches!(instruction.dst.kind, Kind::Address(_))).then_some(())
    }

    #[inline(always)]
    fn category_3(
        self,
        word: Word,
        sources: &Sources,
        instruction: &mut Instruction,
    ) -> Option<()> {
        instruction.flags |= word.flags([(42, Flags::SAT), (45, Flags::UL)]);
        let negation = |bit| word.modifier(bit, Modifiers::NEG);
        let advance = word.modifier(29, Modifiers::REPEAT);
        instruction.srcs[0] = present(sources.at(word, 0, 13))?.with(negation(14));
        instruction.srcs[1] = sources.at(word, 47, 8).with(negation(30));
        instruction.srcs[2] = present(sources.at(word, 16, 13))?.with(negation(31) | advance);
        repeats_or_nops(word, 15, instruction);
        set_widths(word, self == Self::Half, sources, instruction);
        Some(())
    }
}

#[inline(always)]
fn present(operand: Operand) -> Option<Operand> {
    (!operand.is_none()).then_some(operand)
}

#[inline(always)]
fn repeats_or_nops(word: Word, second_bit: u32, instruction: &mut Instruction) {
    if instruction.repeat == 0 {
        instruction.nops = u8::from(word.has(43)) | u8::from(word.has(second_bit)) << 1;
        return;
    }
    for (source, bit) in instruction.srcs.iter_mut().zip([43, second_bit]) {
        if !source.is_none() {
            source.modifiers |= word.modifier(bit, Modifiers::REPEAT);
        }
    }
}

/// Narrows the sources if they are half, and decodes the destination, whose width follows theirs.
#[inline(always)]
fn set_widths(word: Word, is_half: bool, sources: &Sources, instruction: &mut Instruction) {
    instruction.dst = sources.at(word, 32, 8);
    let converts = word.has(46);
    // An entry of the float table, and `a0.x`, can be half by themselves.
    let [first, second, third, _] = &instruction.srcs;
    if is_half | converts | first.half | second.half | third.half {
        if is_half {
            narrow(&mut instruction.srcs);
        }
        let half = sources_are_half(&instruction.srcs) != converts;
        instruction.dst = instruction.dst.with_half(half);
    }
}

#[inline(always)]
fn decode_move(word: Word, sources: &Sources, instruction: &mut Instruction) -> Option<()> {
    let is_relative = word.has(49);
    let advances_or_is_uniform = word.has(43);
    instruction.flags |= word.flags([(42, Flags::SAT), (45, Flags::UL)]);
    instruction.rounding = ROUNDINGS[word.bits(55, 2) as usize];
    instruction.ty = TYPES[word.bits(46, 3) as usize];
    instruction.src_type = TYPES[word.bits(50, 3) as usize];
    instruction.dst = sources.at(word, 32, 8);
    if is_relative || matches!(instruction.dst.kind, Kind::Address(_)) {
        return None;
    }
    let bits = word.bits(0, 32) | word.bits(53, 2) << 32;
    instruction.srcs[0] = if bits <= ones(12) {
        present(sources.at(word, 0, 12))?
    } else {
        decode_wide_move_source(bits, instruction.src_type)?
    };
    if advances_or_is_uniform {
        instruction.srcs[0].modifiers |= Modifiers::REPEAT;
    }
    decode_move_widths(instruction);
    Some(())
}
