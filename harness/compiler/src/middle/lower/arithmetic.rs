//! The operations that neither machine has, in terms of those that both have.

use std::f32::consts::{FRAC_PI_2, PI};

use shadersim_glsl::ir::Scalar::{self, Float};
use shadersim_glsl::ir::{BinaryOp, UnaryOp};

use crate::middle::{Builder, Op, Src};

/// The coefficients of x, x^3... x^11 in an approximation of atan x on 0..1 that is within 2e-6
/// (C. Hastings, Approximations for Digital Computers).
const ARCTANGENT: [f32; 6] = [
    0.999_977_26,
    -0.332_623_47,
    0.193_543_46,
    -0.116_432_87,
    0.052_653_32,
    -0.011_721_2,
];

pub(super) fn unary(b: &mut Builder, op: UnaryOp, from: Scalar, to: Scalar, a: Src) -> Src {
    match op {
        UnaryOp::Bitcast => a,
        UnaryOp::Convert => b.convert(from, to, a),
        UnaryOp::Round => b.unary(UnaryOp::RoundEven, Float, a),
        UnaryOp::IsNan => b.binary(BinaryOp::NotEqual, Float, a, a),
        UnaryOp::IsInf => {
            b.medium = false;
            let magnitude = b.unary(UnaryOp::Abs, Float, a);
            b.binary_with(BinaryOp::Equal, Float, magnitude, f32::INFINITY.to_bits())
        }
        UnaryOp::Asin | UnaryOp::Acos => {
            b.medium = false;
            // (1 - a)(1 + a) keeps its precision near the ends, where 1 - a * a does not.
            let below = b.scale(a, -1.0, 1.0);
            let above = b.scale(a, 1.0, 1.0);
            let square = b.multiply(below, above);
            let other = b.unary(UnaryOp::Sqrt, Float, square);
            if op == UnaryOp::Asin {
                arctangent(b, a, other)
            } else {
                arctangent(b, other, a)
            }
        }
        _ => b.build(
            Op::Unary(op, from),
            shadersim_glsl::ir::Type::new(to, a.lanes()),
            &[a],
        ),
    }
}

pub(super) fn binary(b: &mut Builder, op: BinaryOp, scalar: Scalar, x: Src, y: Src) -> Src {
    match (op, scalar) {
        (BinaryOp::Subtract, Float) => b.subtract(x, y),
        (BinaryOp::Divide, Float) => divide(b, x, y),
        (BinaryOp::Modulo, Float) => {
            let quotient = divide(b, x, y);
            let whole = b.unary(UnaryOp::Floor, Float, quotient);
            let multiple = b.multiply(y, whole);
            b.subtract(x, multiple)
        }
        (BinaryOp::Pow, _) => power(b, x, y),
        (BinaryOp::Atan2, _) => arctangent(b, x, y),
        _ => b.binary(op, scalar, x, y),
    }
}

pub(super) fn mix(b: &mut Builder, [from, to, weight]: [Src; 3]) -> Src {
    let span = b.subtract(to, from);
    let part = b.multiply(span, weight);
    b.add(from, part)
}

fn divide(b: &mut Builder, x: Src, y: Src) -> Src {
    // A divisor that is the same in all lanes takes one reciprocal.
    let inverse = if y.splat(y.lanes()) == y {
        b.reciprocal(y.splat(1)).splat(y.lanes())
    } else {
        b.reciprocal(y)
    };
    b.multiply(x, inverse)
}

fn power(b: &mut Builder, base: Src, exponent: Src) -> Src {
    match b.function.splat_bits(exponent).map(f32::from_bits) {
        Some(1.0) => base,
        Some(2.0) => b.multiply(base, base),
        _ => {
            let logarithm = b.unary(UnaryOp::Log2, Float, base);
            let scaled = b.multiply(logarithm, exponent);
            b.unary(UnaryOp::Exp2, Float, scaled)
        }
    }
}

/// `atan(y, x)`: the angle within one octant, then reflected into place.
fn arctangent(b: &mut Builder, y: Src, x: Src) -> Src {
    b.medium = false;
    let [height, width] = [y, x].map(|side| b.unary(UnaryOp::Abs, Float, side));
    let [short, long] = [BinaryOp::Min, BinaryOp::Max].map(|op| b.binary(op, Float, height, width));
    let ratio = divide(b, short, long);
    let square = b.multiply(ratio, ratio);
    let zero = b.float(0.0, x);
    let series = ARCTANGENT.iter().rev().fold(zero, |sum, coefficient| {
        let product = b.multiply(sum, square);
        b.binary_with(BinaryOp::Add, Float, product, coefficient.to_bits())
    });
    let mut angle = b.multiply(series, ratio);
    for (less, more, mirror) in [(width, height, FRAC_PI_2), (x, zero, PI), (y, zero, 0.0)] {
        let is_mirrored = b.binary(BinaryOp::Less, Float, less, more);
        let mirrored = b.scale(angle, -1.0, mirror);
        angle = b.select(Float, is_mirrored, mirrored, angle);
    }
    angle
}
