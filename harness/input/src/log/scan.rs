//! Cuts the listings out of a log of any size, with a bounded buffer.

use std::io::Read;

use memchr::{memchr, memchr_iter, memmem, memrchr};
use shadersim::InputError;

use super::ir3::{HEADING_WORD, Listing, is_heading};
use super::stores::Stores;

/// Only the last line of counters that every release prints has this.
pub const LAST_COUNTERS: &str = "(sy),";
/// No more than this many lines of a listing follow that one.
const CLOSING_LINES: usize = 12;
const CHUNK_SIZE: usize = 128 << 10;
/// The most bytes that a listing may have, and so a line too.
const MAX_LISTING_SIZE: usize = 64 << 20;

/// Yields the listings of a log one at a time. It ends after an error of its input.
pub struct Listings<R> {
    input: Option<R>,
    buffer: Vec<u8>,
    /// The start of the first line that has not been passed over, and its number.
    start: usize,
    line: usize,
    heading: memmem::Finder<'static>,
    last_counters: memmem::Finder<'static>,
    /// Of the lines since the last listing.
    stores: Stores,
}

impl<R: Read> Listings<R> {
    /// Starts at the top of a log.
    pub fn new(input: R) -> Self {
        let heading = memmem::Finder::new(HEADING_WORD);
        let last_counters = memmem::Finder::new(LAST_COUNTERS);
        Self {
            input: Some(input),
            buffer: Vec::new(),
            start: 0,
            line: 1,
            heading,
            last_counters,
            stores: Stores::default(),
        }
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// The length of the part of the rest that is whole lines.
    fn whole(&self) -> usize {
        if self.input.is_none() {
            self.rest().len()
        } else {
            memrchr(b'\n', self.rest()).map_or(0, |end| end + 1)
        }
    }

    fn pass_over(&mut self, length: usize) {
        self.line += memchr_iter(b'\n', &self.rest()[..length]).count();
        self.start += length;
    }

    /// Returns whether the input had not yet ended.
    fn read_more(&mut self) -> Result<bool, InputError> {
        let Some(mut input) = self.input.take() else {
            return Ok(false);
        };
        self.buffer.drain(..std::mem::take(&mut self.start));
        // The chunks grow with the buffer, so that searching it again after each takes linear time.
        let wanted = CHUNK_SIZE.max(self.buffer.len() / 2);
        let read = match self.buffer.len() {
            ..MAX_LISTING_SIZE => input
                .by_ref()
                .take(wanted as u64)
                .read_to_end(&mut self.buffer)
                .map_err(|error| error.to_string()),
            _ => Err(format!(
                "this listing or line does not end within {} MiB",
                MAX_LISTING_SIZE >> 20
            )),
        };
        match read {
            Ok(length) => self.input = (length == wanted).then_some(input),
            Err(why) => {
                self.buffer.clear();
                return Err(InputError::at_line(self.line, why));
            }
        }
        Ok(true)
    }

    /// The start of the first line of `lines` that is a heading.
    fn first_heading(&self, lines: &[u8]) -> Option<usize> {
        first_line(lines, &self.heading, is_heading)
    }

    /// The length of the listing that the rest starts with, once enough has been read to tell.
    fn listing_length(&self) -> Option<usize> {
        let lines = &self.rest()[..self.whole()];
        let closing = self
            .last_counters
            .find(lines)
            .and_then(|at| Some(at + memchr_iter(b'\n', &lines[at..]).nth(CLOSING_LINES)? + 1));
        let body = end_of_line(lines, 0);
        let limit = closing.unwrap_or(lines.len());
        let next = self
            .first_heading(&lines[body..limit])
            .map(|start| body + start);
        next.or(closing).or(self.input.is_none().then_some(limit))
    }

    fn next_listing(&mut self) -> Result<Option<Listing>, InputError> {
        loop {
            let whole = self.whole();
            let heading = self.first_heading(&self.rest()[..whole]);
            let between = &self.rest()[..heading.unwrap_or(whole)];
            // shader-db's lines have the same counters, but no `prog`.
            if let Some(stray) =
                first_line(between, &self.last_counters, |line| line.contains(" prog "))
            {
                let end = end_of_line(between, stray);
                let has_line_end = between[..end].ends_with(b"\n");
                self.pass_over(end);
                let message = "a listing ends here whose `Native code` heading is cut off";
                return Err(InputError::at_line(
                    self.line - usize::from(has_line_end),
                    message,
                ));
            }
            let length = between.len();
            self.stores.read(&self.buffer[self.start..][..length]);
            self.pass_over(length);
            if heading.is_some() {
                break;
            } else if !self.read_more()? {
                return Ok(None);
            }
        }
        loop {
            if let Some(length) = self.listing_length() {
                let listing = Listing {
                    first_line: self.line,
                    text: self.rest()[..length].to_vec(),
                    stores: std::mem::take(&mut self.stores),
                };
                // The lines that close a listing may reach into the next shader's NIR.
                self.stores.read(&listing.text);
                self.pass_over(length);
                return Ok(Some(listing));
            }
            self.read_more()?;
        }
    }
}

/// The start of the first line that has what `finder` finds, and fits.
fn first_line(lines: &[u8], finder: &memmem::Finder, fits: impl Fn(&str) -> bool) -> Option<usize> {
    let mut from = 0;
    loop {
        let found = from + finder.find(&lines[from..])?;
        let start = memrchr(b'\n', &lines[..found]).map_or(0, |end| end + 1);
        from = end_of_line(lines, found);
        if fits(&String::from_utf8_lossy(&lines[start..from])) {
            return Some(start);
        }
    }
}

/// The start of the line after the one that holds `at`.
pub(super) fn end_of_line(lines: &[u8], at: usize) -> usize {
    memchr(b'\n', &lines[at..]).map_or(lines.len(), |end| at + end + 1)
}

impl<R: Read> Iterator for Listings<R> {
    type Item = Result<Listing, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_listing().transpose()
    }
}
