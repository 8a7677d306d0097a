//! The formats of pixels, texels and vertex attributes.
//!
//! A format is up to four channels, packed from the lowest bit of a little-endian element, that
//! all hold one kind of number. Planar formats are not modelled.

use std::array;
use std::sync::LazyLock;

use half::f16;

/// Red, green, blue and alpha: integers for an integer format, and otherwise the bits of `f32`s.
pub type Texel = [u32; 4];

/// The kind of number in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    /// 0 to 1.
    Unorm,
    /// -1 to 1.
    Snorm,
    /// Like `Unorm`, with the sRGB curve on all but alpha.
    Srgb,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float of 32 or 16 bits, or an unsigned one of 11 or 10.
    Float,
    /// Signed 16.16 fixed point.
    Fixed,
    /// Three 9-bit mantissas, and their exponent in the fourth channel.
    SharedExponent,
}

/// How one element lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    widths: [u8; 4],
    components: [u8; 4],
    numeric: Numeric,
    size: u8,
}

const ALPHA: usize = 3;
const IN_ORDER: [u8; 4] = [0, 1, 2, 3];
/// The exponent of `SharedExponent` at which a mantissa counts in units.
const SHARED_EXPONENT_BIAS: i32 = 24;

/// What each byte stands for, without and with the sRGB curve.
static BYTE_VALUES: LazyLock<[[u32; 256]; 2]> = LazyLock::new(|| {
    [Numeric::Unorm, Numeric::Srgb].map(|numeric| {
        let format = Format::new([8, 0, 0, 0], numeric);
        array::from_fn(|byte| format.unpack(byte as u128)[0])
    })
});

impl Format {
    /// Four bytes, red first.
    pub const RGBA8: Self = Self::new([8; 4], Numeric::Unorm);

    /// Channels of these widths in bits (at most 32; 0 if absent), holding red, green, blue and
    /// alpha.
    pub const fn new(widths: [u8; 4], numeric: Numeric) -> Self {
        let size = (widths[0] + widths[1] + widths[2] + widths[3]).div_ceil(8);
        Self {
            widths,
            components: IN_ORDER,
            numeric,
            size,
        }
    }

    /// The same channels, of which channel `i` holds component `components[i]`: BGRA is
    /// `[2, 1, 0, 3]`.
    pub const fn holding(self, components: [u8; 4]) -> Self {
        Self { components, ..self }
    }

    /// The same channels with another kind of number.
    pub const fn with_numeric(self, numeric: Numeric) -> Self {
        Self { numeric, ..self }
    }

    /// Bytes in an element.
    pub const fn size(self) -> usize {
        self.size as usize
    }

    /// The kind of number in every channel.
    pub const fn numeric(self) -> Numeric {
        self.numeric
    }

    /// The width of each channel in bits, lowest first.
    pub const fn widths(self) -> [u8; 4] {
        self.widths
    }

    /// Whether a [`Texel`] of this format holds integers.
    pub const fn is_integer(self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// The value 1 as a component of a [`Texel`].
    pub const fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// One bit for each component that is stored, red lowest.
    pub fn component_mask(self) -> u8 {
        self.channels()
            .fold(0, |mask, channel| mask | 1 << channel.component)
    }

    /// Limits a number to the range of a normalised format.
    pub fn clamp(self, value: f32) -> f32 {
        match self.numeric {
            Numeric::Unorm | Numeric::Srgb => saturate(value),
            Numeric::Snorm if value.is_nan() => 0.0,
            Numeric::Snorm => value.clamp(-1.0, 1.0),
            _ => value,
        }
    }

    /// Reads an element of [`Format::size`] bytes. Absent components read 0, and alpha 1.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> Texel {
        let mut texel = [0, 0, 0, self.one()];
        match (self.widths, self.numeric) {
            ([8, 8, 8, 8], Numeric::Unorm | Numeric::Srgb) => {
                let tables = &*BYTE_VALUES;
                for (&byte, component) in bytes.iter().zip(self.components) {
                    let component = usize::from(component % 4);
                    let is_curved = self.numeric == Numeric::Srgb && component != ALPHA;
                    texel[component] = tables[usize::from(is_curved)][usize::from(byte)];
                }
            }
            ([32, 32 | 0, 32 | 0, 32 | 0], Numeric::Uint | Numeric::Sint | Numeric::Float)
                if self.has_no_gap() =>
            {
                for (&word, component) in bytes.as_chunks().0.iter().zip(self.components) {
                    texel[usize::from(component % 4)] = u32::from_le_bytes(word);
                }
            }
            _ => return self.unpack(self.load(bytes)),
        }
        texel
    }

