//! Statements.

use glsl_lang::ast::{
    self, CaseLabelData, ConditionData, ForInitStatementData, IterationStatementData,
    JumpStatementData, SelectionRestStatementData, StatementData,
};

use super::control::{Construct, always_jumps};
use super::lower::Lowerer;
use super::value::Val;
use crate::error::{Error, Result};
use crate::ir::{Block, Index, Statement, Type};
use crate::shader_test::Stage;

fn is_label(statement: &ast::Statement) -> bool {
    matches!(statement.content, StatementData::CaseLabel(_))
}

impl<'a> Lowerer<'a> {
    pub fn statements(&mut self, statements: &'a [ast::Statement]) -> Result<()> {
        for statement in statements {
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a ast::Statement) -> Result<()> {
        self.at(statement, |lowerer| match &statement.content {
            StatementData::Declaration(declaration) => lowerer.declaration(declaration),
            StatementData::Expression(expression) => {
                lowerer.evaluate(expression.content.0.as_ref())
            }
            StatementData::Compound(block) => {
                lowerer.scoped(|lowerer| lowerer.statements(&block.statement_list))
            }
            StatementData::Selection(selection) => lowerer.selection(selection),
            StatementData::Switch(switch) => lowerer.scoped(|lowerer| lowerer.switch(switch)),
            StatementData::Iteration(iteration) => {
                lowerer.scoped(|lowerer| lowerer.iteration(iteration))
            }
            StatementData::Jump(jump) => lowerer.jump_statement(jump),
            StatementData::CaseLabel(_) => {
                Err(Error::invalid("this label is not directly in a `switch`"))
            }
        })
    }

    fn scoped_statement(&mut self, statement: &'a ast::Statement) -> Result<()> {
        self.scoped(|lowerer| lowerer.statement(statement))
    }

    fn evaluate(&mut self, expression: Option<&'a ast::Expr>) -> Result<()> {
        match expression {
            Some(expression) => self.term(expression).map(drop),
            None => Ok(()),
        }
    }

    fn selection(&mut self, selection: &'a ast::SelectionStatement) -> Result<()> {
        let condition = self.scalar(&selection.cond, &[Type::BOOL])?;
        let (accept, reject) = match &selection.rest.content {
            SelectionRestStatementData::Statement(accept) => (accept, None),
            SelectionRestStatementData::Else(accept, reject) => (accept, Some(reject)),
        };
        let accept = self.nested(|lowerer| lowerer.scoped_statement(accept))?;
        let reject = self.nested(|lowerer| match reject {
            Some(reject) => lowerer.scoped_statement(reject),
            None => Ok(()),
        })?;
        self.builder.branch(condition, accept, reject);
        Ok(())
    }

    fn break_unless(&mut self, condition: Val<'a>) {
        self.builder
            .branch(condition, Block::new(), vec![Statement::Break]);
    }

    fn loop_condition(&mut self, condition: &'a ast::Condition) -> Result<()> {
        let condition = match &condition.content {
            ConditionData::Expr(expression) => self.scalar(expression, &[Type::BOOL])?,
            ConditionData::Assignment(ty, name, initialiser) => {
                let qualifiers = self.qualifiers(ty.qualifier.as_ref())?;
                let ty = self.specified_type(&ty.ty)?;
                self.declare_variable(name.as_str(), ty, &qualifiers, Some(initialiser))?;
                let value = self.named(name.as_str())?.load()?;
                self.coerce(value, &Type::BOOL.into())?.parts[0]
            }
        };
        self.break_unless(condition);
        Ok(())
    }

    fn iteration(&mut self, iteration: &'a ast::IterationStatement) -> Result<()> {
        let (condition, body, step) = match &iteration.content {
            IterationStatementData::While(condition, body) => (Some(condition), body, None),
            IterationStatementData::For(start, rest, body) => {
                match &start.content {
                    ForInitStatementData::Expression(expression) => {
                        self.evaluate(expression.as_ref())?;
                    }
                    ForInitStatementData::Declaration(declaration) => {
                        self.declaration(declaration)?;
                    }
                }
                (rest.condition.as_ref(), body, rest.post_expr.as_deref())
            }
            IterationStatementData::DoWhile(body, condition) => {
                let test = |lowerer: &mut Self| {
                    lowerer
                        .scalar(condition, &[Type::BOOL])
                        .map(|go| lowerer.break_unless(go))
                };
                return self.repeat(|lowerer| lowerer.scoped_statement(body), test);
            }
        };
        let body = |lowerer: &mut Self| {
            if let Some(condition) = condition {
                lowerer.loop_condition(condition)?;
            }
            lowerer.scoped_statement(body)
        };
        self.repeat(body, |lowerer| lowerer.evaluate(step))
    }

    /// Whether the selector matches a label. `None` stands for `default`.
    fn matches_label(
        &mut self,
        selector: Val<'a>,
        label: &'a ast::Statement,
    ) -> Result<Option<Val<'a>>> {
        let StatementData::CaseLabel(label) = &label.content else {
            return Ok(None);
        };
        let CaseLabelData::Case(value) = &label.content else {
            return Ok(None);
        };
        Ok(Some(
            selector.equals(selector.like(self.constant_integer(value)?)),
        ))
    }

