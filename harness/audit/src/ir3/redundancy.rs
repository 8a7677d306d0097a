//! Why a flag or an idle slot can go, decided without the checker.
//!
//! This does what a person with a marker pen would: it follows every branch from the place in
//! question, and gives a reason only if nothing unfinished shares a register with anything that
//! follows. It uses none of the checker's graph, operand extents or units, and it errs towards
//! having no reason.

use std::collections::HashSet;

use shadersim::ir3::{Flags, Opcode, Shader};

use super::usage::{Line, Named};

/// No distance is longer than this.
const LONGEST_DISTANCE: i32 = 6;

/// The producer and the consumer that stand in the way of a reason.
pub type Obstacle = (usize, usize);

pub struct Reasons<'a> {
    shader: &'a Shader,
    lines: Vec<Line>,
    next: Vec<Vec<usize>>,
    previous: Vec<Vec<usize>>,
}

/// Visits each instruction once with each state, for as long as `visit` returns one.
fn walk<S: Copy + Eq + std::hash::Hash>(
    edges: &[Vec<usize>],
    starts: &[usize],
    state: S,
    mut visit: impl FnMut(usize, S) -> Option<S>,
) {
    let mut open = Vec::from_iter(starts.iter().map(|&start| (start, state)));
    let mut seen = HashSet::new();
    while let Some((index, state)) = open.pop() {
        if let Some(state) = seen
            .insert((index, state))
            .then(|| visit(index, state))
            .flatten()
        {
            open.extend(edges[index].iter().map(|&other| (other, state)));
        }
    }
}

/// Every branch edge, and one to each `(jp)` that a branch passes over if an earlier branch leads
/// there too.
fn successors(shader: &Shader, index: usize) -> Vec<usize> {
    let code = &shader.instructions;
    let instruction = &shader.instructions[index];
    let goes_on = !matches!(
        instruction.opcode,
        Opcode::Jump | Opcode::End | Opcode::Chsh
    ) && index + 1 < code.len();
    let mut next = Vec::from_iter(goes_on.then_some(index + 1));
    let takes_dead_lanes = index > 0
        && code[index - 1].opcode == Opcode::Kill
        && code[index - 1].srcs == instruction.srcs;
    if let Some(target) = instruction.target(index).filter(|_| !takes_dead_lanes) {
        let joins = (0..index).filter_map(|earlier| code[earlier].target(earlier));
        next.extend(
            joins.filter(|&join| index < join && join < target && code[join].has(Flags::JP)),
        );
        next.push(target);
    }
    next
}

