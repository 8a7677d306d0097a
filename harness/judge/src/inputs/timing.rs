//! A few ordinary inputs on which to count cycles.
//!
//! A small search draws sets of genes and changes the best ones. It keeps a few on which the
//! results are narrow and varied, and which together take the most sides of branches. It forces no
//! branch, since one that must be forced says little about a shader's usual cycles. The inputs
//! depend only on the source, the GPU's family and the seed.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_glsl::reference::{Coverage, Model};
use shadersim_glsl::{Error, Program};

use super::placement::Placer;
use super::scene::{Canvas, Scene, canvases};
use super::script::Writer;
use super::values::{Gene, Thresholds};
use super::{STEPS_PER_WAVE, merit};
use crate::expectation::{Expectation, Samples, model_of};

/// How many sets are kept. As many again are if they add coverage. So many of the best are bred
/// from, and must be good.
const TRIALS: usize = 4;
/// How many sets are drawn at most. One whose geometry is out of view costs little.
const ATTEMPTS: usize = 200;
/// How many are run in full, at most.
const CANDIDATES: usize = 48;
/// The merit from which a set is good.
const GOOD: f32 = 0.7;
/// The search ends when its sets are good and this many in a row have shown nothing new.
const PATIENCE: usize = 6;
const STEPS_PER_SEARCH: u64 = 400_000;
/// The search ends when so many sets have run for too long, or been refused.
const MOST_ERRORS: usize = 4;

struct Candidate {
    genes: Vec<Gene>,
    expectation: Expectation,
    samples: Samples,
    canvas: Canvas,
    merit: f32,
}

struct Search<'a> {
    program: &'a Program,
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
    placer: Placer,
}

/// A few trials, each with what it must give. There is at least one.
pub(crate) fn for_timing(
    program: &Program,
    gpu: Gpu,
    seed: u64,
) -> Result<Vec<Expectation>, Error> {
    let mut search = Search {
        program,
        model: model_of(gpu),
        thresholds: Thresholds::of(program),
        canvases: canvases(program, gpu),
        random: ChaCha8Rng::seed_from_u64(seed),
        candidates: Vec::new(),
        coverage: Coverage::default(),
        stale: 0,
        steps: 0,
        placer: Placer::new(program),
    };
    let mut errors = Vec::new();
    for attempt in 1.. {
        let is_last = attempt == ATTEMPTS || search.steps >= STEPS_PER_SEARCH;
        // A program that cannot be seen is still drawn once, so that its shaders are compiled and
        // checked.
        errors.extend(
            search
                .try_one(attempt, is_last && search.candidates.is_empty())
                .err(),
        );
        if is_last
            || errors.len() == MOST_ERRORS
            || search.candidates.len() == CANDIDATES
            || search.is_satisfied()
        {
            break;
        }
    }
    match errors.pop() {
        Some(error) if search.candidates.is_empty() => Err(error),
        _ => Ok(search.select()),
    }
}

impl Search<'_> {
    /// New genes, or a good candidate's with some replaced.
    fn next_genes(&mut self, attempt: usize) -> Vec<Gene> {
        let count = Writer::genes_needed(self.program);
        let random = &mut self.random;
        let parents = self
            .candidates
            .iter()
            .take(TRIALS)
            .filter(|candidate| candidate.merit > 0.0)
            .count() as u32;
        if parents == 0 || attempt <= TRIALS || attempt.is_multiple_of(TRIALS) {
            // The longer plain values fail, the more others are tried.
            let bold = (attempt as f64 - 2.0).clamp(0.0, 24.0) / 24.0 * random.random::<f64>();
            return (0..count)
                .map(|_| Gene::new(random.random(), !random.random_bool(bold)))
                .collect();
        }
        let mut genes = self.candidates[random.random_range(0..parents) as usize]
            .genes
            .clone();
        let share = random.random_range(0.1..0.5f64).max(1.0 / count as f64);
        for gene in &mut genes {
            if random.random_bool(share) {
                *gene = Gene::new(random.random(), random.random_bool(0.25));
            }
        }
        genes
    }

    /// Draws one set, and runs it unless it is out of view.
    fn try_one(&mut self, attempt: usize, even_if_hidden: bool) -> Result<(), Error> {
        let genes = self.next_genes(attempt);
        let canvas = self.canvases[self.candidates.len() % self.canvases.len()];
        let written = Writer::new(self.program, &self.thresholds, &genes, Scene::plain(canvas))
            .write(&mut self.placer)?;
        // Each command costs about as much as a step.
        self.steps += written.steps + written.script.steps.len() as u64;
        if !written.is_in_view && !even_if_hidden {
            return Ok(());
        }
        let expectation =
            Expectation::on_reference(self.program, written.script, self.model, |it| {
                it.set_step_limit(STEPS_PER_WAVE);
                it.ignore_choices();
            })?;
        self.steps += expectation.steps;
        let merit = merit(&expectation);
        let is_new = merit > 0.0 && self.coverage.merge(&expectation.coverage) > 0.0;
        self.stale = if is_new { 0 } else { self.stale + 1 };
        let rank = self
            .candidates
            .partition_point(|other| other.merit >= merit);
        self.candidates.insert(
            rank,
            Candidate {
                genes,
                samples: expectation.count(),
                expectation,
                canvas,
                merit,
            },
        );
        Ok(())
    }

    fn is_satisfied(&self) -> bool {
        let has_enough = self
            .candidates
            .get(TRIALS - 1)
            .is_some_and(|candidate| candidate.merit >= GOOD);
        has_enough && (self.coverage.is_full() || self.stale >= PATIENCE)
    }

    /// Takes one candidate after another, each time that which adds most.
    fn select(mut self) -> Vec<Expectation> {
        let mut chosen: Vec<Candidate> = Vec::new();
        let mut covered = Coverage::default();
        // Inputs that shadersim chose must not make a program misbehave, if that can be helped.
        if self
            .candidates
            .iter()
            .any(|candidate| candidate.expectation.is_tame())
        {
            self.candidates
                .retain(|candidate| candidate.expectation.is_tame());
        }
        while chosen.len() < 2 * TRIALS {
            let new_sides =
                |candidate: &Candidate| covered.clone().merge(&candidate.expectation.coverage);
            let gain = |candidate: &Candidate| {
                let samples = chosen
                    .iter()
                    .chain([candidate])
                    .map(|each| each.samples)
                    .sum::<Samples>();
                if !chosen.is_empty() && !samples.suffice() {
                    return 0.0;
                }
                let is_new_canvas = chosen.iter().all(|other| other.canvas != candidate.canvas);
                let base = if chosen.len() < TRIALS { 1.0 } else { 0.0 };
                candidate.merit * (base + f32::from(is_new_canvas) + new_sides(candidate).sqrt())
            };
            let gains = self.candidates.iter().map(gain).enumerate().rev();
            let best = gains
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|&(_, gain)| gain > 0.0 || chosen.is_empty());
            let Some((best, _)) = best else { break };
            let candidate = self.candidates.remove(best);
            covered.merge(&candidate.expectation.coverage);
            chosen.push(candidate);
        }
        chosen
            .into_iter()
            .map(|candidate| candidate.expectation)
            .collect()
    }
}
