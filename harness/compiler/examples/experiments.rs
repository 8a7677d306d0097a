//! Reruns the experiments of `docs/experiments.md` on folders of `.shader_test` files, and prints its tables.
//!
//!     cargo run --release --example experiments -- FOLDER...

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use shadersim::Gpu;
use shadersim_compiler::Switch::{self, *};
use shadersim_compiler::{Options, compile};
use shadersim_glsl::{Program, ShaderTest};
use walkdir::WalkDir;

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
        published: &[("nops", "-43.2%"), ("inst", "-17.9%"), ("full", "-3.5%"), ("(ss)", "-6.8%"), ("(sy)", "-11.5%")],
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
type Counters = BTreeMap<String, u64>;

fn main() -> ExitCode {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let programs: Vec<Program> = folders.iter().flat_map(read_programs).collect();
    if programs.is_empty() {
        eprintln!("give folders of .shader_test files, such as shader-db's shaders/");
        return ExitCode::from(2);
    }
    let mut all_on = BTreeMap::new();
    for experiment in &EXPERIMENTS {
        let gpu: Gpu = experiment.gpu.parse().expect("the table names real GPUs");
        let before = measure(gpu, &programs, &Options::default().without(experiment.switches));
        let after = all_on.entry(experiment.gpu).or_insert_with(|| measure(gpu, &programs, &Options::default()));
        let both = before.iter().zip(after.iter()).flat_map(|(before, after)| before.iter().zip(after));
        print(experiment, &both.collect::<Vec<_>>());
    }
    ExitCode::SUCCESS
}

/// Those that the front end takes.
fn read_programs(folder: &PathBuf) -> impl Iterator<Item = Program> {
    let files = WalkDir::new(folder).sort_by_file_name().into_iter();
    let files = files.filter_map(|entry| entry.inspect_err(|error| eprintln!("{error}")).ok());
    files.filter(|entry| entry.path().extension().is_some_and(|it| it == "shader_test")).filter_map(|entry| {
        let text = String::from_utf8_lossy(&std::fs::read(entry.path()).ok()?).into_owned();
        let test = ShaderTest::read(&entry.path().to_string_lossy(), &text);
        test.and_then(|test| Program::compile(&test)).inspect_err(|error| eprintln!("left out: {error}")).ok()
    })
}

/// The shaders of each program: none if the GPU or the compiler lacks what it needs.
fn measure(gpu: Gpu, programs: &[Program], options: &Options) -> Vec<Vec<Counters>> {
    let shaders = |program| match compile(gpu, program, options) {
        Ok(code) => code.shaders(program),
        Err(error @ shadersim_compiler::Error::Internal { .. }) => panic!("{error}"),
        Err(_) => Vec::new(),
    };
    let counters = |shader: &shadersim::Shader| {
        let line = shader.shader_db_line().expect("the compiler emits only known instructions");
        let fields = line.split([':', ',']).filter_map(|field| field.trim().split_once(' '));
        fields.filter_map(|(count, name)| Some((name.to_owned(), count.parse().ok()?))).collect()
    };
    programs.iter().map(|program| shaders(program).iter().map(counters).collect()).collect()
}

fn print(experiment: &Experiment, shaders: &[(&Counters, &Counters)]) {
    assert!(!shaders.is_empty(), "no shader compiles both ways");
    let switches: Vec<_> = experiment.switches.iter().map(|switch| format!("`{switch}`")).collect();
    println!(
        "## {}\n\n{} on {}, {} shaders.\n",
        experiment.title,
        switches.join(" and "),
        experiment.gpu,
        shaders.len()
    );
    println!("| Counter | Off | On | Change | Helped | Hurt | Published |\n|---|--:|--:|--:|--:|--:|--:|");
    for &(counter, published) in experiment.published {
        let pairs = || shaders.iter().map(|(before, after)| (before[counter], after[counter]));
        let (before, after) = pairs().fold((0, 0), |sums, (before, after)| (sums.0 + before, sums.1 + after));
        let helped = pairs().filter(|(before, after)| after < before).count();
        let hurt = pairs().filter(|(before, after)| after > before).count();
        let change = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
        println!("| {counter} | {before} | {after} | {change:+.2}% | {helped} | {hurt} | {published} |");
    }
    println!();
}
