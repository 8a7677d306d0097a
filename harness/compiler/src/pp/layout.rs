//! Removes the jumps that the order of the blocks makes needless. Blocks keep their numbers, and
//! some become empty.

use shadersim::pp::Condition;

use super::ir::{Code, Kind, Operation};
use crate::plant::pp as bug;

pub fn tidy_branches(code: &mut Code) {
    skip_bare_jumps(code);
    clear_unreached(code);
    // From the last block to the first, with the first later block that has code, and the one after
    // that.
    let mut following = [usize::MAX; 2];
    for id in (0..code.blocks.len()).rev() {
        let [next, after_next] = following;
        match code.blocks[id].last().map(|last| last.kind) {
            Some(Kind::Branch(_, target)) if id < target && target <= next => {
                drop(code.blocks[id].pop());
            }
            Some(Kind::Branch(condition, target))
                if condition.compares() && next < target && target <= after_next =>
            {
                if let Some(other) = bare_jump(code, next) {
                    if let Some(it) = code.blocks[id].last_mut() {
                        it.kind = Kind::Branch(inverse(condition), other);
                    }
                    code.blocks[next].clear();
                    following = [after_next, after_next];
                }
            }
            _ => {}
        }
        if !code.blocks[id].is_empty() {
            following = [id, following[0]];
        }
    }
}

fn inverse(condition: Condition) -> Condition {
    match condition {
        Condition::Gt if bug::INVERSE_BRANCH_FORGETS_EQUAL.is_planted() => Condition::Lt,
        _ => condition.inverse(),
    }
}

/// Where a block leads that only jumps forward. A jump that closes a loop is where a quad's threads
/// meet again, so it must stay.
fn bare_jump(code: &Code, id: usize) -> Option<usize> {
    match code.blocks[id][..] {
        [
            Operation {
                kind: Kind::Branch(Condition::Always, target),
                ..
            },
        ] if target > id => Some(target),
        _ => None,
    }
}

fn skip_bare_jumps(code: &mut Code) {
    for id in (0..code.blocks.len()).rev() {
        if let Some(Kind::Branch(condition, target)) = code.blocks[id].last().map(|last| last.kind)
            && let Some(further) = bare_jump(code, target).filter(|_| target > id)
            && let Some(last) = code.blocks[id].last_mut()
        {
            last.kind = Kind::Branch(condition, further);
        }
    }
}

fn clear_unreached(code: &mut Code) {
    let mut is_reached = vec![false; code.blocks.len()];
    is_reached[0] = true;
    for id in 0..code.blocks.len() {
        if is_reached[id] {
            for next in code.successors(id) {
                is_reached[next] = true;
            }
        } else {
            code.blocks[id].clear();
        }
    }
}
