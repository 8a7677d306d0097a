//! Holds the PP's decoder, encoder, printer, parser, checker and counters against lima 26.1.
//!
//!     cargo run --release -p shadersim-mesa --example lima_audit -- FOLDER [LOG]
//!
//! Lima compiles each `.shader_test` below FOLDER, and what it prints is saved in LOG. The audit prints each
//! disagreement and each finding, then the totals. It fails on any disagreement.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use shadersim::pp::log::{LoggedShader, Reader};
use shadersim::pp::{Instruction, Lod, Shader};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::compile::Compiler;
use shadersim_mesa::{Cache, Driver, Target};
use walkdir::WalkDir;

const COUNTERS_PREFIX: &str = "SHADER-DB: MESA_SHADER_FRAGMENT shader: ";
const DISAGREEMENTS: &str = "disagreements";

type Totals = BTreeMap<String, usize>;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: lima_audit FOLDER [LOG]")?;
    let mut log = arguments.next().map(File::create).transpose()?;
    let target = Target::Emulated("mali400".parse()?);
    let driver = Driver::new(&Cache::of_user()?, &"26.1".parse()?, target, Duration::from_secs(60))?;
    let mut compiler = Compiler::new(&driver.with_flags("LIMA_DEBUG", "shaderdb"));

    let mut totals = Totals::from([(DISAGREEMENTS.to_owned(), 0)]);
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "shader_test") {
            continue;
        }
        let name = path.display().to_string();
        let test = ShaderTest::parse(&name, &String::from_utf8_lossy(&fs::read(&path)?))?;
        let compiled = compiler.compile(&test)?;
        let outcome = match (&compiled.stop, &compiled.refusal) {
            (Some(_), _) => "programs that crash lima",
            (_, Some(_)) => "programs that lima refuses",
            _ => "programs that lima compiles",
        };
        *totals.entry(outcome.to_owned()).or_default() += 1;
        let (listings, diagnostics) = (compiled.printed.output.join("\n"), compiled.printed.diagnostics);
        if let Some(log) = &mut log {
            writeln!(log, "{name}\n{listings}\n{}", diagnostics.join("\n"))?;
        }
        let mut counters = diagnostics.iter().filter_map(|line| line.strip_prefix(COUNTERS_PREFIX));
        for logged in Reader::new(listings.as_bytes()) {
            audit(&name, &logged?, counters.next().unwrap_or_default(), &mut totals)?;
        }
    }
    totals.iter().for_each(|(what, count)| println!("{count:8} {what}"));
    let agrees = totals[DISAGREEMENTS] == 0 && totals.contains_key("shaders");
    Ok(if agrees { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn audit(name: &str, logged: &LoggedShader, counters: &str, totals: &mut Totals) -> Result<(), Box<dyn Error>> {
    let mut add = |what: &str, count: usize| *totals.entry(what.to_owned()).or_default() += count;
    let (ours, mut disagreements) = (logged.shader.counters(), translation_faults(logged));
    if !counters.starts_with(&format!("{} inst,", ours.instructions)) {
        disagreements.push(format!("we count {ours}, but lima {counters}"));
    }
    disagreements.iter().for_each(|what| println!("{name}: {what}"));
    add(DISAGREEMENTS, disagreements.len());
    add("shaders", 1);
    add("shaders whose four counters all equal lima's", usize::from(counters == ours.to_string()));
    add("instructions", ours.instructions);
    for finding in logged.shader.check()? {
        let kind = format!("{:?} {}", finding.severity, finding.rule);
        println!("{name}: instruction {}: {kind}: {}", finding.instruction, finding.message);
        add(&kind, 1);
    }
    Ok(())
}

fn translation_faults(logged: &LoggedShader) -> Vec<String> {
    let (shader, mut found) = (&logged.shader, Vec::new());
    if logged.words.is_empty() {
        found.extend((!shader.instructions.is_empty()).then(|| "the log has no words for it".to_owned()));
        return found;
    }
    if !shader.instruction_words().flatten().eq(logged.words.iter().copied()) {
        found.push("encoding gives other words".to_owned());
    }
    match Shader::assemble(&shader.listing().to_string()) {
        Ok(again) if again.instructions == shader.instructions => {}
        other => found.push(format!("our listing does not read back: {:?}", other.err())),
    }
    match Shader::assemble(&logged.disassembly.join("\n")) {
        Err(error) => found.push(format!("lima's listing does not parse: {error}")),
        Ok(from_lima) if from_lima.instructions.len() != shader.instructions.len() => {
            found.push("lima's listing has another length".to_owned());
        }
        Ok(from_lima) => {
            let pairs = from_lima.instructions.iter().zip(&shader.instructions).zip(&logged.disassembly);
            let differing = pairs.filter(|((theirs, ours), _)| as_lima_prints(theirs) != as_lima_prints(ours));
            found.extend(differing.map(|(_, text)| format!("the words do not say `{text}`")));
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
