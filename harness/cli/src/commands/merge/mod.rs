//! `shadersim merge`.

mod campaigns;
mod lines;
mod tally;

use std::path::{Path, PathBuf};

use clap::Args;

use crate::arguments::Format;
use crate::failure::{Failure, Result};
use crate::output::tell;
use crate::verdict::Exit;

#[derive(Args)]
pub struct Merge {
    /// What each shard printed with --format json or `stats`, or else each shard's folder from `fuzz --out`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print verdicts
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
    /// The folder for the merged campaign and its findings
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Merge {
    pub fn run(self) -> Result<Exit> {
        match (self.paths.iter().filter(|path| path.is_dir()).count(), &self.out) {
            (0, None) => lines::merge(&self.paths, self.format),
            (folders, Some(out)) if folders == self.paths.len() => campaigns::merge(&self.paths, out),
            _ => Err(Failure::Usage("give either files, or campaigns' folders and --out".to_owned())),
        }
    }
}

/// A shard that may have died cannot pass.
fn incomplete(shard: &Path, why: &str) -> Exit {
    tell(format_args!("the shard {} {why}", shard.display()));
    Exit::Unjudged
}
