//! `shadersim stats`.

use std::io::{self, Write};

use clap::Args;

use super::each_shader::for_each_shader;
use crate::arguments::{CompilerOptions, ListingOptions, WorkOptions};
use crate::failure::Result;
use crate::input::Subject;
use crate::output::{Remarks, progress_bar};
use crate::verdict::{Exit, Status};

#[derive(Args)]
pub struct Stats {
    #[command(flatten)]
    work: WorkOptions,
    #[command(flatten)]
    listing: ListingOptions,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl Stats {
    pub fn run(self) -> Result<Exit> {
        let progress = progress_bar(0);
        let mut remarks = Remarks::new(progress.clone());
        let count = |subject: &Subject| match subject.shader.shader_db_line() {
            Ok(counters) => (subject.verdict.clone(), Some(format!("{} - {counters}", subject.verdict.path))),
            Err(what) => (subject.verdict.clone().concluding(Status::Unsupported, what), None),
        };
        for_each_shader((&self.work, &self.listing, &self.compiler), &progress, count, |outcome| {
            let (verdict, line) = outcome.unwrap_or_else(|verdict| (*verdict, None));
            remarks.note(&verdict);
            Ok(line.map_or(Ok(()), |line| progress.suspend(|| writeln!(io::stdout(), "{line}")))?)
        })?;
        Ok(remarks.finish())
    }
}
