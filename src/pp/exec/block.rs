//! The fast path: a straight run of instructions as one list of steps on rows of values.
//!
//! While all threads of a batch are together, and no lane that such a run takes in is poison, none
//! that it computes is. So its steps need no masks and no bookkeeping, and values need not pass
//! through the registers. Those change only when all steps are done. If anything is in doubt before
//! then, the same instructions run one by one: findings only ever come from that plain twin.

use super::cell::Cell;
use super::fetch::{component, uniform};
use super::pipeline::{Batch, REGISTER_LANES};
use super::{Attribute, THREADS, Values, timing};
use crate::Unsupported;
use crate::machine::simd::with_simd;
use crate::pp::semantics::arithmetic::{self, Operand};
use crate::pp::semantics::{Argument, Function, Meaning, Onward, Stage, fp16};
use crate::pp::{Load, Modifier, Op, Register, Scalar, VaryingSource};

/// One poison input sends a whole block down the plain path, so a longer one would gain nothing.
const MOST_INSTRUCTIONS: usize = 64;

/// A value of each thread.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Row(Values);

/// How a value comes about. Its operands are values, by their steps while a block is built and
/// afterwards by their rows.
#[derive(Clone, Copy, Debug)]
enum Source {
    Register(Scalar),
    Constant(f32),
    Uniform(i32),
    Varying(usize),
    Calculation(Function, [(usize, Argument); 4]),
    /// The commonest calculations have less to look at. This one has the factor of its signs and
    /// its shift.
    Product([usize; 2], f32),
    /// With the sign bit to flip in each operand.
    Sum([usize; 2], [u32; 2]),
}

impl Source {
    fn of_calculation(function: Function, operands: [(usize, Argument); 4]) -> Self {
        let [(a, first), (b, second), ..] = operands;
        let flips = [first, second].map(|argument| u32::from(argument.neg) << 31);
        match function.op {
            _ if first.abs || second.abs || function.modifier != Modifier::None => {
                Self::Calculation(function, operands)
            }
            Op::Mul => {
                let factor = arithmetic::scale_of(function).to_bits() ^ flips[0] ^ flips[1];
                Self::Product([a, b], f32::from_bits(factor))
            }
            Op::Add => Self::Sum([a, b], flips),
            _ => Self::Calculation(function, operands),
        }
    }
}

/// Instructions without a branch, a store, a texture or an index.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub instructions: usize,
    /// Those of them that use a unit which can stall, counted from the first.
    pub slow_instructions: Vec<usize>,
    /// Each with the row that it fills.
    steps: Vec<(Source, usize)>,
    rows: usize,
    /// The lanes that it has written when it ends, each with its row.
    results: Vec<(Scalar, usize)>,
}

/// The block that starts at each instruction, if one does.
pub(super) fn find(meanings: &[Result<Meaning, Unsupported>]) -> Vec<Option<Block>> {
    let mut is_target = vec![false; meanings.len()];
    for meaning in meanings.iter().flatten() {
        let target = meaning.exit.jump.and_then(|jump| jump.target);
        if let Some(mark) = target.and_then(|target| is_target.get_mut(target)) {
            *mark = true;
        }
    }
    let mut blocks = vec![None; meanings.len()];
    let mut first = 0;
    while first < meanings.len() {
        let mut builder = Builder {
            steps: Vec::new(),
            held: [None; _],
            written: Vec::new(),
        };
        let candidates = (first..meanings.len()).take(MOST_INSTRUCTIONS);
        let length = candidates
            .take_while(|&index| index == first || !is_target[index])
            .map_while(|index| meanings[index].as_ref().ok().filter(|it| fits(it)))
            .map(|meaning| builder.add(meaning))
            .count();
        if length > 1 {
            blocks[first] = Some(builder.finish(&meanings[first..first + length]));
        }
        first += length.max(1);
    }
    blocks
}

fn stages(meaning: &Meaning) -> [&Stage; 3] {
    [&meaning.multipliers, &meaning.adders, &meaning.combiner]
}

