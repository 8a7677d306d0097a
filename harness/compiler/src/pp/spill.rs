//! Moves variables to the stack.
//!
//! An ALU reads a spilled variable straight from `^uniform` if the load unit is free. A write goes
//! to a short-lived variable, which is then stored.

use super::ir::*;
use crate::plant::pp as bug;

pub fn spill(code: &mut Code, victims: &[Variable]) {
    for victim in victims {
        code.stack += 1;
        code.homes[victim.index()] = Home::Stack((code.stack as i16).wrapping_neg());
    }
    let mut lanes = vec![0; code.homes.len()];
    for dest in code.operations().filter_map(|it| it.dest) {
        lanes[dest.variable.index()] |= dest.lanes.mask();
    }

    for id in 0..code.blocks.len() {
        let mut block = Vec::with_capacity(code.blocks[id].len());
        for operation in std::mem::take(&mut code.blocks[id]) {
            let spilled = operation
                .dest
                .filter(|&dest| matches!(code.home(dest), Home::Stack(_)));
            let Some(dest) = spilled.filter(|_| operation.kind != Kind::Spill) else {
                code.append(&mut block, operation);
                continue;
            };
            let result = code.new_variable();
            code.append(
                &mut block,
                Operation {
                    dest: Some(result.slice(dest.lanes)),
                    ..operation
                },
            );
            // A store of several lanes writes all four.
            let is_whole = dest.lanes.mask() == lanes[dest.variable.index()]
                || bug::PARTIAL_SPILL_STORES_ALL.is_planted();
            for part in dest.lanes.chunks(if is_whole { 4 } else { 1 }) {
                let [to, from] =
                    [dest.variable, result].map(|variable| variable.slice(part.iter().copied()));
                block.push(Operation::new(Kind::Spill, to, &[from.into()]));
            }
        }
        code.blocks[id] = block;
    }
}
