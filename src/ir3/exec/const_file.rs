//! The instructions with which a preamble fills the const file: `stc`, `ldc.k` and `ldg.k`.

use super::flight::{Pending, const_storage};
use super::lanes::{ALL_LANES, Word, first_lane};
use super::launch::CONST_SLOTS;
use super::machine::Machine;
use crate::Fault;
use crate::ir3::{Kind, Opcode, Operand};

impl Machine<'_> {
    pub fn write_consts(&mut self) -> Result<(), Fault> {
        let instruction = &self.op.instruction;
        let first = match instruction.dst.kind {
            Kind::Const(slot) => usize::from(slot),
            Kind::ConstAtA1(offset) => {
                let base = self.fetch_uniform(Operand::A1)?;
                self.warn_of_poison_choice(if base.poison { ALL_LANES } else { 0 }, "the index in a1.x");
                // Only stc adds its offset.
                base.bits as usize + if instruction.opcode == Opcode::Stc { offset.into() } else { 0 }
            }
            _ => return Err(Fault::unsupported(format!("the destination `{}`", instruction.dst))),
        };
        let words = if instruction.opcode == Opcode::Stc { self.stored_words()? } else { self.loaded_words()? };
        if self.executing() == 0 {
            return Ok(());
        }
        let storage = const_storage(first..first + words.len());
        self.context.launch.constants.store(first, words.into_iter());
        self.wave.flight.start(Pending {
            work: self.op.result,
            storage,
            lanes: ALL_LANES,
            producer: Some(self.wave.flow.pc),
        });
        Ok(())
    }

    fn stored_words(&mut self) -> Result<Vec<Word>, Fault> {
        let instruction = &self.op.instruction;
        if instruction.ty.bytes() != 4 {
            return Err(Fault::unsupported("`stc` of halves"));
        }
        self.components().map(|k| self.fetch_uniform(instruction.data().advanced(k))).collect()
    }

    fn loaded_words(&mut self) -> Result<Vec<Word>, Fault> {
        let instruction = &self.op.instruction;
        let rows = match (instruction.opcode, instruction.srcs[3].kind) {
            (Opcode::LdcK, _) => instruction.count.into(),
            (_, Kind::Immediate(rows)) => rows as usize,
            _ => return Err(Fault::unsupported("`ldg.k` with its length in a register")),
        };
        let mut addresses = self.addresses()?;
        let count = if self.executing() == 0 { 0 } else { rows.saturating_mul(4).min(CONST_SLOTS) };
        let lane = first_lane(self.executing());
        (0..count as u16).map(|component| self.load_word(&mut addresses, lane, component)).collect()
    }
}
