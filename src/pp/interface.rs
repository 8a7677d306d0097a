//! What a program needs to know of the world around it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Register;

/// What the render state and the frame say about a program. `None` is "not known": the rules that
/// depend on it are not checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interface {
    /// The register that holds the colour at `stop`. See [`Interface::outputs`].
    pub color: Option<Register>,
    /// The register that holds the second colour of dual-source blending.
    pub color1: Option<Register>,
    /// The register whose x lane holds the depth.
    pub depth: Option<Register>,
    /// How many vec4 temporaries each thread has.
    pub stack: Option<u32>,
    /// How many vec4 uniforms there are.
    pub uniforms: Option<u32>,
    /// How many vec4 varyings there are.
    pub varyings: Option<u32>,
    /// How many texture descriptors there are.
    pub samplers: Option<u32>,
    /// The stated length of the first instruction.
    pub first_length: Option<u32>,
    /// Depth is tested and written before the program runs.
    pub early_z: bool,
    /// A fragment ends the earlier ones beneath it that are still running.
    pub pixel_kill: bool,
}

/// One of a program's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputBinding {
    /// `color`, `color1` or `depth`.
    pub name: &'static str,
    /// Where it is at `stop`.
    pub register: Register,
    /// How many lanes it has, from x.
    pub lanes: u8,
    /// Whether the program is known to have it.
    pub declared: bool,
}

/// The words in a render state.
pub const RENDER_STATE_WORDS: usize = 16;

impl Interface {
    /// The results. If no colour is declared it is taken to be in `$0`, as it is in the render
    /// state that lima makes for a program that has none.
    pub fn outputs(&self) -> impl Iterator<Item = OutputBinding> + use<> {
        let binding = |name, register, lanes| OutputBinding {
            name,
            register,
            lanes,
            declared: true,
        };
        let color = binding("color", self.color.unwrap_or_default(), 4);
        let color1 = self.color1.map(|register| binding("color1", register, 4));
        let depth = self.depth.map(|register| binding("depth", register, 1));
        [
            Some(OutputBinding {
                declared: self.color.is_some(),
                ..color
            }),
            color1,
            depth,
        ]
        .into_iter()
        .flatten()
    }

    /// Reads a render state. The stack's size is not part of it.
    pub fn from_render_state(words: &[u32; RENDER_STATE_WORDS]) -> Self {
        let field = |word: usize, low: u32, width: u32| words[word] >> low & ((1 << width) - 1);
        let flag = |word, bit| field(word, bit, 1) != 0;
        let register = |word, low| Register(field(word, low, 4) as u8);
        // The low three bits of a blend factor say what it is made from.
        const FACTOR_FROM_COLOR1: u32 = 5;
        const BLEND_LOGIC_OP: u32 = 3;
        let blends_color1 = field(2, 0, 3) != BLEND_LOGIC_OP
            && [6, 11, 16, 20]
                .into_iter()
                .any(|low| field(2, low, 3) == FACTOR_FROM_COLOR1);
        Self {
            color: Some(register(8, 16)).filter(|&color| color != Register(0)),
            color1: blends_color1.then(|| register(13, 28)),
            depth: flag(3, 11).then(|| register(3, 6)),
            stack: None,
            uniforms: Some(if flag(13, 7) { 1 << field(11, 0, 4) } else { 0 }),
            // The stride counts eight bytes, and lima gives each varying sixteen.
            varyings: Some(field(13, 0, 5).div_ceil(2)),
            samplers: Some(if flag(13, 5) { field(13, 14, 14) } else { 0 }),
            first_length: Some(field(9, 0, 5)),
            early_z: flag(13, 9),
            pixel_kill: flag(13, 12),
        }
    }
}

/// A vec4 for each fragment of a quad: the first row's left and right, then the second row's.
pub type QuadValues = [[f32; 4]; 4];

/// A texture given in assembly text. It is sampled at the nearest texel, and repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureData {
    /// Texels in a row.
    pub width: u32,
    /// Rows in a face.
    pub height: u32,
    /// One face, or a cube's six in the order +x, -x, +y, -y, +z, -z.
    pub texels: Vec<[f32; 4]>,
}

/// The inputs of [`Shader::run`](super::Shader::run). What is not given is poison.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// By index.
    pub varyings: BTreeMap<u16, QuadValues>,
    /// By index.
    pub uniforms: BTreeMap<u16, [f32; 4]>,
    /// By index.
    pub textures: BTreeMap<u16, TextureData>,
    /// `gl_FragCoord`, as the hardware gives it.
    pub frag_coord: Option<QuadValues>,
    /// `gl_PointCoord`, in x and y.
    pub point_coord: Option<QuadValues>,
    /// Whether the quad faces away.
    pub back_facing: bool,
}
