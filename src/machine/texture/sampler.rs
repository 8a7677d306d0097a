//! Sampler state, and how a coordinate wraps.

use crate::machine::Compare;
use crate::machine::format::{Format, Texel};

/// How neighbouring texels, or levels, are chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Filter {
    Nearest,
    Linear,
}

/// How the chosen texels combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    WeightedAverage,
    Min,
    Max,
}

/// What lies beyond the edge of a texture. `Clamp` is `GL_CLAMP`, which filters half into the
/// border.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Wrap {
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    Clamp,
    MirrorClampToEdge,
    MirrorClampToBorder,
    MirrorClamp,
}

impl Wrap {
    /// The two texels around a coordinate given in texels, and the weight of the second.
    /// An index outside `0..size` means the border.
    #[inline]
    pub(super) fn taps(
        self,
        coordinate: f32,
        offset: i32,
        size: u32,
        filter: Filter,
    ) -> ([i32; 2], f32) {
        let coordinate = match self {
            Self::Clamp => coordinate.clamp(0.0, size as f32),
            Self::MirrorClamp => coordinate.abs().min(size as f32),
            _ => coordinate,
        };
        let start = if filter == Filter::Linear {
            coordinate - 0.5
        } else {
            coordinate
        };
        let floor = floor_to_integer(start);
        let index = |step: i32| {
            self.index(
                floor.saturating_add(offset).saturating_add(step),
                size as i32,
                filter,
            )
        };
        match filter {
            Filter::Nearest => ([index(0); 2], 0.0),
            Filter::Linear => (
                [index(0), index(1)],
                crate::machine::format::saturate(start - floor as f32),
            ),
        }
    }

    #[inline]
    fn index(self, index: i32, size: i32, filter: Filter) -> i32 {
        if (0..size).contains(&index) {
            return index;
        }
        let mirror = |index: i32| if index < 0 { !index } else { index };
        match self {
            Self::Repeat => index.rem_euclid(size),
            Self::MirroredRepeat => size - 1 - mirror(index.rem_euclid(2 * size) - size),
            Self::ClampToBorder => index,
            Self::Clamp if filter == Filter::Linear => index,
            Self::ClampToEdge | Self::Clamp => index.clamp(0, size - 1),
            Self::MirrorClampToBorder => mirror(index),
            Self::MirrorClamp if filter == Filter::Linear => mirror(index),
            Self::MirrorClampToEdge | Self::MirrorClamp => mirror(index).min(size - 1),
        }
    }
}

/// `f32::floor` is a library call on baseline x86-64; this is not. It saturates.
#[inline]
fn floor_to_integer(value: f32) -> i32 {
    let truncated = value as i32;
    truncated.saturating_sub(i32::from(truncated as f32 > value))
}

/// How to sample a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// The filter at a level of detail of 0 or less.
    pub magnify: Filter,
    /// The filter at any greater one.
    pub minify: Filter,
    /// The filter between levels. `None` reads only the first level.
    pub mipmap: Option<Filter>,
    /// How filtered texels combine.
    pub reduction: Reduction,
    /// For s, t and r.
    pub wrap: [Wrap; 3],
    /// Added to every level of detail.
    pub lod_bias: f32,
    /// The least level of detail, after the bias.
    pub min_lod: f32,
    /// The greatest.
    pub max_lod: f32,
    /// Compares a lookup's reference with each texel's red, which gives 1 or 0 to filter.
    pub compare: Option<Compare>,
    /// The texel beyond a border, before the swizzle.
    pub border: Texel,
    /// Whether the border's components are only 0 or 1, which stand for those of any format.
    pub border_fits_format: bool,
    /// Whether coordinates run from 0 to 1, rather than counting texels.
    pub normalized: bool,
    /// Whether filtering crosses from one face of a cube to the next.
    pub seamless_cube: bool,
}

impl Default for Sampler {
    /// The nearest texel of the first level, repeating.
    fn default() -> Self {
        Self {
            magnify: Filter::Nearest,
            minify: Filter::Nearest,
            mipmap: None,
            reduction: Reduction::WeightedAverage,
            wrap: [Wrap::Repeat; 3],
            lod_bias: 0.0,
            min_lod: f32::NEG_INFINITY,
            max_lod: f32::INFINITY,
            compare: None,
            border: [0; 4],
            border_fits_format: false,
            normalized: true,
            seamless_cube: false,
        }
    }
}

impl Sampler {
    /// The border as a texture of this format has it.
    pub fn border_for(&self, format: Format) -> Texel {
        if self.border_fits_format {
            let components = self.border.map(|bit| bit * format.one());
            return format.unpack(format.pack(components));
        }
        if format.is_integer() {
            return self.border;
        }
        self.border
            .map(|bits| format.clamp(f32::from_bits(bits)).to_bits())
    }

    /// A level of detail after this sampler's bias and limits.
    pub fn adjust_lod(&self, lod: f32) -> f32 {
        (lod + self.lod_bias).max(self.min_lod).min(self.max_lod)
    }
}
