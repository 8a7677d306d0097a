//! A test's `[vertex data]` and `[test]` sections as typed data.
//!
//! Each [`Command`] is one line, and prints as that line. piglit's `shader_runner` knows nearly all
//! of them, so a [`Script`] runs on a real board too, unless [`Script::is_portable`] denies it.
//! [`State`] follows the GL state that the commands set.

mod assembly;
mod fixed_function;
mod keyword;
mod matrix;
mod parse;
mod print;
mod state;
mod texture;
mod vertices;

pub use self::assembly::Group;
pub use self::fixed_function::{StateName, default_state, state_behind};
pub use self::keyword::{
    Capability, CompareFunction, DepthMode, Filter, Format, LightParameter, Primitive, Wrap,
};
pub use self::state::{Framebuffer, State};
pub use self::texture::{Parameter, Pattern, Sampler, Texture, TextureSpec};
pub(crate) use self::vertices::MAX_VERTICES;
pub use self::vertices::{Column, VertexData, Vertices};
use crate::error::{Location, Result};
use crate::ir::Scalar;
use crate::program::{BlockKind, Shape, Target};
use crate::shader_test::{Comparison, Section, SectionKind, ShaderTest};

/// The size of a window or a picture, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Size {
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Size {
    /// So many columns and rows.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }
}

/// Red, green, blue and alpha.
pub type Colour = [f32; 4];

/// A rectangle: x, y, width and height.
pub type Rectangle<T> = [T; 4];

/// What a draw command draws.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Draw {
    /// `draw rect`, in clip space. With `texture` it is `draw rect tex`, which feeds
    /// `gl_MultiTexCoord0` too.
    Rect {
        rect: Rectangle<f32>,
        texture: Option<Rectangle<f32>>,
    },
    /// `draw rect ortho`, in pixels of the window, `draw rect patch`, as one patch of four
    /// vertices, or both. Only the first has an `instanced` form.
    OtherRect {
        rect: Rectangle<f32>,
        is_ortho: bool,
        is_patch: bool,
        instances: u32,
    },
    /// `draw arrays`, or `draw arrays instanced`: rows of the vertex data.
    Arrays {
        primitive: Primitive,
        first: u32,
        count: u32,
        instances: u32,
    },
}

/// What `patch parameter` sets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PatchParameter {
    /// The size of the patches that are drawn.
    Vertices(u32),
    /// The outer tessellation levels of a program with no control shader.
    OuterLevels([f32; 4]),
    /// Its inner ones.
    InnerLevels([f32; 2]),
}

/// The values of all the [`PatchParameter`]s.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Patches {
    pub vertices: u32,
    pub outer_levels: [f32; 4],
    pub inner_levels: [f32; 2],
}

impl Default for Patches {
    fn default() -> Self {
        Self {
            vertices: 3,
            outer_levels: [1.0; 4],
            inner_levels: [1.0; 2],
        }
    }
}

/// The pixels that a probe reads, with the origin at the lower left.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Region {
    All,
    Pixel {
        x: u32,
        y: u32,
    },
    /// `shader_runner` has this form only with alpha.
    Rect(Rectangle<u32>),
    /// In fractions of the framebuffer's size, as is `RelativeRect`.
    RelativePixel {
        x: f32,
        y: f32,
    },
    RelativeRect(Rectangle<f32>),
}

impl Region {
    /// The pixels, in a framebuffer of this size.
    pub fn resolve(self, Size { width, height }: Size) -> Rectangle<u32> {
        let scale = |fraction: f32, size: u32| (fraction * size as f32) as u32;
        let inside = |fraction, size: u32| scale(fraction, size).min(size.saturating_sub(1));
        match self {
            Self::All => [0, 0, width, height],
            Self::Pixel { x, y } => [x, y, 1, 1],
            Self::Rect(rect) => rect,
            Self::RelativePixel { x, y } => [inside(x, width), inside(y, height), 1, 1],
            Self::RelativeRect([x, y, w, h]) => [
                scale(x, width),
                scale(y, height),
                scale(w, width),
                scale(h, height),
            ],
        }
    }
}

/// A check of a result.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Probe {
    /// Every pixel of attachment 0 is within the tolerance of `expected`; alpha counts only if
    /// `alpha` is set.
    Colour {
        region: Region,
        expected: Colour,
        alpha: bool,
    },
    /// `relative probe rect rgba int`: every pixel of an integer attachment equals `expected`.
    Integers {
        rect: Rectangle<f32>,
        expected: [i32; 4],
    },
    /// The depth is within 0.01 of `expected`.
    Depth { x: u32, y: u32, expected: f32 },
    /// `probe ssbo` or `probe atomic counter`. It holds if `comparison.holds(expected, observed)`,
    /// in that order.
    ///
    /// `shader_runner` binds a probed storage buffer to binding 0, and leaves it there.
    Word {
        kind: BlockKind,
        binding: u32,
        offset: u32,
        scalar: Scalar,
        comparison: Comparison,
        expected: u32,
    },
}

