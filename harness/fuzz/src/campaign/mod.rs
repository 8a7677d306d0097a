//! A fuzzing campaign: numbered programs, their verdicts, and one saved finding for each cause.
//!
//! A *step* goes from a program's number to all that is wrong with its machine code. It has no side
//! effect but on its [`Strand`], so it does not matter which thread or machine takes it. A [`Run`]
//! takes steps on several threads, and enters their results into the campaign's [`State`] in order.
//! [`merge`] joins the states of shards.
//!
//! A program that is compiled under stress is also proved against its plain compile. If the two
//! part, inputs are searched for that reach the place.
//!
//! A campaign that has a [`Since`] judges each program under two compilers, and keeps only what is
//! new. It is steered by the [`Odds`] and not by its strands.

mod cause;
mod coverage;
mod ledger;
mod merge;
mod odds;
mod run;
mod since;
mod state;
mod strand;

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::Family;
use shadersim_backend::SetupError;
use shadersim_compiler::Switch;
use shadersim_glsl::{Program, ShaderTest};
use shadersim_input::stable_hash;
use shadersim_judge::{
    Backends, Case, CompilerName, Judgement, Oracle, Setting, Settings, Setup, Spec, compare,
    compile_whole, model_of,
};

pub use self::cause::Cause;
use self::cause::diagnose;
pub use self::coverage::Coverage;
pub use self::ledger::Entry;
pub use self::merge::merge;
pub use self::odds::Odds;
pub use self::run::Run;
pub use self::since::Since;
pub use self::state::State;
pub use self::strand::{STRANDS, Strand};
use crate::generate::{self, Profile, Recipe, Target};
use crate::mutate;

/// One program in so many is a mutated shader of the corpus, if there is one.
const MUTANT_SHARE: u32 = 4;
/// One plainly compiled program in so many also has its preamble edited.
const PREAMBLE_SHARE: u32 = 16;

/// All that decides a campaign's programs.
pub struct Campaign {
    /// Without the stress settings.
    pub setup: Setup,
    /// From which all else is drawn.
    pub seed: u64,
    /// Absent if each program draws its own.
    pub profile: Option<Profile>,
    /// Shaders to mutate.
    pub corpus: Vec<ShaderTest>,
    /// Present if only what another compiler lacks is to count.
    pub since: Option<Since>,
}

/// What became of one program.
pub struct Step {
    /// Where it came from, in words.
    pub origin: String,
    /// With the stress settings that it drew.
    pub setup: Setup,
    /// An error means that the front end or the reference could not take it.
    pub result: Result<(Case, Judgement), shadersim_glsl::Error>,
    /// Empty unless it fails.
    pub causes: Vec<Cause>,
    /// Of its machine code.
    pub coverage: Coverage,
}

/// A program that has not run yet.
struct Made {
    origin: String,
    /// Absent for a mutant.
    recipe: Option<Recipe>,
    case: Result<Case, shadersim_glsl::Error>,
}

/// Changes whenever a setup's Mesa is built anew from other source.
fn build_of(setup: &Setup) -> Result<String, SetupError> {
    let driver = setup.driver(Duration::MAX)?;
    Ok(driver
        .map(|driver| driver.build_id())
        .transpose()?
        .unwrap_or_default())
}

impl Campaign {
    /// The same for two campaigns only if they run the same programs in the same way.
    pub fn fingerprint(&self) -> Result<u64, SetupError> {
        let mut build = build_of(&self.setup)?;
        if let Some(since) = &self.since {
            let before = since.before.beside(&self.setup);
            build += &format!(" since {}{}", Spec::from(&before), build_of(&before)?);
        }
        let Self {
            setup:
                Setup {
                    gpu,
                    compiler,
                    settings,
                },
            seed,
            profile,
            corpus,
            ..
        } = self;
        let profile = profile
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let corpus: Vec<_> = corpus
            .iter()
            .map(|test| stable_hash(test.to_string().as_bytes()))
            .collect();
        Ok(stable_hash(
            format!("{gpu} {compiler}{build} {settings} {seed} {profile} {corpus:?}").as_bytes(),
        ))
    }

