//! Repeats the experiments of `docs/experiments.md`, and prints its tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use shadersim::{BoundShader, Gpu};
use shadersim_compiler::Switch::{self, *};
use shadersim_compiler::{Error, Options, compile};
use shadersim_glsl::Program;

use crate::{Result, Tally, corpus};

/// One change to Mesa, and the passes that stand for it. All others stay on, on both sides.
struct Experiment {
    title: &'static str,
    gpu: &'static str,
    switches: &'static [Switch],
    /// The counters to print, each with its published change.
    published: &'static [(&'static str, &'static str)],
}

const EXPERIMENTS: [Experiment; 5] = [
    Experiment {
        title: "Post-RA scheduling with two-pass allocation",
        gpu: "a630",
        switches: &[Postsched, TwoPassRa],
        published: &[
            ("nops", "-43.2%"),
            ("inst", "-17.9%"),
            ("full", "-3.5%"),
            ("(ss)", "-6.8%"),
            ("(sy)", "-11.5%"),
        ],
    },
    Experiment {
        title: "Preamble reset",
        gpu: "a630",
        switches: &[PreambleReset],
        published: &[("inst", "-0.02%"), ("full", "-0.34%")],
    },
    Experiment {
        title: "Texture rework",
        gpu: "mali400",
        switches: &[TexPipeline],
        published: &[("inst", "-1.41%, none hurt")],
    },
    Experiment {
        title: "Move savings",
        gpu: "mali400",
        switches: &[MovElision],
        published: &[("inst", "-0.74%, none hurt")],
    },
    Experiment {
        title: "Round-robin selection",
        gpu: "a630",
        switches: &[RoundRobin],
        published: &[("inst", "none"), ("full", "none"), ("(ss)", "none")],
    },
];

/// The counters of one shader, by name.
type Counters = BTreeMap<&'static str, u64>;

#[derive(Args)]
pub struct Audit {
    /// Files or folders of tests
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Audit {
    pub fn run(self, tally: &mut Tally) -> Result {
        let mut programs = Vec::new();
        for test in corpus::tests(&self.paths)? {
            match Program::compile(&test) {
                Ok(program) => programs.push(program),
                Err(error) => {
                    tally.note("programs that the front end refuses", || error.to_string());
                }
            }
        }
        tally.add("programs", programs.len() as u64);
        for experiment in &EXPERIMENTS {
            experiment.print(&experiment.measure(&programs)?);
        }
        Ok(())
    }
}

/// The counters of a program's shaders. It has none if the GPU or the compiler lacks what it needs.
fn counters(gpu: Gpu, program: &Program, options: &Options) -> Result<Vec<Counters>> {
    let shaders = match compile(gpu, program, options) {
        Ok(code) => code.shaders(program),
        Err(error @ Error::Internal { .. }) => return Err(error.into()),
        Err(_) => Vec::new(),
    };
    let count = |shader: &BoundShader| match shader {
        BoundShader::Ir3(shader) => shader.counters().named().into_iter().collect(),
        BoundShader::Pp(shader) => Counters::from([("inst", shader.instructions.len() as u64)]),
    };
    Ok(shaders.iter().map(count).collect())
}

impl Experiment {
    /// Each shader that compiles both ways, with its switches off and on.
    fn measure(&self, programs: &[Program]) -> Result<Vec<(Counters, Counters)>> {
        let gpu = self.gpu.parse()?;
        let mut shaders = Vec::new();
        for program in programs {
            let off = counters(gpu, program, &Options::default().without(self.switches))?;
            let on = counters(gpu, program, &Options::default())?;
            shaders.extend(off.into_iter().zip(on));
        }
        if shaders.is_empty() {
            return Err(format!("no shader compiles both ways for {gpu}").into());
        }
        Ok(shaders)
    }

    fn print(&self, shaders: &[(Counters, Counters)]) {
        let switches: Vec<_> = self
            .switches
            .iter()
            .map(|switch| format!("`{switch}`"))
            .collect();
        println!("## {}\n", self.title);
        println!(
            "{} on {}, {} shaders.\n",
            switches.join(" and "),
            self.gpu,
            shaders.len()
        );
        println!("| Counter | Off | On | Change | Helped | Hurt | Published |");
        println!("|---|--:|--:|--:|--:|--:|--:|");
        for &(counter, published) in self.published {
            let pairs = || shaders.iter().map(|(off, on)| (off[counter], on[counter]));
            let before: u64 = pairs().map(|(off, _)| off).sum();
            let after: u64 = pairs().map(|(_, on)| on).sum();
            let helped = pairs().filter(|(off, on)| on < off).count();
            let hurt = pairs().filter(|(off, on)| on > off).count();
            let change = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
            println!(
                "| {counter} | {before} | {after} | {change:+.2}% | {helped} | {hurt} | \
                 {published} |"
            );
        }
        println!();
    }
}
