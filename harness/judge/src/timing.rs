//! Runs shaders for their cycles.

use shadersim::gpu::ShaderReport;
use shadersim::rule::RuleId;
use shadersim::timing::Timing;
use shadersim::{BoundShader, RunOptions, Stage};
use shadersim_backend::SetupError;
use shadersim_input::{Listed, Origin};

use crate::batch::Program;
use crate::case::{CaseError, run_seeded};

/// What came of trying to run a shader.
pub enum Simulation {
    /// Its input gives nothing to run it on.
    Untried,
    /// It did not run to its end.
    Failed,
    /// The code that ran, which for a draw may be a slightly different variant, and where its
    /// cycles went.
    Ran(Box<(BoundShader, Timing)>),
}

/// Runs each shader of a program: a source on seeded inputs, and assembly on those that its
/// directives give. The backends and `options` must ask for timing.
pub fn simulate(
    program: &mut Program<'_>,
    options: &RunOptions,
    seed: u64,
) -> Result<Vec<Simulation>, SetupError> {
    let shaders = program.shaders;
    let can_run = shaders
        .iter()
        .any(|listed| listed.shader.gpu().is_emulated());
    let Some((test, setup)) = program.source.filter(|_| can_run) else {
        return Ok(shaders
            .iter()
            .map(|listed| run_alone(listed, options))
            .collect());
    };
    let reports = match run_seeded(test, setup.gpu, seed, program.backends.get(setup)?) {
        Err(CaseError::Setup(error)) => return Err(error),
        Ok(observation) if observation.ending.is_finished() => observation.report.shaders,
        _ => Vec::new(),
    };
    let simulation = |listed| as_drawn(listed, shaders, &reports).unwrap_or(Simulation::Failed);
    Ok(shaders.iter().map(simulation).collect())
}

fn run_alone(listed: &Listed, options: &RunOptions) -> Simulation {
    if !listed.shader.gpu().is_emulated() || !matches!(listed.origin, Origin::Assembly(_)) {
        return Simulation::Untried;
    }
    let run = listed.shader.run(options);
    // A path that poison chose would time nothing real.
    let is_sound = run.fault.is_none()
        && run
            .findings
            .iter()
            .all(|finding| finding.id != RuleId::PoisonControl);
    match run.timing {
        Some(timing) if is_sound => Simulation::Ran(Box::new((listed.shader.clone(), timing))),
        _ => Simulation::Failed,
    }
}

/// The run of one of a program's shaders. A draw may bind a slightly different variant, so a shader
/// and a run of its stage belong together if each is the other's nearest in length.
fn as_drawn(listed: &Listed, variants: &[Listed], reports: &[ShaderReport]) -> Option<Simulation> {
    let stage: Stage = listed.shader.stage()?;
    let own_length = length(&listed.shader);
    let runs = reports
        .iter()
        .filter(|report| report.stage == stage && report.invocations > 0);
    let run = runs.min_by_key(|report| length(&report.shader).abs_diff(own_length))?;

    let run_length = length(&run.shader);
    let variants = variants
        .iter()
        .filter(|variant| variant.shader.stage() == Some(stage));
    let drawn = variants.min_by_key(|variant| length(&variant.shader).abs_diff(run_length))?;
    let timing = run.measured_timing()?.clone();
    std::ptr::eq(drawn, listed).then(|| Simulation::Ran(Box::new((run.shader.clone(), timing))))
}

fn length(shader: &BoundShader) -> usize {
    (0..shader.instruction_count())
        .filter(|&index| !shader.is_padding(index))
        .count()
}
