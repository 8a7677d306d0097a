//! The control-flow graph of machine code.
//!
//! A *logical* edge is a step that one lane can take. A wave can take each of those, and also *physical-only*
//! edges: a forward branch that passes over a point where lanes are parked parks its own lanes and goes on at
//! that point, so the end of a then-side flows into the else-side. Lanes can be parked at a `(jp)` from the
//! first branch to it onwards, or from the head of a loop that holds that branch.
//!
//! A predicated region has no edges of its own, because all of it issues. Its two sides have different lanes,
//! which [`Flow::sides`] records.
//!
//! The `br` that follows a `kill` on the same predicate carries only dead lanes, so it has no edge.

use std::ops::Range;

use super::{Flags, Instruction, Opcode};
use crate::Unsupported;

/// The most branches that a shader may have. The checker keeps a state for each target.
const MAX_BRANCHES: usize = 16_384;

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
    by_source: Vec<Edge>,
    by_target: Vec<Edge>,
    reachable: Vec<bool>,
    is_target: Vec<bool>,
    sides: Vec<Sides>,
    /// From `shps` through `shpe`; empty if there is none.
    pub preamble: Range<usize>,
}

/// Whether the next instruction can follow this one directly.
pub fn falls_through(instruction: &Instruction) -> bool {
    !matches!(instruction.opcode, Opcode::Jump | Opcode::End | Opcode::Chsh | Opcode::Ret | Opcode::Call)
}

/// Whether the instruction at `index` is the branch that takes killed lanes to the end.
pub fn is_kill_exit(code: &[Instruction], index: usize) -> bool {
    let is_pair = |kill: &Instruction, branch: &Instruction| {
        (kill.opcode, branch.opcode) == (Opcode::Kill, Opcode::Br) && kill.srcs[0] == branch.srcs[0]
    };
    matches!(code.get(index.wrapping_sub(1)..=index), Some([kill, branch]) if is_pair(kill, branch))
}

impl<'a> Flow<'a> {
    /// Fails if an instruction that can be reached is not understood.
    pub fn new(code: &'a [Instruction]) -> Result<Self, Unsupported> {
        let (by_target, reachable, is_target) = (Vec::new(), Vec::new(), vec![false; code.len()]);
        let (by_source, sides, preamble) = (logical_edges(code)?, predicated_sides(code), preamble(code));
        let mut flow = Self { code, by_source, by_target, reachable, is_target, sides, preamble };
        flow.reachable = flow.reached_from([0]);
        flow.by_source.retain(|edge| flow.reachable[edge.from]);
        flow.by_source.extend(physical_edges(code, &flow.by_source));
        flow.by_source.sort_unstable();
        flow.by_target = flow.by_source.clone();
        flow.by_target.sort_unstable_by_key(|edge| edge.to);
        flow.by_target.iter().for_each(|edge| flow.is_target[edge.to] = true);

        let is_unknown = |opcode| matches!(opcode, Opcode::Raw | Opcode::Brax | Opcode::Bkt | Opcode::FlowRev);
        let Some((index, instruction)) = flow.instructions().find(|(_, instruction)| is_unknown(instruction.opcode))
        else {
            return Ok(flow);
        };
        Err(Unsupported(match instruction.raw_word() {
            Some(word) => format!("the word {word:#018x} (instruction {index}), which is no known instruction"),
            None => format!("{} (instruction {index}), whose control flow is not known", instruction.opcode),
        }))
    }

    /// Every instruction that can be reached, with its index.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, &'a Instruction)> + use<'a, '_> {
        self.code.iter().enumerate().filter(|&(index, _)| self.reachable[index])
    }

    /// Whether the wave can get here.
    pub fn is_reachable(&self, index: usize) -> bool {
        self.reachable[index]
    }

    /// Whether an edge leads here.
    pub fn is_target(&self, index: usize) -> bool {
        self.is_target[index]
    }

    /// Every edge.
    pub fn edges(&self) -> &[Edge] {
        &self.by_source
    }

    /// The edges that leave an instruction.
    pub fn edges_from(&self, index: usize) -> &[Edge] {
        if self.code[index].opcode.category() == 0 { run_of(&self.by_source, index, |edge| edge.from) } else { &[] }
    }

    /// Where the wave can go from an instruction.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let next = (falls_through(&self.code[index]) && index + 1 < self.code.len()).then_some(index + 1);
        next.into_iter().chain(self.edges_from(index).iter().map(|edge| edge.to))
    }

    /// Where one lane, or with `physical` the wave, can come from.
    pub fn predecessors(&self, index: usize, physical: bool) -> impl Iterator<Item = usize> {
        let previous =
            index.checked_sub(1).filter(|&previous| self.reachable[previous] && falls_through(&self.code[previous]));
        let edges = if self.is_target[index] { run_of(&self.by_target, index, |edge| edge.to) } else { &[] };
        previous
            .into_iter()
            .chain(edges.iter().filter(move |edge| physical || !edge.physical_only).map(|edge| edge.from))
    }

    /// For each instruction, whether the wave can get to it from one of `starts`.
    pub fn reached_from(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.code.len()];
        let mut open = Vec::from_iter(starts);
        while let Some(mut index) = open.pop() {
            while reached.get(index) == Some(&false) {
                reached[index] = true;
                open.extend(self.edges_from(index).iter().map(|edge| edge.to));
                index += usize::from(falls_through(&self.code[index]));
            }
        }
        reached
    }

    /// The region on whose second side an instruction stands.
    pub fn sides(&self, index: usize) -> Option<&Sides> {
        let candidate = self.sides.partition_point(|sides| sides.second.end <= index);
        self.sides.get(candidate).filter(|sides| sides.second.contains(&index))
    }
}

