//! The built-in compiler as a subject, with its own driver in place of GL.

use shadersim::{Fault, Gpu};
use shadersim_compiler::driver::Driver;
use shadersim_compiler::{Error, Options, compile};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::Emulation;

use super::{Failure, Feedback, Guide, Outcome, Readings, Source, Subject, Trial};

/// The built-in compiler, on an emulated GPU.
pub struct BuiltinSubject {
    gpu: Gpu,
    options: Options,
    emulation: Emulation,
}

impl BuiltinSubject {
    /// It makes no jobs, so there is never a recording.
    pub fn new(gpu: Gpu, options: Options, emulation: Emulation) -> Self {
        Self { gpu, options, emulation }
    }

    fn try_run(&self, program: &Program, guide: &mut dyn Guide, outcome: &mut Outcome) -> Result<(), Failure> {
        let compiled = compile(self.gpu, program, &self.options)?;
        let mut driver = Driver::new(program, &compiled, &self.emulation.options)?;
        let ran = run_trials(&mut driver, guide, &mut outcome.readings);
        outcome.target = self.emulation.keep_target.then(|| driver.last_target()).flatten();
        outcome.report = driver.finish()?;
        Ok(ran?)
    }
}

impl Subject for BuiltinSubject {
    fn explore(&mut self, _: &ShaderTest, program: &Program, guide: &mut dyn Guide) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.failure = self.try_run(program, guide, &mut outcome).err();
        outcome
    }
}

fn run_trials(driver: &mut Driver<'_>, guide: &mut dyn Guide, readings: &mut Vec<Readings>) -> Result<(), Fault> {
    let mut feedback = Feedback::default();
    while let Some(trial) = guide.next(&mut feedback) {
        *driver.probe_allowance() = feedback.probe_allowance;
        readings.push(run_trial(driver, trial)?);
        feedback = Feedback { reach: driver.reach(), probe_allowance: *driver.probe_allowance() };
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

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Lacks(_) => Self::Lacks(error.to_string()),
            Error::Unsupported(_) => Fault::unsupported(error.to_string()).into(),
            Error::Internal { .. } => Self::Crash(error.to_string()),
        }
    }
}
