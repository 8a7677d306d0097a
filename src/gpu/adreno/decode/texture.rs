//! Descriptors of textures, images and texel buffers.

use super::format::{compression, format};
use super::{pick, require_uncompressed, sample_layout};
use crate::Fault;
use crate::gpu::adreno::stream::{Bits, join};
use crate::gpu::fields;
use crate::machine::format::{Format, Numeric, Select};
use crate::machine::surface::{Layout, Surface};
use crate::machine::texture::{Dimensions, Level, Texture};

const BUFFER_TYPE: u32 = 4;
/// A level of a tiled texture that is narrower than this is not tiled, unless all must be.
const NARROWEST_TILED: u32 = 16;

/// The fields of a descriptor, wherever a generation keeps them.
struct Fields {
    kind: u32,
    address: u64,
    /// The texels before the first element of a buffer.
    first_element: u32,
    /// The width and the height in 15 bits each, or the elements of a buffer.
    size: u32,
    depth: u32,
    last_level: u32,
    sample_exponent: u32,
    format: u32,
    swap: u32,
    is_srgb: bool,
    swizzle: [Select; 4],
    pitch: u32,
    pitch_alignment: u32,
    layer_pitch: u64,
    least_slice_pitch: u64,
    least_level: u32,
    is_tiled: bool,
    tiles_every_level: bool,
    is_mutable: bool,
    is_compressed: bool,
}

impl Fields {
    fn before_a8xx(words: [u32; 10]) -> Result<Self, Fault> {
        use Select::*;
        let selects = [Red, Green, Blue, Alpha, Zero, One];
        let [x, y, z, w] = [4, 7, 10, 13]
            .map(|low| pick(&selects, words[0].bits(low..=low + 2), "texture swizzle"));
        Ok(Self {
            kind: words[2].bits(29..=31),
            address: join(words[4] & !0x1f, words[5].bits(0..=16)),
            first_element: words[2].bits(16..=21),
            size: words[1].bits(0..=29),
            depth: words[5].bits(17..=29),
            last_level: words[0].bits(16..=19),
            sample_exponent: words[0].bits(20..=21),
            format: words[0].bits(22..=29),
            swap: words[0].bits(30..=31),
            is_srgb: words[0].bit(2),
            swizzle: [x?, y?, z?, w?],
            pitch: words[2].bits(7..=28),
            pitch_alignment: 64 << words[2].bits(0..=3),
            layer_pitch: u64::from(words[3].bits(0..=22)) << 12,
            least_slice_pitch: u64::from(words[3].bits(23..=26)) << 12,
            least_level: words[6].bits(0..=11),
            is_tiled: words[0].bits(0..=1) != 0,
            tiles_every_level: words[3].bit(27),
            is_mutable: words[1].bit(31),
            is_compressed: words[3].bit(28),
        })
    }

    fn on_a8xx(words: [u32; 10]) -> Result<Self, Fault> {
        use Select::*;
        let select = |component: u32| {
            let own = Select::IDENTITY[component as usize];
            let field = (words[3] >> (3 * component)).bits(10..=12);
            pick(
                &[own, Zero, One, Red, Green, Blue, Alpha],
                field,
                "texture swizzle",
            )
        };
        Ok(Self {
            kind: words[1].bits(17..=19),
            address: join(words[0], words[1].bits(0..=16)),
            first_element: 0,
            size: words[2].bits(0..=29),
            depth: words[1].bits(20..=31),
            last_level: words[6].bits(28..=31),
            sample_exponent: words[2].bits(30..=31),
            format: words[3].bits(0..=7),
            swap: words[3].bits(8..=9),
            is_srgb: words[4].bit(5),
            swizzle: [select(0)?, select(1)?, select(2)?, select(3)?],
            // It is given in bits.
            pitch: words[6].bits(3..=23),
            pitch_alignment: 64 << words[6].bits(24..=27),
            layer_pitch: u64::from(words[7].bits(0..=22)) << 12,
            least_slice_pitch: u64::from(words[7].bits(24..=27)) << 12,
            least_level: words[9].bits(19..=30),
            is_tiled: words[4].bits(0..=1) != 0,
            tiles_every_level: words[4].bit(4),
            is_mutable: words[5].bit(31),
            is_compressed: words[4].bit(2),
        })
    }

