//! Lowers each stage of a test and joins them into a program.

use std::collections::HashMap;

use super::global::Port;
use super::interface::Interface;
use super::lowered::Lowered;
use super::optional;
use super::preprocess::{Preprocessed, preprocess};
use super::qualifier::Class;
use super::syntax::{Unit, parse};
use super::types::Ty;
use crate::error::{Error, Result};
use crate::ir::{Scalar, VariableId};
use crate::program::{Attribute, Interpolation, LooseEnd, Output, Program, Varying};
use crate::shader_test::{Source, Stage, Version};

/// The shaders of each stage, by its number.
pub(super) type Units = [Vec<Unit>; Stage::ALL.len()];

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

pub(super) fn program(shaders: Vec<(Stage, Preprocessed)>) -> Result<Program> {
    let mut units: Units = Default::default();
    for (stage, text) in shaders {
        units[stage as usize].push(parse(stage, text)?);
    }
    link(&mut units)
}

pub(super) fn link(units: &mut Units) -> Result<Program> {
    let version = units
        .iter()
        .flatten()
        .map(|unit| unit.version)
        .max_by_key(|version| version.number);
    let version = version.ok_or_else(|| Error::invalid("the test has no shader"))?;
    let has = |stage: Stage| !units[stage as usize].is_empty();
    check_stages(has)?;
    let missing = match (has(Stage::Vertex), has(Stage::Fragment)) {
        (false, true) => Some((Stage::Vertex, FIXED_VERTEX)),
        (true, false) => Some((Stage::Fragment, FIXED_FRAGMENT)),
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

/// Refuses the optional stages where nothing could be drawn with them.
fn check_stages(has: impl Fn(Stage) -> bool) -> Result<()> {
    if has(Stage::Compute) && Stage::ALL.into_iter().filter(|&stage| has(stage)).count() > 1 {
        return Err(Error::invalid("a compute shader links with no other stage"));
    }
    let needs = [
        (Stage::Control, Stage::Evaluation),
        (Stage::Evaluation, Stage::Vertex),
        (Stage::Geometry, Stage::Vertex),
    ];
    for (stage, needed) in needs {
        if has(stage) && !has(needed) {
            return Err(Error::unsupported(format!(
                "a {stage} shader with no {needed} shader"
            )));
        }
    }
    Ok(())
}

/// The stages in the order of the pipeline. An error does not stop the later ones, since they may
/// size an array for the second pass.
fn lower_all(units: &Units, version: Version, interface: &mut Interface) -> Result<Vec<Lowered>> {
    let mut stages = Vec::new();
    for stage in Stage::ALL {
        let units = &units[stage as usize];
        if !units.is_empty() {
            stages.push(Lowered::new(stage, units, version, interface));
        }
    }
    stages.into_iter().collect()
}

fn join(
    mut stages: Vec<Lowered>,
    interface: Interface,
    version: Version,
    fixed_function: Option<Stage>,
) -> Result<Program> {
    let mut program = Program {
        version,
        fixed_function,
        vertex: None,
        control: None,
        evaluation: None,
        geometry: None,
        fragment: None,
        compute: None,
        attributes: Vec::new(),
        varyings: Vec::new(),
        loose_ends: loose_ends(&stages, fixed_function),
        outputs: Vec::new(),
        second_colour: None,
        has_advanced_blending: false,
        uniform_slots: interface.initial_slots(),
        uniforms: interface.uniforms,
        blocks: interface.blocks,
        samplers: interface.samplers,
        images: interface.images,
    };
    while let Some(stage) = stages.pop() {
        let before = stages.last();
        if let Some(before) = before.filter(|_| fixed_function != Some(Stage::Vertex)) {
            for port in stage.ports(Class::In) {
                check_declared(port, before.shader.stage, &interface.outputs)?;
            }
        }
        add_stage(&mut program, stage, before)?;
    }
    Ok(program)
}

fn add_stage(program: &mut Program, stage: Lowered, before: Option<&Lowered>) -> Result<()> {
    match stage.shader.stage {
        Stage::Vertex => {
            program.attributes = stage
                .ports(Class::In)
                .map(|port| attribute(&stage, port))
                .collect();
            program.vertex = Some(stage.shader);
        }
        Stage::Control => program.control = Some(optional::control(stage, before)?),
        Stage::Evaluation => program.evaluation = Some(optional::evaluation(stage, before)?),
        Stage::Geometry => program.geometry = Some(optional::geometry(stage, before)?),
        Stage::Fragment => {
            program.varyings = stage
                .ports(Class::In)
                .map(|port| varying(before, &stage, port))
                .collect();
            program.outputs = outputs(&stage);
            program.second_colour = second_colour(&stage);
            program.has_advanced_blending = stage.output_layouts.has_any_starting("blend_support_");
            program.fragment = Some(stage.shader);
        }
        Stage::Compute => program.compute = Some(stage.shader),
    }
    Ok(())
}

fn attribute(vertex: &Lowered, port: &Port) -> Attribute {
    let length = vertex.shader.variable(port.variable).length / u32::from(port.shape.columns);
    Attribute {
        name: vertex.name(port).to_owned(),
        shape: port.shape,
        array_length: matches!(port.global.ty, Ty::Array(..)).then_some(length),
        location: port.location(),
        variable: port.variable,
    }
}

/// The varyings that no shader of the user's writes, or that none reads.
fn loose_ends(stages: &[Lowered], fixed_function: Option<Stage>) -> Vec<LooseEnd> {
    let own = Vec::from_iter(
        stages
            .iter()
            .filter(|it| Some(it.shader.stage) != fixed_function),
    );
    let (alone, class) = match own[..] {
        [only] if only.shader.stage == Stage::Fragment => (only, Class::In),
        [.., last] if last.shader.stage != Stage::Fragment => (last, Class::Out),
        _ => return Vec::new(),
    };
    super::loose_ends::loose_ends(&alone.shader, &Vec::from_iter(alone.ports(class)))
}

/// Checks that the stage before declares what a stage reads.
fn check_declared(
    port: &Port,
    before: Stage,
    outputs: &HashMap<(Stage, String), Ty>,
) -> Result<()> {
    let name = &port.global.name;
    let ty = port.global.linked_type();
    match outputs.get(&(before, name.clone())) {
        _ if name.starts_with("gl_") || port.location().is_some() => Ok(()),
        Some(declared) if declared == ty => Ok(()),
        Some(declared) => Err(Error::invalid(format!(
            "the varying `{name}` is written as {declared} and read as {ty}"
        ))),
        None => Err(Error::invalid(format!(
            "the {before} shader does not declare the varying `{name}`"
        ))),
    }
}

fn varying(before: Option<&Lowered>, fragment: &Lowered, input: &Port) -> Varying {
    let name = fragment.name(input);
    let colour = name
        .strip_prefix("gl_")
        .filter(|rest| matches!(*rest, "Color" | "SecondaryColor"));
    let find = |name: &str| before?.feeding(name, fragment, input);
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
        .ports(Class::Out)
        .find(|port| is_second_colour(port))
        .map(|port| port.variable)
}

fn outputs(fragment: &Lowered) -> Vec<Output> {
    let ports: Vec<_> = fragment
        .ports(Class::Out)
        .filter(|port| !is_second_colour(port))
        .collect();
    let length = |port: &Port| fragment.shader.variable(port.variable).length;
    let mut taken: Vec<_> = ports
        .iter()
        .filter_map(|port| port.location().map(|at| at..at + length(port)))
        .collect();
    let place = |port: &Port| {
        let location = port.location().unwrap_or_else(|| {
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
