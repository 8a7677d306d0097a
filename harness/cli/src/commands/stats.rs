//! `shadersim stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use shadersim::gpu::ShaderReport;
use shadersim::timing::Timing;
use shadersim::{Listing, RunOptions, Stage};
use shadersim_fuzz::{Subjects, run_seeded};
use shadersim_mesa::Emulation;

use super::each_shader::{Program, for_each_program};
use crate::arguments::{CompilerOptions, ExecutionOptions, ListingOptions, WorkOptions};
use crate::case_paths;
use crate::cycles::{Timed, counters_text};
use crate::failure::Result;
use crate::files;
use crate::input::Subject;
use crate::output::{Remarks, ShardEnd, progress_bar, some_of, tell};
use crate::verdict::{Exit, Status, Verdict};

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

/// What came of trying to run a shader.
enum Simulation {
    /// Its input gives nothing to run it on, so its line has no simulated counters.
    Untried,
    /// It did not run to its end. report.py needs the same counters on every line, so they are zeros.
    Failed,
    Ran(Timed),
}

impl Stats {
    pub fn run(self) -> Result<Exit> {
        let progress = progress_bar(0);
        let mut remarks = Remarks::new(progress.clone());
        let mut names = Names::default();
        let mut unrun = Vec::new();
        let mut lines = 0;
        let count = |subjects: &mut Option<Subjects>, program: Program| self.count(subjects, program);
        let rest = for_each_program((&self.work, &self.listing, &self.compiler), &progress, count, |outcome| {
            let counted = match outcome {
                Ok(counted) => counted,
                Err(verdict) => Counted { verdict: *verdict, line: None, listing: None, lacks_run: false },
            };
            remarks.note(&counted.verdict);
            let Some(line) = &counted.line else { return Ok(()) };
            let name = names.next(&counted.verdict);
            let stage = line.split(' ').next().unwrap_or_default();
            unrun.extend(counted.lacks_run.then(|| format!("{name} {stage}")));
            lines += 1;
            if let Some((folder, listing)) = self.listings.as_ref().zip(counted.listing) {
                let path = case_paths::path_for_listing(folder, &name, stage);
                files::write(&path, files::Kind::Listing, |file| file.write_all(listing.as_bytes()))?;
            }
            Ok(progress.suspend(|| writeln!(io::stdout(), "{name} - {line}"))?)
        })?;
        remarks.account_for(rest);
        let exit = remarks.finish();
        if let Some(shard) = self.work.shard {
            writeln!(io::stdout(), "{}", ShardEnd::new(shard, lines))?;
        }
        if !unrun.is_empty() {
            let (count, names) = (unrun.len(), some_of(&unrun));
            tell(format_args!(
                "note: {count} of the shaders did not run to their end, and show 0 cycles, which `report` leaves out: {names}"
            ));
        }
        Ok(exit)
    }

    fn options(&self) -> RunOptions {
        let mut options = self.execution.run_options();
        options.timing = true;
        options
    }

    fn count(&self, subjects: &mut Option<Subjects>, program: Program) -> Result<Vec<Counted>> {
        let can_run = |subject: &Subject| !self.only_static && subject.shader.gpu().is_emulated();
        let mut reports = None;
        if let Some((compiler, test)) = program.source.filter(|_| program.shaders.iter().any(can_run)) {
            let emulation = || Emulation { options: self.options(), ..Emulation::default() };
            let subjects = subjects.get_or_insert_with(|| Subjects::new(self.compiler.timeout, emulation()));
            let finished = match run_seeded(test, compiler.gpu, self.seed, subjects.get(&compiler.setup)?) {
                Err(shadersim_fuzz::Error::Setup(error)) => return Err(error.into()),
                outcome => outcome.ok().filter(|outcome| outcome.failure.is_none()),
            };
            reports = Some(finished.map_or(Vec::new(), |outcome| outcome.report.shaders));
        }
        let simulate = |subject: &Subject| match &reports {
            Some(reports) => as_drawn(subject, program.shaders, reports).map_or(Simulation::Failed, Simulation::Ran),
            None if can_run(subject) && subject.is_assembly() => {
                self.alone(subject).map_or(Simulation::Failed, Simulation::Ran)
            }
            None => Simulation::Untried,
        };
        Ok(program.shaders.iter().map(|subject| self.counted(subject, simulate(subject))).collect())
    }

    /// Runs assembly on the inputs that its directives give. A path that poison chose would time nothing real.
    fn alone(&self, subject: &Subject) -> Option<Timed> {
        let run = subject.shader.run(&self.options());
        let is_sound = run.fault.is_none() && run.findings.iter().all(|finding| finding.rule != "poison-control");
        Some(Timed::of_shader(&subject.shader, run.timing.filter(|_| is_sound)?))
    }

    fn counted(&self, Subject { shader, verdict, .. }: &Subject, simulation: Simulation) -> Counted {
        let (verdict, line) = match shader.shader_db_line() {
            Ok(line) => (verdict.clone(), Some(line)),
            Err(what) => (verdict.clone().concluding(Status::Unsupported, what), None),
        };
        let line = line.map(|line| match &simulation {
            Simulation::Untried => line,
            Simulation::Failed => format!("{line}, {}", counters_text(shader.gpu(), &Timing::default())),
            Simulation::Ran(timed) => format!("{line}, {}", timed.counters()),
        });
        let listing = self.listings.as_ref().map(|_| match &simulation {
            Simulation::Ran(timed) => timed.annotated_listing(),
            _ => format!("; {} shader\n{}", shader.stage().map_or("a", Stage::shader_db_name), shader.listing()),
        });
        // Rendering is not tiled, so nobody expects a binning shader to run.
        let lacks_run = matches!(simulation, Simulation::Failed) && shader.stage() != Some(Stage::Binning);
        Counted { verdict, line, listing, lacks_run }
    }
}

/// The run of one of a program's shaders. A draw may bind a slightly different variant, so a shader and a run of its stage belong together if each is the other's nearest in length.
fn as_drawn(subject: &Subject, variants: &[Subject], reports: &[ShaderReport]) -> Option<Timed> {
    let length = |listing: &Listing| listing.instructions().filter(|text| text.trim() != "nop").count();
    let (stage, own) = (subject.shader.stage(), length(&subject.shader.listing()));
    let runs = reports.iter().filter(|report| Some(report.stage) == stage && report.invocations > 0);
    let run = runs.min_by_key(|report| length(&report.listing).abs_diff(own))?;
    let variants = variants.iter().filter(|variant| variant.shader.stage() == stage);
    let drawn = variants.min_by_key(|variant| length(&variant.shader.listing()).abs_diff(length(&run.listing)))?;
    Timed::of_report(subject.shader.gpu(), run).filter(|_| std::ptr::eq(drawn, subject))
}

/// A report keeps one line for each name and stage, so a file's second shader of a stage is `PATH#2`.
#[derive(Default)]
struct Names {
    path: String,
    seen: BTreeMap<&'static str, usize>,
}

impl Names {
    fn next(&mut self, verdict: &Verdict) -> String {
        if self.path != verdict.path || verdict.shader.is_none() {
            *self = Self { path: verdict.path.clone(), seen: BTreeMap::new() };
        }
        let count = self.seen.entry(verdict.stage.map_or("", Stage::shader_db_name)).or_default();
        *count += 1;
        if *count == 1 { self.path.clone() } else { format!("{}#{count}", self.path) }
    }
}
