//! All storage as one row of 16-bit cells, so that overlap is a comparison of ranges.

use std::ops::Range;

use crate::ir3::{Kind, Operand, Profile};

/// An index into the row.
pub type Cell = u16;

const GPRS: Cell = 48 * 4;
const SHARED_REGISTERS: Cell = 13 * 4;

/// Full per-lane registers, two cells each. On a merged file, half registers are single cells here.
const FULL: Cell = 0;
/// Half per-lane registers, on a split file.
const SPLIT_HALF: Cell = FULL + 2 * GPRS;
const SHARED: Cell = SPLIT_HALF + GPRS;
const ADDRESS: Cell = SHARED + 2 * SHARED_REGISTERS;
const PREDICATE: Cell = ADDRESS + 4;
/// The storage of varyings, which `ldlv` reads and `(ei)` frees.
const VARYINGS: Cell = PREDICATE + 4;
/// Consts, one cell each. They come last.
pub const CONSTS: Cell = VARYINGS + 1;

/// The register file that a cell belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum File {
    Lane,
    Shared,
    Address,
    Predicate,
    Varyings,
    Const,
}

/// Consecutive components of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Cell,
    pub end: Cell,
    pub file: File,
    pub half: bool,
}

impl Span {
    pub const VARYINGS: Self = Self {
        start: VARYINGS,
        end: VARYINGS + 1,
        file: File::Varyings,
        half: false,
    };
    /// What a register access through an unknown `a0.x` may touch.
    pub const ANY_LANE: Self = Self {
        start: FULL,
        end: SHARED,
        file: File::Lane,
        half: false,
    };
    /// What a const read through an unknown `a0.x` may touch. It includes the place of
    /// [`Span::UNKNOWN_CONST`].
    pub const ANY_CONST: Self = Self {
        start: CONSTS,
        end: Cell::MAX,
        file: File::Const,
        half: false,
    };
    /// What a const write through an unknown `a1.x` is taken to touch: no const that has a name.
    pub const UNKNOWN_CONST: Self = Self {
        start: Cell::MAX - 1,
        ..Self::ANY_CONST
    };

    /// The end of the full per-lane registers.
    pub const FULL_END: Cell = SPLIT_HALF;

    /// One full per-lane register. It lies past [`Span::FULL_END`] if there is no such register.
    #[inline(always)]
    pub fn of_full_register(number: u8) -> Self {
        let start = FULL + 2 * Cell::from(number);
        Self {
            start,
            end: start + 2,
            file: File::Lane,
            half: false,
        }
    }

    /// `components` components from a direct operand on, cut at the end of its file.
    #[inline]
    pub fn of(operand: Operand, components: u16, profile: &Profile) -> Option<Self> {
        let half = operand.half;
        let (file, cells, index) = match operand.kind {
            Kind::Gpr(index) if half && !profile.features.merged_registers => {
                (File::Lane, SPLIT_HALF..SHARED, index.into())
            }
            Kind::Gpr(index) => (File::Lane, FULL..SPLIT_HALF, index.into()),
            Kind::Shared(index) => (File::Shared, SHARED..ADDRESS, index.into()),
            Kind::Address(index) => (File::Address, ADDRESS..PREDICATE, index.into()),
            Kind::Predicate(index) | Kind::ScalarPredicate(index) => {
                (File::Predicate, PREDICATE..VARYINGS, index.into())
            }
            Kind::Const(index) => (File::Const, CONSTS..Self::UNKNOWN_CONST.start, index),
            _ => return None,
        };
        let stride = Self {
            start: 0,
            end: 0,
            file,
            half,
        }
        .stride();
        let cell = |component: u16| {
            cells
                .start
                .saturating_add(component.saturating_mul(stride))
                .min(cells.end)
        };
        let start = cell(index);
        let end = cell(index.saturating_add(components));
        (start < end).then_some(Self {
            start,
            end,
            file,
            half,
        })
    }

    /// The cells of one component.
    pub fn stride(self) -> Cell {
        if matches!(self.file, File::Lane | File::Shared) && !self.half {
            2
        } else {
            1
        }
    }

    pub fn cells(self) -> Range<Cell> {
        self.start..self.end
    }

    /// The first cell that both hold.
    pub fn overlap(self, other: Span) -> Option<Cell> {
        Some(self.start.max(other.start)).filter(|&first| first < self.end.min(other.end))
    }

    /// Which of its components holds a cell.
    pub fn component_at(self, cell: Cell) -> u16 {
        (cell - self.start) >> (self.stride() - 1)
    }

    /// The vec4 registers up to its end, in the full and in the split half file.
    pub fn footprint(self) -> [u16; 2] {
        match self.file {
            File::Lane if self.start < SPLIT_HALF => [(self.end - FULL).div_ceil(8), 0],
            File::Lane => [0, (self.end - SPLIT_HALF).div_ceil(4)],
            _ => [0, 0],
        }
    }

    /// The name of the component that holds a cell.
    pub fn name_at(self, cell: Cell) -> Option<String> {
        let index = |first: Cell| ((cell - first) / self.stride()) as u8;
        let kind = match self.file {
            File::Lane => Kind::Gpr(index(if cell < SPLIT_HALF { FULL } else { SPLIT_HALF })),
            File::Shared => Kind::Shared(index(SHARED)),
            File::Address => Kind::Address(index(ADDRESS)),
            File::Predicate => Kind::Predicate(index(PREDICATE)),
            File::Const if cell < Self::UNKNOWN_CONST.start => Kind::Const(cell - CONSTS),
            File::Const | File::Varyings => return None,
        };
        Some(Operand::new(kind).with_half(self.half).to_string())
    }
}
