//! The rules on things that end before the shader does: varyings, lanes that are killed, helper
//! lanes, memory use and an early preamble.

use super::access::Access;
use super::pending::Pending;
use super::search::{self, Earlier, Paths, Step};
use super::storage::File;
use super::{Program, fixed_by};
use crate::Finding;
use crate::ir3::semantics::flow::exit_of_kill;
use crate::ir3::{AtomicSpace, Flags, Instruction, Kind, Opcode};
use crate::rule::RuleId;

/// Where things end.
#[derive(Default)]
struct Marks {
    /// Every varying fetch, whether it frees them or not.
    fetches: Vec<usize>,
    frees: Vec<usize>,
    kills: Vec<usize>,
    helpers: Vec<usize>,
    local_memory: Vec<usize>,
    memory: Vec<usize>,
}

impl Marks {
    fn of(program: &Program) -> Self {
        let mut marks = Self::default();
        for (index, instruction) in program.notable() {
            if fetches_varying(instruction) {
                marks.fetches.push(index);
                if instruction.has(Flags::EI) {
                    marks.frees.push(index);
                }
            } else if instruction.opcode == Opcode::Kill {
                marks.kills.push(index);
            }
            if instruction
                .flags
                .intersects(Flags::EQ | Flags::EOLM | Flags::EOGM)
            {
                if instruction.has(Flags::EQ) {
                    marks.helpers.push(index);
                }
                if instruction.has(Flags::EOLM) {
                    marks.local_memory.push(index);
                }
                if instruction.has(Flags::EOGM) {
                    marks.memory.push(index);
                }
            }
        }
        marks
    }
}

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let marks = Marks::of(program);
    varyings(program, &marks, findings);
    kill_exits(program, &marks.kills, findings);
    if program.profile.generation >= 6 {
        prefetched_varyings(program, &marks, findings);
        helper_lanes(program, &marks.helpers, findings);
        prefetch_helpers(program, findings);
    }
    if program.profile.generation >= 7 {
        end_of_memory(
            program,
            &marks.local_memory,
            "(eolm)",
            uses_local_memory,
            findings,
        );
        end_of_memory(
            program,
            &marks.memory,
            "(eogm)",
            |at| matches!(at.opcode.category(), 5 | 6),
            findings,
        );
    }
    findings.extend(unfinished_shared_load(program));
}

/// The `shpe` before which every load into a shared register must have been waited for.
pub fn end_of_shared_loads(program: &Program) -> Option<usize> {
    let last = program.flow.preamble.clone().next_back();
    last.filter(|_| program.shader.early_preamble && program.profile.generation >= 8)
}

fn unfinished_shared_load(program: &Program) -> Option<Finding> {
    let end = end_of_shared_loads(program).filter(|&end| program.flow.is_reachable(end))?;
    let shared_result = |index: usize| {
        let is_load = |write: &&Access| {
            write.span.file == File::Shared
                && Pending::left_by(program.accesses.unit(index), write) == Pending::WRITE_SY
        };
        program.accesses.writes(index).find(is_load)
    };
    let (load, span) = search::backwards(&program.flow, end, Paths::Wave, (), |earlier, ()| {
        let (Earlier::Ran(index) | Earlier::Masked(index)) = earlier else {
            return Step::Stop;
        };
        match shared_result(index) {
            Some(write) => Step::Found((index, write.span)),
            None if program.code[index].has(Flags::SY) => Step::Stop,
            None => Step::Continue(()),
        }
    })?;
    let name = span.name_at(span.start)?;
    let message = format!(
        "the early preamble ends before {} is known to have written {name}",
        program.name(load)
    );
    let finding = Finding {
        register: Some(name),
        ..Finding::new(RuleId::EarlySy, end, message)
    };
    Some(fixed_by(finding, Some(load), "needs (sy)nop before it"))
}

fn fetches_varying(instruction: &Instruction) -> bool {
    matches!(
        instruction.opcode,
        Opcode::BaryF | Opcode::FlatB | Opcode::Ldlv
    )
}

fn uses_local_memory(instruction: &Instruction) -> bool {
    matches!(
        instruction.opcode,
        Opcode::Ldl | Opcode::Ldlw | Opcode::Stl | Opcode::Stlw
    ) || matches!(instruction.opcode.atomic(), Some((AtomicSpace::Local, _)))
}