    /// Whether no channel follows one that is absent.
    fn has_no_gap(self) -> bool {
        self.widths.is_sorted_by_key(|&width| width == 0)
    }

    /// Writes an element of [`Format::size`] bytes, rounding and limiting each component to fit.
    #[inline]
    pub fn encode(self, texel: Texel, bytes: &mut [u8]) {
        let stored = self
            .components
            .map(|component| texel[usize::from(component % 4)]);
        match (self.widths, self.numeric) {
            ([8, 8, 8, 8], Numeric::Unorm) if self.components == IN_ORDER => {
                bytes.copy_from_slice(&stored.map(|bits| unorm8(f32::from_bits(bits))));
            }
            ([32, 32 | 0, 32 | 0, 32 | 0], Numeric::Uint | Numeric::Sint | Numeric::Float)
                if self.has_no_gap() =>
            {
                for (word, bits) in bytes.as_chunks_mut().0.iter_mut().zip(stored) {
                    *word = bits.to_le_bytes();
                }
            }
            _ => self.store(self.pack(texel), bytes),
        }
    }

    /// The components of one of its texels as floats, which is how a vertex shader may want
    /// integers.
    pub fn to_floats(self, texel: Texel) -> [f32; 4] {
        texel.map(|bits| match self.numeric() {
            Numeric::Uint => bits as f32,
            Numeric::Sint => bits.cast_signed() as f32,
            _ => f32::from_bits(bits),
        })
    }

    /// The bits of an element.
    pub fn load(self, bytes: &[u8]) -> u128 {
        // A copy of unknown length would be a call.
        match *bytes {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        }
    }

    /// Writes the bits of an element.
    pub fn store(self, bits: u128, bytes: &mut [u8]) {
        let all = bits.to_le_bytes();
        match self.size() {
            1 => bytes.copy_from_slice(&all[..1]),
            2 => bytes.copy_from_slice(&all[..2]),
            4 => bytes.copy_from_slice(&all[..4]),
            size => bytes.copy_from_slice(&all[..size]),
        }
    }

    /// The bits of an element that hold the components in `components`, red lowest.
    pub fn bits_of(self, components: u8) -> u128 {
        let chosen = self
            .channels()
            .filter(|channel| components >> channel.component & 1 != 0);
        chosen.fold(0, |bits, channel| {
            bits | u128::from(channel.largest()) << channel.shift
        })
    }

    /// The components of an element.
    pub fn unpack(self, bits: u128) -> Texel {
        let mut texel = [0, 0, 0, self.one()];
        for channel in self.channels() {
            texel[channel.component] =
                channel.decode((bits >> channel.shift) as u32 & channel.largest());
        }
        if self.numeric == Numeric::SharedExponent {
            let scale = libm::scalbnf(1.0, texel[ALPHA] as i32 - SHARED_EXPONENT_BIAS);
            texel = texel.map(|mantissa| (mantissa as f32 * scale).to_bits());
            texel[ALPHA] = self.one();
        }
        texel
    }

    /// The element nearest to some components.
    pub fn pack(self, texel: Texel) -> u128 {
        let texel = if self.numeric == Numeric::SharedExponent {
            share_exponent(texel)
        } else {
            texel
        };
        self.channels().fold(0, |bits, channel| {
            bits | u128::from(channel.encode(texel[channel.component]) & channel.largest())
                << channel.shift
        })
    }

    #[inline(always)]
    fn channels(self) -> impl Iterator<Item = Channel> {
        let mut next_shift = 0;
        self.widths
            .into_iter()
            .zip(self.components)
            .filter(|&(width, _)| width > 0)
            .map(move |(width, component)| {
                let width = u32::from(width);
                let component = usize::from(component);
                let shift = next_shift;
                next_shift += width;
                let linear_alpha = self.numeric == Numeric::Srgb && component == ALPHA;
                Channel {
                    width,
                    shift,
                    component,
                    numeric: if linear_alpha {
                        Numeric::Unorm
                    } else {
                        self.numeric
                    },
                }
            })
    }
}

#[derive(Clone, Copy)]
struct Channel {
    width: u32,
    shift: u32,
    component: usize,
    numeric: Numeric,
}

