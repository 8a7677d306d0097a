//! Shows that B's term does for A's, where the two are not the same.
//!
//! A compiler leaves a stale value in a register on the paths on which the source has given it
//! none. So two right binaries can differ in terms that never matter. There are two kinds:
//!
//! - A has a value that nothing wrote. Then anything will do in B.
//! - The values differ only on paths on which a later choice does not take them.
//!
//! Both terms are taken apart in step, with a guard that collects the choices on the way. The
//! variables of a loop are paired by induction: a pair that is being examined is taken to hold. An
//! atom that only B tests must do for one that only A tests.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Op, Term, Terms};

/// How many pairs one proof may examine.
const MOST_PAIRS: usize = 200_000;

#[derive(Default)]
pub struct Refinement {
    /// For each variable of a loop that is proved, its value after one more iteration.
    pub next_values: FxHashMap<Term, Term>,
    /// Whether each pair that has been examined holds with no guard.
    unguarded: FxHashMap<[Term; 2], bool>,
    /// A's term, B's term and a guard: all that holds, unless `holds` has failed.
    seen: FxHashSet<[Term; 3]>,
}

impl Refinement {
    /// After a failure nothing more may be asked.
    pub fn holds(&mut self, terms: &mut Terms, pair: [Term; 2], guard: Term) -> bool {
        // The newest pair comes first, so that each is examined once for all the paths to it.
        let mut open = BTreeMap::from([(pair, guard)]);
        while let Some((pair, guard)) = open.pop_last() {
            let [a, b] = pair.map(|term| terms.seen_by(term, guard));
            if guard == Term::FALSE
                || self.holds_unguarded(terms, [a, b])
                || !self.seen.insert([a, b, guard])
            {
                continue;
            }
            let mut needs = Vec::new();
            if self.is_spent() || !self.take_apart(terms, [a, b], guard, &mut needs) {
                return false;
            }
            for [a, b, guard] in needs {
                let all = open.entry([a, b]).or_insert(Term::FALSE);
                *all = terms.or(*all, guard);
            }
        }
        true
    }

    fn is_spent(&self) -> bool {
        self.seen.len() + self.unguarded.len() > MOST_PAIRS
    }

    /// Most pairs need no guard. Then they are examined once, and not once for each path to them.
    ///
    /// Every pair below this one is taken to hold, and each that fails takes along those above it.
    fn holds_unguarded(&mut self, terms: &mut Terms, pair: [Term; 2]) -> bool {
        if is_settled(pair) {
            return true;
        }
        let mut dependents = FxHashMap::<_, Vec<_>>::default();
        let mut failed = Vec::new();
        let mut open = vec![pair];
        while let Some(next) = open.pop() {
            match self.unguarded.get(&next) {
                Some(true) => continue,
                Some(false) => {
                    failed.push(next);
                    continue;
                }
                None => {}
            }
            self.unguarded.insert(next, true);
            let mut needs = Vec::new();
            if self.is_spent() || !self.take_apart(terms, next, Term::TRUE, &mut needs) {
                failed.push(next);
            }
            for [a, b, _] in needs {
                let need = [a, b].map(|term| terms.seen_by(term, Term::TRUE));
                if !is_settled(need) {
                    dependents.entry(need).or_default().push(next);
                    open.push(need);
                }
            }
        }
        while let Some(next) = failed.pop() {
            self.unguarded.insert(next, false);
            failed.extend(dependents.remove(&next).into_iter().flatten());
        }
        self.unguarded[&pair]
    }

    /// Adds what must hold for a pair to. Returns false if nothing would do.
    fn take_apart(
        &self,
        terms: &mut Terms,
        pair: [Term; 2],
        guard: Term,
        open: &mut Vec<[Term; 3]>,
    ) -> bool {
        let atoms = counterparts(terms, pair);
        let of_a = |own: Term| atoms.iter().find(|it| it[1] == own).map_or(own, |it| it[0]);
        if !atoms.is_empty()
            && let Some(renamed) = terms.with_atoms(pair[1], of_a)
        {
            open.push([pair[0], renamed, guard]);
            open.extend(atoms.iter().map(|&[a, b]| [a, b, guard]));
            return true;
        }
        if let Some(atom) = terms.top_atom(&pair) {
            let [a, b] = pair.map(|term| terms.branches(term, atom));
            let holds = terms.holds(atom);
            open.push([a[0], b[0], terms.and(holds, guard)]);
            open.push([a[1], b[1], terms.if_else(holds, Term::FALSE, guard)]);
            return true;
        }
        let [a, mut b] = pair.map(|term| terms.arguments(term).to_vec());
        match pair.map(|term| terms.op(term)) {
            [
                Op::Carried { serial, half, .. },
                Op::Carried {
                    serial: other,
                    half: other_half,
                    ..
                },
            ] if (serial, half) == (other, other_half) => {
                let [Some(&next_a), Some(&next_b)] = pair.map(|it| self.next_values.get(&it))
                else {
                    return false;
                };
                // The guard is about the last iteration alone.
                open.push([a[0], b[0], Term::TRUE]);
                open.push([next_a, next_b, Term::TRUE]);
                true
            }
            [op, other] if op == other && a.len() == b.len() && !a.is_empty() => {
                if op.commutes() && terms.are_crossed(&a, &b) {
                    b.swap(0, 1);
                }
                // The guard says nothing of other lanes.
                let guard = if op.stays_in_its_lane() {
                    guard
                } else {
                    Term::TRUE
                };
                open.extend(a.into_iter().zip(b).map(|(a, b)| [a, b, guard]));
                true
            }
            _ => false,
        }
    }
}

fn is_settled(pair: [Term; 2]) -> bool {
    pair[0] == pair[1] || pair[0] == Term::UNDEFINED
}

/// Each atom that only B has, with the most similar of those that only A's choices test here.
fn counterparts(terms: &Terms, pair: [Term; 2]) -> Vec<[Term; 2]> {
    if pair.iter().any(|&term| terms.as_choice(term).is_none()) {
        return Vec::new();
    }
    let [a, b] = pair.map(|term| terms.atoms(term));
    let mut free = Vec::from_iter(a.difference(&b).copied());
    let mut pairs = Vec::new();
    for &own in b.iter().filter(|&&it| !terms.facts(it).is_known_to_a) {
        let strangers = |other: Term| {
            let arguments = terms.arguments(other).iter();
            arguments
                .filter(|it| !terms.arguments(own).contains(it))
                .count()
        };
        let alike = (0..free.len()).filter(|&place| terms.op(free[place]) == terms.op(own));
        if let Some(place) = alike.min_by_key(|&place| strangers(free[place])) {
            pairs.push([free.remove(place), own]);
        }
    }
    pairs
}
