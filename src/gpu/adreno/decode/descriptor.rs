//! The tables that hold a stage's descriptors, and the descriptors of buffers.

use std::array;

use super::sampler::sampler;
use super::texture::texture;
use crate::gpu::adreno::stream::{Bits, Registers, join, reg};
use crate::ir3::exec::Descriptor;
use crate::machine::surface::Surface;
use crate::machine::texture::{Sampler, Texture, Wrap};
use crate::machine::{Buffer, Memory};
use crate::{Fault, Stage};

const BINDLESS_SETS: usize = 8;
/// Bytes from one texture or image descriptor to the next, and between any two bindless ones.
const SLOT_SIZE: u64 = 64;
const SAMPLER_SIZE: u64 = 16;

/// Where one stage's descriptors lie.
#[derive(Clone, Debug)]
pub struct Tables {
    generation: u8,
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
            generation: registers.generation(),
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
            return texture(self.generation, Default::default());
        }
        texture(
            self.generation,
            self.words(memory, self.textures, SLOT_SIZE, at)?,
        )
    }

    pub fn image(&self, memory: &Memory, at: Descriptor) -> Result<Texture, Fault> {
        texture(
            self.generation,
            self.words(memory, self.images, SLOT_SIZE, at)?,
        )
    }

    pub fn sampler(&self, memory: &Memory, at: Descriptor) -> Result<Sampler, Fault> {
        if at.set.is_none() && at.index >= self.sampler_count {
            return Ok(Sampler::default());
        }
        let words = self.words(memory, self.samplers, SAMPLER_SIZE, at)?;
        let mut sampler = sampler(self.generation, words)?;
        if sampler.wrap.contains(&Wrap::ClampToBorder) && !sampler.border_fits_format {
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
