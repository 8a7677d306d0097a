//! Bounds what a shader's macros expand to, before they are expanded.

use std::collections::HashMap;

use super::preprocess::MAX_WORDS;
use crate::error::{Error, Result};

/// The longest shader, in bytes.
const MAX_SOURCE_SIZE: usize = 1 << 20;
/// The deepest parentheses. The preprocessor takes quadratic time over nested invocations.
const MAX_PARENTHESES: usize = 256;

/// The preprocessor expands a whole invocation before it returns a token, so the limits must be checked first.
pub(super) fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_SOURCE_SIZE {
        return Err(Error::unsupported(format!("a shader of more than {MAX_SOURCE_SIZE} bytes")));
    }
    let text = text.replace("\\\n", "");
    let mut macros = Macros::default();
    let mut code = Vec::new();
    for line in text.lines() {
        let words = split_words(line.split("//").next().unwrap_or_default());
        match words[..] {
            ["#", "define", name, ..] => macros.bodies.entry(name).or_default().push(words[3..].to_vec()),
            ["#", "ifdef" | "ifndef" | "undef", ..] => {}
            _ => code.extend(words),
        }
    }
    // The estimate is generous, so only an expansion far beyond the limit on tokens is refused here.
    if macros.expansion(&code, 0)? > 64 * MAX_WORDS as u64 {
        return Err(Error::unsupported(format!("macros that expand to more than {MAX_WORDS} tokens")));
    }
    Ok(())
}

/// Splits text into runs of letters and digits, and single marks.
pub(super) fn split_words(text: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length =
            if is_letter(first) { rest.find(|c| !is_letter(c)).unwrap_or(rest.len()) } else { first.len_utf8() };
        words.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    words
}

/// Estimates how many tokens macros expand to, taking every definition as active.
#[derive(Default)]
struct Macros<'a> {
    bodies: HashMap<&'a str, Vec<Vec<&'a str>>>,
    /// The size of each macro's expansion, and the most copies that it makes of an argument.
    costs: HashMap<&'a str, (u64, u64)>,
}

impl<'a> Macros<'a> {
    fn expansion(&mut self, words: &[&'a str], depth: usize) -> Result<u64> {
        Ok(self.weigh(words, &[], depth)?.0)
    }

    /// The number of tokens that `words` expand to, and the most copies among them of one of `parameters`.
    fn weigh(&mut self, words: &[&'a str], parameters: &[&str], depth: usize) -> Result<(u64, u64)> {
        let (mut size, mut copies) = (0u64, HashMap::<&str, u64>::new());
        let (mut open, mut scale, mut next_scale) = (Vec::new(), 1u64, 1);
        for &word in words {
            match word {
                "(" => open.push(std::mem::replace(&mut scale, next_scale)),
                ")" => scale = open.pop().unwrap_or(1),
                _ => {}
            }
            if open.len().max(depth) > MAX_PARENTHESES {
                return Err(Error::unsupported(format!("parentheses or macros nested over {MAX_PARENTHESES} deep")));
            }
            if parameters.contains(&word) {
                copies.entry(word).and_modify(|count| *count = count.saturating_add(scale)).or_insert(scale);
            }
            let (own_size, own_copies) = self.cost(word, depth)?;
            size = size.saturating_add(scale.saturating_mul(own_size));
            next_scale = scale.saturating_mul(own_copies);
        }
        Ok((size, copies.into_values().max().unwrap_or(1)))
    }

    fn cost(&mut self, name: &'a str, depth: usize) -> Result<(u64, u64)> {
        // Taking the bodies out also stops a macro from expanding within itself.
        let Some(bodies) = self.bodies.remove(name) else { return Ok(self.costs.get(name).copied().unwrap_or((1, 1))) };
        let mut cost = (1, 1);
        for body in bodies {
            let is_function = body.first() == Some(&"(");
            let list = body.iter().position(|&word| word == ")").filter(|_| is_function).unwrap_or(0);
            let parameters: Vec<_> = body[..list].iter().copied().filter(|word| !matches!(*word, "(" | ",")).collect();
            let (size, copies) = self.weigh(&body[list..], &parameters, depth + 1)?;
            let head = self.expansion(&body[..list], depth + 1)?;
            cost = (cost.0.max(size.saturating_add(head)), cost.1.max(copies));
        }
        self.costs.insert(name, cost);
        Ok(cost)
    }
}
