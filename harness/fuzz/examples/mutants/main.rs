//! Measures what a pass is worth: changes one source register in Mesa's code, and counts how often `test` notices.
//!
//!     cargo run --release -p shadersim-fuzz --example mutants -- GPU FOLDER [COUNT]
//!
//! The programs are those of FOLDER that pass with Mesa 26.1, in a seeded order. Each survivor is printed.

mod sites;

use std::error::Error;
use std::time::Duration;
use std::{env, fs};

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_fuzz::subject::{MesaSubject, Subject};
use shadersim_fuzz::{Case, Setup, Symptom, compile_for};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::Emulation;
use walkdir::WalkDir;

/// Compiling costs more than running, so each program gives several mutants.
const MUTANTS_PER_PROGRAM: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [gpu, folder, count @ ..] = &arguments[..] else { return Err("usage: mutants GPU FOLDER [COUNT]".into()) };
    let (gpu, count): (Gpu, usize) = (gpu.parse()?, count.first().map_or(Ok(1000), |count| count.parse())?);
    let setup = Setup { gpu, compiler: "mesa:26.1".parse()?, settings: Default::default() };
    let mut emulation = Emulation::default();
    // A mutant may loop for ever, and no shader of the corpus comes near this.
    emulation.options.cycle_limit = 500_000;
    let mut subject = MesaSubject::new(setup.driver(Duration::from_secs(60))?.ok_or("no driver")?, emulation);

    let mut random = ChaCha8Rng::seed_from_u64(0);
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().flatten().map(walkdir::DirEntry::into_path);
    let mut paths: Vec<_> = files.filter(|path| path.extension().is_some_and(|own| own == "shader_test")).collect();
    paths.shuffle(&mut random);

    let [mut made, mut programs, mut caught, mut by_value, mut by_hazard] = [0; 5];
    for path in paths {
        let test = ShaderTest::read(&path.to_string_lossy(), &String::from_utf8_lossy(&fs::read(&path)?))?;
        let Some(case) = case_for(test, gpu, &mut subject) else { continue };
        let original = case.judge_on(&mut subject)?;
        let sites = sites::of(gpu, &case.program, &original.outcome.report);
        if !original.is_pass() || sites.is_empty() {
            continue;
        }
        let draw = |_| sites.choose(&mut random)?.mutate(&mut random);
        let mutants: Vec<_> = (0..MUTANTS_PER_PROGRAM.min(count - made)).filter_map(draw).collect();
        let patches: Vec<_> = mutants.iter().map(|mutant| mutant.patch.clone()).collect();
        for (mutant, outcome) in
            mutants.iter().zip(subject.run_patched(&case.test, &case.program, case.trials(), &patches))
        {
            let judgement = case.judge_outcome(outcome);
            let symptoms = judgement.symptoms();
            caught += usize::from(!symptoms.is_empty());
            by_value += usize::from(judgement.mismatch.is_some());
            by_hazard += usize::from(symptoms.iter().any(|symptom| matches!(symptom, Symptom::Hazard { .. })));
            if symptoms.is_empty() {
                println!("{}: {}", path.display(), mutant.description);
            }
        }
        (made, programs) = (made + mutants.len(), programs + 1);
        if made == count {
            break;
        }
    }
    println!("{gpu}: {caught} of {made} mutants of {programs} programs were caught");
    println!("{by_value} gave a wrong value, and {by_hazard} a hazard");
    Ok(())
}

/// Nothing if Mesa or the front end refuses the program.
fn case_for(test: ShaderTest, gpu: Gpu, subject: &mut MesaSubject) -> Option<Case> {
    let program = compile_for(&test, subject).ok()?;
    if gpu.name() == "mali400" && subject.run(&test, &program, &[]).failure.is_some() {
        return None;
    }
    Case::new(test, program, gpu, 0).ok()
}
