//! Says what has changed and was not tested.

use shadersim::Stage;

use super::Unreached;
use super::pairs::Pair;

/// How many unreached instructions a message names.
const NAMED_INSTRUCTIONS: usize = 3;

/// Why no run can reach what has changed, if none can.
pub(super) fn beyond_runs(pairs: &[Pair<'_>]) -> Option<&'static str> {
    let has_other_vertex_code = |pair: &Pair<'_>| {
        pair.before
            .is_some_and(|before| before.linkage.vertex_code != pair.after.linkage.vertex_code)
    };
    let is_open = |pair: &&Pair<'_>| pair.proof().is_some_and(|proof| proof.is_err());
    let mut changed = pairs.iter().filter(is_open).peekable();
    if pairs.iter().any(has_other_vertex_code) {
        Some(
            "the results agree, but the GP's code changed, and shadersim does not follow which of its instructions matter",
        )
    } else if changed.peek().is_some() && changed.all(|pair| pair.after.stage == Stage::Binning) {
        Some("only the binning shader is not proved, which is checked but never run")
    } else {
        None
    }
}

/// Names the first few, if there are any.
pub(super) fn describe(unreached: &[Unreached]) -> Option<String> {
    let name = |one: &Unreached| {
        let lack = if one.ran {
            "changes no compared value"
        } else {
            "never runs"
        };
        format!(
            "\n{} {}: `{}` {lack}",
            one.stage.shader_db_name(),
            one.index,
            one.text
        )
    };
    let names: String = unreached
        .iter()
        .take(NAMED_INSTRUCTIONS)
        .map(name)
        .collect();
    (!unreached.is_empty()).then(|| {
        format!(
            "no inputs were found that test {} of the changed instructions{names}",
            unreached.len()
        )
    })
}
