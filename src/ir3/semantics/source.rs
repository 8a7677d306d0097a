//! The places of an operation: where the bits of a source lie, how they become a 32-bit value, and
//! where a result goes.

use smallvec::SmallVec;

use super::cell::Cell;
use super::float::{self, Halves};
use super::lanes::update;
use crate::Unsupported;
use crate::ir3::{FLOAT_TABLE, Instruction, Kind, Modifiers, Operand, Rounding, Type};

/// The number of 32-bit slots that an instruction can name in the const file.
pub const CONST_SLOTS: usize = 2048;

/// Where a source's bits lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Cell),
    Const(u16),
    Immediate(u32),
    RelativeRegister(i16),
    RelativeConst(i16),
}

/// What an instruction takes a source for. This decides how a half widens and what `(neg)` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BitChange {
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
        Self {
            cleared: only_with(Modifiers::ABS, cleared),
            flipped: only_with(Modifiers::NEG, flipped),
        }
    }

    /// Whether it is `(neg)` alone, on a full float.
    pub fn only_negates(self) -> bool {
        self.cleared == 0 && self.flipped == 1 << 31
    }

    #[inline(always)]
    pub fn apply(self, bits: u32) -> u32 {
        bits & !self.cleared ^ self.flipped
    }
}

/// How the bits of a source become a 32-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interpretation {
    pub widening: Widening,
    pub change: BitChange,
    integer_abs: bool,
    integer_neg: bool,
}

/// How a half becomes 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Widening {
    /// With zeros, or it is no half.
    None,
    Float,
    Sign,
    SignOfByte,
}

impl Interpretation {
    /// Whether the value is the bits.
    pub fn is_identity(self) -> bool {
        self.widening == Widening::None && !self.has_modifier()
    }

    /// Whether `(abs)` or `(neg)` has an effect.
    pub fn has_modifier(self) -> bool {
        self.change != BitChange::default() || self.integer_abs || self.integer_neg
    }

    pub fn apply(self, values: &mut [u32], halves: Halves) {
        match self.widening {
            Widening::Float => update(values, |bits| float::widen(bits, halves)),
            Widening::Sign => update(values, |bits| bits as i16 as u32),
            Widening::SignOfByte => update(values, |bits| bits as i8 as u32),
            Widening::None => {}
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

/// One source of one repetition.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    /// What the listing calls it.
    pub name: Operand,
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
            Kind::Immediate(bits) => {
                Place::Immediate(if operand.half { bits & 0xffff } else { bits })
            }
            Kind::FloatTable(index) => {
                let constant = FLOAT_TABLE.get(usize::from(index)).ok_or_else(missing)?;
                Place::Immediate(if operand.half {
                    constant.half.into()
                } else {
                    constant.full
                })
            }
            Kind::RelativeGpr(offset) => Place::RelativeRegister(offset),
            Kind::RelativeConst(offset) => Place::RelativeConst(offset),
            _ => Place::Register(Cell::of(operand).ok_or_else(missing)?),
        };
        let is_integer = matches!(reading, Reading::Unsigned | Reading::Signed | Reading::Byte);
        let [integer_abs, integer_neg] =
            [Modifiers::ABS, Modifiers::NEG].map(|modifier| is_integer && operand.has(modifier));
        Ok(Self {
            name: operand,
            place,
            half: operand.half,
            change: BitChange::new(reading, operand),
            is_direct: !(operand.half || integer_abs || integer_neg),
            reading,
            integer_abs,
            integer_neg,
        })
    }

    /// An unsigned integer, or bits that are only passed on.
    pub fn unsigned(operand: Operand) -> Result<Self, Unsupported> {
        Self::new(operand, Reading::Unsigned)
    }

    /// Some components of the vector that starts at `first`.
    pub fn vector(
        first: Operand,
        components: impl Iterator<Item = u8>,
        reading: Reading,
    ) -> Result<Vec<Self>, Unsupported> {
        components
            .map(|component| Self::new(first.advanced(component), reading))
            .collect()
    }

    /// Another operand, read in the same way.
    pub fn redirected_to(&self, operand: Operand) -> Result<Self, Unsupported> {
        Self::new(operand, self.reading)
    }

    /// Whether it takes an f16 from a 32-bit const. Any other half takes the low bits.
    pub fn narrows_consts(&self) -> bool {
        self.half && matches!(self.reading, Reading::Float | Reading::FloatBits)
    }

    /// The bits that it takes from a 32-bit const.
    pub fn demote(&self, slot: u32, halves: Halves) -> u32 {
        if self.narrows_consts() {
            float::narrow(slot, Rounding::Zero, halves)
        } else if self.half {
            slot & 0xffff
        } else {
            slot
        }
    }

    pub fn interpretation(&self) -> Interpretation {
        let widening = match self.reading {
            _ if !self.half => Widening::None,
            Reading::Float => Widening::Float,
            Reading::Signed | Reading::SignedLogic => Widening::Sign,
            Reading::Byte => Widening::SignOfByte,
            Reading::Unsigned | Reading::FloatBits | Reading::Logic | Reading::Selected => {
                Widening::None
            }
        };
        Interpretation {
            widening,
            change: self.change,
            integer_abs: self.integer_abs,
            integer_neg: self.integer_neg,
        }
    }

    /// Turns its bits into 32-bit values.
    #[inline]
    pub fn interpret(&self, values: &mut [u32], halves: Halves) {
        let interpretation = self.interpretation();
        if !interpretation.is_identity() {
            interpretation.apply(values, halves);
        }
    }
}

/// Where a result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Register(Cell),
    Relative { offset: i16, half: bool },
    Discarded,
}

impl Target {
    pub fn new(operand: Operand) -> Result<Self, Unsupported> {
        match operand.kind {
            Kind::Null(_) => Ok(Target::Discarded),
            Kind::RelativeGpr(offset) => Ok(Target::Relative {
                offset,
                half: operand.half,
            }),
            _ => Cell::of(operand)
                .map(Target::Register)
                .ok_or_else(|| Unsupported(format!("the destination `{operand}`"))),
        }
    }
}

/// One component of a result, and where it goes.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    /// 0 is x.
    pub component: u8,
    pub target: Target,
}

/// Where the components of a vector go that was computed at 32 bits.
#[derive(Clone, Debug)]
pub struct Results {
    pub destinations: SmallVec<[Destination; 4]>,
    /// Whether they are floats that are rounded to the nearest f16. Any other half keeps the low 16
    /// bits.
    pub narrows: bool,
}

impl Results {
    /// Some components of an instruction's destination, which take bits as they come.
    pub(super) fn of_bits(
        instruction: &Instruction,
        components: impl Iterator<Item = u8>,
    ) -> Result<Self, Unsupported> {
        let mut destinations = SmallVec::new();
        for component in components {
            let target = Target::new(instruction.dst.advanced(component))?;
            destinations.push(Destination { component, target });
        }
        Ok(Self {
            destinations,
            narrows: false,
        })
    }

    /// The same for values of the instruction's type.
    pub(super) fn typed(
        instruction: &Instruction,
        components: impl Iterator<Item = u8>,
    ) -> Result<Self, Unsupported> {
        let narrows = instruction.ty == Type::F16 && instruction.dst.half;
        Ok(Self {
            narrows,
            ..Self::of_bits(instruction, components)?
        })
    }
}

/// The components that a write mask names.
pub fn masked_components(mask: u8) -> impl Iterator<Item = u8> {
    (0..4).filter(move |component| mask >> component & 1 != 0)
}
