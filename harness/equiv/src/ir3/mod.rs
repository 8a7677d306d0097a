//! The Adreno's instructions as operations on terms.
//!
//! # The model
//!
//! [`Machine`] is one side's program, with what the wave has besides its lanes' state: the const
//! file, the table of aliases and the predication. An [`Issue`] is one instruction at work.
//!
//! - Registers and private memory are places, so a spill and a fill are copies like any other.
//! - Arithmetic is known by its function. Any other instruction is known by its *shape*: all its
//!   fields but those that name registers or serve its timing.
//! - A predicated instruction writes a choice between its result and the old value.
//! - A preamble is a branch that one lane of the first wave takes, or else a wave of its own. Its
//!   consts and its `alias.rt` hold for all waves.

mod arithmetic;
mod bounds;
mod control;
mod interface;
mod memory;
mod operands;
mod private;
mod units;

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shadersim::gpu::Linkage;
use shadersim::ir3::semantics::cell::Cell;
use shadersim::ir3::semantics::texture::Alias;
use shadersim::ir3::semantics::{Meaning, Operation};
use shadersim::ir3::{Flags, Instruction, Opcode, Operand, Shader};

use self::control::Predication;
use crate::Proved;
use crate::core::{Context, Core, Output};
use crate::journal::Journal;
use crate::neighbours::Neighbours;
use crate::outcome::{Gap, Obstacle};
use crate::state::{Place, State};
use crate::term::{Term, Terms};
use crate::walk::{Group, Wait, Walk};

/// The entries of the `alias.tex` table.
const MOST_ALIASES: usize = 16;

pub struct Machine<'a> {
    shader: &'a Shader,
    linkage: Option<&'a Linkage>,
    /// Both sides number them alike.
    shapes: Rc<RefCell<IndexSet<Instruction, FxBuildHasher>>>,
    /// The consts whose values are stated, or that the preamble has written.
    consts: FxHashMap<usize, Term>,
    /// All of `consts` as one term, once an index has needed that.
    const_file: Option<Term>,
    aliases: Vec<(Cell, Operand)>,
    /// What `alias.rt` has bound to each colour component, and whether that is a half.
    bound_outputs: FxHashMap<usize, (Term, bool)>,
    predication: Option<Predication>,
    /// While the preamble runs, the guard of the lane that runs it.
    preamble: Option<Term>,
    /// While an early preamble runs, the lanes of the main shader and where they will start.
    main_shader: Option<(Group, usize)>,
    indexes_registers: bool,
    lacks_bounds: bool,
}

impl<'a> Machine<'a> {
    pub fn pair(shaders: [&'a Shader; 2], linkages: [Option<&'a Linkage>; 2]) -> [Self; 2] {
        let shapes = Rc::default();
        [0, 1].map(|side| Self {
            shader: shaders[side],
            linkage: linkages[side],
            shapes: Rc::clone(&shapes),
            consts: FxHashMap::default(),
            const_file: None,
            aliases: Vec::new(),
            bound_outputs: FxHashMap::default(),
            predication: None,
            preamble: None,
            main_shader: None,
            indexes_registers: false,
            lacks_bounds: false,
        })
    }

    fn issue<'i>(&'i mut self, context: Context<'i>, is_scalar: bool) -> Issue<'i, 'a> {
        let index = context.walk.at;
        let mut lanes = context.walk.guard();
        if let Some(predication) = self.predication.filter(|_| !is_scalar) {
            lanes = context.terms.and(lanes, predication.condition);
        }
        Issue {
            instruction: &self.shader.instructions[index],
            machine: self,
            terms: context.terms,
            walk: context.walk,
            journal: context.journal,
            neighbours: context.neighbours,
            waits: context.waits,
            index,
            is_scalar,
            lanes,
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
    waits: &'i mut Vec<Wait>,
    instruction: &'a Instruction,
    index: usize,
    /// Whether it runs once for the wave, whatever the predication.
    is_scalar: bool,
    /// The guard of the lanes that execute it.
    lanes: Term,
}

impl Issue<'_, '_> {
    fn execute(&mut self, meaning: &Meaning) -> Result<(), Gap> {
        match &meaning.operation {
            Operation::Nothing => {}
            Operation::Fence { .. } => self.fence()?,
            Operation::Compute(alu) => self.compute(alu)?,
            Operation::ParallelMove(moves) => self.move_in_parallel(moves)?,
            Operation::MoveFromLane { moves, lane } => self.move_from_lane(moves, lane)?,
            Operation::Control(control) => self.steer(*control)?,
            Operation::Varying(fetch) => self.fetch_varyings(fetch)?,
            Operation::Texture(access) => self.access_texture(access)?,
            Operation::CrossLane(cross_lane) => self.exchange(cross_lane)?,
            Operation::Memory(access) => self.access_memory(access)?,
            Operation::Alias(alias) => self.alias(alias)?,
        }
        if meaning.takes_aliases {
            self.machine.aliases.clear();
        }
        if meaning.ends_helpers {
            self.walk
                .write(self.terms, Place::HELPERS_ENDED.whole(), Term::TRUE);
        }
        Ok(())
    }

