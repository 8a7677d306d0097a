//! The control-flow graph of machine code.
//!
//! A *logical* edge is a step that one lane can take. A wave can take each of those, and also
//! *physical-only* edges: a forward branch that passes over a point where lanes are parked parks
//! its own lanes and goes on at that point, so the end of a then-side flows into the else-side.
//! Lanes can be parked at a `(jp)` from the first branch to it onwards, or from the head of a loop
//! that holds that branch.
//!
//! A predicated region has no edges of its own, because all of it issues. Its two sides have
//! different lanes, which [`Flow::sides`] records.
//!
//! The `br` that follows a `kill` on the same predicate carries only dead lanes, so it has no edge.
//! No lane gets past two branches in a row on opposite conditions.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::{Range, RangeFrom};

use crate::Unsupported;
use crate::ir3::{Flags, Instruction, Modifiers, Opcode, Operand};

/// The most edges that a shader may have. The checker keeps a state for each target.
const MAX_EDGES: usize = 1 << 16;

/// The branch targets that all searches of one shader may visit, and how many more for each of its
/// instructions. No shader of shader-db needs as many.
const EFFORT: usize = 1 << 21;
const EFFORT_PER_INSTRUCTION: usize = 64;

/// A step to an instruction other than the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub physical_only: bool,
}

/// A predicated region that has two sides.
#[derive(Clone, Debug)]
pub struct Sides {
    /// From the first `predt` or `predf` up to the second.
    pub first: Range<usize>,
    /// From the second up to `prede`.
    pub second: Range<usize>,
}

/// The edges of a program. Those into or out of unreachable code are left out.
pub struct Flow<'a> {
    code: &'a [Instruction],
    by_source: Edges,
    by_target: Edges,
    reachable: Vec<bool>,
    is_target: Vec<bool>,
    falls_through: Vec<bool>,
    sides: Vec<Sides>,
    has_physical_edges: bool,
    effort_left: Cell<usize>,
    /// From `shps` through `shpe`; empty if there is none.
    pub preamble: Range<usize>,
}

/// Whether the next instruction can follow this one directly.
pub fn falls_through(instruction: &Instruction) -> bool {
    !matches!(
        instruction.opcode,
        Opcode::Jump | Opcode::End | Opcode::Chsh | Opcode::Ret | Opcode::Call
    )
}

/// The `br` that takes the lanes of the `kill` at `index` away. Only nops may lie between the two.
pub fn exit_of_kill(code: &[Instruction], index: usize) -> Option<usize> {
    let kill = Some(&code[index]).filter(|kill| kill.opcode == Opcode::Kill)?;
    let next = (index + 1..code.len()).find(|&next| code[next].opcode != Opcode::Nop)?;
    (code[next].opcode == Opcode::Br && code[next].srcs[0] == kill.srcs[0]).then_some(next)
}

/// The `kill` whose lanes the instruction at `index` takes away, if it is such a branch.
pub fn kill_of_exit(code: &[Instruction], index: usize) -> Option<usize> {
    let previous = || {
        code[..index]
            .iter()
            .rposition(|previous| previous.opcode != Opcode::Nop)
    };
    (code[index].opcode == Opcode::Br)
        .then(previous)?
        .filter(|&kill| exit_of_kill(code, kill).is_some())
}

