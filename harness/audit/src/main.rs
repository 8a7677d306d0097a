//! Makes the measurements that the manual quotes. Most hold a part of shadersim against an outside
//! judge.
//!
//!     cargo run --release --bin audit -- --help
//!
//! An audit counts its results by class in a [`Tally`], or prints a table. It fails if any result
//! is wrong, and also if it found nothing to measure.

mod boards;
mod corpus;
mod experiments;
mod ir3;
mod lima;
mod llvmpipe;
mod mutants;
#[cfg(feature = "planted-bugs")]
mod planted;
mod probes;
mod proofs;
mod switches;
mod tally;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::tally::Tally;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Makes the measurements that shadersim's manual quotes
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    audit: Audit,
    /// Print every result of the classes whose names contain this. Wrong results are always printed
    #[arg(long, global = true, value_name = "CLASS")]
    show: Option<String>,
}

#[derive(Subcommand)]
enum Audit {
    /// Hold the ir3 tools against Mesa's own output
    #[command(subcommand)]
    Ir3(ir3::Audit),
    /// Hold the PP's decoder, encoder, printer, parser, checker and counters against lima 26.1
    Lima(lima::Audit),
    /// Count the tests that pass on a real board, but fail or break a rule here
    Boards(boards::Audit),
    /// Hold the reference against the probes of tests that are known to pass
    Probes(probes::Audit),
    /// Hold the reference against llvmpipe, whose results must lie inside its ranges
    Llvmpipe(llvmpipe::Audit),
    /// Change one source register in Mesa's code, and count how often `test` notices
    Mutants(mutants::Audit),
    /// Make one instruction of Mesa's code wrong, and count how often `compare` names that one
    Culprits(mutants::culprits::Audit),
    /// Measure the prover
    #[command(subcommand)]
    Proofs(proofs::Audit),
    /// Repeat four changes to Mesa with the built-in compiler
    Experiments(experiments::Audit),
    /// Judge the built-in compiler with all its passes on, with each one off, and with all off
    Switches(switches::Audit),
    /// Plant one bug after another in the built-in compiler, and time how soon the fuzzer finds
    /// each
    #[cfg(feature = "planted-bugs")]
    Planted(planted::Audit),
}

fn main() -> ExitCode {
    let Arguments { audit, show } = Arguments::parse();
    let mut tally = Tally::new(show);
    let outcome = match audit {
        Audit::Ir3(audit) => audit.run(&mut tally),
        Audit::Lima(audit) => audit.run(&mut tally),
        Audit::Boards(audit) => audit.run(&mut tally),
        Audit::Probes(audit) => audit.run(&mut tally),
        Audit::Llvmpipe(audit) => audit.run(&mut tally),
        Audit::Mutants(audit) => audit.run(&mut tally),
        Audit::Culprits(audit) => audit.run(&mut tally),
        Audit::Proofs(audit) => audit.run(&mut tally),
        Audit::Experiments(audit) => audit.run(&mut tally),
        Audit::Switches(audit) => audit.run(&mut tally),
        #[cfg(feature = "planted-bugs")]
        Audit::Planted(audit) => audit.run(&mut tally),
    };
    match outcome.and_then(|()| tally.finish()) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("audit: {error}");
            ExitCode::from(2)
        }
    }
}
