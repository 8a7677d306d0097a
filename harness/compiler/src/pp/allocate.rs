//! Gives each variable some lanes of one register, or chooses variables to spill.
//!
//! This is a linear scan over lanes. Each lane of a variable lives from its first write to its last
//! read, and on to the end of a loop that it enters. Time counts half stages, so a result can take
//! the lanes of an operand, and a value that one instruction makes and uses holds its lanes for
//! only part of it. A product that only its adder reads needs no register at all.

use shadersim::pp::{Register, Slot};
use smallvec::SmallVec;

use super::ir::*;
use super::schedule::{Schedule, moment};
use crate::plant::pp as bug;

/// A variable's register, and the lane there of each of its lanes.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub register: Register,
    pub lanes: [u8; 4],
}

pub struct Allocation<'a> {
    pub schedule: &'a Schedule<'a>,
    /// By variable. One on the stack has none.
    pub places: Vec<Option<Place>>,
}

/// Why some variables have no place.
pub enum Shortage {
    /// There may be room once these are spilled.
    Spill(Vec<Variable>),
    /// No variable that may be spilled is in the way.
    Hopeless,
}

const IN_ORDER: [u8; 4] = [0, 1, 2, 3];
/// A read or write in a loop costs this many times one outside it.
const LOOP_WEIGHT: usize = 8;

/// The first and the last moment of a lane's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    first: usize,
    last: usize,
}

#[derive(Clone, Default)]
struct Life {
    lanes: [Option<Span>; 4],
    /// Its reads and writes: how many, and what they would cost on the stack.
    mentions: usize,
    weight: usize,
    is_pinned: bool,
}

impl Life {
    fn span(&self) -> Option<Span> {
        self.lanes.into_iter().flatten().reduce(|a, b| Span {
            first: a.first.min(b.first),
            last: a.last.max(b.last),
        })
    }

    /// The room that spilling it frees, for each load or store that this takes.
    fn gain(&self) -> usize {
        16 * self
            .lanes
            .iter()
            .flatten()
            .map(|span| span.last - span.first)
            .sum::<usize>()
            / self.weight.max(1)
    }
}

/// A variable that holds a lane for a while.
#[derive(Clone, Copy)]
struct Tenant {
    variable: usize,
    span: Span,
}

fn overlap(a: Span, b: Span) -> bool {
    a.first <= b.last && b.first <= a.last
}

/// Allocates `registers` registers. Only the first `spillable` variables may be spilled: the rest
/// are spill code's.
pub fn allocate<'a>(
    schedule: &'a Schedule<'a>,
    registers: u8,
    spillable: usize,
) -> Result<Allocation<'a>, Shortage> {
    let lives = lives(schedule);
    let mut places = vec![None; lives.len()];
    for (variable, register) in schedule.bundles.iter().flat_map(|bundle| bundle.products()) {
        if lives[variable.index()].mentions == 2 || bug::SHARED_PRODUCT_IS_NOT_KEPT.is_planted() {
            let lanes = if register == Register::SMUL {
                [0; 4]
            } else {
                IN_ORDER
            };
            places[variable.index()] = Some(Place { register, lanes });
        }
    }
    let needs_register =
        |&index: &usize| schedule.code.homes[index] == Home::Register && places[index].is_none();
    let mut order: Vec<_> = (0..lives.len())
        .filter(needs_register)
        .filter_map(|index| Some((lives[index].span()?, index)))
        .collect();
    order.sort_unstable();

    let mut file = File {
        lanes: vec![SmallVec::new(); usize::from(registers) * 4],
    };
    let mut spilled = Vec::new();
    for (span, index) in order {
        file.keep(|held| held.span.last >= span.first);
        while !file.claim(index, &lives[index], &mut places[index]) {
            let rivals = file
                .lanes
                .iter()
                .flatten()
                .filter(|held| overlap(held.span, span))
                .map(|held| held.variable);
            let candidates = rivals
                .chain([index])
                .filter(|&candidate| candidate < spillable);
            let victim = candidates.max_by_key(|&candidate| lives[candidate].gain());
            let Some(victim) = victim.or(spilled.first().map(|_| index)) else {
                return Err(Shortage::Hopeless);
            };
            if victim < spillable {
                spilled.push(Variable(victim as u32));
            }
            if victim == index {
                break;
            }
            file.keep(|held| held.variable != victim);
        }
    }
    if spilled.is_empty() {
        Ok(Allocation { schedule, places })
    } else {
        Err(Shortage::Spill(spilled))
    }
}

