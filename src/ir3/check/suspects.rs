//! The fast half of the flag rules: a forward dataflow analysis that finds every instruction that
//! *may* meet unfinished work.
//!
//! The state is a set of [`Pending`] kinds for each cell, joined by union over the physical graph.
//! It forgets who left the work, on which lanes, and which const it was for; [`super::flags`]
//! settles that for the few suspects.

use std::collections::{BTreeMap, BTreeSet};

use super::Program;
use super::access::masked;
use super::pending::Pending;
use super::simple::{CELLS, Simple};
use super::storage::{CONSTS, Span};
use super::unit::Unit;
use crate::ir3::Opcode;
use crate::machine::simd::with_simd;

/// All consts share their first cell.
#[derive(Clone)]
struct State {
    cells: [Pending; CELLS],
    /// Holds the kinds of every cell, and perhaps more.
    any: Pending,
}

impl State {
    #[inline(always)]
    fn cells(&mut self, span: Span) -> &mut [Pending] {
        &mut self.cells[span.start.min(CONSTS).into()..span.end.min(CONSTS + 1).into()]
    }

    /// Whether nothing is unfinished on any cell of a simple instruction, which then changes none.
    #[inline(always)]
    fn is_clear_for(&self, simple: &Simple) -> bool {
        let [first, second, third] = simple.reads;
        let mut there = Pending::empty();
        for cell in [first, second, third, simple.write].map(usize::from) {
            there |= self.cells[cell] | self.cells[cell + 1];
        }
        there.is_empty()
    }

    /// Returns whether anything was new.
    fn join(&mut self, other: &State) -> bool {
        if other.any.is_empty() {
            return false;
        }
        self.any |= other.any;
        join(&mut self.cells, &other.cells)
    }
}

with_simd! {
    fn join(
        cells: &mut [Pending; CELLS],
        others: &[Pending; CELLS],
    ) -> bool {
        let mut new = Pending::empty();
        for (mine, &theirs) in cells.iter_mut().zip(others) {
            new |= theirs - *mine;
            *mine |= theirs;
        }
        !new.is_empty()
    }
}

with_simd! {
    fn end(state: &mut State, ended: Pending) {
        for cell in &mut state.cells {
            *cell -= ended;
        }
        state.any -= ended;
    }
}

/// The kinds of work that each suspect may collide with.
pub fn find(program: &Program) -> BTreeMap<usize, Pending> {
    let mut entry = Box::new(State {
        cells: [Pending::empty(); _],
        any: Pending::WRITE_SY,
    });
    for prefetch in &program.shader.directives.prefetches {
        for span in masked(prefetch.register, prefetch.mask, program.profile) {
            entry.cells(span).fill(Pending::WRITE_SY);
        }
    }
    let mut suspects = BTreeMap::new();
    let mut changed = BTreeSet::from([0]);
    let mut entries = vec![None; program.code.len()];
    entries[0] = Some(entry);

    // Sweeps in address order, so that all of a loop's back edges have arrived before its head runs
    // again.
    let mut next = 0;
    while let Some(&start) = changed.range(next..).next().or(changed.first()) {
        changed.remove(&start);
        next = start + 1;
        let Some(mut state) = entries[start].as_deref().cloned() else {
            continue;
        };
        let mut flow_into = |target: usize, state: &State| {
            let known = entries[target].as_mut().map(|entry| entry.join(state));
            entries[target].get_or_insert_with(|| Box::new(state.clone()));
            if known != Some(false) {
                changed.insert(target);
            }
        };
        for index in start..program.code.len() {
            if index != start && program.flow.is_target(index) {
                flow_into(index, &state);
                break;
            }
            let simple = program.accesses.simple(index);
            if simple.is_some_and(|simple| state.is_clear_for(simple)) {
                continue;
            }
            let met = step(program, index, &mut state);
            if !met.is_empty() {
                *suspects.entry(index).or_default() |= met;
            }
            if program.accesses.unit(index) == Unit::Flow {
                for edge in program.flow.edges_from(index) {
                    flow_into(edge.to, &state);
                }
                if !program.flow.falls_through(index) {
                    break;
                }
            }
        }
    }
    suspects
}

/// Runs one instruction, and returns what it collides with.
#[inline(always)]
fn step(program: &Program, index: usize, state: &mut State) -> Pending {
    let instruction = &program.code[index];
    let unit = program.accesses.unit(index);
    let accesses = program.accesses.of(index);
    let ended = Pending::ended_by(instruction.flags);
    if ended.intersects(state.any) {
        end(state, ended);
    }

    let mut met = if instruction.opcode == Opcode::Shpe {
        state.cells[usize::from(CONSTS)]
    } else {
        Pending::empty()
    };
    let mut touched = Pending::empty();
    let mut gives_up = false;
    for access in accesses {
        let there = match *state.cells(access.span) {
            [only] => only,
            [first, second] => first | second,
            ref cells => cells.iter().fold(Pending::empty(), |all, &cell| all | cell),
        };
        touched |= there;
        gives_up |= access.last;
        if !there.is_empty() {
            met |= there & Pending::colliding_with(unit, access);
        }
    }
    if unit != Unit::VectorAlu || gives_up || touched.contains(Pending::GIVEN_UP) {
        for access in accesses {
            let left = Pending::left_by(unit, access);
            let revived = if access.writes {
                Pending::GIVEN_UP
            } else {
                Pending::empty()
            };
            for cell in state.cells(access.span).iter_mut() {
                *cell = (*cell - revived) | left;
            }
            state.any |= left;
        }
    }
    met
}
