//! Parses one shader into `glsl-lang`'s tree.
//!
//! That crate's lexer knows only the keywords of the latest GLSL, while old shaders use `sample`,
//! `buffer` or `input` as names. So it lexes each distinct word once, and this module decides which
//! words are keywords.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use glsl_lang::ast;
use glsl_lang::lexer::{HasLexerError, LangLexer, ParseContext, ParseOptions, Token};
use glsl_lang::parse::{DefaultLexer, HasParser, LangParser};
use lang_util::position::LexerPosition;
use lang_util::{FileId, SmolStr};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prelude;
use super::preprocess::{Lines, Preprocessed, Word};
use crate::error::{Error, Result};
use crate::program::Shape;
use crate::shader_test::{Stage, Version};

/// The types of `GL_OES_EGL_image_external` and `GL_EXT_YUV_target`, which `glsl-lang` does not
/// know.
const EXTERNAL_TYPES: [&str; 3] = [
    "samplerExternalOES",
    "__samplerExternal2DY2YEXT",
    "yuvCscStandardEXT",
];

/// One shader, parsed, with the declarations of the built-in variables that it mentions in front.
pub(super) struct Unit {
    pub tree: ast::TranslationUnit,
    pub lines: Lines,
    pub version: Version,
    enabled: HashSet<String>,
    /// If it is parsed for an outline, the type of each expression that is lowered, by its first
    /// and last offset.
    pub types: Option<RefCell<HashMap<(u32, u32), Shape>>>,
}

impl Unit {
    /// Whether the version is at least `desktop`, or in GLSL ES at least `es`.
    pub fn is_at_least(&self, desktop: u32, es: u32) -> bool {
        self.version.number >= if self.version.es { es } else { desktop }
    }

    pub fn enables(&self, extension: &str) -> bool {
        self.enabled.contains(extension)
    }

    fn is_keyword(&self, word: &str) -> bool {
        const NEVER: u32 = u32::MAX;
        let (desktop, es, extensions): (_, _, &[&str]) = match word {
            "centroid" | "invariant" => (120, 100, &["gpu_shader4"]),
            "lowp" | "mediump" | "highp" | "precision" => (120, 100, &[]),
            "flat" | "noperspective" | "uint" | "uvec2" | "uvec3" | "uvec4" => {
                (130, 300, &["gpu_shader4"])
            }
            "smooth" | "case" => (130, 300, &[]),
            "layout" => (140, 300, &["_"]),
            "patch" => (400, 320, &["tessellation"]),
            "sample" => (400, 320, &["gpu_shader5", "multisample_interpolation"]),
            "precise" => (400, 320, &["gpu_shader5"]),
            "subroutine" => (400, NEVER, &["subroutine"]),
            "coherent" | "restrict" | "readonly" | "writeonly" => {
                (420, 310, &["image_load_store", "storage_buffer"])
            }
            "atomic_uint" => (420, 310, &["atomic_counters"]),
            "buffer" => (430, 310, &["storage_buffer"]),
            "shared" => (140, 300, &["compute_shader", "uniform_buffer"]),
            _ if word.starts_with("mat") && word.contains('x') => (120, 300, &[]),
            _ if word.starts_with("image") => (130, 300, &["image_load_store"]),
            _ => return true,
        };
        let enables = |part: &&str| self.enabled.iter().any(|name| name.contains(part));
        self.is_at_least(desktop, es) || extensions.iter().any(enables)
    }
}

pub(super) fn parse(
    stage: Stage,
    Preprocessed {
        words,
        lines,
        version,
        enabled,
    }: Preprocessed,
) -> Result<Unit> {
    let mut unit = Unit {
        tree: ast::TranslationUnit(Vec::new()),
        lines,
        version,
        enabled,
        types: None,
    };
    if let Some(word) = words
        .iter()
        .find(|word| EXTERNAL_TYPES.contains(&word.text.as_str()))
    {
        let error = Error::unsupported(format!(
            "the type `{}`, since no script can bind an external image",
            word.text
        ));
        return Err(error.at(unit.lines.locate(word.offset)));
    }
    let prelude = prelude::declarations(stage, &unit, &words);
    let lexed = lex_distinct(prelude.iter().chain(&words));

    let mut tokens = Vec::with_capacity(prelude.len() + words.len());
    for (index, word) in prelude.iter().chain(&words).enumerate() {
        let is_name = word
            .text
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        let token = match lexed.get(&word.text) {
            Some(token) if index < prelude.len() || unit.is_keyword(&word.text) => token.clone(),
            _ if is_name => Token::Identifier(word.text.clone()),
            _ => {
                lex_alone(word).ok_or_else(|| no_token(word).at(unit.lines.locate(word.offset)))?
            }
        };
        tokens.push((token, word));
    }
    if tokens.is_empty() {
        return Ok(unit);
    }

    let context = ParseContext::new();
    let mut stream = Stream {
        tokens: &tokens,
        next: 0,
        context: context.clone(),
        follows_type: false,
    };
    let parser = <<ast::TranslationUnit as HasParser>::Parser as LangParser>::new();
    unit.tree = LangParser::parse(&parser, context, &mut stream).map_err(|_| {
        let (_, word) = tokens[stream.next.clamp(1, tokens.len()) - 1];
        let message = if stream.next > tokens.len() {
            "the shader ends too early".into()
        } else {
            format!("unexpected `{}`", word.text)
        };
        Error::invalid(message).at(unit.lines.locate(word.offset))
    })?;
    Ok(unit)
}

