//! The core: which threads run next, and one instruction's trip down the pipeline.

use std::collections::BTreeMap;

use super::alu::{self, Operand};
use super::cell::{self, Cause, Cell, Origin, threads_where};
use super::timing::Rates;
use super::{Fragments, Record, Resources, THREADS, Threads, Values, fp16};
use crate::pp::*;
use crate::simd::with_simd;
use crate::{Fault, Occurrence, RunOptions};

/// Every register number, and then `^v0` and `^s0`.
const REGISTER_LANES: usize = (Register::SMUL.0 as usize + 1) * 4;
/// A stage computes at most a vector and a scalar.
const SCALAR_RESULT: usize = 4;

/// The state of a batch of threads. One core can run any number of batches and programs.
pub struct Core {
    pub(super) options: RunOptions,
    rates: Rates,
    pub(super) registers: Box<[Cell]>,
    /// What a stage has computed and not yet written: a vector's lanes, then a scalar.
    pub(super) results: Box<[Cell; 5]>,
    /// The lanes of the stack that have been touched, counted four to a temporary.
    pub(super) stack: BTreeMap<i32, Cell>,
}

/// The run of one batch.
pub(super) struct Batch<'a> {
    pub core: &'a mut Core,
    pub shader: &'a Shader,
    pub resources: Resources<'a>,
    pub fragments: &'a dyn Fragments,
    pub record: &'a mut Record,
    /// The instruction that is running.
    pub index: usize,
    /// The threads that run it.
    pub active: Threads,
    /// The threads whose registers it may change: all of them, unless some are waiting or have finished.
    pub writable: Threads,
    /// The cycles of the instructions that any thread of the batch has run.
    clock: u64,
}

impl Core {
    /// An idle core.
    pub fn new(options: RunOptions) -> Self {
        let registers = vec![Cell::default(); REGISTER_LANES].into();
        Self {
            rates: Rates::new(&options.model.pp),
            options,
            registers,
            results: Box::default(),
            stack: BTreeMap::new(),
        }
    }

    /// Runs one batch and adds to `record`. Returns the threads that stopped without discarding.
    pub fn run<'a>(
        &'a mut self,
        shader: &'a Shader,
        resources: Resources<'a>,
        fragments: &'a dyn Fragments,
        record: &'a mut Record,
    ) -> Result<Threads, Fault> {
        record.tallies.resize(shader.instructions.len(), Default::default());
        record.begin_batch(fragments, self.options.timing);
        run(Batch { core: self, shader, resources, fragments, record, index: 0, active: 0, writable: 0, clock: 0 })
    }

    /// A register lane as the last batch left it, and the threads in which it is poison.
    pub fn lane(&self, lane: Scalar) -> (&Values, Threads) {
        let cell = &self.registers[lane.number()];
        (&cell.values, cell.poison)
    }
}

with_simd! {
    fn run(mut batch: Batch) -> Result<Threads, Fault> {
        for cell in batch.core.registers.iter_mut() {
            cell.reset();
        }
        batch.core.stack.values_mut().for_each(Cell::reset);
        batch.run()
    }
}

