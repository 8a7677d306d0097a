//! The loops of a program.
//!
//! A loop is the code from the target of a backward branch to the last branch that goes there.
//! Loops are numbered by their heads, and that number is a loop's *serial*.

use std::collections::BTreeMap;

use crate::outcome::Gap;

/// Loops are proved by recursion, and each level multiplies the work.
const DEEPEST_NEST: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub head: usize,
    /// Its last instruction.
    pub end: usize,
    /// The serial of the first loop after it that is not inside it.
    pub next: usize,
}

/// `branches` are the address and the target of each branch, by address.
pub fn find(branches: impl Iterator<Item = (usize, usize)>) -> Result<Vec<Loop>, Gap> {
    let backward = branches.filter(|(from, to)| to <= from);
    let ends = BTreeMap::from_iter(backward.map(|(from, to)| (to, from)));
    let mut loops: Vec<Loop> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (head, end) in ends {
        open.retain(|&outer| loops[outer].end >= head);
        if open.last().is_some_and(|&outer| loops[outer].end < end) {
            return Err(Gap::flow("two loops overlap").at(end));
        }
        if open.len() == DEEPEST_NEST {
            return Err(Gap::flow("loops are nested more than 32 deep").at(head));
        }
        open.push(loops.len());
        loops.push(Loop { head, end, next: 0 });
        for &outer in &open {
            loops[outer].next = loops.len();
        }
    }
    Ok(loops)
}
