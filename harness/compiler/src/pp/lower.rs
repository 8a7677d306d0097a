//! Spells out, still in SSA, the arithmetic that the PP lacks.
//!
//! The PP has only fp16. Integers and booleans keep their types here, and selection reads them as
//! floats.

use shadersim_glsl::ir::Scalar::{Bool, Float, Int};
use shadersim_glsl::ir::{BinaryOp, UnaryOp};

use crate::middle::{self, Builder, Function, Op, Src};

pub fn lower(function: &Function) -> Function {
    let mut lowered = middle::rewrite(function, &mut |b, node| match (node.op, &node.args[..]) {
        (Op::Unary(UnaryOp::Sign, scalar), &[a]) => {
            let a = b.convert(scalar, Float, a);
            let sign = sign(b, a);
            Some(b.convert(Float, scalar, sign))
        }
        (Op::Binary(BinaryOp::Divide, Int), &[x, y]) => Some(quotient(b, x, y)),
        (Op::Binary(BinaryOp::Modulo, Int), &[x, y]) => {
            let quotient = quotient(b, x, y);
            let multiple = b.binary(BinaryOp::Multiply, Int, quotient, y);
            Some(b.binary(BinaryOp::Subtract, Int, x, multiple))
        }
        _ => None,
    });
    middle::remove_dead_code(&mut lowered);
    lowered
}

/// 1.0 where a comparison of floats holds, and 0.0 elsewhere.
fn one_if(b: &mut Builder, comparison: BinaryOp, x: Src, y: Src) -> Src {
    let holds = b.binary(comparison, Float, x, y);
    b.convert(Bool, Float, holds)
}

fn sign(b: &mut Builder, a: Src) -> Src {
    let zero = b.float(0.0, a);
    let positive = one_if(b, BinaryOp::Less, zero, a);
    let negative = one_if(b, BinaryOp::Less, a, zero);
    b.subtract(positive, negative)
}

/// Exact for all integers that fp16 holds. `rcp` rounds toward zero, so the estimate is right or
/// one too small.
fn quotient(b: &mut Builder, x: Src, y: Src) -> Src {
    let [x, y] = [x, y].map(|integer| b.convert(Int, Float, integer));
    let [dividend, divisor] = [x, y].map(|float| b.unary(UnaryOp::Abs, Float, float));
    let inverse = b.reciprocal(divisor);
    let ratio = b.multiply(dividend, inverse);
    let estimate = b.unary(UnaryOp::Floor, Float, ratio);
    let multiple = b.multiply(estimate, divisor);
    let remainder = b.subtract(dividend, multiple);
    let shortfall = one_if(b, BinaryOp::GreaterEqual, remainder, divisor);
    let magnitude = b.add(estimate, shortfall);
    let product = b.multiply(x, y);
    let sign = sign(b, product);
    let signed = b.multiply(magnitude, sign);
    b.convert(Float, Int, signed)
}
