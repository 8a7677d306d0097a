//! `shadersim coverage`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;
use shadersim::Gpu;
use shadersim_input::{Input, InputPath};
use shadersim_judge::{Exit, Result, Status};

/// The GPUs whose relatives Mesa's CI runs piglit on, with the name of each one's instruction set.
const ON_REAL_BOARDS: [(&str, &str); 2] = [("a618", "ir3"), ("mali400", "Mali-400 PP")];

#[derive(Args)]
pub struct Coverage {
    /// What `test --format json` printed for tests that pass on a real board
    #[arg(required = true, value_name = "RESULTS")]
    results: Vec<PathBuf>,
}

/// The fields of a verdict that matter here.
#[derive(Deserialize)]
struct Case {
    status: String,
    gpu: Option<String>,
    #[serde(default)]
    opcodes: Vec<String>,
}

/// The passing tests of one GPU.
#[derive(Default)]
struct Tally {
    tests: usize,
    by_opcode: BTreeMap<String, usize>,
}

impl Coverage {
    pub fn run(self) -> Result<Exit> {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for path in &self.results {
            let input = Input::read(InputPath::named(path))?;
            for case in serde_json::Deserializer::from_slice(&input.content).into_iter::<Case>() {
                let case = case.map_err(|error| input.unreadable(error))?;
                if let Some(gpu) = case.gpu.filter(|_| case.status == Status::Pass.name()) {
                    let tally = tallies.entry(gpu).or_default();
                    tally.tests += 1;
                    for opcode in case.opcodes {
                        *tally.by_opcode.entry(opcode).or_default() += 1;
                    }
                }
            }
        }
        for (gpu, instruction_set) in ON_REAL_BOARDS {
            print_table(
                instruction_set,
                gpu.parse()?,
                &tallies.remove(gpu).unwrap_or_default(),
            )?;
        }
        Ok(Exit::Passed)
    }
}

fn print_table(instruction_set: &str, gpu: Gpu, tally: &Tally) -> io::Result<()> {
    let opcodes = shadersim::coverage::opcodes(gpu);
    let mut out = io::stdout().lock();
    let executed = opcodes
        .iter()
        .filter(|(_, is_executed)| *is_executed)
        .count();
    let exercised = opcodes
        .iter()
        .filter(|(name, _)| tally.by_opcode.contains_key(name))
        .count();
    writeln!(out, "\n## {instruction_set}\n")?;
    let decoded = opcodes.len();
    let tests = tally.tests;
    writeln!(
        out,
        "{decoded} opcodes are decoded and {executed} executed. {tests} passing tests on {gpu} \
         exercise {exercised}.\n"
    )?;
    writeln!(
        out,
        "| Opcode | Decoded | Executed | Passing tests that issue it |\n|---|---|---|---|"
    )?;
    for (name, is_executed) in opcodes {
        let tests = tally
            .by_opcode
            .get(&name)
            .map_or("none".to_owned(), usize::to_string);
        writeln!(
            out,
            "| `{name}` | yes | {} | {tests} |",
            if is_executed { "yes" } else { "no" }
        )?;
    }
    Ok(())
}
