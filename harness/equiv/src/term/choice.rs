//! Values that depend on conditions, as decision diagrams.
//!
//! An *atom* is any term but a choice, and holds where it is not zero. Each [`Op::Choice`] tests one
//! atom, and newer atoms stand above older ones. So the same function of the atoms is always the
//! same term, whether a branch, predication or `sel` made it, and whichever side came first.
//!
//! A *condition* is a diagram whose leaves are [`Term::TRUE`] and [`Term::FALSE`]. A *guard* is the
//! condition under which a lane gets to some place.

use std::collections::BTreeSet;

use super::{Arguments, Op, Term, Terms};

/// A value with more paths is sealed before it is used, which keeps the work linear.
const MOST_PATHS: u16 = 32;

/// What has been worked out before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    IfElse([Term; 3]),
    Where([Term; 2]),
    InSomeLane(Term),
}

impl Terms {
    /// The atom that a term tests first, and what it is where that holds and where not.
    pub fn as_choice(&self, term: Term) -> Option<[Term; 3]> {
        (self.facts(term).depth > 0).then(|| self.parts(term, Op::Choice))?
    }

    pub fn top_atom(&self, terms: &[Term]) -> Option<Term> {
        let choices = terms.iter().filter_map(|&term| self.as_choice(term));
        choices.map(|[atom, ..]| atom).max()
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

    /// `atom` is no older than the term's first.
    pub fn branches(&self, term: Term, atom: Term) -> [Term; 2] {
        match self.as_choice(term) {
            Some([own, a, b]) if own == atom => [a, b],
            _ => [term; 2],
        }
    }

    /// `atom` is newer than any in `a` and `b`.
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
        let all = [condition, a, b];
        self.recall(Question::IfElse(all), |terms| {
            let Some(atom) = terms.top_atom(&all) else {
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
        let value = self.sealed(value);
        self.map_leaves(value, &mut |terms, leaf| match terms.number(leaf) {
            Some(0) => Term::FALSE,
            Some(_) => Term::TRUE,
            None => terms.fork(leaf, Term::TRUE, Term::FALSE),
        })
    }

    /// A term that equals `value` where a guard holds. Values that are equal there give the same
    /// one. This is Coudert and Madre's `constrain`.
    pub fn within(&mut self, value: Term, guard: Term) -> Term {
        if self.facts(value).depth == 0 || self.facts(guard).depth == 0 {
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

    fn sealed(&mut self, value: Term) -> Term {
        if self.facts(value).paths <= MOST_PATHS {
            return value;
        }
        self.make(Op::Sealed, &[value])
    }

    /// A value as the lanes of a guard use it.
    pub fn seen_by(&mut self, value: Term, guard: Term) -> Term {
        let value = self.within(value, guard);
        self.sealed(value)
    }

    /// `a` where a condition holds and otherwise `b`, for the lanes of a guard.
    pub fn choose(&mut self, condition: Term, a: Term, b: Term, guard: Term) -> Term {
        if a == b {
            return a;
        }
        let holding = self.and(guard, condition);
        let failing = self.if_else(condition, Term::FALSE, guard);
        let a = self.seen_by(a, holding);
        let b = self.seen_by(b, failing);
        let condition = self.within(condition, guard);
        self.if_else(condition, a, b)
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

    fn rebuild(
        &mut self,
        value: Term,
        new_atom: &mut impl FnMut(&mut Self, Term) -> Term,
        new_leaf: &mut impl FnMut(&mut Self, Term) -> Term,
    ) -> Term {
        self.spend(1);
        let Some([atom, a, b]) = self.as_choice(value).filter(|_| !self.is_spent()) else {
            return new_leaf(self, value);
        };
        let [a, b] = [a, b].map(|branch| self.rebuild(branch, new_atom, new_leaf));
        let atom = new_atom(self, atom);
        let condition = self.fork(atom, Term::TRUE, Term::FALSE);
        self.if_else(condition, a, b)
    }

    /// The same value after a loop that its lanes have left at different iterations.
    pub fn after_leaving(&mut self, value: Term, serial: u32) -> Term {
        let leave = |terms: &mut Self, part: Term| {
            let facts = terms.facts(part);
            if facts.is_uniform && facts.varies_with(serial) {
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
