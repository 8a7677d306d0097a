//! Lines that show an instruction's index and raw word before its text.

/// `:2:0007:0012[4070080dx_000d0010x] (nop1) mul.f ...` from `cffdump` and `crashdec`, or
/// `7[4070080d_000d0010] ...` from computerator and old releases of Mesa. tinygrad has a blank
/// after the index. Anything may precede it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Worded<'a> {
    /// The instruction's place in its shader.
    pub index: usize,
    /// Its bits.
    pub word: u64,
    /// What follows them.
    pub text: &'a str,
}

impl<'a> Worded<'a> {
    /// `None` for a line that has no such columns.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut brackets = memchr::memchr_iter(b'[', line.as_bytes());
        brackets.find_map(|at| Self::around(&line[..at], &line[at + 1..]))
    }

    fn around(before: &str, after: &'a str) -> Option<Self> {
        let half = |text: &'a str, end: char| {
            let (digits, rest) = text.split_at_checked(8)?;
            let rest = rest.strip_prefix('x').unwrap_or(rest).strip_prefix(end)?;
            Some((u32::from_str_radix(digits, 16).ok()?, rest))
        };
        let (high, rest) = half(after, '_')?;
        let (low, text) = half(rest, ']')?;
        // Of three numbers, the first is the category and the last counts cycles.
        let numbers = before
            .trim_end_matches(' ')
            .rsplit(|character: char| !character.is_ascii_digit() && character != ':')
            .next()?;
        let index = match numbers
            .trim_start_matches(':')
            .split(':')
            .collect::<Vec<_>>()[..]
        {
            [.., _, index, _] | [.., index] => index.parse().ok()?,
            [] => return None,
        };
        Some(Self {
            index,
            word: u64::from(high) << 32 | u64::from(low),
            text: text.trim(),
        })
    }

    /// A label has a line of its own, with the word of the instruction that follows. So has the gap
    /// before a function.
    pub fn is_label(&self) -> bool {
        self.text.is_empty() || self.text.ends_with(':')
    }
}
