//! The core's floating-point formats and conversions, on raw bits.

use crate::ir3::{Profile, Rounding};

const SIGN: u32 = 0x8000_0000;
const EXPONENT: u32 = 0x7f80_0000;
const HALF_EXPONENT: u32 = 0x7c00;
const HALF_ONE: u32 = 0x3c00;
const LEAST_NORMAL_HALF: u32 = 0x0400;
/// The mantissa bits that an f32 has more than an f16.
const EXTRA_BITS: u32 = 13;
const BIAS_DIFFERENCE: u32 = (127 - 15) << 23;
/// Every NaN that arithmetic makes. The host's own would depend on its SIMD level.
const NAN: u32 = 0x7fc0_0000;
/// The value of the least f16 above zero.
const LEAST_HALF: f32 = 1.0 / (1 << 24) as f32;

/// What becomes of an f16 at the two ends of its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Halves {
    /// What overflows stops at the largest finite value.
    pub stay_finite: bool,
    /// A denormal keeps its value, and does not count as zero.
    pub keep_denormals: bool,
}

impl Halves {
    /// Those of a GPU whose state lets them overflow.
    pub fn of(profile: &Profile) -> Self {
        Self {
            stay_finite: false,
            keep_denormals: profile.features.half_denormals,
        }
    }
}

/// An operand of float arithmetic: a denormal counts as zero.
#[inline(always)]
pub fn operand(bits: u32) -> f32 {
    f32::from_bits(if bits & EXPONENT == 0 {
        bits & SIGN
    } else {
        bits
    })
}

/// A result of float arithmetic: a denormal becomes zero.
#[inline(always)]
pub fn result(value: f32) -> u32 {
    if value.is_nan() {
        NAN
    } else {
        operand(value.to_bits()).to_bits()
    }
}

/// `(sat)`. A NaN becomes zero.
#[inline(always)]
pub fn saturate(bits: u32) -> u32 {
    let value = f32::from_bits(bits);
    let low = if value > 0.0 { value } else { 0.0 };
    if low < 1.0 { low } else { 1.0 }.to_bits()
}

/// `(sat)` on the bits of an f16.
#[inline(always)]
pub fn saturate_half(bits: u32) -> u32 {
    // Negative numbers and NaNs both sort above infinity.
    if bits & 0xffff > HALF_EXPONENT {
        0
    } else {
        (bits & 0xffff).min(HALF_ONE)
    }
}

/// An f16 as an f32.
#[inline(always)]
pub fn widen(bits: u32, halves: Halves) -> u32 {
    let magnitude = (bits & 0x7fff) << EXTRA_BITS;
    let widened = match bits & HALF_EXPONENT {
        0 if halves.keep_denormals => (f32::from(bits as u16 & 0x3ff) * LEAST_HALF).to_bits(),
        0 => 0,
        HALF_EXPONENT => magnitude | EXPONENT,
        _ => magnitude.wrapping_add(BIAS_DIFFERENCE),
    };
    bits << 16 & SIGN | widened
}

/// An f32 as an f16.
#[inline(always)]
pub fn narrow(bits: u32, rounding: Rounding, halves: Halves) -> u32 {
    const STEP: u32 = 1 << EXTRA_BITS;
    const LEAST_NORMAL: u32 = BIAS_DIFFERENCE + (LEAST_NORMAL_HALF << EXTRA_BITS);
    const QUIET: u32 = 0x0200;
    let magnitude = bits & !SIGN;
    let is_negative = bits & SIGN != 0;
    let to_nearest = matches!(rounding, Rounding::Even);
    let away = matches!(rounding, Rounding::Down) & is_negative
        | matches!(rounding, Rounding::Up) & !is_negative;
    // Denormals lie twice as many of the f32's steps apart as the binade below the least normal
    // would.
    let (increment, least_to_stay_normal) = match (to_nearest, away) {
        (true, _) => (
            STEP / 2 - 1 + (magnitude >> EXTRA_BITS & 1),
            LEAST_NORMAL - STEP,
        ),
        (_, true) => (STEP - 1, LEAST_NORMAL - 2 * STEP + 1),
        _ => (0, LEAST_NORMAL),
    };
    let largest = if halves.stay_finite | !(to_nearest | away) {
        HALF_EXPONENT - 1
    } else {
        HALF_EXPONENT
    };
    let rounded = (magnitude.max(LEAST_NORMAL) - BIAS_DIFFERENCE + increment) >> EXTRA_BITS;
    let half = match magnitude {
        EXPONENT => HALF_EXPONENT,
        _ if magnitude > EXPONENT => magnitude >> EXTRA_BITS & 0x7fff | QUIET,
        _ if halves.keep_denormals && magnitude < LEAST_NORMAL => {
            whole(operand(bits) / LEAST_HALF, rounding).abs() as u32
        }
        _ if magnitude < least_to_stay_normal => 0,
        _ => rounded.min(largest),
    };
    (bits & SIGN) >> 16 | half
}

