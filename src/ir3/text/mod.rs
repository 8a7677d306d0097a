//! Mesa's assembly syntax. The printer writes what Mesa 26.1 prints; the assembler reads that, what
//! 22.3 and 25.0 print, and computerator's sources. Both follow the `text` templates in `isa/ir3`.

mod assembler;
mod directive;
mod float;
mod grants;
mod parse;
mod print;
pub(super) mod template;
mod token;
mod trailer;
mod worded;

use std::collections::BTreeSet;
use std::fmt;

pub use assembler::Assembler;
use print::{Printed, label_prefix};
pub use worded::Worded;

use super::{Instruction, Profile, Shader};
use crate::{InputError, Listing};

/// The offset at which the code starts in a line that may have any prefix, if it is the line of an
/// `end`. An index and a raw word are no prefix: the assembler reads them.
pub fn start_of_end(line: &str) -> Option<usize> {
    let code = line
        .split(';')
        .next()
        .filter(|code| Worded::parse(code).is_none())?
        .trim_end();
    let last_word = code.rsplit([' ', '\t', '>']).next()?;
    matches!(parse::Prefixes::default().read(last_word), "end" | "chsh")
        .then_some(code.len() - last_word.len())
}

/// An instruction's text without the index and the raw word that may precede it.
pub fn without_columns(line: &str) -> &str {
    Worded::parse(line).map_or(line, |worded| worded.text)
}

/// Whether a line is a label, or has a word that starts a directive or an instruction.
pub fn looks_like_code(line: &str) -> bool {
    let is_label = line
        .trim_end()
        .strip_suffix(':')
        .is_some_and(|name| matches!(token::identifier(name), Ok(("", _))));
    let starts_code = |word: &str| {
        word.starts_with('@') || parse::starts_with_mnemonic(parse::Prefixes::default().read(word))
    };
    is_label || line.split_whitespace().any(starts_code)
}

impl Instruction {
    /// Its text, with a branch target as a distance.
    pub fn display<'a>(&'a self, profile: &'a Profile) -> impl fmt::Display + 'a {
        Printed {
            instruction: self,
            profile,
            label: None,
        }
    }
}

impl Shader {
    /// Reads assembly text, with its directives.
    pub fn assemble(profile: &'static Profile, text: &str) -> Result<Self, InputError> {
        let mut assembler = Assembler::new(profile);
        for (line, number) in text.lines().zip(1..) {
            assembler.line(number, line)?;
        }
        assembler.finish()
    }

    /// The text of one instruction, as it stands in [`Shader::listing`].
    pub fn instruction_text(&self, index: usize) -> String {
        let instruction = &self.instructions[index];
        let label = self.label_of(index);
        Printed {
            instruction,
            profile: self.profile,
            label,
        }
        .to_string()
    }

    fn label_of(&self, index: usize) -> Option<usize> {
        self.instructions[index]
            .target(index)
            .filter(|&to| to < self.instructions.len())
    }

    /// Its directives and code, as Mesa 26.1 prints them.
    pub fn listing(&self) -> Listing {
        self.partial_listing(|_| true)
    }

    /// The same with empty lines for the instructions that are not wanted, which is much quicker.
    pub fn partial_listing(&self, is_wanted: impl Fn(usize) -> bool) -> Listing {
        let labels: BTreeSet<_> = (0..self.instructions.len())
            .filter_map(|index| {
                Some((
                    self.label_of(index)?,
                    label_prefix(self.instructions[index].opcode),
                ))
            })
            .collect();
        let mut labels = labels.into_iter().peekable();

        let mut listing = Listing::default();
        for line in directive::print(self) {
            listing.push_line(line);
        }
        for index in 0..self.instructions.len() {
            while let Some((_, prefix)) = labels.next_if(|&(target, _)| target == index) {
                listing.push_line(format!("{prefix}{index}:"));
            }
            listing.push_instruction(if is_wanted(index) {
                self.instruction_text(index)
            } else {
                String::new()
            });
        }
        listing
    }
}
