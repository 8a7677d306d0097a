//! The static check: every rule of `isa/pp/rules.toml`, on every path, with no inputs.
//!
//! The PP has no delays to count, so most rules concern one instruction ([`units`]), or one
//! instruction and its surroundings ([`structure`]). The rest follow values from lanes that nothing
//! wrote to the places where they matter ([`unwritten`]). Code that no path reaches is not judged.
//!
//! Every branch that compares is taken to go both ways, and a computed address to reach any
//! temporary. That can only add warnings: an error in the flow of values needs a lane that *no*
//! path writes.

mod structure;
mod transfer;
mod units;
mod unwritten;

use super::encoding::Placement;
use super::semantics::flow::Flow;
use super::{Instruction, Interface};
use crate::rule::RuleId;
use crate::{Finding, Severity, Unsupported};

pub fn check(
    instructions: &[Instruction],
    interface: &Interface,
) -> Result<Vec<Finding>, Unsupported> {
    let program = Program::new(instructions, interface);
    let mut findings = Vec::new();
    for index in program.flow.reachable() {
        structure::check(&program, index, &mut findings);
        units::check(
            index,
            &instructions[index],
            &program.transfers[index],
            &mut findings,
        );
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
    flow: Flow<'a>,
}

impl<'a> Program<'a> {
    fn new(instructions: &'a [Instruction], interface: &'a Interface) -> Self {
        Self {
            instructions,
            interface,
            placement: Placement::of(instructions),
            transfers: instructions
                .iter()
                .map(|instruction| transfer::of(instruction, interface))
                .collect(),
            flow: Flow::new(instructions),
        }
    }
}

/// An error and the smallest change that mends it.
fn error(
    rule: RuleId,
    instruction: usize,
    message: impl Into<String>,
    fix: impl Into<String>,
) -> Finding {
    Finding {
        fix: Some(fix.into()),
        severity: Severity::Error,
        ..Finding::new(rule, instruction, message)
    }
}

fn error_if(is_error: bool) -> Severity {
    if is_error {
        Severity::Error
    } else {
        Severity::Warning
    }
}