/// Those of `barred` that can follow one of `marks`, each after that mark.
fn barred_after(program: &Program, marks: &[usize], barred: &[usize]) -> Vec<(usize, usize)> {
    let (Some(first_mark), Some(last_barred)) = (marks.first(), barred.last()) else {
        return Vec::new();
    };
    if last_barred <= first_mark && !program.flow.can_go_back(*first_mark..) {
        return Vec::new();
    }
    let after = program.flow.after(marks);
    barred
        .iter()
        .filter_map(|&index| Some((after[index]?, index)))
        .collect()
}

fn varyings(program: &Program, marks: &Marks, findings: &mut Vec<Finding>) {
    for (free, index) in barred_after(program, &marks.frees, &marks.fetches) {
        let message = format!(
            "{} fetches a varying after (ei) has freed them",
            program.name(index)
        );
        findings.push(fixed_by(
            Finding::new(RuleId::EiLast, index, message),
            Some(free),
            "move the (ei) to the last fetch",
        ));
    }
    for (kill, index) in barred_after(program, &marks.kills, &marks.frees) {
        let message = "a kill can come before the (ei) that frees the varyings";
        findings.push(fixed_by(
            Finding::new(RuleId::EiKill, index, message),
            Some(kill),
            "move the kill after it",
        ));
    }
    if let (Some(&last), [], ..5) = (
        marks.fetches.last(),
        &marks.frees[..],
        program.profile.generation,
    ) {
        let message = "the last varying fetch does not free the varyings";
        findings.push(fixed_by(
            Finding::new(RuleId::EiLast, last, message),
            None,
            "needs (ei)",
        ));
    }
}

/// Most waves jump over the preamble, so a fetch there frees nothing for them.
fn prefetched_varyings(program: &Program, marks: &Marks, findings: &mut Vec<Finding>) {
    let preamble = &program.flow.preamble;
    let counts = |&index: &usize| {
        let fetch = &program.code[index];
        !preamble.contains(&index)
            && (fetch.has(Flags::EI) || !matches!(fetch.dst.kind, Kind::Null(_)))
    };
    if program.shader.directives.prefetches.is_empty() || marks.fetches.iter().any(counts) {
        return;
    }
    let (index, fix) = match marks.fetches.last() {
        Some(&dummy) if preamble.contains(&dummy) => (dummy, "move it after the preamble"),
        Some(&dummy) => (dummy, "needs (ei)"),
        None => (
            preamble.end.min(program.code.len() - 1),
            "needs bary.f (ei)r63.x, 0, r0.x before it",
        ),
    };
    findings.push(fixed_by(
        Finding::new(
            RuleId::PrefetchEi,
            index,
            "nothing frees the varyings that the prefetch used",
        ),
        None,
        fix,
    ));
}

fn kill_exits(program: &Program, kills: &[usize], findings: &mut Vec<Finding>) {
    let may_demote = program.shader.directives.kill_may_be_demote;
    if kills.is_empty() || may_demote || !program.flow.can_go_back(0..) {
        return;
    }
    let before_a_loop = program.flow.before_a_loop();
    for &kill in kills.iter().filter(|&&kill| before_a_loop[kill]) {
        let exit = exit_of_kill(program.code, kill);
        let fix = match exit.map(|exit| {
            program.code[exit]
                .target(exit)
                .filter(|&target| target < program.code.len())
        }) {
            None => "needs a br to the end on the same predicate",
            Some(Some(target)) if before_a_loop[target] => "its br must lead past every loop",
            Some(Some(target)) if !program.code[target].has(Flags::JP) => {
                "the target of its br needs (jp)"
            }
            Some(_) => continue,
        };
        let message = "a killed lane may keep running, and a loop lies ahead of it";
        findings.push(fixed_by(
            Finding::new(RuleId::KillExit, kill, message),
            None,
            fix,
        ));
    }
}

fn end_of_memory(
    program: &Program,
    marks: &[usize],
    name: &str,
    is_barred: fn(&Instruction) -> bool,
    findings: &mut Vec<Finding>,
) {
    if marks.is_empty() {
        return;
    }
    let barred: Vec<_> = program
        .notable()
        .filter(|(_, at)| is_barred(at))
        .map(|(index, _)| index)
        .collect();
    for (mark, index) in barred_after(program, marks, &barred) {
        let message = format!("{} can follow {name}", program.name(index));
        findings.push(fixed_by(
            Finding::new(RuleId::EndMarks, index, message),
            Some(mark),
            format!("move the {name} after it"),
        ));
    }
}

