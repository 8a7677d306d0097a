//! Draws sets of genes: new ones, and changed copies of those that have done well.

use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::scene::Scene;
use super::uses::{Key, Setting, Uses};
use super::values::{Gene, Style};

/// How many of the sets with the highest merit are bred from.
const BEST: usize = 4;
/// How many of the latest sets that showed something new are.
const PIONEERS: usize = 8;

/// All that decides a script.
#[derive(Clone)]
pub(super) struct Genome {
    pub genes: Vec<Gene>,
    pub scene: Scene,
}

pub(super) struct Breeder {
    pub random: ChaCha8Rng,
    count: usize,
    uses: Uses,
    /// The keys that have not been turned in this round.
    untried_keys: Vec<Key>,
    /// With their merits, the highest first.
    best: Vec<(f32, Genome)>,
    pioneers: Vec<Genome>,
    drawn: usize,
}

impl Breeder {
    /// For sets of `count` genes.
    pub fn new(count: usize, uses: Uses, mut random: ChaCha8Rng) -> Self {
        let mut untried_keys: Vec<_> = uses.keys.iter().copied().collect();
        untried_keys.shuffle(&mut random);
        Self {
            random,
            count,
            uses,
            untried_keys,
            best: Vec::new(),
            pioneers: Vec::new(),
            drawn: 0,
        }
    }

    /// Takes note of how much a set would show.
    pub fn rate(&mut self, genome: &Genome, merit: f32) {
        if merit > 0.0 {
            self.best.insert(
                self.best.partition_point(|(other, _)| *other > merit),
                (merit, genome.clone()),
            );
            self.best.truncate(BEST);
        }
    }

    /// Takes note that a set has shown something new.
    pub fn reward(&mut self, genome: Genome) {
        self.pioneers.insert(0, genome);
        self.pioneers.truncate(PIONEERS);
    }

    pub fn has_untried_keys(&self) -> bool {
        !self.untried_keys.is_empty()
    }

    /// `has_closed_branches` says whether some side of a branch has not been taken yet.
    /// With the genes comes the scene in which their parent did well.
    pub fn next(&mut self, has_closed_branches: bool) -> (Vec<Gene>, Option<Scene>) {
        self.drawn += 1;
        let Some(Genome { mut genes, scene }) = self
            .parent()
            .filter(|_| self.drawn > BEST && self.random.random_ratio(5, 6))
        else {
            return (self.fresh(), None);
        };
        let has_flags = self.uses.styles.values().any(|&style| style == Style::Bits);
        match self.random.random_range(0..10) {
            0..8 if has_flags && has_closed_branches => self.refill_flags(&mut genes),
            0..4 if has_closed_branches && !self.uses.keys.is_empty() => self.turn_key(&mut genes),
            ..2 | 5 => self.reseed(&mut genes),
            _ => self.restyle(&mut genes),
        }
        (genes, Some(scene))
    }

    fn parent(&mut self) -> Option<Genome> {
        let best = self.best.choose(&mut self.random).map(|(_, genes)| genes);
        let pioneer = self
            .pioneers
            .choose(&mut self.random)
            .filter(|_| self.random.random());
        pioneer.or(best).cloned()
    }

    fn fresh(&mut self) -> Vec<Gene> {
        // The longer plain values fail, the more others are tried.
        let boldness =
            (self.drawn as f64 - 2.0).clamp(0.0, 12.0) / 12.0 * self.random.random::<f64>();
        let trusts_hints = self.drawn > 1 && self.random.random_ratio(3, 4);
        let gene = |index| {
            let style = match self.uses.styles.get(&index) {
                Some(&style) if trusts_hints => style,
                _ if self.random.random_bool(boldness) => Style::draw(&mut self.random),
                _ => Style::Plain,
            };
            Gene::in_style(self.random.random(), style)
        };
        (0..self.count).map(gene).collect()
    }

    /// Other values in the same styles.
    fn reseed(&mut self, genes: &mut [Gene]) {
        let share = self.random.random_range(0.3..1.0);
        for gene in genes {
            if self.random.random_bool(share) {
                gene.seed = self.random.random();
            }
        }
    }

    /// Other styles for a few genes.
    fn restyle(&mut self, genes: &mut [Gene]) {
        let share = self.random.random_range(0.0..0.5);
        let surely = self.random.random_range(0..self.count as u32) as usize;
        for (index, gene) in genes.iter_mut().enumerate() {
            if index == surely || self.random.random_bool(share) {
                *gene = Gene::in_style(self.random.random(), Style::draw(&mut self.random));
            }
        }
    }

    /// Other bits in the words that the program takes apart. All else stays as well behaved as it
    /// was.
    fn refill_flags(&mut self, genes: &mut [Gene]) {
        for (&index, &style) in &self.uses.styles {
            // A lone word tends to switch whole features, such as a test that discards everything.
            if self
                .random
                .random_bool(if self.uses.tables.contains(&index) {
                    0.7
                } else {
                    0.2
                })
            {
                genes[index] = Gene::in_style(self.random.random(), style);
            }
        }
    }

    fn turn_key(&mut self, genes: &mut [Gene]) {
        let any = self
            .uses
            .keys
            .iter()
            .nth(self.random.random_range(0..self.uses.keys.len() as u32) as usize);
        let Some((setting, partner)) = self.untried_keys.pop().or(any.copied()) else {
            return;
        };
        for Setting { gene, tweak } in partner.into_iter().chain([setting]) {
            genes[gene].tweaks.push(tweak);
        }
    }
}