impl Channel {
    fn largest(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    fn largest_signed(self) -> i32 {
        (self.largest() >> 1) as i32
    }

    #[inline]
    fn decode(self, raw: u32) -> u32 {
        let signed = (raw << (32 - self.width)) as i32 >> (32 - self.width);
        let unorm = || f64::from(raw) / f64::from(self.largest());
        let value = match (self.numeric, self.width) {
            (Numeric::Uint | Numeric::SharedExponent, _) | (Numeric::Float, 32) => return raw,
            (Numeric::Sint, _) => return signed as u32,
            (Numeric::Unorm, _) => unorm(),
            (Numeric::Srgb, _) => srgb_to_linear(unorm()),
            (Numeric::Snorm, _) => (f64::from(signed) / f64::from(self.largest_signed())).max(-1.0),
            (Numeric::Fixed, _) => f64::from(signed) / 65536.0,
            (Numeric::Float, 16) => f16::from_bits(raw as u16).to_f64(),
            // The small floats are halves with no sign and a shorter mantissa.
            (Numeric::Float, width) => f16::from_bits((raw << (15 - width)) as u16).to_f64(),
        };
        (value as f32).to_bits()
    }

    #[inline]
    fn encode(self, component: u32) -> u32 {
        let value = f32::from_bits(component);
        let unorm = |value: f64| (value * f64::from(self.largest()) + 0.5) as u32;
        match (self.numeric, self.width) {
            (Numeric::Float, 32) => component,
            (Numeric::Uint | Numeric::SharedExponent, _) => component.min(self.largest()),
            (Numeric::Sint, _) => {
                (component as i32).clamp(!self.largest_signed(), self.largest_signed()) as u32
            }
            (Numeric::Unorm, _) => unorm(saturate(value).into()),
            (Numeric::Srgb, _) => unorm(linear_to_srgb(saturate(value).into())),
            (Numeric::Snorm, _) => (f64::from(value.clamp(-1.0, 1.0))
                * f64::from(self.largest_signed()))
            .round() as i32 as u32,
            (Numeric::Fixed, _) => (f64::from(value) * 65536.0).round() as i32 as u32,
            (Numeric::Float, 16) => f16::from_f32(value).to_bits().into(),
            (Numeric::Float, _) if value.is_nan() => self.largest(),
            (Numeric::Float, _) if value <= 0.0 => 0,
            (Numeric::Float, width) => {
                let finite = if value.is_finite() {
                    value.min(f16::MAX.to_f32())
                } else {
                    value
                };
                u32::from(f16::from_f32(finite).to_bits()) >> (15 - width)
            }
        }
    }
}

/// Limits a number to 0..=1, with NaN as 0.
#[inline]
pub fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// The byte that stands for a number from 0 to 1.
#[inline]
pub fn unorm8(value: f32) -> u8 {
    (saturate(value) * 255.0 + 0.5) as u8
}

fn srgb_to_linear(value: f64) -> f64 {
    if value <= 0.04045 {
        value / 12.92
    } else {
        libm::pow((value + 0.055) / 1.055, 2.4)
    }
}

fn linear_to_srgb(value: f64) -> f64 {
    if value <= 0.003_130_8 {
        value * 12.92
    } else {
        1.055 * libm::pow(value, 1.0 / 2.4) - 0.055
    }
}

/// The three mantissas and the smallest exponent at which all of them fit.
fn share_exponent(texel: Texel) -> [u32; 4] {
    const LARGEST_MANTISSA: u32 = 511;
    const LARGEST_EXPONENT: u32 = 31;
    let at = |exponent: u32| {
        let scale = libm::scalbnf(1.0, SHARED_EXPONENT_BIAS - exponent as i32);
        let mut channels = texel.map(|bits| (f32::from_bits(bits) * scale + 0.5) as u32);
        channels[ALPHA] = exponent;
        channels
    };
    let fits = |channels: &[u32; 4]| {
        channels
            .iter()
            .all(|&mantissa| mantissa <= LARGEST_MANTISSA)
    };
    (0..LARGEST_EXPONENT)
        .map(at)
        .find(fits)
        .unwrap_or_else(|| at(LARGEST_EXPONENT))
}

/// Where a component of a swizzled texel comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// The decoded red.
    Red,
    /// The decoded green.
    Green,
    /// The decoded blue.
    Blue,
    /// The decoded alpha.
    Alpha,
    /// The constant 0.
    Zero,
    /// The constant 1.
    One,
}

impl Select {
    /// The swizzle that changes nothing.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];

