//! Arithmetic, comparisons and selects.

use std::f32::consts::TAU;

use shadersim::pp::{Modifier, Op as Alu};
use shadersim_glsl::ir::{BinaryOp, Scalar, UnaryOp};
use smallvec::{SmallVec, smallvec};

use super::{Selector, groups, lacks};
use crate::Error;
use crate::middle::{Op, Src, Value};
use crate::plant::pp as bug;
use crate::pp::ir::*;

/// The machine's operation, and whether it takes the operands in reverse.
fn binary_op(op: BinaryOp, scalar: Scalar) -> Option<(Alu, bool)> {
    let alu = match (op, scalar) {
        (BinaryOp::Less, _) => return Some((Alu::Gt, true)),
        (BinaryOp::GreaterEqual, _) => Alu::Ge,
        (BinaryOp::Equal, _) => Alu::Eq,
        (BinaryOp::Add | BinaryOp::Subtract, _) => Alu::Add,
        (BinaryOp::Multiply, _) => Alu::Mul,
        // Booleans are 0 or 1, and these run on the adders as well as on the multipliers.
        (BinaryOp::NotEqual, _) | (BinaryOp::Xor, Scalar::Bool) => Alu::Ne,
        (BinaryOp::Min, _) | (BinaryOp::And, Scalar::Bool) => Alu::Min,
        (BinaryOp::Max, _) | (BinaryOp::Or, Scalar::Bool) => Alu::Max,
        _ => return None,
    };
    Some((alu, false))
}

