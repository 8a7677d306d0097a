//! `shadersim disasm`, which `compile` shares.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::each_shader::for_each_shader;
use crate::arguments::{CompilerOptions, ListingOptions, WorkOptions};
use crate::failure::Result;
use crate::input::Subject;
use crate::output::Remarks;
use crate::verdict::{Exit, Status};

#[derive(Args)]
pub struct Disasm {
    /// The input, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub listing: ListingOptions,
    #[command(flatten)]
    pub compiler: CompilerOptions,
}

impl Disasm {
    pub fn run(self) -> Result<Exit> {
        let mut remarks = Remarks::new(ProgressBar::hidden());
        let print = |Subject { shader, verdict, .. }: &Subject| {
            let heading = verdict.shader.as_ref().map(|name| format!("; {name} shader for {}\n", shader.gpu()));
            let text = format!("{}{}", heading.unwrap_or_default(), shader.listing());
            match shader.check() {
                Ok(_) => (verdict.clone(), text),
                Err(what) => (verdict.clone().concluding(Status::Unsupported, what), text),
            }
        };
        let work = WorkOptions::for_one(self.file);
        for_each_shader((&work, &self.listing, &self.compiler), &ProgressBar::hidden(), print, |outcome| {
            let (verdict, text) = outcome.unwrap_or_else(|verdict| (*verdict, String::new()));
            io::stdout().write_all(text.as_bytes())?;
            remarks.note(&verdict);
            Ok(())
        })?;
        Ok(remarks.finish())
    }
}
