//! Values that depend on conditions, as decision diagrams.
//!
//! An *atom* is any term but a choice, and holds where it is not zero. Each [`Op::Choice`] tests
//! one atom, and older atoms stand above newer ones. So the same function of the atoms is always
//! the same term, whether a branch, predication or `sel` made it, and whichever side came first.
//!
//! A *condition* is a diagram whose leaves are [`Term::TRUE`] and [`Term::FALSE`]. A *guard* is the
//! condition under which a lane gets to some place.
//!
//! One diagram for all the branches of a program would grow exponentially. So a choice is *sealed*
//! before it takes part in another branch or `sel`, and is a leaf from then on. It is not sealed
//! between two joins, since one side may have a single join where the other has several. Small
//! tables of numbers stay open, so that flags can be followed.

use std::collections::BTreeSet;

use super::{Arguments, Op, Term, Terms};

/// The most paths of a table that stays open.
const MOST_TABLE_PATHS: u16 = 16;
/// The most paths of a choice that is taken apart path by path.
const MOST_PATHS: u16 = 64;

/// What has been worked out before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    IfElse([Term; 3]),
    Where([Term; 2]),
    InSomeLane(Term),
}

/// A condition, with the guards of the lanes in which it holds and in which it fails.
#[derive(Clone, Copy)]
pub struct Ways {
    condition: Term,
    guards: [Term; 2],
}

impl Terms {
    /// The atom that a term tests first, and what it is where that holds and where not.
    pub fn as_choice(&self, term: Term) -> Option<[Term; 3]> {
        (self.facts(term).depth > 0).then(|| self.parts(term, Op::Choice))?
    }

    pub fn top_atom(&self, terms: &[Term]) -> Option<Term> {
        let choices = terms.iter().filter_map(|&term| self.as_choice(term));
        choices.map(|[atom, ..]| atom).min()
    }

    /// All the atoms that a term tests.
    pub fn atoms(&self, term: Term) -> BTreeSet<Term> {
        let mut atoms = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut open = vec![term];
        while let Some(next) = open.pop() {
            if let Some([atom, a, b]) = self.as_choice(next).filter(|_| seen.insert(next)) {
                atoms.insert(atom);
                open.extend([a, b]);
            }
        }
        atoms
    }

    /// What a term is where an atom holds, and where not. It tests no older one.
    pub fn branches(&self, term: Term, atom: Term) -> [Term; 2] {
        match self.as_choice(term) {
            Some([own, a, b]) if own == atom => [a, b],
            _ => [term; 2],
        }
    }

    /// `atom` is older than any in `a` and `b`.
    pub(super) fn fork(&mut self, atom: Term, a: Term, b: Term) -> Term {
        if a == b {
            return a;
        }
        self.make(Op::Choice, &[atom, a, b])
    }

    fn recall(&mut self, question: Question, answer: impl FnOnce(&mut Self) -> Term) -> Term {
        self.spend(1);
        if self.is_spent() {
            return Term::UNDEFINED;
        }
        if let Some(&known) = self.memo.get(&question) {
            return known;
        }
        let answer = answer(self);
        self.memo.insert(question, answer);
        answer
    }

    /// `a` where a condition holds, and otherwise `b`.
    pub fn if_else(&mut self, condition: Term, a: Term, b: Term) -> Term {
        if condition == Term::TRUE || a == b {
            return a;
        }
        if condition == Term::FALSE {
            return b;
        }
        if [a, b] == [Term::TRUE, Term::FALSE] {
            return condition;
        }
        if self.facts(a).depth == 0 && self.facts(b).depth == 0 {
            match self.as_choice(condition) {
                Some([atom, Term::TRUE, Term::FALSE]) => return self.fork(atom, a, b),
                Some([atom, Term::FALSE, Term::TRUE]) => return self.fork(atom, b, a),
                _ => {}
            }
        }
        let all = [condition, a, b];
        self.recall(Question::IfElse(all), |terms| {
            let atom = terms
                .top_atom(&all)
                .filter(|_| terms.facts(condition).depth > 0);
            let Some(atom) = atom else {
                // Only a store that is spent makes such a condition.
                assert!(
                    terms.is_spent(),
                    "a condition has a leaf that is neither true nor false"
                );
                return Term::UNDEFINED;
            };
            let [condition, a, b] = all.map(|term| terms.branches(term, atom));
            let [a, b] = [0, 1].map(|way| terms.if_else(condition[way], a[way], b[way]));
            terms.fork(atom, a, b)
        })
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.if_else(condition, Term::FALSE, Term::TRUE)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.if_else(a, b, Term::FALSE)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.if_else(a, Term::TRUE, b)
    }

