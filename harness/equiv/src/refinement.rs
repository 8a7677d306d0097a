//! Shows that B's term does for A's, where the two are not the same.
//!
//! A compiler leaves a stale value in a register on the paths on which the source has given it
//! none. So two right binaries can differ in terms that never matter. There are two kinds:
//!
//! - A has a value that nothing wrote. Then anything will do in B.
//! - The values differ only on paths on which a later choice does not take them.
//!
//! Both terms are taken apart in step, with a guard that collects the choices on the way. The
//! variables of a loop are paired by induction: a pair that is being examined is taken to hold.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Op, Term, Terms};

/// How many pairs one proof may examine.
const MOST_PAIRS: usize = 200_000;

#[derive(Default)]
pub struct Refinement {
    /// For each variable of a loop that is proved, its value after one more iteration.
    pub next_values: FxHashMap<Term, Term>,
    /// A's term, B's term and a guard: all that holds, unless `holds` has failed.
    seen: FxHashSet<[Term; 3]>,
}

impl Refinement {
    /// After a failure nothing more may be asked.
    pub fn holds(&mut self, terms: &mut Terms, pair: [Term; 2], guard: Term) -> bool {
        let mut open = vec![[pair[0], pair[1], guard]];
        while let Some([a, b, guard]) = open.pop() {
            let [a, b] = [a, b].map(|term| terms.seen_by(term, guard));
            if a == b || a == Term::UNDEFINED || guard == Term::FALSE {
                continue;
            }
            if !self.seen.insert([a, b, guard]) {
                continue;
            }
            if self.seen.len() > MOST_PAIRS || !self.take_apart(terms, [a, b], guard, &mut open) {
                return false;
            }
        }
        true
    }

    /// Adds what must hold for a pair to. Returns false if nothing would do.
    fn take_apart(
        &self,
        terms: &mut Terms,
        pair: [Term; 2],
        guard: Term,
        open: &mut Vec<[Term; 3]>,
    ) -> bool {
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
