//! The rules that slots satisfy: a result of the vector ALU must be old enough when it is read.
//!
//! Which instructions fill a slot is not documented, so there are two clocks. On the *generous*
//! one, every instruction does. On the *strict* one, Mesa's, only the vector ALU and category 0
//! without its branches do. On the generous one, a distance also holds across a whole load: its
//! issue, and the `(sy)` that waits for it.
//!
//! One pass in address order clears most reads ([`recent`]). The rest are settled by a backward
//! search for the last write of each cell.

use smallvec::SmallVec;

use super::access::Access;
use super::search::{self, DeadEnds, Earlier, Paths, Step};
use super::storage::{Cell, File};
use super::unit::Unit;
use super::{Program, Repairs, Screen, recent};
use crate::Finding;
use crate::finding::more_nops;
use crate::ir3::{Flags, Opcode};
use crate::rule::RuleId;

/// The search gives up on the strict clock this many generous slots back.
pub const STRICT_HORIZON: i32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Generous,
    Strict,
}

/// A read that comes too early.
struct Shortfall {
    producer: usize,
    rule: RuleId,
    register: Option<String>,
    needed: i32,
    found: i32,
}

impl Shortfall {
    /// An error is graver than a warning, and then that which lacks more slots.
    fn gravity(&self) -> (bool, i32) {
        (
            !matches!(self.rule, RuleId::BaryPair | RuleId::RepeatOld),
            self.needed - self.found,
        )
    }
}

pub fn check(program: &Program, repairs: Repairs, screen: Screen, findings: &mut Vec<Finding>) {
    let mut checker = Checker {
        program,
        added_nops: Vec::new(),
    };
    let mut dead_ends = DeadEnds::default();
    let is_near_a_write = |&index: &usize| has_recent_writer(program, index, &mut dead_ends);
    let consumers: Vec<_> = match screen {
        Screen::Suspects => recent::suspects(program)
            .into_iter()
            .filter(is_near_a_write)
            .collect(),
        Screen::None => program
            .flow
            .instructions()
            .map(|(index, _)| index)
            .collect(),
    };
    for consumer in consumers {
        let attempts = [
            (Clock::Generous, Paths::Lane),
            (Clock::Strict, Paths::Lane),
            (Clock::Generous, Paths::Wave),
        ];
        let found = attempts.into_iter().find_map(|(clock, paths)| {
            Some((checker.worst(consumer, clock, paths)?, clock, paths))
        });
        let Some((shortfall, clock, paths)) = found else {
            continue;
        };
        let finding = describe(program, consumer, &shortfall, clock, paths);
        if repairs == Repairs::Assumed && finding.is_error() {
            checker.added_nops.resize(program.code.len(), 0);
            checker.added_nops[consumer] = shortfall.needed - shortfall.found;
        }
        findings.push(finding);
    }
}

#[inline]
pub fn slots(program: &Program, index: usize, clock: Clock) -> i32 {
    let instruction = &program.code[index];
    let counts = match program.accesses.unit(index) {
        _ if clock == Clock::Generous => true,
        Unit::VectorAlu | Unit::ToShared | Unit::EarlyAddress => true,
        _ => {
            instruction.opcode.category() == 0
                && !matches!(
                    instruction.opcode,
                    Opcode::Jump | Opcode::Br | Opcode::Braa | Opcode::Brao
                )
        }
    };
    (if counts {
        instruction.slots()
    } else {
        instruction.nops
    })
    .into()
}

/// Whether an access is of storage that needs a distance. Outputs need none.
#[inline(always)]
pub fn is_timed(access: &Access) -> bool {
    matches!(
        access.span.file,
        File::Lane | File::Address | File::Predicate
    ) && !access.is_output
}

/// The reads that need a distance.
pub fn timed_reads<'a>(program: &'a Program, index: usize) -> impl Iterator<Item = &'a Access> {
    program.accesses.reads(index).filter(|read| is_timed(read))
}

