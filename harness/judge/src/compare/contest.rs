//! Takes one program through both compilers.

use std::fmt::Debug;

use shadersim::Stage;
use shadersim::gpu::Report;
use shadersim_backend::{Backend, Ending, Inputs, Observation, Refusal, SetupError, Workload};
use shadersim_glsl::{Program, Script, ShaderTest};

use super::cost::{self, Cycles};
use super::memory::Memorable;
use super::pairs::{Pair, Pairs};
use super::sighting::Sighting;
use super::survey::Survey;
use super::{Change, Contrast, Memory, Shaders, Unreached, novelty};
use crate::inputs::{self, Aimed, Opening};
use crate::{
    Backends, Case, CaseError, CompilerName, Judgement, Listing, Setup, compile_whole, explanation,
    model_of, probes,
};

/// How many unreached instructions a message names.
const NAMED_INSTRUCTIONS: usize = 3;

/// Two compilers, and how to compare them.
#[derive(Clone, Copy)]
pub struct Contest<'a> {
    pub before: &'a Setup,
    pub after: &'a Setup,
    pub memory: &'a Memory,
    /// Chooses the inputs of a program that has none.
    pub seed: u64,
    /// Whether to take counters, for which the backends must ask for timing.
    pub measures: bool,
    /// Whether to align the listings of every changed shader, and not only of a broken one.
    pub keeps_listings: bool,
}

/// A program that can be run.
struct Runnable<'a> {
    test: ShaderTest,
    program: Program,
    generated: Option<&'a [Script]>,
    /// Whether its `[test]` section draws or dispatches.
    has_own_inputs: bool,
    /// One script that binds its shaders.
    plain: Script,
}

/// What each side has compiled.
struct Surveyed {
    before: Sighting,
    after: Observation,
}

impl Contest<'_> {
    /// `generated` are the only scripts on which a generated program is well defined.
    pub fn judge(
        &self,
        test: &ShaderTest,
        generated: Option<&[Script]>,
        backends: &mut Backends,
    ) -> Result<Contrast, SetupError> {
        let contrast = self.judge_once(test, generated, backends, Some(self.memory))?;
        let is_lima = self.after.is_mali() && self.after.compiler != CompilerName::Builtin;
        if !is_lima || contrast.change() != Change::Broken {
            return Ok(contrast);
        }
        // Some of lima's code depends on what its process has compiled before.
        backends.restart(self.before);
        backends.restart(self.after);
        self.judge_once(test, generated, backends, None)
    }

    fn judge_once(
        &self,
        test: &ShaderTest,
        generated: Option<&[Script]>,
        backends: &mut Backends,
        memory: Option<&Memory>,
    ) -> Result<Contrast, SetupError> {
        let mut round = Round {
            contest: self,
            memory,
            backends,
            pairs: Pairs::default(),
        };
        let mut runnable = round.prepare(test, generated)?;
        let mut surveyed = None;
        if let Ok(Runnable {
            test,
            program,
            plain,
            ..
        }) = &runnable
        {
            let drawn = round.survey(&Survey::drawn(test, program, plain.clone()))?;
            match &drawn.after.ending {
                lack @ Ending::Unsupported(_) => runnable = Err(lack.clone()),
                _ => surveyed = Some(drawn),
            }
        }
        let surveyed = match surveyed {
            Some(surveyed) => surveyed,
            None => round.survey(&Survey::Listed(test))?,
        };

        let mut contrast = round.follow_up(test, runnable, surveyed)?;
        // A generated program may ask for more than an old GPU has, and a test may be meant to fail.
        let ending = &mut contrast.judgement.observation.ending;
        if matches!(ending, Ending::Refused(Refusal::Invalid(_)))
            && (generated.is_some() || probes::has_expectations(test))
        {
            *ending = Ending::lacks(&*ending);
        }
        Ok(contrast)
    }
}

/// One pass over a program.
struct Round<'a> {
    contest: &'a Contest<'a>,
    memory: Option<&'a Memory>,
    backends: &'a mut Backends,
    pairs: Pairs,
}

