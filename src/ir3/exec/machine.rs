//! The issue loop.

use super::alu::Workspace;
use super::block::Streak;
use super::control::Steering;
use super::cost::Job;
use super::host::Host;
use super::launch::{Constants, Launch};
use super::pairs::Decision;
use super::program::{Op, Program};
use super::record::{Recorder, Wait};
use super::scratch::{PoisonedBytes, Scratch};
use super::wave::{HelpersEnd, Wave};
use crate::Fault;
use crate::ir3::semantics::Operation;
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::control::Control;
use crate::ir3::semantics::float::Halves;
use crate::ir3::semantics::lanes::{LaneMask, Word, lanes_holding};
use crate::ir3::semantics::texture::TARGET_COMPONENTS;
use crate::ir3::{Flags, Opcode};
use crate::machine::observer::Issue;
use crate::timing::Stall;

/// A wave in a loop makes way after this many cycles, in case it is waiting for another wave.
const TIME_SLICE: u64 = 1 << 16;

/// What the waves of one draw or dispatch share.
#[derive(Default)]
pub(super) struct Context {
    pub launch: Launch,
    /// The consts before the preamble, if stale reads are let through.
    pub previous_constants: Option<Constants>,
    pub cycle_limit: u64,
    /// Whether some wave has entered the preamble.
    pub preamble_taken: bool,
    /// What `alias.rt` has bound: bits, and whether they are a half.
    pub aliased_outputs: [Option<(Word, bool)>; TARGET_COMPONENTS],
    /// The local memory of the current workgroup.
    pub local: Scratch,
    /// The branches that the waves of this workgroup, or of this draw, have agreed on so far.
    pub decisions: Vec<Decision>,
    pub poisoned: PoisonedBytes,
    /// For each instruction that starts a block, whether the block's uniforms are sound and wait in
    /// their rows. It is emptied when a const or one of those rows changes.
    pub loaded_blocks: Vec<bool>,
}

/// Why a wave stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pause {
    Ended,
    AtBarrier,
    /// Its time slice is over.
    Yielded,
}

/// One wave on the core.
pub(super) struct Machine<'a> {
    pub program: &'a Program,
    /// The current instruction.
    pub op: &'a Op,
    pub wave: &'a mut Wave,
    /// Its place among the waves of a workgroup.
    pub wave_number: usize,
    pub context: &'a mut Context,
    pub recorder: &'a mut Recorder,
    pub host: &'a mut dyn Host,
    /// Whether the host has an observer.
    pub is_observed: bool,
}

