//! Turns lines of text into a [`Shader`]. Nothing is legalized: the code is what the text says.

use nom::Parser;
use nom::sequence::terminated;

use super::parse::{self, Prefixes};
use super::trailer::Trailer;
use super::{Worded, directive, token};
use crate::InputError;
use crate::ir3::{Flags, Instruction, Kind, Opcode, Profile, Shader};
use crate::labels::Labels;

/// `@fullnopstart` puts this many repeats of `nop` in front of each instruction.
const FULL_NOP_REPEAT: u8 = 5;

/// An assembler that is fed one line at a time.
pub struct Assembler {
    shader: Shader,
    labels: Labels,
    /// As in Mesa's assembler, prefixes at the end of a line belong to the next instruction.
    prefixes: Prefixes,
    trailer: Trailer,
    last_line: usize,
    full_nop: bool,
    full_sync: bool,
}

impl Assembler {
    pub fn new(profile: &'static Profile) -> Self {
        let (labels, prefixes, trailer) = Default::default();
        let shader = Shader::new(profile, Vec::new());
        Self {
            shader,
            labels,
            prefixes,
            trailer,
            last_line: 1,
            full_nop: false,
            full_sync: false,
        }
    }

    /// Reads the line with a 1-based number.
    pub fn line(&mut self, number: usize, line: &str) -> Result<(), InputError> {
        let code = line[..memchr::memchr(b';', line.as_bytes()).unwrap_or(line.len())].trim_ascii();
        if code.is_empty() {
            directive::apply_comment(&mut self.shader, line.trim());
            self.trailer.read(line.trim());
            return Ok(());
        }
        self.last_line = number;
        let result = match code.strip_prefix('@') {
            _ if self.trailer.has_begun() => {
                Err("a second listing begins here: keep the `Native code` headings".into())
            }
            _ if self.shader.instructions.len() >= Shader::MAX_INSTRUCTIONS => {
                Err(Shader::too_long())
            }
            Some(directive) => self.directive(directive),
            None if code == "SIMD0" => Ok(()),
            None => match Worded::parse(code) {
                Some(worded) => self.worded(worded),
                None => self.code(code),
            },
        };
        result.map_err(|message| InputError::at_line(number, message))
    }

    /// Reads a line that Mesa's disassembler printed. That has a word which it cannot decode with
    /// its low half first, and that half without leading zeros.
    pub fn logged_line(&mut self, number: usize, line: &str) -> Result<(), InputError> {
        match line
            .strip_prefix("raw 0x")
            .and_then(|digits| digits.split_at_checked(digits.len().checked_sub(8)?))
        {
            Some((low, high)) => self.line(number, &format!("raw 0x{high}{low:0>8}")),
            None => self.line(number, line),
        }
    }

    /// Whether the comments that Mesa prints after the code have begun.
    pub fn is_past_the_code(&self) -> bool {
        self.trailer.has_begun()
    }

    /// The counters in those comments.
    pub fn reported(&self) -> &[(String, u64)] {
        &self.trailer.counters
    }

    /// The word counts, since each tool spells the text its own way. Text that says otherwise was
    /// edited.
    fn worded(&mut self, worded: Worded) -> Result<(), String> {
        let profile = self.shader.profile;
        let expected = self.shader.instructions.len();
        if worded.is_label() {
            return Ok(());
        } else if worded.index != expected {
            return Err(format!(
                "expected instruction {expected}, found {}: lines are missing",
                worded.index
            ));
        }
        let decoded = Instruction::decode(profile, worded.word);
        let mut prefixes = Prefixes::default();
        let rest = prefixes.read(worded.text);
        let timing = |of: Instruction| {
            let flags = of.flags & (Flags::SS | Flags::SY | Flags::JP | Flags::EI | Flags::UL);
            // Tools disagree on the order of the other categories' sources, and on how to print an
            // immediate.
            let is_register =
                |kind: &Kind| of.opcode.is_alu() && matches!(kind, Kind::Gpr(_) | Kind::Shared(_));
            (
                of.opcode,
                flags,
                of.slots(),
                of.dst.kind,
                of.srcs.map(|source| Some(source.kind).filter(is_register)),
            )
        };
        if let Ok(written) = parse::statement(profile, prefixes, rest)
            && decoded.opcode != Opcode::Raw
            && timing(written.instruction) != timing(decoded)
        {
            let word = decoded.display(profile);
            let name = &profile.name;
            return Err(format!(
                "the text differs from the raw word, which is `{word}` on {name}: remove the words"
            ));
        }
        self.push(decoded);
        Ok(())
    }

    fn directive(&mut self, text: &str) -> Result<(), String> {
        match token::identifier(text).unwrap_or((text, "")) {
            ("", name @ ("fullnopstart" | "fullnopend")) => self.full_nop = name.ends_with("start"),
            ("", name @ ("fullsyncstart" | "fullsyncend")) => {
                self.full_sync = name.ends_with("start");
            }
            (arguments, name) => directive::apply(&mut self.shader, name, arguments)?,
        }
        Ok(())
    }

    fn code(&mut self, mut text: &str) -> Result<(), String> {
        let has_label = memchr::memchr(b':', text.as_bytes()).is_some();
        while has_label
            && let Ok((rest, label)) = terminated(token::identifier, token::symbol(":")).parse(text)
        {
            self.labels.define(label, self.shader.instructions.len())?;
            text = rest;
        }
        text = self.prefixes.read(text);
        if text.is_empty() {
            return Ok(());
        }
        let statement = parse::statement(
            self.shader.profile,
            std::mem::take(&mut self.prefixes),
            text,
        )?;
        self.prefixes.read(statement.rest);
        if self.full_nop {
            self.push(Instruction {
                repeat: FULL_NOP_REPEAT,
                ..Instruction::new(Opcode::Nop)
            });
        }
        if self.full_sync {
            self.push(Instruction::new(Opcode::Nop).with(Flags::SS | Flags::SY));
        }
        if let Some(label) = statement.label {
            self.labels.refer(label, self.shader.instructions.len());
        }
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
            return Err(InputError::at_line(
                self.last_line,
                "no instruction follows these flags",
            ));
        }
        if self.shader.instructions.is_empty() {
            return Err(InputError::at_line(
                self.last_line,
                "there is no instruction",
            ));
        }
        for (index, target) in self.labels.resolve(&self.shader.source_lines)? {
            self.shader.instructions[index].offset = (target as i64 - index as i64) as i32;
        }
        self.trailer.apply(&mut self.shader);
        Ok(self.shader)
    }
}
