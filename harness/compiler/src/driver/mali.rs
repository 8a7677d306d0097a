//! Draws on a Mali-400. Vertices are evaluated on the CPU, and fragments run on the emulated PP.

use shadersim::gpu::mali::{Clear, FragmentState, Pass, TileBuffer};
use shadersim::gpu::raster::{Primitive, Provoking, Rect, Shape, Vertex, Viewport};
use shadersim::gpu::{Instruments, Report, ShaderReport};
use shadersim::influence::Reach;
use shadersim::machine::Compare;
use shadersim::machine::format::{Format, Numeric};
use shadersim::machine::surface::Surface;
use shadersim::pp::exec::{self, Binding, Core, Record};
use shadersim::{Fault, RunOptions};
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Builtin, Expression, Shader, Statement, walk};
use shadersim_glsl::script::{State, Vertices};

use super::evaluate::Evaluator;
use super::{Resources, indices, is_flat, missing, sampler, sizes_points, topology};
use crate::pp::Fragment;
use crate::{Error, link};

const POINT_SIZES: [f32; 2] = [1.0, 100.0];
const FP16: Format = Format::new([16; 4], Numeric::Float);

/// The shader that the PP is to run, unless the rest of the program needs something that the GPU
/// lacks.
pub fn fragment_shader(program: &Program) -> Result<&Shader, Error> {
    let mut samples = false;
    if let Some(shader) = &program.vertex {
        walk(&shader.body, &mut |it| {
            samples |= matches!(it, Statement::Let(_, Expression::Sample(_)));
        });
    }
    match (
        samples,
        program.blocks.is_empty() && program.images.is_empty(),
    ) {
        (true, _) => Err(Error::Lacks("textures in a vertex shader".into())),
        (_, false) => Err(Error::Lacks("buffers and images".into())),
        _ => program
            .fragment
            .as_ref()
            .ok_or_else(|| Error::Lacks("a PP stage but for fragments".into())),
    }
}

pub struct Gpu<'a> {
    compiled: &'a Fragment,
    program: exec::Program,
    core: Core,
    /// Made by the first draw.
    record: Option<Record>,
    pub instruments: Instruments,
}

/// What the vertex shader gave.
struct Shaded {
    vertex: Vertex,
    size: f32,
    varyings: Vec<Option<f32>>,
}

impl<'a> Gpu<'a> {
    pub fn new(compiled: &'a Fragment, options: &RunOptions) -> Self {
        Self {
            compiled,
            program: exec::Program::new(compiled.shader.clone()),
            core: Core::new(options.clone()),
            record: None,
            instruments: Instruments::default(),
        }
    }

    pub fn reach(&self) -> Reach {
        self.record
            .as_ref()
            .map(|record| record.reach(&self.compiled.shader))
            .unwrap_or_default()
    }

    pub fn finish(self) -> Result<Report, Fault> {
        let Some(record) = self.record else {
            return Ok(Report::default());
        };
        let shader = self.program.into_shader();
        let findings = shader.check()?;
        Ok(Report {
            shaders: vec![ShaderReport::of_pp(shader, &record, findings)],
            trace: self.instruments.trace,
        })
    }

    pub fn draw(
        &mut self,
        resources: &mut Resources<'_>,
        vertices: &Vertices,
    ) -> Result<(), Fault> {
        let &[target] = &resources.attachments()[..] else {
            return Err(Fault::unsupported("several colour targets on the Mali-400"));
        };
        let depth_test = resources.depth_test();
        let depths = depth_test.map(|(level, _)| level.surface);
        let mut tiles = load(resources, &target.surface, depths)?;
        let textures = (0..resources.state.program.samplers.len()).map(|index| {
            Some(resources.sampled(index).map(|(texture, sampler)| {
                let is_depth = texture.levels[0].surface.format == sampler::DEPTH;
                Binding {
                    texture,
                    sampler,
                    is_depth,
                }
            }))
        });
        let textures: Vec<_> = textures.collect();
        let state = &resources.state;
        let uniforms: Vec<_> = self
            .compiled
            .uniforms(&state.uniform_slots())
            .into_iter()
            .map(Some)
            .collect();
        let record = self.record.get_or_insert_with(|| {
            Record::with_influence(self.instruments.influence_for(|_| true))
        });
        if self.instruments.only_binds {
            return Ok(());
        }
        if let Some(trace) = &mut self.instruments.trace {
            trace.begin_draw(0, 0);
        }
        let mut pass = Pass {
            core: &mut self.core,
            program: &self.program,
            record,
            instruments: &mut self.instruments,
            resources: exec::Resources {
                memory: resources.heap.memory,
                uniforms: &uniforms,
                textures: &textures,
            },
            state: FragmentState {
                depth_compare: depth_test.map_or(Compare::Always, |(_, compare)| compare),
                write_depth: depth_test.is_some(),
                // The hardware's y grows downwards, so it calls this winding by the other name.
                front_is_counter_clockwise: false,
                ..FragmentState::default()
            },
            scissor: Rect {
                x: 0..state.window.width,
                y: 0..state.window.height,
            },
            depth_range: Some([0.0, 1.0]),
            flip_height: None,
        };
        for instance in 0..vertices.instances {
            let shaded = shade_vertices(self.compiled, state, vertices, instance)?;
            draw_primitives(
                &mut pass,
                &mut tiles,
                self.compiled,
                state,
                vertices,
                &shaded,
            )?;
        }
        store(resources, &tiles, &target.surface, depths)
    }
}

