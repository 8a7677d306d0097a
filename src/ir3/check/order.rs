//! The rules on what may follow what: after a mark, a barrier or the end of predication.

use std::collections::HashSet;

use super::search::{self, Earlier, Paths, Step};
use super::storage::File;
use super::{Program, finding, more_nops};
use crate::ir3::flow::{Edge, is_kill_exit};
use crate::ir3::{AtomicSpace, Flags, Instruction, Opcode};
use crate::{Finding, Stage};

/// The nops that must follow the second `predt` or `predf` of a pair.
const NOPS_AFTER_SECOND_SIDE: i32 = 4;
/// The nops that must follow `prede`.
const NOPS_AFTER_PREDE: i32 = 6;

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let (mut frees, mut kills, mut fetches) = (Vec::new(), Vec::new(), 0);
    let mut marks = [Flags::EQ, Flags::EOLM, Flags::EOGM].map(|flag| (flag, Vec::new()));
    let (features, mut is_predicated) = (program.profile.features, false);
    for (index, instruction) in program.flow.instructions() {
        match instruction.opcode {
            Opcode::Predt | Opcode::Predf if is_predicated && features.pred_second_quirk => {
                nops_after(program, index, "pred-second", NOPS_AFTER_SECOND_SIDE, findings);
            }
            Opcode::Predt | Opcode::Predf => is_predicated = true,
            Opcode::Prede => {
                is_predicated = false;
                if features.pred_end_quirk {
                    nops_after(program, index, "pred-end", NOPS_AFTER_PREDE, findings);
                }
            }
            Opcode::Bar | Opcode::Fence | Opcode::Ccinv => waits_after(program, Some(index), findings),
            Opcode::Kill => kills.push(index),
            _ if fetches_varying(instruction) => {
                fetches += 1;
                frees.extend(frees_varyings(instruction).then_some(index));
            }
            _ => {}
        }
        marks.iter_mut().for_each(|(flag, marked)| marked.extend(instruction.has(*flag).then_some(index)));
    }

    if matches!(program.shader.stage, Some(Stage::TessControl | Stage::Geometry)) && program.profile.generation >= 6 {
        waits_after(program, None, findings);
    }
    varyings(program, fetches, &frees, &kills, findings);
    kill_exits(program, &kills, findings);
    let [(_, helper_ends), (_, local_ends), (_, global_ends)] = marks;
    helper_lanes(program, &helper_ends, findings);
    for (ends, mark, is_barred) in
        [(local_ends, "(eolm)", uses_local_memory as fn(&_) -> _), (global_ends, "(eogm)", uses_memory)]
    {
        if let Some((producer, index)) = barred_after(program, &ends, is_barred) {
            let message = format!("{} can follow {mark}", program.name(index));
            findings.push(fixed_by(
                finding("end-marks", index, message),
                producer,
                format!("move the {mark} after it"),
            ));
        }
    }
}

fn fixed_by(finding: Finding, producer: Option<usize>, fix: impl Into<String>) -> Finding {
    Finding { producer, fix: Some(fix.into()), ..finding }
}

fn fetches_varying(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::BaryF | Opcode::FlatB | Opcode::Ldlv)
}

fn frees_varyings(instruction: &Instruction) -> bool {
    fetches_varying(instruction) && instruction.has(Flags::EI)
}

fn uses_local_memory(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Ldl | Opcode::Ldlw | Opcode::Stl | Opcode::Stlw)
        || matches!(instruction.opcode.atomic(), Some((AtomicSpace::Local, _)))
}

fn uses_memory(instruction: &Instruction) -> bool {
    matches!(instruction.opcode.category(), 5 | 6)
}

/// For each instruction, whether the wave can get to it after one of `marks`.
fn after(program: &Program, marks: &[usize]) -> Vec<bool> {
    program.flow.reached_from(marks.iter().flat_map(|&mark| program.flow.successors(mark)))
}

/// The nearest of `marks`, which are sorted, on a path to an instruction.
fn nearest(program: &Program, marks: &[usize], index: usize) -> Option<usize> {
    search::backwards(&program.flow, index, Paths::Wave, (), |earlier, ()| match earlier {
        Earlier::Ran(mark) if marks.binary_search(&mark).is_ok() => Step::Found(mark),
        _ => Step::Continue(()),
    })
}

/// The last barred instruction that can follow one of `marks`, with that mark. Moving the mark past it mends all.
fn barred_after(
    program: &Program,
    marks: &[usize],
    is_barred: impl Fn(&Instruction) -> bool,
) -> Option<(Option<usize>, usize)> {
    marks.first()?;
    let is_after = after(program, marks);
    let index = (0..program.code.len()).rfind(|&index| is_after[index] && is_barred(&program.code[index]))?;
    Some((nearest(program, marks, index), index))
}

/// Follows each of the wave's paths from `starts`, for as long as `passes` carries a state past each instruction.
fn follow<S: Copy + Eq + std::hash::Hash>(
    program: &Program,
    starts: impl IntoIterator<Item = usize>,
    state: S,
    mut passes: impl FnMut(usize, S) -> Option<S>,
) {
    let mut open: Vec<_> = starts.into_iter().map(|start| (start, state)).collect();
    let mut seen = HashSet::new();
    while let Some((index, state)) = open.pop() {
        if seen.insert((index, state))
            && let Some(state) = passes(index, state)
        {
            open.extend(program.flow.successors(index).map(|next| (next, state)));
        }
    }
}

