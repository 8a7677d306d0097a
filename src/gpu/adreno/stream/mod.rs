//! Command streams and the registers that they write.

pub mod packet;
pub mod reg;
mod registers;
mod walker;

pub use packet::Packet;
pub use registers::{Bits, Registers, join};
pub use walker::{Source, Walker};
