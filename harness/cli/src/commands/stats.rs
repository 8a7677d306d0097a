//! `shadersim stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use shadersim::Stage;
use shadersim::timing::Timing;
use shadersim_input::{Label, Listed};
use shadersim_judge::batch::Program;
use shadersim_judge::timing::{Simulation, simulate};
use shadersim_judge::{Exit, Result, ShardEnd, Verdict, case_paths, code, files};

use crate::arguments::{CompilerOptions, ExecutionOptions, ListingOptions, WorkOptions};
use crate::cycles::{Timed, counters_text};
use crate::output::{Remarks, progress_bar, some_of, tell};

#[derive(Args)]
pub struct Stats {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    listing: ListingOptions,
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
}

/// What is known of one shader.
struct Counted {
    verdict: Verdict,
    /// `STAGE shader: N inst, ...`.
    line: Option<String>,
    listing: Option<String>,
    /// Whether its simulated counters are zeros, for want of a run.
    lacks_run: bool,
}

impl From<Verdict> for Counted {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            line: None,
            listing: None,
            lacks_run: false,
        }
    }
}

impl Stats {
    pub fn run(self) -> Result<Exit> {
        let mut options = self.execution.run_options();
        options.timing = true;
        let request = self.compiler.request(options);
        let count = |mut program: Program| {
            let simulations = if self.only_static {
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
        let mut names = Names::default();
        let mut unrun = Vec::new();
        let mut lines = 0;
        let batch = self.work.batch(&request, &progress);
        let rest = batch.for_each_program(&self.listing.hints(), count, |counted: Counted| {
            let label = counted.verdict.label.clone();
            remarks.note(counted.verdict);
            let Some(line) = &counted.line else {
                return Ok(());
            };
            let name = names.next(&label);
            let stage = line.split(' ').next().unwrap_or_default();
            if counted.lacks_run {
                unrun.push(format!("{name} {stage}"));
            }
            lines += 1;
            if let Some((folder, listing)) = self.listings.as_ref().zip(counted.listing) {
                let path = case_paths::path_for_listing(folder, &name, stage);
                files::write(&path, files::Kind::Listing, |file| {
                    file.write_all(listing.as_bytes())
                })?;
            }
            Ok(progress.suspend(|| writeln!(io::stdout(), "{name} - {line}"))?)
        })?;
        remarks.account_for(rest);
        let exit = remarks.finish();
        if let Some(shard) = self.work.shard {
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
        let mut line = match shader.shader_db_line() {
            Ok(line) => line,
            Err(what) => return code::unchecked(listed).with_ending(what).into(),
        };
        let mut timed = None;
        let mut lacks_run = false;
        match simulation {
            Simulation::Untried => {}
            // report.py needs the same counters on every line, so they are zeros.
            Simulation::Failed => {
                line += &format!(", {}", counters_text(shader.gpu(), &Timing::default()));
                // Rendering is not tiled, so nobody expects a binning shader to run.
                lacks_run = shader.stage() != Some(Stage::Binning);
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
            listing,
            lacks_run,
        }
    }
}

/// A report keeps one line for each name and stage, so a file's second shader of a stage is
/// `PATH#2`.
#[derive(Default)]
struct Names {
    path: String,
    seen: BTreeMap<&'static str, usize>,
}

impl Names {
    fn next(&mut self, label: &Label) -> String {
        if self.path != label.path || label.shader.is_none() {
            *self = Self {
                path: label.path.clone(),
                seen: BTreeMap::new(),
            };
        }
        let count = self
            .seen
            .entry(label.stage.map_or("", Stage::shader_db_name))
            .or_default();
        *count += 1;
        if *count == 1 {
            self.path.clone()
        } else {
            format!("{}#{count}", self.path)
        }
    }
}
