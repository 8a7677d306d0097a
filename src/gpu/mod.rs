//! What feeds the shader cores: jobs and the fixed-function stages.
//!
//! # The model
//!
//! ```text
//! job --> commands --> plain state --> vertices --> primitives --> quads --> shader core --> tests, blending --> memory
//! ```
//!
//! A device is a GPU of either family. It takes one job at a time, as the kernel would, and runs it
//! to its end on the memory that the driver filled. [`adreno`] and [`mali`] each decode their own
//! commands, and share the rasteriser, the depth test and blending. This module calls the cores,
//! and they never call it.
//!
//! Each shader that a job binds is decoded and checked once, and collects its hazards and counts in
//! a [`Report`]. A job that cannot go on ends in a [`Fault`](crate::Fault). Every bit that is read
//! is honoured, refused by name, or ignored for a reason that `isa/fields.toml` states.
//!
//! # What it leaves out
//!
//! Work completes in order and there are no caches, so a missing flush or wait has no effect. The
//! fixed-function stages take no cycles, and compute as OpenGL defines them rather than bit for bit
//! as a chip does.

pub mod adreno;
pub mod blend;

pub mod depth;

pub mod mali;
pub mod raster;
mod rgba8;
pub mod tessellator;

mod device;
mod fields;
mod instruments;
mod job;
mod linkage;

mod meter;
pub mod recording;
mod report;

pub use device::{Device, Patch};
pub use instruments::Instruments;
pub use job::Job;
pub use linkage::{Linkage, Port};

pub use report::{Report, ShaderReport};
