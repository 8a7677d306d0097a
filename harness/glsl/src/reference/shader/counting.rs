//! Recognises the loops that end whatever their bodies compute.

use crate::ir::{
    BinaryOp, Expression, Index, Scalar, Shader, Statement, UnaryOp, ValueId, VariableId, walk,
};

/// A float that counts in steps no smaller than this reaches any limit that does not exceed the
/// next.
const LEAST_STEP: f32 = 1.0 / 1024.0;
const LARGEST_FLOAT_LIMIT: f32 = 1024.0;
/// A loop with more trips may meet the emulator's cycle limit, which would be blamed on the
/// compiler.
const LARGEST_LIMIT: f32 = 4096.0;

/// Whether a loop runs once, or counts a variable towards a constant.
pub(super) fn surely_ends(shader: &Shader, body: &[Statement], continuing: &[Statement]) -> bool {
    runs_once(body)
        || Loop {
            shader,
            body,
            continuing,
        }
        .counts()
        .is_some()
}

/// A `switch`, or a function with an early `return`.
fn runs_once(body: &[Statement]) -> bool {
    fn leaves(block: &[Statement]) -> bool {
        match block.last() {
            Some(Statement::If { accept, reject, .. }) => leaves(accept) && leaves(reject),
            last => matches!(last, Some(Statement::Break | Statement::Discard)),
        }
    }
    fn continues(statement: &Statement) -> bool {
        match statement {
            Statement::If { accept, reject, .. } => accept.iter().chain(reject).any(continues),
            other => *other == Statement::Continue,
        }
    }
    leaves(body) && !body.iter().any(continues)
}

struct Loop<'a> {
    shader: &'a Shader,
    body: &'a [Statement],
    continuing: &'a [Statement],
}

impl Loop<'_> {
    /// How a value is made, if that is at the top level of the loop.
    fn expression(&self, value: ValueId) -> Option<&Expression> {
        self.body
            .iter()
            .chain(self.continuing)
            .find_map(|statement| match statement {
                Statement::Let(id, expression) if *id == value => Some(expression),
                _ => None,
            })
    }

    fn loaded(&self, value: ValueId) -> Option<VariableId> {
        match *self.expression(value)? {
            Expression::Load {
                variable,
                element: Index { dynamic: None, .. },
            } => Some(variable),
            _ => None,
        }
    }

    fn constant(&self, value: ValueId) -> Option<f32> {
        let Expression::Constant([bits, ..]) = *self.expression(value)? else {
            return None;
        };
        Some(if self.shader.value(value).ty.scalar == Scalar::Float {
            f32::from_bits(bits)
        } else {
            bits.cast_signed() as f32
        })
    }

    fn stores_to(&self, wanted: VariableId) -> usize {
        let mut count = 0;
        for part in [self.body, self.continuing] {
            walk(part, &mut |it| {
                count += usize::from(
                    matches!(*it, Statement::Store { variable, .. } if variable == wanted),
                );
            });
        }
        count
    }

    /// Whether a counter gets past this limit soon, and without wrapping round.
    fn is_limit(&self, value: ValueId) -> bool {
        self.constant(value)
            .is_some_and(|limit| match self.shader.value(value).ty.scalar {
                Scalar::Float => limit.abs() <= LARGEST_FLOAT_LIMIT,
                Scalar::Int => limit.abs() <= LARGEST_LIMIT,
                _ => (1.0..=LARGEST_LIMIT).contains(&limit),
            })
    }

    /// The counter, and what each trip adds to it.
    fn step(&self) -> Option<(VariableId, f32)> {
        self.continuing.iter().find_map(|statement| {
            let Statement::Store {
                variable, value, ..
            } = *statement
            else {
                return None;
            };
            let Expression::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), old, step) =
                *self.expression(value)?
            else {
                return None;
            };
            let declared = self.shader.variable(variable);
            let is_counter =
                (declared.length, declared.ty.lanes, self.stores_to(variable)) == (1, 1, 1);
            let step = self
                .constant(step)
                .filter(|step| step.abs() >= LEAST_STEP)?;
            (is_counter && self.loaded(old) == Some(variable))
                .then_some((variable, if op == BinaryOp::Add { step } else { -step }))
        })
    }

    /// The loop goes on only while the first of these is less than the second, or no greater.
    fn test(&self) -> Option<[ValueId; 2]> {
        let first = self
            .body
            .iter()
            .find(|statement| !matches!(statement, Statement::Let(..)))?;
        let Statement::If {
            condition,
            accept,
            reject,
        } = first
        else {
            return None;
        };
        let mut goes_on_if = match (&accept[..], &reject[..]) {
            ([Statement::Break], _) => false,
            (_, [Statement::Break]) => true,
            _ => return None,
        };
        let mut comparison = self.expression(*condition)?;
        if let Expression::Unary(UnaryOp::Not, negated) = *comparison {
            goes_on_if = !goes_on_if;
            comparison = self.expression(negated)?;
        }
        match (comparison, goes_on_if) {
            (&Expression::Binary(BinaryOp::Less, a, b), true)
            | (&Expression::Binary(BinaryOp::GreaterEqual, a, b), false) => Some([a, b]),
            (&Expression::Binary(BinaryOp::Less, a, b), false)
            | (&Expression::Binary(BinaryOp::GreaterEqual, a, b), true) => Some([b, a]),
            _ => None,
        }
    }

    fn counts(&self) -> Option<()> {
        let (counter, step) = self.step()?;
        let [lower, upper] = self.test()?;
        let (moving, limit) = if step > 0.0 {
            (lower, upper)
        } else {
            (upper, lower)
        };
        (self.loaded(moving) == Some(counter) && self.is_limit(limit)).then_some(())
    }
}
