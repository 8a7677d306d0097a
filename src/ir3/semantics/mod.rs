//! What each instruction means: a typed operation on typed places.
//!
//! # The model
//!
//! An [`Instruction`] has the flat shape of its encoding, in which one field means different things
//! to different opcodes. [`Meaning::of`] resolves that once. It gives an [`Operation`] whose
//! repeats and vectors are written out, component by component:
//!
//! - A [`Source`] says where some bits lie, and how they become a 32-bit value.
//! - A [`Target`] says where a result goes.
//! - A register is a [`Cell`](cell::Cell), so that overlap between half and full registers is plain
//!   to see.
//!
//! For example, `(rpt1)add.f r0.x, (r)r1.x, (neg)c0.x` is one [`Operation::Compute`] with the
//! function `AddF` and two steps. The second reads the cell of `r1.y` and const 0 with its sign
//! flipped, and writes the cell of `r0.y`.
//!
//! What an operation computes is in [`arithmetic`] and [`float`], and where lanes go next is in
//! [`flow`]. The emulator and the prover work from these alone, and never ask an opcode what to
//! compute.
//!
//! # What it leaves out
//!
//! A meaning says nothing of time. It is what happens if every result arrives before it is read,
//! which the flags and nops must ensure. It assumes merged registers, as a6xx to a8xx have.
//!
//! An opcode or a combination of fields whose effect nobody has recorded has no meaning. It is
//! [`Unsupported`], by name.

#![allow(missing_docs)]

pub mod alu;
pub mod arithmetic;
pub mod cell;
pub mod control;
pub mod cross_lane;
pub mod float;
pub mod flow;
pub mod lanes;
pub mod memory;
pub mod source;
pub mod texture;
pub mod varying;

mod places;

use self::alu::AluOp;
use self::control::Control;
use self::cross_lane::CrossLane;
use self::memory::MemoryAccess;
#[cfg(doc)]
use self::source::Target;
use self::source::{Reading, Source};
use self::texture::{Alias, TextureAccess};
use self::varying::VaryingFetch;
use super::{Flags, Instruction, Kind, Opcode, Profile};
use crate::Unsupported;

/// What an instruction does.
#[derive(Clone, Debug)]
pub enum Operation {
    /// It changes no value.
    Nothing,
    /// It changes no value either, but orders accesses to memory or acts on a cache.
    Fence {
        opcode: Opcode,
        /// Which memories, and whether their reads or their writes.
        scope: Flags,
    },
    /// Arithmetic, whose steps take effect one after the other.
    Compute(AluOp),
    /// `swz`, `gat` and `sct`: all sources are read before any destination is written.
    ParallelMove(AluOp),
    /// `movs`: a shared destination takes the value of one lane.
    MoveFromLane {
        moves: AluOp,
        lane: Source,
    },
    Control(Control),
    Varying(Box<VaryingFetch>),
    Texture(Box<TextureAccess>),
    CrossLane(Box<CrossLane>),
    Memory(Box<MemoryAccess>),
    Alias(Alias),
}

/// An operation, with what its instruction does to the wave besides.
#[derive(Clone, Debug)]
pub struct Meaning {
    pub operation: Operation,
    /// Whether it runs once for the wave, even if no lane is live, and not once for each lane.
    pub is_scalar: bool,
    /// Whether its sources pass through the table of `alias.tex`, which it then empties.
    pub takes_aliases: bool,
    /// `(jp)`: before it, parked lanes rejoin and predication looks at `p0.x` again.
    pub rejoins: bool,
    /// `(eq)`: after it, the helper lanes end.
    pub ends_helpers: bool,
}

impl Meaning {
    /// The meaning of an instruction on one GPU.
    pub fn of(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        let opcode = instruction.opcode;
        if instruction.has(Flags::RESIDENCY) {
            return Err(Unsupported(format!("the residency check of `{opcode}`")));
        }
        let Some(operation) = Operation::of(instruction, profile) else {
            return Err(Unsupported(format!("execution of `{opcode}`")));
        };
        Ok(Self::around(operation?, instruction, profile))
    }

