//! The built-in compiler, from the typed IR to machine code for Adreno's ir3 and the Mali-400 PP,
//! and a driver that runs a test's script on that code with no GL.
//!
//! # The model
//!
//! ```text
//! Program --> middle (SSA) --+--> ir3 --+--> machine code and its state --> driver --> emulator
//!                            `--> pp ---'
//! ```
//!
//! [`middle`] turns a shader into optimised SSA for either back end. Each back end selects,
//! schedules and allocates, and checks its own work after every pass, so that a slip is an error
//! with the name of its pass. `docs/compiler.md` lists the passes.
//!
//! The compiler has its own idea of each GPU's timing, and never calls the hazard checker. So the
//! two can test each other. That they agree says nothing of the hardware: only Mesa's code does.

mod backend;
mod compile;
pub mod driver;
mod error;
pub mod ir3;
mod link;
pub mod middle;
mod options;
pub mod plant;
pub mod pp;
mod trace;

pub use backend::BuiltinBackend;
pub use compile::{Compiled, compile, compile_traced, passes};
pub use error::Error;
pub use options::{Options, Switch};
pub use trace::Trace;
