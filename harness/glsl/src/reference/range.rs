//! The values that one word of a result may have.

use std::fmt;

/// The values that one word of a result may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Exactly these bits: an integer, or a word of a buffer that no float operation has touched.
    Bits(u32),
    /// A float between these, both included. Zero may have either sign.
    Float {
        /// The least.
        low: f32,
        /// The greatest.
        high: f32,
    },
    /// Anything: the value is undefined, or depends on something that the ranges could not decide.
    Any,
}

impl Range {
    /// Whether a word with these bits is allowed.
    pub fn contains(self, bits: u32) -> bool {
        match self {
            Self::Bits(expected) => bits == expected,
            Self::Float { low, high } => (low..=high).contains(&f32::from_bits(bits)),
            Self::Any => true,
        }
    }

    /// The distance from its least value to its greatest.
    pub fn width(self) -> f32 {
        match self {
            Self::Bits(_) => 0.0,
            Self::Float { low, high } if low == high => 0.0,
            Self::Float { low, high } => high - low,
            Self::Any => f32::INFINITY,
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bits(bits) => write!(f, "{bits:#010x}"),
            Self::Float { low, high } if low == high => write!(f, "{low:?}"),
            Self::Float { low, high } => write!(f, "{low:?}..{high:?}"),
            Self::Any => f.write_str("any"),
        }
    }
}
