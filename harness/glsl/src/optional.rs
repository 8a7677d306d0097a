//! The stages that may stand between a vertex and a fragment shader, and what joins them.

use crate::ir::{Shader, VariableId};

/// An input of one of these stages, and the output of the stage before that feeds it.
///
/// A variable that holds several vertices has all the elements of the first, then those of the
/// second, and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The variable that is read.
    pub input: VariableId,
    /// Its elements for each vertex. Absent if it belongs to the whole patch.
    pub stride: Option<u32>,
    /// The variable that is written. What that lacks or does not write is undefined.
    pub output: Option<VariableId>,
    /// Whether it is a compatibility colour, which GL may clamp to 0..1 on the way.
    pub is_colour: bool,
}

/// A tessellation control shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    /// Its code.
    pub shader: Shader,
    /// Its inputs.
    pub inputs: Vec<Link>,
    /// `layout(vertices)`: the size of the patch that it makes, with one invocation for each.
    pub vertices: u32,
    /// `gl_TessLevelOuter`
    pub outer_levels: Option<VariableId>,
    /// `gl_TessLevelInner`
    pub inner_levels: Option<VariableId>,
}

/// What the tessellator divides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Domain {
    Triangles,
    Quads,
    Isolines,
}

/// How the tessellator divides an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

/// A tessellation evaluation shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evaluation {
    /// Its code.
    pub shader: Shader,
    /// Its inputs.
    pub inputs: Vec<Link>,
    /// What is divided.
    pub domain: Domain,
    /// How it is divided.
    pub spacing: Spacing,
    /// `layout(cw)`
    pub is_clockwise: bool,
    /// `layout(point_mode)`
    pub is_point_mode: bool,
}

impl Evaluation {
    /// What its vertices form.
    pub fn makes(&self) -> Topology {
        match self.domain {
            _ if self.is_point_mode => Topology::Points,
            Domain::Isolines => Topology::Lines,
            Domain::Triangles | Domain::Quads => Topology::Triangles,
        }
    }
}

/// A kind of primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Topology {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
}

impl Topology {
    /// The vertices of one primitive.
    pub fn vertices(self) -> u32 {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
            Self::LinesAdjacency => 4,
            Self::TrianglesAdjacency => 6,
        }
    }

    /// Which of those vertices are its own corners, and not its neighbours'.
    pub fn corners(self) -> &'static [usize] {
        match self {
            Self::Points => &[0],
            Self::Lines => &[0, 1],
            Self::Triangles => &[0, 1, 2],
            Self::LinesAdjacency => &[1, 2],
            Self::TrianglesAdjacency => &[0, 2, 4],
        }
    }
}

/// A geometry shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    /// Its code.
    pub shader: Shader,
    /// Its inputs.
    pub inputs: Vec<Link>,
    /// What it is given.
    pub takes: Topology,
    /// What its strips are made of.
    pub makes: Topology,
    /// `layout(max_vertices)`
    pub max_vertices: u32,
    /// `layout(invocations)`: how often it runs for each primitive.
    pub invocations: u32,
}
