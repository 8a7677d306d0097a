//! Finishes a shader: removes what nothing uses, and gives a precision to operations that have none
//! of their own.

use super::builder::{Emitted, Facts};
use crate::ir::{
    AtomicTarget, Block, Expression, Precision, Scalar, Statement, Storage, Value, Variable,
    VariableId, walk,
};

pub(super) struct Tidied {
    pub values: Vec<Value>,
    pub variables: Vec<Variable>,
    pub body: Block,
    /// The new id of each variable that is kept, by its old one.
    pub renumbered: Vec<Option<VariableId>>,
}

struct Liveness<'a> {
    variables: &'a [Variable],
    used_values: Vec<bool>,
    loaded_variables: Vec<bool>,
    has_changed: bool,
}

impl Liveness<'_> {
    fn is_needed(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(id, expression) => {
                self.used_values[id.0 as usize] || matches!(expression, Expression::Atomic { .. })
            }
            Statement::Store { variable, .. } => {
                let index = variable.0 as usize;
                self.loaded_variables[index] || self.variables[index].storage != Storage::Private
            }
            _ => true,
        }
    }

    /// Marks what a block needs, from its end. Gives whether anything in it is needed.
    fn mark(&mut self, block: &[Statement]) -> bool {
        let mut any = false;
        for statement in block.iter().rev() {
            let is_needed = match statement {
                Statement::If { accept, reject, .. } => self.mark(accept) | self.mark(reject),
                // A loop always stays, since it may never end.
                Statement::Loop { body, continuing } => {
                    self.mark(continuing) | self.mark(body) | true
                }
                _ => self.is_needed(statement),
            };
            if is_needed {
                statement.for_each_operand(|operand| self.used_values[operand.0 as usize] = true);
                if let Statement::Let(_, Expression::Load { variable, .. }) = statement {
                    self.has_changed |=
                        !std::mem::replace(&mut self.loaded_variables[variable.0 as usize], true);
                }
            }
            any |= is_needed;
        }
        any
    }

    fn sweep(&self, block: &mut Block) {
        block.retain_mut(|statement| match statement {
            Statement::If { accept, reject, .. } => {
                self.sweep(accept);
                self.sweep(reject);
                !accept.is_empty() || !reject.is_empty()
            }
            Statement::Loop { body, continuing } => {
                self.sweep(body);
                self.sweep(continuing);
                true
            }
            _ => self.is_needed(statement),
        });
    }
}

pub(super) fn tidy(
    Emitted {
        values,
        variables,
        mut blocks,
        ..
    }: Emitted,
) -> Tidied {
    let mut body = blocks.pop().unwrap_or_default();
    let used_values = vec![false; values.len()];
    let loaded_variables = vec![false; variables.len()];
    let mut liveness = Liveness {
        variables: &variables,
        used_values,
        loaded_variables,
        has_changed: true,
    };
    while std::mem::take(&mut liveness.has_changed) {
        liveness.mark(&body);
    }
    liveness.sweep(&mut body);

    let mut is_accessed = vec![false; variables.len()];
    walk(&body, &mut |statement| {
        if let Some((id, _)) = &statement.accessed() {
            is_accessed[id.0 as usize] = true;
        }
    });
    let mut kept = Vec::new();
    let keep = |(variable, is_accessed): (Variable, bool)| {
        is_accessed.then(|| {
            kept.push(variable);
            VariableId(kept.len() as u32 - 1)
        })
    };
    let renumbered: Vec<_> = variables.into_iter().zip(is_accessed).map(keep).collect();
    renumber(&mut body, &renumbered);
    Tidied {
        values: inherit_precision(&body, &values),
        variables: kept,
        body,
        renumbered,
    }
}

fn renumber(block: &mut Block, new_ids: &[Option<VariableId>]) {
    for statement in block {
        match statement {
            Statement::Store { variable, .. }
            | Statement::Let(_, Expression::Load { variable, .. })
            | Statement::Let(
                _,
                Expression::Atomic {
                    target: AtomicTarget::Shared { variable, .. },
                    ..
                },
            ) => {
                *variable = new_ids[variable.0 as usize].unwrap_or(*variable);
            }
            Statement::If {
                accept: first,
                reject: second,
                ..
            }
            | Statement::Loop {
                body: first,
                continuing: second,
            } => {
                renumber(first, new_ids);
                renumber(second, new_ids);
            }
            _ => {}
        }
    }
}

/// In GLSL ES, an operation whose operands have no precision takes that of the operation that
/// consumes it.
fn inherit_precision(body: &Block, facts: &[Facts]) -> Vec<Value> {
    let mut values: Vec<_> = facts.iter().map(|facts| facts.value).collect();
    let mut definitions = Vec::new();
    walk(body, &mut |statement| {
        if let Statement::Let(id, expression) = statement {
            definitions.push((id, expression));
        }
    });
    for (id, expression) in definitions.into_iter().rev() {
        if values[id.0 as usize].precision == Precision::Medium {
            expression.for_each_operand(|operand| {
                let Facts {
                    qualifier,
                    known,
                    value,
                    ..
                } = facts[operand.0 as usize];
                if qualifier.is_none() && known.is_none() && value.ty.scalar != Scalar::Bool {
                    values[operand.0 as usize].precision = Precision::Medium;
                }
            });
        }
    }
    values
}
