//! `shadersim stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shadersim::Stage;
use shadersim::timing::Timing;
use shadersim_backend::{Ending, Executable};
use shadersim_input::{Label, Listed};
use shadersim_judge::batch::Program;
use shadersim_judge::timing::{Simulation, simulate};
use shadersim_judge::{Exit, Result, ShardEnd, Verdict, case_paths, code, files};
use shadersim_report::replay;

use crate::arguments::{
    CompilerOptions, ExecutionOptions, ListingOptions, PipelineOption, WorkOptions,
};
use crate::cycles::{Timed, counters_text};
use crate::output::{Remarks, progress_bar, some_of, tell};

#[derive(Args)]
pub struct Stats {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    pipelines: PipelineOption,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    execution: ExecutionOptions,
    /// Run nothing, and print only the counters that the machine code determines
    #[arg(long = "static")]
    only_static: bool,
    /// Chooses the inputs. Give both sides of a comparison the same one
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Save each shader's listing in this folder, for `report --html`
    #[arg(long, value_name = "DIR")]
    listings: Option<PathBuf>,
    /// How to print the counters
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// The lines of shader-db's `run`
    #[default]
    Text,
    /// The table of `fossilize-replay`, for report-fossil.py. It has no cycles
    Csv,
}

/// What is known of one shader.
struct Counted {
    verdict: Verdict,
    /// `STAGE shader: N inst, ...`.
    line: Option<String>,
    /// For the CSV: the static ones, and what turnip says.
    counters: Vec<(&'static str, u64)>,
    executable: Option<Executable>,
    listing: Option<String>,
    /// Whether its simulated counters are zeros, for want of a run.
    lacks_run: bool,
}

impl From<Verdict> for Counted {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            line: None,
            counters: Vec::new(),
            executable: None,
            listing: None,
            lacks_run: false,
        }
    }
}

impl Counted {
    /// `fossilize-replay` knows of one shader for each stage of a pipeline. Outside pipelines, the
    /// turn takes the place of the hash.
    fn write_row(&self, stage: &str, turn: usize) -> io::Result<()> {
        let Label { path, pipeline, .. } = &self.verdict.label;
        if pipeline.is_some() && self.executable.is_none() {
            return Ok(());
        }
        let row = replay::Row {
            database: path,
            pipeline: &pipeline.clone().unwrap_or_else(|| turn.to_string()),
            stage,
            subgroup_size: self.executable.as_ref().map(|it| it.subgroup_size),
            statistics: self.executable.as_ref().map_or(&[], |it| &it.statistics),
            counters: &self.counters,
        };
        row.write(io::stdout())
    }
}

impl Stats {
    pub fn run(self) -> Result<Exit> {
        let mut options = self.execution.run_options();
        options.timing = true;
        let request = self.compiler.request(options);
        let count = |mut program: Program| {
            let simulations = if self.only_static || self.format == Format::Csv {
                program
                    .shaders
                    .iter()
                    .map(|_| Simulation::Untried)
                    .collect()
            } else {
                simulate(&mut program, &request.emulation.options, self.seed)?
            };
            Ok(program
                .shaders
                .iter()
                .zip(simulations)
                .map(|(listed, simulation)| self.counted(listed, simulation))
                .collect())
        };

        let progress = progress_bar();
        let mut remarks = Remarks::new(progress.clone());
        let mut turns = Turns::default();
        let mut unrun = Vec::new();
        let mut lines = 0;
        if self.format == Format::Csv {
            replay::write_header(io::stdout())?;
        }
        let batch = self.work.batch(&request, &progress);
        let rest = batch.for_each_program(
            &self.pipelines.added_to(self.listing.hints()),
            count,
            |counted: Counted| {
                let label = counted.verdict.label.clone();
                remarks.note(counted.verdict.clone());
                let Some(line) = &counted.line else {
                    return Ok(());
                };
                let turn = turns.next(&label);
                let name = name_of(&label, turn);
                let stage = line.split(' ').next().unwrap_or_default();
                if counted.lacks_run {
                    unrun.push(format!("{name} {stage}"));
                }
                lines += 1;
                if let Some((folder, listing)) =
                    self.listings.as_ref().zip(counted.listing.as_ref())
                {
                    let path = case_paths::path_for_listing(folder, &name, stage);
                    files::write(&path, files::Kind::Listing, |file| {
                        file.write_all(listing.as_bytes())
                    })?;
                }
                Ok(progress.suspend(|| match self.format {
                    Format::Text => writeln!(io::stdout(), "{name} - {line}"),
                    Format::Csv => counted.write_row(stage, turn),
                })?)
            },
        )?;
        remarks.account_for(rest);
        let exit = remarks.finish();
        if let Some(shard) = self.work.shard.filter(|_| self.format == Format::Text) {
            writeln!(io::stdout(), "{}", ShardEnd::new(shard, lines))?;
        }
        if !unrun.is_empty() {
            let count = unrun.len();
            let names = some_of(&unrun);
            tell(format_args!(
                "note: {count} of the shaders did not run to their end, and show 0 cycles, which \
                 `report` leaves out: {names}"
            ));
        }
        Ok(exit)
    }

