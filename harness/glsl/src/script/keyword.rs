//! The words of `[test]` that name GL's enumerations.

use std::fmt;

use crate::ir::Scalar;
use crate::program::Target;

/// An enumeration with one spelling per variant, so that reading and printing cannot disagree.
pub(super) trait Keyword: Copy + PartialEq + 'static {
    const SPELLINGS: &'static [(Self, &'static str)];

    fn named(name: &str) -> Option<Self> {
        Self::SPELLINGS
            .iter()
            .find(|(_, spelling)| *spelling == name)
            .map(|&(keyword, _)| keyword)
    }

    fn spelling(self) -> &'static str {
        Self::SPELLINGS
            .iter()
            .find(|(keyword, _)| *keyword == self)
            .map_or("", |(_, spelling)| spelling)
    }
}

macro_rules! keywords {
    ($($(#[$doc:meta])+ $name:ident { $($variant:ident = $spelling:literal,)* })*) => {$(
        $(#[$doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $spelling, "`")] $variant,)*
        }

        impl Keyword for $name {
            const SPELLINGS: &'static [(Self, &'static str)] = &[$((Self::$variant, $spelling),)*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.spelling())
            }
        }
    )*};
}

keywords! {
    /// What the vertices of a draw form.
    Primitive {
        Points = "GL_POINTS",
        Lines = "GL_LINES",
        LineStrip = "GL_LINE_STRIP",
        LineLoop = "GL_LINE_LOOP",
        Triangles = "GL_TRIANGLES",
        TriangleStrip = "GL_TRIANGLE_STRIP",
        TriangleFan = "GL_TRIANGLE_FAN",
        Quads = "GL_QUADS",
        LinesAdjacency = "GL_LINES_ADJACENCY",
        LineStripAdjacency = "GL_LINE_STRIP_ADJACENCY",
        TrianglesAdjacency = "GL_TRIANGLES_ADJACENCY",
        TriangleStripAdjacency = "GL_TRIANGLE_STRIP_ADJACENCY",
        Patches = "GL_PATCHES",
    }

    /// What `enable` and `disable` switch. The last two are our own: one blends each pixel into
    /// itself times the second colour, and one lends the window's depth buffer to textures of its
    /// size.
    Capability {
        ClipPlane0 = "GL_CLIP_PLANE0",
        ClipPlane1 = "GL_CLIP_PLANE1",
        ClipPlane2 = "GL_CLIP_PLANE2",
        ClipPlane3 = "GL_CLIP_PLANE3",
        ClipPlane4 = "GL_CLIP_PLANE4",
        ClipPlane5 = "GL_CLIP_PLANE5",
        ClipPlane6 = "GL_CLIP_PLANE6",
        ClipPlane7 = "GL_CLIP_PLANE7",
        TwoSide = "GL_VERTEX_PROGRAM_TWO_SIDE",
        ProgramPointSize = "GL_PROGRAM_POINT_SIZE",
        DepthTest = "GL_DEPTH_TEST",
        SecondColour = "SHADERSIM_SECOND_COLOR",
        WindowDepth = "SHADERSIM_WINDOW_DEPTH",
    }

    /// How the depth test or a shadow sampler compares the incoming value with the stored one.
    CompareFunction {
        Never = "never",
        Less = "less",
        Equal = "equal",
        LessEqual = "lequal",
        Greater = "greater",
        NotEqual = "notequal",
        GreaterEqual = "gequal",
        Always = "always",
    }

    /// A texture filter. Only the first two magnify.
    Filter {
        Nearest = "nearest",
        Linear = "linear",
        NearestMipmapNearest = "nearest_mipmap_nearest",
        LinearMipmapNearest = "linear_mipmap_nearest",
        NearestMipmapLinear = "nearest_mipmap_linear",
        LinearMipmapLinear = "linear_mipmap_linear",
    }

    /// What lies beyond the edge of a texture.
    Wrap {
        Repeat = "repeat",
        ClampToEdge = "clamp_to_edge",
        ClampToBorder = "clamp_to_border",
    }

    /// How a depth spreads over four channels.
    DepthMode {
        Luminance = "luminance",
        Intensity = "intensity",
        Alpha = "alpha",
        Red = "red",
    }

    /// What `light` sets.
    LightParameter {
        Ambient = "GL_AMBIENT",
        Diffuse = "GL_DIFFUSE",
        Specular = "GL_SPECULAR",
        Position = "GL_POSITION",
    }

    /// The format of a texture.
    Format {
        Rgba8 = "GL_RGBA8",
        Rgba16Float = "GL_RGBA16F",
        Rgba32Float = "GL_RGBA32F",
        Rgba32Int = "GL_RGBA32I",
        Rgba32Uint = "GL_RGBA32UI",
        R32Float = "GL_R32F",
        R32Int = "GL_R32I",
        R32Uint = "GL_R32UI",
        Depth = "GL_DEPTH_COMPONENT",
    }
}

impl Keyword for Target {
    const SPELLINGS: &'static [(Self, &'static str)] = &[
        (Self::D1, "1D"),
        (Self::D2, "2D"),
        (Self::D3, "3D"),
        (Self::Cube, "Cube"),
        (Self::Rectangle, "Rect"),
        (Self::D1Array, "1DArray"),
        (Self::D2Array, "2DArray"),
    ];
}

impl Capability {
    /// The clip planes, by number.
    pub const CLIP_PLANES: [Self; 8] = [
        Self::ClipPlane0,
        Self::ClipPlane1,
        Self::ClipPlane2,
        Self::ClipPlane3,
        Self::ClipPlane4,
        Self::ClipPlane5,
        Self::ClipPlane6,
        Self::ClipPlane7,
    ];
}

impl Filter {
    /// Whether it blends texels within a level.
    pub fn is_linear(self) -> bool {
        matches!(
            self,
            Self::Linear | Self::LinearMipmapNearest | Self::LinearMipmapLinear
        )
    }

    /// Whether it reads other levels than the base.
    pub fn uses_mipmaps(self) -> bool {
        !matches!(self, Self::Nearest | Self::Linear)
    }

    /// Whether it blends two levels.
    pub fn blends_levels(self) -> bool {
        matches!(self, Self::NearestMipmapLinear | Self::LinearMipmapLinear)
    }
}

impl Format {
    /// What a shader reads from it.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Rgba32Int | Self::R32Int => Scalar::Int,
            Self::Rgba32Uint | Self::R32Uint => Scalar::Uint,
            _ => Scalar::Float,
        }
    }

    /// The channels that it stores. The others read as 0, and alpha as 1.
    pub fn channels(self) -> usize {
        match self {
            Self::R32Float | Self::R32Int | Self::R32Uint | Self::Depth => 1,
            _ => 4,
        }
    }
}
