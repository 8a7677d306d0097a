//! Evaluates an expression for a wave.

use std::borrow::Cow;

use super::Wave;
use super::column::{Column, Mask, Vector};
use super::floats::Floats;
use super::subgroup::Exchange;
use crate::ir::{BinaryOp, Expression, Precision, Scalar, UnaryOp, ValueId};
use crate::reference::model::{Format, Integers};
use crate::reference::number::{Arithmetic, Lane};

#[inline(always)]
fn vector(lanes: u8, mut column: impl FnMut(usize) -> Column) -> Vector {
    let mut vector = Vector::default();
    for (lane, place) in vector.iter_mut().enumerate().take(lanes.into()) {
        *place = column(lane);
    }
    vector
}

impl Wave<'_, '_, '_> {
    pub(super) fn value(&self, id: ValueId) -> &Vector {
        &self.values[self.plan.place(id)]
    }

    pub(super) fn arithmetic(&self, precision: Precision, scalar: Scalar) -> Arithmetic {
        let is_nominal = self.context.model.is_nominal;
        let format = self.context.model.format(self.plan.shader.stage, precision);
        Arithmetic {
            format: if is_nominal { &Format::SINGLE } else { format },
            scalar,
            is_nominal,
        }
    }

    /// Whether every value of a type can be held at a precision.
    fn is_lossless(&self, precision: Precision, scalar: Scalar) -> bool {
        let format = self.arithmetic(precision, scalar).format;
        match scalar {
            Scalar::Bool => true,
            Scalar::Float => !format.is_half,
            Scalar::Int | Scalar::Uint => format.integers == Integers::Bits32,
        }
    }

    /// A column as it is once it has been held at some precision.
    pub(super) fn held(
        &self,
        column: &Column,
        precision: Precision,
        scalar: Scalar,
        active: &Mask,
    ) -> Column {
        let arithmetic = self.arithmetic(precision, scalar);
        let format = arithmetic.format;
        if self.is_lossless(precision, scalar) {
            column.clone()
        } else if let Some(halved) = (Floats { arithmetic, active }).halved(column) {
            halved
        } else {
            Column::map(
                [column],
                active,
                #[inline(always)]
                |[lane]| lane.held_in(format, scalar),
            )
        }
    }

    /// An operand of an operation at some precision.
    fn operand(&self, id: ValueId, precision: Precision, active: &Mask) -> Cow<'_, Vector> {
        let value = self.plan.shader.value(id);
        let format = |precision| self.arithmetic(precision, value.ty.scalar).format;
        if value.precision == precision || format(value.precision) == format(precision) {
            return Cow::Borrowed(self.value(id));
        }
        Cow::Owned(vector(value.ty.lanes, |lane| {
            self.held(&self.value(id)[lane], precision, value.ty.scalar, active)
        }))
    }

    pub(super) fn evaluate(
        &mut self,
        id: ValueId,
        expression: &Expression,
        active: &Mask,
    ) -> Vector {
        let result = self.plan.shader.value(id);
        let lanes = result.ty.lanes;
        let precision = result.precision;
        let operand = |wave: &Self, id| wave.operand(id, precision, active).into_owned();
        let arithmetic = self.arithmetic(precision, result.ty.scalar);
        let mut fetched = match *expression {
            Expression::Swizzle(source, order) => {
                let source = self.operand(source, precision, active);
                return vector(lanes, |lane| source[usize::from(order[lane])].clone());
            }
            Expression::Compose(ref parts) => {
                let mut whole = Vector::default();
                let mut places = whole.iter_mut().take(lanes.into());
                for &part in parts {
                    let count = self.plan.shader.value(part).ty.lanes.into();
                    let part = self.operand(part, precision, active);
                    for (column, place) in part[..count].iter().zip(&mut places) {
                        place.clone_from(column);
                    }
                }
                return whole;
            }
            Expression::Unary(op, a) => {
                let result = self.unary(id, op, a, active);
                self.cover_choice(id, a, &result, active);
                return result;
            }
            Expression::Binary(op, a, b) => {
                let result = self.binary(id, op, [a, b], active);
                self.cover_choice(id, a, &result, active);
                return result;
            }
            Expression::Select {
                condition,
                accept,
                reject,
            } => {
                let truths = operand(self, condition);
                self.cover(condition, &truths[0], active);
                let a = self.operand(accept, precision, active);
                let b = self.operand(reject, precision, active);
                return vector(lanes, |lane| match truths[lane] {
                    Column::Same(Lane::Bits(truth)) => {
                        (if truth != 0 { &a } else { &b })[lane].clone()
                    }
                    _ => Column::map([&truths[lane], &a[lane], &b[lane]], active, |[c, a, b]| {
                        arithmetic.select(c, a, b)
                    }),
                });
            }
            Expression::Mix { from, to, weight } => {
                let [a, b, t] = [from, to, weight].map(|id| self.operand(id, precision, active));
                let mix = |[from, to, weight]: [Lane; 3]| arithmetic.mix(from, to, weight);
                return vector(lanes, |lane| {
                    let operands = [&a[lane], &b[lane], &t[lane]];
                    let fast = Floats { arithmetic, active }.mix(operands);
                    fast.unwrap_or_else(|| Column::map(operands, active, mix))
                });
            }
            Expression::InBounds { index, length } => {
                let checked = |[index]: [Lane; 1]| {
                    index.bits().filter(|&index| index < length).map(Lane::Bits)
                };
                vector(1, |_| {
                    Column::map([&self.value(index)[0]], active, |index| {
                        checked(index).unwrap_or_default()
                    })
                })
            }
            Expression::Constant(bits) => {
                vector(lanes, |lane| Column::Same(Lane::Bits(bits[lane])))
            }
            Expression::Load { variable, element } => {
                let loaded = self.load(variable, element, active);
                if self.is_held_when_stored(variable, precision) {
                    return loaded;
                }
                loaded
            }
            Expression::LoadBuffer(address) => self.load_buffer(address, result.ty, active),
            Expression::BufferSize { block } => self.buffer_size(block, active),
            Expression::Sample(ref sample) => self.sample(sample, result.ty, active),
            Expression::TextureSize { sampler, level } => self.texture_size(sampler, level, active),
            Expression::TextureLevels { sampler } => self.texture_levels(sampler, active),
            Expression::LoadImage { image, coordinate } => {
                self.load_image(image, coordinate, active)
            }
            Expression::ImageSize { image } => self.image_size(image, active),
            Expression::Subgroup { op, value, source } => {
                let ty = self.plan.shader.value(value).ty;
                let exchange = Exchange {
                    op,
                    value: &operand(self, value)[..ty.lanes.into()],
                    source: source.map(|source| &self.value(source)[0]),
                    arithmetic: self.arithmetic(precision, ty.scalar),
                    active,
                };
                vector(lanes, |lane| self.exchange(&exchange, lane))
            }
            Expression::Atomic {
                op,
                target,
                operand,
                compare,
            } => self.atomic(id, op, target, operand, compare, active),
        };
        fetched[lanes.into()..].fill(Column::default());
        if !self.is_lossless(precision, result.ty.scalar) {
            for column in &mut fetched[..lanes.into()] {
                *column = self.held(column, precision, result.ty.scalar, active);
            }
        }
        fetched
    }

    fn unary(&self, id: ValueId, op: UnaryOp, a: ValueId, active: &Mask) -> Vector {
        let result = self.plan.shader.value(id);
        let arithmetic = self.arithmetic(result.precision, self.plan.shader.value(a).ty.scalar);
        let a = self.operand(a, result.precision, active);
        let to = result.ty.scalar;
        vector(result.ty.lanes, |lane| match op {
            UnaryOp::DerivativeX => self.derivative(&a[lane], 0, arithmetic, active),
            UnaryOp::DerivativeY => self.derivative(&a[lane], 1, arithmetic, active),
            _ => Floats { arithmetic, active }
                .unary(op, &a[lane])
                .unwrap_or_else(|| {
                    Column::map(
                        [&a[lane]],
                        active,
                        #[inline(always)]
                        |[a]| arithmetic.unary(op, to, a),
                    )
                }),
        })
    }

    fn binary(&self, id: ValueId, op: BinaryOp, operands: [ValueId; 2], active: &Mask) -> Vector {
        let result = self.plan.shader.value(id);
        let ty = self.plan.shader.value(operands[0]).ty;
        let arithmetic = self.arithmetic(result.precision, ty.scalar);
        let a = self.operand(operands[0], result.precision, active);
        let b = self.operand(operands[1], result.precision, active);
        let is_square = self.plan.are_same(operands[0], operands[1]);
        let floats = Floats { arithmetic, active };
        let apply = |op: BinaryOp, a: &Column, b: &Column| match op {
            BinaryOp::Multiply if is_square => floats
                .square(a)
                .unwrap_or_else(|| Column::map([a], active, |[a]| arithmetic.square(a))),
            _ => floats.binary(op, a, b).unwrap_or_else(|| {
                Column::map(
                    [a, b],
                    active,
                    #[inline(always)]
                    |[a, b]| arithmetic.binary_in_loop(op, a, b),
                )
            }),
        };
        vector(result.ty.lanes, |lane| match op {
            BinaryOp::Dot => {
                let products =
                    (0..ty.lanes.into()).map(|lane| apply(BinaryOp::Multiply, &a[lane], &b[lane]));
                products
                    .reduce(|sum, product| apply(BinaryOp::Add, &sum, &product))
                    .unwrap_or_default()
            }
            _ => apply(op, &a[lane], &b[lane]),
        })
    }

    /// The change across a quad along an axis. It may be taken in either row or column, and needs
    /// all four.
    pub(super) fn derivative(
        &self,
        column: &Column,
        axis: usize,
        arithmetic: Arithmetic,
        active: &Mask,
    ) -> Column {
        let along = 1 << axis;
        let across = 2 >> axis;
        let change = |from: usize| {
            arithmetic.binary(
                BinaryOp::Subtract,
                column.get(from + along),
                column.get(from),
            )
        };
        Column::from_fn(self.width(), |index| {
            let quad = index & !3;
            match (quad..quad + 4).all(|index| active.contains(index)) {
                _ if self.is_guessing || !self.context.bindings.has_aligned_quads => {
                    Lane::Undefined
                }
                false => Lane::Undefined,
                true if arithmetic.is_nominal => change(index & !along),
                true => change(quad).or(change(quad + across), Scalar::Float),
            }
        })
    }
}
