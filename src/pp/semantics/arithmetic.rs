//! The arithmetic: one operation on one lane of a vector, for every thread at once.

use super::fp16::{self, round};
use super::{Argument, Function};
use crate::machine::simd::with_simd;
use crate::pp::{Modifier, Op};

/// The threads in a batch. Four in a row are a quad: the first row's left and right, then the
/// second's.
pub const THREADS: usize = 64;

/// A number for each thread.
pub type Values = [f32; THREADS];

/// An argument with its abs and neg, which act on the sign bit.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    values: &'a Values,
    kept: u32,
    flipped: u32,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    pub fn new(values: &'a Values, source: Argument) -> Self {
        Self {
            values,
            kept: !(u32::from(source.abs) << 31),
            flipped: u32::from(source.neg) << 31,
        }
    }

    #[inline(always)]
    fn has_abs(self) -> bool {
        self.kept != u32::MAX
    }

    /// The value of one that has no abs.
    #[inline(always)]
    fn signed(self, thread: usize) -> f32 {
        f32::from_bits(self.values[thread].to_bits() ^ self.flipped)
    }

    #[inline(always)]
    pub fn at(self, thread: usize) -> f32 {
        f32::from_bits(self.values[thread].to_bits() & self.kept ^ self.flipped)
    }
}

#[inline(always)]
fn fill(out: &mut Values, value: impl Fn(usize) -> f32) {
    for (thread, out) in out.iter_mut().enumerate() {
        *out = value(thread);
    }
}

#[inline(always)]
fn truth(holds: bool) -> f32 {
    if holds { 1.0 } else { 0.0 }
}

/// What `mul` multiplies its product by.
#[inline(always)]
pub fn scale_of(alu: Function) -> f32 {
    f32::from(1u8 << ((alu.shift + 4) & 7)) / 16.0
}

/// The operands are the arguments and then `sel`'s condition, or the lanes that a sum folds.
/// Those that the operation does not take may be anything.
#[inline(always)]
pub fn evaluate(alu: Function, operands: [Operand; 4], out: &mut Values) {
    let [a, b, c, d] = operands;
    match alu.op {
        Op::Mul => {
            let scale = scale_of(alu);
            let signed_scale = f32::from_bits(scale.to_bits() ^ a.flipped ^ b.flipped);
            if a.has_abs()
                || b.has_abs()
                || !fp16::round_finite(out, |t| a.values[t] * b.values[t] * signed_scale)
            {
                fill(out, |t| round(a.at(t) * b.at(t) * scale));
            }
        }
        Op::Add => {
            if a.has_abs() || b.has_abs() || !fp16::round_finite(out, |t| a.signed(t) + b.signed(t))
            {
                fill(out, |t| round(a.at(t) + b.at(t)));
            }
        }
        Op::Not => fill(out, |t| truth(a.at(t) == 0.0)),
        Op::And => fill(out, |t| truth((a.at(t) != 0.0) & (b.at(t) != 0.0))),
        Op::Or => fill(out, |t| truth((a.at(t) != 0.0) | (b.at(t) != 0.0))),
        Op::Xor => fill(out, |t| truth((a.at(t) != 0.0) ^ (b.at(t) != 0.0))),
        // A NaN is not unequal either, as in the branch unit.
        Op::Ne => fill(out, |t| truth((a.at(t) < b.at(t)) | (a.at(t) > b.at(t)))),
        Op::Gt => fill(out, |t| truth(a.at(t) > b.at(t))),
        Op::Ge => fill(out, |t| truth(a.at(t) >= b.at(t))),
        Op::Eq => fill(out, |t| truth(a.at(t) == b.at(t))),
        Op::Min => fill(out, |t| {
            if (b.at(t) < a.at(t)) | a.at(t).is_nan() {
                b.at(t)
            } else {
                a.at(t)
            }
        }),
        Op::Max => fill(out, |t| {
            if (b.at(t) > a.at(t)) | a.at(t).is_nan() {
                b.at(t)
            } else {
                a.at(t)
            }
        }),
        Op::Mov => fill(out, |t| a.at(t)),
        Op::Fract => fill(out, |t| round(a.at(t) - a.at(t).floor())),
        Op::Floor => fill(out, |t| a.at(t).floor()),
        Op::Ceil => fill(out, |t| a.at(t).ceil()),
        // All lanes of a sum come from one source, and so have its modifiers.
        Op::Sum3 => {
            let mut first = [0.0; THREADS];
            if a.has_abs()
                || !fp16::round_finite(&mut first, |t| a.signed(t) + b.signed(t))
                || !fp16::round_finite(out, |t| first[t] + c.signed(t))
            {
                fill(out, |t| round(round(a.at(t) + b.at(t)) + c.at(t)));
            }
        }
        Op::Sum4 => fill(out, |t| round((a.at(t) + b.at(t)) + (c.at(t) + d.at(t)))),
        // Bit 0 of a thread's number is its column in the quad, and bit 1 its row.
        Op::Dfdx => fill(out, |t| round(a.at(t | 1) + b.at(t & !1))),
        Op::Dfdy => fill(out, |t| round(a.at(t & !2) + b.at(t | 2))),
        Op::Sel => fill(out, |t| if c.at(t) != 0.0 { a.at(t) } else { b.at(t) }),
        // For these two, single precision is enough to round as their tables do.
        Op::Sqrt => fill(out, |t| round(a.at(t).sqrt())),
        Op::Rsqrt => fill(out, |t| round(1.0 / a.at(t).sqrt())),
        Op::Rcp | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos => {
            let results = fp16::table(alu.op);
            // Apart from the lookups, this loop becomes SIMD.
            let mut arguments = [0; THREADS];
            for (t, bits) in arguments.iter_mut().enumerate() {
                *bits = fp16::to_bits(a.at(t));
            }
            fill(out, |t| results[usize::from(arguments[t])]);
        }
        // An instruction that holds one of these has no meaning.
        Op::Atan | Op::Atan2 | Op::AtanPt2 => {}
    }
    let positive = |value: f32| if value > 0.0 { value } else { 0.0 };
    match alu.modifier {
        Modifier::None => {}
        Modifier::Saturate => {
            for value in out.iter_mut() {
                *value = positive(*value).min(1.0);
            }
        }
        Modifier::Positive => {
            for value in out.iter_mut() {
                *value = positive(*value);
            }
        }
        Modifier::Truncate => {
            for value in out.iter_mut() {
                *value = value.trunc();
            }
        }
    }
}

with_simd! {
    /// Rounds values that come from outside the ALUs.
    pub fn round_all(values: &mut Values) {
        for value in values.iter_mut() {
            *value = round(*value);
        }
    }
}

#[test]
fn the_roots_agree_with_their_tables() {
    for op in [Op::Sqrt, Op::Rsqrt] {
        for (bits, expected) in (0..=u16::MAX).zip(fp16::table(op)) {
            let values = [fp16::from_bits(bits); THREADS];
            let operand = Operand {
                values: &values,
                kept: u32::MAX,
                flipped: 0,
            };
            let function = Function {
                op,
                shift: 0,
                modifier: Modifier::None,
            };
            let mut out = [0.0; THREADS];
            evaluate(function, [operand; 4], &mut out);
            assert_eq!(out[0].to_bits(), expected.to_bits(), "{op:?} of {bits:#x}");
        }
    }
}