/// The rule between a write of some width and a read, and the slots that it asks for.
#[inline]
pub fn requirement(
    program: &Program,
    reader: Unit,
    read: &Access,
    write_is_half: bool,
) -> (RuleId, i32) {
    let distances = program.profile.distances;
    match read.span.file {
        File::Address => (RuleId::AddrDelay, distances.other.into()),
        File::Predicate => (RuleId::PredDelay, distances.other.into()),
        _ if !reader.is_alu() => (RuleId::AluOther, distances.other.into()),
        _ if write_is_half != read.span.half => (RuleId::AluWidth, distances.other.into()),
        _ => (RuleId::AluAlu, distances.alu.into()),
    }
}

/// All that a search for recent writers depends on: whether an ALU reads, and what.
type Question = (bool, SmallVec<[Access; 3]>);

/// Whether any path has a write that may be too recent. One search for all of the reads clears most
/// suspects.
fn has_recent_writer(
    program: &Program,
    consumer: usize,
    dead_ends: &mut DeadEnds<Question, (i32, i32)>,
) -> bool {
    let unit = program.accesses.unit(consumer);
    let is_too_recent = |write: &Access, elapsed: i32| {
        timed_reads(program, consumer).any(|read| {
            let needed = requirement(program, unit, read, write.span.half).1;
            let mut cells =
                read.span.start.max(write.span.start)..read.span.end.min(write.span.end);
            cells.any(|cell| elapsed + read.slot_at(cell) - write.slot_at(cell) <= needed)
        })
    };
    let question = || {
        (
            unit.is_alu(),
            timed_reads(program, consumer).copied().collect(),
        )
    };
    let found = dead_ends.backwards(
        &program.flow,
        question,
        consumer,
        Paths::Wave,
        (0, 0),
        |earlier, (counted, generous)| {
            let Earlier::Ran(index) = earlier else {
                return Step::Stop;
            };
            let counted = counted + slots(program, index, Clock::Strict);
            let generous = generous + slots(program, index, Clock::Generous);
            if program.accesses.unit(index) == Unit::VectorAlu
                && program
                    .accesses
                    .writes(index)
                    .any(|write| is_too_recent(write, counted))
            {
                return Step::Found(());
            }
            let is_far =
                counted >= program.profile.distances.other.into() || generous >= STRICT_HORIZON;
            if is_far {
                Step::Stop
            } else {
                Step::Continue((counted, generous))
            }
        },
    );
    found.is_some() || own_result(program, consumer).is_some()
}

/// Whether a repeat reads too early what an earlier repeat of the same instruction wrote.
pub fn reads_own_result(program: &Program, index: usize) -> bool {
    own_result(program, index).is_some()
}

/// A repeat that reads what an earlier repeat of the same instruction wrote.
fn own_result(program: &Program, index: usize) -> Option<Shortfall> {
    let instruction = &program.code[index];
    let unit = program.accesses.unit(index);
    let write = program
        .accesses
        .writes(index)
        .next()
        .filter(|_| unit == Unit::VectorAlu && instruction.repeat > 0)?;
    timed_reads(program, index).find_map(|read| {
        let cell = read.span.overlap(write.span)?;
        let (rule, needed) = requirement(program, unit, read, write.span.half);
        let wrote_in = write.slot_at(cell);
        // A source that does not advance is read again by each repeat.
        let read_in = if read.stepped {
            read.span.component_at(cell).into()
        } else {
            (wrote_in + 1).min(instruction.repeat.into())
        };
        let found = read_in + i32::from(read.slot) - wrote_in - 1;
        (read_in > wrote_in && found < needed).then(|| Shortfall {
            producer: index,
            rule: if !read.stepped && program.profile.generation < 6 {
                RuleId::RepeatOld
            } else {
                rule
            },
            register: read.span.name_at(cell),
            needed,
            found,
        })
    })
}

struct Checker<'a> {
    program: &'a Program<'a>,
    /// The nops that earlier findings ask for, in front of each instruction; empty while there are
    /// none.
    added_nops: Vec<i32>,
}

