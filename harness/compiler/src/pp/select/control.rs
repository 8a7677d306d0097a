//! Blocks, branches, parameters and the end of the thread.

use shadersim::pp::{Condition, Op as Alu};

use super::Selector;
use crate::Error;
use crate::middle::{BlockId, Exit, Src};
use crate::plant::pp as bug;
use crate::pp::ir::*;

impl Selector<'_> {
    /// Selects the whole function, and adds a block that discards.
    pub(super) fn blocks(&mut self) -> Result<(), Error> {
        let function = self.function;
        for &parameter in function.blocks.iter().flat_map(|block| &block.parameters) {
            self.define(parameter);
        }
        // A branch ends a block, so one block of the function may become several.
        let mut starts = Vec::new();
        for block in &function.blocks {
            starts.push(self.code.blocks.len());
            for &value in &block.body {
                self.node(value)?;
            }
            match &block.exit {
                Exit::Return => self.stop()?,
                Exit::Jump { target, args } => self.jump(*target, args)?,
                &Exit::Branch {
                    condition,
                    accept,
                    reject,
                } => {
                    self.branch(condition, accept)?;
                    self.end_block(Operation::jump(reject));
                }
            }
        }
        starts.push(self.code.blocks.len());
        self.end_block(Operation::new(Kind::Discard, None, &[]));
        for last in self
            .code
            .blocks
            .iter_mut()
            .filter_map(|block| block.last_mut())
        {
            if let Kind::Branch(_, target) = &mut last.kind {
                *target = starts[*target];
            }
        }
        Ok(())
    }

    fn end_block(&mut self, last: Operation) {
        self.emit(last);
        self.code.blocks.push(std::mem::take(&mut self.block));
        self.loaded.clear();
    }

    pub(super) fn discard(&mut self, condition: Src) -> Result<(), Error> {
        self.branch(condition, self.function.blocks.len())
    }

    fn branch(&mut self, condition: Src, target: BlockId) -> Result<(), Error> {
        let (condition, is_inverted) = self.function.without_not(condition);
        let (test, args) = match self.comparison(condition)? {
            Some(comparison) => comparison,
            None => (Alu::Ne, [self.operand(condition)?, Operand::number(0.0, 1)]),
        };
        let taken = match test {
            Alu::Gt => Condition::Gt,
            Alu::Ge => Condition::Ge,
            Alu::Eq => Condition::Eq,
            _ => Condition::Ne,
        };
        let kind = Kind::Branch(if is_inverted { taken.inverse() } else { taken }, target);
        self.end_block(Operation::new(kind, None, &args));
        Ok(())
    }

    /// The parameters get their arguments all at once, so an argument that reads one of them is
    /// saved first.
    fn jump(&mut self, target: BlockId, args: &[Src]) -> Result<(), Error> {
        let mut moves: Vec<Operation> = Vec::new();
        for (&parameter, &arg) in self.function.blocks[target].parameters.iter().zip(args) {
            let dest = self.operand(
                self.function
                    .whole(parameter)
                    .pick(self.live_lanes(parameter)),
            )?;
            let source = self.operand(arg.pick(self.live_lanes(parameter)))?;
            let Some(slice) = dest.slice().filter(|_| source != dest) else {
                continue;
            };
            let mut mov = Operation::mov(slice, source);
            let is_overwritten = |&(read, _): &(Slice, Reader)| {
                moves
                    .iter()
                    .flat_map(|it| it.dest)
                    .any(|it| it.overlaps(read))
            };
            if mov.reads().iter().any(is_overwritten)
                && !bug::PARAMETERS_COPIED_IN_TURN.is_planted()
            {
                mov.args[0] = self.code.copy_to_register(&mut self.block, source).into();
            }
            moves.push(mov);
        }
        for mov in moves {
            self.emit(mov);
        }
        self.end_block(Operation::jump(target));
        Ok(())
    }

    fn stop(&mut self) -> Result<(), Error> {
        let [color, depth] = self.results;
        let color = match color {
            Some(color) => self.operand(color),
            None => Ok(Operand::number(0.0, 4)),
        }?;
        let depth = depth.map(|depth| self.operand(depth)).transpose()?;
        let outputs: Vec<_> = [color]
            .into_iter()
            .chain(depth)
            .map(|it| self.temporary(Alu::Mov, &[it]))
            .collect();
        self.end_block(Operation::new(Kind::Stop, None, &outputs));
        Ok(())
    }
}
