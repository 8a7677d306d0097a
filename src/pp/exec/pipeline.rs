//! The core: which threads run next, and one instruction's trip down the pipeline.

use std::collections::BTreeMap;
use std::ops::Range;

use super::block::{self, Block, Row};
use super::cell::{self, Cause, Cell, Origin, threads_where};
use super::timing::{self, Rates};
use super::{Fragments, Program, Record, Resources, THREADS, Threads, Values};
use crate::machine::observer::{Access, Direction, Issue, Observer};
use crate::machine::simd::with_simd;
use crate::pp::semantics::arithmetic::{self, Operand};
use crate::pp::semantics::{
    Calculation, Jump, MOST_CALCULATIONS, Meaning, Onward, Stage, numbering,
};
use crate::pp::{Condition, Op, Register, Scalar, Shader};
use crate::{Fault, Occurrence, RunOptions};

/// Every register number, and then `^v0` and `^s0`.
pub(super) const REGISTER_LANES: usize = (Register::SMUL.0 as usize + 1) * 4;
/// Finding blocks pays only for a program that has run on more threads than this.
const THREADS_BEFORE_BLOCKS: u64 = 8 * THREADS as u64;

/// What an [observer](crate::machine::observer) hears of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// One lane of a register.
    Register(Scalar),
    /// One lane of the coordinate, on its way from the varying unit to the sampler.
    Coordinate(u8),
    /// One lane of the stack, counted four to a temporary.
    Temporary(i32),
}

/// The state of a batch of threads. One core can run any number of batches and programs.
pub struct Core {
    pub(super) options: RunOptions,
    rates: Rates,
    pub(super) registers: Box<[Cell]>,
    /// What a unit or a stage has computed and not yet written.
    pub(super) results: Box<[Cell; MOST_CALCULATIONS]>,
    /// The lanes of the stack that have been touched, counted four to a temporary.
    pub(super) stack: BTreeMap<i32, Cell>,
    /// Where a block keeps its values.
    pub(super) rows: Vec<Row>,
}

/// The run of one batch.
pub(super) struct Batch<'a> {
    pub core: &'a mut Core,
    pub shader: &'a Shader,
    program: &'a Program,
    observer: Option<&'a mut dyn Observer<Location>>,
    pub resources: Resources<'a>,
    pub fragments: &'a dyn Fragments,
    pub record: &'a mut Record,
    /// The instruction that is running.
    pub index: usize,
    /// The threads that run it.
    pub active: Threads,
    /// The threads whose registers it may change: all of them, unless some are waiting or have
    /// finished.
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
            rows: Vec::new(),
        }
    }

    /// Runs one batch and adds to `record`. Returns the threads that stopped without discarding.
    pub fn run(
        &mut self,
        program: &Program,
        resources: Resources,
        fragments: &dyn Fragments,
        record: &mut Record,
    ) -> Result<Threads, Fault> {
        self.run_observed(program, resources, fragments, record, None)
    }

    /// The same, perhaps with an observer.
    pub fn run_observed<'a>(
        &'a mut self,
        program: &'a Program,
        resources: Resources<'a>,
        fragments: &'a dyn Fragments,
        record: &'a mut Record,
        observer: Option<&'a mut (dyn Observer<Location> + '_)>,
    ) -> Result<Threads, Fault> {
        let shader = program.shader();
        let observer = observer.map(|observer| observer as _);
        record
            .tallies
            .resize(shader.instructions.len(), Default::default());
        record.begin_batch(fragments, self.options.timing);
        run(Batch {
            core: self,
            shader,
            program,
            observer,
            resources,
            fragments,
            record,
            index: 0,
            active: 0,
            writable: 0,
            clock: 0,
        })
    }

    #[cfg(test)]
    pub fn has_computed_a_block(&self) -> bool {
        !self.rows.is_empty()
    }

    /// A register lane as the last batch left it, and the threads in which it is poison.
    pub fn lane(&self, lane: Scalar) -> (&Values, Threads) {
        let cell = &self.registers[lane.number()];
        (&cell.values, cell.poison)
    }
}

with_simd! {
    fn run(mut batch: Batch) -> Result<Threads, Fault> {
        for cell in &mut batch.core.registers {
            cell.reset();
        }
        for cell in batch.core.stack.values_mut() {
            cell.reset();
        }
        batch.run()
    }
}

