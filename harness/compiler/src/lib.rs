//! The built-in compiler, from the typed IR to machine code for Adreno's ir3 and the Mali-400 PP, and a driver that
//! runs a test's script on that code with no GL.
//!
//! [`middle`] turns a shader into optimised SSA for either back end. `docs/compiler.md` lists the passes.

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
