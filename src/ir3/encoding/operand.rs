//! The ways in which bits name an operand.
//!
//! `encode` may cut a value that is too large: the encoder decodes its own result and compares.

use super::bits::{ones, sign_extend};
use crate::ir3::{FLOAT_TABLE, Instruction, Kind, Modifiers, Operand, Type};

/// In the 13- and 16-bit source forms: the register's last use.
const LAST: u64 = 1 << 10;
/// Indexed by `a0.x`, with a signed 10-bit offset.
const RELATIVE: u64 = 1 << 11;
/// With `RELATIVE`: a const rather than a register.
const RELATIVE_CONST: u64 = 1 << 10;
/// An 11-bit const.
const CONST: u64 = 1 << 12;
/// An 11-bit integer, or with `FLOAT` an index into the float table.
const IMMEDIATE: u64 = 1 << 13;
const FLOAT: u64 = 1 << 11;
const HALF_FLOAT: u64 = 1 << 10;
/// The bit above an 8-bit register number, which selects the other kind of a two-kind operand.
const OTHER_KIND: u64 = 1 << 8;
/// The kinds of a move's or an alias's source, which lie above its 32 bits.
const WIDE_CONST: u64 = 1 << 32;
const WIDE_IMMEDIATE: u64 = 2 << 32;
/// The same kind above the 14 bits of `mova.r`'s source.
const SHORT_IMMEDIATE: u64 = 2 << 14;
/// Above the low byte of a source of category 3: that is a signed integer, or else an index into
/// the float table.
const SMALL_INTEGER: u64 = 6 << 8;
const SMALL_FLOAT: u64 = 7 << 8;
const SMALL_HALF_FLOAT: u64 = 1 << 7;
/// The lane of `movs` is in `a0.x`.
const LANE_IN_A0: u64 = 1 << 7;

/// A layout of an operand's bits. The tables use the names in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandCodec {
    /// An 8-bit register number.
    Register,
    /// The same, but from a7xx register 61 is `up0`.
    AluDestination,
    /// A register, or an unsigned offset from `a0.x`.
    MoveDestination,
    /// Any source of category 2 or 4, with its sign modifiers.
    AluSource,
    /// Source 1 or 3 of category 3. From a8xx it can be a small immediate too.
    RegisterOrConst,
    /// The same, with a 12-bit integer in place of the const.
    RegisterOrInteger,
    MoveSource,
    /// A half register, or an immediate of 14 bits.
    ShortSource,
    AliasSource,
    RegisterOrImmediate,
    /// The same, with an immediate that counts from one.
    Length,
    /// A register or a const.
    Address,
    Immediate,
    Const,
    /// A const, absolute or counted from `a1.x`.
    ConstDestination,
    /// `c[a1.x]`, which takes no bits.
    ConstAtA1,
    /// `a0.x`, which takes none either.
    A0,
    /// A component of `p0`, and whether it is inverted.
    Predicate,
    /// An immediate, or `a0.x`.
    Lane,
    RenderTarget,
}

