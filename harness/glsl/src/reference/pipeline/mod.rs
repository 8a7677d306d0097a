//! Draws and dispatches: GL's fixed function around the shaders.
//!
//! `stages` takes a draw through the vertex shader, and through `patch`, `tessellator` and
//! `geometry` if the program has those shaders. Their shapes go through `primitive`, `inputs`, the
//! fragment shader and `output`. Positions are ranges like any other float, so a primitive may
//! certainly cover a pixel, certainly miss it, or perhaps cover it. A fragment that is perhaps
//! there leaves a pixel that allows both the old and the new colour. GL does not say which
//! triangles a patch becomes, so all that it may become are drawn, into an `overlay`.
//!
//! A dispatch runs each work group as one wave, and a control shader each patch, so their barriers
//! hold by themselves.

mod batch;
mod dispatch;
mod draw;
mod geometry;
mod inputs;
mod links;
mod output;
mod overlay;
mod patch;
mod primitive;
mod stages;
mod tessellator;
mod vertex;

pub(super) use self::dispatch::dispatch;
pub(super) use self::draw::draw;
pub(super) use self::output::Target;
pub use self::output::Visit;
pub(super) use self::stages::{Plans, Stages};
