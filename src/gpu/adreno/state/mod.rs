//! Draws and dispatches as plain structs. Only [`Bindings`] may still point at descriptors in
//! memory.
//!
//! A command stream is decoded into these; a compiler with no driver fills them itself. A register
//! is numbered as in [`Component`], and a *location* is one scalar slot of a vertex's outputs.

mod bindings;
mod fragment;
mod vertex;

use std::ops::AddAssign;

pub use bindings::Bindings;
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

/// A shader, and the state with which it starts.
#[derive(Clone, Debug)]
pub struct Program {
    /// The stage that it is bound to.
    pub stage: Stage,
    /// Its machine code.
    pub code: Vec<u8>,
    /// Whether its preamble runs before any wave.
    pub early_preamble: bool,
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

/// A draw with a vertex and a fragment shader.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Which vertices are drawn.
    pub vertices: Vertices,
    /// The vertex shader, and what it reads and writes.
    pub vertex: VertexStage,
    /// The buffers of transform feedback.
    pub stream_out: Vec<StreamBuffer>,
    /// How vertices become pixels.
    pub raster: Raster,
    /// The fragment shader, and what it reads and writes. `None` discards every primitive.
    pub fragment: Option<FragmentStage>,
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
    /// Primitives that were assembled.
    pub primitives_generated: u64,
    /// Primitives that transform feedback stored.
    pub primitives_written: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.samples_passed += more.samples_passed;
        self.vertices += more.vertices;
        self.primitives_drawn += more.primitives_drawn;
        self.fragments += more.fragments;
        self.invocations += more.invocations;
        self.primitives_generated += more.primitives_generated;
        self.primitives_written += more.primitives_written;
    }
}
