//! One lane of a value across a wave, and sets of a wave's invocations.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::pack::{PACKED, Pack};
use crate::reference::number::Lane;

/// The lanes of a value. Those beyond its type's are undefined.
pub type Vector = [Column; 4];

/// One lane for each invocation. Copies share their storage, so moves and swizzles cost nothing per
/// invocation.
#[derive(Clone, Debug)]
pub enum Column {
    /// The same for all, and so computed once.
    Same(Lane),
    Each(Rc<[Pack]>),
}

impl Default for Column {
    fn default() -> Self {
        Self::Same(Lane::Undefined)
    }
}

impl Column {
    /// One that has a lane for each invocation, all of them undefined.
    #[inline]
    pub fn undefined(width: usize) -> Self {
        Self::Each(std::iter::repeat_n(Pack::UNDEFINED, width.div_ceil(PACKED)).collect())
    }

    #[inline]
    pub fn from_fn(width: usize, mut lane: impl FnMut(usize) -> Lane) -> Self {
        if width == 1 {
            return Self::Same(lane(0));
        }
        let mut column = Self::undefined(width);
        let packs = column.packs_mut(width);
        for index in 0..width {
            packs[index / PACKED].set(index % PACKED, lane(index).into());
        }
        column
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Lane {
        match self {
            Self::Same(lane) => *lane,
            Self::Each(packs) => packs[index / PACKED].get(index % PACKED).lane(),
        }
    }

    #[inline]
    pub fn set(&mut self, width: usize, index: usize, lane: Lane) {
        self.packs_mut(width)[index / PACKED].set(index % PACKED, lane.into());
    }

    /// Takes the lanes of another column for some invocations.
    pub fn assign(&mut self, other: &Self, invocations: &Mask) {
        for (number, pack) in self.packs_mut(invocations.width).iter_mut().enumerate() {
            let chosen = invocations.of_pack(number);
            match other {
                _ if chosen == 0 => {}
                Self::Same(lane) => pack.blend(&Pack::splat((*lane).into()), chosen),
                Self::Each(packs) => pack.blend(&packs[number], chosen),
            }
        }
    }

    #[inline]
    pub fn packs_mut(&mut self, width: usize) -> &mut [Pack] {
        if let Self::Same(lane) = *self {
            let packs = std::iter::repeat_n(Pack::splat(lane.into()), width.div_ceil(PACKED));
            *self = Self::Each(packs.collect());
        }
        match self {
            Self::Each(packs) => Rc::make_mut(packs),
            Self::Same(_) => &mut [],
        }
    }

    /// Applies an operation for each active invocation.
    #[inline]
    pub fn map<const N: usize>(
        operands: [&Self; N],
        active: &Mask,
        operation: impl Fn([Lane; N]) -> Lane,
    ) -> Self {
        let is_same = operands
            .iter()
            .all(|operand| matches!(operand, Self::Same(_)));
        let mut result = if is_same {
            Self::default()
        } else {
            Self::undefined(active.width)
        };
        let packs = if is_same {
            &mut []
        } else {
            result.packs_mut(active.width)
        };
        // One call for both kinds, since each is a copy of the operation.
        for index in 0..active.width {
            if is_same || active.contains(index) {
                let mut lanes = [Lane::Undefined; N];
                for (lane, operand) in lanes.iter_mut().zip(operands) {
                    *lane = operand.get(index);
                }
                let lane = operation(lanes);
                if is_same {
                    return Self::Same(lane);
                }
                packs[index / PACKED].set(index % PACKED, lane.into());
            }
        }
        result
    }
}

/// A set of a wave's invocations.
#[derive(Clone, Debug)]
pub struct Mask {
    words: SmallVec<[u64; 4]>,
    width: usize,
}

impl Mask {
    pub fn empty(width: usize) -> Self {
        Self {
            words: smallvec![0; width.div_ceil(64)],
            width,
        }
    }

    pub fn full(width: usize) -> Self {
        let word = |start: usize| u64::MAX >> (start + 64).saturating_sub(width);
        Self {
            words: (0..width).step_by(64).map(word).collect(),
            width,
        }
    }

    /// The number of the wave's invocations.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// A bit for each invocation of one pack.
    #[inline]
    pub fn of_pack(&self, number: usize) -> u8 {
        let first = number * PACKED;
        (self.words[first / 64] >> (first % 64)) as u8
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn count(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.words[index / 64] >> (index % 64) & 1 != 0
    }

    pub fn insert(&mut self, index: usize) {
        self.words[index / 64] |= 1 << (index % 64);
    }

    pub fn remove(&mut self, index: usize) {
        self.words[index / 64] &= !(1 << (index % 64));
    }

    /// Moves all of `other` into this one.
    pub fn absorb(&mut self, other: &mut Self) {
        for (own, other) in self.words.iter_mut().zip(&mut other.words) {
            *own |= std::mem::take(other);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..self.width).filter(|&index| self.contains(index))
    }
}
