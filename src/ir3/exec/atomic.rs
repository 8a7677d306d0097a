//! Atomics on one or two 32-bit words. Lanes take their turns in rising order.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::AtomicOp;
use crate::ir3::semantics::lanes::{ALL_LANES, Vector, Word, lanes_of};
use crate::ir3::semantics::memory::{Atomic, Space};
use crate::ir3::semantics::source::Source;
use crate::machine::observer::Direction;
use crate::machine::poison;

/// The words of one value, with the low one first.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    poison: bool,
}

impl Value {
    fn of(words: &[Vector], lane: usize) -> Self {
        let words = words.iter().map(|word| word.get(lane));
        Self {
            bits: words
                .clone()
                .rfold(0, |high, word| high << 32 | u64::from(word.bits)),
            poison: words.into_iter().any(|word| word.poison),
        }
    }

    fn word(self, index: u16) -> Word {
        Word {
            bits: (self.bits >> (32 * index)) as u32,
            poison: self.poison,
        }
    }
}

impl Machine<'_> {
    pub fn atomic(&mut self, atomic: &Atomic) -> Result<(), Fault> {
        let mut addresses = self.addresses(&atomic.address)?;
        self.warn_of_poison_choice(addresses.poison, "the address");
        let data = self.fetch_stored(&atomic.data, addresses.space)?;
        let expected = self.fetch_stored(&atomic.expected, addresses.space)?;

        let lanes = self.storing_lanes(addresses.space);
        let untouched = Vector {
            poison: ALL_LANES ^ lanes,
            ..Vector::splat(poison::BITS)
        };
        let mut results = vec![untouched; data.len()];
        for lane in lanes_of(lanes) {
            for (index, result) in (0..).zip(&mut results) {
                let word = self.load_word(&mut addresses, lane, index)?;
                self.observe_memory(Direction::Read, &addresses, lane, index, word);
                result.set(lane, word);
            }
            let [old, data, expected] = [&results, &data, &expected].map(|it| Value::of(it, lane));
            let new = Value {
                bits: atomic.apply(old.bits, data.bits, expected.bits),
                poison: data.poison
                    || expected.poison
                    || old.poison && atomic.operation != AtomicOp::Xchg,
            };
            for index in 0..results.len() as u16 {
                self.store_word(&mut addresses, lane, index, new.word(index))?;
            }
        }
        self.finish_access(&addresses);
        for (destination, result) in atomic.results.destinations.iter().zip(results) {
            self.commit_to(destination.target, 0, result);
        }
        Ok(())
    }

    fn fetch_stored(&mut self, sources: &[Source], space: Space) -> Result<Vec<Vector>, Fault> {
        let mut words = Vec::new();
        for source in sources {
            let word = self.fetch(source)?;
            if space != Space::Local {
                self.warn_of_poison_store(word.poison, source.name);
            }
            words.push(word);
        }
        Ok(words)
    }
}
