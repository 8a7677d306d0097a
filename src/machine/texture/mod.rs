//! The texture unit: addressing, levels of detail and filtering, as OpenGL defines them.
//!
//! Weights and levels of detail are computed in `f32`, where a GPU keeps about eight fractional
//! bits. Filtering is isotropic, whatever the sampler asks for.

mod cube;
pub(crate) mod rgba8;
mod sampler;
mod sampling;
#[cfg(test)]
mod tests;

pub use sampler::{Filter, Reduction, Sampler, Wrap};
pub use sampling::{Lookup, weighted_average};

use super::Memory;
use super::format::{Format, Select, Texel};
use super::surface::Surface;
use crate::Fault;

/// How coordinates address a texture. Any but `D3` may be an array; a buffer is `D1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Dimensions {
    D1,
    D2,
    D3,
    Cube,
}

/// One mipmap level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// Its first layer, of at least one texel.
    pub surface: Surface,
    /// Array layers, slices of a volume, or faces (six for each cube: +x, -x, +y, -y, +z, -z). At
    /// least 1.
    pub layers: u32,
    /// Bytes from one layer to the next.
    pub layer_pitch: u64,
}

impl Level {
    /// Width, height and layers.
    pub fn size(&self) -> [u32; 3] {
        [self.surface.width, self.surface.height, self.layers]
    }

    /// The surface of one layer.
    #[inline]
    pub fn layer(&self, index: u32) -> Surface {
        let offset = u64::from(index).wrapping_mul(self.layer_pitch);
        Surface {
            address: self.surface.address.wrapping_add(offset),
            ..self.surface
        }
    }

    /// The address of the texel at column, row and layer; `None` outside the level.
    pub fn address_of(&self, position: [i32; 3]) -> Option<u64> {
        self.within(position)
            .map(|[x, y, layer]| self.layer(layer).address_of(x, y))
    }

    #[inline]
    fn within(&self, position: [i32; 3]) -> Option<[u32; 3]> {
        let [x, y, layer] = position.map(i32::cast_unsigned);
        let [width, height, layers] = self.size();
        (x < width && y < height && layer < layers).then_some([x, y, layer])
    }

    #[inline]
    fn read(&self, memory: &Memory, position: [i32; 3]) -> Result<Option<Texel>, Fault> {
        self.within(position)
            .map(|[x, y, layer]| self.layer(layer).read(memory, x, y))
            .transpose()
    }
}

/// A texture. One with no levels reads as zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// How coordinates address it.
    pub dimensions: Dimensions,
    /// Its levels, largest first, all of one format.
    pub levels: Vec<Level>,
    /// Applied to every result, after filtering.
    pub swizzle: [Select; 4],
}

impl Texture {
    /// The texel at column, row and layer of a level, unfiltered. Outside the texture it is all
    /// zero.
    pub fn fetch(&self, memory: &Memory, position: [i32; 3], level: u32) -> Result<Texel, Fault> {
        self.fetch_from(memory, self.levels.get(level as usize).copied(), position)
    }

    /// One sample of a texel of the first level, likewise.
    pub fn fetch_sample(
        &self,
        memory: &Memory,
        position: [i32; 3],
        sample: u32,
    ) -> Result<Texel, Fault> {
        let level = self
            .levels
            .first()
            .filter(|level| sample < level.surface.samples());
        self.fetch_from(
            memory,
            level.map(|level| Level {
                surface: level.surface.sample(sample),
                ..*level
            }),
            position,
        )
    }

    fn fetch_from(
        &self,
        memory: &Memory,
        level: Option<Level>,
        position: [i32; 3],
    ) -> Result<Texel, Fault> {
        let Some(level) = level else {
            return Ok([0; 4]);
        };
        Ok(level
            .read(memory, position)?
            .map_or([0; 4], |texel| self.swizzled(texel, level.surface.format)))
    }

    #[inline]
    fn swizzled(&self, texel: Texel, format: Format) -> Texel {
        self.swizzle.map(|select| select.pick(texel, format))
    }
}
