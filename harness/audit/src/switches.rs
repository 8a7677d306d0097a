//! Judges the built-in compiler with all its passes on, with each one off, and with all off.
//!
//! Each result is what `shadersim test` says with those `--pass` options, but a program's inputs
//! are sought only once.

use std::path::PathBuf;

use clap::Args;
use shadersim::{Family, Gpu};
use shadersim_backend::Emulation;
use shadersim_compiler::{BuiltinBackend, Error, Options, Switch, compile};
use shadersim_glsl::{Program, ShaderTest};
use shadersim_judge::{Case, Exit, Verdict};

use crate::{Result, Tally, corpus};

#[derive(Args)]
pub struct Audit {
    gpu: Gpu,
    /// Files or folders of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let all: &[Switch] = if self.gpu.family() == Family::Mali {
            &Switch::PP
        } else {
            &Switch::IR3
        };
        let mut settings = vec![("no pass".to_owned(), Options::default())];
        for &switch in all {
            settings.push((switch.to_string(), Options::default().without(&[switch])));
        }
        settings.push(("every pass".to_owned(), Options::default().without(all)));

        for test in corpus::tests(&self.paths)? {
            let case = match self.case(test) {
                Ok(case) => case,
                Err(why) => {
                    tally.note("programs that do not compile or run", || why.to_string());
                    continue;
                }
            };
            for (off, options) in &settings {
                let mut backend =
                    BuiltinBackend::new(self.gpu, options.clone(), Emulation::default());
                let status = Verdict::default()
                    .with_judgement(&case.judge_on(&mut backend)?)
                    .status();
                let mark = if status.exit() == Some(Exit::Found) {
                    "WRONG: "
                } else {
                    ""
                };
                tally.note(&format!("{mark}{off} off: {}", status.name()), || {
                    case.test.name.clone()
                });
            }
        }
        tally.require("no pass off: pass")
    }

    fn case(&self, test: ShaderTest) -> Result<Case> {
        let program = Program::compile(&test)?;
        match compile(self.gpu, &program, &Options::default()) {
            Ok(_) | Err(Error::Internal { .. }) => Ok(Case::new(test, program, self.gpu, 0)?),
            Err(refusal) => Err(format!("{}: {refusal}", test.name).into()),
        }
    }
}
