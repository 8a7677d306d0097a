//! Branches, predication, `kill`, the preamble and the end.

use shadersim::ir3::semantics::control::{Control, Predicate, Takers};
use shadersim::ir3::semantics::flow::kill_of_exit;
use shadersim::ir3::{Instruction, Opcode};

use super::Issue;
use super::arithmetic::is_set;
use crate::outcome::Gap;
use crate::state::{Place, State};
use crate::term::{Op, Term};
use crate::walk::Group;

/// The state of a predicated region.
#[derive(Clone, Copy)]
pub struct Predication {
    /// The value of `p0.x` for which lanes run.
    on: bool,
    /// Which lanes those are.
    pub condition: Term,
}

impl Issue<'_, '_> {
    pub fn steer(&mut self, control: Control) -> Result<(), Gap> {
        match control {
            Control::Predicate { on } => self.predicate(on),
            Control::EndPredication => self.machine.predication = None,
            Control::Kill(predicate) => self.kill(predicate)?,
            Control::Branch { takers, .. } if self.is_exit_of_kill() => self.branch(takers)?,
            _ if self.machine.predication.is_some() => {
                return Err(self.out_of_place("in a predicated region"));
            }
            _ if !self.machine.aliases.is_empty() => {
                return Err(self.out_of_place("between an alias and its use"));
            }
            Control::Jump { .. } => self.send(Term::TRUE)?,
            Control::Branch { takers, .. } => self.branch(takers)?,
            Control::Barrier => self.fence()?,
            Control::EndPreamble => self.end_preamble()?,
            Control::Chain => {
                if self.machine.linkage.is_some_and(|it| it.outputs.is_empty()) {
                    return Err(Gap::state(
                        "nothing says which registers `chsh` hands to the next stage",
                    ));
                }
                // The next stage reads what this one has stored.
                self.fence()?;
                self.walk.finish(self.terms);
            }
            Control::End => {
                self.refuse_in_preamble()?;
                self.walk.finish(self.terms);
            }
        }
        Ok(())
    }

    fn is_exit_of_kill(&self) -> bool {
        kill_of_exit(&self.machine.shader.instructions, self.index).is_some()
    }

    fn out_of_place(&self, place: &str) -> Gap {
        Gap::flow(&format!("`{}` stands {place}", self.instruction.name()))
    }

    /// For what must happen in each lane, and not once for the draw.
    pub fn refuse_in_preamble(&self) -> Result<(), Gap> {
        match self.machine.preamble {
            Some(_) => Err(self.out_of_place("in the preamble")),
            None => Ok(()),
        }
    }

    fn condition(&mut self, predicate: Predicate) -> Term {
        let value = self.value_of(predicate.cell);
        let holds = is_set(self.terms, value);
        if predicate.inverted {
            self.terms.not(holds)
        } else {
            holds
        }
    }

    fn predicate(&mut self, on: bool) {
        if self.machine.predication.is_none() {
            self.walk.seal(self.terms);
        }
        // It also latches the lanes that an earlier one has turned off.
        self.lanes = self.walk.guard();
        let condition = self.condition(Predicate {
            inverted: !on,
            ..Predicate::P0
        });
        self.machine.predication = Some(Predication { on, condition });
        if !self.is_scalar {
            self.lanes = self.terms.and(self.lanes, condition);
        }
    }

    /// What `(jp)` does in a predicated region.
    pub fn refresh_predication(&mut self) {
        if let Some(predication) = self.machine.predication {
            self.predicate(predication.on);
        }
    }

    fn kill(&mut self, predicate: Predicate) -> Result<(), Gap> {
        self.refuse_in_preamble()?;
        let killed = self.condition(predicate);
        let slot = Place::ALIVE.whole();
        let alive = self.walk.read(self.terms, slot);
        let alive = self.terms.select(killed, Term::FALSE, alive, self.lanes);
        self.write_slot(slot, None, alive);
        Ok(())
    }

