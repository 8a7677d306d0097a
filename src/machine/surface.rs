//! Two-dimensional arrays of elements in GPU memory: render targets and the layers of textures.

use std::ops::Range;

use super::compression::Compression;
use super::format::{Format, Texel, unorm8};
use super::{Image, Memory};
use crate::Fault;

/// The order of a surface's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Row after row.
    Linear,
    /// Mali's 16x16 tiles in row order, each in its interleaved order.
    Tiled16,
    /// Row after row, with this many samples side by side in each pixel. An element's address is
    /// its first sample's.
    Multisampled(u8),
    /// Row after row of compressed blocks, which can only be read. An element's address is its
    /// block's.
    Blocks(Compression),
    /// The same, with the blocks in Mali's tiles of 16x16 texels.
    TiledBlocks(Compression),
}

/// The elements along one side of a Mali tile.
pub const TILE_SIDE: u32 = 16;

/// A picture in GPU memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    /// The first byte.
    pub address: u64,
    /// Elements in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Bytes from one row to the next. For tiles: a sixteenth of those from one row of tiles to the
    /// next. For blocks: those from one row of blocks to the next.
    pub pitch: u32,
    /// The order of the elements.
    pub layout: Layout,
    /// The format of each element.
    pub format: Format,
}

impl Surface {
    /// The address of an element.
    #[inline]
    pub fn address_of(&self, x: u32, y: u32) -> u64 {
        self.address.wrapping_add(self.offset_of(x, y))
    }

    #[inline]
    fn offset_of(&self, x: u32, y: u32) -> u64 {
        let (row, element) = match self.layout {
            Layout::Linear => (y, u64::from(x)),
            Layout::Multisampled(samples) => (y, u64::from(x) * u64::from(samples)),
            Layout::Blocks(compression) => {
                let [width, height] = compression.footprint();
                let column = u64::from(x / width) * compression.block_size() as u64;
                return u64::from(y / height) * u64::from(self.pitch) + column;
            }
            Layout::TiledBlocks(compression) => {
                let [width, height] = compression.footprint();
                let in_tile = u64::from(TILE_SIDE / width * (TILE_SIDE / height));
                let within = place_in_tile(x % TILE_SIDE / width, y % TILE_SIDE / height);
                let block = u64::from(x / TILE_SIDE) * in_tile + u64::from(within);
                let row = u64::from((y - y % TILE_SIDE) / height);
                return row * u64::from(self.pitch) + block * compression.block_size() as u64;
            }
            Layout::Tiled16 => {
                let within = place_in_tile(x, y);
                (
                    y - y % TILE_SIDE,
                    u64::from(x - x % TILE_SIDE) * u64::from(TILE_SIDE) + u64::from(within),
                )
            }
        };
        u64::from(row) * u64::from(self.pitch) + element * self.format.size() as u64
    }

    /// Reads one element.
    #[inline]
    pub fn read(&self, memory: &Memory, x: u32, y: u32) -> Result<Texel, Fault> {
        let address = self.address_of(x, y);
        Ok(match self.layout {
            Layout::Blocks(compression) | Layout::TiledBlocks(compression) => compression.decode(
                memory.read(address, compression.block_size())?,
                [x, y],
                self.format.numeric(),
            ),
            _ => self
                .format
                .decode(memory.read(address, self.format.size())?),
        })
    }

    /// The samples of each pixel.
    pub fn samples(&self) -> u32 {
        if let Layout::Multisampled(samples) = self.layout {
            samples.into()
        } else {
            1
        }
    }

    /// The surface of one sample of every pixel.
    pub fn sample(&self, index: u32) -> Surface {
        Surface {
            address: self
                .address
                .wrapping_add(u64::from(index) * self.format.size() as u64),
            ..*self
        }
    }

    /// The bytes from its first row to the end of its last, for a layout other than tiles.
    pub fn size(&self) -> u64 {
        let rows = match self.layout {
            Layout::Blocks(compression) => self.height.div_ceil(compression.footprint()[1]),
            _ => self.height,
        };
        u64::from(self.pitch) * u64::from(rows)
    }

