//! Mesa's software drivers clip by every `gl_ClipDistance` that is written if no plane is enabled,
//! which GL forbids.

use shadersim_backend::{Observation, Trial};
use shadersim_glsl::ir::Builtin;
use shadersim_glsl::script::{Capability, Command};
use shadersim_glsl::shader_test::SectionKind;
use shadersim_glsl::{Program, ShaderTest, Stage};

use crate::error::Result;

/// Runs the trials that enable a plane on the test itself, and the others on a twin that cannot be
/// clipped.
pub(crate) fn run_with_lawful_clipping(
    test: &ShaderTest,
    program: &Program,
    trials: &[Trial],
    mut run: impl FnMut(&ShaderTest, &[Trial]) -> Result<Observation>,
) -> Result<Observation> {
    let Some(twin) = unclipped(test, program) else {
        return run(test, trials);
    };
    let (clipping, others): (Vec<_>, Vec<_>) = trials.iter().cloned().partition(clips);
    let mut observation = run(&twin, &others)?;
    let clipped = if clipping.is_empty() {
        Observation::default()
    } else {
        run(test, &clipping)?
    };
    if observation.ending.is_finished() {
        observation.ending = clipped.ending;
    }
    let mut readings = [
        observation.readings.into_iter(),
        clipped.readings.into_iter(),
    ];
    observation.readings = trials
        .iter()
        .map_while(|trial| readings[usize::from(clips(trial))].next())
        .collect();
    Ok(observation)
}

fn clips(trial: &Trial) -> bool {
    trial
        .script
        .commands()
        .any(|command| matches!(command, Command::Enable(it, true) if Capability::CLIP_PLANES.contains(it)))
}

/// The test with a vertex shader that ends by making every clip distance positive, if it writes
/// any.
fn unclipped(test: &ShaderTest, program: &Program) -> Option<ShaderTest> {
    let vertex = program.vertex.as_ref()?;
    let planes = vertex
        .variable(vertex.builtin(Builtin::ClipDistance)?)
        .length;
    let mut test = test.clone();
    let mut vertex_shaders = test
        .sections
        .iter_mut()
        .filter(|it| it.kind == SectionKind::Shader(Stage::Vertex));
    let section = vertex_shaders.find(|section| section.text.contains(MAIN))?;
    let stores: String = (0..planes)
        .map(|plane| format!(" gl_ClipDistance[{plane}] = 1.0;"))
        .collect();
    section.text = section.text.replace(MAIN, "void shadersim_main");
    section.text += &format!("{MAIN}() {{ shadersim_main();{stores} }}\n");
    Some(test)
}

const MAIN: &str = "void main";
