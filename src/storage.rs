//! Where a shader keeps a value, in the same terms for both cores.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::memory::Space;
use crate::{ir3, pp};

const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// One register, or one component in a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Storage {
    /// A register of an Adreno.
    Cell(Cell),
    /// A slot of its const file.
    Const(usize),
    /// Its private memory, to which it spills.
    Private { address: u64, bytes: u8 },
    /// Its workgroup's memory.
    Local { address: u64 },
    /// A uniform or storage buffer, whichever one that is.
    Buffer { offset: u64 },
    /// Any other memory.
    Global { address: u64 },
    /// One lane of a register of the PP.
    Lane(pp::Scalar),
    /// One lane of the coordinate on its way to the PP's sampler.
    Coordinate(u8),
    /// One lane of the PP's stack, counted four to a temporary.
    Temporary(i32),
}

impl Storage {
    /// Numbers for its smallest parts. Two places overlap if they share one. A memory that other
    /// lanes can write has none, since one lane's accesses do not say what it holds.
    pub fn atoms(self) -> Range<u64> {
        let within = |file: u64, first: u64, count: u64| {
            let first = file << 40 | first & 0xffff_ffff;
            first..first + count
        };
        match self {
            Self::Cell(cell) => within(0, cell.halves().start as u64, cell.halves().len() as u64),
            Self::Const(slot) => within(1, 2 * slot as u64, 2),
            Self::Private { address, bytes } => within(2, address / 2, bytes.div_ceil(2).into()),
            Self::Lane(lane) => within(3, lane.number() as u64, 1),
            Self::Coordinate(lane) => within(4, lane.into(), 1),
            Self::Temporary(lane) => within(5, lane.cast_unsigned().into(), 1),
            Self::Local { .. } | Self::Buffer { .. } | Self::Global { .. } => 0..0,
        }
    }

    /// Whether a write to one changes the other.
    pub fn overlaps(self, other: Self) -> bool {
        let theirs = other.atoms();
        self.atoms().any(|atom| theirs.contains(&atom))
    }

    /// Some bits that it holds, in words. ir3's registers have no type, so they show as both.
    pub fn show(self, value: Option<u32>) -> String {
        /// No shader computes with floats as small as the bits of these integers.
        const SMALL: i32 = 1 << 20;
        let Some(bits) = value else {
            return "poison".to_owned();
        };
        let float = f32::from_bits(bits);
        match self {
            Self::Lane(_) | Self::Coordinate(_) | Self::Temporary(_) => format!("{float:?}"),
            _ if self.atoms().count() == 1 && bits >= 1 << 10 => {
                format!(
                    "{bits:#06x} ({:?})",
                    half::f16::from_bits(bits as u16).to_f32()
                )
            }
            _ if (-SMALL..SMALL).contains(&bits.cast_signed()) => bits.cast_signed().to_string(),
            _ => format!("{bits:#010x} ({float:?})"),
        }
    }
}

impl From<ir3::exec::Location> for Storage {
    fn from(location: ir3::exec::Location) -> Self {
        use ir3::exec::Location;
        match location {
            Location::Register(cell) => Self::Cell(cell),
            Location::Const(slot) => Self::Const(slot),
            Location::Memory {
                space,
                offset,
                bytes,
            } => match space {
                Space::Private => Self::Private {
                    address: offset,
                    bytes,
                },
                Space::Local => Self::Local { address: offset },
                Space::Buffer => Self::Buffer { offset },
                Space::Global => Self::Global { address: offset },
            },
        }
    }
}

impl From<pp::exec::Location> for Storage {
    fn from(location: pp::exec::Location) -> Self {
        use pp::exec::Location;
        match location {
            Location::Register(lane) => Self::Lane(lane),
            Location::Coordinate(lane) => Self::Coordinate(lane),
            Location::Temporary(lane) => Self::Temporary(lane),
        }
    }
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cell(cell) => cell.operand().fmt(f),
            Self::Const(slot) => write!(f, "c{}.{}", slot / 4, COMPONENTS[slot % 4]),
            Self::Private { address, .. } => write!(f, "p[{address}]"),
            Self::Local { address } => write!(f, "l[{address}]"),
            Self::Buffer { offset } => write!(f, "buffer[{offset}]"),
            Self::Global { address } => write!(f, "g[{address:#x}]"),
            Self::Lane(lane) => lane.fmt(f),
            Self::Coordinate(lane) => write!(f, "coordinate.{}", COMPONENTS[usize::from(lane % 4)]),
            Self::Temporary(lane) => {
                let component = COMPONENTS[lane.rem_euclid(4) as usize];
                write!(f, "temporary[{}].{component}", lane.div_euclid(4))
            }
        }
    }
}