    /// The meaning that an instruction would have with this operation.
    pub fn around(operation: Operation, instruction: &Instruction, profile: &Profile) -> Self {
        Self {
            operation,
            is_scalar: profile.features.scalar_alu && instruction.suits_scalar_alu(),
            takes_aliases: instruction.opcode.category() == 5,
            rejoins: instruction.has(Flags::JP),
            ends_helpers: instruction.has(Flags::EQ),
        }
    }
}

impl Operation {
    /// `None` if the opcode has no known meaning, and an error if only this form of it has none.
    fn of(instruction: &Instruction, profile: &Profile) -> Option<Result<Self, Unsupported>> {
        use Opcode::*;
        let discards = matches!(instruction.dst.kind, Kind::Null(_));
        Some(match instruction.opcode {
            Nop | SleepS | SleepL | Lock | Unlock => Ok(Self::Nothing),
            // It wakes the lanes of the next stage, which starts with its own in any case.
            Chmask => Ok(Self::Nothing),
            // These only warm a cache.
            Ldc | ResinfoB if discards => Ok(Self::Nothing),
            opcode @ (Fence | Icinv | Ccinv | Tcinv | DcclnShr | DcclnAll | DcinvShr | DcinvAll
            | DcfluShr | DcfluAll) => {
                let scope =
                    instruction.flags & (Flags::GLOBAL | Flags::LOCAL | Flags::READ | Flags::WRITE);
                Ok(Self::Fence { opcode, scope })
            }
            Mov => alu::moves(instruction, profile).map(Self::Compute),
            Swz | Gat | Sct => alu::moves(instruction, profile).map(Self::ParallelMove),
            Movs => Self::move_from_lane(instruction, profile),
            AliasTex | AliasRt => Alias::of(instruction).map(Self::Alias),
            BaryF | FlatB | Ldlv => VaryingFetch::of(instruction)
                .map(Box::new)
                .map(Self::Varying),
            Isam if instruction.has(Flags::VECTOR) && !discards => {
                MemoryAccess::through_texture(instruction, profile)
                    .map(Box::new)
                    .map(Self::Memory)
            }
            _ => return Self::of_family(instruction, profile),
        })
    }

    /// Asks each family of opcodes in turn.
    fn of_family(
        instruction: &Instruction,
        profile: &Profile,
    ) -> Option<Result<Self, Unsupported>> {
        if let Some(arithmetic) = alu::arithmetic(instruction, profile) {
            return Some(arithmetic.map(Self::Compute));
        }
        if let Some(control) = Control::of(instruction).transpose() {
            return Some(control.map(Self::Control));
        }
        if let Some(access) = TextureAccess::of(instruction, profile).transpose() {
            return Some(access.map(Box::new).map(Self::Texture));
        }
        if let Some(exchange) = CrossLane::of(instruction).transpose() {
            return Some(exchange.map(Box::new).map(Self::CrossLane));
        }
        let access = MemoryAccess::of(instruction, profile).transpose()?;
        Some(access.map(Box::new).map(Self::Memory))
    }

    fn move_from_lane(instruction: &Instruction, profile: &Profile) -> Result<Self, Unsupported> {
        Ok(Self::MoveFromLane {
            moves: alu::moves(instruction, profile)?,
            lane: Source::new(instruction.srcs[1], Reading::Unsigned)?,
        })
    }
}

/// Whether an opcode has a meaning, in some form, on some GPU.
pub fn is_known(opcode: Opcode) -> bool {
    let instruction = Instruction::new(opcode);
    Profile::all()
        .iter()
        .any(|profile| Operation::of(&instruction, profile).is_some())
}

/// Whether an opcode ends a straight run of code: it branches, predicates, kills or ends the
/// preamble.
pub fn steers(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.has_target() || matches!(opcode, Predt | Predf | Prede | Shpe | Kill)
}
