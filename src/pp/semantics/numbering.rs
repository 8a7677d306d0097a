//! The numbers of the operations of one instruction, as an [observer](crate::machine::observer)
//! hears of them. Each unit has a range, with one number for each lane or calculation.

use std::ops::Range;

use super::MOST_CALCULATIONS;

const fn after(previous: Range<usize>, count: usize) -> Range<usize> {
    previous.end..previous.end + count
}

pub const VARYING: Range<usize> = 0..4;
pub const SAMPLER: Range<usize> = after(VARYING, 4);
pub const LOAD: Range<usize> = after(SAMPLER, 4);
pub const MULTIPLIERS: Range<usize> = after(LOAD, MOST_CALCULATIONS);
pub const ADDERS: Range<usize> = after(MULTIPLIERS, MOST_CALCULATIONS);
pub const COMBINER: Range<usize> = after(ADDERS, MOST_CALCULATIONS);
pub const STORE: Range<usize> = after(COMBINER, 4);
/// A branch, or a discard.
pub const BRANCH: Range<usize> = after(STORE, 1);
/// Two colours and a depth.
pub const OUTPUTS: Range<usize> = after(BRANCH, 9);
