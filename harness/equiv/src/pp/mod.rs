//! The PP's instructions as operations on terms.
//!
//! # The model
//!
//! Each lane of a register, of a pipeline register and of the stack is a place, and holds an fp16
//! value. Only a coordinate on its way from the varying unit to the sampler is wider, so a varying
//! that passes through a register is another value than one that does not.
//!
//! A discard ends its thread, which so leaves the mask of every later derivative.

mod arithmetic;
mod fetch;

use shadersim::gpu::{Linkage, Port};
use shadersim::pp::semantics::{Argument, Exit, Meaning, Onward, Stage};
use shadersim::pp::{self, Condition, Scalar, Shader, Target};
use shadersim::storage::Storage;

use crate::Proved;
use crate::core::{Context, Core, Output};
use crate::journal::Journal;
use crate::neighbours::{Neighbours, Sources};
use crate::outcome::Gap;
use crate::state::{Place, Slot, State};
use crate::term::{Arguments, Term, Terms};
use crate::walk::{Wait, Walk};

pub struct Machine<'a> {
    shader: &'a Shader,
    outputs: Vec<(Storage, Port)>,
    is_bound: bool,
    lacks_bounds: bool,
}

impl<'a> Machine<'a> {
    pub fn new(shader: &'a Shader, linkage: Option<&Linkage>) -> Self {
        let stated = Linkage::of_interface(&shader.interface);
        Self {
            shader,
            outputs: linkage.unwrap_or(&stated).outputs.clone(),
            is_bound: linkage.is_some(),
            lacks_bounds: false,
        }
    }

    fn issue<'i>(&'i mut self, context: Context<'i>) -> Issue<'i, 'a> {
        Issue {
            machine: self,
            index: context.walk.at,
            guard: context.walk.guard(),
            terms: context.terms,
            walk: context.walk,
            journal: context.journal,
            neighbours: context.neighbours,
        }
    }
}

/// One instruction at work.
struct Issue<'i, 'a> {
    machine: &'i mut Machine<'a>,
    terms: &'i mut Terms,
    walk: &'i mut Walk,
    journal: &'i mut Journal,
    neighbours: &'i mut Neighbours,
    index: usize,
    guard: Term,
}

fn slot_of(storage: Storage) -> Slot {
    /// The stack grows down from -1, and its places follow those of the registers.
    const FIRST_TEMPORARY: u32 = 96;
    let number = match storage {
        Storage::Lane(lane) => lane.number() as u32,
        Storage::Temporary(lane) => FIRST_TEMPORARY + lane.unsigned_abs(),
        _ => unreachable!("the PP keeps values nowhere else"),
    };
    Place::of_lane(number).whole()
}

impl Issue<'_, '_> {
    /// What some storage holds, to be moved elsewhere.
    fn copy(&mut self, storage: Storage) -> Term {
        let value = self.walk.read(self.terms, slot_of(storage));
        if self.journal.is_kept() {
            let seen = self.terms.seen_by(value, self.guard);
            self.journal.read(self.index, storage, seen);
        }
        value
    }

    /// What a lane holds, to be computed with.
    fn read(&mut self, lane: Scalar) -> Term {
        let value = self.copy(Storage::Lane(lane));
        self.terms.seen_by(value, self.guard)
    }

    fn argument(&mut self, argument: Argument) -> Term {
        let value = self.read(argument.scalar);
        arithmetic::signed(self.terms, value, argument)
    }

    fn write(&mut self, storage: Storage, value: Term) {
        self.journal.write(self.index, Some(storage), value);
        self.walk.write(self.terms, slot_of(storage), value);
    }

    /// A lane that is read across the quad, with what it holds.
    fn source(&mut self, lane: Scalar) -> (Slot, Term) {
        (slot_of(Storage::Lane(lane)), self.read(lane))
    }

    /// Notes that a result takes some sources from the whole quad. Returns its name.
    fn read_across_quad(&mut self, result: Term, sources: Sources) -> Term {
        self.neighbours
            .note(self.terms, self.walk, self.guard, result, sources)
    }

    fn execute(&mut self, meaning: &Meaning) -> Result<(), Gap> {
        for &(register, values) in &meaning.constants {
            for (lane, value) in (0..).zip(values) {
                let value = arithmetic::number(self.terms, value);
                self.write(Storage::Lane(register.lane(lane)), value);
            }
        }
        let coordinate = meaning.varying.map(|it| self.fetch_varying(it));
        if let Some(sampler) = meaning.sampler {
            self.sample(sampler, coordinate.unwrap_or_default());
        }
        if let Some(load) = meaning.load {
            self.load(load)?;
        }
        for stage in [&meaning.multipliers, &meaning.adders, &meaning.combiner] {
            self.calculate(stage);
        }
        if let Some(store) = meaning.store {
            self.store(store)?;
        }
        let condition = self.condition(meaning.exit);
        for lane in meaning
            .expiring
            .iter()
            .flat_map(|it| [0, 1, 2, 3].map(|lane| it.lane(lane)))
        {
            self.walk
                .write(self.terms, slot_of(Storage::Lane(lane)), Term::UNDEFINED);
        }
        self.leave(meaning.exit, condition)
    }

