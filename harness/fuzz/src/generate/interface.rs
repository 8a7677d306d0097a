//! What a generated shader takes from outside and leaves there, and the text of the test around its `main`.

use std::collections::HashSet;
use std::fmt::Write;

use shadersim_glsl::Stage;

use super::builder::Builder;
use super::dice::Dice;
use super::recipe::{Features, Recipe, Target};
use super::term::{Kind, Term};

/// The length of every array that is an input.
pub(super) const INPUT_LENGTH: u32 = 4;
/// The words of `own` that each invocation has.
pub(super) const OWN_WORDS: u32 = 2;
/// The pixels of the window. Its diagonal meets no pixel's centre, so no fragment's triangle is in doubt.
pub(super) const WINDOW: (u32, u32) = (8, 4);
/// The arrays in which a compute shader leaves its rough, exact, unsigned and signed results.
pub(super) const RESULTS: [&str; 4] = ["roughs", "floats", "uints", "ints"];

/// The binding points of the storage buffers.
pub(super) const INPUT_BINDING: u32 = 0;
pub(super) const RESULT_BINDING: u32 = 1;
pub(super) const SCRATCH_BINDING: u32 = 2;
/// The image is on unit 0, and the samplers follow.
pub(super) const FIRST_SAMPLER_UNIT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// GLSL 1.20
    Legacy,
    /// GLSL ES 3.10
    Es,
    /// GLSL 4.30
    Desktop,
}

impl Dialect {
    pub fn choose(recipe: &Recipe, dice: &mut Dice) -> Self {
        match recipe.target {
            Target::Mali400 => Self::Legacy,
            Target::Adreno if recipe.features.contains(Features::MEDIUMP) || dice.percent(50) => Self::Es,
            Target::Adreno => Self::Desktop,
        }
    }

    /// The `[require]` section, and the first lines of a shader.
    fn headings(self) -> (&'static str, &'static str) {
        match self {
            Self::Legacy => ("GLSL >= 1.20", "#version 120\n"),
            Self::Es => ("GL ES >= 3.1\nGLSL ES >= 3.10", "#version 310 es\n"),
            Self::Desktop => ("GL >= 4.3\nGLSL >= 4.30", "#version 430\n"),
        }
    }
}

/// How a value comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Uniform,
    Matrix,
    UniformArray,
    BlockArray,
    BufferArray,
    Attribute,
    Varying,
}

/// What a texture holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Picture {
    /// Primary colours by quadrant, by level, by octant or by layer.
    Corners,
    Levels,
    Volume,
    Layers,
    /// Four colours, filtered.
    Smooth,
}

pub(super) struct Interface {
    pub inputs: Vec<(Role, Term)>,
    /// Sampler `n` is called `sn`. The flag is its precision.
    pub samplers: Vec<(Picture, bool)>,
    pub functions: String,
    pub group_size: u32,
    pub groups: u32,
    pub result_lanes: u8,
    /// The words that the finished shader mentions.
    mentioned: HashSet<String>,
}

impl Interface {
    pub fn new(recipe: &Recipe, dice: &mut Dice) -> Self {
        // Only a group of several waves needs its barriers.
        let is_large = recipe.features.contains(Features::SHARED) && dice.percent(25);
        Self {
            inputs: Vec::new(),
            samplers: Vec::new(),
            functions: String::new(),
            group_size: if is_large { 192 } else { dice.one_of(&[8, 16, 24, 32]) },
            groups: if !is_large && dice.percent(20) { 2 } else { 1 },
            result_lanes: if recipe.features.contains(Features::VECTORS) { dice.one_of(&[1, 2, 4, 4]) } else { 1 },
            mentioned: HashSet::new(),
        }
    }

