//! Block-compressed texels: S3TC, RGTC, BPTC, ETC1, ETC2, EAC and ASTC.

mod astc;
mod eac;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::format::{Format, Numeric, Texel};

/// The side of a block, in all formats but ASTC.
const SIDE: usize = 4;
/// A thread keeps this many decoded blocks, since neighbouring lanes and taps read the same ones.
const KEPT_BLOCKS: usize = 512;

/// All that decides the texels of a block.
type BlockKey = (Compression, bool, [u8; 16]);

thread_local! {
    static DECODED: RefCell<FxHashMap<BlockKey, Vec<Texel>>> = RefCell::default();
}

/// A way to compress a block. Those that Direct3D has go by its names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4 {
        signed: bool,
    },
    Bc5 {
        signed: bool,
    },
    Bc6 {
        signed: bool,
    },
    Bc7,
    Etc1,
    Etc2,
    /// With one bit of alpha.
    Etc2PunchThrough,
    /// With eight bits of alpha.
    Etc2Alpha,
    EacRed {
        signed: bool,
    },
    EacRedGreen {
        signed: bool,
    },
    Astc {
        width: u8,
        height: u8,
    },
}

impl Compression {
    /// Bytes in a block.
    pub fn block_size(self) -> usize {
        use Compression::*;
        match self {
            Bc1 | Bc4 { .. } | Etc1 | Etc2 | Etc2PunchThrough | EacRed { .. } => 8,
            _ => 16,
        }
    }

    /// The width and the height of a block, in texels.
    pub fn footprint(self) -> [u32; 2] {
        match self {
            Self::Astc { width, height } => [width, height].map(u32::from),
            _ => [SIDE as u32; 2],
        }
    }

    /// The kind of number that it holds.
    pub fn numeric(self) -> Numeric {
        use Compression::*;
        match self {
            Bc4 { signed } | Bc5 { signed } | EacRed { signed } | EacRedGreen { signed }
                if signed =>
            {
                Numeric::Snorm
            }
            Bc6 { .. } | Astc { .. } => Numeric::Float,
            _ => Numeric::Unorm,
        }
    }

    /// One texel of a block. `numeric` says whether its colours are on the sRGB curve.
    #[inline(never)]
    pub fn decode(self, block: &[u8], [x, y]: [u32; 2], numeric: Numeric) -> Texel {
        let [width, height] = self.footprint();
        let index = (y % height * width + x % width) as usize;
        let mut bytes = [0; 16];
        bytes[..block.len()].copy_from_slice(block);
        let is_srgb = numeric == Numeric::Srgb;
        DECODED.with_borrow_mut(|decoded| {
            if decoded.len() > KEPT_BLOCKS {
                decoded.clear();
            }
            let texels = decoded.entry((self, is_srgb, bytes));
            texels.or_insert_with(|| self.decode_block(&bytes, is_srgb))[index]
        })
    }

    /// All the texels of a block, row by row.
    fn decode_block(self, block: &[u8; 16], is_srgb: bool) -> Vec<Texel> {
        let rgba8 = Format::RGBA8.with_numeric(if is_srgb {
            Numeric::Srgb
        } else {
            Numeric::Unorm
        });
        let bytes = |decode: fn(&[u8], &mut [u8], usize)| {
            let mut texels = [0; 4 * SIDE * SIDE];
            decode(block, &mut texels, 4 * SIDE);
            texels.chunks(4).map(|texel| rgba8.decode(texel)).collect()
        };
        let words = |decode: fn(&[u8], &mut [u32])| {
            let mut texels = [0; SIDE * SIDE];
            decode(block, &mut texels);
            let texels = texels.map(u32::to_le_bytes).into_iter();
            texels
                .map(|[blue, green, red, alpha]| rgba8.decode(&[red, green, blue, alpha]))
                .collect()
        };
        let floats = |decode: fn(&[u8], &mut [f32], usize, bool), channels: usize, signed| {
            let mut texels = [0.0; 3 * SIDE * SIDE];
            decode(block, &mut texels, channels * SIDE, signed);
            texels
                .chunks(channels)
                .take(SIDE * SIDE)
                .map(completed)
                .collect()
        };
        match self {
            Self::Bc1 => bytes(bcdec_rs::bc1),
            Self::Bc2 => bytes(bcdec_rs::bc2),
            Self::Bc3 => bytes(bcdec_rs::bc3),
            Self::Bc4 { signed } => floats(bcdec_rs::bc4_float, 1, signed),
            Self::Bc5 { signed } => floats(bcdec_rs::bc5_float, 2, signed),
            Self::Bc6 { signed } => floats(bcdec_rs::bc6h_float, 3, signed),
            Self::Bc7 => bytes(bcdec_rs::bc7),
            Self::Etc1 => words(texture2ddecoder::decode_etc1_block),
            Self::Etc2 => words(texture2ddecoder::decode_etc2_rgb_block),
            Self::Etc2PunchThrough => words(decode_punch_through),
            Self::Etc2Alpha => words(texture2ddecoder::decode_etc2_rgba8_block),
            Self::EacRed { signed } => floats(eac::decode::<1>, 1, signed),
            Self::EacRedGreen { signed } => floats(eac::decode::<2>, 2, signed),
            Self::Astc { .. } if is_srgb => {
                let texels = astc::decode_srgb(block, self.footprint());
                texels.iter().map(|texel| rgba8.decode(texel)).collect()
            }
            Self::Astc { .. } => {
                let texels = astc::decode_linear(block, self.footprint());
                texels.iter().map(|texel| completed(texel)).collect()
            }
        }
    }
}