impl Batch<'_> {
    #[inline(always)]
    fn run(&mut self) -> Result<Threads, Fault> {
        let mut waiting: BTreeMap<usize, Threads> = BTreeMap::new();
        let mut finished = 0;
        self.active = self.fragments.threads();
        loop {
            let instruction = self.shader.instructions.get(self.index);
            let instruction = instruction.ok_or_else(|| Fault::Timeout("a PP thread runs off its program".into()))?;
            self.writable = if waiting.is_empty() && finished == 0 { !0 } else { self.active };
            let jumping = self.step(instruction)?;
            let mut staying = self.active & !jumping;
            if instruction.can_finish() {
                self.hand_over(staying);
                finished |= staying;
            }
            if !instruction.falls_through() {
                staying = 0;
            }
            self.clear_pipeline_registers(instruction);
            if staying == self.active && waiting.is_empty() {
                self.index += 1;
                continue;
            }
            let target = match instruction.jump_target() {
                Some(Target::Instruction(target)) => target,
                _ => usize::MAX,
            };
            for (index, threads) in [(self.index + 1, staying), (target, jumping)] {
                if threads != 0 {
                    *waiting.entry(index).or_default() |= threads;
                }
            }
            let Some(next) = waiting.pop_first() else { return Ok(finished) };
            (self.index, self.active) = next;
        }
    }

    /// Runs an instruction for the active threads, and returns those that take its branch.
    #[inline(always)]
    fn step(&mut self, instruction: &Instruction) -> Result<Threads, Fault> {
        self.count_issue(instruction)?;
        for (register, values) in [Register::CONST0, Register::CONST1].into_iter().zip(instruction.constants) {
            let Some(values) = values else { continue };
            for (cell, bits) in self.core.registers[register.lane(0).number()..].iter_mut().zip(values) {
                *cell.start() = [fp16::from_bits(bits); THREADS];
            }
        }
        let fetches = instruction.varying.is_some() || instruction.sampler.is_some();
        let texture_passes = if fetches { self.fetch_varying_and_texture(instruction)? } else { 0 };
        if let Some(load) = instruction.load {
            self.load(load);
        }
        self.multiply(instruction);
        self.add(instruction);
        self.combine_and_store(instruction);
        let jumping = instruction.branch.map_or(0, |branch| self.branch(branch));

        let can_stall = fetches || instruction.load.is_some() || instruction.store.is_some();
        let (stall, unit) = if can_stall { self.core.rates.stall(instruction, texture_passes) } else { (0, 0) };
        self.record.tallies[self.index].stalls[unit] += u64::from(stall) * u64::from(self.active.count_ones());
        self.record.follow(self.active, self.index, stall, unit);
        self.clock += 1 + u64::from(stall);
        if self.clock > self.core.options.cycle_limit {
            let limit = self.core.options.cycle_limit;
            return Err(Fault::Timeout(format!("a PP thread is still running after {limit} cycles")));
        }
        Ok(jumping)
    }

    fn count_issue(&mut self, instruction: &Instruction) -> Result<(), Fault> {
        if self.record.tallies[self.index].first.is_none() {
            if let Some(what) = unsupported_part(instruction) {
                return Err(Fault::unsupported(what));
            }
            self.record.tallies[self.index].first = Some(self.occurrence(self.active));
        }
        self.record.tallies[self.index].issued += u64::from(self.active.count_ones());
        Ok(())
    }

    #[inline(always)]
    fn clear_pipeline_registers(&mut self, instruction: &Instruction) {
        let filled = [
            (Register::CONST0, instruction.constants[0].is_some()),
            (Register::CONST1, instruction.constants[1].is_some()),
            (Register::TEXTURE, instruction.sampler.is_some()),
            (Register::UNIFORM, instruction.load.is_some()),
            (Register::VMUL, instruction.vmul.is_some()),
            (Register::SMUL, instruction.smul.is_some()),
        ];
        for (register, is_filled) in filled {
            if is_filled {
                self.core.registers[register.lane(0).number()..][..4].iter_mut().for_each(Cell::expire);
            }
        }
    }

    #[inline(always)]
    fn multiply(&mut self, instruction: &Instruction) {
        let taken = instruction.vadd.filter(|add| add.args[0].register == Register::VMUL).map_or(Mask::NONE, |add| {
            let read = add.op.folded_lanes().map_or(add.dest.mask, Mask::first);
            read.lanes().map(|lane| add.args[0].swizzle.get(lane)).collect()
        });
        if let Some(vmul) = &instruction.vmul {
            compute(self, vmul, Mask(vmul.dest.mask.0 | taken.0), 0);
        }
        if let Some(smul) = &instruction.smul {
            compute(self, smul, Mask::first(1), SCALAR_RESULT);
            self.core.registers[Register::SMUL.lane(0).number()].assign(&self.core.results[SCALAR_RESULT], !0);
        }
        if instruction.vmul.is_some() {
            for lane in taken.lanes() {
                self.core.registers[Register::VMUL.lane(lane).number()]
                    .assign(&self.core.results[usize::from(lane)], !0);
            }
        }
        self.write_pair(instruction.vmul.as_ref(), instruction.smul.as_ref());
    }

    #[inline(always)]
    fn add(&mut self, instruction: &Instruction) {
        if let Some(vadd) = &instruction.vadd {
            compute(self, vadd, vadd.dest.mask, 0);
        }
        if let Some(sadd) = &instruction.sadd {
            compute(self, sadd, Mask::first(1), SCALAR_RESULT);
        }
        self.write_pair(instruction.vadd.as_ref(), instruction.sadd.as_ref());
    }

    #[inline(always)]
    fn combine_and_store(&mut self, instruction: &Instruction) {
        if let Some(combiner) = &instruction.combiner {
            compute(self, combiner, combiner.dest.mask, 0);
        }
        // A store that reads the combiner's result breaks a rule: it may or may not see that result.
        let store_comes_first = self.core.options.stale_reads;
        for is_store in [store_comes_first, !store_comes_first] {
            match (is_store, instruction.store, &instruction.combiner) {
                (true, Some(Store::Temporary(address, from)), _) => self.store(address, from),
                (false, _, Some(combiner)) => self.write_vector(combiner.dest),
                _ => {}
            }
        }
    }

    /// Takes the poison of the lanes that an ALU has read on to its result.
    #[cold]
    fn spread_poison(&mut self, op: Op, scalars: &[Scalar], result: usize) {
        let (registers, out) = (&self.core.registers, &mut self.core.results[result]);
        for (position, &scalar) in scalars.iter().enumerate() {
            let cell = &registers[scalar.number()];
            let read = Origin { instruction: self.index as u32, cause: Cause::Register(scalar) };
            let is_chosen = |thread: usize| (registers[scalars[2].number()].values[thread] != 0.0) == (position == 0);
            // A compiler may compute one operand of `&&` or `||` where the other has settled the result.
            let other = &registers[scalars[usize::from(position == 0) % scalars.len()].number()];
            let unless_other_is = |settling: f32| {
                let is_truth = |thread: usize| cell.values[thread] == 0.0 || cell.values[thread] == 1.0;
                let settled = threads_where(|thread| is_truth(thread) && other.values[thread] == settling);
                self.active & !(settled & !other.poison)
            };
            match (op, position) {
                (Op::And | Op::Mul, _) => out.inherit(cell, unless_other_is(0.0), read),
                (Op::Or | Op::Max, _) => out.inherit(cell, unless_other_is(1.0), read),
                (Op::Sel, 0 | 1) => out.inherit(cell, self.active & threads_where(is_chosen), read),
                (Op::Dfdx, 0) => out.inherit_across(cell, self.active, read, |thread| thread | 1),
                (Op::Dfdx, _) => out.inherit_across(cell, self.active, read, |thread| thread & !1),
                (Op::Dfdy, 0) => out.inherit_across(cell, self.active, read, |thread| thread & !2),
                (Op::Dfdy, _) => out.inherit_across(cell, self.active, read, |thread| thread | 2),
                _ => out.inherit(cell, self.active, read),
            }
        }
    }

    #[inline(always)]
    fn write_pair(&mut self, vector: Option<&Alu>, scalar: Option<&Alu>) {
        if let Some(vector) = vector {
            self.write_vector(vector.dest);
        }
        if let Some(scalar) = scalar {
            self.write(scalar.dest, |_| SCALAR_RESULT);
        }
    }

    #[inline(always)]
    pub fn write_vector(&mut self, dest: Dest) {
        self.write(dest, usize::from);
    }

    /// Gives each lane of a destination one of the results.
    #[inline(always)]
    fn write(&mut self, dest: Dest, result_for: impl Fn(u8) -> usize) {
        for lane in 0..4 {
            if dest.mask.has(lane) && dest.register.is_general() {
                let result = &self.core.results[result_for(lane)];
                self.core.registers[dest.register.lane(lane).number()].assign(result, self.writable);
            }
        }
    }

    fn branch(&mut self, branch: Branch) -> Threads {
        let Branch::Jump { condition, args, .. } = branch else { return 0 };
        if !condition.compares() {
            return if condition == Condition::Always { self.active } else { 0 };
        }
        args.into_iter().for_each(|lane| self.require(lane, self.active, Cause::Register(lane), "a branch"));
        let [a, b] = args.map(|lane| &self.core.registers[lane.number()].values);
        let [if_greater, if_equal, if_less] =
            [Condition::Gt, Condition::Eq, Condition::Lt].map(|outcome| condition as u8 & outcome as u8 != 0);
        self.active
            & threads_where(|t| if_greater & (a[t] > b[t]) | if_equal & (a[t] == b[t]) | if_less & (a[t] < b[t]))
    }

    fn hand_over(&mut self, threads: Threads) {
        for output in self.shader.interface.outputs() {
            for channel in 0..output.lanes {
                let lane = output.register.lane(channel);
                self.require(lane, threads, Cause::Output(lane), "an output");
                let poison = self.core.registers[lane.number()].poison & threads & self.fragments.covered();
                if output.name == "color" && poison != 0 {
                    self.record.poisoned_channels |= 1 << channel;
                }
            }
        }
    }

    /// Reports the poison that some threads hold in a lane whose value matters.
    pub fn require(&mut self, lane: Scalar, threads: Threads, cause: Cause, sink: &str) {
        let cell = &self.core.registers[lane.number()];
        let mut previous = None;
        for thread in cell::each(cell.poison & threads & self.fragments.covered()) {
            let origin = cell.origin(thread, self.read(cause));
            if previous.replace(origin) != Some(origin) {
                let when = self.occurrence(1 << thread);
                self.record.note_poison(&self.shader.instructions, origin, sink, when);
            }
        }
    }

    /// A read by the running instruction.
    pub fn read(&self, cause: Cause) -> Origin {
        Origin { instruction: self.index as u32, cause }
    }

    pub fn occurrence(&self, threads: Threads) -> Occurrence {
        Occurrence { lane: threads.trailing_zeros(), cycle: self.clock }
    }
}

