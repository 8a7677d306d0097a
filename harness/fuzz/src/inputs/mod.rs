//! Chooses inputs for a program that comes with none.
//!
//! Each uniform, attribute, texture and buffer has a *gene*, from which its values follow. A small search draws
//! sets of genes, changes the best ones, and asks the reference what each set would show. It keeps a few on which
//! the results are narrow and varied, and which together take the most sides of branches and of comparisons.
//!
//! No compiler has a say, so the inputs depend only on the source, the GPU's family and the seed.

mod gates;
mod placement;
mod script;
mod textures;
mod values;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::{Family, Gpu};
use shadersim_glsl::ir::Scalar;
use shadersim_glsl::reference::{Coverage, Model};
use shadersim_glsl::{Error, Program};

use self::script::{Canvas, Writer, attachment_types};
use self::values::{Gene, Thresholds};
use crate::expectation::{Expectation, Samples, model_of};

/// Powers of two keep interpolation exact.
const WINDOW: (u32, u32) = (8, 8);
const PIXELS: f32 = (WINDOW.0 * WINDOW.1) as f32;

/// How many of the best sets are bred from, and must be good.
const PARENTS: usize = 4;
/// How many sets are drawn at most. One whose geometry is out of view costs little.
const ATTEMPTS: usize = 200;
/// How many are run in full, at most.
const CANDIDATES: usize = 48;
/// The merit from which a set is good.
const GOOD: f32 = 0.7;
/// The reference's steps for one wave, and for the whole search. A clock would make the inputs depend on the machine.
const STEPS_PER_WAVE: u64 = 300_000;
const STEPS_PER_SEARCH: u64 = 400_000;
/// The search ends when so many sets have run for too long, or been refused.
const MOST_ERRORS: usize = 4;

/// What the inputs are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Every branch matters, however rare.
    Judging,
    /// A branch that must be forced says little about a shader's usual cycles.
    Timing,
}

impl Purpose {
    /// How many sets are kept, and how many at most if further ones add coverage.
    fn trials(self) -> (usize, usize) {
        if self == Self::Judging { (6, 18) } else { (PARENTS, 2 * PARENTS) }
    }

    /// The search ends when its sets are good and this many in a row have shown nothing new.
    fn patience(self) -> usize {
        if self == Self::Judging { 12 } else { 6 }
    }
}

struct Candidate {
    genes: Vec<Gene>,
    expectation: Expectation,
    samples: Samples,
    canvas: Canvas,
    /// From 0 to 1.
    merit: f32,
}

struct Search<'a> {
    program: &'a Program,
    purpose: Purpose,
    model: Model,
    thresholds: Thresholds,
    canvases: Vec<Canvas>,
    random: ChaCha8Rng,
    /// The best comes first.
    candidates: Vec<Candidate>,
    coverage: Coverage,
    /// The candidates that have been run since one took a new side of a branch.
    stale: usize,
    steps: u64,
    /// The column of the vertex data that places the triangle, once that is known.
    position_column: Option<usize>,
}

/// A few trials, each with what it must give. There is at least one.
pub(crate) fn choose(program: &Program, gpu: Gpu, seed: u64, purpose: Purpose) -> Result<Vec<Expectation>, Error> {
    let mut search = Search {
        program,
        purpose,
        model: model_of(gpu),
        thresholds: Thresholds::of(program),
        canvases: canvases(program, gpu),
        random: ChaCha8Rng::seed_from_u64(seed),
        candidates: Vec::new(),
        coverage: Coverage::default(),
        stale: 0,
        steps: 0,
        position_column: None,
    };
    let (mut errors, mut last_error) = (0, None);
    for attempt in 1.. {
        let is_last = attempt == ATTEMPTS || search.steps >= STEPS_PER_SEARCH;
        // A program that cannot be seen is still drawn once, so that its shaders are compiled and checked.
        if let Err(error) = search.try_one(attempt, is_last && search.candidates.is_empty()) {
            (errors, last_error) = (errors + 1, Some(error));
        }
        if is_last || errors == MOST_ERRORS || search.candidates.len() == CANDIDATES || search.is_satisfied() {
            break;
        }
    }
    if purpose == Purpose::Judging {
        search.open_gates();
    }
    match last_error.filter(|_| search.candidates.is_empty()) {
        Some(error) => Err(error),
        None => Ok(search.select()),
    }
}

/// The canvases that the trials take in turn. Floats show more than bytes, but only the window has a depth.
fn canvases(program: &Program, gpu: Gpu) -> Vec<Canvas> {
    let types = attachment_types(program);
    // `shader_runner` can probe floats only under desktop GL.
    let is_wide = !program.version.es;
    let textures = Canvas::Textures { is_wide };
    match &types[..] {
        _ if gpu.family() == Family::Mali || program.compute.is_some() => vec![Canvas::Window],
        [Scalar::Float] if !is_wide => vec![Canvas::Window],
        [Scalar::Float, ..] => vec![textures, Canvas::Window, textures],
        _ => vec![textures],
    }
}

