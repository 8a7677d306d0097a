//! `shadersim test`.

mod probes;

use std::iter;
use std::path::{Path, PathBuf};

use clap::Args;
use shadersim_glsl::ShaderTest;
use shadersim_mesa::{Emulation, Observed};

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption, OutputOptions, WorkOptions};
use crate::compiler::Compiler;
use crate::failure::{Failure, Result};
use crate::files;
use crate::input::{self, Input, InputPath};
use crate::output::{Reporter, progress_bar};
use crate::parallel;
use crate::verdict::{Exit, Status, Verdict};

/// Starting Mesa costs as much as ten tests, so one process takes up to this many.
const LARGEST_BATCH: usize = 100;

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    gpu: GpuOption,
    #[command(flatten)]
    compiler: CompilerOptions,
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
    /// Tests whose own probes judge them.
    Probed(Vec<Case>),
    /// A shader with no probes.
    Unprobed(Case),
}

impl Test {
    pub fn run(self) -> Result<Exit> {
        let paths = input::expand(&self.work);
        for (place, extension) in [(&self.record, "rec"), (&self.png, "png")] {
            if paths.len() > 1 && place.as_ref().is_some_and(|place| files::is_single_file(place, extension)) {
                return Err(Failure::Usage(format!("several cases cannot share one .{extension} file; give a folder")));
            }
        }
        let progress = progress_bar(paths.len());
        // The driver's own shaders and the compiler's conventions would bury the verdicts in warnings.
        let mut reporter =
            Reporter::new(OutputOptions { quiet: !self.output.verbose, ..self.output }, progress.clone());
        let compiler = match Compiler::new(&self.gpu, &self.compiler) {
            Ok(compiler) => compiler,
            Err(what) => {
                let verdict =
                    |path: &InputPath| Verdict::new(&path.name(), None).concluding(Status::Unsupported, &what);
                paths.iter().try_for_each(|path| reporter.report(&verdict(path)))?;
                return Ok(reporter.finish()?);
            }
        };

        let batch_size = paths.len().div_ceil(self.work.jobs()).clamp(1, LARGEST_BATCH);
        let cases = paths.into_iter().filter_map(|path| {
            read(path).or_else(|| {
                progress.inc(1);
                None
            })
        });
        let work = |(): &mut (), work: Work, emit: &mut dyn FnMut(Result<Verdict>)| {
            let outcome = self.judge(&compiler, work, &mut |verdict| {
                progress.inc(1);
                emit(verdict);
            });
            outcome.unwrap_or_else(|failure| emit(Err(failure)));
        };
        parallel::for_each_in_order(self.work.jobs(), in_batches(cases, batch_size), work, |verdict| {
            Ok::<_, Failure>(reporter.report(&verdict?)?)
        })?;
        Ok(reporter.finish()?)
    }

    fn judge(&self, compiler: &Compiler, work: Work, emit: &mut dyn FnMut(Result<Verdict>)) -> Result<()> {
        let options = self.execution.run_options();
        let emulation = Emulation { options, record: self.record.is_some(), keep_target: self.png.is_some() };
        match work {
            Work::Settled(verdict) => emit(Ok(*verdict)),
            Work::Probed(cases) => probes::run_on_mesa(compiler, &cases, &emulation, &mut |verdict, observed| {
                emit(self.save(&verdict.path, observed).map(|()| verdict));
            })?,
            Work::Unprobed(case) => {
                emit(Ok(compiler.verdict(&case.test.name).concluding(Status::Unsupported, "a test with no probes")));
            }
        }
        Ok(())
    }

    /// Writes what `--record` and `--png` ask for. A case that ran or drew nothing has no such file.
    fn save(&self, case: &str, observed: &Observed) -> Result<()> {
        let path = |place: &Option<PathBuf>, extension| {
            place.as_deref().map(|place: &Path| files::path_for_case(place, case, extension))
        };
        let record = path(&self.record, "rec").filter(|_| observed.recording.is_some());
        let png = path(&self.png, "png").filter(|_| observed.target.is_some());
        files::save_observed(observed, record.as_deref(), png.as_deref())
    }
}

/// `None` for a file that was found in a folder and is not GLSL.
fn read(path: InputPath) -> Option<Work> {
    let case = match Input::read(path) {
        Ok(input) if input.is_source() => input.test(None).map(|test| Case { path: input.path.path, test }),
        Ok(input) if input.path.is_named => {
            Err(input.unreadable("expected a .shader_test or GLSL; try `check` or `run`"))
        }
        Ok(_) => return None,
        Err(verdict) => Err(verdict),
    };
    Some(match case {
        Ok(case) if probes::has_expectations(&case.test) => Work::Probed(vec![case]),
        Ok(case) => Work::Unprobed(case),
        Err(verdict) => Work::Settled(verdict),
    })
}

/// Joins neighbouring probed tests.
fn in_batches(work: impl Iterator<Item = Work>, size: usize) -> impl Iterator<Item = Work> {
    let mut work = work.peekable();
    iter::from_fn(move || {
        let mut first = work.next()?;
        while let Work::Probed(batch) = &mut first
            && let Some(Work::Probed(more)) = work.next_if(|next| batch.len() < size && matches!(next, Work::Probed(_)))
        {
            batch.extend(more);
        }
        Some(first)
    })
}
