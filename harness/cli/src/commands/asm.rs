//! `shadersim asm`.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use shadersim_input::{Hints, Input, InputPath, Kind, single_shader};
use shadersim_judge::{Exit, Result, code, files};

use crate::arguments::GpuOption;
use crate::output::Remarks;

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
            return Err(input
                .unreadable("expected the assembly of one shader")
                .into());
        }
        let hints = Hints {
            gpu: self.gpu.request(),
            ..Hints::default()
        };
        let listed = single_shader(&input, &hints)?;
        let code = listed.shader.encode()?;
        files::write(&self.output, files::Kind::MachineCode, |file| {
            file.write_all(&code)
        })?;
        let mut remarks = Remarks::new(ProgressBar::hidden());
        remarks.note(code::unchecked(&listed));
        Ok(remarks.finish())
    }
}
