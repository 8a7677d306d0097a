//! The GPU around a listing that runs on its own: the buffers that its `@` lines declare.
//!
//! A listing has no primitive and no texture, so fixed stand-ins take their place. They let any
//! vertex or fragment shader run for its hazards and cycles, with values that a test can predict.

use super::host::{Descriptor, Host, TextureOp, TextureQuery, TextureRequest};
use super::operands::Location;
use crate::Fault;
use crate::ir3::semantics::float;
use crate::ir3::semantics::lanes::{LaneMask, Lanes, lanes_of};
use crate::ir3::{self, Directives};
use crate::machine::observer::Observer;
use crate::machine::{Buffer, Memory};

/// Buffers start at multiples of this address, and are no larger.
const BUFFER_STRIDE: u64 = 4 * ir3::Buffer::MAX_WORDS as u64;
/// The width, height, depth and layers of the stand-in texture, which has a full set of levels.
const TEXTURE_SIZE: [u32; 4] = [64, 32, 16, 8];
/// Images are buffers, in rows and layers of this many one-component texels.
const IMAGE_SIDE: u32 = 4;

/// The GPU around a listing.
pub(super) struct Bench<'a> {
    observer: Option<&'a mut dyn Observer<Location>>,
    pub memory: Memory,
    pub buffers: Vec<Buffer>,
    pub ubos: Vec<Buffer>,
}

impl<'a> Bench<'a> {
    pub fn new(
        directives: &Directives,
        observer: Option<&'a mut dyn Observer<Location>>,
    ) -> Result<Self, Fault> {
        let mut memory = Memory::private()
            .map_err(|error| Fault::unsupported(format!("mapping GPU memory: {error}")))?;
        let declared = || directives.buffers.iter().chain(&directives.ubos);
        let place = |(declared, index): (&ir3::Buffer, u64)| Buffer {
            address: index * BUFFER_STRIDE,
            size: 4 * u64::from(declared.words),
        };
        let mut buffers: Vec<_> = declared().zip(1..).map(place).collect();
        if buffers.iter().any(|buffer| buffer.size > BUFFER_STRIDE) {
            return Err(Fault::unsupported(format!(
                "a buffer of more than {BUFFER_STRIDE} bytes"
            )));
        }
        memory.set_buffers(&buffers);
        for (declared, buffer) in declared().zip(&buffers) {
            for (address, &word) in (buffer.address..buffer.address + buffer.size)
                .step_by(4)
                .zip(&declared.initial)
            {
                memory.write_u32(address, word)?;
            }
        }
        let ubos = buffers.split_off(directives.buffers.len());
        Ok(Self {
            observer,
            memory,
            buffers,
            ubos,
        })
    }
}

/// A descriptor that no directive declares is an empty buffer.
fn declared(buffers: &[Buffer], descriptor: Descriptor) -> Buffer {
    buffers
        .get(descriptor.index as usize)
        .copied()
        .unwrap_or(Buffer {
            address: 0,
            size: 0,
        })
}

impl Host for Bench<'_> {
    fn observer(&mut self) -> Option<&mut dyn Observer<Location>> {
        match &mut self.observer {
            Some(observer) => Some(&mut **observer),
            None => None,
        }
    }

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn uniform_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault> {
        Ok(declared(&self.ubos, descriptor))
    }

    fn storage_buffer(&mut self, descriptor: Descriptor) -> Result<Buffer, Fault> {
        Ok(declared(&self.buffers, descriptor))
    }

    fn image_size(&mut self, descriptor: Descriptor) -> Result<[u32; 3], Fault> {
        Ok([(declared(&self.buffers, descriptor).size / 4) as u32, 1, 1])
    }

    fn image_load(&mut self, descriptor: Descriptor, at: [u32; 3]) -> Result<[u32; 4], Fault> {
        let texel = match self.image_address(descriptor, at)? {
            Some(address) => self.memory.read_u32(address),
            None => Ok(0),
        }?;
        Ok([texel, 0, 0, 0])
    }

    fn image_components(&mut self, _: Descriptor) -> Result<u8, Fault> {
        Ok(1)
    }

    fn image_store(
        &mut self,
        descriptor: Descriptor,
        at: [u32; 3],
        texel: [u32; 4],
    ) -> Result<(), Fault> {
        match self.image_address(descriptor, at)? {
            Some(address) => self.memory.write_u32(address, texel[0]),
            None => Ok(()),
        }
    }

    fn image_address(
        &mut self,
        descriptor: Descriptor,
        at: [u32; 3],
    ) -> Result<Option<u64>, Fault> {
        let buffer = declared(&self.buffers, descriptor);
        let offset = 4 * at.iter().rev().fold(0, |index, &axis| {
            index * u64::from(IMAGE_SIDE) + u64::from(axis)
        });
        Ok((offset < buffer.size).then_some(buffer.address + offset))
    }

    /// The stand-in texture echoes its request: the coordinates plus their offsets, then the third
    /// coordinate, layer or reference, then whatever selects the level.
    fn texture(
        &mut self,
        request: &TextureRequest<'_>,
        result: &mut [Lanes; 4],
    ) -> Result<(), Fault> {
        let last = match request.op {
            TextureOp::Sample { bias: level }
            | TextureOp::Fetch {
                level,
                sample: None,
            } => level.or(request.min_level),
            TextureOp::Fetch { sample, .. } => sample,
            TextureOp::SampleLevel(level) => Some(level),
            TextureOp::SampleGradients { ddy, .. } => Some(ddy[0]),
            TextureOp::Gather(_) | TextureOp::Level => None,
        };
        let third = request.reference.or(request.layer).or(request.r);
        for lane in lanes_of(request.lanes) {
            for (axis, coordinates) in request.st.iter().enumerate() {
                let offset = request.offsets.map_or(0, |offsets| offsets[axis][lane]);
                result[axis][lane] = coordinates[lane].wrapping_add(offset);
            }
            result[2][lane] = third.map_or(request.texture.index, |values| values[lane]);
            result[3][lane] = match (last, request.op) {
                (Some(values), _) => values[lane],
                (None, TextureOp::Gather(component)) => component as u32,
                (None, _) => request.sampler.index,
            };
        }
        Ok(())
    }

    fn texture_query(&mut self, _: Descriptor, query: TextureQuery) -> Result<[u32; 4], Fault> {
        let [width, height, depth, layers] = TEXTURE_SIZE;
        Ok(match query {
            TextureQuery::Size(level) => {
                let [width, height, depth] =
                    [width, height, depth].map(|size| size.checked_shr(level).unwrap_or(0).max(1));
                [width, height, depth, layers]
            }
            TextureQuery::Elements => [width, 0, 0, 0],
            TextureQuery::Info => [0, 0, width.ilog2() + 1, 1],
            TextureQuery::SamplePosition(_) => [0; 4],
            TextureQuery::TargetInfo => [0, 0, 0, 1],
        })
    }

    /// The stand-in varying at location n is n + i + 2j.
    fn interpolate(
        &mut self,
        location: u32,
        [i, j]: [&[u32]; 2],
        result: &mut [u32],
    ) -> Result<LaneMask, Fault> {
        for (value, (&i, &j)) in result.iter_mut().zip(i.iter().zip(j)) {
            *value = float::result(location as f32 + f32::from_bits(i) + 2.0 * f32::from_bits(j));
        }
        Ok(0)
    }

    fn flat(&mut self, location: u32, result: &mut [u32]) -> Result<LaneMask, Fault> {
        result.fill((location as f32).to_bits());
        Ok(0)
    }
}
