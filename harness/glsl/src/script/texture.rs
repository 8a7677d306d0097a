//! The textures that a script can make, and their sampling parameters.
//!
//! `shader_runner` cannot upload arbitrary texels. For varied data there, filter a
//! [`Pattern::Quads`] linearly, or clear the slices of a [`Pattern::Storage`] one by one.
//! [`Pattern::Noise`] fills any texture, but only shadersim has it.

use super::Colour;
use super::keyword::{CompareFunction, DepthMode, Filter, Format, Wrap};
use crate::error::{Error, Result};
use crate::ir::{Bits, Scalar};
use crate::program::Target;

const RED: Colour = [1.0, 0.0, 0.0, 1.0];
const RGBW: [Colour; 4] = [RED, [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [1.0; 4]];
const YMCK: [Colour; 4] = [
    [1.0, 1.0, 0.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
    [0.0, 1.0, 1.0, 1.0],
    [0.0, 0.0, 0.0, 1.0],
];
const CUBE_FACES: u32 = 6;
const NOISE_CELLS: u32 = 4;

/// The most texels in one level, and pixels in the window.
pub(super) const MAX_TEXELS: u64 = 1 << 22;

/// What a new texture holds, and so which command makes it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Pattern {
    /// `texture rgbw`: red, green, blue and white, by quadrant in 2D, by texel in 1D and 3D, by
    /// layer in an array.
    Rgbw,
    /// `texture miptree`: those colours by level.
    Miptree,
    /// `texture quads` or `checkerboard`: cells in the colours lower left, lower right, upper left,
    /// upper right.
    Quads {
        cell: [u32; 2],
        colours: [Colour; 4],
    },
    /// `texture shadow2D` and its kin: depths from 0 at the left to 1 at the right.
    DepthRamp,
    /// `texture integer`: each texel is (x, y, blue, alpha), or `x + y * blue + alpha` if it has
    /// one channel.
    Integers { blue: i32, alpha: i32 },
    /// `texture storage`: undefined.
    Storage,
    /// `texture noise`, which is our own: each level of each layer has up to 4x4 cells of colours
    /// that follow from the seed.
    Noise { seed: u32 },
}

/// A texture as its command describes it. Use the constructors: not every combination has a
/// command.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureSpec {
    /// Its shape.
    pub target: Target,
    /// Its format.
    pub format: Format,
    /// The width, the height, and the depth, layers or faces, of level 0. A 1D array has a height
    /// of 1.
    pub size: [u32; 3],
    /// The number of levels.
    pub levels: u32,
    /// Its contents.
    pub pattern: Pattern,
}

impl TextureSpec {
    /// [`Pattern::Rgbw`], for any target but `Cube` and `Rectangle`. 1D and 3D have fixed sizes.
    pub fn rgbw(target: Target, size: [u32; 3]) -> Self {
        let size = match target {
            Target::D1 => [4, 1, 1],
            Target::D3 => [2, 2, 2],
            _ => size,
        };
        Self {
            pattern: Pattern::Rgbw,
            ..Self::storage(target, Format::Rgba8, size, 1)
        }
    }

    /// [`Pattern::Miptree`]
    pub fn miptree() -> Self {
        Self {
            pattern: Pattern::Miptree,
            ..Self::storage(Target::D2, Format::Rgba8, [8, 8, 1], 4)
        }
    }

    /// [`Pattern::Quads`], in 2D.
    pub fn quads([width, height]: [u32; 2], cell: [u32; 2], colours: [Colour; 4]) -> Self {
        let pattern = Pattern::Quads { cell, colours };
        Self {
            pattern,
            ..Self::storage(Target::D2, Format::Rgba8, [width, height, 1], 1)
        }
    }

    /// [`Pattern::DepthRamp`], for any target but `Cube` and `D3`.
    pub fn depth_ramp(target: Target, size: [u32; 3]) -> Self {
        Self {
            pattern: Pattern::DepthRamp,
            ..Self::storage(target, Format::Depth, size, 1)
        }
    }

    /// [`Pattern::Integers`], in 2D.
    pub fn integers(format: Format, [width, height]: [u32; 2], blue: i32, alpha: i32) -> Self {
        Self {
            pattern: Pattern::Integers { blue, alpha },
            ..Self::storage(Target::D2, format, [width, height, 1], 1)
        }
    }

    /// [`Pattern::Storage`]. The parts of `size` that the target lacks are ignored.
    pub fn storage(
        target: Target,
        format: Format,
        [width, height, depth]: [u32; 3],
        levels: u32,
    ) -> Self {
        let size = match target {
            Target::D1 => [width, 1, 1],
            Target::D1Array => [width, 1, depth],
            Target::D2 | Target::Rectangle => [width, height, 1],
            Target::Cube => [width, height, CUBE_FACES],
            Target::D3 | Target::D2Array => [width, height, depth],
        };
        Self {
            target,
            format,
            size,
            levels,
            pattern: Pattern::Storage,
        }
    }

