//! The static check: every rule of `isa/pp/rules.toml`, on every path, with no inputs.
//!
//! The PP has no delays to count, so most rules concern one instruction ([`units`]), or one instruction
//! and its surroundings ([`structure`]). The rest follow values from lanes that nothing wrote to the
//! places where they matter ([`unwritten`]). Code that no path reaches is not judged.
//!
//! Every branch that compares is taken to go both ways, and a computed address to reach any temporary.
//! That can only add warnings: an error in the flow of values needs a lane that *no* path writes.

mod structure;
mod transfer;
mod units;
mod unwritten;

use std::sync::LazyLock;

use super::encoding::Placement;
use super::{Instruction, Interface, Target};
use crate::rule::{self, Rule};
use crate::{Finding, Severity, Unsupported};

/// The rules, with the evidence for each.
pub fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| rule::parse_table(include_str!("../../../isa/pp/rules.toml")));
    &RULES
}

pub fn check(instructions: &[Instruction], interface: &Interface) -> Result<Vec<Finding>, Unsupported> {
    let program = Program::new(instructions, interface);
    let mut findings = Vec::new();
    for index in program.reachable_indices() {
        structure::check(&program, index, &mut findings);
        units::check(index, &instructions[index], &program.transfers[index], &mut findings);
    }
    unwritten::check(&program, &mut findings)?;
    findings.sort_by_key(|finding| finding.instruction);
    Ok(findings)
}

/// A program with its control flow worked out.
struct Program<'a> {
    instructions: &'a [Instruction],
    interface: &'a Interface,
    placement: Placement,
    transfers: Vec<Vec<transfer::Transfer>>,
    reachable: Vec<bool>,
}

impl<'a> Program<'a> {
    fn new(instructions: &'a [Instruction], interface: &'a Interface) -> Self {
        let mut program = Self {
            instructions,
            interface,
            placement: Placement::of(instructions),
            transfers: instructions.iter().map(|instruction| transfer::of(instruction, interface)).collect(),
            reachable: vec![false; instructions.len()],
        };
        let mut pending = Vec::from_iter((!instructions.is_empty()).then_some(0));
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut program.reachable[index], true) {
                pending.extend(program.successors(index));
            }
        }
        program
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let (instruction, count) = (&self.instructions[index], self.instructions.len());
        let jump = match instruction.jump_target() {
            Some(Target::Instruction(target)) => Some(target),
            _ => None,
        };
        instruction.falls_through().then_some(index + 1).into_iter().chain(jump).filter(move |&next| next < count)
    }

    fn reachable_indices(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.instructions.len()).filter(|&index| self.reachable[index])
    }
}

/// An error and the smallest change that mends it.
fn error(rule: &'static str, instruction: usize, message: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { fix: Some(fix.into()), ..Finding::new(rule, Severity::Error, instruction, message) }
}

fn error_if(is_error: bool) -> Severity {
    if is_error { Severity::Error } else { Severity::Warning }
}
