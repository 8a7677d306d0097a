//! The instructions that steer a wave: branches, predication, `kill`, barriers and the end.

use super::cell::Cell;
use crate::Unsupported;
use crate::ir3::{Instruction, Modifiers, Opcode, Operand};

/// A register that holds in the lanes in which it is not zero, or with `inverted` in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predicate {
    pub cell: Cell,
    pub inverted: bool,
}

impl Predicate {
    /// `p0.x`, by which regions are predicated.
    pub const P0: Self = Self {
        cell: Cell::P0,
        inverted: false,
    };

    fn of(operand: Operand) -> Result<Self, Unsupported> {
        let Some(cell) = Cell::of(operand) else {
            return Err(Unsupported(format!("the predicate `{operand}`")));
        };
        Ok(Self {
            cell,
            inverted: operand.has(Modifiers::NEG),
        })
    }
}

/// Which of the live lanes take a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takers {
    /// `br`.
    Where(Predicate),
    /// `brao`.
    WhereEither([Predicate; 2]),
    /// `braa`.
    WhereBoth([Predicate; 2]),
    /// `bany`: all of them, if it holds in any.
    AllIfAny(Predicate),
    /// `ball`: all of them, if it holds in every one.
    AllIfEvery(Predicate),
    /// `getone`.
    AllButFirst,
    /// `getlast`: those of the first cluster of eight that has any, but for its last.
    ClusterButLast,
    /// `shps`: all of them, unless this wave is the first and so runs the preamble.
    AllOfLaterWaves,
}

/// A change to which lanes run, or to where. A distance counts instructions from the branch itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Jump {
        distance: i32,
    },
    Branch {
        takers: Takers,
        distance: i32,
    },
    /// From here on, only the lanes run in which [`Predicate::P0`] is `on`.
    Predicate {
        on: bool,
    },
    EndPredication,
    /// The lanes in which it holds lose their results, and go on as helpers: `demote` has the same
    /// encoding.
    Kill(Predicate),
    /// The wave waits for the others of its workgroup.
    Barrier,
    EndPreamble,
    /// The live lanes hand over their outputs, and end.
    End,
    /// `chsh`: the same, and the wave goes on to the next stage's shader.
    Chain,
}

impl Control {
    /// `None` for an opcode of another family.
    pub(super) fn of(instruction: &Instruction) -> Result<Option<Self>, Unsupported> {
        let distance = instruction.offset;
        let branch = |takers| Self::Branch { takers, distance };
        let first = || Predicate::of(instruction.srcs[0]);
        let second = || Predicate::of(instruction.srcs[1]);
        Ok(Some(match instruction.opcode {
            Opcode::Jump => Self::Jump { distance },
            Opcode::Br => branch(Takers::Where(first()?)),
            Opcode::Brao => branch(Takers::WhereEither([first()?, second()?])),
            Opcode::Braa => branch(Takers::WhereBoth([first()?, second()?])),
            Opcode::Bany => branch(Takers::AllIfAny(first()?)),
            Opcode::Ball => branch(Takers::AllIfEvery(first()?)),
            Opcode::Getone => branch(Takers::AllButFirst),
            Opcode::Getlast => branch(Takers::ClusterButLast),
            Opcode::Shps => branch(Takers::AllOfLaterWaves),
            Opcode::Predt => Self::Predicate { on: true },
            Opcode::Predf => Self::Predicate { on: false },
            Opcode::Prede => Self::EndPredication,
            Opcode::Kill => Self::Kill(first()?),
            Opcode::Bar => Self::Barrier,
            Opcode::Shpe => Self::EndPreamble,
            Opcode::End => Self::End,
            Opcode::Chsh => Self::Chain,
            _ => return Ok(None),
        }))
    }
}
