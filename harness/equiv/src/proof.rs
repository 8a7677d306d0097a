//! Walks both sides from one pair of loops to the next, and compares what their lanes end with.

use std::ops::Range;

use crate::core::{Context, Core, Output};
use crate::induction::{Class, Hypothesis, Round};
use crate::journal::Journal;
use crate::loops::{self, Loop};
use crate::neighbours::Neighbours;
use crate::outcome::{Gap, Obstacle, require_equal};
use crate::refinement::Refinement;
use crate::state::{Place, State};
use crate::term::{Term, Terms};
use crate::walk::{END, Group, Iteration, Wait, Walk};

/// The work that one pair may take. A unit is about one term, and at most 150 bytes.
pub const WORK_LIMIT: usize = 6_000_000;

pub struct Side<C> {
    pub core: C,
    pub journal: Journal,
    walk: Walk,
    waits: Vec<Wait>,
    neighbours: Neighbours,
    loops: Vec<Loop>,
}

/// How far a side has got.
struct Bookmark {
    walk: Walk,
    waits: usize,
    quad_reads: usize,
}

impl<C: Core> Side<C> {
    fn with_context<T>(
        &mut self,
        terms: &mut Terms,
        work: impl FnOnce(&mut C, Context<'_>) -> T,
    ) -> T {
        let context = Context {
            terms,
            walk: &mut self.walk,
            journal: &mut self.journal,
            waits: &mut self.waits,
            neighbours: &mut self.neighbours,
        };
        work(&mut self.core, context)
    }

    /// Runs the code before an address, and picks up the lanes that are parked there.
    fn advance(&mut self, terms: &mut Terms, limit: usize) -> Result<(), Gap> {
        self.run_up_to(terms, limit)?;
        self.walk.gather(terms);
        Ok(())
    }

    fn run_up_to(&mut self, terms: &mut Terms, limit: usize) -> Result<(), Gap> {
        while self.walk.at < limit {
            let index = self.walk.at;
            if self.walk.gather(terms) {
                self.core.admit_lanes().map_err(|gap| gap.at(index))?;
            }
            if self.walk.running.is_none() {
                let next = self.walk.parked.keys().next();
                self.walk.at = next.map_or(limit, |&next| next.min(limit));
                continue;
            }
            terms.spend(1);
            if terms.is_spent() {
                return Err(out_of_work());
            }
            self.with_context(terms, C::step)
                .map_err(|gap| gap.at(index))?;
            self.walk.at += 1;
        }
        self.core.admit_lanes().map_err(|gap| gap.at(limit))
    }

    fn bookmark(&self) -> Bookmark {
        Bookmark {
            walk: self.walk.clone(),
            waits: self.waits.len(),
            quad_reads: self.neighbours.count(),
        }
    }

    fn rewind(&mut self, bookmark: &Bookmark) {
        self.walk = bookmark.walk.clone();
        self.waits.truncate(bookmark.waits);
        self.neighbours.truncate(bookmark.quad_reads);
    }

    /// Begins an iteration of a loop, in a given state.
    fn begin_iteration(&mut self, serial: usize, state: State) {
        let outside = std::mem::take(&mut self.walk.parked);
        self.walk.iterations.push(Iteration {
            serial: serial as u32,
            code: self.loops[serial],
            again: None,
            returns: Vec::new(),
            outside,
            shared_writes: Vec::new(),
            is_ragged: false,
            uses_masks: false,
            uses_memory: false,
        });
        if let Some(group) = &mut self.walk.running {
            group.state = state;
        }
    }
}

fn out_of_work() -> Gap {
    let reason = format!("the proof needs more than its limit of {WORK_LIMIT} steps");
    Gap::new(Obstacle::WorkLimit, reason)
}

pub struct Proof<C> {
    pub terms: Terms,
    pub sides: [Side<C>; 2],
    pub classes: Vec<Class>,
    /// One for each pair of loops. An inner loop's outlasts the rounds of the outer one.
    hypotheses: Vec<Hypothesis>,
    refinement: Refinement,
}

impl<C: Core> Proof<C> {
    pub fn new(cores: [C; 2], keeps_journals: bool) -> Self {
        let terms = Terms::new(WORK_LIMIT, 64 + cores[0].length() + cores[1].length() / 2);
        let side = |core| Side {
            core,
            journal: Journal::new(keeps_journals),
            walk: Walk::new(State::default()),
            waits: Vec::new(),
            neighbours: Neighbours::default(),
            loops: Vec::new(),
        };
        Self {
            terms,
            sides: cores.map(side),
            classes: Vec::new(),
            hypotheses: Vec::new(),
            refinement: Refinement::default(),
        }
    }

    pub fn run(&mut self) -> Result<(), Gap> {
        let outcome = self.attempt();
        if self.terms.is_spent() {
            return Err(out_of_work());
        }
        outcome
    }

