//! Sets of *cells*: the half registers, of which a full register is two, and then `a0.x`, `p0` and
//! the consts.

use std::ops::{BitOrAssign, Range};

const WORDS: usize = 7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells([u64; WORDS]);

/// The word and the bits of one cell, or of two from an even one.
#[inline]
fn locate(cells: Range<usize>) -> (usize, u64) {
    (
        cells.start / 64,
        ((1 << cells.len()) - 1) << (cells.start % 64),
    )
}

impl Cells {
    #[inline]
    pub fn insert(&mut self, cells: Range<usize>) {
        let (word, bits) = locate(cells);
        self.0[word] |= bits;
    }

    #[inline]
    pub fn remove(&mut self, cells: Range<usize>) {
        let (word, bits) = locate(cells);
        self.0[word] &= !bits;
    }

    #[inline]
    pub fn overlaps(&self, cells: Range<usize>) -> bool {
        let (word, bits) = locate(cells);
        self.0[word] & bits != 0
    }
}

impl BitOrAssign<&Self> for Cells {
    #[inline]
    fn bitor_assign(&mut self, other: &Self) {
        for word in 0..WORDS {
            self.0[word] |= other.0[word];
        }
    }
}
