//! Running a draw, a dispatch or a blit.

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
