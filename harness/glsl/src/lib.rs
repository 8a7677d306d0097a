//! The `.shader_test` and GLSL front end, the typed IR and the reference interpreter.

mod error;
mod front;
pub mod ir;
pub mod outline;
mod partner;
pub mod probe;
pub mod program;
pub mod reference;
mod requirement;
pub mod script;
pub mod shader_test;
mod spacing;
mod stages;

pub use error::{Error, ErrorKind, Location};
pub use program::Program;
pub use script::Script;
pub use shader_test::{ShaderTest, Stage};
