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

    /// What an instruction would need if it were the block's first.
    fn inherited(&self, _: &Instr) -> Needs {
        Needs::default()
    }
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
        let short = demands.short == self.short.round
            || !long && demands.either == (self.short.round, self.long.round);
        (demands.first_slot.saturating_sub(self.slot), short, long)
    }

    fn wait(&self, short: bool, long: bool) -> u32 {
        let done_at = |waits: bool, class: Class| if waits { class.done_at } else { 0 };
        done_at(short, self.short)
            .max(done_at(long, self.long))
            .saturating_sub(self.cycle)
    }

    fn cost(&self, demands: &Demands, instr: &Instr, costs: Costs) -> u32 {
        let (nops, short, long) = self.needs(demands);
        let nops = nops.max((short && !scoreboard::has_ss_bit(instr)).into());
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

/// The places in `body` in their new order. The entry stays first, and what stops the shader last.
pub fn order(
    body: &[Instr],
    nodes: &[Node],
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
    let inherited =
        body.iter()
            .map(|instr| policy.inherited(instr))
            .map(|Needs { nops, flags }| Demands {
                first_slot: nops.into(),
                short: flags.contains(Flags::SS).into(),
                long: flags.contains(Flags::SY).into(),
                either: (0, 0),
            });
    let mut demands: Vec<Demands> = inherited.collect();
    let mut unplaced: Vec<u32> = nodes.iter().map(|node| node.predecessors).collect();
    let mut order = Vec::with_capacity(body.len());
    let mut window = Vec::new();
    let mut unseen = 0..body.len();
    while order.len() < body.len() {
        window.extend(unseen.by_ref().take(WINDOW - window.len()));
        let may_go = |position: usize, place: usize| {
            let is_last = || matches!(body[place].machine.opcode, Opcode::End | Opcode::Shpe);
            position == 0 || unplaced[place] == 0 && !is_last() && policy.admits(&body[place])
        };
        let candidates = window
            .iter()
            .copied()
            .enumerate()
            .filter(|&(position, place)| may_go(position, place));
        let rank = |place: usize| {
            let instr = &body[place];
            (
                !instr.is_entry(),
                clock.cost(&demands[place], instr, costs),
                u32::MAX - nodes[place].height,
            )
        };
        let position = candidates
            .min_by_key(|&(_, place)| rank(place))
            .map_or(0, |(position, _)| position);
        let place = window.remove(position);
        clock.issue(&demands[place], &body[place], profile);
        policy.note_placed(&body[place]);
        for &(successor, gap) in &nodes[place].successors {
            unplaced[successor] -= 1;
            clock.demand(&mut demands[successor], gap);
        }
        order.push(place);
    }
    order
}
