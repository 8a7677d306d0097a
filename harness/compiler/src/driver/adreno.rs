//! Draws and dispatches on an Adreno.

use shadersim::gpu::Report;
use shadersim::gpu::adreno::Device;
use shadersim::gpu::adreno::state::{
    self, Attribute, Bindings, ColorOutput, ColorTarget, Compute, DepthStencil, Draw,
    FragmentInputs, FragmentOutputs, FragmentStage, Interpolation, Link, Raster, SpriteCoordinate,
    Varying, VertexStage,
};
use shadersim::gpu::blend::Combine;
use shadersim::gpu::depth::DepthStencilTest;
use shadersim::gpu::raster::Rect;
use shadersim::ir3::Grants;
use shadersim::ir3::exec::{Constants, Descriptor, Dispatch, Launch, WaveSize};
use shadersim::machine::format::{Format, Numeric};
use shadersim::{Fault, RunOptions};
use shadersim_glsl::ir::{Builtin, Shader};
use shadersim_glsl::program::BlockKind;
use shadersim_glsl::script::{Capability, Size, Vertices};

use super::{Resources, indices, is_flat, missing, sizes_points, topology};
use crate::ir3::{Compiled, GROUP_ID, Input, Registers, Row, Stage, descriptor};
use crate::link;
use crate::middle::Port;

/// The locations of what fixed-function stages read. Those of the varyings come before.
const POSITION: u8 = 128;
const POINT_SIZE: u8 = POSITION + 4;
const CLIP_DISTANCES: u8 = POINT_SIZE + 1;
const POINT_SIZES: [f32; 2] = [1.0, 4092.0];

pub struct Gpu<'a> {
    compiled: &'a Compiled,
    pub device: Device,
}

impl<'a> Gpu<'a> {
    pub fn new(compiled: &'a Compiled, options: &RunOptions) -> Self {
        Self {
            compiled,
            device: Device::new(compiled.profile, options.clone()),
        }
    }

    pub fn finish(mut self) -> Report {
        self.device.take_report()
    }

    pub fn dispatch(
        &mut self,
        resources: &mut Resources<'_>,
        groups: [u32; 3],
    ) -> Result<(), Fault> {
        let Both { stage, shader } = both(
            &self.compiled.compute,
            &resources.state.program.compute,
            "compute",
        )?;
        let grid = Dispatch {
            groups,
            local_size: shader.local_size,
            local_id: register_of(stage, Input::LocalId),
            group_id: Some(GROUP_ID),
            local_bytes: stage.interface.shared_bytes,
        };
        let mut compute = Compute {
            program: bind(stage, shadersim::Stage::Compute, resources, groups)?,
            grid,
        };
        self.device.dispatch(resources.heap.memory, &mut compute)
    }

    pub fn draw(
        &mut self,
        resources: &mut Resources<'_>,
        vertices: &Vertices,
    ) -> Result<(), Fault> {
        let program = resources.state.program;
        let vertex = both(&self.compiled.vertex, &program.vertex, "vertex")?;
        let fragment = both(&self.compiled.fragment, &program.fragment, "fragment")?;
        let mut draw = Draw {
            vertices: state::Vertices {
                indices: indices(vertices),
                base_vertex: vertices.first,
                instances: vertices.instances,
                ..state::Vertices::counted(topology(vertices.primitive), 0)
            },
            vertex: vertex_stage(vertex, fragment.stage, resources, vertices)?,
            tessellation: None,
            geometry: None,
            stream_out: Vec::new(),
            raster: raster(vertex, resources),
            fragment: Some(fragment_stage(fragment, resources)?),
        };
        self.device.draw(resources.heap.memory, &mut draw).map(drop)
    }
}

/// A shader's source beside what it was compiled to.
#[derive(Clone, Copy)]
struct Both<'a> {
    stage: &'a Stage,
    shader: &'a Shader,
}

fn both<'a>(
    stage: &'a Option<Stage>,
    shader: &'a Option<Shader>,
    name: &str,
) -> Result<Both<'a>, Fault> {
    match (stage, shader) {
        (Some(stage), Some(shader)) => Ok(Both { stage, shader }),
        _ => Err(missing(name)),
    }
}

fn register_of(stage: &Stage, input: Input) -> Option<u8> {
    stage
        .inputs
        .iter()
        .find(|(known, _)| *known == input)
        .map(|(_, registers)| registers.first.number)
}

fn output(stage: &Stage, port: Port) -> Option<Registers> {
    stage
        .outputs
        .iter()
        .find(|(known, _)| *known == port)
        .map(|&(_, registers)| registers)
}

