//! The built-in compiler as a backend, with its own driver in place of GL.

use shadersim::{Fault, Gpu};
use shadersim_backend::{
    Backend, Emulation, Ending, Guide, Inputs, Observation, Readings, Replay, SetupError, Source,
    Trial, Workload,
};
use shadersim_glsl::{Program, ShaderTest};

use crate::driver::Driver;
use crate::{Compiled, Error, Options, Trace, compile, compile_traced};

/// The built-in compiler, on an emulated GPU.
pub struct BuiltinBackend {
    gpu: Gpu,
    options: Options,
    emulation: Emulation,
    /// The last program that has run, since a case often runs several times in a row.
    kept: Option<(Program, Compiled)>,
}

impl BuiltinBackend {
    /// It makes no jobs, so there is never a recording.
    pub fn new(gpu: Gpu, options: Options, emulation: Emulation) -> Self {
        Self {
            gpu,
            options,
            emulation,
            kept: None,
        }
    }

    /// Compiles a test. Also gives the IR after each run of the pass that the options name.
    pub fn compile(&self, test: &ShaderTest) -> (Observation, String) {
        let program = match Program::compile(test) {
            Ok(program) => program,
            Err(error) => return (Ending::from(&error).into(), String::new()),
        };
        let mut trace = Trace::new(&self.options);
        let shaders =
            compile_traced(self.gpu, &program, &mut trace).map(|code| code.shaders(&program));
        let observation = match shaders {
            Ok(compiled) if compiled.is_empty() => {
                Ending::lacks("it has no shader for the PP").into()
            }
            Ok(compiled) => Observation {
                compiled,
                ..Observation::default()
            },
            Err(error) => Ending::from(error).into(),
        };
        (observation, trace.dump)
    }

    fn run(&mut self, program: &Program, guide: &mut dyn Guide) -> Observation {
        let mut observation = Observation::default();
        if let Err(ending) = self.try_run(program, guide, &mut observation) {
            observation.ending = ending;
        }
        observation
    }

    fn try_run(
        &mut self,
        program: &Program,
        guide: &mut dyn Guide,
        observation: &mut Observation,
    ) -> Result<(), Ending> {
        let kept = match self.kept.take() {
            Some(kept) if kept.0 == *program => kept,
            _ => (program.clone(), compile(self.gpu, program, &self.options)?),
        };
        let (_, compiled) = self.kept.insert(kept);
        let mut driver = Driver::new(program, compiled, &self.emulation.options)?;
        let ran = run_trials(&mut driver, guide, &mut observation.readings);
        if self.emulation.keep_target {
            observation.target = driver.last_target();
        }
        observation.report = driver.finish()?;
        Ok(ran?)
    }
}

impl Backend for BuiltinBackend {
    fn observe(&mut self, workload: Workload<'_, '_>) -> Result<Observation, SetupError> {
        Ok(match workload {
            Workload::Compile(test) => self.compile(test).0,
            Workload::Pipeline(_) => Ending::lacks("the built-in compiler takes no SPIR-V").into(),
            Workload::Trials {
                program, inputs, ..
            } => match inputs {
                Inputs::Fixed(trials) | Inputs::OwnShadersOnly(trials) => {
                    self.run(program, &mut Replay::new(trials))
                }
                Inputs::Guided(guide) => self.run(program, guide),
            },
            Workload::AsWritten { .. } => {
                Ending::Unsupported("shader_runner on the built-in compiler".to_owned()).into()
            }
        })
    }
}

fn run_trials(
    driver: &mut Driver<'_>,
    guide: &mut dyn Guide,
    readings: &mut Vec<Readings>,
) -> Result<(), Fault> {
    while let Some(trial) = guide.next(driver.reach(), driver.instruments()) {
        readings.push(run_trial(driver, trial)?);
    }
    Ok(())
}

fn run_trial(driver: &mut Driver<'_>, trial: &Trial) -> Result<Readings, Fault> {
    let finished = driver.run(&trial.script)?;
    let read = |source: &Source| match *source {
        Source::Colour(attachment) => finished.colours(attachment),
        Source::Depth => finished.depths(),
        Source::Buffer(kind, binding) => finished.buffer(kind, binding),
        Source::Image(unit) => finished.texels(unit),
    };
    trial.reads.iter().map(read).collect()
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        match error {
            Error::Lacks(_) => Self::lacks(error),
            Error::Unsupported(_) => Self::Unsupported(error.to_string()),
            Error::Internal { .. } => Self::crashed(error),
        }
    }
}
