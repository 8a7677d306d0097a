//! Takes all the lanes of a wave through a program at once.
//!
//! # The model
//!
//! A [`Group`] is the lanes that satisfy a guard, with what they hold. A branch splits the running
//! group, and *parks* one part at the target. The walk goes through the code by rising address, as
//! a wave does, and groups that meet become one, whose values are choices.
//!
//! So each lane sees its own path. What the path of the *wave* adds is in two places:
//!
//! - A write to a place of the whole wave also reaches the groups that may be waiting then.
//! - [`Walk::mask`] names the lanes that run together, for the operations that depend on those.

use std::collections::BTreeMap;

use crate::loops::Loop;
use crate::outcome::Gap;
use crate::state::{Place, Slot, State};
use crate::term::{Op, Term, Terms};

/// Where the lanes are parked that have ended.
pub const END: usize = usize::MAX;

#[derive(Clone)]
pub struct Group {
    pub guard: Term,
    pub state: State,
}

impl Group {
    pub fn of_all_lanes(state: State) -> Self {
        Self {
            guard: Term::TRUE,
            state,
        }
    }

    /// Takes in other lanes.
    fn absorb(&mut self, terms: &mut Terms, other: &Self) {
        let guard = terms.or(self.guard, other.guard);
        let ways = terms.ways(self.guard, guard);
        for slot in self.state.differing_slots(terms, &other.state) {
            let own = self.state.read(terms, slot);
            let theirs = other.state.read(terms, slot);
            let value = terms.choose(ways, own, theirs);
            self.state.write(terms, slot, value);
        }
        self.guard = guard;
    }

    fn join(terms: &mut Terms, place: &mut Option<Self>, arriving: Self) {
        match place {
            Some(present) => present.absorb(terms, &arriving),
            None => *place = Some(arriving),
        }
    }
}

/// Lanes that may have to wait for others.
#[derive(Clone, Copy)]
pub struct Wait {
    /// The branch that parks them.
    pub from: usize,
    pub at: usize,
    pub guard: Term,
    /// The first address at which they may be waiting: a loop's head, if they leave one.
    since: usize,
}

impl Wait {
    /// At how many places lanes may wait at one time.
    pub fn most_at_once(waits: &[Self]) -> usize {
        let mut spans = BTreeMap::new();
        for wait in waits {
            let since = spans.entry(wait.at).or_insert(wait.since);
            *since = wait.since.min(*since);
        }
        let mut changes = Vec::from_iter(
            spans
                .into_iter()
                .flat_map(|(at, since)| [(since, 1), (at, -1)]),
        );
        changes.sort_unstable();
        let mut count = 0isize;
        let counts = changes.into_iter().map(|(_, change)| {
            count += change;
            count.unsigned_abs()
        });
        counts.max().unwrap_or(0)
    }
}

/// One iteration of a loop that is being walked.
#[derive(Clone)]
pub struct Iteration {
    pub serial: u32,
    pub code: Loop,
    /// The lanes that go round again.
    pub again: Option<Group>,
    /// The guard of each branch back.
    pub returns: Vec<Term>,
    /// The groups that were parked before the loop.
    pub outside: BTreeMap<usize, Group>,
    /// What has been written for the whole wave.
    pub shared_writes: Vec<Slot>,
    /// Whether some lanes may go round again while others are still inside.
    pub is_ragged: bool,
    /// Whether anything has asked which lanes run together.
    pub uses_masks: bool,
    /// Whether anything has accessed a memory that lanes share.
    pub uses_memory: bool,
}

#[derive(Clone)]
pub struct Walk {
    /// The next instruction.
    pub at: usize,
    pub running: Option<Group>,
    pub parked: BTreeMap<usize, Group>,
    /// From the outermost loop inwards.
    pub iterations: Vec<Iteration>,
}

impl Walk {
    pub fn new(state: State) -> Self {
        Self {
            at: 0,
            running: Some(Group::of_all_lanes(state)),
            parked: BTreeMap::new(),
            iterations: Vec::new(),
        }
    }

    /// The guard of the running lanes.
    pub fn guard(&self) -> Term {
        self.running.as_ref().map_or(Term::FALSE, |it| it.guard)
    }

    /// Picks up the lanes that are parked at the next instruction. Returns whether there were any.
    pub fn gather(&mut self, terms: &mut Terms) -> bool {
        let first = self.parked.first_entry();
        let Some(arriving) = first.filter(|entry| *entry.key() == self.at) else {
            return false;
        };
        Group::join(terms, &mut self.running, arriving.remove());
        true
    }

    pub fn read(&self, terms: &mut Terms, slot: Slot) -> Term {
        let running = self.running.as_ref();
        running.map_or(Term::UNDEFINED, |group| group.state.read(terms, slot))
    }

    /// The history of a memory, for an access to it.
    pub fn history(&mut self, terms: &mut Terms, memory: Place) -> Term {
        for iteration in &mut self.iterations {
            iteration.uses_memory = true;
        }
        self.read(terms, memory.whole())
    }

    /// Seals the choices of the running lanes, which are about to part or to enter a loop.
    pub fn seal(&mut self, terms: &mut Terms) {
        if let Some(group) = &mut self.running {
            group.state.seal(terms);
        }
    }

    /// Writes for the running lanes.
    pub fn write(&mut self, terms: &mut Terms, slot: Slot, value: Term) {
        if let Some(group) = &mut self.running {
            group.state.write(terms, slot, value);
        }
    }

