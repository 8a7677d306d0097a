//! The vertex commands, which feed the GP from memory and store its results.

use std::collections::HashMap;

use super::commands::{commands, draw_count};
use super::gp::{self, Program, Vectors};
use crate::Fault;
use crate::gpu::linkage::digest;
use crate::gpu::meter::{Meter, STEP_CYCLES};
use crate::machine::Memory;
use crate::machine::format::{Format, Numeric};

/// An array of attributes or of outputs.
struct Stream {
    address: u32,
    stride: u32,
    format: Format,
}

const POSITION_STREAM: u32 = 0x8020;
const POINT_SIZE_STREAM: u32 = 0x2021;

impl Stream {
    fn attribute(address: u32, word: u32) -> Result<Self, Fault> {
        let format = attribute_format((word & 3) as usize + 1, word >> 2 & 0x1ff)?;
        Ok(Self {
            address,
            stride: word >> 11,
            format,
        })
    }

    fn output(address: u32, word: u32) -> Result<Self, Fault> {
        let floats = |components| {
            Ok(Self {
                address,
                stride: word >> 11,
                format: attribute_format(components, 0)?,
            })
        };
        match word {
            POSITION_STREAM => floats(4),
            POINT_SIZE_STREAM => floats(1),
            _ => Self::attribute(address, word),
        }
    }

    fn element(&self, vertex: u32) -> u64 {
        u64::from(self.address) + u64::from(vertex) * u64::from(self.stride)
    }

    fn read(&self, memory: &Memory, vertex: u32) -> Result<[f32; 4], Fault> {
        let texel = self
            .format
            .decode(memory.read(self.element(vertex), self.format.size())?);
        Ok(self.format.to_floats(texel))
    }
}

fn attribute_format(components: usize, kind: u32) -> Result<Format, Fault> {
    use Numeric::*;
    let (numeric, width) = match kind {
        0x000 => (Float, 32),
        0x001 => (Sint, 32),
        0x002 => (Uint, 32),
        0x003 => (Float, 16),
        0x004 => (Sint, 16),
        0x005 => (Uint, 16),
        0x006 => (Sint, 8),
        0x007 => (Uint, 8),
        0x008 => (Snorm, 8),
        0x009 => (Unorm, 8),
        0x00a => (Snorm, 16),
        0x00b => (Unorm, 16),
        0x00d => (Snorm, 32),
        0x00e => (Unorm, 32),
        0x101 => (Fixed, 32),
        _ => {
            return Err(Fault::unsupported(format!(
                "the Mali attribute type {kind:#x}"
            )));
        }
    };
    Ok(Format::new(
        std::array::from_fn(|lane| if lane < components { width } else { 0 }),
        numeric,
    ))
}

/// The state of the vertex commands.
#[derive(Default)]
pub struct Shading {
    program: Option<Program>,
    uniforms: Vec<[f32; 4]>,
    /// Descriptors, as an address and a word.
    attributes: Vec<(u32, u32)>,
    outputs: Vec<(u32, u32)>,
    /// For the address of a draw's positions, that of its point sizes.
    pub point_sizes: HashMap<u32, u32>,
    /// Of every program that has been loaded.
    pub code_digest: u64,
    runs_shaders: bool,
}

impl Shading {
    pub fn new(runs_shaders: bool) -> Self {
        Self {
            runs_shaders,
            ..Self::default()
        }
    }

    pub fn execute(
        &mut self,
        memory: &mut Memory,
        value: u32,
        opcode: u32,
        cycle_limit: u64,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let size = (opcode >> 12 & 0xffff) as usize;
        match opcode >> 28 {
            0 if !self.runs_shaders => {}
            0 => self.shade(memory, draw_count(value, opcode), cycle_limit, meter)?,
            2 => {
                let count = (opcode >> 17 & 0x7ff).min(gp::VECTORS as u32);
                let table = commands(memory, value, value.saturating_add(count * 8))?;
                *(if opcode & 8 == 0 {
                    &mut self.attributes
                } else {
                    &mut self.outputs
                }) = table;
            }
            3 => {
                let words = memory.read_words(value.into(), size / 4)?;
                self.uniforms = words
                    .as_chunks()
                    .0
                    .iter()
                    .map(|row: &[u32; 4]| row.map(f32::from_bits))
                    .collect();
            }
            4 => {
                self.program = Some(Program::read(memory, value, size)?);
                self.code_digest = digest((self.code_digest, memory.read(value.into(), size)?));
            }
            // Counts that the other commands repeat, semaphores and flushes.
            1 | 5 | 6 => {}
            _ => {
                return Err(Fault::unsupported(format!(
                    "the Mali vertex command {opcode:#010x}"
                )));
            }
        }
        Ok(())
    }

    fn shade(
        &mut self,
        memory: &mut Memory,
        count: u32,
        cycle_limit: u64,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let program = self
            .program
            .as_ref()
            .ok_or_else(|| Fault::unsupported("a Mali draw with no vertex shader"))?;
        let decode_all = |table: &[(u32, u32)], decode: fn(u32, u32) -> Result<Stream, Fault>| {
            table
                .iter()
                .map(|&(address, word)| decode(address, word))
                .collect::<Result<Vec<_>, _>>()
        };
        let outputs = decode_all(&self.outputs, Stream::output)?;
        // With no vertex array, lima still declares one attribute and leaves its descriptor
        // unwritten.
        let used = self.attributes.len().min(program.attribute_count());
        let attributes = decode_all(&self.attributes[..used], Stream::attribute)?;
        for vertex in 0..count {
            let mut inputs = Vectors::default();
            for (input, stream) in inputs.iter_mut().zip(&attributes) {
                *input = stream.read(memory, vertex)?;
            }
            let (results, cycles) = program.run(&inputs, &self.uniforms, cycle_limit)?;
            meter.spend(STEP_CYCLES + cycles)?;
            for (result, stream) in results.iter().zip(&outputs) {
                stream.format.encode(
                    result.map(f32::to_bits),
                    memory.write(stream.element(vertex), stream.format.size())?,
                );
            }
        }
        let address_of = |kind| {
            self.outputs
                .iter()
                .find(|&&(_, word)| word == kind)
                .map(|&(address, _)| address)
        };
        self.point_sizes
            .extend(address_of(POSITION_STREAM).zip(address_of(POINT_SIZE_STREAM)));
        Ok(())
    }
}
