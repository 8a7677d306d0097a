//! Real Mesa as a subject: freedreno or lima on an emulated GPU, or a software driver.

use shadersim::Fault;
use shadersim::gpu::{Report, ShaderReport};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, ShaderTest};
use shadersim_mesa::client::{Client, Interruption};
use shadersim_mesa::compile::api_of;
use shadersim_mesa::script::{Halt, Linked};
use shadersim_mesa::{Driver, Emulation, Refusal, Stop, Target, arguments, gl, last_words};

use super::unclipped::run_with_lawful_clipping;
use super::{Abilities, Failure, Feedback, Guide, Outcome, Replay, Source, Subject, Trial};

/// The shims never reuse an address, so a client cannot live for ever.
const CASES_PER_CLIENT: usize = 100;
const ABILITIES: Abilities = Abilities { has_fixed_function: true };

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

    /// Compiles a program once, and lends it to `work` as a subject that takes no time to compile it again.
    pub fn with_linked<T>(
        &mut self,
        test: &ShaderTest,
        program: &Program,
        work: impl FnOnce(&mut LinkedSubject) -> T,
    ) -> Result<T, Box<Outcome>> {
        let (mut client, cases) = match self.take_client() {
            Ok(client) => client,
            Err(failure) => return Err(Box::new(Outcome { failure: Some(failure), ..Outcome::default() })),
        };
        client.begin_case();
        let (result, is_reusable) = match Linked::new(&mut client, test, program) {
            Ok(linked) => {
                let mut subject = LinkedSubject { linked, has_halted: false };
                subject.patch(Patch::default());
                (Ok(work(&mut subject)), !subject.has_halted)
            }
            Err(halt) => {
                let is_reusable = matches!(halt, Halt::Refused(_));
                (Err(Box::new(conclude(Outcome::default(), &mut client, Some(halt)))), is_reusable)
            }
        };
        // After a halt, work may be pending that would count for the next case. A recording starts with its process.
        if is_reusable && !self.emulation.record {
            self.client = Some((client, cases + 1));
        }
        result
    }

    fn explore_once(&mut self, test: &ShaderTest, program: &Program, guide: &mut dyn Guide) -> Outcome {
        guide.rewind();
        self.with_linked(test, program, |linked| linked.explore(test, program, guide))
            .unwrap_or_else(|outcome| *outcome)
    }

    fn is_software(&self) -> bool {
        matches!(self.driver.target(), Target::Software(_))
    }
}

/// One program that Mesa has compiled. As a subject it runs that program, whatever it is given.
pub struct LinkedSubject<'a> {
    linked: Linked<'a>,
    has_halted: bool,
}

impl LinkedSubject<'_> {
    /// Whether a run has stopped the process, so that there can be no other.
    pub fn has_halted(&self) -> bool {
        self.has_halted
    }

    /// Changes the machine code of later runs.
    pub fn patch(&mut self, Patch { from, to }: Patch) {
        let replace = move |code: &mut Vec<u8>| {
            if *code == from {
                code.clone_from(&to);
            }
        };
        if let Some(device) = self.linked.client().device() {
            device.set_shader_patch(Box::new(replace));
        }
    }
}

impl Subject for LinkedSubject<'_> {
    fn explore(&mut self, _: &ShaderTest, _: &Program, guide: &mut dyn Guide) -> Outcome {
        let mut outcome = Outcome::default();
        let halt = run_trials(&mut self.linked, guide, &mut outcome).err();
        self.has_halted |= halt.is_some();
        conclude(outcome, self.linked.client(), halt)
    }

    fn abilities(&self) -> Abilities {
        ABILITIES
    }
}

/// Other machine code in place of a shader's. The default replaces nothing.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Patch {
    pub from: Vec<u8>,
    pub to: Vec<u8>,
}

impl Subject for MesaSubject {
    fn explore(&mut self, test: &ShaderTest, program: &Program, guide: &mut dyn Guide) -> Outcome {
        let is_fresh = self.client.as_ref().is_none_or(|&(_, cases)| cases == 0);
        let outcome = self.explore_once(test, program, guide);
        match outcome.failure {
            // An earlier program may have damaged the heap, so only a fresh process can show that this one crashes.
            Some(Failure::Crash(_)) if !is_fresh => {
                self.client = None;
                self.explore(test, program, guide)
            }
            // llvmpipe dies on some functions of 16-bit floats, which it does not use on an older processor.
            Some(Failure::Crash(_)) if self.is_software() => {
                let driver = self.driver.clone().with_variable("GALLIUM_OVERRIDE_CPU_CAPS", "sse4.1");
                Self::new(driver, self.emulation.clone()).explore_once(test, program, guide)
            }
            _ => outcome,
        }
    }

