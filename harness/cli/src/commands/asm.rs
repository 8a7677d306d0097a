//! `shadersim asm`.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use crate::arguments::{GpuOption, ListingOptions};
use crate::failure::Result;
use crate::files;
use crate::input::{Input, InputPath, Kind, single_subject};
use crate::output::Remarks;
use crate::verdict::Exit;

#[derive(Args)]
pub struct Asm {
    /// The assembly, or - for standard input
    file: PathBuf,
    /// Where to write the machine code, or - for standard output
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    gpu: GpuOption,
}

impl Asm {
    pub fn run(self) -> Result<Exit> {
        let input = Input::read(InputPath::named(&self.file))?;
        if input.kind == Kind::MachineCode {
            return Err(input.unreadable("expected the assembly of one shader").into());
        }
        let subject = single_subject(&input, &ListingOptions { gpu: self.gpu, ..ListingOptions::default() })?;
        let code = subject.shader.encode()?;
        files::write(&self.output, files::Kind::MachineCode, |file| file.write_all(&code))?;
        let mut remarks = Remarks::new(ProgressBar::hidden());
        remarks.note(&subject.verdict);
        Ok(remarks.finish())
    }
}
