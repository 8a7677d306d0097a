//! Which output of the vertex shader feeds which input of the fragment shader.

use shadersim_glsl::Program;
use shadersim_glsl::program::Varying;

use crate::middle::Port;

/// The varying that an input of the fragment shader belongs to.
pub fn varying(program: &Program, input: Port) -> Option<&Varying> {
    program.varyings.iter().find(|varying| varying.input == input.variable)
}

/// The output that feeds an input.
pub fn feeder(program: &Program, input: Port) -> Option<Port> {
    Some(Port { variable: varying(program, input)?.output?, ..input })
}
