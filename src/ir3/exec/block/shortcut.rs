//! Float arithmetic as the host does it, which is the core's but for denormals and NaNs.
//!
//! To flush every operand and every result costs several times the operation. A shortcut only looks
//! at the results. A denormal term is less than half an ulp of anything from [`LEAST`] up, so a sum
//! that is zero or that large is what it would be without one. A denormal factor has no such bound,
//! and is ruled out before. If any lane has another result, the plain function is computed after
//! all.

use crate::ir3::semantics::arithmetic::Function;
use crate::ir3::semantics::lanes::{Lanes, MAX_LANES};

/// 2 to the power of -100.
const LEAST: f32 = f32::from_bits(27 << 23);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shortcut {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Min,
    Max,
}

impl Shortcut {
    pub fn of(function: Function) -> Option<Self> {
        Some(match function {
            Function::AddF => Self::Add,
            Function::MulF => Self::Multiply,
            Function::MadF32 => Self::MultiplyAdd,
            Function::MinF => Self::Min,
            Function::MaxF => Self::Max,
            _ => return None,
        })
    }

    /// How many of its first sources must not be denormal.
    pub fn factors(self) -> usize {
        match self {
            Self::Multiply | Self::MultiplyAdd => 2,
            _ => 0,
        }
    }

    /// Computes all lanes, and tells whether they are sure to be right.
    #[inline(always)]
    pub fn attempt(self, sources: [&Lanes; 3], result: &mut Lanes) -> bool {
        let plainly = |value: f32| [value.to_bits(); 2];
        // Taken both ways round, two operands differ if they are zeros of both signs, or a NaN.
        let lesser = |a: f32, b: f32| if a < b { a } else { b }.to_bits();
        let greater = |a: f32, b: f32| if a > b { a } else { b }.to_bits();
        match self {
            Self::Add => fill(sources, result, |a, b, _| plainly(a + b)),
            Self::Subtract => fill(sources, result, |a, b, _| plainly(a - b)),
            Self::Multiply => fill(sources, result, |a, b, _| plainly(a * b)),
            Self::MultiplyAdd => fill(sources, result, |a, b, c| plainly(a * b + c)),
            Self::Min => fill(sources, result, |a, b, _| [lesser(a, b) | lesser(b, a); 2]),
            Self::Max => fill(sources, result, |a, b, _| {
                [greater(a, b) & greater(b, a), greater(a, b) | greater(b, a)]
            }),
        }
    }
}

/// `function` gives the result, and the bits by which it is judged.
#[inline(always)]
fn fill(
    [a, b, c]: [&Lanes; 3],
    result: &mut Lanes,
    function: impl Fn(f32, f32, f32) -> [u32; 2],
) -> bool {
    let mut has_tiny = false;
    let mut has_nan = false;
    for lane in 0..MAX_LANES {
        let [bits, judged] = function(
            f32::from_bits(a[lane]),
            f32::from_bits(b[lane]),
            f32::from_bits(c[lane]),
        );
        result[lane] = bits;
        has_tiny |= rank_above_zero(judged) < rank_above_zero(LEAST.to_bits());
        has_nan |= judged << 1 > f32::INFINITY.to_bits() << 1;
    }
    !has_tiny && !has_nan
}

/// Sorts floats by their size, but zero last.
#[inline(always)]
fn rank_above_zero(bits: u32) -> u32 {
    (bits << 1).wrapping_sub(1)
}

/// Whether no lane holds a denormal.
#[inline(always)]
pub(super) fn are_factors(values: &Lanes) -> bool {
    let mut has_denormal = false;
    for &bits in values {
        has_denormal |= rank_above_zero(bits) < rank_above_zero(f32::MIN_POSITIVE.to_bits());
    }
    !has_denormal
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir3::semantics::arithmetic::{Operands, evaluate};
    use crate::ir3::semantics::float::Halves;
    use crate::ir3::semantics::lanes::ALL_LANES;

    /// Both signs of the floats at the ends of the binades that matter.
    fn edges() -> Vec<u32> {
        let exponents = [0, 1, 2, 24, 25, 26, 27, 28, 64, 127, 254, 255];
        let sizes = exponents
            .into_iter()
            .flat_map(|exponent: u32| [0, 1, 0x7f_ffff].map(|mantissa| exponent << 23 | mantissa));
        sizes.flat_map(|size| [size, size | 1 << 31]).collect()
    }

    #[test]
    fn a_shortcut_that_is_sure_agrees_with_its_plain_twin() {
        use Function::{AddF, MadF32, MaxF, MinF, MulF};
        let edges = edges();
        let pairs = Vec::from_iter(
            edges
                .iter()
                .flat_map(|&a| edges.iter().map(move |&b| [a, b])),
        );
        for function in [AddF, MulF, MadF32, MinF, MaxF] {
            let shortcut = Shortcut::of(function).unwrap();
            let thirds = if function == MadF32 { &edges[..] } else { &[0] };
            let mut sure = 0;
            for (&[a, b], &c) in pairs
                .iter()
                .flat_map(|pair| thirds.iter().map(move |c| (pair, c)))
            {
                let rows = [a, b, c].map(|bits| [bits; MAX_LANES]);
                let sources = rows.each_ref();
                let mut fast = [0; MAX_LANES];
                let may_try = rows[..shortcut.factors()].iter().all(are_factors);
                if !may_try || !shortcut.attempt(sources, &mut fast) {
                    continue;
                }
                let mut plain = [0; MAX_LANES];
                let operands = Operands {
                    sources,
                    result: &mut plain,
                    lanes: ALL_LANES,
                    bits: 32,
                    halves: Halves::default(),
                };
                evaluate(function, operands);
                assert_eq!(
                    fast[0], plain[0],
                    "{function:?} of {a:#x}, {b:#x} and {c:#x}"
                );
                sure += 1;
            }
            assert!(
                sure > pairs.len() * thirds.len() / 4,
                "{function:?}: {sure}"
            );
        }
    }
}