/// An integer as an f32.
#[inline(always)]
pub fn from_integer(exact: f64, rounding: Rounding) -> u32 {
    let nearest = exact as f32;
    nearest
        .to_bits()
        .wrapping_add_signed(rounding_step(exact, nearest.into(), rounding))
}

/// An f32 rounded to a whole number.
#[inline(always)]
pub fn whole(value: f32, rounding: Rounding) -> f32 {
    match rounding {
        Rounding::Zero => value.trunc(),
        Rounding::Even => value.round_ties_even(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    }
}

/// What to add to the bits of `nearest`, which grow with its magnitude, to round `exact` another
/// way.
#[inline(always)]
fn rounding_step(exact: f64, nearest: f64, rounding: Rounding) -> i32 {
    let away_from_zero = match rounding {
        Rounding::Even => return 0,
        Rounding::Zero => false,
        Rounding::Up => exact > 0.0,
        Rounding::Down => exact < 0.0,
    };
    if away_from_zero {
        i32::from(nearest.abs() < exact.abs())
    } else {
        -i32::from(nearest.abs() > exact.abs())
    }
}

#[cfg(test)]
mod tests {
    use half::f16;
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const PLAIN: Halves = Halves {
        stay_finite: false,
        keep_denormals: false,
    };
    const FINITE: Halves = Halves {
        stay_finite: true,
        ..PLAIN
    };
    const DENORMAL: Halves = Halves {
        keep_denormals: true,
        ..PLAIN
    };

    /// The plain twin of [`narrow`].
    fn narrow_by_comparison(bits: u32, rounding: Rounding, halves: Halves) -> u32 {
        let exact = operand(bits);
        let nearest = f16::from_f32_const(exact);
        let step = rounding_step(exact.into(), nearest.to_f32_const().into(), rounding);
        let half = u32::from(nearest.to_bits().wrapping_add_signed(step as i16));
        match half & HALF_EXPONENT {
            0 if !halves.keep_denormals => half & 0x8000,
            HALF_EXPONENT if halves.stay_finite && exact.is_finite() => {
                half & 0x8000 | u32::from(f16::MAX.to_bits())
            }
            _ => half,
        }
    }

    #[test]
    fn narrowing_agrees_with_its_plain_twin() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let ties = (0..=u16::MAX)
            .step_by(7)
            .chain([0x3fe, 0x3ff, 0x400, 0x7bff, 0x7c00, 0x83ff])
            .flat_map(|half| {
                let bits = f16::from_bits(half).to_f32().to_bits();
                [0, 1, 0xfff, 0x1000, 0x1001, 0x1fff, 0x2000, 0x2001]
                    .map(|above| bits.wrapping_add(above))
            });
        for bits in ties.chain((0..20_000).map(|_| random.random())) {
            for rounding in [Rounding::Zero, Rounding::Even, Rounding::Up, Rounding::Down] {
                for halves in [PLAIN, FINITE, DENORMAL] {
                    let plain = narrow_by_comparison(bits, rounding, halves);
                    assert_eq!(
                        narrow(bits, rounding, halves),
                        plain,
                        "{bits:#x} {rounding:?} {halves:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn every_half_widens_exactly_and_comes_back() {
        for half in (0..=u16::MAX)
            .map(f16::from_bits)
            .filter(|half| !half.is_nan())
        {
            let is_denormal = half.classify() == std::num::FpCategory::Subnormal;
            let halves = if is_denormal { DENORMAL } else { FINITE };
            let widened = widen(half.to_bits().into(), halves);
            assert_eq!(widened, half.to_f32().to_bits());
            for rounding in [Rounding::Zero, Rounding::Even, Rounding::Up, Rounding::Down] {
                assert_eq!(narrow(widened, rounding, halves), half.to_bits().into());
            }
        }
    }

    #[test]
    fn overflow_follows_the_rounding_and_the_mode() {
        let large = 1e6f32.to_bits();
        assert_eq!(narrow(large, Rounding::Even, PLAIN), 0x7c00);
        assert_eq!(narrow(large, Rounding::Even, FINITE), 0x7bff);
        assert_eq!(narrow(large, Rounding::Zero, PLAIN), 0x7bff);
        assert_eq!(narrow(large | SIGN, Rounding::Up, PLAIN), 0xfbff);
        assert_eq!(narrow(large | SIGN, Rounding::Down, PLAIN), 0xfc00);
    }
}