/// One line of `[test]`. Offsets and sizes are in bytes, and `u32` data are bit patterns.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Command {
    /// Sets one scalar, vector or matrix, column by column: a uniform, a member of a uniform block,
    /// or, as an `int`, the unit of a sampler or image. Booleans are set as `int`. An array is set
    /// element by element.
    Uniform {
        name: String,
        shape: Shape,
        data: Vec<u32>,
    },
    /// `block array index`: which element of an array of blocks later `uniform` commands write.
    BlockArrayIndex(u32),
    /// `ssbo` or `atomic counter buffer`: binds a new buffer of zeros.
    Buffer {
        kind: BlockKind,
        binding: u32,
        size: u32,
    },
    /// `ssbo N subdata` or `atomic counter`. `scalar` only chooses how it prints.
    BufferWord {
        kind: BlockKind,
        binding: u32,
        offset: u32,
        scalar: Scalar,
        bits: u32,
    },
    /// Makes a texture, binds it to `unit` and makes that unit the active one.
    Texture {
        unit: u32,
        spec: TextureSpec,
    },
    /// Sets a parameter of the active unit's texture.
    TextureParameter {
        target: Target,
        parameter: Parameter,
    },
    /// `image texture`: binds level 0 of the texture on `unit` to the image unit of the same
    /// number.
    Image {
        unit: u32,
        format: Format,
    },
    /// `fb tex 2d`: draws to and reads the textures on these units. The viewport keeps the window's
    /// size.
    FramebufferTextures(Vec<u32>),
    /// `fb tex slice`: the same for one level of one layer or cube face.
    FramebufferSlice {
        target: Target,
        unit: u32,
        level: u32,
        layer: u32,
    },
    /// `fb winsys`: back to the window.
    FramebufferWindow,
    /// `clear color`: sets the colour, and makes later clears clear colours.
    ClearColour(Colour),
    /// `clear depth`: the same for the depth.
    ClearDepth(f32),
    Clear,
    /// `enable` or `disable`.
    Enable(Capability, bool),
    DepthFunction(CompareFunction),
    /// `shade model flat` if true, or `smooth`.
    FlatShading(bool),
    ClipPlane {
        index: u32,
        plane: [f32; 4],
    },
    /// `ortho`: left, right, bottom and top; or, with none, the framebuffer's pixels.
    Ortho(Option<[f32; 4]>),
    /// Left, right, bottom, top, near and far.
    Frustum([f32; 6]),
    /// `color`: the value of `gl_Color`.
    CurrentColour(Colour),
    /// `texcoord`: the value of one `gl_MultiTexCoord`.
    CurrentTexCoord {
        unit: u32,
        value: [f32; 4],
    },
    Light {
        index: u32,
        parameter: LightParameter,
        value: [f32; 4],
    },
    /// `state`, which is our own: sets the fixed-function state behind a built-in uniform, such as
    /// `gl_Fog.color`.
    State {
        name: String,
        values: Vec<f32>,
    },
    Patch(PatchParameter),
    Draw(Draw),
    /// `compute`: the number of work groups.
    Compute([u32; 3]),
    /// The tolerance of later colour probes, per channel.
    Tolerance([f32; 4]),
    Probe(Probe),
    /// `link error`: the test passes only if the program does not link.
    ExpectLinkError,
    /// A line that changes no result, as written: a `#` comment, `hint`, `link success`,
    /// `memory barrier`.
    Remark(String),
}

/// A command and where it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The command.
    pub command: Command,
    /// Its place, if it was read from a file.
    pub location: Option<Location>,
}

/// All that a test does with its program.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The width and height of the window, and of the viewport whatever is drawn to.
    pub window: Size,
    /// `[vertex data]`. It has no columns if the section is absent.
    pub vertex_data: VertexData,
    /// `[test]`
    pub steps: Vec<Step>,
}

impl Script {
    /// A script with no commands.
    pub fn new(window: Size) -> Self {
        Self {
            window,
            ..Self::default()
        }
    }

    /// Reads the sections of a test. A command that shadersim lacks is `unsupported`.
    pub fn parse(test: &ShaderTest) -> Result<Self> {
        parse::script(test).map_err(|error| error.in_file(&test.name))
    }

    /// Appends a command.
    pub fn push(&mut self, command: Command) {
        self.steps.push(Step {
            command,
            location: None,
        });
    }

    /// The commands in order.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.steps.iter().map(|step| &step.command)
    }

    /// Whether `shader_runner` can run it. It lacks `state`, noise, our capabilities, and arrays
    /// for `gl_Vertex` and its kin.
    pub fn is_portable(&self) -> bool {
        let is_own = |command: &Command| match command {
            Command::State { .. }
            | Command::Enable(Capability::SecondColour | Capability::WindowDepth, _) => true,
            Command::Texture { spec, .. } => matches!(spec.pattern, Pattern::Noise { .. }),
            _ => false,
        };
        !self.commands().any(is_own)
            && !self
                .vertex_data
                .columns
                .iter()
                .any(|column| column.name.starts_with("gl_"))
    }

    /// The requirements and shaders of `test`, with this script and its window in place of that
    /// test's own.
    pub fn attached_to(&self, test: &ShaderTest) -> ShaderTest {
        let mut test = test.clone();
        test.sections
            .retain(|section| !matches!(section.kind, SectionKind::VertexData | SectionKind::Test));
        let section = |kind, text| Section {
            kind,
            text,
            first_line: 1,
        };
        if test.section(&SectionKind::Require).is_none() {
            test.sections
                .insert(0, section(SectionKind::Require, String::new()));
        }
        let mut size = Some(format!(
            "SIZE {} {}\n\n",
            self.window.width, self.window.height
        ));
        for require in test
            .sections
            .iter_mut()
            .filter(|section| section.kind == SectionKind::Require)
        {
            let kept = require
                .text
                .trim_end()
                .lines()
                .filter(|line| !line.trim_start().starts_with("SIZE"));
            require.text = kept
                .map(|line| format!("{line}\n"))
                .chain(size.take())
                .collect();
        }
        if !self.vertex_data.columns.is_empty() {
            test.sections.push(section(
                SectionKind::VertexData,
                format!("{}\n", self.vertex_data),
            ));
        }
        test.sections.push(section(
            SectionKind::Test,
            self.commands().map(|line| format!("{line}\n")).collect(),
        ));
        test
    }
}