impl<'a> Flow<'a> {
    /// Fails if an instruction that can be reached is not understood.
    pub fn new(code: &'a [Instruction]) -> Result<Self, Unsupported> {
        // Only these instructions bear on the graph.
        let bears = |opcode: Opcode| opcode.category() == 0 && opcode != Opcode::Nop;
        let control: Vec<_> = (0..code.len())
            .filter(|&index| bears(code[index].opcode))
            .collect();
        let mut logical = logical_edges(code, &control)?;
        let sides = predicated_sides(code, &control);
        let preamble = preamble_among(code, control.iter().copied());
        let falls_through = open_ends(code, &control, &logical);
        let reachable = reached_from_entry(&control, &logical, &falls_through);
        logical.retain(|edge| reachable[edge.from]);
        let mut flow = Self {
            code,
            by_source: Edges::default(),
            by_target: Edges::default(),
            reachable,
            is_target: vec![false; code.len()],
            falls_through,
            sides,
            has_physical_edges: false,
            effort_left: Cell::new(EFFORT + EFFORT_PER_INSTRUCTION * code.len()),
            preamble,
        };
        flow.set_edges(logical, &|_| true)?;
        for edge in &flow.by_target.all {
            flow.is_target[edge.to] = true;
        }

        let is_unknown = |opcode| {
            matches!(
                opcode,
                Opcode::Raw | Opcode::Brax | Opcode::Bkt | Opcode::FlowRev
            )
        };
        let Some(index) = control
            .into_iter()
            .find(|&index| flow.reachable[index] && is_unknown(code[index].opcode))
        else {
            return Ok(flow);
        };
        Err(Unsupported(match code[index].raw_word() {
            Some(word) => format!(
                "the word {word:#018x} (instruction {index}), which is no known instruction"
            ),
            None => format!(
                "{} (instruction {index}), whose control flow is not known",
                code[index].opcode
            ),
        }))
    }

    /// Leaves out the physical-only edges that only other branches than these would cause.
    pub fn diverge_only_at(&mut self, branches: &BTreeSet<usize>) -> Result<(), Unsupported> {
        let mut logical = std::mem::take(&mut self.by_source.all);
        logical.retain(|edge| !edge.physical_only);
        self.set_edges(logical, &|branch| branches.contains(&branch))
    }

    /// Takes the logical edges, and adds the physical-only ones.
    fn set_edges(
        &mut self,
        mut edges: Vec<Edge>,
        diverges: &dyn Fn(usize) -> bool,
    ) -> Result<(), Unsupported> {
        let physical = physical_edges(self.code, &edges, diverges)?;
        self.has_physical_edges = !physical.is_empty();
        edges.extend(physical);
        edges.sort();
        self.by_source = Edges::new(edges.clone(), |edge| edge.from);
        edges.sort_by_key(|edge| edge.to);
        self.by_target = Edges::new(edges, |edge| edge.to);
        Ok(())
    }

    /// Charges a search for visiting a branch target. Once this is false the search must stop, and
    /// its result means nothing.
    #[inline]
    pub fn spend_effort(&self) -> bool {
        self.effort_left.update(|left| left.saturating_sub(1));
        self.effort_left.get() > 0
    }

    /// Lets searches take any time.
    pub fn lift_effort_limit(&self) {
        self.effort_left.set(usize::MAX);
    }

    /// Fails if a search has been cut short.
    pub fn check_effort(&self) -> Result<(), Unsupported> {
        match self.effort_left.get() {
            0 => Err(Unsupported(
                "a shader whose branches are too tangled to search every path".into(),
            )),
            _ => Ok(()),
        }
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.by_source.all.len()
    }