    fn counted(&self, listed: &Listed, simulation: Simulation) -> Counted {
        let shader = &listed.shader;
        if self.format == Format::Csv && shader.as_ir3().is_none() {
            let what = "the Mali-400's counters in the CSV, which has turnip's".to_owned();
            return code::unchecked(listed)
                .with_ending(Ending::Unsupported(what))
                .into();
        }
        let mut line = match shader.shader_db_line() {
            Ok(line) => line,
            Err(what) => return code::unchecked(listed).with_ending(what).into(),
        };
        let mut timed = None;
        let mut lacks_run = false;
        let is_pipeline = listed.label.pipeline.is_some();
        let others_run = !self.only_static && shader.gpu().is_emulated();
        match simulation {
            Simulation::Untried if !is_pipeline || !others_run => {}
            // report.py needs the same counters on every line, so they are zeros.
            Simulation::Untried | Simulation::Failed => {
                line += &format!(", {}", counters_text(shader.gpu(), &Timing::default()));
                // Rendering is not tiled, so nobody expects a binning shader to run.
                lacks_run = !is_pipeline && shader.stage() != Some(Stage::Binning);
            }
            Simulation::Ran(run) => {
                let (variant, timing) = *run;
                line += &format!(", {}", counters_text(shader.gpu(), &timing));
                timed = Some((variant, timing));
            }
        }
        let listing = self.listings.as_ref().map(|_| match timed {
            Some((variant, timing)) => Timed::new(&variant, timing).annotated_listing(),
            None => format!(
                "; {} shader\n{}",
                shader.stage().map_or("a", Stage::shader_db_name),
                shader.listing()
            ),
        });
        Counted {
            verdict: code::unchecked(listed),
            line: Some(line),
            counters: match self.format {
                Format::Csv => shader.counters(),
                Format::Text => Vec::new(),
            },
            executable: listed.executable.clone(),
            listing,
            lacks_run,
        }
    }
}

/// A report keeps one line for each name and stage. So a pipeline is `PATH:HASH`, and the second
/// shader of a stage is `PATH#2`.
fn name_of(label: &Label, turn: usize) -> String {
    let mut name = label.path.clone();
    if let Some(pipeline) = &label.pipeline {
        name += &format!(":{pipeline}");
    }
    if turn > 1 {
        name += &format!("#{turn}");
    }
    name
}

/// Counts the shaders of each stage in a file or a pipeline.
#[derive(Default)]
struct Turns {
    name: String,
    seen: BTreeMap<Option<Stage>, usize>,
}

impl Turns {
    /// From 1.
    fn next(&mut self, label: &Label) -> usize {
        let name = name_of(label, 1);
        if self.name != name || label.shader.is_none() {
            self.name = name;
            self.seen.clear();
        }
        let count = self.seen.entry(label.stage).or_default();
        *count += 1;
        *count
    }
}
