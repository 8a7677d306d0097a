//! The geometry job's two command lists: the vertex shader's, and the polygon list builder's (PLBU).
//!
//! A command is a value word and then an opcode word. All vertex commands run before all others, which
//! is what the semaphores between the lists ensure, so those are skipped.

use std::collections::HashMap;

use super::bits::Words;
use super::gp::{self, Program, Vectors};
use crate::Fault;
use crate::gpu::Memory;
use crate::gpu::format::{Format, Numeric};
use crate::gpu::raster::{Rect, Topology};

/// How a draw's vertices form primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Gl(Topology),
    /// Three corners of a rectangle. Only reloads and blits use it.
    Rectangle,
}

/// The state of the PLBU.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub render_state: u32,
    /// The address of the positions, sixteen bytes for each vertex.
    pub positions: u32,
    pub scissor: Option<Rect>,
    pub depth_range: [f32; 2],
    pub culls_clockwise: bool,
    pub culls_counter_clockwise: bool,
    /// The width of lines, and the size of points if they have none of their own.
    pub size: f32,
    /// The address of the points' own sizes, four bytes for each vertex.
    pub point_sizes: Option<u32>,
}

/// A draw that waits for the fragment job.
#[derive(Clone, Debug)]
pub struct Draw {
    pub setup: Setup,
    pub mode: Mode,
    /// Where each of its vertices lies among the shaded ones.
    pub slots: Vec<u32>,
}

pub fn run_geometry_job(memory: &mut Memory, frame: &[u32], cycle_limit: u64) -> Result<Vec<Draw>, Fault> {
    let &[vertex_start, vertex_end, plbu_start, plbu_end, ..] = frame else {
        return Err(Fault::unsupported(format!("a GP frame of {} words", frame.len())));
    };
    let mut shading = Shading::default();
    for (value, opcode) in commands(memory, vertex_start, vertex_end)? {
        shading.execute(memory, value, opcode, cycle_limit)?;
    }
    let mut plbu = Plbu { point_sizes: shading.point_sizes, ..Plbu::default() };
    for (value, opcode) in commands(memory, plbu_start, plbu_end)? {
        if opcode == PLBU_END {
            break;
        }
        plbu.execute(memory, value, opcode)?;
    }
    Ok(plbu.draws)
}

fn commands(memory: &Memory, start: u32, end: u32) -> Result<Vec<(u32, u32)>, Fault> {
    let words = memory.read_words(start.into(), end.saturating_sub(start) as usize / 4)?;
    Ok(words.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect())
}

/// Both lists spread a draw's count over their two words.
fn draw_count(value: u32, opcode: u32) -> u32 {
    value >> 24 | (opcode & 0xffff) << 8
}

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
        Ok(Self { address, stride: word >> 11, format })
    }

    fn output(address: u32, word: u32) -> Result<Self, Fault> {
        let floats = |components| Ok(Self { address, stride: word >> 11, format: attribute_format(components, 0)? });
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
        let texel = self.format.decode(memory.read(self.element(vertex), self.format.size())?);
        Ok(texel.map(|bits| match self.format.numeric() {
            Numeric::Uint => bits as f32,
            Numeric::Sint => bits as i32 as f32,
            _ => f32::from_bits(bits),
        }))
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
        _ => return Err(Fault::unsupported(format!("the Mali attribute type {kind:#x}"))),
    };
    Ok(Format::new(std::array::from_fn(|lane| if lane < components { width } else { 0 }), numeric))
}

/// The state of the vertex commands.
#[derive(Default)]
struct Shading {
    program: Option<Program>,
    uniforms: Vec<[f32; 4]>,
    /// Descriptors, as an address and a word.
    attributes: Vec<(u32, u32)>,
    outputs: Vec<(u32, u32)>,
    /// For the address of a draw's positions, that of its point sizes.
    point_sizes: HashMap<u32, u32>,
}

impl Shading {
    fn execute(&mut self, memory: &mut Memory, value: u32, opcode: u32, cycle_limit: u64) -> Result<(), Fault> {
        let size = (opcode >> 12 & 0xffff) as usize;
        match opcode >> 28 {
            0 => self.shade(memory, draw_count(value, opcode), cycle_limit)?,
            2 => {
                let count = (opcode >> 17 & 0x7ff).min(gp::VECTORS as u32);
                let table = commands(memory, value, value.saturating_add(count * 8))?;
                *(if opcode & 8 == 0 { &mut self.attributes } else { &mut self.outputs }) = table;
            }
            3 => {
                let words = memory.read_words(value.into(), size / 4)?;
                self.uniforms = words.as_chunks().0.iter().map(|row: &[u32; 4]| row.map(f32::from_bits)).collect();
            }
            4 => self.program = Some(Program::read(memory, value, size)?),
            // Counts that the other commands repeat, semaphores and flushes.
            1 | 5 | 6 => {}
            _ => return Err(Fault::unsupported(format!("the Mali vertex command {opcode:#010x}"))),
        }
        Ok(())
    }