    /// Every instruction that can be reached, with its index.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a, '_> {
        self.code
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.reachable[index])
    }

    /// Whether the wave can get here.
    pub fn is_reachable(&self, index: usize) -> bool {
        self.reachable[index]
    }

    /// Whether an edge leads here.
    pub fn is_target(&self, index: usize) -> bool {
        self.is_target[index]
    }

    /// Whether a lane can go straight on from an instruction to the next.
    pub fn falls_through(&self, index: usize) -> bool {
        self.falls_through[index]
    }

    /// The edges that leave an instruction.
    pub fn edges_from(&self, index: usize) -> &[Edge] {
        self.by_source.at(index)
    }

    /// All edges, by their sources.
    pub fn edges(&self) -> &[Edge] {
        &self.by_source.all
    }

    /// Where the wave can go from an instruction.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = (self.falls_through[index] && index + 1 < self.code.len()).then_some(index + 1);
        next.into_iter()
            .chain(self.edges_from(index).iter().map(|edge| edge.to))
    }

    /// Where one lane, or with `physical` the wave, can come from.
    pub fn predecessors(&self, index: usize, physical: bool) -> impl Iterator<Item = usize> {
        let previous = index
            .checked_sub(1)
            .filter(|&previous| self.reachable[previous] && self.falls_through[previous]);
        let edges = self.by_target.at(index);
        previous.into_iter().chain(
            edges
                .iter()
                .filter(move |edge| physical || !edge.physical_only)
                .map(|edge| edge.from),
        )
    }

    /// For each instruction, one of `marks` that the wave can run before it. Later marks are
    /// preferred.
    pub fn after(&self, marks: &[usize]) -> Vec<Option<usize>> {
        let mut after = vec![None; self.code.len()];
        let mut open: Vec<_> = marks.iter().map(|&mark| (mark, mark)).collect();
        while let Some((index, mark)) = open.pop() {
            for next in self.successors(index) {
                if after[next].is_none() {
                    after[next] = Some(mark);
                    open.push((next, mark));
                }
            }
        }
        after
    }

    /// Whether any of these instructions can lead to one that is not later.
    pub fn can_go_back(&self, sources: RangeFrom<usize>) -> bool {
        self.by_source
            .all
            .iter()
            .any(|edge| sources.contains(&edge.from) && edge.to <= edge.from)
    }

    /// For each instruction, whether the wave can go round a loop after it.
    pub fn before_a_loop(&self) -> Vec<bool> {
        let closes_loop =
            |edge: &&Edge| edge.to <= edge.from && self.code[edge.from].opcode.has_target();
        let mut open: Vec<_> = self
            .by_source
            .all
            .iter()
            .filter(closes_loop)
            .map(|edge| edge.from)
            .collect();
        let mut before = vec![false; self.code.len()];
        while let Some(index) = open.pop() {
            if !std::mem::replace(&mut before[index], true) {
                open.extend(self.predecessors(index, true));
            }
        }
        before
    }

    /// Whether the wave has a path that no lane has.
    pub fn can_diverge(&self) -> bool {
        self.has_physical_edges || !self.sides.is_empty()
    }

    /// The region on whose second side an instruction stands.
    pub fn sides(&self, index: usize) -> Option<&Sides> {
        let candidate = self
            .sides
            .partition_point(|sides| sides.second.end <= index);
        self.sides
            .get(candidate)
            .filter(|sides| sides.second.contains(&index))
    }
}

/// Edges that are sorted by one of their ends.
#[derive(Default)]
struct Edges {
    all: Vec<Edge>,
    /// For each instruction, the first edge that has it or a later one at that end. It stops after
    /// the last instruction that has any.
    firsts: Vec<u32>,
}

impl Edges {
    fn new(all: Vec<Edge>, end: impl Fn(&Edge) -> usize) -> Self {
        let mut firsts = Vec::with_capacity(all.last().map_or(0, |last| end(last) + 2));
        for (position, edge) in all.iter().enumerate() {
            firsts.resize(end(edge) + 1, position as u32);
        }
        if !all.is_empty() {
            firsts.push(all.len() as u32);
        }
        Self { all, firsts }
    }

    #[inline]
    fn at(&self, index: usize) -> &[Edge] {
        match self.firsts.get(index..index + 2) {
            Some(&[first, end]) => &self.all[first as usize..end as usize],
            _ => &[],
        }
    }
}

/// Straight code up to one of the `control` instructions is marked at once.
fn reached_from_entry(control: &[usize], edges: &[Edge], falls_through: &[bool]) -> Vec<bool> {
    let mut reached = vec![false; falls_through.len()];
    let mut open = vec![0];
    while let Some(mut index) = open.pop() {
        if reached.get(index) != Some(&false) {
            continue;
        }
        let ahead = &control[control.partition_point(|&at| at < index)..];
        let mut edges = edges[edges.partition_point(|edge| edge.from < index)..]
            .iter()
            .peekable();
        for &last in ahead.iter().chain([&(reached.len() - 1)]) {
            let unreached = reached[index..=last].iter().take_while(|&&it| !it).count();
            reached[index..index + unreached].fill(true);
            index += unreached;
            if index <= last {
                break;
            }
            while let Some(edge) = edges.next_if(|edge| edge.from == last) {
                open.push(edge.to);
            }
            if !falls_through[last] {
                break;
            }
        }
    }
    reached
}

