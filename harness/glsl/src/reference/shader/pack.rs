//! The lanes of several invocations, field by field, so that a loop over them becomes SIMD.

use crate::reference::number::{Lane, Real};

/// The invocations in a pack.
pub const PACKED: usize = 8;

/// The top bits of [`Packed::rest`] say which kind of lane it is.
const KIND_SHIFT: u32 = Real::REST_BITS;
const UNDEFINED: u64 = 0;
const UNDECIDED: u64 = 1;
const BITS: u64 = 2;
const REAL: u64 = 3;

/// A [`Lane`] as three plain words.
#[derive(Clone, Copy)]
pub struct Packed {
    low: f64,
    high: f64,
    rest: u64,
}

impl Packed {
    pub const UNDEFINED: Self = Self::of_kind(UNDEFINED, 0);

    #[inline(always)]
    const fn of_kind(kind: u64, bits: u32) -> Self {
        Self {
            low: 0.0,
            high: 0.0,
            rest: kind << KIND_SHIFT | bits as u64,
        }
    }

    #[inline(always)]
    fn kind(self) -> u64 {
        self.rest >> KIND_SHIFT
    }

    /// Whether it is a [`Lane::Real`].
    #[inline(always)]
    pub fn is_real(self) -> bool {
        self.kind() == REAL
    }

    /// It means something only if it [is one](Self::is_real).
    #[inline(always)]
    pub fn real(self) -> Real {
        Real::from_words(self.low, self.high, self.rest)
    }

    #[inline(always)]
    pub fn lane(self) -> Lane {
        match self.kind() {
            REAL => Lane::Real(self.real()),
            BITS => Lane::Bits(self.rest as u32),
            UNDECIDED => Lane::Undecided,
            _ => Lane::Undefined,
        }
    }
}

impl From<Lane> for Packed {
    #[inline(always)]
    fn from(lane: Lane) -> Self {
        match lane {
            Lane::Undefined => Self::UNDEFINED,
            Lane::Undecided => Self::of_kind(UNDECIDED, 0),
            Lane::Bits(bits) => Self::of_kind(BITS, bits),
            Lane::Real(real) => Some(real).into(),
        }
    }
}

impl From<Option<Real>> for Packed {
    #[inline(always)]
    fn from(real: Option<Real>) -> Self {
        match real {
            Some(real) => Self {
                low: real.low,
                high: real.high,
                rest: REAL << KIND_SHIFT | real.rest(),
            },
            None => Self::UNDEFINED,
        }
    }
}

impl From<Option<bool>> for Packed {
    #[inline(always)]
    fn from(truth: Option<bool>) -> Self {
        match truth {
            Some(truth) => Self::of_kind(BITS, truth.into()),
            None => Self::of_kind(UNDECIDED, 0),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Pack {
    low: [f64; PACKED],
    high: [f64; PACKED],
    rest: [u64; PACKED],
}

impl Pack {
    pub const UNDEFINED: Self = Self::splat(Packed::UNDEFINED);

    #[inline(always)]
    pub const fn splat(lane: Packed) -> Self {
        Self {
            low: [lane.low; PACKED],
            high: [lane.high; PACKED],
            rest: [lane.rest; PACKED],
        }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Packed {
        Packed {
            low: self.low[index],
            high: self.high[index],
            rest: self.rest[index],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, lane: Packed) {
        self.low[index] = lane.low;
        self.high[index] = lane.high;
        self.rest[index] = lane.rest;
    }

    /// Takes the lanes of another pack for which `chosen` has a bit.
    #[inline(always)]
    pub fn blend(&mut self, other: &Self, chosen: u8) {
        if chosen == u8::MAX {
            *self = *other;
            return;
        }
        for index in (0..PACKED).filter(|index| chosen >> index & 1 != 0) {
            self.set(index, other.get(index));
        }
    }

    #[inline(always)]
    pub fn has_bits(&self) -> bool {
        let mut has_bits = false;
        for index in 0..PACKED {
            has_bits |= self.get(index).kind() == BITS;
        }
        has_bits
    }

    /// Turns exact bits into what [`Lane::real`] makes of them.
    #[inline(always)]
    pub fn take_bits_as_floats(&mut self) {
        for index in 0..PACKED {
            let lane = self.get(index);
            let float = Real::from_f32(f32::from_bits(lane.rest as u32));
            self.set(
                index,
                if lane.kind() == BITS {
                    float.into()
                } else {
                    lane
                },
            );
        }
    }
}
