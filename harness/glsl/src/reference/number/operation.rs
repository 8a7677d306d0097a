//! The IR's operations on lanes. Operands are already held in the operation's format.

use half::f16;

use super::super::model::{Format, Integers};
use super::{Lane, Real};
use crate::ir::{BinaryOp, Scalar, UnaryOp};

/// Computes with operands of one type in one format.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub format: &'static Format,
    pub scalar: Scalar,
    /// Whether floats take their IEEE results rather than ranges.
    pub is_nominal: bool,
}

impl Arithmetic {
    /// The result is of type `to`.
    #[inline(always)]
    pub fn unary(self, op: UnaryOp, to: Scalar, a: Lane) -> Lane {
        match (self.scalar, a) {
            (_, Lane::Undefined) => Lane::Undefined,
            (_, Lane::Bits(bits)) if self.is_nominal => Lane::Bits(op.fold(self.scalar, to, bits)),
            _ if op == UnaryOp::Bitcast => a.bits().map_or(Lane::Undefined, Lane::Bits),
            (Scalar::Float, _) => match a.real() {
                Some(a) => self.of_float(op, to, a),
                None => Lane::Undefined,
            },
            (_, Lane::Bits(bits)) => self.of_integer(op, to, bits),
            (Scalar::Bool, _) if to == Scalar::Bool => Lane::Undecided,
            (Scalar::Bool, _) if to == Scalar::Float => Lane::Real(Real::between(0.0, 1.0)),
            _ => Lane::Undefined,
        }
    }

    #[inline(always)]
    fn of_integer(self, op: UnaryOp, to: Scalar, bits: u32) -> Lane {
        let folded = op.fold(self.scalar, to, bits);
        match (op, to) {
            (UnaryOp::Convert, Scalar::Float) => {
                let value = if self.scalar == Scalar::Int {
                    bits.cast_signed().into()
                } else {
                    f64::from(bits)
                };
                let is_exact = f64::from(f32::from_bits(folded)) == value;
                let error = if is_exact {
                    0.0
                } else {
                    2.0 * Format::SINGLE.unit * value.abs()
                };
                Lane::Real(Real::around(value, error)).held_in(self.format, to)
            }
            (UnaryOp::UnpackHalf, _) => Lane::Bits(folded).held_in(&Format::MEDIUM, to),
            _ => Lane::Bits(folded).held_in(self.format, to),
        }
    }

