//! Runs the preprocessor, giving the words of a shader with their places.

use std::collections::HashSet;

use glsl_lang_pp::exts::Registry;
use glsl_lang_pp::processor::ProcessorStateBuilder;
use glsl_lang_pp::processor::event::{DirectiveKind, Error as ProcessorError, Event};
use glsl_lang_pp::processor::nodes::{Define, DefineObject, ExtensionName};
use lang_util::SmolStr;

use super::macro_size::check_size;
use crate::error::{Error, Location, Result};
use crate::shader_test::{Source, Version};

/// The most tokens in a shader, after expansion.
pub(super) const MAX_WORDS: usize = 1 << 19;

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
pub(crate) fn blank_comments(text: &str) -> String {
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
