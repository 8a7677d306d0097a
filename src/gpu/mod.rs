//! What feeds the shader cores: memory, jobs and the fixed-function stages.

mod job;
mod memory;
mod report;

pub use job::Job;
pub use memory::{Buffer, Chunk, Journal, Memory};
pub use report::{Image, Report, ShaderReport};
