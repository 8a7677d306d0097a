//! What feeds the shader cores: memory, jobs and the fixed-function stages.

pub mod adreno;
pub mod blend;

pub mod depth;

pub mod mali;
pub mod raster;
mod rgba8;

mod device;
mod fields;
mod job;

mod meter;
pub mod recording;
mod report;

pub use device::{Device, Patch};
pub use job::Job;

pub use report::{Report, ShaderReport};
