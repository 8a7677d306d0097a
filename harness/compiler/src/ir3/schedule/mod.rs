//! The two schedulers. Both run the same list scheduler on each block, under different policies.
//!
//! Before allocation, it hides latency for as long as that keeps the live values within a budget.
//! After allocation it is bound by the registers instead, and knows more: the copies and spills,
//! the waits that reusing a register brings, and what the block before has left in flight.

mod graph;
mod list;

use shadersim::ir3::Profile;

use self::graph::Graphs;
pub use self::graph::Resource;
use self::list::{Costs, Indifferent, Policy};
use super::code::{BlockId, Code, Instr};
use super::liveness::Liveness;
use super::scoreboard::Scoreboard;
use super::validate::Reordering;

const BALANCED: Costs = Costs { nop: 4, flag: 1 };
/// Puts a flag off for as long as anything else can go, so that one wait serves more results.
const FEW_FLAGS: Costs = Costs { nop: 4, flag: 10 };

/// Schedules SSA code within `budget` half registers, or within what its present order needs if
/// that is more. Like [`after_allocation`], it returns the verdict of the validator.
pub fn before_allocation(code: &mut Code, profile: &Profile, budget: usize) -> Result<(), String> {
    let liveness = Liveness::of(code);
    let mut pressure = Pressure {
        budget: budget.max(liveness.peak()),
        live: 0,
        uses_left: vec![0; code.values],
    };
    let mut graphs = Graphs::new(code, profile);
    let mut check = Reordering::new(code);
    let mut verdict = Ok(());
    for id in 0..code.blocks.len() {
        let body = &code.blocks[id].body;
        pressure.enter(code, &liveness, id);
        let order = list::order(
            body,
            &graphs.build(code, body),
            &[],
            profile,
            BALANCED,
            &mut pressure,
        );
        for reg in liveness.live_out(code, id) {
            pressure.uses_left[reg.index()] = 0;
        }
        verdict = verdict.and(check.check(code, body, &order));
        reorder(&mut code.blocks[id].body, &order);
    }
    verdict
}

/// Schedules allocated code. Each block takes the best of its present order and two new ones.
pub fn after_allocation(code: &mut Code, profile: &Profile) -> Result<(), String> {
    let mut graphs = Graphs::new(code, profile);
    let mut check = Reordering::new(code);
    let mut verdict = Ok(());
    let mut entries = vec![Scoreboard::default(); code.blocks.len()];
    for id in 0..code.blocks.len() {
        let block = &code.blocks[id];
        let entry = std::mem::take(&mut entries[id]);
        let body = &block.body;
        let nodes = graphs.build(code, &block.body);
        let (mut least, mut exit) = entry.rehearse(profile, body.iter(), &block.exit);
        let mut best = None;
        let inherited = Vec::from_iter(body.iter().map(|instr| entry.needs(profile, instr)));
        let mut tried = Vec::from_iter(0..body.len());
        for costs in [BALANCED, FEW_FLAGS] {
            if least == 0 {
                break;
            }
            let order = list::order(body, &nodes, &inherited, profile, costs, &mut Indifferent);
            if order == tried {
                continue;
            }
            tried.clone_from(&order);
            let (cost, left) = entry.rehearse(
                profile,
                order.iter().map(|&place| &body[place]),
                &block.exit,
            );
            if cost < least {
                least = cost;
                exit = left;
                best = Some(order);
            }
        }
        for next in block.exit.successors().filter(|&next| next > id) {
            entries[next].merge(&exit);
        }
        if let Some(order) = best {
            verdict = verdict.and(check.check(code, body, &order));
            reorder(&mut code.blocks[id].body, &order);
        }
    }
    verdict
}

fn reorder(body: &mut Vec<Instr>, order: &[usize]) {
    let mut old: Vec<_> = body.drain(..).map(Some).collect();
    body.extend(order.iter().filter_map(|&place| old[place].take()));
}

/// Counts the live half registers.
struct Pressure {
    budget: usize,
    live: usize,
    /// By value, within the current block. Being needed after it counts as a use that never comes.
    uses_left: Vec<u32>,
}

impl Pressure {
    fn enter(&mut self, code: &Code, liveness: &Liveness, id: BlockId) {
        let block = &code.blocks[id];
        let uses = block
            .body
            .iter()
            .flat_map(|instr| &instr.uses)
            .map(|part| part.reg);
        for reg in uses.chain(liveness.live_out(code, id)) {
            self.uses_left[reg.index()] += 1;
        }
        let inherited = liveness.live_in[id].iter().chain(&block.parameters);
        self.live = inherited
            .filter(|reg| self.uses_left[reg.index()] > 0)
            .map(|reg| reg.width())
            .sum();
    }
}

impl Policy for Pressure {
    fn admits(&self, instr: &Instr) -> bool {
        let made: usize = instr.defs.iter().map(|part| part.reg.width()).sum();
        let last_uses = instr
            .uses
            .iter()
            .filter(|part| self.uses_left[part.reg.index()] == 1);
        self.live + made <= self.budget || made <= last_uses.map(|part| part.reg.width()).sum()
    }

    fn note_placed(&mut self, instr: &Instr) {
        for part in &instr.uses {
            self.uses_left[part.reg.index()] -= 1;
            if self.uses_left[part.reg.index()] == 0 {
                self.live -= part.reg.width();
            }
        }
        let used = instr
            .defs
            .iter()
            .filter(|part| self.uses_left[part.reg.index()] > 0);
        self.live += used.map(|part| part.reg.width()).sum::<usize>();
    }
}
