//! Poison in memory. Local and private memory start as poison; global memory only keeps what is stored.

use std::collections::BTreeSet;

use super::lanes::{POISON_BITS, Word};

/// One word, and a mask of its bits that are poison.
#[derive(Clone, Copy)]
struct Stored {
    bits: u32,
    poison: u32,
}

const UNWRITTEN: Stored = Stored { bits: POISON_BITS, poison: u32::MAX };
/// More than the state registers can ask for, for each lane or each workgroup.
const MAX_BYTES: u32 = 1 << 17;

/// Equal memories for one or more owners, interleaved word by word. Only the part up to the highest
/// store takes up room.
#[derive(Default)]
pub(super) struct Scratch {
    words: Vec<Stored>,
    size: u32,
    owners: usize,
}

/// Where an access of 1, 2 or 4 bytes lies. It is aligned down to its own size.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    word: usize,
    shift: u32,
    mask: u32,
}

impl Scratch {
    pub fn restart(&mut self, size: u32, owners: usize) {
        self.words.clear();
        (self.size, self.owners) = (size.min(MAX_BYTES), owners);
    }

    /// The bytes of each owner.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// `None` if the access lies outside the memory.
    pub fn locate(&self, owner: usize, address: u64, bytes: u32) -> Option<Spot> {
        let address = u32::try_from(address).ok()?;
        (address.checked_add(bytes)? <= self.size).then(|| Spot {
            word: address as usize / 4 * self.owners + owner,
            shift: 8 * (address % 4 / bytes * bytes),
            mask: u32::MAX >> (32 - 8 * bytes),
        })
    }

    pub fn load(&self, spot: Spot) -> Word {
        let stored = self.words.get(spot.word).unwrap_or(&UNWRITTEN);
        Word { bits: stored.bits >> spot.shift & spot.mask, poison: stored.poison >> spot.shift & spot.mask != 0 }
    }

    pub fn store(&mut self, spot: Spot, value: Word) {
        if spot.word >= self.words.len() {
            self.words.resize((spot.word + 1).next_multiple_of(self.owners), UNWRITTEN);
        }
        let stored = &mut self.words[spot.word];
        let field = spot.mask << spot.shift;
        stored.bits = stored.bits & !field | value.bits << spot.shift & field;
        stored.poison = if value.poison { stored.poison | field } else { stored.poison & !field };
    }
}

/// The bytes of global memory that were stored as poison. There are nearly always none.
#[derive(Default)]
pub(super) struct PoisonedBytes(BTreeSet<u64>);

impl PoisonedBytes {
    #[inline]
    pub fn overlaps(&self, address: u64, size: u64) -> bool {
        !self.0.is_empty() && self.0.range(address..address.saturating_add(size)).next().is_some()
    }

    #[inline]
    pub fn mark(&mut self, address: u64, size: u64, poison: bool) {
        let bytes = address..address.saturating_add(size);
        if poison {
            self.0.extend(bytes);
        } else if !self.0.is_empty() {
            bytes.for_each(|byte| _ = self.0.remove(&byte));
        }
    }
}
