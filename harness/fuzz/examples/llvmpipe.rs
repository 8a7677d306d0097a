//! Tests the reference from outside: llvmpipe's results must lie inside its ranges.
//!
//!     cargo run --release -p shadersim-fuzz --example llvmpipe -- PATH|FIRST..END...
//!
//! It runs the shaders below a path on the inputs that `test` gives them on Adreno, and the generated programs of a
//! range of seeds, for each GPU family in turn. Each program that does not agree is printed, and saved in the
//! current folder if it disagrees.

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
    if env::args().len() < 2 {
        return Err("usage: llvmpipe PATH|FIRST..END...".into());
    }
    let (mut subjects, mut tally) = (Subjects::new(Duration::from_secs(60), Emulation::default()), Tally::default());
    let llvmpipe = subjects.llvmpipe()?;
    for argument in env::args().skip(1) {
        let seeds =
            argument.split_once("..").and_then(|(first, end)| Some(first.parse::<u64>().ok()?..end.parse().ok()?));
        if let Some(seeds) = seeds {
            for seed in seeds {
                let target = if seed.is_multiple_of(2) { Target::Adreno } else { Target::Mali400 };
                let Generated { test, trials } = generate::program(seed, &Recipe::draw(seed, target, None));
                tally.add(llvmpipe, test, Some(trials))?;
            }
            continue;
        }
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
    if disagreed > 0 || agreed == 0 { Err("llvmpipe does not confirm the reference".into()) } else { Ok(()) }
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
        let case = match case {
            Ok(case) => case,
            Err(error) => {
                println!("not judged: {error}");
                self.unjudged += 1;
                return Ok(());
            }
        };
        let judgement = case.judge_on(llvmpipe)?;
        if let Some(mismatch) = &judgement.mismatch {
            println!("{}: {}", case.test.name, mismatch.message.replace('\n', "; "));
            fs::write(format!("disagrees-{}.shader_test", self.disagreed), case.reproducer(&judgement).to_string())?;
            self.disagreed += 1;
        } else if judgement.is_pass() {
            self.agreed += 1;
            self.samples += judgement.samples.map_or(0, |samples| samples.conclusive);
        } else {
            let why = judgement.outcome.failure.map(|failure| failure.to_string()).or(judgement.doubt);
            println!("not judged: {}: {}", case.test.name, why.unwrap_or_default().replace('\n', "; "));
            self.unjudged += 1;
        }
        Ok(())
    }
}
