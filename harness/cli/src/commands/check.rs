//! `shadersim check`.

use std::io::{self, Write};

use clap::Args;
use shadersim::{RunOptions, Severity};
use shadersim_input::Listed;
use shadersim_judge::batch::Program;
use shadersim_judge::{Exit, Failure, Result, code};

use crate::arguments::{
    BaselineOptions, CompilerOptions, ListingOptions, OutputOptions, PipelineOption, WorkOptions,
};
use crate::output::{Reporter, progress_bar};

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required(false).required_unless_present("explain")))]
pub struct Check {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    pipelines: PipelineOption,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    baseline: BaselineOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Also name the flags and nops that no path needs, and the cycles that removing them all would
    /// save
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
        let mut baseline = self.baseline.open()?;
        let bar = progress_bar();
        let mut reporter = Reporter::new(self.output, bar.clone()).for_shard(self.work.shard);
        let request = self.compiler.request(RunOptions::default());

        let judge = |listed: &Listed| {
            if self.waste {
                code::check_with_waste(listed)
            } else {
                code::check(listed, &[])
            }
        };
        let rest = self.work.batch(&request, &bar).for_each_program(
            &self.pipelines.added_to(self.listing.hints()),
            |program: Program| Ok(program.shaders.iter().map(judge).collect()),
            |verdict| Ok(reporter.report(&baseline.review(verdict))?),
        )?;
        let exit = reporter.finish_with(rest)?;
        baseline.finish()?;
        Ok(exit)
    }
}

fn explain(id: &str) -> Result<Exit> {
    let rules: Vec<_> = shadersim::rule::all()
        .filter(|rule| id == "all" || rule.id.name() == id)
        .collect();
    if rules.is_empty() {
        let known: Vec<_> = shadersim::rule::all().map(|rule| rule.id.name()).collect();
        return Err(Failure::Usage(format!(
            "there is no rule `{id}`; the rules are {}",
            known.join(", ")
        )));
    }
    let mut out = io::stdout().lock();
    for rule in rules {
        let severity = if rule.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        writeln!(
            out,
            "{}: {severity} [{}] on {}\n",
            rule.id, rule.class, rule.gpus
        )?;
        writeln!(
            out,
            "{}\n\nEvidence: {}\n",
            rule.statement.trim(),
            rule.evidence.trim()
        )?;
    }
    Ok(Exit::Passed)
}