impl Machine<'_> {
    #[inline(always)]
    pub fn executing(&self) -> LaneMask {
        self.wave.flow.executing
    }

    #[inline(always)]
    pub fn halves(&self) -> Halves {
        Halves {
            stay_finite: self.context.launch.finite_halves,
            ..Halves::of(self.program.profile)
        }
    }

    /// Executes an instruction that only some of the executing lanes take part in.
    pub fn restricted_to<T>(&mut self, lanes: LaneMask, execute: impl FnOnce(&mut Self) -> T) -> T {
        let executing = self.executing();
        self.wave.flow.executing &= lanes;
        let outcome = execute(self);
        self.wave.flow.executing = executing;
        outcome
    }

    /// Runs the wave until it pauses.
    pub fn run(&mut self, workspace: &mut Workspace) -> Result<Pause, Fault> {
        let outcome = self.issue_until_pause(workspace);
        self.end_streak(&mut workspace.streak);
        outcome
    }

    #[inline(always)]
    fn issue_until_pause(&mut self, workspace: &mut Workspace) -> Result<Pause, Fault> {
        let slice_end = self
            .wave
            .clock
            .cycle
            .saturating_add(TIME_SLICE)
            .min(self.context.cycle_limit);
        if self.wave.flow.next_address().is_none() {
            return Ok(Pause::Ended);
        }
        loop {
            let pc = self.wave.flow.pc;
            let op = self
                .program
                .ops
                .get(pc)
                .ok_or_else(|| Fault::unsupported("running past the last instruction"))?;
            self.op = op;
            let streak = &mut workspace.streak;
            self.enter(streak);
            if self.executing() != streak.lanes {
                self.end_streak(streak);
            }
            if let Some(block) = op
                .block
                .as_deref()
                .filter(|block| self.can_run(block, streak))
            {
                self.run_block(block, workspace);
                continue;
            }
            if !matches!(
                op.meaning.operation,
                Operation::Control(Control::Jump { .. } | Control::Branch { .. })
            ) {
                self.end_streak(streak);
            }
            let mut jump = None;
            let mut pause = None;
            match &op.meaning.operation {
                Operation::Compute(alu) => self.alu(alu, workspace),
                &Operation::Control(control) => match self.steer(control)? {
                    Steering::Onward => {}
                    Steering::Jump(next) => jump = Some(next),
                    Steering::Pause(reason) => pause = Some(reason),
                },
                Operation::Nothing | Operation::Fence { .. } => {
                    if let Some(what) = &op.fault {
                        return Err(what.clone().into());
                    }
                }
                _ => self.execute_slowly(workspace)?,
            }
            self.leave();
            let Some(next) = jump.or_else(|| self.wave.flow.next_address()) else {
                return Ok(Pause::Ended);
            };
            self.wave.flow.pc = next;
            if let Some(pause) = pause {
                return Ok(pause);
            }
            if next <= pc && self.wave.clock.cycle >= slice_end {
                let limit = self.context.cycle_limit;
                if self.wave.clock.cycle >= limit {
                    return Err(Fault::Timeout(format!(
                        "the loop at instruction {next} still runs after {limit} cycles"
                    )));
                }
                // Other waves must not start before the consts are complete.
                if !self.wave.in_preamble {
                    return Ok(Pause::Yielded);
                }
            }
        }
    }

    #[inline(never)]
    fn execute_slowly(&mut self, workspace: &mut Workspace) -> Result<(), Fault> {
        let meaning = &self.op.meaning;
        match &meaning.operation {
            Operation::ParallelMove(moves) => self.parallel_move(moves, workspace),
            Operation::MoveFromLane { moves, lane } => {
                self.move_from_lane(moves, lane, workspace)?;
            }
            Operation::Varying(fetch) => self.varying(fetch, workspace)?,
            Operation::Texture(access) => self.texture(access)?,
            Operation::CrossLane(cross_lane) => self.cross_lane(cross_lane)?,
            Operation::Memory(access) => self.memory(access)?,
            Operation::Alias(alias) => self.alias(alias)?,
            Operation::Nothing
            | Operation::Fence { .. }
            | Operation::Compute(_)
            | Operation::Control(_) => {}
        }
        if meaning.takes_aliases {
            self.wave.aliases.clear();
        }
        Ok(())
    }

    /// Whether an instruction has `(jp)`, or is the jump that completes a branch and leads to one.
    fn is_marked_as_join(&self, index: usize) -> bool {
        let op = |index: usize| self.program.ops.get(index);
        let has_mark = |index| op(index).is_some_and(|op| op.meaning.rejoins);
        let is_branch = |opcode: Opcode| opcode.has_target() && opcode != Opcode::Jump;
        let follows_branch = index
            .checked_sub(1)
            .and_then(op)
            .is_some_and(|op| is_branch(op.instruction.opcode));
        let jump = op(index)
            .map(|op| op.instruction)
            .filter(|it| it.opcode == Opcode::Jump && follows_branch);
        has_mark(index)
            || jump
                .and_then(|jump| jump.target(index))
                .is_some_and(has_mark)
    }

    /// Does what comes before an instruction issues: lanes rejoin, and flags wait.
    #[inline(always)]
    fn enter(&mut self, streak: &mut Streak) {
        let instruction = &self.op.instruction;
        let rejoined = self.wave.flow.rejoin();
        if rejoined != 0 && !self.is_marked_as_join(self.wave.flow.pc) {
            self.check_join_is_marked(rejoined);
        }
        if self.wave.in_preamble && instruction.opcode == Opcode::Shpe {
            self.check_shared_loads_are_done();
        }
        if instruction.has(Flags::SY) {
            self.wait(Wait::Sy);
        }
        if instruction.has(Flags::SS) {
            self.wait(Wait::Ss);
        }
        if self.op.meaning.rejoins && self.wave.flow.predicated_on.is_some() {
            self.end_streak(streak);
            let predicate = !lanes_holding(self.wave.registers.row(Cell::P0), 0);
            self.wave
                .flow
                .predicate(self.wave.flow.predicated_on, predicate);
        }
        self.recorder.record.issued[self.wave.flow.pc] += u64::from(self.executing() != 0);
        if self.is_observed
            && let Some(observer) = self.host.observer()
        {
            observer.issue(Issue {
                wave: self.wave_number,
                instruction: self.wave.flow.pc,
                lanes: self.wave.flow.executing,
                is_preamble: self.wave.in_preamble,
            });
        }
    }

    /// Puts the instruction's work in flight, and passes its slots.
    #[inline(always)]
    fn leave(&mut self) {
        let op = self.op;
        self.wave.flight.issue();
        if let Some(job) = &op.job {
            self.submit(job, Some(self.wave.flow.pc));
        }
        if op.meaning.ends_helpers {
            self.end_helpers();
        }
        self.wave.clock.advance(op.slots);
        if let Some(path) = &mut self.wave.path {
            path.note_issue(self.wave.flow.pc);
        }
    }

    /// Hands work to a unit beside the ALU.
    #[inline(never)]
    pub fn submit(&mut self, job: &Job, producer: Option<usize>) {
        let cost = self.program.costs.of(job, self.context.launch.wave_size);
        self.wave.clock.submit(job, cost, producer);
        if let (Some(path), None) = (&mut self.wave.path, producer) {
            path.prefetches.push(*job);
        }
    }

    fn wait(&mut self, wait: Wait) {
        self.wave.flight.complete(wait);
        if let Some((cycles, producer)) = self.wave.clock.wait(wait) {
            self.recorder.add_stall(Stall {
                waiter: self.wave.flow.pc,
                producer,
                cause: wait.into(),
                cycles,
            });
        }
    }

    fn end_helpers(&mut self) {
        let flow = &mut self.wave.flow;
        let end = HelpersEnd {
            instruction: flow.pc,
            slot: self.wave.clock.slot,
            lanes: flow.helpers,
        };
        self.wave.helpers_end.get_or_insert(end);
        flow.retire_helpers();
    }
}
