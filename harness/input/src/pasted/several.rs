//! Finds the shaders in a text that holds several: the output of `compile`, a finding's listing, or
//! listings that someone has pasted one after another.
//!
//! A shader begins at a heading such as `; FRAG shader for a630`. It also begins at the first code
//! after an instruction that ends a program, unless a branch leads there.

use std::collections::HashSet;

use shadersim::Stage;

/// What follows a shader's name in its heading.
const AFTER_NAME: [&str; 2] = [" shader for ", " shader, "];
/// Comments that tell of the shader below them.
const LEADING_COMMENTS: [&str; 3] = ["; gpu:", "; stage:", "; state:"];

/// The text of one shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its lines.
    pub text: String,
    /// How many lines precede it.
    pub skipped_lines: usize,
    /// What its heading calls it.
    pub name: Option<String>,
}

/// How far a piece has come.
#[derive(Default)]
struct Progress<'a> {
    instructions: usize,
    /// One past the furthest instruction that a branch reaches by its distance.
    reached: usize,
    defined: HashSet<&'a str>,
    /// The labels that branches name, and that have not come yet.
    awaited: HashSet<&'a str>,
    /// Whether nothing but padding has followed an instruction that ends a program.
    has_ended: bool,
}

impl<'a> Progress<'a> {
    fn is_complete(&self) -> bool {
        self.has_ended && self.awaited.is_empty() && self.reached <= self.instructions
    }

    fn follow(&mut self, mut code: &'a str) {
        while let Some((label, rest)) = code
            .split_once(':')
            .filter(|(label, _)| label.chars().all(is_in_name))
        {
            if self.awaited.remove(label) {
                self.has_ended = false;
            }
            self.defined.insert(label);
            code = rest.trim_start();
        }
        if code.is_empty() || code.starts_with(['@', '.']) {
            return;
        }
        let words: Vec<_> = code
            .split([' ', '\t', ',', ')'])
            .filter(|word| !word.is_empty())
            .collect();
        for (index, word) in words.iter().enumerate() {
            // ir3 marks a target with `#`, and on the PP it is the last word of a branch.
            let is_last = words.get(index + 1).is_none_or(|next| *next == "stop");
            let on_pp = Some(*word).filter(|_| is_last && code.contains("branch"));
            match word
                .strip_prefix('#')
                .or(on_pp)
                .map(|target| (target, target.parse::<isize>()))
            {
                Some((_, Ok(distance))) => {
                    self.reached = self
                        .reached
                        .max((self.instructions + 1).saturating_add_signed(distance));
                }
                Some((label, _)) if label != "stop" && !self.defined.contains(label) => {
                    self.awaited.insert(label);
                }
                _ => {}
            }
        }
        self.instructions += 1;
        self.has_ended = words
            .iter()
            .any(|word| matches!(*word, "end" | "chsh" | "stop" | "ret"))
            || self.has_ended && code == "nop";
    }
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn heading(line: &str) -> Option<&str> {
    let comment = line.strip_prefix("; ")?;
    let (name, _) = AFTER_NAME
        .iter()
        .find_map(|after| comment.split_once(after))?;
    // Any other name could be that of a sentence about the shader. Such a one begins after its
    // predecessor's end anyway.
    Stage::from_shader_db_name(name).map(|_| name)
}

/// The shaders of a text. There is at least one, though it may be empty.
pub fn split(text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut piece = Piece {
        text: String::new(),
        skipped_lines: 0,
        name: None,
    };
    let mut progress = Progress::default();
    for (index, line) in text.lines().enumerate() {
        let trimmed = line.trim();
        let code = trimmed.split(';').next().unwrap_or_default().trim_end();
        let leads = LEADING_COMMENTS
            .iter()
            .any(|comment| trimmed.starts_with(comment))
            || code.is_empty() && trimmed.contains(AFTER_NAME[0]);
        let is_more_code = !matches!(code, "" | "nop") && !code.starts_with(['@', '.']);
        let begins = match heading(trimmed) {
            Some(_) => progress.instructions > 0,
            None => {
                progress.is_complete()
                    && (is_more_code
                        || (leads || !matches!(code, "" | "nop")) && has_code(text, line))
            }
        };
        if begins {
            pieces.push(std::mem::replace(
                &mut piece,
                Piece {
                    text: String::new(),
                    skipped_lines: index,
                    name: None,
                },
            ));
            progress = Progress::default();
        }
        piece.name = heading(trimmed).map(str::to_owned).or(piece.name);
        piece.text += line;
        piece.text.push('\n');
        progress.follow(code);
    }
    pieces.push(piece);
    pieces
}

/// Whether an instruction comes soon after a line of the text. If none does, a directive there is
/// the last shader's.
fn has_code(text: &str, line: &str) -> bool {
    const LOOKAHEAD: usize = 2000;
    let rest = &text[line.as_ptr().addr() - text.as_ptr().addr()..];
    rest.lines()
        .take(LOOKAHEAD)
        .map(str::trim)
        .any(|line| !matches!(line, "" | "nop") && !line.starts_with([';', '@', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(text: &str) -> Vec<usize> {
        split(text)
            .iter()
            .map(|piece| piece.skipped_lines)
            .collect()
    }

    #[test]
    fn a_heading_or_code_after_the_end_begins_a_shader() {
        assert_eq!(
            starts("; a note\n; VERT shader for a630\nnop\n; FRAG shader, 4 invocations\nend\n"),
            [0, 3]
        );
        assert_eq!(
            starts("l0:\n(ss)end\nnop\n; FRAG: outputs:\n\n@in(r0.x) a\nl0:\nend\n"),
            [0, 5]
        );
        assert_eq!(
            starts("load.v $0 0, stop\n.color $0\nload.v $0 0, stop\n"),
            [0, 1]
        );
    }

    #[test]
    fn what_a_branch_leads_to_is_the_same_shader() {
        for text in [
            "br p0.x, #out\nend\nout:\nend\n",
            "br p0.x, #2\nend\nend\n",
            "end\nnop\n@out(r0.x) a\n",
        ] {
            assert_eq!(starts(text), [0], "{text}");
        }
    }
}
