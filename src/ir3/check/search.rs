//! Walks from an instruction along every path, backwards or forwards.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::ir3::semantics::flow::Flow;

/// Whose paths to follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// It issued on the other side of the predicated region: its flags and slots count, but it
    /// touched other lanes.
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

/// A set that allocates nothing while it is small, as it is in nearly every search.
struct Seen<T> {
    first: SmallVec<[T; 8]>,
    rest: FxHashSet<T>,
}

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self {
            first: SmallVec::new(),
            rest: FxHashSet::default(),
        }
    }
}

impl<T: Eq + Hash> Seen<T> {
    /// Returns whether it is new.
    fn insert(&mut self, item: T) -> bool {
        if self.first.contains(&item) {
            false
        } else if self.first.len() < self.first.inline_size() {
            self.first.push(item);
            true
        } else {
            self.rest.insert(item)
        }
    }
}

/// The targets from which searches have found nothing, by the question that they asked. Without
/// this, each of many instructions with the same question would walk the whole of a tangled graph
/// again.
pub struct DeadEnds<Q, S>(FxHashMap<Q, FxHashSet<(usize, S)>>);

impl<Q, S> Default for DeadEnds<Q, S> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Q: Eq + Hash, S: Copy + Eq + Hash> DeadEnds<Q, S> {
    /// In a graph with fewer edges, remembering costs more than it saves.
    const FEWEST_EDGES: usize = 16;

    /// As [`backwards`]. Searches with equal questions must have `visit` find nothing on the same
    /// paths.
    pub fn backwards<T>(
        &mut self,
        flow: &Flow,
        question: impl FnOnce() -> Q,
        start: usize,
        paths: Paths,
        state: S,
        visit: impl FnMut(Earlier, S) -> Step<S, T>,
    ) -> Option<T> {
        let dead_ends = (flow.edge_count() >= Self::FEWEST_EDGES)
            .then(|| self.0.entry(question()).or_default());
        search_back(flow, start, paths, state, dead_ends, visit)
    }
}

/// Searches back from `start`. Each path carries a state, and an instruction is visited once with
/// each.
pub fn backwards<S: Copy + Eq + Hash, T>(
    flow: &Flow,
    start: usize,
    paths: Paths,
    state: S,
    visit: impl FnMut(Earlier, S) -> Step<S, T>,
) -> Option<T> {
    search_back(flow, start, paths, state, None, visit)
}

fn search_back<S: Copy + Eq + Hash, T>(
    flow: &Flow,
    start: usize,
    paths: Paths,
    state: S,
    dead_ends: Option<&mut FxHashSet<(usize, S)>>,
    mut visit: impl FnMut(Earlier, S) -> Step<S, T>,
) -> Option<T> {
    // The second `predt` or `predf` latches the predicate of every lane, so it is on neither side.
    let sides = flow
        .sides(start)
        .filter(|sides| paths == Paths::Lane && start != sides.second.start);
    let other_side = sides.map(|sides| sides.first.clone()).unwrap_or_default();
    // Once a path has left the region, it can come back into it on any lanes.
    let mut open: SmallVec<[_; 8]> = smallvec![(start, !other_side.is_empty(), state)];
    let mut seen = Seen::default();
    'paths: while let Some((mut index, mut in_region, mut state)) = open.pop() {
        let mut step_to = |earlier: usize, index: usize, in_region: bool, state| {
            let in_region = in_region && earlier + 1 == index && earlier > other_side.start;
            let is_masked = in_region && other_side.contains(&earlier);
            (
                in_region,
                visit(
                    if is_masked {
                        Earlier::Masked(earlier)
                    } else {
                        Earlier::Ran(earlier)
                    },
                    state,
                ),
            )
        };
        // An instruction that can be reached and is no target follows the one before it.
        while index > 0 && !flow.is_target(index) {
            match step_to(index - 1, index, in_region, state) {
                (still_in_region, Step::Continue(next)) => {
                    index -= 1;
                    in_region = still_in_region;
                    state = next;
                }
                (_, Step::Stop) => continue 'paths,
                (_, Step::Found(found)) => return Some(found),
            }
        }
        // Only at a target can two paths meet, or one come round again.
        if flow.is_target(index) {
            let is_dead_end = !in_region
                && dead_ends
                    .as_ref()
                    .is_some_and(|known| known.contains(&(index, state)));
            if !flow.spend_effort() {
                return None;
            } else if is_dead_end || !seen.insert((index, in_region, state)) {
                continue;
            }
        }
        for earlier in flow.predecessors(index, paths == Paths::Wave) {
            match step_to(earlier, index, in_region, state) {
                (in_region, Step::Continue(state)) => open.push((earlier, in_region, state)),
                (_, Step::Stop) => {}
                (_, Step::Found(found)) => return Some(found),
            }
        }
        if index == 0
            && let Step::Found(found) = visit(Earlier::Entry, state)
        {
            return Some(found);
        }
    }
    if let Some(dead_ends) = dead_ends {
        let outside_region = seen
            .first
            .into_iter()
            .chain(seen.rest)
            .filter(|&(_, in_region, _)| !in_region);
        dead_ends.extend(outside_region.map(|(index, _, state)| (index, state)));
    }
    None
}

/// Follows each of the wave's paths from `starts` on. An instruction is visited once with each
/// state.
pub fn forwards<S: Copy + Eq + Hash, T>(
    flow: &Flow,
    starts: impl IntoIterator<Item = usize>,
    state: S,
    mut visit: impl FnMut(usize, S) -> Step<S, T>,
) -> Option<T> {
    let mut open: SmallVec<[_; 8]> = starts.into_iter().map(|start| (start, state)).collect();
    let mut seen = Seen::default();
    while let Some((index, state)) = open.pop() {
        if flow.is_target(index) && !(flow.spend_effort() && seen.insert((index, state))) {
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
