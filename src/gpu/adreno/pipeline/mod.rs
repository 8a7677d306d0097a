//! Running a draw, a dispatch or a blit.
//!
//! The pipeline takes the plain structs of [`super::state`] and never sees a register, so the
//! built-in compiler can drive it with no command stream. A draw shades its vertices in waves,
//! assembles and culls primitives, and packs each primitive's quads into fragment waves. `host`
//! answers what a wave asks of the rest of the GPU: varyings, textures and buffers.

mod blit;
mod depth;
mod draw;
mod fragment;
mod host;
mod inputs;
mod output;
mod sampling;
mod varyings;
mod vertex;

pub use blit::{Blit, BlitSource, Stretch};
pub use draw::draw;
pub use host::{Bus, StageHost};