    fn branch(&mut self, takers: Takers) -> Result<(), Gap> {
        let condition = match takers {
            Takers::Where(predicate) => self.condition(predicate),
            Takers::WhereEither(both) => {
                let [a, b] = both.map(|predicate| self.condition(predicate));
                self.terms.or(a, b)
            }
            Takers::WhereBoth(both) => {
                let [a, b] = both.map(|predicate| self.condition(predicate));
                self.terms.and(a, b)
            }
            Takers::AllIfAny(predicate) => {
                let holds = self.condition(predicate);
                self.in_any_lane(holds)
            }
            Takers::AllIfEvery(predicate) => {
                let holds = self.condition(predicate);
                let fails = self.terms.not(holds);
                let ever_fails = self.in_any_lane(fails);
                self.terms.not(ever_fails)
            }
            Takers::AllButFirst if self.is_sure_in_preamble() => return self.elect_preamble_lane(),
            Takers::AllButFirst => {
                let is_first = self.ask_subgroup(Op::IsFirst);
                self.terms.not(is_first)
            }
            Takers::ClusterButLast => self.ask_subgroup(Op::IsNotLast),
            Takers::AllOfLaterWaves => return self.begin_preamble(),
        };
        let condition = self.terms.and(condition, self.lanes);
        self.send(condition)
    }

    fn ask_subgroup(&mut self, question: Op) -> Term {
        let mask = self.subgroup();
        let answer = self.terms.make(question, &[mask]);
        self.terms.holds(answer)
    }

    fn in_any_lane(&mut self, condition: Term) -> Term {
        if self.terms.is_uniform(condition) {
            return condition;
        }
        let mask = self.subgroup();
        let any = self.terms.make(Op::Any, &[mask, condition]);
        self.terms.holds(any)
    }

    fn target(&self) -> Result<usize, Gap> {
        let target = self.instruction.target(self.index);
        let length = self.machine.shader.instructions.len();
        target
            .filter(|&target| target < length)
            .ok_or_else(|| Gap::flow("a branch leaves the program"))
    }

    fn send(&mut self, condition: Term) -> Result<(), Gap> {
        let target = self.target()?;
        let wait = self.walk.branch(self.terms, condition, target)?;
        self.waits.extend(wait);
        if self.walk.running.is_none() && self.machine.predication.is_some() {
            return Err(Gap::flow("all lanes leave a predicated region"));
        }
        Ok(())
    }

    /// A condition that nothing but the hardware decides.
    fn chance(&mut self, name: u64, uniform: bool) -> Term {
        let half = false;
        let atom = self.terms.make(
            Op::Input {
                name,
                half,
                uniform,
            },
            &[],
        );
        self.terms.holds(atom)
    }

    fn begin_preamble(&mut self) -> Result<(), Gap> {
        let is_early = self.machine.shader.early_preamble;
        // The wave of an early preamble would run what comes before it too.
        let is_harmless =
            |it: &Instruction| it.opcode == Opcode::Nop || !is_early && it.opcode.category() != 0;
        let earlier = &self.machine.shader.instructions[..self.index];
        if !earlier.iter().all(is_harmless) || !self.walk.iterations.is_empty() {
            return Err(self.out_of_place("after the start"));
        }
        if is_early {
            // It has a wave of its own, with no inputs.
            let own = Group::of_all_lanes(State::at_entry(self.terms));
            let main = self.walk.running.replace(own);
            self.machine.main_shader = main.zip(Some(self.target()?));
        } else {
            let is_later_wave = self.chance(0, true);
            self.send(is_later_wave)?;
        }
        self.machine.preamble = Some(self.walk.guard());
        Ok(())
    }

    /// `getone` at the top of a preamble, which leaves one lane to run it.
    fn elect_preamble_lane(&mut self) -> Result<(), Gap> {
        if !self.machine.shader.early_preamble {
            let is_other_lane = self.chance(1, false);
            self.send(is_other_lane)?;
            self.machine.preamble = Some(self.walk.guard());
        }
        Ok(())
    }

    /// Whether this instruction is in a preamble, and every run of that gets here once.
    pub fn is_sure_in_preamble(&self) -> bool {
        self.machine.preamble == Some(self.lanes) && self.walk.iterations.is_empty()
    }

    fn end_preamble(&mut self) -> Result<(), Gap> {
        if !self.is_sure_in_preamble() {
            return Err(Gap::flow("the preamble does not end in one place"));
        }
        self.machine.preamble = None;
        if let Some((main, start)) = self.machine.main_shader.take() {
            if start <= self.index || !self.walk.parked.is_empty() {
                return Err(Gap::flow("the preamble does not end in one place"));
            }
            self.walk.running = None;
            self.walk.park(self.terms, start, main);
        }
        Ok(())
    }
}