fn fits(meaning: &Meaning) -> bool {
    let has_plain_varying = meaning.varying.is_none_or(|varying| {
        let is_direct =
            matches!(varying.source, VaryingSource::Interpolated(at, _) if at.offset.is_none());
        is_direct && varying.divisor.is_none()
    });
    let has_plain_load = meaning
        .load
        .is_none_or(|load| matches!(load, Load::Uniform(at) if at.offset.is_none()));
    has_plain_varying
        && has_plain_load
        && meaning.sampler.is_none()
        && meaning.store.is_none()
        && meaning.exit.jump.is_none()
        && meaning.exit.otherwise == Onward::Next
        && reads_only_what_it_fills(meaning)
}

/// Whether every pipeline register that an instruction reads holds a value by then.
fn reads_only_what_it_fills(meaning: &Meaning) -> bool {
    let mut forwarded = Vec::new();
    for stage in stages(meaning) {
        let is_filled = |argument: &Argument| {
            let register = argument.scalar.register;
            register.is_general()
                || meaning.constants.iter().any(|&(own, _)| own == register)
                || register == Register::UNIFORM && meaning.load.is_some()
                || forwarded.contains(&argument.scalar)
        };
        let calculations = stage.calculations.iter();
        if !calculations
            .clone()
            .flat_map(|it| it.arguments())
            .all(is_filled)
        {
            return false;
        }
        forwarded.extend(calculations.filter_map(|it| it.forwarded_to));
    }
    true
}

struct Builder {
    steps: Vec<Source>,
    /// The step whose value each lane holds.
    held: [Option<usize>; REGISTER_LANES],
    written: Vec<Scalar>,
}

impl Builder {
    fn add(&mut self, meaning: &Meaning) {
        for &(register, values) in &meaning.constants {
            for (lane, value) in (0..).zip(values) {
                self.fill(register.lane(lane), Source::Constant(value));
            }
        }
        if let Some(varying) = meaning.varying
            && let VaryingSource::Interpolated(address, _) = varying.source
        {
            for lane in varying.dest.scalars().filter(|it| it.register.is_general()) {
                let number = usize::try_from(component(address, 0, lane.lane));
                self.fill(lane, Source::Varying(number.unwrap_or(usize::MAX)));
            }
        }
        if let Some(load) = meaning.load {
            for lane in 0..4 {
                let source = Source::Uniform(component(load.address(), 0, lane));
                self.fill(Register::UNIFORM.lane(lane), source);
            }
        }
        for stage in stages(meaning) {
            self.calculate(stage);
        }
    }

    fn calculate(&mut self, stage: &Stage) {
        let mut results = Vec::new();
        for calculation in &stage.calculations {
            let arguments = calculation.arguments();
            // The function does not look at those past its own.
            let operands = [0, 1, 2, 3].map(|position| {
                let argument = *arguments.get(position).unwrap_or(&arguments[0]);
                (self.read(argument.scalar), argument)
            });
            results.push(self.step(Source::of_calculation(calculation.function, operands)));
        }
        for (calculation, step) in stage.calculations.iter().zip(results) {
            for lane in calculation.forwarded_to.into_iter().chain(calculation.dest) {
                self.write(lane, step);
            }
        }
    }

    fn step(&mut self, source: Source) -> usize {
        self.steps.push(source);
        self.steps.len() - 1
    }

    fn fill(&mut self, lane: Scalar, source: Source) {
        let step = self.step(source);
        self.write(lane, step);
    }

    fn write(&mut self, lane: Scalar, step: usize) {
        self.held[lane.number()] = Some(step);
        if !self.written.contains(&lane) {
            self.written.push(lane);
        }
    }

    fn read(&mut self, lane: Scalar) -> usize {
        let step = self.held[lane.number()].unwrap_or_else(|| self.step(Source::Register(lane)));
        self.held[lane.number()] = Some(step);
        step
    }