impl OperandCodec {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "register" => Self::Register,
            "alu_destination" => Self::AluDestination,
            "move_destination" => Self::MoveDestination,
            "alu_source" => Self::AluSource,
            "register_or_const" => Self::RegisterOrConst,
            "register_or_integer" => Self::RegisterOrInteger,
            "move_source" => Self::MoveSource,
            "short_source" => Self::ShortSource,
            "a0" => Self::A0,
            "alias_source" => Self::AliasSource,
            "register_or_immediate" => Self::RegisterOrImmediate,
            "length" => Self::Length,
            "address" => Self::Address,
            "immediate" => Self::Immediate,
            "const" => Self::Const,
            "const_destination" => Self::ConstDestination,
            "const_at_a1" => Self::ConstAtA1,
            "predicate" => Self::Predicate,
            "lane" => Self::Lane,
            "render_target" => Self::RenderTarget,
            _ => return None,
        })
    }

    /// `instruction` has its types, but not yet its operands.
    #[inline(always)]
    pub fn decode(self, bits: u64, instruction: &Instruction, generation: u8) -> Option<Operand> {
        let byte = bits as u8;
        let other_kind = bits & OTHER_KIND != 0;
        Some(match self {
            Self::AluDestination => match Operand::register(byte).kind {
                Kind::Address(component) if generation >= 7 => {
                    Operand::new(Kind::ScalarPredicate(component))
                }
                _ => Operand::register(byte),
            },
            Self::MoveDestination if other_kind => Operand::new(Kind::RelativeGpr(byte.into())),
            Self::RegisterOrImmediate if other_kind => Operand::immediate(byte.into()),
            Self::Length if other_kind => Operand::immediate(u32::from(byte) + 1),
            Self::Address if other_kind => Operand::constant(byte.into()),
            Self::Register
            | Self::MoveDestination
            | Self::RegisterOrImmediate
            | Self::Length
            | Self::Address => Operand::register(byte),
            Self::AluSource => decode_alu_source(bits)?,
            Self::RegisterOrInteger if bits & CONST != 0 => {
                Operand::immediate((bits & ones(12)) as u32)
            }
            Self::RegisterOrConst if generation >= 8 => {
                decode_storage(bits).or_else(|| decode_small_immediate(bits))?
            }
            Self::RegisterOrConst | Self::RegisterOrInteger => decode_storage(bits)?,
            Self::MoveSource if bits < WIDE_CONST => {
                (bits < CONST).then(|| decode_storage(bits))??
            }
            Self::MoveSource => decode_wide_move_source(bits, instruction.src_type)?,
            Self::ShortSource if bits & !ones(14) == SHORT_IMMEDIATE => {
                Operand::immediate((bits & ones(14)) as u32).with_half(true)
            }
            Self::ShortSource => Operand::register(bits.try_into().ok()?).with_half(true),
            Self::A0 => Operand::A0,
            Self::AliasSource if bits < WIDE_CONST => Operand::register(bits.try_into().ok()?),
            Self::AliasSource => decode_wide(bits, instruction.ty.is_half())?,
            Self::Immediate => Operand::immediate(bits as u32),
            Self::Const => Operand::constant(bits as u16),
            Self::ConstDestination if !other_kind => Operand::constant(byte.into()),
            Self::ConstDestination | Self::ConstAtA1 => Operand::new(Kind::ConstAtA1(byte.into())),
            Self::Predicate => {
                Operand::predicate(byte & 3).with(Modifiers::from_bits_truncate(byte >> 2))
            }
            Self::Lane if bits < LANE_IN_A0 => Operand::immediate(byte.into()),
            Self::Lane => (bits == LANE_IN_A0).then_some(Operand::A0)?,
            Self::RenderTarget => Operand::new(Kind::RenderTarget(byte)),
        })
    }

    pub fn encode(self, operand: Operand) -> Option<u64> {
        let signs = u64::from(
            operand
                .modifiers
                .intersection(Modifiers::NEG | Modifiers::ABS)
                .bits(),
        );
        Some(match (self, operand.kind) {
            (Self::AluSource, Kind::Immediate(value)) => {
                IMMEDIATE | u64::from(value) & ones(11) | signs << 14
            }
            (Self::AluSource, Kind::FloatTable(index)) => {
                IMMEDIATE
                    | FLOAT
                    | if operand.half { HALF_FLOAT } else { 0 }
                    | u64::from(index)
                    | signs << 14
            }
            (Self::AluSource, _) => encode_storage(operand)? | signs << 14,
            (Self::RegisterOrConst, Kind::Immediate(value)) => {
                SMALL_INTEGER | u64::from(value) & ones(8)
            }
            (Self::RegisterOrConst, Kind::FloatTable(index)) => {
                SMALL_FLOAT | if operand.half { SMALL_HALF_FLOAT } else { 0 } | u64::from(index)
            }
            (Self::ShortSource, Kind::Immediate(value)) => SHORT_IMMEDIATE | u64::from(value),
            (Self::RegisterOrInteger, Kind::Immediate(value)) => CONST | u64::from(value),
            (Self::MoveSource | Self::AliasSource, Kind::Immediate(value)) => {
                WIDE_IMMEDIATE | u64::from(value)
            }
            (Self::MoveSource | Self::AliasSource, Kind::Const(index)) => {
                WIDE_CONST | u64::from(index)
            }
            (Self::RegisterOrConst | Self::RegisterOrInteger | Self::MoveSource, _) => {
                encode_storage(operand)?
            }
            (Self::MoveDestination, Kind::RelativeGpr(offset)) => {
                OTHER_KIND | u64::try_from(offset).ok()?
            }
            (Self::RegisterOrImmediate, Kind::Immediate(value)) => OTHER_KIND | u64::from(value),
            (Self::Length, Kind::Immediate(value)) => OTHER_KIND | u64::from(value.checked_sub(1)?),
            (Self::Address, Kind::Const(index))
            | (Self::ConstDestination, Kind::ConstAtA1(index)) => OTHER_KIND | u64::from(index),
            (Self::Const | Self::ConstDestination, Kind::Const(index))
            | (Self::ConstAtA1, Kind::ConstAtA1(index)) => index.into(),
            (Self::Immediate | Self::Lane, Kind::Immediate(value)) => value.into(),
            (Self::Lane, Kind::Address(0)) => LANE_IN_A0,
            (Self::Predicate, Kind::Predicate(component)) => u64::from(component) | signs << 2,
            (Self::RenderTarget, Kind::RenderTarget(index)) => index.into(),
            _ => operand.number()?.into(),
        })
    }
}

