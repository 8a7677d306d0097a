//! What the core saw while it ran a program: counts, stalls and poison that mattered.

use std::collections::BTreeMap;

use super::cell::{Cause, Origin};
use super::timing::UNITS;
use super::{Fragments, Threads};
use crate::gpu::ShaderReport;
use crate::influence::Influence;
use crate::pp::{Instruction, Op, Register, Shader};
use crate::timing::{Activity, Issue, Span, Stall, Timing};
use crate::{Finding, Occurrence, Severity, Stage};

/// One instruction's share of a run, summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many threads ran it. Each took one cycle, and perhaps stalled.
    pub issued: u64,
    /// Further cycles, by the unit that needed them.
    pub stalls: [u64; UNITS.len()],
    /// When it first ran.
    pub first: Option<Occurrence>,
}

/// The sum of any number of runs of one program.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// For each instruction.
    pub tallies: Vec<Tally>,
    /// How many covered fragments were shaded. Helper threads count in the tallies only.
    pub fragments: u64,
    pub(super) influence: Influence,
    /// See [`ShaderReport::poisoned_channels`].
    pub(super) poisoned_channels: u32,
    findings: BTreeMap<(usize, &'static str), Finding>,
    /// How many threads ran.
    threads: u64,
    /// The thread of this batch that is being traced, if any.
    traced: Threads,
    /// The first covered thread of the first batch, if the options ask.
    trace: Option<Vec<Span>>,
}

/// A trace ends after this many spans.
const LONGEST_TRACE: usize = 1 << 15;

/// The rules that the interpreter detects by itself, by following poison.
const POISON_RULES: [&str; 3] = ["unwritten-register", "unwritten-temporary", "unwritten-output"];

impl Record {
    pub(super) fn begin_batch(&mut self, fragments: &dyn Fragments, with_timing: bool) {
        let covered = fragments.covered();
        self.fragments += u64::from(covered.count_ones());
        self.threads += u64::from(fragments.threads().count_ones());
        self.traced = 0;
        if with_timing && self.trace.is_none() {
            (self.traced, self.trace) = (covered & covered.wrapping_neg(), Some(Vec::new()));
        }
    }

    /// Adds an instruction to the trace, if the traced thread ran it.
    pub(super) fn follow(&mut self, active: Threads, index: usize, stall: u32, unit: usize) {
        let Some(trace) = self.trace.as_mut().filter(|it| active & self.traced != 0 && it.len() < LONGEST_TRACE) else {
            return;
        };
        let (instruction, start) = (Some(index), trace.last().map_or(0, |span| span.cycles.end));
        trace.push(Span { instruction, activity: Activity::Issue, cycles: start..start + 1 });
        if stall > 0 {
            let activity = Activity::Stall(UNITS[unit], instruction);
            trace.push(Span { instruction, activity, cycles: start + 1..start + 1 + u64::from(stall) });
        }
    }

    /// Where the cycles went, if the options asked.
    pub fn timing(&self) -> Option<Timing> {
        let traces = vec![self.trace.clone()?];
        let issues =
            self.tallies.iter().map(|tally| Issue { count: tally.issued, cycles: tally.issued, nop_cycles: 0 });
        let stalls = self.tallies.iter().enumerate().flat_map(|(waiter, tally)| {
            let stall = move |(cause, cycles)| Stall { waiter, producer: Some(waiter), cause, cycles };
            UNITS.into_iter().zip(tally.stalls).filter(|&(_, cycles)| cycles > 0).map(stall)
        });
        Some(Timing {
            runs: self.threads,
            issues: issues.collect(),
            stalls: stalls.collect(),
            traces,
            ..Timing::default()
        })
    }

    /// Issue and stall cycles of all threads.
    pub fn cycles(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.issued + tally.stalls.iter().sum::<u64>()).sum()
    }

    /// The findings of the run, given those of the static check.
    ///
    /// A run cannot tell a compiler's mistake from a value that GLSL leaves undefined, so poison that
    /// mattered takes its severity from the static finding at the same read. Any other rule is broken
    /// by merely running an instruction that breaks it.
    pub fn findings(&self, of_check: &[Finding]) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        for known in of_check {
            let first = self.tallies.get(known.instruction).and_then(|tally| tally.first);
            match findings.get_mut(&(known.instruction, known.rule)) {
                Some(seen) if known.severity >= seen.severity => {
                    *seen = Finding { message: seen.message.clone(), occurrence: seen.occurrence, ..known.clone() };
                }
                None if first.is_some() && !POISON_RULES.contains(&known.rule) => {
                    findings.insert((known.instruction, known.rule), Finding { occurrence: first, ..known.clone() });
                }
                _ => {}
            }
        }
        findings.into_values().collect()
    }

    /// The report of a device on a program. A static finding that the run confirmed says when it happened.
    pub fn report(&self, shader: &Shader, mut findings: Vec<Finding>) -> ShaderReport {
        let static_findings = findings.len();
        for seen in self.findings(&findings) {
            match findings.iter_mut().find(|known| (known.instruction, known.rule) == (seen.instruction, seen.rule)) {
                Some(known) => known.occurrence = seen.occurrence,
                None => findings.push(seen),
            }
        }
        let issued = (0..shader.instructions.len()).map(|index| self.tallies.get(index).map_or(0, |it| it.issued));
        ShaderReport {
            stage: Stage::Fragment,
            code: shader.encode(),
            listing: shader.listing(),
            findings,
            static_findings,
            issued: issued.collect(),
            reach: self.reach(shader),
            poisoned_channels: self.poisoned_channels,
            invocations: self.fragments,
            cycles: self.cycles(),
            timing: self.timing(),
        }
    }

    /// What the interpreter found with no help from the static check.
    #[cfg(test)]
    pub fn own_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    /// Notes that poison reached `sink`.
    pub(super) fn note_poison(&mut self, instructions: &[Instruction], origin: Origin, sink: &str, when: Occurrence) {
        let index = origin.instruction as usize;
        let selects = || instructions[index].alus().any(|(_, alu)| alu.op == Op::Sel);
        let rule = match origin.cause {
            Cause::Register(lane) if lane.register.is_general() => "unwritten-register",
            Cause::Output(lane) if lane.register.is_general() => "unwritten-output",
            Cause::Register(lane) | Cause::Output(lane) if lane.register.is_reserved() => "reserved-register",
            Cause::Register(lane) if lane.register == Register::SMUL && selects() => "select-condition",
            Cause::Register(_) | Cause::Output(_) => "pipeline-source",
            Cause::Temporary => "unwritten-temporary",
            Cause::Input => "missing-input",
        };
        self.note(index, rule, || {
            let (register, what) = match origin.cause {
                Cause::Register(lane) | Cause::Output(lane) => {
                    (Some(lane.to_string()), format!("{lane} before it was written"))
                }
                Cause::Temporary => (None, "a temporary before it was stored".to_owned()),
                Cause::Input => (None, "an input that was not supplied".to_owned()),
            };
            let message = format!("a thread read {what}, and the value reached {sink}");
            Finding { register, occurrence: Some(when), ..Finding::new(rule, Severity::Warning, index, message) }
        });
    }

    /// Keeps the first finding for each rule and instruction.
    pub(super) fn note(&mut self, instruction: usize, rule: &'static str, finding: impl FnOnce() -> Finding) {
        self.findings.entry((instruction, rule)).or_insert_with(finding);
    }
}
