//! The rules that one instruction and its neighbours in the listing decide.

use super::Program;
use super::storage::File;
use super::unit::Unit;
use crate::ir3::semantics::flow::kill_of_exit;
use crate::ir3::{Flags, Instruction, Kind, Opcode};
use crate::rule::RuleId;
use crate::{Finding, Stage};

/// The instructions in one line of the instruction cache.
const CACHE_LINE: usize = 16;

/// A broken rule, with its message and its fix.
struct Breach {
    rule: RuleId,
    message: &'static str,
    fix: &'static str,
}

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let mut report = |index, producer, breach: Breach| {
        let Breach { rule, message, fix } = breach;
        findings.push(Finding {
            producer,
            fix: Some(fix.into()),
            ..Finding::new(rule, index, message)
        });
    };
    let mut first_alias = None;
    let mut has_relative = false;
    for (index, instruction) in program.notable() {
        let category = instruction.opcode.category();
        let breach = match category {
            0 => flow(program, index),
            1..=3 => alu(program, index),
            _ => memory(program, index),
        };

        if let Some(breach) = breach {
            report(index, None, breach);
        }

        if let Some(target) = unjoined_target(program, index) {
            report(
                target,
                Some(index),
                Breach {
                    rule: RuleId::JpJoin,
                    message: "lanes are parked here, and nothing picks them up",
                    fix: "needs (jp)",
                },
            );
        } else if let Some(target) = unjoined_target_of_pair(program, index) {
            report(
                target,
                Some(index),
                Breach {
                    rule: RuleId::JpPair,
                    message: "one wave of a pair may be parked here, and nothing picks it up",
                    fix: "needs (jp)",
                },
            );
        }

        if instruction.opcode == Opcode::AliasTex {
            first_alias.get_or_insert(index);
        } else if let Some(alias) = first_alias
            .take_if(|_| category == 5)
            .filter(|alias| alias / CACHE_LINE != index / CACHE_LINE)
        {
            let message = "its first alias.tex lies in another aligned group of 16 instructions";
            report(
                index,
                Some(alias),
                Breach {
                    rule: RuleId::AliasLine,
                    message,
                    fix: "put nops before the first alias.tex, up to the next group",
                },
            );
        }

        has_relative |= is_relative(instruction);
    }

    if program.shader.early_preamble && program.profile.features.scalar_alu {
        let preamble = program.flow.preamble.clone();
        for index in preamble.filter(|&index| program.flow.is_reachable(index)) {
            if let Some(breach) = early_preamble(program, index) {
                report(index, None, breach);
            }
        }
    }
    if has_relative {
        for last in unmarked_last_relatives(program) {
            let breach = Breach {
                rule: RuleId::UlMark,
                message: "the last access through a0.x is not marked",
                fix: "needs (ul)",
            };
            report(last, None, breach);
        }
    }
}

/// The accesses through `a0.x` that are the last of their block or of its value, and lack `(ul)`.
fn unmarked_last_relatives(program: &Program) -> Vec<usize> {
    let mut all = Vec::new();
    let mut unmarked = None;
    for (index, instruction) in program.flow.instructions() {
        if (1..=4).contains(&instruction.opcode.category()) && is_relative(instruction) {
            unmarked = (!instruction.has(Flags::UL)).then_some(index);
        }
        let ends_use = || instruction.dst.kind == Kind::Address(0) || ends_block(program, index);
        all.extend(unmarked.take_if(|_| ends_use()));
    }
    all
}

fn is_relative(instruction: &Instruction) -> bool {
    instruction.dst.is_relative() || instruction.srcs.iter().any(|source| source.is_relative())
}

fn ends_block(program: &Program, index: usize) -> bool {
    !program.flow.falls_through(index)
        || !program.flow.edges_from(index).is_empty()
        || index + 1 == program.code.len()
        || program.flow.is_target(index + 1)
}

/// Whether a branch diverges is not in the code, except for those that pick lanes out.
fn unjoined_target(program: &Program, index: usize) -> Option<usize> {
    let instruction = &program.code[index];
    let diverges = matches!(instruction.opcode, Opcode::Getone | Opcode::Getlast)
        || kill_of_exit(program.code, index).is_some();
    let target = diverges.then(|| instruction.target(index))??;
    (target > index && !program.code.get(target)?.has(Flags::JP)).then_some(target)
}

/// The later of a branch's two ways, if it is unmarked and the waves of a pair may part there.
fn unjoined_target_of_pair(program: &Program, index: usize) -> Option<usize> {
    use Opcode::*;
    let instruction = &program.code[index];
    let may_part = matches!(instruction.opcode, Br | Braa | Brao | Bany | Ball)
        && program.shader.has_paired_waves()
        && !program.flow.preamble.contains(&index);
    let target = instruction
        .target(index)
        .filter(|&target| may_part && target != index + 1)?;
    let later = target.max(index + 1);
    (!program.code.get(later)?.has(Flags::JP)).then_some(later)
}

