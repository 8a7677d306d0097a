//! Macros and their expansion, by C's rules: arguments are expanded first, and no macro expands
//! within itself.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use lang_util::SmolStr;

use super::token::{Token, tokenize};
use super::{Lines, MAX_WORDS};
use crate::error::{Error, Result};

/// The deepest nesting of invocations within arguments.
const MAX_NESTING: usize = 256;
/// The most tokens that all expansions together may handle.
const MAX_WORK: usize = 8 * MAX_WORDS;

struct Macro {
    /// Absent unless it is like a function.
    parameters: Option<Vec<SmolStr>>,
    body: Vec<Token>,
}

/// What is still to be read, last first.
enum Pending {
    Token(Token),
    /// From here on this macro may be expanded again.
    EndOf(SmolStr),
}

pub(super) struct Macros<'a> {
    lines: &'a Lines,
    defined: HashMap<SmolStr, Rc<Macro>>,
    expanding: HashSet<SmolStr>,
    work: usize,
    /// What `#line` has added to the number of each line.
    pub line_shift: i64,
}

impl<'a> Macros<'a> {
    pub fn new(lines: &'a Lines) -> Self {
        Self {
            lines,
            defined: HashMap::new(),
            expanding: HashSet::new(),
            work: 0,
            line_shift: 0,
        }
    }

    pub fn define_number(&mut self, name: &str, value: u32) {
        let body = vec![Token::new(value.to_string(), 0)];
        self.defined.insert(
            name.into(),
            Rc::new(Macro {
                parameters: None,
                body,
            }),
        );
    }

