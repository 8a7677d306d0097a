//! What the core saw while it ran a program: counts, stalls and poison that mattered.

use std::collections::BTreeMap;

use super::cell::{Cause, Origin};
use super::timing::UNITS;
use super::{Fragments, Threads};
use crate::influence::Influence;
use crate::pp::{Instruction, Op, Register};
use crate::rule::RuleId;
use crate::timing::{Activity, Issue, Span, Stall, Timing};
use crate::{Finding, Occurrence, Severity};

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
    /// Which parts have been seen to change a result.
    pub influence: Influence,
    /// The colour channels that have received poison, one bit each.
    pub poisoned_channels: u32,
    findings: BTreeMap<(usize, RuleId), Finding>,
    /// How many threads ran.
    pub(super) threads: u64,
    /// The thread of this batch that is being traced, if any.
    traced: Threads,
    /// The first covered thread of the first batch, if the options ask.
    trace: Option<Vec<Span>>,
}

/// A trace ends after this many spans.
const LONGEST_TRACE: usize = 1 << 15;

impl Record {
    /// The record of no runs, which will probe only what `influence` is aimed at.
    pub fn with_influence(influence: Influence) -> Self {
        Self {
            influence,
            ..Self::default()
        }
    }

    pub(super) fn begin_batch(&mut self, fragments: &dyn Fragments, with_timing: bool) {
        let covered = fragments.covered();
        self.fragments += u64::from(covered.count_ones());
        self.threads += u64::from(fragments.threads().count_ones());
        self.traced = 0;
        if with_timing && self.trace.is_none() {
            self.traced = covered & covered.wrapping_neg();
            self.trace = Some(Vec::new());
        }
    }

    /// Whether a thread of this batch is being traced.
    pub(super) fn is_tracing(&self) -> bool {
        self.traced != 0
    }

    /// Adds an instruction to the trace, if the traced thread ran it.
    #[inline(always)]
    pub(super) fn follow(&mut self, active: Threads, index: usize, stall: u32, unit: usize) {
        if active & self.traced != 0 {
            self.extend_trace(index, stall, unit);
        }
    }

    fn extend_trace(&mut self, index: usize, stall: u32, unit: usize) {
        let Some(trace) = self.trace.as_mut().filter(|it| it.len() < LONGEST_TRACE) else {
            return;
        };
        let instruction = Some(index);
        let start = trace.last().map_or(0, |span| span.cycles.end);
        trace.push(Span {
            instruction,
            activity: Activity::Issue,
            cycles: start..start + 1,
        });
        if stall > 0 {
            let activity = Activity::Stall(UNITS[unit], instruction);
            trace.push(Span {
                instruction,
                activity,
                cycles: start + 1..start + 1 + u64::from(stall),
            });
        }
    }

    /// Where the cycles went, if the options asked.
    pub fn timing(&self) -> Option<Timing> {
        let traces = vec![self.trace.clone()?];
        let issues = self.tallies.iter().map(|tally| Issue {
            count: tally.issued,
            cycles: tally.issued,
            nop_cycles: 0,
        });
        let stalls = self.tallies.iter().enumerate().flat_map(|(waiter, tally)| {
            let stall = move |(cause, cycles)| Stall {
                waiter,
                producer: Some(waiter),
                cause,
                cycles,
            };
            UNITS
                .into_iter()
                .zip(tally.stalls)
                .filter(|&(_, cycles)| cycles > 0)
                .map(stall)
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
        self.tallies
            .iter()
            .map(|tally| tally.issued + tally.stalls.iter().sum::<u64>())
            .sum()
    }

    /// The findings of the run, given those of the static check.
    ///
    /// A run cannot tell a compiler's mistake from a value that GLSL leaves undefined, so poison
    /// that mattered takes its severity from the static finding at the same read. Any other rule is
    /// broken by merely running an instruction that breaks it.
    pub fn findings(&self, of_check: &[Finding]) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        for known in of_check {
            let first = self
                .tallies
                .get(known.instruction)
                .and_then(|tally| tally.first);
            match findings.get_mut(&(known.instruction, known.id)) {
                Some(seen) if known.severity >= seen.severity => {
                    *seen = Finding {
                        message: seen.message.clone(),
                        occurrence: seen.occurrence,
                        ..known.clone()
                    };
                }
                None if first.is_some() && !known.id.is_about_poison() => {
                    findings.insert(
                        (known.instruction, known.id),
                        Finding {
                            occurrence: first,
                            ..known.clone()
                        },
                    );
                }
                _ => {}
            }
        }
        findings.into_values().collect()
    }

    /// What the interpreter found with no help from the static check.
    #[cfg(test)]
    pub fn own_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.values()
    }

    /// Notes that poison reached `sink`.
    pub(super) fn note_poison(
        &mut self,
        instructions: &[Instruction],
        origin: Origin,
        sink: &str,
        when: Occurrence,
    ) {
        let index = origin.instruction as usize;
        let selects = || instructions[index].alus().any(|(_, alu)| alu.op == Op::Sel);
        let rule = match origin.cause {
            Cause::Register(lane) if lane.register.is_general() => RuleId::UnwrittenRegister,
            Cause::Output(lane) if lane.register.is_general() => RuleId::UnwrittenOutput,
            Cause::Register(lane) | Cause::Output(lane) if lane.register.is_reserved() => {
                RuleId::ReservedRegister
            }
            Cause::Register(lane) if lane.register == Register::SMUL && selects() => {
                RuleId::SelectCondition
            }
            Cause::Register(_) | Cause::Output(_) => RuleId::PipelineSource,
            Cause::Temporary => RuleId::UnwrittenTemporary,
            Cause::Input => RuleId::MissingInput,
        };
        self.note(index, rule, || {
            let (register, what) = match origin.cause {
                Cause::Register(lane) | Cause::Output(lane) => (
                    Some(lane.to_string()),
                    format!("{lane} before it was written"),
                ),
                Cause::Temporary => (None, "a temporary before it was stored".to_owned()),
                Cause::Input => (None, "an input that was not supplied".to_owned()),
            };
            let message = format!("a thread read {what}, and the value reached {sink}");
            Finding {
                register,
                occurrence: Some(when),
                severity: Severity::Warning,
                ..Finding::new(rule, index, message)
            }
        });
    }

    /// Keeps the first finding for each rule and instruction.
    pub(super) fn note(
        &mut self,
        instruction: usize,
        rule: RuleId,
        finding: impl FnOnce() -> Finding,
    ) {
        self.findings
            .entry((instruction, rule))
            .or_insert_with(finding);
    }
}
