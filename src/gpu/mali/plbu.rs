//! The commands of the polygon list builder (PLBU), which note each draw for the fragment job.

use std::collections::HashMap;

use byteorder::{ByteOrder, LittleEndian};

use super::bits::Words;
use super::commands::draw_count;
use crate::Fault;
use crate::gpu::meter::{Meter, STEP_CYCLES};
use crate::gpu::raster::{Rect, Topology};
use crate::machine::Memory;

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

pub const PLBU_END: u32 = 0x5000_0000;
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
pub struct Plbu {
    setup: Setup,
    indices: u32,
    index_size: Option<usize>,
    has_fixed_size: bool,
    point_sizes: HashMap<u32, u32>,
    pub draws: Vec<Draw>,
}

impl Plbu {
    pub fn new(point_sizes: HashMap<u32, u32>) -> Self {
        Self {
            point_sizes,
            ..Self::default()
        }
    }

    pub fn execute(
        &mut self,
        memory: &Memory,
        value: u32,
        opcode: u32,
        meter: &mut Meter,
    ) -> Result<(), Fault> {
        let fields = Words([value, opcode]);
        match (opcode >> 28, opcode) {
            (0, _) => {
                meter.spend(STEP_CYCLES * (1 + u64::from(draw_count(value, opcode))))?;
                self.draw(memory, value, opcode)?;
            }
            (_, INDICES) => self.indices = value,
            (_, INDEXED_POSITIONS) => self.setup.positions = value,
            (_, PRIMITIVE_SETUP) => {
                self.index_size = Some(1 << fields.field(0, 10, 2));
                self.has_fixed_size = fields.flag(0, 12);
                self.setup.culls_clockwise = fields.flag(0, 17);
                self.setup.culls_counter_clockwise = fields.flag(0, 18);
            }
            (_, FIXED_SIZE) => self.setup.size = f32::from_bits(value),
            (_, DEPTH_NEAR) => self.setup.depth_range[0] = f32::from_bits(value),
            (_, DEPTH_FAR) => self.setup.depth_range[1] = f32::from_bits(value),
            (7, _) => {
                let x = fields.field(0, 30, 15)..fields.field(1, 13, 15) + 1;
                self.setup.scissor = Some(Rect {
                    x,
                    y: fields.field(0, 0, 15)..fields.field(0, 15, 15) + 1,
                });
            }
            (8, _) => {
                self.setup.render_state = value;
                self.setup.positions = opcode << 4;
            }
            // The vertex commands name the point sizes too, and lima folds the viewport into the
            // scissor. The rest is the layout of the polygon lists, and semaphores.
            (_, INDEXED_POINT_SIZES | VIEWPORT_BOTTOM..=UNKNOWN_ZERO | BLOCK_STEP)
            | (2 | 3 | 6, _) => {}
            _ => {
                return Err(Fault::unsupported(format!(
                    "the Mali PLBU command {opcode:#010x}"
                )));
            }
        }
        Ok(())
    }

    fn draw(&mut self, memory: &Memory, value: u32, opcode: u32) -> Result<(), Fault> {
        use Topology::*;
        const GL_MODES: [Topology; 7] = [
            Points,
            Lines,
            LineLoop,
            LineStrip,
            Triangles,
            TriangleStrip,
            TriangleFan,
        ];
        let mode = match opcode as usize >> 16 & 0x1f {
            15 => Mode::Rectangle,
            code => Mode::Gl(
                *GL_MODES
                    .get(code)
                    .ok_or_else(|| Fault::unsupported(format!("the Mali draw mode {code}")))?,
            ),
        };
        let count = draw_count(value, opcode);
        let start = value & 0xff_ffff;
        let is_indexed = opcode >> 21 & 1 != 0;
        let slots = if is_indexed {
            let size = self
                .index_size
                .ok_or_else(|| Fault::unsupported("a Mali draw whose indices have no size"))?;
            let indices = memory
                .read(self.indices.into(), count as usize * size)?
                .chunks_exact(size);
            indices
                .map(|bytes| (LittleEndian::read_uint(bytes, size) as u32).wrapping_sub(start))
                .collect()
        } else {
            // This also bounds what the list takes, whatever the count says.
            memory.read(self.setup.positions.into(), count as usize * 16)?;
            (0..count).collect()
        };
        let point_sizes = self
            .point_sizes
            .get(&self.setup.positions)
            .copied()
            .filter(|_| !self.has_fixed_size);
        self.draws.push(Draw {
            setup: Setup {
                point_sizes,
                ..self.setup.clone()
            },
            mode,
            slots,
        });
        Ok(())
    }
}