    /// Takes the tokens that follow `#define`.
    pub fn define(&mut self, tokens: &[Token]) -> Result<()> {
        let (name, rest) = tokens
            .split_first()
            .filter(|(name, _)| name.is_name())
            .ok_or_else(no_name)?;
        let definition = match rest.first() {
            Some(open) if open.text == "(" && !open.follows_space => {
                let unclosed =
                    || Error::invalid(format!("the parameters of `{}` lack their `)`", name.text));
                let close = rest
                    .iter()
                    .position(|token| token.text == ")")
                    .ok_or_else(unclosed)?;
                let parameters = rest[..close]
                    .iter()
                    .filter(|token| token.is_name())
                    .map(|token| token.text.clone());
                Macro {
                    parameters: Some(parameters.collect()),
                    body: rest[close + 1..].to_vec(),
                }
            }
            _ => Macro {
                parameters: None,
                body: rest.to_vec(),
            },
        };
        self.defined.insert(name.text.clone(), Rc::new(definition));
        Ok(())
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name) || name == "__LINE__"
    }

    /// The tokens with every macro replaced.
    pub fn expand(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        self.expand_nested(tokens, 0)
    }

    fn expand_nested(&mut self, tokens: &[Token], depth: usize) -> Result<Vec<Token>> {
        let mut pending: Vec<_> = tokens.iter().rev().cloned().map(Pending::Token).collect();
        let mut expanded = Vec::with_capacity(tokens.len());
        while let Some(mut token) = self.next(&mut pending) {
            let place = self.lines.locate(token.offset);
            token.is_spent |= self.expanding.contains(&token.text);
            let definition = self
                .defined
                .get(&token.text)
                .filter(|_| !token.is_spent)
                .cloned();
            let definition =
                definition.filter(|it| it.parameters.is_none() || opens_arguments(&pending));
            let Some(definition) = definition else {
                if token.text == "__LINE__" {
                    token.text = (self.lines.number_in_source(token.offset) + self.line_shift)
                        .to_string()
                        .into();
                }
                expanded.push(token);
                continue;
            };
            let replacement = self
                .invoke(&token, &definition, &mut pending, depth)
                .map_err(|error| error.at(place))?;
            self.expanding.insert(token.text.clone());
            pending.push(Pending::EndOf(token.text));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(expanded)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::EndOf(name) => self.expanding.remove(&name),
            };
        }
    }

    fn charge(&mut self, tokens: usize) -> Result<()> {
        self.work += tokens + 1;
        if self.work > MAX_WORK {
            return Err(Error::unsupported(format!(
                "macros that expand to more than {MAX_WORDS} tokens"
            )));
        }
        Ok(())
    }

    /// Reads the arguments of an invocation, and gives the body with them in place.
    fn invoke(
        &mut self,
        name: &Token,
        definition: &Macro,
        pending: &mut Vec<Pending>,
        depth: usize,
    ) -> Result<Vec<Token>> {
        if depth > MAX_NESTING {
            return Err(Error::unsupported(format!(
                "macros nested over {MAX_NESTING} deep"
            )));
        }
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let arguments = match definition.parameters {
            Some(_) => self.arguments(name, parameters.len(), pending)?,
            None => Vec::new(),
        };
        let mut replacement: Vec<Token> = Vec::new();
        // Where the tokens that `##` would paste onto start. An empty argument leaves none.
        let mut last_piece = 0;
        let is_paste = |index: Option<usize>| {
            index
                .and_then(|at| definition.body.get(at))
                .is_some_and(|it| it.text == "##")
        };
        for (index, token) in definition
            .body
            .iter()
            .enumerate()
            .filter(|(_, token)| token.text != "##")
        {
            let is_pasted = is_paste(index.checked_sub(1));
            let mut piece = match parameters
                .iter()
                .position(|parameter| *parameter == token.text)
            {
                Some(number) if is_pasted || is_paste(Some(index + 1)) => arguments[number].clone(),
                Some(number) => self.expand_nested(&arguments[number], depth + 1)?,
                None => vec![token.clone()],
            };
            self.charge(piece.len())?;
            if !is_pasted {
                last_piece = replacement.len();
            } else if let (Some(left), Some(right)) =
                (replacement[last_piece..].last_mut(), piece.first())
            {
                self.work += left.text.len();
                *left = paste(left, right)?;
                piece.remove(0);
            }
            replacement.append(&mut piece);
        }
        self.charge(0)?;
        for token in &mut replacement {
            token.offset = name.offset;
        }
        Ok(replacement)
    }

    fn arguments(
        &mut self,
        name: &Token,
        count: usize,
        pending: &mut Vec<Pending>,
    ) -> Result<Vec<Vec<Token>>> {
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut open = 0;
        loop {
            let unclosed =
                || Error::invalid(format!("the arguments of `{}` lack their `)`", name.text));
            let mut token = self.next(pending).ok_or_else(unclosed)?;
            token.is_spent |= self.expanding.contains(&token.text);
            self.charge(0)?;
            open += i32::from(token.text == "(") - i32::from(token.text == ")");
            match (token.text.as_str(), open) {
                ("(", 1) => {}
                (",", 1) => arguments.push(std::mem::take(&mut argument)),
                (_, 0) => break,
                _ => argument.push(token),
            }
        }
        if count > 0 || !argument.is_empty() {
            arguments.push(argument);
        }
        if arguments.len() != count {
            return Err(Error::invalid(format!(
                "`{}` takes {count} arguments, not {}",
                name.text,
                arguments.len()
            )));
        }
        Ok(arguments)
    }
}

pub(super) fn no_name() -> Error {
    Error::invalid("this directive needs the name of a macro")
}

fn opens_arguments(pending: &[Pending]) -> bool {
    let next = pending.iter().rev().find_map(|item| {
        if let Pending::Token(token) = item {
            Some(token)
        } else {
            None
        }
    });
    next.is_some_and(|token| token.text == "(")
}

fn paste(left: &Token, right: &Token) -> Result<Token> {
    let joined = format!("{}{}", left.text, right.text);
    match &tokenize(&joined)[..] {
        [token] => Ok(token.clone()),
        _ => Err(Error::invalid(format!(
            "`##` makes `{joined:.40}`, which is not one token"
        ))),
    }
}
