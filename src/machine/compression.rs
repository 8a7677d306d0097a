//! Block-compressed texels: S3TC, RGTC and BPTC. ETC and ASTC are not modelled.

use super::format::{Format, Numeric, Texel};

/// A block is this many texels wide and high.
pub const BLOCK_SIDE: u32 = 4;
const SIDE: usize = BLOCK_SIDE as usize;

/// A way to compress a block, under its name in Direct3D.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4 { signed: bool },
    Bc5 { signed: bool },
    Bc6 { signed: bool },
    Bc7,
}

impl Compression {
    /// Bytes in a block.
    pub fn block_size(self) -> usize {
        if matches!(self, Self::Bc1 | Self::Bc4 { .. }) {
            8
        } else {
            16
        }
    }

    /// The kind of number that it holds.
    pub fn numeric(self) -> Numeric {
        match self {
            Self::Bc4 { signed: true } | Self::Bc5 { signed: true } => Numeric::Snorm,
            Self::Bc6 { .. } => Numeric::Float,
            _ => Numeric::Unorm,
        }
    }

    /// One texel of a block. `numeric` says whether its colours are on the sRGB curve.
    #[inline(never)]
    pub fn decode(self, block: &[u8], [x, y]: [u32; 2], numeric: Numeric) -> Texel {
        let index = y as usize % SIDE * SIDE + x as usize % SIDE;
        let bytes = |decode: fn(&[u8], &mut [u8], usize)| {
            let mut texels = [0; 4 * SIDE * SIDE];
            decode(block, &mut texels, 4 * SIDE);
            Format::RGBA8
                .with_numeric(numeric)
                .decode(&texels[4 * index..][..4])
        };
        let floats = |decode: fn(&[u8], &mut [f32], usize, bool), channels: usize, signed| {
            let mut texels = [0.0; 3 * SIDE * SIDE];
            let mut texel = [0.0, 0.0, 0.0, 1.0];
            decode(block, &mut texels, channels * SIDE, signed);
            texel[..channels].copy_from_slice(&texels[channels * index..][..channels]);
            texel.map(f32::to_bits)
        };
        match self {
            Self::Bc1 => bytes(bcdec_rs::bc1),
            Self::Bc2 => bytes(bcdec_rs::bc2),
            Self::Bc3 => bytes(bcdec_rs::bc3),
            Self::Bc4 { signed } => floats(bcdec_rs::bc4_float, 1, signed),
            Self::Bc5 { signed } => floats(bcdec_rs::bc5_float, 2, signed),
            Self::Bc6 { signed } => floats(bcdec_rs::bc6h_float, 3, signed),
            Self::Bc7 => bytes(bcdec_rs::bc7),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_texel_picks_one_of_its_blocks_end_points() {
        // Red and blue; only the texel at (1, 2) takes the second.
        let colors = [0x00, 0xf8, 0x1f, 0x00, 0, 0, 0b0100, 0];
        let texel = |at| {
            Compression::Bc1
                .decode(&colors, at, Numeric::Unorm)
                .map(f32::from_bits)
        };
        assert_eq!(
            [texel([2, 1]), texel([5, 6])],
            [[1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]
        );

        // 1 and -1; only the texel at (1, 0) takes the second.
        let reds = [0x7f, 0x81, 0b1000, 0, 0, 0, 0, 0];
        let texel = |at| {
            Compression::Bc4 { signed: true }
                .decode(&reds, at, Numeric::Snorm)
                .map(f32::from_bits)
        };
        assert_eq!(
            [texel([0, 0]), texel([1, 0])],
            [[1.0, 0.0, 0.0, 1.0], [-1.0, 0.0, 0.0, 1.0]]
        );
    }
}
