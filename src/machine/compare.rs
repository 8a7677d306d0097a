//! The comparisons of depth tests, stencil tests and shadow samplers.

/// A comparison of a new value (on the left) with a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Compare {
    /// From the low three bits: pass if less, if equal, if greater. Both GPU families number them
    /// so.
    pub fn from_bits(bits: u32) -> Self {
        use Compare::*;
        [
            Never,
            Less,
            Equal,
            LessEqual,
            Greater,
            NotEqual,
            GreaterEqual,
            Always,
        ][bits as usize % 8]
    }

    /// Whether the comparison holds.
    #[inline]
    pub fn holds<T: PartialOrd>(self, new: T, stored: T) -> bool {
        match self {
            Self::Never => false,
            Self::Less => new < stored,
            Self::Equal => new == stored,
            Self::LessEqual => new <= stored,
            Self::Greater => new > stored,
            Self::NotEqual => new != stored,
            Self::GreaterEqual => new >= stored,
            Self::Always => true,
        }
    }
}
