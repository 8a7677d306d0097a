//! Reads `.shader_test` files and GLSL, and says what their results may be.
//!
//! # The model
//!
//! ```text
//! text --> ShaderTest --+--> Program --+--> reference --> a Range for each word
//!                       `--> Script ---'
//! ```
//!
//! - A [`ShaderTest`] is a file cut into its sections. Bare GLSL is wrapped into one.
//! - A [`Program`] is its shaders, linked and lowered to the typed [`ir`], with every call inlined.
//! - A [`Script`] is its `[test]` section as typed commands.
//! - The [`reference`](mod@reference) runs a script on a program. It gives each word of the result
//!   the range of values that GLSL allows, and knows nothing of any compiler.
//!
//! # What it does not promise
//!
//! Every valid program gets its meaning, or is refused by name as unsupported. An invalid program
//! may be accepted. The built-in compiler starts from the same [`Program`], so only real Mesa can
//! expose a mistake of the front end.

mod error;
mod front;
pub mod ir;
mod optional;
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
