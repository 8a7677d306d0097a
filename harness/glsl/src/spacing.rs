//! Prints GLSL tokens.

use std::fmt;

/// Tokens, spaced and indented as people write them.
pub(crate) struct Layout<'a>(pub &'a [&'a str]);

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        || (token.starts_with('.') && token.len() > 1)
}

/// Whether an operator after this token is binary or postfix.
fn ends_operand(token: &str) -> bool {
    (is_word(token) && !matches!(token, "return" | "else" | "case"))
        || matches!(token, ")" | "]" | "++" | "--")
}

impl Layout<'_> {
    fn has_space_before(&self, index: usize) -> bool {
        let token = self.0[index];
        let previous = self.0[index - 1];
        let follows_prefix = matches!(previous, "-" | "+" | "!" | "~" | "++" | "--")
            && !index
                .checked_sub(2)
                .is_some_and(|before| ends_operand(self.0[before]));
        match token {
            // Two signs must not become one operator.
            _ if follows_prefix => token.starts_with(['-', '+']),
            _ if matches!(previous, "(" | "[" | ".") => false,
            ";" | "," | ")" | "]" | "[" => false,
            "." => previous.starts_with(|c: char| c.is_ascii_digit() || c == '.'),
            "++" | "--" => !ends_operand(previous),
            "(" => !ends_operand(previous) || matches!(previous, "if" | "for" | "while" | "switch"),
            _ => true,
        }
    }
}

impl fmt::Display for Layout<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut depth = 0usize;
        let mut parentheses = 0usize;
        let mut starts_line = true;
        for (index, &token) in self.0.iter().enumerate() {
            depth = depth.saturating_sub(usize::from(token == "}"));
            if starts_line {
                write!(f, "{:1$}{token}", "", 4 * depth.min(32))?;
            } else {
                write!(
                    f,
                    "{}{token}",
                    if self.has_space_before(index) {
                        " "
                    } else {
                        ""
                    }
                )?;
            }
            depth += usize::from(token == "{");
            parentheses =
                (parentheses + usize::from(token == "(")).saturating_sub(usize::from(token == ")"));
            starts_line = match (token, self.0.get(index + 1).copied()) {
                ("}", Some("else" | ";" | ",")) => false,
                ("{" | "}", _) => true,
                (";", _) => parentheses == 0,
                _ => false,
            };
            if starts_line {
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
