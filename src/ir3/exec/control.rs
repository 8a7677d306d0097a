//! Steers a wave: branches, predication, `kill`, barriers and the end.

use super::machine::{Machine, Pause};
use crate::Fault;
use crate::ir3::semantics::control::{Control, Predicate, Takers};
use crate::ir3::semantics::lanes::{LaneMask, MAX_LANES, all_if, first_lane, lanes_holding};

/// `getlast` works on clusters of this many lanes, whatever it says.
const GETLAST_CLUSTER: usize = 8;

/// What the wave does after an instruction that steers it.
pub(super) enum Steering {
    Onward,
    Jump(usize),
    Pause(Pause),
}

impl Machine<'_> {
    #[inline(never)]
    pub fn steer(&mut self, control: Control) -> Result<Steering, Fault> {
        match control {
            Control::Jump { distance } => {
                let target = self.target_at(distance)?;
                let next = self.wave.flow.jump(target);
                self.check_branch_stack();
                return Ok(Steering::Jump(next));
            }
            Control::Branch { takers, distance } => {
                let target = self.target_at(distance)?;
                let taken = self.lanes_taking(takers);
                if self.program.has_paired_waves && takers != Takers::AllOfLaterWaves {
                    self.check_pair(taken, target);
                }
                let next = self.wave.flow.branch(taken, target);
                self.check_branch_stack();
                return Ok(Steering::Jump(next));
            }
            Control::Predicate { on } => {
                self.check_nops_after_predicate();
                let holds = self.condition(Predicate::P0);
                self.wave.flow.predicate(Some(on), holds);
            }
            Control::EndPredication => {
                self.check_nops_after_predication();
                self.wave.flow.predicate(None, 0);
            }
            Control::Kill(predicate) => {
                let killed = self.condition(predicate) & self.executing();
                self.wave.flow.killed |= killed;
                self.wave.flow.helpers |= killed;
            }
            Control::Barrier => return Ok(Steering::Pause(Pause::AtBarrier)),
            Control::EndPreamble => {
                self.check_preamble_end();
                let ran_preamble = std::mem::take(&mut self.wave.in_preamble);
                if ran_preamble && self.program.early_preamble {
                    return Ok(Steering::Pause(Pause::Ended));
                }
            }
            Control::End | Control::Chain => {
                self.wave.has_chained = control == Control::Chain;
                self.check_outputs();
                self.wave.flow.retire(self.wave.flow.active);
            }
        }
        Ok(Steering::Onward)
    }

    fn target_at(&self, distance: i32) -> Result<usize, Fault> {
        let target = self.wave.flow.pc.checked_add_signed(distance as isize);
        target.ok_or_else(|| Fault::unsupported("a branch to before the first instruction"))
    }

    fn lanes_taking(&mut self, takers: Takers) -> LaneMask {
        let executing = self.executing();
        let mut holds = |predicate| self.condition(predicate) & executing;
        match takers {
            Takers::Where(predicate) => holds(predicate),
            Takers::WhereEither([first, second]) => holds(first) | holds(second),
            Takers::WhereBoth([first, second]) => holds(first) & holds(second),
            Takers::AllIfAny(predicate) => all_if(holds(predicate) != 0),
            Takers::AllIfEvery(predicate) => all_if(holds(predicate) == executing),
            Takers::AllButFirst => executing & executing.wrapping_sub(1),
            Takers::ClusterButLast => {
                let start = first_lane(executing) / GETLAST_CLUSTER * GETLAST_CLUSTER;
                let cluster = executing & 0xff << start;
                cluster & !(1 << cluster.checked_ilog2().unwrap_or(0))
            }
            Takers::AllOfLaterWaves => {
                self.wave.in_preamble = !std::mem::replace(&mut self.context.preamble_taken, true);
                all_if(!self.wave.in_preamble)
            }
        }
    }

    /// The lanes in which a predicate holds.
    fn condition(&mut self, predicate: Predicate) -> LaneMask {
        let cell = predicate.cell;
        // `predt` and `predf` also latch the lanes that an earlier one turned off.
        let lanes = self.wave.flow.active;
        let zeros;
        let poison;
        if self.wave.previous.is_none() && !self.is_observed {
            self.note_read(cell, lanes, 0);
            zeros = lanes_holding(self.wave.registers.row(cell), 0);
            poison = self.wave.registers.poison(cell);
        } else {
            let mut values = [0; MAX_LANES];
            poison = self.read_register(cell, lanes, 0, &mut values);
            zeros = lanes_holding(&values, 0);
        }
        self.warn_of_poison_choice(poison, "the condition");
        if predicate.inverted { zeros } else { !zeros }
    }
}