fn negated(operand: Operand) -> Operand {
    Operand {
        neg: !operand.neg,
        ..operand
    }
}

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, value: Value) -> Result<(), Error> {
        let node = self.function.node(value);
        let lanes = self.live_lanes(value);
        match node.op {
            Op::Select => return self.select(value),
            Op::Binary(BinaryOp::Dot, _) => return self.dot(value),
            _ => {}
        }
        let a = self.operand(node.args[0].pick(lanes))?;
        match node.op {
            Op::Reciprocal => self.lane_by_lane(value, Alu::Rcp, a),
            Op::Saturate => self.modify(value, Modifier::Saturate, a),
            Op::Unary(op, scalar) => self.unary(value, op, scalar, a)?,
            Op::Binary(BinaryOp::Max, _) if self.function.splat_bits(node.args[1]) == Some(0) => {
                self.modify(value, Modifier::Positive, a);
            }
            Op::Binary(op, scalar) => {
                let (alu, is_reversed) = binary_op(op, scalar).ok_or_else(|| lacks(node.op))?;
                let b = self.operand(node.args[1].pick(lanes))?;
                let b = if op == BinaryOp::Subtract {
                    negated(b)
                } else {
                    b
                };
                self.compute(value, alu, &if is_reversed { [b, a] } else { [a, b] });
            }
            op => return Err(lacks(op)),
        }
        Ok(())
    }

    fn unary(
        &mut self,
        value: Value,
        op: UnaryOp,
        scalar: Scalar,
        a: Operand,
    ) -> Result<(), Error> {
        match op {
            UnaryOp::Negate => self.alias(value, negated(a)),
            UnaryOp::Abs => self.alias(
                value,
                Operand {
                    abs: true,
                    neg: false,
                    ..a
                },
            ),
            UnaryOp::Convert if scalar != Scalar::Float => self.alias(value, a),
            UnaryOp::Convert | UnaryOp::Truncate => self.modify(value, Modifier::Truncate, a),
            UnaryOp::Not if scalar == Scalar::Bool => self.compute(value, Alu::Not, &[a]),
            UnaryOp::Floor => self.compute(value, Alu::Floor, &[a]),
            UnaryOp::Ceil => self.compute(value, Alu::Ceil, &[a]),
            UnaryOp::Fract => self.compute(value, Alu::Fract, &[a]),
            // The adder takes each operand from another fragment of the quad.
            UnaryOp::DerivativeX => self.compute(value, Alu::Dfdx, &[a, negated(a)]),
            UnaryOp::DerivativeY => self.compute(value, Alu::Dfdy, &[negated(a), a]),
            UnaryOp::Sqrt => self.lane_by_lane(value, Alu::Sqrt, a),
            UnaryOp::InverseSqrt => self.lane_by_lane(value, Alu::Rsqrt, a),
            UnaryOp::Exp2 => self.lane_by_lane(value, Alu::Exp2, a),
            UnaryOp::Log2 => self.lane_by_lane(value, Alu::Log2, a),
            UnaryOp::Sin | UnaryOp::Cos => {
                let turns =
                    self.temporary(Alu::Mul, &[a, Operand::number(TAU.recip(), a.lanes.len())]);
                self.lane_by_lane(
                    value,
                    if op == UnaryOp::Sin {
                        Alu::Sin
                    } else {
                        Alu::Cos
                    },
                    turns,
                );
            }
            _ => return Err(lacks((op, scalar))),
        }
        Ok(())
    }

    /// Lets `operand` stand for the live lanes of a value.
    fn alias(&mut self, value: Value, operand: Operand) {
        let mut lanes = [operand.lanes[0]; 4];
        for (lane, source) in self.live_lanes(value).into_iter().zip(operand.lanes) {
            lanes[usize::from(lane)] = source;
        }
        self.values[value.index()] = Some(Operand {
            lanes: lanes.into_iter().collect(),
            ..operand
        });
    }

    fn compute(&mut self, value: Value, op: Alu, args: &[Operand]) {
        let dest = self.define(value);
        self.emit(Operation::new(Kind::Alu(op), dest, args));
    }

    fn modify(&mut self, value: Value, modifier: Modifier, a: Operand) {
        let dest = self.define(value);
        self.emit(Operation {
            modifier,
            ..Operation::mov(dest, a)
        });
    }

    /// For the combiner, which computes one lane at a time.
    fn lane_by_lane(&mut self, value: Value, op: Alu, a: Operand) {
        let dest = self.define(value);
        for (position, lane) in (0..).zip(dest.lanes) {
            self.emit(Operation::new(
                Kind::Alu(op),
                dest.variable.slice([lane]),
                &[a.pick([position])],
            ));
        }
    }

    /// A result that is no value of the SSA form.
    pub(super) fn temporary(&mut self, op: Alu, args: &[Operand]) -> Operand {
        let dest = self.code.new_variable().slice(0..args[0].lanes.len() as u8);
        self.emit(Operation::new(Kind::Alu(op), dest, args));
        dest.into()
    }

    fn dot(&mut self, value: Value) -> Result<(), Error> {
        let args = &self.function.node(value).args;
        let factors = [self.operand(args[0])?, self.operand(args[1])?];
        let products = self.temporary(Alu::Mul, &factors);
        match products.lanes.len() {
            1 => self.alias(value, products),
            2 => self.compute(value, Alu::Add, &[products.pick([0]), products.pick([1])]),
            3 => self.compute(value, Alu::Sum3, &[products]),
            _ => self.compute(value, Alu::Sum4, &[products]),
        }
        Ok(())
    }

    /// The machine has one condition for all lanes, so each distinct condition takes a select of
    /// its own.
    fn select(&mut self, value: Value) -> Result<(), Error> {
        let function = self.function;
        let dest = self.define(value);
        let args = &function.node(value).args;
        let condition = |position: usize| function.lane(args[0], dest.lanes[position]);
        for positions in groups(dest.lanes.len(), condition) {
            let lanes = positions.through(&dest.lanes);
            let condition = condition(positions[0].into());
            let mut operands: SmallVec<[Operand; 4]> = smallvec![
                self.operand(args[1].pick(lanes))?,
                self.operand(args[2].pick(lanes))?
            ];
            let comparison = if self.elides_moves {
                self.comparison(condition)?
            } else {
                None
            };
            match comparison {
                Some((_, compared)) if bug::SELECT_TEST_LOSES_ABS.is_planted() => {
                    operands.extend(compared.map(|it| Operand { abs: false, ..it }));
                }
                Some((_, compared)) => operands.extend(compared),
                None => operands.push(self.operand(condition)?),
            }
            let kind = Kind::Select(comparison.map_or(Alu::Mov, |(test, _)| test));
            self.emit(Operation::new(kind, dest.variable.slice(lanes), &operands));
        }
        Ok(())
    }

    /// The comparison that makes a scalar condition, if nothing else needs its result: the user
    /// then makes it anew.
    pub(super) fn comparison(
        &mut self,
        condition: Src,
    ) -> Result<Option<(Alu, [Operand; 2])>, Error> {
        let definition = self
            .function
            .definition(condition)
            .filter(|_| self.uses[condition.value.index()] == 1);
        let Some((Op::Binary(op, scalar), args)) = definition else {
            return Ok(None);
        };
        let Some((test, is_reversed)) = binary_op(op, scalar).filter(|_| op.is_comparison()) else {
            return Ok(None);
        };
        let a = self.operand(args[0])?;
        let b = self.operand(args[1])?;
        Ok(Some((test, if is_reversed { [b, a] } else { [a, b] })))
    }
}
