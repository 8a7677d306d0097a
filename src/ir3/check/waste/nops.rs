//! Idle slots are spare as far as every distance that spans them is longer than it must be.

use std::collections::BTreeMap;

use crate::ir3::check::Program;
use crate::ir3::check::access::Access;
use crate::ir3::check::distance::{self, Clock, STRICT_HORIZON};
use crate::ir3::check::order::{self, Debt};
use crate::ir3::check::search::{self, Earlier, Paths, Step};
use crate::ir3::check::storage::Span;
use crate::ir3::check::unit::Unit;
use crate::ir3::{Flags, Opcode};

/// A stretch of time on both clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Slots {
    strict: i32,
    generous: i32,
}

impl std::ops::Add for Slots {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            strict: self.strict + other.strict,
            generous: self.generous + other.generous,
        }
    }
}

/// The idle slots that each instruction can do without, given the flags that it keeps.
pub fn spare(program: &Program, flags: &[Flags]) -> Vec<u8> {
    let owed = order::debts(program).filter_map(|(index, debt)| match debt {
        Debt::Nops(count, _) => Some((index, count)),
        Debt::Waits => None,
    });
    let mut search = Search {
        program,
        owed: owed.collect(),
        removed: vec![0; program.code.len()],
    };
    let last_alias = program
        .code
        .iter()
        .rposition(|instruction| instruction.opcode == Opcode::AliasTex);
    for (index, instruction) in program
        .flow
        .instructions()
        .filter(|(_, instruction)| instruction.idle_slots() > 0)
    {
        let idle = instruction.idle_slots();
        search.removed[index] = idle;
        let needed = search.lacking(index).clamp(0, idle.into()) as u8;
        // Deleting a whole instruction would move the aliases after it across cache lines.
        let must_stay = instruction.opcode == Opcode::Nop
            && (!flags[index].is_empty()
                || Some(index) < last_alias
                || guards_a_join(program, index));
        search.removed[index] = idle - needed.max(must_stay.into());
    }
    search.removed
}

/// Whether either side of a branch might land on a `(jp)` without this nop, which would let it park
/// lanes there.
fn guards_a_join(program: &Program, index: usize) -> bool {
    let is_plain = |next: usize| {
        program
            .code
            .get(next)
            .is_some_and(|at| at.opcode != Opcode::Nop && !at.has(Flags::JP))
    };
    let follows_branch = index > 0 && program.code[index - 1].opcode.has_target();
    (program.flow.is_target(index) || follows_branch) && !is_plain(index + 1)
}

struct Search<'a> {
    program: &'a Program<'a>,
    /// The nops that must follow each instruction that asks for some.
    owed: BTreeMap<usize, i32>,
    removed: Vec<u8>,
}

/// What is unfinished at the end of an instruction, with the slots since the start of its cause.
#[derive(Default)]
struct Recent<'a> {
    writes: Vec<(&'a Access, i32)>,
    /// The nops that are still owed.
    owed: i32,
}

impl<'a> Search<'a> {
    /// The slots that an instruction fills, on the strict and on the generous clock.
    fn slots(&self, index: usize) -> Slots {
        let on =
            |clock| distance::slots(self.program, index, clock) - i32::from(self.removed[index]);
        Slots {
            strict: on(Clock::Strict),
            generous: on(Clock::Generous),
        }
    }

    /// Whether nothing further away can matter.
    fn is_far(&self, slots: Slots) -> bool {
        slots.strict >= order::NOPS_AFTER_PREDE.max(self.program.profile.distances.other.into())
            || slots.generous >= STRICT_HORIZON
    }

    /// The most slots that any path lacks after an instruction, as things stand.
    fn lacking(&self, index: usize) -> i32 {
        let program = self.program;
        let recent = self.recent(index);
        let mut lacking = 0;
        let starts = program.flow.successors(index);
        let only_fillers = true;
        search::forwards::<_, ()>(
            &program.flow,
            starts,
            (Slots::default(), only_fillers),
            |later, (elapsed, only_fillers)| {
                let is_filler = order::is_filler(program.code[later].opcode);
                if only_fillers && !is_filler {
                    lacking = lacking.max(recent.owed - elapsed.strict);
                }
                for read in distance::timed_reads(program, later) {
                    let lacks = recent
                        .writes
                        .iter()
                        .map(|&(write, age)| self.gap(later, read, write) - age - elapsed.strict);
                    lacking = lacks.fold(lacking, i32::max);
                }
                let slots = self.slots(later);
                let elapsed = elapsed + slots;
                if self.is_far(elapsed) {
                    Step::Stop
                } else {
                    Step::Continue((elapsed, only_fillers && is_filler))
                }
            },
        );
        lacking
    }

    /// The slots that must lie between the starts of a writer and a reader.
    fn gap(&self, reader: usize, read: &Access, write: &Access) -> i32 {
        // The width of an unknown element is not known either.
        let is_unknown = read.span == Span::ANY_LANE || write.span == Span::ANY_LANE;
        let write_is_half = if is_unknown {
            !read.span.half
        } else {
            write.span.half
        };
        let (_, needed) = distance::requirement(
            self.program,
            self.program.accesses.unit(reader),
            read,
            write_is_half,
        );
        let cells = read.span.start.max(write.span.start)..read.span.end.min(write.span.end);
        cells
            .map(|cell| needed + write.slot_at(cell) - read.slot_at(cell) + 1)
            .max()
            .unwrap_or(0)
    }

    fn recent(&self, index: usize) -> Recent<'a> {
        let program = self.program;
        let mut recent = Recent::default();
        let mut visit = |earlier: usize, since: Slots| {
            let slots = self.slots(earlier);
            let elapsed = since + slots;
            if program.accesses.unit(earlier) == Unit::VectorAlu {
                recent.writes.extend(
                    program
                        .accesses
                        .writes(earlier)
                        .map(|write| (write, elapsed.strict)),
                );
            }
            recent.owed = recent.owed.max(
                self.owed
                    .get(&earlier)
                    .map_or(0, |owed| owed - since.strict),
            );
            elapsed
        };
        let own = visit(index, Slots::default());
        search::backwards::<_, ()>(&program.flow, index, Paths::Wave, own, |earlier, since| {
            match earlier {
                Earlier::Ran(earlier) if !self.is_far(since) => {
                    Step::Continue(visit(earlier, since))
                }
                _ => Step::Stop,
            }
        });
        recent
    }
}
