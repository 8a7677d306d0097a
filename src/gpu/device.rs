//! A GPU of either family, behind one door.

use super::{Instruments, Job, Report, adreno, mali};
use crate::chip::Family;
use crate::influence::Reach;
use crate::machine::{Image, Memory};
use crate::{Fault, Gpu, RunOptions};

/// Changes the machine code of a shader as it is bound.
pub type Patch = Box<dyn FnMut(&mut Vec<u8>) + Send>;

/// An emulated GPU. Its state carries over from one job to the next.
pub enum Device {
    /// An Adreno.
    Adreno(Box<adreno::Device>),
    /// A Mali-400.
    Mali(Box<mali::Device>),
}

impl Device {
    /// A GPU that has run nothing.
    pub fn new(gpu: Gpu, options: RunOptions) -> Self {
        match gpu.family() {
            Family::Adreno(profile) => {
                Self::Adreno(Box::new(adreno::Device::new(profile, options)))
            }
            Family::Mali => Self::Mali(Box::new(mali::Device::new(options))),
        }
    }

    /// Changes each distinct shader from now on, before it is checked and run.
    pub fn set_shader_patch(&mut self, patch: Patch) {
        match self {
            Self::Adreno(device) => device.set_shader_patch(patch),
            Self::Mali(device) => device.set_shader_patch(patch),
        }
    }

    /// Runs a job to its end, or until it [waits](adreno::Device::run) for the host.
    pub fn run(&mut self, memory: &mut Memory, job: &Job) -> Result<(), Fault> {
        match self {
            Self::Adreno(device) => device.run(memory, job),
            Self::Mali(device) => device.run(memory, job),
        }
    }

    /// Whether the last job waits for the host.
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Adreno(device) if device.is_waiting())
    }

    /// Whether it does, and the host has done what it waits for.
    pub fn can_go_on(&self, memory: &Memory) -> bool {
        matches!(self, Self::Adreno(device) if device.can_go_on(memory))
    }

    /// What is asked of coming jobs besides running them.
    pub fn instruments(&mut self) -> &mut Instruments {
        match self {
            Self::Adreno(device) => &mut device.instruments,
            Self::Mali(device) => &mut device.instruments,
        }
    }

    /// How far the shaders of the coming report have been exercised.
    pub fn reach(&self) -> Reach {
        match self {
            Self::Adreno(device) => device.reach(),
            Self::Mali(device) => device.reach(),
        }
    }

    /// What was seen since the last call.
    pub fn take_report(&mut self) -> Report {
        match self {
            Self::Adreno(device) => device.take_report(),
            Self::Mali(device) => device.take_report(),
        }
    }

    /// The colour target that was last drawn to. See also [`Image::latest_of_largest`].
    pub fn last_target(&self, memory: &Memory) -> Option<Image> {
        match self {
            Self::Adreno(device) => device.last_target(memory),
            Self::Mali(device) => device.last_target(memory),
        }
    }
}
