//! Lowers each stage of a test and joins them into a program.

use super::builder::Builder;
use super::global::Port;
use super::interface::Interface;
use super::lower::Lowerer;
use super::preprocess::{Preprocessed, preprocess};
use super::syntax::{Unit, parse};
use super::tidy::tidy;
use super::types::Ty;
use crate::error::{Error, Result};
use crate::ir::{Builtin, Scalar, Shader, Storage, VariableId};
use crate::program::{Attribute, Interpolation, LooseEnd, Output, Program, Varying};
use crate::shader_test::{Source, Stage, Version};

/// The most invocations in a work group.
const MAX_GROUP_SIZE: u64 = 1024;

/// What the fixed-function stages do in the only state that a script can give them, texturing
/// apart.
const FIXED_VERTEX: &str = "void main() {
    gl_Position = ftransform();
    gl_FrontColor = gl_Color;
    gl_FrontSecondaryColor = gl_SecondaryColor;
    gl_TexCoord[0] = gl_MultiTexCoord0;
    gl_TexCoord[1] = gl_MultiTexCoord1;
}";
const FIXED_FRAGMENT: &str = "void main() { gl_FragColor = gl_Color; }";

/// A stage, lowered.
struct Lowered {
    has_advanced_blending: bool,
    shader: Shader,
    ports: Vec<Port>,
}

impl Lowered {
    fn ports(&self, storage: Storage) -> impl Iterator<Item = &Port> {
        self.ports
            .iter()
            .filter(move |port| self.shader.variable(port.variable).storage == storage)
    }

    fn name(&self, port: &Port) -> &str {
        &self.shader.variable(port.variable).name
    }
}

pub(super) fn program(shaders: Vec<(Stage, Preprocessed)>) -> Result<Program> {
    let mut units: [Vec<Unit>; 3] = Default::default();
    for (stage, text) in shaders {
        units[stage as usize].push(parse(stage, text)?);
    }
    link(&mut units)
}

/// `units` are by stage.
pub(super) fn link(units: &mut [Vec<Unit>; 3]) -> Result<Program> {
    let version = units
        .iter()
        .flatten()
        .map(|unit| unit.version)
        .max_by_key(|version| version.number);
    let version = version.ok_or_else(|| Error::invalid("the test has no shader"))?;
    let missing = match units.each_ref().map(|units| !units.is_empty()) {
        [false, true, false] => Some((Stage::Vertex, FIXED_VERTEX)),
        [true, false, false] => Some((Stage::Fragment, FIXED_FRAGMENT)),
        [true, _, true] | [_, true, true] => {
            return Err(Error::invalid("a compute shader links with no other stage"));
        }
        _ => None,
    };
    let fixed_function = missing.filter(|_| !version.es);
    if let Some((stage, text)) = fixed_function {
        units[stage as usize].push(parse(
            stage,
            preprocess(
                &Source {
                    stage,
                    text: text.into(),
                    first_line: 1,
                },
                &[],
            )?,
        )?);
    }

    let mut interface = Interface::default();
    let mut stages = lower_all(units, version, &mut interface);
    if let Some(fresh) = interface.for_second_pass() {
        interface = fresh;
        stages = lower_all(units, version, &mut interface);
    }
    join(
        stages?,
        interface,
        version,
        fixed_function.map(|(stage, _)| stage),
    )
}

fn lower_all(
    units: &[Vec<Unit>; 3],
    version: Version,
    interface: &mut Interface,
) -> Result<[Option<Lowered>; 3]> {
    let mut lower_stage = |stage: Stage| {
        let units = &units[stage as usize];
        (!units.is_empty())
            .then(|| lower(stage, units, version, interface))
            .transpose()
    };
    Ok([
        lower_stage(Stage::Vertex)?,
        lower_stage(Stage::Fragment)?,
        lower_stage(Stage::Compute)?,
    ])
}

fn lower(
    stage: Stage,
    units: &[Unit],
    version: Version,
    interface: &mut Interface,
) -> Result<Lowered> {
    let builder = Builder::new(version.es);
    let mut lowerer = Lowerer::new(stage, units, &builder, interface);
    lowerer.lower_stage()?;
    let local_size = lowerer.local_size();
    let early_fragment_tests = lowerer.stage_layouts.has("early_fragment_tests");
    if !(1..=MAX_GROUP_SIZE).contains(&local_size.iter().map(|&side| u64::from(side)).product()) {
        return Err(Error::unsupported(format!(
            "a work group that is empty or larger than {MAX_GROUP_SIZE}"
        )));
    }
    let has_advanced_blending = lowerer.stage_layouts.has_any_starting("blend_support_");
    let tidied = tidy(builder.finish());
    let renumber = |port: Port| {
        Some(Port {
            variable: tidied.renumbered[port.variable.0 as usize]?,
            ..port
        })
    };
    let mut ports: Vec<_> = lowerer.ports.into_iter().filter_map(renumber).collect();
    ports.sort_by_key(|port| port.global.order);
    let values = tidied.values;
    let variables = tidied.variables;
    let body = tidied.body;
    Ok(Lowered {
        shader: Shader {
            stage,
            values,
            variables,
            body,
            local_size,
            early_fragment_tests,
        },
        ports,
        has_advanced_blending,
    })
}

