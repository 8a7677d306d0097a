//! Command streams and the registers that they write.
//!
//! A stream is a run of packets. Some write registers, some call other streams, and some name
//! groups of state that take effect at the next draw. The walker carries out all of those, and
//! hands every other packet to the device, which then finds the registers as the GPU would. Nothing
//! here knows what a register's fields mean.

pub mod packet;
pub mod reg;
mod registers;
mod walker;

pub use packet::Packet;
pub use registers::{Bits, Registers, join};
pub use walker::{Source, Walker};