    fn shade(&mut self, memory: &mut Memory, count: u32, cycle_limit: u64) -> Result<(), Fault> {
        let program = self.program.as_ref().ok_or_else(|| Fault::unsupported("a Mali draw with no vertex shader"))?;
        let decode_all = |table: &[(u32, u32)], decode: fn(u32, u32) -> Result<Stream, Fault>| {
            table.iter().map(|&(address, word)| decode(address, word)).collect::<Result<Vec<_>, _>>()
        };
        let outputs = decode_all(&self.outputs, Stream::output)?;
        // With no vertex array, lima still declares one attribute and leaves its descriptor unwritten.
        let used = self.attributes.len().min(program.attribute_count());
        let attributes = decode_all(&self.attributes[..used], Stream::attribute)?;
        for vertex in 0..count {
            let mut inputs = Vectors::default();
            for (input, stream) in inputs.iter_mut().zip(&attributes) {
                *input = stream.read(memory, vertex)?;
            }
            for (result, stream) in program.run(&inputs, &self.uniforms, cycle_limit)?.iter().zip(&outputs) {
                stream
                    .format
                    .encode(result.map(f32::to_bits), memory.write(stream.element(vertex), stream.format.size())?);
            }
        }
        let address_of = |kind| self.outputs.iter().find(|&&(_, word)| word == kind).map(|&(address, _)| address);
        self.point_sizes.extend(address_of(POSITION_STREAM).zip(address_of(POINT_SIZE_STREAM)));
        Ok(())
    }
}

const PLBU_END: u32 = 0x5000_0000;
const INDEXED_POSITIONS: u32 = 0x1000_0100;
const INDICES: u32 = 0x1000_0101;
const INDEXED_POINT_SIZES: u32 = 0x1000_0102;
const VIEWPORT_BOTTOM: u32 = 0x1000_0105;
const UNKNOWN_ZERO: u32 = 0x1000_010a;
const PRIMITIVE_SETUP: u32 = 0x1000_010b;
const BLOCK_STEP: u32 = 0x1000_010c;
const FIXED_SIZE: u32 = 0x1000_010d;
const DEPTH_NEAR: u32 = 0x1000_010e;
const DEPTH_FAR: u32 = 0x1000_010f;

#[derive(Default)]
struct Plbu {
    setup: Setup,
    indices: u32,
    index_size: usize,
    has_fixed_size: bool,
    point_sizes: HashMap<u32, u32>,
    draws: Vec<Draw>,
}

impl Plbu {
    fn execute(&mut self, memory: &Memory, value: u32, opcode: u32) -> Result<(), Fault> {
        let fields = Words([value, opcode]);
        match (opcode >> 28, opcode) {
            (0, _) => self.draw(memory, value, opcode)?,
            (_, INDICES) => self.indices = value,
            (_, INDEXED_POSITIONS) => self.setup.positions = value,
            (_, PRIMITIVE_SETUP) => {
                self.index_size = 1 << fields.field(0, 10, 2);
                self.has_fixed_size = fields.flag(0, 12);
                self.setup.culls_clockwise = fields.flag(0, 17);
                self.setup.culls_counter_clockwise = fields.flag(0, 18);
            }
            (_, FIXED_SIZE) => self.setup.size = f32::from_bits(value),
            (_, DEPTH_NEAR) => self.setup.depth_range[0] = f32::from_bits(value),
            (_, DEPTH_FAR) => self.setup.depth_range[1] = f32::from_bits(value),
            (7, _) => {
                let x = fields.field(0, 30, 15)..fields.field(1, 13, 15) + 1;
                self.setup.scissor = Some(Rect { x, y: fields.field(0, 0, 15)..fields.field(0, 15, 15) + 1 });
            }
            (8, _) => (self.setup.render_state, self.setup.positions) = (value, opcode << 4),
            // The vertex commands name the point sizes too, and lima folds the viewport into the scissor.
            // The rest is the layout of the polygon lists, and semaphores.
            (_, INDEXED_POINT_SIZES | VIEWPORT_BOTTOM..=UNKNOWN_ZERO | BLOCK_STEP) | (2 | 3 | 6, _) => {}
            _ => return Err(Fault::unsupported(format!("the Mali PLBU command {opcode:#010x}"))),
        }
        Ok(())
    }

    fn draw(&mut self, memory: &Memory, value: u32, opcode: u32) -> Result<(), Fault> {
        use Topology::*;
        const GL_MODES: [Topology; 7] = [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan];
        let mode = match opcode as usize >> 16 & 0x1f {
            15 => Mode::Rectangle,
            code => {
                Mode::Gl(*GL_MODES.get(code).ok_or_else(|| Fault::unsupported(format!("the Mali draw mode {code}")))?)
            }
        };
        let (count, start, is_indexed) = (draw_count(value, opcode), value & 0xff_ffff, opcode >> 21 & 1 != 0);
        let slots = if is_indexed {
            let indices = memory.read(self.indices.into(), count as usize * self.index_size)?;
            let index = |bytes: &[u8]| bytes.iter().rev().fold(0, |index: u32, &byte| index << 8 | u32::from(byte));
            indices.chunks_exact(self.index_size.max(1)).map(|bytes| index(bytes).wrapping_sub(start)).collect()
        } else {
            // This also bounds what the list takes, whatever the count says.
            memory.read(self.setup.positions.into(), count as usize * 16)?;
            (0..count).collect()
        };
        let point_sizes = self.point_sizes.get(&self.setup.positions).copied().filter(|_| !self.has_fixed_size);
        self.draws.push(Draw { setup: Setup { point_sizes, ..self.setup.clone() }, mode, slots });
        Ok(())
    }
}