    /// Goes backwards, drops the steps whose values nothing takes, and gives the others rows.
    fn finish(self, meanings: &[Result<Meaning, Unsupported>]) -> Block {
        let mut rows = Rows {
            of_step: vec![None; self.steps.len()],
            ..Rows::default()
        };
        let results = self.written.iter().filter_map(|&lane| {
            let step = self.held[lane.number()]?;
            Some((lane, rows.claim(step)))
        });
        let results = results.collect();
        let mut steps = Vec::new();
        for (step, mut source) in self.steps.into_iter().enumerate().rev() {
            let Some(row) = rows.of_step[step] else {
                continue;
            };
            if let Source::Calculation(_, operands) = &mut source {
                for (operand, _) in operands {
                    *operand = rows.claim(*operand);
                }
            } else if let Source::Product(operands, _) | Source::Sum(operands, _) = &mut source {
                *operands = operands.map(|operand| rows.claim(operand));
            }
            rows.free.push(row);
            steps.push((source, row));
        }
        steps.reverse();
        let can_stall = |&index: &usize| meanings[index].as_ref().is_ok_and(timing::can_stall);
        Block {
            instructions: meanings.len(),
            slow_instructions: (0..meanings.len()).filter(can_stall).collect(),
            steps,
            rows: rows.count,
            results,
        }
    }
}

#[derive(Default)]
struct Rows {
    of_step: Vec<Option<usize>>,
    free: Vec<usize>,
    count: usize,
}

impl Rows {
    fn claim(&mut self, step: usize) -> usize {
        *self.of_step[step].get_or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            })
        })
    }
}

with_simd! {
    /// Gives the registers what a block leaves in them, or changes nothing and returns `None`.
    pub(super) fn compute(batch: &mut Batch, block: &Block) -> Option<()> {
        let rows = &mut batch.core.rows;
        if rows.len() < block.rows {
            rows.resize(block.rows, Row([0.0; THREADS]));
        }
        for (source, row) in &block.steps {
            // A step's own row is never one of its operands'.
            let (below, rest) = rows.split_at_mut(*row);
            let (Row(out), above) = rest.split_first_mut()?;
            let values = |number: usize| match number.checked_sub(row + 1) {
                Some(number) => &above[number].0,
                None => &below[number].0,
            };
            match source {
                &Source::Product([a, b], factor) => {
                    let [a, b] = [values(a), values(b)];
                    fp16::round_finite(out, |t| a[t] * b[t] * factor).then_some(())?;
                }
                &Source::Sum([a, b], [first, second]) => {
                    let [a, b] = [values(a), values(b)];
                    let flipped = |value: f32, sign: u32| f32::from_bits(value.to_bits() ^ sign);
                    let sum = |t: usize| flipped(a[t], first) + flipped(b[t], second);
                    fp16::round_finite(out, sum).then_some(())?;
                }
                Source::Calculation(function, operands) => {
                    let operand = |position: usize| {
                        let (number, argument) = operands[position];
                        Operand::new(values(number), argument)
                    };
                    let operands = [operand(0), operand(1), operand(2), operand(3)];
                    arithmetic::evaluate(*function, operands, out);
                }
                Source::Register(lane) => {
                    let Cell { values, poison, .. } = &batch.core.registers[lane.number()];
                    (poison & batch.active == 0).then(|| *out = *values)?;
                }
                Source::Constant(value) => *out = [*value; THREADS],
                Source::Uniform(number) => *out = [uniform(batch.resources, *number)?; THREADS],
                Source::Varying(number) => {
                    let exists = batch.fragments.interpolate(Attribute::Varying(*number), out);
                    exists.then_some(())?;
                    for value in out {
                        *value = fp16::round(*value);
                    }
                }
            }
        }
        for &(lane, row) in &block.results {
            let cell = &mut batch.core.registers[lane.number()];
            *cell.start() = rows[row].0;
            if !lane.register.is_general() {
                cell.expire();
            }
        }
        Some(())
    }
}
