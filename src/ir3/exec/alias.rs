//! `alias.tex` and `alias.rt`, which let one operand stand for another.

use super::lanes::{Vector, Word};
use super::machine::{Machine, TARGET_COMPONENTS};
use super::source::Reading;
use crate::Fault;
use crate::ir3::{Instruction, Kind, Operand};

/// The entries of the `alias.tex` table.
const MAX_ALIASES: usize = 16;

impl Machine<'_> {
    pub fn alias(&mut self) -> Result<(), Fault> {
        let Instruction { dst, srcs: [source, ..], ty, .. } = self.op.instruction;
        match dst.kind {
            Kind::RenderTarget(component) if usize::from(component) < TARGET_COMPONENTS => {
                let reading = if ty.is_float() { Reading::FloatBits } else { Reading::Unsigned };
                let Vector { values, poison } = self.fetch(source, reading)?;
                self.warn_of_poison_store(poison, source);
                let word = Word { bits: values[0], poison: poison & 1 != 0 };
                self.context.aliased_outputs[usize::from(component)] = Some((word, source.half));
            }
            Kind::Gpr(_) if self.wave.aliases.len() < MAX_ALIASES => self.wave.aliases.push((dst, source)),
            _ => return Err(Fault::unsupported(format!("an alias for {dst}, which its table has no room for"))),
        }
        Ok(())
    }

    /// What the current instruction reads when it names `operand`.
    pub fn unaliased(&self, operand: Operand) -> Operand {
        if self.op.instruction.opcode.category() != 5 {
            return operand;
        }
        let is_named = |(name, _): &&(Operand, Operand)| (name.kind, name.half) == (operand.kind, operand.half);
        self.wave.aliases.iter().rfind(is_named).map_or(operand, |&(_, source)| source)
    }
}
