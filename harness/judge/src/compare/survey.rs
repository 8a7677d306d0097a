//! Finds out what a compiler makes of a program, without running it.

use shadersim::Gpu;
use shadersim::gpu::{Instruments, ShaderReport};
use shadersim_backend::{
    Backend, Ending, Inputs, Observation, Pipeline, Replay, SetupError, Trial, Workload,
};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};

use super::contest::Runnable;

/// How to get at a program's machine code.
#[derive(Debug)]
pub(super) enum Survey<'a> {
    /// Submit draws or dispatches, of which the emulator only binds the shaders. That shows the
    /// state around them too.
    Drawn {
        test: &'a ShaderTest,
        program: &'a Program,
        trials: Vec<Trial>,
    },
    /// Read the listings that the compiler prints, which works for every GPU and stage.
    Listed(&'a ShaderTest),
    /// The same for a Vulkan pipeline.
    Pipeline(&'a Pipeline),
}

impl<'a> Survey<'a> {
    pub fn drawn(test: &'a ShaderTest, program: &'a Program, scripts: Vec<Script>) -> Self {
        let trial = |mut script: Script| {
            // The driver may clear with a shader of its own.
            script.steps.retain(|step| step.command != Command::Clear);
            Trial {
                script,
                reads: Vec::new(),
            }
        };
        Self::Drawn {
            test,
            program,
            trials: scripts.into_iter().map(trial).collect(),
        }
    }

    /// All that decides the outcome, besides the compiler.
    pub fn description(&self) -> (String, &[Trial]) {
        match self {
            Self::Drawn { test, trials, .. } => (test.to_string(), trials),
            Self::Listed(test) => (test.to_string(), &[]),
            Self::Pipeline(pipeline) => {
                let bytes = postcard::to_stdvec(pipeline).expect("a pipeline is plain data");
                (blake3::hash(&bytes).to_string(), &[])
            }
        }
    }

    /// The shaders are in the report, with the findings of the static check.
    pub fn take(&self, backend: &mut dyn Backend) -> Result<Observation, SetupError> {
        match self {
            Self::Drawn {
                test,
                program,
                trials,
            } => {
                let instruments = Instruments {
                    only_binds: true,
                    ..Instruments::default()
                };
                let mut guide = Replay::with_instruments(trials, instruments);
                backend.observe(Workload::Trials {
                    test,
                    program,
                    inputs: Inputs::Guided(&mut guide),
                })
            }
            Self::Listed(test) => backend.observe(Workload::Compile(test)).map(checked),
            Self::Pipeline(pipeline) => backend.observe(Workload::Pipeline(pipeline)).map(checked),
        }
    }
}

/// What a compiler makes of a program, with the state of a draw where there can be one.
pub fn compiled_by(
    test: &ShaderTest,
    gpu: Gpu,
    backend: &mut dyn Backend,
) -> Result<Observation, SetupError> {
    if let Ok(runnable) = Runnable::new(test, None, gpu, backend) {
        let drawn = runnable.survey().take(backend)?;
        if !matches!(drawn.ending, Ending::Unsupported(_)) {
            return Ok(drawn);
        }
    }
    Survey::Listed(test).take(backend)
}

fn checked(mut observation: Observation) -> Observation {
    for shader in std::mem::take(&mut observation.compiled) {
        let findings = shader.check().unwrap_or_else(|what| {
            observation.ending = what.into();
            Vec::new()
        });
        observation
            .report
            .shaders
            .push(ShaderReport::of_unbound(shader, findings));
    }
    if observation.ending.is_finished() && observation.report.shaders.is_empty() {
        observation.ending = Ending::lacks("it has no shader for this core");
    }
    observation
}
