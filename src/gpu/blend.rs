//! Blending, logic operations and write masks, as OpenGL defines them. Arithmetic is in `f32`.

use std::array;

use super::raster::Quad;
use super::rgba8;
use crate::machine::format::{Format, Texel};
use crate::machine::surface::Rows;

/// A value that a blend factor is made from. For the alpha equation, a colour means its alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operand {
    Zero,
    Source,
    SourceAlpha,
    Destination,
    DestinationAlpha,
    Constant,
    ConstantAlpha,
    SecondSource,
    SecondSourceAlpha,
    SourceAlphaSaturate,
}

/// What the source or the destination is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    /// The operand itself.
    Of(Operand),
    /// One minus the operand.
    OneMinus(Operand),
}

impl Factor {
    /// The factor 0.
    pub const ZERO: Self = Self::Of(Operand::Zero);
    /// The factor 1.
    pub const ONE: Self = Self::OneMinus(Operand::Zero);
}

/// How source and destination combine. `Min` and `Max` ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// The rule for the three colours, or for alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Equation {
    /// How the two products combine.
    pub operation: Operation,
    /// The factor of the shader's colour.
    pub source: Factor,
    /// The factor of the stored colour.
    pub destination: Factor,
}

/// The blend state of one target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blend {
    /// For red, green and blue.
    pub color: Equation,
    /// For alpha.
    pub alpha: Equation,
    /// The constant colour.
    pub constant: [f32; 4],
}

impl Blend {
    /// Blends a shader's colour, and its second one, with the stored colour.
    pub fn apply(&self, source: [f32; 4], second: [f32; 4], destination: [f32; 4]) -> [f32; 4] {
        array::from_fn(|i| {
            let operand = |operand| match operand {
                Operand::Zero => 0.0,
                Operand::Source => source[i],
                Operand::SourceAlpha => source[3],
                Operand::Destination => destination[i],
                Operand::DestinationAlpha => destination[3],
                Operand::Constant => self.constant[i],
                Operand::ConstantAlpha => self.constant[3],
                Operand::SecondSource => second[i],
                Operand::SecondSourceAlpha => second[3],
                Operand::SourceAlphaSaturate if i == 3 => 1.0,
                Operand::SourceAlphaSaturate => source[3].min(1.0 - destination[3]),
            };
            let scale = |value: f32, factor| match factor {
                // A term that is switched off must not let an infinity through as NaN.
                Factor::ZERO => 0.0,
                Factor::Of(of) => value * operand(of),
                Factor::OneMinus(of) => value * (1.0 - operand(of)),
            };
            let equation = if i == 3 { self.alpha } else { self.color };
            let new = scale(source[i], equation.source);
            let old = scale(destination[i], equation.destination);
            match equation.operation {
                Operation::Add => new + old,
                Operation::Subtract => new - old,
                Operation::ReverseSubtract => old - new,
                Operation::Min => source[i].min(destination[i]),
                Operation::Max => source[i].max(destination[i]),
            }
        })
    }
}

/// How a shader's colour meets the stored one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    /// It replaces it.
    Replace,
    /// They are blended. Integer targets are replaced.
    Blend(Blend),
    /// A truth table for each pair of bits: the result is its bit number 2 x new + stored.
    Logic(u8),
}

/// The last step of a fragment: from the shader's colour to the bytes of a pixel.
#[derive(Clone, Copy, Debug)]
pub struct ColorWriter {
    format: Format,
    combine: Combine,
    kept_bits: u128,
}

impl ColorWriter {
    /// A writer that changes only the components in `write_mask`, red lowest.
    pub fn new(format: Format, combine: Combine, write_mask: u8) -> Self {
        let combine = match combine {
            Combine::Blend(_) if format.is_integer() => Combine::Replace,
            Combine::Blend(blend) => Combine::Blend(Blend {
                constant: blend.constant.map(|value| format.clamp(value)),
                ..blend
            }),
            other => other,
        };
        Self {
            format,
            combine,
            kept_bits: format.bits_of(!write_mask),
        }
    }

