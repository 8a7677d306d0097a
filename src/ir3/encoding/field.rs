//! The codecs that the `field` lines of the tables name.

use super::bits::{Bits, ones, sign_extend};
use super::descriptor::{self, TextureIndices};
use super::operand::OperandCodec;
use super::place::{Number, Slot};
use crate::ir3::{Condition, Flags, Instruction, Kind, Modifiers, Opcode, Operand, Rounding, Type};

pub const TYPES: [Type; 8] = [
    Type::F16,
    Type::F32,
    Type::U16,
    Type::U32,
    Type::S16,
    Type::S32,
    Type::U8,
    Type::U8In32,
];
const ATOMIC_TYPES: [Type; 8] = [
    Type::F16,
    Type::F32,
    Type::U16,
    Type::U32,
    Type::S16,
    Type::S32,
    Type::U64,
    Type::U8In32,
];
const ALIAS_TYPES: [Type; 4] = [Type::F16, Type::U16, Type::F32, Type::U32];
pub const CONDITIONS: [Condition; 6] = [
    Condition::Lt,
    Condition::Le,
    Condition::Gt,
    Condition::Ge,
    Condition::Eq,
    Condition::Ne,
];
pub const ROUNDINGS: [Rounding; 4] = [Rounding::Zero, Rounding::Even, Rounding::Up, Rounding::Down];
/// In category 5, this type stands for `.rck`.
const RESIDENCY_TYPE: u64 = 7;

/// Some bits of a word and their meaning.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub bits: Bits,
    pub codec: Codec,
}

/// A meaning of some bits. The tables use the names in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Unsigned(Number),
    Signed(Number),
    FromOne(Number),
    /// 2, 4, 8 and so on.
    PowerOfTwo(Number),
    /// An unsigned offset, under a top bit that says whether it is in use.
    OptionalOffset,
    Type(&'static [Type]),
    SourceType,
    TextureType,
    Condition,
    Rounding,
    Operand(Slot, OperandCodec),
    TextureDescriptors(TextureIndices),
    Descriptor,
    /// Category 5: a register if `.o` or `.clp` asks for one, or else an optional offset.
    SecondOrOffset,
    Modifier(Slot, Modifiers),
    /// `(r)` of the first two sources, or `(nopN)` if there is no repeat.
    RepeatsOrNops,
    /// `(r)` of a move's source, or `.u` of `mova` and `mova1`.
    RepeatOrUniform,
    /// Whether the sources are full.
    FullSources,
    /// The same for the first two sources only.
    FullCoordinates,
    Full(Slot),
    HalfSources,
    /// The operand is as wide as the type.
    TypeWidth(Slot),
    /// The operands are as wide as their types.
    MoveWidths,
    /// The data register is the destination too.
    ResultInData,
    /// Whether the destination's width differs from that of the sources.
    Conversion,
}

impl Codec {
    pub fn from_names(name: &str, of: Option<&str>) -> Option<Self> {
        let number = of.and_then(Number::from_name);
        let slot = of.and_then(Slot::from_name);
        Some(match name {
            "unsigned" => Self::Unsigned(number?),
            "signed" => Self::Signed(number?),
            "from_one" => Self::FromOne(number?),
            "power_of_two" => Self::PowerOfTwo(number?),
            "optional_offset" => Self::OptionalOffset,
            "type" => Self::Type(&TYPES),
            "atomic_type" => Self::Type(&ATOMIC_TYPES),
            "alias_type" => Self::Type(&ALIAS_TYPES),
            "source_type" => Self::SourceType,
            "texture_type" => Self::TextureType,
            "condition" => Self::Condition,
            "rounding" => Self::Rounding,
            "sampler_and_texture" => Self::TextureDescriptors(TextureIndices {
                sampler: true,
                texture: true,
            }),
            "texture" => Self::TextureDescriptors(TextureIndices {
                sampler: false,
                texture: true,
            }),
            "no_texture" => Self::TextureDescriptors(TextureIndices {
                sampler: false,
                texture: false,
            }),
            "descriptor" => Self::Descriptor,
            "second_or_offset" => Self::SecondOrOffset,
            "negate" => Self::Modifier(slot?, Modifiers::NEG),
            "advance" => Self::Modifier(slot?, Modifiers::REPEAT),
            "last" => Self::Modifier(slot?, Modifiers::LAST),
            "repeats_or_nops" => Self::RepeatsOrNops,
            "repeat_or_uniform" => Self::RepeatOrUniform,
            "full_sources" => Self::FullSources,
            "full_coordinates" => Self::FullCoordinates,
            "full" => Self::Full(slot?),
            "half_sources" => Self::HalfSources,
            "type_width" => Self::TypeWidth(slot?),
            "move_widths" => Self::MoveWidths,
            "result_in_data" => Self::ResultInData,
            "conversion" => Self::Conversion,
            _ => Self::Operand(slot?, OperandCodec::from_name(name)?),
        })
    }

