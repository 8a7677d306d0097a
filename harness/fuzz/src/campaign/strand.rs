//! Steering that many machines can share out.
//!
//! A program depends on the coverage of earlier ones. If it depended on all of them, a shard could
//! not know its programs. So the campaign is a fixed number of strands that take turns, each of
//! which learns only from its own programs. Shards and threads share out whole strands, and so do
//! not change any program.

use serde::{Deserialize, Serialize};
use shadersim_input::stable_hash;

use super::coverage::Coverage;
use crate::generate::Steering;

/// The number of strands. Most small numbers of shards divide it.
pub const STRANDS: u64 = 240;
/// The words of a strand's set of what it has seen. Two items that share a bit only steer it a
/// little worse.
const SEEN_WORDS: usize = 32;

/// What one strand has learnt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strand {
    pub(super) steering: Steering,
    seen: [u64; SEEN_WORDS],
}

impl Strand {
    /// Returns how many of the items are new to it.
    pub(super) fn see(&mut self, coverage: &Coverage) -> usize {
        let is_new = |item: &&str| {
            let place = stable_hash(item.as_bytes()) % (64 * SEEN_WORDS as u64);
            let word = &mut self.seen[place as usize / 64];
            let bit = 1 << (place % 64);
            std::mem::replace(word, *word | bit) & bit == 0
        };
        coverage.items().filter(is_new).count()
    }
}
