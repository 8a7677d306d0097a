//! Turns lines of text into a [`Shader`]. Nothing is legalized: the code is what the text says.

use std::collections::HashMap;

use nom::Parser;
use nom::sequence::terminated;

use super::parse::{self, Prefixes, excerpt};
use super::{directive, token};
use crate::InputError;
use crate::ir3::{Flags, Instruction, Opcode, Profile, Shader};

/// `@fullnopstart` puts this many repeats of `nop` in front of each instruction.
const FULL_NOP_REPEAT: u8 = 5;

/// An assembler that is fed one line at a time.
pub struct Assembler {
    shader: Shader,
    labels: HashMap<String, usize>,
    /// Each branch to a label, by its index.
    references: Vec<(usize, String)>,
    /// As in Mesa's assembler, prefixes at the end of a line belong to the next instruction.
    prefixes: Prefixes,
    last_line: usize,
    full_nop: bool,
    full_sync: bool,
}

impl Assembler {
    pub fn new(profile: &'static Profile) -> Self {
        let (labels, references, prefixes) = Default::default();
        let shader = Shader::new(profile, Vec::new());
        Self { shader, labels, references, prefixes, last_line: 1, full_nop: false, full_sync: false }
    }

    /// Reads the line with a 1-based number.
    pub fn line(&mut self, number: usize, line: &str) -> Result<(), InputError> {
        let code = line.split(';').next().unwrap_or_default().trim();
        if code.is_empty() {
            directive::apply_comment(&mut self.shader, line.trim());
            return Ok(());
        }
        self.last_line = number;
        let result = match code.strip_prefix('@') {
            Some(directive) => self.directive(directive),
            None => self.code(code),
        };
        result.map_err(|message| InputError::at_line(number, message))
    }

    fn directive(&mut self, text: &str) -> Result<(), String> {
        match token::identifier(text).unwrap_or((text, "")) {
            ("", name @ ("fullnopstart" | "fullnopend")) => self.full_nop = name.ends_with("start"),
            ("", name @ ("fullsyncstart" | "fullsyncend")) => self.full_sync = name.ends_with("start"),
            (arguments, name) => directive::apply(&mut self.shader, name, arguments)?,
        }
        Ok(())
    }

    fn code(&mut self, mut text: &str) -> Result<(), String> {
        while let Ok((rest, label)) = terminated(token::identifier, token::symbol(":")).parse(text) {
            if self.labels.insert(label.to_owned(), self.shader.instructions.len()).is_some() {
                return Err(format!("the label `{}` is defined twice", excerpt(label)));
            }
            text = rest;
        }
        text = self.prefixes.read(text);
        if text.is_empty() {
            return Ok(());
        }
        let statement = parse::statement(self.shader.profile, std::mem::take(&mut self.prefixes), text)?;
        self.prefixes.read(statement.rest);
        if self.full_nop {
            self.push(Instruction { repeat: FULL_NOP_REPEAT, ..Instruction::new(Opcode::Nop) });
        }
        if self.full_sync {
            self.push(Instruction::new(Opcode::Nop).with(Flags::SS | Flags::SY));
        }
        self.references.extend(statement.label.map(|label| (self.shader.instructions.len(), label.to_owned())));
        self.push(statement.instruction);
        Ok(())
    }

    fn push(&mut self, instruction: Instruction) {
        self.shader.instructions.push(instruction);
        self.shader.source_lines.push(self.last_line);
    }

    /// Resolves the labels.
    pub fn finish(mut self) -> Result<Shader, InputError> {
        if self.prefixes != Prefixes::default() {
            return Err(InputError::at_line(self.last_line, "no instruction follows these flags"));
        }
        if self.shader.instructions.is_empty() {
            return Err(InputError::at_line(self.last_line, "there is no instruction"));
        }
        for (index, label) in self.references {
            let undefined = || format!("the label `{}` is not defined", excerpt(&label));
            let line = self.shader.source_lines[index];
            let target = *self.labels.get(&label).ok_or_else(|| InputError::at_line(line, undefined()))?;
            self.shader.instructions[index].offset = (target as i64 - index as i64) as i32;
        }
        Ok(self.shader)
    }
}
