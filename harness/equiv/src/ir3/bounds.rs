//! The numbers that an index can hold, as far as its own arithmetic shows.

use std::ops::RangeInclusive;

use shadersim::ir3::semantics::arithmetic::{Function, Resize};
use shadersim::ir3::semantics::source::Widening;

use crate::term::{Op, Term, Terms};

/// How many terms one question may look at.
const MOST_STEPS: usize = 256;

/// The least and the greatest value of 32 bits that are read with their sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Bounds {
    least: i64,
    greatest: i64,
}

impl Bounds {
    const ANY: Self = Self::signed(32);
    const UNSIGNED_HALF: Self = Self::new(0, 0xffff);

    const fn new(least: i64, greatest: i64) -> Self {
        Self { least, greatest }
    }

    const fn signed(bits: u32) -> Self {
        Self::new(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
    }

    fn lies_in(self, other: Self) -> bool {
        other.least <= self.least && self.greatest <= other.greatest
    }

    /// For a value that wraps round into these.
    fn wrapped_into(self, all: Self) -> Self {
        if self.lies_in(all) { self } else { all }
    }

    fn single(self) -> Option<i64> {
        (self.least == self.greatest).then_some(self.least)
    }

    fn union(self, other: Self) -> Self {
        Self::new(
            self.least.min(other.least),
            self.greatest.max(other.greatest),
        )
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.least + other.least, self.greatest + other.greatest)
    }

    fn times(self, other: Self) -> Self {
        let by = |factor: i64| {
            let ends = [self.least * factor, self.greatest * factor];
            Self::new(ends[0].min(ends[1]), ends[0].max(ends[1]))
        };
        by(other.least).union(by(other.greatest))
    }
}

/// Those of a value that is read as 32 bits with a sign.
pub fn of_word(terms: &Terms, value: Term) -> RangeInclusive<i64> {
    let bounds = Analysis::new(terms).word(value);
    bounds.least..=bounds.greatest
}

/// Those of a half that is read with its sign.
pub fn of_half(terms: &Terms, value: Term) -> RangeInclusive<i64> {
    let bounds = Analysis::new(terms).signed_half(value);
    bounds.least..=bounds.greatest
}

struct Analysis<'a> {
    terms: &'a Terms,
    steps_left: usize,
}

impl<'a> Analysis<'a> {
    fn new(terms: &'a Terms) -> Self {
        Self {
            terms,
            steps_left: MOST_STEPS,
        }
    }

    /// Of the low 16 bits of a value.
    fn signed_half(&mut self, value: Term) -> Bounds {
        let terms = self.terms;
        if let Some(bits) = terms.number(value) {
            let number = i64::from(bits as i16);
            return Bounds::new(number, number);
        }
        match (terms.op(value), terms.arguments(value)) {
            (Op::Low, &[whole]) => self.word(whole),
            (Op::Choice, &[_, a, b]) => self.signed_half(a).union(self.signed_half(b)),
            _ => self.word(value),
        }
        .wrapped_into(Bounds::signed(16))
    }

    fn word(&mut self, value: Term) -> Bounds {
        let terms = self.terms;
        let all = if terms.facts(value).is_half {
            Bounds::UNSIGNED_HALF
        } else {
            Bounds::ANY
        };
        let Some(steps_left) = self.steps_left.checked_sub(1) else {
            return all;
        };
        self.steps_left = steps_left;
        let bounds = match (terms.op(value), terms.arguments(value)) {
            (Op::Bits(bits), _) => {
                Bounds::new(bits.cast_signed().into(), bits.cast_signed().into())
            }
            (Op::Choice, &[_, a, b]) => self.word(a).union(self.word(b)),
            (Op::Low | Op::Sealed | Op::Shared | Op::Left(_), &[a]) | (Op::First, &[_, a]) => {
                self.word(a)
            }
            (Op::Resize(Resize::SignExtend), &[a]) => self.signed_half(a),
            (Op::Read(how), &[a]) if how.widening == Widening::Sign && !how.has_modifier() => {
                self.signed_half(a)
            }
            (Op::Alu { function, bits }, arguments) => {
                let mut known = [Bounds::ANY; 3];
                for (bounds, &argument) in known.iter_mut().zip(arguments) {
                    *bounds = self.word(argument);
                }
                of_function(function, bits, known).unwrap_or(all)
            }
            _ => all,
        };
        bounds.wrapped_into(all)
    }
}

/// The result may lie outside 32 bits, where the true one wraps round.
fn of_function(function: Function, bits: u8, sources: [Bounds; 3]) -> Option<Bounds> {
    use Function::*;
    let [a, b, c] = sources;
    let natural = |it: Bounds| (it.least >= 0).then_some(it);
    let count = |it: Bounds| it.single().map(|count| count & i64::from(bits - 1));
    let product = |factors: Bounds| (a.lies_in(factors) && b.lies_in(factors)).then(|| a.times(b));
    let unsigned_24 = Bounds::new(0, 0xff_ffff);
    // What is no greater than either of two unsigned numbers.
    let below = |a: Bounds, b: Bounds| {
        let limits = [a, b].into_iter().filter_map(natural);
        Some(Bounds::new(0, limits.map(|it| it.greatest).min()?))
    };
    let either =
        |a: Bounds, b: Bounds| Some(Bounds::new(0, natural(a)?.plus(natural(b)?).greatest));
    let shifted_left = |value: Bounds, count: i64| value.times(Bounds::new(1 << count, 1 << count));
    let shifted_right = |value: Bounds, count: i64| match natural(value) {
        Some(_) => Some(Bounds::new(value.least >> count, value.greatest >> count)),
        None => (count > 0).then(|| Bounds::new(0, i64::from(u32::MAX) >> count)),
    };
    match function {
        Add => Some(a.plus(b)),
        Sub => Some(a.plus(Bounds::new(-b.greatest, -b.least))),
        Sad => Some(a.plus(b).plus(c)),
        MinS => Some(Bounds::new(
            a.least.min(b.least),
            a.greatest.min(b.greatest),
        )),
        MaxS => Some(Bounds::new(
            a.least.max(b.least),
            a.greatest.max(b.greatest),
        )),
        And | MinU => below(a, b),
        MaxU => Some(natural(a)?.union(natural(b)?)),
        Or => either(a, b),
        Andg => either(below(a, b)?, c),
        Shlg => either(shifted_left(b, count(a)?), c),
        Shrg => either(shifted_right(b, count(a)?)?, c),
        Shl => Some(shifted_left(a, count(b)?)),
        Shr => shifted_right(a, count(b)?),
        Ashr => Some(Bounds::new(a.least >> count(b)?, a.greatest >> count(b)?)),
        Shrm | Shlm => below(Bounds::ANY, c),
        MulU24 => product(unsigned_24),
        MulS24 => product(Bounds::signed(24)),
        MullU => product(Bounds::UNSIGNED_HALF),
        MadU24 => Some(product(unsigned_24)?.plus(c)),
        MadS24 => Some(product(Bounds::signed(24))?.plus(c)),
        MadshM16 => b.lies_in(Bounds::UNSIGNED_HALF).then_some(c),
        _ => None,
    }
}
