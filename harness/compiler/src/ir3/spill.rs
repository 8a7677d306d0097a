//! Spilling: brings the live values under a limit by keeping some of them in private memory.
//!
//! A sweep over the gaps evicts, wherever the limit is passed, the live value that frees the most
//! gaps for each of its uses. Such a value is stored once, after its definition, and loaded before
//! each use. A constant is made again instead. A parameter gets its arguments through a second
//! slot, since its own may still be needed on that edge.

use std::collections::BinaryHeap;

use shadersim::ir3::{Instruction, Kind, Opcode, Operand};

use super::MAX_OFFSET;
use super::code::{BlockId, Code, Exit, Instr, Reg};
use super::liveness::Liveness;
use crate::plant::ir3 as bug;

/// Spills one shader, to a lower limit each time if need be.
#[derive(Default)]
pub struct Spiller {
    /// The value that holds the address of the first slot, and that address.
    base: Option<(Reg, u32)>,
    /// By value: whether it is already as short as spilling can make it.
    is_settled: Vec<bool>,
}

/// Where a spilled value is kept.
#[derive(Clone)]
enum Home {
    /// An offset from the base.
    Slot(u32),
    Remade(Box<Instr>),
}

/// The slot in which the argument of a parameter arrives.
fn arrival(slot: u32) -> u32 {
    if bug::PARAMETER_HAS_ONE_SLOT.is_planted() {
        slot
    } else {
        slot + 4
    }
}

impl Spiller {
    /// Spills until at most `limit` half registers are live, or nothing more can go. Returns
    /// whether it did anything.
    pub fn spill(&mut self, code: &mut Code, limit: usize) -> bool {
        let mut changed = false;
        loop {
            self.is_settled.resize(code.values, false);
            let victims = self.choose(code, limit);
            if victims.is_empty() {
                return changed;
            }
            self.evict(code, &victims);
            changed = true;
        }
    }

    fn choose(&self, code: &Code, limit: usize) -> Vec<Reg> {
        let liveness = Liveness::of(code);
        if liveness.peak() <= limit {
            return Vec::new();
        }
        let mut changes = liveness.pressure_changes();
        let mut uses = vec![1; code.values];
        for part in code.instrs().flat_map(|instr| &instr.uses) {
            uses[part.reg.index()] += 1;
        }
        let mut starts = vec![Vec::new(); liveness.gaps];
        for &reg in liveness
            .values
            .iter()
            .filter(|reg| !self.is_settled[reg.index()])
        {
            let spans = &liveness.spans[reg.index()];
            let gain = 8 * spans.iter().map(|span| span.len()).sum::<usize>() / uses[reg.index()];
            for span in spans {
                starts[span.start as usize].push((gain, reg, span.end as usize));
            }
        }
        let mut victims = Vec::new();
        let mut is_victim = vec![false; code.values];
        let mut live = BinaryHeap::new();
        let mut pressure = 0;
        for (gap, [before, after]) in neighbours(code).enumerate() {
            pressure += changes[gap];
            live.extend(starts[gap].drain(..));
            let mut needed_here = Vec::new();
            while pressure > limit as i32 {
                let Some(candidate @ (_, reg, end)) = live.pop() else {
                    break;
                };
                let parts = before
                    .iter()
                    .flat_map(|instr| &instr.defs)
                    .chain(after.iter().flat_map(|instr| &instr.uses));
                if end <= gap || is_victim[reg.index()] {
                    continue;
                } else if parts.map(|part| part.reg).any(|needed| needed == reg) {
                    needed_here.push(candidate);
                    continue;
                }
                victims.push(reg);
                is_victim[reg.index()] = true;
                pressure -= reg.width() as i32;
                for span in liveness.spans[reg.index()]
                    .iter()
                    .filter(|span| span.end as usize > gap)
                {
                    changes[span.start as usize] -= reg.width() as i32;
                    changes[span.end as usize] += reg.width() as i32;
                }
            }
            live.extend(needed_here);
        }
        victims
    }

    fn evict(&mut self, code: &mut Code, victims: &[Reg]) {
        let (base, base_address) = *self.base.get_or_insert_with(|| {
            let base = code.fresh(false);
            let address = if bug::SLOTS_OVERLAY_ARRAYS.is_planted() {
                0
            } else {
                code.private_bytes
            };
            code.blocks[0]
                .body
                .insert(1, Instr::fill(base, Operand::immediate(address)));
            (base, code.private_bytes)
        });
        let first_new = self.is_settled.len();
        let homes = find_homes(code, victims, base_address);
        let mut rewriter = Rewriter {
            code,
            homes,
            base,
            base_address,
            body: Vec::new(),
        };
        for id in 0..rewriter.code.blocks.len() {
            rewriter.block(id);
        }
        let Rewriter { homes, .. } = rewriter;
        for block in &mut code.blocks {
            block.parameters.retain(|reg| homes[reg.index()].is_none());
        }
        code.remove_dead_code();
        self.is_settled.resize(code.values, false);
        self.is_settled[first_new..].fill(true);
        for reg in victims {
            self.is_settled[reg.index()] = true;
        }
        // With only constants to remake, nothing has used the base, and it is gone.
        self.base.take_if(|_| code.private_bytes == base_address);
    }
}

