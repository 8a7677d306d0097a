//! The legalizer: gives each instruction the flags and nops that it needs on every path that a wave
//! can take.
//!
//! A wave can take more paths than one lane can. When it branches forward past a point where other
//! lanes are parked, it goes on at that point. So what is in flight at a branch reaches every join
//! up to the branch's target.

use std::collections::BTreeMap;

use shadersim::ir3::{Flags, Instruction, Opcode, Profile};

use super::layout::Line;
use super::scoreboard::{self, Needs, Scoreboard};
use crate::plant::ir3 as bug;

/// The most idle slots that category 2 and 3 instructions can hold.
const MAX_FOLDED_NOPS: u8 = 3;

pub fn legalize(lines: &[Line], profile: &Profile) -> Vec<Instruction> {
    let mut arrivals = vec![Arrivals::default(); lines.len()];
    for (index, target) in lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, line.target?)))
    {
        arrivals[target].is_target = true;
        arrivals[target].is_join |= target > index;
    }
    let mut loops = BTreeMap::new();
    loop {
        if let Some(needs) = sweep(lines, &arrivals, &mut loops, profile) {
            return emit(lines, &arrivals, &needs);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Arrivals {
    is_target: bool,
    /// Whether lanes may be parked here.
    is_join: bool,
}

/// What each line needs, unless a loop turns out to carry more back to its header than `loops` had
/// for it.
fn sweep(
    lines: &[Line],
    arrivals: &[Arrivals],
    loops: &mut BTreeMap<usize, Scoreboard>,
    profile: &Profile,
) -> Option<Vec<Needs>> {
    let mut board = Scoreboard::default();
    let mut is_settled = true;
    let mut under_way: BTreeMap<usize, Scoreboard> = BTreeMap::new();
    let mut all_needs = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        if arrivals[index].is_join {
            for branch in under_way.values() {
                board.merge(branch);
            }
            under_way.remove(&index);
        }
        if let Some(latch) = loops.get(&index).filter(|_| arrivals[index].is_target) {
            board.merge(latch);
        }
        let mut needs = board.needs(profile, &line.instr);
        if needs.flags.contains(Flags::SS) && !scoreboard::has_ss_bit(&line.instr) {
            needs.nops = needs.nops.max(1);
        }
        board.issue(profile, &line.instr, needs);
        all_needs.push(needs);
        match line.target {
            Some(_) if line.is_kill_exit => {}
            Some(target) if target > index => {
                _ = under_way.entry(target).or_default().merge(&board);
            }
            Some(header) => is_settled &= !loops.entry(header).or_default().merge(&board),
            None => {}
        }
        if matches!(line.instr.machine.opcode, Opcode::Jump | Opcode::End) {
            board = Scoreboard::default();
        }
    }
    is_settled.then_some(all_needs)
}

fn emit(lines: &[Line], arrivals: &[Arrivals], needs: &[Needs]) -> Vec<Instruction> {
    let mut code = Vec::<Instruction>::new();
    let mut starts = Vec::new();
    let mut branches = Vec::new();
    for (
        (line, arrivals),
        &Needs {
            mut flags,
            mut nops,
        },
    ) in lines.iter().zip(arrivals).zip(needs)
    {
        let start = code.len();
        starts.push(start);
        let carried = if scoreboard::has_ss_bit(&line.instr) {
            Flags::empty()
        } else {
            flags & Flags::SS
        };
        let comes_from_above = !arrivals.is_target || bug::NOPS_STAY_ABOVE_A_JOIN.is_planted();
        let holds_nops =
            |last: &&mut Instruction| matches!(last.opcode.category(), 2 | 3) && comes_from_above;
        if let Some(last) = code.last_mut().filter(holds_nops) {
            last.nops = (nops - u8::from(!carried.is_empty())).min(MAX_FOLDED_NOPS);
            nops -= last.nops;
        }
        if nops > 0 {
            code.push(Instruction {
                repeat: nops - 1,
                ..Instruction::new(Opcode::Nop).with(carried)
            });
            flags -= carried;
        }
        branches.extend(line.target.map(|target| (code.len(), target)));
        let machine = line.instr.resolve(|part| part.reg.number as u8);
        code.push(machine.with(flags));
        if machine.opcode == Opcode::Samgp0 {
            let rest = [
                (Opcode::Samgp1, Flags::empty()),
                (Opcode::Samgp2, Flags::SY),
                (Opcode::Samgp3, Flags::SY),
            ];
            code.extend(rest.map(|(opcode, flags)| Instruction {
                opcode,
                ..machine.with(flags)
            }));
        }
        if arrivals.is_join {
            code[start].flags |= Flags::JP;
        }
    }
    for (branch, target) in branches {
        code[branch].offset = starts[target] as i32 - branch as i32;
    }
    code
}
