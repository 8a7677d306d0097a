//! Walks from an instruction along every path, backwards or forwards.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::ir3::flow::Flow;

/// Whose paths to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paths {
    /// Those of one lane.
    Lane,
    /// Those of the wave, which runs both sides of a divergent branch.
    Wave,
}

/// An earlier instruction on a path.
#[derive(Clone, Copy, Debug)]
pub enum Earlier {
    /// It ran on the lanes in question.
    Ran(usize),
    /// It issued on the other side of the predicated region: its flags and slots count, but it touched other lanes.
    Masked(usize),
    /// The path goes back to the start of the program.
    Entry,
}

/// What to do after looking at an instruction.
pub enum Step<S, T> {
    /// Go further back, with this state.
    Continue(S),
    /// Nothing further back on this path matters.
    Stop,
    Found(T),
}

/// Searches back from `start`. Each path carries a state, and an instruction is visited once with each.
pub fn backwards<S: Copy + Eq + std::hash::Hash, T>(
    flow: &Flow,
    start: usize,
    paths: Paths,
    state: S,
    mut visit: impl FnMut(Earlier, S) -> Step<S, T>,
) -> Option<T> {
    // The second `predt` or `predf` latches the predicate of every lane, so it is on neither side.
    let sides = flow.sides(start).filter(|sides| paths == Paths::Lane && start != sides.second.start);
    let other_side = sides.map(|sides| sides.first.clone()).unwrap_or_default();
    // Once a path has left the region, it can come back into it on any lanes.
    let mut open: SmallVec<[_; 8]> = smallvec![(start, !other_side.is_empty(), state)];
    let mut seen = FxHashSet::default();
    while let Some((index, in_region, state)) = open.pop() {
        // Only at a target can two paths meet, or one come round again.
        if flow.is_target(index) && !seen.insert((index, in_region, state)) {
            continue;
        }
        if index == 0
            && let Step::Found(found) = visit(Earlier::Entry, state)
        {
            return Some(found);
        }
        for earlier in flow.predecessors(index, paths == Paths::Wave) {
            let in_region = in_region && earlier + 1 == index && earlier > other_side.start;
            let is_masked = in_region && other_side.contains(&earlier);
            match visit(if is_masked { Earlier::Masked(earlier) } else { Earlier::Ran(earlier) }, state) {
                Step::Continue(state) => open.push((earlier, in_region, state)),
                Step::Stop => {}
                Step::Found(found) => return Some(found),
            }
        }
    }
    None
}

/// Follows each of the wave's paths from `starts` on. An instruction is visited once with each state.
pub fn forwards<S: Copy + Eq + std::hash::Hash, T>(
    flow: &Flow,
    starts: impl IntoIterator<Item = usize>,
    state: S,
    mut visit: impl FnMut(usize, S) -> Step<S, T>,
) -> Option<T> {
    let mut open: SmallVec<[_; 8]> = starts.into_iter().map(|start| (start, state)).collect();
    let mut seen = FxHashSet::default();
    while let Some((index, state)) = open.pop() {
        if flow.is_target(index) && !seen.insert((index, state)) {
            continue;
        }
        match visit(index, state) {
            Step::Continue(state) => open.extend(flow.successors(index).map(|next| (next, state))),
            Step::Stop => {}
            Step::Found(found) => return Some(found),
        }
    }
    None
}
