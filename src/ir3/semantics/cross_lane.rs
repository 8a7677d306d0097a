//! Instructions whose lanes read each other: derivatives, quad and subgroup operations.
//!
//! A quad is four consecutive lanes: top left, top right, bottom left, bottom right.

use super::lanes::{ALL_LANES, LaneMask, QUAD_LEADERS};
use super::source::{Reading, Results, Source, masked_components};
use crate::Unsupported;
use crate::ir3::{Flags, Instruction, Opcode};

/// The bit of a lane's number that tells the columns of its quad apart.
const COLUMN: usize = 1;
/// The one for the rows.
const ROW: usize = 2;
/// Both of them.
pub const IN_QUAD: usize = COLUMN | ROW;

const TOP_ROWS: LaneMask = QUAD_LEADERS | QUAD_LEADERS << COLUMN;
const LEFT_COLUMNS: LaneMask = QUAD_LEADERS | QUAD_LEADERS << ROW;

/// Each result is a function of the source at the same position, in other lanes.
#[derive(Clone, Debug)]
pub struct CrossLane {
    pub exchange: Exchange,
    /// One for each result, or none if the exchange reads no register.
    pub sources: Vec<Source>,
    pub results: Results,
}

/// What a lane gets.
#[derive(Clone, Copy, Debug)]
pub enum Exchange {
    /// The float of the lane `origin | axis`, less that of `origin`.
    Derivative {
        axis: usize,
        /// The bits that are cleared in a lane's number to give its `origin`.
        shared: usize,
        /// The lanes that get a result. A fine derivative takes two instructions, each for half of
        /// the quad.
        lanes: LaneMask,
    },
    /// The value of the lane whose number differs in these bits.
    QuadSwap(usize),
    /// The value of the lane of its quad that the source names.
    QuadBroadcast(Source),
    /// The value of a lane at a distance that is the same for all.
    Shuffle(Shuffle, Source),
    /// In the upper half of each cluster, the value of the last live lane of its lower half. The
    /// other lanes get nothing.
    BroadcastActive { half_cluster: usize },
    /// Its own number.
    LaneNumber,
    /// The mask of the live lanes, 32 bits in each result.
    LiveLanes,
}

/// The modes of `shfl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Xor,
    Up,
    Down,
    RotateUp,
    RotateDown,
}

impl Shuffle {
    /// The lane that `lane` reads, in a wave of `width` lanes. It may lie outside the wave.
    pub fn source_lane(self, lane: usize, distance: usize, width: usize) -> Option<usize> {
        match self {
            Self::Xor => Some(lane ^ distance),
            Self::Up => lane.checked_sub(distance),
            Self::Down => lane.checked_add(distance),
            Self::RotateUp => Some(lane.wrapping_sub(distance) % width),
            Self::RotateDown => Some(lane.wrapping_add(distance) % width),
        }
    }
}

impl CrossLane {
    /// `None` for an opcode of another family.
    pub(super) fn of(instruction: &Instruction) -> Result<Option<Self>, Unsupported> {
        let Some(exchange) = Exchange::of(instruction)? else {
            return Ok(None);
        };
        let masked = || masked_components(instruction.mask);
        let first = instruction.address();
        let sources = match exchange {
            Exchange::Derivative { .. } => Source::vector(first, masked(), Reading::Float)?,
            Exchange::QuadSwap(_) | Exchange::QuadBroadcast(_) => {
                Source::vector(first, masked(), Reading::Unsigned)?
            }
            Exchange::Shuffle(..) => vec![Source::unsigned(instruction.data())?],
            Exchange::BroadcastActive { .. } => vec![Source::unsigned(first)?],
            Exchange::LaneNumber | Exchange::LiveLanes => Vec::new(),
        };
        let results = match exchange {
            Exchange::Derivative { .. } => Results::typed(instruction, masked())?,
            Exchange::QuadSwap(_) | Exchange::QuadBroadcast(_) => {
                Results::of_bits(instruction, masked())?
            }
            Exchange::LiveLanes => Results::of_bits(instruction, 0..=instruction.repeat.min(3))?,
            _ => Results::of_bits(instruction, 0..1)?,
        };
        Ok(Some(Self {
            exchange,
            sources,
            results,
        }))
    }
}

impl Exchange {
    fn of(instruction: &Instruction) -> Result<Option<Self>, Unsupported> {
        let coarse = |axis| Self::Derivative {
            axis,
            shared: IN_QUAD,
            lanes: ALL_LANES,
        };
        let fine = |axis, first_half: LaneMask| {
            let is_second = instruction.has(Flags::PROJECT);
            let lanes = if is_second { !first_half } else { first_half };
            Self::Derivative {
                axis,
                shared: axis,
                lanes,
            }
        };
        let shuffle = |mode| {
            Source::unsigned(instruction.address()).map(|distance| Self::Shuffle(mode, distance))
        };
        Ok(Some(match instruction.opcode {
            Opcode::Dsx => coarse(COLUMN),
            Opcode::Dsy => coarse(ROW),
            Opcode::Dsxpp1 => fine(COLUMN, TOP_ROWS),
            Opcode::Dsypp1 => fine(ROW, LEFT_COLUMNS),
            Opcode::QuadShuffleHoriz => Self::QuadSwap(COLUMN),
            Opcode::QuadShuffleVert => Self::QuadSwap(ROW),
            Opcode::QuadShuffleDiag => Self::QuadSwap(IN_QUAD),
            Opcode::QuadShuffleBrcst => Self::QuadBroadcast(Source::unsigned(instruction.data())?),
            Opcode::ShflXor => shuffle(Shuffle::Xor)?,
            Opcode::ShflUp => shuffle(Shuffle::Up)?,
            Opcode::ShflDown => shuffle(Shuffle::Down)?,
            Opcode::ShflRup => shuffle(Shuffle::RotateUp)?,
            Opcode::ShflRdown => shuffle(Shuffle::RotateDown)?,
            Opcode::BrcstActive => Self::BroadcastActive {
                half_cluster: usize::from(instruction.count / 2).max(1),
            },
            Opcode::Getfiberid => Self::LaneNumber,
            Opcode::Movmsk => Self::LiveLanes,
            _ => return Ok(None),
        }))
    }
}