/// A transparent texel must be black, since a filter mixes its colour in.
fn decode_punch_through(block: &[u8], texels: &mut [u32]) {
    texture2ddecoder::decode_etc2_rgba1_block(block, texels);
    for texel in texels.iter_mut().filter(|texel| **texel >> 24 == 0) {
        *texel = 0;
    }
}

/// A texel from its first channels.
fn completed(channels: &[f32]) -> Texel {
    let mut texel = [0.0, 0.0, 0.0, 1.0];
    texel[..channels.len()].copy_from_slice(channels);
    texel.map(f32::to_bits)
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

    #[test]
    fn a_punched_texel_is_black() {
        // Grey, not opaque, and every texel has selector 2.
        let block = [0x80, 0x80, 0x80, 0, 0xff, 0xff, 0, 0];
        assert_eq!(
            Compression::Etc2PunchThrough.decode(&block, [1, 1], Numeric::Unorm),
            [0; 4]
        );
    }

    #[test]
    fn eac_keeps_all_eleven_bits() {
        // Base 100, no multiplier, table 0. The first texel has modifier 14, and the one below it -3.
        let block = [100, 0, 0b1110_0000, 0, 0, 0, 0, 0];
        let red = |signed, at| {
            f32::from_bits(Compression::EacRed { signed }.decode(&block, at, Numeric::Unorm)[0])
        };
        assert_eq!(
            [red(false, [0, 0]), red(false, [0, 1])],
            [818.0 / 2047.0, 801.0 / 2047.0]
        );
        assert_eq!(red(true, [0, 0]), 814.0 / 1023.0);
    }

    #[test]
    fn astc_has_a_high_range_and_an_error_colour() {
        let astc = Compression::Astc {
            width: 12,
            height: 10,
        };
        let texel = |block: u128, numeric| {
            astc.decode(&block.to_le_bytes(), [11, 9], numeric)
                .map(f32::from_bits)
        };
        // One colour in half floats: 4, 2, 1 and 0.5.
        let bright = 0x3800_3c00_4000_4400_ffff_ffff_ffff_fffc;
        assert_eq!(texel(bright, Numeric::Float), [4.0, 2.0, 1.0, 0.5]);
        assert_eq!(texel(bright, Numeric::Srgb), [1.0, 0.0, 1.0, 1.0]);
        assert_eq!(texel(0, Numeric::Float), [1.0, 0.0, 1.0, 1.0]);
    }

    #[test]
    fn any_bytes_are_a_block() {
        use Compression::*;
        use rand::{Rng, SeedableRng};
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let astc = [[4, 4], [8, 5], [12, 12]].map(|[width, height]| Astc { width, height });
        let others = [
            Etc1,
            Etc2,
            Etc2PunchThrough,
            Etc2Alpha,
            EacRedGreen { signed: true },
            Bc7,
        ];
        for compression in astc.into_iter().chain(others) {
            let [width, height] = compression.footprint();
            for round in 0..4000 {
                let texels = compression.decode_block(&random.random(), round % 2 == 0);
                assert_eq!(texels.len() as u32, width * height);
            }
        }
    }
}
