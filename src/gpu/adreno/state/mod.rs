//! Draws and dispatches as plain structs. Only [`Bindings`] may still point at descriptors in
//! memory.
//!
//! A command stream is decoded into these; a compiler with no driver fills them itself. A register
//! is numbered as in [`Component`], and a *location* is one scalar slot of a vertex's outputs.

mod bindings;
mod chain;
mod fragment;
mod vertex;

use std::ops::AddAssign;

pub use bindings::Bindings;
pub use chain::{Chain, Geometry, Tessellation};
pub use fragment::{
    ColorOutput, ColorTarget, DepthStencil, FragmentInputs, FragmentOutputs, FragmentStage,
    Interpolation, SpriteCoordinate, Varying,
};
pub use vertex::{
    Attribute, Capture, Link, MAX_SAMPLES, Multisample, PolygonMode, PolygonOffset, Raster,
    StreamBuffer, VertexStage, Vertices, View,
};

use crate::Stage;
use crate::ir3::Grants;
#[cfg(doc)]
use crate::ir3::exec::Component;
use crate::ir3::exec::{Dispatch, Launch};

/// The number of locations.
pub const LOCATIONS: usize = 256;
/// The number of vertex streams.
pub const STREAMS: usize = 4;

/// A shader, and the state with which it starts.
#[derive(Clone, Debug)]
pub struct Program {
    /// The stage that it is bound to.
    pub stage: Stage,
    /// Its machine code.
    pub code: Vec<u8>,
    /// Whether its preamble runs before any wave.
    pub early_preamble: bool,
    /// Whether a `kill` may stand for a demote.
    pub may_demote: bool,
    /// The entries of its branch stack, if they are known.
    pub branch_stack: Option<u32>,
    /// What else it may use.
    pub grants: Grants,
    /// Its constants, wave size, prefetches and outputs.
    pub launch: Launch,
    /// The buffers, textures and images that it can reach.
    pub bindings: Bindings,
}

/// A compute dispatch.
#[derive(Clone, Debug)]
pub struct Compute {
    /// The compute shader.
    pub program: Program,
    /// Its workgroups.
    pub grid: Dispatch,
}

/// A draw.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Which vertices are drawn.
    pub vertices: Vertices,
    /// The vertex shader, and what it reads and writes.
    pub vertex: VertexStage,
    /// Tessellation, which takes the vertices as patches, whatever their topology.
    pub tessellation: Option<Tessellation>,
    /// The geometry shader.
    pub geometry: Option<Geometry>,
    /// The buffers of transform feedback.
    pub stream_out: Vec<StreamBuffer>,
    /// How vertices become pixels.
    pub raster: Raster,
    /// The fragment shader, and what it reads and writes. `None` discards every primitive.
    pub fragment: Option<FragmentStage>,
}

impl Draw {
    /// Its shaders, in the order of their stages.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let tessellation = self.tessellation.iter();
        std::iter::once(&self.vertex.program)
            .chain(tessellation.flat_map(|stages| [&stages.control, &stages.evaluation]))
            .chain(self.geometry.iter().map(|stage| &stage.program))
            .chain(self.fragment.iter().map(|stage| &stage.program))
    }

    /// What the vertex shader must pass on, if it chains to another.
    pub fn vertex_chain(&self) -> Option<Chain> {
        let to_control = self.tessellation.as_ref().map(|stages| stages.chain);
        to_control.or(self.geometry.as_ref().map(|stage| stage.chain))
    }
}

/// What a draw or a dispatch adds to the counters that queries read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Samples that passed every test.
    pub samples_passed: u64,
    /// Vertices that were shaded.
    pub vertices: u64,
    /// Primitives that clipping and culling left.
    pub primitives_drawn: u64,
    /// Fragments that were shaded, without helpers.
    pub fragments: u64,
    /// Invocations of compute shaders.
    pub invocations: u64,
    /// Primitives and patches that the draw's vertices formed.
    pub primitives_assembled: u64,
    /// Patches that a control shader took.
    pub patches: u64,
    /// Invocations of evaluation shaders.
    pub evaluations: u64,
    /// Invocations of geometry shaders.
    pub geometry_invocations: u64,
    /// Primitives that geometry shaders emitted.
    pub primitives_emitted: u64,
    /// Primitives of the stream that is rasterised.
    pub primitives_to_clip: u64,
    /// For each stream, the primitives that the last stage made.
    pub primitives_generated: [u64; STREAMS],
    /// For each stream, those that transform feedback stored.
    pub primitives_written: [u64; STREAMS],
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.samples_passed += more.samples_passed;
        self.vertices += more.vertices;
        self.primitives_drawn += more.primitives_drawn;
        self.fragments += more.fragments;
        self.invocations += more.invocations;
        self.primitives_assembled += more.primitives_assembled;
        self.patches += more.patches;
        self.evaluations += more.evaluations;
        self.geometry_invocations += more.geometry_invocations;
        self.primitives_emitted += more.primitives_emitted;
        self.primitives_to_clip += more.primitives_to_clip;
        for stream in 0..STREAMS {
            self.primitives_generated[stream] += more.primitives_generated[stream];
            self.primitives_written[stream] += more.primitives_written[stream];
        }
    }
}
