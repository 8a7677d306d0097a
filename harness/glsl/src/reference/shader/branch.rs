//! Branches, those that the ranges cannot decide included.
//!
//! If such a branch only assigns variables, an invocation takes both sides and keeps the hull of
//! what they leave. If it may jump or touch memory, the invocation is lost.

use super::column::{Column, Mask, Vector};
use super::plan::Choice;
use super::{Exits, Fate, Wave};
use crate::error::Result;
use crate::ir::{Expression, Scalar, Shader, Statement, Storage, ValueId, VariableId};
use crate::reference::number::Lane;

/// Adds the variables that a block assigns. Gives `false` if it does anything else that lasts.
fn only_assigns(
    shader: &Shader,
    block: &[Statement],
    is_in_loop: bool,
    assigned: &mut Vec<VariableId>,
) -> bool {
    block.iter().all(|statement| match *statement {
        Statement::Let(_, ref expression) => !matches!(
            expression,
            Expression::Atomic { .. } | Expression::Subgroup { .. }
        ),
        Statement::Store { variable, .. } => {
            assigned.push(variable);
            shader.variable(variable).storage != Storage::Shared
        }
        Statement::If {
            ref accept,
            ref reject,
            ..
        } => [accept, reject]
            .iter()
            .all(|side| only_assigns(shader, side, is_in_loop, assigned)),
        Statement::Loop {
            ref body,
            ref continuing,
        } => [body, continuing]
            .iter()
            .all(|part| only_assigns(shader, part, true, assigned)),
        Statement::Break | Statement::Continue => is_in_loop,
        _ => false,
    })
}

/// The sizes at which a term neither vanishes from a colour nor clamps it.
const VISIBLE: std::ops::Range<f64> = 0.125..0.875;

impl Wave<'_, '_, '_> {
    pub(super) fn branch(
        &mut self,
        condition: ValueId,
        [accept, reject]: [&[Statement]; 2],
        active: &mut Mask,
        exits: &mut Exits,
    ) -> Result<()> {
        let [mut accepted, mut undecided] = self.split(condition, active);
        if !undecided.is_empty() {
            match self.assigned_slots([accept, reject]) {
                Some(slots) => self.take_both([accept, reject], &slots, &mut undecided, exits)?,
                None => {
                    for index in undecided.clone().iter() {
                        self.end(index, Fate::Lost, &mut undecided);
                    }
                }
            }
        }
        self.block(accept, &mut accepted, exits)?;
        self.block(reject, active, exits)?;
        active.absorb(&mut accepted);
        active.absorb(&mut undecided);
        Ok(())
    }

    /// Takes out of `active` the invocations for which a condition holds, and those for which it
    /// may.
    fn split(&mut self, condition: ValueId, active: &mut Mask) -> [Mask; 2] {
        let truths = self.value(condition)[0].clone();
        self.cover(condition, &truths, active);
        let [mut accepted, mut undecided] = [(); 2].map(|()| Mask::empty(self.width()));
        match truths {
            Column::Same(Lane::Bits(0)) => {}
            Column::Same(Lane::Bits(_)) => accepted.absorb(active),
            _ => {
                for index in active
                    .clone()
                    .iter()
                    .filter(|&index| truths.get(index) != Lane::Bits(0))
                {
                    active.remove(index);
                    match truths.get(index) {
                        Lane::Bits(_) => accepted.insert(index),
                        Lane::Undecided => undecided.insert(index),
                        _ => self.end(index, Fate::Lost, active),
                    }
                }
            }
        }
        [accepted, undecided]
    }

    /// Every slot of every variable that the sides assign, with its type, if that is all they do.
    fn assigned_slots(&self, sides: [&[Statement]; 2]) -> Option<Vec<(usize, Scalar)>> {
        let shader = self.plan.shader;
        let mut assigned = Vec::new();
        if !sides
            .iter()
            .all(|side| only_assigns(shader, side, false, &mut assigned))
        {
            return None;
        }
        assigned.sort();
        assigned.dedup();
        let slots = assigned.into_iter().flat_map(|id| {
            let variable = shader.variable(id);
            (self.plan.slot(id, 0)..self.plan.slot(id, variable.length))
                .map(|slot| (slot, variable.ty.scalar))
        });
        Some(slots.collect())
    }

    fn take_both(
        &mut self,
        sides: [&[Statement]; 2],
        slots: &[(usize, Scalar)],
        undecided: &mut Mask,
        exits: &mut Exits,
    ) -> Result<()> {
        // The others have yet to take their sides, so no value dies here. Nor is a quad sure to be
        // whole.
        let was_guessing = std::mem::replace(&mut self.is_guessing, true);
        let mut other: Vec<_> = slots
            .iter()
            .map(|&(slot, _)| self.variables[slot].clone())
            .collect();
        self.block(sides[0], undecided, exits)?;
        for (&(slot, _), other) in slots.iter().zip(&mut other) {
            std::mem::swap(&mut self.variables[slot], other);
        }
        self.block(sides[1], undecided, exits)?;
        self.is_guessing = was_guessing;

        let width = self.width();
        for (&(slot, scalar), other) in slots.iter().zip(&other) {
            let column = &mut self.variables[slot];
            for index in undecided.iter() {
                column.set(width, index, column.get(index).or(other.get(index), scalar));
            }
        }
        Ok(())
    }

    /// A comparison goes by its truth, and any other choice by whether it gives its first operand.
    pub(super) fn cover_choice(
        &mut self,
        id: ValueId,
        first: ValueId,
        result: &Vector,
        active: &Mask,
    ) {
        let Some((choice, number)) = self.plan.first_choice(id).filter(|_| !self.is_guessing)
        else {
            return;
        };
        let ty = self.plan.shader.value(id).ty;
        if !self.context.coverage.awaits_choices(number, ty.lanes) {
            return;
        }
        let first = &self.values[self.plan.place(first)];
        for lane in 0..ty.lanes.into() {
            let outcome = |index: usize| match (result[lane].get(index), first[lane].get(index)) {
                (result, _) if choice == Choice::Strength => {
                    result.real().map(|it| VISIBLE.contains(&it.low.abs()))
                }
                (Lane::Bits(truth), _) if ty.scalar == Scalar::Bool => Some(truth != 0),
                (Lane::Bits(result), Lane::Bits(first)) => Some(result == first),
                (result, first) => result
                    .real()
                    .zip(first.real())
                    .map(|(it, to)| it.low <= to.high && to.low <= it.high),
            };
            let invocations = active
                .iter()
                .filter(|&index| self.identities[index].is_some());
            self.context
                .coverage
                .record_choice(number + lane, invocations.filter_map(outcome));
        }
    }

    pub(super) fn cover(&mut self, condition: ValueId, truths: &Column, active: &Mask) {
        let number = self.plan.condition_number(condition);
        let sampled = if matches!(truths, Column::Same(_)) {
            1
        } else {
            usize::MAX
        };
        for index in active
            .iter()
            .filter(|&index| self.identities[index].is_some() && !self.is_guessing)
            .take(sampled)
        {
            if let Lane::Bits(truth) = truths.get(index) {
                self.context.coverage.record(number, truth != 0);
            }
        }
    }
}
