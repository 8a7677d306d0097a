//! Which unit runs an instruction. That decides when its reads and writes are known to be done.

use crate::ir3::{AtomicSpace, Instruction, Kind, Opcode, Profile};

/// Instructions that behave alike in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Categories 0 and 7, which read in their own slot and write nothing.
    Flow,
    /// Its result takes a fixed number of slots.
    VectorAlu,
    /// It runs in order, but detached from the wave.
    ScalarAlu,
    /// An ALU instruction that writes a shared register from outside the scalar ALU.
    ToShared,
    /// `mova1` in an early preamble, from a7xx.
    EarlyAddress,
    /// `(ss)` waits for its reads and its writes: the SFU, local memory, `shfl`, stores and `stc`.
    Short,
    /// `(ss)` waits for its result, and either flag for its reads: `resinfo`.
    Query,
    /// `(sy)` waits for its result, and either flag for its reads: textures, loads and atomics.
    Long,
    /// Only `(sy)` waits for its reads and its result.
    Ray,
    /// Mesa waits for nothing here, and says nothing of it.
    Untimed,
}

impl Unit {
    #[inline]
    pub fn of(instruction: &Instruction, profile: &Profile, in_early_preamble: bool) -> Self {
        match instruction.opcode.category() {
            1..=3 => match instruction.dst.kind {
                Kind::Shared(_) | Kind::ScalarPredicate(_)
                    if profile.features.scalar_alu && instruction.suits_scalar_alu() =>
                {
                    Unit::ScalarAlu
                }
                Kind::Shared(_) => Unit::ToShared,
                Kind::Address(1) if in_early_preamble && profile.generation >= 7 => {
                    Unit::EarlyAddress
                }
                _ => Unit::VectorAlu,
            },
            4 => Unit::Short,
            5 => Unit::Long,
            6 => Self::of_memory(instruction.opcode),
            _ => Unit::Flow,
        }
    }

    fn of_memory(opcode: Opcode) -> Self {
        use Opcode::*;
        match opcode {
            Ldl | Ldlw | Ldlv | Getfiberid | Stc | Stsc => Unit::Short,
            Stg | StgA | Stl | Stlw | Stp | Stgb | Stib | StibB => Unit::Short,
            Resinfo | ResinfoB => Unit::Query,
            RayIntersection => Unit::Ray,
            Getspid | Getwid | Resbase => Unit::Untimed,
            _ if opcode.is_shuffle()
                || matches!(opcode.atomic(), Some((AtomicSpace::Local, _))) =>
            {
                Unit::Short
            }
            _ => Unit::Long,
        }
    }

    /// Whether it reads its sources as categories 1 to 3 do.
    pub fn is_alu(self) -> bool {
        matches!(
            self,
            Unit::VectorAlu | Unit::ScalarAlu | Unit::ToShared | Unit::EarlyAddress
        )
    }
}
