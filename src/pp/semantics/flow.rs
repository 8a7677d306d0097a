//! The control-flow graph of a program.
//!
//! Each thread has a program counter of its own, so there is one kind of edge. Every branch that
//! compares is taken to go both ways. An edge that would leave the program is left out.

use crate::pp::{Instruction, Target};

/// The edges of a program.
pub struct Flow<'a> {
    code: &'a [Instruction],
    reachable: Vec<bool>,
}

impl<'a> Flow<'a> {
    /// Follows every edge from the first instruction.
    pub fn new(code: &'a [Instruction]) -> Self {
        let mut flow = Self {
            code,
            reachable: vec![false; code.len()],
        };
        let mut pending = Vec::from_iter((!code.is_empty()).then_some(0));
        while let Some(index) = pending.pop() {
            if !flow.reachable[index] {
                flow.reachable[index] = true;
                pending.extend(flow.successors(index));
            }
        }
        flow
    }

    /// Where a thread can go from an instruction.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let instruction = &self.code[index];
        let next = instruction.falls_through().then_some(index + 1);
        let target = match instruction.jump_target() {
            Some(Target::Instruction(target)) => Some(target),
            _ => None,
        };
        let length = self.code.len();
        next.into_iter()
            .chain(target)
            .filter(move |&successor| successor < length)
    }

    /// Whether a thread can get here.
    pub fn is_reachable(&self, index: usize) -> bool {
        self.reachable[index]
    }

    /// The instructions that a thread can get to, in order.
    pub fn reachable(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.code.len()).filter(|&index| self.reachable[index])
    }
}
