//! Descriptors of textures, samplers, images and buffers, and the tables that hold them.

use std::array;

use super::format::{compression, format};
use super::{require_linear, sample_layout};
use crate::gpu::adreno::stream::{Bits, Registers, join, reg};
use crate::gpu::fields;
use crate::ir3::exec::Descriptor;
use crate::machine::format::{Format, Numeric, Select};
use crate::machine::surface::{Layout, Surface};
use crate::machine::texture::{Dimensions, Filter, Level, Reduction, Sampler, Texture, Wrap};
use crate::machine::{Buffer, Compare, Memory};
use crate::{Fault, Stage};

const BINDLESS_SETS: usize = 8;
/// Bytes from one texture or image descriptor to the next, and between any two bindless ones.
const SLOT_SIZE: u64 = 64;
const SAMPLER_SIZE: u64 = 16;
const BUFFER_TYPE: u32 = 4;
/// Levels of detail have eight fractional bits.
const LOD_UNIT: f32 = 1.0 / 256.0;

/// Where one stage's descriptors lie.
#[derive(Clone, Debug)]
pub struct Tables {
    textures: u64,
    samplers: u64,
    /// How many entries those two tables have.
    texture_count: u32,
    sampler_count: u32,
    images: u64,
    border_colors: u64,
    bindless: [u64; BINDLESS_SETS],
    /// These are loaded by packet, and have no table in memory.
    uniform_buffers: Vec<[u32; 2]>,
}

impl Tables {
    pub(super) fn new(registers: &Registers, stage: Stage, uniform_buffers: Vec<[u32; 2]>) -> Self {
        let [images, border_colors, bindless] = match stage {
            Stage::Compute => [
                reg::SP_CS_UAV_BASE,
                reg::TPL1_CS_BORDER_COLOR_BASE,
                reg::SP_CS_BINDLESS_BASE,
            ],
            _ => [
                reg::SP_GFX_UAV_BASE,
                reg::TPL1_GFX_BORDER_COLOR_BASE,
                reg::SP_GFX_BINDLESS_BASE,
            ],
        };
        let config = registers.get(reg::stage(stage).config);
        Self {
            texture_count: config.bits(9..=16),
            sampler_count: config.bits(17..=21),
            textures: registers.address(reg::stage(stage).textures),
            samplers: registers.address(reg::stage(stage).samplers),
            images: registers.address(images),
            border_colors: registers.address(border_colors),
            bindless: array::from_fn(|set| registers.address(bindless + 2 * set as u32) & !3),
            uniform_buffers,
        }
    }

    fn words<const N: usize>(
        &self,
        memory: &Memory,
        table: u64,
        stride: u64,
        at: Descriptor,
    ) -> Result<[u32; N], Fault> {
        let (base, stride) = at.set.map_or((table, stride), |set| {
            (self.bindless[usize::from(set) % BINDLESS_SETS], SLOT_SIZE)
        });
        read_array(memory, base.wrapping_add(u64::from(at.index) * stride))
    }

    /// A UBO that was never loaded is empty.
    pub fn uniform_buffer(&self, memory: &Memory, at: Descriptor) -> Result<Buffer, Fault> {
        let [low, high] = match at.set {
            Some(_) => self.words(memory, 0, 0, at)?,
            None => self
                .uniform_buffers
                .get(at.index as usize)
                .copied()
                .unwrap_or_default(),
        };
        Ok(Buffer {
            address: join(low, high.bits(0..=16)),
            size: 16 * u64::from(high.bits(17..=31)),
        })
    }

    pub fn storage_buffer(&self, memory: &Memory, at: Descriptor) -> Result<Buffer, Fault> {
        let surface = self
            .image(memory, at)?
            .levels
            .first()
            .map(|level| level.surface);
        let size = |surface: Surface| u64::from(surface.width) * surface.format.size() as u64;
        Ok(Buffer {
            address: surface.map_or(0, |surface| surface.address),
            size: surface.map_or(0, size),
        })
    }

    /// What lies beyond the table is not bound, whatever the memory there holds.
    pub fn texture(&self, memory: &Memory, at: Descriptor) -> Result<Texture, Fault> {
        if at.set.is_none() && at.index >= self.texture_count {
            return texture(Default::default());
        }
        texture(self.words(memory, self.textures, SLOT_SIZE, at)?)
    }

    pub fn image(&self, memory: &Memory, at: Descriptor) -> Result<Texture, Fault> {
        texture(self.words(memory, self.images, SLOT_SIZE, at)?)
    }

    pub fn sampler(&self, memory: &Memory, at: Descriptor) -> Result<Sampler, Fault> {
        if at.set.is_none() && at.index >= self.sampler_count {
            return Ok(Sampler::default());
        }
        let words = self.words(memory, self.samplers, SAMPLER_SIZE, at)?;
        let mut sampler = sampler(words)?;
        if sampler.wrap.contains(&Wrap::ClampToBorder) {
            // An entry holds the colour in many formats, the first being four 32-bit values.
            let offset = words[2].bits(7..=31) << 7;
            sampler.border = read_array(memory, self.border_colors.wrapping_add(offset.into()))?;
        }
        Ok(sampler)
    }
}

fn read_array<const N: usize>(memory: &Memory, address: u64) -> Result<[u32; N], Fault> {
    let words = memory.read_words(address, N)?;
    Ok(array::from_fn(|i| words[i]))
}

