//! Measures what a pass is worth: changes one source register in Mesa's code, and counts how often `test` notices.
//!
//!     cargo run --release -p shadersim-fuzz --example mutants -- GPU FOLDER [COUNT]
//!
//! The programs are those of FOLDER that pass with Mesa 26.1, in a seeded order. It stops at COUNT mutants of
//! live instructions, and prints each of those that survives.

mod sites;

use std::error::Error;
use std::time::Duration;
use std::{env, fmt, fs};

use rand::SeedableRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use shadersim::Gpu;
use shadersim_fuzz::subject::{MesaSubject, Subject};
use shadersim_fuzz::{Case, Judgement, Setup, Symptom, compile_for};
use shadersim_glsl::ShaderTest;
use shadersim_mesa::Emulation;
use walkdir::WalkDir;

/// Compiling costs more than running, so each program gives several mutants.
const MUTANTS_PER_PROGRAM: usize = 6;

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

    let (mut live, mut all, mut programs) = (Tally::default(), Tally::default(), 0);
    for path in paths {
        let test = ShaderTest::read(&path.to_string_lossy(), &String::from_utf8_lossy(&fs::read(&path)?))?;
        let Some(case) = case_for(test, gpu, &mut subject) else { continue };
        let original = case.judge_on(&mut subject)?;
        let sites = sites::of(gpu, &case.program, &original.outcome.report);
        if !original.is_pass() || sites.is_empty() {
            continue;
        }
        let draw = |_| sites.choose(&mut random)?.mutate(&mut random);
        let mutants: Vec<_> = (0..MUTANTS_PER_PROGRAM.min(count - live.made)).filter_map(draw).collect();
        let patches = mutants.iter().flat_map(|mutant| mutant.poisoned.iter().chain([&mutant.patch]));
        let patches: Vec<_> = patches.cloned().collect();
        let outcomes = subject.run_patched(&case.test, &case.program, case.trials(), &patches);
        let mut judgements = outcomes.into_iter().map(|outcome| case.judge_outcome(outcome));
        for mutant in &mutants {
            let poisoned = mutant.poisoned.as_ref().and_then(|_| judgements.next());
            let judgement = judgements.next().ok_or("a patch has no outcome")?;
            all.add(&judgement);
            if poisoned.is_none_or(|poisoned| shows_poison(&poisoned)) && !live.add(&judgement) {
                println!("{}: {}", path.display(), mutant.description);
            }
        }
        programs += 1;
        if live.made == count {
            break;
        }
    }
    println!("{gpu}, {programs} programs\nlive instructions: {live}\nall that ran: {all}");
    Ok(())
}

#[derive(Default)]
struct Tally {
    made: usize,
    caught: usize,
    by_value: usize,
    by_hazard: usize,
}

impl Tally {
    /// Returns whether the mutant was caught.
    fn add(&mut self, judgement: &Judgement) -> bool {
        let symptoms = judgement.symptoms();
        self.made += 1;
        self.caught += usize::from(!symptoms.is_empty());
        self.by_value += usize::from(judgement.mismatch.is_some());
        self.by_hazard += usize::from(symptoms.iter().any(|symptom| matches!(symptom, Symptom::Hazard { .. })));
        !symptoms.is_empty()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { made, caught, by_value, by_hazard } = self;
        write!(f, "{caught} of {made} mutants caught, {by_value} by a wrong value and {by_hazard} by a hazard")
    }
}

/// Whether poison mattered in a run. Any doubt counts against the test, as a live instruction.
fn shows_poison(judgement: &Judgement) -> bool {
    let mut findings = judgement.outcome.report.shaders.iter().flat_map(|shader| &shader.findings);
    let is_of_poison = |rule: &str| rule.starts_with("poison-") || rule.starts_with("unwritten-");
    judgement.mismatch.is_some()
        || judgement.outcome.failure.is_some()
        || findings.any(|finding| finding.occurrence.is_some() && is_of_poison(finding.rule))
}

/// Nothing if Mesa or the front end refuses the program.
fn case_for(test: ShaderTest, gpu: Gpu, subject: &mut MesaSubject) -> Option<Case> {
    let program = compile_for(&test, subject).ok()?;
    if gpu.name() == "mali400" && subject.run(&test, &program, &[]).failure.is_some() {
        return None;
    }
    Case::new(test, program, gpu, 0).ok()
}