    #[inline(always)]
    fn of_float(self, op: UnaryOp, to: Scalar, a: Real) -> Lane {
        let format = self.format;
        let result = match op {
            UnaryOp::Negate => Some(a.negated()),
            UnaryOp::Abs => Some(a.abs()),
            UnaryOp::Sign => Some(a.stepped(|x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)))),
            UnaryOp::Floor => Some(a.stepped(f64::floor)),
            UnaryOp::Ceil => Some(a.stepped(f64::ceil)),
            UnaryOp::Truncate => Some(a.stepped(f64::trunc)),
            UnaryOp::RoundEven => Some(a.stepped(f64::round_ties_even)),
            UnaryOp::Round => Some(a.rounded()),
            UnaryOp::Fract => a.fract(format),
            UnaryOp::Sqrt => a.sqrt(format),
            UnaryOp::InverseSqrt => a.inverse_sqrt(format),
            UnaryOp::Exp2 => a.exp2(format),
            UnaryOp::Log2 => a.log2(format),
            UnaryOp::Sin => a.sin(format),
            UnaryOp::Cos => a.cos(format),
            UnaryOp::Asin => a.asin(format),
            UnaryOp::Acos => a.acos(format),
            UnaryOp::IsNan | UnaryOp::IsInf => return Lane::Bits(0),
            UnaryOp::Convert => return self.converted(a, to),
            UnaryOp::PackHalf => {
                let bits = Lane::from(a.halved(&Format::MEDIUM)).bits();
                let packed =
                    |bits| Lane::Bits(f16::from_f32(f32::from_bits(bits)).to_bits().into());
                return bits.map_or(Lane::Undefined, packed);
            }
            _ => None,
        };
        result.into()
    }

    fn converted(self, a: Real, to: Scalar) -> Lane {
        let limits = match to {
            Scalar::Float => return Lane::Real(a),
            Scalar::Bool => return is_zero(a).map(|is_zero| !is_zero).into(),
            Scalar::Int => i32::MIN.into()..=i32::MAX.into(),
            Scalar::Uint => 0.0..=u32::MAX.into(),
        };
        let whole = a
            .stepped(f64::trunc)
            .exact()
            .filter(|_| limits.contains(&a.low) && limits.contains(&a.high));
        whole.map_or(Lane::Undefined, |whole| {
            Lane::Bits(whole as i64 as u32).held_in(self.format, to)
        })
    }

    pub fn binary(self, op: BinaryOp, a: Lane, b: Lane) -> Lane {
        self.binary_in_loop(op, a, b)
    }

    /// A lane that a call returns is written field by field and read back whole, which stalls the
    /// host for longer than most operations take.
    #[inline(always)]
    pub fn binary_in_loop(self, op: BinaryOp, a: Lane, b: Lane) -> Lane {
        match (self.scalar, a, b) {
            (Scalar::Float, Lane::Bits(a), Lane::Bits(b)) if self.is_nominal => {
                Lane::Bits(op.fold(self.scalar, a, b))
            }
            (Scalar::Float, ..) => match (a.real(), b.real()) {
                (Some(a), Some(b)) => self.of_floats(op, a, b),
                _ => Lane::Undefined,
            },
            (_, Lane::Bits(a), Lane::Bits(b)) => self.of_integers(op, a, b),
            (Scalar::Bool, Lane::Bits(0), _) | (Scalar::Bool, _, Lane::Bits(0))
                if op == BinaryOp::And =>
            {
                Lane::Bits(0)
            }
            (Scalar::Bool, Lane::Bits(1), _) | (Scalar::Bool, _, Lane::Bits(1))
                if op == BinaryOp::Or =>
            {
                Lane::Bits(1)
            }
            (Scalar::Bool, ..) if a != Lane::Undefined && b != Lane::Undefined => Lane::Undecided,
            _ => Lane::Undefined,
        }
    }

    /// `a * a`
    pub fn square(self, a: Lane) -> Lane {
        match a.real() {
            Some(real) if self.scalar == Scalar::Float && !self.is_nominal => {
                real.square(self.format).into()
            }
            _ => self.binary(BinaryOp::Multiply, a, a),
        }
    }

    pub fn mix(self, from: Lane, to: Lane, weight: Lane) -> Lane {
        if self.is_nominal {
            let rest = self.binary(BinaryOp::Subtract, Lane::float(1.0), weight);
            let [from, to] =
                [(from, rest), (to, weight)].map(|(a, b)| self.binary(BinaryOp::Multiply, a, b));
            return self.binary(BinaryOp::Add, from, to);
        }
        (|| Real::mix(from.real()?, to.real()?, weight.real()?, self.format))().into()
    }

    #[inline(always)]
    pub fn select(self, condition: Lane, accept: Lane, reject: Lane) -> Lane {
        match condition {
            Lane::Bits(0) => reject,
            Lane::Bits(_) => accept,
            Lane::Undecided => accept.or(reject, self.scalar),
            _ => Lane::Undefined,
        }
    }

    #[inline(always)]
    fn of_floats(self, op: BinaryOp, a: Real, b: Real) -> Lane {
        let format = self.format;
        let result = match op {
            BinaryOp::Add => a.add(b, format),
            BinaryOp::Subtract => a.subtract(b, format),
            BinaryOp::Multiply => a.multiply(b, format),
            BinaryOp::Divide => a.divide(b, format),
            BinaryOp::Modulo => a.modulo(b, format),
            BinaryOp::Min => Some(a.min(b)),
            BinaryOp::Max => Some(a.max(b)),
            BinaryOp::Pow => a.pow(b, format),
            BinaryOp::Atan2 => a.atan2(b, format),
            BinaryOp::Equal | BinaryOp::NotEqual => {
                return a
                    .difference(b, format)
                    .and_then(is_zero)
                    .map(|equal| equal == (op == BinaryOp::Equal))
                    .into();
            }
            BinaryOp::Less | BinaryOp::GreaterEqual => {
                return a
                    .difference(b, format)
                    .and_then(is_negative)
                    .map(|less| less == (op == BinaryOp::Less))
                    .into();
            }
            _ => None,
        };
        result.into()
    }

    #[inline(always)]
    fn of_integers(self, op: BinaryOp, a: u32, b: u32) -> Lane {
        let is_negative = |bits: u32| self.scalar == Scalar::Int && bits.cast_signed() < 0;
        let is_defined = match op {
            BinaryOp::Divide if self.format.integers == Integers::Floats && !self.is_nominal => {
                let [a, b] = [a, b].map(|bits| Real::point(bits.cast_signed().into()));
                return a
                    .divide(b, self.format)
                    .map_or(Lane::Undefined, |ratio| self.converted(ratio, self.scalar));
            }
            BinaryOp::Divide => b != 0 && !(is_negative(a) && (a, b) == (1 << 31, u32::MAX)),
            BinaryOp::Modulo => b != 0 && !is_negative(a) && !is_negative(b),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
                b < if self.format.integers == Integers::Bits16 {
                    16
                } else {
                    32
                }
            }
            // Only a 32-bit product wraps.
            BinaryOp::Multiply if self.format.integers == Integers::Floats => {
                a.cast_signed().checked_mul(b.cast_signed()).is_some()
            }
            _ => true,
        };
        let result = if is_defined {
            Lane::Bits(op.fold(self.scalar, a, b))
        } else {
            Lane::Undefined
        };
        if op.is_comparison() {
            result
        } else {
            result.held_in(self.format, self.scalar)
        }
    }
}

#[inline(always)]
pub fn is_zero(value: Real) -> Option<bool> {
    if value.contains(0.0) {
        value.exact().map(|_| true)
    } else {
        Some(false)
    }
}

#[inline(always)]
pub fn is_negative(value: Real) -> Option<bool> {
    (value.high < 0.0 || value.low >= 0.0).then_some(value.high < 0.0)
}
