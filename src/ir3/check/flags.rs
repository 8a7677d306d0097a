//! The rules that `(ss)` and `(sy)` satisfy, and `last-use`.
//!
//! For each suspect, a backward search looks for an instruction that left colliding work, on a path
//! with no flag that ends it. Such a path is the proof of a finding.

use smallvec::SmallVec;

use super::access::{Access, masked};
use super::pending::Pending;
use super::search::{DeadEnds, Earlier, Paths, Step};
use super::storage::{Cell, File, Span};
use super::unit::Unit;
use super::{Program, Repairs, Screen, suspects};
use crate::Finding;
use crate::ir3::{Flags, Opcode};
use crate::rule::RuleId;

/// Unfinished work, and the access that meets it.
struct Collision {
    kind: Pending,
    /// `None` for a texture prefetch.
    producer: Option<usize>,
    access: Access,
    cell: Cell,
    /// The two instructions run on different lanes, and the storage is per lane.
    lanes_differ: bool,
}

/// What one search looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Quest {
    kind: Pending,
    paths: Paths,
    /// Whether it looks only at, rather than past, the reads that the hardware is known to finish
    /// in time: those that the consumer is queued behind, and those of an index before a branch.
    is_excused: bool,
}

impl Quest {
    fn only_warns(self) -> bool {
        self.paths == Paths::Wave || self.kind == Pending::READ_TO_SHARED || self.is_excused
    }
}

/// All that the outcome of a search depends on, besides its start.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    quest: Quest,
    /// Those of the search itself, which for storage that the wave shares are not the quest's.
    paths: Paths,
    accesses: SmallVec<[Access; 4]>,
    /// The consumer's opcode. One that may be part of a larger operation, or that replaces an
    /// index, has its place too, and so shares no answer.
    consumer: (Opcode, Option<usize>),
}

/// Flags are only ever added, which ends paths. So a dead end stays one.
#[derive(Default)]
struct Memory {
    collisions: DeadEnds<Question, ()>,
    last_uses: DeadEnds<Cell, ()>,
}

pub fn check(program: &Program, repairs: Repairs, screen: Screen, findings: &mut Vec<Finding>) {
    let suspects = match screen {
        Screen::Suspects => suspects::find(program),
        Screen::None => program
            .flow
            .instructions()
            .map(|(index, _)| (index, Pending::all()))
            .collect(),
    };
    if suspects.is_empty() {
        return;
    }
    // The flags that earlier findings ask for. A warning's fix must not hide an error.
    let mut after_errors = vec![Flags::empty(); program.code.len()];
    let mut after_all = vec![Flags::empty(); program.code.len()];
    let mut memory = Memory::default();
    for (consumer, kinds) in suspects {
        let searches = [
            (Paths::Lane, false),
            (Paths::Lane, true),
            (Paths::Wave, false),
        ];
        let quests = searches.into_iter().flat_map(|(paths, is_excused)| {
            kinds.iter().map(move |kind| Quest {
                kind,
                paths,
                is_excused,
            })
        });
        for quest in quests {
            let kind = quest.kind;
            let added = if quest.only_warns() {
                &after_all
            } else {
                &after_errors
            };
            let collision = match kind {
                Pending::GIVEN_UP if quest.only_warns() => None,
                Pending::GIVEN_UP => use_after_last(program, consumer, &mut memory.last_uses),
                _ if quest.is_excused && !may_be_excused(program, consumer, kind) => None,
                _ => collision(program, consumer, quest, added, &mut memory.collisions),
            };
            let Some(collision) = collision else { continue };
            let finding = describe(program, consumer, &collision, quest.is_excused);
            if repairs == Repairs::Assumed && kind != Pending::GIVEN_UP {
                after_all[consumer] |= kind.flag();
                after_errors[consumer] |= if finding.is_error() {
                    kind.flag()
                } else {
                    Flags::empty()
                };
            }
            findings.push(finding);
        }
    }
}

fn may_be_excused(program: &Program, consumer: usize, kind: Pending) -> bool {
    let may_queue = !kind.is_write() && program.code[consumer].opcode.category() == 6;
    may_queue || replaces_scalar_index(program, consumer, kind)
}

fn replaces_scalar_index(program: &Program, consumer: usize, kind: Pending) -> bool {
    kind == Pending::SCALAR_READ && program.code[consumer].is_mova()
}

