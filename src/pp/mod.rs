//! The Mali-400 PP, the fragment processor of the Utgard family.
//!
//! # The model
//!
//! An [`Instruction`] is one trip of a thread down a fixed pipeline, with a slot for each unit:
//! varying, sampler, load, multipliers, adders, combiner, store and branch. A later unit can take
//! an earlier one's result from a pipeline register, which lasts for that instruction alone. The
//! hardware hides all latency, so there are no delays to count. What a compiler can get wrong is
//! which unit sees which value, and the lengths that chain the instructions together.
//!
//! The rooms are those of [`ir3`](crate::ir3): `encoding` and `text` translate, `semantics` says
//! what an instruction computes, `check` finds broken rules on every path, and `exec` runs the
//! meanings. All arithmetic is fp16.

mod check;
mod counters;
mod encoding;
pub mod exec;
mod instruction;
mod interface;

mod opcode;
mod operand;
pub mod semantics;
mod shader;
#[cfg(test)]
mod tests;
mod text;

pub use counters::Counters;
pub use encoding::{measure, program_length};
pub use instruction::{
    Alu, Branch, Condition, Instruction, Load, Lod, Modifier, Overrides, Projection, Sampler, Slot,
    Store, Target, Varying, VaryingSource, constant,
};
pub use interface::{
    Inputs, Interface, OutputBinding, QuadValues, RENDER_STATE_WORDS, TextureData,
};
pub use opcode::{Op, opcodes};
pub use operand::{Address, Dest, Mask, Register, Scalar, Source, Swizzle, Width};
pub use shader::Shader;
