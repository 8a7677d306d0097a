//! The operations from which terms are made.

use shadersim::ir3::Condition;
use shadersim::ir3::semantics::alu::Saturation;
use shadersim::ir3::semantics::arithmetic::{Function, Resize};
use shadersim::ir3::semantics::source::Interpretation;
use shadersim::pp;

/// A function of its arguments, which are named in brackets. Two terms with the same operation and
/// the same arguments have the same value.
///
/// A *mask* is a term that stands for the lanes that run an instruction together. An operation that
/// takes one is a function of its arguments in all those lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Bits(u32),
    /// What nothing has written.
    Undefined,
    /// A value that equals no other.
    Unknown(u32),
    /// What a place holds at entry.
    Input {
        name: u64,
        half: bool,
        uniform: bool,
    },
    /// One word of the push constants.
    Pushed(u32),

    /// (atom, a, b): `a` where the atom is not zero, and otherwise `b`.
    Choice,
    /// (a): a choice, as one leaf of another.
    Sealed,

    /// (a): its low 16 bits.
    Low,
    /// (a): its high 16 bits.
    High,
    /// (low, high)
    Pack,

    /// (value at entry): what the variables of a class hold at the head of a loop. After the loop,
    /// it is what they held in the lane's last iteration.
    Carried {
        serial: u32,
        class: u32,
        half: bool,
        uniform: bool,
    },
    /// (a): the same after a loop that the lanes leave one by one, and so no longer uniform.
    Left(u32),
    /// (a): its value in the lanes that left a loop last.
    OfLastLanes(u32),
    /// (guard): the mask of those lanes.
    Lanes,
    /// (guard): the same in one iteration of a loop.
    Within(u32),
    /// (memory): the same after other waves have had time to change it.
    Later,

    /// Its arguments as one.
    Tuple,
    /// (index, first index, elements...)
    Element,
    /// (index, own index, new, old): an element of an array after an indexed write.
    Replaced,

    /// (mask, a): its value in the first lane.
    First,
    /// (a): the same, known to be uniform.
    Shared,
    /// (mask, new, old): what a waiting lane finds after other lanes, if there were any, have
    /// written to a place of the whole wave.
    Overwritten,
    /// (mask, a): whether it holds in any lane.
    Any,
    /// (mask): whether this is the first lane.
    IsFirst,
    /// (mask): whether `getlast` sends this lane away.
    IsNotLast,
    /// One bit of the lane's number.
    LaneBit(u8),

    /// An ir3 function of sources that were `bits` wide.
    Alu {
        function: Function,
        bits: u8,
    },
    Read(Interpretation),
    Saturate(Saturation),
    Resize(Resize),
    /// (const): the f16 that a half source takes from it.
    Demote,
    /// A varying: (i, j) if it is interpolated.
    Varying(u32),
    /// One result of an instruction that is no arithmetic, by the number of its shape.
    Unit {
        shape: u32,
        result: u8,
        uniform: bool,
    },
    /// (memory, base, all that the store takes): the memory afterwards.
    Store {
        offset: i32,
        bytes: u16,
    },

    /// A function of the PP. That of a derivative takes a mask too.
    Pp {
        op: pp::Op,
        shift: i8,
    },
    Modified(pp::Modifier),
    Abs,
    Neg,
    /// To fp16.
    Round,
    /// (a, b): a division by the varying unit, at its full precision.
    Project,
    /// (index register, if any): one component of a table.
    Fetch {
        table: Table,
        component: i32,
        stride: u8,
    },
    /// (mask, coordinates, level, index register): one lane of a texel.
    Texel {
        sampler: u16,
        cube: bool,
        is_explicit: bool,
        lane: u8,
    },
    /// (a, b): 1 if the floats compare so.
    PpLess,
    PpEqual,
}

/// What the PP fetches from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    Varyings,
    Uniforms,
    FragCoord,
    PointCoord,
    FrontFacing,
}

impl Op {
    /// Whether all lanes that have its result have the same, if its arguments do not decide that.
    pub(super) fn uniformity(self) -> Option<bool> {
        match self {
            Self::Input { uniform, .. }
            | Self::Carried { uniform, .. }
            | Self::Unit { uniform, .. } => Some(uniform),
            Self::Pushed(_) | Self::OfLastLanes(_) | Self::First | Self::Shared | Self::Any => {
                Some(true)
            }
            Self::Undefined
            | Self::Unknown(_)
            | Self::Left(_)
            | Self::Overwritten
            | Self::IsFirst
            | Self::IsNotLast
            | Self::LaneBit(_)
            | Self::Varying(_)
            | Self::Fetch { .. }
            | Self::Texel { .. } => Some(false),
            _ => None,
        }
    }

    /// Whether its first two arguments may change places.
    pub fn commutes(self) -> bool {
        use Function::*;
        match self {
            Self::Alu { function, .. } => matches!(
                function,
                AddF | MulF
                    | MadF16
                    | MadF32
                    | MinF
                    | MaxF
                    | Add
                    | MinS
                    | MaxS
                    | MinU
                    | MaxU
                    | MulU24
                    | MulS24
                    | MadU24
                    | MadS24
                    | MullU
                    | And
                    | Or
                    | Xor
                    | CompareF(Condition::Eq)
                    | CompareU(Condition::Eq)
            ),
            Self::Pp { op, .. } => matches!(
                op,
                pp::Op::Add | pp::Op::Mul | pp::Op::And | pp::Op::Or | pp::Op::Xor
            ),
            Self::PpEqual => true,
            _ => false,
        }
    }

    /// Whether a lane's result is sure to depend on that lane's arguments alone.
    pub fn stays_in_its_lane(self) -> bool {
        match self {
            Self::Pp { op, .. } => !op.is_derivative(),
            _ => matches!(
                self,
                Self::Low
                    | Self::High
                    | Self::Pack
                    | Self::Element
                    | Self::Replaced
                    | Self::Alu { .. }
                    | Self::Read(_)
                    | Self::Saturate(_)
                    | Self::Resize(_)
                    | Self::Modified(_)
                    | Self::Abs
                    | Self::Neg
                    | Self::Round
                    | Self::Project
            ),
        }
    }

    pub fn is_carried(self) -> bool {
        matches!(self, Self::Carried { .. })
    }

    /// The loop whose iterations it tells apart.
    pub(super) fn serial(self) -> Option<u32> {
        match self {
            Self::Carried { serial, .. } | Self::Within(serial) => Some(serial),
            _ => None,
        }
    }
}
