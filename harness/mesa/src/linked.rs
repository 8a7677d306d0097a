//! Runs trials on a program that Mesa has compiled.

use shadersim::gpu::{Instruments, Report, ShaderReport};
use shadersim::influence::Reach;
use shadersim_backend::{
    Ending, Guide, Inputs, Observation, Readings, Refusal, Replay, Source, Trial,
};
use shadersim_glsl::script::Command;

use crate::client::{Answer, Client, ending_of};
use crate::error::Result;
use crate::prose;
use crate::script::{Linked, Objects};

/// Other machine code in place of a shader's. The default replaces nothing.
#[derive(Clone, Debug, Default)]
pub struct Patch {
    /// The code that the compiler made.
    pub from: Vec<u8>,
    /// The code that runs.
    pub to: Vec<u8>,
}

/// One program that Mesa has compiled.
pub struct LinkedProgram<'a> {
    linked: Linked<'a>,
    has_halted: bool,
}

impl<'a> LinkedProgram<'a> {
    pub(crate) fn new(linked: Linked<'a>) -> Self {
        let mut program = Self {
            linked,
            has_halted: false,
        };
        program.patch(Patch::default());
        program
    }

    pub(crate) fn into_objects(self) -> Objects {
        self.linked.into_objects()
    }

    /// Whether a run has stopped the process, so that there can be no other.
    pub(crate) fn has_halted(&self) -> bool {
        self.has_halted
    }

    /// Changes the machine code of later runs.
    pub fn patch(&mut self, patch: Patch) {
        let replace = move |code: &mut Vec<u8>| {
            if *code == patch.from {
                code.clone_from(&patch.to);
            }
        };
        if let Some(device) = self.linked.client().device() {
            device.set_shader_patch(Box::new(replace));
        }
    }

    /// Runs some trials.
    pub fn run(&mut self, inputs: &mut Inputs<'_>) -> Result<Observation> {
        match inputs {
            Inputs::Fixed(trials) => self.run_guided(&mut Replay::new(trials)),
            Inputs::OwnShadersOnly(trials) => self.run_own_shaders(trials),
            Inputs::Guided(guide) => {
                guide.rewind();
                self.run_guided(*guide)
            }
        }
    }

    fn run_guided(&mut self, guide: &mut dyn Guide) -> Result<Observation> {
        let mut readings = Vec::new();
        let ending = ending_of(self.run_trials(guide, &mut readings))?;
        self.has_halted |= !ending.is_finished();
        let inactive = if ending.is_finished() {
            self.linked.inactive()
        } else {
            Default::default()
        };
        Ok(Observation {
            inactive,
            ..conclude(self.linked.client(), ending, readings)
        })
    }

    /// Reads nothing. The driver fills and clears with shaders of its own. They are those that run
    /// without the draws too.
    fn run_own_shaders(&mut self, trials: &[Trial]) -> Result<Observation> {
        let mut trials = trials.to_vec();
        for trial in &mut trials {
            trial.reads.clear();
        }
        let mut idle = trials.clone();
        for trial in &mut idle {
            trial
                .script
                .steps
                .retain(|step| !matches!(step.command, Command::Draw(_) | Command::Compute(_)));
        }
        // This goes first, since the driver converts some buffers only once.
        let without_draws = self.run_guided(&mut Replay::new(&idle))?;
        if self.has_halted {
            return Ok(without_draws);
        }
        let mut observation = self.run_guided(&mut Replay::new(&trials))?;
        remove_drivers_shaders(&mut observation.report, &without_draws.report);
        Ok(observation)
    }

    fn run_trials(&mut self, guide: &mut dyn Guide, readings: &mut Vec<Readings>) -> Answer<()> {
        while let Some(trial) = self.next_trial(guide) {
            let mut finished = self.linked.run(&trial.script)?;
            let read = |source: &Source| match *source {
                Source::Colour(attachment) => finished.colours(attachment),
                Source::Depth => finished.depths(),
                Source::Buffer(kind, binding) => finished.buffer(kind, binding),
                Source::Image(unit) => finished.texels(unit),
            };
            readings.push(trial.reads.iter().map(read).collect::<Answer<_>>()?);
            if trial.reads.is_empty() {
                // The next trial's clear would let the driver drop this one's draws.
                self.linked.client().call("glFlush", &[]);
            }
        }
        self.linked.finish()
    }

    fn next_trial<'g>(&mut self, guide: &'g mut dyn Guide) -> Option<&'g Trial> {
        match self.linked.client().device() {
            Some(device) => guide.next(device.reach(), device.instruments()),
            None => guide.next(Reach::default(), &mut Instruments::default()),
        }
    }
}

/// Adds what the process has printed and the emulator has seen.
pub(crate) fn conclude(
    client: &mut Client,
    ending: Ending,
    readings: Vec<Readings>,
) -> Observation {
    let dropped_draws = prose::of_back_end(&client.take_printed().diagnostics);
    let observed = client.take_observed();
    match (ending, dropped_draws) {
        (Ending::Finished, Some(ending)) | (ending @ Ending::Refused(Refusal::Lacks(_)), _) => {
            Observation { ending, ..observed }
        }
        (ending, _) => Observation {
            ending,
            readings,
            ..observed
        },
    }
}

/// A program's shader may be the very same as one of the driver's. Then its stage has no other, and
/// it has run more often.
fn remove_drivers_shaders(report: &mut Report, idle: &Report) {
    let twin = |own: &ShaderReport| {
        idle.shaders
            .iter()
            .find(|other| other.stage == own.stage && other.shader.has_code_of(&own.shader))
    };
    let without_twin = report.shaders.iter().filter(|own| twin(own).is_none());
    let told_apart: Vec<_> = without_twin.map(|own| own.stage).collect();
    report.shaders.retain(|own| match twin(own) {
        None => true,
        Some(twin) => !told_apart.contains(&own.stage) && own.invocations > twin.invocations,
    });
}
