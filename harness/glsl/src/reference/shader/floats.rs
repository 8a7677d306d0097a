//! The fast path: the commonest operations on floats, for a whole column at once.
//!
//! They are the functions of [`Real`] that [`Arithmetic`] applies to one lane, which is their plain
//! twin. Inlined into a loop over a [`Pack`], with no call and no kind of lane left to tell apart,
//! they become SIMD.

use super::column::{Column, Mask};
use super::pack::{PACKED, Pack, Packed};
use crate::ir::{BinaryOp, Scalar, UnaryOp};
use crate::reference::model::Format;
use crate::reference::number::{Arithmetic, Real, is_negative, is_zero};

/// Inlines a function into a loop. One that takes a format gets a loop for each width of format, in
/// which the width is a constant.
macro_rules! map {
    ($operands:expr, $active:expr, |$lanes:pat_param| $result:expr) => {
        Some(map(
            $operands,
            $active,
            #[inline(always)]
            move |$lanes| Packed::from($result),
        ))
    };
    ($operands:expr, $active:expr, $format:ident, |$lanes:pat_param| $result:expr) => {
        if $format.is_half {
            map!($operands, $active, |$lanes| {
                let $format = &of_width($format, true);
                $result
            })
        } else {
            map!($operands, $active, |$lanes| {
                let $format = &of_width($format, false);
                $result
            })
        }
    };
}

#[inline(always)]
fn of_width(format: Format, is_half: bool) -> Format {
    Format { is_half, ..format }
}

/// The arithmetic of the active invocations. Each function gives `None` where it has no fast path.
#[derive(Clone, Copy)]
pub struct Floats<'a> {
    pub arithmetic: Arithmetic,
    pub active: &'a Mask,
}

impl Floats<'_> {
    /// The format, if the fast path is right for these operands and worth it.
    fn format_for(self, operands: &[&Column]) -> Option<Format> {
        let Arithmetic {
            format,
            scalar,
            is_nominal,
        } = self.arithmetic;
        let varies = operands.iter().any(|it| matches!(it, Column::Each(_)));
        (varies && scalar == Scalar::Float && !is_nominal).then_some(*format)
    }

    pub fn halved(self, a: &Column) -> Option<Column> {
        let format = self.format_for(&[a]).filter(|format| format.is_half)?;
        map!([a], self.active, |[a]| a.halved(&of_width(format, true)))
    }

    pub fn unary(self, op: UnaryOp, a: &Column) -> Option<Column> {
        let format = self.format_for(&[a])?;
        let active = self.active;
        match op {
            UnaryOp::Negate => map!([a], active, |[a]| Some(a.negated())),
            UnaryOp::Abs => map!([a], active, |[a]| Some(a.abs())),
            UnaryOp::Floor => map!([a], active, |[a]| Some(a.stepped(f64::floor))),
            UnaryOp::Fract => map!([a], active, format, |[a]| a.fract(format)),
            UnaryOp::Sqrt => map!([a], active, format, |[a]| a.sqrt(format)),
            UnaryOp::InverseSqrt => map!([a], active, format, |[a]| a.inverse_sqrt(format)),
            _ => None,
        }
    }

    pub fn square(self, a: &Column) -> Option<Column> {
        let format = self.format_for(&[a])?;
        map!([a], self.active, format, |[a]| a.square(format))
    }

    pub fn binary(self, op: BinaryOp, a: &Column, b: &Column) -> Option<Column> {
        let both = [a, b];
        let format = self.format_for(&both)?;
        let active = self.active;
        match op {
            BinaryOp::Add => map!(both, active, format, |[a, b]| a.add(b, format)),
            BinaryOp::Subtract => map!(both, active, format, |[a, b]| a.subtract(b, format)),
            BinaryOp::Multiply => map!(both, active, format, |[a, b]| a.multiply(b, format)),
            BinaryOp::Divide => map!(both, active, format, |[a, b]| a.divide(b, format)),
            BinaryOp::Min => map!(both, active, |[a, b]| Some(a.min(b))),
            BinaryOp::Max => map!(both, active, |[a, b]| Some(a.max(b))),
            BinaryOp::Less | BinaryOp::GreaterEqual => {
                let wanted = op == BinaryOp::Less;
                map!(both, active, format, |[a, b]| {
                    a.difference(b, format)
                        .and_then(is_negative)
                        .map(|less| less == wanted)
                })
            }
            BinaryOp::Equal | BinaryOp::NotEqual => {
                let wanted = op == BinaryOp::Equal;
                map!(both, active, format, |[a, b]| {
                    a.difference(b, format)
                        .and_then(is_zero)
                        .map(|equal| equal == wanted)
                })
            }
            _ => None,
        }
    }

    pub fn mix(self, operands: [&Column; 3]) -> Option<Column> {
        let format = self.format_for(&operands)?;
        map!(operands, self.active, format, |[from, to, weight]| {
            Real::mix(from, to, weight, format)
        })
    }
}

