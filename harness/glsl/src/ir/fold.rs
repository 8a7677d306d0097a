//! One legal result of each operation, in IEEE single precision: what constant expressions evaluate
//! to.
//!
//! Where GLSL leaves the result undefined, it is some value, and never a panic.

use half::f16;

use super::{BinaryOp, Bits, Expression, Scalar, Type, UnaryOp, ValueId};

impl Expression {
    /// The result, of type `ty`, if this is arithmetic and `operand` knows the type and bits of
    /// every operand.
    pub fn fold(
        &self,
        ty: Type,
        operand: impl Fn(ValueId) -> Option<(Type, Bits)>,
    ) -> Option<Bits> {
        let lanes = |lane: &dyn Fn(usize) -> u32| {
            std::array::from_fn(|i| if i < ty.lanes.into() { lane(i) } else { 0 })
        };
        Some(match *self {
            Self::Constant(bits) => bits,
            Self::InBounds { index, .. } => operand(index)?.1,
            Self::Swizzle(source, order) => {
                let (_, bits) = operand(source)?;
                lanes(&|i| bits[usize::from(order[i])])
            }
            Self::Compose(ref parts) => {
                let mut all = [0; 4];
                let mut next = 0;
                for &part in parts {
                    let (part, bits) = operand(part)?;
                    let count = usize::from(part.lanes);
                    all[next..next + count].copy_from_slice(&bits[..count]);
                    next += count;
                }
                all
            }
            Self::Unary(op, a) => {
                let (from, a) = operand(a)?;
                lanes(&|i| op.fold(from.scalar, ty.scalar, a[i]))
            }
            Self::Binary(BinaryOp::Dot, a, b) => {
                let (from, a) = operand(a)?;
                let (_, b) = operand(b)?;
                let products = (0..from.lanes.into())
                    .map(|i: usize| f32::from_bits(a[i]) * f32::from_bits(b[i]));
                [products.sum::<f32>().to_bits(), 0, 0, 0]
            }
            Self::Binary(op, a, b) => {
                let (from, a) = operand(a)?;
                let (_, b) = operand(b)?;
                lanes(&|i| op.fold(from.scalar, a[i], b[i]))
            }
            Self::Select {
                condition,
                accept,
                reject,
            } => {
                let condition = operand(condition)?.1;
                let accept = operand(accept)?.1;
                let reject = operand(reject)?.1;
                lanes(&|i| {
                    if condition[i] != 0 {
                        accept[i]
                    } else {
                        reject[i]
                    }
                })
            }
            Self::Mix { from, to, weight } => {
                let [a, b, t] = [operand(from)?, operand(to)?, operand(weight)?]
                    .map(|(_, x)| x.map(f32::from_bits));
                lanes(&|i| (a[i] * (1.0 - t[i]) + b[i] * t[i]).to_bits())
            }
            _ => return None,
        })
    }
}

