//! The rasteriser: from vertices to 2x2 quads of pixels, and the weights that interpolate varyings.
//!
//! Every primitive becomes a convex region, bounded by half-planes of the window, and a few linear
//! functions of the window position. Triangles are set up in homogeneous coordinates, so no vertex
//! is ever cut away: a clip plane is one more half-plane, and the weights always refer to the
//! vertices that the shader wrote.
//!
//! Pixel centres lie at 0.5. Vertices snap to 1/256 pixel, and a centre on an edge belongs to the
//! primitive that lies at greater x, or else greater y. A line is the parallelogram that is its
//! width high (or wide, if it is steep), which differs from the diamond rule only at its ends.
//! There is no antialiasing and no stipple. None of this is claimed to match a GPU bit for bit.

mod assembly;
mod coverage;
mod plane;
mod setup;
#[cfg(test)]
mod tests;

pub use assembly::{Provoking, Shape, Topology};
pub use coverage::{Quad, Quads, Rect};
pub use setup::{Primitive, Vertex, Viewport};

/// The value of a varying at the weights `[i, j]`, from its values at a primitive's three vertices.
/// It is exact where the three agree, even on an infinity.
#[inline]
pub fn interpolate([first, second, third]: [f32; 3], [i, j]: [f32; 2]) -> f32 {
    if first == second && first == third {
        first
    } else {
        first + i * (second - first) + j * (third - first)
    }
}
