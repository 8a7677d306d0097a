//! The built-in compiler: from the typed IR to machine code, for Adreno's ir3 and the Mali-400 PP.
//!
//! [`middle`] turns a shader into optimised SSA for either back end. `docs/compiler.md` lists the passes.

mod error;
pub mod middle;
mod options;
pub mod plant;
pub mod pp;
mod trace;

pub use error::Error;
pub use options::{Options, Switch};
pub use trace::Trace;
