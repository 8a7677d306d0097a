//! What reads the outputs of each stage.

use shadersim_glsl::Program;
use shadersim_glsl::ir::{Shader, Storage};
use shadersim_glsl::program::Varying;

use crate::middle::Port;

/// The varying that an input of the fragment shader belongs to.
pub fn varying(program: &Program, input: Port) -> Option<&Varying> {
    program
        .varyings
        .iter()
        .find(|varying| varying.input == input.variable)
}

/// The output that feeds an input.
pub fn feeder(program: &Program, input: Port) -> Option<Port> {
    Some(Port {
        variable: varying(program, input)?.output?,
        ..input
    })
}

/// The lanes of a fragment shader's output that reach a target or the depth buffer.
pub fn wanted_of_fragment(program: &Program, shader: &Shader, port: Port) -> u8 {
    let is_colour = program
        .outputs
        .iter()
        .any(|output| output.variable == port.variable);
    if is_colour || shader.variable(port.variable).storage != Storage::Output {
        0xf
    } else {
        0
    }
}
