//! Operands: registers, consts and immediates.
//!
//! Registers and consts are counted in components: `r1.z` is number 6.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The number of `r48.x`, the first shared register.
const FIRST_SHARED: u8 = 48 * 4;
/// The number of `a0.x`.
const FIRST_ADDRESS: u8 = 61 * 4;
/// The number of `p0.x`.
const FIRST_PREDICATE: u8 = 62 * 4;
/// The number of `r63.x`.
const FIRST_NULL: u8 = 63 * 4;

/// What an operand names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// The instruction has no such operand.
    #[default]
    None,
    /// A per-lane register, `r0.x` to `r47.w`.
    Gpr(u8),
    /// A per-wave register, counted from `r48.x`. 32 exist; the encoding reaches 52.
    Shared(u8),
    /// 0 is `a0.x`, 1 is `a1.x`.
    Address(u8),
    /// A component of `p0`.
    Predicate(u8),
    /// `up0`: a component of `p0`, as a destination of the scalar ALU.
    ScalarPredicate(u8),
    /// A component of `r63`, which discards a result and stands in for an unused source.
    Null(u8),
    /// A const. `stc`, `stsc` and `ldg.k` have one as their destination.
    Const(u16),
    /// `r<a0.x + k>`.
    RelativeGpr(i16),
    /// `c<a0.x + k>`.
    RelativeConst(i16),
    /// `c[a1.x+k]`, a destination of `stc`, `ldc.k` and `ldg.k`.
    ConstAtA1(u16),
    /// The bits of an immediate. Those of categories 2 and 3 are sign-extended to 32 bits.
    Immediate(u32),
    /// An index into [`FLOAT_TABLE`].
    FloatTable(u8),
    /// `rtN.c`, the destination of `alias.rt`: 4 x N + c.
    RenderTarget(u8),
}

bitflags::bitflags! {
    /// What may precede a source.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Modifiers: u8 {
        /// `(neg)`, applied after `ABS`. On the predicate of a branch it is `!`.
        const NEG = 1;
        /// `(abs)`.
        const ABS = 2;
        /// `(r)`: the source advances with each repeat.
        const REPEAT = 4;
        /// `(last)`: nothing reads the register again before it is written.
        const LAST = 8;
    }
}

/// A source or a destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operand {
    /// What it names.
    pub kind: Kind,
    /// Whether it is 16 bits wide. This is the truth, also where Mesa prints no `h`
    /// (`ldl.u16 r0.x`). Address registers are half; predicates never are.
    pub half: bool,
    /// Its modifiers.
    pub modifiers: Modifiers,
}

impl Operand {
    /// The absent operand.
    pub const NONE: Self = Self::new(Kind::None);
    /// `a0.x`.
    pub const A0: Self = Self::new(Kind::Address(0)).with_half(true);
    /// `a1.x`.
    pub const A1: Self = Self::new(Kind::Address(1)).with_half(true);

    /// A full-width operand with no modifiers.
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            half: false,
            modifiers: Modifiers::empty(),
        }
    }

    /// The register with an 8-bit number, as instructions and the driver's state name it.
    pub const fn register(number: u8) -> Self {
        Self::new(match number {
            ..FIRST_SHARED => Kind::Gpr(number),
            FIRST_SHARED..FIRST_ADDRESS => Kind::Shared(number - FIRST_SHARED),
            FIRST_ADDRESS..FIRST_PREDICATE => Kind::Address(number - FIRST_ADDRESS),
            FIRST_PREDICATE..FIRST_NULL => Kind::Predicate(number - FIRST_PREDICATE),
            FIRST_NULL.. => Kind::Null(number - FIRST_NULL),
        })
        .with_half(false)
    }

    /// A const.
    pub const fn constant(component: u16) -> Self {
        Self::new(Kind::Const(component))
    }

    /// An immediate.
    pub const fn immediate(bits: u32) -> Self {
        Self::new(Kind::Immediate(bits))
    }

    /// A component of `p0`.
    pub const fn predicate(component: u8) -> Self {
        Self::new(Kind::Predicate(component))
    }

    /// The same operand at another width, if its kind has two.
    #[must_use]
    pub const fn with_half(mut self, half: bool) -> Self {
        self.half = match self.kind {
            Kind::Address(_) => true,
            Kind::None | Kind::Predicate(_) => false,
            _ => half,
        };
        self
    }

    /// The same operand with further modifiers.
    #[must_use]
    pub const fn with(mut self, modifiers: Modifiers) -> Self {
        self.modifiers = self.modifiers.union(modifiers);
        self
    }

    /// Whether it has all of these modifiers.
    pub const fn has(self, modifiers: Modifiers) -> bool {
        self.modifiers.contains(modifiers)
    }

    /// Whether the instruction has no such operand.
    pub const fn is_none(self) -> bool {
        matches!(self.kind, Kind::None)
    }

    /// Whether it is indexed by `a0.x`.
    pub const fn is_relative(self) -> bool {
        matches!(self.kind, Kind::RelativeGpr(_) | Kind::RelativeConst(_))
    }

    /// The inverse of [`Operand::register`].
    pub fn number(self) -> Option<u8> {
        let (first, index, end) = match self.kind {
            Kind::Gpr(index) => (0, index, FIRST_SHARED),
            Kind::Shared(index) => (FIRST_SHARED, index, FIRST_ADDRESS),
            Kind::Address(index) | Kind::ScalarPredicate(index) => {
                (FIRST_ADDRESS, index, FIRST_PREDICATE)
            }
            Kind::Predicate(index) => (FIRST_PREDICATE, index, FIRST_NULL),
            Kind::Null(index) => return FIRST_NULL.checked_add(index),
            _ => return None,
        };
        first.checked_add(index).filter(|&number| number < end)
    }

    /// The operand `steps` components further on, as a repeat or a vector reaches it.
    /// The result may lie past the end of its register file.
    #[must_use]
    pub fn advanced(mut self, steps: u8) -> Self {
        self.kind = match self.kind {
            Kind::Gpr(index) => Kind::Gpr(index.saturating_add(steps)),
            Kind::Shared(index) => Kind::Shared(index.saturating_add(steps)),
            Kind::Address(index) => Kind::Address(index.saturating_add(steps)),
            Kind::Predicate(index) => Kind::Predicate(index.saturating_add(steps)),
            Kind::ScalarPredicate(index) => Kind::ScalarPredicate(index.saturating_add(steps)),
            Kind::Const(index) => Kind::Const(index.saturating_add(steps.into())),
            Kind::ConstAtA1(offset) => Kind::ConstAtA1(offset.saturating_add(steps.into())),
            Kind::RelativeGpr(offset) => Kind::RelativeGpr(offset.saturating_add(steps.into())),
            Kind::RelativeConst(offset) => Kind::RelativeConst(offset.saturating_add(steps.into())),
            Kind::Immediate(bits) => Kind::Immediate(bits.wrapping_add(steps.into())),
            Kind::FloatTable(index) => Kind::FloatTable(index.saturating_add(steps)),
            Kind::RenderTarget(index) => Kind::RenderTarget(index.saturating_add(steps)),
            fixed @ (Kind::None | Kind::Null(_)) => fixed,
        };
        self
    }
}

