//! Holds the ir3 tools against Mesa's own output. `docs/ir3-verification.md` has the results.

mod cases;
mod mutants;
mod redundancy;
mod translation;
mod usage;
mod waste;

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use shadersim::ir3::{Profile, Shader};
use shadersim::{Family, Gpu};
use shadersim_input::Content;
use shadersim_input::log::Listings;
use shadersim_input::log::ir3::{Listing, LoggedShader};
use shadersim_mesa::Compiler;

use crate::{Result, Tally, corpus};

#[derive(Subcommand)]
pub enum Audit {
    /// Compile the tests below some paths, and save Mesa's log for the other audits
    Log {
        #[command(flatten)]
        log: Log,
        /// A series, such as 26.1, or a folder
        mesa: String,
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Our text, bytes and counters must equal Mesa's
    Translation(Log),
    /// Count the findings by rule
    Findings(Log),
    /// Remove every flag and shorten every delay, one at a time
    Mutants(Log),
    /// What `check --waste` names must be safe to remove
    Waste(Log),
    /// Hold the assembler and the disassembler to the cases in Mesa's
    /// src/freedreno/ir3/tests/disasm.c
    Cases { file: PathBuf },
}

#[derive(Args)]
#[group(skip)]
pub struct Log {
    gpu: Gpu,
    log: PathBuf,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        match self {
            Self::Log { log, mesa, paths } => log.write(&mesa, &paths, tally),
            Self::Translation(log) => {
                log.each_listing(|listing, logged| translation::audit(listing, &logged, tally))
            }
            Self::Findings(log) => log.each_listing(|_, logged| {
                findings(&logged.shader, tally);
                Ok(())
            }),
            Self::Mutants(log) => log.each_distinct(|shader| mutants::audit(shader, tally)),
            Self::Waste(log) => log.each_distinct(|shader| waste::audit(&shader, tally)),
            Self::Cases { file } => cases::audit(&Content::read(&file)?.text(), tally),
        }
    }
}

impl Log {
    fn profile(&self) -> Result<&'static Profile> {
        match self.gpu.family() {
            Family::Adreno(profile) => Ok(profile),
            Family::Mali => Err("the GPU must be an Adreno".into()),
        }
    }

    fn write(&self, mesa: &str, paths: &[PathBuf], tally: &mut Tally) -> Result {
        self.profile()?;
        let mut compiler = Compiler::new(&corpus::driver(mesa, self.gpu)?);
        let mut file = BufWriter::new(
            File::create_new(&self.log)
                .map_err(|error| format!("{}: {error}", self.log.display()))?,
        );
        for test in corpus::tests(paths)? {
            let (ending, printed) = compiler.log(&test)?;
            writeln!(
                file,
                "==== {}\n{}",
                test.name,
                printed.diagnostics.join("\n")
            )?;
            let class = if ending.is_finished() {
                "programs compiled"
            } else {
                "programs not compiled"
            };
            tally.note(class, || format!("{}: {ending}", test.name));
        }
        Ok(file.flush()?)
    }

    fn each_listing(&self, mut audit: impl FnMut(&Listing, LoggedShader) -> Result) -> Result {
        for listing in Listings::new(Content::read_lines(&self.log)?) {
            let listing = listing?;
            let logged = listing.read(self.profile()?)?;
            if let Some(doubt) = logged.doubt() {
                return Err(doubt.into());
            }
            audit(&listing, logged)?;
        }
        Ok(())
    }

    /// Many programs share a shader, and Mesa compiles its own once for each context.
    fn each_distinct(&self, mut audit: impl FnMut(Shader) -> Result) -> Result {
        let mut seen = HashSet::new();
        self.each_listing(|_, logged| {
            if seen.insert(logged.hash) {
                audit(logged.shader)
            } else {
                Ok(())
            }
        })
    }
}

/// An instruction with its line in the log.
fn place(shader: &Shader, index: usize) -> String {
    format!(
        "{}: {}",
        shader.source_line(index).unwrap_or_default(),
        shader.instruction_text(index)
    )
}

fn findings(shader: &Shader, tally: &mut Tally) {
    tally.add("shaders", 1);
    let findings = match shader.check() {
        Ok(findings) => findings,
        Err(what) => {
            return tally.note("WRONG: unsupported", || {
                format!("{}: {what}", place(shader, 0))
            });
        }
    };
    tally.add(
        "shaders with an error",
        findings.iter().any(|finding| finding.is_error()).into(),
    );
    for finding in findings {
        let producer = finding
            .producer
            .map(|producer| place(shader, producer))
            .unwrap_or_default();
        let detail = || {
            format!(
                "{} | {producer} | {}",
                place(shader, finding.instruction),
                finding.message
            )
        };
        tally.note(&format!("{:?} {}", finding.severity, finding.rule), detail);
    }
}