    /// Picks the component from a texel of some format.
    #[inline]
    pub fn pick(self, texel: Texel, format: Format) -> u32 {
        match self {
            Self::Zero => 0,
            Self::One => format.one(),
            component => texel[component as usize],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Numeric::*;
    use super::*;

    fn floats(values: [f32; 4]) -> Texel {
        values.map(f32::to_bits)
    }

    #[test]
    fn known_elements_convert_both_ways() {
        let cases = [
            (
                Format::new([5, 6, 5, 0], Unorm).holding([2, 1, 0, 3]),
                0xf800,
                floats([1.0, 0.0, 0.0, 1.0]),
            ),
            (
                Format::new([8, 8, 0, 0], Snorm),
                0x817f,
                floats([1.0, -1.0, 0.0, 1.0]),
            ),
            (
                Format::new([10, 10, 10, 2], Sint),
                0x8000_07ff,
                [u32::MAX, 1, 0, -2i32 as u32],
            ),
            (Format::new([16, 0, 0, 0], Uint), 0xffff, [0xffff, 0, 0, 1]),
            (
                Format::new([16, 16, 0, 0], Float),
                0xc000_3800,
                floats([0.5, -2.0, 0.0, 1.0]),
            ),
            (
                Format::new([11, 11, 10, 0], Float),
                0x7000_03c0,
                floats([1.0, 0.0, 0.5, 1.0]),
            ),
            (
                Format::new([32, 0, 0, 0], Fixed),
                0xffff_8000,
                floats([-0.5, 0.0, 0.0, 1.0]),
            ),
            (
                Format::new([9, 9, 9, 5], SharedExponent),
                0x8001_0100,
                floats([1.0, 0.5, 0.0, 1.0]),
            ),
        ];
        for (format, bits, texel) in cases {
            assert_eq!(format.unpack(bits), texel, "{format:?}");
            assert_eq!(format.pack(texel), bits, "{format:?}");
        }
    }

    #[test]
    fn every_byte_survives_a_round_trip() {
        for numeric in [Unorm, Srgb, Uint, Sint] {
            let format = Format::new([8; 4], numeric);
            for bits in (0..=255).map(|byte| byte * 0x0101_0101) {
                assert_eq!(format.pack(format.unpack(bits)), bits, "{numeric:?}");
            }
        }
    }

    #[test]
    fn the_rgba8_shortcut_agrees_with_the_general_path() {
        for byte in 0..=255u8 {
            let element = [byte, !byte, byte / 2, 7];
            assert_eq!(
                Format::RGBA8.decode(&element),
                Format::RGBA8.unpack(Format::RGBA8.load(&element))
            );
            let texel = floats([f32::from(byte) / 200.0 + 1e-4, -1.0, f32::NAN, 0.5]);
            let mut written = [0; 4];
            Format::RGBA8.encode(texel, &mut written);
            assert_eq!(Format::RGBA8.load(&written), Format::RGBA8.pack(texel));
        }
    }

    #[test]
    fn the_other_shortcuts_agree_with_the_general_path() {
        let layouts = [
            [8; 4],
            [8, 0, 0, 0],
            [8, 8, 0, 0],
            [32; 4],
            [32, 32, 32, 0],
            [32, 0, 0, 32],
            [16; 4],
        ];
        for (widths, order) in layouts
            .into_iter()
            .flat_map(|it| [(it, IN_ORDER), (it, [2, 1, 0, 3])])
        {
            let numerics = [Unorm, Srgb, Uint, Sint, Float];
            for numeric in numerics
                .into_iter()
                .filter(|&it| it != Float || widths[0] > 8)
            {
                let format = Format::new(widths, numeric).holding(order);
                for byte in 0..=255u8 {
                    let all = array::from_fn(|index| byte.wrapping_mul(2 * index as u8 + 1));
                    let bits = u128::from_le_bytes(all) & format.bits_of(0xf);
                    let texel = format.unpack(bits);
                    assert_eq!(format.decode(&all[..format.size()]), texel, "{format:?}");
                    let mut written = [0; 16];
                    format.encode(texel, &mut written[..format.size()]);
                    assert_eq!(
                        u128::from_le_bytes(written),
                        format.pack(texel),
                        "{format:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn values_out_of_range_saturate() {
        assert_eq!(
            Format::new([8, 8, 0, 0], Sint).pack([1000, -1000i32 as u32, 0, 0]),
            0x807f
        );
        assert_eq!(Format::new([8, 0, 0, 0], Uint).pack([256, 0, 0, 0]), 0xff);
        assert_eq!(
            Format::new([11, 11, 10, 0], Float).pack(floats([1e9, -1.0, 0.0, 0.0])),
            0x7bf
        );
    }

    #[test]
    fn srgb_leaves_alpha_linear() {
        assert_eq!(
            Format::new([8; 4], Srgb).pack(floats([0.5; 4])),
            0x80bc_bcbc
        );
    }
}
