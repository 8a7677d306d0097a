//! The search for inputs that expose wrong code.
//!
//! The search proposes a script, and the reference says what it would show. One that is well
//! behaved and conclusive becomes a trial and runs on the emulated GPU, which reports how far the
//! machine code has been exercised: which instructions have run, and which could change a result. A
//! trial that got further is bred from.
//!
//! It ends when every feature has been seen and every instruction is effective, when nothing new
//! has come for long, or when its budget is spent. The budget counts the reference's steps and no
//! time, so a search can be repeated. The first [`OPENING`] trials take no notice of the machine,
//! and are the same for every compiler.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::gpu::Instruments;
use shadersim::influence::Reach;
use shadersim::{Family, Gpu};
use shadersim_backend::{Abilities, Guide, Trial};
use shadersim_glsl::reference::{Coverage, Model};
use shadersim_glsl::{Error, Program};

use super::breed::{Breeder, Genome};
use super::placement::Placer;
use super::scene::{Feature, Scene, Staging};
use super::script::Writer;
use super::uses::Uses;
use super::values::Thresholds;
use super::{SIDE, STEPS_PER_WAVE, merit};
use crate::expectation::{Expectation, Samples, model_of};

/// How many trials there are at least, if the program allows.
const OPENING: usize = 8;
/// The first trials are portable, so that a gross fault gets a reproducer for a real board.
const PORTABLE_TRIALS: usize = 2;
const MOST_TRIALS: usize = 250;
/// A few trials may draw nothing, to show that a shader discards when it should.
const MOST_BLANK_TRIALS: usize = 2;
/// How many scripts may be written. One whose geometry is out of view costs little.
const MOST_ATTEMPTS: usize = 1000;
/// The search ends when so many scripts have run for too long, or been refused.
const MOST_ERRORS: usize = 4;
/// How often a feature is given a scene of its own before it is given up.
const TRIES_PER_FEATURE: usize = 32;

/// The search ends when so many scripts in a row have shown nothing new.
const PATIENCE: usize = 20;
/// The same on a coarse GPU, while some instruction has not run, or while there are too few trials.
const LONG_PATIENCE: usize = 48;

/// The budget, in the reference's steps. It grows with the program.
const BASE_BUDGET: u64 = 200_000;
const BUDGET_PER_STATEMENT: u64 = 100;
/// The emulator's cycles for finding out which instructions are effective.
pub(super) const PROBE_ALLOWANCE: u64 = 6_000_000;
/// A program that takes more steps than this gets a smaller window.
const HEAVY_STEPS: u64 = 5_000;

/// What a search has come to.
#[derive(Default)]
pub(crate) struct Found {
    pub expectations: Vec<Expectation>,
    /// How many of them, from the first, no compiler had a say in.
    pub independent: usize,
    /// The inputs that were not driven and the outputs that were not read.
    pub unseen: Vec<String>,
}

/// A feature that no trial has shown yet.
struct Pending {
    feature: Feature,
    tries: usize,
}

pub(crate) struct Search<'a> {
    program: &'a Program,
    model: Model,
    thresholds: Thresholds,
    staging: Staging,
    breeder: Breeder,
    placer: Placer,
    is_heavy: bool,
    /// Whether the GPU has only 16-bit arithmetic and targets of 8 bits, in which a change is lost
    /// more easily.
    is_coarse: bool,
    /// Whether the search ends as soon as the machine has reached all that it should.
    settles_for_reach: bool,
    budget: u64,
    step_limit: Option<u64>,

    trials: Vec<Expectation>,
    /// How many of them draw nothing.
    blank_trials: usize,
    /// How many of them the backend has been given.
    given: usize,
    /// That of the last trial, until the machine has said what it did.
    awaiting: Option<Genome>,
    /// The best script that was not fit to be a trial, with its rank.
    fallback: Option<(f32, Expectation)>,

    pending: Vec<Pending>,
    samples: Samples,
    coverage: Coverage,
    reach: Reach,

    attempts: usize,
    /// The scripts that the reference has run.
    runs: usize,
    /// The scripts that the reference has run since something new was seen.
    stale: usize,
    steps: u64,
    allowance: u64,
    errors: Vec<Error>,
}

