//! One module for each command.

mod asm;
mod check;
mod compare;
mod compile;
mod coverage;
mod disasm;

mod exec;
mod fuzz;
mod merge;
mod mesa;
mod prove;
mod reduce;
mod report;
mod run;
mod stats;
mod test;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use shadersim_judge::Result;

/// Checks and runs the output of shader compilers for Adreno and Mali-400, with no GPU
#[derive(Parser)]
#[command(
    name = "shadersim",
    version,
    after_help = "\
Exit status: 0 passed; 1 a hazard, mismatch, crash or timeout; 2 wrong usage or unreadable input;
3 nothing wrong was found, but something could not be judged."
)]
pub enum Command {
    /// Tell whether the step from one compiler to another breaks anything, and what it costs
    #[command(
        after_help = "Example: shadersim compare --gpu a660,a750 mesa:build-of-main mesa:build shaders/ --fuzz 120"
    )]
    Compare(compare::Compare),
    /// Prove that two listings, logs or recordings compute the same on all inputs
    #[command(after_help = "Example: shadersim prove --gpu a530 before.log after.log")]
    Prove(prove::Prove),
    /// Check every path of every shader for hazards, without running it
    #[command(after_help = "Example: shadersim check --gpu a660 --compiler mesa:26.1 shaders/")]
    Check(check::Check),
    /// Execute one shader or one recording, and print its outputs, hazards and cycles
    #[command(after_help = "Example: shadersim run --gpu a630 kernel.asm")]
    Run(run::Run),
    /// Compile, check, execute and compare
    #[command(
        after_help = "Example: shadersim test --gpu a618 --compiler mesa:26.1 blur.shader_test"
    )]
    Test(test::Test),
    /// Test generated programs, and save and reduce one for each bug
    #[command(
        after_help = "Example: shadersim fuzz --gpu a750 --compiler mesa:26.1 --time 600 --out \
                      findings"
    )]
    Fuzz(fuzz::Fuzz),
    /// Shrink a failing shader for as long as it fails in the same way
    #[command(
        after_help = "Example: shadersim reduce --gpu a630 --compiler mesa:26.1 big.shader_test \
                      -o small.shader_test"
    )]
    Reduce(reduce::Reduce),
    /// Join the outputs or the campaigns of shards into those of one run
    #[command(after_help = "Example: shadersim merge --format junit shard-*.json > report.xml")]
    Merge(merge::Merge),
    /// Print shader-db's line of counters for each shader
    #[command(
        after_help = "Example: shadersim stats --gpu a630 --compiler mesa:26.1 shaders/ > \
                      before.txt"
    )]
    Stats(stats::Stats),
    /// Compare two outputs of `stats`, of shader-db or of fossilize-replay
    #[command(
        after_help = "Example: shadersim report --summary-only --changes-only before.txt after.txt"
    )]
    Report(report::Report),
    /// Print the machine code that the compiler makes
    #[command(after_help = "Example: shadersim compile --gpu mali400 blur.frag")]
    Compile(compile::Compile),
    /// Turn assembly into raw machine code
    #[command(after_help = "Example: shadersim asm --gpu a630 kernel.asm -o kernel.bin")]
    Asm(asm::Asm),
    /// Print the assembly of raw machine code, or of each shader in a log, capture or recording
    #[command(after_help = "Example: shadersim disasm --gpu a630 kernel.bin")]
    Disasm(disasm::Disasm),
    /// Run a GL program on real Mesa and the emulated GPU
    #[command(
        after_help = "Example: shadersim exec --gpu a618 --compiler mesa:26.1 -- shader_runner \
                      a.shader_test -auto -fbo"
    )]
    Exec(exec::Exec),
    /// Print a table of every opcode, and how many passing tests issue it
    #[command(after_help = "Example: shadersim coverage a618.json mali400.json")]
    Coverage(coverage::Coverage),
    /// Manage Debian's builds of Mesa in your cache folder
    #[command(subcommand, after_help = "Example: shadersim mesa install 26.1")]
    Mesa(mesa::Mesa),
    /// Print the completions for a shell
    #[command(after_help = "Example: source <(shadersim completions bash)")]
    Completions { shell: Shell },
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let exit = match self {
            Self::Compare(command) => return command.run(),
            Self::Prove(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Fuzz(command) => command.run(),
            Self::Reduce(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Compile(command) => command.run(),
            Self::Disasm(command) => command.run(),
            Self::Asm(command) => command.run(),
            Self::Exec(command) => return command.run(),
            Self::Coverage(command) => command.run(),
            Self::Mesa(command) => command.run(),
            Self::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "shadersim", &mut script);
                io::stdout().write_all(&script)?;
                return Ok(ExitCode::SUCCESS);
            }
        };
        exit.map(ExitCode::from)
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_options_are_consistent() {
        super::Command::command().debug_assert();
    }
}