    /// Borrows whole rows, which checks their bounds once for many pixels.
    pub fn rows_mut<'m>(
        &self,
        memory: &'m mut Memory,
        rows: Range<u32>,
    ) -> Result<Rows<'m>, Fault> {
        let step = if self.layout == Layout::Tiled16 {
            TILE_SIDE
        } else {
            1
        };
        let start = self.offset_of(0, rows.start - rows.start % step);
        let last_row = rows.end.saturating_sub(1).max(rows.start);
        let elements = u64::from(self.width.next_multiple_of(step))
            * u64::from(step)
            * u64::from(self.samples());
        let last_row_size =
            elements.saturating_sub(u64::from(self.samples()) - 1) * self.format.size() as u64;
        let size = self.offset_of(0, last_row - last_row % step) + last_row_size - start;
        Ok(Rows {
            surface: *self,
            start,
            bytes: memory.write(self.address.wrapping_add(start), size as usize)?,
        })
    }

    /// The whole surface in 8-bit RGBA. Integers are limited to 0..=255.
    pub fn to_image(&self, memory: &Memory) -> Result<Image, Fault> {
        // Otherwise a small buffer could stand for a picture of any size.
        if self.height > 1
            && u64::from(self.pitch) < u64::from(self.width) * self.format.size() as u64
        {
            return Err(Fault::unsupported("a picture whose rows overlap"));
        }
        let to_byte = |component: u32| {
            if self.format.is_integer() {
                component.min(255) as u8
            } else {
                unorm8(f32::from_bits(component))
            }
        };
        let mut rgba = Vec::new();
        for y in 0..self.height {
            for x in 0..self.width {
                rgba.extend(self.read(memory, x, y)?.map(to_byte));
            }
        }
        Ok(Image {
            width: self.width,
            height: self.height,
            rgba,
        })
    }
}

/// The number of an element within its tile.
#[inline(always)]
pub(super) fn place_in_tile(x: u32, y: u32) -> u32 {
    spread_bits(y % TILE_SIDE) << 1 | spread_bits((x ^ y) % TILE_SIDE)
}

/// Moves four bits to the even places of a byte.
#[inline(always)]
fn spread_bits(nibble: u32) -> u32 {
    let pairs = (nibble | nibble << 2) & 0x33;
    (pairs | pairs << 1) & 0x55
}

/// Some rows of a surface, borrowed for writing.
pub struct Rows<'m> {
    surface: Surface,
    start: u64,
    bytes: &'m mut [u8],
}

impl<'m> Rows<'m> {
    /// Whether the pixels of a row lie next to each other.
    pub fn is_linear(&self) -> bool {
        self.surface.layout == Layout::Linear
    }

    /// All rows of a picture that lies outside GPU memory, with no padding.
    pub fn packed(bytes: &'m mut [u8], [width, height]: [u32; 2], format: Format) -> Self {
        let pitch = width * format.size() as u32;
        Self {
            surface: Surface {
                address: 0,
                width,
                height,
                pitch,
                layout: Layout::Linear,
                format,
            },
            start: 0,
            bytes,
        }
    }

    /// The bytes of a pixel, which must lie in the borrowed rows and within the surface's width.
    #[inline]
    pub fn pixel(&mut self, x: u32, y: u32) -> &mut [u8] {
        &mut self.bytes[(self.surface.offset_of(x, y) - self.start) as usize..]
            [..self.surface.format.size()]
    }

    /// The bytes of `count` pairs of 32-bit pixels in a row of a linear surface, under the same
    /// terms.
    #[inline]
    pub(crate) fn pairs_of_words(&mut self, x: u32, y: u32, count: usize) -> &mut [[u8; 8]] {
        let row = u64::from(y) * u64::from(self.surface.pitch) - self.start;
        &mut self.bytes[row as usize + 4 * x as usize..]
            .as_chunks_mut()
            .0[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::Buffer;

    const TILED: Surface = Surface {
        address: 0x1000,
        width: 20,
        height: 20,
        pitch: 128,
        layout: Layout::Tiled16,
        format: Format::RGBA8,
    };

    #[test]
    fn a_tile_interleaves_y_with_x_xor_y() {
        let index = |x, y| (TILED.address_of(x, y) - TILED.address) / 4;
        assert_eq!(
            [
                index(0, 0),
                index(1, 0),
                index(1, 1),
                index(0, 1),
                index(2, 0)
            ],
            [0, 1, 2, 3, 4]
        );
        assert_eq!([index(0, 15), index(16, 0), index(0, 16)], [255, 256, 512]);
    }

    #[test]
    fn borrowed_rows_reach_their_last_pixel() {
        let mut memory = Memory::private().unwrap();
        memory.set_buffers(&[Buffer {
            address: 0x1000,
            size: 0x1000,
        }]);
        for surface in [
            TILED,
            Surface {
                layout: Layout::Linear,
                ..TILED
            },
        ] {
            surface
                .rows_mut(&mut memory, 3..20)
                .unwrap()
                .pixel(19, 19)
                .copy_from_slice(&[1, 2, 3, 4]);
            assert!(
                surface
                    .to_image(&memory)
                    .unwrap()
                    .rgba
                    .ends_with(&[1, 2, 3, 4])
            );
            assert!(surface.rows_mut(&mut memory, 0..33).is_err());
            assert!(
                Surface {
                    pitch: 0,
                    ..surface
                }
                .to_image(&memory)
                .is_err()
            );
        }
    }
}
