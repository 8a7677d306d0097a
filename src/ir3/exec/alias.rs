//! Keeps the tables of `alias.tex` and `alias.rt`.

use super::machine::Machine;
use crate::Fault;
use crate::ir3::semantics::source::{Place, Source};
use crate::ir3::semantics::texture::Alias;

/// The entries of the `alias.tex` table.
const MAX_ALIASES: usize = 16;

impl Machine<'_> {
    pub fn alias(&mut self, alias: &Alias) -> Result<(), Fault> {
        match *alias {
            Alias::Output { component, source } => {
                let vector = self.fetch(&source)?;
                self.warn_of_poison_store(vector.poison, source.name);
                self.context.aliased_outputs[component] = Some((vector.get(0), source.half));
            }
            Alias::Argument { name, .. } if self.wave.aliases.len() >= MAX_ALIASES => {
                return Err(Alias::lacks_room(name.operand()).into());
            }
            Alias::Argument { name, operand } => self.wave.aliases.push((name, operand)),
        }
        Ok(())
    }

    /// What the current instruction reads when it names `source`.
    pub fn unaliased(&self, source: &Source) -> Result<Source, Fault> {
        let alias = self
            .wave
            .aliases
            .iter()
            .rfind(|(name, _)| source.place == Place::Register(*name));
        match alias {
            Some(&(_, operand)) if self.op.meaning.takes_aliases => {
                Ok(source.redirected_to(operand)?)
            }
            _ => Ok(*source),
        }
    }
}