impl Round<'_> {
    /// The error says why the program cannot be run.
    fn prepare<'g>(
        &mut self,
        test: &ShaderTest,
        generated: Option<&'g [Script]>,
    ) -> Result<Result<Runnable<'g>, Ending>, SetupError> {
        let gpu = self.contest.after.gpu;
        if !gpu.is_emulated() {
            return Ok(Err(Ending::Unsupported(format!(
                "its code changed, and {gpu} is checked but not run"
            ))));
        }
        let backend = self.backends.get(self.contest.after)?;
        let prepared = compile_whole(test, backend).and_then(|(test, program)| {
            let own = probes::own_scripts(&test)?;
            let plain = match generated.unwrap_or(&own).last() {
                Some(script) => script.clone(),
                None => inputs::plain_script(&program, gpu)?,
            };
            Ok(Runnable {
                test,
                program,
                generated,
                has_own_inputs: !own.is_empty(),
                plain,
            })
        });
        // If Mesa compiles it, it is our front end that lacks something.
        Ok(prepared.map_err(|error| Ending::Unsupported(Ending::from(&error).to_string())))
    }

    /// Asks BEFORE for something, unless the memory has it.
    fn of_before<T: Memorable>(
        &mut self,
        work: impl Debug,
        make: impl FnOnce(&mut dyn Backend) -> Result<T, SetupError>,
    ) -> Result<T, SetupError> {
        let before = self.contest.before;
        let make = || make(self.backends.get(before)?);
        match self.memory {
            Some(memory) => memory.recall(before, work, make),
            None => make(),
        }
    }

    fn survey(&mut self, survey: &Survey<'_>) -> Result<Surveyed, SetupError> {
        let Contest {
            before,
            after,
            memory,
            ..
        } = *self.contest;
        let own = survey.take(self.backends.get(after)?)?;
        let work = ("survey", survey.description());
        let earlier = if memory.are_alike(before, after)? {
            let same = || Sighting::of_observation(&own.observation);
            // The build may be BEFORE to another one later.
            memory.recall(before, work, || Ok(same()))?;
            same()
        } else {
            self.of_before(work, |backend| Ok(Sighting::of(survey.take(backend)?)))?
        };
        Ok(Surveyed {
            before: earlier,
            after: own.observation,
        })
    }

    fn follow_up(
        &mut self,
        test: &ShaderTest,
        runnable: Result<Runnable<'_>, Ending>,
        surveyed: Surveyed,
    ) -> Result<Contrast, SetupError> {
        let Surveyed { before, after } = surveyed;
        if !after.ending.is_finished() {
            let differs = before.ending.is_finished();
            let mut contrast =
                Contrast::ending_with(novelty::new_ending(&before.ending, after.ending));
            if let Ok(runnable) = runnable
                && contrast.change() == Change::Broken
            {
                contrast.case = self.unsearched(runnable);
            }
            return Ok(Contrast {
                differs,
                ..contrast
            });
        }
        let old_report = before.report();
        let pairs = self.pairs.of(&old_report, &after.report);
        let shaders = Shaders {
            changed: pairs.iter().filter(|pair| pair.differs()).count(),
            total: pairs.len(),
        };
        if shaders.changed == 0
            && before.ending.is_finished()
            && old_report.shaders.len() == shaders.total
        {
            return Ok(Contrast {
                shaders,
                ..Contrast::default()
            });
        }

        let ordinary = runnable
            .as_ref()
            .ok()
            .and_then(|runnable| self.ordinary_case(runnable));
        let cycles = match &ordinary {
            Some(case) if self.contest.measures && before.ending.is_finished() => {
                self.measure(case)?
            }
            _ => Default::default(),
        };
        let costs = if self.contest.measures {
            cost::of_pairs(&pairs, &cycles)
        } else {
            Vec::new()
        };
        let listed = pairs.iter().filter(|_| self.contest.keeps_listings);
        let listings = listed.filter_map(Listing::of_pair).collect();
        let beyond_runs = beyond_runs(&pairs);
        drop(pairs);

        let mut contrast = match runnable {
            Ok(runnable) => self.run(&runnable, ordinary.as_ref())?,
            Err(lack) => Err(lack),
        }
        .or_else(|lack| self.check(test, lack, &before, after))?;
        if contrast.judgement.doubt.is_none() {
            contrast.judgement.doubt = beyond_runs
                .map(str::to_owned)
                .or_else(|| describe(&contrast.unreached));
        }
        Ok(Contrast {
            shaders,
            costs,
            listings,
            ..contrast
        })
    }

    /// A case by which a program that AFTER does not compile can be saved.
    fn unsearched(&self, runnable: Runnable<'_>) -> Option<Case> {
        let Runnable {
            test,
            program,
            plain,
            ..
        } = runnable;
        Case::with_scripts(test, program, [plain], model_of(self.contest.after.gpu)).ok()
    }

    /// The program on the inputs that `stats` takes, unless it is a generated one.
    fn ordinary_case(&self, runnable: &Runnable<'_>) -> Option<Case> {
        let Contest { after, seed, .. } = *self.contest;
        let Runnable {
            test,
            program,
            generated: None,
            ..
        } = runnable
        else {
            return None;
        };
        Case::for_timing(test.clone(), program.clone(), after.gpu, seed).ok()
    }

    /// The cycles of both sides.
    fn measure(&mut self, case: &Case) -> Result<[Cycles; 2], SetupError> {
        let after = self.contest.after;
        let work = ("cycles", case.test.to_string(), case.trials());
        let earlier = self.of_before(work, |backend| Cycles::measure(case, backend))?;
        Ok([earlier, Cycles::measure(case, self.backends.get(after)?)?])
    }

    /// Runs both sides on inputs that aim at the change. The error says why that cannot be done.
    fn run(
        &mut self,
        runnable: &Runnable<'_>,
        ordinary: Option<&Case>,
    ) -> Result<Result<Contrast, Ending>, SetupError> {
        let expectations = ordinary.map_or(&[][..], Case::expectations);
        let opening = match runnable.generated {
            Some(scripts) => Opening::Generated(scripts),
            None if !runnable.has_own_inputs => Opening::Ordinary(expectations),
            None if ordinary.is_some() => Opening::Own(expectations),
            None => {
                return Ok(Err(Ending::Unsupported(
                    "the reference cannot follow its script".to_owned(),
                )));
            }
        };
        let aligned = self.pairs.count();
        let mut outcome = self.run_once(runnable, opening)?;
        // The runs may have bound variants that the survey did not show, and so nothing aimed at.
        let may_improve = |contrast: &Contrast| {
            contrast.change() != Change::Broken && !contrast.unreached.is_empty()
        };
        if self.pairs.count() > aligned && outcome.as_ref().is_ok_and(may_improve) {
            outcome = self.run_once(runnable, opening)?;
        }
        let Ok(mut contrast) = outcome else {
            return Ok(outcome);
        };
        if contrast.change() != Change::Broken && probes::has_expectations(&runnable.test) {
            self.add_probes(&runnable.test, &mut contrast)?;
        }
        if let Some(case) = &contrast.case {
            let Contest { before, after, .. } = *self.contest;
            explanation::explain_with(
                case,
                &mut contrast.judgement,
                self.backends,
                after,
                Some(before),
            )?;
        }
        Ok(Ok(contrast))
    }

    fn run_once(
        &mut self,
        runnable: &Runnable<'_>,
        opening: Opening<'_>,
    ) -> Result<Result<Contrast, Ending>, SetupError> {
        let Runnable { test, program, .. } = runnable;
        let Contest { after, seed, .. } = *self.contest;
        let backend = self.backends.get(after)?;
        let mut guide = Aimed::new(
            program,
            opening,
            self.pairs.aims(),
            after.gpu,
            seed,
            backend.abilities(),
        );
        let observation = backend.observe(Workload::Trials {
            test,
            program,
            inputs: Inputs::Guided(&mut guide),
        })?;
        let case = match guide.finish() {
            Ok(found) => Case::of(test.clone(), program.clone(), found),
            Err(error) => return Ok(Err(Ending::Unsupported(Ending::from(&error).to_string()))),
        };
        let work = ("trials", test.to_string(), case.trials());
        let earlier = self.of_before(work, |backend| Ok(Sighting::of(case.judge_on(backend)?)))?;

        let contrast = novelty::of_run(&case, observation, &earlier, &mut self.pairs);
        let unreached = self.unreached(&earlier.report(), &contrast.judgement.observation.report);
        Ok(Ok(Contrast {
            case: Some(case),
            unreached,
            ..contrast
        }))
    }

    fn unreached(&mut self, before: &Report, after: &Report) -> Vec<Unreached> {
        self.pairs
            .of(before, after)
            .iter()
            .flat_map(Pair::unreached)
            .collect()
    }

    /// A test's own probes may be stricter than the reference.
    fn add_probes(&mut self, test: &ShaderTest, contrast: &mut Contrast) -> Result<(), SetupError> {
        let mut failure_on = |setup: &Setup| match probes::judge_by_probes(
            test,
            setup.gpu,
            self.backends.get(setup)?,
        ) {
            Ok(judgement) => Ok(judgement.mismatch),
            Err(CaseError::Glsl(_)) => Ok(None),
            Err(CaseError::Setup(error)) => Err(error),
        };
        if let Some(mismatch) = failure_on(self.contest.after)?
            && failure_on(self.contest.before)?.is_none()
        {
            contrast.judgement.mismatch = Some(mismatch);
        }
        Ok(())
    }

    /// For a program that the reference cannot run: judges its code by the checker, and by
    /// `shader_runner` if it has probes.
    fn check(
        &mut self,
        test: &ShaderTest,
        lack: Ending,
        before: &Sighting,
        after: Observation,
    ) -> Result<Contrast, SetupError> {
        let unrun = Judgement {
            observation: after,
            ..Judgement::default()
        };
        let mut contrast = novelty::of_code(unrun, before, &mut self.pairs);
        let judgement = &mut contrast.judgement;
        explanation::explain_statically(&before.report(), judgement);
        let is_open = judgement.symptoms().is_empty();
        if is_open && judgement.observation.ending.is_finished() {
            judgement.observation.ending = lack;
        }

        let sides = [self.contest.before, self.contest.after];
        let has_runner =
            |setup: &&Setup| setup.gpu.is_emulated() && setup.compiler != CompilerName::Builtin;
        if !is_open || !probes::is_for_shader_runner(test) || !sides.iter().all(has_runner) {
            return Ok(contrast);
        }
        let mut run = |setup: &Setup| {
            probes::judge_by_runner(test, &[], setup.gpu, self.backends.get(setup)?)
        };
        let earlier = Sighting::of(run(sides[0])?);
        let mut own = run(sides[1])?;
        own.mismatch.take_if(|_| earlier.is_wrong);
        let mut probed = novelty::of_code(own, &earlier, &mut self.pairs);
        explanation::explain_statically(&earlier.report(), &mut probed.judgement);
        // Probes alone do not show that the changed instructions matter.
        Ok(if probed.change() == Change::Broken {
            probed
        } else {
            contrast
        })
    }
}

