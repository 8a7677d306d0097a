//! `shadersim disasm`, which `compile` shares.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use shadersim::RunOptions;
use shadersim_input::{Listed, expand};
use shadersim_judge::batch::{Batch, Program};
use shadersim_judge::{Exit, Result, Verdict, code};

use crate::arguments::{CompilerOptions, ListingOptions, PipelineOption};
use crate::output::Remarks;

#[derive(Args)]
pub struct Disasm {
    /// The input, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub listing: ListingOptions,
    #[command(flatten)]
    pub pipelines: PipelineOption,
    #[command(flatten)]
    pub compiler: CompilerOptions,
}

/// The text of one shader, or none for an input that gave none.
struct Printed {
    verdict: Verdict,
    text: String,
}

impl From<Verdict> for Printed {
    fn from(verdict: Verdict) -> Self {
        Self {
            verdict,
            text: String::new(),
        }
    }
}

impl Disasm {
    pub fn run(self) -> Result<Exit> {
        let request = self.compiler.request(RunOptions::default());
        let batch = Batch {
            files: expand(&[self.file], None),
            request: &request,
            threads: 1,
            progress: Box::new(|| {}),
        };
        let mut remarks = Remarks::new(ProgressBar::hidden());
        let print_all = |program: Program| Ok(program.shaders.iter().map(print).collect());
        batch.for_each_program(
            &self.pipelines.added_to(self.listing.hints()),
            print_all,
            |printed| {
                io::stdout().write_all(printed.text.as_bytes())?;
                remarks.note(printed.verdict);
                Ok(())
            },
        )?;
        Ok(remarks.finish())
    }
}

fn print(listed: &Listed) -> Printed {
    let shader = &listed.shader;
    let text = match &listed.label.shader {
        Some(name) => format!("; {name} shader for {}\n{}", shader.gpu(), shader.listing()),
        None => shader.listing().to_string(),
    };
    let mut verdict = code::unchecked(listed);
    if let Err(what) = shader.check() {
        verdict = verdict.with_ending(what);
    }
    Printed { verdict, text }
}