    /// Makes, runs and judges program `index`. `strand` is strand `index % STRANDS`, after its
    /// earlier programs.
    pub fn step(
        &self,
        index: u64,
        strand: &mut Strand,
        backends: &mut Backends,
    ) -> Result<Step, SetupError> {
        let mut random = self.random_for(index);
        let setup = self.setup.with(&self.stress(&mut random));
        let edits_preamble = random.random_ratio(1, PREAMBLE_SHARE)
            && setup == self.setup
            && self.promises_registers();
        let Made {
            origin,
            recipe,
            case,
        } = self.make(&mut random, strand, backends)?;
        let mut case = match case {
            Ok(case) => case,
            Err(error) => {
                return Ok(Step {
                    origin,
                    setup,
                    result: Err(error),
                    causes: Vec::new(),
                    coverage: Coverage::default(),
                });
            }
        };

        let mut judgement = case.judge(backends, &setup, &Oracle::Reference)?;
        let mut oracle = Oracle::Reference;
        let coverage = Coverage::of(&judgement.observation.report);
        let newly_seen = strand.see(&coverage);
        if let Some(recipe) = &recipe {
            strand.steering.reward(recipe, newly_seen);
        }
        if setup != self.setup
            && setup.only_rearranges(&self.setup)
            && judgement.symptoms().is_empty()
        {
            compare::prove_against(&case, &mut judgement, backends, &self.setup)?;
            let sides = [&self.setup, &setup];
            compare::pursue(
                &mut case,
                &mut judgement,
                backends,
                sides,
                &oracle,
                self.seed,
            )?;
        }
        if edits_preamble && judgement.is_pass() {
            let edited = case.judge(backends, &setup, &Oracle::Preamble(None))?;
            if !edited.symptoms().is_empty() {
                judgement = edited;
                oracle = Oracle::Preamble(None);
            }
        }
        let causes = diagnose(&case, &judgement, backends, &self.setup, &setup, &oracle)?;
        Ok(Step {
            origin,
            setup,
            result: Ok((case, judgement)),
            causes,
            coverage,
        })
    }

    fn random_for(&self, index: u64) -> ChaCha8Rng {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(index);
        random
    }

    fn target(&self) -> Target {
        match self.setup.gpu.family() {
            Family::Adreno(profile) if profile.generation >= 5 => Target::Adreno,
            // The older Adrenos lack GL ES 3.1, but take the Mali's programs.
            _ => Target::Mali400,
        }
    }

    /// Now and then, a mutant of a shader of the corpus, with its origin in words.
    fn mutant(&self, seed: u64, random: &mut ChaCha8Rng) -> Option<(ShaderTest, String)> {
        if self.corpus.is_empty() || !random.random_ratio(1, MUTANT_SHARE) {
            return None;
        }
        let original = &self.corpus[random.random_range(0..self.corpus.len() as u64) as usize];
        Some((
            mutate::equivalent(original, seed)?,
            format!("a mutant of {}", original.name),
        ))
    }

    /// Whether the compiler means to keep the main shader's registers apart from the preamble's.
    fn promises_registers(&self) -> bool {
        !self.setup.is_mali()
            && self
                .setup
                .settings
                .builtin_options()
                .is_on(Switch::PreambleReset)
    }

    /// Half of all programs are compiled as users compile them.
    fn stress(&self, random: &mut ChaCha8Rng) -> Settings {
        if random.random() {
            return Settings::default();
        }
        // Each distinct setting of Mesa costs a process, so there are few.
        match (&self.setup.compiler, self.setup.is_mali()) {
            (CompilerName::Mesa(_), true) => [Setting::ForceSpilling(
                [1, 4][usize::from(random.random::<bool>())],
            )]
            .into_iter()
            .collect(),
            (CompilerName::Mesa(_), false) => [Setting::ir3(if random.random_ratio(2, 3) {
                "spillall"
            } else {
                "nopreamble"
            })]
            .into_iter()
            .collect(),
            (CompilerName::Builtin, _) => {
                let limit = random
                    .random::<bool>()
                    .then(|| Setting::Registers(random.random_range(1..=4)));
                let off = Switch::all().filter(|_| random.random_ratio(1, 3));
                off.map(|switch| Setting::PassOff(switch.name()))
                    .chain(limit)
                    .collect()
            }
        }
    }

    fn make(
        &self,
        random: &mut ChaCha8Rng,
        strand: &Strand,
        backends: &mut Backends,
    ) -> Result<Made, SetupError> {
        let seed = random.random();
        let gpu = self.setup.gpu;
        if let Some((test, origin)) = self.mutant(seed, random) {
            let compiled = compile_whole(&test, backends.get(&self.setup)?);
            let case = compiled.and_then(|(test, program)| Case::new(test, program, gpu, seed));
            return Ok(Made {
                origin,
                recipe: None,
                case,
            });
        }
        let recipe = strand.steering.recipe(seed, self.target(), self.profile);
        let generate::Generated { test, trials } = generate::program(seed, &recipe);
        let scripts = trials.into_iter().map(|trial| trial.script);
        let case = Program::compile(&test)
            .and_then(|program| Case::with_scripts(test, program, scripts, model_of(gpu)));
        Ok(Made {
            origin: format!("profile {}", recipe.profile),
            recipe: Some(recipe),
            case,
        })
    }
}
