//! Real Mesa as a subject: freedreno or lima on an emulated GPU, or a software driver.

use shadersim::Fault;
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::client::{Client, Interruption};
use shadersim_mesa::script::{Halt, Linked};
use shadersim_mesa::{Driver, Emulation, Refusal, Stop};

use super::{Failure, Outcome, Source, Subject, Trial};

/// The shims never reuse an address, so a client cannot live for ever.
const CASES_PER_CLIENT: usize = 200;
/// How many of Mesa's last lines explain a crash.
const LAST_WORDS: usize = 3;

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
}

impl Subject for MesaSubject {
    fn run(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        let mut outcome = Outcome::default();
        let (mut client, cases) = match self.take_client() {
            Ok(client) => client,
            Err(failure) => return Outcome { failure: Some(failure), ..outcome },
        };
        client.begin_case();
        let halt = run_trials(&mut client, test, program, trials, &mut outcome).err();
        let diagnostics = client.take_printed().diagnostics;
        let observed = client.take_observed();
        (outcome.report, outcome.target, outcome.recording) = (observed.report, observed.target, observed.recording);
        // After any other halt, work may be pending that would count for the next case. A recording starts with its process.
        if matches!(halt, None | Some(Halt::Refused(_))) && !self.emulation.record {
            self.client = Some((client, cases + 1));
        }
        let dropped_draws = || Refusal::of_back_end(&diagnostics).map(Halt::Refused);
        outcome.failure = halt.or_else(dropped_draws).map(|halt| failure(halt, &diagnostics));
        if matches!(outcome.failure, Some(Failure::Lacks(_))) {
            outcome.readings.clear();
        }
        outcome
    }
}

fn run_trials(
    client: &mut Client,
    test: &ShaderTest,
    program: &Program,
    trials: &[Trial],
    outcome: &mut Outcome,
) -> Result<(), Halt> {
    let mut linked = Linked::new(client, test, program)?;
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
            let last_words = &diagnostics[diagnostics.len().saturating_sub(LAST_WORDS)..];
            Failure::Crash(format!("Mesa ended with {status}\n{}", last_words.join("\n")).trim_end().to_owned())
        }
    }
}