/// For each instruction, whether a lane can go straight on from it.
fn open_ends(code: &[Instruction], control: &[usize], edges: &[Edge]) -> Vec<bool> {
    let mut open = vec![true; code.len()];
    let mut is_predicated = false;
    for &index in control {
        match code[index].opcode {
            Opcode::Predt | Opcode::Predf => is_predicated = true,
            Opcode::Prede => is_predicated = false,
            _ => {}
        }
        let takes_the_rest =
            index > 0 && !is_predicated && are_opposites(&code[index - 1], &code[index]);
        open[index] = falls_through(&code[index]) && !takes_the_rest;
    }
    // A lane that jumps to the second of such a pair has not been through the first.
    for edge in edges {
        open[edge.to] = falls_through(&code[edge.to]);
    }
    open
}

/// Whether every lane takes one of two branches.
fn are_opposites(first: &Instruction, second: &Instruction) -> bool {
    use Opcode::*;
    let inverted = |source: Operand| Operand {
        modifiers: source.modifiers ^ Modifiers::NEG,
        ..source
    };
    matches!(
        (first.opcode, second.opcode),
        (Br, Br) | (Braa, Brao) | (Brao, Braa) | (Bany, Ball) | (Ball, Bany)
    ) && first.sources().map(inverted).eq(second.sources())
}

fn within_limit(edges: &[Edge]) -> Result<(), Unsupported> {
    let too_many = || {
        Unsupported(format!(
            "a shader whose control flow has more than {MAX_EDGES} edges"
        ))
    };
    (edges.len() <= MAX_EDGES)
        .then_some(())
        .ok_or_else(too_many)
}

/// Sorted by source. A `ret` may return to any caller.
fn logical_edges(code: &[Instruction], control: &[usize]) -> Result<Vec<Edge>, Unsupported> {
    let calls: Vec<_> = control
        .iter()
        .filter(|&&index| code[index].opcode == Opcode::Call)
        .collect();
    let mut edges = Vec::new();
    for &from in control {
        let edge = |to| {
            (to < code.len()).then_some(Edge {
                from,
                to,
                physical_only: false,
            })
        };
        match code[from].opcode {
            Opcode::Ret => edges.extend(calls.iter().filter_map(|&call| edge(call + 1))),
            _ => edges.extend(code[from].target(from).and_then(edge)),
        }
        within_limit(&edges)?;
    }
    if control
        .iter()
        .any(|&index| code[index].opcode == Opcode::Kill)
    {
        // A lane that jumps past the `kill` is alive at its branch.
        let targets: BTreeSet<_> = edges.iter().map(|edge| edge.to).collect();
        let is_bypassed =
            |kill: usize, exit: usize| targets.range(kill + 1..=exit).next().is_some();
        edges.retain(|edge| {
            kill_of_exit(code, edge.from).is_none_or(|kill| is_bypassed(kill, edge.from))
        });
    }
    Ok(edges)
}

