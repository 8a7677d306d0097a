//! `shadersim compile`.

use std::io::{self, Write};

use clap::Args;
use indicatif::ProgressBar;
use shadersim_fuzz::CompilerName;

use super::disasm::Disasm;
use crate::compiler::Compiler;
use crate::failure::{Failure, Result};
use crate::input::{Input, InputPath};
use crate::output::Remarks;
use crate::verdict::Exit;

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    code: Disasm,
    /// Print the built-in compiler's IR after each run of this pass, in place of the machine code
    #[arg(long, value_name = "PASS")]
    dump_after: Option<String>,
}

impl Compile {
    pub fn run(self) -> Result<Exit> {
        let Some(pass) = self.dump_after else { return self.code.run() };
        let Disasm { file, listing, compiler } = self.code;
        let compiler = Compiler::new(&listing.gpu, &compiler)?;
        if compiler.setup.compiler != CompilerName::Builtin {
            return Err(Failure::Usage("--dump-after is for the built-in compiler".to_owned()));
        }
        let passes: Vec<_> = shadersim_compiler::passes(compiler.gpu).collect();
        if !passes.contains(&pass.as_str()) {
            let (gpu, passes) = (compiler.gpu, passes.join(", "));
            return Err(Failure::Usage(format!("there is no pass `{pass}` for {gpu}; there are {passes}")));
        }
        let test = Input::read(InputPath::named(&file))?.test(listing.stage)?;
        let ((_, trouble), dump) = compiler.compile_builtin(&test, Some(pass));
        io::stdout().write_all(dump.as_bytes())?;
        let mut remarks = Remarks::new(ProgressBar::hidden());
        remarks.note(&trouble.unwrap_or_else(|| compiler.verdict(&test.name)));
        Ok(remarks.finish())
    }
}
