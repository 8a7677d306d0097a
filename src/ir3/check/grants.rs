//! The rules that hold code to its state: it may use only the registers, consts, textures, varyings
//! and inputs that the state grants, and its outputs must be taken.
//!
//! One wrong figure in the state is one mistake, so each rule reports the instruction that needs
//! the most.

use super::access::{Access, masked};
use super::search::{self, Earlier, Paths, Step};
use super::storage::{CONSTS, File, Span};
use super::{Program, fixed_by};
use crate::Finding;
use crate::ir3::{Flags, Grants, Instruction, Kind, Modifiers, Opcode, Operand};
use crate::rule::RuleId;

/// How much of something an instruction needs.
struct Need {
    instruction: usize,
    amount: u32,
    /// What it names, such as `r5.x`.
    name: String,
}

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let grants = &program.shader.directives.grants;
    let mut hold = |rule, what: &str, granted: Option<u32>, need: &dyn Fn(u32) -> Option<Need>| {
        let Some(granted) = granted else { return };
        if let Some(Need {
            instruction,
            amount,
            name,
        }) = need(granted).filter(|need| need.amount > granted)
        {
            let message = format!("{name} is used, but the state's count of {what} is {granted}");
            let finding = fixed_by(
                Finding::new(rule, instruction, message),
                None,
                format!("the state needs {amount}"),
            );
            findings.push(Finding {
                register: Some(name),
                ..finding
            });
        }
    };
    let is_split = grants.half_registers.is_some();
    hold(
        RuleId::Footprint,
        "vec4 registers",
        grants.registers,
        &|granted| registers(program, granted, is_split, false),
    );
    hold(
        RuleId::MergedRegs,
        "half vec4 registers, which it does not merge with the full ones,",
        grants.half_registers,
        &|granted| registers(program, granted, true, true),
    );
    hold(
        RuleId::ConstLength,
        "vec4 consts",
        grants.consts,
        &|granted| consts(program, granted),
    );
    hold(RuleId::TextureCount, "textures", grants.textures, &|_| {
        descriptors(program, 't')
    });
    hold(RuleId::TextureCount, "samplers", grants.samplers, &|_| {
        descriptors(program, 's')
    });

    findings.extend(
        grants
            .varyings
            .and_then(|granted| missing_varying(program, granted)),
    );
    findings.extend(
        grants
            .withheld_inputs
            .iter()
            .find_map(|&input| withheld_input(program, input)),
    );
    findings.extend(dropped_output(program));
    findings.extend(empty_branch_stack(program));
}

/// The first of the accesses that need the most, if that is more than is granted.
fn greatest(
    program: &Program,
    granted: u32,
    amount: impl Fn(&Access) -> Option<u32>,
) -> Option<Need> {
    let most = program.accesses.all().iter().filter_map(&amount).max()?;
    if most <= granted {
        return None;
    }
    let (instruction, span) = program.flow.instructions().find_map(|(index, _)| {
        let mut accesses = program.accesses.of(index).iter();
        Some((
            index,
            accesses.find(|access| amount(access) == Some(most))?.span,
        ))
    })?;
    Some(Need {
        instruction,
        amount: most,
        name: span.name_at(span.end - 1)?,
    })
}

/// Of the full file, or of the half one. A channel of an output that nothing writes may lie beyond
/// them.
fn registers(program: &Program, granted: u32, is_split: bool, of_halves: bool) -> Option<Need> {
    greatest(
        program,
        granted,
        |Access {
             span, is_output, ..
         }| {
            let counts = !is_output
                && span.file == File::Lane
                && *span != Span::ANY_LANE
                && (!is_split || span.half == of_halves);
            let [full, _] = span.footprint();
            // The cells are those of a merged file, in which each half has one.
            counts.then(|| {
                if of_halves {
                    span.end.div_ceil(4).into()
                } else {
                    full.into()
                }
            })
        },
    )
}

fn consts(program: &Program, granted: u32) -> Option<Need> {
    greatest(program, granted, |Access { span, .. }| {
        let has_name = span.file == File::Const && span.end <= Span::UNKNOWN_CONST.start;
        let end = has_name.then(|| span.end - CONSTS)?;
        let is_shared = program.shader.directives.grants.shared_consts
            && usize::from(end) > Grants::FIRST_SHARED_CONST;
        (!is_shared).then(|| end.div_ceil(4).into())
    })
}

/// The textures (`t`) or samplers (`s`) that the code names in the stage's own tables.
fn descriptors(program: &Program, kind: char) -> Option<Need> {
    use Opcode::*;
    let index = |instruction: &Instruction| {
        let is_own = instruction.descriptor_set.is_none() && instruction.resource().is_none();
        let is_filtered = matches!(
            instruction.opcode,
            Sam | Samb | Saml | Samgq | Samgp0 | Samgp1 | Samgp2 | Samgp3
        ) || matches!(
            instruction.opcode,
            Getlod | Gather4r | Gather4g | Gather4b | Gather4a
        );
        let is_read = matches!(
            instruction.opcode,
            Isam | Isaml | Isamm | Getsize | Getbuf | Getinfo
        );
        match kind {
            't' if is_own && (is_filtered || is_read) => Some(instruction.texture.into()),
            's' if is_own && is_filtered => Some(instruction.sampler.into()),
            _ => None,
        }
    };
    let prefetches = program
        .shader
        .directives
        .prefetches
        .iter()
        .filter(|prefetch| !prefetch.bindless);
    let prefetched = prefetches.map(|prefetch| {
        (
            0,
            if kind == 't' {
                prefetch.texture
            } else {
                prefetch.sampler
            },
        )
    });
    let named = program
        .notable()
        .filter_map(|(at, instruction)| Some((at, index(instruction)?)));
    let (instruction, index) = prefetched
        .chain(named)
        .min_by_key(|&(_, index)| std::cmp::Reverse(index))?;
    Some(Need {
        instruction,
        amount: u32::from(index) + 1,
        name: format!("{kind}#{index}"),
    })
}

