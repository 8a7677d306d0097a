//! The fast half of the distance rules: one pass in address order that finds every instruction that
//! *may* read too early on the strict clock.
//!
//! Along the listing it knows when each cell was last written. What a forward branch brings to its
//! target is known less exactly, as a [`Trail`]. A backward branch may bring anything.

use rustc_hash::FxHashMap;

use super::Program;
use super::access::Access;
use super::distance::{self, Clock, is_timed, requirement};
use super::simple::{CELLS, Simple};
use super::storage::Cell;
use super::unit::Unit;

/// The slot of a write that is too old to matter.
const LONG_AGO: i32 = i32::MIN / 2;
/// No distance is longer.
const TRAIL_SLOTS: usize = 8;

/// The registers that may have been written in each of the last slots, the latest first. Many
/// registers share each [`bit`].
type Trail = [u64; TRAIL_SLOTS];

fn bit(cell: Cell) -> u64 {
    1 << (cell / 2 % 64)
}

struct Pass<'a> {
    program: &'a Program<'a>,
    now: i32,
    /// The slot of each cell's last write, as a full and as a half register.
    written: [[i32; CELLS]; 2],
    /// What the last branch took along, and the instruction after it.
    last_departure: (Trail, usize),
    /// What branches have brought to the last target, and the slot of that target.
    brought: (Trail, i32),
    /// From this slot on, no half register is recent, and nothing that a branch has brought.
    calm_from: i32,
}

pub fn suspects(program: &Program) -> Vec<usize> {
    let flow = &program.flow;
    let mut pass = Pass {
        program,
        now: 0,
        written: [[LONG_AGO; CELLS]; 2],
        last_departure: ([0; _], 0),
        brought: ([0; _], LONG_AGO),
        calm_from: LONG_AGO,
    };
    let mut trails = FxHashMap::<usize, Trail>::default();
    for edge in flow.edges().iter().filter(|edge| edge.to <= edge.from) {
        trails.insert(edge.to, [u64::MAX; _]);
    }
    let mut edges = flow.edges().iter().peekable();
    let mut suspects = Vec::new();
    for index in 0..program.code.len() {
        if flow.is_target(index) {
            pass.arrive(trails.get(&index).unwrap_or(&[0; _]));
        }
        if let Some(simple) = program.accesses.simple(index)
            && pass.now >= pass.calm_from
        {
            if pass.run_simple(simple) {
                suspects.push(index);
            }
        } else if flow.is_reachable(index) {
            if pass.run(index) {
                suspects.push(index);
            }
            while let Some(edge) = edges.next_if(|edge| edge.from == index) {
                join(trails.entry(edge.to).or_default(), pass.trail(index));
            }
        }
    }
    suspects
}

fn join(trail: &mut Trail, other: Trail) {
    for (bits, more) in trail.iter_mut().zip(other) {
        *bits |= more;
    }
}

impl Pass<'_> {
    /// Returns whether it is a suspect.
    #[inline(always)]
    fn run_simple(&mut self, simple: &Simple) -> bool {
        let full = &mut self.written[0];
        // Both cells of a full register have the same slot.
        let [first, second, third] = simple.reads.map(|cell| full[usize::from(cell)]);
        let latest = first.max(second).max(third - i32::from(simple.late));
        let is_early = self.now - latest <= self.program.profile.distances.alu.into();
        full[usize::from(simple.write)..][..2].fill(self.now);
        self.now += i32::from(simple.slots);
        is_early
    }

    /// Returns whether it is a suspect.
    fn run(&mut self, index: usize) -> bool {
        let program = self.program;
        let unit = program.accesses.unit(index);
        let mut is_suspect =
            program.code[index].repeat > 0 && distance::reads_own_result(program, index);
        for access in program.accesses.of(index) {
            if !is_timed(access) {
                continue;
            } else if !access.writes {
                is_suspect |= self.is_early(unit, access);
            } else if unit == Unit::VectorAlu {
                self.write(access);
            }
        }
        self.now += distance::slots(program, index, Clock::Strict);
        is_suspect
    }

    #[inline(always)]
    fn is_early(&self, unit: Unit, read: &Access) -> bool {
        let after_full = requirement(self.program, unit, read, false).1;
        let after_half = requirement(self.program, unit, read, true).1;
        let mut is_early = false;
        if self.now >= self.calm_from {
            for cell in read.span.cells().step_by(read.span.stride().into()) {
                let slot = self.now + read.slot_at(cell);
                is_early |= slot - self.written[0][usize::from(cell)] <= after_full;
            }
            return is_early;
        }
        let (trail, arrival) = &self.brought;
        for cell in read.span.cells() {
            let slot = self.now + read.slot_at(cell);
            is_early |= slot - self.written[0][usize::from(cell)] <= after_full;
            is_early |= slot - self.written[1][usize::from(cell)] <= after_half;
            let too_recent = after_full.max(after_half) - (slot - arrival);
            let mut slots = trail.iter().take(too_recent.max(0) as usize);
            is_early |= slots.any(|bits| bits & bit(cell) != 0);
        }
        is_early
    }

    #[inline(always)]
    fn write(&mut self, write: &Access) {
        let mut slot = self.now;
        for cell in write.span.cells() {
            slot = self.now + write.slot_at(cell);
            self.written[usize::from(write.span.half)][usize::from(cell)] = slot;
        }
        if write.span.half {
            self.stir(slot + 1);
        }
    }

    /// Something other than a full register of the listing is written just before a slot.
    fn stir(&mut self, slot: i32) {
        let longest = i32::from(self.program.profile.distances.other);
        self.calm_from = self.calm_from.max(slot + longest);
    }

    fn arrive(&mut self, trail: &Trail) {
        self.brought = (self.still_brought(), self.now);
        join(&mut self.brought.0, *trail);
        if self.brought.0 != [0; _] {
            self.stir(self.now);
        }
    }

    /// What branches have brought, as seen from now.
    fn still_brought(&self) -> Trail {
        let (trail, arrival) = self.brought;
        aged(trail, self.now - arrival)
    }

    /// What a branch that has just run takes along.
    fn trail(&mut self, branch: usize) -> Trail {
        let mut trail = self.still_brought();
        let program = self.program;
        let mut age = 0;
        // What comes before the last branch is in the trail of that one.
        let (last_trail, last_branch) = self.last_departure;
        for index in (last_branch..=branch).rev() {
            if !program.flow.is_reachable(index) {
                continue;
            }
            age += distance::slots(program, index, Clock::Strict);
            if program.accesses.unit(index) == Unit::VectorAlu {
                for write in program.accesses.writes(index) {
                    for cell in write.span.cells() {
                        let slots_back = (age - 1 - write.slot_at(cell)).max(0);
                        if let Some(bits) = trail.get_mut(slots_back as usize) {
                            *bits |= bit(cell);
                        }
                    }
                }
            }
            if age >= TRAIL_SLOTS as i32 {
                break;
            }
        }
        join(&mut trail, aged(last_trail, age));
        self.last_departure = (trail, branch + 1);
        trail
    }
}

/// A trail as seen some slots later.
fn aged(trail: Trail, slots: i32) -> Trail {
    std::array::from_fn(|age| {
        age.checked_sub(slots as usize)
            .map_or(0, |then| trail[then])
    })
}

#[test]
fn a_trail_is_as_long_as_any_distance() {
    for profile in crate::ir3::Profile::all() {
        assert!(usize::from(profile.distances.other) <= TRAIL_SLOTS);
    }
}
