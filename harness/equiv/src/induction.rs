//! What is equal at the head of two loops that run side by side.
//!
//! # The model
//!
//! A [`Hypothesis`] starts as strong as it can be: no place changes from one iteration to the next.
//! Both bodies are walked under it, and whatever they refute is given up:
//!
//! - A place that has changed becomes a *variable*. Variables that had the same value and get the
//!   same value form a *class*, whichever side they are on, and share one term.
//! - A class whose variables get different values splits.
//! - A class that gets a value that is not uniform is no longer taken to be uniform.
//!
//! A walk that refutes nothing is the step of an induction, and the terms at entry are its base.
//! Only that last walk matters to the proof. The others just find what to try.

use rustc_hash::{FxHashMap, FxHashSet};
use shadersim::ir3::semantics::cell::Part;

use crate::state::{Place, Slot, State};
use crate::term::{Op, Term, Terms};
use crate::walk::Group;

/// How a class came to be, which tells where two sides have parted.
#[derive(Clone, Copy)]
pub struct Class {
    /// The class that it split from.
    pub parent: Option<u32>,
    /// The value that set it apart.
    pub next_value: Term,
    is_uniform: bool,
}

#[derive(Clone, Copy)]
struct Variable {
    side: usize,
    slot: Slot,
    class: Option<u32>,
}

/// A variable, with its values before and after one iteration.
struct Step {
    variable: Variable,
    entry: Term,
    head: Term,
    next: Term,
}

/// One side's walk of one iteration.
pub struct Round<'a> {
    pub entry: &'a Group,
    pub head: &'a State,
    pub again: &'a Group,
}

#[derive(Default)]
pub struct Hypothesis {
    variables: Vec<Variable>,
    /// The places, with their side, that vary half by half.
    split: FxHashSet<(usize, Place)>,
    /// Each variable's term, and its value after the last round.
    pub next_values: Vec<(Term, Term)>,
}

impl Hypothesis {
    /// Whether it still says that nothing changes.
    pub fn is_untried(&self) -> bool {
        self.variables.is_empty()
    }

    /// The state at the head of one side's loop, in any iteration.
    pub fn assume(
        &self,
        terms: &mut Terms,
        classes: &[Class],
        serial: u32,
        side: usize,
        entry: &Group,
    ) -> State {
        let mut state = entry.state.clone();
        for variable in self.variables.iter().filter(|it| it.side == side) {
            let class = variable.class.unwrap_or_default();
            let op = Op::Carried {
                serial,
                class,
                half: variable.slot.part != Part::Full,
                uniform: classes[class as usize].is_uniform,
            };
            let first = value_in(terms, &entry.state, variable.slot, entry.guard);
            let value = terms.make(op, &[first]);
            state.write(terms, variable.slot, value);
        }
        state
    }

    /// Gives up what a round has refuted. Returns whether it has refuted nothing.
    ///
    /// In a ragged loop the lanes at the head are in different iterations.
    pub fn survives(
        &mut self,
        terms: &mut Terms,
        classes: &mut Vec<Class>,
        rounds: &[Round<'_>; 2],
        is_ragged: bool,
    ) -> bool {
        if self.splits_a_variable(rounds) {
            self.variables.clear();
            return false;
        }
        let steps = self.steps(terms, rounds);

        // The variables that still agree, and into how many such sets each term has fallen.
        let mut sets: Vec<Vec<&Step>> = Vec::new();
        let mut places = FxHashMap::default();
        let mut fragments = FxHashMap::<Term, usize>::default();
        for step in &steps {
            let is_half = step.variable.slot.part != Part::Full;
            let place = *places
                .entry((step.head, step.next, is_half))
                .or_insert_with(|| {
                    *fragments.entry(step.head).or_default() += 1;
                    sets.push(Vec::new());
                    sets.len() - 1
                });
            sets[place].push(step);
        }

        let mut holds = true;
        self.variables.clear();
        self.next_values.clear();
        for set in sets {
            let first = set[0];
            self.next_values.push((first.head, first.next));
            let old = first.variable.class;
            let was_uniform = old.is_none_or(|class| classes[class as usize].is_uniform);
            let is_shared = set.iter().any(|it| it.variable.slot.place.is_of_wave());
            let stays_uniform = terms.is_uniform(first.entry) && terms.is_uniform(first.next);
            let is_uniform = was_uniform && !is_ragged && (is_shared || stays_uniform);
            let mut class = old;
            if old.is_none() || fragments[&first.head] > 1 || is_uniform != was_uniform {
                holds = false;
                class = Some(classes.len() as u32);
                classes.push(Class {
                    parent: old,
                    next_value: first.next,
                    is_uniform,
                });
            }
            let members = set.iter().map(|step| step.variable);
            self.variables
                .extend(members.map(|variable| Variable { class, ..variable }));
        }
        holds
    }

    /// Whether a place that was taken as a whole has turned out to hold halves.
    fn splits_a_variable(&mut self, rounds: &[Round<'_>; 2]) -> bool {
        let known = self.split.len();
        for Variable { side, slot, .. } in &self.variables {
            let Round { entry, again, .. } = rounds[*side];
            let is_split = entry.state.is_split(slot.place) || again.state.is_split(slot.place);
            if slot.part == Part::Full && is_split {
                self.split.insert((*side, slot.place));
            }
        }
        self.split.len() > known
    }

    /// Every variable, and every slot that has now shown itself to be one.
    fn steps(&mut self, terms: &mut Terms, rounds: &[Round<'_>; 2]) -> Vec<Step> {
        let mut candidates = self.variables.clone();
        let known = FxHashSet::from_iter(candidates.iter().map(|it| (it.side, it.slot)));
        for (side, round) in rounds.iter().enumerate() {
            for place in round.head.differing_places(terms, &round.again.state) {
                if known.contains(&(side, place.whole())) {
                    continue;
                }
                if round.head.is_split(place) || round.again.state.is_split(place) {
                    self.split.insert((side, place));
                }
                let parts: &[Part] = if self.split.contains(&(side, place)) {
                    &[Part::Low, Part::High]
                } else {
                    &[Part::Full]
                };
                let slots = parts.iter().map(|&part| place.part(part));
                for slot in slots.filter(|&slot| !known.contains(&(side, slot))) {
                    candidates.push(Variable {
                        side,
                        slot,
                        class: None,
                    });
                }
            }
        }

        terms.spend(candidates.len());
        let mut steps = Vec::new();
        for variable in candidates {
            terms.is_for_a = variable.side == 0;
            let Round { entry, head, again } = rounds[variable.side];
            let slot = variable.slot;
            let next = value_in(terms, &again.state, slot, again.guard);
            if variable.class.is_some() || next != value_in(terms, head, slot, again.guard) {
                steps.push(Step {
                    variable,
                    entry: value_in(terms, &entry.state, slot, entry.guard),
                    head: value_in(terms, head, slot, entry.guard),
                    next,
                });
            }
        }
        steps
    }
}

fn value_in(terms: &mut Terms, state: &State, slot: Slot, guard: Term) -> Term {
    let value = state.read(terms, slot);
    terms.seen_by(value, guard)
}