impl<'a> Reasons<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        let next: Vec<_> = (0..shader.instructions.len())
            .map(|index| successors(shader, index))
            .collect();
        let mut previous = vec![Vec::new(); next.len()];
        walk(&next, &[0], (), |index, ()| {
            for &later in &next[index] {
                previous[later].push(index);
            }
            Some(())
        });
        Self {
            shader,
            lines: Line::all(shader),
            next,
            previous,
        }
    }

    pub fn reachable(&self) -> impl Iterator<Item = usize> {
        (0..self.lines.len()).filter(|&index| index == 0 || !self.previous[index].is_empty())
    }

    pub fn for_flag(&self, index: usize, flag: Flags) -> Result<&'static str, Obstacle> {
        let flags = |at: usize| {
            self.shader.instructions[at].flags
                & ((Flags::SS | Flags::SY) - if at == index { flag } else { Flags::empty() })
        };
        let is_open = |named: &Named, waited: Flags| {
            named.ended_by.contains(flag) && !named.ended_by.intersects(waited)
        };
        let mut unfinished = Vec::new();
        let prefetched = Line::prefetches(self.shader);
        let mut enter = |at: usize, waited: Flags, lines: &[Named]| {
            unfinished.extend(
                lines
                    .iter()
                    .filter(|named| is_open(named, waited))
                    .map(|&named| (at, named)),
            );
        };
        enter(0, flags(0), if index == 0 { &prefetched } else { &[] });
        walk(
            &self.previous,
            &self.previous[index],
            flags(index),
            |earlier, waited| {
                enter(earlier, waited, &self.lines[earlier].named);
                let waited = waited | flags(earlier);
                enter(0, waited, if earlier == 0 { &prefetched } else { &[] });
                (!waited.contains(flag)).then_some(waited)
            },
        );

        let mut obstacle = None;
        walk(&self.next, &[index], Flags::empty(), |later, waited| {
            if self.ends_before_its_flags(later) && !waited.contains(Flags::SY) {
                let is_shared_load =
                    |work: &Named| work.writes && work.is_shared() && work.ended_by == Flags::SY;
                let load = unfinished.iter().find(|(_, work)| is_shared_load(work));
                obstacle = obstacle.or(load.filter(|_| later != index).map(|&(at, _)| (at, later)));
            }
            let waited = waited | flags(later);
            for &(producer, work) in unfinished.iter().filter(|(_, work)| is_open(work, waited)) {
                let in_order = |named: &Named| {
                    let changes_width =
                        work.writes && !named.writes && work.is_half != named.is_half;
                    self.lines[producer].is_scalar && self.lines[later].is_scalar && !changes_width
                };
                let conflicts = |named: &Named| {
                    named.meets(&work) && (named.writes || work.writes) && !in_order(named)
                };
                obstacle = obstacle.or(self.lines[later]
                    .named
                    .iter()
                    .any(conflicts)
                    .then_some((producer, later)));
            }
            (!waited.contains(flag)).then_some(waited)
        });
        if let Some(error) = obstacle {
            return Err(error);
        }
        Ok(match self.shader.instructions[index].opcode {
            Opcode::Shpe => {
                "Mesa always waits at shpe, and no const write of this class is unfinished"
            }
            _ if unfinished.is_empty() => "nothing of its class is unfinished on any path",
            _ => "nothing unfinished is touched before the next wait",
        })
    }

    /// Whether it ends an early preamble on a8xx.
    fn ends_before_its_flags(&self, index: usize) -> bool {
        self.shader.instructions[index].opcode == Opcode::Shpe
            && self.shader.early_preamble
            && self.shader.profile.generation >= 8
    }

    pub fn for_delay(&self, index: usize) -> Result<&'static str, Obstacle> {
        let slots = |at: usize| self.lines[at].slots - i32::from(at == index);
        // Each earlier instruction, with the slots from its end to the end of the shortened one.
        let mut recent = Vec::new();
        walk(&self.previous, &[index], 0, |earlier, since| {
            recent.push((earlier, since));
            Some(since + slots(earlier)).filter(|&since| since <= LONGEST_DISTANCE)
        });
        let mut obstacle = None;
        let mut reason = None;
        walk(&self.next, &self.next[index], 0, |later, until| {
            for &(earlier, since) in &recent {
                let between = since + until;
                let lacks = match (
                    self.lines[earlier].nops_owed,
                    self.shader.instructions[later].opcode,
                ) {
                    (0, _) | (_, Opcode::Nop | Opcode::Jump) => {
                        self.lacking(earlier, later).map(|gap| gap - slots(earlier))
                    }
                    (owed, _) => Some(owed),
                };
                let is_short = lacks.is_some_and(|lacks| lacks > between);
                if is_short && self.is_long_row(earlier, later) {
                    reason = Some(
                        "over 24 instructions that Mesa does not count lie in a row before the \
                         read",
                    );
                } else if is_short {
                    obstacle = Some((earlier, later));
                } else if self.lines[earlier].nops_owed > 0 {
                    reason = Some(
                        "Mesa puts one nop more after predication than the workaround asks for",
                    );
                } else if lacks.is_some() && reason.is_none() {
                    reason = Some("every ALU result that is read across it stays old enough");
                }
            }
            Some(until + slots(later)).filter(|&until| until <= LONGEST_DISTANCE)
        });
        match obstacle {
            Some(error) => Err(error),
            None => Ok(reason.unwrap_or("no ALU result is read across it")),
        }
    }

    fn is_long_row(&self, earlier: usize, later: usize) -> bool {
        later > earlier + 30 && (earlier..later).all(|index| self.next[index] == [index + 1])
    }

    /// Whether a result that needs a flag takes the place of all of a write, in a straight row
    /// before the read.
    fn is_replaced(&self, write: &Named, earlier: usize, later: usize) -> bool {
        let replaces =
            |other: &Named| other.writes && !other.ended_by.is_empty() && other.covers(write);
        (earlier..later).all(|index| self.next[index] == [index + 1])
            && (earlier + 1..later).any(|index| self.lines[index].named.iter().any(replaces))
    }

    /// The slots that must lie between the starts of two instructions, if the later reads an ALU
    /// result of the other.
    fn lacking(&self, earlier: usize, later: usize) -> Option<i32> {
        let distances = self.shader.profile.distances;
        let reader = &self.lines[later];
        let writes = self.lines[earlier]
            .named
            .iter()
            .filter(|named| named.writes && named.ended_by.is_empty())
            .filter(|write| !self.is_replaced(write, earlier, later));
        let reads = || {
            reader
                .named
                .iter()
                .filter(|named| !named.writes && !reader.is_end)
        };
        let pairs = writes.flat_map(|write| {
            reads()
                .filter(|read| read.meets(write))
                .map(move |read| (write, read))
        });
        let gaps = pairs.flat_map(|(write, read)| {
            let is_forwarded = reader.is_alu && read.is_general() && read.is_half == write.is_half;
            let needed = i32::from(if is_forwarded {
                distances.alu
            } else {
                distances.other
            });
            read.common(write)
                .map(move |half| needed + 1 + write.slot_of(half) - read.slot_of(half))
        });
        gaps.max()
    }
}