fn builtin_output(both: Both<'_>, builtin: Builtin, element: u32) -> Option<Registers> {
    let Both { stage, shader } = both;
    output(
        stage,
        Port {
            variable: shader.builtin(builtin)?,
            element,
        },
    )
}

fn bind(
    stage: &Stage,
    kind: shadersim::Stage,
    resources: &mut Resources<'_>,
    groups: [u32; 3],
) -> Result<state::Program, Fault> {
    let slots = stage.slots.contents(
        resources.state.uniform_slots(),
        groups,
        &resources.state.uniform_blocks,
    );
    let mut constants = Constants::default();
    for (place, row) in stage.consts.iter().enumerate() {
        match *row {
            Row::Computed => {}
            Row::Slot(slot) if stage.slots.is_table(slot) => {
                constants.write_fixed(4 * place, &slots[slot as usize]);
            }
            Row::Slot(slot) => constants.write(4 * place, &slots[slot as usize]),
            Row::Immediates(values) => constants.write_fixed(4 * place, &values),
        }
    }
    let profile = stage.shader.profile;
    let fits_double =
        profile.features.double_waves && 2 * stage.vec4s <= profile.occupancy.register_file / 4;
    let outputs = stage
        .outputs
        .iter()
        .flat_map(|&(_, registers)| (0..4).filter_map(move |k| registers.component(k)));
    let launch = Launch {
        wave_size: if fits_double && kind != shadersim::Stage::Vertex {
            WaveSize::Double
        } else {
            WaveSize::Single
        },
        constants,
        private_bytes: stage.private_bytes,
        outputs: outputs.collect(),
        ..Launch::default()
    };
    let bindings = bindings(resources, slots.as_flattened())?;
    let grants = Grants {
        registers: Some(stage.vec4s),
        consts: Some(stage.consts.len() as u32),
        ..Grants::default()
    };
    let code = stage.code.clone();
    Ok(state::Program {
        may_demote: false,
        stage: kind,
        code,
        early_preamble: false,
        branch_stack: None,
        grants,
        launch,
        bindings,
    })
}

fn bindings(resources: &mut Resources<'_>, slots: &[u32]) -> Result<Bindings, Fault> {
    let program = resources.state.program;
    let mut bindings = Bindings::default();
    let at = |index: u32| Descriptor { set: None, index };
    bindings
        .uniform_buffers
        .insert(at(descriptor::slots(program)), resources.heap.words(slots)?);
    for (block, index) in program.blocks.iter().zip(0..) {
        if block.kind == BlockKind::Uniform {
            let buffer = resources
                .heap
                .words(&resources.state.uniform_blocks[index as usize])?;
            bindings.uniform_buffers.insert(at(index), buffer);
        } else if let Ok(buffer) = resources.bound_buffer(block.kind, block.binding) {
            bindings.storage_buffers.insert(at(index), buffer);
        }
    }
    for index in 0..program.samplers.len() {
        let (texture, sampler) = resources.sampled(index)?;
        bindings.textures.insert(at(index as u32), texture);
        bindings.samplers.insert(at(index as u32), sampler);
    }
    for index in 0..program.images.len() {
        bindings.images.insert(
            at(descriptor::image(program, index as u32)),
            resources.image(index),
        );
    }
    Ok(bindings)
}

fn vertex_stage(
    vertex: Both<'_>,
    fragment: &Stage,
    resources: &mut Resources<'_>,
    vertices: &Vertices,
) -> Result<VertexStage, Fault> {
    let stage = vertex.stage;
    let program = resources.state.program;
    let mut attributes = Vec::new();
    for &(input, registers) in &stage.inputs {
        let Input::Attribute(port) = input else {
            continue;
        };
        let Some(which) = program
            .attributes
            .iter()
            .position(|it| it.variable == port.variable)
        else {
            continue;
        };
        let unused = std::iter::repeat_n([0; 4], vertices.first as usize);
        let rows: Vec<_> = unused
            .chain(
                vertices
                    .attributes
                    .iter()
                    .map(|row| row[which][port.element as usize]),
            )
            .collect();
        attributes.push(Attribute {
            buffer: resources.heap.words(rows.as_flattened())?,
            offset: 0,
            stride: 16,
            divisor: None,
            format: Format::new([32; 4], Numeric::Uint),
            as_float: false,
            register: registers.first.number,
            mask: registers.mask,
        });
    }
    let varyings = fragment
        .interface
        .varyings
        .iter()
        .zip(0..)
        .map(|(&(input, lane), location)| {
            (
                link::feeder(program, input).and_then(|port| output(stage, port)),
                lane,
                location,
            )
        });
    let position = (0..4).map(|lane| {
        (
            builtin_output(vertex, Builtin::Position, 0),
            lane,
            POSITION + lane,
        )
    });
    let distances = (0..8).map(|n| {
        (
            builtin_output(vertex, Builtin::ClipDistance, n.into()),
            0,
            CLIP_DISTANCES + n,
        )
    });
    let size = (builtin_output(vertex, Builtin::PointSize, 0), 0, POINT_SIZE);
    let links = varyings
        .chain(position)
        .chain(distances)
        .chain([size])
        .filter_map(|(registers, lane, location)| {
            Some(Link {
                register: registers?.component(lane)?.number,
                location,
            })
        });
    Ok(VertexStage {
        links: links.collect(),
        program: bind(stage, shadersim::Stage::Vertex, resources, [0; 3])?,
        attributes,
        vertex_id: register_of(stage, Input::VertexId),
        instance_id: register_of(stage, Input::InstanceId),
        view_id: None,
        view: 0,
        first_instance_id: 0,
    })
}

