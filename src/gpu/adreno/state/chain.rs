//! The state of the stages between the vertex shader and the rasteriser.

use std::ops::Range;

use super::{Link, Program};
use crate::gpu::raster::Topology;
use crate::gpu::tessellator::Tessellator;
use crate::ir3::exec::Component;

/// The registers of the system values that a shader gets in its lanes, and must leave there for the
/// shader that it chains to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chain {
    /// Takes the lane's place: its primitive in local memory, its vertex and its invocation.
    pub header: Option<u8>,
    /// Takes the patch's place in the buffers of tessellation.
    pub patch: Option<u8>,
    /// Takes the number of the primitive.
    pub primitive_id: Option<u8>,
}

impl Chain {
    /// The header, the patch and the primitive id.
    pub fn registers(self) -> [Option<u8>; 3] {
        [self.header, self.patch, self.primitive_id]
    }

    /// Those of them that are in use.
    pub fn components(self) -> impl Iterator<Item = Component> {
        self.registers().into_iter().flatten().map(Component::full)
    }
}

/// The control shader, the tessellator and the evaluation shader.
#[derive(Clone, Debug)]
pub struct Tessellation {
    /// The control shader.
    pub control: Program,
    /// What the vertex shader passes on to it.
    pub chain: Chain,
    /// The vertices of a patch before the control shader: 1 to 32.
    pub input_vertices: usize,
    /// The same after it.
    pub output_vertices: usize,
    /// How many patches the buffers hold at once: at least 1.
    pub most_patches: usize,
    /// Where the control shader leaves a record for each patch: its id and its levels.
    pub factors: u64,
    /// How levels become primitives.
    pub tessellator: Tessellator,
    /// The evaluation shader.
    pub evaluation: Program,
    /// The registers in which it gets u, v, the patch's place in the buffers, and its id.
    pub inputs: [Option<u8>; 4],
    /// Its outputs, unless a geometry shader follows.
    pub links: Vec<Link>,
}

impl Tessellation {
    /// The memory through which the two shaders talk. Mesa's drivers give the levels 8 KiB, and the
    /// other outputs 128 KiB after those.
    pub fn buffers(&self) -> Range<u64> {
        self.factors..self.factors.saturating_add((8 + 128) << 10)
    }
}

/// A geometry shader. It runs once for each vertex that it may emit, and a lane whose vertex is not
/// emitted kills itself.
#[derive(Clone, Debug)]
pub struct Geometry {
    /// The shader.
    pub program: Program,
    /// What the shader before passes on to it.
    pub chain: Chain,
    /// The most vertices that one invocation emits.
    pub vertices: usize,
    /// The invocations for each primitive.
    pub invocations: usize,
    /// How the emitted vertices form primitives.
    pub topology: Topology,
    /// The register whose bits 0 and 1 name a vertex's stream, and whose bit 2 starts a strip.
    pub flags: u8,
    /// Its outputs.
    pub links: Vec<Link>,
}