    fn alias(&mut self, alias: &Alias) -> Result<(), Gap> {
        match *alias {
            Alias::Argument { name, .. } if self.machine.aliases.len() >= MOST_ALIASES => {
                return Err(Gap::unknown(Alias::lacks_room(name.operand())));
            }
            Alias::Argument { name, operand } => self.machine.aliases.push((name, operand)),
            Alias::Output { component, source } => {
                if !self.is_sure_in_preamble() {
                    return Err(Gap::unknown("`alias.rt` that not every preamble runs"));
                }
                let value = self.read(&source)?;
                let value = self.of_first_lane(value);
                let bound = (value, source.half);
                self.machine.bound_outputs.insert(component, bound);
            }
        }
        Ok(())
    }
}

impl Core for Machine<'_> {
    fn length(&self) -> usize {
        self.shader.instructions.len()
    }

    fn branches(&self) -> impl Iterator<Item = (usize, usize)> {
        let code = self.shader.instructions.iter().enumerate();
        code.filter_map(|(index, instruction)| Some((index, instruction.target(index)?)))
    }

    fn last_end(&self) -> usize {
        let code = &self.shader.instructions;
        let last = code.iter().rposition(|it| it.opcode == Opcode::End);
        last.unwrap_or_default()
    }

    fn only_ends(&self, index: usize) -> bool {
        let mut rest = self.shader.instructions.iter().skip(index);
        rest.find(|it| it.opcode != Opcode::Nop)
            .is_some_and(|it| it.opcode == Opcode::End)
    }

    fn enter(&mut self, terms: &mut Terms) -> Result<State, Gap> {
        self.load_consts(terms);
        Ok(self.load_inputs(terms))
    }

    fn step(&mut self, context: Context<'_>) -> Result<(), Gap> {
        let instruction = &self.shader.instructions[context.walk.at];
        let matters = Flags::JP | Flags::EQ;
        if instruction.opcode == Opcode::Nop && !instruction.flags.intersects(matters) {
            return Ok(());
        }
        let meaning = Meaning::of(instruction, self.shader.profile)
            .map_err(|_| Gap::unknown(format_args!("this `{}`", instruction.name())))?;
        let mut issue = self.issue(context, meaning.is_scalar);
        if meaning.rejoins {
            issue.refresh_predication();
        }
        issue.execute(&meaning)
    }

    fn admit_lanes(&self) -> Result<(), Gap> {
        if self.predication.is_some() {
            Err(Gap::flow("a branch leads into a predicated region"))
        } else if !self.aliases.is_empty() {
            Err(Gap::flow("a branch leads between an alias and its use"))
        } else {
            Ok(())
        }
    }

    fn outputs(&mut self, context: Context<'_>) -> Result<Vec<Output>, Gap> {
        if self.preamble.is_some() {
            return Err(Gap::flow("the preamble has no end"));
        }
        self.issue(context, false).outputs()
    }

    fn knows_its_outputs(&self) -> bool {
        self.knows_its_interface()
    }

    fn lacks_bounds(&self) -> bool {
        self.lacks_bounds
    }

    fn remarks(sides: [&Self; 2]) -> Proved {
        let mut assumptions = Vec::from_iter(sides.iter().flat_map(|side| side.assumptions()));
        assumptions.sort_unstable();
        assumptions.dedup();
        Proved {
            assumptions,
            indexes_registers: sides[1].indexes_registers,
        }
    }

    fn compare_state(sides: [&Self; 2], waits: [&[Wait]; 2]) -> Result<(), Gap> {
        interface::compare_directives(sides)?;
        // Whether a branch diverges is not encoded. Where A leaves out a (jp), B may do so too.
        let [in_a, in_b] = [0, 1].map(|side| {
            let code = &sides[side].shader.instructions;
            let is_marked = |wait: &Wait| code.get(wait.at).is_some_and(|it| it.has(Flags::JP));
            Vec::from_iter(waits[side].iter().filter(|wait| !is_marked(wait)))
        });
        let excused = rustc_hash::FxHashSet::from_iter(in_a.iter().map(|wait| wait.guard));
        if let Some(wait) = in_b.iter().find(|wait| !excused.contains(&wait.guard)) {
            let reason = format!(
                "the branch at instruction {} may park lanes where there is no (jp)",
                wait.from
            );
            return Err(Gap::new(Obstacle::UnmarkedJoin, reason).on(1).at(wait.at));
        }
        let depths = waits.map(Wait::most_at_once);
        match sides.map(|side| side.shader.directives.branch_stack) {
            [_, Some(b)] if b as usize >= depths[1] => Ok(()),
            [Some(a), Some(b)] if b >= a && depths[1] <= depths[0] => Ok(()),
            [_, None] => Ok(()),
            [_, Some(b)] => {
                let reason = format!("B's branch stack of {b} entries may be too small");
                Err(Gap::new(Obstacle::UnmarkedJoin, reason))
            }
        }
    }
}
