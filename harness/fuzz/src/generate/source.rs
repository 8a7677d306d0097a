//! The text of a generated test: the declarations and the other stage around its `main`.

use std::collections::HashSet;
use std::fmt::Write;

use shadersim_glsl::Stage;

use super::builder::Builder;
use super::interface::{
    Dialect, INPUT_BINDING, INPUT_LENGTH, OWN_WORDS, Picture, RESULT_BINDING, RESULTS, Role,
    SCRATCH_BINDING, WINDOW,
};
use super::term::Kind;

impl Dialect {
    /// The `[require]` section, and the first lines of a shader.
    fn headings(self) -> (&'static str, &'static str) {
        match self {
            Self::Legacy => ("GLSL >= 1.20", "#version 120\n"),
            Self::Es => ("GL ES >= 3.1\nGLSL ES >= 3.10", "#version 310 es\n"),
            Self::Desktop => ("GL >= 4.3\nGLSL >= 4.30", "#version 430\n"),
        }
    }
}

impl Builder {
    pub fn invocations(&self) -> u32 {
        if self.recipe.stage == Stage::Compute {
            self.interface.group_size * self.interface.groups
        } else {
            WINDOW.width * WINDOW.height
        }
    }

    /// The text of the test, without a script.
    pub fn finish(&mut self) -> String {
        let words = [&self.text, &self.interface.functions]
            .map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let names = words
            .into_iter()
            .flatten()
            .filter(|word| word.starts_with(|c: char| c.is_ascii_lowercase()));
        self.interface.mentioned = names
            .collect::<HashSet<_>>()
            .into_iter()
            .map(str::to_owned)
            .collect();

        let main = &self.text;
        let functions = &self.interface.functions;
        let declarations = self.uniforms() + &self.memory();
        let mut test = format!("[require]\n{}\n", self.dialect.headings().0);
        let mut section = |stage: Stage, declarations: &str, main: &str| {
            _ = write!(
                test,
                "\n[{stage} shader]\n{}{declarations}void main() {{\n{main}}}\n",
                self.prologue(stage)
            );
        };
        let [attribute, written, read] = match self.dialect {
            Dialect::Legacy => ["attribute", "varying", "varying"],
            _ => ["in", "out", "in"],
        };
        let position = format!("{attribute} vec4 position;\n");
        let (colour, colour_declaration) = if self.dialect == Dialect::Legacy {
            ("gl_FragColor", "")
        } else {
            ("pixel", "out vec4 pixel;\n")
        };
        match self.recipe.stage {
            Stage::Compute => {
                let layout = format!("layout(local_size_x = {}) in;\n", self.interface.group_size);
                section(
                    Stage::Compute,
                    &format!("{layout}{declarations}\n{functions}"),
                    main,
                );
            }
            Stage::Vertex => {
                let attributes = self.declare_each(Role::Attribute, |ty, name| {
                    format!("{attribute} {ty} {name};\n")
                });
                let declarations = format!(
                    "{position}{attributes}{written} vec4 colour;\n{declarations}\n{functions}"
                );
                section(
                    Stage::Vertex,
                    &declarations,
                    &format!("    gl_Position = position;\n    gl_PointSize = 1.0;\n{main}"),
                );
                let declarations = format!("{read} vec4 colour;\n{colour_declaration}\n");
                section(
                    Stage::Fragment,
                    &declarations,
                    &format!("    {colour} = colour;\n"),
                );
            }
            _ => {
                let pair = |ty: &str, name: &str| {
                    format!("{attribute} {ty} corner_{name};\n{written} {ty} {name};\n")
                };
                let copies = self.declare_each(Role::Varying, |_, name| {
                    format!("    {name} = corner_{name};\n")
                });
                let pairs = self.declare_each(Role::Varying, pair);
                section(
                    Stage::Vertex,
                    &format!("{position}{pairs}\n"),
                    &format!("    gl_Position = position;\n{copies}"),
                );
                let varyings =
                    self.declare_each(Role::Varying, |ty, name| format!("{read} {ty} {name};\n"));
                section(
                    Stage::Fragment,
                    &format!("{varyings}{}{declarations}\n{functions}", self.colours()),
                    main,
                );
            }
        }
        test
    }

