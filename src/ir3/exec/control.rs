//! The instructions that steer a wave: branches, predication, `kill`, barriers and the end.

use super::lanes::{LaneMask, MAX_LANES, all_if, first_lane, lanes_holding};
use super::machine::{Machine, Pause};
use super::registers::Cell;
use crate::Fault;
use crate::ir3::{Modifiers, Opcode, Operand};

/// `getlast` works on clusters of this many lanes, whatever it says.
const GETLAST_CLUSTER: usize = 8;

impl Machine<'_> {
    /// The lanes in which a predicate holds.
    fn condition(&mut self, predicate: Operand) -> Result<LaneMask, Fault> {
        let cell = Cell::of(predicate).ok_or_else(|| Fault::unsupported(format!("the predicate `{predicate}`")))?;

        // `predt` and `predf` also latch the lanes that an earlier one turned off.
        let lanes = self.wave.flow.active;
        let (holds, poison) = if self.wave.previous.is_none() {
            self.note_read(cell, lanes, 0);
            let registers = &self.wave.registers;
            (!lanes_holding(registers.row(cell), 0), registers.poison(cell))
        } else {
            let mut values = [0; MAX_LANES];
            let poison = self.read_register(cell, lanes, 0, &mut values);
            (!lanes_holding(&values, 0), poison)
        };
        self.warn_of_poison_choice(poison, "the condition");
        Ok(if predicate.has(Modifiers::NEG) { !holds } else { holds })
    }

    /// Returns where the wave goes on.
    #[inline(never)]
    pub fn branch(&mut self) -> Result<usize, Fault> {
        let instruction = &self.op.instruction;
        let (executing, target) = (self.executing(), self.wave.flow.pc.checked_add_signed(instruction.offset as isize));
        let target = target.ok_or_else(|| Fault::unsupported("a branch to before the first instruction"))?;
        let mut conditions = [0; 2];
        for (holds, &predicate) in conditions.iter_mut().zip(&instruction.srcs).take_while(|(_, it)| !it.is_none()) {
            *holds = self.condition(predicate)? & executing;
        }
        let [first, second] = conditions;
        let taken = match instruction.opcode {
            Opcode::Br => first,
            Opcode::Brao => first | second,
            Opcode::Braa => first & second,
            Opcode::Bany => all_if(first != 0),
            Opcode::Ball => all_if(first == executing),
            Opcode::Getone => executing & executing.wrapping_sub(1),
            Opcode::Getlast => {
                let cluster = executing & 0xff << (first_lane(executing) / GETLAST_CLUSTER * GETLAST_CLUSTER);
                cluster & !(1 << cluster.checked_ilog2().unwrap_or(0))
            }
            Opcode::Shps => {
                self.wave.in_preamble = !std::mem::replace(&mut self.context.preamble_taken, true);
                all_if(!self.wave.in_preamble)
            }
            _ => return Ok(self.wave.flow.jump(target)),
        };
        Ok(self.wave.flow.branch(taken, target))
    }

    #[inline(never)]
    pub fn control(&mut self) -> Result<Option<Pause>, Fault> {
        let instruction = &self.op.instruction;
        match instruction.opcode {
            Opcode::Predt | Opcode::Predf => {
                let predicate = self.condition(Operand::predicate(0))?;
                self.wave.flow.predicate(Some(instruction.opcode == Opcode::Predt), predicate);
            }
            Opcode::Prede => self.wave.flow.predicate(None, 0),
            // A killed lane goes on as a helper: `demote` has the same encoding.
            Opcode::Kill => {
                let killed = self.condition(instruction.srcs[0])? & self.executing();
                self.wave.flow.killed |= killed;
                self.wave.flow.helpers |= killed;
            }
            Opcode::Bar => return Ok(Some(Pause::AtBarrier)),
            Opcode::Shpe => {
                self.check_preamble_end();
                if std::mem::take(&mut self.wave.in_preamble) && self.program.early_preamble {
                    return Ok(Some(Pause::Ended));
                }
            }
            _ => {
                self.check_outputs();
                self.wave.flow.retire(self.wave.flow.active);
            }
        }
        Ok(None)
    }
}
