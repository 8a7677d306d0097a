//! Atomics on 32-bit words. Lanes take their turns in rising order.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::AtomicOp;
use crate::ir3::semantics::lanes::{ALL_LANES, Vector, Word, lanes_of};
use crate::ir3::semantics::memory::{Atomic, Space};
use crate::machine::observer::Direction;
use crate::machine::poison;

impl Machine<'_> {
    pub fn atomic(&mut self, atomic: &Atomic) -> Result<(), Fault> {
        let mut addresses = self.addresses(&atomic.address)?;
        self.warn_of_poison_choice(addresses.poison, "the address");
        let data = self.fetch(&atomic.data)?;
        let expected = self.fetch_or_zero(atomic.expected.as_ref())?;
        if addresses.space != Space::Local {
            self.warn_of_poison_store(data.poison | expected.poison, atomic.data.name);
        }

        let lanes = self.storing_lanes(addresses.space);
        let mut results = Vector {
            poison: ALL_LANES ^ lanes,
            ..Vector::splat(poison::BITS)
        };
        for lane in lanes_of(lanes) {
            let old = self.load_word(&mut addresses, lane, 0)?;
            self.observe_memory(Direction::Read, &addresses, lane, 0, old);
            let data = data.get(lane);
            let expected = expected.get(lane);
            let new = Word {
                bits: atomic.apply(old.bits, data.bits, expected.bits),
                poison: data.poison
                    || expected.poison
                    || old.poison && atomic.operation != AtomicOp::Xchg,
            };
            self.store_word(&mut addresses, lane, 0, new)?;
            results.set(lane, old);
        }
        self.finish_access(&addresses);
        self.commit_to(atomic.target, 0, results);
        Ok(())
    }
}
