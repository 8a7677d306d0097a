//! Real Mesa as a subject: freedreno or lima on an emulated GPU, or a software driver.

use shadersim::Fault;
use shadersim::gpu::Device;
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::client::{Client, Interruption};
use shadersim_mesa::compile::api_of;
use shadersim_mesa::script::{Halt, Linked};
use shadersim_mesa::{Driver, Emulation, Refusal, Stop, arguments, gl};

use super::{Failure, Outcome, Source, Subject, Trial};

/// The shims never reuse an address, so a client cannot live for ever.
const CASES_PER_CLIENT: usize = 200;
/// How many of Mesa's last lines explain a crash.
const LAST_WORDS: usize = 3;
/// Words by which a line gives the reason for a crash.
const REASONS: [&str; 4] = ["unhandled", "assert", "validation fail", "unreachable"];

/// One of Mesa's drivers, in a process that is started anew when it has crashed. It must stay on one thread.
pub struct MesaSubject {
    driver: Driver,
    emulation: Emulation,
    /// With the number of cases that it has run.
    client: Option<(Client, usize)>,
}

impl MesaSubject {
    /// A subject that has started no process yet.
    pub fn new(driver: Driver, emulation: Emulation) -> Self {
        Self { driver, emulation, client: None }
    }

    fn take_client(&mut self) -> Result<(Client, usize), Failure> {
        match self.client.take().filter(|&(_, cases)| cases < CASES_PER_CLIENT) {
            Some(client) => Ok(client),
            None => match Client::start(&self.driver, Some(&self.emulation)) {
                Ok(client) => Ok((client, 0)),
                Err(error) => Err(Failure::Setup(error.to_string())),
            },
        }
    }

    /// Compiles a program once, and runs all the trials with each patch in turn.
    pub fn run_patched(
        &mut self,
        test: &ShaderTest,
        program: &Program,
        trials: &[Trial],
        patches: &[Patch],
    ) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        // A patch that stops the process costs one more compile.
        while outcomes.len() < patches.len() {
            self.run_on_one_client((test, program), trials, &patches[outcomes.len()..], &mut outcomes);
        }
        outcomes
    }

    /// Adds at least one outcome.
    fn run_on_one_client(
        &mut self,
        (test, program): (&ShaderTest, &Program),
        trials: &[Trial],
        patches: &[Patch],
        outcomes: &mut Vec<Outcome>,
    ) {
        let (mut client, cases) = match self.take_client() {
            Ok(client) => client,
            Err(failure) => return outcomes.push(Outcome { failure: Some(failure), ..Outcome::default() }),
        };
        client.begin_case();
        let is_reusable = match Linked::new(&mut client, test, program) {
            Ok(mut linked) => patches.iter().all(|patch| {
                patch.install(linked.client());
                let mut outcome = Outcome::default();
                let halt = run_trials(&mut linked, trials, &mut outcome).err();
                let is_reusable = halt.is_none();
                outcomes.push(conclude(outcome, linked.client(), halt));
                is_reusable
            }),
            Err(halt) => {
                let is_reusable = matches!(halt, Halt::Refused(_));
                outcomes.push(conclude(Outcome::default(), &mut client, Some(halt)));
                is_reusable
            }
        };
        // After a halt, work may be pending that would count for the next case. A recording starts with its process.
        if is_reusable && !self.emulation.record {
            self.client = Some((client, cases + patches.len()));
        }
    }
}

/// Other machine code in place of a shader's. The default replaces nothing.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Patch {
    pub from: Vec<u8>,
    pub to: Vec<u8>,
}

impl Patch {
    fn install(&self, client: &mut Client) {
        let Self { from, to } = self.clone();
        let replace = move |_, code: &mut Vec<u8>| {
            if *code == from {
                code.clone_from(&to);
            }
        };
        match client.device() {
            Some(Device::Adreno(device)) => device.set_shader_patch(replace),
            Some(Device::Mali(device)) => device.set_shader_patch(Box::new(replace)),
            None => {}
        }
    }
}

impl Subject for MesaSubject {
    fn run(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        self.run_patched(test, program, trials, &[Patch::default()]).remove(0)
    }

    fn extensions(&mut self, test: &ShaderTest) -> Option<Vec<String>> {
        let (mut client, cases) = self.take_client().ok()?;
        client.begin_case();
        client.use_api(api_of(test)).ok()?;
        let names = client.ask_string("glGetString", arguments![gl::EXTENSIONS]).ok()?;
        self.client = Some((client, cases));
        Some(names.split_whitespace().map(str::to_owned).collect())
    }
}

/// Adds what the process has printed and the emulator has seen.
fn conclude(mut outcome: Outcome, client: &mut Client, halt: Option<Halt>) -> Outcome {
    let (diagnostics, observed) = (client.take_printed().diagnostics, client.take_observed());
    (outcome.report, outcome.target, outcome.recording) = (observed.report, observed.target, observed.recording);
    let dropped_draws = || Refusal::of_back_end(&diagnostics).map(Halt::Refused);
    outcome.failure = halt.or_else(dropped_draws).map(|halt| failure(halt, &diagnostics));
    if matches!(outcome.failure, Some(Failure::Lacks(_))) {
        outcome.readings.clear();
    }
    outcome
}

fn run_trials(linked: &mut Linked, trials: &[Trial], outcome: &mut Outcome) -> Result<(), Halt> {
    for trial in trials {
        let mut finished = linked.run(&trial.script)?;
        let read = |source: &Source| match *source {
            Source::Colour(attachment) => finished.colours(attachment),
            Source::Depth => finished.depths(),
            Source::Buffer(kind, binding) => finished.buffer(kind, binding),
            Source::Image(unit) => finished.texels(unit),
        };
        outcome.readings.push(trial.reads.iter().map(read).collect::<Result<_, _>>()?);
    }
    outcome.inactive = linked.inactive();
    Ok(())
}

fn failure(halt: Halt, diagnostics: &[String]) -> Failure {
    match halt {
        Halt::Refused(Refusal::Lacks(why)) => Failure::Lacks(why),
        Halt::Refused(Refusal::Invalid(why)) => Failure::Invalid(why),
        Halt::Rejected(what) => Fault::unsupported(what).into(),
        Halt::Interrupted(Interruption::Failed(error)) => Failure::Setup(error.to_string()),
        Halt::Interrupted(Interruption::Stopped(Stop::TimedOut)) => Failure::Hang,
        Halt::Interrupted(Interruption::Stopped(Stop::Fault(fault))) => fault.into(),
        Halt::Interrupted(Interruption::Stopped(Stop::Exited(status))) => {
            Failure::Crash(format!("Mesa ended with {status}\n{}", last_words(diagnostics)).trim_end().to_owned())
        }
    }
}

/// A compiler that gives up prints its reason and then the whole shader, so the last lines may say nothing.
fn last_words(diagnostics: &[String]) -> String {
    let is_reason = |line: &&String| REASONS.iter().any(|reason| line.to_lowercase().contains(reason));
    let last = || diagnostics[diagnostics.len().saturating_sub(LAST_WORDS)..].join("\n");
    // ir3 prints this reason behind the instruction that it is about.
    diagnostics.iter().find(is_reason).map_or_else(last, |line| line[line.find("Unhandled").unwrap_or(0)..].to_owned())
}
