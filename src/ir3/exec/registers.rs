//! The registers of one wave.
//!
//! Every register is a row of lanes, at the number that instructions encode. One that the wave has
//! only once (shared, `a1.x`) holds its value in all lanes, so that no reader need tell the two
//! apart.

use crate::ir3::semantics::cell::{Cell, HALVES, ROWS};
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, Row, blend, blend_field, update};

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
    /// Rows as they were before the fast path wrote all their lanes.
    sheltered: Vec<(u8, Box<Row>)>,
    is_sheltered: Box<[bool; ROWS]>,
    /// The rows that are known to hold no denormal in any lane that counts.
    is_flushed: Box<[bool; ROWS]>,
}

impl Registers {
    pub fn new() -> Self {
        Self {
            rows: boxed_array(None),
            poison: boxed_array(ALL_LANES),
            written: Vec::new(),
            spare: Vec::new(),
            sheltered: Vec::new(),
            is_sheltered: boxed_array(false),
            is_flushed: boxed_array(false),
        }
    }

    /// Makes every register poison again.
    pub fn reset(&mut self) {
        for row in self.written.drain(..).map(usize::from) {
            if let Some(values) = self.rows[row].take() {
                self.spare.push(values);
            }
            self.is_flushed[row] = false;
            self.poison[2 * row..][..2].fill(ALL_LANES);
        }
    }

    /// The whole row that holds a register.
    #[inline(always)]
    pub fn row(&self, cell: Cell) -> &Lanes {
        self.rows[usize::from(cell.row)]
            .as_ref()
            .map_or(&Row::POISON.0, |row| &row.0)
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
            blend_field(
                &mut self.row_mut(cell, Some(&Row::POISON)).0,
                values,
                lanes,
                field,
                shift,
            );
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

    /// Gives all lanes of a row these values, and leaves any bits in `values`. Poison stays as it
    /// is.
    #[inline(always)]
    pub fn exchange_values(&mut self, row: u8, values: &mut Box<Row>) {
        std::mem::swap(self.row_mut(Cell::full(row), None), values);
    }

    /// Notes that no lane of a row that counts is a denormal, until the row is written again.
    #[inline(always)]
    pub fn note_flushed(&mut self, row: u8, is_flushed: bool) {
        self.is_flushed[usize::from(row)] = is_flushed;
    }

    #[inline(always)]
    pub fn is_flushed(&self, row: u8) -> bool {
        self.is_flushed[usize::from(row)]
    }

    /// Keeps a row's values for [`Self::restore_all_but`], unless it has done so. The row must be
    /// given new ones at once.
    #[inline(always)]
    pub fn shelter(&mut self, row: u8) {
        if !std::mem::replace(&mut self.is_sheltered[usize::from(row)], true) {
            let mut old = self.spare.pop().unwrap_or_else(|| Box::new(Row::POISON));
            std::mem::swap(self.row_mut(Cell::full(row), Some(&Row::POISON)), &mut old);
            self.sheltered.push((row, old));
        }
    }

    /// Gives the rows that were sheltered their old values back, except in some lanes.
    #[inline(always)]
    pub fn restore_all_but(&mut self, lanes: LaneMask) {
        while let Some((row, old)) = self.sheltered.pop() {
            self.is_sheltered[usize::from(row)] = false;
            blend(&mut self.row_mut(Cell::full(row), None).0, &old.0, !lanes);
            self.spare.push(old);
        }
    }

    /// A row that is written for the first time starts as `initial`, or as any bits.
    #[inline(always)]
    fn row_mut(&mut self, cell: Cell, initial: Option<&Row>) -> &mut Box<Row> {
        self.is_flushed[usize::from(cell.row)] = false;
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
    vec![element; N]
        .try_into()
        .unwrap_or_else(|_| unreachable!("the vector has N elements"))
}
