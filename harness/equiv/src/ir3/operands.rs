//! Reads sources and writes results.

use std::ops::RangeInclusive;

use shadersim::ir3::semantics::cell::{Cell, Part};
use shadersim::ir3::semantics::float::Halves;
use shadersim::ir3::semantics::source::{CONST_SLOTS, Place as Named, Source, Target};
use shadersim::storage::Storage;

use super::{Issue, Machine, bounds};
use crate::array;
use crate::outcome::Gap;
use crate::state::{Place, Slot};
use crate::term::{Op, Term};

/// The places of the half registers, where they have a file of their own.
const FIRST_HALF_ROW: u32 = 256;
/// Those of private memory, word by word.
pub const FIRST_PRIVATE_WORD: u32 = 384;
const PER_LANE_COMPONENTS: u32 = 192;
/// An index that can reach more consts stands for the whole file.
const MOST_INDEXED_CONSTS: i64 = 256;

impl Machine<'_> {
    fn has_half_file(&self) -> bool {
        !self.shader.profile.features.merged_registers
            || self.shader.directives.grants.half_registers.is_some()
    }

    pub(super) fn slot(&self, cell: Cell) -> Slot {
        let place = if cell.is_uniform() {
            Place::of_wave(cell.row - PER_LANE_COMPONENTS as u8)
        } else if cell.is_general() && cell.is_half() && self.has_half_file() {
            Place::of_lane(FIRST_HALF_ROW + u32::from(cell.row))
        } else {
            Place::of_lane(cell.row.into())
        };
        place.part(cell.part)
    }

    /// The numbers of the registers that an index can reach.
    fn footprint(&self, half: bool) -> RangeInclusive<i64> {
        let grants = &self.shader.directives.grants;
        let components = match (half, self.has_half_file()) {
            (false, _) => grants.registers.map(|count| 4 * count),
            (true, false) => grants.registers.map(|count| 8 * count),
            (true, true) => grants.half_registers.map(|count| 4 * count),
        };
        0..=i64::from(components.unwrap_or(u32::MAX).min(PER_LANE_COMPONENTS)) - 1
    }
}

impl Issue<'_, '_> {
    /// What a slot holds, to be moved elsewhere.
    pub fn copy_from(&mut self, slot: Slot, storage: Storage) -> Term {
        let mut value = self.walk.read(self.terms, slot);
        if slot.place.is_of_wave() && !self.terms.is_uniform(value) {
            value = self.terms.kept_by(value, self.walk.guard());
            if !self.terms.is_uniform(value) && value != Term::UNDEFINED {
                value = self.terms.make(Op::Shared, &[value]);
            }
        }
        if self.journal.is_kept() {
            let seen = self.terms.seen_by(value, self.lanes);
            self.journal.read(self.index, storage, seen);
        }
        value
    }

    pub fn copy_of(&mut self, cell: Cell) -> Term {
        self.copy_from(self.machine.slot(cell), Storage::Cell(cell))
    }

    /// What a register holds, to be computed with.
    pub fn value_of(&mut self, cell: Cell) -> Term {
        let value = self.copy_of(cell);
        self.terms.seen_by(value, self.lanes)
    }

    /// The value of a source, to be moved elsewhere.
    pub fn copy(&mut self, source: &Source) -> Result<Term, Gap> {
        let bits = match source.place {
            Named::Register(cell) => self.copy_of(cell),
            Named::Immediate(bits) => self.terms.bits(bits),
            Named::Const(slot) => self.constant(source, slot.into()),
            Named::RelativeRegister(offset) => self.indexed_register(offset, source.half)?,
            Named::RelativeConst(offset) => self.indexed_const(source, offset),
        };
        let interpretation = source.interpretation();
        if interpretation.is_identity() {
            return Ok(bits);
        }
        let bits = self.terms.seen_by(bits, self.lanes);
        let halves = Halves::of(self.machine.shader.profile);
        let known = self.terms.tabulate(&[bits], &mut |numbers| {
            let mut value = [numbers[0]];
            interpretation.apply(&mut value, halves);
            value[0]
        });
        Ok(known.unwrap_or_else(|| self.terms.make(Op::Read(interpretation), &[bits])))
    }