    /// [`Pattern::Noise`]
    pub fn noise(target: Target, format: Format, size: [u32; 3], levels: u32, seed: u32) -> Self {
        Self {
            pattern: Pattern::Noise { seed },
            ..Self::storage(target, format, size, levels)
        }
    }

    /// The size of a level.
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self
            .size
            .map(|side| side.checked_shr(level).unwrap_or(0).max(1));
        [
            width,
            height,
            if self.target == Target::D3 {
                depth
            } else {
                self.size[2]
            },
        ]
    }

    /// The number of levels down to a single texel.
    pub fn full_levels(&self) -> u32 {
        let [width, height, depth] = self.size;
        width
            .max(height)
            .max(if self.target == Target::D3 { depth } else { 1 })
            .max(1)
            .ilog2()
            + 1
    }

    /// A texel as it is handed to GL, unless it is undefined: the bits of four floats, or of four
    /// integers.
    ///
    /// Under GL ES (`es`) piglit itself truncates colours to bytes; otherwise GL rounds them to the
    /// format.
    pub fn texel(&self, level: u32, [x, y, z]: [u32; 3], es: bool) -> Option<Bits> {
        let [width, height, _] = self.size;
        let quadrant = |right: bool, upper: bool| usize::from(right) + 2 * usize::from(upper);
        let colour = match (&self.pattern, self.target) {
            (Pattern::Storage, _) => return None,
            (Pattern::Rgbw, Target::D1) => RGBW[x as usize % 4],
            (Pattern::Rgbw, Target::D3) => {
                (if z == 0 { RGBW } else { YMCK })[quadrant(x == 1, y == 1)]
            }
            (Pattern::Rgbw, Target::D1Array | Target::D2Array) => RGBW[z as usize % 4],
            (Pattern::Rgbw, _) => RGBW[quadrant(x >= width / 2, y >= height / 2)],
            (Pattern::Miptree, _) => RGBW[level as usize % 4],
            (Pattern::Quads { cell, colours }, _) => {
                let colour = colours[quadrant(
                    x.checked_div(cell[0])? % 2 == 1,
                    y.checked_div(cell[1])? % 2 == 1,
                )];
                if es {
                    colour.map(|channel| f32::from((channel * 255.0) as u8) / 255.0)
                } else {
                    colour
                }
            }
            (&Pattern::Noise { seed }, _) => {
                let [width, height, _] = self.level_size(level);
                let bytes = noise([
                    seed,
                    level,
                    x * NOISE_CELLS / width,
                    y * NOISE_CELLS / height,
                    z,
                ]);
                if self.format.scalar() != Scalar::Float {
                    return Some(bytes.map(|byte| u32::from(byte % 16)));
                }
                bytes.map(|byte| f32::from(byte) / 255.0)
            }
            (Pattern::DepthRamp, _) => [x as f32 / width.saturating_sub(1) as f32, 0.0, 0.0, 1.0],
            (&Pattern::Integers { blue, alpha }, _) => {
                let [blue, alpha] = [blue, alpha].map(i32::cast_unsigned);
                let single = x.wrapping_add(y.wrapping_mul(blue)).wrapping_add(alpha);
                let texel = if self.format.channels() == 1 {
                    [single, 0, 0, 1]
                } else {
                    [x, y, blue, alpha]
                };
                // The data are signed, and GL clamps them to an unsigned format.
                let clamped = |bits: u32| bits.cast_signed().max(0).cast_unsigned();
                return Some(if self.format.scalar() == Scalar::Uint {
                    texel.map(clamped)
                } else {
                    texel
                });
            }
        };
        Some(colour.map(f32::to_bits))
    }

    pub(super) fn validate(&self) -> Result<()> {
        let texels = self
            .size
            .iter()
            .fold(1u64, |product, &side| product.saturating_mul(side.into()));
        if texels == 0 || !(1..=self.full_levels()).contains(&self.levels) {
            return Err(Error::invalid(
                "this texture has no texels, or more levels than its size allows",
            ));
        }
        if texels > MAX_TEXELS {
            return Err(Error::unsupported(format!(
                "a texture of more than {MAX_TEXELS} texels"
            )));
        }
        Ok(())
    }
}

