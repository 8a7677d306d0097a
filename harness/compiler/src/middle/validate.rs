//! Holds a function to the rules that [`super::function`] states.

use super::dominance::Dominance;
use super::{BlockId, Exit, Function, Node, Op, Src, Value};

/// The first rule that `function` breaks.
pub(super) fn validate(function: &Function) -> Result<(), String> {
    let predecessors = function.predecessors();
    let mut scope = Scope {
        function,
        dominance: Dominance::default(),
        homes: vec![None; function.nodes.len()],
    };
    for (id, block) in function.blocks.iter().enumerate() {
        let forward = predecessors[id]
            .iter()
            .copied()
            .filter(|&predecessor| predecessor < id);
        if id > 0 && forward.clone().next().is_none() {
            return Err(format!("no earlier block leads to b{id}"));
        }
        scope.dominance.add(forward);
        for &parameter in &block.parameters {
            scope.define(parameter, id, function.node(parameter).op == Op::Parameter)?;
        }
        for &value in &block.body {
            let node = function.node(value);
            for &arg in &node.args {
                scope.read(arg, id)?;
            }
            scope.define(
                value,
                id,
                node.op != Op::Parameter && !node.op.floats() && has_fitting_operands(node),
            )?;
        }
        for &arg in block.exit.args() {
            scope.read(arg, id)?;
        }
        let is_sound = match block.exit {
            Exit::Return => true,
            Exit::Jump { target, ref args } => {
                let lanes = function.blocks[target]
                    .parameters
                    .iter()
                    .map(|&value| function.node(value).ty.lanes);
                lanes.eq(args.iter().map(|arg| arg.lanes()))
                    && (target > id || scope.dominance.covers(target))
            }
            Exit::Branch {
                condition,
                accept,
                reject,
            } => {
                let is_arm = |arm: BlockId| {
                    predecessors[arm][..] == [id] && function.blocks[arm].parameters.is_empty()
                };
                condition.lanes() == 1 && is_arm(accept) && is_arm(reject)
            }
        };
        if !is_sound {
            return Err(format!("the exit of b{id} does not fit its target"));
        }
    }
    match function
        .blocks
        .iter()
        .filter(|block| block.exit == Exit::Return)
        .count()
    {
        0 | 1 => Ok(()),
        returns => Err(format!("{returns} blocks return")),
    }
}

fn has_fitting_operands(node: &Node) -> bool {
    match node.op {
        Op::Compose => {
            node.args.len() == node.ty.lanes.into() && node.args.iter().all(|arg| arg.lanes() == 1)
        }
        op if op.is_lanewise() => node.args.iter().all(|arg| arg.lanes() == node.ty.lanes),
        _ => true,
    }
}

struct Scope<'a> {
    function: &'a Function,
    dominance: Dominance,
    /// The block of each value that has been defined so far.
    homes: Vec<Option<BlockId>>,
}

impl Scope<'_> {
    fn define(&mut self, value: Value, block: BlockId, is_well_formed: bool) -> Result<(), String> {
        match self.homes[value.index()].replace(block) {
            Some(_) => Err(format!("{value} is defined twice")),
            None if !is_well_formed => Err(format!("{value} in b{block} is malformed")),
            None => Ok(()),
        }
    }

    fn read(&self, src: Src, block: BlockId) -> Result<(), String> {
        let node = self.function.node(src.value);
        if !node.op.floats()
            && !self.homes[src.value.index()].is_some_and(|home| self.dominance.covers(home))
        {
            return Err(format!(
                "b{block} reads {src}, whose definition does not dominate it"
            ));
        }
        if src.swizzle().any(|lane| lane >= node.ty.lanes) {
            return Err(format!("b{block} reads {src}, which is a {}", node.ty));
        }
        Ok(())
    }
}