/// The plain name, without modifiers, as findings quote it.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let h = if self.half { "h" } else { "" };
        let mut component = |prefix: &str, file: &str, number: usize| {
            write!(
                f,
                "{prefix}{file}{}.{}",
                number / 4,
                ['x', 'y', 'z', 'w'][number % 4]
            )
        };
        match self.kind {
            Kind::None => Ok(()),
            Kind::Gpr(index) => component(h, "r", index.into()),
            Kind::Shared(index) => {
                component(h, "r", usize::from(FIRST_SHARED) + usize::from(index))
            }
            Kind::Null(index) => component(h, "r", usize::from(FIRST_NULL) + usize::from(index)),
            Kind::Address(1) => f.write_str("a1.x"),
            Kind::Address(index) => component("", "a", index.into()),
            Kind::Predicate(index) => component("", "p", index.into()),
            Kind::ScalarPredicate(index) => component("", "up", index.into()),
            Kind::Const(index) => component(h, "c", index.into()),
            Kind::RenderTarget(index) => component("", "rt", index.into()),
            Kind::RelativeGpr(offset) => write!(f, "{h}r<a0.x + {offset}>"),
            Kind::RelativeConst(offset) => write!(f, "{h}c<a0.x + {offset}>"),
            Kind::ConstAtA1(offset) => write!(f, "c[a1.x+{offset}]"),
            Kind::Immediate(bits) => write!(f, "{}", bits.cast_signed()),
            Kind::FloatTable(index) => match FLOAT_TABLE.get(usize::from(index)) {
                Some(constant) => write!(f, "{h}({})", constant.name),
                None => write!(f, "{h}(table entry {index})"),
            },
        }
    }
}

/// A float that instructions of categories 2 to 4 can name without a const.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatConstant {
    /// Its spelling, without the outer brackets.
    pub name: &'static str,
    /// Its bits as an f32.
    pub full: u32,
    /// Its bits as an f16.
    pub half: u16,
}

/// The floats that [`Kind::FloatTable`] indexes.
pub const FLOAT_TABLE: [FloatConstant; 12] = {
    use std::f32::consts;
    const fn entry(name: &'static str, value: f32, half: u16) -> FloatConstant {
        FloatConstant {
            name,
            full: value.to_bits(),
            half,
        }
    }
    [
        entry("0.0", 0.0, 0x0000),
        entry("0.5", 0.5, 0x3800),
        entry("1.0", 1.0, 0x3c00),
        entry("2.0", 2.0, 0x4000),
        entry("e", consts::E, 0x4170),
        entry("pi", consts::PI, 0x4248),
        entry("1/pi", consts::FRAC_1_PI, 0x3518),
        entry("1/log2(e)", consts::LN_2, 0x398c),
        entry("log2(e)", consts::LOG2_E, 0x3dc5),
        entry("1/log2(10)", consts::LOG10_2, 0x34d1),
        entry("log2(10)", consts::LOG2_10, 0x42a5),
        entry("4.0", 4.0, 0x4400),
    ]
};
