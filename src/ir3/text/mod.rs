//! Mesa's assembly syntax. The printer writes what Mesa 26.1 prints; the assembler reads that, what 25.0
//! prints, and computerator's sources. Both follow the `text` templates in `isa/ir3`.

mod assembler;
mod directive;
mod float;
mod parse;
mod print;
pub(super) mod template;
pub(super) mod token;

use std::collections::BTreeSet;
use std::fmt;

pub(super) use assembler::Assembler;
use print::{Printed, label_prefix};

use super::{Instruction, Profile, Shader};
use crate::{InputError, Listing};

impl Instruction {
    /// Its text, with a branch target as a distance.
    pub fn display<'a>(&'a self, profile: &'a Profile) -> impl fmt::Display + 'a {
        Printed { instruction: self, profile, label: None }
    }
}

impl Shader {
    /// Reads assembly text, with its directives.
    pub fn assemble(profile: &'static Profile, text: &str) -> Result<Self, InputError> {
        let mut assembler = Assembler::new(profile);
        text.lines().zip(1..).try_for_each(|(line, number)| assembler.line(number, line))?;
        assembler.finish()
    }

    /// Its directives and code, as Mesa 26.1 prints them.
    pub fn listing(&self) -> Listing {
        let label_of = |index: usize| self.instructions[index].target(index).filter(|&to| to < self.instructions.len());
        let labels: BTreeSet<_> = (0..self.instructions.len())
            .filter_map(|index| Some((label_of(index)?, label_prefix(self.instructions[index].opcode))))
            .collect();
        let mut labels = labels.into_iter().peekable();

        let mut listing = Listing::default();
        directive::print(self).into_iter().for_each(|line| listing.push_line(line));
        for (index, instruction) in self.instructions.iter().enumerate() {
            while let Some((_, prefix)) = labels.next_if(|&(target, _)| target == index) {
                listing.push_line(format!("{prefix}{index}:"));
            }
            listing
                .push_instruction(Printed { instruction, profile: self.profile, label: label_of(index) }.to_string());
        }
        listing
    }
}
