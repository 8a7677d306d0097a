//! Values and masks that have one element for each lane.
//!
//! Loops run over all 128 lanes even in a single wave: a fixed length makes for the shortest SIMD
//! code.

use crate::machine::poison;
use crate::machine::simd::{WORD_LANES, select, with_simd};

/// The lanes of a double wave.
pub const MAX_LANES: usize = 128;

/// A set of lanes, with lane 0 in bit 0.
pub type LaneMask = u128;

/// One 32-bit value for each lane.
pub type Lanes = [u32; MAX_LANES];

/// Every lane.
pub const ALL_LANES: LaneMask = LaneMask::MAX;

/// [`Lanes`], aligned for the widest SIMD loads.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row(pub Lanes);

impl Row {
    pub const ZERO: Row = Row([0; MAX_LANES]);
    pub const POISON: Row = Row([poison::BITS; MAX_LANES]);
}

/// A value of every lane, and the lanes in which it is poison.
#[derive(Clone)]
pub struct Vector {
    pub values: Lanes,
    pub poison: LaneMask,
}

impl Vector {
    pub fn splat(value: u32) -> Self {
        Self {
            values: [value; MAX_LANES],
            poison: 0,
        }
    }

    /// A lane's value, unless it is poison.
    pub fn get(&self, lane: usize) -> Word {
        Word {
            bits: self.values[lane],
            poison: has_lane(self.poison, lane),
        }
    }

    /// Sets a lane that is not poison so far.
    pub fn set(&mut self, lane: usize, word: Word) {
        self.values[lane] = word.bits;
        if word.poison {
            self.poison |= 1 << lane;
        }
    }

    /// Splits `lanes` into groups that agree on this value.
    pub fn groups(&self, mut lanes: LaneMask) -> impl Iterator<Item = (u32, LaneMask)> {
        std::iter::from_fn(move || {
            let value = self.values[lanes_of(lanes).next()?];
            let group = lanes & lanes_holding(&self.values, value);
            lanes &= !group;
            Some((value, group))
        })
    }
}

/// The value of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    pub poison: bool,
}

impl Word {
    pub const POISON: Word = Word {
        bits: poison::BITS,
        poison: true,
    };

    pub fn known(bits: u32) -> Self {
        Self {
            bits,
            poison: false,
        }
    }
}

/// The lanes of a mask, in rising order.
pub fn lanes_of(mut mask: LaneMask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The lowest lane of a mask, or lane 0 if it is empty.
pub fn first_lane(mask: LaneMask) -> usize {
    mask.trailing_zeros() as usize % MAX_LANES
}

/// Whether a lane is in a mask.
pub fn has_lane(mask: LaneMask, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// All lanes if `condition` holds, else none.
pub fn all_if(condition: bool) -> LaneMask {
    if condition { ALL_LANES } else { 0 }
}

/// Lanes `0..count`.
pub fn leading_lanes(count: usize) -> LaneMask {
    if count >= MAX_LANES {
        ALL_LANES
    } else {
        (1 << count) - 1
    }
}

/// The first lane of every quad.
pub const QUAD_LEADERS: LaneMask = ALL_LANES / 0xf;

/// Every lane of each quad that `mask` touches.
pub fn whole_quads(mask: LaneMask) -> LaneMask {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & QUAD_LEADERS) * 0xf
}

with_simd! {
    /// The lanes that hold `wanted`.
    pub fn lanes_holding(values: &Lanes, wanted: u32) -> LaneMask {
        let mut mask = 0;
        for values in values.as_chunks::<WORD_LANES>().0.iter().rev() {
            let mut word = 0u32;
            for (lane, &value) in values.iter().enumerate() {
                word |= if value == wanted { 1 << lane } else { 0 };
            }
            mask = mask << WORD_LANES | LaneMask::from(word);
        }
        mask
    }
}

/// Copies the lanes of `mask`.
pub fn blend(old: &mut Lanes, new: &Lanes, mask: LaneMask) {
    blend_field(old, new, mask, u32::MAX, 0);
}

with_simd! {
    /// Copies the bits `field` of `new << shift`, in the lanes of `mask`.
    pub fn blend_field(old: &mut Lanes, new: &Lanes, mask: LaneMask, field: u32, shift: u32) {
        merge(old, new, mask, |old, new| {
            old & !field | new.wrapping_shl(shift) & field
        });
    }
}

/// Replaces the lanes of `mask` by a function of the old and the new value.
#[inline(always)]
pub fn merge(old: &mut Lanes, new: &Lanes, mask: LaneMask, function: impl Fn(u32, u32) -> u32) {
    let old = old.as_chunks_mut::<WORD_LANES>().0;
    let new = new.as_chunks::<WORD_LANES>().0;
    let words = [
        mask as u32,
        (mask >> 32) as u32,
        (mask >> 64) as u32,
        (mask >> 96) as u32,
    ];
    for index in 0..words.len() {
        old[index] = select(words[index], old[index], new[index], &function);
    }
}

/// Replaces every value by a function of itself.
#[inline(always)]
pub fn update(values: &mut [u32], function: impl Fn(u32) -> u32) {
    for value in values {
        *value = function(*value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quad_is_whole_or_absent() {
        assert_eq!(whole_quads(0b0010_0000_1001 | 1 << 127), 0xf0f | 0xf << 124);
    }

    #[test]
    fn groups_cover_the_lanes_once() {
        let vector = Vector {
            values: std::array::from_fn(|lane| lane as u32 / 100),
            poison: 0,
        };
        let groups: Vec<_> = vector.groups(0b110 | 1 << 127).collect();
        assert_eq!(groups, [(0, 0b110), (1, 1 << 127)]);
    }
}
