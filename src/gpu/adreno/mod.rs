//! An Adreno 6xx, 7xx or 8xx around its shader core.
//!
//! Work flows through three layers:
//!
//! | Module | Job |
//! |---|---|
//! | `stream` | Walks command streams, and keeps the registers that they write. |
//! | `decode` | Turns registers and descriptors into the plain structs of [`state`]. |
//! | `pipeline` | Runs a draw, dispatch or blit from those structs. |
//!
//! Work completes in order, one packet at a time, so caches and the flushes and waits that manage
//! them have no effect: a driver that forgets one is not caught. Rendering goes to system memory,
//! and a tiled surface is kept row after row like any other, which cannot show while only the GPU
//! touches it. Anything else is refused by name.

pub mod capture;
mod decode;
mod device;
mod pipeline;
mod probe;
mod processor;
mod scan;
mod shaders;
pub mod state;
mod stream;
#[cfg(test)]
mod tests;

pub use device::Device;
pub use stream::Source;
