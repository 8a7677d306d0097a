//! `shadersim exec`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use shadersim_mesa::{Emulation, Stop};

use crate::arguments::{CompilerOptions, ExecutionOptions, GpuOption, OutputOptions};
use crate::compiler::Compiler;
use crate::failure::Result;
use crate::output::{tell, text};
use crate::verdict::{Exit, Status};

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
        let compiler = Compiler::new(&self.gpu, &self.compiler)?;
        crate::observed::check_places(self.record.as_deref(), self.png.as_deref())?;
        let (program, arguments) = (&self.command[0], &self.command[1..]);
        let options = self.execution.run_options();
        let emulation = Emulation { options, record: self.record.is_some(), keep_target: self.png.is_some() };
        let (stop, observed) = shadersim_mesa::exec::run(compiler.driver()?, program, arguments, &emulation)?;

        let mut verdict = compiler.verdict(&program.to_string_lossy()).with_report(&observed.report);
        match &stop {
            Stop::Fault(fault) => verdict = verdict.with_fault(fault),
            Stop::Exited(status) if status.success() && observed.report.invocations() == 0 => {
                let why =
                    "it ran no shader on the emulated GPU, so nothing was checked; a program that it starts gets none";
                verdict = verdict.concluding(Status::Inconclusive, why);
            }
            Stop::Exited(status) if status.signal().is_some() => tell(format_args!("the program died: {status}")),
            _ => {}
        }
        // Standard output is the program's.
        let findings = text::render(&verdict, OutputOptions { quiet: !self.verbose, ..OutputOptions::default() });
        let assumed: String = verdict.assumed.iter().map(|assumption| format!("assumed: {assumption}\n")).collect();
        let (jobs, shaders) = (observed.jobs, observed.report.shaders.len());
        tell(format_args!("{findings}{assumed}shadersim ran {jobs} jobs with {shaders} distinct shaders"));
        crate::observed::save_observed(&observed, self.record.as_deref(), self.png.as_deref())?;

        Ok(match (verdict.status.exit(), stop) {
            (Some(Exit::Passed) | None, Stop::Exited(status)) => {
                let code = status.code().or(status.signal().map(|signal| SIGNAL_BASE + signal));
                ExitCode::from(code.unwrap_or(SIGNAL_BASE) as u8)
            }
            (exit, _) => exit.unwrap_or(Exit::Unjudged).into(),
        })
    }
}