/// The instructions on either side of each gap.
fn neighbours(code: &Code) -> impl Iterator<Item = [Option<&Instr>; 2]> {
    code.blocks.iter().flat_map(|block| {
        (0..=block.body.len()).map(|gap| [block.body.get(gap.wrapping_sub(1)), block.body.get(gap)])
    })
}

fn find_homes(code: &mut Code, victims: &[Reg], base_address: u32) -> Vec<Option<Home>> {
    let mut definitions = vec![None; code.values];
    let mut homes = vec![None; code.values];
    for instr in code.blocks.iter().flat_map(|block| &block.body) {
        for part in &instr.defs {
            definitions[part.reg.index()] = Some(instr);
        }
    }
    let is_constant = |instr: &Instr| {
        instr.machine.opcode == Opcode::Mov
            && matches!(
                instr.machine.srcs[0].kind,
                Kind::Const(_) | Kind::Immediate(_)
            )
            || instr.is_relative() && bug::INDEXED_CONST_IS_REMADE.is_planted()
    };
    for reg in victims {
        homes[reg.index()] = Some(match definitions[reg.index()] {
            Some(instr) if is_constant(instr) => Home::Remade(Box::new(instr.clone())),
            definition => {
                let slot = code.private_bytes - base_address;
                code.private_bytes += if definition.is_some() { 4 } else { 8 };
                Home::Slot(slot)
            }
        });
    }
    homes
}

struct Rewriter<'a> {
    code: &'a mut Code,
    homes: Vec<Option<Home>>,
    base: Reg,
    base_address: u32,
    /// The new instructions of the current block.
    body: Vec<Instr>,
}

impl Rewriter<'_> {
    fn slot(&self, reg: Reg) -> Option<u32> {
        if let Some(Some(Home::Slot(slot))) = self.homes.get(reg.index()) {
            Some(*slot)
        } else {
            None
        }
    }

    fn block(&mut self, id: BlockId) {
        for parameter in self.code.blocks[id].parameters.clone() {
            if let Some(slot) = self.slot(parameter) {
                let arrived = self.load(arrival(slot), parameter.half);
                self.store(slot, arrived);
            }
        }
        let mut unstored = Vec::new();
        for mut instr in std::mem::take(&mut self.code.blocks[id].body) {
            for used in 0..instr.uses.len() {
                let old = instr.uses[used].reg;
                let new = self.restore(old);
                for part in instr.uses.iter_mut().filter(|part| part.reg == old) {
                    part.reg = new;
                }
            }
            unstored.extend(
                instr
                    .defs
                    .iter()
                    .filter_map(|part| Some((self.slot(part.reg)?, part.reg))),
            );
            let is_entry = instr.is_entry();
            self.body.push(instr);
            // The inputs must wait for the next instruction, which makes the base.
            if !is_entry {
                for (slot, reg) in unstored.drain(..) {
                    self.store(slot, reg);
                }
            }
        }
        if let Exit::Jump { target, args } = self.code.blocks[id].exit.clone() {
            self.code.blocks[id].exit = Exit::Jump {
                target,
                args: self.pass(target, &args),
            };
        }
        self.code.blocks[id].body = std::mem::take(&mut self.body);
    }

    /// Stores the arguments of spilled parameters, and returns the others.
    fn pass(&mut self, target: BlockId, args: &[Option<Reg>]) -> Vec<Option<Reg>> {
        let slots: Vec<_> = self.code.blocks[target]
            .parameters
            .iter()
            .map(|&reg| self.slot(reg))
            .collect();
        for (slot, arg) in slots
            .iter()
            .zip(args)
            .filter_map(|(&slot, &arg)| slot.zip(arg))
        {
            let arg = self.restore(arg);
            self.store(arrival(slot), arg);
        }
        let kept = slots.iter().zip(args).filter(|(slot, _)| slot.is_none());
        kept.map(|(_, arg)| arg.map(|arg| self.restore(arg)))
            .collect()
    }

    /// A value that holds what `reg` does, here.
    fn restore(&mut self, reg: Reg) -> Reg {
        match self.homes.get(reg.index()).cloned().flatten() {
            None => reg,
            Some(Home::Slot(slot)) => self.load(slot, reg.half),
            Some(Home::Remade(mut instr)) => {
                let copy = self.code.fresh(reg.half);
                instr.defs[0].reg = copy;
                self.body.push(*instr);
                copy
            }
        }
    }

    fn load(&mut self, slot: u32, half: bool) -> Reg {
        let reg = self.code.fresh(half);
        let instr = self.access(Opcode::Ldp, slot, reg).writing(reg);
        self.body.push(instr);
        reg
    }

    fn store(&mut self, slot: u32, reg: Reg) {
        let instr = self.access(Opcode::Stp, slot, reg).reading(1, [reg]);
        self.body.push(instr);
    }

    fn access(&mut self, opcode: Opcode, slot: u32, like: Reg) -> Instr {
        let (address, offset) = if slot <= MAX_OFFSET {
            (self.base, slot.cast_signed())
        } else {
            let address = self.code.fresh(false);
            self.body.push(Instr::fill(
                address,
                Operand::immediate(self.base_address + slot),
            ));
            (address, 0)
        };
        Instr::new(Instruction {
            count: 1,
            ty: like.bits(),
            offset,
            ..Instruction::new(opcode)
        })
        .reading(0, [address])
    }
}
