//! One shader on the core: what draws and dispatches call.

use super::alu::Workspace;
use super::block::Block;
use super::host::Host;
use super::launch::{Component, Launch};
use super::machine::{Context, Machine, Pause};
use super::profiler::Profiler;
use super::program::Program;
use super::record::{Breach, Record, Recorder};
use super::wave::Wave;
use crate::ir3::semantics::Operation;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, Word};
use crate::ir3::{Instruction, Kind, Opcode, Shader};
use crate::rule::RuleId;
use crate::{Fault, RunOptions};

/// An interpreter for one shader.
///
/// Call [`Core::begin`] for each draw or dispatch. Then either call [`Core::dispatch`], or for each
/// wave [`Core::new_wave`], [`Core::run_wave`] and [`Core::output`].
pub struct Core {
    pub(super) program: Program,
    pub(super) context: Context,
    pub(super) recorder: Recorder,
    /// The waves of a workgroup; a draw uses the first alone. Never empty.
    pub(super) waves: Vec<Wave>,
    workspace: Workspace,
    profiler: Option<Profiler>,
    options: RunOptions,
}

/// What [`Core::omit`] has taken out of a program.
pub struct Omission {
    instruction: usize,
    operation: Operation,
    /// The block that would have run the instruction, with its place.
    block: Option<(usize, Option<Box<Block>>)>,
}

/// Whether omitting an instruction can tell anything: it computes or stores something, or kills.
pub fn is_probed(instruction: &Instruction) -> bool {
    let has_no_result = matches!(instruction.dst.kind, Kind::Null(_));
    instruction.opcode == Opcode::Kill
        || (1..=6).contains(&instruction.opcode.category()) && !has_no_result
}

impl Core {
    /// Prepares a shader. An instruction that cannot be executed is a fault only when a wave
    /// reaches it.
    pub fn new(shader: &Shader, options: &RunOptions) -> Self {
        let core = Self::plain(shader, options);
        // Stale reads need each register's previous value, which a block does not keep.
        if options.stale_reads {
            core
        } else {
            Self {
                program: core.program.with_blocks(),
                ..core
            }
        }
    }

    /// The same with no fast path. It is slower, and differs in nothing else.
    pub fn plain(shader: &Shader, options: &RunOptions) -> Self {
        Self {
            program: Program::new(shader, &options.model),
            context: Context {
                cycle_limit: options.cycle_limit,
                ..Context::default()
            },
            recorder: Recorder::new(shader.instructions.len()),
            waves: vec![Wave::new(options.stale_reads)],
            workspace: Workspace::new(shader.instructions.len()),
            profiler: options.timing.then(|| Profiler::new(shader)),
            options: options.clone(),
        }
    }

    /// A core that can run later workgroups of this dispatch on another thread, unless they would
    /// depend on more than the consts and memory.
    pub fn fork(&self) -> Option<Self> {
        let context = &self.context;
        let can_fork =
            self.profiler.is_none() && !self.options.stale_reads && context.poisoned.are_none();
        can_fork.then(|| Self {
            program: self.program.clone(),
            context: Context {
                launch: context.launch.clone(),
                cycle_limit: context.cycle_limit,
                preamble_taken: context.preamble_taken,
                ..Context::default()
            },
            recorder: self.recorder.fork(),
            waves: vec![Wave::new(false)],
            workspace: Workspace::new(self.program.ops.len()),
            profiler: None,
            options: self.options.clone(),
        })
    }

    /// Adds the counts of a fork, and tells whether that is all that its run has changed. If not,
    /// it adds nothing.
    pub fn join(&mut self, fork: Self) -> bool {
        let has_only_counted = fork.recorder.record.findings.is_empty()
            && fork.context.poisoned.are_none()
            && fork.context.preamble_taken == self.context.preamble_taken
            && fork.context.launch.constants == self.context.launch.constants;
        if has_only_counted {
            self.recorder.add_counts(fork.recorder);
        }
        has_only_counted
    }

    /// Sets the cycle limit of the draws and dispatches that begin from now on.
    pub fn limit_cycles(&mut self, limit: u64) {
        self.options.cycle_limit = limit;
    }

    /// Makes one instruction do nothing, until the omission is given to [`Core::restore`].
    pub fn omit(&mut self, instruction: usize) -> Omission {
        let ops = &mut self.program.ops;
        let start = (0..=instruction)
            .rev()
            .find(|&index| ops[index].block.is_some());
        let start = start.filter(|&start| {
            ops[start]
                .block
                .as_ref()
                .is_some_and(|it| instruction < start + it.len())
        });
        Omission {
            instruction,
            operation: std::mem::replace(
                &mut ops[instruction].meaning.operation,
                Operation::Nothing,
            ),
            block: start.map(|start| (start, ops[start].block.take())),
        }
    }

    /// Undoes an omission.
    pub fn restore(&mut self, omission: Omission) {
        self.program.ops[omission.instruction].meaning.operation = omission.operation;
        if let Some((start, block)) = omission.block {
            self.program.ops[start].block = block;
        }
    }

    /// How often each instruction has been issued since the record was last taken.
    pub fn issued(&self) -> &[u64] {
        &self.recorder.record.issued
    }

    /// Starts a draw or a dispatch. The preamble runs with, or before, its first wave.
    pub fn begin(&mut self, launch: Launch) {
        let previous_constants = self.options.stale_reads.then(|| launch.constants.clone());
        self.context = Context {
            launch,
            previous_constants,
            cycle_limit: self.options.cycle_limit,
            ..Context::default()
        };
    }

    /// Starts a wave of `lanes`, of which `helpers` only feed derivatives. All its registers are
    /// poison.
    pub fn new_wave(&mut self, lanes: LaneMask, helpers: LaneMask) -> &mut Wave {
        self.restart_wave(0, lanes, helpers)
    }