    fn run(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        let is_software = self.is_software();
        let mut run = |test: &ShaderTest, trials: &[Trial]| self.explore(test, program, &mut Replay::new(trials));
        if is_software { run_with_lawful_clipping(test, program, trials, run) } else { run(test, trials) }
    }

    /// The driver fills, clears and reads with shaders of its own. They are those that run without the draws too.
    fn run_own_shaders(&mut self, test: &ShaderTest, program: &Program, trials: &[Trial]) -> Outcome {
        let mut idle = trials.to_vec();
        for trial in &mut idle {
            trial.script.steps.retain(|step| !matches!(step.command, Command::Draw(_) | Command::Compute(_)));
        }
        let run = |linked: &mut LinkedSubject| {
            // This goes first, since the driver converts some buffers only once.
            let without_draws = linked.run(test, program, &idle);
            if linked.has_halted() {
                return without_draws;
            }
            let mut outcome = linked.run(test, program, trials);
            remove_drivers_shaders(&mut outcome.report, &without_draws.report);
            outcome
        };
        self.with_linked(test, program, run).unwrap_or_else(|outcome| *outcome)
    }

    fn abilities(&self) -> Abilities {
        ABILITIES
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

/// A program's shader may be the very same as one of the driver's. Then its stage has no other, and it has run more often.
fn remove_drivers_shaders(report: &mut Report, idle: &Report) {
    let twin =
        |shader: &ShaderReport| idle.shaders.iter().find(|it| (it.stage, &it.code) == (shader.stage, &shader.code));
    let told_apart: Vec<_> = report.shaders.iter().filter(|shader| twin(shader).is_none()).map(|it| it.stage).collect();
    report.shaders.retain(|shader| {
        twin(shader).is_none_or(|twin| !told_apart.contains(&shader.stage) && shader.invocations > twin.invocations)
    });
}

/// Adds what the process has printed and the emulator has seen.
fn conclude(mut outcome: Outcome, client: &mut Client, halt: Option<Halt>) -> Outcome {
    let (diagnostics, observed) = (client.take_printed().diagnostics, client.take_observed());
    (outcome.report, outcome.target, outcome.recording) = (observed.report, observed.target, observed.recording);
    let dropped_draws = Refusal::of_back_end(&diagnostics).map(Halt::Refused).filter(|_| halt.is_none());
    let is_dropped = dropped_draws.is_some();
    outcome.failure = halt.or(dropped_draws).map(|halt| failure(halt, &diagnostics));
    if matches!(outcome.failure, Some(Failure::Lacks(_))) || is_dropped {
        outcome.readings.clear();
    }
    outcome
}

fn run_trials(linked: &mut Linked, guide: &mut dyn Guide, outcome: &mut Outcome) -> Result<(), Halt> {
    let mut feedback = Feedback::default();
    while let Some(trial) = guide.next(&mut feedback) {
        if let Some(device) = linked.client().device() {
            *device.probe_allowance() = feedback.probe_allowance;
        }
        let mut finished = linked.run(&trial.script)?;
        let read = |source: &Source| match *source {
            Source::Colour(attachment) => finished.colours(attachment),
            Source::Depth => finished.depths(),
            Source::Buffer(kind, binding) => finished.buffer(kind, binding),
            Source::Image(unit) => finished.texels(unit),
        };
        outcome.readings.push(trial.reads.iter().map(read).collect::<Result<_, _>>()?);
        if let Some(device) = linked.client().device() {
            feedback = Feedback { reach: device.reach(), probe_allowance: std::mem::take(device.probe_allowance()) };
        }
    }
    outcome.inactive = linked.inactive();
    linked.finish()
}

fn failure(halt: Halt, diagnostics: &[String]) -> Failure {
    match halt {
        Halt::Refused(Refusal::Lacks(why)) => Failure::Lacks(why),
        Halt::Refused(Refusal::Invalid(why)) => Failure::Invalid(why),
        Halt::Refused(Refusal::Broken(why)) => Failure::Crash(why),
        Halt::Rejected(what) => Fault::unsupported(what).into(),
        Halt::Interrupted(Interruption::Failed(error)) => Failure::Setup(error.to_string()),
        Halt::Interrupted(Interruption::Stopped(Stop::TimedOut)) => Failure::Hang,
        Halt::Interrupted(Interruption::Stopped(Stop::Fault(fault))) => fault.into(),
        Halt::Interrupted(Interruption::Stopped(Stop::Exited(status))) => {
            Failure::Crash(format!("Mesa ended with {status}\n{}", last_words(diagnostics)).trim_end().to_owned())
        }
    }
}
