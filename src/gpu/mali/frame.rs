//! The fragment job's frame: its size, its tiles, and where they are written back.

use super::bits::Words;
use super::tile_buffer::{Clear, TileBuffer};
use crate::Fault;
use crate::gpu::fields;
use crate::gpu::raster::Rect;
use crate::machine::Memory;
use crate::machine::format::{Format, Numeric};
use crate::machine::surface::{Layout, Surface, TILE_SIDE};

const FRAME_WORDS: usize = 68;
const WRITE_BACK_STARTS: [usize; 3] = [24, 36, 48];
const TILE_LISTS: usize = 60;
const SIDE_LIMIT: u32 = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Color,
    Depth16,
    Depth24Stencil8,
}

pub struct Frame {
    pub width: u32,
    pub height: u32,
    pub clear: Clear,
    /// The temporaries that each thread has.
    pub stack: u32,
    /// If set, `gl_FragCoord.y` counts down from this.
    pub flip_height: Option<f32>,
    /// The pixels of each tile that is rendered.
    pub tiles: Vec<Rect>,
    targets: Vec<(Content, Surface)>,
}

impl Frame {
    pub fn decode(memory: &Memory, words: &[u32]) -> Result<Self, Fault> {
        let words = words
            .try_into()
            .map_err(|_| Fault::unsupported(format!("a PP frame of {} words", words.len())))?;
        let words: Words<FRAME_WORDS> = Words(words);
        fields::check("Mali frame", &words.0)?;
        let width = words.field(10, 0, 14) + 1;
        let height = words.field(11, 0, 14) + 1;
        if width.max(height) > SIDE_LIMIT {
            return Err(Fault::unsupported(format!(
                "a Mali frame of {width}x{height} pixels"
            )));
        }
        let is_fp16 = words.flag(3, 0);
        let channel_bits = if is_fp16 { 16 } else { 8 };
        let color =
            [0, 1, 2, 3].map(|channel| words.unorm(6, channel * channel_bits, channel_bits as u32));
        let mut frame = Self {
            width,
            height,
            clear: Clear {
                color,
                depth: words.field(4, 0, 24),
                stencil: words.field(5, 0, 8) as u8,
                is_fp16,
            },
            stack: words.field(13, 0, 16),
            flip_height: words
                .flag(21, 10)
                .then(|| (words.field(17, 0, 16) + 1) as f32 / 2.0),
            tiles: Vec::new(),
            targets: Vec::new(),
        };
        for &list in words.0[TILE_LISTS..][..4].iter().take(words.0[23] as usize) {
            frame.read_tile_list(memory, list)?;
        }
        for start in WRITE_BACK_STARTS {
            frame.add_target(&words.0[start..])?;
        }
        Ok(frame)
    }

    fn read_tile_list(&mut self, memory: &Memory, list: u32) -> Result<(), Fault> {
        const TILE: u32 = 0xb8;
        const END: u32 = 0xbc;
        for entry in (u64::from(list)..).step_by(16) {
            let [x, y, _, kind] = memory.read_u32(entry + 4)?.to_le_bytes().map(u32::from);
            match kind {
                TILE => {
                    let [x, y] = [x, y].map(|tile| tile * TILE_SIDE..(tile + 1) * TILE_SIDE);
                    let pixels = Rect { x, y }.intersect(&Rect {
                        x: 0..self.width,
                        y: 0..self.height,
                    });
                    if !pixels.is_empty() {
                        self.tiles.push(pixels);
                    }
                }
                END => break,
                _ => {
                    return Err(Fault::unsupported(format!(
                        "the Mali tile list command {kind:#x}"
                    )));
                }
            }
        }
        Ok(())
    }