fn is_cross_lane(instruction: &Instruction) -> bool {
    use Opcode::*;
    matches!(instruction.opcode, Movmsk | Bany | Ball | BrcstActive)
        || matches!(
            instruction.opcode,
            QuadShuffleBrcst | QuadShuffleHoriz | QuadShuffleVert | QuadShuffleDiag
        )
}

fn helper_lanes(program: &Program, ends: &[usize], findings: &mut Vec<Finding>) {
    if ends.is_empty() {
        return;
    }
    let mut report = |index, producer, register, message: String| {
        let finding = fixed_by(
            Finding::new(RuleId::EqEarly, index, message),
            producer,
            "move the (eq) later",
        );
        findings.push(Finding {
            register,
            ..finding
        });
    };
    for &end in ends
        .iter()
        .filter(|end| program.flow.preamble.contains(end))
    {
        report(end, None, None, "(eq) stands in the preamble".into());
    }
    let needs_helpers = |(index, instruction)| {
        is_cross_lane(instruction) || program.accesses.reads(index).any(|it| it.differentiated)
    };
    let mut later = program.notable().filter(|&(index, _)| index > ends[0]);
    if !later.any(needs_helpers) && !program.flow.can_go_back(ends[0]..) {
        return;
    }
    let after = program.flow.after(ends);
    for (index, instruction) in program
        .notable()
        .filter(|&(index, _)| after[index].is_some())
    {
        if is_cross_lane(instruction) {
            let message = format!(
                "{} runs after (eq) has ended the helper lanes",
                instruction.name()
            );
            report(index, after[index], None, message);
        }
        let mut coordinates = program
            .accesses
            .reads(index)
            .filter(|read| read.differentiated && read.span.file == File::Lane);
        // The fault spans three instructions, so it takes two findings to show them.
        if let Some((read, writer)) =
            coordinates.find_map(|read| Some((read, late_writer(program, &after, index, read)?)))
        {
            let name = read.span.name_at(read.span.start).unwrap_or_default();
            let early = program.name(writer);
            let late = instruction.name();
            let message = format!(
                "{early} computes {name} for a derivative after (eq) has ended the helper lanes"
            );
            report(writer, after[writer], Some(name.clone()), message);
            let message = format!(
                "{late} takes a derivative of {name}, which the helper lanes have not computed"
            );
            report(index, Some(writer), Some(name), message);
        }
    }
}

/// Where the state ends the helper lanes after the prefetch, they compute nothing.
fn prefetch_helpers(program: &Program, findings: &mut Vec<Finding>) {
    if !program.shader.directives.grants.lacks_helpers {
        return;
    }
    let is_in_main = |index: &usize| !program.flow.preamble.contains(index);
    let after = Vec::from_iter((0..program.code.len()).map(|index| Some(index).filter(is_in_main)));
    for index in (0..program.code.len()).filter(is_in_main) {
        let reads = program.accesses.reads(index);
        let mut coordinates =
            reads.filter(|read| read.differentiated && read.span.file == File::Lane);
        if let Some(writer) = coordinates.find_map(|read| late_writer(program, &after, index, read))
        {
            let message = format!(
                "{} takes a derivative, but the state ends the helper lanes after the prefetch",
                program.name(index)
            );
            let finding = Finding::new(RuleId::EqEarly, index, message);
            findings.push(fixed_by(
                finding,
                Some(writer),
                "the state must not have ENDOFQUAD",
            ));
        }
    }
}

/// An instruction after one of the marks whose result a read can see.
fn late_writer(
    program: &Program,
    after: &[Option<usize>],
    reader: usize,
    read: &Access,
) -> Option<usize> {
    let writes_it = |writer| {
        program
            .accesses
            .writes(writer)
            .any(|write| write.span.overlap(read.span).is_some())
    };
    search::backwards(
        &program.flow,
        reader,
        Paths::Lane,
        (),
        |earlier, ()| match earlier {
            Earlier::Ran(writer) if after[writer].is_none() => Step::Stop,
            Earlier::Ran(writer) if writes_it(writer) => Step::Found(writer),
            _ => Step::Continue(()),
        },
    )
}
