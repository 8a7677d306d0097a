//! The storage behind a register operand.
//!
//! Every register lies in a *row*, at the number that instructions encode. A row has 32 bits for
//! each lane, and two half registers share the row of one full register: `hr0.x` and `hr0.y` are
//! the two parts of `r0.x`.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ir3::{Kind, Operand};

/// The number of rows.
pub const ROWS: usize = 256;
/// The number of 16-bit halves, which is the unit in which registers overlap.
pub const HALVES: usize = 2 * ROWS;

const PER_LANE_ROWS: u8 = 192;
const SHARED_ROWS: u8 = 32;
const ADDRESS_ROW: u8 = 244;
const PREDICATE_ROW: u8 = 248;

/// The part of a row that an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Part {
    Low,
    High,
    Full,
}

/// The storage behind one register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cell {
    pub row: u8,
    pub part: Part,
}

impl Cell {
    pub const A0: Cell = Cell {
        row: ADDRESS_ROW,
        part: Part::Low,
    };
    pub const A1: Cell = Cell {
        row: ADDRESS_ROW + 1,
        part: Part::Low,
    };
    pub const P0: Cell = Cell {
        row: PREDICATE_ROW,
        part: Part::Full,
    };

    /// A whole row.
    #[inline(always)]
    pub fn full(row: u8) -> Self {
        Self {
            row,
            part: Part::Full,
        }
    }

    /// `None` unless the operand is a register that exists.
    pub fn of(operand: Operand) -> Option<Self> {
        let in_file = |first_row: u8, index: u8| match (operand.half, index % 2) {
            (false, _) => Cell {
                row: first_row + index,
                part: Part::Full,
            },
            (true, 0) => Cell {
                row: first_row + index / 2,
                part: Part::Low,
            },
            (true, _) => Cell {
                row: first_row + index / 2,
                part: Part::High,
            },
        };
        match operand.kind {
            Kind::Gpr(index @ ..PER_LANE_ROWS) => Some(in_file(0, index)),
            Kind::Shared(index @ ..SHARED_ROWS) => Some(in_file(PER_LANE_ROWS, index)),
            Kind::Address(0) => Some(Cell::A0),
            Kind::Address(1) => Some(Cell::A1),
            Kind::Predicate(index @ ..4) | Kind::ScalarPredicate(index @ ..4) => Some(Cell {
                row: PREDICATE_ROW + index,
                part: Part::Full,
            }),
            _ => None,
        }
    }

    /// The per-lane register that a relative operand reaches.
    pub fn at_index(index: i32, half: bool) -> Option<Self> {
        Self::of(Operand::new(Kind::Gpr(index.try_into().ok()?)).with_half(half))
    }

    /// The inverse of [`Cell::of`].
    pub fn operand(self) -> Operand {
        let first_row = if self.is_shared() { PER_LANE_ROWS } else { 0 };
        if self.part == Part::Full || self.is_address() {
            return Operand::register(self.row);
        }
        Operand::register(
            first_row + (self.row - first_row) * 2 + u8::from(self.part == Part::High),
        )
        .with_half(true)
    }

    pub fn is_half(self) -> bool {
        self.part != Part::Full
    }

    pub fn is_general(self) -> bool {
        self.row < PER_LANE_ROWS
    }

    pub fn is_shared(self) -> bool {
        (PER_LANE_ROWS..PER_LANE_ROWS + SHARED_ROWS).contains(&self.row)
    }

    pub fn is_address(self) -> bool {
        self == Cell::A0 || self == Cell::A1
    }

    /// Whether the wave has it only once.
    pub fn is_uniform(self) -> bool {
        self.is_shared() || self == Cell::A1
    }

    /// Its first and its last half, which are the same for a half register.
    #[inline(always)]
    pub fn ends(self) -> [usize; 2] {
        let low = 2 * usize::from(self.row);
        [
            low + usize::from(self.part == Part::High),
            low + usize::from(self.part != Part::Low),
        ]
    }

    pub fn halves(self) -> Range<usize> {
        let [first, last] = self.ends();
        first..last + 1
    }

    /// The bits of its row that it covers, and the position of the lowest.
    #[inline(always)]
    pub fn field(self) -> (u32, u32) {
        match self.part {
            Part::Low => (0xffff, 0),
            Part::High => (0xffff_0000, 16),
            Part::Full => (u32::MAX, 0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_names_the_operand_that_it_came_from() {
        let operands = (0..=u8::MAX)
            .flat_map(|number| [false, true].map(|half| Operand::register(number).with_half(half)));
        let cells: Vec<_> = operands
            .filter_map(|operand| Some((operand, Cell::of(operand)?)))
            .collect();
        assert_eq!(cells.len(), 2 * (192 + 32 + 2 + 4));
        for (operand, cell) in cells {
            assert_eq!(cell.operand(), operand);
        }
    }
}
