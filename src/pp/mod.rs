//! The Mali-400 PP, the fragment processor of the Utgard family.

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