impl Search<'_> {
    /// New genes, or a good candidate's with some replaced.
    fn next_genes(&mut self, attempt: usize) -> Vec<Gene> {
        let (count, random) = (Writer::genes_needed(self.program), &mut self.random);
        let parents = self.candidates.iter().take(PARENTS).filter(|candidate| candidate.merit > 0.0).count() as u32;
        if parents == 0 || attempt <= PARENTS || attempt.is_multiple_of(PARENTS) {
            // The longer plain values fail, the more others are tried.
            let bold = (attempt as f64 - 2.0).clamp(0.0, 24.0) / 24.0 * random.random::<f64>();
            return (0..count).map(|_| Gene { seed: random.random(), is_plain: !random.random_bool(bold) }).collect();
        }
        let mut genes = self.candidates[random.random_range(0..parents) as usize].genes.clone();
        let share = random.random_range(0.1..0.5f64).max(1.0 / count as f64);
        for gene in &mut genes {
            if random.random_bool(share) {
                *gene = Gene { seed: random.random(), is_plain: random.random_bool(0.25) };
            }
        }
        genes
    }

    /// Draws one set, and runs it unless it is out of view.
    fn try_one(&mut self, attempt: usize, even_if_hidden: bool) -> Result<(), Error> {
        let (genes, canvas) = (self.next_genes(attempt), self.canvases[self.candidates.len() % self.canvases.len()]);
        let written = Writer::write(self.program, &self.thresholds, &genes, canvas, &mut self.position_column)?;
        // Each command costs about as much as a step.
        self.steps += written.steps + written.script.steps.len() as u64;
        if !written.is_in_view && !even_if_hidden {
            return Ok(());
        }
        let mut expectation = Expectation::within(self.program, written.script, self.model, Some(STEPS_PER_WAVE))?;
        if self.purpose == Purpose::Timing {
            expectation.coverage.forget_choices();
        }
        self.steps += expectation.steps;
        let merit = merit(&expectation);
        let is_new = merit > 0.0 && self.coverage.merge(&expectation.coverage) > 0.0;
        self.stale = if is_new { 0 } else { self.stale + 1 };
        let rank = self.candidates.partition_point(|other| other.merit >= merit);
        self.candidates.insert(rank, Candidate { genes, samples: expectation.count(), expectation, canvas, merit });
        Ok(())
    }

    /// Tries the best set with one uniform changed at a time, and keeps those that take new sides of branches.
    fn open_gates(&mut self) {
        let Some(best) = self.candidates.first().filter(|best| best.merit > 0.0) else { return };
        let (script, genes, canvas) = (best.expectation.trial.script.clone(), best.genes.clone(), best.canvas);
        for key in gates::keys(self.program).iter().take(CANDIDATES) {
            if self.coverage.has_all_sides() || self.steps >= 2 * STEPS_PER_SEARCH {
                break;
            }
            let tried = Expectation::within(self.program, key.turned_in(&script), self.model, Some(STEPS_PER_WAVE));
            let Ok(expectation) = tried else {
                self.steps += STEPS_PER_WAVE;
                continue;
            };
            self.steps += expectation.steps;
            let (merit, samples) = (merit(&expectation), expectation.count());
            if merit > 0.0 && self.coverage.merge(&expectation.coverage) > 0.0 {
                self.candidates.push(Candidate { genes: genes.clone(), expectation, samples, canvas, merit });
            }
        }
    }

    fn is_satisfied(&self) -> bool {
        let has_enough = self.candidates.get(PARENTS - 1).is_some_and(|candidate| candidate.merit >= GOOD);
        has_enough
            && self.candidates.len() >= self.purpose.trials().0
            && (self.coverage.is_full() || self.stale >= self.purpose.patience())
    }

    /// Takes one candidate after another, each time that which adds most.
    fn select(mut self) -> Vec<Expectation> {
        let (mut chosen, mut covered) = (Vec::<Candidate>::new(), Coverage::default());
        let (trials, most) = self.purpose.trials();
        // Inputs that shadersim chose must not make a program misbehave, if that can be helped.
        if self.candidates.iter().any(|candidate| candidate.expectation.is_tame) {
            self.candidates.retain(|candidate| candidate.expectation.is_tame);
        }
        while chosen.len() < most {
            let new_sides = |candidate: &Candidate| covered.clone().merge(&candidate.expectation.coverage);
            let gain = |candidate: &Candidate| {
                let samples = chosen.iter().chain([candidate]).map(|each| each.samples).sum::<Samples>();
                if !chosen.is_empty() && !samples.suffice() {
                    return 0.0;
                }
                let is_new_canvas = chosen.iter().all(|other| other.canvas != candidate.canvas);
                let base = if chosen.len() < trials { 1.0 } else { 0.0 };
                candidate.merit * (base + f32::from(is_new_canvas) + new_sides(candidate).sqrt())
            };
            let gains = self.candidates.iter().map(gain).enumerate().rev();
            let best = gains.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, gain)| gain > 0.0 || chosen.is_empty());
            let Some((best, _)) = best else { break };
            let candidate = self.candidates.remove(best);
            covered.merge(&candidate.expectation.coverage);
            chosen.push(candidate);
        }
        chosen.into_iter().map(|candidate| candidate.expectation).collect()
    }
}

/// How much a trial would show: nothing if it is mostly inconclusive, and less if its results are clamped or alike.
fn merit(expectation: &Expectation) -> f32 {
    let samples = expectation.count();
    if !expectation.is_tame || samples.conclusive == 0 {
        return 0.0;
    }
    let share = samples.conclusive as f32 / samples.total as f32;
    let extent = (2.0 * samples.total as f32 / PIXELS).min(1.0);
    share * share * extent * (0.4 + 0.6 * expectation.liveliness())
}