with_simd! {
    /// Computes some lanes of an ALU's work into the results from `first` on.
    fn compute(batch: &mut Batch, alu: &Alu, lanes: Mask, first: usize) {
        let ([a, b], folded) = (alu.args, alu.op.folded_lanes());
        let count = folded.map_or(if alu.op == Op::Sel { 3 } else { alu.op.arity() }, usize::from);
        let condition = Source::from(Register::SMUL.lane(0));
        let sources = if folded.is_some() { [a; 4] } else { [a, b, condition, a] };
        for lane in (0..4).filter(|lane| lanes.0 >> lane & 1 != 0) {
            let scalars = match folded {
                Some(_) => [a.scalar(0), a.scalar(1), a.scalar(2), a.scalar(3)],
                None => [a.scalar(lane), b.scalar(lane), condition.scalar(0), a.scalar(lane)],
            };
            let (registers, result) = (&batch.core.registers, first + usize::from(lane));
            let operand = |at: usize| Operand::new(&registers[scalars[at].number()].values, sources[at]);
            alu::evaluate(alu, [operand(0), operand(1), operand(2), operand(3)], batch.core.results[result].start());
            if scalars[..count].iter().any(|scalar| registers[scalar.number()].poison & batch.active != 0) {
                batch.spread_poison(alu.op, &scalars[..count], result);
            }
        }
    }
}

/// The name of something in an instruction whose effect is not known.
fn unsupported_part(instruction: &Instruction) -> Option<String> {
    if let Some((slot, bits)) = instruction.undefined_slots().next() {
        return Some(format!("the undefined PP {} slot {bits:#x}", slot.name()));
    }
    let normalizes = |varying: Varying| matches!(varying.source, VaryingSource::Register(_, Projection::Normalize));
    let name = match instruction.store {
        Some(Store::ReadColor(_)) => "fb_color",
        Some(Store::ReadDepth(_)) => "fb_depth",
        _ if instruction.varying.is_some_and(normalizes) => "load.v normalize",
        _ => instruction.alus().map(|(_, alu)| alu.op).find(|op| !op.is_executed())?.name(),
    };
    Some(format!("the PP operation `{name}`"))
}
