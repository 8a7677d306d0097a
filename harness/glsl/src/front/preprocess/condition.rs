//! The integer expressions of `#if` and `#elif`.

use super::token::Token;
use crate::error::{Error, Result};

/// The binary operators, from the one that binds least.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
/// The deepest nesting of parentheses and signs.
const MAX_DEPTH: usize = 64;

/// The value of an expression whose macros are expanded. A name that is left counts as 0.
pub(super) fn evaluate(mut tokens: &[Token]) -> Result<i64> {
    let value = binary(&mut tokens, 0, 0)?;
    match tokens.first() {
        Some(token) => Err(unexpected(token)),
        None => value.ok_or_else(|| Error::invalid("this condition divides by zero")),
    }
}

fn unexpected(token: &Token) -> Error {
    Error::invalid(format!("unexpected `{:.40}` in this condition", token.text))
}

/// `None` is the result of dividing by zero, which does no harm on the side of `&&` or `||` that
/// does not count.
fn binary(tokens: &mut &[Token], level: usize, depth: usize) -> Result<Option<i64>> {
    let Some(operators) = LEVELS.get(level) else {
        return unary(tokens, depth);
    };
    let mut left = binary(tokens, level + 1, depth)?;
    while let Some((operator, rest)) = tokens
        .split_first()
        .filter(|(token, _)| operators.contains(&token.text.as_str()))
    {
        *tokens = rest;
        let right = binary(tokens, level + 1, depth)?;
        left = left.and_then(|left| apply(&operator.text, left, right));
    }
    Ok(left)
}

fn apply(operator: &str, left: i64, right: Option<i64>) -> Option<i64> {
    Some(match operator {
        "||" => (left != 0 || right? != 0).into(),
        "&&" => (left != 0 && right? != 0).into(),
        "|" => left | right?,
        "^" => left ^ right?,
        "&" => left & right?,
        "==" => (left == right?).into(),
        "!=" => (left != right?).into(),
        "<" => (left < right?).into(),
        ">" => (left > right?).into(),
        "<=" => (left <= right?).into(),
        ">=" => (left >= right?).into(),
        "<<" => left.wrapping_shl(right? as u32),
        ">>" => left.wrapping_shr(right? as u32),
        "+" => left.wrapping_add(right?),
        "-" => left.wrapping_sub(right?),
        "*" => left.wrapping_mul(right?),
        "/" => left.checked_div(right?)?,
        _ => left.checked_rem(right?)?,
    })
}

fn unary(tokens: &mut &[Token], depth: usize) -> Result<Option<i64>> {
    if depth > MAX_DEPTH {
        return Err(Error::unsupported(format!(
            "a condition nested over {MAX_DEPTH} deep"
        )));
    }
    let token = tokens
        .split_off_first()
        .ok_or_else(|| Error::invalid("this condition ends too early"))?;
    Ok(match token.text.as_str() {
        "+" => unary(tokens, depth + 1)?,
        "-" => unary(tokens, depth + 1)?.map(i64::wrapping_neg),
        "~" => unary(tokens, depth + 1)?.map(|value| !value),
        "!" => unary(tokens, depth + 1)?.map(|value| (value == 0).into()),
        "(" => {
            let value = binary(tokens, 0, depth + 1)?;
            let close = tokens.split_off_first().filter(|close| close.text == ")");
            close.ok_or_else(|| Error::invalid("this condition lacks a `)`"))?;
            value
        }
        _ if token.is_name() => Some(0),
        text => Some(integer(text).ok_or_else(|| unexpected(token))?),
    })
}

fn integer(text: &str) -> Option<i64> {
    let text = text.trim_end_matches(['u', 'U']);
    let value = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => u64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }),
    };
    value.ok().map(u64::cast_signed)
}
