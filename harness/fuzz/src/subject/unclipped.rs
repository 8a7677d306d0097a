//! Mesa's software drivers clip by every `gl_ClipDistance` that is written if no plane is enabled, which GL forbids.

use shadersim_glsl::ir::Builtin;
use shadersim_glsl::script::{Capability, Command};
use shadersim_glsl::shader_test::SectionKind;
use shadersim_glsl::{Program, ShaderTest, Stage};

use super::Trial;

/// The test with a vertex shader that ends by making every clip distance positive, if the trials must not clip by them.
pub(super) fn unclipped(test: &ShaderTest, program: &Program, trials: &[Trial]) -> Option<ShaderTest> {
    let vertex = program.vertex.as_ref()?;
    let planes = vertex.variable(vertex.builtin(Builtin::ClipDistance)?).length;
    let enables_plane =
        |command: &Command| matches!(command, Command::Enable(it, true) if Capability::CLIP_PLANES.contains(it));
    if trials.iter().flat_map(|trial| trial.script.commands()).any(enables_plane) {
        return None;
    }
    let mut test = test.clone();
    let mut vertex_shaders = test.sections.iter_mut().filter(|it| it.kind == SectionKind::Shader(Stage::Vertex));
    let section = vertex_shaders.find(|section| section.text.contains(MAIN))?;
    let stores: String = (0..planes).map(|plane| format!(" gl_ClipDistance[{plane}] = 1.0;")).collect();
    section.text = section.text.replace(MAIN, "void shadersim_main");
    section.text += &format!("{MAIN}() {{ shadersim_main();{stores} }}\n");
    Some(test)
}

const MAIN: &str = "void main";
