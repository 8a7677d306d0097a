//! Fixed-function state: switches, matrices, lights, and all else behind the `gl_` uniforms.

use shadersim_glsl::script::{
    Capability, Command, LightParameter, PatchParameter, Patches, StateName, default_state,
};

use super::{Execution, Linked, comparison, float_bytes};
use crate::client::{Argument, arguments};
use crate::gl;

impl Linked<'_> {
    /// Takes back the switches and the state that the last script set, which the next need not set
    /// again.
    pub(super) fn reset_fixed_function(&mut self) {
        while let Some(command) = self.gl.to_undo.pop() {
            match command {
                Command::Enable(which, _) => self.switch(which, false),
                Command::Patch(parameter) => {
                    let defaults = Patches::default();
                    self.set_patch_parameter(match parameter {
                        PatchParameter::Vertices(_) => PatchParameter::Vertices(defaults.vertices),
                        PatchParameter::OuterLevels(_) => {
                            PatchParameter::OuterLevels(defaults.outer_levels)
                        }
                        PatchParameter::InnerLevels(_) => {
                            PatchParameter::InnerLevels(defaults.inner_levels)
                        }
                    });
                }
                Command::State { name, .. } => {
                    self.set_state(&name, &default_state(&name).unwrap_or_default());
                }
                _ => {}
            }
        }
    }

    fn switch(&mut self, which: Capability, on: bool) {
        let capability = match which {
            Capability::TwoSide => gl::VERTEX_PROGRAM_TWO_SIDE,
            Capability::ProgramPointSize => gl::PROGRAM_POINT_SIZE,
            Capability::DepthTest => gl::DEPTH_TEST,
            Capability::WindowDepth => return,
            Capability::SecondColour => {
                self.client.call(
                    "glBlendFunc",
                    arguments![gl::ZERO, if on { gl::SRC1_COLOR } else { gl::ZERO }],
                );
                gl::BLEND
            }
            plane => {
                gl::CLIP_PLANE0
                    + Capability::CLIP_PLANES
                        .iter()
                        .take_while(|&&other| other != plane)
                        .count() as u32
            }
        };
        self.client.call(
            if on { "glEnable" } else { "glDisable" },
            arguments![capability],
        );
    }

    /// The name has been checked against the state that the script follows.
    fn set_state(&mut self, name: &str, values: &[f32]) {
        let StateName {
            variable,
            index,
            member,
        } = StateName::of(name);
        let unit = gl::TEXTURE0 + index;
        let (function, leading) = match variable {
            "ModelViewMatrix" => ("glMatrixLoadfEXT", vec![gl::MODELVIEW]),
            "ProjectionMatrix" => ("glMatrixLoadfEXT", vec![gl::PROJECTION]),
            "TextureMatrix" => ("glMatrixLoadfEXT", vec![unit]),
            "TextureEnvColor" => (
                "glMultiTexEnvfvEXT",
                vec![unit, gl::TEXTURE_ENV, gl::TEXTURE_ENV_COLOR],
            ),
            "Fog" => ("glFogfv", vec![parameter(member)]),
            "FrontMaterial" => ("glMaterialfv", vec![gl::FRONT, parameter(member)]),
            "BackMaterial" => ("glMaterialfv", vec![gl::BACK, parameter(member)]),
            "LightModel" => ("glLightModelfv", vec![gl::LIGHT_MODEL_AMBIENT]),
            "LightSource" => ("glLightfv", vec![gl::LIGHT0 + index, parameter(member)]),
            plane => {
                let axis = gl::S
                    + ['S', 'T', 'R']
                        .iter()
                        .take_while(|&&axis| !plane.ends_with(axis))
                        .count() as u32;
                (
                    "glMultiTexGenfvEXT",
                    vec![
                        unit,
                        axis,
                        if plane.starts_with("Eye") {
                            gl::EYE_PLANE
                        } else {
                            gl::OBJECT_PLANE
                        },
                    ],
                )
            }
        };
        let bytes = float_bytes(values);
        let arguments: Vec<_> = leading
            .into_iter()
            .map(Argument::from)
            .chain([Argument::In(&bytes)])
            .collect();
        self.client.call(function, &arguments);
    }
}

/// GL's name for a member of the fog, a material or a light.
fn parameter(member: &str) -> u32 {
    match member {
        "color" => gl::FOG_COLOR,
        "density" => gl::FOG_DENSITY,
        "start" => gl::FOG_START,
        "end" => gl::FOG_END,
        "emission" => gl::EMISSION,
        "ambient" => gl::AMBIENT,
        "diffuse" => gl::DIFFUSE,
        "specular" => gl::SPECULAR,
        "shininess" => gl::SHININESS,
        "spotDirection" => gl::SPOT_DIRECTION,
        "spotExponent" => gl::SPOT_EXPONENT,
        "spotCutoff" => gl::SPOT_CUTOFF,
        "constantAttenuation" => gl::CONSTANT_ATTENUATION,
        "linearAttenuation" => gl::LINEAR_ATTENUATION,
        _ => gl::QUADRATIC_ATTENUATION,
    }
}

impl Execution<'_, '_> {
    /// The commands that are left change nothing in GL.
    pub(super) fn set_fixed_function_state(&mut self, command: &Command) {
        match *command {
            Command::Enable(which, on) => {
                self.linked.switch(which, on);
                self.linked.gl.to_undo.push(command.clone());
            }
            Command::State {
                ref name,
                ref values,
            } => {
                self.linked.set_state(name, values);
                self.linked.gl.to_undo.push(command.clone());
            }
            Command::Patch(parameter) => {
                self.linked.set_patch_parameter(parameter);
                self.linked.gl.to_undo.push(command.clone());
            }
            Command::DepthFunction(function) => {
                self.call("glDepthFunc", arguments![comparison(function)]);
            }
            Command::FlatShading(flat) => self.call(
                "glShadeModel",
                arguments![if flat { gl::FLAT } else { gl::SMOOTH }],
            ),
            Command::ClipPlane { index, plane } => {
                let doubles = plane.map(|term| f64::from(term).to_le_bytes()).concat();
                self.call(
                    "glClipPlane",
                    arguments![gl::CLIP_PLANE0 + index, Argument::In(&doubles)],
                );
            }
            // The client cannot pass the doubles that `glOrtho` and `glFrustum` take.
            Command::Ortho(_) | Command::Frustum(_) => {
                self.call("glMatrixMode", arguments![gl::PROJECTION]);
                self.call(
                    "glLoadMatrixf",
                    &[Argument::In(&float_bytes(
                        self.state.projection().as_flattened(),
                    ))],
                );
            }
            Command::CurrentColour(colour) => {
                self.call("glColor4fv", &[Argument::In(&float_bytes(&colour))]);
            }
            Command::CurrentTexCoord { unit, value } => {
                self.call(
                    "glMultiTexCoord4fv",
                    arguments![gl::TEXTURE0 + unit, Argument::In(&float_bytes(&value))],
                );
            }
            Command::Light {
                index,
                parameter,
                value,
            } => {
                let parameter = match parameter {
                    LightParameter::Ambient => gl::AMBIENT,
                    LightParameter::Diffuse => gl::DIFFUSE,
                    LightParameter::Specular => gl::SPECULAR,
                    LightParameter::Position => gl::POSITION,
                };
                self.call(
                    "glLightfv",
                    arguments![
                        gl::LIGHT0 + index,
                        parameter,
                        Argument::In(&float_bytes(&value))
                    ],
                );
            }
            _ => {}
        }
    }
}
