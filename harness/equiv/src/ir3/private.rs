//! Private memory, which holds spilled values and large arrays. Its words are places, as registers
//! are.

use std::ops::RangeInclusive;

use shadersim::ir3::semantics::cell::Part;
use shadersim::ir3::semantics::memory::{Address, Base};
use shadersim::ir3::semantics::source::{Results, Source};
use shadersim::storage::Storage;

use super::operands::FIRST_PRIVATE_WORD;
use super::{Issue, bounds};
use crate::array;
use crate::outcome::Gap;
use crate::state::{Place, Slot};
use crate::term::{Op, Term};

/// More than the state of a draw can grant a lane.
const MOST_BYTES: u32 = 1 << 17;
/// An index without bounds is followed through this much.
const MOST_INDEXED_BYTES: i64 = 1 << 13;

/// Where one component may lie.
enum Spots {
    Known(i64),
    /// The address is the term plus the offset, and lies in the range.
    Indexed(Term, i64, RangeInclusive<i64>),
}

fn slot_at(address: i64, bytes: u8) -> (Slot, Storage) {
    let place = Place::of_lane(FIRST_PRIVATE_WORD + address as u32 / 4);
    let part = match (bytes, address % 4) {
        (4, _) => Part::Full,
        (_, 0) => Part::Low,
        _ => Part::High,
    };
    let address = address as u64;
    (place.part(part), Storage::Private { address, bytes })
}

impl Issue<'_, '_> {
    fn private_bytes(&self) -> Option<u32> {
        let machine = &self.machine;
        let granted = machine.linkage.and_then(|linkage| linkage.private_bytes);
        granted.or(machine.shader.directives.private_memory)
    }

    /// For each of some components.
    fn spots(&mut self, address: &Address, components: usize) -> Result<Vec<Spots>, Gap> {
        let (Base::Scratch { start, offset, .. }, 2 | 4) = (&address.base, address.bytes) else {
            return Err(Gap::unknown("single bytes in private memory"));
        };
        let start = self.read(start)?;
        let bounds = bounds::of_word(self.terms, start);
        let size = i64::from(address.bytes);
        let granted = self.private_bytes();
        let memory = 0..=i64::from(granted.unwrap_or(MOST_BYTES).min(MOST_BYTES)) - size;
        let mut spots = Vec::new();
        for component in 0..components as i64 {
            let offset = i64::from(*offset) + component * size;
            let addresses = bounds.start() + offset..=bounds.end() + offset;
            let within = array::common(&addresses, &memory);
            if within.is_empty() {
                return Err(Gap::state("an access lies outside the private memory"));
            }
            if bounds.start() == bounds.end() {
                if within.start() % size != 0 {
                    return Err(Gap::unknown("a misaligned access to private memory"));
                }
                spots.push(Spots::Known(*within.start()));
                continue;
            }
            self.machine.lacks_bounds |= within != addresses;
            if within.end() - within.start() > MOST_INDEXED_BYTES {
                let reason = "an index into private memory has no known bounds";
                return Err(Gap::new(crate::Obstacle::UnboundedIndex, reason));
            }
            // An access is aligned down to its size.
            let first = within.start() - within.start() % size;
            let sized = self.terms.bits(address.bytes.into());
            let index = self.terms.make(Op::Tuple, &[start, sized]);
            spots.push(Spots::Indexed(index, offset, first..=*within.end()));
        }
        Ok(spots)
    }

    fn private_value(&mut self, address: i64, bytes: u8) -> Term {
        let (slot, storage) = slot_at(address, bytes);
        let value = self.copy_from(slot, storage);
        self.terms.seen_by(value, self.lanes)
    }

    pub fn load_private(&mut self, address: &Address, results: &Results) -> Result<(), Gap> {
        let bytes = address.bytes;
        let spots = self.spots(address, results.destinations.len())?;
        for (destination, spots) in results.destinations.iter().zip(spots) {
            let value = match spots {
                Spots::Known(address) => {
                    let (slot, storage) = slot_at(address, bytes);
                    self.copy_from(slot, storage)
                }
                Spots::Indexed(index, offset, addresses) => {
                    let first = addresses.start() - offset;
                    let all = addresses.step_by(bytes.into());
                    let elements = Vec::from_iter(all.map(|it| self.private_value(it, bytes)));
                    self.terms.element(index, first, &elements)
                }
            };
            self.write(destination.target, value)?;
        }
        Ok(())
    }

    pub fn store_private(&mut self, address: &Address, data: &[Source]) -> Result<(), Gap> {
        let bytes = address.bytes;
        for (source, spots) in data.iter().zip(self.spots(address, data.len())?) {
            match spots {
                Spots::Known(address) => {
                    let (slot, storage) = slot_at(address, bytes);
                    let value = self.copy(source)?;
                    self.write_slot(slot, Some(storage), value);
                }
                Spots::Indexed(index, offset, addresses) => {
                    let new = self.read(source)?;
                    for address in addresses.step_by(bytes.into()) {
                        let old = self.private_value(address, bytes);
                        let value = self.terms.replaced(index, address - offset, new, old);
                        let (slot, storage) = slot_at(address, bytes);
                        self.write_slot(slot, Some(storage), value);
                    }
                }
            }
        }
        Ok(())
    }
}
