//! Random choices that are the same on every machine.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    /// Each purpose gets numbers of its own from one seed.
    pub fn new(seed: u64, purpose: &str) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        random.set_stream(purpose.bytes().fold(0, |stream: u64, byte| {
            stream.rotate_left(8) ^ u64::from(byte)
        }));
        Self(random)
    }

    pub fn word(&mut self) -> u32 {
        self.0.random()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.0.random_range(0..limit)
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        self.0.random_range(low..=high)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u32) as usize
    }

    pub fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.index(items.len())]
    }

    /// At least one weight must be above zero.
    pub fn weighted<T: Copy>(&mut self, items: &[(u32, T)]) -> T {
        let mut roll = self.below(items.iter().map(|(weight, _)| weight).sum());
        let passed = items
            .iter()
            .take_while(|(weight, _)| roll.checked_sub(*weight).map(|rest| roll = rest).is_some());
        items[passed.count()].1
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index(last + 1));
        }
    }
}