impl<'a> Search<'a> {
    pub fn new(program: &'a Program, gpu: Gpu, seed: u64, abilities: Abilities) -> Self {
        let uses = Uses::of(program);
        let staging = Staging::of(program, &uses, gpu, abilities);
        Self {
            program,
            is_coarse: gpu.family() == Family::Mali,
            model: model_of(gpu),
            budget: BASE_BUDGET + BUDGET_PER_STATEMENT * uses.size,
            thresholds: Thresholds::of(program),
            pending: staging
                .features
                .iter()
                .map(|&feature| Pending { feature, tries: 0 })
                .collect(),
            staging,
            breeder: Breeder::new(
                Writer::genes_needed(program),
                uses,
                ChaCha8Rng::seed_from_u64(seed),
            ),
            placer: Placer::new(program),
            is_heavy: false,
            settles_for_reach: false,
            step_limit: Some(STEPS_PER_WAVE),
            trials: Vec::new(),
            blank_trials: 0,
            given: 0,
            awaiting: None,
            fallback: None,
            samples: Samples::default(),
            coverage: Coverage::default(),
            reach: Reach::default(),
            attempts: 0,
            runs: 0,
            stale: 0,
            steps: 0,
            allowance: PROBE_ALLOWANCE,
            errors: Vec::new(),
        }
    }

    /// A search for code in which no value has changed, and which therefore only has to run. It
    /// takes no interest in the source's other paths.
    pub fn settling_for_reach(self) -> Self {
        Self {
            settles_for_reach: true,
            ..self
        }
    }

    /// The trials so far. If no backend has asked for one, the first is found now.
    pub fn finish(mut self) -> Result<Found, Error> {
        if self.attempts == 0 {
            self.add_trial();
        }
        if let Some(error) = self.errors.pop().filter(|_| self.trials.is_empty()) {
            return Err(error);
        }
        let mut unseen = self.staging.beyond_reach;
        unseen.extend(
            self.pending
                .iter()
                .map(|pending| pending.feature.to_string()),
        );
        Ok(Found {
            independent: self.trials.len().min(OPENING),
            expectations: self.trials,
            unseen,
        })
    }

    /// What the machine has said, once that may be heeded.
    fn heeded_reach(&self) -> Reach {
        if self.trials.len() < OPENING {
            Reach::default()
        } else {
            self.reach
        }
    }

    fn learn(&mut self, reach: Reach) {
        let has_progressed = reach.progress > self.reach.progress && self.trials.len() > OPENING;
        if let Some(genome) = self.awaiting.take().filter(|_| has_progressed) {
            self.breeder.reward(genome);
            self.stale = 0;
        }
        self.reach = reach;
    }

    fn is_over(&self) -> bool {
        let reach = self.heeded_reach();
        let is_spent = self.steps >= self.budget;
        if is_spent
            || self.attempts >= MOST_ATTEMPTS
            || self.trials.len() >= MOST_TRIALS
            || self.errors.len() >= MOST_ERRORS
        {
            return true;
        }
        if self.trials.len() < OPENING {
            return self.stale >= LONG_PATIENCE;
        }
        if self
            .pending
            .iter()
            .any(|pending| pending.tries < TRIES_PER_FEATURE)
        {
            return false;
        }
        if self.settles_for_reach && reach.is_complete() {
            return true;
        }
        if !self.coverage.has_all_sides() && self.breeder.has_untried_keys() {
            return false;
        }
        let patience = if self.is_coarse || reach.ran < reach.parts {
            LONG_PATIENCE
        } else {
            PATIENCE
        };
        reach.is_complete() && self.coverage.is_full() || self.stale >= patience
    }

    /// Searches until there is one more trial, or the search is over.
    fn add_trial(&mut self) {
        let count = self.trials.len();
        while self.trials.len() == count && !self.is_over() {
            if let Err(error) = self.attempt(false) {
                self.note_error(error);
            }
        }
        if !self.trials.is_empty() {
            return;
        }
        // A program that shows nothing is still drawn once, so that its shaders are compiled and
        // checked.
        if self.fallback.is_none()
            && self.errors.len() < MOST_ERRORS
            && let Err(error) = self.attempt(true)
        {
            self.errors.push(error);
        }
        if self.trials.is_empty() {
            self.trials
                .extend(self.fallback.take().map(|(_, expectation)| expectation));
        }
    }

    fn note_error(&mut self, error: Error) {
        self.errors.push(error);
        // If no inputs make the program short, it is given all the steps that the reference allows.
        if self.trials.is_empty() && self.errors.len() == MOST_ERRORS / 2 {
            self.step_limit = None;
            self.is_heavy = true;
        }
    }

