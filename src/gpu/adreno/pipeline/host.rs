//! What the shader core sees of the rest of the GPU.

use super::inputs::CENTER;
use super::sampling;
use super::varyings::Varyings;
use crate::Fault;
use crate::gpu::adreno::state::Bindings;
use crate::gpu::meter::{Meter, STEP_CYCLES};
use crate::ir3::exec::{Descriptor, Host, Location, TextureOp, TextureQuery, TextureRequest};
use crate::ir3::semantics::lanes::{LaneMask, Lanes};
use crate::machine::format::Format;
use crate::machine::observer::{Invocation, Observer};
use crate::machine::surface::Layout;
use crate::machine::texture::Dimensions;
use crate::machine::{Buffer, Memory};
use crate::trace::Trace;

/// Where the kernel maps the always-on counter, which `clockARB` reads.
const COUNTER_ADDRESS: u64 = 0x1_ffff_ffff_f000;

/// What every stage of a job reaches.
pub struct Bus<'a> {
    pub memory: &'a mut Memory,
    pub meter: &'a mut Meter,
    pub trace: Option<&'a mut Trace>,
}

impl Bus<'_> {
    /// Tells any trace what the lanes of the coming wave work on.
    pub fn announce_wave(&mut self, invocation: impl Fn(usize) -> Option<Invocation>) {
        if let Some(trace) = &mut self.trace {
            Observer::<Location>::launch(*trace, 0, &invocation);
        }
    }
}

/// The host of one shader.
pub struct StageHost<'a> {
    memory: &'a mut Memory,
    meter: &'a mut Meter,
    trace: Option<&'a mut Trace>,
    bindings: &'a mut Bindings,
    varyings: Option<&'a Varyings<'a>>,
}

impl<'a> StageHost<'a> {
    /// The host of any shader but a fragment shader.
    pub fn new(bus: &'a mut Bus<'_>, bindings: &'a mut Bindings) -> Self {
        Self {
            memory: bus.memory,
            meter: bus.meter,
            trace: bus.trace.as_deref_mut(),
            bindings,
            varyings: None,
        }
    }

    pub(super) fn with_varyings(self, varyings: &'a Varyings<'a>) -> Self {
        Self {
            varyings: Some(varyings),
            ..self
        }
    }

    fn varyings(&self) -> Result<&Varyings<'_>, Fault> {
        self.varyings
            .ok_or_else(|| Fault::unsupported("a varying fetch outside a fragment shader"))
    }

    /// The address and format of an image's texel; `None` outside the image.
    fn image_texel(
        &mut self,
        descriptor: Descriptor,
        [x, y, z]: [u32; 3],
    ) -> Result<Option<(u64, Format)>, Fault> {
        let image = self.bindings.image(self.memory, descriptor)?;
        let position = if image.dimensions == Dimensions::D1 {
            [x, 0, y]
        } else {
            [x, y, z]
        };
        let Some(level) = image.levels.first() else {
            return Ok(None);
        };
        if level.surface.layout != Layout::Linear {
            return Err(Fault::unsupported("a multisampled or compressed image"));
        }
        Ok(level
            .address_of(position.map(|coordinate| coordinate as i32))
            .map(|address| (address, level.surface.format)))
    }
}

