//! Fills the const file, as a preamble does with `stc`, `stsc`, `ldc.k` and `ldg.k`.

use super::flight::{Pending, const_storage};
use super::machine::Machine;
use super::operands::Location;
use crate::Fault;
use crate::ir3::semantics::lanes::{ALL_LANES, Word, all_if, first_lane};
use crate::ir3::semantics::memory::{ConstFill, ConstValues};
use crate::machine::observer::Direction;

impl Machine<'_> {
    pub fn fill_consts(&mut self, fill: &ConstFill) -> Result<(), Fault> {
        let mut first = fill.first;
        if let Some(index) = &fill.index {
            let index = self.fetch_uniform(index)?;
            self.warn_of_poison_choice(all_if(index.poison), "the index in a1.x");
            first += index.bits as usize;
        }
        let words = self.const_values(&fill.values)?;
        if self.executing() == 0 {
            return Ok(());
        }
        self.let_poison_out(all_if(words.iter().any(|word| word.poison)));
        for (slot, &word) in (first..).zip(&words) {
            self.observe_operation(slot - first);
            self.observe_word(Direction::Write, Location::Const(slot), ALL_LANES, word);
        }
        let storage = const_storage(first..first + words.len());
        self.context
            .launch
            .constants
            .store(first, words.into_iter());
        self.context.loaded_blocks.clear();
        self.wave.flight.start(Pending {
            work: self.op.result,
            storage,
            lanes: ALL_LANES,
            producer: Some(self.wave.flow.pc),
        });
        Ok(())
    }

    fn const_values(&mut self, values: &ConstValues) -> Result<Vec<Word>, Fault> {
        match values {
            ConstValues::Registers(sources) => {
                let mut words = Vec::new();
                for (number, source) in sources.iter().enumerate() {
                    self.observe_operation(number);
                    words.push(self.fetch_uniform(source)?);
                }
                Ok(words)
            }
            ConstValues::Pushed(range) => {
                let pushed = &self.context.launch.push_constants;
                let word = |index| pushed.get(index).copied().map_or(Word::POISON, Word::known);
                Ok(range.clone().map(word).collect())
            }
            ConstValues::Memory { address, words } => {
                let mut addresses = self.addresses(address)?;
                let count = if self.executing() == 0 { 0 } else { *words };
                let lane = first_lane(self.executing());
                let mut loaded = Vec::new();
                for component in 0..count {
                    let word = self.load_word(&mut addresses, lane, component)?;
                    self.observe_operation(component.into());
                    self.observe_memory(Direction::Read, &addresses, lane, component, word);
                    loaded.push(word);
                }
                Ok(loaded)
            }
        }
    }
}
