//! The options that several commands share.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use indicatif::ProgressBar;
use shadersim::timing::Model;
use shadersim::{RunOptions, Stage};
use shadersim_backend::Emulation;
use shadersim_compiler::Switch;
use shadersim_input::{Content, GpuRequest, Hints, Shard, expand};
use shadersim_judge::batch::Batch;
use shadersim_judge::{Baseline, Request, Spec, parallel};

#[derive(Args, Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuOption {
    /// The GPU: an Adreno from a305 to a840, or mali400. Without it, the input's own GPU is taken,
    /// or a630 assumed
    #[arg(long = "gpu", value_name = "GPU")]
    name: Option<GpuRequest>,
}

impl GpuOption {
    pub fn request(&self) -> GpuRequest {
        self.name.clone().unwrap_or_default()
    }
}

/// What a bare listing does not say.
#[derive(Args, Clone, Debug, Default)]
pub struct ListingOptions {
    #[command(flatten)]
    pub gpu: GpuOption,
    /// The stage of a listing that does not name it: vertex, fragment, compute, geometry,
    /// tess-control, tess-eval
    #[arg(long, value_parser = parse_stage)]
    pub stage: Option<Stage>,
    /// The preamble of a listing that does not say is an early one
    #[arg(long)]
    pub early_preamble: bool,
}

#[derive(Args, Clone, Debug, Default)]
pub struct PipelineOption {
    /// Of Fossilize archives and SPIR-V, take only the pipelines with these hashes or entry points,
    /// with commas between them
    #[arg(long = "pipeline", value_name = "NAME", value_delimiter = ',')]
    names: Vec<String>,
}

impl PipelineOption {
    pub fn added_to(&self, hints: Hints) -> Hints {
        Hints {
            pipelines: self.names.clone(),
            ..hints
        }
    }
}

impl ListingOptions {
    pub fn hints(&self) -> Hints {
        Hints {
            gpu: self.gpu.request(),
            stage: self.stage,
            early_preamble: self.early_preamble,
            ..Hints::default()
        }
    }
}

pub fn parse_stage(name: &str) -> Result<Stage, String> {
    Ok(match name.to_ascii_lowercase().as_str() {
        "vertex" | "vert" | "vs" => Stage::Vertex,
        "binning" | "bvert" => Stage::Binning,
        "tess-control" | "tcs" => Stage::TessControl,
        "tess-eval" | "tes" => Stage::TessEval,
        "geometry" | "geom" | "gs" => Stage::Geometry,
        "fragment" | "frag" | "fs" => Stage::Fragment,
        "compute" | "comp" | "cs" | "cl" => Stage::Compute,
        _ => {
            return Err(
                "expected vertex, fragment, compute, geometry, tess-control or tess-eval"
                    .to_owned(),
            );
        }
    })
}

#[derive(Args, Clone, Copy, Debug)]
pub struct DriverOption {
    /// Which of Mesa's drivers compiles GLSL for an Adreno [default: freedreno]
    #[arg(long, value_enum)]
    driver: Option<AdrenoDriver>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum AdrenoDriver {
    /// The GL driver
    Freedreno,
    /// The Vulkan driver, with Zink on top of it
    Turnip,
}

impl DriverOption {
    /// `None` if the option is not given.
    pub fn is_turnip(self) -> Option<bool> {
        self.driver.map(|driver| driver == AdrenoDriver::Turnip)
    }
}

#[derive(Args, Clone, Debug)]
pub struct CompilerOptions {
    /// What compiles GLSL or SPIR-V: builtin, an installed series such as mesa:26.1, or mesa:DIR
    /// for your own build or install prefix. Settings may follow, as in mesa:26.1,spillall
    /// [default: builtin]
    #[arg(long)]
    pub compiler: Option<Spec>,
    #[command(flatten)]
    driver: DriverOption,
    /// Switch a pass of the built-in compiler: postsched, two-pass-ra, round-robin, preamble-reset,
    /// tex-pipeline, mov-elision
    #[arg(long = "pass", value_name = "NAME=on|off", value_parser = parse_switch)]
    passes: Vec<(Switch, bool)>,
    /// Make the built-in compiler spill down to this many vec4 registers, as far as it can
    #[arg(long, value_name = "N")]
    register_limit: Option<u32>,
    /// The CPU seconds that Mesa may spend on one case
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    pub timeout: Duration,
}

impl CompilerOptions {
    /// The request for code that runs with these options.
    pub fn request(&self, options: RunOptions) -> Request {
        Request {
            compiler: self.compiler.clone(),
            passes: self.passes.clone(),
            register_limit: self.register_limit,
            turnip: self.driver.is_turnip(),
            time_limit: self.timeout,
            emulation: Emulation {
                options,
                ..Emulation::default()
            },
            against: None,
        }
    }
}

fn parse_switch(text: &str) -> Result<(Switch, bool), String> {
    match text.split_once('=') {
        Some((name, state @ ("on" | "off"))) => Ok((name.parse()?, state == "on")),
        _ => Err("expected NAME=on or NAME=off".to_owned()),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a number of seconds above 0".to_owned())
}

#[derive(Args, Clone, Debug)]
pub struct ExecutionOptions {
    /// Let a read that comes too early see the register's old value, to show the damage
    #[arg(long)]
    stale_reads: bool,
    /// Take a wave or thread that runs for more cycles than this to loop for ever
    #[arg(long, value_name = "CYCLES", default_value_t = RunOptions::default().cycle_limit)]
    cycle_limit: u64,
    /// A file of latencies that replace the GPU's own
    #[arg(long, value_name = "FILE", value_parser = PathBufValueParser::new().try_map(read_model))]
    model: Option<Model>,
}

fn read_model(path: PathBuf) -> Result<Model, String> {
    let content = Content::read(&path).map_err(|error| error.to_string())?;
    Model::parse(&content.text()).map_err(|error| error.to_string())
}

impl ExecutionOptions {
    pub fn run_options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.stale_reads = self.stale_reads;
        options.cycle_limit = self.cycle_limit;
        options.model = self.model.unwrap_or_default();
        options
    }
}

/// Which inputs to work on, and with how many threads.
#[derive(Args, Clone, Debug)]
pub struct WorkOptions {
    /// Files, folders to search, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The number of threads [default: one for each processor]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<u16>>,
    /// Take only the Kth of N parts of the files, counting from 1. A file's path decides its
    /// part, and the pipelines of a .foz file are shared out by their hashes
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl WorkOptions {
    pub fn threads(&self) -> usize {
        parallel::threads(self.jobs)
    }

    /// Searches the folders. The bar counts the files that are done.
    pub fn batch<'a>(&self, request: &'a Request, bar: &ProgressBar) -> Batch<'a> {
        let files = expand(&self.paths, self.shard);
        bar.set_length(files.own.len() as u64);
        let bar = bar.clone();
        Batch {
            files,
            request,
            threads: self.threads(),
            progress: Box::new(move || bar.inc(1)),
        }
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct BaselineOptions {
    /// List what this earlier run found, but fail only on what is new. From --save-baseline or
    /// --format json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save this run's verdicts for a later --baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
}

impl BaselineOptions {
    pub fn open(&self) -> shadersim_judge::Result<Baseline> {
        Baseline::open(self.baseline.as_deref(), self.save_baseline.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One object on each line
    Json,
    /// For CI systems
    Junit,
}

#[derive(Args, Clone, Copy, Debug, Default)]
pub struct OutputOptions {
    /// How to print verdicts
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also print each pass, and every warning
    #[arg(long, short, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Count warnings, but do not print them
    #[arg(long, short)]
    pub quiet: bool,
}