/// The token of each word that is exactly one token.
fn lex_distinct<'a>(words: impl Iterator<Item = &'a Word>) -> FxHashMap<SmolStr, Token> {
    // A `#` would start a directive.
    let distinct: FxHashSet<&str> = words
        .map(|word| word.text.as_str())
        .filter(|text| !text.starts_with('#'))
        .collect();
    // A stray character hides the words after it, so their order must not be left to chance.
    let mut distinct = Vec::from_iter(distinct);
    distinct.sort_unstable();
    let text: String = distinct.into_iter().flat_map(|word| [word, " "]).collect();
    let tokens = DefaultLexer::new(&text, &ParseOptions::default()).run(ParseContext::new());
    let spelled = |(start, token, end): (LexerPosition, Token, LexerPosition)| {
        Some((
            text.get(start.offset.into()..end.offset.into())?.into(),
            token,
        ))
    };
    tokens.flatten().filter_map(spelled).collect()
}

fn no_token(word: &Word) -> Error {
    match word.text.as_str() {
        text if text.starts_with("/*") => Error::invalid("this comment never ends"),
        text => Error::invalid(format!("`{text:.40}` is no token")),
    }
}

/// The token of a word that the lexer lost: after a stray character, or as an `int` whose top bit
/// is set.
fn lex_alone(word: &Word) -> Option<Token> {
    let integer = match word.text.get(..2) {
        Some("0x" | "0X") => u32::from_str_radix(&word.text[2..], 16),
        _ => u32::from_str_radix(&word.text, if word.text.starts_with('0') { 8 } else { 10 }),
    };
    integer
        .ok()
        .map(|bits| Token::IntConstant(bits.cast_signed()))
        .or_else(|| lex_distinct([word].into_iter()).remove(&word.text))
}

/// Feeds the parser, telling the names of structs from other names as it declares them.
struct Stream<'a> {
    tokens: &'a [(Token, &'a Word)],
    next: usize,
    context: ParseContext,
    /// After a type, `struct` or a dot, a name is never a type.
    follows_type: bool,
}

impl HasLexerError for Stream<'_> {
    type Error = <DefaultLexer<'static> as HasLexerError>::Error;
}

impl Iterator for Stream<'_> {
    type Item =
        std::result::Result<(LexerPosition, Token, LexerPosition), <Self as HasLexerError>::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next += 1;
        let (token, word) = self.tokens.get(self.next - 1)?;
        let mut token = token.clone();
        match &token {
            Token::Identifier(name)
                if !self.follows_type && self.context.is_type_name(name) && self.may_be_type() =>
            {
                token = Token::TypeName(name.clone());
            }
            Token::LeftBrace => self.context.push_scope(),
            Token::RightBrace => self.context.pop_scope(),
            _ => {}
        }
        self.follows_type = matches!(token, Token::TypeName(_) | Token::Dot | Token::Struct)
            || Shape::named(&word.text).is_some();
        let position = LexerPosition::new(FileId::new(0), word.offset.into());
        Some(Ok((position, token, position)))
    }
}

impl Stream<'_> {
    /// Whether what follows can follow a type. If not, a variable hides the struct.
    fn may_be_type(&self) -> bool {
        let following = self.tokens.get(self.next).map(|(token, _)| token);
        use Token::{Comma, Identifier, LeftBracket, LeftParen, RightParen, Semicolon};
        matches!(
            following,
            Some(Identifier(_) | LeftParen | LeftBracket | RightParen | Comma | Semicolon)
        )
    }
}
