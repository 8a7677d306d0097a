//! The shader core of Adreno a3xx to a8xx, whose instruction set Mesa calls ir3.
//!
//! # The model
//!
//! A wave of lanes issues one instruction in each slot, in order, and nothing makes it wait for a
//! result. The compiler must leave enough slots after an ALU instruction, and put `(ss)` or `(sy)`
//! on the first user of any other result.
//!
//! A [`Shader`] is a list of [`Instruction`]s for one [`Profile`], with what the code does not say
//! about itself. The rooms around it each have one job:
//!
//! | Room | Job |
//! |---|---|
//! | `encoding`, `text` | Translate to and from machine words and assembly, by the tables in `isa/ir3`. |
//! | `semantics` | Says what each instruction computes, and where control can go. |
//! | `check` | Finds hazards on every path, with no inputs. |
//! | `exec` | Runs the meanings on lanes, tracks results in flight, and counts cycles. |
//!
//! `check` and `exec` each have their own account of timing, so that a mistake in one shows against
//! the other.

mod check;
mod counters;
mod directives;
mod encoding;
pub mod exec;

mod instruction;

mod opcode;
mod operand;
mod profile;
#[cfg(test)]
mod round_trip_tests;
pub mod semantics;
mod shader;
mod text;

pub use check::Waste;
pub use counters::Counters;
pub use directives::{Buffer, Constants, Directives, Grants, Prefetch, Variable};
pub use encoding::EncodeError;
pub use instruction::{Condition, Flags, Indexing, Instruction, Rounding, Type};
pub use opcode::{AtomicOp, AtomicSpace, Opcode};
pub use operand::{FLOAT_TABLE, FloatConstant, Kind, Modifiers, Operand};
pub use profile::{Distances, Features, Latencies, Occupancy, Profile, Sourced};
pub use shader::Shader;
pub use text::{Assembler, Worded, looks_like_code, start_of_end, without_columns};