    /// A scene for genes whose parent did well in `model`.
    fn next_scene(&mut self, model: Option<Scene>) -> Scene {
        let random = &mut self.breeder.random;
        // More trials show more than more pixels do.
        let is_large =
            !self.is_heavy && (self.trials.len() < OPENING / 2 || self.runs.is_multiple_of(5));
        let model = model.filter(|_| {
            self.trials.len() >= OPENING && random.random_ratio(3, 4)
                || self.stale > 2 && random.random()
        });
        let mut scene = self.staging.scene(
            self.runs,
            if is_large { SIDE } else { SIDE / 2 },
            model,
            random,
        );
        if self.trials.len() < PORTABLE_TRIALS {
            // Some programs show nothing on what a portable script can set.
            scene.is_portable |= self.stale < PORTABLE_TRIALS * 2;
            return scene;
        }
        let neediest = self
            .pending
            .iter_mut()
            .filter(|it| it.tries < TRIES_PER_FEATURE)
            .min_by_key(|it| it.tries);
        // A feature that is hard to show must not starve all else.
        let neediest =
            neediest.filter(|pending| pending.tries < 2 || self.attempts.is_multiple_of(2));
        match neediest {
            Some(pending) => {
                pending.tries += 1;
                scene.add(pending.feature, random);
                // Another plane may be hiding this one.
                if let Feature::ClipPlane { plane, .. } = pending.feature
                    && pending.tries > TRIES_PER_FEATURE / 2
                {
                    scene.clip_planes = 1 << plane;
                }
            }
            None => {
                if let Some(feature) = self.staging.special(random) {
                    scene.add(feature, random);
                }
            }
        }
        scene
    }

    /// Writes one script, and makes it a trial if it is fit to be one.
    fn attempt(&mut self, even_if_hidden: bool) -> Result<(), Error> {
        self.attempts += 1;
        let (genes, model) = self.breeder.next(!self.coverage.has_all_sides());
        let scene = self.next_scene(model);
        let scene = self.staging.complete(scene);
        let written =
            Writer::new(self.program, &self.thresholds, &genes, scene).write(&mut self.placer)?;
        // Each command costs about as much as a step.
        self.steps += written.steps + written.script.steps.len() as u64;
        if !written.is_in_view && !even_if_hidden {
            return Ok(());
        }
        let expectation =
            Expectation::within(self.program, written.script, self.model, self.step_limit)?;
        self.steps += expectation.steps;
        self.stale += 1;
        self.runs += 1;
        self.is_heavy |= expectation.steps > HEAVY_STEPS;
        self.consider(Genome { genes, scene }, expectation);
        Ok(())
    }

    fn consider(&mut self, genome: Genome, expectation: Expectation) {
        let scene = genome.scene;
        let merit = merit(&expectation);
        self.breeder.rate(&genome, merit);
        let samples = expectation.count();
        let with_these = [self.samples, samples].into_iter().sum::<Samples>();
        // That nothing at all is drawn is a result too, unless any of several planes could be why.
        let is_telling =
            samples.conclusive > 0 || samples.total == 0 && scene.clip_planes.count_ones() <= 1;
        let shows_feature = is_telling
            && self
                .pending
                .iter()
                .any(|pending| scene.has(pending.feature));
        let is_new = is_telling && self.coverage.clone().merge(&expectation.coverage) > 0.0;
        let is_blank = samples.total == 0;
        let is_wanted =
            shows_feature || is_new && (!is_blank || self.blank_trials < MOST_BLANK_TRIALS);
        let is_fit = samples.suffice() || with_these.suffice() && is_wanted;
        if !expectation.is_tame() || !is_fit {
            // Inputs that shadersim chose must not make a program misbehave, if that can be helped.
            let rank = merit + f32::from(expectation.is_tame());
            if self.trials.is_empty() && self.fallback.as_ref().is_none_or(|(best, _)| rank > *best)
            {
                self.fallback = Some((rank, expectation));
            }
            return;
        }
        self.pending
            .retain(|pending| !is_telling || !scene.has(pending.feature));
        self.samples = with_these;
        if is_blank {
            // What it computed was thrown away, and has yet to be seen.
            self.blank_trials += 1;
            return self.trials.push(expectation);
        }
        self.coverage.merge(&expectation.coverage);
        self.trials.push(expectation);
        if is_new {
            self.stale = 0;
            self.breeder.reward(genome);
        } else {
            self.awaiting = Some(genome);
        }
    }
}

impl Guide for Search<'_> {
    fn next(&mut self, reach: Reach, instruments: &mut Instruments) -> Option<&Trial> {
        if self.given == self.trials.len() {
            self.allowance += std::mem::take(&mut instruments.probe_allowance);
            self.learn(reach);
            self.add_trial();
        }
        let expectation = self.trials.get(self.given)?;
        self.given += 1;
        // A change in a sample that is not compared would be no progress.
        if expectation.count().are_nearly_all_conclusive() {
            instruments.probe_allowance += std::mem::take(&mut self.allowance);
        }
        Some(&expectation.trial)
    }

    fn rewind(&mut self) {
        self.given = 0;
    }
}
