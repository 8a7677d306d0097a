//! Poison in memory. Local and private memory start as poison; global memory only keeps what is
//! stored.

use std::collections::BTreeMap;

use crate::ir3::semantics::lanes::Word;
use crate::machine::poison;

/// One word, and a mask of its bits that are poison.
#[derive(Clone, Copy)]
struct Stored {
    bits: u32,
    poison: u32,
}

const UNWRITTEN: Stored = Stored {
    bits: poison::BITS,
    poison: u32::MAX,
};
/// More than the state registers can ask for, for each lane or each workgroup.
const MAX_BYTES: u32 = 1 << 17;

/// Equal memories for one or more owners. Only the words that some owner has stored take up room.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each word of the memory, where the owners' copies of it start in `words`.
    places: Vec<Option<u32>>,
    words: Vec<Stored>,
    size: u32,
    owners: usize,
}

/// Where an access of 1, 2 or 4 bytes lies. It is aligned down to its own size.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    word: usize,
    owner: usize,
    shift: u32,
    mask: u32,
}

impl Scratch {
    pub fn restart(&mut self, size: u32, owners: usize) {
        self.places.clear();
        self.words.clear();
        self.size = size.min(MAX_BYTES);
        self.owners = owners;
    }

    /// The bytes of each owner.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// `None` if the access lies outside the memory.
    pub fn locate(&self, owner: usize, address: u64, bytes: u32) -> Option<Spot> {
        let address = u32::try_from(address).ok()?;
        (address.checked_add(bytes)? <= self.size).then(|| Spot {
            word: address as usize / 4,
            owner,
            shift: 8 * (address % 4 / bytes * bytes),
            mask: u32::MAX >> (32 - 8 * bytes),
        })
    }

    pub fn load(&self, spot: Spot) -> Word {
        let place = self.places.get(spot.word).copied().flatten();
        let stored = place.map_or(UNWRITTEN, |place| self.words[place as usize + spot.owner]);
        Word {
            bits: stored.bits >> spot.shift & spot.mask,
            poison: stored.poison >> spot.shift & spot.mask != 0,
        }
    }

    pub fn store(&mut self, spot: Spot, value: Word) {
        self.places
            .resize(self.places.len().max(spot.word + 1), None);
        let place = *self.places[spot.word].get_or_insert_with(|| {
            let place = self.words.len();
            self.words.resize(place + self.owners, UNWRITTEN);
            place as u32
        });
        let stored = &mut self.words[place as usize + spot.owner];
        let field = spot.mask << spot.shift;
        stored.bits = stored.bits & !field | value.bits << spot.shift & field;
        stored.poison = if value.poison {
            stored.poison | field
        } else {
            stored.poison & !field
        };
    }
}

/// The bytes of global memory that were stored as poison, as a bit mask for each line. There are
/// nearly always none.
#[derive(Default)]
pub(super) struct PoisonedBytes(BTreeMap<u64, u128>);

/// The line and the bit of each byte of an access.
fn line_bits(address: u64, size: u64) -> impl Iterator<Item = (u64, u128)> {
    const LINE: u64 = u128::BITS as u64;
    (address..address.saturating_add(size)).map(|byte| (byte / LINE, 1 << (byte % LINE)))
}

impl PoisonedBytes {
    #[inline]
    pub fn overlaps(&self, address: u64, size: u64) -> bool {
        !self.0.is_empty()
            && line_bits(address, size)
                .any(|(line, bit)| self.0.get(&line).is_some_and(|bits| bits & bit != 0))
    }

    #[inline]
    pub fn mark(&mut self, address: u64, size: u64, poison: bool) {
        if poison {
            for (line, bit) in line_bits(address, size) {
                *self.0.entry(line).or_default() |= bit;
            }
        } else if !self.0.is_empty() {
            for (line, bit) in line_bits(address, size) {
                self.0.entry(line).and_modify(|bits| *bits &= !bit);
            }
        }
    }
}
