//! The shader core of Adreno a3xx to a7xx, whose instruction set Mesa calls ir3.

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
