//! `shadersim test`.

mod compare;
mod probes;

use std::iter;
use std::path::{Path, PathBuf};

use clap::Args;
use shadersim::Stage;
use shadersim_fuzz::{CompilerName, Oracle, Subjects};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::{Emulation, Observed};

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption, OutputOptions, WorkOptions, parse_stage};
use crate::baseline::{Baseline, BaselineOptions};
use crate::case_paths;
use crate::compiler::Compilers;
use crate::evidence::DEFAULT_FOLDER;
use crate::failure::{Failure, Result};
use crate::guard::guarded;
use crate::input::{self, Input, InputPath};
use crate::output::{Reporter, Rest, progress_bar};
use crate::parallel;
use crate::plan::Plan;
use crate::verdict::{Exit, Verdict};

/// Starting Mesa costs as much as ten tests, so one process takes up to this many.
const LARGEST_BATCH: usize = 100;

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    gpu: GpuOption,
    /// The stage of GLSL whose name and text do not give it: vertex, fragment or compute
    #[arg(long, value_parser = parse_stage)]
    stage: Option<Stage>,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// What judges the results: reference, llvmpipe, another compiler (mesa:25.0), other settings (fullsync,fullnop,
    /// spillall, postsched=off), or preamble [default: a test's probes, or else reference]
    #[arg(long, value_name = "ORACLE")]
    against: Option<Oracle>,
    /// Chooses the inputs of shaders that have none
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where to save each mismatch on seeded inputs, as a test with probes
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    out: PathBuf,
    #[command(flatten)]
    baseline: BaselineOptions,
    #[command(flatten)]
    execution: ExecutionOptions,
    #[command(flatten)]
    output: OutputOptions,
    /// Save each case's jobs as a recording in this folder, or one case's as this FILE.rec
    #[arg(long, value_name = "PATH")]
    record: Option<PathBuf>,
    /// Save each case's render target in this folder, or one case's as this FILE.png
    #[arg(long, value_name = "PATH")]
    png: Option<PathBuf>,
}

/// A test that has been read.
struct Case {
    path: PathBuf,
    test: ShaderTest,
}

/// What one thread does at a time.
enum Work {
    Settled(Box<Verdict>),
    /// Tests that `shader_runner` runs on Mesa, and judges by their probes.
    Probed(Vec<Case>, GpuOption),
    Compared(ShaderTest, Box<Plan>),
}

impl Test {
    pub fn run(self) -> Result<Exit> {
        let files = input::expand(&self.work);
        self.check_usage(files.own.len())?;
        let mut baseline = Baseline::open(&self.baseline)?;
        let progress = progress_bar(files.own.len());
        // The driver's own shaders and the compiler's conventions would bury the verdicts in warnings.
        let options = OutputOptions { quiet: !self.output.verbose, ..self.output };
        let mut reporter = Reporter::new(options, progress.clone()).for_shard(self.work.shard);
        let compilers = Compilers::new(&self.compiler);

        let batch_size = files.own.len().div_ceil(self.work.jobs()).clamp(1, LARGEST_BATCH);
        let mut passed_over = Vec::new();
        let cases = files.own.into_iter().filter_map(|path| {
            let name = path.name();
            let work =
                guarded(|| self.read(path)).unwrap_or_else(|bug| Some(Work::Settled(Verdict::unreadable(&name, bug))));
            if work.is_none() {
                passed_over.push(name);
                progress.inc(1);
            }
            work
        });
        let work = |subjects: &mut Option<Subjects>, work: Work, emit: &mut dyn FnMut(Result<Verdict>)| {
            let subjects = subjects.get_or_insert_with(|| Subjects::new(self.compiler.timeout, self.emulation()));
            let mut conclude = |verdict: Verdict, observed: &Observed| {
                progress.inc(1);
                emit(self.save(&verdict.path, observed).map(|()| verdict));
            };
            let outcome = match work {
                Work::Settled(verdict) => {
                    conclude(*verdict, &Observed::default());
                    Ok(())
                }
                Work::Compared(test, plan) => compare::run(&test, &plan, subjects, (self.seed, &self.out))
                    .map(|(verdict, observed)| conclude(verdict, &observed)),
                Work::Probed(cases, gpu) => match compilers.get(&gpu) {
                    Ok(compiler) => probes::run_on_mesa(&compiler, &cases, &self.emulation(), &mut conclude),
                    Err(what) => Err(what.into()),
                },
            };
            outcome.unwrap_or_else(|failure| emit(Err(failure)));
        };
        parallel::for_each_in_order(self.work.jobs(), in_batches(cases, batch_size), work, |verdict| {
            Ok::<_, Failure>(reporter.report(&baseline.review(verdict?))?)
        })?;
        reporter.account_for(Rest { passed_over, is_empty_by_chance: files.are_none_by_chance });
        let exit = reporter.finish()?;
        baseline.finish()?;
        Ok(exit)
    }

