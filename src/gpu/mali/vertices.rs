//! Replaying a draw in the fragment job: from shaded vertices in memory to primitives.

use super::frame::Frame;
use super::plbu::{Draw, Mode};
use super::programs::{self, Programs};
use super::render::{Corner, Pass};
use super::state::{RenderState, VaryingLayout};
use super::tile_buffer::{DEPTH_MAX, TileBuffer};
use crate::Fault;
use crate::gpu::Instruments;
use crate::gpu::meter::{Meter, SET_UP_CYCLES, STEP_CYCLES};
use crate::gpu::raster::{self, Primitive, Provoking, Rect, Shape, Topology, Vertex};
use crate::machine::Memory;
use crate::pp::Interface;
use crate::pp::exec::{Binding, Core, Program, Record, Resources, THREADS};

/// What runs the fragment shaders of a job, with the cycles that it may still spend.
pub struct Processor<'a> {
    pub core: &'a mut Core,
    pub programs: &'a mut Programs,
    pub meter: &'a mut Meter,
    pub instruments: &'a mut Instruments,
    /// A digest of the geometry job's vertex code.
    pub vertex_code: u64,
}

pub fn replay(
    draw: &Draw,
    frame: &Frame,
    memory: &Memory,
    buffer: &mut TileBuffer,
    processor: Processor<'_>,
) -> Result<(), Fault> {
    let Processor {
        core,
        programs,
        meter,
        instruments,
        vertex_code,
    } = processor;
    meter.spend(SET_UP_CYCLES + STEP_CYCLES * draw.slots.len() as u64)?;
    let state = RenderState::read(memory, draw.setup.render_state)?;
    let vertices = Vertices {
        draw,
        memory,
        layout: state.varying_layout()?,
    };
    let scissor = draw
        .setup
        .scissor
        .as_ref()
        .map_or(frame.area(), |scissor| scissor.intersect(&frame.area()));
    let textures = state.textures(memory);
    if draw.mode == Mode::Rectangle && state.shader_writes() != (false, false) {
        let source = textures.into_iter().next().flatten();
        let source =
            source.ok_or_else(|| Fault::unsupported("a Mali depth reload with no texture"))??;
        return vertices.for_each_primitive(|primitive, corners| {
            copy_depth(
                &source, &state, memory, &primitive, corners, &scissor, buffer,
            )
        });
    }

    let code = programs::read_code(memory, state.shader_address())?;
    let driver_shader;
    let mut uncounted;
    let mut no_instruments = Instruments::default();
    let (program, record, instruments) = if draw.mode == Mode::Rectangle {
        // The driver's own copying shader is no output of its compiler, and stays out of the
        // report.
        driver_shader = Program::new(programs::decode(code)?);
        uncounted = Record::default();
        (&driver_shader, &mut uncounted, &mut no_instruments)
    } else {
        let interface = Interface {
            stack: Some(frame.stack),
            ..state.interface()
        };
        let program = programs.bind(code, interface, instruments)?;
        program.link(&vertices.layout, vertex_code);
        if instruments.only_binds {
            return Ok(());
        }
        (&program.prepared, &mut program.record, instruments)
    };
    let uniforms = state.uniforms(memory)?;
    let mut pass = Pass {
        core,
        program,
        record,
        instruments,
        resources: Resources {
            memory,
            uniforms: &uniforms,
            textures: &textures,
        },
        state: state.fragment_state()?,
        scissor,
        depth_range: (draw.mode != Mode::Rectangle).then_some(draw.setup.depth_range),
        flip_height: frame.flip_height,
    };
    let mut charged = pass.record.cycles();
    vertices.for_each_primitive(|primitive, corners| {
        pass.draw(buffer, primitive, corners)?;
        // A batch of threads counts as one wave.
        let before = std::mem::replace(&mut charged, pass.record.cycles());
        meter.spend((charged - before) / THREADS as u64)
    })
}

struct Vertices<'a> {
    draw: &'a Draw,
    memory: &'a Memory,
    layout: VaryingLayout,
}

