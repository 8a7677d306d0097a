//! The kinds of unfinished work: what leaves each behind, what collides with it, and what ends it.

use super::access::Access;
use super::storage::File;
use super::unit::Unit;
use crate::ir3::Flags;
use crate::rule::RuleId;

bitflags::bitflags! {
    /// What may be unfinished on a cell.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Pending: u16 {
        /// A result that `(sy)` waits for.
        const WRITE_SY = 1 << 0;
        /// A read by `ray_intersection`.
        const READ_SY = 1 << 1;
        /// A result that `(ss)` waits for.
        const WRITE_SS = 1 << 2;
        /// A shared register written from outside the scalar ALU.
        const SHARED_WRITE = 1 << 3;
        /// A full result of the scalar ALU.
        const SCALAR_FULL = 1 << 4;
        /// A half result of the scalar ALU.
        const SCALAR_HALF = 1 << 5;
        /// A write of `up0`.
        const SCALAR_PREDICATE = 1 << 6;
        /// `mova1` in an early preamble.
        const EARLY_ADDRESS = 1 << 7;
        /// A read that `(ss)` waits for.
        const READ_SS = 1 << 8;
        /// A read by the scalar ALU.
        const SCALAR_READ = 1 << 9;
        /// A read that either flag waits for.
        const READ_EITHER = 1 << 10;
        /// A read by a move to a shared register.
        const READ_TO_SHARED = 1 << 11;
        /// The value was given up with `(last)`. A write ends this, and no flag does.
        const GIVEN_UP = 1 << 12;
    }
}

impl Pending {
    const WRITES: Self = Self::from_bits_retain(Self::READ_SS.bits() - 1).difference(Self::READ_SY);
    const ENDED_BY_SY: Self = Self::WRITE_SY.union(Self::READ_SY).union(Self::READ_EITHER);
    const ENDED_BY_SS: Self =
        Self::all().difference(Self::WRITE_SY.union(Self::READ_SY).union(Self::GIVEN_UP));

    /// What an instruction with these flags waits for.
    #[inline]
    pub fn ended_by(flags: Flags) -> Self {
        let when = |flag, ended| {
            if flags.contains(flag) {
                ended
            } else {
                Self::empty()
            }
        };
        when(Flags::SY, Self::ENDED_BY_SY) | when(Flags::SS, Self::ENDED_BY_SS)
    }

    /// The flag to add in order to end it. `(ss)` is the shorter wait, where both would do.
    pub fn flag(self) -> Flags {
        if Self::ENDED_BY_SS.contains(self) {
            Flags::SS
        } else {
            Flags::SY
        }
    }

    /// What an access leaves unfinished.
    #[inline]
    pub fn left_by(unit: Unit, access: &Access) -> Self {
        let file = access.span.file;
        let given_up = if access.last && file == File::Lane {
            Self::GIVEN_UP
        } else {
            Self::empty()
        };
        given_up
            | match (unit, access.writes) {
                (Unit::VectorAlu | Unit::Flow | Unit::Untimed, _) | (Unit::EarlyAddress, false) => {
                    Self::empty()
                }
                (_, false) if file == File::Const => Self::empty(),
                (Unit::ScalarAlu, true) if file == File::Predicate => Self::SCALAR_PREDICATE,
                (Unit::ScalarAlu, true) => Self::scalar_result(access.span.half),
                (Unit::ScalarAlu, false) => Self::SCALAR_READ,
                (Unit::ToShared, true) => Self::SHARED_WRITE,
                (Unit::ToShared, false) => Self::READ_TO_SHARED,
                (Unit::EarlyAddress, true) => Self::EARLY_ADDRESS,
                (Unit::Short | Unit::Query, true) => Self::WRITE_SS,
                (Unit::Short, false) => Self::READ_SS,
                (Unit::Long | Unit::Ray, true) => Self::WRITE_SY,
                (Unit::Long | Unit::Query, false) => Self::READ_EITHER,
                (Unit::Ray, false) => Self::READ_SY,
            }
    }

    /// What an access must not meet.
    #[inline]
    pub fn colliding_with(unit: Unit, access: &Access) -> Self {
        let in_order =
            Self::SCALAR_FULL | Self::SCALAR_HALF | Self::SCALAR_PREDICATE | Self::SCALAR_READ;
        match (unit, access.writes) {
            (Unit::ScalarAlu, false) => {
                (Self::WRITES | Self::GIVEN_UP) - Self::scalar_result(access.span.half)
            }
            (_, false) => Self::WRITES | Self::GIVEN_UP,
            // Nothing is known of the order of two writes to one const.
            (_, true) if access.span.file == File::Const => Self::empty(),
            (Unit::ScalarAlu, true) => Self::all() - Self::GIVEN_UP - in_order,
            (_, true) => Self::all() - Self::GIVEN_UP - Self::EARLY_ADDRESS,
        }
    }

    fn scalar_result(half: bool) -> Self {
        if half {
            Self::SCALAR_HALF
        } else {
            Self::SCALAR_FULL
        }
    }

    /// Whether it is a result rather than a read.
    pub fn is_write(self) -> bool {
        Self::WRITES.contains(self)
    }

    /// The rule that an access breaks by colliding with this one kind.
    pub fn rule(self, unit: Unit, access: &Access) -> RuleId {
        match (self, access.span.file) {
            (_, File::Varyings) => RuleId::EiLdlv,
            (Self::WRITE_SS, File::Const) => RuleId::ConstSs,
            (Self::WRITE_SY, File::Const) => RuleId::ConstSy,
            (Self::WRITE_SS | Self::WRITE_SY, _) if access.writes => RuleId::WawAsync,
            (Self::WRITE_SS, _) => RuleId::RawSs,
            (Self::WRITE_SY, _) => RuleId::RawSy,
            (Self::SHARED_WRITE, _) => RuleId::SharedWrite,
            (Self::SCALAR_FULL | Self::SCALAR_HALF, _) if unit == Unit::ScalarAlu => {
                RuleId::SaluWidth
            }
            (Self::SCALAR_FULL | Self::SCALAR_HALF, _) => RuleId::SaluOut,
            (Self::SCALAR_PREDICATE, _) => RuleId::SaluPred,
            (Self::SCALAR_READ, _) => RuleId::SaluWar,
            (Self::EARLY_ADDRESS, _) => RuleId::EarlyA1,
            (Self::READ_SS, _) => RuleId::WarSs,
            (Self::READ_EITHER, _) => RuleId::WarEither,
            (Self::READ_SY, _) => RuleId::WarRay,
            (Self::READ_TO_SHARED, _) => RuleId::WarToShared,
            _ => RuleId::LastUse,
        }
    }
}