/// Four bytes that follow from a key. Saved findings depend on them, so they must never change.
fn noise(key: [u32; 5]) -> [u8; 4] {
    let mut state = 0u32;
    for word in key {
        state = (state ^ word)
            .wrapping_add(0x9e37_79b9)
            .wrapping_mul(0x85eb_ca6b);
        state ^= state >> 15;
        state = state.wrapping_mul(0xc2b2_ae35);
        state ^= state >> 16;
    }
    // A channel of zero would hide the other factor of a product.
    state
        .to_le_bytes()
        .map(|byte| if byte < 16 { byte + 128 } else { byte })
}

/// What `texparameter` sets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Parameter {
    Minify(Filter),
    Magnify(Filter),
    /// Axes 0 to 2 are s, t and r.
    Wrap {
        axis: usize,
        mode: Wrap,
    },
    Compare(CompareFunction),
    DepthMode(DepthMode),
    LodBias(f32),
    BaseLevel(u32),
    MaxLevel(u32),
    Border(Colour),
}

/// The sampling parameters of a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Sampler {
    pub minify: Filter,
    pub magnify: Filter,
    pub wrap: [Wrap; 3],
    /// Present if the texture compares depths.
    pub compare: Option<CompareFunction>,
    pub depth_mode: DepthMode,
    pub lod_bias: f32,
    pub base_level: u32,
    pub max_level: u32,
    pub border: Colour,
}

/// A texture object, apart from its texels.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// How it was made.
    pub spec: TextureSpec,
    /// How it is sampled.
    pub sampler: Sampler,
}

impl Texture {
    /// With the parameters that its command leaves.
    pub(crate) fn new(spec: TextureSpec, es: bool) -> Self {
        let clamp = Wrap::ClampToEdge;
        let repeat = Wrap::Repeat;
        let (minify, magnify, wrap) = match (&spec.pattern, spec.target) {
            (Pattern::Storage, Target::Rectangle) => (Filter::Linear, Filter::Linear, [clamp; 3]),
            (Pattern::Storage, _) => (Filter::NearestMipmapLinear, Filter::Linear, [repeat; 3]),
            (Pattern::Miptree, _) => (Filter::NearestMipmapNearest, Filter::Nearest, [clamp; 3]),
            (Pattern::Quads { .. }, _) if !es => {
                (Filter::Nearest, Filter::Nearest, [Wrap::ClampToBorder; 3])
            }
            _ => (Filter::Nearest, Filter::Nearest, [clamp; 3]),
        };
        let sampler = Sampler {
            minify,
            magnify,
            wrap,
            compare: (spec.format == Format::Depth && spec.pattern != Pattern::Storage)
                .then_some(CompareFunction::Greater),
            depth_mode: DepthMode::Luminance,
            lod_bias: 0.0,
            base_level: 0,
            max_level: 1000,
            border: if wrap[0] == Wrap::ClampToBorder {
                RED
            } else {
                [0.0; 4]
            },
        };
        Self { spec, sampler }
    }

    pub(super) fn set(&mut self, parameter: Parameter) {
        let sampler = &mut self.sampler;
        match parameter {
            Parameter::Minify(filter) => sampler.minify = filter,
            Parameter::Magnify(filter) => sampler.magnify = filter,
            Parameter::Wrap { axis, mode } => sampler.wrap[axis.min(2)] = mode,
            Parameter::Compare(function) => sampler.compare = sampler.compare.and(Some(function)),
            Parameter::DepthMode(mode) => sampler.depth_mode = mode,
            Parameter::LodBias(bias) => sampler.lod_bias = bias,
            Parameter::BaseLevel(level) => sampler.base_level = level,
            Parameter::MaxLevel(level) => sampler.max_level = level,
            Parameter::Border(colour) => sampler.border = colour,
        }
    }

    /// The first and last level that sampling may read, unless the texture is incomplete and reads
    /// as (0, 0, 0, 1).
    pub fn level_range(&self) -> Option<(u32, u32)> {
        let spec = &self.spec;
        let sampler = &self.sampler;
        let filters = sampler.magnify != Filter::Nearest
            || sampler.minify.is_linear()
            || sampler.minify.blends_levels();
        if spec.format.scalar() != Scalar::Float && filters {
            return None;
        }
        let (base, last) = if matches!(spec.pattern, Pattern::Storage | Pattern::Integers { .. }) {
            // Immutable storage clamps the levels to those that exist.
            let base = sampler.base_level.min(spec.levels - 1);
            (base, sampler.max_level.clamp(base, spec.levels - 1))
        } else {
            (
                sampler.base_level,
                sampler.max_level.min(spec.full_levels() - 1),
            )
        };
        let last = if sampler.minify.uses_mipmaps() {
            last
        } else {
            base
        };
        (base <= last && last < spec.levels).then_some((base, last))
    }
}