    /// Writes a uniform value for all lanes, wherever they are.
    pub fn write_for_wave(&mut self, terms: &mut Terms, slot: Slot, value: Term) {
        self.write(terms, slot, value);
        for iteration in &mut self.iterations {
            if !iteration.shared_writes.contains(&slot) {
                iteration.shared_writes.push(slot);
            }
        }
        if self.parked.is_empty() {
            return;
        }
        let guard = self.guard();
        let value = terms.seen_by(value, guard);
        let mask = self.exact_mask(terms, guard);
        for (_, group) in self.parked.range_mut(..END) {
            terms.spend(1);
            if !terms.can_coexist(guard, group.guard) {
                continue;
            }
            let old = group.state.read(terms, slot);
            let old = terms.seen_by(old, group.guard);
            if old != value {
                let found = terms.make(Op::Overwritten, &[mask, value, old]);
                group.state.write(terms, slot, found);
            }
        }
    }

    /// Stands for the lanes of a guard that run an instruction together.
    pub fn mask(&mut self, terms: &mut Terms, guard: Term) -> Term {
        for iteration in &mut self.iterations {
            iteration.uses_masks = true;
        }
        match self.iterations.last() {
            Some(iteration) => terms.make(Op::Within(iteration.serial), &[guard]),
            None => terms.make(Op::Lanes, &[guard]),
        }
    }

    /// The same where it matters whether the helper lanes are still among them.
    pub fn exact_mask(&mut self, terms: &mut Terms, guard: Term) -> Term {
        let mask = self.mask(terms, guard);
        let helpers = self.read(terms, Place::HELPERS_ENDED.whole());
        let helpers = terms.seen_by(helpers, guard);
        terms.make(Op::Tuple, &[mask, helpers])
    }

    pub fn park(&mut self, terms: &mut Terms, at: usize, arriving: Group) {
        let mut present = self.parked.remove(&at);
        Group::join(terms, &mut present, arriving);
        self.parked.extend(present.map(|group| (at, group)));
    }

    /// Ends the running lanes.
    pub fn finish(&mut self, terms: &mut Terms) {
        if let Some(group) = self.running.take() {
            self.park(terms, END, group);
        }
    }

    /// Sends the running lanes in which a condition holds to a target.
    pub fn branch(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        target: usize,
    ) -> Result<Option<Wait>, Gap> {
        let from = self.at;
        terms.spend(self.parked.len() / 4);
        let Some(mut taken) = self.running.take_if(|_| target != from + 1) else {
            return Ok(None);
        };
        let others = terms.if_else(condition, Term::FALSE, taken.guard);
        taken.guard = terms.and(condition, taken.guard);
        if others != Term::FALSE && taken.guard != Term::FALSE {
            taken.state.seal(terms);
        }
        if others != Term::FALSE {
            terms.spend(taken.state.weight());
            self.running = Some(Group {
                guard: others,
                ..taken.clone()
            });
        }
        let guard = taken.guard;
        if guard == Term::FALSE {
            return Ok(None);
        }
        let diverges = terms.can_coexist(guard, others);
        if target <= from {
            self.go_round(terms, taken, target, diverges)?;
            let wait = Wait {
                since: target,
                ..self.wait(from + 1, others)
            };
            return Ok(diverges.then_some(wait));
        }
        let waits = diverges || self.leaves_lanes_before(terms, guard, target);
        self.park(terms, target, taken);
        Ok(waits.then(|| self.wait(target, guard)))
    }

    fn parked_before(&self, limit: usize) -> impl Iterator<Item = &Group> {
        let outside = self.iterations.iter().map(|iteration| &iteration.outside);
        let all = outside.chain([&self.parked]);
        all.flat_map(move |parked| parked.range(..limit).map(|(_, group)| group))
    }

    /// The groups that wait or have ended.
    pub fn all_parked(&self) -> impl Iterator<Item = &Group> {
        let outside = self.iterations.iter().map(|iteration| &iteration.outside);
        outside.chain([&self.parked]).flat_map(BTreeMap::values)
    }

    fn leaves_lanes_before(&self, terms: &mut Terms, guard: Term, limit: usize) -> bool {
        self.parked_before(limit)
            .any(|group| terms.can_coexist(guard, group.guard))
    }

    fn wait(&self, at: usize, guard: Term) -> Wait {
        let left = self.iterations.iter().find(|it| at > it.code.end);
        Wait {
            from: self.at,
            at,
            guard,
            since: left.map_or(self.at, |iteration| iteration.code.head),
        }
    }

    fn go_round(
        &mut self,
        terms: &mut Terms,
        mut group: Group,
        target: usize,
        diverges: bool,
    ) -> Result<(), Gap> {
        let end = self.iterations.last().map_or(0, |it| it.code.end);
        let is_ragged =
            diverges && self.at < end || self.leaves_lanes_before(terms, group.guard, end + 1);
        let iteration = self.iterations.last_mut();
        let Some(iteration) = iteration.filter(|it| it.code.head == target) else {
            return Err(Gap::flow("an inner loop branches to an outer one's head"));
        };
        // A loop may wait for another wave's store, so no load is the same in two iterations. One
        // that uses no memory, such as that of a subgroup's scan, orders no accesses.
        let memories = if iteration.uses_memory {
            &Place::MEMORIES[..]
        } else {
            &[]
        };
        for memory in memories.iter().map(|memory| memory.whole()) {
            let history = group.state.read(terms, memory);
            let history = terms.seen_by(history, group.guard);
            let later = terms.make(Op::Later, &[history]);
            group.state.write(terms, memory, later);
        }
        iteration.is_ragged |= is_ragged;
        iteration.returns.push(group.guard);
        Group::join(terms, &mut iteration.again, group);
        Ok(())
    }
}