fn lives(schedule: &Schedule) -> Vec<Life> {
    let code = schedule.code;
    let loops = code
        .loops()
        .map(|blocks| schedule.blocks[blocks.start].start..schedule.blocks[blocks.end - 1].end);
    let loops: Vec<_> = loops.collect();
    let mut lives = vec![Life::default(); code.homes.len()];
    for (index, bundle) in schedule.bundles.iter().enumerate() {
        let weight = if loops.iter().any(|it| it.contains(&index)) {
            LOOP_WEIGHT
        } else {
            1
        };
        let mut touch = |slice: Slice, now: usize| {
            let life = &mut lives[slice.variable.index()];
            life.mentions += 1;
            life.weight += weight;
            for lane in slice.lanes {
                let Span { first, last } = life.lanes[usize::from(lane)].get_or_insert(Span {
                    first: now,
                    last: now,
                });
                *first = now.min(*first);
                *last = now.max(*last);
            }
        };
        for &(unit, operation) in &bundle.operations {
            for (slice, reader) in operation.reads() {
                // A unit may not write what the one beside it reads.
                let stage = reader.stage(code.home(slice), unit);
                let outlasts_writes =
                    bundle.is_paired(stage) && !bug::NEIGHBOUR_TAKES_READ_LANE.is_planted();
                touch(
                    slice,
                    2 * moment(index, stage) + usize::from(outlasts_writes),
                );
            }
            if let Some(dest) = operation.dest {
                touch(dest, 2 * moment(index, Stage::of(unit)) + 1);
            }
        }
        for &(unit, operation) in &bundle.operations {
            if unit != Slot::Varying || !bug::VARYING_IS_SWIZZLED.is_planted() {
                for variable in operation.pinned() {
                    lives[variable.index()].is_pinned = true;
                }
            }
        }
    }
    // Inner loops end first, so a life that one of them lengthens is still seen by those around it.
    for instructions in loops
        .iter()
        .filter(|_| !bug::LIFE_ENDS_INSIDE_LOOP.is_planted())
    {
        let [start, end] = [instructions.start, instructions.end]
            .map(|index| 2 * moment(index, Stage::Varying) - 1);
        let spans = lives
            .iter_mut()
            .flat_map(|life| life.lanes.iter_mut().flatten());
        for span in spans.filter(|span| span.first <= start && start < span.last) {
            span.last = span.last.max(end);
        }
    }
    lives
}

/// For each lane of each register, the variables that hold it now or later, and when.
struct File {
    lanes: Vec<SmallVec<[Tenant; 2]>>,
}

impl File {
    fn keep(&mut self, keeps: impl Fn(&Tenant) -> bool) {
        for holders in &mut self.lanes {
            holders.retain(|held| keeps(held));
        }
    }

    /// Takes lanes in the fullest register that has room, which leaves whole registers for whole
    /// vectors.
    fn claim(&mut self, variable: usize, life: &Life, place: &mut Option<Place>) -> bool {
        let registers = self
            .lanes
            .chunks_exact(4)
            .zip(0..)
            .filter_map(|(lanes, number)| {
                let idle = lanes.iter().filter(|holders| holders.is_empty()).count();
                Some((idle, number, fit(lanes, life)?))
            });
        let Some((_, number, lanes)) = registers.min() else {
            return false;
        };
        for (span, lane) in life.lanes.into_iter().zip(lanes) {
            self.lanes[usize::from(number * 4 + lane)]
                .extend(span.map(|span| Tenant { variable, span }));
        }
        *place = Some(Place {
            register: Register(number),
            lanes,
        });
        true
    }
}

/// A free lane of one register for each lane of a variable. High lanes go first, as pinned
/// variables start at x.
fn fit(register: &[SmallVec<[Tenant; 2]>], life: &Life) -> Option<[u8; 4]> {
    let mut lanes = IN_ORDER;
    let mut taken = 0;
    for own in (0..4u8).rev() {
        let Some(span) = life.lanes[usize::from(own)] else {
            continue;
        };
        let is_free = |&lane: &u8| {
            taken >> lane & 1 == 0
                && register[usize::from(lane)]
                    .iter()
                    .all(|held| !overlap(held.span, span))
        };
        let lane = (0..4)
            .rev()
            .filter(|&lane| lane == own || !life.is_pinned)
            .find(is_free)?;
        lanes[usize::from(own)] = lane;
        taken |= 1 << lane;
    }
    Some(lanes)
}
