//! What is worked out once about a shader, before any wave runs it.

use rustc_hash::FxHashMap;

use super::Straying;
use super::counting::surely_ends;
use crate::Stage;
use crate::error::Result;
use crate::ir::{
    BinaryOp, Expression, Index, Scalar, Shader, Statement, Storage, UnaryOp, ValueId, Variable,
    VariableId,
};
use crate::reference::coverage::Coverage;
use crate::reference::memory::{Area, Memory};
use crate::reference::number::Lane;

/// What is known of a value from where it is made and used.
#[derive(Clone, Copy)]
struct Usage<'a> {
    /// The first value that is sure to be the same.
    original: ValueId,
    /// Where a wave keeps it. Values of blocks that are not nested share places.
    place: usize,
    loop_depth: usize,
    is_used: bool,
    /// Absent if a loop may come back for it.
    last_use: Option<&'a Statement>,
    /// Its number in the [`Coverage`], if it is a condition.
    condition: Option<usize>,
    /// That of its first lane, if it is a choice.
    first_choice: Option<(Choice, usize)>,
}

/// What an operation has two outcomes of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// Whether a comparison holds, or whether a `min`, a `max` or an `abs` gives its first operand.
    Operand,
    /// Whether a product or a power is of a size that shows in a colour. A highlight is faint on
    /// most inputs.
    Strength,
}

/// A copy of something that may have been copied before.
#[derive(PartialEq, Eq, Hash)]
enum Copy {
    /// With the number of stores and loops that came before.
    Load(VariableId, Index, usize),
    Swizzle(ValueId, [u8; 4], u8),
}

pub struct Plan<'a> {
    pub shader: &'a Shader,
    pub writes_memory: bool,
    /// What an invocation that is lost might do.
    pub(super) risk: Option<Straying>,
    /// The number of columns that the variables need.
    pub(super) slots: usize,
    /// How many of those, from the first, hold outputs.
    pub output_slots: usize,
    first_slots: Vec<usize>,
    /// The number of places that the values need.
    pub(super) places: usize,
    /// Where the shared variables live, by slot.
    pub shared: Option<Area>,
    usages: Vec<Usage<'a>>,
}

struct Survey<'s, 'a> {
    plan: &'s mut Plan<'a>,
    coverage: &'s mut Coverage,
    copies: FxHashMap<Copy, ValueId>,
    changes: usize,
    /// The places that visible values take.
    taken: usize,
}

impl<'a> Plan<'a> {
    pub fn new(shader: &'a Shader, memory: &mut Memory, coverage: &mut Coverage) -> Result<Self> {
        let size = |variable: &Variable| variable.length as usize * usize::from(variable.ty.lanes);
        let outputs = shader.variables.iter().filter(|it| it.storage.is_output());
        let output_slots = outputs.map(size).sum();
        let mut slots = output_slots;
        let mut next_output = 0;
        let mut shared_words = 0;
        let mut first_slots = Vec::new();
        for variable in &shader.variables {
            let (next, size) = match variable.storage {
                Storage::Shared => (&mut shared_words, size(variable)),
                Storage::Constant(_) | Storage::Uniform { .. } => (&mut slots, 0),
                _ if variable.storage.is_output() => (&mut next_output, size(variable)),
                _ => (&mut slots, size(variable)),
            };
            first_slots.push(std::mem::replace(next, *next + size));
        }
        let shared = (shared_words > 0)
            .then(|| memory.allocate(shared_words, Lane::Undefined))
            .transpose()?;
        let unused = |id| Usage {
            original: ValueId(id),
            place: 0,
            loop_depth: 0,
            is_used: false,
            last_use: None,
            condition: None,
            first_choice: None,
        };
        let usages = (0..shader.values.len() as u32).map(unused).collect();
        let writes_memory = shader.writes_memory();
        let risk = writes_memory.then_some(Straying::LostAmongIndices);
        let mut plan = Self {
            shader,
            writes_memory,
            risk,
            slots,
            output_slots,
            first_slots,
            places: 0,
            shared,
            usages,
        };
        Survey {
            plan: &mut plan,
            coverage,
            copies: FxHashMap::default(),
            changes: 0,
            taken: 0,
        }
        .block(&shader.body, 0);
        Ok(plan)
    }

