//! Runs the preprocessor, giving the words of a shader with their places.

use std::collections::{HashMap, HashSet};

use glsl_lang_pp::exts::Registry;
use glsl_lang_pp::processor::ProcessorStateBuilder;
use glsl_lang_pp::processor::event::{DirectiveKind, Error as ProcessorError, Event};
use glsl_lang_pp::processor::nodes::{Define, DefineObject, ExtensionName};
use lang_util::SmolStr;

use crate::error::{Error, Location, Result};
use crate::shader_test::{Source, Version};

/// The longest shader, in bytes.
const MAX_SOURCE_SIZE: usize = 1 << 20;
/// The most tokens in a shader, after expansion.
const MAX_WORDS: usize = 1 << 19;
/// The deepest parentheses. The preprocessor takes quadratic time over nested invocations.
const MAX_PARENTHESES: usize = 256;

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
        let ends = source.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        Self { starts: std::iter::once(0).chain(ends).collect(), first_line: source.first_line }
    }

    pub fn locate(&self, offset: u32) -> Location {
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Location { line: (self.first_line + line as u32).max(1), column: offset - self.starts[line] + 1 }
    }
}

pub(super) struct Preprocessed {
    pub words: Vec<Word>,
    pub lines: Lines,
    pub version: Version,
    /// The extensions that the shader turns on and the driver has.
    pub enabled: HashSet<String>,
}

pub(super) fn preprocess(source: &Source, extensions: &[&str]) -> Result<Preprocessed> {
    let version = Version::declared_in(&source.text).unwrap_or(Version { number: 110, es: false });
    let start = Location::line(source.first_line.max(1));
    let text = blank_comments(&source.text);
    check_size(&text).map_err(|error| error.at(start))?;
    let mut output = Preprocessed { words: Vec::new(), lines: Lines::new(source), version, enabled: HashSet::new() };

    let registry = Registry::new();
    let mut state = ProcessorStateBuilder::new(&registry).core_profile(!version.es && version.number >= 150);
    let es_macros = ["GL_ES", "GL_FRAGMENT_PRECISION_HIGH"].iter().filter(|_| version.es);
    // Only the macros that could matter, since a driver lists hundreds.
    for &name in extensions.iter().chain(es_macros).filter(|name| source.text.contains(**name)) {
        state = state.definition(Define::object(name.into(), DefineObject::one(), true));
    }

    let failure = |lines: &Lines, error: &ProcessorError| {
        Error::invalid(error.inner().to_string()).at(lines.locate(error.pos().start().into()))
    };
    for event in glsl_lang_pp::processor::str::process(&text, state.finish()) {
        match event.map_err(|_| Error::unsupported("`#include`").at(start))? {
            Event::Error { error, masked: false } => return Err(failure(&output.lines, &error)),
            Event::Directive { directive, masked: false } => {
                if let Some(error) = directive.errors().first() {
                    return Err(failure(&output.lines, error));
                }
                if let DirectiveKind::Extension(extension) = directive.kind()
                    && let ExtensionName::Specific(name) = &extension.name
                    && extension.behavior.is_active()
                    && extensions.contains(&name.as_ref())
                {
                    output.enabled.insert(name.to_string());
                }
            }
            Event::Token { token, masked: false } if !token.kind().is_whitespace() => {
                let offset = token.text_range().range().start().into();
                if output.words.len() == MAX_WORDS {
                    let error = Error::unsupported(format!("a shader of more than {MAX_WORDS} tokens"));
                    return Err(error.at(output.lines.locate(offset)));
                }
                output.words.push(Word { text: token.text().into(), offset });
            }
            _ => {}
        }
    }
    Ok(output)
}

/// Turns the inside of each block comment to spaces, keeping every offset and line. The preprocessor misses the end
/// of one that closes with an even number of stars.
fn blank_comments(text: &str) -> String {
    let (mut blanked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(slash) = rest.find('/') {
        let (code, from_slash) = rest.split_at(slash);
        blanked.push_str(code);
        let length = if let Some((inside, _)) = from_slash.strip_prefix("/*").and_then(|after| after.split_once("*/")) {
            blanked.push_str("/*");
            blanked.extend(inside.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            blanked.push_str("*/");
            inside.len() + 4
        } else {
            let length = match from_slash.as_bytes().get(1) {
                Some(b'/') => from_slash.find('\n').unwrap_or(from_slash.len()),
                Some(b'*') => from_slash.len(),
                _ => 1,
            };
            blanked.push_str(&from_slash[..length]);
            length
        };
        rest = &from_slash[length..];
    }
    blanked + rest
}

/// The preprocessor expands a whole invocation before it returns a token, so the limits must be checked first.
fn check_size(text: &str) -> Result<()> {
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