    fn calculate(&mut self, stage: &Stage) {
        let mut results = smallvec::SmallVec::<[Term; 8]>::new();
        for calculation in &stage.calculations {
            let function = calculation.function;
            let is_move = function.op == pp::Op::Mov && function.modifier == pp::Modifier::None;
            let first = calculation.operands[0];
            if is_move && !first.abs && !first.neg {
                results.push(self.copy(Storage::Lane(first.scalar)));
                continue;
            }
            let arguments = calculation.arguments().iter();
            let mut arguments = Arguments::from_iter(arguments.map(|&it| self.argument(it)));
            if function.op.is_derivative() {
                arguments.push(self.walk.mask(self.terms, self.guard));
            }
            let mut result = arithmetic::apply(self.terms, function, &arguments, self.guard);
            if function.op.is_derivative() {
                let sources = calculation
                    .arguments()
                    .iter()
                    .map(|it| self.source(it.scalar))
                    .collect();
                result = self.read_across_quad(result, sources);
            }
            results.push(result);
        }
        for (calculation, result) in stage.calculations.iter().zip(results) {
            for lane in [calculation.forwarded_to, calculation.dest]
                .into_iter()
                .flatten()
            {
                self.write(Storage::Lane(lane), result);
            }
        }
    }

    /// The condition under which a thread jumps.
    fn condition(&mut self, exit: Exit) -> Term {
        match exit.jump {
            None => Term::FALSE,
            Some(jump) if jump.condition == Condition::Always => Term::TRUE,
            Some(jump) => {
                let [a, b] = jump.compared.map(|lane| self.read(lane));
                let condition = arithmetic::compare(self.terms, jump.condition, a, b);
                self.journal.write(self.index, None, condition);
                condition
            }
        }
    }

    fn leave(&mut self, exit: Exit, condition: Term) -> Result<(), Gap> {
        let mut jumps_to_next = None;
        if let Some(jump) = exit.jump {
            let target = jump.target.filter(|&target| target < self.machine.length());
            let target = target.ok_or_else(|| Gap::flow("a branch leads to no instruction"))?;
            jumps_to_next = Some(target).filter(|&target| target == self.index + 1);
            self.walk.branch(self.terms, condition, target)?;
        }
        if exit.otherwise == Onward::Next {
            return Ok(());
        }
        if jumps_to_next.is_some() {
            return Err(Gap::flow("a branch to the next instruction has `stop`"));
        }
        if exit.otherwise == Onward::Discard {
            self.journal.write(self.index, None, Term::FALSE);
            self.walk
                .write(self.terms, Place::ALIVE.whole(), Term::FALSE);
        }
        self.walk.finish(self.terms);
        Ok(())
    }
}

impl Core for Machine<'_> {
    fn length(&self) -> usize {
        self.shader.instructions.len()
    }

    fn branches(&self) -> impl Iterator<Item = (usize, usize)> {
        let code = self.shader.instructions.iter().enumerate();
        code.filter_map(|(index, instruction)| match instruction.jump_target()? {
            Target::Instruction(target) => Some((index, target)),
            Target::Word(_) => None,
        })
    }

    fn last_end(&self) -> usize {
        let code = &self.shader.instructions;
        code.iter()
            .rposition(|it| it.can_finish())
            .unwrap_or_default()
    }

    fn only_ends(&self, _: usize) -> bool {
        false
    }

    fn enter(&mut self, terms: &mut Terms) -> Result<State, Gap> {
        Ok(State::at_entry(terms))
    }

    fn step(&mut self, context: Context<'_>) -> Result<(), Gap> {
        let instruction = &self.shader.instructions[context.walk.at];
        let meaning = Meaning::of(instruction).map_err(|what| Gap::unknown(what.0))?;
        self.issue(context).execute(&meaning)
    }

    fn outputs(&mut self, context: Context<'_>) -> Result<Vec<Output>, Gap> {
        let ports = self.outputs.clone();
        let mut issue = self.issue(context);
        let output = |(storage, port): (Storage, Port)| Output {
            name: port.to_string(),
            is_half: true,
            value: issue.copy(storage),
        };
        Ok(ports.into_iter().map(output).collect())
    }

    fn knows_its_outputs(&self) -> bool {
        self.is_bound || self.shader.interface.first_length.is_some()
    }

    fn lacks_bounds(&self) -> bool {
        self.lacks_bounds
    }

    fn remarks(sides: [&Self; 2]) -> Proved {
        let is_undeclared =
            |side: &&Self| side.shader.interface.color.is_none() && !side.knows_its_outputs();
        let assumption = "the colour is in $0, since none is declared";
        Proved {
            assumptions: Vec::from_iter(sides.iter().any(is_undeclared).then_some(assumption)),
            indexes_registers: false,
        }
    }

    fn compare_state(sides: [&Self; 2], _: [&[Wait]; 2]) -> Result<(), Gap> {
        let [a, b] = sides.map(|side| &side.shader.interface);
        let is_less = |a: Option<u32>, b: Option<u32>| a.zip(b).is_some_and(|(a, b)| b < a);
        let differences = [
            (a.early_z != b.early_z, "when depth is tested"),
            (
                a.pixel_kill != b.pixel_kill,
                "whether a fragment ends those beneath it",
            ),
            (is_less(a.uniforms, b.uniforms), "the number of uniforms"),
            (is_less(a.varyings, b.varyings), "the number of varyings"),
            (is_less(a.samplers, b.samplers), "the number of samplers"),
        ];
        match differences.into_iter().find(|&(differs, _)| differs) {
            Some((_, what)) => Err(Gap::state(format!("their states differ in {what}"))),
            None => Ok(()),
        }
    }
}
