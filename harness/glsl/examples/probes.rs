//! Tests the reference from outside, on the probes of tests that are known to pass.
//!
//!     cargo run --release -p shadersim-glsl --example probes -- nominal|fp32|adreno|mali400 ROOT LIST...
//!
//! Each list names `.shader_test` files under ROOT, one a line. Every test whose probes do not all hold is printed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;

use shadersim_glsl::reference::{Judgement, Model, Reference};
use shadersim_glsl::script::Command;
use shadersim_glsl::{Error, Program, Script, ShaderTest};

/// The worst judgement of a test's probes, with its line. `None` if it has no probe.
fn judge(name: &str, text: &str, model: Model) -> Result<Option<(Judgement, u32)>, Error> {
    let test = ShaderTest::read(name, text)?;
    let (program, script) = (Program::compile(&test)?, Script::parse(&test)?);
    let mut reference = Reference::new(&program, &script, model)?;
    let mut worst = None;
    for step in &script.steps {
        if let Command::Probe(probe) = &step.command {
            worst = worst.max(Some((reference.judge(probe), step.location.map_or(0, |location| location.line))));
        }
        reference.execute(&step.command)?;
    }
    Ok(worst)
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let usage = "usage: probes nominal|fp32|adreno|mali400 ROOT LIST...";
    let [model, root, lists @ ..] = &arguments[..] else { return Err(usage.into()) };
    let model = match model.as_str() {
        "nominal" => Model::NOMINAL,
        "fp32" => Model::FP32,
        "adreno" => Model::ADRENO,
        "mali400" => Model::MALI400,
        _ => return Err(usage.into()),
    };
    let lists = lists.iter().map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let mut counts = BTreeMap::<&str, usize>::new();
    for name in lists.iter().flat_map(|list| list.lines()).collect::<BTreeSet<_>>() {
        let text = std::fs::read(Path::new(root).join(name)).map_err(|error| format!("{name}: {error}"))?;
        let (outcome, detail) = match judge(name, &String::from_utf8_lossy(&text), model) {
            Ok(Some((Judgement::Holds, _))) => ("hold", String::new()),
            Ok(Some((Judgement::Undecided, line))) => ("undecided", format!("line {line}")),
            Ok(Some((Judgement::Fails, line))) => ("fail", format!("line {line}")),
            Ok(None) => ("not set up", "no probe".to_owned()),
            Err(error) => ("not set up", error.message),
        };
        if outcome != "hold" {
            println!("{outcome}: {name}: {detail}");
        }
        *counts.entry(outcome).or_default() += 1;
    }
    eprintln!("{counts:?}");
    Ok(if counts.contains_key("fail") || !counts.contains_key("hold") { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