    /// Does the same work on A and then on B.
    fn on_both<T>(
        &mut self,
        mut work: impl FnMut(&mut Side<C>, &mut Terms, usize) -> Result<T, Gap>,
    ) -> Result<[T; 2], Gap> {
        let mut on = |number: usize| {
            self.terms.is_for_a = number == 0;
            work(&mut self.sides[number], &mut self.terms, number).map_err(|gap| gap.on(number))
        };
        Ok([on(0)?, on(1)?])
    }

    fn attempt(&mut self) -> Result<(), Gap> {
        self.on_both(|side, terms, _| {
            side.loops = loops::find(side.core.branches())?;
            side.walk = Walk::new(side.core.enter(terms)?);
            Ok(())
        })?;
        let count = self.pair_loops()?;
        self.hypotheses.resize_with(count, Hypothesis::default);
        self.prove_loops(0..count)?;
        let outputs = self.on_both(|side, terms, _| {
            side.run_up_to(terms, side.core.length())?;
            let ended = side.walk.parked.remove(&END);
            if side.walk.running.is_some() || !side.walk.parked.is_empty() {
                return Err(Gap::flow("lanes can run past the last instruction"));
            }
            side.walk.running = Some(ended.ok_or_else(|| Gap::flow("no lane ever ends"))?);
            side.walk.at = side.core.last_end();
            side.with_context(terms, C::outputs)
        })?;
        self.compare_results(&outputs)?;
        let [a, b] = &self.sides;
        Neighbours::compare(&mut self.terms, [&a.neighbours, &b.neighbours])?;
        C::compare_state([&a.core, &b.core], [&a.waits, &b.waits])
    }

    /// Returns how many pairs there are.
    fn pair_loops(&self) -> Result<usize, Gap> {
        let [a, b] = self.sides.each_ref().map(|side| &side.loops);
        let reason = if a.len() != b.len() {
            format!("A has {} loops, and B has {}", a.len(), b.len())
        } else if a.iter().zip(b).any(|(a, b)| a.next != b.next) {
            "their loops are nested differently".to_owned()
        } else {
            return Ok(a.len());
        };
        Err(Gap::new(Obstacle::OtherLoops, reason))
    }

    /// Walks up to the end of the last of some loops, which are whole nests.
    fn prove_loops(&mut self, serials: Range<usize>) -> Result<(), Gap> {
        let mut serial = serials.start;
        while serial < serials.end {
            let entries = self.on_both(|side, terms, _| {
                let Loop { head, end, .. } = side.loops[serial];
                side.advance(terms, head)?;
                if side.walk.parked.range(..=end).next().is_some() {
                    return Err(Gap::flow("a branch leads into the middle of a loop").at(head));
                }
                side.walk.seal(terms);
                Ok(side.walk.running.clone())
            })?;
            let guards = self.sides.each_ref().map(|side| side.walk.guard());
            let Loop { head, next, .. } = self.sides[1].loops[serial];
            require_equal(guards, "the lanes that enter a loop", head)?;
            if let [Some(a), Some(b)] = entries {
                self.prove_loop(serial, &[a, b])?;
            }
            serial = next;
        }
        Ok(())
    }

    fn prove_loop(&mut self, serial: usize, entries: &[Group; 2]) -> Result<(), Gap> {
        let before = self.sides.each_ref().map(Side::bookmark);
        let mut hypothesis = std::mem::take(&mut self.hypotheses[serial]);
        while !self.try_iteration(serial, entries, &mut hypothesis)? {
            for (side, bookmark) in self.sides.iter_mut().zip(&before) {
                self.terms.spend(1 + bookmark.walk.parked.len());
                side.rewind(bookmark);
            }
        }
        self.refinement
            .next_values
            .extend(hypothesis.next_values.drain(..));
        self.hypotheses[serial] = hypothesis;
        self.compare_returns()?;
        self.on_both(|side, terms, number| {
            side.neighbours
                .add_leavers(terms, &side.walk, before[number].quad_reads);
            let only_ends = |index| side.core.only_ends(index);
            side.walk.leave_loop(terms, &entries[number], only_ends);
            Ok(())
        })?;
        Ok(())
    }

