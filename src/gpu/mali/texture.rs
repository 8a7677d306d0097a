//! Texture descriptors.

use super::bits::Words;
use crate::Fault;
use crate::gpu::fields;
use crate::machine::Memory;
use crate::machine::compression::Compression;
use crate::machine::format::{Format, Numeric, Select};
use crate::machine::surface::{Layout, Surface, TILE_SIDE};
use crate::machine::texture::{Dimensions, Filter, Level, Sampler, Texture, Wrap};
use crate::pp::exec::Binding;

type Descriptor = Words<16>;

const LEVEL_LIMIT: usize = 11;
const ETC1: u32 = 0x20;
const DEPTH_24: u32 = 0x2c;
/// Depth and stencil, for reloads.
const DEPTH_24_STENCIL_8: u32 = 0x32;

/// `None` is the blank descriptor of a unit with no texture.
pub fn read(memory: &Memory, address: u32) -> Result<Option<Binding>, Fault> {
    let words = Descriptor::read(memory, address)?;
    if words.0 == [0; 16] {
        return Ok(None);
    }
    fields::check("Mali texture descriptor", &words.0)?;
    let dimensions = match words.field(1, 10, 2) {
        _ if words.flag(1, 9) => Dimensions::Cube,
        0 => Dimensions::D1,
        1 => Dimensions::D2,
        2 => Dimensions::D3,
        code => {
            return Err(Fault::unsupported(format!(
                "the Mali texture dimension {code}"
            )));
        }
    };
    let (format, swizzle) = format(&words)?;
    let texture = Texture {
        dimensions,
        levels: levels(&words, dimensions, format)?,
        swizzle,
    };
    Ok(Some(Binding {
        texture,
        sampler: sampler(&words),
        is_depth: words.field(0, 0, 6) == DEPTH_24,
    }))
}

fn format(words: &Descriptor) -> Result<(Format, [Select; 4]), Fault> {
    use Numeric::{Float, Unorm};
    use Select::{Alpha, Blue, Green, One, Red};
    let order = if words.flag(0, 7) {
        [0, 1, 2, 3]
    } else {
        [2, 1, 0, 3]
    };
    let color = |widths, numeric| {
        (
            Format::new(widths, numeric).holding(order),
            Select::IDENTITY,
        )
    };
    let single = |width, numeric| Format::new([width, 0, 0, 0], numeric);
    let luminance = |width, numeric| (single(width, numeric), [Red, Red, Red, One]);
    let alpha = |width, numeric| {
        (
            single(width, numeric).holding([3, 0, 1, 2]),
            Select::IDENTITY,
        )
    };
    let intensity = |width, numeric| (single(width, numeric), [Red; 4]);
    let both = |width, numeric| {
        (
            Format::new([width, width, 0, 0], numeric).holding([0, 3, 1, 2]),
            [Red, Red, Red, Alpha],
        )
    };
    Ok(match words.field(0, 0, 6) {
        0x09 => luminance(8, Unorm),
        0x0a => alpha(8, Unorm),
        0x0b => intensity(8, Unorm),
        0x0e => color([5, 6, 5, 0], Unorm),
        0x0f => color([5, 5, 5, 1], Unorm),
        0x10 => color([4; 4], Unorm),
        0x11 => both(8, Unorm),
        0x12 => luminance(16, Unorm),
        0x13 => alpha(16, Unorm),
        0x14 => intensity(16, Unorm),
        0x15 => color([8, 8, 8, 0], Unorm),
        0x16 => color([8; 4], Unorm),
        0x17 => (color([8; 4], Unorm).0, [Red, Green, Blue, One]),
        ETC1 => (Format::RGBA8, Select::IDENTITY),
        0x22 => luminance(16, Float),
        0x23 => alpha(16, Float),
        0x24 => intensity(16, Float),
        0x25 => both(16, Float),
        0x26 => color([16; 4], Float),
        0x2f => color([16, 16, 16, 0], Float),
        DEPTH_24 | DEPTH_24_STENCIL_8 => (Format::new([24, 8, 0, 0], Unorm), [Red, Red, Red, One]),
        code => {
            return Err(Fault::unsupported(format!(
                "the Mali texel format {code:#x}"
            )));
        }
    })
}

