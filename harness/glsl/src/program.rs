//! A linked program: its shaders in the typed IR, and the interface through which GL feeds them.
//!
//! The interface lists what the code that `main` reaches mentions, and every block. A driver may
//! find that less is active, since it optimises first.

use std::fmt;

use crate::ir::{Bits, Scalar, Shader, Type, VariableId};
pub use crate::optional::{Control, Domain, Evaluation, Geometry, Link, Spacing, Topology};
use crate::shader_test::{Stage, Version};

/// A scalar, a vector or a matrix: what one GL call sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The type of one column.
    pub column: Type,
    /// 1 unless it is a matrix.
    pub columns: u8,
}

impl Shape {
    /// The number of scalars.
    pub fn components(self) -> usize {
        usize::from(self.column.lanes) * usize::from(self.columns)
    }

    /// The shape that GLSL calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        let size = |digit: &str| {
            digit
                .parse()
                .ok()
                .filter(|size| (2..=4).contains(size) && digit.len() == 1)
        };
        if let Some(sizes) = name.strip_prefix("mat") {
            let (columns, rows) = sizes.split_once('x').unwrap_or((sizes, sizes));
            return Some(Self {
                column: Type::new(Scalar::Float, size(rows)?),
                columns: size(columns)?,
            });
        }
        let (scalar, lanes) = match name.split_once("vec") {
            Some((prefix, lanes)) => (prefix, size(lanes)?),
            None if name.len() > 1 => (name, 1),
            None => return None,
        };
        let scalar = match (scalar, lanes) {
            ("float", 1) | ("", 2..) => Scalar::Float,
            ("int", 1) | ("i", 2..) => Scalar::Int,
            ("uint", 1) | ("u", 2..) => Scalar::Uint,
            ("bool", 1) | ("b", 2..) => Scalar::Bool,
            _ => return None,
        };
        Some(Type::new(scalar, lanes).into())
    }
}

impl From<Type> for Shape {
    fn from(column: Type) -> Self {
        Self { column, columns: 1 }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.columns, self.column.lanes) {
            (1, _) => self.column.fmt(f),
            (columns, rows) if columns == rows => write!(f, "mat{columns}"),
            (columns, rows) => write!(f, "mat{columns}x{rows}"),
        }
    }
}

/// An input of the vertex shader, `gl_Vertex` and its kin included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// As GL names it.
    pub name: String,
    /// Of one array element.
    pub shape: Shape,
    /// If it is an array.
    pub array_length: Option<u32>,
    /// From `layout(location)`.
    pub location: Option<u32>,
    /// In the vertex shader. It has one element per column.
    pub variable: VariableId,
}

/// How a varying is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// With perspective correction.
    Smooth,
    /// Linearly on the screen.
    NoPerspective,
    /// From the provoking vertex, which is the last.
    Flat,
    /// `gl_Color` or `gl_SecondaryColor` with no qualifier: as `shade model` says.
    ShadeModel,
}

/// An input of the fragment shader and what feeds it. Element `i` of the one feeds element `i` of
/// the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Varying {
    /// In the fragment shader. It gives the name, type and length.
    pub input: VariableId,
    /// In [`Program::last_before_fragments`]; it may be longer or shorter. What it does not write
    /// is undefined.
    pub output: Option<VariableId>,
    /// `gl_BackColor` or `gl_BackSecondaryColor`, for back faces under
    /// `GL_VERTEX_PROGRAM_TWO_SIDE`.
    pub back_output: Option<VariableId>,
    /// Whether each vertex's value is clamped to 0..1 first, as the compatibility colours are.
    pub clamped: bool,
    /// How it is interpolated.
    pub interpolation: Interpolation,
}

/// A varying of a shader that has no other stage to link with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LooseEnd {
    /// Whether GLSL declares it.
    pub is_built_in: bool,
    pub is_block: bool,
    /// The definitions of the structs in its type.
    pub structs: Vec<String>,
    /// What its declaration has before `in` or `out`.
    pub qualifier: String,
    /// What its declaration has after that.
    pub declarator: String,
    /// Its vectors that the shader uses.
    pub vectors: Vec<LooseVector>,
}

/// One scalar or vector of a [`LooseEnd`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LooseVector {
    /// Such as `surface.tint[1]`.
    pub expression: String,
    pub ty: Type,
    /// The lanes that the shader uses, as a mask.
    pub lanes: u8,
}

/// A colour that the fragment shader writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// In the fragment shader. Element `i` goes to attachment `location + i`.
    pub variable: VariableId,
    /// From `layout(location)`, or else counted up in the order of declaration.
    pub location: u32,
    /// Whether it is `gl_FragColor`, which goes to every attachment.
    pub broadcast: bool,
}

/// A uniform outside any block, other than a sampler or an image.
///
/// Names that start with `gl_` follow GL's fixed-function state, which [`crate::script::State`]
/// fills in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniform {
    /// As GL names it, without the last `[0]`: `lights[1].colour`.
    pub name: String,
    /// Of one array element.
    pub shape: Shape,
    /// If it is an array.
    pub array_length: Option<u32>,
    /// The first of its slots in [`Program::uniform_slots`]. Each column of each element takes one.
    pub slot: u32,
}

impl Uniform {
    /// Our own built-in, a `float`, through which `origin_upper_left` is spelled out. GL does not
    /// know it.
    pub const FRAMEBUFFER_HEIGHT: &str = "gl_FramebufferHeight";
}

