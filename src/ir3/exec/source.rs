//! Operands, prepared for execution: where the bits lie, and how they become a 32-bit value.

use super::float;
use super::lanes::update;
use super::launch::CONST_SLOTS;
use super::registers::Cell;
use crate::Unsupported;
use crate::ir3::{FLOAT_TABLE, Kind, Modifiers, Operand, Rounding, Type};

/// Where a source's bits lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Register(Cell),
    Const(u16),
    Immediate(u32),
    RelativeRegister(i16),
    RelativeConst(i16),
}

/// What an instruction takes a source for. This decides how a half widens and what `(neg)` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Unsigned,
    Signed,
    /// The low byte of a half, with its sign.
    Byte,
    Float,
    /// A float that is only moved, so that a half stays 16 bits.
    FloatBits,
    /// Bits, which `(neg)` inverts.
    Logic,
    /// The same, widened with the sign.
    SignedLogic,
    /// Bits, in which `(neg)` inverts a float's sign.
    Selected,
}

impl Reading {
    /// How a value of this type is read.
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F16 | Type::F32 => Reading::Float,
            Type::S16 | Type::S32 => Reading::Signed,
            Type::U8 | Type::U8In32 => Reading::Byte,
            Type::U16 | Type::U32 | Type::U64 => Reading::Unsigned,
        }
    }
}

/// A change of bits: `(abs)` and `(neg)` on anything but an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct BitChange {
    cleared: u32,
    flipped: u32,
}

impl BitChange {
    fn new(reading: Reading, operand: Operand) -> Self {
        let stays_half = operand.half && !matches!(reading, Reading::Float | Reading::SignedLogic);
        let width = if stays_half { 0xffff } else { u32::MAX };
        let sign = width ^ width >> 1;
        let (cleared, flipped) = match reading {
            Reading::Float | Reading::FloatBits | Reading::Selected => (sign, sign),
            Reading::Logic | Reading::SignedLogic => (0, width),
            Reading::Unsigned | Reading::Signed | Reading::Byte => (0, 0),
        };
        let only_with = |modifier, bits| if operand.has(modifier) { bits } else { 0 };
        Self { cleared: only_with(Modifiers::ABS, cleared), flipped: only_with(Modifiers::NEG, flipped) }
    }

    #[inline(always)]
    pub fn apply(self, bits: u32) -> u32 {
        bits & !self.cleared ^ self.flipped
    }
}

/// One source of one repetition.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub place: Place,
    pub half: bool,
    pub change: BitChange,
    /// Whether `change` is all that lies between its bits and its value.
    pub is_direct: bool,
    reading: Reading,
    integer_abs: bool,
    integer_neg: bool,
}

impl Source {
    pub fn new(operand: Operand, reading: Reading) -> Result<Self, Unsupported> {
        let missing = || Unsupported(format!("the source `{operand}`"));
        let place = match operand.kind {
            Kind::Const(slot) if usize::from(slot) < CONST_SLOTS => Place::Const(slot),
            Kind::Immediate(bits) => Place::Immediate(if operand.half { bits & 0xffff } else { bits }),
            Kind::FloatTable(index) => {
                let constant = FLOAT_TABLE.get(usize::from(index)).ok_or_else(missing)?;
                Place::Immediate(if operand.half { constant.half.into() } else { constant.full })
            }
            Kind::RelativeGpr(offset) => Place::RelativeRegister(offset),
            Kind::RelativeConst(offset) => Place::RelativeConst(offset),
            _ => Place::Register(Cell::of(operand).ok_or_else(missing)?),
        };
        let is_integer = matches!(reading, Reading::Unsigned | Reading::Signed | Reading::Byte);
        let [integer_abs, integer_neg] =
            [Modifiers::ABS, Modifiers::NEG].map(|modifier| is_integer && operand.has(modifier));
        Ok(Self {
            place,
            half: operand.half,
            change: BitChange::new(reading, operand),
            is_direct: !(operand.half || integer_abs || integer_neg),
            reading,
            integer_abs,
            integer_neg,
        })
    }

    /// The bits that it takes from a 32-bit const.
    pub fn demote(&self, slot: u32) -> u32 {
        match (self.half, self.reading) {
            (false, _) => slot,
            (true, Reading::Float | Reading::FloatBits) => float::narrow(slot, Rounding::Zero, false),
            (true, _) => slot & 0xffff,
        }
    }

    /// Turns its bits into 32-bit values.
    pub fn interpret(&self, values: &mut [u32]) {
        if self.half {
            match self.reading {
                Reading::Float => update(values, float::widen),
                Reading::Signed | Reading::SignedLogic => update(values, |bits| bits as i16 as u32),
                Reading::Byte => update(values, |bits| bits as i8 as u32),
                Reading::Unsigned | Reading::FloatBits | Reading::Logic | Reading::Selected => {}
            }
        }
        if self.change != BitChange::default() {
            update(values, |bits| self.change.apply(bits));
        }
        if self.integer_abs {
            update(values, |bits| bits.cast_signed().unsigned_abs());
        }
        if self.integer_neg {
            update(values, u32::wrapping_neg);
        }
    }
}

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Register(Cell),
    Relative { offset: i16, half: bool },
    Discarded,
}

impl Target {
    pub fn new(operand: Operand) -> Result<Self, Unsupported> {
        match operand.kind {
            Kind::Null(_) => Ok(Target::Discarded),
            Kind::RelativeGpr(offset) => Ok(Target::Relative { offset, half: operand.half }),
            _ => Cell::of(operand)
                .map(Target::Register)
                .ok_or_else(|| Unsupported(format!("the destination `{operand}`"))),
        }
    }
}
