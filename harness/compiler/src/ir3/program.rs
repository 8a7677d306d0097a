//! Compiles the stages of a program, from the last to the first.

use shadersim::ir3::Profile;
use shadersim_glsl::Program;
use shadersim_glsl::ir::{Builtin, Shader, Storage};

use super::stage::Compiled;
use crate::middle::Port;
use crate::{Error, Trace, link};

/// Compiles each shader of a program. The vertex shader gives only what the fragment shader is left
/// reading.
pub fn compile(
    profile: &'static Profile,
    program: &Program,
    trace: &mut Trace<'_>,
) -> Result<Compiled, Error> {
    if !matches!(profile.generation, 6 | 7) {
        return Err(Error::unsupported(format!(
            "{}: it compiles for a6xx, a7xx and mali400",
            profile.name
        )));
    }
    let mut stage = |shader: &Option<Shader>, wanted: &dyn Fn(&Shader, Port) -> u8| {
        let compile = |shader| {
            super::compile_stage(
                profile,
                program,
                shader,
                &|port| wanted(shader, port),
                trace,
            )
        };
        shader.as_ref().map(compile).transpose()
    };
    let fragment = stage(&program.fragment, &|shader, port| {
        link::wanted_of_fragment(program, shader, port)
    })?;
    let varyings = fragment
        .as_ref()
        .map_or(&[][..], |fragment| &fragment.interface.varyings);
    let vertex = stage(
        &program.vertex,
        &|shader, port| match shader.variable(port.variable).storage {
            Storage::Builtin(Builtin::Position | Builtin::PointSize | Builtin::ClipDistance) => 0xf,
            // With no fragment shader to say otherwise, every output counts.
            Storage::Output if fragment.is_none() => 0xf,
            _ => {
                let fed = varyings
                    .iter()
                    .filter(|&&(input, _)| link::feeder(program, input) == Some(port));
                fed.fold(0, |lanes, (_, lane)| lanes | 1 << lane)
            }
        },
    )?;
    let compute = stage(&program.compute, &|_, _| 0)?;
    Ok(Compiled {
        profile,
        vertex,
        fragment,
        compute,
    })
}