/// The locations that an instruction fetches.
fn fetched_locations(instruction: &Instruction) -> std::ops::Range<u32> {
    let source = instruction.srcs[0];
    match (instruction.opcode, source.kind) {
        _ if matches!(instruction.dst.kind, Kind::Null(_)) => 0..0,
        (Opcode::BaryF | Opcode::FlatB, Kind::Immediate(first)) => {
            first..first.saturating_add(if source.has(Modifiers::REPEAT) {
                instruction.issues().into()
            } else {
                1
            })
        }
        (Opcode::Ldlv, _) => {
            let first = instruction.offset.cast_unsigned();
            first..first.saturating_add(instruction.count.into())
        }
        _ => 0..0,
    }
}

fn missing_varying(program: &Program, granted: u128) -> Option<Finding> {
    let prefetches = program.shader.directives.prefetches.iter();
    let prefetched = prefetches.map(|prefetch| {
        (
            0,
            u32::from(prefetch.location)..u32::from(prefetch.location) + 2,
        )
    });
    let fetched = program
        .notable()
        .map(|(index, instruction)| (index, fetched_locations(instruction)));
    prefetched
        .chain(fetched)
        .find_map(|(index, mut locations)| {
            let location =
                locations.find(|&location| granted.checked_shr(location).unwrap_or(0) & 1 == 0)?;
            let message = format!(
                "varying {location} is fetched, but the state does not pass it to the shader"
            );
            Some(fixed_by(
                Finding::new(RuleId::VaryingCount, index, message),
                None,
                "the state must count and enable it",
            ))
        })
}

/// A copy or a spill does not: Mesa moves all of `gl_FragCoord` where it needs a part.
fn uses_its_sources(instruction: &Instruction) -> bool {
    let is_copy = instruction.opcode.category() == 1 && instruction.ty == instruction.src_type;
    let is_placeholder = matches!(instruction.dst.kind, Kind::Null(_));
    !is_copy && !is_placeholder && instruction.opcode != Opcode::Stp
}

/// Mesa names registers for all of `gl_FragCoord`, and uses for other values those that it does not
/// enable. Such a value may be undefined on some path, so a read counts only if no path writes the
/// register first. A run finds the others.
fn withheld_input(program: &Program, input: Operand) -> Option<Finding> {
    let span = masked(input, 1, program.profile).next()?;
    let touches =
        |access: &Access| access.span != Span::ANY_LANE && access.span.overlap(span).is_some();
    let writes = |index: usize| program.accesses.writes(index).any(touches);
    let reader = search::forwards(&program.flow, [0], (), |index, ()| {
        if uses_its_sources(&program.code[index]) && program.accesses.reads(index).any(touches) {
            Step::Found(index)
        } else if writes(index) {
            Step::Stop
        } else {
            Step::Continue(())
        }
    })?;
    let writer =
        search::backwards(
            &program.flow,
            reader,
            Paths::Wave,
            (),
            |earlier, ()| match earlier {
                Earlier::Ran(index) | Earlier::Masked(index) if writes(index) => Step::Found(()),
                _ => Step::Continue(()),
            },
        );
    if writer.is_some() {
        return None;
    }
    let message = format!(
        "{} reads the input {input}, which the state names but does not enable",
        program.name(reader)
    );
    let finding = fixed_by(
        Finding::new(RuleId::InputEnable, reader, message),
        None,
        "the state must enable it",
    );
    Some(Finding {
        register: Some(input.to_string()),
        ..finding
    })
}

fn dropped_output(program: &Program) -> Option<Finding> {
    let grants = &program.shader.directives.grants;
    let (message, fix) = match grants.dropped_outputs.first() {
        Some(output) => (
            format!("the state names {output} as an output, but does not take it"),
            "the state must enable it",
        ),
        None if grants.lacks_depth => (
            "the state takes a depth from the shader, but names no register for it".into(),
            "the state must disable it",
        ),
        None => return None,
    };
    let (end, _) = program
        .flow
        .instructions()
        .find(|(_, instruction)| instruction.opcode == Opcode::End)?;
    let register = grants.dropped_outputs.first().map(Operand::to_string);
    Some(Finding {
        register,
        ..fixed_by(Finding::new(RuleId::OutputEnable, end, message), None, fix)
    })
}

/// How deep lanes diverge shows only in a run. But a branch to a `(jp)` is one that the compiler
/// expects to diverge.
fn empty_branch_stack(program: &Program) -> Option<Finding> {
    program
        .shader
        .directives
        .branch_stack
        .filter(|&entries| entries == 0)?;
    let (index, _) = program.flow.instructions().find(|&(index, instruction)| {
        let target = instruction
            .target(index)
            .and_then(|target| program.code.get(target));
        matches!(instruction.opcode, Opcode::Br | Opcode::Braa | Opcode::Brao)
            && !program.flow.preamble.contains(&index)
            && target.is_some_and(|target| target.has(Flags::JP))
    })?;
    let message = "lanes can be parked here, but the state gives no branch stack";
    Some(fixed_by(
        Finding::new(RuleId::BranchStack, index, message),
        None,
        "the state needs 1",
    ))
}
