//! Why Mesa crashed, in its own words.

use shadersim::pasted;

/// How many of Mesa's last lines explain a crash.
const LAST_WORDS: usize = 3;
/// Words by which a line gives the reason for a crash.
const REASONS: [&str; 4] = ["unhandled", "assert", "validation fail", "unreachable"];

/// A compiler that gives up prints its reason and then the whole shader, so the last lines may say nothing.
pub fn last_words(diagnostics: &[String]) -> String {
    let is_reason = |line: &&String| REASONS.iter().any(|reason| line.to_lowercase().contains(reason));
    let last = || diagnostics[diagnostics.len().saturating_sub(LAST_WORDS)..].join("\n");
    // ir3 prints this reason behind the instruction that it is about.
    let words = diagnostics
        .iter()
        .find(is_reason)
        .map_or_else(last, |line| line[line.find("Unhandled").unwrap_or(0)..].to_owned());
    pasted::plain(&words).into_owned()
}
