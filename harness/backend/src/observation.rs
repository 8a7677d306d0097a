//! What a backend saw of one workload.

use std::collections::BTreeSet;

use shadersim::gpu::Report;
use shadersim::gpu::recording::Recording;
use shadersim::machine::Image;
use shadersim::{BoundShader, RunOptions};

use crate::{Ending, Executable};

/// How the emulated GPU runs, and what is kept of its work.
#[derive(Clone, Debug, Default)]
pub struct Emulation {
    /// How shaders run.
    pub options: RunOptions,
    /// Keep a recording of the jobs.
    pub record: bool,
    /// Keep the last render target.
    pub keep_target: bool,
}

/// The words of each of a trial's reads.
pub type Readings = Vec<Vec<u32>>;

/// What a backend made of one workload.
#[derive(Debug, Default)]
pub struct Observation {
    /// How the work ended. Whatever was seen before that is still here.
    pub ending: Ending,
    /// The machine code of a workload that is only compiled.
    pub compiled: Vec<BoundShader>,
    /// What the driver says of the first shader of each stage, if the workload is a pipeline.
    pub executables: Vec<Executable>,
    /// The shaders that were bound, with their hazards and counts. Empty unless the GPU is
    /// emulated.
    pub report: Report,
    /// One entry for each trial that ran to its end.
    pub readings: Vec<Readings>,
    /// What `shader_runner` says of a probe that failed.
    pub complaint: Option<Complaint>,
    /// The uniforms and attributes, named as the scripts do, that the linker dropped.
    /// `shader_runner` refuses to set them.
    pub inactive: BTreeSet<String>,
    /// How many jobs the driver submitted.
    pub jobs: usize,
    /// The last render target, if it was asked for.
    pub target: Option<Image>,
    /// The jobs since the process began, if they were asked for and the backend makes any.
    pub recording: Option<Recording>,
}

/// A wrong value, as `shader_runner` reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Complaint {
    /// Its first few lines, for people.
    pub words: String,
    /// The place of the probe, what it expected and what it saw, without the test's line numbers.
    pub essence: String,
}

impl From<Ending> for Observation {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            ..Self::default()
        }
    }
}
