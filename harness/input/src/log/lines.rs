//! The lines of a log, in bounded memory.

use std::io::{BufRead, Read};

use shadersim::InputError;

use crate::text_of;

/// A longer line is read in pieces, which bounds the memory that a file with no line ends can take.
const LINE_LIMIT: u64 = 1 << 16;

pub(crate) struct Lines<R> {
    /// Absent once reading has failed.
    input: Option<R>,
    bytes: Vec<u8>,
    /// The current line or piece, with its line end.
    pub text: String,
    /// Its number, from 1.
    pub number: usize,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: Some(input),
            bytes: Vec::new(),
            text: String::new(),
            number: 0,
        }
    }

    /// Moves to the next line. Returns false at the end of the input.
    pub fn advance(&mut self) -> Result<bool, InputError> {
        let Some(mut input) = self.input.take() else {
            return Ok(false);
        };
        let starts_line = self.text.is_empty() || self.text.ends_with('\n');
        self.bytes.clear();
        let read = input
            .by_ref()
            .take(LINE_LIMIT)
            .read_until(b'\n', &mut self.bytes);
        let length =
            read.map_err(|error| InputError::at_line(self.number.max(1), error.to_string()))?;
        self.input = Some(input);
        self.text.clear();
        self.text.push_str(&text_of(&self.bytes));
        self.number += usize::from(starts_line && length > 0);
        Ok(length > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_of_a_long_line_share_its_number() {
        let text = "a".repeat(LINE_LIMIT as usize + 1) + "\nb";
        let mut lines = Lines::new(text.as_bytes());
        let numbers = std::iter::from_fn(|| lines.advance().unwrap().then_some(lines.number));
        assert_eq!(numbers.collect::<Vec<_>>(), [1, 1, 2]);
    }
}