    /// Codecs decode in the order of their phases: plain values, operands, what qualifies an
    /// operand, and last what depends on that.
    pub fn phase(self) -> u8 {
        use Codec::*;
        match self {
            Unsigned(_) | Signed(_) | FromOne(_) | PowerOfTwo(_) | OptionalOffset => 0,
            Type(_) | SourceType | TextureType | Condition | Rounding => 0,
            Operand(..) | TextureDescriptors(_) | Descriptor | SecondOrOffset => 1,
            Modifier(..) | RepeatsOrNops | RepeatOrUniform | ResultInData => 2,
            FullSources | FullCoordinates | Full(_) | HalfSources | TypeWidth(_) | MoveWidths => 2,
            Conversion => 3,
        }
    }
}

impl Field {
    /// Fails if the bits have no known meaning.
    #[inline(always)]
    pub fn decode(&self, word: u64, instruction: &mut Instruction, generation: u8) -> Option<()> {
        let bits = self.bits.extract(word);
        let width = self.bits.width();
        let index = bits as usize;
        let set = bits != 0;
        match self.codec {
            Codec::Unsigned(number) => number.set(instruction, bits.cast_signed())?,
            Codec::Signed(number) => number.set(instruction, sign_extend(bits, width))?,
            Codec::FromOne(number) => number.set(instruction, bits.cast_signed() + 1)?,
            Codec::PowerOfTwo(number) => number.set(instruction, 2 << bits)?,
            Codec::OptionalOffset => decode_optional_offset(bits, width - 1, instruction)?,
            Codec::Type(types) => instruction.ty = types[index],
            Codec::SourceType => instruction.src_type = TYPES[index],
            Codec::TextureType if bits == RESIDENCY_TYPE => instruction.flags |= Flags::RESIDENCY,
            Codec::TextureType => instruction.ty = TYPES[index],
            Codec::Condition => instruction.condition = *CONDITIONS.get(index)?,
            Codec::Rounding => instruction.rounding = ROUNDINGS[index],
            Codec::Operand(slot, codec) => {
                slot.set(instruction, codec.decode(bits, instruction, generation)?)?;
            }
            Codec::TextureDescriptors(indices) => indices.decode(bits, instruction, generation)?,
            Codec::Descriptor => descriptor::decode_buffer(bits, instruction)?,
            Codec::SecondOrOffset
                if instruction.flags.intersects(Flags::OFFSETS | Flags::CLAMP) =>
            {
                instruction.srcs[1] = Operand::register(bits.try_into().ok()?);
            }
            Codec::SecondOrOffset => decode_optional_offset(bits, u8::BITS, instruction)?,
            Codec::Modifier(slot, modifier) if set => {
                slot.set(instruction, slot.get(instruction).with(modifier))?;
            }
            Codec::RepeatsOrNops if instruction.repeat == 0 => instruction.nops = bits as u8,
            Codec::RepeatsOrNops => {
                for (source, bit) in instruction.srcs.iter_mut().zip([1, 2]) {
                    source
                        .modifiers
                        .set(Modifiers::REPEAT, bits & bit != 0 && !source.is_none());
                }
            }
            Codec::RepeatOrUniform if set && instruction.is_mova() => {
                instruction.flags |= Flags::UNIFORM;
            }
            Codec::RepeatOrUniform => instruction.srcs[0].modifiers.set(Modifiers::REPEAT, set),
            Codec::FullSources | Codec::HalfSources if !set => narrow(&mut instruction.srcs),
            Codec::FullCoordinates if !set => narrow(&mut instruction.srcs[..2]),
            Codec::Full(slot) => slot.set(instruction, slot.get(instruction).with_half(!set))?,
            Codec::TypeWidth(slot) => slot.set(
                instruction,
                slot.get(instruction).with_half(instruction.ty.is_half()),
            )?,
            Codec::MoveWidths => decode_move_widths(instruction),
            Codec::ResultInData => instruction.dst = instruction.data(),
            Codec::Conversion => {
                let converts = set && !matches!(instruction.dst.kind, Kind::ScalarPredicate(_));
                instruction.dst = instruction
                    .dst
                    .with_half(sources_are_half(&instruction.srcs) != converts);
            }
            Codec::Modifier(..)
            | Codec::FullSources
            | Codec::HalfSources
            | Codec::FullCoordinates => {}
        }
        Some(())
    }

