//! Measures the prover: how much it proves, how long it takes, and whether it is ever wrong.

mod mutants;
mod mutation;
mod programs;
mod random;
mod scaling;
mod share;

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use shadersim::{Family, Gpu};
use shadersim_fuzz::generate::{self, Recipe, Target};
use shadersim_glsl::ShaderTest;

use crate::{Result, Tally, corpus};

#[derive(Subcommand)]
pub enum Audit {
    /// Count the pairs of shaders from two compilers that are proved, and time that
    Share(share::Audit),
    /// Mutate Mesa's code, and run every mutant that is proved
    Mutants(mutants::Audit),
    /// The same with random assembly, which needs no Mesa and has more shared registers
    Random(random::Audit),
    /// Time the proofs of ever longer shaders
    Scaling(scaling::Audit),
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        match self {
            Self::Share(audit) => audit.run(tally),
            Self::Mutants(audit) => audit.run(tally),
            Self::Random(audit) => audit.run(tally),
            Self::Scaling(audit) => audit.run(tally),
        }
    }
}

/// The programs that an audit takes.
#[derive(Args)]
struct Sources {
    /// Files and folders of `.shader_test` files
    paths: Vec<PathBuf>,
    /// Take only every Nth of those files
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZero<usize>,
    /// Also take so many generated programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    generated: u64,
}

impl Sources {
    fn tests(&self, gpu: Gpu) -> Result<impl Iterator<Item = ShaderTest>> {
        let target = match gpu.family() {
            Family::Adreno(profile) if profile.generation >= 5 => Target::Adreno,
            _ => Target::Mali400,
        };
        let generated = (0..self.generated).map(move |seed| ShaderTest {
            name: format!("generated program {seed}"),
            ..generate::program(seed, &Recipe::draw(seed, target, None)).test
        });
        let files = corpus::tests(&self.paths)?.into_iter();
        Ok(files.step_by(self.every.get()).chain(generated))
    }
}
