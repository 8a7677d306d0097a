//! Floats as Mesa 26.1 spells them.

use half::f16;

/// The text between the brackets of a float immediate.
///
/// Mesa prints every NaN as `nan` or `-nan`. One with an unusual payload is printed in hex here,
/// so that the text assembles to the same bits.
pub fn spell(bits: u32, half: bool) -> String {
    let (value, digits, plain_nan) = if half {
        (
            f16::from_bits(bits as u16).to_f32(),
            5,
            bits & 0x7fff == f16::NAN.to_bits().into(),
        )
    } else {
        (
            f32::from_bits(bits),
            9,
            bits & 0x7fff_ffff == f32::NAN.to_bits(),
        )
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match value {
        _ if plain_nan => format!("{sign}nan"),
        _ if value.is_nan() => format!("{bits:#x}"),
        _ if value.is_infinite() => format!("{sign}inf"),
        _ if value.fract() == 0.0 => format!("{:.1}", f64::from(value)),
        _ => significant_digits(value.into(), digits),
    }
}

/// C's `%.Ng`, for a value that is no integer and so has fewer than N digits before the point.
fn significant_digits(value: f64, digits: i32) -> String {
    let without_zeros = |text: &str| text.trim_end_matches('0').trim_end_matches('.').to_owned();
    let scientific = format!("{value:.*e}", digits as usize - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    match exponent.parse().unwrap_or(0) {
        exponent @ ..-4 => format!("{}e-{:02}", without_zeros(mantissa), -exponent),
        exponent => without_zeros(&format!(
            "{value:.*}",
            (digits - 1 - exponent).max(1) as usize
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_printf_does() {
        for (value, text) in [
            (0.1, "0.100000001"),
            (1e-5, "9.99999975e-06"),
            (-0.0, "-0.0"),
            (1e10, "10000000000.0"),
        ] {
            assert_eq!(spell(f32::to_bits(value), false), text);
        }
        assert_eq!(
            [0x3555, 0x0001, 0xfc00, 0x7e00, 0x7e01].map(|bits| spell(bits, true)),
            ["0.33325", "5.9605e-08", "-inf", "nan", "0x7e01"]
        );
    }
}
