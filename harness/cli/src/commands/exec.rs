//! `shadersim exec`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use shadersim_judge::{Exit, Failure, Result, code};

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption, OutputOptions};
use crate::observed;
use crate::output::{tell, text};

/// A shell adds this to the number of the signal that ended a program.
const SIGNAL_BASE: i32 = 128;

#[derive(Args)]
#[command(mut_arg("timeout", |timeout| timeout.hide(true)))]
pub struct Exec {
    #[command(flatten)]
    gpu: GpuOption,
    #[command(flatten)]
    compiler: CompilerOptions,
    #[command(flatten)]
    execution: ExecutionOptions,
    /// Save the program's jobs as a recording, which `run` replays without Mesa
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save the last render target
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Also print warnings
    #[arg(long, short)]
    verbose: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Exec {
    pub fn run(self) -> Result<ExitCode> {
        let mut request = self.compiler.request(self.execution.run_options());
        request.emulation.record = self.record.is_some();
        request.emulation.keep_target = self.png.is_some();
        let plan = request.plan_for(&self.gpu.request())?;
        observed::check_places(self.record.as_deref(), self.png.as_deref())?;
        let Some(driver) = plan.setup.driver(request.time_limit)? else {
            return Err(Failure::Usage(
                "this needs real Mesa: give --compiler mesa:26.1".to_owned(),
            ));
        };

        let program = &self.command[0];
        let (status, observation) =
            shadersim_mesa::exec::run(&driver, program, &self.command[1..], &request.emulation)?;
        if let Some(status) = status.filter(|status| status.signal().is_some()) {
            tell(format_args!("the program died: {status}"));
        }
        let record = code::of_program(plan.label(&program.to_string_lossy()), status, &observation)
            .into_record();

        // Standard output is the program's.
        let findings = text::render(
            &record,
            OutputOptions {
                quiet: !self.verbose,
                ..OutputOptions::default()
            },
        );
        let assumed: String = record
            .assumed
            .iter()
            .map(|assumption| format!("assumed: {assumption}\n"))
            .collect();
        let jobs = observation.jobs;
        let shaders = observation.report.shaders.len();
        tell(format_args!(
            "{findings}{assumed}shadersim ran {jobs} jobs with {shaders} distinct shaders"
        ));
        observed::save_observed(&observation, self.record.as_deref(), self.png.as_deref())?;

        Ok(match (record.status.exit(), status) {
            (Some(Exit::Passed) | None, Some(status)) => {
                let code = status
                    .code()
                    .or(status.signal().map(|signal| SIGNAL_BASE + signal));
                ExitCode::from(code.unwrap_or(SIGNAL_BASE) as u8)
            }
            (exit, _) => exit.unwrap_or(Exit::Unjudged).into(),
        })
    }
}