impl Host for StageHost<'_> {
    fn memory(&mut self) -> &mut Memory {
        self.memory
    }

    fn observer(&mut self) -> Option<&mut dyn Observer<Location>> {
        self.trace.as_deref_mut().map(|trace| trace as _)
    }

    fn note_wave(&mut self, cycles: u64) -> Result<(), Fault> {
        self.meter.spend(STEP_CYCLES + cycles)
    }

    fn mapped_word(&mut self, address: u64) -> Option<u32> {
        let shift = [0, 4]
            .contains(&address.checked_sub(COUNTER_ADDRESS)?)
            .then_some(8 * (address % 8))?;
        Some((self.meter.read() >> shift) as u32)
    }

    fn uniform_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault> {
        self.bindings.uniform_buffer(self.memory, descriptor)
    }

    fn storage_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault> {
        self.bindings.storage_buffer(self.memory, descriptor)
    }

    fn image_size(&mut self, descriptor: Descriptor) -> Result<[u32; 3], Fault> {
        if let Some(buffer) = self.bindings.bare_storage_buffer(descriptor) {
            return Ok([(buffer.size / 4) as u32, 1, 1]);
        }
        let image = self.bindings.image(self.memory, descriptor)?;
        let [width, height, layers] = image.levels.first().map_or([0; 3], |level| level.size());
        Ok(if image.dimensions == Dimensions::D1 {
            [width, layers, height]
        } else {
            [width, height, layers]
        })
    }

    fn image_load(&mut self, descriptor: Descriptor, at: [u32; 3]) -> Result<[u32; 4], Fault> {
        let Some((address, format)) = self.image_texel(descriptor, at)? else {
            return Ok([0; 4]);
        };
        Ok(format.decode(self.memory.read(address, format.size())?))
    }

    fn image_components(&mut self, descriptor: Descriptor) -> Result<u8, Fault> {
        let level = self.bindings.image(self.memory, descriptor)?.levels.first();
        Ok(level.map_or(0, |level| level.surface.format.component_mask()))
    }

    fn image_store(
        &mut self,
        descriptor: Descriptor,
        at: [u32; 3],
        texel: [u32; 4],
    ) -> Result<(), Fault> {
        if let Some((address, format)) = self.image_texel(descriptor, at)? {
            format.encode(texel, self.memory.write(address, format.size())?);
        }
        Ok(())
    }

    fn image_address(
        &mut self,
        descriptor: Descriptor,
        at: [u32; 3],
    ) -> Result<Option<u64>, Fault> {
        Ok(self
            .image_texel(descriptor, at)?
            .map(|(address, _)| address))
    }

    fn texture(
        &mut self,
        request: &TextureRequest<'_>,
        result: &mut [Lanes; 4],
    ) -> Result<(), Fault> {
        if let TextureOp::Fetch { level, sample } = request.op {
            return sampling::fetch(
                self.memory,
                self.bindings.texture(self.memory, request.texture)?,
                request,
                [level, sample],
                result,
            );
        }
        let sampler = self.bindings.sampler(self.memory, request.sampler)?;
        sampling::sample(
            self.memory,
            self.bindings.texture(self.memory, request.texture)?,
            sampler,
            request,
            result,
        )
    }

    fn texture_query(
        &mut self,
        descriptor: Descriptor,
        query: TextureQuery,
    ) -> Result<[u32; 4], Fault> {
        let positions = self.varyings.map_or(&[CENTER][..], |varyings| {
            &varyings.fragments.face.multisample.positions
        });
        let mut texture = || self.bindings.texture(self.memory, descriptor).cloned();
        Ok(match query {
            TextureQuery::Size(level) => sampling::size(&texture()?, level),
            TextureQuery::Elements => sampling::size(&texture()?, 0),
            TextureQuery::Info => {
                let levels = texture()?.levels;
                [
                    0,
                    0,
                    levels.len() as u32,
                    levels.first().map_or(0, |level| level.surface.samples()),
                ]
            }
            TextureQuery::SamplePosition(sample) => {
                let [x, y] = positions[sample as usize % positions.len()];
                [x - CENTER[0], y - CENTER[1], 0.0, 0.0].map(|offset| (offset as f32).to_bits())
            }
            TextureQuery::TargetInfo => [0, 0, 0, positions.len() as u32],
        })
    }

    fn interpolate(
        &mut self,
        location: u32,
        ij: [&[u32]; 2],
        result: &mut [u32],
    ) -> Result<LaneMask, Fault> {
        Ok(self.varyings()?.fetch(location, Some(ij), result))
    }

    fn flat(&mut self, location: u32, result: &mut [u32]) -> Result<LaneMask, Fault> {
        Ok(self.varyings()?.fetch(location, None, result))
    }
}
