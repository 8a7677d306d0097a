//! Emits the IR, evaluating constants and inferring precision on the way.
//!
//! Every value whose operands are known has known bits, which is what array sizes and the like
//! need. It becomes an IR constant only if every compiler must get those same bits: `sin(1.0)`
//! stays an operation, so that the reference gives it a range.

use std::cell::RefCell;
use std::collections::HashMap;

use super::value::Val;
use crate::ir::{
    BinaryOp, Bits, Block, Expression, Index, Precision, Scalar, Statement, Storage, Type, UnaryOp,
    Value, ValueId, Variable, VariableId,
};

/// What the front end knows of a value.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub value: Value,
    /// Its precision qualifier. Literals, booleans and all of desktop GLSL have none.
    pub qualifier: Option<Precision>,
    pub known: Option<Bits>,
    /// Whether it is an [`Expression::Constant`].
    pub is_literal: bool,
}

#[derive(Default)]
pub(super) struct Emitted {
    pub values: Vec<Facts>,
    pub variables: Vec<Variable>,
    /// The blocks that are open, outermost first.
    pub blocks: Vec<Block>,
    /// The contents of `const` variables that are computed.
    known_variables: HashMap<VariableId, Vec<Bits>>,
    /// Statements and variables' elements so far.
    size: usize,
}

pub(super) struct Builder {
    /// Whether precision qualifiers mean anything.
    pub es: bool,
    emitted: RefCell<Emitted>,
}

impl Builder {
    pub fn new(es: bool) -> Self {
        Self {
            es,
            emitted: RefCell::new(Emitted {
                blocks: vec![Vec::new()],
                ..Emitted::default()
            }),
        }
    }

    pub fn finish(&self) -> Emitted {
        self.emitted.take()
    }

    pub fn size(&self) -> usize {
        self.emitted.borrow().size
    }

    pub fn depth(&self) -> usize {
        self.emitted.borrow().blocks.len()
    }

    pub fn facts(&self, id: ValueId) -> Facts {
        self.emitted.borrow().values[id.0 as usize]
    }

    /// Appends to the innermost block, unless that has already jumped away.
    pub fn push(&self, statement: Statement) {
        let mut emitted = self.emitted.borrow_mut();
        emitted.size += 1;
        if let Some(block) = emitted
            .blocks
            .last_mut()
            .filter(|block| !block.last().is_some_and(Statement::is_jump))
        {
            block.push(statement);
        }
    }

    pub fn append(&self, block: Block) {
        for statement in block {
            self.push(statement);
        }
    }

    /// Collects what `fill` emits in a block of its own.
    pub fn block<T>(&self, fill: impl FnOnce() -> T) -> (Block, T) {
        self.emitted.borrow_mut().blocks.push(Vec::new());
        let result = fill();
        (
            self.emitted.borrow_mut().blocks.pop().unwrap_or_default(),
            result,
        )
    }

    pub fn branch(&self, condition: Val, accept: Block, reject: Block) {
        match condition.literal() {
            Some(bits) => self.append(if bits[0] != 0 { accept } else { reject }),
            None => self.push(Statement::If {
                condition: condition.id,
                accept,
                reject,
            }),
        }
    }

    pub fn variable(&self, variable: Variable) -> VariableId {
        let mut emitted = self.emitted.borrow_mut();
        emitted.size += variable.length as usize;
        emitted.variables.push(variable);
        VariableId(emitted.variables.len() as u32 - 1)
    }

    pub fn is_shared(&self, variable: VariableId) -> bool {
        self.emitted.borrow().variables[variable.0 as usize].storage == Storage::Shared
    }

    /// A private boolean.
    pub fn flag(&self, name: &str) -> VariableId {
        let ty = Type::BOOL;
        let precision = Precision::High;
        self.variable(Variable {
            name: name.to_owned(),
            ty,
            length: 1,
            precision,
            storage: Storage::Private,
        })
    }

    pub fn set_flag(&self, flag: VariableId, value: bool) {
        let value = self.constant(Type::BOOL, [value.into(), 0, 0, 0]).id;
        self.push(Statement::Store {
            variable: flag,
            element: Index::at(0),
            mask: 1,
            value,
        });
    }

    /// Records what a variable holds for good. If that is all literals, it needs no storing.
    pub fn fix_contents(&self, variable: VariableId, contents: Vec<Bits>, are_literals: bool) {
        let mut emitted = self.emitted.borrow_mut();
        if are_literals {
            emitted.variables[variable.0 as usize].storage = Storage::Constant(contents);
        } else {
            emitted.known_variables.insert(variable, contents);
        }
    }