    fn check_usage(&self, inputs: usize) -> Result<()> {
        for (place, extension) in [(&self.record, "rec"), (&self.png, "png")] {
            if inputs > 1 && place.as_ref().is_some_and(|place| case_paths::is_single_file(place, extension)) {
                return Err(Failure::Usage(format!("several cases cannot share one .{extension} file; give a folder")));
            }
        }
        crate::observed::check_places(self.record.as_deref(), self.png.as_deref())?;
        // Where an option is missing a header may supply it, and then the objection is that file's.
        let (Some(oracle), Ok(Some(gpu)), Some(_)) = (&self.against, self.gpu.named(), &self.compiler.compiler) else {
            return Ok(());
        };
        oracle
            .objection(&self.compiler.setup(gpu))
            .map_or(Ok(()), |why| Err(Failure::Usage(format!("--against: {why}"))))
    }

    fn emulation(&self) -> Emulation {
        let options = self.execution.run_options();
        Emulation { options, record: self.record.is_some(), keep_target: self.png.is_some() }
    }

    /// `None` for a file that was found in a folder and is not GLSL.
    fn read(&self, path: InputPath) -> Option<Work> {
        let work = match Input::read(path) {
            Ok(input) if input.is_source() => self.work_for(input),
            Ok(input) if input.path.is_named || input.path.path.extension().is_some_and(|it| it == "shader_test") => {
                Err(input.unreadable("expected a .shader_test or GLSL; try `check` or `run`"))
            }
            Ok(_) => return None,
            Err(verdict) => Err(verdict),
        };
        Some(work.unwrap_or_else(Work::Settled))
    }

    fn work_for(&self, input: Input) -> std::result::Result<Work, Box<Verdict>> {
        let test = input.test(self.stage)?;
        let gpu = self.gpu.or_stated_by(&input, &test);
        let plan = Plan::new(&test, (&gpu, &self.compiler, &self.execution), self.against.as_ref())?;
        let is_mesa = plan.setup.compiler != CompilerName::Builtin;
        Ok(if is_mesa && plan.oracle.is_none() && probes::is_for_shader_runner(&test) {
            Work::Probed(vec![Case { path: input.path.path, test }], gpu)
        } else {
            Work::Compared(test, Box::new(plan))
        })
    }

    /// Writes what `--record` and `--png` ask for. A case that ran or drew nothing has no such file.
    fn save(&self, case: &str, observed: &Observed) -> Result<()> {
        let path = |place: &Option<PathBuf>, extension| {
            place.as_deref().map(|place: &Path| case_paths::path_for_case(place, case, extension))
        };
        let record = path(&self.record, "rec").filter(|_| observed.recording.is_some());
        let png = path(&self.png, "png").filter(|_| observed.target.is_some());
        crate::observed::save_observed(observed, record.as_deref(), png.as_deref())
    }
}

/// Joins neighbouring probed tests.
fn in_batches(work: impl Iterator<Item = Work>, size: usize) -> impl Iterator<Item = Work> {
    let mut work = work.peekable();
    iter::from_fn(move || {
        let mut first = work.next()?;
        while let Work::Probed(batch, gpu) = &mut first
            && let Some(Work::Probed(more, _)) =
                work.next_if(|next| batch.len() < size && matches!(next, Work::Probed(_, same) if same == gpu))
        {
            batch.extend(more);
        }
        Some(first)
    })
}