fn levels(words: &Descriptor, dimensions: Dimensions, format: Format) -> Result<Vec<Level>, Fault> {
    let is_compressed = words.field(0, 0, 6) == ETC1;
    let layout = match words.field(6, 13, 2) {
        0 if is_compressed => Layout::Blocks(Compression::Etc1),
        3 if is_compressed => Layout::TiledBlocks(Compression::Etc1),
        0 => Layout::Linear,
        3 => Layout::Tiled16,
        code => {
            return Err(Fault::unsupported(format!(
                "the Mali texture layout {code}"
            )));
        }
    };
    let addresses =
        (0..LEVEL_LIMIT).map(|level| (level, u64::from(words.field(6, 30 + 26 * level, 26)) << 6));
    let levels = addresses
        .take_while(|&(level, address)| level == 0 || address != 0)
        .map(|(level, address)| {
            let [width, height, depth] =
                [22, 35, 48].map(|bit| (words.field(2, bit, 13) >> level).max(1));
            let [columns, rows] = [width, height].map(|side| side.next_multiple_of(TILE_SIDE));
            // A block of ETC1 has 4 by 4 texels in 8 bytes.
            let [padded_pitch, rows] = if is_compressed {
                [columns / 4 * 8, rows / 4]
            } else {
                [columns * format.size() as u32, rows]
            };
            let pitch = if level == 0 && words.flag(2, 8) {
                words.field(0, 16, 15)
            } else {
                padded_pitch
            };
            let layers = match dimensions {
                Dimensions::Cube => 6,
                Dimensions::D3 => depth,
                _ => 1,
            };
            let layer_pitch = u64::from(padded_pitch) * u64::from(rows);
            Level {
                surface: Surface {
                    address,
                    width,
                    height,
                    pitch,
                    layout,
                    format,
                },
                layers,
                layer_pitch,
            }
        });
    Ok(levels.collect())
}

fn sampler(words: &Descriptor) -> Sampler {
    use Wrap::*;
    const WRAPS: [Wrap; 8] = [
        Repeat,
        ClampToEdge,
        Clamp,
        ClampToBorder,
        MirroredRepeat,
        MirrorClampToEdge,
        MirrorClamp,
        MirrorClampToBorder,
    ];
    let filter = |is_nearest| {
        if is_nearest {
            Filter::Nearest
        } else {
            Filter::Linear
        }
    };
    let minify = filter(words.flag(2, 11));
    let magnify = filter(words.flag(2, 12));
    let between = filter(words.field(2, 9, 2) == 0);
    let [min_lod, max_lod] = [12, 20].map(|bit| words.field(1, bit, 8) as f32 / 16.0);
    // Lima adds to the bias of a nearest filter, to offset something in the hardware that no source
    // describes. Its correction is taken to be exact.
    let correction = match (minify, magnify, between) {
        (Filter::Nearest, Filter::Nearest, Filter::Nearest) if min_lod != max_lod => -1.0 / 16.0,
        (Filter::Nearest, ..) => 0.5,
        _ => 0.0,
    };
    // Equal limits are how lima turns mipmaps off. The choice of filter must survive that.
    let has_mipmaps = min_lod != max_lod;
    Sampler {
        magnify,
        minify,
        mipmap: (has_mipmaps || min_lod > 0.0).then_some(between),
        wrap: [13, 16, 19].map(|bit| WRAPS[words.field(2, bit, 3) as usize]),
        lod_bias: words.signed(1, 28, 9) as f32 / 16.0 - correction,
        min_lod,
        max_lod: if max_lod > 0.0 {
            max_lod
        } else {
            f32::INFINITY
        },
        border: [0, 1, 2, 3].map(|channel| words.unorm(3, 29 + 16 * channel, 16).to_bits()),
        normalized: !words.flag(1, 7),
        ..Sampler::default()
    }
}
