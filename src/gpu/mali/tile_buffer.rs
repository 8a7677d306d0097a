//! The pixels that a fragment job draws into.

use crate::machine::format::{Format, Numeric, Texel};

pub const DEPTH_MAX: u32 = 0xff_ffff;
const FP16_COLOR: Format = Format::new([16; 4], Numeric::Float);

/// What every pixel holds before the first draw.
#[derive(Clone, Copy, Debug)]
pub struct Clear {
    /// Red, green, blue and alpha.
    pub color: [f32; 4],
    /// 24 bits.
    pub depth: u32,
    /// 8 bits.
    pub stencil: u8,
    /// Whether colours are kept as fp16 rather than in 8 bits.
    pub is_fp16: bool,
}

/// The pixels of a whole frame, in rows. The hardware holds one tile of them at a time.
pub struct TileBuffer {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// The format of each pixel of `color`.
    pub format: Format,
    /// The colours.
    pub color: Vec<u8>,
    /// 24 bits for each pixel.
    pub depth: Vec<u32>,
    /// 8 bits for each pixel.
    pub stencil: Vec<u8>,
}

impl TileBuffer {
    /// A cleared frame.
    pub fn new(width: u32, height: u32, clear: Clear) -> Self {
        let format = if clear.is_fp16 {
            FP16_COLOR
        } else {
            Format::RGBA8
        };
        let mut pixel = vec![0; format.size()];
        let count = width as usize * height as usize;
        format.encode(clear.color.map(f32::to_bits), &mut pixel);
        let depth = vec![clear.depth; count];
        let stencil = vec![clear.stencil; count];
        Self {
            width,
            height,
            format,
            color: pixel.repeat(count),
            depth,
            stencil,
        }
    }

    /// Where a pixel lies in `depth` and `stencil`.
    #[inline]
    pub fn index(&self, [x, y]: [u32; 2]) -> usize {
        y as usize * self.width as usize + x as usize
    }

    /// The colour of the pixel at an index.
    pub fn color_at(&self, index: usize) -> Texel {
        self.format
            .decode(&self.color[index * self.format.size()..][..self.format.size()])
    }
}
