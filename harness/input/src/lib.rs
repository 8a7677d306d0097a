//! From the paths on a command line to shaders, tests and recordings.
//!
//! # The model
//!
//! People bring files as they have them: gzipped, saved by PowerShell, pasted from a chat with a
//! time stamp on every line. All of that ends here, in four steps:
//!
//! 1. [`expand`] turns paths into files, and picks those of one shard.
//! 2. [`Content`] unpacks a file, and gives its text.
//! 3. [`Input`] tells its [`Kind`] from what it holds. A name decides only what the content leaves
//!    open.
//! 4. [`items`] finds what is in it: GLSL to compile, or [`Listed`] shaders in machine code.
//!    The [`Pipelines`] of a Fossilize archive or of SPIR-V are for a Vulkan driver to compile.
//!
//! Text that is right as it stands is never reinterpreted. Whatever has to be guessed, such as the
//! GPU, is noted in the case's [`Label`], so that its verdict can say so. What cannot be read is
//! [`Rejected`], with the cause.
//!
//! A file that the user names must hold something. One that is only found in a folder may be
//! anything, and is passed over if it is not for us.

mod content;
mod gpu;
pub mod header;
mod kind;
mod label;
mod listed;
mod listings;
pub mod log;
pub mod pasted;
mod paths;
mod shaders;
mod vulkan;

pub use self::content::{Content, text_of};
pub use self::gpu::{Choice, GpuRequest};
pub use self::kind::{Input, Kind, Source};
pub use self::label::{Label, Rejected};
pub use self::listed::{Hints, Listed, Origin};
pub use self::listings::single_shader;
pub use self::paths::{Files, InputPath, Shard, expand, stable_hash};
pub use self::shaders::{Item, Unread, items, items_of};
pub use self::vulkan::{Pipelines, UnreadPipeline};
