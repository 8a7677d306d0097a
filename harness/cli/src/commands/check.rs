//! `shadersim check`.

use std::io::{self, Write};

use clap::Args;
use serde_json::json;
use shadersim::{RunOptions, Severity};

use super::each_shader::for_each_shader;
use crate::arguments::{CompilerOptions, ListingOptions, OutputOptions, WorkOptions};
use crate::baseline::{Baseline, BaselineOptions};
use crate::failure::{Failure, Result};
use crate::input::Subject;
use crate::output::{Reporter, progress_bar};
use crate::verdict::{Exit, Verdict};

/// A shader that runs longer than this on its own has only an estimate of what its waste costs.
const WASTE_CYCLE_LIMIT: u64 = 200_000;

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("explain")))]
pub struct Check {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    baseline: BaselineOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Also name the flags and nops that no path needs, and the cycles that removing them all would save
    #[arg(long)]
    waste: bool,
    /// State a rule and the evidence for it, or with `all` every rule
    #[arg(long, value_name = "RULE", conflicts_with = "paths")]
    explain: Option<String>,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        if let Some(rule) = &self.explain {
            return explain(rule);
        }
        let (mut baseline, progress) = (Baseline::open(&self.baseline)?, progress_bar(0));
        let mut reporter = Reporter::new(self.output, progress.clone()).for_shard(self.work.shard);
        let rest = for_each_shader(
            (&self.work, &self.listing, &self.compiler),
            &progress,
            |subject| if self.waste { judge_with_waste(subject) } else { subject.judge(&[]) },
            |outcome| Ok(reporter.report(&baseline.review(outcome.unwrap_or_else(|verdict| *verdict)))?),
        )?;
        reporter.account_for(rest);
        let exit = reporter.finish()?;
        baseline.finish()?;
        Ok(exit)
    }
}

/// The PP has neither flags nor nops to waste.
fn judge_with_waste(subject: &Subject) -> Verdict {
    let Some((shader, Ok(waste))) = subject.shader.as_ir3().map(|shader| (shader, shader.waste())) else {
        return subject.judge(&[]);
    };
    let mut options = RunOptions::default();
    options.cycle_limit = WASTE_CYCLE_LIMIT;
    let cycles = |shader: &shadersim::ir3::Shader| {
        Some(shader.run(&options)).filter(|run| run.fault.is_none()).map(|run| run.cycles)
    };
    let saved = |before: u64, after: u64| before.cast_signed() - after.cast_signed();
    let estimated = saved(shader.counters().estimated_cycles(), waste.lean.counters().estimated_cycles());
    let simulated = if waste.findings.is_empty() {
        Some(0)
    } else {
        cycles(shader).and_then(|before| Some(saved(before, cycles(&waste.lean)?)))
    };

    let mut verdict = subject.judge(&waste.findings);
    if !waste.findings.is_empty() {
        let in_a_run = simulated.map(|cycles| format!(", and {cycles} in a run")).unwrap_or_default();
        let (flags, nops) = (waste.flags, waste.nops);
        verdict.message.get_or_insert(format!(
            "needless flags: {flags}, needless nops: {nops}; cycles saved without them: {estimated} by the static estimate{in_a_run}"
        ));
    }
    let totals = json!({"flags": waste.flags, "nops": waste.nops, "estimated_cycles": estimated, "cycles": simulated});
    verdict.with_detail("waste", totals)
}

fn explain(id: &str) -> Result<Exit> {
    let rules: Vec<_> = shadersim::rule::all().filter(|rule| id == "all" || rule.id == id).collect();
    if rules.is_empty() {
        let known: Vec<_> = shadersim::rule::all().map(|rule| rule.id.as_str()).collect();
        return Err(Failure::Usage(format!("there is no rule `{id}`; the rules are {}", known.join(", "))));
    }
    let mut out = io::stdout().lock();
    for rule in rules {
        let severity = if rule.severity == Severity::Error { "error" } else { "warning" };
        writeln!(out, "{}: {severity} [{}] on {}\n", rule.id, rule.class, rule.gpus)?;
        writeln!(out, "{}\n\nEvidence: {}\n", rule.statement.trim(), rule.evidence.trim())?;
    }
    Ok(Exit::Passed)
}