/// Why no run can reach what has changed, if none can.
fn beyond_runs(pairs: &[Pair<'_>]) -> Option<&'static str> {
    let has_other_vertex_code = |pair: &Pair<'_>| {
        pair.before
            .is_some_and(|before| before.linkage.vertex_code != pair.after.linkage.vertex_code)
    };
    let mut changed = pairs.iter().filter(|pair| pair.differs()).peekable();
    if pairs.iter().any(has_other_vertex_code) {
        Some(
            "the results agree, but the GP's code changed, and shadersim does not follow which of its instructions matter",
        )
    } else if changed.peek().is_some() && changed.all(|pair| pair.after.stage == Stage::Binning) {
        Some("only the binning shader changed, which is checked but never run")
    } else {
        None
    }
}

fn describe(unreached: &[Unreached]) -> Option<String> {
    let name = |one: &Unreached| {
        let lack = if one.ran {
            "changes no compared value"
        } else {
            "never runs"
        };
        format!(
            "\n{} {}: `{}` {lack}",
            one.stage.shader_db_name(),
            one.index,
            one.text
        )
    };
    let names: String = unreached
        .iter()
        .take(NAMED_INSTRUCTIONS)
        .map(name)
        .collect();
    (!unreached.is_empty()).then(|| {
        format!(
            "no inputs were found that test {} of the changed instructions{names}",
            unreached.len()
        )
    })
}