/// The edges whose sorted `key` is `index`.
fn run_of(edges: &[Edge], index: usize, key: impl Fn(&Edge) -> usize) -> &[Edge] {
    let rest = &edges[edges.partition_point(|edge| key(edge) < index)..];
    &rest[..rest.partition_point(|edge| key(edge) == index)]
}

/// Sorted by source. A `ret` may return to any caller.
fn logical_edges(code: &[Instruction]) -> Result<Vec<Edge>, Unsupported> {
    let calls =
        || code.iter().zip(1..).filter(|(instruction, _)| instruction.opcode == Opcode::Call).map(|(_, next)| next);
    let mut edges = Vec::new();
    for (from, instruction) in code.iter().enumerate().filter(|(_, instruction)| instruction.opcode.category() == 0) {
        let edge = |to| (to < code.len()).then_some(Edge { from, to, physical_only: false });
        match instruction.opcode {
            Opcode::Ret => edges.extend(calls().filter_map(edge)),
            _ if is_kill_exit(code, from) => {}
            _ => edges.extend(instruction.target(from).and_then(edge)),
        }
        if edges.len() > MAX_BRANCHES {
            return Err(Unsupported(format!("a shader with more than {MAX_BRANCHES} branches")));
        }
    }
    Ok(edges)
}

fn physical_edges(code: &[Instruction], logical: &[Edge]) -> Vec<Edge> {
    let is_branch = |edge: &&Edge| !matches!(code[edge.from].opcode, Opcode::Call | Opcode::Ret);
    let (forward, backward): (Vec<Edge>, Vec<Edge>) =
        logical.iter().filter(is_branch).partition(|edge| edge.to > edge.from);

    // A divergent branch parks the lanes that are bound for the later of its two ways.
    let leaving_loops =
        backward.iter().filter(|edge| falls_through(&code[edge.from])).map(|edge| (edge.from + 1, edge.from));
    let parkings = forward.iter().map(|edge| (edge.to, edge.from)).chain(leaving_loops);
    let mut parked: Vec<_> =
        parkings.filter(|&(at, _)| code.get(at).is_some_and(|there| there.has(Flags::JP))).collect();
    parked.sort_unstable();
    parked.dedup_by_key(|&mut (at, _)| at);
    for (at, since) in &mut parked {
        let enclosing = backward.iter().filter(|edge| (edge.to..=edge.from).contains(since) && edge.from < *at);
        *since = enclosing.map(|edge| edge.to).min().unwrap_or(*since + 1);
    }

    let mut edges = Vec::new();
    for &Edge { from, to, .. } in &forward {
        let passed = parked[parked.partition_point(|&(at, _)| at <= from)..].iter().take_while(|&&(at, _)| at < to);
        let waiting = passed.filter(|&&(_, since)| since <= from);
        edges.extend(waiting.map(|&(at, _)| Edge { from, to: at, physical_only: true }));
    }
    edges
}

fn predicated_sides(code: &[Instruction]) -> Vec<Sides> {
    let (mut all, mut first, mut second) = (Vec::new(), None::<usize>, None);
    for (index, instruction) in code.iter().enumerate() {
        match instruction.opcode {
            Opcode::Predt | Opcode::Predf => match first {
                Some(start) if second.is_none() && code[start].opcode != instruction.opcode => second = Some(index),
                // A third one latches a new mask, which may hold any lanes.
                _ => (first, second) = (Some(index), None),
            },
            Opcode::Prede => {
                let starts = first.take().zip(second.take());
                all.extend(starts.map(|(first, second)| Sides { first: first..second, second: second..index }));
            }
            _ => {}
        }
    }
    all
}

/// From `shps` through `shpe`.
pub fn preamble(code: &[Instruction]) -> Range<usize> {
    let find =
        |opcode, from: usize| Some(from + code[from..].iter().position(|instruction| instruction.opcode == opcode)?);
    find(Opcode::Shps, 0).and_then(|start| Some(start..find(Opcode::Shpe, start)? + 1)).unwrap_or_default()
}
