//! A list scheduler for one block.
//!
//! It looks at a window of the oldest instructions that have not been placed, which keeps its time
//! linear. Of those that are ready, it takes the one that would stall least, and among those the
//! one on the longest path.

use shadersim::ir3::{Flags, Opcode, Profile};

use super::graph::{Gap, Node};
use crate::ir3::code::{Instr, Unit};
use crate::ir3::scoreboard::{self, Needs};

const WINDOW: usize = 64;

/// What a nop and a flag count for, in cycles of waiting. Other waves can run during a wait, and
/// not during a nop.
#[derive(Clone, Copy)]
pub struct Costs {
    pub nop: u32,
    pub flag: u32,
}

/// A say in what is placed next.
pub trait Policy {
    /// Whether an instruction may go ahead of older ones.
    fn admits(&self, _: &Instr) -> bool {
        true
    }

    fn note_placed(&mut self, _: &Instr) {}
}

/// The work that one flag waits for. A *round* lasts from one such flag to the next.
#[derive(Clone, Copy)]
struct Class {
    round: u32,
    done_at: u32,
}

/// What an instruction's predecessors ask of it.
#[derive(Clone, Copy, Default)]
struct Demands {
    first_slot: u32,
    /// It needs the flag if that class is still in this round.
    short: u32,
    long: u32,
    /// It needs one of them if both are.
    either: (u32, u32),
}

struct Clock {
    /// A wait takes cycles and no slots.
    slot: u32,
    cycle: u32,
    short: Class,
    long: Class,
}

impl Clock {
    /// The nops before an instruction, and whether it has `(ss)` and `(sy)`.
    fn needs(&self, demands: &Demands) -> (u32, bool, bool) {
        let long = demands.long == self.long.round;
        let is_either =
            (demands.either.0 == self.short.round) & (demands.either.1 == self.long.round);
        let short = (demands.short == self.short.round) | !long & is_either;
        (demands.first_slot.saturating_sub(self.slot), short, long)
    }

    fn wait(&self, short: bool, long: bool) -> u32 {
        let done_at = |waits: bool, class: Class| if waits { class.done_at } else { 0 };
        done_at(short, self.short)
            .max(done_at(long, self.long))
            .saturating_sub(self.cycle)
    }

    fn cost(&self, candidate: &Candidate, costs: Costs) -> u32 {
        let (nops, short, long) = self.needs(&candidate.demands);
        let nops = nops.max((short & !candidate.has_ss_bit).into());
        costs.nop * nops
            + costs.flag * (u32::from(short) + u32::from(long))
            + self.wait(short, long)
    }

    fn issue(&mut self, demands: &Demands, instr: &Instr, profile: &Profile) {
        let (nops, short, long) = self.needs(demands);
        self.cycle += self.wait(short, long) + nops + 1;
        self.slot += nops + scoreboard::slots(instr);
        self.short.round += u32::from(short);
        self.long.round += u32::from(long);
        let class = match instr.unit() {
            Unit::Short => &mut self.short,
            Unit::Long => &mut self.long,
            Unit::Alu | Unit::Flow => return,
        };
        class.done_at = class
            .done_at
            .max(self.cycle + scoreboard::latency(profile, instr));
    }

    fn demand(&self, demands: &mut Demands, gap: Gap) {
        match gap {
            Gap::Slots(slots) => {
                demands.first_slot = demands.first_slot.max(self.slot + u32::from(slots));
            }
            Gap::ShortWait => demands.short = self.short.round,
            Gap::LongWait => demands.long = self.long.round,
            Gap::AnyWait => demands.either = (self.short.round, self.long.round),
        }
    }
}

/// Takes no part.
pub struct Indifferent;

impl Policy for Indifferent {}

/// What the choice of the next instruction looks at, for one that is ready.
struct Candidate {
    place: usize,
    demands: Demands,
    height: u32,
    has_ss_bit: bool,
    is_entry: bool,
    is_last: bool,
}

/// The places in `body` in their new order. The entry stays first, and what stops the shader last.
/// `inherited`, unless it is empty, is what each instruction would need if it were the first.
pub fn order(
    body: &[Instr],
    nodes: &[Node],
    inherited: &[Needs],
    profile: &Profile,
    costs: Costs,
    policy: &mut impl Policy,
) -> Vec<usize> {
    let idle = Class {
        round: 1,
        done_at: 0,
    };
    let mut clock = Clock {
        slot: 0,
        cycle: 0,
        short: idle,
        long: idle,
    };
    let mut demands = vec![Demands::default(); body.len()];
    for (demands, needs) in demands.iter_mut().zip(inherited) {
        demands.first_slot = needs.nops.into();
        demands.short = needs.flags.contains(Flags::SS).into();
        demands.long = needs.flags.contains(Flags::SY).into();
    }
    let candidate = |place: usize, demands: Demands| Candidate {
        place,
        demands,
        height: nodes[place].height,
        has_ss_bit: scoreboard::has_ss_bit(&body[place]),
        is_entry: body[place].is_entry(),
        is_last: matches!(body[place].machine.opcode, Opcode::End | Opcode::Shpe),
    };
    let mut unplaced: Vec<u32> = nodes.iter().map(|node| node.predecessors).collect();
    let mut is_placed = vec![false; body.len()];
    let mut order = Vec::with_capacity(body.len());
    // Those in the window whose predecessors have all been placed. The oldest is always one.
    let mut ready = Vec::with_capacity(WINDOW);
    let mut oldest = 0;
    let mut seen = 0;
    while order.len() < body.len() {
        while seen < body.len().min(order.len() + WINDOW) {
            if unplaced[seen] == 0 {
                ready.push(candidate(seen, demands[seen]));
            }
            seen += 1;
        }
        while is_placed[oldest] {
            oldest += 1;
        }
        let mut best = (u128::MAX, 0);
        for (position, it) in ready.iter().enumerate() {
            let rank = u128::from(!it.is_entry) << 96
                | u128::from(clock.cost(it, costs)) << 64
                | u128::from(u32::MAX - it.height) << 32
                | it.place as u128;
            if rank < best.0
                && (it.place == oldest || !it.is_last && policy.admits(&body[it.place]))
            {
                best = (rank, position);
            }
        }
        let place = ready.swap_remove(best.1).place;
        clock.issue(&demands[place], &body[place], profile);
        policy.note_placed(&body[place]);
        for &(successor, gap) in &nodes[place].successors {
            unplaced[successor] -= 1;
            clock.demand(&mut demands[successor], gap);
            if unplaced[successor] == 0 && successor < seen {
                ready.push(candidate(successor, demands[successor]));
            }
        }
        is_placed[place] = true;
        order.push(place);
    }
    order
}
