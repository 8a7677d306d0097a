//! What must hold of [`Code`] after each pass.

use smallvec::SmallVec;

use super::code::{Code, Exit, Instr, Reg};
use super::schedule::Resource;
use crate::middle::Dominance;

/// The first rule of the SSA form that `code` breaks.
pub fn ssa(code: &Code) -> Result<(), String> {
    let predecessors = code.predecessors();
    let mut dominance = Dominance::default();
    let mut homes = vec![None; code.values];
    for (id, block) in code.blocks.iter().enumerate() {
        dominance.add(
            predecessors[id]
                .iter()
                .copied()
                .filter(|&predecessor| predecessor < id),
        );
        let define =
            |homes: &mut [Option<_>], reg: Reg| match homes[reg.index()].replace((id, reg.half)) {
                Some(_) => Err(format!("%{} is defined twice", reg.number)),
                None => Ok(()),
            };
        let read = |homes: &[Option<_>], reg: Reg| match homes[reg.index()] {
            Some((home, half)) if dominance.covers(home) && half == reg.half => Ok(()),
            _ => Err(format!(
                "b{id} reads %{}, and no definition of that width dominates it",
                reg.number
            )),
        };
        for &reg in &block.parameters {
            define(&mut homes, reg)?;
        }
        for (place, instr) in block.body.iter().enumerate() {
            for part in &instr.uses {
                read(&homes, part.reg)?;
            }
            for part in &instr.defs {
                define(&mut homes, part.reg)?;
            }
            if instr.is_entry() != (id == 0 && place == 0) {
                return Err("the entry is not the first instruction".into());
            }
        }
        for &reg in block.exit.args().iter().flatten() {
            read(&homes, reg)?;
        }
        if let Exit::Jump { target, args } = &block.exit {
            let widths_agree = code
                .passed(id)
                .all(|(parameter, arg)| parameter.half == arg.half);
            if !widths_agree || args.len() != code.blocks[*target].parameters.len() {
                return Err(format!("the arguments of b{id} do not fit its target"));
            }
        }
    }
    Ok(())
}

/// Checks that a block's new order does what its old one did.
pub struct Reordering {
    /// By resource: the place of its last write in the old order, plus one.
    last_writes: Vec<u32>,
}

impl Reordering {
    pub fn new(code: &Code) -> Self {
        Self {
            last_writes: vec![0; Resource::count(code)],
        }
    }

    /// Each access to a resource, a write too, must meet the same last write in both orders.
    pub fn check(&mut self, code: &Code, body: &[Instr], order: &[usize]) -> Result<(), String> {
        let before = self.writes_met(code, body, 0..body.len());
        let after = self.writes_met(code, body, order.iter().copied());
        match before
            .iter()
            .zip(&after)
            .position(|(before, after)| before != after)
        {
            Some(place) => Err(format!(
                "`{}` has passed something that it depends on",
                code.describe(&body[place])
            )),
            None => Ok(()),
        }
    }

    fn writes_met(
        &mut self,
        code: &Code,
        body: &[Instr],
        order: impl Iterator<Item = usize>,
    ) -> Vec<SmallVec<[u32; 8]>> {
        let mut met = vec![SmallVec::new(); body.len()];
        let mut written = Vec::new();
        for place in order {
            Resource::each(code, &body[place], |Resource(resource), writes| {
                met[place].push(self.last_writes[resource]);
                if writes {
                    self.last_writes[resource] = place as u32 + 1;
                    written.push(resource);
                }
            });
        }
        for resource in written {
            self.last_writes[resource] = 0;
        }
        met
    }
}
