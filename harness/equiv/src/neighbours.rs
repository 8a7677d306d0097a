//! What an operation on a quad finds in the lanes that do not run it.
//!
//! A derivative reads its source in all four lanes, even in those that have branched elsewhere.
//! Mostly they hold something stale, and then the result is undefined on both sides. But Mesa moves
//! derivatives below the branch that follows a `kill`, and that is right as long as the lanes that
//! have left still hold the source. So wherever such lanes hold it in A, they must in B.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::outcome::{Gap, Obstacle};
use crate::state::{Slot, State};
use crate::term::{Op, Term, Terms};
use crate::walk::Walk;

/// The slots that an operation reads across its quad, with the running lanes' values there.
pub type Sources = SmallVec<[(Slot, Term); 4]>;

struct QuadRead {
    index: usize,
    /// The guard of the lanes that run it.
    lanes: Term,
    sources: Sources,
    /// The guard of the other lanes that hold the same sources.
    holders: Term,
}

impl QuadRead {
    fn add_holders(&mut self, terms: &mut Terms, mut guard: Term, state: &State) {
        for &(slot, value) in &self.sources {
            let expected = terms.seen_by(value, guard);
            let held = state.read(terms, slot);
            let held = terms.seen_by(held, guard);
            if held != expected {
                let sealed = terms.sealed(value);
                let holds = terms.map_leaves(held, &mut |_, leaf| {
                    [Term::FALSE, Term::TRUE][usize::from(leaf == sealed)]
                });
                guard = terms.and(guard, holds);
            }
            if guard == Term::FALSE {
                return;
            }
        }
        self.holders = terms.or(self.holders, guard);
    }
}

/// One side's operations on quads that some lanes may not run, by their results.
#[derive(Default)]
pub struct Neighbours(IndexMap<Term, QuadRead, FxBuildHasher>);

impl Neighbours {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    /// Notes an operation that the lanes of a guard run now. Returns its result, under a new name
    /// if an earlier one had the same, since their neighbours may differ.
    pub fn note(
        &mut self,
        terms: &mut Terms,
        walk: &Walk,
        lanes: Term,
        mut result: Term,
        sources: Sources,
    ) -> Term {
        if lanes == Term::TRUE && walk.iterations.is_empty() {
            return result;
        }
        while self.0.contains_key(&result) && !terms.is_spent() {
            result = terms.make(Op::Tuple, &[result]);
        }
        let mut read = QuadRead {
            index: walk.at,
            lanes,
            sources,
            holders: Term::FALSE,
        };
        let turned_off = terms.if_else(lanes, Term::FALSE, walk.guard());
        let turned_off = walk.running.iter().map(|it| (turned_off, &it.state));
        let parked = walk.all_parked().map(|it| (it.guard, &it.state));
        for (guard, state) in turned_off.chain(parked) {
            terms.spend(1);
            if !terms.is_for_a || terms.can_coexist(lanes, guard) {
                read.add_holders(terms, guard, state);
            }
        }
        self.0.insert(result, read);
        result
    }

    /// Adds the lanes that have left the innermost loop in earlier iterations. Its walk is
    /// complete, and its operations are those from the `first` on.
    pub fn add_leavers(&mut self, terms: &mut Terms, walk: &Walk, first: usize) {
        let Some(iteration) = walk.iterations.last() else {
            return;
        };
        let again = iteration.again.as_ref().map_or(Term::FALSE, |it| it.guard);
        for read in self.0[first..].values_mut() {
            let varies = |&(_, value): &_| terms.facts(value).varies_with(iteration.serial);
            if read.sources.iter().any(varies) {
                continue;
            }
            for group in walk.parked.values().chain(&walk.running) {
                terms.spend(1);
                if terms.can_coexist(group.guard, again) {
                    read.add_holders(terms, group.guard, &group.state);
                }
            }
        }
    }

    /// Fails unless B's neighbours hold all that A's do.
    ///
    /// An operation that the other side does not have by the same name may stand for any that the
    /// same lanes run there.
    pub fn compare(terms: &mut Terms, sides: [&Self; 2]) -> Result<(), Gap> {
        let [a, b] = sides.map(|side| &side.0);
        let mut of_all = FxHashMap::default();
        let mut of_unpaired = FxHashMap::default();
        for (result, read) in a {
            let unpaired = (!b.contains_key(result)).then_some(&mut of_unpaired);
            for by_lanes in unpaired.into_iter().chain([&mut of_all]) {
                let holders = by_lanes.entry(read.lanes).or_insert(Term::FALSE);
                *holders = terms.or(*holders, read.holders);
            }
        }
        for (result, read) in b {
            let [all, unpaired] = [&of_all, &of_unpaired]
                .map(|by_lanes| by_lanes.get(&read.lanes).copied().unwrap_or(Term::FALSE));
            let needed = match a.get(result) {
                Some(own) => terms.or(own.holders, unpaired),
                None => all,
            };
            if terms.if_else(read.holders, Term::FALSE, needed) != Term::FALSE {
                let reason = "lanes that have branched elsewhere hold the source of a derivative \
                    in A, but may not in B";
                return Err(Gap::new(Obstacle::OtherLanes, reason).on(1).at(read.index));
            }
        }
        Ok(())
    }
}