    /// An input like `wanted`: an old one or a new one. It may have other lanes and precision, unless that matters.
    pub fn input(&mut self, role: Role, wanted: Term, dice: &mut Dice) -> Term {
        let is_like = |input: &Term| match role {
            Role::Matrix => input.form == wanted.form,
            _ => (input.form.kind, input.bound) == (wanted.form.kind, wanted.bound),
        };
        let old: Vec<_> = self.inputs.iter().filter(|(its, input)| *its == role && is_like(input)).collect();
        let most = if matches!(role, Role::Uniform | Role::Varying | Role::Attribute) { 5 } else { 2 };
        if dice.index(most) < old.len() {
            return dice.one_of(&old).1.clone();
        }
        let prefix = ["u", "matrix", "table", "block", "data", "a", "v"][role as usize];
        self.inputs.push((role, Term { text: format!("{prefix}{}", self.inputs.len()), ..wanted }));
        self.inputs[self.inputs.len() - 1].1.clone()
    }

    /// The name and the precision of a sampler.
    pub fn sampler(&mut self, picture: Picture, is_high: bool, dice: &mut Dice) -> (String, bool) {
        let old = self.samplers.iter().rposition(|(its, _)| *its == picture);
        let index = old.filter(|_| self.samplers.len() >= 2 || dice.percent(70)).unwrap_or_else(|| {
            self.samplers.push((picture, is_high));
            self.samplers.len() - 1
        });
        (format!("s{index}"), self.samplers[index].1)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }

    /// The inputs in a role that the finished shader mentions.
    pub fn used(&self, role: Role) -> impl Iterator<Item = &Term> {
        self.inputs
            .iter()
            .filter(move |(its, input)| *its == role && self.mentions(&input.text))
            .map(|(_, input)| input)
    }

    pub fn used_samplers(&self) -> impl Iterator<Item = (u32, Picture, bool)> {
        let all = (0..).zip(&self.samplers).map(|(index, &(picture, is_high))| (index, picture, is_high));
        all.filter(|(index, ..)| self.mentions(&format!("s{index}")))
    }
}

impl Builder {
    pub fn invocations(&self) -> u32 {
        if self.recipe.stage == Stage::Compute {
            self.interface.group_size * self.interface.groups
        } else {
            WINDOW.0 * WINDOW.1
        }
    }

    /// The text of the test, without a script.
    pub fn finish(&mut self) -> String {
        let words =
            [&self.text, &self.interface.functions].map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let names = words.into_iter().flatten().filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
        self.interface.mentioned = names.collect::<HashSet<_>>().into_iter().map(str::to_owned).collect();

        let (main, functions) = (&self.text, &self.interface.functions);
        let declarations = self.uniforms() + &self.memory();
        let mut test = format!("[require]\n{}\n", self.dialect.headings().0);
        let mut section = |stage: Stage, declarations: &str, main: &str| {
            _ = write!(test, "\n[{stage} shader]\n{}{declarations}void main() {{\n{main}}}\n", self.prologue(stage));
        };
        let [attribute, written, read] = match self.dialect {
            Dialect::Legacy => ["attribute", "varying", "varying"],
            _ => ["in", "out", "in"],
        };
        let position = format!("{attribute} vec4 position;\n");
        let (colour, colour_declaration) =
            if self.dialect == Dialect::Legacy { ("gl_FragColor", "") } else { ("pixel", "out vec4 pixel;\n") };
        match self.recipe.stage {
            Stage::Compute => {
                let layout = format!("layout(local_size_x = {}) in;\n", self.interface.group_size);
                section(Stage::Compute, &format!("{layout}{declarations}\n{functions}"), main);
            }
            Stage::Vertex => {
                let attributes = self.declare_each(Role::Attribute, |ty, name| format!("{attribute} {ty} {name};\n"));
                let declarations = format!("{position}{attributes}{written} vec4 colour;\n{declarations}\n{functions}");
                section(
                    Stage::Vertex,
                    &declarations,
                    &format!("    gl_Position = position;\n    gl_PointSize = 1.0;\n{main}"),
                );
                let declarations = format!("{read} vec4 colour;\n{colour_declaration}\n");
                section(Stage::Fragment, &declarations, &format!("    {colour} = colour;\n"));
            }
            Stage::Fragment => {
                let pair = |ty: &str, name: &str| format!("{attribute} {ty} corner_{name};\n{written} {ty} {name};\n");
                let copies = self.declare_each(Role::Varying, |_, name| format!("    {name} = corner_{name};\n"));
                let pairs = self.declare_each(Role::Varying, pair);
                section(
                    Stage::Vertex,
                    &format!("{position}{pairs}\n"),
                    &format!("    gl_Position = position;\n{copies}"),
                );
                let varyings = self.declare_each(Role::Varying, |ty, name| format!("{read} {ty} {name};\n"));
                section(Stage::Fragment, &format!("{varyings}{}{declarations}\n{functions}", self.colours()), main);
            }
        }
        test
    }