impl Vertices<'_> {
    /// Visits the primitives that are not culled, with the varyings at their corners.
    fn for_each_primitive(
        &self,
        mut visit: impl FnMut(Primitive, [&Corner; 3]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let topology = if let Mode::Gl(topology) = self.draw.mode {
            topology
        } else {
            Topology::Triangles
        };
        for shape in topology.assemble(self.draw.slots.len(), Provoking::Last) {
            let slots = shape
                .corners()
                .map(|corner| u64::from(self.draw.slots[corner]));
            if let Some(primitive) = self.primitive(shape, slots)? {
                let [a, b, c] = slots.map(|slot| self.varyings(slot));
                visit(primitive, [&a?, &b?, &c?])?;
            }
        }
        Ok(())
    }

    fn primitive(&self, shape: Shape, slots: [u64; 3]) -> Result<Option<Primitive>, Fault> {
        let setup = &self.draw.setup;
        let [a, b, c] = slots.map(|slot| {
            let words = self
                .memory
                .read(u64::from(setup.positions) + slot * 16, 16)?
                .as_chunks()
                .0;
            Ok::<_, Fault>(Vertex::from_window(std::array::from_fn(|axis| {
                f32::from_le_bytes(words[axis])
            })))
        });
        let a = &a?;
        let b = &b?;
        let c = &c?;
        Ok(match shape {
            Shape::Point(_) => {
                let own_size = setup
                    .point_sizes
                    .map(|sizes| self.memory.read_u32(u64::from(sizes) + slots[0] * 4));
                Primitive::point(a, own_size.transpose()?.map_or(setup.size, f32::from_bits))
            }
            Shape::Line(_) => Primitive::line([a, b], setup.size),
            Shape::Triangle(_) if self.draw.mode == Mode::Rectangle => {
                Primitive::rectangle([a, b, c])
            }
            Shape::Triangle(_) => Primitive::triangle([a, b, c]).filter(|triangle| {
                let is_clockwise = triangle.has_positive_area() == Some(true);
                let is_culled = if is_clockwise {
                    setup.culls_clockwise
                } else {
                    setup.culls_counter_clockwise
                };
                !is_culled
            }),
        })
    }

    fn varyings(&self, slot: u64) -> Result<Vec<Option<f32>>, Fault> {
        let start = u64::from(self.layout.address) + slot * u64::from(self.layout.stride);
        let mut components = Vec::with_capacity(self.layout.varyings.len() * 4);
        for &(offset, format) in &self.layout.varyings {
            let values = format.decode(self.memory.read(start + u64::from(offset), format.size())?);
            components.extend(
                values
                    .into_iter()
                    .zip(format.widths())
                    .map(|(bits, width)| (width > 0).then(|| f32::from_bits(bits))),
            );
        }
        Ok(components)
    }
}

/// A reload or blit of depth and stencil. The hardware runs the copying shader for it and somehow
/// keeps all 24 bits, which fp16 could not, so the texels are copied directly.
fn copy_depth(
    source: &Binding,
    state: &RenderState,
    memory: &Memory,
    primitive: &Primitive,
    corners: [&Corner; 3],
    scissor: &Rect,
    buffer: &mut TileBuffer,
) -> Result<(), Fault> {
    let (copies_depth, copies_stencil) = state.shader_writes();
    let Some(surface) = source.texture.levels.first().map(|level| level.surface) else {
        return Ok(());
    };
    let coordinates =
        [0, 1].map(|axis| corners.map(|corner| corner.get(axis).copied().flatten().unwrap_or(0.0)));
    for quad in primitive.quads(scissor) {
        for lane in (0..4).filter(|&lane| quad.covers(lane)) {
            let [x, y] = coordinates.map(|values| {
                raster::interpolate(values, primitive.weights(quad.center(lane))) as u32
            });
            let address = surface.address_of(x.min(surface.width - 1), y.min(surface.height - 1));
            let texel = match *memory.read(address, surface.format.size())? {
                [low, high] => u32::from_le_bytes([high, low, high, 0]),
                [low, middle, high, stencil] => u32::from_le_bytes([low, middle, high, stencil]),
                _ => {
                    return Err(Fault::unsupported(
                        "a Mali depth reload from a texture that holds no depth",
                    ));
                }
            };
            let index = buffer.index(quad.pixel(lane));
            if copies_depth {
                buffer.depth[index] = texel & DEPTH_MAX;
            }
            if copies_stencil {
                buffer.stencil[index] = (texel >> 24) as u8;
            }
        }
    }
    Ok(())
}
