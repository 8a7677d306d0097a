//! Measures the fuzzer: plants one bug after another in the built-in compiler, and prints how soon each is found.
//!
//!     cargo run --release -p shadersim-fuzz --features planted-bugs --example planted -- [NAME...]
//!
//! Each campaign has seed 0 and one thread. A failure counts only if it goes away with the bug.

use std::env;
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use shadersim_compiler::plant::{self, Bug, Family};
use shadersim_fuzz::campaign::{Campaign, Cause, STRANDS, Strand};
use shadersim_fuzz::reduce::main_lines;
use shadersim_fuzz::{CompilerName, Failing, Setting, Settings, Setup, Subjects};
use shadersim_mesa::Emulation;
use shadersim_seeds::cpu_time;

/// A minute on two cores. CPU time, so that a busy machine does not change the table.
const CPU_LIMIT: Duration = Duration::from_secs(120);
const REDUCTION_LIMIT: Duration = Duration::from_secs(60);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    let names: Vec<_> = env::args().skip(1).collect();
    let bugs: Vec<_> = plant::all().filter(|bug| names.is_empty() || names.contains(&bug.name())).collect();
    let mut subjects = Subjects::new(CPU_LIMIT, Emulation::default());
    let mut sizes = Vec::new();
    println!(
        "| Bug | GPU | Pass | Programs | CPU seconds | Found as | Lines of `main` |\n|---|---|---|--:|--:|---|--:|"
    );
    for bug in &bugs {
        let (gpu, started) = (if bug.family == Family::Pp { "mali400" } else { "a630" }, cpu_time());
        let (programs, failing) = hunt(bug, gpu, &mut subjects)?;
        let seconds = (cpu_time() - started).as_secs_f64();
        print!(
            "| `{}` | {gpu} | {} | {programs} | {seconds:.1} | ",
            bug.name(),
            format!("{:?}", bug.area).to_lowercase()
        );
        let Some(failing) = failing else {
            println!("not found | |");
            continue;
        };
        let reduced = failing.shrink(&mut subjects, REDUCTION_LIMIT)?;
        sizes.push(main_lines(&reduced.case.test));
        println!("{} | {} |", reduced.symptom, main_lines(&reduced.case.test));
    }
    sizes.sort_unstable();
    let median = sizes.get(sizes.len() / 2).ok_or("no bug was found")?;
    println!("\n{} of {} bugs were found. The median `main` has {median} lines.", sizes.len(), bugs.len());
    Ok(if sizes.len() == bugs.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// How many programs it took, and the last of them if that shows the bug.
fn hunt(bug: &Bug, gpu: &str, subjects: &mut Subjects) -> Result<(u64, Option<Failing>)> {
    let settings = Settings::from_iter([Setting::Planted(bug.name())]);
    let setup = Setup { gpu: gpu.parse()?, compiler: CompilerName::Builtin, settings: settings.clone() };
    let campaign = Campaign { setup, seed: 0, profile: None, corpus: Vec::new() };
    let (mut strands, deadline) = (vec![Strand::default(); STRANDS as usize], cpu_time() + CPU_LIMIT);
    let mut programs = 0;
    while cpu_time() < deadline {
        let mut step = campaign.step(programs, &mut strands[(programs % STRANDS) as usize], subjects)?;
        programs += 1;
        let (Ok((case, _)), Some(Cause { symptom, setup, oracle, .. })) = (step.result, step.causes.pop()) else {
            continue;
        };
        let sound = Setup { settings: setup.settings.without(&settings), ..setup.clone() };
        if case.judge(subjects, &sound, &oracle)?.symptoms().is_empty() {
            let judgement = case.judge(subjects, &setup, &oracle)?;
            return Ok((programs, Some(Failing { case, judgement, setup, oracle, symptom })));
        }
    }
    Ok((programs, None))
}
