//! The parts of an [`Instruction`] that the tables can name.

use crate::ir3::{Instruction, Operand};

/// An operand's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Dst,
    /// An entry of `more_dsts`.
    MoreDst(u8),
    Src(u8),
}

impl Slot {
    /// Reads `dst`, `dst1` to `dst3`, or `src0` to `src3`.
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name.split_at_checked(3)? {
            ("dst", "") => Slot::Dst,
            ("dst", index) => Slot::MoreDst(
                index
                    .parse::<u8>()
                    .ok()
                    .filter(|index| (1..4).contains(index))?
                    - 1,
            ),
            ("src", index) => Slot::Src(index.parse().ok().filter(|&index| index < 4)?),
            _ => return None,
        })
    }

    #[inline]
    pub fn get(self, instruction: &Instruction) -> Operand {
        match self {
            Slot::Dst => instruction.dst,
            Slot::MoreDst(index) => Operand::register(instruction.more_dsts[usize::from(index)])
                .with_half(instruction.dst.half),
            Slot::Src(index) => instruction.srcs[usize::from(index)],
        }
    }

    /// Fails if the place cannot hold such an operand.
    #[inline]
    pub fn set(self, instruction: &mut Instruction, operand: Operand) -> Option<()> {
        match self {
            Slot::Dst => instruction.dst = operand,
            Slot::MoreDst(index) => instruction.more_dsts[usize::from(index)] = operand.number()?,
            Slot::Src(index) => instruction.srcs[usize::from(index)] = operand,
        }
        Some(())
    }
}

/// A numeric field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Repeat,
    Offset,
    Shift,
    Count,
    Dimensions,
    Mask,
}

impl Number {
    /// Reads the name that the field has in [`Instruction`].
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "repeat" => Number::Repeat,
            "offset" => Number::Offset,
            "shift" => Number::Shift,
            "count" => Number::Count,
            "dimensions" => Number::Dimensions,
            "mask" => Number::Mask,
            _ => return None,
        })
    }

    pub fn get(self, instruction: &Instruction) -> i64 {
        match self {
            Number::Repeat => instruction.repeat.into(),
            Number::Offset => instruction.offset.into(),
            Number::Shift => instruction.shift.into(),
            Number::Count => instruction.count.into(),
            Number::Dimensions => instruction.dimensions.into(),
            Number::Mask => instruction.mask.into(),
        }
    }

    /// Fails if the value is too large for the field's type.
    #[inline]
    pub fn set(self, instruction: &mut Instruction, value: i64) -> Option<()> {
        match self {
            Number::Repeat => instruction.repeat = value.try_into().ok()?,
            Number::Offset => instruction.offset = value.try_into().ok()?,
            Number::Shift => instruction.shift = value.try_into().ok()?,
            Number::Count => instruction.count = value.try_into().ok()?,
            Number::Dimensions => instruction.dimensions = value.try_into().ok()?,
            Number::Mask => instruction.mask = value.try_into().ok()?,
        }
        Some(())
    }
}
