//! Measures what a pass is worth: changes one source register in Mesa's code, and counts how often `test` notices.
//!
//!     cargo run --release -p shadersim-fuzz --example mutants -- GPU FOLDER HALF [MUTANTS_PER_PROGRAM]
//!
//! HALF is 1 or 2, and a file's path decides which it is in. The search for inputs was tuned on half 1. Each program
//! that passes with Mesa 26.1 gives a few mutants, drawn from all its instructions whether they ran or not. Each mutant
//! is judged as `test` would judge it, by a search that its own code steers. The survivors are printed. Some compute
//! just what the original does, but none is left out for that, so the share that is caught is a lower bound.

mod sites;

use std::error::Error;
use std::time::Duration;
use std::{env, fmt, fs};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_fuzz::campaign::stable_hash;
use shadersim_fuzz::subject::{LinkedSubject, MesaSubject, Subject};
use shadersim_fuzz::{Case, Setup, compile_whole};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::Emulation;
use walkdir::WalkDir;

use self::sites::Mutant;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [gpu, folder, half, count @ ..] = &arguments[..] else {
        return Err("usage: mutants GPU FOLDER HALF [COUNT]".into());
    };
    let gpu: Gpu = gpu.parse()?;
    let half: u64 = half.parse()?;
    let count: usize = count.first().map_or(Ok(4), |count| count.parse())?;
    let setup = Setup { gpu, compiler: "mesa:26.1".parse()?, settings: Default::default() };
    let mut emulation = Emulation::default();
    // A mutant may loop for ever, and no shader of the corpus comes near this.
    emulation.options.cycle_limit = 500_000;
    let mut subject = MesaSubject::new(setup.driver(Duration::from_secs(600))?.ok_or("no driver")?, emulation);

    let mut tally = Tally::default();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let name = path.strip_prefix(folder)?.to_string_lossy();
        let hash = stable_hash(name.as_bytes());
        if !name.ends_with(".shader_test") || 1 + u64::from(hash.count_ones() % 2) != half {
            continue;
        }
        let test = ShaderTest::read(&name, &String::from_utf8_lossy(&fs::read(&path)?))?;
        let Ok((test, program)) = compile_whole(&test, &mut subject) else { continue };
        let Ok((Some(case), outcome)) = Case::explore(test, program, gpu, 0, &mut subject) else { continue };
        if !case.judge_outcome(outcome).is_pass() {
            continue;
        }
        let report = subject.run_own_shaders(&case.test, &case.program, case.trials()).report;
        let sites = sites::of(gpu, &case.program, &report);
        let mut random = ChaCha8Rng::seed_from_u64(hash);
        let mut mutants: Vec<_> = (0..count).filter_map(|_| sites.choose(&mut random)?.mutate(&mut random)).collect();
        tally.programs += usize::from(!mutants.is_empty());
        // A mutant that stops the process costs one more compile.
        while !mutants.is_empty() {
            let judge_all = |linked: &mut LinkedSubject| {
                while !linked.has_halted()
                    && let Some(mutant) = mutants.pop()
                {
                    tally.add(&name, &mutant, is_caught(&mutant, &case, gpu, linked));
                }
            };
            subject
                .with_linked(&case.test, &case.program, judge_all)
                .map_err(|_| format!("{name} no longer compiles"))?;
        }
    }
    println!("{gpu}, half {half}: {tally}");
    Ok(())
}

fn is_caught(mutant: &Mutant, original: &Case, gpu: Gpu, subject: &mut LinkedSubject) -> bool {
    subject.patch(mutant.patch.clone());
    // Every search begins with these trials, and most mutants need no others.
    let opening = original.judge_outcome(subject.run(&original.test, &original.program, original.independent_trials()));
    if opening.mismatch.is_some() || subject.has_halted() {
        return !opening.symptoms().is_empty();
    }
    match Case::explore(original.test.clone(), original.program.clone(), gpu, 0, subject) {
        Ok((Some(case), outcome)) => !case.judge_outcome(outcome).symptoms().is_empty(),
        _ => false,
    }
}

#[derive(Default)]
struct Tally {
    programs: usize,
    caught: usize,
    survived: usize,
}

impl Tally {
    fn add(&mut self, program: &str, mutant: &Mutant, is_caught: bool) {
        if is_caught {
            self.caught += 1;
        } else {
            self.survived += 1;
            println!("{program}: {}", mutant.description);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { programs, caught, survived } = self;
        let counted = caught + survived;
        let share = 100.0 * *caught as f64 / counted.max(1) as f64;
        write!(f, "{caught} of {counted} mutants of {programs} programs caught ({share:.1}%)")
    }
}
