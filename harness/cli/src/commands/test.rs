//! `shadersim test`.

use std::path::{Path, PathBuf};

use clap::Args;
use shadersim::Stage;
use shadersim_backend::Observation;
use shadersim_input::Hints;
use shadersim_judge::batch::TestOptions;
use shadersim_judge::evidence::DEFAULT_FOLDER;
use shadersim_judge::{Exit, Failure, Oracle, Request, Result, case_paths};

use crate::arguments::{
    BaselineOptions, CompilerOptions, ExecutionOptions, GpuOption, OutputOptions, WorkOptions,
    parse_stage,
};
use crate::observed;
use crate::output::{Reporter, progress_bar};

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
    /// What judges the results: reference, llvmpipe, another compiler (mesa:25.0), other settings
    /// (fullsync,fullnop, spillall, postsched=off), or preamble [default: a test's probes, or else
    /// reference]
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

impl Test {
    pub fn run(self) -> Result<Exit> {
        let mut request = self.compiler.request(self.execution.run_options());
        request.against.clone_from(&self.against);
        request.emulation.record = self.record.is_some();
        request.emulation.keep_target = self.png.is_some();

        let bar = progress_bar();
        let batch = self.work.batch(&request, &bar);
        self.check_usage(&request, batch.files.own.len())?;
        let mut baseline = self.baseline.open()?;
        // The driver's own shaders and the compiler's conventions would bury the verdicts in
        // warnings.
        let output = OutputOptions {
            quiet: !self.output.verbose,
            ..self.output
        };
        let mut reporter = Reporter::new(output, bar).for_shard(self.work.shard);

        let options = TestOptions {
            hints: &Hints {
                gpu: self.gpu.request(),
                stage: self.stage,
                ..Hints::default()
            },
            seed: self.seed,
            findings_folder: &self.out,
            inspect: &|case, observation| self.save(case, observation),
        };
        let rest = batch.for_each_test(&options, |verdict| {
            Ok(reporter.report(&baseline.review(verdict))?)
        })?;
        let exit = reporter.finish_with(rest)?;
        baseline.finish()?;
        Ok(exit)
    }

    fn check_usage(&self, request: &Request, inputs: usize) -> Result<()> {
        for (place, extension) in [(&self.record, "rec"), (&self.png, "png")] {
            if inputs > 1
                && place
                    .as_ref()
                    .is_some_and(|place| case_paths::is_single_file(place, extension))
            {
                return Err(Failure::Usage(format!(
                    "several cases cannot share one .{extension} file; give a folder"
                )));
            }
        }
        observed::check_places(self.record.as_deref(), self.png.as_deref())?;
        // Where an option is missing a header may supply it, and then the objection is that file's.
        if request.compiler.is_some()
            && let Some(oracle) = &self.against
            && let Ok(Some(gpu)) = self.gpu.request().named()
            && let Some(why) = oracle.objection(&request.setup(gpu))
        {
            return Err(Failure::Usage(format!("--against: {why}")));
        }
        Ok(())
    }

    /// Writes what `--record` and `--png` ask for. A case that ran or drew nothing has no such
    /// file.
    fn save(&self, case: &str, observation: &Observation) -> Result<()> {
        let path = |place: &Option<PathBuf>, extension| {
            place
                .as_deref()
                .map(|place: &Path| case_paths::path_for_case(place, case, extension))
        };
        let record = path(&self.record, "rec").filter(|_| observation.recording.is_some());
        let png = path(&self.png, "png").filter(|_| observation.target.is_some());
        observed::save_observed(observation, record.as_deref(), png.as_deref())
    }
}
