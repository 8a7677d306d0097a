//! Constant folding and algebra.
//!
//! Float arithmetic is never reassociated. The rules may change the sign of a zero, or turn a NaN
//! into a number, as GLSL allows.

use shadersim_glsl::ir::{BinaryOp, Bits, Scalar, Type, UnaryOp};

use super::{Builder, Node, Op, Src};

const ONE: u32 = 1f32.to_bits();
const MINUS_ONE: u32 = (-1f32).to_bits();
const MINUS_ZERO: u32 = (-0f32).to_bits();

impl Builder {
    /// Something simpler that `node` equals. Failing that, puts its operands in their canonical
    /// order.
    pub(super) fn fold(&mut self, node: &mut Node) -> Option<Src> {
        match node.op {
            Op::Copy => return Some(node.args[0]),
            Op::Compose => return self.fold_compose(node),
            Op::Discard if self.outcome(node.args[0]) == Some(false) => return Some(node.args[0]),
            Op::IndexedUniform { first, length } => {
                let element = self.function.splat_bits(node.args[0])?;
                return Some(self.build(
                    Op::Uniform(first + element.min(length - 1)),
                    node.ty,
                    &[],
                ));
            }
            op if !op.is_arithmetic() && !op.is_derivative() => return None,
            _ => {}
        }
        if let Some(bits) = self.evaluate(node) {
            return Some(self.constant(node.ty, bits));
        }
        match node.op {
            Op::Unary(op, scalar) => self.fold_unary(op, scalar, node.args[0]),
            Op::Binary(op, scalar) => {
                let rank = |src: Src| (self.function.constant(src).is_some(), src);
                if is_commutative(op) && rank(node.args[0]) > rank(node.args[1]) {
                    node.args.swap(0, 1);
                }
                self.fold_binary(op, scalar, node.args[0], node.args[1])
            }
            Op::Reciprocal => {
                let root =
                    self.operand_of(Op::Unary(UnaryOp::Sqrt, Scalar::Float), node.args[0])?;
                // The root may fit in 16 bits where its operand does not.
                self.medium &= self.function.node(node.args[0].value).medium;
                Some(self.unary(UnaryOp::InverseSqrt, Scalar::Float, root))
            }
            Op::Saturate => self
                .operand_of(Op::Saturate, node.args[0])
                .map(|_| node.args[0]),
            Op::Select => {
                self.fold_select(node.ty.scalar, node.args[0], node.args[1], node.args[2])
            }
            _ => None,
        }
    }

    /// The result, if all operands are constant.
    fn evaluate(&self, node: &Node) -> Option<Bits> {
        let mut args = [[0; 4]; 3];
        for (bits, &arg) in args.iter_mut().zip(&node.args) {
            *bits = self.function.constant(arg)?;
        }
        let [a, b, c] = args;
        let float = f32::from_bits;
        let lane = |i: usize| match node.op {
            Op::Unary(op, from) => op.fold(from, node.ty.scalar, a[i]),
            Op::Binary(BinaryOp::Dot, _) => (0..4)
                .map(|i| float(a[i]) * float(b[i]))
                .sum::<f32>()
                .to_bits(),
            Op::Binary(op, scalar) => op.fold(scalar, a[i], b[i]),
            Op::Reciprocal => float(a[i]).recip().to_bits(),
            Op::Saturate if float(a[i]) > 0.0 => float(a[i]).min(1.0).to_bits(),
            Op::Select if a[i] != 0 => b[i],
            Op::Select => c[i],
            _ => 0,
        };
        Some(std::array::from_fn(|i| {
            if i < node.ty.lanes.into() { lane(i) } else { 0 }
        }))
    }

    /// The first operand of `src`, if `op` makes it.
    fn operand_of(&self, op: Op, src: Src) -> Option<Src> {
        let node = self.function.node(src.value);
        (node.op == op).then(|| node.args[0].pick(src.swizzle()))
    }

