//! Seeded values for the state behind the `gl_` attributes and uniforms.

use std::collections::BTreeSet;

use shadersim_glsl::ir::{Builtin, Type};
use shadersim_glsl::program::{Shape, Uniform};
use shadersim_glsl::script::{Command, LightParameter, StateName, default_state, state_behind};
use shadersim_glsl::{Program, Script};

use super::scene::Scene;
use super::values::Values;

/// The number of lights, of clip planes and of texture coordinates.
const UNITS: u32 = 8;
const MODEL_VIEW: &str = "gl_ModelViewMatrix";

pub(super) fn has_attribute(program: &Program, name: &str) -> bool {
    program
        .attributes
        .iter()
        .any(|attribute| attribute.name == name)
}

fn built_in_uniforms(program: &Program) -> impl Iterator<Item = &Uniform> {
    program
        .uniforms
        .iter()
        .filter(|uniform| uniform.name.starts_with("gl_"))
}

/// Whether the program reads state that `shader_runner` cannot set, or cannot vary from vertex to
/// vertex.
pub(super) fn needs_own_commands(program: &Program) -> bool {
    let has_attributes = program
        .attributes
        .iter()
        .any(|attribute| attribute.name.starts_with("gl_"));
    has_attributes || built_in_uniforms(program).any(|uniform| !state_behind(uniform).is_empty())
}

/// The built-in uniforms that no command sets.
pub(super) fn unsettable(program: &Program) -> impl Iterator<Item = String> {
    let is_settable = |uniform: &Uniform| {
        let has_command = matches!(
            StateName::of(&uniform.name).variable,
            "LightSource" | "ClipPlane"
        );
        has_command
            || uniform.name == Uniform::FRAMEBUFFER_HEIGHT
            || !state_behind(uniform).is_empty()
    };
    built_in_uniforms(program)
        .filter(move |uniform| !is_settable(uniform))
        .map(|uniform| uniform.name.clone())
}

/// Sets all that the program reads and the scene allows.
pub(super) fn set_state(script: &mut Script, program: &Program, scene: Scene, values: &mut Values) {
    if has_attribute(program, "gl_Color") {
        script.push(Command::CurrentColour(values.vector()));
    }
    for unit in 0..UNITS {
        if has_attribute(program, &format!("gl_MultiTexCoord{unit}")) {
            script.push(Command::CurrentTexCoord {
                unit,
                value: values.vector(),
            });
        }
    }
    for index in 0..UNITS {
        let subscript = format!("[{index}]");
        if built_in_uniforms(program)
            .any(|uniform| uniform.name.contains("Light") && uniform.name.contains(&subscript))
        {
            use LightParameter::*;
            for parameter in [Ambient, Diffuse, Specular, Position] {
                script.push(Command::Light {
                    index,
                    parameter,
                    value: values.vector(),
                });
            }
        }
    }
    let has_distances = program
        .last_before_fragments()
        .is_some_and(|shader| shader.builtin(Builtin::ClipDistance).is_some());
    let reads_planes = built_in_uniforms(program).any(|uniform| uniform.name == "gl_ClipPlane");
    for index in 0..UNITS {
        if reads_planes || !has_distances && scene.clip_planes >> index & 1 != 0 {
            script.push(Command::ClipPlane {
                index,
                plane: [(); 4].map(|()| values.signed_steps(64)),
            });
        }
    }
    if !scene.is_portable {
        set_own_state(script, program, values);
    }
}

fn set_own_state(script: &mut Script, program: &Program, values: &mut Values) {
    let mut names = Vec::from_iter(
        built_in_uniforms(program)
            .flat_map(state_behind)
            .collect::<BTreeSet<_>>(),
    );
    // GL moves planes and directions by the model-view matrix of the moment.
    names.sort_by_key(|name| name == MODEL_VIEW);
    for name in names {
        let values = state_values(&name, values);
        script.push(Command::State { name, values });
    }
}

/// Values within the range that GL allows for a piece of state.
fn state_values(name: &str, values: &mut Values) -> Vec<f32> {
    let count = default_state(name).map_or(0, |default| default.len());
    let parts = StateName::of(name);
    match parts.member {
        // A driver inverts these, so they must be far from singular.
        _ if count == 16 => values.transform_matrix(Shape {
            column: Type::VEC4,
            columns: 4,
        }),
        _ if parts.variable.contains("Plane") => values.vector().into(),
        "spotDirection" => (0..count).map(|_| values.signed_steps(64)).collect(),
        "spotCutoff" => vec![values.steps(40, 90) * 64.0],
        "shininess" | "spotExponent" | "end" => vec![values.steps(72, 256)],
        _ => (0..count).map(|_| values.steps(6, 63)).collect(),
    }
}
