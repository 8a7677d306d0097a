//! The preprocessor, which gives the words of a shader with their places.
//!
//! It is our own because `glsl-lang`'s does not expand a macro's arguments first, and reads
//! `25e-2+u` as one number.

mod condition;
mod macros;
mod token;

use std::collections::HashSet;

use lang_util::SmolStr;

use self::macros::{Macros, no_name};
use self::token::Token;
pub(super) use self::token::tokenize;
use crate::error::{Error, Location, Result};
use crate::shader_test::{Source, Version};

/// The most tokens in a shader, after expansion.
const MAX_WORDS: usize = 1 << 19;
/// The longest shader, in bytes.
const MAX_SOURCE_SIZE: usize = 1 << 20;

/// A token as text.
pub(super) struct Word {
    pub text: SmolStr,
    /// In bytes from the start of the source. What a macro expands to is placed at its invocation.
    pub offset: u32,
}

/// Turns offsets in a source into places in its file.
pub(super) struct Lines {
    starts: Vec<u32>,
    first_line: u32,
}

impl Lines {
    fn new(source: &Source) -> Self {
        let ends = source
            .text
            .match_indices('\n')
            .map(|(offset, _)| offset as u32 + 1);
        Self {
            starts: std::iter::once(0).chain(ends).collect(),
            first_line: source.first_line,
        }
    }

    pub fn locate(&self, offset: u32) -> Location {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Location {
            line: (self.first_line + line as u32).max(1),
            column: offset - self.starts[line] + 1,
        }
    }

    /// The line as GL counts it, from 1 at the start of the shader.
    fn number_in_source(&self, offset: u32) -> i64 {
        self.starts.partition_point(|&start| start <= offset) as i64
    }
}

pub(super) struct Preprocessed {
    pub words: Vec<Word>,
    pub lines: Lines,
    pub version: Version,
    /// The extensions that the shader requires, or that it turns on and the driver has.
    pub enabled: HashSet<String>,
}

/// An `#if` that has not ended.
struct Conditional {
    offset: u32,
    is_active: bool,
    /// Whether no later branch can be taken.
    is_settled: bool,
    has_else: bool,
}

struct Preprocessor<'a> {
    lines: &'a Lines,
    extensions: &'a [&'a str],
    macros: Macros<'a>,
    open: Vec<Conditional>,
    enabled: HashSet<String>,
}

pub(super) fn preprocess(source: &Source, extensions: &[&str]) -> Result<Preprocessed> {
    let start = Location::line(source.first_line.max(1));
    if source.text.len() > MAX_SOURCE_SIZE {
        return Err(
            Error::unsupported(format!("a shader of more than {MAX_SOURCE_SIZE} bytes")).at(start),
        );
    }
    let tokens = tokenize(&source.text);
    let version = version_among(&tokens).unwrap_or(Version::OLDEST);
    let lines = Lines::new(source);
    let macros = predefined(&lines, version, extensions);
    let mut preprocessor = Preprocessor {
        lines: &lines,
        extensions,
        macros,
        open: Vec::new(),
        enabled: HashSet::new(),
    };

    let mut words = Vec::new();
    let mut rest = &tokens[..];
    while let Some(first) = rest.first() {
        let is_directive = starts_directive(first);
        let is_next_piece = |token: &Token| {
            if is_directive {
                token.starts_line
            } else {
                starts_directive(token)
            }
        };
        let length = rest[1..]
            .iter()
            .position(is_next_piece)
            .map_or(rest.len(), |more| 1 + more);
        let (piece, after) = rest.split_at(length);
        rest = after;
        if is_directive {
            preprocessor
                .directive(piece)
                .map_err(|error| error.at(lines.locate(first.offset)))?;
        } else if preprocessor.is_active() {
            let expanded = preprocessor.macros.expand(piece)?;
            words.extend(expanded.into_iter().map(|token| Word {
                text: token.text,
                offset: token.offset,
            }));
        }
        if let Some(word) = words.get(MAX_WORDS) {
            return Err(
                Error::unsupported(format!("a shader of more than {MAX_WORDS} tokens"))
                    .at(lines.locate(word.offset)),
            );
        }
    }
    if let Some(conditional) = preprocessor.open.last() {
        return Err(
            Error::invalid("this `#if` lacks its `#endif`").at(lines.locate(conditional.offset))
        );
    }
    let enabled = preprocessor.enabled;
    Ok(Preprocessed {
        words,
        lines,
        version,
        enabled,
    })
}

