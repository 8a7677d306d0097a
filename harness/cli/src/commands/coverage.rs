//! `shadersim coverage`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;
use shadersim::{Family, Gpu};
use shadersim_input::{Input, InputPath};
use shadersim_judge::{Exit, Result, Status};

/// A GPU of each instruction set, with the set's name.
const INSTRUCTION_SETS: [(&str, &str); 2] = [("a618", "ir3"), ("mali400", "Mali-400 PP")];

#[derive(Args)]
pub struct Coverage {
    /// What `test` or `exec` printed with `--format json`, for tests that have their own oracle
    #[arg(required = true, value_name = "RESULTS")]
    results: Vec<PathBuf>,
}

/// The fields of a verdict that matter here.
#[derive(Deserialize)]
struct Case {
    status: String,
    gpu: Option<Gpu>,
    #[serde(default)]
    opcodes: Vec<String>,
}

/// The passing tests of one instruction set.
#[derive(Default)]
struct Tally {
    by_gpu: BTreeMap<&'static str, usize>,
    by_opcode: BTreeMap<String, usize>,
}

impl Coverage {
    pub fn run(self) -> Result<Exit> {
        let mut tallies = INSTRUCTION_SETS.map(|_| Tally::default());
        for path in &self.results {
            let input = Input::read(InputPath::named(path))?;
            for case in serde_json::Deserializer::from_slice(&input.content).into_iter::<Case>() {
                let case = case.map_err(|error| input.unreadable(error))?;
                if let Some(gpu) = case.gpu.filter(|_| case.status == Status::Pass.name()) {
                    let tally = &mut tallies[usize::from(gpu.family() == Family::Mali)];
                    *tally.by_gpu.entry(gpu.name()).or_default() += 1;
                    for opcode in case.opcodes {
                        *tally.by_opcode.entry(opcode).or_default() += 1;
                    }
                }
            }
        }
        for ((gpu, instruction_set), tally) in INSTRUCTION_SETS.into_iter().zip(tallies) {
            print_table(instruction_set, gpu.parse()?, &tally)?;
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
    let tests: usize = tally.by_gpu.values().sum();
    let gpus = match Vec::from_iter(tally.by_gpu.keys().copied()).join(", ") {
        names if names.is_empty() => gpu.to_string(),
        names => names,
    };
    writeln!(
        out,
        "{decoded} opcodes are decoded and {executed} executed. {tests} passing tests on {gpus} \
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
