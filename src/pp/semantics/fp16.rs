//! The PP's numbers: fp16 with no subnormals, held in `f32`s.

use std::sync::OnceLock;

use half::f16;

use crate::pp::Op;

const SIGN: u32 = 1 << 31;
/// An `f32` has this many more bits of mantissa.
const EXTRA_BITS: u32 = 13;
const EXTRA_MASK: u32 = (1 << EXTRA_BITS) - 1;
const SMALLEST: f32 = 1.0 / 16384.0;
const OVERFLOW: f32 = 65536.0;
const LARGEST: f32 = 65504.0;

/// Rounds to the nearest fp16 value, ties to even, and flushes what would be subnormal to zero.
/// It has no branches, so that loops over it become SIMD.
#[inline(always)]
pub fn round(value: f32) -> f32 {
    let bits = value.to_bits();
    let rounded = ((bits & !SIGN) + (EXTRA_MASK >> 1) + (bits >> EXTRA_BITS & 1)) & !EXTRA_MASK;
    let magnitude = if rounded < SMALLEST.to_bits() {
        0
    } else {
        rounded
    };
    let magnitude = if rounded >= OVERFLOW.to_bits() {
        f32::INFINITY.to_bits()
    } else {
        magnitude
    };
    if value.is_nan() {
        f32::NAN
    } else {
        f32::from_bits(bits & SIGN | magnitude)
    }
}

/// Rounds values as [`round`] does, with half of its operations. Tells whether they are right,
/// which they are unless one overflows or is a NaN.
#[inline(always)]
pub fn round_finite<const N: usize>(out: &mut [f32; N], value: impl Fn(usize) -> f32) -> bool {
    // Veltkamp's splitting, which lets the host's own rounding drop the extra bits.
    const SPLITTER: f32 = ((1 << EXTRA_BITS) + 1) as f32;
    let mut overflows = false;
    for (index, out) in out.iter_mut().enumerate() {
        let exact = value(index);
        let scaled = exact * SPLITTER;
        let bits = (scaled - (scaled - exact)).to_bits();
        let magnitude = (bits & !SIGN).cast_signed();
        let flushed = if magnitude < SMALLEST.to_bits().cast_signed() {
            magnitude
        } else {
            0
        };
        *out = f32::from_bits(bits ^ flushed.cast_unsigned());
        overflows |= magnitude >= OVERFLOW.to_bits().cast_signed();
    }
    !overflows
}

/// The value of a constant or a uniform.
#[inline(always)]
pub fn from_bits(bits: u16) -> f32 {
    round(f16::from_bits(bits).to_f32_const())
}

/// The fp16 bits of a value that [`round`] returned.
#[inline(always)]
pub fn to_bits(value: f32) -> u16 {
    const BIAS_DIFFERENCE: u32 = (127 - 15) << 10;
    let magnitude = (value.to_bits() & !SIGN) >> EXTRA_BITS;
    let magnitude = if value.is_finite() {
        magnitude.saturating_sub(BIAS_DIFFERENCE)
    } else {
        magnitude
    };
    (value.to_bits() >> 16 & 0x8000 | magnitude & 0x7fff) as u16
}

/// A combiner function's result for every fp16 argument, by its bits.
pub fn table(op: Op) -> &'static [f32; 1 << 16] {
    static TABLES: [OnceLock<Box<[f32; 1 << 16]>>; Op::ALL.len()] =
        [const { OnceLock::new() }; Op::ALL.len()];
    TABLES[op as usize].get_or_init(|| {
        let results: Box<[f32]> = (0..=u16::MAX)
            .map(|bits| function(op, from_bits(bits).into()))
            .collect();
        results
            .try_into()
            .expect("there is one result for each u16")
    })
}

fn function(op: Op, x: f64) -> f32 {
    let exact = match op {
        Op::Rcp => return round_toward_zero(x.recip() as f32),
        Op::Sqrt => x.sqrt(),
        Op::Rsqrt => x.sqrt().recip(),
        Op::Exp2 => libm::exp2(x),
        Op::Log2 => libm::log2(x),
        // Angles are in turns.
        Op::Sin => libm::sin(x.fract() * std::f64::consts::TAU),
        Op::Cos => libm::cos(x.fract() * std::f64::consts::TAU),
        _ => x,
    };
    round(exact as f32)
}

fn round_toward_zero(value: f32) -> f32 {
    if value.is_finite() {
        round(f32::from_bits(
            value.clamp(-LARGEST, LARGEST).to_bits() & !EXTRA_MASK,
        ))
    } else {
        round(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_agrees_with_ieee_on_and_between_all_normal_values() {
        for bits in (0x0400..0x7c00).flat_map(|bits| [bits, bits | 0x8000]) {
            let exact = f16::from_bits(bits).to_f32();
            assert_eq!(to_bits(exact), bits);
            for extra in [0, 1, 0xfff, 0x1000, 0x1001, 0x1fff] {
                let value = f32::from_bits(exact.to_bits() + extra);
                assert_eq!(round(value), f16::from_f32(value).to_f32());
            }
        }
    }

    #[test]
    fn quick_rounding_agrees_with_its_plain_twin() {
        let every_mantissa = (1f32.to_bits()..2f32.to_bits())
            .step_by(1 << 8)
            .flat_map(|bits| [bits - 1, bits, bits + 1]);
        let binade_ends = (0..=255).flat_map(|exponent| {
            [0, 1, 0x7f_efff, 0x7f_f000, 0x7f_ffff].map(|mantissa| exponent << 23 | mantissa)
        });
        for bits in every_mantissa
            .chain(binade_ends)
            .flat_map(|bits| [bits, bits | SIGN])
        {
            let plain = round(f32::from_bits(bits));
            let mut quick = [0.0];
            let is_right = round_finite(&mut quick, |_| f32::from_bits(bits));
            assert_eq!(
                is_right.then_some(quick[0].to_bits()),
                plain.is_finite().then_some(plain.to_bits()),
                "{bits:#x}"
            );
        }
    }

    #[test]
    fn subnormals_become_zero_and_the_rest_keep_their_kind() {
        assert_eq!(
            [0x0001, 0x03ff, 0x83ff].map(|bits| to_bits(from_bits(bits))),
            [0, 0, 0x8000]
        );
        assert_eq!(
            [f32::MAX, f32::NEG_INFINITY, -f32::NAN].map(|value| to_bits(round(value))),
            [0x7c00, 0xfc00, 0x7e00]
        );
    }
}