fn load(
    resources: &mut Resources<'_>,
    target: &Surface,
    depths: Option<Surface>,
) -> Result<TileBuffer, Fault> {
    if ![Format::RGBA8, FP16].contains(&target.format) {
        return Err(Fault::unsupported(
            "a colour target of 32-bit channels on the Mali-400",
        ));
    }
    let clear = Clear {
        color: [0.0; 4],
        depth: 0,
        stencil: 0,
        is_fp16: target.format == FP16,
    };
    let mut tiles = TileBuffer::new(target.width, target.height, clear);
    tiles.color.copy_from_slice(resources.heap.pixels(target)?);
    if let Some(depths) = depths {
        tiles.depth = resources
            .heap
            .memory
            .read_words(depths.address, tiles.depth.len())?;
    }
    Ok(tiles)
}

fn store(
    resources: &mut Resources<'_>,
    tiles: &TileBuffer,
    target: &Surface,
    depths: Option<Surface>,
) -> Result<(), Fault> {
    resources.heap.pixels(target)?.copy_from_slice(&tiles.color);
    if let Some(depths) = depths {
        let places = resources.heap.pixels(&depths)?.as_chunks_mut().0;
        for (place, depth) in places.iter_mut().zip(&tiles.depth) {
            *place = depth.to_le_bytes();
        }
    }
    Ok(())
}

fn shade_vertices(
    compiled: &Fragment,
    state: &State<'_>,
    vertices: &Vertices,
    instance: u32,
) -> Result<Vec<Shaded>, Fault> {
    let program = state.program;
    let mut evaluator = Evaluator::new(
        program.vertex.as_ref().ok_or_else(|| missing("vertex"))?,
        &state.uniform_slots(),
    );
    let half = [
        state.window.width as f32 / 2.0,
        state.window.height as f32 / 2.0,
        0.5,
    ];
    let shade = |(attributes, id): (&Vec<Vec<_>>, u32)| {
        for (attribute, fed) in program.attributes.iter().zip(attributes) {
            evaluator.set(attribute.variable, fed);
        }
        evaluator.set_builtin(Builtin::VertexId, id);
        evaluator.set_builtin(Builtin::InstanceId, instance);
        evaluator.run()?;
        let varyings = compiled.varyings.iter().map(|&held| {
            let (input, lane) = held?;
            let output = link::feeder(program, input)?;
            let value =
                f32::from_bits(evaluator.get(output.variable, output.element)?[usize::from(lane)]);
            Some(if link::varying(program, input)?.clamped {
                value.clamp(0.0, 1.0)
            } else {
                value
            })
        });
        let position = evaluator.builtin(Builtin::Position).unwrap_or_default();
        let size = evaluator
            .builtin(Builtin::PointSize)
            .filter(|_| sizes_points(state))
            .map_or(1.0, |size| size[0]);
        Ok(Shaded {
            vertex: Vertex::from_clip(
                position,
                &Viewport {
                    scale: half,
                    offset: half,
                },
            ),
            size: size.clamp(POINT_SIZES[0], POINT_SIZES[1]),
            varyings: varyings.collect(),
        })
    };
    vertices
        .attributes
        .iter()
        .zip(vertices.first..)
        .map(shade)
        .collect()
}

fn draw_primitives(
    pass: &mut Pass<'_>,
    tiles: &mut TileBuffer,
    compiled: &Fragment,
    state: &State<'_>,
    vertices: &Vertices,
    shaded: &[Shaded],
) -> Result<(), Fault> {
    let indices = indices(vertices);
    let varying = |component: usize| link::varying(state.program, compiled.varyings[component]?.0);
    let flat: Vec<_> = (0..compiled.varyings.len())
        .filter(|&at| varying(at).is_some_and(|it| is_flat(state, it)))
        .collect();
    for shape in topology(vertices.primitive).assemble(indices.len(), Provoking::Last) {
        let at = |corner: usize| &shaded[indices[corner] as usize];
        let [a, b, c] = shape.corners().map(at);
        let primitive = match shape {
            Shape::Point(_) => Primitive::point(&a.vertex, a.size),
            Shape::Line(_) => Primitive::line([&a.vertex, &b.vertex], 1.0),
            Shape::Triangle(_) => Primitive::triangle([&a.vertex, &b.vertex, &c.vertex]),
        };
        let mut corners = [a, b, c].map(|it| it.varyings.clone());
        let provoking = at(shape.provoking_vertex(Provoking::Last));
        for &component in &flat {
            for corner in &mut corners {
                corner[component] = provoking.varyings[component];
            }
        }
        if let Some(primitive) = primitive {
            pass.draw(tiles, primitive, corners.each_ref().map(Vec::as_slice))?;
        }
    }
    Ok(())
}