fn flow(program: &Program, index: usize) -> Option<Breach> {
    let instruction = &program.code[index];
    let profile = program.profile;
    let follows = |opcode, distance| {
        index
            .checked_sub(distance)
            .is_some_and(|at| program.code[at].opcode == opcode)
    };
    match instruction.opcode {
        Opcode::End if instruction.has(Flags::JP) && profile.generation == 5 => Some(Breach {
            rule: RuleId::JpEnd,
            message: "(jp) does nothing on end",
            fix: "put (jp)nop before it",
        }),
        Opcode::End
            if profile.features.compute_lock_quirk
                && program.shader.stage == Some(Stage::Compute) =>
        {
            let is_locked = follows(Opcode::Unlock, 1) && follows(Opcode::Lock, 2);
            (!is_locked).then_some(Breach {
                rule: RuleId::CsLock,
                message: "a compute shader ends without lock and unlock",
                fix: "put (sy)(ss)(jp)lock and unlock before it",
            })
        }
        Opcode::Ret if program.flow.edges_from(index).is_empty() => Some(Breach {
            rule: RuleId::NoEnd,
            message: "ret has no instruction to return to",
            fix: "needs end in its place",
        }),
        opcode
            if opcode.has_target()
                && instruction
                    .target(index)
                    .is_none_or(|target| target >= program.code.len()) =>
        {
            Some(Breach {
                rule: RuleId::BadTarget,
                message: "the target lies outside the program",
                fix: "correct the target",
            })
        }
        _ => None,
    }
}

fn alu(program: &Program, index: usize) -> Option<Breach> {
    let instruction = &program.code[index];
    let profile = program.profile;
    let dst = instruction.dst;
    let source = instruction.srcs[0];
    if instruction.srcs[2].kind == Kind::RelativeConst(0)
        && profile.generation <= 5
        && instruction.opcode.category() == 3
    {
        return Some(Breach {
            rule: RuleId::Cat3Rel0,
            message: "the third source is a relative const with offset 0",
            fix: "move it into a register first",
        });
    }
    if profile.features.shared_narrowing_quirk && instruction.narrows_into_shared() {
        return Some(Breach {
            rule: RuleId::SharedNarrowing,
            message: "an integer saturates where it is narrowed from a per-lane to a shared register",
            fix: "move it to a shared register first, and narrow that",
        });
    }
    let is_half_broadcast = matches!((dst.kind, source.kind), (Kind::Shared(_), Kind::Gpr(_)))
        && dst.half
        && source.half;
    (is_half_broadcast
        && instruction.opcode == Opcode::Mov
        && profile.features.half_to_shared_quirk)
        .then_some(Breach {
            rule: RuleId::HalfToShared,
            message: "a move from a per-lane half to a shared half fails when only lanes 64 to \
                      127 are active",
            fix: "narrow from the full register instead",
        })
}

fn memory(program: &Program, index: usize) -> Option<Breach> {
    let code = program.code;
    let instruction = &program.code[index];
    let unflagged = Instruction {
        flags: instruction.flags - Flags::SY - Flags::JP,
        ..*instruction
    };
    let splits_samgq = program.profile.generation >= 6
        && program
            .shader
            .stage
            .is_some_and(|stage| !matches!(stage, Stage::Fragment | Stage::Compute));
    match instruction.opcode {
        Opcode::Samgq if splits_samgq => Some(Breach {
            rule: RuleId::SamgqSplit,
            message: "samgq does not work in this stage",
            fix: "use samgp0 to samgp3",
        }),
        Opcode::Samgp2 | Opcode::Samgp3 if splits_samgq && !instruction.has(Flags::SY) => {
            Some(Breach {
                rule: RuleId::SamgqSplit,
                message: "the last two parts of a split samgq must wait",
                fix: "needs (sy)",
            })
        }
        Opcode::Dsxpp1 | Opcode::Dsypp1 if !instruction.has(Flags::PROJECT) => {
            let has_twin = code.get(index + 1) == Some(&unflagged.with(Flags::PROJECT));
            (!has_twin).then_some(Breach {
                rule: RuleId::FineDeriv,
                message: "its .p twin does not follow at once and unflagged",
                fix: "repeat it with .p",
            })
        }
        Opcode::Stsc if program.profile.features.stsc_quirk => {
            let is_pair = |first: usize| match code.get(first..first.wrapping_add(3)) {
                Some([one, wait, other]) => {
                    wait.has(Flags::SS)
                        && (one.dst, one.srcs, one.count) == (other.dst, other.srcs, other.count)
                }
                _ => false,
            };
            (!is_pair(index) && !is_pair(index.wrapping_sub(2))).then_some(Breach {
                rule: RuleId::StscTwice,
                message: "stsc is not repeated",
                fix: "add (ss)nop and the same stsc",
            })
        }
        _ => None,
    }
}

/// Whether an instruction needs something that only a wave has.
pub fn needs_a_wave(program: &Program, index: usize) -> bool {
    let instruction = &program.code[index];
    is_relative(instruction)
        || matches!(instruction.dst.kind, Kind::Predicate(_))
        || program
            .accesses
            .of(index)
            .iter()
            .any(|access| access.span.file == File::Lane)
}

fn early_preamble(program: &Program, index: usize) -> Option<Breach> {
    let instruction = &program.code[index];
    if needs_a_wave(program, index) {
        let message =
            "an early preamble has no per-lane registers, no a0.x and no vector predicates";
        return Some(Breach {
            rule: RuleId::EarlyRegs,
            message,
            fix: "use shared registers, or turn the early preamble off",
        });
    }
    (program.accesses.unit(index) == Unit::EarlyAddress && !instruction.has(Flags::UNIFORM))
        .then_some(Breach {
            rule: RuleId::EarlyA1,
            message: "mova1 in an early preamble lacks .u",
            fix: "needs .u",
        })
}
