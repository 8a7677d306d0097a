//! Reads the layouts of the tessellation and geometry stages, and links their inputs.

use super::lowered::Lowered;
use super::per_vertex::MAX_PATCH_VERTICES;
use super::qualifier::{Class, Layouts};
use crate::error::{Error, Result};
use crate::program::{Control, Domain, Evaluation, Geometry, Link, Spacing, Topology};

/// `gl_MaxGeometryOutputVertices`, on the drivers that allow most.
const MAX_EMITTED_VERTICES: u32 = 1024;
/// `GL_MAX_GEOMETRY_SHADER_INVOCATIONS`, likewise.
const MAX_INVOCATIONS: u32 = 127;
/// The most outputs of all the vertices of one invocation.
const MAX_EMITTED_WORDS: u64 = 1 << 14;

/// The meaning of the first of some names that a layout has.
fn chosen<T: Copy>(layouts: &Layouts, choices: &[(&str, T)]) -> Option<T> {
    let choice = choices.iter().find(|(name, _)| layouts.has(name));
    choice.map(|&(_, meaning)| meaning)
}

fn missing(declaration: &str) -> Error {
    Error::invalid(format!(
        "no shader of the stage has a declaration such as `{declaration}`"
    ))
}

fn within(name: &str, value: u32, least: u32, most: u32) -> Result<u32> {
    if (least..=most).contains(&value) {
        Ok(value)
    } else {
        Err(Error::invalid(format!(
            "`{name}` is {value}, and must be from {least} to {most}"
        )))
    }
}

pub(super) fn input_topology(layouts: &Layouts) -> Result<Topology> {
    let choices = [
        ("points", Topology::Points),
        ("lines", Topology::Lines),
        ("lines_adjacency", Topology::LinesAdjacency),
        ("triangles", Topology::Triangles),
        ("triangles_adjacency", Topology::TrianglesAdjacency),
    ];
    chosen(layouts, &choices).ok_or_else(|| missing("layout(triangles) in;"))
}

fn links(stage: &Lowered, before: Option<&Lowered>) -> Vec<Link> {
    let mut links = Vec::new();
    for port in stage.ports(Class::In) {
        let name = stage.name(port);
        let vertices = port
            .global
            .ty
            .elements()
            .filter(|_| port.global.is_per_vertex);
        let length = stage.shader.variable(port.variable).length;
        links.push(Link {
            input: port.variable,
            stride: vertices.map(|(_, vertices)| length / vertices),
            output: before.and_then(|before| before.feeding(name, stage, port)),
            is_colour: name.starts_with("gl_") && name.ends_with("Color"),
        });
    }
    links
}

pub(super) fn control(stage: Lowered, before: Option<&Lowered>) -> Result<Control> {
    let vertices = stage.output_layouts.get("vertices");
    let vertices = vertices.ok_or_else(|| missing("layout(vertices = 3) out;"))?;
    let output = |name: &str| {
        let port = stage
            .ports(Class::Out)
            .find(|port| stage.name(port) == name);
        port.map(|port| port.variable)
    };
    Ok(Control {
        inputs: links(&stage, before),
        vertices: within("vertices", vertices, 1, MAX_PATCH_VERTICES)?,
        outer_levels: output("gl_TessLevelOuter"),
        inner_levels: output("gl_TessLevelInner"),
        shader: stage.shader,
    })
}

pub(super) fn evaluation(stage: Lowered, before: Option<&Lowered>) -> Result<Evaluation> {
    let layouts = &stage.input_layouts;
    let domains = [
        ("triangles", Domain::Triangles),
        ("quads", Domain::Quads),
        ("isolines", Domain::Isolines),
    ];
    let spacings = [
        ("fractional_even_spacing", Spacing::FractionalEven),
        ("fractional_odd_spacing", Spacing::FractionalOdd),
    ];
    Ok(Evaluation {
        inputs: links(&stage, before),
        domain: chosen(layouts, &domains).ok_or_else(|| missing("layout(quads) in;"))?,
        spacing: chosen(layouts, &spacings).unwrap_or(Spacing::Equal),
        is_clockwise: layouts.has("cw"),
        is_point_mode: layouts.has("point_mode"),
        shader: stage.shader,
    })
}

pub(super) fn geometry(stage: Lowered, before: Option<&Lowered>) -> Result<Geometry> {
    let strips = [
        ("points", Topology::Points),
        ("line_strip", Topology::Lines),
        ("triangle_strip", Topology::Triangles),
    ];
    let (Some(makes), Some(max_vertices)) = (
        chosen(&stage.output_layouts, &strips),
        stage.output_layouts.get("max_vertices"),
    ) else {
        return Err(missing("layout(triangle_strip, max_vertices = 3) out;"));
    };
    let outputs = stage
        .shader
        .variables
        .iter()
        .filter(|it| it.storage.is_output());
    let words: u64 = outputs
        .map(|it| u64::from(it.length) * u64::from(it.ty.lanes))
        .sum();
    if words * u64::from(max_vertices) > MAX_EMITTED_WORDS {
        return Err(Error::unsupported(format!(
            "a geometry shader that may emit more than {MAX_EMITTED_WORDS} words"
        )));
    }
    let invocations = stage.input_layouts.get("invocations").unwrap_or(1);
    Ok(Geometry {
        inputs: links(&stage, before),
        takes: input_topology(&stage.input_layouts)?,
        makes,
        max_vertices: within("max_vertices", max_vertices, 0, MAX_EMITTED_VERTICES)?,
        invocations: within("invocations", invocations, 1, MAX_INVOCATIONS)?,
        shader: stage.shader,
    })
}