#[inline]
pub fn decode_alu_source(bits: u64) -> Option<Operand> {
    let operand = if bits & (IMMEDIATE | CONST) != IMMEDIATE {
        // A const ignores the immediate bit.
        decode_storage(bits & ones(13))?
    } else if bits & FLOAT == 0 {
        Operand::immediate(sign_extend(bits, 11) as u32)
    } else {
        float_entry(bits & ones(10))?.with_half(bits & HALF_FLOAT != 0)
    };
    Some(operand.with(Modifiers::from_bits_truncate((bits >> 14) as u8)))
}

fn decode_small_immediate(bits: u64) -> Option<Operand> {
    match bits & !ones(8) {
        SMALL_INTEGER => Some(Operand::immediate(sign_extend(bits, 8) as u32)),
        SMALL_FLOAT => Some(float_entry(bits & ones(7))?.with_half(bits & SMALL_HALF_FLOAT != 0)),
        _ => None,
    }
}

#[inline]
fn float_entry(index: u64) -> Option<Operand> {
    (index < FLOAT_TABLE.len() as u64).then_some(Operand::new(Kind::FloatTable(index as u8)))
}

/// Reads the 13 bits that name a register or a const, directly or through `a0.x`.
#[inline]
fn decode_storage(bits: u64) -> Option<Operand> {
    let offset = sign_extend(bits, 10) as i16;
    match bits & (CONST | RELATIVE) {
        0 if bits & !LAST <= u8::MAX.into() => {
            Some(Operand::register(bits as u8).with(if bits & LAST == 0 {
                Modifiers::empty()
            } else {
                Modifiers::LAST
            }))
        }
        CONST => Some(Operand::constant((bits & ones(11)) as u16)),
        RELATIVE if bits & RELATIVE_CONST == 0 => Some(Operand::new(Kind::RelativeGpr(offset))),
        RELATIVE => Some(Operand::new(Kind::RelativeConst(offset))),
        _ => None,
    }
}

fn encode_storage(operand: Operand) -> Option<u64> {
    let relative = |offset: i16| RELATIVE | u64::from(offset.cast_unsigned()) & ones(10);
    Some(match operand.kind {
        Kind::Const(index) => CONST | u64::from(index) & ones(11),
        Kind::RelativeGpr(offset) => relative(offset),
        Kind::RelativeConst(offset) => relative(offset) | RELATIVE_CONST,
        _ => {
            u64::from(operand.number()?)
                | if operand.has(Modifiers::LAST) {
                    LAST
                } else {
                    0
                }
        }
    })
}

#[inline]
pub fn decode_wide_move_source(bits: u64, ty: Type) -> Option<Operand> {
    decode_wide(bits, matches!(ty, Type::F16 | Type::S16))
}

/// Reads a const or an immediate. A `short` immediate ignores its upper half.
fn decode_wide(bits: u64, short: bool) -> Option<Operand> {
    let value = bits as u32;
    match bits & !ones(32) {
        WIDE_CONST => (value >> 11 == 0).then_some(Operand::constant(value as u16)),
        WIDE_IMMEDIATE => Some(Operand::immediate(if short {
            value & 0xffff
        } else {
            value
        })),
        _ => None,
    }
}
