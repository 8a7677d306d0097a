//! The fast half of the flag rules: a forward dataflow analysis that finds every instruction that *may* meet
//! unfinished work.
//!
//! The state is a set of [`Pending`] kinds for each cell, joined by union over the physical graph. It forgets who
//! left the work, on which lanes, and which const it was for; [`super::flags`] settles that for the few suspects.

use std::collections::{BTreeMap, BTreeSet};

use super::Program;
use super::access::masked;
use super::pending::Pending;
use super::storage::{CONSTS, Span};
use crate::ir3::Opcode;
use crate::ir3::flow::falls_through;

/// All consts share the last cell.
#[derive(Clone)]
struct State([Pending; CONSTS as usize + 1]);

impl State {
    #[inline]
    fn cells(&mut self, span: Span) -> &mut [Pending] {
        &mut self.0[span.start.min(CONSTS).into()..span.end.min(CONSTS + 1).into()]
    }

    /// Returns whether anything was new.
    fn join(&mut self, other: &State) -> bool {
        let mut new = Pending::empty();
        for (mine, &theirs) in self.0.iter_mut().zip(&other.0) {
            new |= theirs - *mine;
            *mine |= theirs;
        }
        !new.is_empty()
    }
}

/// The kinds of work that each suspect may collide with.
pub fn find(program: &Program) -> BTreeMap<usize, Pending> {
    let mut entry = Box::new(State([Pending::empty(); _]));
    for prefetch in &program.shader.directives.prefetches {
        masked(prefetch.register, prefetch.mask, program.profile)
            .for_each(|span| entry.cells(span).fill(Pending::WRITE_SY));
    }
    let mut suspects = BTreeMap::new();
    let (mut entries, mut changed) = (BTreeMap::from([(0, entry)]), BTreeSet::from([0]));

    // Sweeps in address order, so that all of a loop's back edges have arrived before its head runs again.
    let mut next = 0;
    while let Some(&start) = changed.range(next..).next().or(changed.first()) {
        changed.remove(&start);
        next = start + 1;
        let mut state = (*entries[&start]).clone();
        let mut flow_into = |target: usize, state: &State| {
            let known = entries.get_mut(&target).map(|entry| entry.join(state));
            if known.is_none() {
                entries.insert(target, Box::new(state.clone()));
            }
            if known != Some(false) {
                changed.insert(target);
            }
        };
        for (index, instruction) in program.code.iter().enumerate().skip(start) {
            if index != start && program.flow.is_target(index) {
                flow_into(index, &state);
                break;
            }
            let met = step(program, index, &mut state);
            if !met.is_empty() {
                *suspects.entry(index).or_default() |= met;
            }
            program.flow.edges_from(index).iter().for_each(|edge| flow_into(edge.to, &state));
            if !falls_through(instruction) {
                break;
            }
        }
    }
    suspects
}

/// Runs one instruction, and returns what it collides with.
#[inline]
fn step(program: &Program, index: usize, state: &mut State) -> Pending {
    let (instruction, unit, accesses) =
        (&program.code[index], program.accesses.unit(index), program.accesses.of(index));
    let ended = Pending::ended_by(instruction.flags);
    if !ended.is_empty() {
        state.0.iter_mut().for_each(|cell| *cell -= ended);
    }

    let mut met = if instruction.opcode == Opcode::Shpe { state.0[usize::from(CONSTS)] } else { Pending::empty() };
    for access in accesses {
        let there = state.cells(access.span).iter().fold(Pending::empty(), |all, &cell| all | cell);
        if !there.is_empty() {
            met |= there & Pending::colliding_with(unit, access);
        }
    }
    for access in accesses {
        let left = Pending::left_by(unit, access);
        let revived = if access.writes { Pending::GIVEN_UP } else { Pending::empty() };
        state.cells(access.span).iter_mut().for_each(|cell| *cell = (*cell - revived) | left);
    }
    met
}
