//! The rules on what must follow an instruction at once: nops after predication, and flags after a
//! barrier.

use super::search::{self, Step};
use super::{Program, fixed_by, flag_names};
use crate::finding::more_nops;
use crate::ir3::{Flags, Opcode};
use crate::rule::RuleId;
use crate::{Finding, Stage};

/// The nops that must follow the second `predt` or `predf` of a pair.
const NOPS_AFTER_SECOND_SIDE: i32 = 4;
/// The nops that must follow `prede`.
pub const NOPS_AFTER_PREDE: i32 = 6;

/// What an instruction asks of those that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Debt {
    /// This many nops, under this rule.
    Nops(i32, RuleId),
    /// Both flags, by the first real instruction.
    Waits,
}

/// Each instruction that asks for something, in order.
pub fn debts<'a>(program: &'a Program) -> impl Iterator<Item = (usize, Debt)> + 'a {
    let features = program.profile.features;
    let mut is_predicated = false;
    program.notable().filter_map(move |(index, instruction)| {
        let debt = match instruction.opcode {
            Opcode::Predt | Opcode::Predf => (std::mem::replace(&mut is_predicated, true)
                && features.pred_second_quirk)
                .then_some(Debt::Nops(NOPS_AFTER_SECOND_SIDE, RuleId::PredSecond)),
            Opcode::Prede => {
                is_predicated = false;
                features
                    .pred_end_quirk
                    .then_some(Debt::Nops(NOPS_AFTER_PREDE, RuleId::PredEnd))
            }
            Opcode::Bar | Opcode::Fence | Opcode::Ccinv => Some(Debt::Waits),
            _ => None,
        };
        Some((index, debt?))
    })
}

/// Whether the stage starts where the previous one left off, and so owes [`Debt::Waits`] at its
/// entry.
pub fn is_chained(program: &Program) -> bool {
    matches!(
        program.shader.stage,
        Some(Stage::TessControl | Stage::Geometry)
    ) && program.profile.generation >= 6
}

/// Whether an instruction may stand among the nops that are owed. A `jump` does no harm, and fills
/// a slot.
pub fn is_filler(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Nop | Opcode::Jump)
}

/// Whether the waits that are owed may come after an instruction.
pub fn defers_waits(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Nop | Opcode::AliasTex)
}

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    for (index, debt) in debts(program) {
        match debt {
            Debt::Nops(needed, rule) => nops_after(program, index, rule, needed, findings),
            Debt::Waits => waits_after(program, Some(index), findings),
        }
    }
    if is_chained(program) {
        waits_after(program, None, findings);
    }
}

/// A way through the nops that are owed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Path {
    found: i32,
    /// The target of the last instruction, if that is a jump.
    bound_for: Option<usize>,
    /// Whether it has gone on with parked lanes after a jump.
    is_diverted: bool,
}

fn nops_after(
    program: &Program,
    start: usize,
    rule: RuleId,
    needed: i32,
    findings: &mut Vec<Finding>,
) {
    search::forwards::<_, ()>(
        &program.flow,
        program.flow.successors(start),
        Path {
            found: 0,
            bound_for: None,
            is_diverted: false,
        },
        |index, path| {
            let instruction = &program.code[index];
            let found = path.found;
            let is_diverted =
                path.is_diverted || path.bound_for.is_some_and(|target| target != index);
            if is_filler(instruction.opcode) {
                let found = found + i32::from(instruction.slots());
                let bound_for = instruction.target(index);
                return if found < needed {
                    Step::Continue(Path {
                        found,
                        bound_for,
                        is_diverted,
                    })
                } else {
                    Step::Stop
                };
            }
            let message = format!(
                "{} follows {} after {found} of {needed} nops",
                program.name(index),
                program.name(start)
            );
            let rule = if rule == RuleId::PredEnd && is_diverted {
                RuleId::PredEndParked
            } else {
                rule
            };
            findings.push(fixed_by(
                Finding::new(rule, index, message),
                Some(start),
                more_nops((needed - found).into()),
            ));
            Step::Stop
        },
    );
}

/// After a barrier, or with `None` at the entry of a chained stage.
fn waits_after(program: &Program, barrier: Option<usize>, findings: &mut Vec<Finding>) {
    let starts: Vec<_> = barrier.map_or(vec![0], |barrier| {
        program.flow.successors(barrier).collect()
    });
    search::forwards::<_, ()>(
        &program.flow,
        starts,
        Flags::SS | Flags::SY,
        |index, missing| {
            let missing = missing - program.code[index].flags;
            if missing.is_empty() {
                return Step::Stop;
            } else if defers_waits(program.code[index].opcode) {
                return Step::Continue(missing);
            }
            let flags = flag_names(missing);
            let (rule, what) = barrier.map_or((RuleId::ChainEntry, "the previous stage"), |at| {
                (RuleId::BarrierNext, program.name(at))
            });
            let message = format!("{} follows {what} without {flags}", program.name(index));
            findings.push(fixed_by(
                Finding::new(rule, index, message),
                barrier,
                format!("needs {flags}"),
            ));
            Step::Stop
        },
    );
}