fn starts_directive(token: &Token) -> bool {
    token.starts_line && token.text == "#"
}

/// The version of a shader's `#version` line.
pub(crate) fn declared_version(source: &str) -> Option<Version> {
    // Most shaders are long, and the line comes before all code.
    let line_end = |(at, _)| {
        source[at..]
            .find('\n')
            .map_or(source.len(), |length| at + length)
    };
    source
        .match_indices("version")
        .take(8)
        .map(line_end)
        .find_map(|end| version_among(&tokenize(&source[..end])))
}

fn version_among(tokens: &[Token]) -> Option<Version> {
    let at = tokens
        .windows(2)
        .position(|pair| starts_directive(&pair[0]) && pair[1].text == "version")?;
    let number = tokens.get(at + 2)?.text.parse().ok()?;
    Some(Version {
        number,
        es: number == 100
            || tokens
                .get(at + 3)
                .is_some_and(|profile| profile.text == "es"),
    })
}

fn predefined<'a>(lines: &'a Lines, version: Version, extensions: &[&str]) -> Macros<'a> {
    let mut macros = Macros::new(lines);
    macros.define_number("__VERSION__", version.number);
    macros.define_number("__FILE__", 0);
    let of_language: &[&str] = match version {
        Version { es: true, .. } => &["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"],
        Version { number: 150.., .. } => &["GL_core_profile"],
        _ => &[],
    };
    for name in of_language.iter().chain(extensions) {
        macros.define_number(name, 1);
    }
    macros
}

