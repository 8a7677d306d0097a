//! Reads sources and writes results. Every access passes the hazard checks on its way.

use super::lanes::{
    ALL_LANES, LaneMask, Lanes, MAX_LANES, POISON_BITS, Vector, Word, all_if, blend, first_lane, has_lane,
};
use super::machine::Machine;
use super::registers::Cell;
use super::source::{Place, Reading, Source, Target};
use crate::Fault;
use crate::ir3::Operand;

impl Machine<'_> {
    /// Reads a source `delay` slots after issue, and returns its poison lanes.
    pub fn read(&mut self, source: &Source, delay: u8, values: &mut Lanes) -> LaneMask {
        let word = match source.place {
            Place::Immediate(bits) => Word::known(bits),
            Place::Const(slot) => self.read_const(source, slot.into(), self.executing()),
            Place::Register(cell) => {
                let poison = self.read_register(cell, self.executing(), delay, values);
                source.interpret(values);
                return poison;
            }
            Place::RelativeRegister(offset) | Place::RelativeConst(offset) => {
                return self.read_relative(source, offset, delay, values);
            }
        };
        let mut value = [word.bits];
        source.interpret(&mut value);
        values.fill(value[0]);
        all_if(word.poison)
    }

    /// Reads a source of a category 5 or 6 instruction, or the one that an alias puts in its place.
    pub fn fetch(&mut self, operand: Operand, reading: Reading) -> Result<Vector, Fault> {
        Ok(self.fetch_source(&Source::new(self.unaliased(operand), reading)?, 0))
    }

    pub fn fetch_source(&mut self, source: &Source, delay: u8) -> Vector {
        let mut vector = Vector::splat(0);
        vector.poison = self.read(source, delay, &mut vector.values);
        vector
    }

    /// Reads a source that all lanes are trusted to agree on.
    pub fn fetch_uniform(&mut self, operand: Operand) -> Result<Word, Fault> {
        Ok(self.fetch(operand, Reading::Unsigned)?.get(first_lane(self.executing())))
    }

    /// Copies the bits of a register, and returns its poison lanes.
    pub fn read_register(&mut self, cell: Cell, lanes: LaneMask, delay: u8, values: &mut Lanes) -> LaneMask {
        let too_early = self.note_read(cell, lanes, delay);
        self.wave.registers.load(cell, values);
        let poison = self.wave.registers.poison(cell);
        if too_early == 0 { poison } else { self.let_stale_through(cell, too_early, values, poison) }
    }

    #[cold]
    fn let_stale_through(&self, cell: Cell, lanes: LaneMask, values: &mut Lanes, poison: LaneMask) -> LaneMask {
        let Some(previous) = &self.wave.previous else { return poison };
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
        Word { bits: source.demote(word.bits), ..word }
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
    fn read_relative(&mut self, source: &Source, offset: i16, delay: u8, values: &mut Lanes) -> LaneMask {
        let indices = self.indices(delay);
        let mut poison = indices.poison;
        let mut element = Vector::splat(0);
        values.fill(POISON_BITS);
        for (index, lanes) in indices.groups(self.executing()) {
            let index = i32::from(index as i16) + i32::from(offset);
            let elements = &mut element.values;
            element.poison = match (source.place, self.cell_at(index, source.half)) {
                (Place::RelativeRegister(_), Some(cell)) => self.read_register(cell, lanes, delay, elements),
                (Place::RelativeConst(_), _) if (0..self.program.consts as i32).contains(&index) => {
                    let word = self.read_const(source, index as usize, lanes);
                    elements.fill(word.bits);
                    all_if(word.poison)
                }
                _ => {
                    elements.fill(POISON_BITS);
                    ALL_LANES
                }
            };
            // Poison is only a suspicion, as in `0 * x`, so it must not change the bits.
            blend(values, elements, lanes);
            poison |= element.poison & lanes;
        }
        source.interpret(values);
        poison
    }

    /// Writes the executing lanes, `delay` slots after issue. It may change `values`.
    pub fn write(&mut self, target: Target, delay: u8, values: &mut Lanes, poison: LaneMask) {
        match target {
            Target::Register(cell) => self.write_register(cell, self.executing(), delay, values, poison),
            Target::Relative { offset, half } => self.write_relative(offset, half, delay, values, poison),
            Target::Discarded => {}
        }
    }

    /// Writes one component of a category 5 or 6 result.
    pub fn commit(&mut self, operand: Operand, result: Vector) -> Result<(), Fault> {
        self.commit_to(Target::new(operand)?, 0, result);
        Ok(())
    }

    pub fn commit_to(&mut self, target: Target, delay: u8, mut result: Vector) {
        self.write(target, delay, &mut result.values, result.poison);
    }

    fn write_register(&mut self, cell: Cell, lanes: LaneMask, delay: u8, values: &mut Lanes, mut poison: LaneMask) {
        self.note_write(cell, lanes, delay);
        let mut stored = lanes;
        if cell.is_uniform() || self.op.scalar {
            if lanes == 0 && !self.op.scalar {
                return;
            }
            let lane = first_lane(lanes);
            *values = [values[lane]; MAX_LANES];
            (stored, poison) = (ALL_LANES, all_if(has_lane(poison, lane)));
        } else if lanes == self.wave.flow.launched {
            // Lanes that were never launched may hold anything, which saves the blend.
            (stored, poison) = (ALL_LANES, poison | !lanes);
        }
        if self.wave.previous.is_some() {
            self.wave.remember(cell, stored);
        }
        self.wave.registers.store(cell, values, stored, poison);
    }

    /// A write outside the footprint is dropped.
    fn write_relative(&mut self, offset: i16, half: bool, delay: u8, values: &mut Lanes, poison: LaneMask) {
        let indices = self.indices(delay);
        self.warn_of_poison_choice(indices.poison, "the index in a0.x");
        for (index, lanes) in indices.groups(self.executing()) {
            if let Some(cell) = self.cell_at(i32::from(index as i16) + i32::from(offset), half) {
                self.write_register(cell, lanes, delay, values, poison);
            }
        }
    }
}
