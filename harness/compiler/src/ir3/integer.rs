//! Integer arithmetic that ir3 lacks, built from 32-bit products and the float reciprocal.

use shadersim_glsl::ir::BinaryOp::{self, *};
use shadersim_glsl::ir::Scalar::{self, Float, Int, Uint};
use shadersim_glsl::ir::UnaryOp;

use crate::middle::{Builder, Op, Src};

/// 2^32 less eight steps of a float, so that an estimate of 2^32 / d stays below it whatever the
/// roundings.
const ALMOST_TWO_TO_32: f32 = 4_294_965_248.0;
/// How far into an address [`exact_quotient`] looks.
const MAX_ADDRESS_DEPTH: u32 = 8;

/// An unsigned operation with a constant.
pub fn with(b: &mut Builder, op: BinaryOp, a: Src, bits: u32) -> Src {
    b.binary_with(op, Uint, a, bits)
}

/// What replaces `x op y`, if anything must.
pub fn binary(b: &mut Builder, op: BinaryOp, scalar: Scalar, x: Src, y: Src) -> Option<Src> {
    b.medium = false;
    let power = b
        .function
        .splat_bits(y)
        .filter(|bits| bits.is_power_of_two());
    Some(match (op, scalar, power) {
        (Multiply, _, Some(power)) => with(b, ShiftLeft, x, power.ilog2()),
        (MultiplyHigh, Uint, _) => high_product(b, x, y),
        (MultiplyHigh, ..) => {
            [(x, y), (y, x)]
                .into_iter()
                .fold(high_product(b, x, y), |high, (signed, other)| {
                    let sign = b.binary_with(ShiftRight, Int, signed, 31);
                    let excess = b.binary(And, Uint, sign, other);
                    b.binary(Subtract, Uint, high, excess)
                })
        }
        (Divide, Int, _) => {
            let [dividend, divisor] = [x, y].map(|operand| b.unary(UnaryOp::Abs, Int, operand));
            let magnitude = divide(b, dividend, divisor).0;
            let signs = b.binary(Xor, Int, x, y);
            let is_negative = b.binary_with(Less, Int, signs, 0);
            let negated = b.unary(UnaryOp::Negate, Int, magnitude);
            b.select(Int, is_negative, negated, magnitude)
        }
        (Divide, ..) => divide(b, x, y).0,
        // It is undefined for negative operands.
        (Modulo, ..) => divide(b, x, y).1,
        _ => return None,
    })
}

/// The high word of an unsigned product, from four products of halves.
fn high_product(b: &mut Builder, x: Src, y: Src) -> Src {
    let halves = |b: &mut Builder, a| [with(b, And, a, 0xffff), with(b, ShiftRight, a, 16)];
    let multiply_add = |b: &mut Builder, x, y, term| {
        let product = b.binary(Multiply, Uint, x, y);
        b.binary(Add, Uint, product, term)
    };
    let [x_low, x_high] = halves(b, x);
    let [y_low, y_high] = halves(b, y);
    let lowest = b.binary(Multiply, Uint, x_low, y_low);
    let carry = with(b, ShiftRight, lowest, 16);
    let first = multiply_add(b, x_high, y_low, carry);
    let [first_low, first_high] = halves(b, first);
    let second = multiply_add(b, x_low, y_high, first_low);
    let high = multiply_add(b, x_high, y_high, first_high);
    let carry = with(b, ShiftRight, second, 16);
    b.binary(Add, Uint, high, carry)
}

/// The unsigned quotient and remainder. One Newton step on a float estimate of 2^32 / divisor
/// leaves the quotient at most two short (T. Rodeheffer, Software Integer Division).
fn divide(b: &mut Builder, dividend: Src, divisor: Src) -> (Src, Src) {
    if let Some(power) = b
        .function
        .splat_bits(divisor)
        .filter(|bits| bits.is_power_of_two())
    {
        return (
            with(b, ShiftRight, dividend, power.ilog2()),
            with(b, And, dividend, power - 1),
        );
    }
    let float = b.convert(Uint, Float, divisor);
    let inverse = b.reciprocal(float);
    let scaled = b.scale(inverse, ALMOST_TWO_TO_32, 0.0);
    let estimate = b.convert(Float, Uint, scaled);
    let negated = b.unary(UnaryOp::Negate, Int, divisor);
    let error = b.binary(Multiply, Uint, estimate, negated);
    let correction = high_product(b, estimate, error);
    let inverse = b.binary(Add, Uint, estimate, correction);

    let mut quotient = high_product(b, dividend, inverse);
    let multiple = b.binary(Multiply, Uint, quotient, divisor);
    let mut remainder = b.binary(Subtract, Uint, dividend, multiple);
    for _ in 0..2 {
        let is_short = b.binary(GreaterEqual, Uint, remainder, divisor);
        let more = with(b, Add, quotient, 1);
        let less = b.binary(Subtract, Uint, remainder, divisor);
        quotient = b.select(Uint, is_short, more, quotient);
        remainder = b.select(Uint, is_short, less, remainder);
    }
    (quotient, remainder)
}

/// `address >> shift`, if the way that the address is made shows that no bits are lost.
pub fn exact_quotient(b: &mut Builder, address: Src, shift: u32) -> Option<Src> {
    quotient_within(b, address, shift, MAX_ADDRESS_DEPTH)
}

fn quotient_within(b: &mut Builder, address: Src, shift: u32, depth: u32) -> Option<Src> {
    let exact = |bits: u32| {
        (bits.trailing_zeros() >= shift).then(|| (bits.cast_signed() >> shift).cast_unsigned())
    };
    if let Some(bits) = b.function.splat_bits(address) {
        return Some(b.int(exact(bits)?));
    }
    let (Op::Binary(op, Int | Uint), args) = b.function.definition(address)? else {
        return None;
    };
    match (op, b.function.splat_bits(args[1])) {
        (Multiply, Some(factor)) => Some(with(b, Multiply, args[0], exact(factor)?)),
        (ShiftLeft, Some(count)) => Some(with(b, ShiftLeft, args[0], count.checked_sub(shift)?)),
        (Add, _) => {
            let first = quotient_within(b, args[0], shift, depth.checked_sub(1)?)?;
            let second = quotient_within(b, args[1], shift, depth - 1)?;
            Some(b.binary(Add, Uint, first, second))
        }
        _ => None,
    }
}