impl Preprocessor<'_> {
    fn is_active(&self) -> bool {
        self.open
            .last()
            .is_none_or(|conditional| conditional.is_active)
    }

    /// Follows one line that starts with `#`.
    fn directive(&mut self, line: &[Token]) -> Result<()> {
        let [hash, name, rest @ ..] = line else {
            return Ok(());
        };
        let subject = || {
            rest.first()
                .filter(|token| token.is_name())
                .map(|token| token.text.as_str())
                .ok_or_else(no_name)
        };
        match name.text.as_str() {
            "if" | "ifdef" | "ifndef" => {
                let is_reached = self.is_active();
                let is_active = match name.text.as_str() {
                    _ if !is_reached => false,
                    "if" => self.holds(rest)?,
                    kind => self.macros.is_defined(subject()?) == (kind == "ifdef"),
                };
                let is_settled = is_active || !is_reached;
                self.open.push(Conditional {
                    offset: hash.offset,
                    is_active,
                    is_settled,
                    has_else: false,
                });
            }
            "elif" | "else" | "endif" => self.next_branch(&name.text, rest)?,
            _ if !self.is_active() => {}
            "define" => self.macros.define(rest)?,
            "undef" => self.macros.undefine(subject()?),
            "extension" => self.extension(rest)?,
            "line" => {
                let expanded = self.macros.expand(rest)?;
                let number = condition::evaluate(&expanded)
                    .or_else(|_| condition::evaluate(&expanded[..expanded.len().min(1)]))?;
                self.macros.line_shift =
                    i64::from(number as i32) - self.lines.number_in_source(hash.offset) - 1;
            }
            "version" | "pragma" => {}
            "include" => return Err(Error::unsupported("`#include`")),
            "error" => {
                let words: Vec<_> = rest
                    .iter()
                    .take(40)
                    .map(|token| token.text.as_str())
                    .collect();
                return Err(Error::invalid(format!("#error {}", words.join(" "))));
            }
            other => return Err(Error::invalid(format!("`#{other:.40}` is no directive"))),
        }
        Ok(())
    }

    fn next_branch(&mut self, directive: &str, condition: &[Token]) -> Result<()> {
        let misplaced = || Error::invalid(format!("this `#{directive}` belongs to no `#if`"));
        let mut conditional = self
            .open
            .pop()
            .filter(|open| !open.has_else || directive == "endif")
            .ok_or_else(misplaced)?;
        if directive != "endif" {
            conditional.has_else = directive == "else";
            conditional.is_active =
                !conditional.is_settled && (conditional.has_else || self.holds(condition)?);
            conditional.is_settled |= conditional.is_active;
            self.open.push(conditional);
        }
        Ok(())
    }

    fn holds(&mut self, condition: &[Token]) -> Result<bool> {
        // `defined` hides its operand from expansion. Mesa also takes one that a macro has made.
        let expanded = self.macros.expand(&self.resolve_defined(condition))?;
        Ok(condition::evaluate(&self.resolve_defined(&expanded))? != 0)
    }

    fn resolve_defined(&self, mut tokens: &[Token]) -> Vec<Token> {
        let mut resolved = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            let (name, rest) = match tokens {
                [open, name, close, rest @ ..]
                    if token.text == "defined" && open.text == "(" && close.text == ")" =>
                {
                    (name, rest)
                }
                [name, rest @ ..] if token.text == "defined" && name.is_name() => (name, rest),
                _ => {
                    resolved.push(token.clone());
                    continue;
                }
            };
            resolved.push(Token::new(
                if self.macros.is_defined(&name.text) {
                    "1"
                } else {
                    "0"
                },
                token.offset,
            ));
            tokens = rest;
        }
        resolved
    }

    fn extension(&mut self, tokens: &[Token]) -> Result<()> {
        let [name, _colon, behaviour] = tokens else {
            return Err(Error::invalid("expected `#extension NAME : BEHAVIOUR`"));
        };
        let is_offered = self.extensions.contains(&name.text.as_str());
        if behaviour.text == "require" || behaviour.text != "disable" && is_offered {
            self.enabled.insert(name.text.to_string());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stage;

    fn run(text: &str) -> String {
        match preprocess(
            &Source {
                stage: Stage::Fragment,
                text: text.into(),
                first_line: 1,
            },
            &["GL_EXT_a"],
        ) {
            Ok(output) => output
                .words
                .iter()
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn arguments_are_expanded_first_and_no_macro_within_itself() {
        let mean = "#define M(a, b) (a + b)\n";
        assert_eq!(
            run(&format!("{mean}M(M(x, y),\n z) M")),
            "( ( x + y ) + z ) M"
        );
        assert_eq!(
            run(&format!("{mean}#define N M\nN(N(1, 2), (3, 4))")),
            "( ( 1 + 2 ) + ( 3 , 4 ) )"
        );
        assert_eq!(
            run(&format!("{mean}#if M(M(1, 2), 3) == 6\nyes\n#endif")),
            "yes"
        );
        assert_eq!(
            run("#define M(a, b) M(b, a)\n#define x x + y\n#define y x\nM(x, 1)"),
            "M ( 1 , x + x )"
        );
    }

    #[test]
    fn pasting_joins_arguments_as_they_were_written() {
        let macros = "#define N 2\n#define J(a, b) v a##b\n#define K(a, b) J(a, b)\n";
        assert_eq!(
            run(&format!("{macros}J(vec, N) K(vec, N) J(, x) J(x, )")),
            "v vecN v vec2 v x v x"
        );
    }

    #[test]
    fn conditions_choose_one_branch() {
        let text = "#version 300 es\n#if defined X || 0 && 1 / 0\n#if 1\na\n#else\nb\n#endif\n\
            #elif defined(GL_EXT_a) && GL_ES * __VERSION__ >= 0x12c\nc\n#line 40\n__LINE__\n#else\n#bad\n#endif";
        assert_eq!(run(text), "c 40");
    }

    #[test]
    fn a_mistake_is_named_at_its_line() {
        assert_eq!(run("\n#if 1\n"), "2:1: this `#if` lacks its `#endif`");
        assert_eq!(
            run("#if 1/0\n#endif"),
            "1:1: this condition divides by zero"
        );
        assert_eq!(
            run("#define M(a) a\n x M(1, 2)"),
            "2:4: `M` takes 1 arguments, not 2"
        );
        assert_eq!(run("#else"), "1:1: this `#else` belongs to no `#if`");
    }
}
