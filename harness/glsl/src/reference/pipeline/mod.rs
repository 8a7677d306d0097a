//! Draws and dispatches: GL's fixed function around the shaders.
//!
//! A draw goes through `vertex`, `primitive`, `inputs`, the fragment shader and `output`. Positions
//! are ranges like any other float, so a primitive may certainly cover a pixel, certainly miss it,
//! or perhaps cover it. A fragment that is perhaps there leaves a pixel that allows both the old
//! and the new colour.
//!
//! A dispatch runs each work group as one wave, so its barriers hold by themselves.

mod dispatch;
mod draw;
mod inputs;
mod output;
mod primitive;
mod vertex;

pub(super) use self::dispatch::dispatch;
pub(super) use self::draw::draw;
pub(super) use self::output::Target;
pub(super) use self::vertex::Shaded;