fn physical_edges(
    code: &[Instruction],
    logical: &[Edge],
    diverges: &dyn Fn(usize) -> bool,
) -> Result<Vec<Edge>, Unsupported> {
    let is_branch = |edge: &&Edge| !matches!(code[edge.from].opcode, Opcode::Call | Opcode::Ret);
    let is_marked = |index: usize| code.get(index).is_some_and(|it| it.has(Flags::JP));
    if !logical
        .iter()
        .any(|edge| is_marked(edge.to) || is_marked(edge.from + 1))
    {
        return Ok(Vec::new());
    }
    let (forward, backward): (Vec<Edge>, Vec<Edge>) = logical
        .iter()
        .filter(is_branch)
        .partition(|edge| edge.to > edge.from);
    let mut parkings = parkings(code, &forward, &backward, diverges)
        .into_iter()
        .peekable();
    let mut parked = BTreeSet::new();
    let mut edges = Vec::new();
    for Edge { from, to, .. } in forward {
        while let Some(parking) = parkings.next_if(|parking| parking.since <= from) {
            parked.insert(parking.at);
        }
        edges.extend(parked.range(from + 1..to).map(|&at| Edge {
            from,
            to: at,
            physical_only: true,
        }));
        within_limit(&edges)?;
        // Its own lanes then wait at its target.
        if edges.last().is_some_and(|edge| edge.from == from) && code[to].has(Flags::JP) {
            parked.insert(to);
        }
    }
    Ok(edges)
}

/// A `(jp)` at which lanes can wait while the wave is at `since` or later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Parking {
    at: usize,
    since: usize,
}

/// Sorted by `since`. A divergent branch parks the lanes that are bound for the later of its two
/// ways.
fn parkings(
    code: &[Instruction],
    forward: &[Edge],
    backward: &[Edge],
    diverges: &dyn Fn(usize) -> bool,
) -> Vec<Parking> {
    let leaving_loops = backward
        .iter()
        .filter(|edge| falls_through(&code[edge.from]));
    let mut parkings: Vec<_> = (forward.iter().map(|edge| Parking {
        at: edge.to,
        since: edge.from,
    }))
    .chain(leaving_loops.map(|edge| Parking {
        at: edge.from + 1,
        since: edge.from,
    }))
    .filter(|parking| {
        let is_marked = |there: &Instruction| there.has(Flags::JP);
        diverges(parking.since) && code.get(parking.at).is_some_and(is_marked)
    })
    .collect();
    parkings.sort_unstable();
    parkings.dedup_by_key(|parking| parking.at);

    // The loops that end before the parking in hand, and lie inside no other such loop.
    let mut loops = backward.iter().peekable();
    let mut outermost = Vec::<&Edge>::new();
    for Parking { at, since } in &mut parkings {
        while let Some(edge) = loops.next_if(|edge| edge.from < *at) {
            outermost.truncate(outermost.partition_point(|earlier| earlier.to < edge.to));
            outermost.push(edge);
        }
        let around = outermost.get(outermost.partition_point(|edge| edge.from < *since));
        *since = around.map_or(*since + 1, |edge| edge.to.min(*since + 1));
    }
    parkings.sort_unstable_by_key(|parking| parking.since);
    parkings
}

fn predicated_sides(code: &[Instruction], control: &[usize]) -> Vec<Sides> {
    let mut all = Vec::new();
    let mut first = None::<usize>;
    let mut second = None;
    for &index in control {
        match code[index].opcode {
            opcode @ (Opcode::Predt | Opcode::Predf) => match first {
                Some(start) if second.is_none() && code[start].opcode != opcode => {
                    second = Some(index);
                }
                // A third one latches a new mask, which may hold any lanes.
                _ => {
                    first = Some(index);
                    second = None;
                }
            },
            Opcode::Prede => {
                let starts = first.take().zip(second.take());
                all.extend(starts.map(|(first, second)| Sides {
                    first: first..second,
                    second: second..index,
                }));
            }
            _ => {}
        }
    }
    all
}

/// From `shps` through `shpe`.
pub fn preamble(code: &[Instruction]) -> Range<usize> {
    preamble_among(code, 0..code.len())
}

fn preamble_among(code: &[Instruction], mut indices: impl Iterator<Item = usize>) -> Range<usize> {
    let mut next = |opcode| indices.find(|&index| code[index].opcode == opcode);
    next(Opcode::Shps)
        .and_then(|start| Some(start..next(Opcode::Shpe)? + 1))
        .unwrap_or_default()
}
