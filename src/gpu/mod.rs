//! What feeds the shader cores: memory, jobs and the fixed-function stages.

pub mod blend;
pub mod depth;
pub mod format;
pub mod raster;
pub mod surface;
pub mod texture;

mod job;
mod memory;
mod report;

pub use job::Job;
pub use memory::{Buffer, Chunk, Journal, Memory};
pub use report::{Image, Report, ShaderReport};