    /// The condition that a value is not zero.
    pub fn holds(&mut self, value: Term) -> Term {
        self.map_leaves(value, &mut |terms, leaf| match terms.number(leaf) {
            Some(0) => Term::FALSE,
            Some(_) => Term::TRUE,
            None => terms.fork(leaf, Term::TRUE, Term::FALSE),
        })
    }

    /// A term that equals `value` where a guard holds. Values that are equal there give the same
    /// one. This is Coudert and Madre's `constrain`.
    pub fn within(&mut self, mut value: Term, mut guard: Term) -> Term {
        // Most guards are a plain conjunction, which needs no new term.
        loop {
            let (Some([own, ..]), Some([atom, a, b])) =
                (self.as_choice(value), self.as_choice(guard))
            else {
                return value;
            };
            if own < atom || a != Term::FALSE && b != Term::FALSE {
                break;
            }
            let way = usize::from(a == Term::FALSE);
            value = self.branches(value, atom)[way];
            guard = [a, b][way];
        }
        if self.facts(value).newest_atom < self.top_atom(&[guard]) {
            return value;
        }
        let both = [value, guard];
        self.recall(Question::Where(both), |terms| {
            let Some(atom) = terms.top_atom(&both) else {
                return value;
            };
            let [value, guard] = both.map(|term| terms.branches(term, atom));
            let mut along = |way: usize| terms.within(value[way], guard[way]);
            match guard {
                [Term::FALSE, _] => along(1),
                [_, Term::FALSE] => along(0),
                _ => {
                    let [a, b] = [0, 1].map(along);
                    terms.fork(atom, a, b)
                }
            }
        })
    }

    pub fn is_open(&self, value: Term) -> bool {
        let facts = self.facts(value);
        facts.depth > 0 && !(facts.is_table && facts.paths <= MOST_TABLE_PATHS)
    }

    pub fn sealed(&mut self, value: Term) -> Term {
        if self.is_open(value) {
            self.make(Op::Sealed, &[value])
        } else {
            value
        }
    }

    /// A value as the lanes of a guard compute with it. It is not sealed.
    pub fn seen_by(&mut self, mut value: Term, guard: Term) -> Term {
        loop {
            value = self.within(value, guard);
            match self.parts(value, Op::Sealed) {
                Some([inner]) => value = inner,
                None => return value,
            }
        }
    }

    /// A value as the lanes of a guard keep it. What is sealed stays so.
    pub fn kept_by(&mut self, value: Term, guard: Term) -> Term {
        let value = self.within(value, guard);
        let Some([inner]) = self.parts(value, Op::Sealed) else {
            return value;
        };
        match self.seen_by(inner, guard) {
            seen if seen == inner => value,
            seen => self.sealed(seen),
        }
    }

    /// The two ways of a condition, for the lanes of a guard.
    pub fn ways(&mut self, condition: Term, guard: Term) -> Ways {
        Ways {
            condition: self.within(condition, guard),
            guards: [
                self.and(guard, condition),
                self.if_else(condition, Term::FALSE, guard),
            ],
        }
    }

    /// `a` along the first way, and `b` along the second.
    pub fn choose(&mut self, ways: Ways, a: Term, b: Term) -> Term {
        if a == b {
            return a;
        }
        let a = self.kept_by(a, ways.guards[0]);
        let b = self.kept_by(b, ways.guards[1]);
        self.if_else(ways.condition, a, b)
    }