    /// Walks one iteration on each side. Returns whether the hypothesis has survived that.
    fn try_iteration(
        &mut self,
        serial: usize,
        entries: &[Group; 2],
        hypothesis: &mut Hypothesis,
    ) -> Result<bool, Gap> {
        let heads = [0, 1].map(|side| {
            self.terms.is_for_a = side == 0;
            let entry = &entries[side];
            hypothesis.assume(&mut self.terms, &self.classes, serial as u32, side, entry)
        });
        for (side, head) in self.sides.iter_mut().zip(&heads) {
            side.begin_iteration(serial, head.clone());
        }
        self.prove_loops(serial + 1..self.sides[0].loops[serial].next)?;
        self.on_both(|side, terms, _| side.run_up_to(terms, side.loops[serial].end + 1))?;

        let [a, b] = innermost(&self.sides);
        let (Some(again_a), Some(again_b)) = (&a.again, &b.again) else {
            // With no second iteration, there is nothing to assume.
            return Ok(std::mem::take(hypothesis).is_untried());
        };
        let rounds = [0, 1].map(|side| Round {
            entry: &entries[side],
            head: &heads[side],
            again: [again_a, again_b][side],
        });
        let is_ragged = a.is_ragged || b.is_ragged;
        Ok(hypothesis.survives(&mut self.terms, &mut self.classes, &rounds, is_ragged))
    }

    /// The same lanes must go round again, and where it matters, together with the same others.
    fn compare_returns(&self) -> Result<(), Gap> {
        let both = innermost(&self.sides);
        let end = both[1].code.end;
        let guards = both.map(|it| it.again.as_ref().map_or(Term::FALSE, |group| group.guard));
        require_equal(guards, "the condition of a loop", end)?;
        if !both.iter().any(|it| it.is_ragged) {
            return Ok(());
        }
        if both.iter().any(|it| !it.shared_writes.is_empty()) {
            let reason = "a shared register is written in a loop whose lanes fall out of step";
            return Err(Gap::flow(reason));
        }
        if both.iter().any(|it| it.uses_masks) && both[0].returns != both[1].returns {
            let reason = "the lanes of a loop may go round in other groups";
            return Err(Gap::new(Obstacle::OtherLanes, reason).on(1).at(end));
        }
        Ok(())
    }

    fn compare_results(&mut self, outputs: &[Vec<Output>; 2]) -> Result<(), Gap> {
        let end = self.sides[1].walk.at;
        let guards = self.sides.each_ref().map(|side| side.walk.guard());
        require_equal(guards, "the lanes that end", end)?;
        let guard = guards[0];
        let mut last = |place: Place| {
            self.on_both(|side, terms, _| {
                let value = side.walk.read(terms, place.whole());
                Ok(terms.seen_by(value, guard))
            })
        };
        let alive = last(Place::ALIVE)?;
        let global = last(Place::GLOBAL_MEMORY)?;
        let local = last(Place::LOCAL_MEMORY)?;
        self.require_refined(alive, guard, "the lanes that are discarded")?;
        self.require_refined(global, guard, "the accesses to memory")?;
        self.require_refined(local, guard, "the accesses to local memory")?;

        let terms = &mut self.terms;
        let initial = State::at_entry(terms);
        let mut has_results = alive[0] != Term::TRUE
            || global[0] != initial.read(terms, Place::GLOBAL_MEMORY.whole());
        let alive = terms.holds(alive[0]);
        let kept = terms.and(guard, alive);
        for own in &outputs[0] {
            has_results |= self.compare_output(own, &outputs[1], kept)?;
        }
        let is_new = |own: &&Output| outputs[0].iter().all(|other| other.name != own.name);
        if let Some(new) = outputs[1].iter().find(is_new) {
            return Err(Gap::state(format!("only B has {}", new.name)));
        }
        let knows_outputs = self.sides.iter().all(|side| side.core.knows_its_outputs());
        if !has_results && !knows_outputs {
            let reason = "A stores nothing, and writes no output that is declared";
            return Err(Gap::new(Obstacle::NoResults, reason));
        }
        Ok(())
    }

    /// Returns whether A gives anything but what nothing wrote.
    fn compare_output(&mut self, own: &Output, others: &[Output], kept: Term) -> Result<bool, Gap> {
        let name = &own.name;
        let value = self.terms.seen_by(own.value, kept);
        if value == Term::UNDEFINED || kept == Term::FALSE {
            return Ok(false);
        }
        let Some(other) = others.iter().find(|other| other.name == *name) else {
            return Err(Gap::state(format!("only A has {name}")));
        };
        if own.is_half != other.is_half {
            return Err(Gap::state(format!("{name} has another width")));
        }
        let found = self.terms.seen_by(other.value, kept);
        self.require_refined([value, found], kept, name)?;
        Ok(true)
    }

    fn require_refined(&mut self, pair: [Term; 2], guard: Term, what: &str) -> Result<(), Gap> {
        if self.refinement.holds(&mut self.terms, pair, guard) {
            return Ok(());
        }
        require_equal(pair, what, self.sides[1].walk.at)
    }
}

fn innermost<C>(sides: &[Side<C>; 2]) -> [&Iteration; 2] {
    sides.each_ref().map(|side| {
        let iteration = side.walk.iterations.last();
        iteration.expect("an iteration has begun")
    })
}
