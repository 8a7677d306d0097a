//! What is known of one 32-bit lane, and the operations on that knowledge.
//!
//! A lane is known exactly, known to lie in a range of floats, or not known at all. Every operation
//! keeps one promise: if each operand's true value is among those that its lane allows, then so is
//! the result's, however a compiler has reordered or rounded the arithmetic. Where that cannot be
//! shown, the result is unknown. A range that is too wide only weakens a comparison, while one that
//! is too narrow raises a false alarm.
//!
//! `real` has the operations that a compiler may rearrange, `function` those that a GPU
//! approximates, and `operation` maps the IR onto both.

mod function;
mod operation;
mod real;

pub(super) use self::operation::{Arithmetic, is_negative, is_zero};
pub(super) use self::real::{Real, greater, lesser, lowest_bit};
use super::Range;
use super::model::{Format, Integers, power_of_two};
use crate::ir::Scalar;

/// What is known of one lane. It does not know its type, as a register does not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Lane {
    /// Any bits at all. An infinity or a NaN that arithmetic makes is this too, as GLSL need not
    /// keep them.
    #[default]
    Undefined,
    /// A boolean that may be either.
    Undecided,
    /// Exactly these bits.
    Bits(u32),
    /// A finite float in a range.
    Real(Real),
}

impl From<Option<Real>> for Lane {
    fn from(real: Option<Real>) -> Self {
        real.map_or(Self::Undefined, Self::Real)
    }
}

impl From<Option<bool>> for Lane {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Undecided, |truth| Self::Bits(truth.into()))
    }
}

impl Lane {
    pub fn float(value: f32) -> Self {
        Self::Bits(value.to_bits())
    }

    /// Its bits, if they are known. Those of a computed zero are not, since its sign is free.
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Bits(bits) => Some(bits),
            Self::Real(real) => real
                .exact()
                .filter(|&value| value != 0.0)
                .map(|value| (value as f32).to_bits()),
            _ => None,
        }
    }

    pub fn int(self) -> Option<i32> {
        self.bits().map(u32::cast_signed)
    }

    /// Its range, if it is a finite float.
    #[inline(always)]
    pub fn real(self) -> Option<Real> {
        match self {
            Self::Real(real) => Some(real),
            Self::Bits(bits) => Real::from_f32(f32::from_bits(bits)),
            _ => None,
        }
    }

    /// What is left after it has been held in a format.
    #[inline(always)]
    pub fn held_in(self, format: &Format, scalar: Scalar) -> Self {
        let limit = match (scalar, format.integers) {
            (Scalar::Float, _) if format.is_half => {
                return self.real().and_then(|real| real.halved(format)).into();
            }
            (Scalar::Float | Scalar::Bool, _) | (_, Integers::Bits32) => return self,
            (Scalar::Int, Integers::Bits16) => i16::MAX.unsigned_abs().into(),
            (Scalar::Uint, Integers::Bits16) => u16::MAX.into(),
            (_, Integers::Floats) => power_of_two(format.digits()) as u32,
        };
        let size = |bits: u32| {
            if scalar == Scalar::Int {
                bits.cast_signed().unsigned_abs()
            } else {
                bits
            }
        };
        self.bits()
            .filter(|&bits| size(bits) <= limit)
            .map_or(Self::Undefined, Self::Bits)
    }

    /// What is known of a lane that is one of two.
    pub fn or(self, other: Self, scalar: Scalar) -> Self {
        match scalar {
            _ if self == other => self,
            _ if self == Self::Undefined || other == Self::Undefined => Self::Undefined,
            Scalar::Float => self.real().zip(other.real()).map(|(a, b)| a.hull(b)).into(),
            Scalar::Bool => Self::Undecided,
            Scalar::Int | Scalar::Uint => Self::Undefined,
        }
    }

    /// The range of a word whose type is `scalar`.
    pub fn range(self, scalar: Scalar) -> Range {
        match self {
            Self::Bits(bits) if scalar != Scalar::Float => Range::Bits(bits),
            _ => self.real().map_or(Range::Any, Real::range),
        }
    }
}
