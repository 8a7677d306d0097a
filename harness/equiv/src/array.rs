//! Storage that is reached through an index.
//!
//! Machine code does not say where an array ends. So an access stands for every element that its
//! index can reach, and where the index has no known bounds, for all the storage that there is.

use std::ops::RangeInclusive;

use crate::term::{Op, Term, Terms};

impl Terms {
    /// The element that an index picks. `elements` are those for the indices from `first` on.
    pub fn element(&mut self, index: Term, first: i64, elements: &[Term]) -> Term {
        let mut arguments = vec![index, self.bits(first as u32)];
        arguments.extend(elements);
        self.make(Op::Element, &arguments)
    }

    /// What the element for the index `own` holds after a write through `index`.
    pub fn replaced(&mut self, index: Term, own: i64, new: Term, old: Term) -> Term {
        let own = self.bits(own as u32);
        self.make(Op::Replaced, &[index, own, new, old])
    }
}

/// The numbers that are in both.
pub fn common(one: &RangeInclusive<i64>, other: &RangeInclusive<i64>) -> RangeInclusive<i64> {
    *one.start().max(other.start())..=*one.end().min(other.end())
}