impl Checker<'_> {
    /// The read that lacks the most slots.
    fn worst(&self, consumer: usize, clock: Clock, paths: Paths) -> Option<Shortfall> {
        let program = self.program;
        let mut worst = own_result(program, consumer);
        let has_sy = |index: usize| clock == Clock::Generous && program.code[index].has(Flags::SY);
        for read in timed_reads(program, consumer) {
            for cell in read.span.cells() {
                let start = (0, 0, has_sy(consumer));
                search::backwards::<_, ()>(
                    &program.flow,
                    consumer,
                    paths,
                    start,
                    |earlier, (counted, generous, waits)| {
                        let (Earlier::Ran(index) | Earlier::Masked(index)) = earlier else {
                            return Step::Stop;
                        };
                        // A load that is waited for takes longer than any distance.
                        if waits
                            && matches!(earlier, Earlier::Ran(_))
                            && program.accesses.unit(index) == Unit::Long
                        {
                            return Step::Stop;
                        }
                        let counted = counted + slots(program, index, clock);
                        let generous = generous + slots(program, index, Clock::Generous);
                        let mut writes = program
                            .accesses
                            .writes(index)
                            .filter(|_| matches!(earlier, Earlier::Ran(_)));
                        if let Some(write) = writes.find(|write| write.span.cells().contains(&cell))
                        {
                            let shortfall =
                                self.shortfall(index, write, consumer, read, cell, counted);
                            if shortfall.as_ref().map(Shortfall::gravity)
                                > worst.as_ref().map(Shortfall::gravity)
                            {
                                worst = shortfall;
                            }
                            return Step::Stop;
                        }
                        let counted = counted + self.added_nops.get(index).unwrap_or(&0);
                        let is_far = counted >= program.profile.distances.other.into()
                            || generous >= STRICT_HORIZON;
                        if is_far {
                            Step::Stop
                        } else {
                            Step::Continue((counted, generous, waits || has_sy(index)))
                        }
                    },
                );
            }
        }
        worst
    }

    /// `elapsed` counts from the producer's first slot to the consumer's. Another unit's write
    /// needs a flag, not slots.
    fn shortfall(
        &self,
        producer: usize,
        write: &Access,
        consumer: usize,
        read: &Access,
        cell: Cell,
        elapsed: i32,
    ) -> Option<Shortfall> {
        let accesses = &self.program.accesses;
        let (rule, needed) =
            requirement(self.program, accesses.unit(consumer), read, write.span.half);
        let found = elapsed + read.slot_at(cell) - write.slot_at(cell) - 1;
        let reader = &self.program.code[consumer];
        let is_second_of_pair = reader.opcode == Opcode::BaryF
            && reader.repeat > 0
            && !read.stepped
            && read.span.component_at(cell) == 1;
        (accesses.unit(producer) == Unit::VectorAlu && found < needed).then(|| Shortfall {
            producer,
            rule: if is_second_of_pair && found + 1 == needed {
                RuleId::BaryPair
            } else {
                rule
            },
            register: read.span.name_at(cell),
            needed,
            found,
        })
    }
}

fn describe(
    program: &Program,
    consumer: usize,
    shortfall: &Shortfall,
    clock: Clock,
    paths: Paths,
) -> Finding {
    let &Shortfall {
        producer,
        rule,
        ref register,
        needed,
        found,
    } = shortfall;
    let (rule, how) = match (clock, paths) {
        (Clock::Strict, _) => (RuleId::StrictClock, ", as Mesa counts"),
        (_, Paths::Wave) => (RuleId::LaneOverlap, " on other lanes"),
        _ => (rule, ""),
    };
    let later = program.name(consumer);
    let earlier = program.name(producer);
    let name = register.as_deref().unwrap_or_default();
    let slots = if found == 1 { "slot" } else { "slots" };
    let message = format!(
        "{later} reads {name} {found} {slots} after {earlier} wrote it{how}, and needs {needed}"
    );
    let fix = if producer == consumer {
        "split the repeat".to_owned()
    } else {
        more_nops((needed - found).into())
    };
    Finding {
        producer: Some(producer),
        register: register.clone(),
        fix: Some(fix),
        ..Finding::new(rule, consumer, message)
    }
}