    /// The value of a source, to be computed with.
    pub fn read(&mut self, source: &Source) -> Result<Term, Gap> {
        let value = self.copy(source)?;
        Ok(self.terms.seen_by(value, self.lanes))
    }

    /// What a source stands for in an instruction whose sources may be aliases.
    pub fn unaliased(&self, source: &Source) -> Result<Source, Gap> {
        let mut aliases = self.machine.aliases.iter();
        match aliases.rfind(|(name, _)| source.place == Named::Register(*name)) {
            Some(&(_, operand)) if self.instruction.opcode.category() == 5 => {
                source.redirected_to(operand).map_err(Gap::unknown)
            }
            _ => Ok(*source),
        }
    }

    /// The value of a source that may be an alias, to be computed with.
    pub fn fetch(&mut self, source: &Source) -> Result<Term, Gap> {
        self.read(&self.unaliased(source)?)
    }

    fn constant(&mut self, source: &Source, slot: usize) -> Term {
        let value = self.machine.read_const(self.terms, slot);
        self.journal.read(self.index, Storage::Const(slot), value);
        if source.half && self.machine.shader.profile.generation < 6 {
            let number = self.terms.bits(slot as u32);
            let packed = self.machine.read_const(self.terms, slot / 2);
            let either = self.terms.make(Op::Tuple, &[number, value, packed]);
            return self.demoted(source, either);
        }
        self.demoted(source, value)
    }

    /// Before a6xx it is not known whether halves are demoted or packed two to a const. So there
    /// `value` stands for both.
    fn demoted(&mut self, source: &Source, value: Term) -> Term {
        if source.narrows_consts() {
            let halves = Halves::of(self.machine.shader.profile);
            let known = self
                .terms
                .tabulate(&[value], &mut |it| source.demote(it[0], halves));
            known.unwrap_or_else(|| self.terms.make(Op::Demote, &[value]))
        } else if source.half {
            self.terms.low(value)
        } else {
            value
        }
    }

    /// `a0.x`, and the numbers that it can hold.
    fn address(&mut self) -> (Term, RangeInclusive<i64>) {
        let index = self.value_of(Cell::A0);
        (index, bounds::of_half(self.terms, index))
    }

    fn indexed_const(&mut self, source: &Source, offset: i16) -> Term {
        let (index, bounds) = self.address();
        let offset = i64::from(offset);
        let slots = bounds.start() + offset..=bounds.end() + offset;
        let granted = self.machine.shader.directives.grants.indexed_consts();
        let limit = granted.map_or(CONST_SLOTS, |rows| CONST_SLOTS.min(4 * rows as usize));
        let is_inside = array::common(&slots, &(0..=limit as i64 - 1)) == slots;
        let value = if !is_inside || slots.end() - slots.start() >= MOST_INDEXED_CONSTS {
            let file = self.machine.const_file(self.terms);
            self.terms.element(index, -offset, &[file])
        } else if slots.start() == slots.end() {
            return self.constant(source, *slots.start() as usize);
        } else {
            let read = |slot| self.machine.read_const(self.terms, slot as usize);
            let elements = Vec::from_iter(slots.map(read));
            self.terms.element(index, *bounds.start(), &elements)
        };
        if source.half && self.machine.shader.profile.generation < 6 {
            let file = self.machine.const_file(self.terms);
            let offset = self.terms.bits(offset as u32);
            let either = self.terms.make(Op::Tuple, &[offset, value, file]);
            return self.demoted(source, either);
        }
        self.demoted(source, value)
    }