/// The result is undefined where an operand is no finite float.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl",
    "x86_64+avx2"
))]
fn map<const N: usize>(
    operands: [&Column; N],
    active: &Mask,
    operation: impl Fn([Real; N]) -> Packed,
) -> Column {
    let mut inputs = [Pack::UNDEFINED; N];
    for (input, operand) in inputs.iter_mut().zip(operands) {
        if let Column::Same(lane) = operand {
            *input = Pack::splat(lane.real().into());
        }
    }
    let mut result = Column::undefined(active.width());
    for (number, out) in result.packs_mut(active.width()).iter_mut().enumerate() {
        let chosen = u64::from(active.of_pack(number));
        if chosen == 0 {
            continue;
        }
        for (input, operand) in inputs.iter_mut().zip(operands) {
            if let Column::Each(packs) = operand {
                *input = packs[number];
                if input.has_bits() {
                    input.take_bits_as_floats();
                }
            }
        }
        let mut pack = Pack::UNDEFINED;
        for index in 0..PACKED {
            let mut is_defined = chosen >> index & 1 != 0;
            let mut reals = [Real::point(0.0); N];
            for position in 0..N {
                let lane = inputs[position].get(index);
                is_defined &= lane.is_real();
                reals[position] = lane.real();
            }
            pack.set(
                index,
                if is_defined {
                    operation(reals)
                } else {
                    Packed::UNDEFINED
                },
            );
        }
        *out = pack;
    }
    result
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand::seq::IndexedRandom;
    use rand_chacha::ChaCha8Rng;
    use shadersim_seeds::for_each_seed;

    use super::*;
    use crate::Stage;
    use crate::ir::Precision;
    use crate::reference::Model;
    use crate::reference::number::Lane;

    const WIDTH: usize = 21;

    fn lane(rng: &mut ChaCha8Rng) -> Lane {
        let edges = [
            0.0,
            -0.0,
            1.0,
            -1.0,
            0.5,
            1e-40,
            6e-5,
            65504.0,
            3e38,
            f32::NAN,
        ];
        let middle = rng.random_range(-4.0..4.0);
        match rng.random_range(0..12) {
            0 => *[Lane::Undefined, Lane::Undecided].choose(rng).unwrap(),
            1..4 => Lane::float(*edges.choose(rng).unwrap()),
            4..7 => Lane::float(rng.random_range(-64..64) as f32 / 8.0),
            7..9 => Lane::float(middle as f32),
            _ => Lane::Real(Real::around(middle, 0.1f64.powi(rng.random_range(0..7)))),
        }
    }

    /// Results become operands, so that ranges come to remember sums and products.
    #[test]
    fn whole_columns_agree_with_single_lanes() {
        use BinaryOp::*;
        use UnaryOp::*;
        for_each_seed(300, |rng| {
            let model = [Model::ADRENO, Model::MALI400].choose(rng).unwrap();
            let precision = *[Precision::Medium, Precision::High].choose(rng).unwrap();
            let format = model.format(Stage::Fragment, precision);
            let arithmetic = Arithmetic {
                format,
                scalar: Scalar::Float,
                is_nominal: false,
            };
            let mut active = Mask::full(WIDTH);
            active.remove(rng.random_range(0..WIDTH));
            let floats = Floats {
                arithmetic,
                active: &active,
            };
            let mut columns = Vec::from_iter((0..4).map(|_| Column::from_fn(WIDTH, |_| lane(rng))));
            let same = Column::Same(lane(rng));
            for _ in 0..40 {
                let [a, b, c] = [(); 3].map(|()| columns.choose(rng).unwrap());
                let b = if rng.random_ratio(1, 4) { &same } else { b };
                let unary = *[Negate, Abs, Floor, Fract, Sqrt, InverseSqrt]
                    .choose(rng)
                    .unwrap();
                let binary = [
                    Add,
                    Subtract,
                    Multiply,
                    Divide,
                    Min,
                    Max,
                    Less,
                    GreaterEqual,
                    Equal,
                    NotEqual,
                ];
                let binary = *binary.choose(rng).unwrap();
                let kind = rng.random_range(0..10);
                let fast = match kind {
                    0 if format.is_half => floats.halved(a),
                    1 => floats.square(a),
                    2 => floats.mix([a, b, c]),
                    3 | 4 => floats.unary(unary, a),
                    _ => floats.binary(binary, a, b),
                };
                let plain = Column::map([a, b, c], &active, |[a, b, c]| match kind {
                    0 if format.is_half => a.held_in(format, Scalar::Float),
                    1 => arithmetic.square(a),
                    2 => arithmetic.mix(a, b, c),
                    3 | 4 => arithmetic.unary(unary, Scalar::Float, a),
                    _ => arithmetic.binary(binary, a, b),
                });
                let fast = fast.unwrap();
                for index in 0..WIDTH {
                    // As text, zeros of both signs differ.
                    let [fast, plain] = [&fast, &plain].map(|it| format!("{:?}", it.get(index)));
                    assert_eq!(fast, plain, "{kind} {unary:?} {binary:?}");
                }
                columns.push(fast);
            }
        });
    }
}
