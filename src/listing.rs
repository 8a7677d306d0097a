//! A program as text.

use std::fmt;

/// Assembly text that knows which line holds which instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    lines: Vec<String>,
    instruction_lines: Vec<usize>,
}

impl Listing {
    /// Adds a line that holds no instruction: a directive or a label.
    #[doc(hidden)]
    pub fn push_line(&mut self, text: String) {
        self.lines.push(text);
    }

    /// Adds the next instruction.
    #[doc(hidden)]
    pub fn push_instruction(&mut self, text: String) {
        self.lines.push(text);
        self.instruction_lines.push(self.lines.len());
    }

    /// Every line, without its line end.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The 1-based line that holds an instruction.
    pub fn line_of(&self, instruction: usize) -> Option<usize> {
        self.instruction_lines.get(instruction).copied()
    }

    /// The text of each instruction, in order.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = &str> {
        self.instruction_lines
            .iter()
            .map(|line| self.lines[line - 1].as_str())
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            writeln!(f, "{line}")?;
        }
        Ok(())
    }
}
