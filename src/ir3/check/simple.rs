//! The instructions that most code consists of, in a form that the fast passes take without a loop.
//!
//! A *simple* instruction is a `nop`, or one issue of the vector ALU from full registers, consts
//! and immediates to a full per-lane register. It has no flag but `(sat)`, and fetches no varying.
//! So it leaves no work behind, and no rule is about its form.

use std::hint::select_unpredictable;

use super::storage::{CONSTS, Cell, Span};
use crate::ir3::{Flags, Instruction, Kind, Modifiers, Opcode, Operand, Profile};

/// What a `nop` writes. Nothing reads it.
const NOWHERE: Cell = CONSTS + 2;
/// A row with this many cells has both cells of every register that a [`Simple`] names.
pub const CELLS: usize = NOWHERE as usize + 2;

/// The first cell of each of its registers.
#[derive(Clone, Copy, Debug)]
pub struct Simple {
    /// A source that is no per-lane register has the first cell of the consts.
    pub reads: [Cell; 3],
    pub write: Cell,
    /// The slot in which it reads its third source.
    pub late: u8,
    pub slots: u8,
}

impl Simple {
    #[inline(always)]
    pub fn of(instruction: &Instruction, profile: &Profile) -> Option<Self> {
        use Opcode::*;
        let opcode = instruction.opcode;
        if !Flags::SAT.contains(instruction.flags) {
            return None;
        } else if opcode == Nop {
            return Some(Self {
                reads: [CONSTS; 3],
                write: NOWHERE,
                late: 0,
                slots: instruction.slots(),
            });
        }
        let [first, second, third, fourth] = instruction.srcs;
        let is_arithmetic = matches!(opcode.category(), 2 | 3) & !matches!(opcode, BaryF | FlatB);
        let is_simple = (is_arithmetic | (opcode == Mov))
            & (instruction.repeat == 0)
            & matches!(instruction.dst.kind, Kind::Gpr(_))
            & is_plain(instruction.dst)
            & is_plain(first)
            & is_plain(second)
            & is_plain(third)
            & fourth.is_none();
        is_simple.then(|| Self {
            reads: [cell_of(first), cell_of(second), cell_of(third)],
            write: cell_of(instruction.dst),
            late: u8::from(opcode.reads_third_source_late()) * profile.distances.late_source,
            slots: instruction.nops.saturating_add(1),
        })
    }
}

#[inline(always)]
fn is_plain(operand: Operand) -> bool {
    use Kind::*;
    let is_number = matches!(operand.kind, None | Const(_) | Immediate(_) | FloatTable(_));
    let is_register = cell_of(operand) != CONSTS;
    (is_number | is_register) & !operand.half & !operand.has(Modifiers::LAST)
}

#[inline(always)]
fn cell_of(operand: Operand) -> Cell {
    let number = match operand.kind {
        Kind::Gpr(number) => number,
        _ => u8::MAX,
    };
    let span = Span::of_full_register(number);
    select_unpredictable(span.end <= Span::FULL_END, span.start, CONSTS)
}

#[cfg(test)]
mod tests {
    use crate::ir3::check::{Program, Reach, Screen};
    use crate::ir3::round_trip_tests::instructions;
    use crate::ir3::{Flags, Instruction, Profile, Shader};

    #[test]
    fn a_simple_instruction_has_the_accesses_that_the_general_case_gives() {
        for profile in ["a307", "a630", "a830"].map(|name| Profile::find(name).unwrap()) {
            let code = instructions(profile, 60_000).filter(|it| it.opcode.is_alu());
            let unflagged = code.map(|it| Instruction {
                flags: it.flags & Flags::SAT,
                ..it
            });
            let shader = Shader::new(profile, unflagged.collect());
            let [fast, plain] = [Screen::Suspects, Screen::None].map(|screen| {
                Program::with_screen(&shader, Reach::Certain, screen)
                    .unwrap()
                    .accesses
            });
            for (index, instruction) in shader.instructions.iter().enumerate() {
                assert_eq!(fast.of(index), plain.of(index), "{instruction:?}");
                assert_eq!(fast.unit(index), plain.unit(index), "{instruction:?}");
            }
            assert!(plain.notable().len() - fast.notable().len() > 500);
        }
    }
}