fn texture(words: [u32; 7]) -> Result<Texture, Fault> {
    let selects = [
        Select::Red,
        Select::Green,
        Select::Blue,
        Select::Alpha,
        Select::Zero,
        Select::One,
    ];
    let mut swizzle = Select::IDENTITY;
    for (select, low) in swizzle.iter_mut().zip([4, 7, 10, 13]) {
        *select = pick(&selects, words[0].bits(low..=low + 2), "texture swizzle")?;
    }
    let kinds = [
        Dimensions::D1,
        Dimensions::D2,
        Dimensions::Cube,
        Dimensions::D3,
        Dimensions::D1,
    ];
    let dimensions = pick(&kinds, words[2].bits(29..=31), "texture type")?;
    // A driver clears the slot of a resource that is not bound.
    if words[1] == 0 {
        return Ok(Texture {
            dimensions,
            levels: Vec::new(),
            swizzle,
        });
    }
    fields::check("A6XX_TEX_MEMOBJ", &words)?;
    // For a base level Mesa 26.1 writes a negative least level. piglit's tests show that it clamps
    // nothing on a board.
    let least_level = words[6].bits(0..=11);
    if least_level != 0 && !least_level.bit(11) {
        return Err(Fault::unsupported(
            "a texture with a least level of detail of its own",
        ));
    }
    require_linear(words[0].bits(0..=1) | words[3].bits(28..=28), "texture")?;
    let number = words[0].bits(22..=29);
    let srgb = words[0].bit(2);
    let (format, layout) = match compression(number) {
        Some(blocks) => (
            Format::RGBA8.with_numeric(if srgb {
                Numeric::Srgb
            } else {
                blocks.numeric()
            }),
            Layout::Blocks(blocks),
        ),
        None => (
            format(number, words[0].bits(30..=31), srgb)?,
            sample_layout(words[0].bits(20..=21)),
        ),
    };
    let address = join(words[4] & !0x1f, words[5].bits(0..=16));
    let levels = match words[2].bits(29..=31) {
        BUFFER_TYPE => vec![buffer_level(words, address, format)],
        _ => mip_levels(words, address, format, layout, dimensions),
    };
    Ok(Texture {
        dimensions,
        levels,
        swizzle,
    })
}

fn buffer_level(words: [u32; 7], address: u64, format: Format) -> Level {
    let address = address + u64::from(words[2].bits(16..=21)) * format.size() as u64;
    let surface = Surface {
        address,
        width: words[1].bits(0..=29),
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
fn mip_levels(
    words: [u32; 7],
    mut address: u64,
    format: Format,
    layout: Layout,
    dimensions: Dimensions,
) -> Vec<Level> {
    let first_pitch = words[2].bits(7..=28);
    let pitch_alignment = 64 << words[2].bits(0..=3);
    let first_layer_pitch = u64::from(words[3].bits(0..=22)) << 12;
    let least_slice_pitch = words[3].bits(23..=26) << 12;
    let depth = words[5].bits(17..=29).max(1);
    let levels = (0..=words[0].bits(16..=19)).map(|level| {
        let shrink = |size: u32| (size >> level).max(1);
        let width = shrink(words[1].bits(0..=14));
        let height = shrink(words[1].bits(15..=29));
        let pitch = if level == 0 {
            first_pitch
        } else {
            shrink(first_pitch).next_multiple_of(pitch_alignment)
        };
        let (layers, layer_pitch) = match dimensions {
            Dimensions::D3 if level > 0 => (
                shrink(depth),
                (first_layer_pitch >> (2 * level)).max(least_slice_pitch.into()),
            ),
            Dimensions::Cube => (6 * depth, first_layer_pitch),
            _ => (depth, first_layer_pitch),
        };
        let surface = Surface {
            address,
            width,
            height,
            pitch,
            layout,
            format,
        };
        address += match dimensions {
            Dimensions::D3 => layer_pitch * u64::from(layers),
            _ => surface.size(),
        };
        Level {
            surface,
            layers,
            layer_pitch,
        }
    });
    levels.collect()
}

fn sampler([filters, limits, extras]: [u32; 3]) -> Result<Sampler, Fault> {
    // The third is anisotropic.
    let filter = |field| {
        pick(
            &[Filter::Nearest, Filter::Linear, Filter::Linear],
            field,
            "texture filter",
        )
    };
    let wraps = [
        Wrap::Repeat,
        Wrap::ClampToEdge,
        Wrap::MirroredRepeat,
        Wrap::ClampToBorder,
        Wrap::MirrorClampToEdge,
    ];
    let wrap = |low: u32| pick(&wraps, filters.bits(low..=low + 2), "wrap mode");
    let reductions = [Reduction::WeightedAverage, Reduction::Min, Reduction::Max];
    fields::check("A6XX_TEX_SAMP", &[filters, limits, extras])?;
    Ok(Sampler {
        magnify: filter(filters.bits(1..=2))?,
        minify: filter(filters.bits(3..=4))?,
        mipmap: if limits.bit(6) {
            None
        } else {
            Some(filter(filters.bits(0..=0))?)
        },
        reduction: pick(&reductions, extras.bits(0..=1), "reduction mode")?,
        wrap: [wrap(5)?, wrap(8)?, wrap(11)?],
        lod_bias: (filters as i32 >> 19) as f32 * LOD_UNIT,
        min_lod: limits.bits(20..=31) as f32 * LOD_UNIT,
        max_lod: limits.bits(8..=19) as f32 * LOD_UNIT,
        compare: Some(Compare::from_bits(limits.bits(1..=3))),
        border: [0; 4],
        normalized: !limits.bit(5),
        seamless_cube: !limits.bit(4),
    })
}

/// The meaning of an enumerated field.
pub(super) fn pick<T: Copy>(meanings: &[T], field: u32, name: &str) -> Result<T, Fault> {
    meanings
        .get(field as usize)
        .copied()
        .ok_or_else(|| Fault::unsupported(format!("{name} {field}")))
}
