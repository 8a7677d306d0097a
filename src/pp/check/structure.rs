//! The rules about an instruction's encoding, its neighbours and the render state.

use super::transfer::Place;
use super::{Program, error, error_if};
use crate::Finding;
use crate::pp::*;
use crate::rule::RuleId;

pub fn check(program: &Program, index: usize, findings: &mut Vec<Finding>) {
    check_bits(&program.instructions[index], index, findings);
    check_lengths(program, index, findings);
    check_paths(program, index, findings);
    check_ranges(
        &program.instructions[index],
        program.interface,
        index,
        findings,
    );
    findings.extend(check_early_z(program, index));
}

fn check_bits(instruction: &Instruction, index: usize, findings: &mut Vec<Finding>) {
    for (slot, bits) in instruction.undefined_slots() {
        let message = format!(
            "the {} slot holds {bits:#x}, which is no known operation",
            slot.name()
        );
        findings.push(error(
            RuleId::UndefinedEncoding,
            index,
            message,
            "use a known form and opcode",
        ));
    }
    for (slot, bits) in encoding::disturbed_bits(instruction) {
        let message = format!(
            "reserved bits of the {} slot do not have their usual value",
            slot.name()
        );
        findings.push(error(
            RuleId::ReservedBits,
            index,
            message,
            format!("flip the bits {bits:#x}"),
        ));
    }
}

fn check_lengths(program: &Program, index: usize, findings: &mut Vec<Finding>) {
    let instruction = &program.instructions[index];
    let overrides = &instruction.overrides;
    let mut compare =
        |rule, what: &str, stated: Option<u32>, of: Target, is_error: &dyn Fn(u32, u32) -> bool| {
            let actual = u32::from(program.placement.length(of));
            if let Some(stated) = stated.filter(|&stated| stated != actual) {
                let message = format!("{what} is said to take {stated} words, but takes {actual}");
                let finding = error(rule, index, message, format!("state {actual}"));
                findings.push(Finding {
                    severity: error_if(is_error(stated, actual)),
                    ..finding
                });
            }
        };
    let this = Target::Instruction(index);
    let next = Target::Instruction(index + 1);
    let too_short = |stated, actual| stated < actual;
    compare(
        RuleId::Length,
        "the instruction",
        overrides.length.map(u32::from),
        this,
        &|_, _| true,
    );
    compare(
        RuleId::NextLength,
        "the next instruction",
        overrides.next_length.map(u32::from),
        next,
        &|stated, actual| instruction.falls_through() && too_short(stated, actual),
    );
    if let Some(target @ Target::Instruction(_)) = instruction.jump_target() {
        compare(
            RuleId::TargetLength,
            "the branch's target",
            overrides.target_length.map(u32::from),
            target,
            &too_short,
        );
    }
    if index == 0 {
        compare(
            RuleId::FirstLength,
            "the first instruction",
            program.interface.first_length,
            this,
            &too_short,
        );
    }
}

fn check_paths(program: &Program, index: usize, findings: &mut Vec<Finding>) {
    let instruction = &program.instructions[index];
    if let Some(target) = instruction
        .jump_target()
        .filter(|&target| program.placement.length(target) == 0)
    {
        let message = format!(
            "the branch goes to word {}, where no instruction starts",
            program.placement.word(target)
        );
        findings.push(error(
            RuleId::BranchTarget,
            index,
            message,
            "branch to the start of an instruction",
        ));
    }
    if instruction.falls_through() && index + 1 == program.instructions.len() {
        findings.push(error(
            RuleId::RunsOffEnd,
            index,
            "the thread goes on past the last instruction",
            "needs stop",
        ));
    }
    if instruction.can_finish() {
        findings.extend(check_early_stop(program, index));
    }
}

