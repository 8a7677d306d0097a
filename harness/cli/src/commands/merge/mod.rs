//! `shadersim merge`.

mod lines;
mod tally;

use std::path::PathBuf;

use clap::Args;
use shadersim_fuzz::campaign;
use shadersim_judge::{Exit, Failure, Result};

use crate::output::patch::{PatchFormat, PatchOptions};

#[derive(Args)]
pub struct Merge {
    /// What each shard printed with --format json or `stats`, or else each shard's folder from
    /// `fuzz --out`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print verdicts
    #[arg(long, value_enum, default_value = "json")]
    format: PatchFormat,
    /// Also write the shards of `compare` as one page
    #[arg(long, value_name = "FILE", conflicts_with = "out")]
    html: Option<PathBuf>,
    /// The folder for the merged campaign and its findings
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Merge {
    pub fn run(self) -> Result<Exit> {
        match (
            self.paths.iter().filter(|path| path.is_dir()).count(),
            &self.out,
        ) {
            (0, None) => lines::merge(
                &self.paths,
                &PatchOptions {
                    format: self.format,
                    html: self.html,
                    verbose: false,
                },
            ),
            (folders, Some(out)) if folders == self.paths.len() => {
                campaign::merge(&self.paths, out)
            }
            _ => Err(Failure::Usage(
                "give either files, or campaigns' folders and --out".to_owned(),
            )),
        }
    }
}
