//! `shadersim compile`.

use std::io::{self, Write};

use clap::Args;
use indicatif::ProgressBar;
use shadersim::RunOptions;
use shadersim_compiler::BuiltinBackend;
use shadersim_input::{Input, InputPath};
use shadersim_judge::{CompilerName, Exit, Failure, Result, Verdict};

use super::disasm::Disasm;
use crate::output::Remarks;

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
        let Some(pass) = self.dump_after else {
            return self.code.run();
        };
        let Disasm {
            file,
            listing,
            compiler,
            ..
        } = self.code;
        let hints = listing.hints();
        let request = compiler.request(RunOptions::default());
        let plan = request.plan_for(&hints.gpu)?;
        if plan.setup.compiler != CompilerName::Builtin {
            return Err(Failure::Usage(
                "--dump-after is for the built-in compiler".to_owned(),
            ));
        }
        let gpu = plan.setup.gpu;
        let passes: Vec<_> = shadersim_compiler::passes(gpu).collect();
        if !passes.contains(&pass.as_str()) {
            let passes = passes.join(", ");
            return Err(Failure::Usage(format!(
                "there is no pass `{pass}` for {gpu}; there are {passes}"
            )));
        }

        let test = Input::read(InputPath::named(&file))?.source(&hints)?.test;
        let mut options = plan.setup.settings.builtin_options();
        options.dump_after = Some(pass);
        let (observation, dump) =
            BuiltinBackend::new(gpu, options, request.emulation).compile(&test);
        io::stdout().write_all(dump.as_bytes())?;
        let mut remarks = Remarks::new(ProgressBar::hidden());
        remarks.note(Verdict::new(plan.label(&test.name)).with_ending(observation.ending));
        Ok(remarks.finish())
    }
}
