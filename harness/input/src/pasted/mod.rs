//! Text as people paste it: with colour codes, a prefix on every line, or inside a code fence.
//!
//! Cleaning takes away what surrounds the code and keeps every line in its place, so that a finding
//! has the line number of the user's own file. The library's assemblers see only the cleaned text,
//! and guess at nothing.

mod several;

use std::borrow::Cow;

pub use self::several::{Piece, split};

const ESCAPE: char = '\x1b';
/// What Mesa's logger puts before each line on standard error.
const MESA_TAG: &str = "MESA: info:";

/// What stands before every line of a listing, such as a time stamp, logcat's columns or the `>` of
/// a quotation.
#[derive(Clone, Debug)]
pub struct Prefix<'a>(&'a str);

impl<'a> Prefix<'a> {
    /// The prefix of which this is one instance.
    pub fn like(instance: &'a str) -> Self {
        Self(instance.trim())
    }

    /// Whether lines have no prefix but blanks.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The rest of a line that has the prefix. Numbers and blanks may differ from the instance's,
    /// also in length.
    pub fn strip<'l>(&self, line: &'l str) -> Option<&'l str> {
        if let Some(rest) = line
            .strip_prefix(self.0)
            .filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            return Some(rest);
        }
        // Another program's unfinished line can stand before any of Mesa's, the instance too.
        if self.0.ends_with(MESA_TAG) {
            return line.split_once(MESA_TAG).map(|(_, rest)| rest);
        }
        let is_digit = |character: char| character.is_ascii_digit();
        let in_number = |character: char| character.is_ascii_hexdigit() || character == 'x';
        let mut model = self.0;
        let mut rest = line;
        while let Some(next) = model.chars().next() {
            rest = rest.trim_start();
            (model, rest) = match next {
                _ if is_digit(next) && rest.starts_with(is_digit) => (
                    model.trim_start_matches(in_number),
                    rest.trim_start_matches(in_number),
                ),
                _ => (&model[next.len_utf8()..], rest.strip_prefix(next)?),
            };
            model = model.trim_start();
        }
        Some(rest)
    }
}

/// The text without a terminal's control sequences, and with plain spaces for those that browsers
/// put in.
pub fn plain(text: &str) -> Cow<'_, str> {
    if text.is_ascii() && memchr::memchr(ESCAPE as u8, text.as_bytes()).is_none() {
        return text.into();
    }
    let mut parts = text.split(ESCAPE);
    let first = parts.next().unwrap_or_default();
    let rests = parts.map(|part| {
        let parameters = |character| ('\x20'..='\x3f').contains(&character);
        let from_final = part
            .strip_prefix('[')
            .map_or(part, |sequence| sequence.trim_start_matches(parameters));
        from_final
            .strip_prefix(|last: char| last.is_ascii_graphic())
            .unwrap_or(from_final)
    });
    let characters = std::iter::once(first).chain(rests).flat_map(str::chars);
    let visible = characters.filter(|character| !matches!(character, '\u{200b}' | '\u{feff}'));
    visible
        .map(|character| {
            if matches!(character, '\u{a0}' | '\u{202f}') {
                ' '
            } else {
                character
            }
        })
        .collect()
}

/// Recovers a listing. Every line keeps its number: those that are no part of the listing are left
/// empty.
///
/// `code_start` gives the offset at which code starts in a line, for a line on which that is beyond
/// doubt. A line that lacks the prefix is dropped, unless `is_code` says that it could belong to
/// the listing.
pub fn unwrap(
    text: &str,
    code_start: impl Fn(&str) -> Option<usize>,
    is_code: impl Fn(&str) -> bool,
) -> String {
    let text = plain(text);
    let mut lines: Vec<_> = text.lines().collect();
    let is_fence = |line: &&str| {
        ["```", "~~~"]
            .iter()
            .any(|mark| line.trim_start_matches([' ', '\t', '>']).starts_with(mark))
    };
    // With several blocks, the fences stay and are an error: to join the blocks would be a guess.
    if let [open, close] = (0..lines.len())
        .filter(|&index| is_fence(&lines[index]))
        .collect::<Vec<_>>()[..]
    {
        lines.truncate(close);
        lines[..=open].fill("");
    }
    let prefix = Prefix::like(
        lines
            .iter()
            .find_map(|line| Some(&line[..code_start(line)?]))
            .unwrap_or_default(),
    );
    let with_prefix = lines
        .iter()
        .filter(|line| prefix.strip(line).is_some())
        .count();
    let own = |line: &'_ str| match prefix.strip(line) {
        _ if prefix.is_empty() || with_prefix < 2 => {
            line.trim_start_matches([' ', '\t', '>']).to_owned()
        }
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest).to_owned(),
        None => Some(line.trim_start_matches([' ', '\t', '>']))
            .filter(|line| is_code(line))
            .unwrap_or_default()
            .to_owned(),
    };
    lines.into_iter().map(|line| own(line) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_may_vary_in_its_numbers_and_blanks() {
        let cases = [
            (
                "12-25 09:59:59.999   987  1002 I MESA    : ",
                "12-25 10:00:00.001 10987 11002 I MESA    : nop",
                Some(" nop"),
            ),
            (
                "I/MESA    (  987): ",
                "I/MESA    (10987): nop",
                Some(" nop"),
            ),
            ("I/MESA    (  987): ", "I/vold    (  987): nop", None),
            ("[    9.99] ", "[   10.01] nop", Some(" nop")),
            ("0x00f8: ", "0x0100: add.f", Some(" add.f")),
            ("9 ", "95 nop", Some(" nop")),
            ("> > ", ">> nop", Some(" nop")),
            (
                "Running test... MESA: info: ",
                "MESA: info: nop",
                Some(" nop"),
            ),
            ("MESA: info: ", "DCL IN[0]", None),
        ];
        for (instance, line, rest) in cases {
            assert_eq!(Prefix::like(instance).strip(line), rest, "{line}");
        }
    }

    #[test]
    fn control_sequences_go() {
        assert_eq!(plain("\x1b[0K\x1b[1;31mend\x1b[m\u{a0}x\x1b"), "end x");
    }
}