    fn prologue(&self, stage: Stage) -> String {
        let mentions = |prefix: &str| {
            self.interface
                .mentioned
                .iter()
                .any(|name| name.starts_with(prefix))
        };
        let extension = match self.dialect {
            _ if stage != self.recipe.stage => "",
            Dialect::Legacy if mentions("texture2DLod") => {
                "#extension GL_ARB_shader_texture_lod : require\n"
            }
            Dialect::Es if mentions("imageAtomic") => {
                "#extension GL_OES_shader_image_atomic : require\n"
            }
            _ => "",
        };
        let precision = if self.dialect == Dialect::Es {
            "precision highp float;\nprecision highp int;\n"
        } else {
            ""
        };
        [self.dialect.headings().1, extension, precision].concat()
    }

    fn declare_each(&self, role: Role, line: impl Fn(&str, &str) -> String) -> String {
        self.interface
            .used(role)
            .map(|input| line(&self.declared(input.form, input.is_high), &input.text))
            .collect()
    }

    fn colours(&self) -> String {
        let used = (0..)
            .zip(["colour", "colour1"])
            .filter(|(_, name)| self.interface.mentions(name));
        // With `mediump`, the colour leaves in half registers.
        let ty = self.declared(Kind::Exact.lanes(4), !self.interface.has_medium_colour);
        used.map(|(location, name)| format!("layout(location = {location}) out {ty} {name};\n"))
            .collect()
    }

    fn uniforms(&self) -> String {
        let mut text =
            self.declare_each(Role::Uniform, |ty, name| format!("uniform {ty} {name};\n"));
        text += &self.declare_each(Role::Matrix, |ty, name| {
            format!("uniform {} {name};\n", ty.replace("vec", "mat"))
        });
        text += &self.declare_each(Role::UniformArray, |ty, name| {
            format!("uniform {ty} {name}[{INPUT_LENGTH}];\n")
        });
        for (index, picture, is_high) in self.interface.used_samplers() {
            let precision = if self.dialect == Dialect::Es {
                ["mediump ", "highp "][usize::from(is_high)]
            } else {
                ""
            };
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
        let interface = &self.interface;
        let count = self.invocations();
        let mut text = String::new();
        let mut block = |heading: String, members: String| {
            if !members.is_empty() {
                _ = writeln!(text, "{heading} {{\n{members}}};");
            }
        };
        let arrays = |role| {
            self.declare_each(role, |ty, name| {
                format!("    {ty} {name}[{INPUT_LENGTH}];\n")
            })
        };
        block(
            "layout(std140) uniform Constants".into(),
            arrays(Role::BlockArray),
        );
        block(
            format!("layout(std430, binding = {INPUT_BINDING}) readonly buffer Inputs"),
            arrays(Role::BufferArray),
        );
        let results = RESULTS
            .into_iter()
            .zip([Kind::Rough, Kind::Exact, Kind::Uint, Kind::Int]);
        let results = results.filter(|(name, _)| interface.mentions(name));
        block(
            format!("layout(std430, binding = {RESULT_BINDING}) buffer Results"),
            results
                .map(|(name, kind)| {
                    format!(
                        "    {} {name}[{count}];\n",
                        kind.lanes(interface.result_lanes)
                    )
                })
                .collect(),
        );
        if interface.mentions("own") || interface.mentions("totals") {
            let members = format!(
                "    uint totals[4];\n    uint own[{}];\n",
                count * OWN_WORDS
            );
            block(
                format!("layout(std430, binding = {SCRATCH_BINDING}) buffer Scratch"),
                members,
            );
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