/// A `jump` on the way does no harm, and fills a slot.
fn nops_after(program: &Program, start: usize, rule: &'static str, needed: i32, findings: &mut Vec<Finding>) {
    follow(program, program.flow.successors(start), 0, |index, found| {
        let instruction = &program.code[index];
        if matches!(instruction.opcode, Opcode::Nop | Opcode::Jump) {
            return Some(found + i32::from(instruction.slots())).filter(|&found| found < needed);
        }
        let message = format!("{} follows {} after {found} of {needed} nops", program.name(index), program.name(start));
        findings.push(fixed_by(finding(rule, index, message), Some(start), more_nops(needed - found)));
        None
    });
}

/// After a barrier, or with `None` at the entry of a chained stage, both flags come by the first real instruction.
fn waits_after(program: &Program, barrier: Option<usize>, findings: &mut Vec<Finding>) {
    let starts: Vec<_> = barrier.map_or(vec![0], |barrier| program.flow.successors(barrier).collect());
    follow(program, starts, Flags::SS | Flags::SY, |index, missing| {
        let missing = Some(missing - program.code[index].flags).filter(|missing| !missing.is_empty())?;
        if matches!(program.code[index].opcode, Opcode::Nop | Opcode::AliasTex) {
            return Some(missing);
        }
        let flags = [(Flags::SY, "(sy)"), (Flags::SS, "(ss)")]
            .map(|(flag, name)| if missing.contains(flag) { name } else { "" });
        let (rule, what) =
            barrier.map_or(("chain-entry", "the previous stage"), |at| ("barrier-next", program.name(at)));
        let message = format!("{} follows {what} without {}", program.name(index), flags.concat());
        findings.push(fixed_by(finding(rule, index, message), barrier, format!("needs {}", flags.concat())));
        None
    });
}

fn varyings(program: &Program, fetches: usize, frees: &[usize], kills: &[usize], findings: &mut Vec<Finding>) {
    if let Some((producer, index)) = barred_after(program, frees, fetches_varying) {
        let message = format!("{} fetches a varying after (ei) has freed them", program.name(index));
        findings.push(fixed_by(finding("ei-last", index, message), producer, "move the (ei) to the last fetch"));
    }
    if let Some((producer, index)) = barred_after(program, kills, frees_varyings) {
        let message = "a kill can come before the (ei) that frees the varyings";
        findings.push(fixed_by(finding("ei-kill", index, message), producer, "move the kill after it"));
    }
    if fetches > 0 && frees.is_empty() && program.profile.generation < 5 {
        let last = program.flow.instructions().filter(|(_, instruction)| fetches_varying(instruction)).last();
        let message = "the last varying fetch does not free the varyings";
        findings.extend(last.map(|(index, _)| fixed_by(finding("ei-last", index, message), None, "needs (ei)")));
    }
    if fetches == 0 && !program.shader.directives.prefetches.is_empty() {
        let (index, message) = (
            program.flow.preamble.end.min(program.code.len() - 1),
            "nothing frees the varyings that the prefetch used",
        );
        findings.push(fixed_by(
            finding("prefetch-ei", index, message),
            None,
            "needs bary.f (ei)r63.x, 0, r0.x before it",
        ));
    }
}

fn kill_exits(program: &Program, kills: &[usize], findings: &mut Vec<Finding>) {
    let is_loop = |edge: &&Edge| edge.to <= edge.from && program.code[edge.from].opcode.has_target();
    let loop_ends: Vec<_> = program.flow.edges().iter().filter(is_loop).map(|edge| edge.from).collect();
    for &kill in kills.iter().filter(|&&kill| !loop_ends.is_empty() && !is_kill_exit(program.code, kill + 1)) {
        let is_after = after(program, &[kill]);
        if loop_ends.iter().any(|&end| is_after[end]) {
            let message = "a killed lane may keep running, and a loop lies ahead of it";
            findings.push(fixed_by(
                finding("kill-exit", kill, message),
                None,
                "needs a br to the end on the same predicate",
            ));
        }
    }
}

fn helper_lanes(program: &Program, ends: &[usize], findings: &mut Vec<Finding>) {
    use Opcode::*;
    if ends.is_empty() {
        return;
    }
    let mut report = |index, producer, register, message: String| {
        findings.push(Finding {
            register,
            ..fixed_by(finding("eq-early", index, message), producer, "move the (eq) later")
        });
    };
    for &end in ends.iter().filter(|end| program.flow.preamble.contains(end)) {
        report(end, None, None, "(eq) stands in the preamble".into());
    }
    let is_after = after(program, ends);
    for (index, instruction) in program.flow.instructions().filter(|&(index, _)| is_after[index]) {
        let name = || program.name(index);
        if matches!(instruction.opcode, Movmsk | Bany | Ball | BrcstActive)
            || matches!(instruction.opcode, QuadShuffleBrcst | QuadShuffleHoriz | QuadShuffleVert | QuadShuffleDiag)
        {
            report(
                index,
                nearest(program, ends, index),
                None,
                format!("{} runs after (eq) has ended the helper lanes", name()),
            );
        }
        let mut coordinates =
            program.accesses.reads(index).filter(|read| read.differentiated && read.span.file == File::Lane);
        let computed_late = coordinates.find_map(|read| {
            let writes_it =
                |writer| program.accesses.writes(writer).any(|write| write.span.overlap(read.span).is_some());
            search::backwards(&program.flow, index, Paths::Lane, (), |earlier, ()| match earlier {
                Earlier::Ran(writer) if !is_after[writer] => Step::Stop,
                Earlier::Ran(writer) if writes_it(writer) => Step::Found((writer, read.span.name_at(read.span.start))),
                _ => Step::Continue(()),
            })
        });
        if let Some((writer, register)) = computed_late {
            let coordinate = register.as_deref().unwrap_or_default();
            let message = format!(
                "{} takes a derivative of {coordinate}, which is written after (eq) has ended the helper lanes",
                name()
            );
            report(index, Some(writer), register, message);
        }
    }
}
