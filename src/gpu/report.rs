//! What a device saw while it ran jobs.

use super::Linkage;
use crate::influence::{Influence, Reach};
use crate::rule::RuleId;
use crate::timing::Timing;
use crate::trace::Trace;
use crate::{BoundShader, Finding, Stage, pp};

/// One distinct shader that a job bound.
#[derive(Clone, Debug)]
pub struct ShaderReport {
    /// The stage that it was bound to.
    pub stage: Stage,
    /// Its code and state.
    pub shader: BoundShader,
    /// How it is joined to its draw.
    pub linkage: Linkage,
    /// The findings of the static check, then those seen while it ran.
    pub findings: Vec<Finding>,
    /// How many of them are those of the static check.
    pub static_findings: usize,
    /// How often each instruction was issued with at least one live lane.
    pub issued: Vec<u64>,
    /// How much of it has run, and has been seen to change a result.
    pub reach: Reach,
    /// Which parts have been seen to change a result.
    pub influence: Influence,
    /// The colour channels that have received poison. Channel `c` of target `t` is bit `4 * t + c`.
    pub poisoned_channels: u32,
    /// How many vertices, fragments or compute invocations it ran for.
    pub invocations: u64,
    /// Modelled cycles, summed over all waves or threads.
    pub cycles: u64,
    /// Where they went, if the options ask.
    pub timing: Option<Timing>,
}

impl ShaderReport {
    /// The report on a shader that has been checked, and never bound.
    pub fn of_unbound(shader: BoundShader, findings: Vec<Finding>) -> Self {
        Self {
            stage: shader.stage().unwrap_or(Stage::Vertex),
            linkage: Linkage::stated_by(&shader),
            static_findings: findings.len(),
            findings,
            issued: vec![0; shader.instruction_count()],
            shader,
            reach: Reach::default(),
            influence: Influence::default(),
            poisoned_channels: 0,
            invocations: 0,
            cycles: 0,
            timing: None,
        }
    }

    /// Where its cycles went, if they were asked for and it ever ran.
    pub fn measured_timing(&self) -> Option<&Timing> {
        self.timing.as_ref().filter(|timing| timing.runs > 0)
    }

    /// The report on a PP shader, from the findings of its static check and the record of its runs.
    /// A static finding that a run confirmed says when it happened.
    pub fn of_pp(
        shader: pp::Shader,
        record: &pp::exec::Record,
        mut findings: Vec<Finding>,
    ) -> Self {
        let static_findings = findings.len();
        for seen in record.findings(&findings) {
            let is_same =
                |known: &&mut Finding| known.instruction == seen.instruction && known.id == seen.id;
            match findings.iter_mut().find(is_same) {
                Some(known) => known.occurrence = seen.occurrence,
                None => findings.push(seen),
            }
        }
        let mut issued: Vec<_> = record.tallies.iter().map(|tally| tally.issued).collect();
        issued.resize(shader.instructions.len(), 0);
        Self {
            reach: record.reach(&shader),
            influence: record.influence.clone(),
            static_findings,
            issued,
            poisoned_channels: record.poisoned_channels,
            invocations: record.fragments,
            cycles: record.cycles(),
            timing: record.timing(),
            ..Self::of_unbound(shader.into(), findings)
        }
    }

    /// The indices of the instructions that were issued with a live lane.
    pub fn executed(&self) -> impl Iterator<Item = usize> {
        (0..self.issued.len()).filter(|&index| self.issued[index] > 0)
    }

    /// The indices of those that never were, less the padding.
    pub fn unexecuted(&self) -> impl Iterator<Item = usize> {
        (0..self.issued.len())
            .filter(|&index| self.issued[index] == 0 && !self.shader.is_padding(index))
    }
}

/// Everything that a device saw since its last report.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The shaders, in the order in which they were first bound.
    pub shaders: Vec<ShaderReport>,
    /// What their lanes read and wrote, if that was asked for.
    pub trace: Option<Trace>,
}

impl Report {
    /// Withdraws the findings that rest on each `kill` being no demote.
    pub fn allow_demotes(&mut self) {
        for report in &mut self.shaders {
            let before = report.findings.len();
            report
                .findings
                .retain(|finding| finding.id != RuleId::KillExit);
            report.static_findings -= before - report.findings.len();
            if let BoundShader::Ir3(shader) = &mut report.shader {
                shader.directives.kill_may_be_demote = report.stage == Stage::Fragment;
            }
        }
    }

    /// The findings of all its shaders.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.shaders.iter().flat_map(|shader| &shader.findings)
    }

    /// How many vertices, fragments and compute invocations were shaded.
    pub fn invocations(&self) -> u64 {
        self.shaders.iter().map(|shader| shader.invocations).sum()
    }
}
