//! Registers, and the ways in which an instruction names their lanes.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The letters of the four lanes.
pub(super) const LANE_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

/// A vec4 of fp16 values: one of `$0` to `$5`, or a pipeline register that lives for one
/// instruction.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Register(pub u8);

impl Register {
    /// How many registers keep their value from one instruction to the next.
    pub const GENERAL_COUNT: u8 = 6;
    /// The instruction's first constant.
    pub const CONST0: Self = Self(12);
    /// The instruction's second constant.
    pub const CONST1: Self = Self(13);
    /// What the instruction's sampler fetched.
    pub const TEXTURE: Self = Self(14);
    /// The uniform or temporary that the instruction loaded.
    pub const UNIFORM: Self = Self(15);
    /// As the destination of a varying: the value goes to the sampler alone.
    pub const DISCARD: Self = Self(15);
    /// The vector multiplier's result. Only the vector adder's first argument can name it.
    pub const VMUL: Self = Self(16);
    /// The scalar multiplier's result. Only the scalar adder's first argument can name it.
    pub const SMUL: Self = Self(17);

    /// Whether this is one of `$0` to `$5`.
    pub fn is_general(self) -> bool {
        self.0 < Self::GENERAL_COUNT
    }

    /// Whether this is one of the numbers that name nothing known.
    pub fn is_reserved(self) -> bool {
        !self.is_general() && self < Self::CONST0
    }

    /// One lane of this register.
    pub fn lane(self, lane: u8) -> Scalar {
        Scalar {
            register: self,
            lane: lane & 3,
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::CONST0 => f.write_str("^const0"),
            Self::CONST1 => f.write_str("^const1"),
            Self::TEXTURE => f.write_str("^texture"),
            Self::UNIFORM => f.write_str("^uniform"),
            Self::VMUL => f.write_str("^v0"),
            Self::SMUL => f.write_str("^s0"),
            Self(number) => write!(f, "${number}"),
        }
    }
}

/// One lane of a register.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Scalar {
    /// The register.
    pub register: Register,
    /// 0 to 3, for x to w.
    pub lane: u8,
}

impl Scalar {
    /// The lane with this number, counting four to a register.
    pub fn from_number(number: u8) -> Self {
        Register(number / 4).lane(number % 4)
    }

    /// The inverse of [`Scalar::from_number`].
    pub fn number(self) -> usize {
        usize::from(self.register.0) * 4 + usize::from(self.lane)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.register {
            Register::SMUL => self.register.fmt(f),
            register => write!(f, "{register}.{}", LANE_NAMES[usize::from(self.lane & 3)]),
        }
    }
}

/// For each lane of a result, the lane of the source that it reads: two bits each, x lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    /// `.xyzw`
    pub const IDENTITY: Self = Self::new([0, 1, 2, 3]);

    /// The swizzle that reads these lanes.
    pub const fn new([x, y, z, w]: [u8; 4]) -> Self {
        Self(x & 3 | (y & 3) << 2 | (z & 3) << 4 | (w & 3) << 6)
    }

    /// The source lane that feeds a lane of the result.
    pub fn get(self, lane: u8) -> u8 {
        self.0 >> (2 * (lane & 3)) & 3
    }
}

/// A set of lanes: bit 0 is x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mask(pub u8);

impl Mask {
    /// No lane.
    pub const NONE: Self = Self(0);
    /// All four lanes.
    pub const ALL: Self = Self(0xf);

    /// The first `count` lanes.
    pub fn first(count: u8) -> Self {
        Self((1 << count.min(4)) - 1)
    }

    /// Whether a lane is in the set.
    pub fn has(self, lane: u8) -> bool {
        self.0 >> lane & 1 != 0
    }

    /// The lanes, lowest first.
    pub fn lanes(self) -> impl Iterator<Item = u8> + Clone {
        (0..4).filter(move |&lane| self.has(lane))
    }
}

impl FromIterator<u8> for Mask {
    fn from_iter<T: IntoIterator<Item = u8>>(lanes: T) -> Self {
        Self(
            lanes
                .into_iter()
                .fold(0, |bits, lane| bits | 1 << (lane & 3)),
        )
    }
}

/// Lima's suffix: nothing for all lanes, else a dot and their letters.
impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ALL {
            return Ok(());
        }
        write!(
            f,
            ".{}",
            self.lanes()
                .map(|lane| LANE_NAMES[usize::from(lane)])
                .collect::<String>()
        )
    }
}

/// An argument. In a scalar position its swizzle names one lane four times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    /// What is read.
    pub register: Register,
    /// Which of its lanes.
    pub swizzle: Swizzle,
    /// Take the absolute value, before any negation.
    pub abs: bool,
    /// Negate.
    pub neg: bool,
}

impl Source {
    /// The register lane that feeds a lane of the result.
    pub fn scalar(self, lane: u8) -> Scalar {
        self.register.lane(self.swizzle.get(lane))
    }
}

impl From<Register> for Source {
    fn from(register: Register) -> Self {
        Self {
            register,
            swizzle: Swizzle::IDENTITY,
            abs: false,
            neg: false,
        }
    }
}

impl From<Scalar> for Source {
    fn from(scalar: Scalar) -> Self {
        Self {
            swizzle: Swizzle::new([scalar.lane; 4]),
            ..scalar.register.into()
        }
    }
}

/// The lanes that a unit writes. A scalar unit writes at most one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dest {
    /// The register.
    pub register: Register,
    /// Its lanes.
    pub mask: Mask,
}

impl Dest {
    /// No register is written. A multiplier still hands its result to the adder.
    pub const NONE: Self = Self {
        register: Register(0),
        mask: Mask::NONE,
    };

    /// Each lane that is written.
    pub fn scalars(self) -> impl Iterator<Item = Scalar> {
        self.mask.lanes().map(move |lane| self.register.lane(lane))
    }
}

impl From<Register> for Dest {
    fn from(register: Register) -> Self {
        Self {
            register,
            mask: Mask::ALL,
        }
    }
}

impl From<Scalar> for Dest {
    fn from(scalar: Scalar) -> Self {
        Self {
            register: scalar.register,
            mask: Mask(1 << scalar.lane),
        }
    }
}

/// How many lanes a load or store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    /// One lane.
    One = 1,
    /// Two lanes.
    Two = 2,
    /// A whole vec4.
    Four = 4,
}

/// A place in a table of varyings, uniforms or temporaries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The position, counted in units of `width`. Temporaries count down from -1.
    pub index: i16,
    /// How many lanes are moved.
    pub width: Width,
    /// A register lane whose value is added to `index`.
    pub offset: Option<Scalar>,
}

impl Address {
    /// A whole vec4 at a fixed place.
    pub fn vec4(index: i16) -> Self {
        Self {
            index,
            width: Width::Four,
            offset: None,
        }
    }

    /// The table's vec4 that `index` falls in.
    pub fn row(self) -> i32 {
        self.component(0).div_euclid(4)
    }

    /// The table's component, counted four to a vec4, that a lane of the value comes from or goes
    /// to. A narrow load repeats across the four lanes.
    pub fn component(self, lane: u8) -> i32 {
        i32::from(self.index) * self.width as i32 + i32::from(lane) % self.width as i32
    }
}
