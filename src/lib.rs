//! A hazard checker and cycle-aware emulator for Adreno ir3 and Mali-400 PP shader cores.
//!
//! Everything starts from a [`Gpu`] and a [`Shader`].
//!
//! # Decode
//!
//! ```
//! use shadersim::Shader;
//!
//! let code = [0x204c_c004_0000_0007_u64, 0x0300_0000_0000_0000].map(u64::to_le_bytes).concat();
//! let shader = Shader::decode("a630".parse()?, &code)?;
//! assert_eq!(shader.listing().instructions().collect::<Vec<_>>(), ["mov.u32u32 r1.x, 7", "end"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Check
//!
//! ```
//! use shadersim::Shader;
//!
//! let shader = Shader::assemble("a630".parse()?, "rcp r0.x, r1.x\nadd.f r0.y, r0.x, r0.x\nend")?;
//! let finding = &shader.check()?[0];
//! assert_eq!((finding.rule, finding.fix.as_deref()), ("raw-ss", Some("needs (ss)")));
//! assert_eq!(shader.source_line(finding.instruction), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Execute
//!
//! ```
//! use shadersim::{RunOptions, Shader, Value};
//!
//! let doubling = "
//!     @localsize 3, 1, 1
//!     @buf 3
//!     @invocationid(r0.x)
//!     add.u r1.x, r0.x, r0.x
//!     (rpt5)nop
//!     stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0
//!     end";
//! let run = Shader::assemble("a750".parse()?, doubling)?.run(&RunOptions::default());
//! assert_eq!(run.outputs[0].values, [0, 2, 4].map(Value::Word));
//! assert!(run.findings.is_empty() && run.fault.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bound;
mod bound_data;
mod chip;
mod error;
mod finding;
mod labels;

mod listing;
mod run;
mod shader;

mod stage;

// The modules below serve the other crates of this workspace, which pin this crate's exact
// version. They are no part of the stable API.
#[doc(hidden)]
pub mod coverage;
#[doc(hidden)]
pub mod gpu;
#[doc(hidden)]
pub mod influence;
#[doc(hidden)]
pub mod ir3;

#[doc(hidden)]
pub mod machine;

#[doc(hidden)]
pub mod pp;
#[doc(hidden)]
pub mod rule;
#[doc(hidden)]
pub mod storage;
#[doc(hidden)]
pub mod timing;
#[doc(hidden)]
pub mod trace;

#[doc(hidden)]
pub use bound::BoundShader;
#[doc(hidden)]
pub use chip::Family;
pub use chip::Gpu;
pub use error::{InputError, Place};
pub use finding::{Finding, Occurrence, Severity};
pub use listing::Listing;
pub use machine::{Fault, Unsupported};
pub use run::{Output, Run, RunOptions, Value};
pub use shader::Shader;
pub use stage::Stage;
