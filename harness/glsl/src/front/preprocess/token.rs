//! Splits a shader's text into the preprocessor's tokens.

use lang_util::SmolStr;

/// The operators of more than one character, each before those that it starts with.
const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "++", "--", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=", "##",
];

/// A name, a number, an operator, or any other character.
#[derive(Clone, Debug)]
pub(in crate::front) struct Token {
    pub text: SmolStr,
    /// In bytes from the start of the source. What a macro expands to is placed at its invocation.
    pub offset: u32,
    pub starts_line: bool,
    pub follows_space: bool,
    /// It names a macro and was met inside that macro's own expansion, so it is never expanded.
    pub is_spent: bool,
}

impl Token {
    /// A token that follows a space.
    pub fn new(text: impl Into<SmolStr>, offset: u32) -> Self {
        Self {
            text: text.into(),
            offset,
            starts_line: false,
            follows_space: true,
            is_spent: false,
        }
    }

    pub fn is_name(&self) -> bool {
        self.text
            .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }
}

/// The tokens of a text. A comment is a space, and one that never ends is the token `/*`.
pub(in crate::front) fn tokenize(source: &str) -> Vec<Token> {
    // Where each backslash that joins two lines was, in the joined text.
    let joins: Vec<_> = source
        .match_indices("\\\n")
        .zip(0..)
        .map(|((at, _), earlier)| at - 2 * earlier)
        .collect();
    let text = source.replace("\\\n", "");
    let mut tokens = Vec::new();
    let mut rest = text.as_str();
    let mut starts_line = true;
    let mut follows_space = false;
    while let Some(first) = rest.chars().next() {
        let blank = match first {
            _ if first.is_whitespace() => Some(first.len_utf8()),
            '/' if rest.starts_with("//") => Some(rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map(|inside| inside + 4),
            _ => None,
        };
        if let Some(length) = blank {
            starts_line |= first == '\n';
            follows_space = true;
            rest = &rest[length..];
            continue;
        }
        let at = text.len() - rest.len();
        let offset = (at + 2 * joins.partition_point(|&join| join <= at)) as u32;
        if rest.starts_with("/*") {
            tokens.push(Token::new("/*", offset));
            break;
        }
        let (word, after) = rest.split_at(token_length(rest, first));
        tokens.push(Token {
            starts_line,
            follows_space,
            ..Token::new(word, offset)
        });
        starts_line = false;
        follows_space = false;
        rest = after;
    }
    tokens
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !belongs(letter)).unwrap_or(text.len())
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn token_length(text: &str, first: char) -> usize {
    let is_number = text
        .strip_prefix('.')
        .unwrap_or(text)
        .starts_with(|digit: char| digit.is_ascii_digit());
    if is_number {
        number_length(text)
    } else if is_in_name(first) {
        run_length(text, is_in_name)
    } else {
        OPERATORS
            .iter()
            .find(|operator| text.starts_with(**operator))
            .map_or(first.len_utf8(), |operator| operator.len())
    }
}

/// A number ends where GLSL says, which is sooner than C does: `25e-2+u` is a sum. Any letters
/// after it are its suffix.
fn number_length(text: &str) -> usize {
    let digits_from =
        |start: usize| start + run_length(&text[start..], |digit| digit.is_ascii_digit());
    let mut end = digits_from(0);
    if text[end..].starts_with('.') {
        end = digits_from(end + 1);
    }
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    end + run_length(&text[end..], is_in_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        tokenize(text)
            .iter()
            .map(|token| token.text.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_number_ends_where_glsl_says() {
        assert_eq!(
            words("25e-2+u.x-1e0-.5f+0x1e+2u 3.e+x"),
            "25e-2 + u . x - 1e0 - .5f + 0x1e + 2u 3.e + x"
        );
    }

    #[test]
    fn comments_are_spaces_and_a_backslash_joins_lines() {
        assert_eq!(
            words("a/**/b/***/<<=c\\\nd // e\\\nf\ng /* h"),
            "a b <<= cd g /*"
        );
        assert_eq!(tokenize("a\\\n b")[1].offset, 4);
    }
}