fn check_early_stop(program: &Program, stop: usize) -> Option<Finding> {
    let mut cut_off = (stop + 1..program.instructions.len())
        .take_while(|&index| !program.flow.is_reachable(index));
    cut_off.find_map(|writer| {
        let writes = |output: &OutputBinding| {
            let mut written = program.transfers[writer]
                .iter()
                .flat_map(|transfer| &transfer.writes);
            written.any(|place| match place {
                Place::Register(it) => it.register == output.register && it.lane < output.lanes,
                _ => false,
            })
        };
        let OutputBinding { name, register, .. } = program.interface.outputs().find(writes)?;
        let message = format!(
            "the thread stops before code that writes the {name} output {register}, and nothing \
             else leads there"
        );
        let finding = error(
            RuleId::EarlyStop,
            stop,
            message,
            "stop after the last write of an output",
        );
        Some(Finding {
            producer: Some(writer),
            register: Some(register.to_string()),
            ..finding
        })
    })
}

fn check_ranges(
    instruction: &Instruction,
    interface: &Interface,
    index: usize,
    findings: &mut Vec<Finding>,
) {
    let fixed_row = |address: Address| address.offset.is_none().then(|| i64::from(address.row()));
    let (uniform, loaded) = match instruction.load {
        Some(Load::Uniform(address)) => (fixed_row(address), None),
        Some(Load::Temporary(address)) => (None, fixed_row(address)),
        None => (None, None),
    };
    let stored = match instruction.store {
        Some(Store::Temporary(address, _)) => fixed_row(address),
        _ => None,
    };
    let varying = match instruction.varying.map(|varying| varying.source) {
        Some(VaryingSource::Interpolated(address, _)) => fixed_row(address),
        _ => None,
    };
    let sampler = instruction
        .sampler
        .filter(|sampler| sampler.offset.is_none())
        .map(|sampler| sampler.index.into());

    // Each access, and its position counted from the start of its table.
    let accesses = [
        (
            RuleId::StackRange,
            "temporary",
            loaded.map(|row| (row, -1 - row)),
            interface.stack,
        ),
        (
            RuleId::StackRange,
            "temporary",
            stored
                .filter(|_| stored != loaded)
                .map(|row| (row, -1 - row)),
            interface.stack,
        ),
        (
            RuleId::UniformRange,
            "uniform",
            uniform.map(|row| (row, row)),
            interface.uniforms,
        ),
        (
            RuleId::VaryingRange,
            "varying",
            varying.map(|row| (row, row)),
            interface.varyings,
        ),
        (
            RuleId::SamplerRange,
            "sampler",
            sampler.map(|row| (row, row)),
            interface.samplers,
        ),
    ];
    for (rule, what, access, size) in accesses {
        match (access, size) {
            (Some((row, ..0)), _) => {
                let fix = "temporaries count down from -1, and all else up from 0";
                findings.push(error(rule, index, format!("there is no {what} {row}"), fix));
            }
            (Some((row, position)), Some(size)) if position >= size.into() => {
                let message = format!("{what} {row} lies outside a table of {size}");
                let finding = error(
                    rule,
                    index,
                    message,
                    format!("needs a table of {}", position + 1),
                );
                // GLSL lets a shader read a varying that the vertex shader does not write.
                findings.push(Finding {
                    severity: error_if(rule != RuleId::VaryingRange),
                    ..finding
                });
            }
            _ => {}
        }
    }
}

fn check_early_z(program: &Program, index: usize) -> Option<Finding> {
    let instruction = &program.instructions[index];
    let interface = program.interface;
    let feature = match (interface.early_z, interface.pixel_kill) {
        (true, true) => "early-Z and pixel kill",
        (true, false) => "early-Z",
        (false, true) => "pixel kill",
        (false, false) => return None,
    };
    let action = match instruction.branch {
        Some(Branch::Discard) => "discards",
        _ if instruction.can_finish() && interface.depth.is_some() => "writes depth",
        _ => return None,
    };
    Some(error(
        RuleId::EarlyZ,
        index,
        format!("the program {action} with {feature} on"),
        format!("turn off {feature}"),
    ))
}
