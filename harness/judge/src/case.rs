//! A program with its trials, and how it is judged.

use std::fmt;

use shadersim::Gpu;
use shadersim::gpu::Instruments;
use shadersim::influence::Reach;
use shadersim_backend::{
    Abilities, Backend, Ending, Guide, Inputs, Observation, Readings, SetupError, Trial, Workload,
};
use shadersim_glsl::program::Interpolation;
use shadersim_glsl::reference::Model;
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};

use crate::compare;
use crate::expectation::{Expectation, Samples, model_of};
use crate::inputs::{self, Found, Search};
use crate::judgement::{Judgement, Symptom};
use crate::mismatch::Mismatch;
use crate::oracle::Oracle;
use crate::probes::own_scripts;
use crate::reproducer::{spot_checks, with_script};
use crate::setup::{Backends, Setup};
use crate::values::{Rival, Standard, compare};
use crate::{preamble, suspicion};

/// Why a case has no judgement.
#[derive(Debug, thiserror::Error)]
pub enum CaseError {
    /// The front end or the reference cannot take this program or its script.
    #[error(transparent)]
    Glsl(#[from] shadersim_glsl::Error),
    /// A backend cannot be started, which no other case will change.
    #[error(transparent)]
    Setup(#[from] SetupError),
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

/// Compiles a test as the front end of this backend would see it.
pub fn compile_for(
    test: &ShaderTest,
    backend: &mut dyn Backend,
) -> Result<Program, shadersim_glsl::Error> {
    let asks = |line: &str| {
        line.trim_start().starts_with('#') && line.contains("GL_") && !line.contains("extension")
    };
    let depends_on_extensions = test.shaders().any(|source| source.text.lines().any(asks));
    match depends_on_extensions
        .then(|| backend.extensions(test))
        .flatten()
    {
        Some(names) => Program::compile_with_extensions(
            test,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
        ),
        None => Program::compile(test),
    }
}

/// Runs a shader on seeded inputs, or on those of its own `[test]` section if that draws or
/// dispatches.
///
/// The inputs depend on the source, the GPU's family and the seed, and never on the compiler.
pub(crate) fn run_seeded(
    test: &ShaderTest,
    gpu: Gpu,
    seed: u64,
    backend: &mut dyn Backend,
) -> Result<Observation, CaseError> {
    let mut program = Program::compile(test)?;
    // GL ES has no fixed function to stand beside a lone shader.
    let whole = test.with_partner(&program).filter(|_| program.version.es);
    if let Some(whole) = &whole {
        program = Program::compile(whole)?;
    }
    let test = whole.as_ref().unwrap_or(test);
    Ok(Case::for_timing(test.clone(), program, gpu, seed)?.run_own_shaders(backend)?)
}

/// Judges a test by an oracle, on its own inputs if it has any and otherwise on seeded ones.
/// There is no case if the compiler refused the program before inputs were chosen.
pub fn judge(
    test: &ShaderTest,
    backends: &mut Backends,
    setup: &Setup,
    oracle: &Oracle,
    seed: u64,
) -> Result<(Option<Case>, Judgement), CaseError> {
    let backend = backends.get(setup)?;
    let (test, program) = compile_whole(test, backend)?;
    let (mut case, observation) = Case::explore(test, program, setup.gpu, seed, backend)?;
    let judgement = match &mut case {
        Some(case) => {
            let mut judgement = case.judge_against(observation, backends, setup, oracle)?;
            if let Some(rival) = oracle.provable_rival(setup) {
                compare::pursue(
                    case,
                    &mut judgement,
                    backends,
                    [&rival, setup],
                    oracle,
                    seed,
                )?;
            }
            judgement
        }
        None => Judgement {
            observation,
            ..Judgement::default()
        },
    };
    Ok((case, judgement))
}

/// Compiles a test as [`compile_for`] does, with a partner if its shader comes alone.
pub fn compile_whole(
    test: &ShaderTest,
    backend: &mut dyn Backend,
) -> Result<(ShaderTest, Program), shadersim_glsl::Error> {
    let program = compile_for(test, backend)?;
    match test.with_partner(&program) {
        Some(whole) => compile_for(&whole, backend).map(|linked| (whole, linked)),
        None => Ok((test.clone(), program)),
    }
}

impl Case {
    /// Runs a test on the inputs of its own `[test]` section if that draws or dispatches, and
    /// otherwise on seeded ones that are steered by the backend's machine code. There is no case if
    /// the backend refuses the program.
    pub fn explore(
        test: ShaderTest,
        program: Program,
        gpu: Gpu,
        seed: u64,
        backend: &mut dyn Backend,
    ) -> Result<(Option<Self>, Observation), CaseError> {
        let own = own_scripts(&test)?;
        if !own.is_empty() {
            let case = Self::with_scripts(test, program, own, model_of(gpu))?;
            let observation = case.run(backend)?;
            return Ok((Some(case), observation));
        }
        let mut search = Search::new(&program, gpu, seed, backend.abilities());
        let inputs = Inputs::Guided(&mut search);
        let observation = backend.observe(Workload::Trials {
            test: &test,
            program: &program,
            inputs,
        })?;
        if matches!(observation.ending, Ending::Refused(_)) {
            return Ok((None, observation));
        }
        match search.finish() {
            Ok(found) => Ok((Some(Self::of(test, program, found)), observation)),
            // A compiler's crash counts, even on a program that the reference cannot run.
            Err(_) if !observation.ending.is_finished() => Ok((None, observation)),
            Err(error) => Err(error.into()),
        }
    }

    /// As [`Self::explore`], with no backend to steer the search. Any backend can run its trials.
    pub fn new(
        test: ShaderTest,
        program: Program,
        gpu: Gpu,
        seed: u64,
    ) -> Result<Self, shadersim_glsl::Error> {
        let own = own_scripts(&test)?;
        if !own.is_empty() {
            return Self::with_scripts(test, program, own, model_of(gpu));
        }
        let mut search = Search::new(&program, gpu, seed, Abilities::default());
        while search
            .next(Reach::default(), &mut Instruments::default())
            .is_some()
        {}
        let found = search.finish()?;
        Ok(Self::of(test, program, found))
    }

    /// With the inputs of its own `[test]` section, or else a few ordinary ones in which no
    /// compiler has a say.
    pub(crate) fn for_timing(
        test: ShaderTest,
        program: Program,
        gpu: Gpu,
        seed: u64,
    ) -> Result<Self, shadersim_glsl::Error> {
        let own = own_scripts(&test)?;
        if !own.is_empty() {
            return Self::with_scripts(test, program, own, model_of(gpu));
        }
        let expectations = inputs::for_timing(&program, gpu, seed)?;
        Ok(Self::of_fixed(test, program, expectations))
    }

    /// With one trial for each script, which is read when it has ended.
    pub fn with_scripts(
        test: ShaderTest,
        program: Program,
        scripts: impl IntoIterator<Item = Script>,
        model: Model,
    ) -> Result<Self, shadersim_glsl::Error> {
        let expectations = scripts
            .into_iter()
            .map(|script| Expectation::within(&program, script, model, None));
        let expectations = expectations.collect::<Result<_, _>>()?;
        Ok(Self::of_fixed(test, program, expectations))
    }

    fn of_fixed(test: ShaderTest, program: Program, expectations: Vec<Expectation>) -> Self {
        Self::of(
            test,
            program,
            Found {
                independent: expectations.len(),
                expectations,
                unseen: Vec::new(),
            },
        )
    }

    pub(crate) fn of(test: ShaderTest, program: Program, found: Found) -> Self {
        let Found {
            expectations,
            independent,
            unseen,
        } = found;
        let trials = expectations
            .iter()
            .map(|expectation| expectation.trial.clone())
            .collect();
        Self {
            test,
            program,
            trials,
            expectations,
            independent,
            unseen,
        }
    }

    /// Its inputs.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// What the reference allows each of them.
    pub(crate) fn expectations(&self) -> &[Expectation] {
        &self.expectations
    }

    /// Those of its trials that every compiler gets.
    pub fn independent_trials(&self) -> &[Trial] {
        &self.trials[..self.independent]
    }

    /// Whether the program surely ends and stays within its arrays.
    pub fn is_tame(&self) -> bool {
        self.expectations.iter().all(Expectation::is_tame)
    }

    /// Runs all its trials on a backend.
    pub fn run(&self, backend: &mut dyn Backend) -> Result<Observation, SetupError> {
        backend.observe(Workload::fixed(&self.test, &self.program, &self.trials))
    }

    /// The same, with a report that leaves out the driver's own shaders.
    pub fn run_own_shaders(&self, backend: &mut dyn Backend) -> Result<Observation, SetupError> {
        let inputs = Inputs::OwnShadersOnly(&self.trials);
        backend.observe(Workload::Trials {
            test: &self.test,
            program: &self.program,
            inputs,
        })
    }

    /// Runs it on a backend, and holds the results against the reference.
    pub fn judge_on(&self, backend: &mut dyn Backend) -> Result<Judgement, SetupError> {
        Ok(self.judge_observation(self.run(backend)?))
    }

    /// Holds what a backend made of its trials against the reference.
    pub fn judge_observation(&self, observation: Observation) -> Judgement {
        self.compared(observation, None)
    }

    /// The same for the words that were right in an earlier compiler's readings.
    pub(crate) fn judge_new_words(
        &self,
        observation: Observation,
        earlier: &[Readings],
    ) -> Judgement {
        let rival = Rival {
            name: "BEFORE",
            readings: earlier,
            standard: Standard::Earlier,
            expectations: &self.expectations,
        };
        self.compared(observation, Some(rival))
    }

    /// Whether the reference allows some readings.
    pub(crate) fn allows(&self, readings: &[Readings]) -> bool {
        !self.is_tame()
            || compare(&self.expectations, 0, readings, None)
                .mismatch
                .is_none()
    }

    /// Runs it on the compiler of a setup, and holds the results against an oracle.
    pub fn judge(
        &self,
        backends: &mut Backends,
        setup: &Setup,
        oracle: &Oracle,
    ) -> Result<Judgement, SetupError> {
        let observation = self.run(backends.get(setup)?)?;
        self.judge_against(observation, backends, setup, oracle)
    }

    fn judge_against(
        &self,
        observation: Observation,
        backends: &mut Backends,
        setup: &Setup,
        oracle: &Oracle,
    ) -> Result<Judgement, SetupError> {
        let (rival, standard) = match oracle {
            Oracle::Reference => return Ok(self.judge_observation(observation)),
            Oracle::Preamble(twin) => {
                return preamble::judge(self, twin.as_deref(), backends.get(setup)?);
            }
            Oracle::Before(before) => {
                return compare::judge_since(self, observation, backends, &before.beside(setup));
            }
            Oracle::Llvmpipe => (None, Standard::Near),
            Oracle::Compiler(compiler, settings) => {
                let (rival, is_exact) = Oracle::rival(compiler, settings, setup);
                (
                    Some(rival),
                    if is_exact {
                        Standard::Exact
                    } else {
                        Standard::Near
                    },
                )
            }
        };
        if !observation.ending.is_finished() {
            return Ok(self.compared(observation, None));
        }
        let theirs = self.run(if let Some(rival) = &rival {
            backends.get(rival)?
        } else {
            backends.llvmpipe()?
        })?;
        // llvmpipe has its own precision, above all in filtering.
        let of_llvmpipe = |trial: &Trial| {
            Expectation::within(&self.program, trial.script.clone(), Model::FP32, None)
        };
        let own_ranges = rival.is_none().then(|| {
            self.trials
                .iter()
                .map(of_llvmpipe)
                .collect::<Result<Vec<_>, _>>()
        });
        let expectations = match &own_ranges {
            Some(Ok(expectations)) => expectations,
            Some(Err(error)) => return Ok(Judgement::doubting(observation, error.to_string())),
            None => &self.expectations,
        };
        if !theirs.ending.is_finished() {
            let doubt = format!("{oracle} gives nothing to compare with: {}", theirs.ending);
            return Ok(Judgement::doubting(observation, doubt));
        }
        let rival = Rival {
            name: &oracle.to_string(),
            readings: &theirs.readings,
            standard,
            expectations,
        };
        let mut judgement = self.compared(observation, Some(rival));
        if oracle.provable_rival(setup).is_some() && judgement.mismatch.is_none() {
            judgement.prove_against(&self.program, &theirs.report);
            // What the runs could not compare, the proof has.
            if judgement.proof.is_complete() {
                judgement.doubt = None;
            }
        }
        Ok(if *oracle == Oracle::Llvmpipe {
            self.without_llvmpipes_fault(judgement)
        } else {
            judgement
        })
    }

    /// llvmpipe interpolates `noperspective` varyings wrongly in some triangles that it clips. So a
    /// difference there counts only if the reference sees it too.
    fn without_llvmpipes_fault(&self, judgement: Judgement) -> Judgement {
        let is_exposed = self
            .program
            .varyings
            .iter()
            .any(|it| it.interpolation == Interpolation::NoPerspective);
        let by_reference = || {
            compare(
                &self.expectations,
                self.independent,
                &judgement.observation.readings,
                None,
            )
        };
        if judgement.mismatch.is_none() || !is_exposed || by_reference().mismatch.is_some() {
            return judgement;
        }
        let doubt =
            "llvmpipe gives other results, but is known to clip `noperspective` varyings wrongly";
        Judgement {
            mismatch: None,
            doubt: Some(doubt.to_owned()),
            ..judgement
        }
    }

    /// Whether two runs of its trials differ in any bit that the reference defines.
    pub fn differs_in_defined_words(&self, one: &[Readings], other: &[Readings]) -> bool {
        let rival = Rival {
            name: "",
            readings: other,
            standard: Standard::Exact,
            expectations: &self.expectations,
        };
        let comparison = compare(&self.expectations, self.independent, one, Some(rival));
        comparison.mismatch.is_some()
    }

    /// The judgement of the first trial that shows a hazard by itself. A run or a variant may need
    /// particular inputs.
    pub fn isolate(
        &self,
        symptom: &Symptom,
        backend: &mut dyn Backend,
    ) -> Result<Option<Judgement>, SetupError> {
        if self.trials.len() < 2 || !matches!(symptom, Symptom::Hazard { .. }) {
            return Ok(None);
        }
        for index in 0..self.trials.len() {
            let mut observation = backend.observe(Workload::fixed(
                &self.test,
                &self.program,
                &self.trials[index..=index],
            ))?;
            suspicion::confirm(&mut observation.report, &self.expectations[index..=index]);
            let judgement = Judgement {
                observation,
                lone_trial: Some(index),
                ..Judgement::default()
            };
            if judgement.symptoms().contains(symptom) {
                return Ok(Some(judgement));
            }
        }
        Ok(None)
    }

    fn compared(&self, mut observation: Observation, rival: Option<Rival>) -> Judgement {
        if let Some(straying) = self
            .expectations
            .iter()
            .find_map(|expectation| expectation.straying)
        {
            return Judgement::of_wild_program(observation, straying);
        }
        suspicion::confirm(&mut observation.report, &self.expectations);
        let comparison = compare(
            &self.expectations,
            self.independent,
            &observation.readings,
            rival,
        );
        let doubt = if comparison.is_murky {
            Some(compare::MURKY.to_owned())
        } else if self
            .expectations
            .iter()
            .any(|expectation| expectation.has_unread_image)
        {
            Some("it writes an image that is not 2D, which cannot be read back".to_owned())
        } else if !comparison.samples.suffice() {
            Some(comparison.samples.to_string())
        } else if !self.unseen.is_empty() {
            Some(format!(
                "no conclusive input set exercises {}",
                self.unseen.join(", ")
            ))
        } else {
            None
        };
        let samples = Some(comparison.samples);
        let changed = rival.map(|_| comparison.changed);
        Judgement {
            observation,
            samples,
            changed,
            mismatch: comparison.mismatch,
            doubt,
            is_murky: comparison.is_murky,
            ..Judgement::default()
        }
    }

    /// The test that shows what a judgement found: one trial, with probes. It has no header.
    pub fn reproducer(&self, judgement: &Judgement) -> ShaderTest {
        let observation = &judgement.observation;
        // The trial that did not end is the one after those that did.
        let stopped = self
            .expectations
            .get(observation.readings.len())
            .filter(|_| !observation.ending.is_finished());
        let isolated = judgement.lone_trial.map(|index| &self.expectations[index]);
        let shown = isolated.or(stopped).or(self.expectations.first());
        let (script, probes) = match (&judgement.mismatch, shown) {
            (
                Some(Mismatch {
                    script: Some(script),
                    probes,
                    ..
                }),
                _,
            ) if !probes.is_empty() => (script, probes.clone()),
            (
                Some(Mismatch {
                    script: Some(script),
                    ..
                }),
                _,
            ) => (script, self.spot_checks_after(script)),
            (_, Some(expectation)) => (&expectation.trial.script, spot_checks(expectation)),
            (_, None) => return self.test.clone(),
        };
        let test = with_script(
            &self.test,
            &self.program,
            script,
            &probes,
            &observation.inactive,
        );
        ShaderTest {
            preface: String::new(),
            ..test
        }
    }

    fn spot_checks_after(&self, script: &Script) -> Vec<Command> {
        let own = self
            .expectations
            .iter()
            .find(|expectation| expectation.trial.script == *script);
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
