//! The `.shader_test` and GLSL front end, the typed IR and the reference interpreter.

mod error;
pub mod shader_test;

pub use error::{Error, ErrorKind, Location};
pub use shader_test::{ShaderTest, Stage};