    /// The word that holds this field alone. A value that is too large is cut; the encoder notices
    /// when it decodes its result.
    pub fn encode(&self, instruction: &Instruction) -> Option<u64> {
        let advances = |index: usize| u64::from(instruction.srcs[index].has(Modifiers::REPEAT));
        let optional_offset = |width: u32| {
            u64::from(instruction.has(Flags::IMMEDIATE_OFFSET)) << width
                | instruction.offset as u64 & ones(width)
        };
        let bits = match self.codec {
            Codec::Unsigned(number) | Codec::Signed(number) => {
                number.get(instruction).cast_unsigned()
            }
            Codec::FromOne(number) => (number.get(instruction) - 1).cast_unsigned(),
            Codec::PowerOfTwo(number) => number
                .get(instruction)
                .checked_ilog2()?
                .checked_sub(1)?
                .into(),
            Codec::OptionalOffset => optional_offset(self.bits.width() - 1),
            Codec::Type(types) => types.iter().position(|&ty| ty == instruction.ty)? as u64,
            Codec::SourceType => instruction.src_type as u64,
            Codec::TextureType if instruction.has(Flags::RESIDENCY) => RESIDENCY_TYPE,
            Codec::TextureType => instruction.ty as u64,
            Codec::Condition => instruction.condition as u64,
            Codec::Rounding => instruction.rounding as u64,
            Codec::Operand(slot, codec) => codec.encode(slot.get(instruction))?,
            Codec::TextureDescriptors(_) => TextureIndices::encode(instruction)?,
            Codec::Descriptor => descriptor::encode_buffer(instruction)?,
            Codec::SecondOrOffset if instruction.data().is_none() => optional_offset(u8::BITS),
            Codec::SecondOrOffset => instruction.data().number()?.into(),
            Codec::Modifier(slot, modifier) => slot.get(instruction).has(modifier).into(),
            Codec::RepeatsOrNops if instruction.repeat == 0 => instruction.nops.into(),
            Codec::RepeatsOrNops => advances(0) | advances(1) << 1,
            Codec::RepeatOrUniform => advances(0) | u64::from(instruction.has(Flags::UNIFORM)),
            Codec::FullSources => (!sources_are_half(&instruction.srcs)).into(),
            Codec::FullCoordinates
                if instruction.address().is_none() && instruction.data().is_none() =>
            {
                0
            }
            Codec::FullCoordinates => (!sources_are_half(&instruction.srcs[..2])).into(),
            Codec::Full(slot) => (!slot.get(instruction).half).into(),
            Codec::Conversion => match instruction.dst.kind {
                Kind::Predicate(_) | Kind::ScalarPredicate(_) => 0,
                _ => (instruction.dst.half != sources_are_half(&instruction.srcs)).into(),
            },
            Codec::HalfSources | Codec::TypeWidth(_) | Codec::MoveWidths | Codec::ResultInData => 0,
        };
        Some(self.bits.deposit(bits))
    }
}

/// The bit above the `width` bits of the offset says whether it is in use; if not, it must be 0.
fn decode_optional_offset(bits: u64, width: u32, instruction: &mut Instruction) -> Option<()> {
    let in_use = bits >> width != 0;
    instruction.flags.set(Flags::IMMEDIATE_OFFSET, in_use);
    instruction.offset = (bits & ones(width)) as i32;
    (in_use || bits == 0).then_some(())
}

#[inline]
pub fn decode_move_widths(instruction: &mut Instruction) {
    let values = if instruction.opcode == Opcode::Movs {
        1
    } else {
        instruction.srcs.len()
    };
    if instruction.src_type.bytes() < 4 {
        narrow(&mut instruction.srcs[..values]);
    }
    instruction.dst = instruction.dst.with_half(instruction.ty.bytes() < 4);
}

/// Makes sources half, except entries of the float table, which have a bit of their own for that.
#[inline]
pub fn narrow(sources: &mut [Operand]) {
    for source in sources
        .iter_mut()
        .filter(|source| !matches!(source.kind, Kind::FloatTable(_)))
    {
        *source = source.with_half(true);
    }
}

/// The width at which an instruction computes. Registers and consts know it best.
#[inline]
pub fn sources_are_half(sources: &[Operand]) -> bool {
    if let [
        Operand {
            kind: Kind::Gpr(_) | Kind::Const(_),
            half,
            ..
        },
        ..,
    ] = *sources
    {
        return half;
    }
    let trust = |source: &&Operand| match source.kind {
        Kind::None | Kind::Address(_) | Kind::Predicate(_) => 3,
        Kind::FloatTable(_) => 2,
        Kind::Immediate(_) => 1,
        _ => 0,
    };
    sources
        .iter()
        .min_by_key(trust)
        .is_some_and(|source| source.half)
}
