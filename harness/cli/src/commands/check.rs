//! `shadersim check`.

use std::io::{self, Write};

use clap::Args;
use shadersim::Severity;

use super::each_shader::for_each_shader;
use crate::arguments::{CompilerOptions, ListingOptions, OutputOptions, WorkOptions};
use crate::failure::{Failure, Result};
use crate::output::{Reporter, progress_bar};
use crate::verdict::Exit;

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
    output: OutputOptions,
    /// State a rule and the evidence for it, or with `all` every rule
    #[arg(long, value_name = "RULE", conflicts_with = "paths")]
    explain: Option<String>,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        if let Some(rule) = &self.explain {
            return explain(rule);
        }
        let progress = progress_bar(0);
        let mut reporter = Reporter::new(self.output, progress.clone());
        for_each_shader(
            (&self.work, &self.listing, &self.compiler),
            &progress,
            |subject| subject.judge(&[]),
            |outcome| Ok(reporter.report(&outcome.unwrap_or_else(|verdict| *verdict))?),
        )?;
        Ok(reporter.finish()?)
    }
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
