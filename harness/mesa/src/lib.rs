//! Installs, starts and bridges real Mesa.
//!
//! Mesa runs unmodified in a child process, over its own no-op drm-shim. A preloaded bridge shows us its ioctls.
//! The shim keeps every buffer in one memory file that we have mapped too, so a submit is run in place.

mod apt;
mod arch;
mod bridge;
mod cache;
pub mod client;
pub mod compile;
mod driver;
mod error;
pub mod exec;
pub mod gl;
mod helpers;
mod install;
mod kernel;
mod last_words;
mod lines;
pub mod piglit;
mod refusal;
mod runtime;
pub mod script;
mod series;
mod session;
mod tool;
mod watchdog;

pub use apt::Mirror;
pub use arch::Arch;
pub use bridge::{Emulation, Observed};
pub use cache::Cache;
pub use driver::{Driver, Target};
pub use error::{Error, Result};
pub use install::{Installed, install, piglit_tests};
pub use last_words::last_words;
pub use refusal::Refusal;
pub use runtime::Mesa;
pub use series::{DriverKind, Series};
pub use session::Stop;
