//! Builds a function anew, so that the [`Builder`] folds and numbers it once more.
//!
//! On the way, a branch whose outcome is known becomes a jump, blocks that nothing reaches vanish,
//! a parameter with one argument becomes that argument, and a block joins its only predecessor.

use super::{BlockId, Builder, Exit, Function, Node, Src};

/// What a [`rewrite`] does with each node, whose operands are already those of the new function.
/// `None` keeps the node.
pub type Rule<'a> = dyn FnMut(&mut Builder, &Node) -> Option<Src> + 'a;

/// The same function, simpler.
pub fn simplify(function: &Function) -> Function {
    rewrite(function, &mut |_, _| None)
}

/// The same function, simpler, and with each node replaced as `rule` says.
pub fn rewrite(old: &Function, rule: &mut Rule<'_>) -> Function {
    let mut rebuilder = Rebuilder {
        old,
        rule,
        new: Builder::with_room_for(old.nodes.len()),
        values: vec![None; old.nodes.len()],
        arrivals: vec![Vec::new(); old.blocks.len()],
        headers: vec![None; old.blocks.len()],
        latches: vec![None; old.blocks.len()],
        loop_ends: old.loop_ends(),
    };
    for (id, block) in old.blocks.iter().enumerate() {
        for header in block.exit.successors().filter(|&successor| successor <= id) {
            rebuilder.latches[header] = Some(id);
        }
    }
    for id in 0..old.blocks.len() {
        if id == 0 || rebuilder.enter(id) {
            rebuilder.copy_block(id);
        }
    }
    Function {
        arrays: old.arrays.clone(),
        tables: old.tables.clone(),
        ..rebuilder.new.function
    }
}

/// An edge from a block of the new function to one of the old that has not been copied yet.
#[derive(Clone)]
enum Arrival {
    /// `may_merge` is false if the jump leaves a loop: the lanes must gather there before they go
    /// on.
    Jump {
        from: BlockId,
        args: Vec<Src>,
        may_merge: bool,
    },
    Arm {
        from: BlockId,
        condition: Src,
        outcome: bool,
    },
}

struct Rebuilder<'a, 'r> {
    old: &'a Function,
    rule: &'a mut Rule<'r>,
    new: Builder,
    /// What each old value has become.
    values: Vec<Option<Src>>,
    arrivals: Vec<Vec<Arrival>>,
    /// For a loop's header, its new block and the old parameters that it keeps.
    headers: Vec<Option<(BlockId, Vec<usize>)>>,
    /// For a loop's header, the block that jumps back to it.
    latches: Vec<Option<BlockId>>,
    loop_ends: Vec<BlockId>,
}

impl Rebuilder<'_, '_> {
    fn src(&mut self, src: Src) -> Src {
        // Only floating nodes are met before they have been copied.
        let whole = self.values[src.value.index()].unwrap_or_else(|| self.copy_node(src.value));
        self.new.swizzle(whole, src.swizzle())
    }

    fn copy_node(&mut self, value: super::Value) -> Src {
        let old = self.old.node(value);
        let node = Node {
            args: old.args.iter().map(|&arg| self.src(arg)).collect(),
            ..*old
        };
        self.new.medium = node.medium;
        let new = (self.rule)(&mut self.new, &node)
            .unwrap_or_else(|| self.new.build(node.op, node.ty, &node.args));
        self.values[value.index()] = Some(new);
        new
    }

    /// Finds or opens the new block for the old block `id`, if anything leads to it.
    fn enter(&mut self, id: BlockId) -> bool {
        let mut jumps = Vec::new();
        for arrival in std::mem::take(&mut self.arrivals[id]) {
            match arrival {
                Arrival::Jump {
                    from,
                    args,
                    may_merge,
                } => jumps.push((from, args, may_merge)),
                Arrival::Arm {
                    from,
                    condition,
                    outcome,
                } => {
                    let arm = self.new.open_arm(from, condition, outcome);
                    if let Exit::Branch { accept, reject, .. } =
                        &mut self.new.function.blocks[from].exit
                    {
                        *(if outcome { accept } else { reject }) = arm;
                    }
                    return true;
                }
            }
        }
        match &jumps[..] {
            [] => return false,
            [(from, args, true)] if self.latches[id].is_none() => {
                self.new.resume(*from);
                for (parameter, &arg) in self.old.blocks[id].parameters.iter().zip(args) {
                    self.values[parameter.index()] = Some(arg);
                }
            }
            _ => self.join(id, &jumps),
        }
        true
    }

    /// Opens a block that several jumps, or one and a loop's, lead to.
    fn join(&mut self, id: BlockId, jumps: &[(BlockId, Vec<Src>, bool)]) {
        let target = self.new.open(jumps.iter().map(|jump| jump.0));
        let looping = self.latches[id].map(|latch| self.old.blocks[latch].exit.args());
        let mut kept = Vec::new();
        for (position, &parameter) in self.old.blocks[id].parameters.iter().enumerate() {
            let first = jumps[0].1[position];
            let is_trivial = jumps.iter().all(|jump| jump.1[position] == first)
                && looping.is_none_or(|args| args[position] == self.old.whole(parameter));
            let node = self.old.node(parameter);
            self.values[parameter.index()] = Some(if is_trivial {
                first
            } else {
                kept.push(position);
                self.new.parameter(node.ty, node.medium)
            });
        }
        for (from, args, _) in jumps {
            self.new.close(
                *from,
                Exit::Jump {
                    target,
                    args: kept.iter().map(|&position| args[position]).collect(),
                },
            );
        }
        self.headers[id] = Some((target, kept));
    }

    fn copy_block(&mut self, id: BlockId) {
        let block = &self.old.blocks[id];
        for &value in &block.body {
            self.copy_node(value);
        }
        let from = self.new.current();
        match block.exit {
            Exit::Return => {}
            Exit::Jump { target, ref args } => match self.headers[target].take() {
                Some((target, kept)) => {
                    let args = kept
                        .iter()
                        .map(|&position| self.src(args[position]))
                        .collect();
                    self.new.close(from, Exit::Jump { target, args });
                }
                None => {
                    let args = args.iter().map(|&arg| self.src(arg)).collect();
                    self.arrivals[target].push(Arrival::Jump {
                        from,
                        args,
                        may_merge: target <= self.loop_ends[id],
                    });
                }
            },
            Exit::Branch {
                condition,
                accept,
                reject,
            } => self.copy_branch(id, condition, accept, reject),
        }
    }

    fn copy_branch(&mut self, id: BlockId, condition: Src, accept: BlockId, reject: BlockId) {
        let from = self.new.current();
        let condition = self.src(condition);
        let (condition, is_inverted) = self.new.function.without_not(condition);
        let (accept, reject) = if is_inverted {
            (reject, accept)
        } else {
            (accept, reject)
        };
        if let Some(outcome) = self.new.outcome(condition) {
            let target = if outcome { accept } else { reject };
            let may_merge = target <= self.loop_ends[id];
            self.arrivals[target].push(Arrival::Jump {
                from,
                args: Vec::new(),
                may_merge,
            });
            return;
        }
        // The arms fill in the targets as they are opened.
        self.new.close(
            from,
            Exit::Branch {
                condition,
                accept: from,
                reject: from,
            },
        );
        self.arrivals[accept].push(Arrival::Arm {
            from,
            condition,
            outcome: true,
        });
        self.arrivals[reject].push(Arrival::Arm {
            from,
            condition,
            outcome: false,
        });
    }
}
