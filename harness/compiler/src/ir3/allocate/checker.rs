//! Proves an allocation, by running the allocated code on symbols.
//!
//! Each half register holds a symbol: one half of one SSA value, or nothing. The proof is by
//! induction over the blocks. A block is entered with each value that it inherits, and each
//! parameter, in its register, and with nothing else known. Then
//!
//! - each instruction must find the values that it used before allocation, with the parts of an
//!   operand in a row;
//! - the moves at the block's end only carry symbols about;
//! - each successor must get what it is entered with, a parameter's register holding the argument.
//!
//! The allocator's own liveness is used as the invariant, and is not trusted: a value that it has
//! missed is not known, and the first block inherits nothing. The proof does not cover spill slots,
//! which are settled before allocation.

use super::COMPONENTS;
use crate::ir3::code::{BlockId, Code, Instr, Reg};
use crate::ir3::scoreboard::REGISTER_CELLS;

/// Checks that `allocated` does what `ssa` does. `numbers` and `live_in` are the claims to prove it
/// by.
pub fn check(
    ssa: &Code,
    allocated: &Code,
    numbers: &[u32],
    live_in: &[Vec<Reg>],
) -> Result<(), String> {
    if let Some(reg) = live_in[0].first() {
        return Err(format!("%{} is live before the entry", reg.number));
    }
    let mut file = File {
        cells: [None; REGISTER_CELLS],
        block: 0,
        numbers,
    };
    for (id, (before, after)) in ssa.blocks.iter().zip(&allocated.blocks).enumerate() {
        file.block = id;
        for &value in live_in[id].iter().chain(&before.parameters) {
            file.write(file.home(value), value);
        }
        let (kept, moves) = after.body.split_at(before.body.len());
        for (old, new) in before.body.iter().zip(kept) {
            file.run(old, new)
                .map_err(|why| format!("`{}` {why}", ssa.describe(old)))?;
        }
        for instr in moves {
            file.carry(instr);
        }
        let inherited = before
            .exit
            .successors()
            .flat_map(|successor| &live_in[successor])
            .map(|&value| (value, value));
        for (expected, value) in inherited.chain(ssa.passed(id)) {
            file.read(file.home(expected), value)
                .map_err(|why| format!("what follows b{id} {why}"))?;
        }
    }
    Ok(())
}

struct File<'a> {
    /// The block in which each was written, the value, and which half of it.
    cells: [Option<Content>; REGISTER_CELLS],
    block: BlockId,
    numbers: &'a [u32],
}

impl File<'_> {
    fn home(&self, value: Reg) -> Reg {
        Reg {
            number: self.numbers[value.index()],
            ..value
        }
    }

    fn write(&mut self, register: Reg, value: Reg) {
        for (half, cell) in register.cells().enumerate() {
            self.cells[cell] = Some(Content {
                block: self.block,
                value,
                half,
            });
        }
    }

    fn read(&self, register: Reg, value: Reg) -> Result<(), String> {
        let holds = |(half, cell): (usize, usize)| {
            self.cells[cell]
                == Some(Content {
                    block: self.block,
                    value,
                    half,
                })
        };
        if register.half == value.half && register.cells().enumerate().all(holds) {
            Ok(())
        } else {
            Err(format!(
                "does not find %{} in component {}",
                value.number, register.number
            ))
        }
    }

    fn run(&mut self, old: &Instr, new: &Instr) -> Result<(), String> {
        for part in new.parts() {
            let first = part
                .reg
                .number
                .checked_sub(part.component.into())
                .filter(|_| part.reg.number < COMPONENTS);
            let mut others = new.parts().filter(|other| other.operand == part.operand);
            if !others.all(|other| {
                first.is_some_and(|first| other.reg.number == first + u32::from(other.component))
            }) {
                return Err("has an operand whose registers are not in a row".into());
            }
        }
        for (value, register) in old.uses.iter().zip(&new.uses) {
            self.read(register.reg, value.reg)?;
        }
        for (value, register) in old.defs.iter().zip(&new.defs) {
            self.write(register.reg, value.reg);
        }
        Ok(())
    }

    /// A `mov` or a `swz`.
    fn carry(&mut self, instr: &Instr) {
        let pairs = instr
            .defs
            .iter()
            .zip(&instr.uses)
            .flat_map(|(to, from)| to.reg.cells().zip(from.reg.cells()));
        let carried: Vec<_> = pairs.map(|(to, from)| (to, self.cells[from])).collect();
        for (to, symbol) in carried {
            self.cells[to] = symbol;
        }
    }
}

/// What a cell holds: one half of a value, as of one block.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Content {
    block: BlockId,
    value: Reg,
    half: usize,
}
