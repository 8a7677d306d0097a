//! Tests the reference from outside: llvmpipe's results must lie inside its ranges.
//!
//!     cargo run --release -p shadersim-fuzz --example llvmpipe -- FOLDER|COUNT
//!
//! It runs the shaders of a folder on the inputs that `test` gives them on Adreno, or else so many generated programs,
//! for each GPU family in turn. Each disagreement is printed.

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use shadersim_fuzz::generate::{self, Generated, Recipe, Target};
use shadersim_fuzz::subject::{Subject, Trial};
use shadersim_fuzz::{Case, Subjects, compile_for};
use shadersim_glsl::ShaderTest;
use shadersim_glsl::reference::Model;
use shadersim_mesa::Emulation;
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Tally {
    agreed: usize,
    disagreed: usize,
    unjudged: usize,
    samples: usize,
}

fn main() -> Result<()> {
    let argument = env::args().nth(1).ok_or("usage: llvmpipe FOLDER|COUNT")?;
    let (mut subjects, mut tally) = (Subjects::new(Duration::from_secs(60), Emulation::default()), Tally::default());
    let llvmpipe = subjects.llvmpipe()?;
    if let Ok(count) = argument.parse::<u64>() {
        for (seed, target) in (0..count).zip([Target::Adreno, Target::Mali400].into_iter().cycle()) {
            let Generated { test, trials } = generate::program(seed, &Recipe::draw(seed, target, None));
            tally.add(llvmpipe, test, Some(trials))?;
        }
    } else {
        let files = WalkDir::new(argument).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
        for path in files.filter(|path| path.extension().is_some_and(|own| own == "shader_test")) {
            let test = ShaderTest::read(&path.to_string_lossy(), &String::from_utf8_lossy(&fs::read(&path)?))?;
            tally.add(llvmpipe, test, None)?;
        }
    }
    let Tally { agreed, disagreed, unjudged, samples } = tally;
    println!(
        "{agreed} programs agree, in {samples} conclusive samples; {disagreed} disagree; {unjudged} were not judged"
    );
    Ok(())
}

impl Tally {
    /// Without trials, the inputs are seeded.
    fn add(&mut self, llvmpipe: &mut dyn Subject, test: ShaderTest, trials: Option<Vec<Trial>>) -> Result<()> {
        let gpu = "a630".parse()?;
        let case = compile_for(&test, llvmpipe).and_then(|program| {
            let seeded = || Case::new(test.clone(), program.clone(), gpu, 0).map(|case| case.trials().to_vec());
            let scripts = trials.map_or_else(seeded, Ok)?.into_iter().map(|trial| trial.script);
            Case::with_scripts(test, program, scripts, Model::FP32)
        });
        let Ok(case) = case else {
            self.unjudged += 1;
            return Ok(());
        };
        let judgement = case.judge_on(llvmpipe)?;
        if let Some(mismatch) = &judgement.mismatch {
            println!("{}: {}", case.test.name, mismatch.message.replace('\n', "; "));
            self.disagreed += 1;
        } else if judgement.is_pass() {
            self.agreed += 1;
            self.samples += judgement.samples.map_or(0, |samples| samples.conclusive);
        } else {
            self.unjudged += 1;
        }
        Ok(())
    }
}
