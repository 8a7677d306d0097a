//! A GPU of either family, behind one door.

use super::{Image, Job, Memory, Report};
use crate::{Fault, Gpu, RunOptions};

/// An emulated GPU. Its state carries over from one job to the next.
pub struct Device {
    gpu: Gpu,
}

impl Device {
    /// A GPU that has run nothing.
    pub fn new(gpu: Gpu, _options: RunOptions) -> Self {
        Self { gpu }
    }

    /// Runs a job to its end.
    pub fn run(&mut self, _memory: &mut Memory, _job: &Job) -> Result<(), Fault> {
        Err(Fault::unsupported(format!("jobs for {}", self.gpu)))
    }

    /// What was seen since the last call.
    pub fn take_report(&mut self) -> Report {
        Report::default()
    }

    /// The colour target of the last draw.
    pub fn last_target(&self, _memory: &Memory) -> Option<Image> {
        None
    }
}
