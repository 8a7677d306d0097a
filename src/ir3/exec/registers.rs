//! The registers of one wave.
//!
//! Every register is a row of lanes, at the number that instructions encode. One that the wave has
//! only once (shared, `a1.x`) holds its value in all lanes, so that no reader need tell the two apart.

use std::ops::Range;

use super::lanes::{ALL_LANES, LaneMask, Lanes, Row, blend_field, merge, update};
use crate::ir3::{Kind, Operand};

const ROWS: usize = 256;
/// The number of 16-bit halves, which is the unit in which registers overlap.
pub(super) const HALVES: usize = 2 * ROWS;
const PER_LANE_ROWS: u8 = 192;
const SHARED_ROWS: u8 = 32;
const ADDRESS_ROW: u8 = 244;
const PREDICATE_ROW: u8 = 248;

/// The part of a row that an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Low,
    High,
    Full,
}

/// The storage behind one register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    pub row: u8,
    pub part: Part,
}

impl Cell {
    pub const A0: Cell = Cell { row: ADDRESS_ROW, part: Part::Low };
    pub const A1: Cell = Cell { row: ADDRESS_ROW + 1, part: Part::Low };
    pub const P0: Cell = Cell { row: PREDICATE_ROW, part: Part::Full };

    /// A whole row.
    #[inline(always)]
    pub fn full(row: u8) -> Self {
        Self { row, part: Part::Full }
    }

    /// `None` unless the operand is a register that exists.
    pub fn of(operand: Operand) -> Option<Self> {
        let in_file = |first_row: u8, index: u8| match (operand.half, index % 2) {
            (false, _) => Cell { row: first_row + index, part: Part::Full },
            (true, 0) => Cell { row: first_row + index / 2, part: Part::Low },
            (true, _) => Cell { row: first_row + index / 2, part: Part::High },
        };
        match operand.kind {
            Kind::Gpr(index @ ..PER_LANE_ROWS) => Some(in_file(0, index)),
            Kind::Shared(index @ ..SHARED_ROWS) => Some(in_file(PER_LANE_ROWS, index)),
            Kind::Address(0) => Some(Cell::A0),
            Kind::Address(1) => Some(Cell::A1),
            Kind::Predicate(index @ ..4) | Kind::ScalarPredicate(index @ ..4) => {
                Some(Cell { row: PREDICATE_ROW + index, part: Part::Full })
            }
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
        Operand::register(first_row + (self.row - first_row) * 2 + u8::from(self.part == Part::High)).with_half(true)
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
        [low + usize::from(self.part == Part::High), low + usize::from(self.part != Part::Low)]
    }

    pub fn halves(self) -> Range<usize> {
        let [first, last] = self.ends();
        first..last + 1
    }

    /// The bits of its row that it covers, and the position of the lowest.
    #[inline(always)]
    fn field(self) -> (u32, u32) {
        match self.part {
            Part::Low => (0xffff, 0),
            Part::High => (0xffff_0000, 16),
            Part::Full => (u32::MAX, 0),
        }
    }
}

/// The values of all registers, and the lanes in which they are poison.
///
/// Rows are boxed so that a result can take a register's place without a copy.
pub(super) struct Registers {
    /// `None` until the first write.
    rows: Box<[Option<Box<Row>>; ROWS]>,
    poison: Box<[LaneMask; HALVES]>,
    written: Vec<u8>,
    #[expect(clippy::vec_box, reason = "the boxes move to and from `rows`")]
    spare: Vec<Box<Row>>,
}

impl Registers {
    pub fn new() -> Self {
        Self { rows: boxed_array(None), poison: boxed_array(ALL_LANES), written: Vec::new(), spare: Vec::new() }
    }

    /// Makes every register poison again.
    pub fn reset(&mut self) {
        for row in self.written.drain(..).map(usize::from) {
            self.spare.extend(self.rows[row].take());
            self.poison[2 * row..][..2].fill(ALL_LANES);
        }
    }

    /// The whole row that holds a register.
    #[inline(always)]
    pub fn row(&self, cell: Cell) -> &Lanes {
        self.rows[usize::from(cell.row)].as_ref().map_or(&Row::POISON.0, |row| &row.0)
    }

    #[inline(always)]
    pub fn poison(&self, cell: Cell) -> LaneMask {
        let [first, last] = cell.ends();
        self.poison[first] | self.poison[last]
    }

    /// Copies a register into the low bits of `values`.
    pub fn load(&self, cell: Cell, values: &mut Lanes) {
        *values = *self.row(cell);
        if cell.is_half() {
            let (field, shift) = cell.field();
            update(values, |stored| (stored & field) >> shift);
        }
    }

    /// Writes the lanes of `lanes`.
    #[inline]
    pub fn store(&mut self, cell: Cell, values: &Lanes, lanes: LaneMask, poison: LaneMask) {
        let (field, shift) = cell.field();
        if lanes == ALL_LANES && !cell.is_half() {
            self.row_mut(cell, None).0 = *values;
        } else {
            blend_field(&mut self.row_mut(cell, Some(&Row::POISON)).0, values, lanes, field, shift);
        }
        self.set_poison(cell, lanes, poison);
    }

    /// Sets which of `lanes` are poison.
    #[inline(always)]
    pub fn set_poison(&mut self, cell: Cell, lanes: LaneMask, poison: LaneMask) {
        for half in cell.ends() {
            self.poison[half] = self.poison[half] & !lanes | poison & lanes;
        }
    }

    /// Gives all lanes of a row these values, and leaves any bits in `values`. Poison stays as it is.
    #[inline(always)]
    pub fn exchange_values(&mut self, row: u8, values: &mut Box<Row>) {
        std::mem::swap(self.row_mut(Cell::full(row), None), values);
    }

    /// Gives some lanes of a row these values. Poison stays as it is.
    #[inline(always)]
    pub fn blend_values(&mut self, row: u8, values: &Lanes, lanes: LaneMask) {
        merge(&mut self.row_mut(Cell::full(row), Some(&Row::POISON)).0, values, lanes, |_, new| new);
    }

    /// A row that is written for the first time starts as `initial`, or as any bits.
    #[inline(always)]
    fn row_mut(&mut self, cell: Cell, initial: Option<&Row>) -> &mut Box<Row> {
        self.rows[usize::from(cell.row)].get_or_insert_with(|| {
            self.written.push(cell.row);
            let mut row = self.spare.pop().unwrap_or_else(|| Box::new(Row::POISON));
            if let Some(initial) = initial {
                *row = *initial;
            }
            row
        })
    }
}

/// An array that is too large to build on the stack.
pub(super) fn boxed_array<T: Clone, const N: usize>(element: T) -> Box<[T; N]> {
    vec![element; N].try_into().unwrap_or_else(|_| unreachable!("the vector has N elements"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_names_the_operand_that_it_came_from() {
        let operands =
            (0..=u8::MAX).flat_map(|number| [false, true].map(|half| Operand::register(number).with_half(half)));
        let cells: Vec<_> = operands.filter_map(|operand| Some((operand, Cell::of(operand)?))).collect();
        assert_eq!(cells.len(), 2 * (192 + 32 + 2 + 4));
        for (operand, cell) in cells {
            assert_eq!(cell.operand(), operand);
        }
    }
}
