//! Removes each flag and shortens each delay of real code, one at a time. The checker must report
//! the mutant, or [`redundancy`](super::redundancy) must have a reason why it is harmless.

use shadersim::ir3::{Flags, Instruction, Shader};

use super::place;
use super::redundancy::Reasons;
use crate::{Result, Tally};

/// Every mutant of a shader up to this long is tried. The work grows with the square of the length,
/// so of one that is N times as long, one mutant in every N squared is.
const WHOLLY_MUTATED: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mutation {
    Remove(Flags),
    Shorten,
}

impl Mutation {
    fn name(self) -> &'static str {
        match self {
            Self::Remove(Flags::SS) => "(ss)",
            Self::Remove(_) => "(sy)",
            Self::Shorten => "delay",
        }
    }

    fn applies_to(self, instruction: &Instruction) -> bool {
        match self {
            Self::Remove(flag) => instruction.has(flag),
            // A single nop with a flag is no delay, but the flag's carrier.
            Self::Shorten => {
                instruction.idle_slots() > 0
                    && (instruction.shortened(1).is_some() || instruction.flags.is_empty())
            }
        }
    }

    fn apply(self, instruction: Instruction) -> Option<Instruction> {
        match self {
            Self::Remove(flag) => Some(Instruction {
                flags: instruction.flags - flag,
                ..instruction
            }),
            Self::Shorten => instruction.shortened(1),
        }
    }
}

pub fn audit(shader: Shader, tally: &mut Tally) -> Result {
    let reasons = Reasons::new(&shader);
    let original = shader.check_every_use()?;
    let all = [
        Mutation::Remove(Flags::SS),
        Mutation::Remove(Flags::SY),
        Mutation::Shorten,
    ];
    let mutations = reasons
        .reachable()
        .flat_map(|index| all.map(|mutation| (index, mutation)));
    let mutations: Vec<_> = mutations
        .filter(|&(index, mutation)| mutation.applies_to(&shader.instructions[index]))
        .collect();
    let stride = shader
        .instructions
        .len()
        .pow(2)
        .div_ceil(WHOLLY_MUTATED.pow(2));
    tally.add(
        if stride == 1 {
            "shaders, wholly mutated"
        } else {
            "shaders, sampled"
        },
        1,
    );

    let mut mutant = shader.clone();
    for &(index, mutation) in mutations.iter().step_by(stride) {
        mutant.instructions.clone_from(&shader.instructions);
        mutant.source_lines.clone_from(&shader.source_lines);
        match mutation.apply(shader.instructions[index]) {
            Some(changed) => mutant.instructions[index] = changed,
            None => {
                let others = shader
                    .instructions
                    .iter()
                    .enumerate()
                    .map(|(at, &other)| (at != index).then_some(other));
                mutant.replace_instructions(&others.collect::<Vec<_>>());
            }
        }
        let is_new = |finding: &&shadersim::Finding| {
            let key = (
                mutant.source_line(finding.instruction),
                finding.rule,
                &finding.fix,
            );
            !original
                .iter()
                .any(|old| (shader.source_line(old.instruction), old.rule, &old.fix) == key)
        };
        let findings = mutant.check_every_use()?;
        let reason = || match mutation {
            Mutation::Remove(flag) => reasons.for_flag(index, flag),
            Mutation::Shorten => reasons.for_delay(index),
        };
        let class = match findings
            .iter()
            .filter(is_new)
            .min_by_key(|finding| !finding.is_error())
        {
            Some(finding) if finding.is_error() => format!("{}: error", mutation.name()),
            Some(finding) => format!("{}: warning {}", mutation.name(), finding.rule),
            None => match reason() {
                Ok(reason) => format!("{}: redundant, {reason}", mutation.name()),
                Err(why) => {
                    let detail = || {
                        format!(
                            "{} | {} | {}",
                            place(&shader, index),
                            place(&shader, why.0),
                            place(&shader, why.1)
                        )
                    };
                    tally.note(
                        &format!("WRONG: {}: neither reported nor redundant", mutation.name()),
                        detail,
                    );
                    continue;
                }
            },
        };
        tally.note(&class, || place(&shader, index));
    }
    Ok(())
}
