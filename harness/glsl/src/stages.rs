//! Files that hold a vertex and a fragment shader together, without being a `.shader_test`.
//!
//! Either a macro chooses the stage, as in `#ifdef VERTEX`, or a line such as `#shader vertex`
//! starts each. Both shaders keep the lines of the file.

use crate::Stage;

/// The words by which a macro or a marker names a stage.
const NAMES: [(Stage, &[&str]); 2] = [
    (Stage::Vertex, &["VERTEX", "VERT", "VS"]),
    (Stage::Fragment, &["FRAGMENT", "FRAG", "FS", "PS", "PIXEL"]),
];
/// What may stand beside that word in the name of such a macro.
const FILLERS: [&str; 8] = [
    "",
    "SHADER",
    "STAGE",
    "PROGRAM",
    "TYPE",
    "COMPILE",
    "COMPILING",
    "IS",
];

/// The vertex and the fragment shader of a text, if it holds both.
pub(crate) fn split(text: &str) -> Option<[String; 2]> {
    let is_marked = |stage| text.lines().any(|line| marker(line) == Some(stage));
    if NAMES.iter().all(|&(stage, _)| is_marked(stage)) {
        return Some(NAMES.map(|(stage, _)| marked_part(text, stage)));
    }
    let is_defined =
        |name: &str| directives(text, "define").any(|line| names(line).nth(1) == Some(name));
    let tested = directives(text, "if")
        .chain(directives(text, "elif"))
        .flat_map(names);
    let mut switches: Vec<_> = tested
        .filter(|name| stage_named(name).is_some())
        .take(64)
        .collect();
    switches.retain(|name| !is_defined(name));
    let has_two_mains = names(text).filter(|&name| name == "main").count() > 1;
    (has_two_mains && !switches.is_empty())
        .then(|| NAMES.map(|(stage, _)| with_switch_on(text, &switches, stage)))
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|name| !name.is_empty())
}

fn is_directive(line: &str, start: &str) -> bool {
    line.trim_start()
        .strip_prefix('#')
        .is_some_and(|rest| rest.trim_start().starts_with(start))
}

fn directives<'a>(text: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter(move |line| is_directive(line, start))
}

fn stage_named(name: &str) -> Option<Stage> {
    let name = name.to_ascii_uppercase();
    let mut words = name.split('_').filter(|word| !FILLERS.contains(word));
    let word = words.next().filter(|_| words.next().is_none())?;
    NAMES
        .iter()
        .find(|(_, words)| words.contains(&word))
        .map(|&(stage, _)| stage)
}

/// The stage that a line starts.
fn marker(line: &str) -> Option<Stage> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["#shader" | "#type", name] | ["#pragma", "stage", name] => stage_named(name),
        _ => None,
    }
}

/// The lines before the first marker, and those under the stage's own.
fn marked_part(text: &str, stage: Stage) -> String {
    let mut part = String::new();
    let mut current = stage;
    for line in text.lines() {
        match marker(line) {
            Some(next) => current = next,
            None if current == stage => part += line,
            None => {}
        }
        part.push('\n');
    }
    part
}

/// A `#define` would move every later line, so a macro that is always defined takes the place of
/// the stage's switch.
fn with_switch_on(text: &str, switches: &[&str], stage: Stage) -> String {
    let mut shader = String::new();
    for line in text.lines() {
        let is_condition = is_directive(line, "if") || is_directive(line, "elif");
        for piece in
            line.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        {
            let name = names(piece)
                .next()
                .filter(|name| is_condition && switches.contains(name));
            match name.filter(|name| stage_named(name) == Some(stage)) {
                Some(name) => shader += &piece.replace(name, "__VERSION__"),
                None => shader += piece,
            }
        }
        shader.push('\n');
    }
    shader
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_or_a_marker_chooses_the_stage() {
        let switched =
            split("#ifdef VERTEX_SHADER\nmain\n#elif defined(FS)\nmain\n#endif\n").unwrap();
        assert_eq!(
            switched[0],
            "#ifdef __VERSION__\nmain\n#elif defined(FS)\nmain\n#endif\n"
        );
        assert_eq!(
            switched[1],
            "#ifdef VERTEX_SHADER\nmain\n#elif defined(__VERSION__)\nmain\n#endif\n"
        );
        assert_eq!(
            split("a\n#shader vertex\nb\n#type pixel\nc\n").unwrap(),
            ["a\n\nb\n\n\n", "a\n\n\n\nc\n"]
        );
    }

    #[test]
    fn an_option_of_one_shader_is_no_stage() {
        assert_eq!(
            split("#ifdef VERTEX_COLOURS\nmain\n#else\nmain\n#endif\n"),
            None
        );
        assert_eq!(
            split("#define VERTEX\n#ifdef VERTEX\nmain\n#else\nmain\n#endif\n"),
            None
        );
    }
}
