//! The options that several commands share.

use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use shadersim::timing::Model;
use shadersim::{Gpu, RunOptions, Stage, Unsupported};
use shadersim_compiler::{Options, Switch};
use shadersim_fuzz::{CompilerName, Header, Setting, Settings, Setup};
use shadersim_glsl::ShaderTest;

use crate::input::{Content, Input};

/// The GPU that is assumed when nothing names one.
const DEFAULT_GPU: &str = "a630";
/// Chips of these families that Mesa drives and shadersim does not model.
const UNSUPPORTED_GPUS: [&str; 10] =
    ["a200", "a201", "a220", "a225", "a810", "a825", "a829", "a830", "a840", "mali450"];

#[derive(Args, Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuOption {
    /// The GPU: an Adreno from a305 to a750, or mali400. Without it, the input's own GPU is taken, or a630 assumed
    #[arg(long = "gpu", value_name = "GPU", value_parser = parse_gpu)]
    name: Option<String>,
}

/// A chip that exists is at worst unsupported. Any other name is a mistake, which must not pass for that.
fn parse_gpu(name: &str) -> Result<String, String> {
    let name = name.to_ascii_lowercase();
    if name.parse::<Gpu>().is_ok() || UNSUPPORTED_GPUS.contains(&name.as_str()) {
        return Ok(name);
    }
    Err(format!("expected one of {}", Vec::from_iter(Gpu::all().map(Gpu::name)).join(", ")))
}

impl GpuOption {
    /// The same, or if it names no GPU, the one that a source's header or file name gives.
    pub fn or_stated_by(&self, input: &Input, test: &ShaderTest) -> Self {
        let in_header = || Header::field(test, "gpu").filter(|_| Header::starts(&test.preface)).map(str::to_owned);
        let in_name = || input.gpu_in_name().map(|gpu| gpu.name().to_owned());
        Self { name: self.name.clone().or_else(in_header).or_else(in_name) }
    }

    /// The GPU that the user named.
    pub fn named(&self) -> Result<Option<Gpu>, Unsupported> {
        self.name.as_deref().map(str::parse).transpose()
    }

    /// The GPU that the user named, or the default one with a note that says so.
    pub fn or_assumed(&self) -> Result<(Gpu, Option<String>), Unsupported> {
        Ok(match self.named()? {
            Some(gpu) => (gpu, None),
            None => (DEFAULT_GPU.parse()?, Some(format!("the GPU is {DEFAULT_GPU} (say otherwise with --gpu)"))),
        })
    }
}

/// What a bare listing does not say.
#[derive(Args, Clone, Debug, Default)]
pub struct ListingOptions {
    #[command(flatten)]
    pub gpu: GpuOption,
    /// The stage of a listing that does not name it: vertex, fragment, compute, geometry, tess-control, tess-eval
    #[arg(long, value_parser = parse_stage)]
    pub stage: Option<Stage>,
    /// The preamble of a listing that does not say is an early one
    #[arg(long)]
    pub early_preamble: bool,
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
        _ => return Err("expected vertex, fragment, compute, geometry, tess-control or tess-eval".to_owned()),
    })
}

#[derive(Args, Clone, Debug)]
pub struct CompilerOptions {
    /// What compiles GLSL: builtin, mesa:25.0, mesa:26.1, or mesa:DIR for your own build or install prefix [default: builtin]
    #[arg(long)]
    pub compiler: Option<CompilerName>,
    /// Switch a pass of the built-in compiler: postsched, two-pass-ra, round-robin, preamble-reset, tex-pipeline, mov-elision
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
    /// The compiler that the command line and Mesa's variables describe.
    pub fn setup(&self, gpu: Gpu) -> Setup {
        let compiler = self.compiler.clone().unwrap_or(CompilerName::Builtin);
        self.adjust(Setup { gpu, compiler, settings: Settings::default() })
    }

    /// Names an option that would change nothing, so that it is not taken to have made no difference.
    pub fn objection(&self, setup: &Setup) -> Option<String> {
        let passes = self
            .passes
            .iter()
            .map(|(switch, _)| (Setting::PassOff(switch.name()), format!("--pass {}", switch.name())));
        let limit = self.register_limit.map(|count| (Setting::Registers(count), "--register-limit".to_owned()));
        let (_, option) = passes.chain(limit).find(|(setting, _)| !setup.understands(setting))?;
        Some(format!("{option} means nothing to {} on {}", setup.compiler, setup.gpu))
    }

    /// Applies `--pass` and Mesa's variables to a setup.
    pub fn adjust(&self, setup: Setup) -> Setup {
        let switched = self.passes.iter().map(|&(switch, _)| switch).collect::<Vec<_>>();
        let overruled = Settings::of_options(&Options::default().without(&switched));
        let mut options =
            self.passes.iter().fold(Options::default(), |options, &(switch, on)| options.with(switch, on));
        options.register_limit = self.register_limit;
        let setup = Setup { settings: setup.settings.without(&overruled), ..setup };
        setup.with(&Settings::of_options(&options).and(&Settings::of_environment()))
    }
}

fn parse_switch(text: &str) -> Result<(Switch, bool), String> {
    match text.split_once('=') {
        Some((name, state @ ("on" | "off"))) => Ok((name.parse()?, state == "on")),
        _ => Err("expected NAME=on or NAME=off".to_owned()),
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "expected a number of seconds above 0".to_owned())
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
    /// What a finding's header must keep of them.
    pub fn settings(&self) -> Settings {
        let is_changed = self.cycle_limit != RunOptions::default().cycle_limit;
        is_changed.then_some(Setting::CycleLimit(self.cycle_limit)).into_iter().collect()
    }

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
    /// Take only the Kth of N parts of the files, counting from 1. A file's path decides its part
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

impl WorkOptions {
    pub fn for_one(path: PathBuf) -> Self {
        Self { paths: vec![path], jobs: Some(NonZero::<u16>::MIN), shard: None }
    }

    pub fn jobs(&self) -> usize {
        crate::parallel::threads(self.jobs)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(part, count)| (part.parse::<usize>(), count.parse())) {
            Some((Ok(part @ 1..), Ok(count))) if part <= count => Ok(Self { index: part - 1, count }),
            _ => Err("expected K/N, with K from 1 to N".to_owned()),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/2".parse(), Ok(Shard { index: 1, count: 2 }));
        for wrong in ["0/2", "3/2", "1/0", "1", "a/b"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