    fn add_target(&mut self, unit: &[u32]) -> Result<(), Fault> {
        let &[kind, address, format, _, layout, pitch, flags, samples, ..] = unit else {
            return Ok(());
        };
        let order = if flags & 4 != 0 {
            [0, 1, 2, 3]
        } else {
            [2, 1, 0, 3]
        };
        let color = |widths, numeric| (Content::Color, Format::new(widths, numeric).holding(order));
        let (content, format) = match (kind, format) {
            (0, _) => return Ok(()),
            _ if samples != 0 => return Err(Fault::unsupported("a multisampled Mali target")),
            (1, 0xe) => (Content::Depth16, Format::new([16, 0, 0, 0], Numeric::Uint)),
            (1, 0xf) => (
                Content::Depth24Stencil8,
                Format::new([24, 8, 0, 0], Numeric::Uint),
            ),
            (2, 0) => color([5, 6, 5, 0], Numeric::Unorm),
            (2, 1) => color([5, 5, 5, 1], Numeric::Unorm),
            (2, 2) => color([4; 4], Numeric::Unorm),
            (2, 3) => color([8; 4], Numeric::Unorm),
            (2, 4) => color([8, 0, 0, 0], Numeric::Unorm),
            (2, 5) => color([8, 8, 0, 0], Numeric::Unorm),
            (2, 6) => color([16; 4], Numeric::Float),
            (2, 7) => color([16, 0, 0, 0], Numeric::Float),
            (2, 8) => color([16, 16, 0, 0], Numeric::Float),
            _ => {
                return Err(Fault::unsupported(format!(
                    "the Mali write-back type {kind} with format {format:#x}"
                )));
            }
        };
        let (layout, pitch) = match layout {
            0 => (Layout::Linear, pitch.saturating_mul(8)),
            2 => (
                Layout::Tiled16,
                pitch.saturating_mul(TILE_SIDE * format.size() as u32),
            ),
            _ => {
                return Err(Fault::unsupported(format!(
                    "the Mali write-back layout {layout}"
                )));
            }
        };
        let surface = Surface {
            address: address.into(),
            width: self.width,
            height: self.height,
            pitch,
            layout,
            format,
        };
        self.targets.push((content, surface));
        Ok(())
    }

    /// The smallest rectangle around the tiles that are rendered.
    pub fn area(&self) -> Rect {
        let union = |a: Rect, b: Rect| Rect {
            x: a.x.start.min(b.x.start)..a.x.end.max(b.x.end),
            y: a.y.start.min(b.y.start)..a.y.end.max(b.y.end),
        };
        self.tiles.iter().cloned().reduce(union).unwrap_or_default()
    }

    pub fn color_target(&self) -> Option<Surface> {
        self.targets
            .iter()
            .find(|(content, _)| *content == Content::Color)
            .map(|&(_, surface)| surface)
    }

    pub fn write_back(&self, buffer: &TileBuffer, memory: &mut Memory) -> Result<(), Fault> {
        for &(content, surface) in &self.targets {
            let is_bgra = surface.format == Format::RGBA8.holding([2, 1, 0, 3]);
            let copies_bytes =
                buffer.format == Format::RGBA8 && (is_bgra || surface.format == Format::RGBA8);
            for tile in &self.tiles {
                let mut rows = surface.rows_mut(memory, tile.y.clone())?;
                for (x, y) in tile
                    .y
                    .clone()
                    .flat_map(|y| tile.x.clone().map(move |x| (x, y)))
                {
                    let index = buffer.index([x, y]);
                    let pixel = rows.pixel(x, y);
                    match content {
                        Content::Color if copies_bytes => {
                            pixel.copy_from_slice(&buffer.color[index * 4..][..4]);
                            pixel.swap(0, if is_bgra { 2 } else { 0 });
                        }
                        Content::Color => surface.format.encode(buffer.color_at(index), pixel),
                        Content::Depth16 => pixel
                            .copy_from_slice(&((buffer.depth[index] >> 8) as u16).to_le_bytes()),
                        Content::Depth24Stencil8 => {
                            pixel.copy_from_slice(
                                &(buffer.depth[index] | u32::from(buffer.stencil[index]) << 24)
                                    .to_le_bytes(),
                            );
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
