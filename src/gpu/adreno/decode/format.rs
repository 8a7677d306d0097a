//! Adreno's format numbers.

use crate::Fault;
use crate::machine::compression::Compression;
use crate::machine::format::Format;
use crate::machine::format::Numeric::{self, *};

/// Runs of format numbers with the same channels: the first number, the channels, and the kind
/// of number in each format of the run.
const RUNS: &[(u32, [u8; 4], &[Numeric])] = &[
    (0x02, [0, 0, 0, 8], &[Unorm]),
    (0x03, [8, 0, 0, 0], &[Unorm, Snorm, Uint, Sint]),
    (0x08, [4, 4, 4, 4], &[Unorm]),
    (0x0a, [5, 5, 5, 1], &[Unorm]),
    (0x0e, [5, 6, 5, 0], &[Unorm]),
    (0x0f, [8, 8, 0, 0], &[Unorm, Snorm, Uint, Sint]),
    (0x15, [16, 0, 0, 0], &[Unorm, Snorm, Float, Uint, Sint]),
    (0x21, [8, 8, 8, 0], &[Unorm, Snorm, Uint, Sint]),
    (0x30, [8, 8, 8, 8], &[Unorm, Unorm, Snorm, Uint, Sint]),
    (0x35, [9, 9, 9, 5], &[SharedExponent]),
    (0x36, [10, 10, 10, 2], &[Unorm, Unorm]),
    (0x39, [10, 10, 10, 2], &[Snorm, Uint, Sint]),
    (0x42, [11, 11, 10, 0], &[Float]),
    (0x43, [16, 16, 0, 0], &[Unorm, Snorm, Float, Uint, Sint]),
    (
        0x48,
        [32, 0, 0, 0],
        &[Unorm, Snorm, Float, Uint, Sint, Fixed],
    ),
    (0x58, [16, 16, 16, 0], &[Unorm, Snorm, Float, Uint, Sint]),
    (0x60, [16, 16, 16, 16], &[Unorm, Snorm, Float, Uint, Sint]),
    (
        0x65,
        [32, 32, 0, 0],
        &[Unorm, Snorm, Float, Uint, Sint, Fixed],
    ),
    (
        0x70,
        [32, 32, 32, 0],
        &[Unorm, Snorm, Uint, Sint, Float, Fixed],
    ),
    (
        0x80,
        [32, 32, 32, 32],
        &[Unorm, Snorm, Float, Uint, Sint, Fixed],
    ),
    // Depth and stencil: as four bytes, as depth, and as integers.
    (0x91, [8, 8, 8, 8], &[Unorm]),
    (0xa0, [24, 8, 0, 0], &[Unorm]),
    (0xea, [24, 8, 0, 0], &[Uint]),
];

/// For each value of a swap field, the components in memory order: RGBA, BGRA, ARGB and ABGR.
const SWAPS: [[u8; 4]; 4] = [[0, 1, 2, 3], [2, 1, 0, 3], [3, 0, 1, 2], [3, 2, 1, 0]];

#[rustfmt::skip]
const ASTC_FOOTPRINTS: [[u8; 2]; 14] = [
    [4, 4], [5, 4], [5, 5], [6, 5], [6, 6], [8, 5], [8, 6], [8, 8],
    [10, 5], [10, 6], [10, 8], [10, 10], [12, 10], [12, 12],
];

/// The format with a number and a swap.
pub fn format(number: u32, swap: u32, srgb: bool) -> Result<Format, Fault> {
    // This format has its alpha first, and a swap reorders only the colours.
    if let (0x0c, 0..=1) = (number, swap) {
        return format(0x0a, swap + 2, srgb);
    }
    let found = RUNS.iter().find_map(|&(first, widths, kinds)| {
        Some((widths, *kinds.get(number.checked_sub(first)? as usize)?))
    });
    let Some((widths, numeric)) = found else {
        let family = match number {
            0x8c..=0x9f => "planar or subsampled format",
            0xab..=0xce => "compressed format",
            _ => "format",
        };
        return Err(Fault::unsupported(format!("{family} {number:#04x}")));
    };
    let order = SWAPS[swap as usize % SWAPS.len()];
    let numeric = if srgb && numeric == Unorm {
        Srgb
    } else {
        numeric
    };
    Ok(Format::new(
        order.map(|component| widths[usize::from(component)]),
        numeric,
    )
    .holding(order))
}

/// The format with the same channels, in the order red, green, blue and alpha.
pub fn unswapped(number: u32) -> Result<Format, Fault> {
    format(if number == 0x0c { 0x0a } else { number }, 0, false)
}

/// The compression that a format number stands for, if any.
pub fn compression(number: u32) -> Option<Compression> {
    Some(match number {
        0xab..=0xac => Compression::EacRedGreen {
            signed: number == 0xac,
        },
        0xad..=0xae => Compression::EacRed {
            signed: number == 0xae,
        },
        0xaf => Compression::Etc1,
        0xb0 => Compression::Etc2,
        0xb1 => Compression::Etc2Alpha,
        0xb2 => Compression::Etc2PunchThrough,
        0xb3 => Compression::Bc1,
        0xb4 => Compression::Bc2,
        0xb5 => Compression::Bc3,
        0xb6..=0xb9 => Compression::Bc4 {
            signed: number >= 0xb8,
        },
        0xba..=0xbd => Compression::Bc5 {
            signed: number >= 0xbc,
        },
        0xbe..=0xbf => Compression::Bc6 {
            signed: number == 0xbf,
        },
        0xc0 => Compression::Bc7,
        0xc1..=0xce => {
            let [width, height] = ASTC_FOOTPRINTS[number as usize - 0xc1];
            Compression::Astc { width, height }
        }
        _ => return None,
    })
}

/// The format of a depth buffer; `None` if there is none.
pub fn depth_format(number: u32) -> Result<Option<Format>, Fault> {
    match number {
        0 => Ok(None),
        1 => Ok(Some(Format::new([16, 0, 0, 0], Unorm))),
        2 => Ok(Some(Format::new([24, 8, 0, 0], Unorm))),
        4 => Ok(Some(Format::new([32, 0, 0, 0], Float))),
        _ => Err(Fault::unsupported(format!("depth format {number}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_moves_each_width_with_its_component() {
        let a1r5g5b5 = format(0x0a, 2, false).unwrap();
        assert_eq!(
            a1r5g5b5.unpack(0b11_1110).map(f32::from_bits),
            [1.0, 0.0, 0.0, 0.0]
        );
    }

    #[test]
    fn an_unknown_format_is_named() {
        assert_eq!(
            format(0xb0, 0, false),
            Err(Fault::unsupported("compressed format 0xb0"))
        );
    }
}
