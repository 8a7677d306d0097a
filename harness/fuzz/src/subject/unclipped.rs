//! Mesa's software drivers clip by every `gl_ClipDistance` that is written if no plane is enabled, which GL forbids.

use shadersim_glsl::ir::Builtin;
use shadersim_glsl::script::{Capability, Command};
use shadersim_glsl::shader_test::SectionKind;
use shadersim_glsl::{Program, ShaderTest, Stage};

use super::{Outcome, Trial};

/// Runs the trials that enable a plane on the test itself, and the others on a twin that cannot be clipped.
pub(super) fn run_with_lawful_clipping(
    test: &ShaderTest,
    program: &Program,
    trials: &[Trial],
    mut run: impl FnMut(&ShaderTest, &[Trial]) -> Outcome,
) -> Outcome {
    let Some(twin) = unclipped(test, program) else { return run(test, trials) };
    let (clipping, others): (Vec<_>, Vec<_>) = trials.iter().cloned().partition(clips);
    let mut outcome = run(&twin, &others);
    let clipped = if clipping.is_empty() { Outcome::default() } else { run(test, &clipping) };
    outcome.failure = outcome.failure.or(clipped.failure);
    let mut readings = [outcome.readings.into_iter(), clipped.readings.into_iter()];
    outcome.readings = trials.iter().map_while(|trial| readings[usize::from(clips(trial))].next()).collect();
    outcome
}

fn clips(trial: &Trial) -> bool {
    trial
        .script
        .commands()
        .any(|command| matches!(command, Command::Enable(it, true) if Capability::CLIP_PLANES.contains(it)))
}

/// The test with a vertex shader that ends by making every clip distance positive, if it writes any.
fn unclipped(test: &ShaderTest, program: &Program) -> Option<ShaderTest> {
    let vertex = program.vertex.as_ref()?;
    let planes = vertex.variable(vertex.builtin(Builtin::ClipDistance)?).length;
    let mut test = test.clone();
    let mut vertex_shaders = test.sections.iter_mut().filter(|it| it.kind == SectionKind::Shader(Stage::Vertex));
    let section = vertex_shaders.find(|section| section.text.contains(MAIN))?;
    let stores: String = (0..planes).map(|plane| format!(" gl_ClipDistance[{plane}] = 1.0;")).collect();
    section.text = section.text.replace(MAIN, "void shadersim_main");
    section.text += &format!("{MAIN}() {{ shadersim_main();{stores} }}\n");
    Some(test)
}

const MAIN: &str = "void main";
