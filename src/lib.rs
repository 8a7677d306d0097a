//! A hazard checker and cycle-aware emulator for Adreno ir3 and Mali-400 PP shader cores.

mod chip;
mod error;
mod finding;
mod listing;
mod run;
mod shader;
mod simd;
mod stage;

// The modules below serve the other crates of this workspace, which pin this crate's exact
// version. They are no part of the stable API.
#[doc(hidden)]
pub mod coverage;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod ir3;
#[doc(hidden)]
pub mod log;
#[doc(hidden)]
pub mod pasted;
#[doc(hidden)]
pub mod pp;
#[doc(hidden)]
pub mod rule;
#[doc(hidden)]
pub mod timing;

#[doc(hidden)]
pub use chip::Family;
pub use chip::Gpu;
pub use error::{Fault, InputError, Place, Unsupported};
pub use finding::{Finding, Occurrence, Severity};
pub use listing::Listing;
pub use run::{Output, Run, RunOptions, Value};
pub use shader::Shader;
pub use stage::Stage;
