//! Writes the other stage for a vertex or fragment shader that comes alone, so that its varyings are fed or seen.

use std::fmt::Write;

use crate::ir::Scalar;
use crate::program::{Interpolation, LooseEnd};
use crate::shader_test::{Section, SectionKind, Version};
use crate::{Program, ShaderTest, Stage};

/// With the position, as many attributes as every GL has.
const ATTRIBUTES: usize = 7;

impl ShaderTest {
    /// The test with a partner for its only shader. Nothing if it has its own script, or if GL's fixed functions do.
    pub fn with_partner(&self, program: &Program) -> Option<Self> {
        let stage = match (&program.vertex, &program.fragment) {
            _ if self.has_test() => return None,
            (Some(_), None) => Stage::Fragment,
            (None, Some(_)) => Stage::Vertex,
            _ => program.fixed_function?,
        };
        let (built_in, own): (Vec<_>, Vec<_>) = program.loose_ends.iter().partition(|end| end.name.starts_with("gl_"));
        let has_colour = built_in.iter().any(|end| end.name == "gl_FrontColor");
        if program.fixed_function.is_some() && own.is_empty() && (stage == Stage::Vertex || has_colour) {
            return None;
        }
        let writer = Partner { version: program.version, ends: own };
        let text = if stage == Stage::Vertex { writer.vertex_shader() } else { writer.fragment_shader() };
        let mut test = self.clone();
        test.sections.push(Section { kind: SectionKind::Shader(stage), text, first_line: 1 });
        Some(test)
    }
}

struct Partner<'a> {
    version: Version,
    ends: Vec<&'a LooseEnd>,
}

impl Partner<'_> {
    /// `old` before GLSL 1.30, and `new` from then on.
    fn keyword<'a>(&self, old: &'a str, new: &'a str) -> &'a str {
        if self.version.number < 130 { old } else { new }
    }

    fn declarations(&self, direction: &str) -> String {
        let mut text = format!("{}\n", self.version.directive());
        if self.ends.iter().any(|end| end.location.is_some()) {
            let vendor = if self.version.es { "EXT" } else { "ARB" };
            _ = writeln!(text, "#extension GL_{vendor}_separate_shader_objects : enable");
        }
        if self.version.es {
            text += "precision mediump float;\n";
        }
        for LooseEnd { name, shape, array_length, location, interpolation } in &self.ends {
            let layout = location.map_or(String::new(), |location| format!("layout(location = {location}) "));
            let interpolation = match interpolation {
                Some(Interpolation::NoPerspective) => "noperspective ",
                Some(Interpolation::Flat) => "flat ",
                _ if shape.column.scalar != Scalar::Float => "flat ",
                _ => "",
            };
            let subscript = array_length.map_or(String::new(), |length| format!("[{length}]"));
            let storage = self.keyword("varying", direction);
            _ = writeln!(text, "{layout}{interpolation}{storage} {shape} {name}{subscript};");
        }
        text
    }

    /// The name of each vector in the varyings.
    fn vectors(&self) -> Vec<(String, &LooseEnd)> {
        let subscripts = |length: Option<u32>| match length {
            Some(length) => (0..length).map(|index| format!("[{index}]")).collect(),
            None => vec![String::new()],
        };
        let mut vectors = Vec::new();
        for &end in &self.ends {
            let columns = subscripts((end.shape.columns > 1).then_some(end.shape.columns.into()));
            for element in subscripts(end.array_length) {
                vectors.extend(columns.iter().map(|column| (format!("{}{element}{column}", end.name), end)));
            }
        }
        vectors
    }

    fn vertex_shader(&self) -> String {
        let (mut text, vectors, storage) = (self.declarations("out"), self.vectors(), self.keyword("attribute", "in"));
        let precision = if self.version.es { "highp " } else { "" };
        _ = writeln!(text, "{storage} {precision}vec4 shadersim_position;");
        for attribute in 0..vectors.len().min(ATTRIBUTES) {
            _ = writeln!(text, "{storage} vec4 shadersim_data{attribute};");
        }
        text += "void main() {\n    gl_Position = shadersim_position;\n";
        for (index, (name, end)) in vectors.iter().enumerate() {
            let (ty, attribute) = (end.shape.column, index % ATTRIBUTES);
            let lanes = ["xyzw", "yzwx", "zwxy", "wxyz"][index / ATTRIBUTES % 4];
            let scale = if ty.scalar == Scalar::Float { "" } else { " * 4.0" };
            _ = writeln!(text, "    {name} = {ty}(shadersim_data{attribute}.{lanes}{scale});");
        }
        text + "}\n"
    }

    /// Its colour is the mean of the depth and the varyings.
    fn fragment_shader(&self) -> String {
        let (mut text, vectors) = (self.declarations("in"), self.vectors());
        text += self.keyword("", "out vec4 shadersim_colour;\n");
        text += "void main() {\n    vec4 shadersim_sum = vec4(gl_FragCoord.z);\n";
        for (name, end) in &vectors {
            let lanes = ["", ".xyxy", ".xyzx", ""][usize::from(end.shape.column.lanes) - 1];
            _ = writeln!(text, "    shadersim_sum += vec4({name}{lanes});");
        }
        let colour = self.keyword("gl_FragColor", "shadersim_colour");
        format!("{text}    {colour} = shadersim_sum / {}.0;\n}}\n", vectors.len() + 1)
    }
}