impl Batch<'_> {
    #[inline(always)]
    fn run(&mut self) -> Result<Threads, Fault> {
        let mut waiting: BTreeMap<usize, Threads> = BTreeMap::new();
        let mut finished = 0;
        self.active = self.fragments.threads();
        let takes_blocks = self.observer.is_none() && self.record.threads > THREADS_BEFORE_BLOCKS;
        let blocks = if takes_blocks {
            self.program.blocks()
        } else {
            &[]
        };
        loop {
            let are_together = waiting.is_empty() && finished == 0;
            if let Some(Some(block)) = blocks.get(self.index)
                && are_together
                && self.may_take(block)
                && block::compute(self, block).is_some()
            {
                self.count_block(block);
                continue;
            }
            let meaning = match self.program.meanings.get(self.index) {
                Some(Ok(meaning)) => meaning,
                Some(Err(what)) => return Err(what.clone().into()),
                None => return Err(Fault::Timeout("a PP thread runs off its program".into())),
            };
            self.writable = if are_together { !0 } else { self.active };
            let jumping = self.step(meaning)?;
            let mut staying = self.active & !jumping;
            if meaning.exit.otherwise == Onward::Finish {
                self.hand_over(staying);
                finished |= staying;
            }
            if meaning.exit.otherwise != Onward::Next {
                staying = 0;
            }
            for register in &meaning.expiring {
                for cell in &mut self.core.registers[register.lane(0).number()..][..4] {
                    cell.expire();
                }
            }
            if staying == self.active && waiting.is_empty() {
                self.index += 1;
                continue;
            }

            if staying != 0 {
                *waiting.entry(self.index + 1).or_default() |= staying;
            }
            if let Some(jump) = meaning.exit.jump.filter(|_| jumping != 0) {
                *waiting
                    .entry(jump.target.unwrap_or(usize::MAX))
                    .or_default() |= jumping;
            }
            let Some((index, threads)) = waiting.pop_first() else {
                return Ok(finished);
            };
            self.index = index;
            self.active = threads;
        }
    }

    /// Runs an instruction for the active threads, and returns those that take its branch.
    #[inline(always)]
    fn step(&mut self, meaning: &Meaning) -> Result<Threads, Fault> {
        self.count_issue();
        for (register, values) in &meaning.constants {
            for (cell, &value) in self.core.registers[register.lane(0).number()..]
                .iter_mut()
                .zip(values)
            {
                *cell.start() = [value; THREADS];
            }
        }
        let fetches = meaning.varying.is_some() || meaning.sampler.is_some();
        let texture_passes = if fetches {
            self.fetch_varying_and_texture(meaning)?
        } else {
            0
        };
        if let Some(load) = meaning.load {
            self.load(load);
        }
        self.calculate(&meaning.multipliers, numbering::MULTIPLIERS);
        self.calculate(&meaning.adders, numbering::ADDERS);
        // A store that reads the combiner's result breaks a rule: it may or may not see that
        // result.
        let store_comes_first = self.core.options.stale_reads;
        if let Some(store) = meaning.store.filter(|_| store_comes_first) {
            self.store(store);
        }
        self.calculate(&meaning.combiner, numbering::COMBINER);
        if let Some(store) = meaning.store.filter(|_| !store_comes_first) {
            self.store(store);
        }
        let jumping = meaning
            .exit
            .jump
            .map_or(0, |jump| self.threads_taking(jump));
        self.count_cycles(meaning, texture_passes)?;
        Ok(jumping)
    }

    /// Counts the instructions of a block that has run, and goes on behind it.
    #[inline(always)]
    fn count_block(&mut self, block: &Block) {
        let threads = u64::from(self.active.count_ones());
        let tallies = &mut self.record.tallies[self.index..][..block.instructions];
        for tally in &mut *tallies {
            tally.issued += threads;
        }
        for &index in &block.slow_instructions {
            if let Ok(meaning) = &self.program.meanings[self.index + index] {
                let (stall, unit) = self.core.rates.stall(meaning, 0);
                tallies[index].stalls[unit] += u64::from(stall) * threads;
                self.clock += u64::from(stall);
            }
        }
        self.clock += block.instructions as u64;
        self.index += block.instructions;
    }

    /// Whether counting is all that a block needs besides its values: it has run before, no trace
    /// follows it, and it cannot meet the cycle limit.
    #[inline(always)]
    fn may_take(&self, block: &Block) -> bool {
        let longest = block.instructions as u64 * self.core.rates.longest_without_texture();
        self.record.tallies[self.index + block.instructions - 1]
            .first
            .is_some()
            && !self.record.is_tracing()
            && self.clock + longest <= self.core.options.cycle_limit
    }

    #[inline(always)]
    fn count_issue(&mut self) {
        let now = self.occurrence(self.active);
        let tally = &mut self.record.tallies[self.index];
        tally.first.get_or_insert(now);
        tally.issued += u64::from(self.active.count_ones());
        if let Some(observer) = &mut self.observer {
            observer.issue(Issue {
                wave: 0,
                instruction: self.index,
                lanes: self.active.into(),
                is_preamble: false,
            });
        }
    }

    #[inline(always)]
    fn count_cycles(&mut self, meaning: &Meaning, texture_passes: u32) -> Result<(), Fault> {
        let (stall, unit) = if timing::can_stall(meaning) {
            self.core.rates.stall(meaning, texture_passes)
        } else {
            (0, 0)
        };
        self.record.tallies[self.index].stalls[unit] +=
            u64::from(stall) * u64::from(self.active.count_ones());
        self.record.follow(self.active, self.index, stall, unit);
        self.clock += 1 + u64::from(stall);
        let limit = self.core.options.cycle_limit;
        if self.clock > limit {
            return Err(Fault::Timeout(format!(
                "a PP thread is still running after {limit} cycles"
            )));
        }
        Ok(())
    }

    #[inline(always)]
    fn calculate(&mut self, stage: &Stage, numbers: Range<usize>) {
        if stage.calculations.is_empty() {
            return;
        }
        compute(self, &stage.calculations);
        if self.observer.is_some() {
            for (result, calculation) in stage.calculations.iter().enumerate() {
                self.observe_operation(numbers.start + result);
                for argument in calculation.arguments() {
                    self.observe(
                        Direction::Read,
                        Location::Register(argument.scalar),
                        self.active,
                    );
                }
            }
        }
        for (result, calculation) in stage.calculations.iter().enumerate() {
            self.observe_operation(numbers.start + result);
            if let Some(lane) = calculation.forwarded_to {
                self.write(lane, result, !0);
            }
            if let Some(lane) = calculation.dest {
                self.write(lane, result, self.writable);
            }
        }
    }

    /// Gives one of the results to a lane, in some threads.
    #[inline(always)]
    pub fn write(&mut self, lane: Scalar, result: usize, threads: Threads) {
        self.core.registers[lane.number()].assign(&self.core.results[result], threads);
        self.observe(Direction::Write, Location::Register(lane), threads);
    }

    /// Tells any observer that the coming accesses belong to these operations of the instruction.
    #[inline(always)]
    pub fn observe_operations(&mut self, numbers: Range<usize>) {
        if let Some(observer) = &mut self.observer {
            observer.attribute_to(numbers);
        }
    }

    /// The same for one operation.
    #[inline(always)]
    pub fn observe_operation(&mut self, number: usize) {
        self.observe_operations(number..number + 1);
    }

    /// Tells any observer what a place holds now.
    #[inline(always)]
    pub fn observe(&mut self, direction: Direction, place: Location, threads: Threads) {
        let Some(observer) = &mut self.observer else {
            return;
        };
        let cell = match place {
            Location::Register(lane) => self.core.registers.get(lane.number()),
            Location::Coordinate(lane) => self.core.results.get(usize::from(lane)),
            Location::Temporary(lane) => self.core.stack.get(&lane),
        };
        let value = |thread: usize| {
            let known = cell.filter(|cell| cell.poison >> thread & 1 == 0)?;
            Some(known.values[thread].to_bits())
        };
        observer.access(Access {
            direction,
            place,
            lanes: (threads & self.active).into(),
            value: &value,
        });
    }

    /// Takes the poison of the lanes that an ALU has read on to its result.
    #[cold]
    fn spread_poison(&mut self, calculation: &Calculation, result: usize) {
        let op = calculation.function.op;
        let scalars = calculation.operands.map(|argument| argument.scalar);
        let scalars = &scalars[..calculation.arity.into()];
        let registers = &self.core.registers;
        let out = &mut self.core.results[result];
        for (position, &scalar) in scalars.iter().enumerate() {
            let cell = &registers[scalar.number()];
            let read = Origin {
                instruction: self.index as u32,
                cause: Cause::Register(scalar),
            };
            let is_chosen = |thread: usize| {
                (registers[scalars[2].number()].values[thread] != 0.0) == (position == 0)
            };
            // A compiler may compute one operand of `&&` or `||` where the other has settled the
            // result.
            let other = &registers[scalars[usize::from(position == 0) % scalars.len()].number()];
            let unless_other_is = |settling: f32| {
                let is_truth =
                    |thread: usize| cell.values[thread] == 0.0 || cell.values[thread] == 1.0;
                let settled =
                    threads_where(|thread| is_truth(thread) && other.values[thread] == settling);
                self.active & !(settled & !other.poison)
            };
            match (op, position) {
                (Op::And | Op::Mul, _) => out.inherit(cell, unless_other_is(0.0), read),
                (Op::Or | Op::Max, _) => {
                    out.inherit(cell, unless_other_is(1.0), read);
                    out.nonzero |=
                        threads_where(|thread| other.values[thread] == 1.0) & !other.poison;
                }
                (Op::Sel, 0 | 1) => out.inherit(cell, self.active & threads_where(is_chosen), read),
                (Op::Dfdx, 0) => out.inherit_across(cell, self.active, read, |thread| thread | 1),
                (Op::Dfdx, _) => out.inherit_across(cell, self.active, read, |thread| thread & !1),
                (Op::Dfdy, 0) => out.inherit_across(cell, self.active, read, |thread| thread & !2),
                (Op::Dfdy, _) => out.inherit_across(cell, self.active, read, |thread| thread | 2),
                _ => out.inherit(cell, self.active, read),
            }
        }
    }

    fn threads_taking(&mut self, jump: Jump) -> Threads {
        let Jump {
            condition,
            compared: args,
            ..
        } = jump;
        if condition == Condition::Always {
            return self.active;
        }
        self.observe_operations(numbering::BRANCH);
        let [first, second] = args.map(|lane| &self.core.registers[lane.number()]);
        let mut settled = first.poison & first.nonzero & !second.poison;
        if settled != 0 {
            let tests_equality = matches!(condition, Condition::Eq | Condition::Ne);
            settled &= threads_where(|thread| tests_equality && second.values[thread] == 0.0);
        }
        for lane in args {
            self.require(
                lane,
                self.active & !settled,
                Cause::Register(lane),
                "a branch",
            );
        }
        let [a, b] = args.map(|lane| &self.core.registers[lane.number()].values);
        let [if_greater, if_equal, if_less] = [Condition::Gt, Condition::Eq, Condition::Lt]
            .map(|outcome| condition as u8 & outcome as u8 != 0);
        self.active
            & threads_where(|t| {
                if_greater & (a[t] > b[t]) | if_equal & (a[t] == b[t]) | if_less & (a[t] < b[t])
            })
    }

    fn hand_over(&mut self, threads: Threads) {
        let mut number = numbering::OUTPUTS.start;
        for output in self.shader.interface.outputs() {
            for channel in 0..output.lanes {
                self.observe_operation(number);
                number += 1;
                let lane = output.register.lane(channel);
                self.require(lane, threads, Cause::Output(lane), "an output");
                let poison =
                    self.core.registers[lane.number()].poison & threads & self.fragments.covered();
                if output.name == "color" && poison != 0 {
                    self.record.poisoned_channels |= 1 << channel;
                }
            }
        }
    }

    /// Reports the poison that some threads hold in a lane whose value matters.
    pub fn require(&mut self, lane: Scalar, threads: Threads, cause: Cause, sink: &str) {
        self.observe(Direction::Read, Location::Register(lane), threads);
        let cell = &self.core.registers[lane.number()];
        let mut previous = None;
        for thread in cell::each(cell.poison & threads & self.fragments.covered()) {
            let origin = cell.origin(thread, self.read(cause));
            if previous.replace(origin) != Some(origin) {
                let when = self.occurrence(1 << thread);
                self.record
                    .note_poison(&self.shader.instructions, origin, sink, when);
            }
        }
    }

    /// A read by the running instruction.
    pub fn read(&self, cause: Cause) -> Origin {
        Origin {
            instruction: self.index as u32,
            cause,
        }
    }

    pub fn occurrence(&self, threads: Threads) -> Occurrence {
        Occurrence {
            lane: threads.trailing_zeros(),
            cycle: self.clock,
        }
    }
}

with_simd! {
    /// Leaves the value of each calculation in the result of the same number.
    fn compute(batch: &mut Batch, calculations: &[Calculation]) {
        for (result, calculation) in calculations.iter().enumerate() {
            let registers = &batch.core.registers;
            let operand = |position: usize| {
                let argument = calculation.operands[position];
                Operand::new(&registers[argument.scalar.number()].values, argument)
            };
            let operands = [operand(0), operand(1), operand(2), operand(3)];
            let values = batch.core.results[result].start();
            arithmetic::evaluate(calculation.function, operands, values);

            let mut poison = 0;
            for argument in calculation.arguments() {
                poison |= registers[argument.scalar.number()].poison;
            }
            if poison & batch.active != 0 {
                batch.spread_poison(calculation, result);
            }
        }
    }
}
