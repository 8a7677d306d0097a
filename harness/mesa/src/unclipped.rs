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

/// The test with a last stage that makes every clip distance of each vertex positive, if it writes
/// any.
fn unclipped(test: &ShaderTest, program: &Program) -> Option<ShaderTest> {
    let last = program.last_before_fragments()?;
    let planes = last.variable(last.builtin(Builtin::ClipDistance)?).length;
    let stores: String = (0..planes)
        .map(|plane| format!("gl_ClipDistance[{plane}] = 1.0, "))
        .collect();
    let mut test = test.clone();
    let mut sections = test
        .sections
        .iter_mut()
        .filter(|it| it.kind == SectionKind::Shader(last.stage));
    if last.stage == Stage::Geometry {
        for section in sections {
            for emit in ["EmitVertex", "EmitStreamVertex"] {
                section.text = section.text.replace(emit, &format!("{stores}{emit}"));
            }
        }
    } else {
        let section = sections.find(|section| section.text.contains(MAIN))?;
        section.text = section.text.replace(MAIN, "void shadersim_main");
        section.text += &format!("{MAIN}() {{ shadersim_main(); {stores}true; }}\n");
    }
    Some(test)
}

const MAIN: &str = "void main";
