//! Draws and dispatches: GL's fixed function around the shaders.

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
