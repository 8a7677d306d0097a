//! The depth and stencil tests of a wave's fragments.

use super::fragment::Fragments;
use super::inputs::values_at;
use crate::Fault;
use crate::gpu::adreno::state::DepthStencil;
use crate::gpu::depth::quantised;
use crate::ir3::semantics::lanes::{Lanes, lanes_of};
use crate::machine::Memory;
use crate::machine::surface::Surface;

impl Fragments<'_> {
    /// Drops the samples that fail, and updates the buffers. A shader may give depths and
    /// references.
    pub fn test_depth_and_stencil(
        &mut self,
        memory: &mut Memory,
        state: &DepthStencil,
        depths: Option<Lanes>,
        references: Option<Lanes>,
    ) -> Result<(), Fault> {
        let face = self.face;
        let mut test = if face.front { state.front } else { state.back };
        for (sample, &position) in face.multisample.positions.iter().enumerate() {
            let depths = depths.unwrap_or_else(|| {
                values_at(&self.places(position), |at| [face.primitive.depth(at)])[0]
            });
            let [depth_buffer, stencil_buffer] = [state.depth, state.stencil]
                .map(|layers| Some(layers?.layer(face.layer).sample(sample as u32)));
            for lane in lanes_of(self.passing[sample]) {
                let at = self.quads[lane / 4].pixel(lane % 4);
                let mut pixel = DepthStencilPixel::read(
                    memory,
                    depth_buffer.as_ref(),
                    stencil_buffer.as_ref(),
                    at,
                )?;
                if let (Some(stencil), Some(references)) = (&mut test.stencil, &references) {
                    stencil.reference = references[lane] as u8;
                }
                let depth = f32::from_bits(depths[lane]);
                let depth = pixel.rounded(
                    face.view
                        .depth_clamp
                        .map_or(depth, |[least, most]| depth.max(least).min(most)),
                );
                let bounds = state
                    .bounds
                    .map(|bounds| bounds.map(|bound| pixel.rounded(bound)));
                let in_bounds =
                    bounds.is_none_or(|[least, most]| (least..=most).contains(&pixel.depth));
                if !(in_bounds && test.apply(depth, &mut pixel.depth, &mut pixel.stencil)) {
                    self.passing[sample] &= !(1 << lane);
                }
                pixel.write(memory)?;
            }
        }
        Ok(())
    }
}

/// The depth and stencil of one pixel, from one buffer or from two.
struct DepthStencilPixel {
    /// The stored integer or float, both of which an `f32` holds exactly.
    depth: f32,
    stencil: u8,
    /// The address and the width in bits.
    depth_place: Option<(u64, u8)>,
    stencil_address: Option<u64>,
}

impl DepthStencilPixel {
    const FLOAT_WIDTH: u8 = 32;

    fn read(
        memory: &Memory,
        depth: Option<&Surface>,
        stencil: Option<&Surface>,
        [x, y]: [u32; 2],
    ) -> Result<Self, Fault> {
        let depth_place =
            depth.map(|surface| (surface.address_of(x, y), surface.format.widths()[0]));
        let packed_stencil = depth
            .filter(|surface| surface.format.widths()[1] != 0)
            .map(|surface| surface.address_of(x, y).wrapping_add(3));
        let stencil_address = stencil
            .map(|surface| surface.address_of(x, y))
            .or(packed_stencil);
        let mut pixel = Self {
            depth: 0.0,
            stencil: 0,
            depth_place,
            stencil_address,
        };
        if let Some((address, width)) = depth_place {
            let bytes = memory.read(address, usize::from(width / 8))?;
            let bits = bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            pixel.depth = if width == Self::FLOAT_WIDTH {
                f32::from_bits(bits)
            } else {
                bits as f32
            };
        }
        if let Some(address) = stencil_address {
            pixel.stencil = memory.read(address, 1)?[0];
        }
        Ok(pixel)
    }

    /// A depth as the buffer would hold it.
    fn rounded(&self, depth: f32) -> f32 {
        match self.depth_place {
            Some((_, width)) if width < Self::FLOAT_WIDTH => {
                quantised(depth, (1 << width) - 1) as f32
            }
            _ => depth,
        }
    }

    fn write(&self, memory: &mut Memory) -> Result<(), Fault> {
        if let Some((address, width)) = self.depth_place {
            let bits = if width == Self::FLOAT_WIDTH {
                self.depth.to_bits()
            } else {
                self.depth as u32
            };
            let size = usize::from(width / 8);
            memory
                .write(address, size)?
                .copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        if let Some(address) = self.stencil_address {
            memory.write(address, 1)?[0] = self.stencil;
        }
        Ok(())
    }
}