    /// Updates the pixels of the `live` lanes, four to a quad. `second` gives a lane's second
    /// colour.
    #[inline]
    pub fn write_quads<const LANES: usize>(
        &self,
        color: &[[u32; LANES]; 4],
        second: impl Fn(usize) -> Texel,
        quads: &[Quad],
        live: u128,
        rows: &mut Rows<'_>,
    ) {
        if (self.format, self.combine, self.kept_bits) == (Format::RGBA8, Combine::Replace, 0)
            && rows.is_linear()
        {
            return rgba8::write(color, quads, live, rows);
        }
        for lane in (0..4 * quads.len()).filter(|lane| live >> lane & 1 != 0) {
            let [x, y] = quads[lane / 4].pixel(lane % 4);
            self.write(
                array::from_fn(|k| color[k][lane]),
                second(lane),
                rows.pixel(x, y),
            );
        }
    }

    /// Updates one pixel. `second` matters only to dual-source blending.
    #[inline]
    pub fn write(&self, color: Texel, second: Texel, pixel: &mut [u8]) {
        if matches!(self.combine, Combine::Replace) && self.kept_bits == 0 {
            self.format.encode(color, pixel);
        } else {
            self.merge(color, second, pixel);
        }
    }

    fn merge(&self, color: Texel, second: Texel, pixel: &mut [u8]) {
        let format = self.format;
        let old = format.load(pixel);
        let new = match self.combine {
            Combine::Replace => format.pack(color),
            Combine::Blend(blend) => {
                let floats = |texel: Texel| texel.map(|bits| format.clamp(f32::from_bits(bits)));
                format.pack(
                    blend
                        .apply(floats(color), floats(second), floats(format.decode(pixel)))
                        .map(f32::to_bits),
                )
            }
            Combine::Logic(table) => {
                let new = format.pack(color);
                let rows = [!new & !old, !new & old, new & !old, new & old];
                (0..4)
                    .filter(|row| table >> row & 1 == 1)
                    .fold(0, |bits, row| bits | rows[row])
            }
        };
        format.store(old & self.kept_bits | new & !self.kept_bits, pixel);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(combine: Combine, write_mask: u8, color: [f32; 4], mut pixel: [u8; 4]) -> [u8; 4] {
        ColorWriter::new(Format::RGBA8, combine, write_mask).write(
            color.map(f32::to_bits),
            [0; 4],
            &mut pixel,
        );
        pixel
    }

    #[test]
    fn a_normalised_target_clamps_the_source_before_blending() {
        let over = Equation {
            operation: Operation::Add,
            source: Factor::Of(Operand::SourceAlpha),
            destination: Factor::OneMinus(Operand::SourceAlpha),
        };
        let blend = Blend {
            color: over,
            alpha: Equation {
                operation: Operation::Max,
                ..over
            },
            constant: [0.0; 4],
        };
        assert_eq!(
            written(
                Combine::Blend(blend),
                0xf,
                [4.0, 0.0, 0.0, 0.2],
                [0, 255, 0, 9]
            ),
            [51, 204, 0, 51]
        );
    }

    #[test]
    fn masked_components_keep_their_bits() {
        assert_eq!(
            written(Combine::Replace, 0b0101, [1.0; 4], [1, 2, 3, 4]),
            [255, 2, 255, 4]
        );
    }

    #[test]
    fn a_logic_operation_is_a_truth_table() {
        let xor = 0b0110;
        let new_and_not_old = 0b0100;
        assert_eq!(
            written(Combine::Logic(xor), 0xf, [1.0, 0.0, 1.0, 0.0], [1, 2, 3, 4]),
            [254, 2, 252, 4]
        );
        assert_eq!(
            written(
                Combine::Logic(new_and_not_old),
                0xf,
                [1.0, 0.0, 1.0, 0.0],
                [1, 2, 3, 4]
            ),
            [254, 0, 252, 0]
        );
    }
}
