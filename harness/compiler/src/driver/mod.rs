//! Runs a test's script on the built-in compiler's code, with no GL.
//!
//! [`State`] follows what the commands set. This module keeps what shaders can write (textures,
//! buffers and the window) in GPU memory, and hands each draw and dispatch to the emulator as plain
//! state, with no command stream. Row 0 of every picture is its bottom.

mod adreno;
mod evaluate;
mod heap;
mod mali;
mod resources;
mod sampler;

use shadersim::gpu::raster::Topology;
use shadersim::gpu::{Instruments, Report};
use shadersim::influence::Reach;
use shadersim::machine::{Image, Memory};
use shadersim::{Fault, RunOptions};
use shadersim_glsl::ir::Builtin;
use shadersim_glsl::program::{Interpolation, Varying};
use shadersim_glsl::script::{Capability, Command, Primitive, State};
use shadersim_glsl::{Program, Script};

pub(crate) use self::mali::fragment_shader as shader_for_mali;
pub use self::resources::Resources;
use crate::Compiled;

/// One program, bound on an emulated GPU.
pub struct Driver<'a> {
    program: &'a Program,
    memory: Memory,
    gpu: Gpu<'a>,
    last_target: Option<shadersim::machine::surface::Surface>,
}

enum Gpu<'a> {
    Adreno(Box<adreno::Gpu<'a>>),
    Mali(Box<mali::Gpu<'a>>),
}

impl<'a> Driver<'a> {
    /// `compiled` must be what became of `program`.
    pub fn new(
        program: &'a Program,
        compiled: &'a Compiled,
        options: &RunOptions,
    ) -> Result<Self, Fault> {
        let memory = Memory::private()
            .map_err(|error| Fault::unsupported(format!("running with no memory ({error})")))?;
        let gpu = match compiled {
            Compiled::Adreno(compiled) => {
                Gpu::Adreno(Box::new(adreno::Gpu::new(compiled, options)))
            }
            Compiled::Mali(compiled) => Gpu::Mali(Box::new(mali::Gpu::new(compiled, options))),
        };
        Ok(Self {
            program,
            memory,
            gpu,
            last_target: None,
        })
    }

    /// Runs a script from the initial state, and returns what it has left behind. Probes do
    /// nothing.
    pub fn run(&mut self, script: &Script) -> Result<Resources<'_>, Fault> {
        let state = State::new(self.program, script.window).map_err(rejected)?;
        let mut resources = Resources::new(state, &mut self.memory)?;
        self.last_target = None;
        for command in script.commands() {
            resources.apply(command)?;
            let mark = resources.heap.mark();
            match (command, &mut self.gpu) {
                (Command::Draw(draw), gpu) => {
                    check_fixed_function(&resources.state)?;
                    let vertices = resources
                        .state
                        .vertices(draw, &script.vertex_data)
                        .map_err(rejected)?;
                    self.last_target = resources.attachments().first().map(|level| level.surface);
                    match gpu {
                        Gpu::Adreno(gpu) => gpu.draw(&mut resources, &vertices)?,
                        Gpu::Mali(gpu) => gpu.draw(&mut resources, &vertices)?,
                    }
                }
                (&Command::Compute(groups), Gpu::Adreno(gpu)) => {
                    gpu.dispatch(&mut resources, groups)?;
                }
                (Command::Compute(_), Gpu::Mali(_)) => return Err(missing("compute")),
                _ => continue,
            }
            resources.heap.release(mark);
        }
        Ok(resources)
    }

    /// What is asked of coming scripts besides running them.
    pub fn instruments(&mut self) -> &mut Instruments {
        match &mut self.gpu {
            Gpu::Adreno(gpu) => &mut gpu.device.instruments,
            Gpu::Mali(gpu) => &mut gpu.instruments,
        }
    }

    /// How far the scripts so far have exercised the code.
    pub fn reach(&self) -> Reach {
        match &self.gpu {
            Gpu::Adreno(gpu) => gpu.device.reach(),
            Gpu::Mali(gpu) => gpu.reach(),
        }
    }

    /// The first colour target of the last script's last draw.
    pub fn last_target(&self) -> Option<Image> {
        self.last_target?.to_image(&self.memory).ok()
    }

    /// The shaders that have run, with their hazards and counts.
    pub fn finish(self) -> Result<Report, Fault> {
        match self.gpu {
            Gpu::Adreno(gpu) => Ok(gpu.finish()),
            Gpu::Mali(gpu) => gpu.finish(),
        }
    }
}

fn rejected(error: shadersim_glsl::Error) -> Fault {
    Fault::unsupported(error.message)
}

fn missing(stage: &str) -> Fault {
    Fault::unsupported(format!(
        "a command that needs a {stage} shader, in a program that has none"
    ))
}

/// Refuses the state for which a GL driver would compile the shaders anew.
fn check_fixed_function(state: &State<'_>) -> Result<(), Fault> {
    let program = state.program;
    let has_distances = program
        .vertex
        .as_ref()
        .is_some_and(|shader| shader.builtin(Builtin::ClipDistance).is_some());
    if !has_distances
        && Capability::CLIP_PLANES
            .iter()
            .any(|&plane| state.is_enabled(plane))
    {
        return Err(Fault::unsupported(
            "clip planes without gl_ClipDistance, with the built-in compiler",
        ));
    }
    if state.is_enabled(Capability::SecondColour) {
        return Err(Fault::unsupported("blending, with the built-in compiler"));
    }
    if state.is_enabled(Capability::TwoSide)
        && program
            .varyings
            .iter()
            .any(|varying| varying.back_output.is_some())
    {
        return Err(Fault::unsupported(
            "two-sided colours, with the built-in compiler",
        ));
    }
    Ok(())
}

fn topology(primitive: Primitive) -> Topology {
    match primitive.topology().map(|it| it.corners().len()) {
        Some(1) => Topology::Points,
        Some(2) => Topology::Lines,
        _ => Topology::Triangles,
    }
}

/// The vertices of each point, line or triangle of a draw, one primitive after another.
fn indices(vertices: &shadersim_glsl::script::Vertices) -> Vec<u32> {
    let corners = vertices
        .primitive
        .topology()
        .map_or(&[][..], |it| it.corners());
    let mut indices = Vec::new();
    for group in vertices.groups() {
        indices.extend(corners.iter().map(|&corner| group[corner] as u32));
    }
    indices
}

fn is_flat(state: &State<'_>, varying: &Varying) -> bool {
    varying.interpolation == Interpolation::Flat
        || varying.interpolation == Interpolation::ShadeModel && state.flat_shading
}

/// Whether points take their size from the vertex shader.
fn sizes_points(state: &State<'_>) -> bool {
    state.program.version.es || state.is_enabled(Capability::ProgramPointSize)
}