impl UnaryOp {
    /// The result for one lane of type `from`, as a `to`. The derivative of a constant is zero.
    pub fn fold(self, from: Scalar, to: Scalar, bits: u32) -> u32 {
        let x = f32::from_bits(bits);
        let signed = bits.cast_signed();
        let is_float = from == Scalar::Float;
        match self {
            Self::Negate if is_float => (-x).to_bits(),
            Self::Negate => bits.wrapping_neg(),
            Self::Not if from == Scalar::Bool => bits ^ 1,
            Self::Not => !bits,
            Self::Abs if is_float => x.abs().to_bits(),
            Self::Abs => signed.unsigned_abs(),
            Self::Sign if is_float => (f32::from(x > 0.0) - f32::from(x < 0.0)).to_bits(),
            Self::Sign => signed.signum().cast_unsigned(),
            Self::Floor => x.floor().to_bits(),
            Self::Ceil => x.ceil().to_bits(),
            Self::Truncate => x.trunc().to_bits(),
            Self::Round | Self::RoundEven => x.round_ties_even().to_bits(),
            Self::Fract => (x - x.floor()).to_bits(),
            Self::Sqrt => x.sqrt().to_bits(),
            Self::InverseSqrt => x.sqrt().recip().to_bits(),
            Self::Exp2 => libm::exp2f(x).to_bits(),
            Self::Log2 => libm::log2f(x).to_bits(),
            Self::Sin => libm::sinf(x).to_bits(),
            Self::Cos => libm::cosf(x).to_bits(),
            Self::Asin => libm::asinf(x).to_bits(),
            Self::Acos => libm::acosf(x).to_bits(),
            Self::IsNan => x.is_nan().into(),
            Self::IsInf => x.is_infinite().into(),
            Self::Convert => convert(from, to, bits),
            Self::Bitcast => bits,
            Self::BitCount => bits.count_ones(),
            Self::BitReverse => bits.reverse_bits(),
            Self::FindLsb if bits == 0 => u32::MAX,
            Self::FindLsb => bits.trailing_zeros(),
            Self::FindMsb if from == Scalar::Int && signed < 0 => {
                31u32.wrapping_sub(bits.leading_ones())
            }
            Self::FindMsb => 31u32.wrapping_sub(bits.leading_zeros()),
            Self::PackHalf => f16::from_f32(x).to_bits().into(),
            Self::UnpackHalf => f16::from_bits(bits as u16).to_f32().to_bits(),
            Self::DerivativeX | Self::DerivativeY => 0,
        }
    }
}

fn convert(from: Scalar, to: Scalar, bits: u32) -> u32 {
    let x = f32::from_bits(bits);
    match (from, to) {
        (Scalar::Float, Scalar::Bool) => (x != 0.0).into(),
        (Scalar::Float, Scalar::Int) => (x as i32).cast_unsigned(),
        (Scalar::Float, Scalar::Uint) => x as u32,
        (Scalar::Int, Scalar::Float) => (bits.cast_signed() as f32).to_bits(),
        (Scalar::Bool | Scalar::Uint, Scalar::Float) => (bits as f32).to_bits(),
        (_, Scalar::Bool) => (bits != 0).into(),
        _ => bits,
    }
}

impl BinaryOp {
    /// The result for one lane of operands of type `scalar`. For `Dot` that is the lane's product.
    pub fn fold(self, scalar: Scalar, a: u32, b: u32) -> u32 {
        match scalar {
            Scalar::Float => self.fold_floats(f32::from_bits(a), f32::from_bits(b)),
            Scalar::Int => {
                self.fold_integers(a.cast_signed().into(), b.cast_signed().into()) as u32
            }
            Scalar::Uint | Scalar::Bool => self.fold_integers(a.into(), b.into()) as u32,
        }
    }

    fn fold_floats(self, a: f32, b: f32) -> u32 {
        match self {
            Self::Add => (a + b).to_bits(),
            Self::Subtract => (a - b).to_bits(),
            Self::Multiply | Self::Dot => (a * b).to_bits(),
            Self::Divide => (a / b).to_bits(),
            Self::Modulo => (a - b * (a / b).floor()).to_bits(),
            Self::Min => a.min(b).to_bits(),
            Self::Max => a.max(b).to_bits(),
            Self::Pow => libm::powf(a, b).to_bits(),
            Self::Atan2 => libm::atan2f(a, b).to_bits(),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::GreaterEqual => (a >= b).into(),
            Self::MultiplyHigh
            | Self::And
            | Self::Or
            | Self::Xor
            | Self::ShiftLeft
            | Self::ShiftRight => 0,
        }
    }

    /// The operands are extended by their signedness, and the caller keeps the low word.
    fn fold_integers(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a.wrapping_mul(b),
            Self::MultiplyHigh => a.wrapping_mul(b) >> 32,
            Self::Divide => a.checked_div(b).unwrap_or(0),
            Self::Modulo => a.checked_rem(b).unwrap_or(0),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ShiftLeft => a << (b & 31),
            Self::ShiftRight => a >> (b & 31),
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::GreaterEqual => (a >= b).into(),
            Self::Pow | Self::Atan2 | Self::Dot => 0,
        }
    }
}
