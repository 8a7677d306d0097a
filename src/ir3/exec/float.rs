//! The core's floating-point formats and conversions, on raw bits.

use half::f16;

use crate::ir3::Rounding;

const SIGN: u32 = 0x8000_0000;
const EXPONENT: u32 = 0x7f80_0000;
const HALF_SIGN: u16 = 0x8000;
const HALF_EXPONENT: u16 = 0x7c00;
/// Every NaN that arithmetic makes. The host's own would depend on its SIMD level.
const NAN: u32 = 0x7fc0_0000;

/// An operand of float arithmetic: a denormal counts as zero.
#[inline(always)]
pub(super) fn operand(bits: u32) -> f32 {
    f32::from_bits(if bits & EXPONENT == 0 { bits & SIGN } else { bits })
}

/// A result of float arithmetic: a denormal becomes zero.
#[inline(always)]
pub(super) fn result(value: f32) -> u32 {
    if value.is_nan() { NAN } else { operand(value.to_bits()).to_bits() }
}

/// `(sat)`. A NaN becomes zero.
#[inline(always)]
pub(super) fn saturate(bits: u32) -> u32 {
    let value = f32::from_bits(bits);
    let low = if value > 0.0 { value } else { 0.0 };
    if low < 1.0 { low } else { 1.0 }.to_bits()
}

/// An f16 as an f32. A denormal counts as zero.
#[inline(always)]
pub(super) fn widen(bits: u32) -> u32 {
    const BIAS_DIFFERENCE: u32 = (127 - 15) << 23;
    let magnitude = (bits & 0x7fff) << 13;
    let widened = match bits as u16 & HALF_EXPONENT {
        0 => 0,
        HALF_EXPONENT => magnitude | EXPONENT,
        _ => magnitude + BIAS_DIFFERENCE,
    };
    bits << 16 & SIGN | widened
}

/// An f32 as an f16. With `finite`, what overflows stops at the largest finite value.
pub(super) fn narrow(bits: u32, rounding: Rounding, finite: bool) -> u32 {
    let exact = operand(bits);
    let nearest = f16::from_f32_const(exact);
    let step = rounding_step(exact.into(), nearest.to_f32_const().into(), rounding);
    let half = nearest.to_bits().wrapping_add_signed(step as i16);
    u32::from(match half & HALF_EXPONENT {
        0 => half & HALF_SIGN,
        HALF_EXPONENT if finite && exact.is_finite() => half & HALF_SIGN | f16::MAX.to_bits(),
        _ => half,
    })
}

/// An integer as an f32.
#[inline(always)]
pub(super) fn from_integer(exact: f64, rounding: Rounding) -> u32 {
    let nearest = exact as f32;
    nearest.to_bits().wrapping_add_signed(rounding_step(exact, nearest.into(), rounding))
}

/// An f32 rounded to a whole number.
#[inline(always)]
pub(super) fn whole(value: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::Zero => value.trunc(),
        Rounding::Even => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    }
}

/// What to add to the bits of `nearest`, which grow with its magnitude, to round `exact` another way.
#[inline(always)]
fn rounding_step(exact: f64, nearest: f64, rounding: Rounding) -> i32 {
    let away_from_zero = match rounding {
        Rounding::Even => return 0,
        Rounding::Zero => false,
        Rounding::Up => exact > 0.0,
        Rounding::Down => exact < 0.0,
    };
    if away_from_zero { i32::from(nearest.abs() < exact.abs()) } else { -i32::from(nearest.abs() > exact.abs()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_normal_half_widens_exactly_and_comes_back() {
        for half in (0..=u16::MAX).map(f16::from_bits).filter(|half| half.is_normal() || half.is_infinite()) {
            let widened = widen(half.to_bits().into());
            assert_eq!(widened, half.to_f32().to_bits());
            for rounding in [Rounding::Zero, Rounding::Even, Rounding::Up, Rounding::Down] {
                assert_eq!(narrow(widened, rounding, true), half.to_bits().into());
            }
        }
    }

    #[test]
    fn overflow_follows_the_rounding_and_the_mode() {
        let large = 1e6f32.to_bits();
        assert_eq!(narrow(large, Rounding::Even, false), 0x7c00);
        assert_eq!(narrow(large, Rounding::Even, true), 0x7bff);
        assert_eq!(narrow(large, Rounding::Zero, false), 0x7bff);
        assert_eq!(narrow(large | SIGN, Rounding::Up, false), 0xfbff);
        assert_eq!(narrow(large | SIGN, Rounding::Down, false), 0xfc00);
    }
}