    /// Runs the wave of [`Core::new_wave`] to its end.
    pub fn run_wave(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        self.run_early_preamble(host)?;
        let (mut machine, workspace) = self.machine(0, host)?;
        machine.prefetch(workspace)?;
        let outcome = self.run_alone(0, host);
        if outcome.is_ok() && host.observer().is_some() {
            self.machine(0, host)?.0.show_outputs();
        }
        outcome.and(self.account_for(0, host))
    }

    /// The lanes of the last wave that are neither helpers nor killed.
    pub fn survivors(&self) -> LaneMask {
        self.waves[0].flow.kept()
    }

    /// Copies a register of the last wave, a half into the low 16 bits, and returns its poison
    /// lanes.
    pub fn output(&self, component: Component, values: &mut Lanes) -> LaneMask {
        let wave = &self.waves[0];
        let Some(cell) = component.cell() else {
            return ALL_LANES;
        };
        wave.registers.load(cell, values);
        wave.registers.poison(cell)
    }

    /// What `alias.rt` has bound to a component of a colour target: its bits, and whether they are
    /// a half.
    pub fn aliased_output(&self, target: usize, component: usize) -> Option<(u32, bool)> {
        self.aliased_word(target, component)
            .map(|(word, half)| (word.bits, half))
    }

    pub(super) fn aliased_word(&self, target: usize, component: usize) -> Option<(Word, bool)> {
        *self.context.aliased_outputs.get(4 * target + component)?
    }

    /// Notes which colour channel the poison of [`Self::report_poison`] has reached.
    pub fn note_poisoned_channel(&mut self, target: usize, channel: u8) {
        self.recorder.record.poisoned_channels |= 1 << (4 * target + usize::from(channel));
    }

    /// Warns that poison in an output of the last wave has reached a position, a colour or a depth.
    pub fn report_poison(&mut self, component: Component, lanes: LaneMask) {
        let wave = &self.waves[0];
        let register = component.operand();
        let breach = Breach {
            rule: RuleId::PoisonOutput,
            lanes: lanes & wave.flow.kept(),
            producer: None,
            register: Some(register),
        };
        self.recorder
            .report(breach, wave.flow.pc, wave.clock.cycle, || {
                (
                    format!("the output {register} comes from state that nothing wrote"),
                    None,
                )
            });
    }

    /// Whether this draw or dispatch has stored poison in any of `size` bytes of global memory.
    pub fn stored_poison(&self, address: u64, size: u64) -> bool {
        self.context.poisoned.overlaps(address, size)
    }

    /// Everything that it has seen since the last call.
    pub fn take_record(&mut self) -> Record {
        let (record, stalls) = self.recorder.take();
        Record {
            timing: self
                .profiler
                .as_mut()
                .map(|profiler| profiler.take(&self.program, stalls)),
            ..record
        }
    }

    pub(super) fn restart_wave(
        &mut self,
        index: usize,
        lanes: LaneMask,
        helpers: LaneMask,
    ) -> &mut Wave {
        let wave = self.spare_wave(index, lanes, helpers);
        let invocations = wave.flow.kept().count_ones();
        self.recorder.record.waves += 1;
        self.recorder.record.invocations += u64::from(invocations);
        &mut self.waves[index]
    }

    fn spare_wave(&mut self, index: usize, lanes: LaneMask, helpers: LaneMask) -> &mut Wave {
        while self.waves.len() <= index {
            self.waves.push(Wave::new(self.options.stale_reads));
        }
        self.waves[index].restart(&self.context.launch, lanes, helpers);
        self.waves[index].path = self.options.timing.then(Box::default);
        &mut self.waves[index]
    }

    /// An early preamble has a wave of its own, with one lane and no inputs.
    pub(super) fn run_early_preamble(&mut self, host: &mut dyn Host) -> Result<(), Fault> {
        const INDEX: usize = 1;
        if !self.program.early_preamble || self.context.preamble_taken {
            return Ok(());
        }
        self.spare_wave(INDEX, 1, 0);
        let outcome = self.run_alone(INDEX, host);
        outcome.and(self.account_for(INDEX, host))
    }

    fn run_alone(&mut self, index: usize, host: &mut dyn Host) -> Result<(), Fault> {
        while self.resume(index, host)? != Pause::Ended {}
        Ok(())
    }

    pub(super) fn resume(&mut self, index: usize, host: &mut dyn Host) -> Result<Pause, Fault> {
        let (mut machine, workspace) = self.machine(index, host)?;
        machine.run(workspace)
    }

    fn machine<'a>(
        &'a mut self,
        index: usize,
        host: &'a mut dyn Host,
    ) -> Result<(Machine<'a>, &'a mut Workspace), Fault> {
        let Self {
            program,
            context,
            recorder,
            waves,
            workspace,
            ..
        } = self;
        let op = program
            .ops
            .first()
            .ok_or_else(|| Fault::unsupported("a shader with no instructions"))?;
        let is_observed = host.observer().is_some();
        Ok((
            Machine {
                program,
                op,
                wave: &mut waves[index],
                wave_number: index,
                context,
                recorder,
                host,
                is_observed,
            },
            workspace,
        ))
    }

    /// Adds a finished wave's cycles to the record and to the job's.
    pub(super) fn account_for(&mut self, index: usize, host: &mut dyn Host) -> Result<(), Fault> {
        let wave = &mut self.waves[index];
        self.recorder.record.cycles += wave.clock.cycle;
        if let (Some(profiler), Some(path)) = (&mut self.profiler, wave.path.take()) {
            profiler.add(&self.program, self.context.launch.wave_size, *path);
        }
        host.note_wave(wave.clock.cycle)
    }
}
