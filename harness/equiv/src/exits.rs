//! What lanes hold when they have left a loop.
//!
//! The walk of the last iteration has parked them after the loop. Their terms still name the
//! loop's variables, which now mean those of each lane's own last iteration.

use crate::state::{Slot, State};
use crate::term::{Op, Term, Terms};
use crate::walk::{END, Group, Iteration, Walk};

impl Walk {
    /// Ends the innermost loop. `entry` is the lanes as they came to it, and `only_ends` tells
    /// whether nothing but the end follows an address.
    pub fn leave_loop(
        &mut self,
        terms: &mut Terms,
        entry: &Group,
        only_ends: impl Fn(usize) -> bool,
    ) {
        let Some(mut iteration) = self.iterations.pop() else {
            return;
        };
        if let Some(group) = self.running.take() {
            self.park(terms, self.at, group);
        }
        let outside = std::mem::take(&mut iteration.outside);
        let mut exits = Vec::from_iter(std::mem::replace(&mut self.parked, outside));
        let again = iteration.again.as_ref().map_or(Term::FALSE, |it| it.guard);
        let is_staggered = exits.iter().any(|(at, group)| {
            *at != END && !only_ends(*at) && terms.can_coexist(group.guard, again)
        });

        for (_, group) in self.parked.range_mut(..END) {
            if terms.can_coexist(entry.guard, group.guard) {
                forget(terms, &mut group.state, &iteration.shared_writes);
            }
        }
        let mut left_behind = Vec::new();
        if is_staggered {
            for &slot in &iteration.shared_writes {
                left_behind.push((slot, last_value(terms, &iteration, &exits, slot)));
            }
        }

        // In its last iteration no lane goes round again, so a guard need not say that.
        let again = terms.within(again, entry.guard);
        let leaves = terms.not(again);
        for (_, group) in &mut exits {
            let settle = |terms: &mut Terms, value| {
                if is_staggered {
                    terms.after_leaving(value, iteration.serial)
                } else {
                    value
                }
            };
            let inside = group.state.clone();
            for slot in inside.differing_slots(terms, &entry.state) {
                let value = inside.read(terms, slot);
                let value = terms.kept_by(value, group.guard);
                let value = settle(terms, value);
                group.state.write(terms, slot, value);
            }
            for &(slot, value) in &left_behind {
                group.state.write(terms, slot, value);
            }
            let guard = terms.within(group.guard, entry.guard);
            let guard = terms.within(guard, leaves);
            let guard = settle(terms, guard);
            let guard = terms.holds(guard);
            group.guard = terms.and(entry.guard, guard);
        }
        for (at, group) in exits {
            self.park(terms, at, group);
        }
    }
}

fn forget(terms: &mut Terms, state: &mut State, slots: &[Slot]) {
    for &slot in slots {
        let unknown = terms.unknown();
        state.write(terms, slot, unknown);
    }
}

/// What a lane that has left early finds in a slot that the others went on writing for the wave.
fn last_value(
    terms: &mut Terms,
    iteration: &Iteration,
    exits: &[(usize, Group)],
    slot: Slot,
) -> Term {
    let mut values = Vec::new();
    for (_, group) in exits {
        let value = group.state.read(terms, slot);
        values.push(terms.seen_by(value, group.guard));
    }
    values.dedup();
    match values[..] {
        [value] if slot.place.is_of_wave() => {
            let facts = terms.facts(value);
            if facts.is_uniform && !facts.varies_with(iteration.serial) {
                value
            } else {
                terms.make(Op::OfLastLanes(iteration.serial), &[value])
            }
        }
        _ => terms.unknown(),
    }
}
