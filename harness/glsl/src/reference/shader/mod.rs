//! Runs one shader for many invocations in step, as a GPU does, so that derivatives and barriers
//! need nothing more.
//!
//! An invocation whose path cannot be followed is *lost*: it runs no further, and all that it might
//! have written is undefined.

mod access;
mod branch;
mod column;
mod counting;
mod emission;
mod evaluate;
mod floats;
mod pack;
mod plan;
mod subgroup;
mod texture;

use std::cell::Cell;

pub(super) use self::column::Column;
use self::column::{Mask, Vector};
pub(super) use self::emission::Emitted;
pub(super) use self::plan::Plan;
use super::coverage::Coverage;
use super::memory::Memory;
use super::model::Model;
use super::number::Lane;
use super::resources::Bindings;
use crate::Stage;
use crate::error::{Error, Result};
use crate::ir::{Builtin, Statement, ValueId, VariableId};

/// What became of an invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Running,
    Discarded,
    Lost,
}

/// What the waves of one draw or dispatch share.
pub(super) struct Context<'a> {
    pub model: &'a Model,
    pub bindings: Bindings<'a>,
    pub memory: &'a mut Memory,
    pub coverage: &'a mut Coverage,
    pub effort: &'a Effort,
}

impl Context<'_> {
    /// Allows for invocations of a shader of which nothing is known, not even how many there are.
    pub fn skip(&mut self, plan: &Plan) {
        if let Some(straying) = plan.risk {
            self.effort.note(straying);
        }
        if plan.writes_memory {
            self.memory.spoil();
        }
    }
}

/// How hard the shaders have been to follow.
pub(super) struct Effort {
    /// The most statements that one wave may run.
    pub step_limit: u64,
    /// The statements that all waves have run.
    pub steps: Cell<u64>,
    /// The first way in which an invocation may have gone astray.
    pub straying: Cell<Option<Straying>>,
    /// See [`crate::reference::Reference::undefined_channels`].
    pub undefined_channels: Cell<u32>,
}

impl Effort {
    fn note(&self, straying: Straying) {
        self.straying.update(|first| first.or(Some(straying)));
    }
}

/// Why a GPU may fault or hang on some inputs, through no fault of a compiler's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Straying {
    /// An index lies outside its array, or is undefined.
    #[error("it may index out of bounds")]
    Index,
    /// An invocation was lost in a shader that computes indices or writes memory.
    #[error(
        "a branch depends on rounding, and the reference cannot follow its indices and stores \
         from there"
    )]
    LostAmongIndices,
    /// An invocation was lost in a shader with a loop that does not simply count.
    #[error(
        "a branch depends on rounding, and the reference cannot tell whether its loops end from \
         there"
    )]
    LostInLoop,
}

/// An invocation's work group and its place there. A helper invocation has none, and touches no
/// memory.
pub(super) type Identity = Option<(u32, u32)>;

/// Invocations that run together. In a fragment shader each four are a quad, row by row from the
/// bottom.
pub(super) struct Wave<'w, 'p, 'a> {
    context: &'w mut Context<'a>,
    plan: &'p Plan<'p>,
    identities: Vec<Identity>,
    fates: Vec<Fate>,
    /// The number of invocations that are `Running`.
    running: usize,
    /// By [`Plan::place`].
    values: Vec<Vector>,
    /// By [`Plan::slot`].
    variables: Vec<Column>,
    /// By invocation, in a geometry shader.
    emitted: Vec<Emitted>,
    epoch: u32,
    /// Whether the active invocations only may be here, since a branch was undecided.
    is_guessing: bool,
    steps: u64,
}

/// The invocations that have left the body of the innermost loop.
struct Exits {
    broken: Mask,
    continued: Mask,
}

impl<'w, 'p, 'a> Wave<'w, 'p, 'a> {
    pub fn new(
        context: &'w mut Context<'a>,
        plan: &'p Plan<'p>,
        identities: Vec<Identity>,
    ) -> Self {
        let width = identities.len();
        let values = Vec::with_capacity(plan.places);
        let variables = vec![Column::default(); plan.slots];
        let fates = vec![Fate::Running; width];
        let emitters = if plan.shader.stage == Stage::Geometry {
            width
        } else {
            0
        };
        let emitted = vec![Emitted::default(); emitters];
        Self {
            context,
            plan,
            identities,
            fates,
            running: width,
            values,
            variables,
            emitted,
            epoch: 0,
            is_guessing: false,
            steps: 0,
        }
    }

    fn width(&self) -> usize {
        self.fates.len()
    }

    /// Gives an input its values, by element and lane.
    pub fn feed(&mut self, variable: VariableId, mut column: impl FnMut(u32, usize) -> Column) {
        let declared = self.plan.shader.variable(variable);
        for element in 0..declared.length {
            for lane in 0..declared.ty.lanes.into() {
                self.variables[self.plan.slot(variable, element) + lane] = column(element, lane);
            }
        }
    }

    /// Gives a built-in input its values, by invocation and lane, if the shader reads it.
    pub fn feed_builtin(&mut self, builtin: Builtin, value: impl Fn(usize, usize) -> Lane) {
        let width = self.width();
        if let Some(variable) = self.plan.shader.builtin(builtin) {
            self.feed(variable, |_, lane| {
                Column::from_fn(width, |invocation| value(invocation, lane))
            });
        }
    }

