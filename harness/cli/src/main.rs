//! The `shadersim` program.

mod arguments;
mod baseline;
mod case_paths;
mod commands;
mod compiler;
mod cycles;
mod evidence;
mod failure;
mod files;
mod guard;
mod input;
mod observed;
mod output;
mod parallel;
mod plan;
mod verdict;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;
use crate::verdict::Exit;

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    let command = commands::Command::parse();
    match guard::guarded(|| command.run()).unwrap_or_else(|bug| Err(bug.into())) {
        Ok(code) => code,
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => CLOSED_PIPE.into(),
        Err(failure) => {
            output::tell(format_args!("shadersim: {failure}"));
            if matches!(failure, Failure::Unsupported(_)) { Exit::Unjudged } else { Exit::BadInput }.into()
        }
    }
}
