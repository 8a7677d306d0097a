//! Holds the PP's decoder, encoder, printer, parser, checker and counters against lima 26.1.

use std::path::PathBuf;

use clap::Args;
use shadersim::Family;
use shadersim::pp::{Instruction, Lod, Shader};
use shadersim_backend::Ending;
use shadersim_input::log::lima::{LoggedShader, Reader};
use shadersim_mesa::Compiler;

use crate::{Result, Tally, corpus};

const COUNTERS_PREFIX: &str = "SHADER-DB: MESA_SHADER_FRAGMENT shader: ";

#[derive(Args)]
pub struct Audit {
    /// Files or folders of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let driver = corpus::driver("26.1", Family::Mali.into())?;
        let mut compiler = Compiler::new(&driver.with_flags("LIMA_DEBUG", "shaderdb"));
        for test in corpus::tests(&self.paths)? {
            let (ending, printed) = compiler.log(&test)?;
            let class = match ending {
                Ending::Finished => "programs that lima compiles",
                Ending::Refused(_) => "programs that lima refuses",
                _ => "programs that crash lima",
            };
            tally.note(class, || format!("{}: {ending}", test.name));
            let mut counters = printed
                .diagnostics
                .iter()
                .filter_map(|line| line.strip_prefix(COUNTERS_PREFIX));
            for logged in Reader::new(printed.output.join("\n").as_bytes()) {
                audit(
                    &test.name,
                    &logged?,
                    counters.next().unwrap_or_default(),
                    tally,
                )?;
            }
        }
        tally.require("shaders")
    }
}

fn audit(name: &str, logged: &LoggedShader, theirs: &str, tally: &mut Tally) -> Result {
    for fault in translation_faults(logged) {
        tally.note("WRONG: translation", || format!("{name}: {fault}"));
    }
    let ours = logged.shader.counters();
    if !theirs.starts_with(&format!("{} inst,", ours.instructions)) {
        tally.note("WRONG: counters", || {
            format!("{name}: we count {ours}, but lima {theirs}")
        });
    }
    tally.add("shaders", 1);
    tally.add(
        "shaders whose four counters all equal lima's",
        (theirs == ours.to_string()).into(),
    );
    tally.add("instructions", ours.instructions as u64);
    for finding in logged.shader.check()? {
        let detail = || {
            format!(
                "{name}: instruction {}: {}",
                finding.instruction, finding.message
            )
        };
        tally.note(&format!("{:?} {}", finding.severity, finding.rule), detail);
    }
    Ok(())
}

fn translation_faults(logged: &LoggedShader) -> Vec<String> {
    let shader = &logged.shader;
    let mut found = Vec::new();
    if logged.words.is_empty() {
        if !shader.instructions.is_empty() {
            found.push("the log has no words for it".to_owned());
        }
        return found;
    }
    if !shader
        .instruction_words()
        .flatten()
        .eq(logged.words.iter().copied())
    {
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
            let pairs = from_lima
                .instructions
                .iter()
                .zip(&shader.instructions)
                .zip(&logged.disassembly);
            let differing =
                pairs.filter(|((theirs, ours), _)| as_lima_prints(theirs) != as_lima_prints(ours));
            found.extend(differing.map(|(_, text)| format!("the words do not say `{text}`")));
        }
    }
    found
}

/// An instruction without what lima's disassembly loses.
fn as_lima_prints(instruction: &Instruction) -> (Instruction, Vec<String>) {
    let mut kept = Instruction {
        constants: [None; 2],
        overrides: Default::default(),
        ..instruction.clone()
    };
    if let Some(sampler) = &mut kept.sampler {
        sampler.lod = sampler.lod.scalar().map_or(Lod::Implicit, Lod::Bias);
    }
    let constants = instruction.constants.iter().flatten().flatten();
    (
        kept,
        constants
            .map(|&bits| format!("{:.6}", half::f16::from_bits(bits).to_f32()))
            .collect(),
    )
}