fn join(
    stages: [Option<Lowered>; 3],
    interface: Interface,
    version: Version,
    fixed_function: Option<Stage>,
) -> Result<Program> {
    let [vertex, fragment, compute] = stages;
    let attributes = vertex.iter().flat_map(|vertex| {
        vertex
            .ports(Storage::Input)
            .map(|port| attribute(vertex, port))
    });
    let mut varyings = Vec::new();
    if let Some(fragment) = &fragment {
        for port in fragment.ports(Storage::Input) {
            if vertex.is_some() && fixed_function.is_none() {
                check_declared(port, &interface)?;
            }
            varyings.push(varying(vertex.as_ref(), fragment, port));
        }
    }
    let loose_ends = match (&vertex, &fragment, fixed_function) {
        (Some(alone), None, _) | (Some(alone), _, Some(Stage::Fragment)) => {
            loose_ends(alone, Storage::Output)
        }
        (None, Some(alone), _) | (_, Some(alone), Some(Stage::Vertex)) => {
            loose_ends(alone, Storage::Input)
        }
        _ => Vec::new(),
    };
    Ok(Program {
        loose_ends,
        version,
        fixed_function,
        attributes: attributes.collect(),
        varyings,
        outputs: fragment.as_ref().map(outputs).unwrap_or_default(),
        has_advanced_blending: fragment
            .as_ref()
            .is_some_and(|stage| stage.has_advanced_blending),
        second_colour: fragment.as_ref().and_then(second_colour),
        vertex: vertex.map(|stage| stage.shader),
        fragment: fragment.map(|stage| stage.shader),
        compute: compute.map(|stage| stage.shader),
        uniform_slots: interface.initial_slots(),
        uniforms: interface.uniforms,
        blocks: interface.blocks,
        samplers: interface.samplers,
        images: interface.images,
    })
}

fn location(port: &Port) -> Option<u32> {
    port.global.qualifiers.layouts.get("location")
}

fn attribute(vertex: &Lowered, port: &Port) -> Attribute {
    let length = vertex.shader.variable(port.variable).length / u32::from(port.shape.columns);
    Attribute {
        name: vertex.name(port).to_owned(),
        shape: port.shape,
        array_length: matches!(port.global.ty, Ty::Array(..)).then_some(length),
        location: location(port),
        variable: port.variable,
    }
}

fn loose_ends(alone: &Lowered, storage: Storage) -> Vec<LooseEnd> {
    super::loose_ends::loose_ends(&alone.shader, &alone.ports(storage).collect::<Vec<_>>())
}

/// Checks that the vertex stage declares what the fragment stage reads.
fn check_declared(port: &Port, interface: &Interface) -> Result<()> {
    let name = &port.global.name;
    let ty = &port.global.ty;
    match interface.vertex_outputs.get(name) {
        _ if name.starts_with("gl_") || location(port).is_some() => Ok(()),
        Some(declared) if declared == ty => Ok(()),
        Some(declared) => Err(Error::invalid(format!(
            "the varying `{name}` is written as {declared} and read as {ty}"
        ))),
        None => Err(Error::invalid(format!(
            "the vertex shader does not declare the varying `{name}`"
        ))),
    }
}

fn varying(vertex: Option<&Lowered>, fragment: &Lowered, input: &Port) -> Varying {
    let name = fragment.name(input);
    let colour = name
        .strip_prefix("gl_")
        .filter(|rest| matches!(*rest, "Color" | "SecondaryColor"));
    let path = |stage: &Lowered, port: &Port| stage.name(port)[port.global.name.len()..].to_owned();
    let find = |name: &str| {
        let vertex = vertex?;
        let feeds = |output: &&Port| match (location(output), location(input)) {
            (Some(written), Some(read)) => {
                written == read && path(vertex, output) == path(fragment, input)
            }
            _ => vertex.name(output) == name,
        };
        let output = vertex
            .ports(Storage::Output)
            .find(feeds)
            .filter(|output| output.shape == input.shape);
        let clip_distance = || {
            vertex
                .shader
                .builtin(Builtin::ClipDistance)
                .filter(|_| name == "gl_ClipDistance")
        };
        output.map(|output| output.variable).or_else(clip_distance)
    };
    let interpolation = match input.interpolation {
        _ if input.shape.column.scalar != Scalar::Float => Interpolation::Flat,
        None if colour.is_some() => Interpolation::ShadeModel,
        declared => declared.unwrap_or(Interpolation::Smooth),
    };
    Varying {
        input: input.variable,
        output: colour.map_or_else(|| find(name), |colour| find(&format!("gl_Front{colour}"))),
        back_output: colour.and_then(|colour| find(&format!("gl_Back{colour}"))),
        clamped: colour.is_some(),
        interpolation,
    }
}

fn is_second_colour(port: &Port) -> bool {
    port.global.qualifiers.layouts.get("index") == Some(1)
        || port.global.name.starts_with("gl_SecondaryFrag")
}

fn second_colour(fragment: &Lowered) -> Option<VariableId> {
    fragment
        .ports(Storage::Output)
        .find(|port| is_second_colour(port))
        .map(|port| port.variable)
}

fn outputs(fragment: &Lowered) -> Vec<Output> {
    let ports: Vec<_> = fragment
        .ports(Storage::Output)
        .filter(|port| !is_second_colour(port))
        .collect();
    let length = |port: &Port| fragment.shader.variable(port.variable).length;
    let mut taken: Vec<_> = ports
        .iter()
        .filter_map(|port| location(port).map(|at| at..at + length(port)))
        .collect();
    let place = |port: &Port| {
        let location = location(port).unwrap_or_else(|| {
            let is_free = |at: &u32| {
                taken
                    .iter()
                    .all(|range| range.end <= *at || at + length(port) <= range.start)
            };
            let at = (0..).find(is_free).unwrap_or(0);
            taken.push(at..at + length(port));
            at
        });
        Output {
            variable: port.variable,
            location,
            broadcast: fragment.name(port) == "gl_FragColor",
        }
    };
    ports.into_iter().map(place).collect()
}