    /// The first operand of `src` and the bits of its second, if `op` makes it from a constant.
    fn with_constant(&self, op: BinaryOp, scalar: Scalar, src: Src) -> Option<(Src, u32)> {
        let first = self.operand_of(Op::Binary(op, scalar), src)?;
        Some((
            first,
            self.function
                .splat_bits(self.function.node(src.value).args[1].pick(src.swizzle()))?,
        ))
    }

    fn fold_compose(&mut self, node: &mut Node) -> Option<Src> {
        for arg in &mut node.args {
            *arg = self.function.lane(*arg, 0);
        }
        let function = &self.function;
        let lanes = &node.args;
        if lanes.iter().all(|&lane| function.is_undefined(lane)) {
            return Some(self.undefined(node.ty));
        }
        if lanes.iter().all(|&lane| function.constant(lane).is_some()) {
            let bits = std::array::from_fn(|i| {
                lanes
                    .get(i)
                    .and_then(|&lane| function.splat_bits(lane))
                    .unwrap_or(0)
            });
            return Some(self.constant(node.ty, bits));
        }
        Src::gathered(lanes)
    }

    fn fold_unary(&mut self, op: UnaryOp, scalar: Scalar, a: Src) -> Option<Src> {
        use UnaryOp::*;
        let (inner, args) = self.function.definition(a)?;
        let is_integral = matches!(inner, Op::Unary(Floor | Ceil | Truncate | RoundEven, _))
            || matches!(inner, Op::Unary(Convert, from) if from != Scalar::Float);
        match (op, inner) {
            (Negate | Not, _) if inner == Op::Unary(op, scalar) => Some(args[0]),
            (Abs, Op::Unary(Negate | Abs, inner)) if inner == scalar => {
                Some(self.unary(Abs, scalar, args[0]))
            }
            (Floor | Ceil | Truncate | RoundEven, _)
                if is_integral && self.function.scalar(a) == scalar =>
            {
                Some(a)
            }
            (Not, Op::Binary(comparison, operands)) if scalar == Scalar::Bool => {
                let opposite = opposite(comparison, operands)?;
                self.medium = self.function.node(a.value).medium;
                Some(self.binary(opposite, operands, args[0], args[1]))
            }
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: BinaryOp, scalar: Scalar, a: Src, b: Src) -> Option<Src> {
        use BinaryOp::*;
        if a == b && matches!(op, Min | Max | And | Or) {
            return Some(a);
        }
        if scalar == Scalar::Bool {
            let (known, other) = [(a, b), (b, a)]
                .into_iter()
                .find_map(|(x, y)| Some((self.outcome(x)?, y)))?;
            return match (op, known) {
                (And, true) | (Or | Xor | NotEqual, false) | (Equal, true) => Some(other),
                (And | Or, _) => Some(self.splat(scalar, known.into(), a)),
                _ => Some(self.unary(UnaryOp::Not, scalar, other)),
            };
        }
        let bits = self.function.splat_bits(b)?;
        if matches!(op, Equal | NotEqual)
            && bits == 0
            && self.function.scalar(a) == scalar
            && let Some(truth) = self.operand_of(Op::Unary(UnaryOp::Convert, Scalar::Bool), a)
        {
            return Some(if op == Equal {
                self.unary(UnaryOp::Not, Scalar::Bool, truth)
            } else {
                truth
            });
        }
        if scalar == Scalar::Float {
            self.fold_float(op, a, bits)
        } else {
            self.fold_integer(op, scalar, a, bits)
        }
    }

    fn fold_float(&mut self, op: BinaryOp, a: Src, bits: u32) -> Option<Src> {
        use BinaryOp::*;
        match (op, bits) {
            (Add, 0 | MINUS_ZERO) | (Multiply, ONE) => Some(a),
            (Multiply, 0 | MINUS_ZERO) => Some(self.float(0.0, a)),
            (Multiply, MINUS_ONE) => Some(self.unary(UnaryOp::Negate, Scalar::Float, a)),
            (Min, ONE) | (Max, 0) => {
                let (other_op, other_bound) = if op == Min { (Max, 0) } else { (Min, ONE) };
                let (x, _) = self
                    .with_constant(other_op, Scalar::Float, a)
                    .filter(|&(_, bits)| bits == other_bound)?;
                Some(self.build(Op::Saturate, Type::new(Scalar::Float, x.lanes()), &[x]))
            }
            _ => None,
        }
    }

    fn fold_integer(&mut self, op: BinaryOp, scalar: Scalar, a: Src, bits: u32) -> Option<Src> {
        use BinaryOp::*;
        match (op, bits) {
            (Add | Or | Xor | ShiftLeft | ShiftRight, 0)
            | (Multiply | Divide, 1)
            | (And, u32::MAX) => Some(a),
            (Multiply | And, 0) | (Modulo, 1) => Some(self.splat(scalar, 0, a)),
            (Subtract, _) => Some(self.binary_with(Add, scalar, a, bits.wrapping_neg())),
            (Add | Multiply | And | Or | Xor, _) => {
                let (x, inner) = self.with_constant(op, scalar, a)?;
                Some(self.binary_with(op, scalar, x, op.fold(scalar, inner, bits)))
            }
            _ => None,
        }
    }

    fn fold_select(
        &mut self,
        scalar: Scalar,
        condition: Src,
        accept: Src,
        reject: Src,
    ) -> Option<Src> {
        if let Some(outcome) = self.outcome(condition) {
            return Some(if outcome { accept } else { reject });
        }
        if accept == reject || self.function.is_undefined(reject) {
            return Some(accept);
        }
        if self.function.is_undefined(accept) {
            return Some(reject);
        }
        if let Some(opposite) = self.operand_of(Op::Unary(UnaryOp::Not, Scalar::Bool), condition) {
            return Some(self.select(scalar, opposite, reject, accept));
        }
        let nested = |src| {
            self.function
                .definition(src)
                .filter(|(op, args)| *op == Op::Select && args[0] == condition)
        };
        match (nested(accept), nested(reject)) {
            (Some((_, args)), _) => return Some(self.select(scalar, condition, args[1], reject)),
            (_, Some((_, args))) => return Some(self.select(scalar, condition, accept, args[2])),
            _ => {}
        }
        match (
            scalar,
            self.function.splat_bits(accept),
            self.function.splat_bits(reject),
        ) {
            (Scalar::Bool, Some(1), _) => {
                Some(self.binary(BinaryOp::Or, scalar, condition, reject))
            }
            (Scalar::Bool, _, Some(0)) => {
                Some(self.binary(BinaryOp::And, scalar, condition, accept))
            }
            (Scalar::Bool, Some(0), Some(1)) => Some(self.unary(UnaryOp::Not, scalar, condition)),
            (Scalar::Float, Some(ONE), Some(0))
            | (Scalar::Int | Scalar::Uint, Some(1), Some(0)) => {
                Some(self.convert(Scalar::Bool, scalar, condition))
            }
            _ => None,
        }
    }
}

fn is_commutative(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Add | Multiply | MultiplyHigh | Dot | Min | Max | And | Or | Xor | Equal | NotEqual
    )
}

/// The comparison that holds exactly when `op` does not. A NaN leaves the order of floats without
/// one.
fn opposite(op: BinaryOp, operands: Scalar) -> Option<BinaryOp> {
    match op {
        BinaryOp::Equal => Some(BinaryOp::NotEqual),
        BinaryOp::NotEqual => Some(BinaryOp::Equal),
        BinaryOp::Less if operands != Scalar::Float => Some(BinaryOp::GreaterEqual),
        BinaryOp::GreaterEqual if operands != Scalar::Float => Some(BinaryOp::Less),
        _ => None,
    }
}