    pub fn run(mut self) -> Result<Results<'p>> {
        let mut exits = self.exits();
        self.block(
            &self.plan.shader.body,
            &mut Mask::full(self.width()),
            &mut exits,
        )?;
        Ok(Results {
            plan: self.plan,
            variables: self.variables,
            fates: self.fates,
            emitted: self.emitted,
        })
    }

    fn exits(&self) -> Exits {
        Exits {
            broken: Mask::empty(self.width()),
            continued: Mask::empty(self.width()),
        }
    }

    /// Leaves in `active` the invocations that reach the end of the block.
    fn block(&mut self, block: &[Statement], active: &mut Mask, exits: &mut Exits) -> Result<()> {
        for statement in block {
            if active.is_empty() {
                break;
            }
            self.step()?;
            self.statement(statement, active, exits)?;
            statement.for_each_operand(|operand| {
                if self.plan.is_last_use(operand, statement) && !self.is_guessing {
                    self.values[self.plan.place(operand)] = Vector::default();
                }
            });
        }
        Ok(())
    }

    /// A place is made when it is first needed, since many runs reach little of a large shader.
    fn keep(&mut self, id: ValueId, value: Vector) {
        let place = self.plan.place(id);
        if let Some(kept) = self.values.get_mut(place) {
            *kept = value;
        } else {
            self.values.resize_with(place, Vector::default);
            self.values.push(value);
        }
    }

    fn step(&mut self) -> Result<()> {
        self.steps += 1;
        let Effort {
            step_limit: limit,
            ref steps,
            ..
        } = *self.context.effort;
        steps.update(|steps| steps + 1);
        if self.steps > limit {
            return Err(Error::unsupported(format!(
                "a shader that runs for more than {limit} steps"
            )));
        }
        Ok(())
    }

    fn statement(
        &mut self,
        statement: &Statement,
        active: &mut Mask,
        exits: &mut Exits,
    ) -> Result<()> {
        match *statement {
            Statement::Let(id, ref expression) => {
                let value = self.evaluate(id, expression, active);
                self.keep(id, value);
            }
            Statement::Store {
                variable,
                element,
                mask,
                value,
            } => self.store(variable, element, mask, value, active),
            Statement::StoreBuffer { address, value } => self.store_buffer(address, value, active),
            Statement::StoreImage {
                image,
                coordinate,
                value,
            } => self.store_image(image, coordinate, value, active),
            Statement::If {
                condition,
                ref accept,
                ref reject,
            } => {
                self.branch(condition, [accept, reject], active, exits)?;
            }
            Statement::Loop {
                ref body,
                ref continuing,
            } => {
                let mut exits = self.exits();
                while !active.is_empty() {
                    self.step()?;
                    self.block(body, active, &mut exits)?;
                    active.absorb(&mut exits.continued);
                    self.block(continuing, active, &mut exits)?;
                }
                *active = exits.broken;
            }
            Statement::Break => exits.broken.absorb(active),
            Statement::Continue => exits.continued.absorb(active),
            Statement::Discard => {
                for index in active.clone().iter() {
                    self.end(index, Fate::Discarded, active);
                }
            }
            // A barrier that only some of the group reach is undefined.
            Statement::Barrier if active.count() < self.width() => self.context.memory.spoil(),
            Statement::Barrier => self.epoch += 1,
            Statement::MemoryBarrier => {}
            Statement::EmitVertex { stream } => self.emit_vertex(stream, active),
            Statement::EndPrimitive { stream } => self.end_primitive(stream, active),
        }
        Ok(())
    }

    fn end(&mut self, index: usize, fate: Fate, active: &mut Mask) {
        active.remove(index);
        self.fates[index] = fate;
        self.running -= 1;
        if let Some(straying) = self.plan.risk.filter(|_| fate == Fate::Lost) {
            self.context.effort.note(straying);
        }
        if fate == Fate::Lost && self.plan.writes_memory && self.identities[index].is_some() {
            self.context.memory.spoil();
        }
    }
}

/// What a wave leaves.
pub(super) struct Results<'w> {
    plan: &'w Plan<'w>,
    variables: Vec<Column>,
    pub fates: Vec<Fate>,
    pub emitted: Vec<Emitted>,
}

impl Results<'_> {
    /// One lane of an output. It is undefined if there is no such lane, or if the invocation was
    /// lost.
    pub fn output(
        &self,
        variable: Option<VariableId>,
        element: u32,
        lane: usize,
        invocation: usize,
    ) -> Lane {
        let has_it = |&variable: &VariableId| {
            let declared = self.plan.shader.variable(variable);
            element < declared.length
                && lane < declared.ty.lanes.into()
                && self.fates[invocation] != Fate::Lost
        };
        let column = variable
            .filter(has_it)
            .map(|variable| &self.variables[self.plan.slot(variable, element) + lane]);
        column.map_or(Lane::Undefined, |column| column.get(invocation))
    }

    /// All the outputs of an invocation, by [`Plan::slot`].
    pub fn outputs(&self, invocation: usize) -> impl Iterator<Item = Lane> {
        let is_lost = self.fates[invocation] == Fate::Lost;
        let columns = self.variables[..self.plan.output_slots].iter();
        columns.map(move |column| {
            if is_lost {
                Lane::Undefined
            } else {
                column.get(invocation)
            }
        })
    }

    /// All the lanes of an output's element.
    pub fn vector(
        &self,
        variable: Option<VariableId>,
        element: u32,
        invocation: usize,
    ) -> [Lane; 4] {
        std::array::from_fn(|lane| self.output(variable, element, lane, invocation))
    }
}