fn raster(vertex: Both<'_>, resources: &Resources<'_>) -> Raster {
    let state = &resources.state;
    let mut raster = Raster::covering(state.window.width, state.window.height, POSITION);
    let Size { width, height } = state.framebuffer_size();
    raster.views[0].scissor = Rect {
        x: 0..width.min(state.window.width),
        y: 0..height.min(state.window.height),
    };
    let enabled = Capability::CLIP_PLANES
        .iter()
        .zip(CLIP_DISTANCES..)
        .filter(|(plane, _)| state.is_enabled(**plane));
    raster.clip_distances = enabled.map(|(_, location)| location).collect();
    if sizes_points(state) && builtin_output(vertex, Builtin::PointSize, 0).is_some() {
        raster.point_size = Some(POINT_SIZE);
        raster.point_size_range = POINT_SIZES;
    }
    raster
}

fn fragment_stage(
    fragment: Both<'_>,
    resources: &mut Resources<'_>,
) -> Result<FragmentStage, Fault> {
    let Both { stage, shader } = fragment;
    let state = &resources.state;
    let attachments = resources.attachments();
    let varyings = stage.interface.varyings.iter().map(|&(input, lane)| {
        let is_flat =
            link::varying(state.program, input).is_some_and(|varying| is_flat(state, varying));
        let coordinate = if lane == 0 {
            SpriteCoordinate::S
        } else {
            SpriteCoordinate::OneMinusT
        };
        Varying {
            interpolation: if is_flat {
                Interpolation::Flat
            } else {
                Interpolation::Smooth
            },
            sprite: (shader.builtin(Builtin::PointCoord) == Some(input.variable))
                .then_some(coordinate),
        }
    });
    let colour = |attachment: u32| {
        let registers = state.program.outputs.iter().find_map(|colour| {
            let element = if colour.broadcast {
                0
            } else {
                attachment.checked_sub(colour.location)?
            };
            output(
                stage,
                Port {
                    variable: colour.variable,
                    element,
                },
            )
        })?;
        Some(ColorOutput {
            register: registers.first,
            mask: registers.mask,
            aliased: 0,
        })
    };
    let colors: Vec<_> = (0..attachments.len() as u32).map(colour).collect();
    let targets =
        attachments
            .into_iter()
            .zip(&colors)
            .enumerate()
            .filter_map(|(index, (layers, colour))| {
                Some(ColorTarget {
                    index,
                    layers,
                    combine: Combine::Replace,
                    write_mask: colour.as_ref()?.mask,
                })
            });
    let depth =
        builtin_output(fragment, Builtin::FragDepth, 0).filter(|_| !shader.early_fragment_tests);
    let depth_stencil = resources.depth_test().map(|(depth, compare)| {
        let test = DepthStencilTest {
            compare,
            write_depth: true,
            stencil: None,
        };
        let early = shader.early_fragment_tests;
        DepthStencil {
            depth: Some(depth),
            stencil: None,
            front: test,
            back: test,
            bounds: None,
            early,
        }
    });
    Ok(FragmentStage {
        helpers: stage.interface.needs_helpers,
        inputs: FragmentInputs {
            weights: register_of(stage, Input::Weights).into_iter().collect(),
            linear_weights: register_of(stage, Input::LinearWeights)
                .into_iter()
                .collect(),
            coord_xy: register_of(stage, Input::CoordXy),
            coord_zw: register_of(stage, Input::CoordZw),
            face: register_of(stage, Input::Face),
            ..FragmentInputs::default()
        },
        varyings: varyings.collect(),
        targets: targets.collect(),
        outputs: FragmentOutputs {
            colors,
            depth: depth.map(|depth| depth.first.number),
            ..FragmentOutputs::default()
        },
        alpha_test: None,
        depth_stencil,
        program: bind(stage, shadersim::Stage::Fragment, resources, [0; 3])?,
    })
}
