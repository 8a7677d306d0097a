//! Leaves SSA: renames each value to its register, and turns the arguments of each jump into moves.
//!
//! The arguments are passed all at once. A move goes as soon as nothing still reads its
//! destination. What is then left are cycles, which `swz` breaks with no spare register.

use std::ops::Range;

use shadersim::ir3::{Instruction, Opcode};

use crate::ir3::code::{Block, Code, Exit, Instr, Part, Reg};
use crate::plant::ir3 as bug;

/// The same code on registers. `numbers` has the register of each value.
pub fn rename(code: &Code, numbers: &[u32]) -> Code {
    let register = |reg: Reg| Reg {
        number: numbers[reg.index()],
        ..reg
    };
    let blocks = code.blocks.iter().enumerate().map(|(id, block)| {
        let mut body = block.body.clone();
        for part in body.iter_mut().flat_map(Instr::parts_mut) {
            part.reg = register(part.reg);
        }
        copy_at_once(
            code.passed(id)
                .map(|(to, from)| (register(to), register(from)))
                .collect(),
            &mut body,
        );
        let exit = match block.exit {
            Exit::Jump { target, .. } => Exit::Jump {
                target,
                args: Vec::new(),
            },
            ref exit => exit.clone(),
        };
        Block {
            parameters: Vec::new(),
            body,
            exit,
        }
    });
    Code {
        blocks: blocks.collect(),
        values: 0,
        is_allocated: true,
        private_bytes: code.private_bytes,
    }
}

fn overlap(a: Reg, b: Reg) -> bool {
    let a: Range<usize> = a.cells();
    let b: Range<usize> = b.cells();
    a.start < b.end && b.start < a.end
}

/// Appends instructions that give each first register what the second holds now.
fn copy_at_once(mut copies: Vec<(Reg, Reg)>, body: &mut Vec<Instr>) {
    loop {
        copies.retain(|(to, from)| to != from);
        let is_free = |&(to, _): &(Reg, Reg)| !copies.iter().any(|&(_, from)| overlap(to, from));
        if let Some(place) = copies.iter().position(is_free) {
            let (to, from) = copies.remove(place);
            body.push(Instr::copy(to, from));
        } else if let Some(&(to, from)) = copies
            .iter()
            .find(|&&(to, from)| can_swap(to, from, &copies))
        {
            body.push(if bug::CYCLE_IS_NOT_SWAPPED.is_planted() {
                Instr::copy(to, from)
            } else {
                swap(to, from)
            });
            for (_, source) in &mut copies {
                *source = after_swap(*source, to, from);
            }
        } else {
            return;
        }
    }
}

/// Whether a copy's source is to be overwritten anyway, and whatever lies in its destination can be
/// read from there. Every cycle has such a copy: one of halves alone, or a full one that reads what
/// a half one writes.
fn can_swap(to: Reg, from: Reg, copies: &[(Reg, Reg)]) -> bool {
    let mut displaced = copies
        .iter()
        .map(|&(_, source)| source)
        .filter(|&source| overlap(source, to));
    copies.iter().any(|&(written, _)| overlap(written, from))
        && displaced.all(|source| {
            source.width() <= to.width() && after_swap(source, to, from).number < super::COMPONENTS
        })
}

/// Where the contents of `reg` are once `a` and `b` have been swapped.
fn after_swap(reg: Reg, a: Reg, b: Reg) -> Reg {
    let moved = |from: Reg, to: Reg| {
        let cell = reg.cells().start - from.cells().start + to.cells().start;
        Reg {
            number: (cell / reg.width()) as u32,
            ..reg
        }
    };
    let mut ways = [(a, b), (b, a)]
        .into_iter()
        .filter(|&(from, _)| overlap(reg, from));
    ways.next().map_or(reg, |(from, to)| moved(from, to))
}

fn swap(a: Reg, b: Reg) -> Instr {
    let mut instr = Instr::new(Instruction {
        src_type: a.bits(),
        ty: a.bits(),
        ..Instruction::new(Opcode::Swz)
    });
    instr
        .uses
        .extend([(b, 0), (a, 1)].map(|(reg, operand)| Part {
            reg,
            operand,
            component: 0,
        }));
    instr.writing(a).writing(b)
}

#[cfg(test)]
mod tests {
    use rand::seq::{IndexedRandom, SliceRandom};
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Some low registers whole or as halves, and some that are too high to have halves.
    fn partition(random: &mut ChaCha8Rng) -> Vec<Reg> {
        let mut regs = Vec::new();
        for number in [0, 1, 2, 3, 150, 151] {
            if number < 96 && random.random() {
                regs.extend([0, 1].map(|half| Reg {
                    number: 2 * number + half,
                    half: true,
                }));
            } else {
                regs.push(Reg {
                    number,
                    half: false,
                });
            }
        }
        regs.shuffle(random);
        regs
    }

    #[test]
    fn copies_of_mixed_widths_act_at_once() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut swaps = 0;
        for _ in 0..3000 {
            let mut sources = partition(&mut random);
            let mut copies = Vec::<(Reg, Reg)>::new();
            for to in partition(&mut random) {
                let unused = sources
                    .iter()
                    .position(|from| from.half == to.half)
                    .map(|place| sources.remove(place));
                let again = copies
                    .choose(&mut random)
                    .map(|copy| copy.1)
                    .filter(|from| from.half == to.half);
                copies.extend(
                    if random.random_ratio(1, 8) {
                        again
                    } else {
                        unused
                    }
                    .map(|from| (to, from)),
                );
            }
            let mut body = Vec::new();
            copy_at_once(copies.clone(), &mut body);
            let mut cells: Vec<usize> = (0..384).collect();
            for instr in &body {
                assert!(instr.parts().all(|part| part.reg.number < 192));
                let before = cells.clone();
                for (to, from) in instr.defs.iter().zip(&instr.uses) {
                    cells[to.reg.cells()].copy_from_slice(&before[from.reg.cells()]);
                }
                swaps += instr.defs.len() - 1;
            }
            for &(to, from) in &copies {
                assert!(
                    cells[to.cells()].iter().copied().eq(from.cells()),
                    "{copies:?}"
                );
            }
        }
        assert!(swaps > 3000);
    }
}
