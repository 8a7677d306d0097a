//! Tests the reference from outside, on the probes of tests that are known to pass.

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shadersim_glsl::probe::Judgement;
use shadersim_glsl::reference::{Model, Reference};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Program, Script, ShaderTest};
use shadersim_input::Content;

use crate::{Result, Tally, corpus};

#[derive(Args)]
pub struct Audit {
    precision: Precision,
    /// The folder in which the lists' paths start
    root: PathBuf,
    /// Files that name one test on each line
    #[arg(required = true)]
    lists: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Precision {
    Nominal,
    Fp32,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let model = match self.precision {
            Precision::Nominal => Model::NOMINAL,
            Precision::Fp32 => Model::FP32,
        };
        let mut names = BTreeSet::new();
        for list in &self.lists {
            names.extend(Content::read(list)?.text().lines().map(str::to_owned));
        }
        for name in names {
            match worst_probe(&corpus::test(&self.root.join(&name))?, model) {
                Ok(Some((Judgement::Holds, _))) => tally.add("hold", 1),
                Ok(Some((Judgement::Undecided, line))) => {
                    tally.note("undecided", || format!("{name}: line {line}"));
                }
                Ok(Some((Judgement::Fails, line))) => {
                    tally.note("WRONG: fail", || format!("{name}: line {line}"));
                }
                Ok(None) => tally.note("not set up", || format!("{name}: it has no probe")),
                Err(error) => tally.note("not set up", || error.to_string()),
            }
        }
        tally.require("hold")
    }
}

/// The worst judgement of a test's probes, with its line. `None` if it has no probe.
fn worst_probe(test: &ShaderTest, model: Model) -> Result<Option<(Judgement, u32)>> {
    let program = Program::compile(test)?;
    let script = Script::parse(test)?;
    let mut reference = Reference::new(&program, &script, model)?;
    let mut worst = None;
    for step in &script.steps {
        if let Command::Probe(probe) = &step.command {
            let line = step.location.map_or(0, |location| location.line);
            worst = worst.max(Some((reference.judge(probe), line)));
        }
        reference.execute(&step.command)?;
    }
    Ok(worst)
}
