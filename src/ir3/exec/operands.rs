//! Reads sources and writes results. Every access passes the hazard checks on its way.

use super::alu::Workspace;
use super::launch::Component;
use super::machine::Machine;
use crate::Fault;
use crate::ir3::Rounding;
use crate::ir3::semantics::arithmetic::Resize;
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::lanes::{
    ALL_LANES, LaneMask, Lanes, MAX_LANES, Vector, Word, all_if, blend, first_lane, has_lane,
};
use crate::ir3::semantics::memory::Space;
use crate::ir3::semantics::source::{Place, Results, Source, Target};
use crate::machine::observer::{Access, Direction};
use crate::machine::poison;

/// What an [observer](crate::machine::observer) hears of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A register of any file.
    Register(Cell),
    /// A slot of the const file.
    Const(usize),
    /// One component in a memory.
    Memory {
        /// Which memory.
        space: Space,
        /// Its first byte, which in a buffer counts from the start of the binding.
        offset: u64,
        /// Its size.
        bytes: u8,
    },
}

impl Machine<'_> {
    /// Reads a source `delay` slots after issue, and returns its poison lanes.
    pub fn read(&mut self, source: &Source, delay: u8, values: &mut Lanes) -> LaneMask {
        let word = match source.place {
            Place::Immediate(bits) => Word::known(bits),
            Place::Const(slot) => self.read_const(source, slot.into(), self.executing()),
            Place::Register(cell) => {
                let poison = self.read_register(cell, self.executing(), delay, values);
                source.interpret(values, self.halves());
                return poison;
            }
            Place::RelativeRegister(offset) | Place::RelativeConst(offset) => {
                return self.read_relative(source, offset, delay, values);
            }
        };
        let mut value = [word.bits];
        source.interpret(&mut value, self.halves());
        values.fill(value[0]);
        all_if(word.poison)
    }

    /// Reads a source of a category 5 or 6 instruction, or the one that an alias puts in its place.
    pub fn fetch(&mut self, source: &Source) -> Result<Vector, Fault> {
        let source = self.unaliased(source)?;
        Ok(self.fetch_source(&source, 0))
    }

    /// The same for a source that counts as zero if it is absent.
    pub fn fetch_or_zero(&mut self, source: Option<&Source>) -> Result<Vector, Fault> {
        match source {
            Some(source) => self.fetch(source),
            None => Ok(Vector::splat(0)),
        }
    }

    pub fn fetch_source(&mut self, source: &Source, delay: u8) -> Vector {
        let mut vector = Vector::splat(0);
        vector.poison = self.read(source, delay, &mut vector.values);
        vector
    }

    /// Reads a source that all lanes are trusted to agree on.
    pub fn fetch_uniform(&mut self, source: &Source) -> Result<Word, Fault> {
        Ok(self.fetch(source)?.get(first_lane(self.executing())))
    }

    /// Copies the bits of a register, and returns its poison lanes.
    pub fn read_register(
        &mut self,
        cell: Cell,
        lanes: LaneMask,
        delay: u8,
        values: &mut Lanes,
    ) -> LaneMask {
        let too_early = self.note_read(cell, lanes, delay);
        self.wave.registers.load(cell, values);
        let mut poison = self.wave.registers.poison(cell);
        if too_early != 0 {
            poison = self.let_stale_through(cell, too_early, values, poison);
        }
        if self.is_observed {
            self.observe_register(Direction::Read, cell, lanes, values, poison);
        }
        poison
    }

    #[cold]
    fn observe_register(
        &mut self,
        direction: Direction,
        cell: Cell,
        lanes: LaneMask,
        values: &Lanes,
        poison: LaneMask,
    ) {
        let width = if cell.is_half() { 0xffff } else { u32::MAX };
        let value = |lane: usize| (!has_lane(poison, lane)).then_some(values[lane] & width);
        if let Some(observer) = self.host.observer() {
            observer.access(Access {
                direction,
                place: Location::Register(cell),
                lanes,
                value: &value,
            });
        }
    }

    /// Tells any observer that the coming accesses belong to one operation of the instruction.
    #[inline(always)]
    pub fn observe_operation(&mut self, number: usize) {
        if self.is_observed
            && let Some(observer) = self.host.observer()
        {
            observer.attribute_to(number..number + 1);
        }
    }

    /// Tells the observer of the outputs of a wave that has ended, as operations of its last
    /// instruction.
    pub fn show_outputs(&mut self) {
        let outputs = self.context.launch.outputs.iter().copied();
        let cells = Vec::from_iter(outputs.filter_map(Component::cell));
        let mut values = [0; MAX_LANES];
        for (number, cell) in cells.into_iter().enumerate() {
            self.wave.registers.load(cell, &mut values);
            let poison = self.wave.registers.poison(cell);
            self.observe_operation(number);
            self.observe_register(
                Direction::Read,
                cell,
                self.wave.flow.kept(),
                &values,
                poison,
            );
        }
    }

    /// Tells any observer of one word that some lanes read or write.
    #[inline(always)]
    pub fn observe_word(
        &mut self,
        direction: Direction,
        place: Location,
        lanes: LaneMask,
        word: Word,
    ) {
        if self.is_observed
            && let Some(observer) = self.host.observer()
        {
            let value = |_| (!word.poison).then_some(word.bits);
            observer.access(Access {
                direction,
                place,
                lanes,
                value: &value,
            });
        }
    }

    #[cold]
    fn let_stale_through(
        &self,
        cell: Cell,
        lanes: LaneMask,
        values: &mut Lanes,
        poison: LaneMask,
    ) -> LaneMask {
        let Some(previous) = &self.wave.previous else {
            return poison;
        };
        let mut stale = [0; MAX_LANES];
        previous.load(cell, &mut stale);
        blend(values, &stale, lanes);
        poison & !lanes | previous.poison(cell) & lanes
    }

    fn read_const(&mut self, source: &Source, slot: usize, lanes: LaneMask) -> Word {
        let too_early = self.note_const_read(slot, lanes);
        let constants = match &self.context.previous_constants {
            Some(previous) if too_early => previous,
            _ => &self.context.launch.constants,
        };
        let word = constants.get(slot);
        self.observe_word(Direction::Read, Location::Const(slot), lanes, word);
        Word {
            bits: source.demote(word.bits, self.halves()),
            ..word
        }
    }

    /// The value of `a0.x` in each lane.
    fn indices(&mut self, delay: u8) -> Vector {
        let mut indices = Vector::splat(0);
        indices.poison = self.read_register(Cell::A0, self.executing(), delay, &mut indices.values);
        indices
    }

    /// The register that a relative operand reaches, if it lies within the footprint.
    fn cell_at(&self, index: i32, half: bool) -> Option<Cell> {
        Cell::at_index(index, half).filter(|cell| usize::from(cell.row) < self.program.registers)
    }

    /// An index outside what the state grants reads poison: GLSL leaves such an access undefined.
    fn read_relative(
        &mut self,
        source: &Source,
        offset: i16,
        delay: u8,
        values: &mut Lanes,
    ) -> LaneMask {
        let indices = self.indices(delay);
        let mut poison = indices.poison;
        let mut element = Vector::splat(0);
        values.fill(poison::BITS);
        for (index, lanes) in indices.groups(self.executing()) {
            let index = i32::from(index as i16) + i32::from(offset);
            let elements = &mut element.values;
            element.poison = match (source.place, self.cell_at(index, source.half)) {
                (Place::RelativeRegister(_), Some(cell)) => {
                    self.speculate(|machine| machine.read_register(cell, lanes, delay, elements))
                }
                (Place::RelativeConst(_), _)
                    if (0..self.program.consts as i32).contains(&index) =>
                {
                    let word = self.read_const(source, index as usize, lanes);
                    elements.fill(word.bits);
                    all_if(word.poison)
                }
                _ => {
                    elements.fill(poison::BITS);
                    ALL_LANES
                }
            };
            // Poison is only a suspicion, as in `0 * x`, so it must not change the bits.
            blend(values, elements, lanes);
            poison |= element.poison & lanes;
        }
        source.interpret(values, self.halves());
        poison
    }

    /// Writes the executing lanes, `delay` slots after issue. It may change `values`.
    pub fn write(&mut self, target: Target, delay: u8, values: &mut Lanes, poison: LaneMask) {
        match target {
            Target::Register(cell) => {
                self.write_register(cell, self.executing(), delay, values, poison);
            }
            Target::Relative { offset, half } => {
                self.write_relative(offset, half, delay, values, poison);
            }
            Target::Discarded => {}
        }
    }

    /// The same for the result in the workspace, which may take the register's place with no copy.
    pub fn write_result(
        &mut self,
        target: Target,
        delay: u8,
        workspace: &mut Workspace,
        poison: LaneMask,
    ) {
        let lanes = self.executing();
        let is_plain = lanes == self.wave.flow.launched
            && !(self.is_observed || self.op.meaning.is_scalar || self.wave.previous.is_some());
        match target {
            Target::Register(cell) if is_plain && !cell.is_half() && !cell.is_uniform() => {
                self.note_write(cell, lanes, delay);
                self.wave
                    .registers
                    .exchange_values(cell.row, &mut workspace.result);
                self.wave
                    .registers
                    .set_poison(cell, ALL_LANES, poison | !lanes);
            }
            _ => self.write(target, delay, &mut workspace.result.0, poison),
        }
    }

    /// Writes a result. `component` gives the value for each destination, from its position and its
    /// component.
    pub fn commit(&mut self, results: &Results, mut component: impl FnMut(usize, u8) -> Vector) {
        for (position, destination) in results.destinations.iter().enumerate() {
            let mut result = component(position, destination.component);
            if results.narrows {
                Resize::Narrow(Rounding::Even).apply(&mut result.values, self.halves());
            }
            self.observe_operation(position);
            self.commit_to(destination.target, 0, result);
        }
    }

    pub fn commit_to(&mut self, target: Target, delay: u8, mut result: Vector) {
        self.write(target, delay, &mut result.values, result.poison);
    }

    fn write_register(
        &mut self,
        cell: Cell,
        lanes: LaneMask,
        delay: u8,
        values: &mut Lanes,
        mut poison: LaneMask,
    ) {
        self.note_write(cell, lanes, delay);
        let mut stored = lanes;
        if cell.is_uniform() || self.op.meaning.is_scalar {
            if lanes == 0 && !self.op.meaning.is_scalar {
                return;
            }
            let lane = first_lane(lanes);
            *values = [values[lane]; MAX_LANES];
            stored = ALL_LANES;
            poison = all_if(has_lane(poison, lane));
        } else if lanes == self.wave.flow.launched {
            // Lanes that were never launched may hold anything, which saves the blend.
            stored = ALL_LANES;
            poison |= !lanes;
        }
        if self.wave.previous.is_some() {
            self.wave.remember(cell, stored);
        }
        self.wave.registers.store(cell, values, stored, poison);
        if self.is_observed {
            self.observe_register(Direction::Write, cell, stored, values, poison);
        }
    }

    /// A write outside the footprint is dropped.
    fn write_relative(
        &mut self,
        offset: i16,
        half: bool,
        delay: u8,
        values: &mut Lanes,
        poison: LaneMask,
    ) {
        let indices = self.indices(delay);
        self.warn_of_poison_choice(indices.poison, "the index in a0.x");
        for (index, lanes) in indices.groups(self.executing()) {
            if let Some(cell) = self.cell_at(i32::from(index as i16) + i32::from(offset), half) {
                self.write_register(cell, lanes, delay, values, poison);
            }
        }
    }
}
