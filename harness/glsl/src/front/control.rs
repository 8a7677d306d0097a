//! Turns `break`, `continue` and `return` into the IR's jumps, which reach only the innermost loop.
//!
//! A function or a `switch` is a loop that runs once. A jump that crosses loops sets a flag, which
//! is tested after each. Where every jump out of a once-only loop can be moved to the end of a
//! branch, the loop is dissolved.

use super::lower::{Lowerer, MAX_BLOCK_DEPTH};
use crate::error::{Error, Result};
use crate::ir::{Block, Index, Statement, VariableId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Construct {
    Loop,
    Switch,
    Function,
}

/// A jump on its way out of an inner loop.
#[derive(Clone, PartialEq)]
struct Escape {
    /// Into [`Lowerer::enclosing`].
    target: usize,
    jump: Statement,
    flag: VariableId,
}

/// An IR loop that is open.
pub(super) struct Enclosing {
    construct: Construct,
    escapes: Vec<Escape>,
}

impl<'a> Lowerer<'a> {
    /// Emits `Break` or `Continue` for the innermost of `targets` within the current function.
    pub fn jump(&mut self, targets: &[Construct], jump: Statement) -> Result<()> {
        let stops = |open: &Enclosing| {
            targets.contains(&open.construct) || open.construct == Construct::Function
        };
        let target = self
            .enclosing
            .iter()
            .rposition(stops)
            .filter(|&at| targets.contains(&self.enclosing[at].construct));
        let target =
            target.ok_or_else(|| Error::invalid("there is no loop to leave or continue"))?;
        self.jump_to(target, jump);
        Ok(())
    }

    fn jump_to(&mut self, target: usize, jump: Statement) {
        let builder = self.builder;
        let depth = self.enclosing.len();
        let Some(innermost) = self.enclosing.last_mut().filter(|_| target + 1 < depth) else {
            return builder.push(jump);
        };
        let earlier = innermost
            .escapes
            .iter()
            .find(|escape| escape.target == target && escape.jump == jump);
        let flag = earlier.map(|escape| escape.flag).unwrap_or_else(|| {
            let flag = builder.flag("escaping");
            innermost.escapes.push(Escape { target, jump, flag });
            flag
        });
        builder.set_flag(flag, true);
        builder.push(Statement::Break);
    }

    /// Emits the statements that `make` builds around one IR loop, and passes on the jumps that
    /// leave it.
    fn enclose(
        &mut self,
        construct: Construct,
        make: impl FnOnce(&mut Self) -> Result<Block>,
    ) -> Result<()> {
        let builder = self.builder;
        self.enclosing.push(Enclosing {
            construct,
            escapes: Vec::new(),
        });
        let statements = make(self);
        let escapes = self
            .enclosing
            .pop()
            .map(|closed| closed.escapes)
            .unwrap_or_default();
        for escape in &escapes {
            builder.set_flag(escape.flag, false);
        }
        builder.append(statements?);
        for Escape { target, jump, flag } in escapes {
            let is_escaping = builder.load(flag, Index::at(0), None);
            builder.branch(
                is_escaping,
                builder.block(|| self.jump_to(target, jump)).0,
                Block::new(),
            );
        }
        Ok(())
    }

    pub fn repeat(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<()>,
        continuing: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.enclose(Construct::Loop, |lowerer| {
            Ok(vec![Statement::Loop {
                body: lowerer.nested(body)?,
                continuing: lowerer.nested(continuing)?,
            }])
        })
    }

    /// Lowers code that `Break` leaves.
    pub fn once(
        &mut self,
        construct: Construct,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.enclose(construct, |lowerer| {
            let mut body = lowerer.nested(body)?;
            sink_into_branches(
                &mut body,
                (MAX_BLOCK_DEPTH / 4).saturating_sub(lowerer.builder.depth()),
            );
            if breaks_only_at_end(&body) {
                remove_final_breaks(&mut body);
                return Ok(body);
            }
            if !always_jumps(&body) {
                body.push(Statement::Break);
            }
            Ok(vec![Statement::Loop {
                body,
                continuing: Block::new(),
            }])
        })
    }

    /// Lowers code into a block of its own.
    pub fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        let (block, result) = self.builder.block(|| lower(self));
        result.map(|()| block)
    }
}

pub(super) fn always_jumps(block: &[Statement]) -> bool {
    match block.last() {
        Some(Statement::If { accept, reject, .. }) => always_jumps(accept) && always_jumps(reject),
        last => last.is_some_and(Statement::is_jump),
    }
}

fn may_break(statement: &Statement) -> bool {
    match statement {
        Statement::If { accept, reject, .. } => accept.iter().chain(reject).any(may_break),
        other => *other == Statement::Break,
    }
}

/// Rewrites `if (c) { ...; break; } rest` as `if (c) { ...; break; } else { rest }`, at most `room`
/// levels deep.
fn sink_into_branches(block: &mut Block, room: usize) {
    let Some(at) = block.iter().position(may_break).filter(|_| room > 0) else {
        return;
    };
    let mut rest = block.split_off(at + 1);
    if let Statement::If { accept, reject, .. } = &mut block[at] {
        match (always_jumps(accept), always_jumps(reject)) {
            (true, true) => rest.clear(),
            (true, false) => reject.append(&mut rest),
            (false, true) => accept.append(&mut rest),
            (false, false) => {}
        }
        sink_into_branches(accept, room - 1);
        sink_into_branches(reject, room - 1);
    }
    block.append(&mut rest);
}

fn breaks_only_at_end(block: &[Statement]) -> bool {
    let Some((last, before)) = block.split_last() else {
        return true;
    };
    !before.iter().any(may_break)
        && match last {
            Statement::If { accept, reject, .. } => {
                breaks_only_at_end(accept) && breaks_only_at_end(reject)
            }
            _ => true,
        }
}

fn remove_final_breaks(block: &mut Block) {
    match block.last_mut() {
        Some(Statement::Break) => {
            block.pop();
        }
        Some(Statement::If { accept, reject, .. }) => {
            for block in [accept, reject] {
                remove_final_breaks(block);
            }
        }
        _ => {}
    }
}
