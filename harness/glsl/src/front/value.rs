//! Values under construction, with operators, so that built-in functions read as their formulas.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Shl, Shr, Sub};

use super::builder::Builder;
use super::types::Ty;
use crate::ir::{BinaryOp, Bits, Expression, Precision, Scalar, Type, UnaryOp, ValueId};
use crate::program::Shape;

/// An IR value. Where two meet, a scalar is widened to the lanes of the other.
#[derive(Clone, Copy)]
pub(super) struct Val<'a> {
    pub builder: &'a Builder,
    pub id: ValueId,
}

/// A value of any GLSL type, as its vectors in order.
#[derive(Clone)]
pub(super) struct Operand<'a> {
    pub ty: Ty,
    pub parts: Vec<Val<'a>>,
}

impl<'a> Operand<'a> {
    pub fn void() -> Self {
        Self {
            ty: Ty::Void,
            parts: Vec::new(),
        }
    }

    /// A matrix, or a vector if there is one column.
    pub fn from_columns(parts: Vec<Val<'a>>) -> Self {
        Self {
            ty: Ty::Basic(Shape {
                column: parts[0].ty(),
                columns: parts.len() as u8,
            }),
            parts,
        }
    }

    /// The value, if it is a scalar or a vector.
    pub fn vector(&self) -> Option<Val<'a>> {
        self.ty.vector().map(|_| self.parts[0])
    }
}

impl<'a> From<Val<'a>> for Operand<'a> {
    fn from(value: Val<'a>) -> Self {
        Self::from_columns(vec![value])
    }
}

impl<'a> Val<'a> {
    pub fn ty(self) -> Type {
        self.builder.facts(self.id).value.ty
    }

    pub fn lanes(self) -> u8 {
        self.ty().lanes
    }

    pub fn qualifier(self) -> Option<Precision> {
        self.builder.facts(self.id).qualifier
    }

    /// Its bits, if it is a constant expression.
    pub fn known(self) -> Option<Bits> {
        self.builder.facts(self.id).known
    }

    /// Its bits, if no compiler could get others.
    pub fn literal(self) -> Option<Bits> {
        self.known()
            .filter(|_| self.builder.facts(self.id).is_literal)
    }

    /// A scalar constant of its own scalar type.
    pub fn like(self, number: impl Into<f64>) -> Self {
        let ty = self.ty().with_lanes(1);
        let number = number.into();
        let bits = if ty.scalar == Scalar::Float {
            (number as f32).to_bits()
        } else {
            number as i64 as u32
        };
        self.builder.constant(ty, [bits, 0, 0, 0])
    }

    pub fn swizzle(self, lanes: &[u8]) -> Self {
        if lanes.iter().copied().eq(0..self.lanes()) {
            return self;
        }
        let order = std::array::from_fn(|lane| lanes.get(lane).copied().unwrap_or(0));
        self.builder.emit(
            self.ty().with_lanes(lanes.len() as u8),
            Expression::Swizzle(self.id, order),
        )
    }

    pub fn lane(self, lane: u8) -> Self {
        self.swizzle(&[lane])
    }

    /// Its first lanes.
    pub fn first(self, lanes: u8) -> Self {
        self.swizzle(&[0, 1, 2, 3][..lanes.into()])
    }

    pub fn scalars(self) -> impl Iterator<Item = Self> {
        (0..self.lanes()).map(move |lane| self.lane(lane))
    }

    /// A scalar as a vector of `lanes`. A vector stays as it is.
    pub fn widen(self, lanes: u8) -> Self {
        if self.lanes() == 1 {
            self.swizzle(&[0; 4][..lanes.into()])
        } else {
            self
        }
    }

    /// The lanes of one or more values, four at most in all.
    pub fn compose(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        if let [only] = parts[..] {
            return only;
        }
        let ty = parts[0]
            .ty()
            .with_lanes(parts.iter().map(|part| part.lanes()).sum());
        parts[0].builder.emit(
            ty,
            Expression::Compose(parts.iter().map(|part| part.id).collect()),
        )
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.unary_to(op, self.ty().scalar)
    }

    pub fn unary_to(self, op: UnaryOp, scalar: Scalar) -> Self {
        self.builder.emit(
            self.ty().with_scalar(scalar),
            Expression::Unary(op, self.id),
        )
    }

    pub fn convert(self, scalar: Scalar) -> Self {
        if self.ty().scalar == scalar {
            self
        } else {
            self.unary_to(UnaryOp::Convert, scalar)
        }
    }

    /// The same number with another precision qualifier, if one is given.
    pub fn qualified(self, qualifier: Option<Precision>) -> Self {
        if !self.builder.es
            || qualifier.is_none()
            || qualifier == self.qualifier()
            || self.ty().scalar == Scalar::Bool
        {
            return self;
        }
        self.builder.emit_qualified(
            self.ty(),
            Expression::Unary(UnaryOp::Convert, self.id),
            qualifier,
        )
    }

    pub fn highp(self) -> Self {
        self.qualified(Some(Precision::High))
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        let lanes = self.lanes().max(other.lanes());
        let scalar = if op.is_comparison() {
            Scalar::Bool
        } else {
            self.ty().scalar
        };
        let ty = Type::new(scalar, lanes);
        let expression = Expression::Binary(op, self.widen(lanes).id, other.widen(lanes).id);
        match op {
            // The count decides the precision only if what is shifted has none.
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight if self.qualifier().is_some() => self
                .builder
                .emit_qualified(ty, expression, self.qualifier()),
            _ => self.builder.emit(ty, expression),
        }
    }

    pub fn dot(self, other: Self) -> Self {
        if self.lanes() == 1 {
            return self * other;
        }
        self.builder.emit(
            Type::FLOAT,
            Expression::Binary(BinaryOp::Dot, self.id, other.id),
        )
    }

    pub fn less(self, other: Self) -> Self {
        self.binary(BinaryOp::Less, other)
    }

    pub fn equals(self, other: Self) -> Self {
        self.binary(BinaryOp::Equal, other)
    }

    pub fn clamp(self, low: Self, high: Self) -> Self {
        self.binary(BinaryOp::Max, low).binary(BinaryOp::Min, high)
    }

    /// `self ? accept : reject`, lane by lane.
    pub fn select(self, accept: Self, reject: Self) -> Self {
        let lanes = self.lanes().max(accept.lanes()).max(reject.lanes());
        let [condition, accept_id, reject_id] =
            [self, accept, reject].map(|value| value.widen(lanes).id);
        let expression = Expression::Select {
            condition,
            accept: accept_id,
            reject: reject_id,
        };
        self.builder.emit(accept.ty().with_lanes(lanes), expression)
    }

    /// Combines the lanes with `op`.
    pub fn reduce(self, op: BinaryOp) -> Self {
        self.scalars()
            .reduce(|all, lane| all.binary(op, lane))
            .unwrap_or(self)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident,)*) => {$(
        impl $trait for Val<'_> {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }

        impl $trait<f64> for Val<'_> {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                self.binary(BinaryOp::$op, self.like(other))
            }
        }
    )*};
}

operators! {
    Add add Add,
    Sub sub Subtract,
    Mul mul Multiply,
    Div div Divide,
    BitAnd bitand And,
    BitOr bitor Or,
    Shl shl ShiftLeft,
    Shr shr ShiftRight,
}

impl Neg for Val<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl Not for Val<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