/// With [`Paths::Lane`], finds what one lane can see: for storage that the wave shares, that is all
/// its paths. With [`Paths::Wave`], finds what is left: collisions between different lanes of
/// per-lane storage.
fn collision(
    program: &Program,
    consumer: usize,
    quest: Quest,
    added: &[Flags],
    dead_ends: &mut DeadEnds<Question, ()>,
) -> Option<Collision> {
    let kind = quest.kind;
    let opcode = program.code[consumer].opcode;
    let replaces_index = replaces_scalar_index(program, consumer, kind);
    let is_past_branch = |producer: usize| {
        let between = program.code.get(producer + 1..consumer);
        replaces_index
            && between.is_none_or(|between| between.iter().any(|it| it.opcode.has_target()))
    };
    let is_sought = |producer: usize| {
        let is_queued = !kind.is_write() && opcode.queues_behind(program.code[producer].opcode);
        (is_queued || is_past_branch(producer)) == quest.is_excused
            && !are_one_operation(program, producer, consumer)
    };
    let ends_it =
        |index: usize| Pending::ended_by(program.code[index].flags | added[index]).contains(kind);
    if ends_it(consumer) {
        return None;
    }
    let end_of_preamble = (opcode == Opcode::Shpe).then(|| Access::read(Span::ANY_CONST));
    let unit = program.accesses.unit(consumer);
    let accesses = program
        .accesses
        .of(consumer)
        .iter()
        .copied()
        .chain(end_of_preamble);
    let colliding = accesses.filter(|access| Pending::colliding_with(unit, access).contains(kind));
    let (of_wave, of_lanes): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) = colliding.partition(|access| {
        kind == Pending::SCALAR_PREDICATE || matches!(access.span.file, File::Shared | File::Const)
    });

    let mut search = |accesses: &[Access], paths: Paths, lanes_differ: bool| {
        let meet = |producer: Option<usize>, span: Span| {
            // A result that nothing has waited for is an output, or else the unused result of an
            // atomic.
            let is_of_atomic =
                producer.is_some_and(|index| program.code[index].opcode.atomic().is_some());
            let is_guessed = |access: &Access| {
                program.shader.directives.output_masks_are_guesses || access.span == Span::ANY_LANE
            };
            let mut certain = accesses
                .iter()
                .filter(|access| !(access.is_output && is_of_atomic && is_guessed(access)));
            certain.find_map(|&access| {
                Some(Collision {
                    kind,
                    producer,
                    access,
                    cell: access.span.overlap(span)?,
                    lanes_differ,
                })
            })
        };
        if accesses.is_empty() {
            return None;
        }
        let place = (replaces_index || is_part_of_operation(opcode)).then_some(consumer);
        let question = || Question {
            quest,
            paths,
            accesses: accesses.into(),
            consumer: (opcode, place),
        };
        dead_ends.backwards(
            &program.flow,
            question,
            consumer,
            paths,
            (),
            |earlier, ()| {
                let found = match earlier {
                    // It has no flag, and leaves no work.
                    Earlier::Ran(index)
                        if program.accesses.simple(index).is_some() && added[index].is_empty() =>
                    {
                        return Step::Continue(());
                    }
                    Earlier::Entry => prefetched(program, kind).find_map(|span| meet(None, span)),
                    Earlier::Ran(index) if program.accesses.unit(index) != Unit::VectorAlu => {
                        let collision =
                            left_by(program, index, kind).find_map(|span| meet(Some(index), span));
                        collision.filter(|_| is_sought(index))
                    }
                    _ => None,
                };
                match (found, earlier) {
                    (Some(collision), _) => Step::Found(collision),
                    (None, Earlier::Ran(index) | Earlier::Masked(index)) if !ends_it(index) => {
                        Step::Continue(())
                    }
                    _ => Step::Stop,
                }
            },
        )
    };
    let across_lanes = match quest.paths {
        Paths::Lane => None,
        // Without such edges or regions, the wave's paths are those of one lane.
        Paths::Wave if !program.flow.can_diverge() => return None,
        Paths::Wave => Some(search(&of_lanes, Paths::Wave, true)?),
    };
    let on_own_lanes =
        search(&of_wave, Paths::Wave, false).or_else(|| search(&of_lanes, Paths::Lane, false));
    match quest.paths {
        Paths::Lane => on_own_lanes,
        Paths::Wave => across_lanes.filter(|_| on_own_lanes.is_none()),
    }
}

/// The storage on which an instruction leaves work of a kind.
fn left_by(program: &Program, index: usize, kind: Pending) -> impl Iterator<Item = Span> {
    let unit = program.accesses.unit(index);
    program
        .accesses
        .of(index)
        .iter()
        .filter(move |access| Pending::left_by(unit, access).contains(kind))
        .map(|access| access.span)
}

fn prefetched(program: &Program, kind: Pending) -> impl Iterator<Item = Span> {
    let prefetches = program
        .shader
        .directives
        .prefetches
        .iter()
        .filter(move |_| kind == Pending::WRITE_SY);
    prefetches.flat_map(|prefetch| masked(prefetch.register, prefetch.mask, program.profile))
}

fn is_part_of_operation(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Dsxpp1 | Dsypp1 | Samgp1 | Samgp2 | Samgp3)
}