    fn prologue(&self, stage: Stage) -> String {
        let mentions = |prefix: &str| self.interface.mentioned.iter().any(|name| name.starts_with(prefix));
        let extension = match self.dialect {
            _ if stage != self.recipe.stage => "",
            Dialect::Legacy if mentions("texture2DLod") => "#extension GL_ARB_shader_texture_lod : require\n",
            Dialect::Es if mentions("imageAtomic") => "#extension GL_OES_shader_image_atomic : require\n",
            _ => "",
        };
        let precision = if self.dialect == Dialect::Es { "precision highp float;\nprecision highp int;\n" } else { "" };
        [self.dialect.headings().1, extension, precision].concat()
    }

    fn declare_each(&self, role: Role, line: impl Fn(&str, &str) -> String) -> String {
        self.interface.used(role).map(|input| line(&self.declared(input.form, input.is_high), &input.text)).collect()
    }

    fn colours(&self) -> String {
        let used = (0..).zip(["colour", "colour1"]).filter(|(_, name)| self.interface.mentions(name));
        // With `mediump`, the colour leaves in half registers.
        let ty = self.declared(Kind::Exact.lanes(4), !self.has(Features::MEDIUMP) || self.interface.groups > 1);
        used.map(|(location, name)| format!("layout(location = {location}) out {ty} {name};\n")).collect()
    }

    fn uniforms(&self) -> String {
        let mut text = self.declare_each(Role::Uniform, |ty, name| format!("uniform {ty} {name};\n"));
        text += &self.declare_each(Role::Matrix, |ty, name| format!("uniform {} {name};\n", ty.replace("vec", "mat")));
        text += &self.declare_each(Role::UniformArray, |ty, name| format!("uniform {ty} {name}[{INPUT_LENGTH}];\n"));
        for (index, picture, is_high) in self.interface.used_samplers() {
            let precision = if self.dialect == Dialect::Es { ["mediump ", "highp "][usize::from(is_high)] } else { "" };
            let shape = match picture {
                Picture::Volume => "3D",
                Picture::Layers => "2DArray",
                _ => "2D",
            };
            _ = writeln!(text, "uniform {precision}sampler{shape} s{index};");
        }
        text
    }

    fn memory(&self) -> String {
        let (interface, count) = (&self.interface, self.invocations());
        let mut text = String::new();
        let mut block = |heading: String, members: String| {
            if !members.is_empty() {
                _ = writeln!(text, "{heading} {{\n{members}}};");
            }
        };
        let arrays = |role| self.declare_each(role, |ty, name| format!("    {ty} {name}[{INPUT_LENGTH}];\n"));
        block("layout(std140) uniform Constants".into(), arrays(Role::BlockArray));
        block(format!("layout(std430, binding = {INPUT_BINDING}) readonly buffer Inputs"), arrays(Role::BufferArray));
        let results = RESULTS.into_iter().zip([Kind::Rough, Kind::Exact, Kind::Uint, Kind::Int]);
        let results = results.filter(|(name, _)| interface.mentions(name));
        block(
            format!("layout(std430, binding = {RESULT_BINDING}) buffer Results"),
            results
                .map(|(name, kind)| format!("    {} {name}[{count}];\n", kind.lanes(interface.result_lanes)))
                .collect(),
        );
        if interface.mentions("own") || interface.mentions("totals") {
            let members = format!("    uint totals[4];\n    uint own[{}];\n", count * OWN_WORDS);
            block(format!("layout(std430, binding = {SCRATCH_BINDING}) buffer Scratch"), members);
        }
        if interface.mentions("canvas") {
            text += "layout(r32ui, binding = 0) coherent uniform highp uimage2D canvas;\n";
        }
        if interface.mentions("tile") {
            _ = writeln!(text, "shared uint tile[{}];", interface.group_size);
        }
        text
    }
}