    /// Each index that reaches a register, with that register.
    fn reach(&mut self, bounds: &RangeInclusive<i64>, offset: i16, half: bool) -> Vec<(i64, Cell)> {
        let offset = i64::from(offset);
        let numbers = bounds.start() + offset..=bounds.end() + offset;
        let within = array::common(&numbers, &self.machine.footprint(half));
        self.machine.lacks_bounds |= within != numbers;
        self.machine.indexes_registers = true;
        let element = |number: i64| Some((number - offset, Cell::at_index(number as i32, half)?));
        within.filter_map(element).collect()
    }

    fn indexed_register(&mut self, offset: i16, half: bool) -> Result<Term, Gap> {
        let (index, bounds) = self.address();
        let reach = self.reach(&bounds, offset, half);
        match reach[..] {
            [] => Err(Gap::unknown("an index outside the registers")),
            [(_, cell)] if bounds.start() == bounds.end() => Ok(self.copy_of(cell)),
            [(first, _), ..] => {
                let elements = Vec::from_iter(reach.iter().map(|&(_, cell)| self.value_of(cell)));
                let element = self.terms.element(index, first, &elements);
                Ok(if half {
                    self.terms.low(element)
                } else {
                    element
                })
            }
        }
    }

    pub fn write(&mut self, target: Target, value: Term) -> Result<(), Gap> {
        match target {
            Target::Discarded => {}
            Target::Register(cell) => self.write_register(cell, value),
            Target::Relative { offset, half } => {
                let (index, bounds) = self.address();
                let value = if half { self.terms.low(value) } else { value };
                let is_known = bounds.start() == bounds.end();
                for (own, cell) in self.reach(&bounds, offset, half) {
                    let mut new = value;
                    if !is_known {
                        let value = self.terms.seen_by(value, self.lanes);
                        let old = self.value_of(cell);
                        new = self.terms.replaced(index, own, value, old);
                    }
                    self.write_register(cell, new);
                }
            }
        }
        Ok(())
    }

    fn write_register(&mut self, cell: Cell, value: Term) {
        let slot = self.machine.slot(cell);
        let storage = Some(Storage::Cell(cell));
        if !cell.is_uniform() && !self.is_scalar {
            return self.write_slot(slot, storage, value);
        }
        let value = self.fitted(slot, value);
        let mut value = self.of_first_lane(value);
        self.journal.write(self.index, storage, value);
        if self.lanes != self.walk.guard() {
            // Predication may have left no lane to write it.
            let mask = self.walk.exact_mask(self.terms, self.lanes);
            let old = self.walk.read(self.terms, slot);
            let old = self.terms.seen_by(old, self.walk.guard());
            value = self.terms.make(Op::Overwritten, &[mask, value, old]);
        }
        self.walk.write_for_wave(self.terms, slot, value);
    }

    fn fitted(&mut self, slot: Slot, value: Term) -> Term {
        if slot.part == Part::Full {
            value
        } else {
            self.terms.low(value)
        }
    }

    /// Writes a slot of each lane that executes.
    pub fn write_slot(&mut self, slot: Slot, storage: Option<Storage>, value: Term) {
        let mut value = self.fitted(slot, value);
        self.journal.write(self.index, storage, value);
        let guard = self.walk.guard();
        if self.lanes != guard {
            let old = self.walk.read(self.terms, slot);
            let ways = self.terms.ways(self.lanes, guard);
            value = self.terms.choose(ways, value, old);
        }
        self.walk.write(self.terms, slot, value);
    }

    /// A value as the first lane that executes has it.
    pub fn of_first_lane(&mut self, value: Term) -> Term {
        if self.terms.is_uniform(value) {
            return value;
        }
        let value = self.terms.seen_by(value, self.lanes);
        if self.terms.is_uniform(value) || value == Term::UNDEFINED {
            return self.terms.sealed(value);
        }
        let mask = self.subgroup();
        self.terms.make(Op::First, &[mask, value])
    }

    /// The mask of the lanes that execute, where the size of the wave matters too.
    pub fn subgroup(&mut self) -> Term {
        let mask = self.walk.exact_mask(self.terms, self.lanes);
        let size = self.terms.bits(self.machine.wave_size());
        self.terms.make(Op::Tuple, &[mask, size])
    }
}
