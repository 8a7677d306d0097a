//! A program with its trials, and how it is judged.

use std::fmt;

use shadersim::Gpu;
use shadersim_glsl::program::Interpolation;
use shadersim_glsl::reference::Model;
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::compare::{Rival, compare};
use crate::expectation::{Expectation, Samples, model_of};
use crate::inputs::{self, Found, Search};
use crate::judgement::{Judgement, Symptom};
use crate::oracle::Oracle;
use crate::own_probes::{OwnProbes, up_to_each_result};
use crate::reproducer::{spot_checks, with_script};
use crate::setup::{Setup, Subjects};
use crate::subject::{Abilities, Failure, Feedback, Guide, Outcome, Subject, Trial};
use crate::{preamble, suspicion};

/// Why a case has no judgement.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The front end or the reference cannot take this program or its script.
    #[error(transparent)]
    Glsl(#[from] shadersim_glsl::Error),
    /// A subject cannot be started, which no other case will change.
    #[error(transparent)]
    Setup(#[from] shadersim_mesa::Error),
}

/// A program, its inputs, and what the reference allows it to give.
pub struct Case {
    /// Its source.
    pub test: ShaderTest,
    /// What the front end made of that.
    pub program: Program,
    trials: Vec<Trial>,
    expectations: Vec<Expectation>,
    /// How many of the trials, from the first, are the same whatever the compiler does.
    independent: usize,
    /// The inputs that no trial drives, and the outputs that none shows.
    unseen: Vec<String>,
}

/// Compiles a test as the front end of this subject would see it.
pub fn compile_for(test: &ShaderTest, subject: &mut dyn Subject) -> Result<Program, shadersim_glsl::Error> {
    let asks = |line: &str| line.trim_start().starts_with('#') && line.contains("GL_") && !line.contains("extension");
    let depends_on_extensions = test.shaders().any(|source| source.text.lines().any(asks));
    match depends_on_extensions.then(|| subject.extensions(test)).flatten() {
        Some(names) => Program::compile_with_extensions(test, &names.iter().map(String::as_str).collect::<Vec<_>>()),
        None => Program::compile(test),
    }
}

/// Runs a shader on seeded inputs, or on those of its own `[test]` section if that draws or dispatches.
///
/// The inputs depend on the source, the GPU's family and the seed, and never on the compiler.
pub fn run_seeded(test: &ShaderTest, gpu: Gpu, seed: u64, subject: &mut dyn Subject) -> Result<Outcome, Error> {
    let mut program = Program::compile(test)?;
    // GL ES has no fixed function to stand beside a lone shader.
    let whole = test.with_partner(&program).filter(|_| program.version.es);
    if let Some(whole) = &whole {
        program = Program::compile(whole)?;
    }
    let test = whole.as_ref().unwrap_or(test);
    let own = up_to_each_result(&Script::parse(test)?);
    let case = if own.is_empty() {
        let expectations = inputs::for_timing(&program, gpu, seed)?;
        Case::of_fixed(test.clone(), program, expectations)
    } else {
        Case::with_scripts(test.clone(), program, own, model_of(gpu))?
    };
    Ok(checked(subject.run_own_shaders(&case.test, &case.program, &case.trials))?)
}

/// Judges a test by the probes of its own `[test]` section.
pub fn judge_by_probes(test: &ShaderTest, gpu: Gpu, subject: &mut dyn Subject) -> Result<Judgement, Error> {
    let program = compile_for(test, subject)?;
    let probes = OwnProbes::new(&program, &Script::parse(test)?)?;
    let mut outcome = checked(subject.run(test, &program, &probes.trials))?;
    suspicion::confirm_suspicions(&mut outcome.report, test, gpu);
    let mismatch = probes.first_failure(&outcome.readings);
    let doubt = match (probes.count(), outcome.report.invocations()) {
        (0, _) => Some("it has no probe, so nothing was compared".to_owned()),
        (_, 0) => Some("its probes hold, but no shader ran".to_owned()),
        _ => None,
    };
    Ok(Judgement { outcome, mismatch, doubt, ..Judgement::default() })
}

/// Judges a test by an oracle, on its own inputs if it has any and otherwise on seeded ones.
/// There is no case if the compiler refused the program before inputs were chosen.
pub fn judge(
    test: &ShaderTest,
    (subjects, setup): (&mut Subjects, &Setup),
    oracle: &Oracle,
    seed: u64,
) -> Result<(Option<Case>, Judgement), Error> {
    let subject = subjects.get(setup)?;
    let (test, program) = compile_whole(test, subject)?;
    let (case, outcome) = Case::explore(test, program, setup.gpu, seed, subject)?;
    let judgement = match &case {
        Some(case) => case.judge_against(outcome, subjects, setup, oracle)?,
        None => Judgement { outcome, ..Judgement::default() },
    };
    Ok((case, judgement))
}

/// Compiles a test as [`compile_for`] does, with a partner if its shader comes alone.
pub fn compile_whole(
    test: &ShaderTest,
    subject: &mut dyn Subject,
) -> Result<(ShaderTest, Program), shadersim_glsl::Error> {
    let program = compile_for(test, subject)?;
    match test.with_partner(&program) {
        Some(whole) => compile_for(&whole, subject).map(|linked| (whole, linked)),
        None => Ok((test.clone(), program)),
    }
}

fn checked(outcome: Outcome) -> Result<Outcome, shadersim_mesa::Error> {
    match outcome.failure {
        Some(Failure::Setup(why)) => Err(shadersim_mesa::Error::Setup(why)),
        _ => Ok(outcome),
    }
}

impl Case {
    /// Runs a test on the inputs of its own `[test]` section if that draws or dispatches, and otherwise on seeded ones
    /// that are steered by the subject's machine code. There is no case if the subject refuses the program.
    pub fn explore(
        test: ShaderTest,
        program: Program,
        gpu: Gpu,
        seed: u64,
        subject: &mut dyn Subject,
    ) -> Result<(Option<Self>, Outcome), Error> {
        let own = up_to_each_result(&Script::parse(&test)?);
        if !own.is_empty() {
            let case = Self::with_scripts(test, program, own, model_of(gpu))?;
            let outcome = case.run(subject)?;
            return Ok((Some(case), outcome));
        }
        let mut search = Search::new(&program, gpu, seed, subject.abilities());
        let outcome = checked(subject.explore(&test, &program, &mut search))?;
        if matches!(outcome.failure, Some(Failure::Lacks(_) | Failure::Invalid(_))) {
            return Ok((None, outcome));
        }
        match search.finish() {
            Ok(found) => Ok((Some(Self::of(test, program, found)), outcome)),
            // A compiler's crash counts, even on a program that the reference cannot run.
            Err(_) if outcome.failure.is_some() => Ok((None, outcome)),
            Err(error) => Err(error.into()),
        }
    }

    /// As [`Self::explore`], with no subject to steer the search. Any subject can run its trials.
    pub fn new(test: ShaderTest, program: Program, gpu: Gpu, seed: u64) -> Result<Self, shadersim_glsl::Error> {
        let own = up_to_each_result(&Script::parse(&test)?);
        if !own.is_empty() {
            return Self::with_scripts(test, program, own, model_of(gpu));
        }
        let mut search = Search::new(&program, gpu, seed, Abilities::default());
        while search.next(&mut Feedback::default()).is_some() {}
        let found = search.finish()?;
        Ok(Self::of(test, program, found))
    }

    /// With one trial for each script, which is read when it has ended.
    pub fn with_scripts(
        test: ShaderTest,
        program: Program,
        scripts: impl IntoIterator<Item = Script>,
        model: Model,
    ) -> Result<Self, shadersim_glsl::Error> {
        let expectations = scripts.into_iter().map(|script| Expectation::within(&program, script, model, None));
        let expectations = expectations.collect::<Result<_, _>>()?;
        Ok(Self::of_fixed(test, program, expectations))
    }

    fn of_fixed(test: ShaderTest, program: Program, expectations: Vec<Expectation>) -> Self {
        Self::of(test, program, Found { independent: expectations.len(), expectations, unseen: Vec::new() })
    }

    fn of(test: ShaderTest, program: Program, Found { expectations, independent, unseen }: Found) -> Self {
        let trials = expectations.iter().map(|expectation| expectation.trial.clone()).collect();
        Self { test, program, trials, expectations, independent, unseen }
    }

    /// Its inputs.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// Those of its trials that every compiler gets.
    pub fn independent_trials(&self) -> &[Trial] {
        &self.trials[..self.independent]
    }

    /// Whether the program surely ends and stays within its arrays.
    pub fn is_tame(&self) -> bool {
        self.expectations.iter().all(Expectation::is_tame)
    }

    pub(crate) fn run(&self, subject: &mut dyn Subject) -> Result<Outcome, shadersim_mesa::Error> {
        checked(subject.run(&self.test, &self.program, &self.trials))
    }

    /// Runs it on a subject, and holds the results against the reference.
    pub fn judge_on(&self, subject: &mut dyn Subject) -> Result<Judgement, shadersim_mesa::Error> {
        Ok(self.judge_outcome(self.run(subject)?))
    }

    /// Holds what a subject made of its trials against the reference.
    pub fn judge_outcome(&self, outcome: Outcome) -> Judgement {
        self.compared(outcome, None)
    }

    /// Runs it on the compiler of a setup, and holds the results against an oracle.
    pub fn judge(
        &self,
        subjects: &mut Subjects,
        setup: &Setup,
        oracle: &Oracle,
    ) -> Result<Judgement, shadersim_mesa::Error> {
        let outcome = self.run(subjects.get(setup)?)?;
        self.judge_against(outcome, subjects, setup, oracle)
    }

    fn judge_against(
        &self,
        outcome: Outcome,
        subjects: &mut Subjects,
        setup: &Setup,
        oracle: &Oracle,
    ) -> Result<Judgement, shadersim_mesa::Error> {
        let (rival, is_exact) = match oracle {
            Oracle::Reference => return Ok(self.judge_outcome(outcome)),
            Oracle::Preamble(twin) => return preamble::judge(self, twin.as_deref(), subjects.get(setup)?, setup.gpu),
            Oracle::Llvmpipe => (None, false),
            Oracle::Compiler(compiler, settings) => {
                let (rival, is_exact) = Oracle::rival(compiler, settings, setup);
                (Some(rival), is_exact)
            }
        };
        if outcome.failure.is_some() {
            return Ok(self.compared(outcome, None));
        }
        let theirs = self.run(if let Some(rival) = &rival { subjects.get(rival)? } else { subjects.llvmpipe()? })?;
        // llvmpipe has its own precision, above all in filtering.
        let of_llvmpipe = |trial: &Trial| Expectation::within(&self.program, trial.script.clone(), Model::FP32, None);
        let own_ranges = rival.is_none().then(|| self.trials.iter().map(of_llvmpipe).collect::<Result<Vec<_>, _>>());
        let expectations = match &own_ranges {
            Some(Ok(expectations)) => expectations,
            Some(Err(error)) => return Ok(Judgement::doubting(outcome, error.to_string())),
            None => &self.expectations,
        };
        Ok(match theirs.failure {
            Some(failure) => Judgement::doubting(outcome, format!("{oracle} gives nothing to compare with: {failure}")),
            None => {
                let rival = Rival { name: &oracle.to_string(), readings: &theirs.readings, is_exact, expectations };
                let judgement = self.compared(outcome, Some(rival));
                if *oracle == Oracle::Llvmpipe { self.without_llvmpipes_fault(judgement) } else { judgement }
            }
        })
    }

    /// llvmpipe interpolates `noperspective` varyings wrongly in some triangles that it clips. So a difference there
    /// counts only if the reference sees it too.
    fn without_llvmpipes_fault(&self, judgement: Judgement) -> Judgement {
        let is_exposed = self.program.varyings.iter().any(|it| it.interpolation == Interpolation::NoPerspective);
        let by_reference = || compare(&self.expectations, self.independent, &judgement.outcome.readings, None);
        if judgement.mismatch.is_none() || !is_exposed || by_reference().mismatch.is_some() {
            return judgement;
        }
        let doubt = "llvmpipe gives other results, but is known to clip `noperspective` varyings wrongly";
        Judgement { mismatch: None, doubt: Some(doubt.to_owned()), ..judgement }
    }

    /// The judgement of the first trial that shows a hazard by itself. A run or a variant may need particular inputs.
    pub(crate) fn isolate(
        &self,
        symptom: &Symptom,
        subject: &mut dyn Subject,
    ) -> Result<Option<Judgement>, shadersim_mesa::Error> {
        if self.trials.len() < 2 || !matches!(symptom, Symptom::Hazard { .. }) {
            return Ok(None);
        }
        for index in 0..self.trials.len() {
            let mut outcome = checked(subject.run(&self.test, &self.program, &self.trials[index..=index]))?;
            suspicion::confirm(&mut outcome.report, &self.expectations[index..=index]);
            let judgement = Judgement { outcome, lone_trial: Some(index), ..Judgement::default() };
            if judgement.symptoms().contains(symptom) {
                return Ok(Some(judgement));
            }
        }
        Ok(None)
    }

    fn compared(&self, mut outcome: Outcome, rival: Option<Rival>) -> Judgement {
        if let Some(straying) = self.expectations.iter().find_map(|expectation| expectation.straying) {
            return Judgement::of_wild_program(outcome, straying);
        }
        suspicion::confirm(&mut outcome.report, &self.expectations);
        let comparison = compare(&self.expectations, self.independent, &outcome.readings, rival);
        let doubt = if self.expectations.iter().any(|expectation| expectation.has_unread_image) {
            Some("it writes an image that is not 2D, which cannot be read back".to_owned())
        } else if !comparison.samples.suffice() {
            Some(comparison.samples.to_string())
        } else if !self.unseen.is_empty() {
            Some(format!("no conclusive input set exercises {}", self.unseen.join(", ")))
        } else {
            None
        };
        let (samples, changed) = (Some(comparison.samples), rival.map(|_| comparison.changed));
        Judgement { outcome, samples, changed, mismatch: comparison.mismatch, doubt, lone_trial: None }
    }

    /// The test that shows what a judgement found: one trial, with probes. It has no header.
    pub fn reproducer(&self, judgement: &Judgement) -> ShaderTest {
        let outcome = &judgement.outcome;
        // The trial that did not end is the one after those that did.
        let stopped = self.expectations.get(outcome.readings.len()).filter(|_| outcome.failure.is_some());
        let shown = judgement.lone_trial.map(|index| &self.expectations[index]).or(stopped);
        let (script, probes) = match (&judgement.mismatch, shown.or(self.expectations.first())) {
            (Some(mismatch), _) if !mismatch.probes.is_empty() => (&mismatch.script, mismatch.probes.clone()),
            (Some(mismatch), _) => (&mismatch.script, self.spot_checks_after(&mismatch.script)),
            (None, Some(expectation)) => (&expectation.trial.script, spot_checks(expectation)),
            (None, None) => return self.test.clone(),
        };
        let test = with_script((&self.test, &self.program), script, &probes, &outcome.inactive);
        ShaderTest { preface: String::new(), ..test }
    }

    fn spot_checks_after(&self, script: &Script) -> Vec<Command> {
        let own = self.expectations.iter().find(|expectation| expectation.trial.script == *script);
        own.map(spot_checks).unwrap_or_default()
    }
}

impl fmt::Display for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.total {
            0 => f.write_str("no inputs were found on which it writes anything"),
            total => write!(f, "{} of {total} samples are conclusive", self.conclusive),
        }
    }
}
