//! Two listings side by side, with like instructions on one row.

use std::fmt;

use similar::{Algorithm, capture_diff_slices};

use super::text;

/// Aligning takes time in the square of the length, so longer listings are cut here.
const MOST_LINES: usize = 4000;

/// What follows the margin of counts and stalls.
fn code(line: &str) -> &str {
    line.split_once("| ").map_or(line, |(_, code)| code)
}

/// Registers, flags and nops change wholesale between two compilers, so rows are matched by opcode.
fn opcode(line: &str) -> &str {
    let mut code = code(line).trim_start();
    while let Some((_, rest)) = code.strip_prefix('(').and_then(|flag| flag.split_once(')')) {
        code = rest.trim_start();
    }
    code.split(' ').next().unwrap_or(code)
}

pub(super) fn side_by_side(f: &mut fmt::Formatter, sides: &[String; 2]) -> fmt::Result {
    let lines = sides
        .each_ref()
        .map(|side| side.lines().take(MOST_LINES).collect::<Vec<_>>());
    let [before, after] = lines
        .each_ref()
        .map(|lines| lines.iter().map(|line| opcode(line)).collect::<Vec<_>>());
    writeln!(
        f,
        "<div class=wide><table class=listing><thead><tr><th>Before<th>After<tbody>"
    )?;
    for stretch in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let before = &lines[0][stretch.old_range()];
        let after = &lines[1][stretch.new_range()];
        for row in 0..before.len().max(after.len()) {
            let [before, after] = [before, after].map(|lines| lines.get(row).copied());
            let class = match before.zip(after) {
                Some((before, after)) if code(before) == code(after) => "equal",
                Some((before, after)) if opcode(before) == opcode(after) => "alike",
                _ => "different",
            };
            let [before, after] = [before, after].map(|line| text(line.unwrap_or_default()));
            writeln!(
                f,
                "<tr class={class}><td>{before}</td><td>{after}</td></tr>"
            )?;
        }
    }
    writeln!(f, "</table></div>")?;
    let is_cut = sides
        .iter()
        .any(|side| side.lines().nth(MOST_LINES).is_some());
    if is_cut {
        writeln!(f, "<p>Only the first {MOST_LINES} lines are shown.")
    } else {
        Ok(())
    }
}
