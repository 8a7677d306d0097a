//! Holds the PP's decoder, printer, parser and counters against `LIMA_DEBUG=pp` logs.
//!
//!     cargo run --release --example lima_audit -- LOG...
//!
//! It prints each disagreement and each finding, then the totals, and fails on any disagreement.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::process::ExitCode;

use shadersim::pp::log::{LoggedShader, Reader};
use shadersim::pp::{Instruction, Lod, Shader};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut totals: BTreeMap<String, usize> = BTreeMap::new();
    let mut agrees = true;
    for path in std::env::args().skip(1) {
        for logged in Reader::new(BufReader::new(File::open(&path)?)) {
            let logged = logged?;
            let place = |index| format!("{path}:{}", logged.shader.source_line(index).unwrap_or(0));
            for (index, what) in disagreements(&logged) {
                println!("{}: {what}", place(index));
                agrees = false;
            }
            for finding in logged.shader.check()? {
                println!(
                    "{}: {:?} {}: {}",
                    place(finding.instruction),
                    finding.severity,
                    finding.rule,
                    finding.message
                );
                *totals.entry(format!("{:?} {}", finding.severity, finding.rule)).or_default() += 1;
            }
            *totals.entry("shaders".into()).or_default() += 1;
            *totals.entry("instructions".into()).or_default() += logged.shader.instructions.len();
        }
    }
    totals.iter().for_each(|(what, count)| println!("{count:8} {what}"));
    Ok(if agrees && !totals.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn disagreements(logged: &LoggedShader) -> Vec<(usize, String)> {
    let shader = &logged.shader;
    let mut found = Vec::new();
    if logged.words.is_empty() {
        return found;
    }
    if !shader.instruction_words().flatten().eq(logged.words.iter().copied()) {
        found.push((0, "encoding gives other words".to_owned()));
    }
    match Shader::assemble(&shader.listing().to_string()) {
        Ok(again) if again.instructions == shader.instructions => {}
        other => found.push((0, format!("our listing does not read back: {:?}", other.err()))),
    }
    match Shader::assemble(&logged.disassembly.join("\n")) {
        Err(error) => found.push((0, format!("lima's listing does not parse: {error}"))),
        Ok(from_lima) => {
            let pairs = from_lima.instructions.iter().zip(&shader.instructions).enumerate();
            let differing = pairs.filter(|(_, (theirs, ours))| as_lima_prints(theirs) != as_lima_prints(ours));
            found.extend(differing.map(|(index, _)| (index, "lima's text says something else".to_owned())));
        }
    }
    found
}

/// An instruction without what lima's disassembly loses.
fn as_lima_prints(instruction: &Instruction) -> (Instruction, Vec<String>) {
    let mut kept = Instruction { constants: [None; 2], overrides: Default::default(), ..instruction.clone() };
    if let Some(sampler) = &mut kept.sampler {
        sampler.lod = sampler.lod.scalar().map_or(Lod::Implicit, Lod::Bias);
    }
    let constants = instruction.constants.iter().flatten().flatten();
    (kept, constants.map(|&bits| format!("{:.6}", half::f16::from_bits(bits).to_f32())).collect())
}