/// The two halves of a fine derivative, or the four quarters of a split `samgq`, share their
/// registers.
fn are_one_operation(program: &Program, first: usize, second: usize) -> bool {
    use Opcode::*;
    let one = &program.code[first];
    let other = &program.code[second];
    one.dst == other.dst
        && match (one.opcode, other.opcode) {
            (Dsxpp1, Dsxpp1) | (Dsypp1, Dsypp1) => {
                let between = program.code.get(first + 1..second);
                let is_next = between.is_some_and(|all| all.iter().all(|it| it.opcode == Nop));
                is_next && other.has(Flags::PROJECT)
            }
            (Samgp0 | Samgp1 | Samgp2, Samgp1 | Samgp2 | Samgp3) => {
                first < second && one.opcode < other.opcode
            }
            _ => false,
        }
}

fn use_after_last(
    program: &Program,
    consumer: usize,
    dead_ends: &mut DeadEnds<Cell, ()>,
) -> Option<Collision> {
    let kind = Pending::GIVEN_UP;
    // An output that is only guessed may be undefined, and one that `alias.rt` supplies is not
    // read.
    let reads_outputs = || {
        !program.shader.directives.outputs.is_empty()
            && !program.shader.directives.output_masks_are_guesses
            && !program.code[program.flow.preamble.clone()]
                .iter()
                .any(|alias| alias.opcode == Opcode::AliasRt)
    };
    let is_read =
        |access: &&Access| access.span.file == File::Lane && (!access.is_output || reads_outputs());
    let reads = program.accesses.reads(consumer).filter(is_read);
    reads
        .flat_map(|&access| access.span.cells().map(move |cell| (access, cell)))
        .find_map(|(access, cell)| {
            let producer = dead_ends.backwards(
                &program.flow,
                || cell,
                consumer,
                Paths::Lane,
                (),
                |earlier, ()| match earlier {
                    // A write through `a0.x` may revive any element of its array.
                    Earlier::Ran(index) if program.code[index].dst.is_relative() => Step::Stop,
                    Earlier::Ran(index)
                        if program
                            .accesses
                            .writes(index)
                            .any(|write| write.span.cells().contains(&cell)) =>
                    {
                        Step::Stop
                    }
                    Earlier::Ran(index)
                        if left_by(program, index, kind)
                            .any(|span| span.cells().contains(&cell)) =>
                    {
                        Step::Found(index)
                    }
                    _ => Step::Continue(()),
                },
            )?;
            Some(Collision {
                kind,
                producer: Some(producer),
                access,
                cell,
                lanes_differ: false,
            })
        })
}

fn describe(
    program: &Program,
    consumer: usize,
    collision: &Collision,
    is_excused: bool,
) -> Finding {
    let &Collision {
        kind,
        producer,
        ref access,
        cell,
        lanes_differ,
    } = collision;
    let opcode = program.code[consumer].opcode;
    let rule = match opcode {
        _ if access.span == Span::ANY_LANE => RuleId::EndPending,
        _ if lanes_differ => RuleId::LaneOverlap,
        _ if is_excused && kind == Pending::SCALAR_READ => RuleId::IndexAfterBranch,
        _ if is_excused => RuleId::WarInOrder,
        _ if producer.is_none() => RuleId::Prefetch,
        Opcode::Shpe => RuleId::PreambleEnd,
        Opcode::End | Opcode::Chmask if kind.is_write() => RuleId::EndOutputs,
        _ if access.is_output && program.shader.directives.outputs_may_be_undefined => {
            RuleId::LastOutput
        }
        _ => kind.rule(program.accesses.unit(consumer), access),
    };
    // The access of outputs that are not known has no width of its own.
    let written = producer
        .and_then(|index| {
            program
                .accesses
                .writes(index)
                .find(|write| write.span.cells().contains(&cell))
        })
        .filter(|_| rule == RuleId::EndPending);
    let register = written.unwrap_or(access).span.name_at(cell);
    let name = register.as_deref().unwrap_or("a const");
    let earlier = producer.map_or("the texture prefetch", |index| program.name(index));
    let later = program.name(consumer);
    let verb = if access.writes { "overwrites" } else { "reads" };
    let done = if kind.is_write() { "written" } else { "read" };
    let lanes = if lanes_differ { " on other lanes" } else { "" };
    let message = match rule {
        RuleId::LastUse | RuleId::LastOutput => {
            format!("{later} reads {name} after {earlier} gave it up with (last)")
        }
        RuleId::EndPending => {
            format!(
                "{earlier} may not have written {name} by the end, and nothing says whether that \
                 is an output"
            )
        }
        RuleId::EiLdlv => {
            "(ei) frees the varyings before ldlv is known to have read them".to_owned()
        }
        RuleId::PreambleEnd => {
            format!("the preamble ends before {earlier} is known to have written {name}")
        }
        _ => format!("{later} {verb} {name} before {earlier}{lanes} is known to have {done} it"),
    };
    let fix = match kind.flag() {
        _ if kind == Pending::GIVEN_UP => "remove the (last)",
        Flags::SY => "needs (sy)",
        _ if matches!(opcode.category(), 5 | 6) => "needs (ss)nop before it",
        _ => "needs (ss)",
    };
    Finding {
        producer,
        register,
        fix: Some(fix.to_owned()),
        ..Finding::new(rule, consumer, message)
    }
}