    pub fn load(
        &self,
        variable: VariableId,
        element: Index,
        qualifier: Option<Precision>,
    ) -> Val<'_> {
        let emitted = self.emitted.borrow();
        let declared = &emitted.variables[variable.0 as usize];
        let at = |contents: &Vec<Bits>| {
            contents
                .get(element.constant as usize)
                .copied()
                .filter(|_| element.dynamic.is_none())
        };
        let literal = if let Storage::Constant(contents) = &declared.storage {
            at(contents)
        } else {
            None
        };
        let ty = declared.ty;
        let known = literal.or_else(|| emitted.known_variables.get(&variable).and_then(at));
        drop(emitted);
        self.define(
            ty,
            literal.map_or(Expression::Load { variable, element }, Expression::Constant),
            qualifier,
            known,
        )
    }

    pub fn constant(&self, ty: Type, bits: Bits) -> Val<'_> {
        self.emit_qualified(ty, Expression::Constant(bits), None)
    }

    pub fn int(&self, value: i32) -> Val<'_> {
        self.constant(Type::INT, [value.cast_unsigned(), 0, 0, 0])
    }

    /// Emits an operation at the highest precision of its operands.
    pub fn emit(&self, ty: Type, expression: Expression) -> Val<'_> {
        let mut qualifier = None;
        expression
            .for_each_operand(|operand| qualifier = qualifier.max(self.facts(operand).qualifier));
        self.emit_qualified(ty, expression, qualifier)
    }

    pub fn emit_qualified(
        &self,
        ty: Type,
        expression: Expression,
        qualifier: Option<Precision>,
    ) -> Val<'_> {
        let known = expression.fold(ty, |id| {
            Some((self.facts(id).value.ty, self.facts(id).known?))
        });
        match known {
            Some(bits) if self.folds_exactly(ty, &expression, bits, qualifier) => {
                self.define(ty, Expression::Constant(bits), qualifier, known)
            }
            _ => self.define(ty, expression, qualifier, known),
        }
    }

    fn define(
        &self,
        ty: Type,
        expression: Expression,
        qualifier: Option<Precision>,
        known: Option<Bits>,
    ) -> Val<'_> {
        let qualifier = qualifier.filter(|_| self.es);
        let facts = Facts {
            value: Value {
                ty,
                precision: qualifier.unwrap_or(Precision::High),
            },
            qualifier: qualifier.filter(|_| ty.scalar != Scalar::Bool),
            known,
            is_literal: matches!(expression, Expression::Constant(_)),
        };
        let id = ValueId(self.emitted.borrow().values.len() as u32);
        self.emitted.borrow_mut().values.push(facts);
        self.push(Statement::Let(id, expression));
        Val { builder: self, id }
    }

    /// Whether `bits` is the only result that GLSL allows.
    fn folds_exactly(
        &self,
        ty: Type,
        expression: &Expression,
        bits: Bits,
        qualifier: Option<Precision>,
    ) -> bool {
        let mut all_literal = true;
        expression.for_each_operand(|operand| all_literal &= self.facts(operand).is_literal);
        let all = |id: ValueId, holds: &dyn Fn(u32) -> bool| {
            let Facts { value, known, .. } = self.facts(id);
            known.is_some_and(|bits| {
                bits[..value.ty.lanes.into()]
                    .iter()
                    .all(|&lane| holds(lane))
            })
        };
        let is_float = |id| self.facts(id).value.ty.scalar == Scalar::Float;
        let is_safe = match *expression {
            Expression::Constant(_) => return true,
            Expression::Swizzle(..) | Expression::Compose(_) | Expression::Select { .. } => {
                return all_literal;
            }
            Expression::Unary(UnaryOp::Convert, a)
                if is_float(a) && matches!(ty.scalar, Scalar::Int | Scalar::Uint) =>
            {
                let least = if ty.scalar == Scalar::Uint {
                    0.0
                } else {
                    i32::MIN as f32
                };
                all(a, &|lane| {
                    (least..i32::MAX as f32).contains(&f32::from_bits(lane))
                })
            }
            Expression::Unary(op, _) => {
                use UnaryOp::{
                    Acos, Asin, Cos, Exp2, InverseSqrt, Log2, PackHalf, Round, Sin, Sqrt,
                };
                !matches!(
                    op,
                    Round | Sqrt | InverseSqrt | Exp2 | Log2 | Sin | Cos | Asin | Acos | PackHalf
                )
            }
            Expression::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight, _, count) => {
                all(count, &|lane| lane < 32)
            }
            Expression::Binary(BinaryOp::Divide, a, b) if !is_float(a) => all(b, &|lane| lane != 0),
            Expression::Binary(BinaryOp::Modulo, a, b) => {
                !is_float(a)
                    && all(a, &|lane| lane.cast_signed() >= 0)
                    && all(b, &|lane| lane.cast_signed() > 0)
            }
            Expression::Binary(op, ..) => {
                !matches!(op, BinaryOp::Pow | BinaryOp::Atan2 | BinaryOp::Dot)
            }
            _ => false,
        };
        let is_finite =
            ty.scalar != Scalar::Float || bits.iter().all(|&lane| f32::from_bits(lane).is_finite());
        let may_round = ty.scalar == Scalar::Float && qualifier == Some(Precision::Medium);
        all_literal && is_safe && is_finite && !may_round
    }
}
