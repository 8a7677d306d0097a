//! The `shadersim` program.
//!
//! It reads the command line and renders what comes back, and decides nothing about a shader. Each
//! command turns its options into a request for the judge or the fuzzer, and hands the records that
//! it gets to `output`.

mod arguments;

mod commands;

mod cycles;

mod observed;
mod output;
mod values;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use shadersim_judge::{Exit, Failure, guarded};

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    let command = commands::Command::parse();
    output::print_log();
    match guarded(|| command.run()).unwrap_or_else(|bug| Err(bug.into())) {
        Ok(code) => code,
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => CLOSED_PIPE.into(),
        Err(failure) => {
            output::tell(format_args!("shadersim: {failure}"));
            if matches!(failure, Failure::Unsupported(_)) {
                Exit::Unjudged
            } else {
                Exit::BadInput
            }
            .into()
        }
    }
}
