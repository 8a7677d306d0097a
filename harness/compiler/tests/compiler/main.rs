//! The built-in compiler as a whole.

mod code;
#[cfg(feature = "planted-bugs")]
mod planted;
mod preamble;
mod vectors;

use shadersim::Gpu;
use shadersim_compiler::{Compiled, Options, compile};
use shadersim_glsl::{Program, ShaderTest};

fn gpu(name: &str) -> Gpu {
    name.parse().unwrap()
}

/// The program of one fragment shader, or of a whole `.shader_test`.
fn program(source: &str) -> Program {
    let name = if source.starts_with('[') {
        "test.shader_test"
    } else {
        "test.frag"
    };
    Program::compile(&ShaderTest::read(name, source).unwrap()).unwrap()
}

/// The a630 code of a program's last stage.
fn ir3(source: &str, options: &Options) -> shadersim::ir3::Shader {
    let Compiled::Adreno(compiled) = compile(gpu("a630"), &program(source), options).unwrap()
    else {
        unreachable!()
    };
    compiled.stages().last().unwrap().1.shader.clone()
}