/// The kind of buffer behind a block. Each has its own binding points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BlockKind {
    /// `uniform Name { ... }`. `shader_runner` gives each a buffer of its own, whatever its
    /// binding.
    Uniform,
    /// `buffer Name { ... }`
    Storage,
    /// All the `atomic_uint` of one binding.
    AtomicCounters,
}

/// A member of a block, at its std140 or std430 offset. freedreno and llvmpipe lay `shared` and
/// `packed` out as std430.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// As GL names it, without the last `[0]`. It starts with the block's name if the block has an
    /// instance name.
    pub name: String,
    /// Of one array element.
    pub shape: Shape,
    /// If it is an array; 0 if the buffer's size decides.
    pub array_length: Option<u32>,
    /// In bytes.
    pub offset: u32,
    /// Bytes between array elements.
    pub array_stride: u32,
    /// Bytes between columns, or between rows if `row_major`.
    pub matrix_stride: u32,
    /// Whether it is a matrix, and stored row by row.
    pub row_major: bool,
}

/// A block, or one element of an array of blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// As GL names it: `Lights`, `Lights[1]`.
    pub name: String,
    /// The kind of its buffer.
    pub kind: BlockKind,
    /// From `layout(binding)`, or 0.
    pub binding: u32,
    /// In bytes, counting one element of an array that has no size.
    pub size: u32,
    /// Its leaves.
    pub members: Vec<Member>,
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Target {
    D1,
    D2,
    D3,
    Cube,
    Rectangle,
    D1Array,
    D2Array,
}

impl Target {
    /// The lanes of a coordinate, leaving out the layer.
    pub fn dimensions(self) -> u8 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::Rectangle | Self::D2Array => 2,
            Self::D3 | Self::Cube => 3,
        }
    }

    /// Whether a coordinate ends in a layer.
    pub fn is_array(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array)
    }
}

/// The type of a sampler or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureType {
    /// Its shape.
    pub target: Target,
    /// What it returns.
    pub scalar: Scalar,
    /// Whether it compares depths.
    pub shadow: bool,
}

/// A sampler or image uniform, or one element of an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextureUniform {
    /// As GL names it: `diffuse`, `shadows[1]`.
    pub name: String,
    /// Its type.
    pub ty: TextureType,
    /// The unit until a `uniform int` command sets another: from `layout(binding)`, or 0.
    pub unit: u32,
    /// An image's format qualifier, such as `rgba8`.
    pub format: Option<String>,
}

/// A linked program. It has a compute shader, or else a vertex or a fragment shader at least.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// The highest version among its shaders.
    pub version: Version,
    /// Beside a lone shader of desktop GLSL: the stage whose shader here only stands for GL's fixed
    /// function.
    pub fixed_function: Option<Stage>,
    /// The vertex shader.
    pub vertex: Option<Shader>,
    /// The tessellation control shader, which needs an evaluation shader.
    pub control: Option<Control>,
    /// The tessellation evaluation shader.
    pub evaluation: Option<Evaluation>,
    /// The geometry shader.
    pub geometry: Option<Geometry>,
    /// The fragment shader.
    pub fragment: Option<Shader>,
    /// The compute shader.
    pub compute: Option<Shader>,
    /// The inputs of the vertex shader.
    pub attributes: Vec<Attribute>,
    /// The inputs of the fragment shader.
    pub varyings: Vec<Varying>,
    pub(crate) loose_ends: Vec<LooseEnd>,
    /// The colours of the fragment shader, one for each attachment.
    pub outputs: Vec<Output>,
    /// Its second colour for blending (`index = 1`).
    pub second_colour: Option<VariableId>,
    /// Whether it declares `blend_support`, for which a driver may add the blend equations to its
    /// code.
    pub has_advanced_blending: bool,
    /// The uniforms outside blocks.
    pub uniforms: Vec<Uniform>,
    /// Their storage as linking leaves it, one vector a slot: the initialisers, and zero elsewhere.
    pub uniform_slots: Vec<Bits>,
    /// Uniform blocks, storage blocks and atomic counter buffers.
    pub blocks: Vec<Block>,
    /// The samplers.
    pub samplers: Vec<TextureUniform>,
    /// The images.
    pub images: Vec<TextureUniform>,
}

impl Program {
    /// Its shaders, in the order of the pipeline.
    pub fn shaders(&self) -> impl Iterator<Item = &Shader> {
        Stage::ALL
            .into_iter()
            .filter_map(|stage| self.shader(stage))
    }

    /// The shader of a stage.
    pub fn shader(&self, stage: Stage) -> Option<&Shader> {
        match stage {
            Stage::Vertex => self.vertex.as_ref(),
            Stage::Control => self.control.as_ref().map(|it| &it.shader),
            Stage::Evaluation => self.evaluation.as_ref().map(|it| &it.shader),
            Stage::Geometry => self.geometry.as_ref().map(|it| &it.shader),
            Stage::Fragment => self.fragment.as_ref(),
            Stage::Compute => self.compute.as_ref(),
        }
    }

    /// The shader whose vertices are rasterised.
    pub fn last_before_fragments(&self) -> Option<&Shader> {
        [Stage::Geometry, Stage::Evaluation, Stage::Vertex]
            .into_iter()
            .find_map(|stage| self.shader(stage))
    }

    /// What is rasterised, if a shader decides that and the draw does not.
    pub fn makes(&self) -> Option<Topology> {
        match &self.geometry {
            Some(geometry) => Some(geometry.makes),
            None => self.evaluation.as_ref().map(Evaluation::makes),
        }
    }
}