    fn switch(&mut self, switch: &'a ast::SwitchStatement) -> Result<()> {
        let builder = self.builder;
        let selector = self.scalar(&switch.head, &[Type::INT, Type::UINT])?;
        let never = builder.constant(Type::BOOL, [0; 4]);
        let any = |matches: &mut dyn Iterator<Item = Val<'a>>| {
            matches.reduce(|a, b| a | b).unwrap_or(never)
        };
        let mut cases = Vec::new();
        for case in switch
            .body
            .chunk_by(|before, after| is_label(before) || !is_label(after))
        {
            let (labels, statements) =
                case.split_at(case.iter().take_while(|each| is_label(each)).count());
            let matches = labels
                .iter()
                .map(|label| self.matches_label(selector, label))
                .collect::<Result<Vec<_>>>()?;
            cases.push((matches, statements));
        }
        let is_default = !any(&mut cases
            .iter()
            .flat_map(|(matches, _)| matches)
            .flatten()
            .copied());
        self.once(Construct::Switch, |lowerer| {
            let mut falling_through = None;
            for (matches, statements) in cases {
                let fell = falling_through.map(|flag| builder.load(flag, Index::at(0), None));
                let condition = any(&mut matches
                    .into_iter()
                    .map(|each| each.unwrap_or(is_default))
                    .chain(fell));
                let mut body = lowerer.nested(|lowerer| lowerer.statements(statements))?;
                falling_through = (!always_jumps(&body)).then(|| builder.flag("falling_through"));
                if let Some(flag) = falling_through {
                    builder.set_flag(flag, false);
                    body.extend(builder.block(|| builder.set_flag(flag, true)).0);
                }
                builder.branch(condition, body, Block::new());
            }
            Ok(())
        })
    }

    fn jump_statement(&mut self, jump: &'a ast::JumpStatement) -> Result<()> {
        match &jump.content {
            JumpStatementData::Continue => self.jump(&[Construct::Loop], Statement::Continue),
            JumpStatementData::Break => {
                self.jump(&[Construct::Loop, Construct::Switch], Statement::Break)
            }
            JumpStatementData::Discard if self.stage == Stage::Fragment => {
                self.builder.push(Statement::Discard);
                Ok(())
            }
            JumpStatementData::Discard => Err(Error::invalid("only a fragment shader can discard")),
            JumpStatementData::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).transpose()?;
                match (
                    self.frames.last().and_then(|frame| frame.result.clone()),
                    value,
                ) {
                    (Some(result), Some(value)) => _ = self.assign(&result, value)?,
                    (None, value) if value.as_ref().is_none_or(|value| value.parts.is_empty()) => {}
                    _ => {
                        return Err(Error::invalid(
                            "this `return` does not fit the function's type",
                        ));
                    }
                }
                self.jump(&[Construct::Function], Statement::Break)
            }
        }
    }
}