    /// The same for an instruction that selects.
    pub fn select(&mut self, condition: Term, a: Term, b: Term, guard: Term) -> Term {
        let ways = self.ways(condition, guard);
        let [a, b] = [a, b].map(|value| self.sealed(value));
        self.choose(ways, a, b)
    }

    /// Whether one wave can have lanes in each of two guards.
    pub fn can_coexist(&mut self, one: Term, other: Term) -> bool {
        let [one, other] = [one, other].map(|guard| self.in_some_lane(guard));
        self.and(one, other) != Term::FALSE
    }

    /// What the uniform atoms must be for a guard to hold in some lane.
    fn in_some_lane(&mut self, guard: Term) -> Term {
        let Some([atom, a, b]) = self.as_choice(guard) else {
            return guard;
        };
        self.recall(Question::InSomeLane(guard), |terms| {
            let [a, b] = [a, b].map(|branch| terms.in_some_lane(branch));
            if terms.is_uniform(atom) {
                terms.fork(atom, a, b)
            } else {
                terms.or(a, b)
            }
        })
    }

    /// The same choices between other values.
    pub fn map_leaves(
        &mut self,
        value: Term,
        change: &mut impl FnMut(&mut Self, Term) -> Term,
    ) -> Term {
        self.rebuild(value, &mut |_, atom| atom, change)
    }

    /// The same choices, made by other atoms. `None` if there are too many.
    pub fn with_atoms(
        &mut self,
        value: Term,
        mut change: impl FnMut(Term) -> Term,
    ) -> Option<Term> {
        (self.facts(value).paths <= MOST_PATHS)
            .then(|| self.rebuild(value, &mut |_, atom| change(atom), &mut |_, leaf| leaf))
    }

    fn rebuild(
        &mut self,
        value: Term,
        new_atom: &mut impl FnMut(&mut Self, Term) -> Term,
        new_leaf: &mut impl FnMut(&mut Self, Term) -> Term,
    ) -> Term {
        if self.facts(value).paths > MOST_PATHS {
            let sealed = self.make(Op::Sealed, &[value]);
            return new_leaf(self, sealed);
        }
        let Some([atom, a, b]) = self.as_choice(value) else {
            return new_leaf(self, value);
        };
        let [a, b] = [a, b].map(|branch| self.rebuild(branch, new_atom, new_leaf));
        let atom = new_atom(self, atom);
        let condition = self.fork(atom, Term::TRUE, Term::FALSE);
        self.if_else(condition, a, b)
    }

    /// The same value after a loop that its lanes have left at different iterations. No part of it
    /// that varies is uniform any more, even if it is taken apart later.
    pub fn after_leaving(&mut self, value: Term, serial: u32) -> Term {
        let leave = |terms: &mut Self, part: Term| {
            if terms.facts(part).varies_with(serial) {
                terms.make(Op::Left(serial), &[part])
            } else {
                part
            }
        };
        if !self.facts(value).varies_with(serial) {
            return value;
        }
        self.rebuild(value, &mut { leave }, &mut { leave })
    }

    /// Computes a function of numbers and of choices between numbers, unless an argument is
    /// neither or the result would be large.
    pub fn tabulate(
        &mut self,
        arguments: &[Term],
        function: &mut impl FnMut(&[u32]) -> u32,
    ) -> Option<Term> {
        let mut paths = 1u16;
        for &argument in arguments {
            let facts = Some(self.facts(argument)).filter(|facts| facts.is_table)?;
            paths = paths.saturating_mul(facts.paths);
        }
        if paths > MOST_PATHS {
            return None;
        }
        let Some(atom) = self.top_atom(arguments) else {
            let numbers = arguments.iter().map(|&argument| self.number(argument));
            let numbers: smallvec::SmallVec<[u32; 4]> = numbers.collect::<Option<_>>()?;
            return Some(self.bits(function(&numbers)));
        };
        let mut along = |way: usize| {
            let branches = arguments.iter().map(|&it| self.branches(it, atom)[way]);
            let branches = Arguments::from_iter(branches);
            self.tabulate(&branches, function)
        };
        let a = along(0)?;
        let b = along(1)?;
        Some(self.fork(atom, a, b))
    }
}