    /// Where the first lane of an element is kept.
    pub fn slot(&self, variable: VariableId, element: u32) -> usize {
        self.first_slots[variable.0 as usize]
            + element as usize * usize::from(self.shader.variable(variable).ty.lanes)
    }

    fn usage(&self, value: ValueId) -> &Usage<'a> {
        &self.usages[value.0 as usize]
    }

    pub(super) fn place(&self, value: ValueId) -> usize {
        self.usage(value).place
    }

    /// Whether two values are sure to be equal, however wide their range is.
    pub(super) fn are_same(&self, a: ValueId, b: ValueId) -> bool {
        self.usage(a).original == self.usage(b).original
    }

    pub(super) fn is_used(&self, value: ValueId) -> bool {
        self.usage(value).is_used
    }

    pub(super) fn is_last_use(&self, value: ValueId, statement: &Statement) -> bool {
        self.usage(value)
            .last_use
            .is_some_and(|last| std::ptr::eq(last, statement))
    }

    pub(super) fn first_choice(&self, value: ValueId) -> Option<(Choice, usize)> {
        self.usage(value).first_choice
    }

    pub(super) fn condition_number(&self, condition: ValueId) -> usize {
        self.usage(condition).condition.unwrap_or_default()
    }
}

impl<'a> Survey<'_, 'a> {
    fn block(&mut self, block: &'a [Statement], loop_depth: usize) {
        for statement in block {
            statement.for_each_operand(|operand| {
                let usage = &mut self.plan.usages[operand.0 as usize];
                usage.is_used = true;
                usage.last_use = (usage.loop_depth == loop_depth).then_some(statement);
            });

            let taken = self.taken;
            match statement {
                Statement::Let(id, expression) => self.define(*id, expression, loop_depth),
                Statement::If {
                    condition,
                    accept,
                    reject,
                } => {
                    self.number(*condition);
                    self.block(accept, loop_depth);
                    self.taken = taken;
                    self.block(reject, loop_depth);
                    self.taken = taken;
                }
                Statement::Loop { body, continuing } => {
                    if !surely_ends(self.plan.shader, body, continuing) {
                        self.plan.risk = Some(Straying::LostInLoop);
                    }
                    self.changes += 1;
                    self.block(body, loop_depth + 1);
                    self.block(continuing, loop_depth + 1);
                    self.taken = taken;
                }
                _ => self.changes += 1,
            }
        }
    }

    fn define(&mut self, id: ValueId, expression: &Expression, loop_depth: usize) {
        let shader = self.plan.shader;
        let copy = match *expression {
            Expression::Load { variable, element }
                if shader.variable(variable).storage != Storage::Shared =>
            {
                Some(Copy::Load(variable, element, self.changes))
            }
            Expression::Swizzle(source, order) => Some(Copy::Swizzle(
                self.plan.usage(source).original,
                order,
                shader.value(id).ty.lanes,
            )),
            Expression::Select { condition, .. } => {
                self.number(condition);
                None
            }
            _ => None,
        };
        if matches!(expression, Expression::InBounds { .. }) {
            self.plan.risk.get_or_insert(Straying::LostAmongIndices);
        }
        let ty = shader.value(id).ty;
        let choice = match *expression {
            Expression::Unary(UnaryOp::Abs, _)
            | Expression::Binary(BinaryOp::Min | BinaryOp::Max, ..) => Some(Choice::Operand),
            Expression::Binary(op, ..) if op.is_comparison() => Some(Choice::Operand),
            Expression::Unary(UnaryOp::Exp2, _)
            | Expression::Binary(BinaryOp::Multiply | BinaryOp::Pow, ..) => {
                (ty.scalar == Scalar::Float && shader.stage == Stage::Fragment)
                    .then_some(Choice::Strength)
            }
            _ => None,
        };
        let usage = &mut self.plan.usages[id.0 as usize];
        usage.first_choice = choice.map(|choice| (choice, self.coverage.add_choices(ty.lanes)));
        usage.loop_depth = loop_depth;
        usage.place = self.taken;
        usage.original = copy.map_or(id, |copy| *self.copies.entry(copy).or_insert(id));
        self.taken += 1;
        self.plan.places = self.plan.places.max(self.taken);
    }

    fn number(&mut self, condition: ValueId) {
        self.plan.usages[condition.0 as usize]
            .condition
            .get_or_insert_with(|| self.coverage.add_condition());
    }
}
