//! The texture unit: addressing, levels of detail and filtering, as OpenGL defines them.
//!
//! Weights and levels of detail are computed in `f32`, where a GPU keeps about eight fractional
//! bits. Filtering is isotropic, whatever the sampler asks for.

mod cube;
mod sampler;
mod sampling;
#[cfg(test)]
mod tests;

pub use sampler::{Filter, Reduction, Sampler, Wrap};
pub use sampling::Lookup;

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
    /// Array layers, slices of a volume, or faces (six for each cube: +x, -x, +y, -y, +z, -z). At least 1.
    pub layers: u32,
    /// Bytes from one layer to the next.
    pub layer_pitch: u64,
}

impl Level {
    /// Width, height and layers.
    pub fn size(&self) -> [u32; 3] {
        [self.surface.width, self.surface.height, self.layers]
    }

    /// The address of the texel at column, row and layer; `None` outside the level.
    #[inline]
    pub fn address_of(&self, position: [i32; 3]) -> Option<u64> {
        let ([x, y, layer], [width, height, layers]) = (position.map(|coordinate| coordinate as u32), self.size());
        (x < width && y < height && layer < layers)
            .then(|| self.surface.address_of(x, y).wrapping_add(u64::from(layer) * self.layer_pitch))
    }

    #[inline]
    fn read(&self, memory: &Memory, position: [i32; 3]) -> Result<Option<Texel>, Fault> {
        let format = self.surface.format;
        self.address_of(position).map(|address| Ok(format.decode(memory.read(address, format.size())?))).transpose()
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
    /// The texel at column, row and layer of a level, unfiltered. Outside the texture it is all zero.
    pub fn fetch(&self, memory: &Memory, position: [i32; 3], level: u32) -> Result<Texel, Fault> {
        let Some(level) = self.levels.get(level as usize) else { return Ok([0; 4]) };
        Ok(level.read(memory, position)?.map_or([0; 4], |texel| self.swizzled(texel, level.surface.format)))
    }

    #[inline]
    fn swizzled(&self, texel: Texel, format: Format) -> Texel {
        self.swizzle.map(|select| select.pick(texel, format))
    }
}
