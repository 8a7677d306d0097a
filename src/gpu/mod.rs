//! What feeds the shader cores: memory, jobs and the fixed-function stages.

pub mod adreno;
pub mod blend;
pub mod compression;
pub mod depth;
pub mod format;
pub mod mali;
pub mod raster;
pub(crate) mod rgba8;
pub mod surface;
pub mod texture;

mod device;
mod fields;
mod job;
mod memory;
mod meter;
pub mod recording;
mod report;

pub use device::{Device, Patch};
pub use job::Job;
pub use memory::{Buffer, Memory};
pub use report::{Image, Report, ShaderReport};
