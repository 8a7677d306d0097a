//! Writes the other stage for a vertex or fragment shader that comes alone, so that its varyings
//! are fed or seen.

use std::fmt::Write;

use crate::ir::Scalar;
use crate::program::{LooseEnd, LooseVector};
use crate::shader_test::{Section, SectionKind, Version};
use crate::{Program, ShaderTest, Stage};

/// With the position, as many attributes as every GL has.
const ATTRIBUTES: usize = 7;
/// The pixels in a row of the smallest window, in which each shows the next varying.
const ROW: u32 = 4;

/// The colours that have one name where they are written, and another where they are read.
const COLOURS: [(&str, &str); 4] = [
    ("gl_FrontColor", "gl_Color"),
    ("gl_FrontSecondaryColor", "gl_SecondaryColor"),
    ("gl_BackColor", "gl_Color"),
    ("gl_BackSecondaryColor", "gl_SecondaryColor"),
];

impl ShaderTest {
    /// The test with a partner for its only shader. Nothing if it has its own script, or if GL's
    /// fixed function will do.
    pub fn with_partner(&self, program: &Program) -> Option<Self> {
        let stage = match (&program.vertex, &program.fragment) {
            _ if self.has_test() => return None,
            (Some(_), None) => Stage::Fragment,
            (None, Some(_)) => Stage::Vertex,
            _ => program.fixed_function?,
        };
        if program.fixed_function == Some(Stage::Vertex) && program.loose_ends.is_empty() {
            return None;
        }
        let writer = Partner {
            version: program.version,
            ends: &program.loose_ends,
        };
        let text = if stage == Stage::Vertex {
            writer.vertex_shader()
        } else {
            writer.fragment_shader()
        };
        let mut test = self.clone();
        test.sections.push(Section {
            kind: SectionKind::Shader(stage),
            text,
            first_line: 1,
        });
        Some(test)
    }
}

struct Partner<'a> {
    version: Version,
    ends: &'a [LooseEnd],
}

impl Partner<'_> {
    /// `old` before GLSL 1.30, and `new` from then on.
    fn keyword<'a>(&self, old: &'a str, new: &'a str) -> &'a str {
        if self.version.number < 130 { old } else { new }
    }

    fn declarations(&self, direction: &str) -> String {
        let Version { number, es } = self.version;
        let is_legacy = !es && number >= 150 && self.ends.iter().any(|end| end.is_built_in);
        let mut text = format!(
            "{}{}\n",
            self.version.directive(),
            if is_legacy { " compatibility" } else { "" }
        );
        if self
            .ends
            .iter()
            .any(|end| end.qualifier.contains("location"))
        {
            _ = writeln!(
                text,
                "#extension GL_{}_separate_shader_objects : enable",
                if es { "EXT" } else { "ARB" }
            );
        }
        if es && number < 320 && self.ends.iter().any(|end| end.is_block) {
            text += "#extension GL_EXT_shader_io_blocks : enable\n";
        }
        if !es && self.ends.iter().any(|end| end.declarator.contains("][")) {
            text += "#extension GL_ARB_arrays_of_arrays : enable\n";
        }
        if es {
            text += self.keyword(
                "precision mediump float;\n",
                "precision highp float;\nprecision highp int;\n",
            );
        }
        for end in self.ends.iter().filter(|end| !end.is_built_in) {
            for definition in &end.structs {
                if !text.contains(definition) {
                    _ = writeln!(text, "{definition}");
                }
            }
            _ = writeln!(
                text,
                "{}{} {};",
                end.qualifier,
                self.keyword("varying", direction),
                end.declarator
            );
        }
        text
    }

    fn vectors(&self) -> impl Iterator<Item = &LooseVector> {
        self.ends.iter().flat_map(|end| &end.vectors)
    }

    fn vertex_shader(&self) -> String {
        let mut text = self.declarations("out");
        let storage = self.keyword("attribute", "in");
        let precision = if self.version.es { "highp " } else { "" };
        _ = writeln!(text, "{storage} {precision}vec4 shadersim_position;");
        for attribute in 0..self.vectors().count().min(ATTRIBUTES) {
            _ = writeln!(text, "{storage} vec4 shadersim_data{attribute};");
        }
        text += "void main() {\n    gl_Position = shadersim_position;\n";
        for (index, LooseVector { expression, ty, .. }) in self.vectors().enumerate() {
            let name = COLOURS
                .iter()
                .find(|(_, read)| read == expression)
                .map_or(&**expression, |(written, _)| written);
            let lanes = ["xyzw", "yzwx", "zwxy", "wxyz"][index / ATTRIBUTES % 4];
            let scale = if ty.scalar == Scalar::Float {
                ""
            } else {
                " * 4.0"
            };
            _ = writeln!(
                text,
                "    {name} = {ty}(shadersim_data{}.{lanes}{scale});",
                index % ATTRIBUTES
            );
        }
        text + "}\n"
    }

    /// Each pixel shows one vector, so that none can hide another. A uniform scales it into sight,
    /// or wraps it round.
    fn fragment_shader(&self) -> String {
        let mut shown = vec!["vec4(gl_FragCoord.z)".to_owned()];
        for vector in self.vectors().map(as_colour) {
            if !shown.contains(&vector) {
                shown.push(vector);
            }
        }
        let mut text = self.declarations("in");
        text += self.keyword("", "out vec4 shadersim_colour;\n");
        text += "uniform vec2 shadersim_lens;\nvoid main() {\n";
        _ = writeln!(
            text,
            "    float shadersim_turn = gl_FragCoord.x + {ROW}.0 * floor(gl_FragCoord.y);"
        );
        _ = writeln!(
            text,
            "    shadersim_turn = mod(shadersim_turn, {}.0);",
            shown.len()
        );
        _ = writeln!(text, "    vec4 shadersim_value = {};", shown[0]);
        for (turn, vector) in shown.iter().enumerate().skip(1) {
            _ = writeln!(
                text,
                "    if (shadersim_turn > {turn}.0) shadersim_value = {vector};"
            );
        }
        text += "    shadersim_value = shadersim_value * shadersim_lens.x + 0.125;\n";
        let colour = self.keyword("gl_FragColor", "shadersim_colour");
        _ = writeln!(
            text,
            "    {colour} = shadersim_lens.y > 0.75 ? fract(shadersim_value) : shadersim_value;"
        );
        text + "}\n"
    }
}

/// A `vec4` of the lanes that are written, in which integers of any size are spread between 0 and
/// 1.
fn as_colour(vector: &LooseVector) -> String {
    let LooseVector {
        expression,
        ty,
        lanes,
    } = vector;
    let mut value = COLOURS
        .iter()
        .find(|(written, _)| written == expression)
        .map_or(&**expression, |(_, read)| read)
        .to_owned();
    if ty.lanes > 1 {
        let written = "xyzw"
            .chars()
            .enumerate()
            .filter(|(lane, _)| lanes >> lane & 1 != 0)
            .map(|(_, letter)| letter);
        value.push('.');
        value.extend(written.cycle().take(4));
    }
    if ty.scalar == Scalar::Float {
        format!("vec4({value})")
    } else {
        format!("vec4(uvec4({value}) % 29u) / 32.0")
    }
}