    fn buffer_level(&self, format: Format) -> Level {
        let surface = Surface {
            address: self.address + u64::from(self.first_element) * format.size() as u64,
            width: self.size,
            height: 1,
            pitch: 0,
            layout: Layout::Linear,
            format,
        };
        Level {
            surface,
            layers: 1,
            layer_pitch: 0,
        }
    }

    /// A descriptor gives only the first level. Each layer of an array holds all of its levels, one
    /// after another, whereas each level of a volume holds all of its slices.
    fn mip_levels(&self, first: Surface, dimensions: Dimensions, generation: u8) -> Vec<Level> {
        let depth = self.depth.max(1);
        let mut address = self.address;
        let levels = (0..=self.last_level).map(|level| {
            let shrink = |size: u32| (size >> level).max(1);
            let surface = Surface {
                address,
                width: shrink(first.width),
                height: shrink(first.height),
                pitch: match level {
                    0 => first.pitch,
                    _ => shrink(first.pitch).next_multiple_of(self.pitch_alignment),
                },
                ..first
            };
            let (layers, layer_pitch) = match dimensions {
                Dimensions::D3 if level > 0 => (
                    shrink(depth),
                    (self.layer_pitch >> (2 * level)).max(self.least_slice_pitch),
                ),
                Dimensions::Cube => (6 * depth, self.layer_pitch),
                _ => (depth, self.layer_pitch),
            };
            address += match dimensions {
                Dimensions::D3 => layer_pitch * u64::from(layers),
                _ => self.level_size(&surface, generation),
            };
            Level {
                surface,
                layers,
                layer_pitch,
            }
        });
        levels.collect()
    }

    /// A tiled level takes whole rows of tiles.
    fn level_size(&self, level: &Surface, generation: u8) -> u64 {
        let narrowest = match level.layout {
            Layout::Blocks(blocks) if generation >= 7 => NARROWEST_TILED * blocks.footprint()[0],
            _ => NARROWEST_TILED,
        };
        if !self.is_tiled || !self.tiles_every_level && level.width < narrowest {
            return level.size();
        }
        let is_two_bytes = level.format.widths() == [8, 8, 0, 0] && !self.is_mutable;
        let tile_rows = if level.format.size() == 1 || is_two_bytes {
            32
        } else {
            16
        };
        let row_of_tiles = tile_rows * u64::from(level.pitch);
        level
            .size()
            .checked_next_multiple_of(row_of_tiles)
            .unwrap_or(0)
    }
}

pub(super) fn texture(generation: u8, words: [u32; 10]) -> Result<Texture, Fault> {
    let (name, fields) = match generation {
        8 => ("A8XX_TEX_MEMOBJ", Fields::on_a8xx(words)?),
        _ => ("A6XX_TEX_MEMOBJ", Fields::before_a8xx(words)?),
    };
    let kinds = [
        Dimensions::D1,
        Dimensions::D2,
        Dimensions::Cube,
        Dimensions::D3,
        Dimensions::D1,
    ];
    let mut texture = Texture {
        dimensions: pick(&kinds, fields.kind, "texture type")?,
        levels: Vec::new(),
        swizzle: fields.swizzle,
    };
    // A driver clears the slot of a resource that is not bound.
    if fields.size == 0 {
        return Ok(texture);
    }
    require_uncompressed(fields.is_compressed, "texture")?;
    let (format, layout) = match compression(fields.format) {
        Some(blocks) if fields.is_srgb => (
            Format::RGBA8.with_numeric(Numeric::Srgb),
            Layout::Blocks(blocks),
        ),
        Some(blocks) => (
            Format::RGBA8.with_numeric(blocks.numeric()),
            Layout::Blocks(blocks),
        ),
        None => (
            format(fields.format, fields.swap, fields.is_srgb)?,
            sample_layout(fields.sample_exponent),
        ),
    };
    fields::check(name, &words)?;
    // For a base level Mesa 26.1 writes a negative least level. piglit's tests show that it clamps
    // nothing on a board.
    if fields.least_level != 0 && !fields.least_level.bit(11) {
        return Err(Fault::unsupported(
            "a texture with a least level of detail of its own",
        ));
    }
    let first = Surface {
        address: fields.address,
        width: fields.size.bits(0..=14),
        height: fields.size.bits(15..=29),
        pitch: fields.pitch,
        layout,
        format,
    };
    texture.levels = match fields.kind {
        BUFFER_TYPE => vec![fields.buffer_level(format)],
        _ => fields.mip_levels(first, texture.dimensions, generation),
    };
    Ok(texture)
}
