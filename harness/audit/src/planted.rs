//! Measures the fuzzer: plants one bug after another in the built-in compiler, and prints how soon
//! each is found.
//!
//! Each campaign has seed 0 and one thread. A failure counts only if it goes away with the bug.

use std::time::Duration;

use clap::Args;
use shadersim_backend::Emulation;
use shadersim_compiler::plant::{self, Bug, Family};
use shadersim_fuzz::campaign::{Campaign, Cause, STRANDS, Strand};
use shadersim_fuzz::reduce::{Failing, main_lines};
use shadersim_judge::{Backends, CompilerName, Setting, Settings, Setup};
use shadersim_seeds::cpu_time;

use crate::{Result, Tally};

/// A minute on two cores. CPU time, so that a busy machine does not change the table.
const CPU_LIMIT: Duration = Duration::from_secs(120);
const REDUCTION_LIMIT: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Audit {
    /// The bugs to plant [default: all]
    names: Vec<String>,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut backends = Backends::new(CPU_LIMIT, Emulation::default());
        let mut sizes = Vec::new();
        println!("| Bug | GPU | Pass | Programs | CPU seconds | Found as | Lines of `main` |");
        println!("|---|---|---|--:|--:|---|--:|");
        for bug in
            plant::all().filter(|bug| self.names.is_empty() || self.names.contains(&bug.name()))
        {
            let gpu = if bug.family == Family::Pp {
                "mali400"
            } else {
                "a630"
            };
            let started = cpu_time();
            let (programs, failing) = hunt(bug, gpu, &mut backends)?;
            let seconds = (cpu_time() - started).as_secs_f64();
            let Some(failing) = failing else {
                tally.note("WRONG: bugs not found", || bug.name());
                continue;
            };
            let reduced = failing.shrink(&mut backends, REDUCTION_LIMIT)?;
            let lines = main_lines(&reduced.case.test);
            let pass = format!("{:?}", bug.area).to_lowercase();
            println!(
                "| `{}` | {gpu} | {pass} | {programs} | {seconds:.1} | {} | {lines} |",
                bug.name(),
                reduced.symptom
            );
            sizes.push(lines);
            tally.add("bugs found", 1);
        }
        sizes.sort_unstable();
        let median = sizes.get(sizes.len() / 2).ok_or("no bug was found")?;
        tally.add("lines of the median `main`", *median as u64);
        Ok(())
    }
}

/// How many programs it took, and the last of them if that shows the bug.
fn hunt(bug: &Bug, gpu: &str, backends: &mut Backends) -> Result<(u64, Option<Failing>)> {
    let settings = Settings::from_iter([Setting::Planted(bug.name())]);
    let setup = Setup {
        gpu: gpu.parse()?,
        compiler: CompilerName::Builtin,
        settings: settings.clone(),
    };
    let campaign = Campaign {
        setup,
        seed: 0,
        profile: None,
        corpus: Vec::new(),
        since: None,
    };
    let mut strands = vec![Strand::default(); STRANDS as usize];
    let deadline = cpu_time() + CPU_LIMIT;
    let mut programs = 0;
    while cpu_time() < deadline {
        let mut step = campaign.step(
            programs,
            &mut strands[(programs % STRANDS) as usize],
            backends,
        )?;
        programs += 1;
        let (
            Ok((case, _)),
            Some(Cause {
                symptom,
                setup,
                oracle,
                ..
            }),
        ) = (step.result, step.causes.pop())
        else {
            continue;
        };
        let sound = Setup {
            settings: setup.settings.without(&settings),
            ..setup.clone()
        };
        if case.judge(backends, &sound, &oracle)?.symptoms().is_empty() {
            let judgement = case.judge(backends, &setup, &oracle)?;
            return Ok((
                programs,
                Some(Failing {
                    case,
                    judgement,
                    setup,
                    oracle,
                    symptom,
                }),
            ));
        }
    }
    Ok((programs, None))
}
