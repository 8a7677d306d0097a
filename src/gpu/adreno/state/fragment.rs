//! The state of a draw from the fragment shader on.

use super::Program;
use crate::gpu::Port;
use crate::gpu::blend::Combine;
use crate::gpu::depth::{AlphaTest, DepthStencilTest};
use crate::ir3::exec::Component;
use crate::ir3::semantics::source::masked_components;
use crate::machine::texture::Level;

/// Where the value of a varying comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    /// The three vertices, at the weights that the shader gives.
    #[default]
    Smooth,
    /// The provoking vertex.
    Flat,
    /// The constant 0.0.
    Zero,
    /// The constant 1.0.
    One,
    /// The number of the primitive within its instance.
    PrimitiveId,
    /// The number of the view, in multiview.
    View(u32),
}

/// A coordinate within a point. `T` grows with window y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum SpriteCoordinate {
    S,
    T,
    OneMinusT,
}

/// How a fragment shader sees one location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Varying {
    /// Where its value comes from.
    pub interpolation: Interpolation,
    /// What replaces it on a point.
    pub sprite: Option<SpriteCoordinate>,
}

/// The registers that receive system values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentInputs {
    /// Pairs that receive the perspective-correct weights i and j at the pixel's centre.
    pub weights: Vec<u8>,
    /// Pairs that receive those weights with no such correction.
    pub linear_weights: Vec<u8>,
    /// The same two kinds, at a place that the primitive covers.
    pub centroid_weights: [Option<u8>; 2],
    /// The same two kinds, at the sample that is shaded.
    pub sample_weights: [Option<u8>; 2],
    /// A pair for window x and y, as integers in sixteenths of a pixel.
    pub coord_xy: Option<u8>,
    /// A pair for window z and 1/w.
    pub coord_zw: Option<u8>,
    /// For 1/w alone.
    pub inverse_w: Option<u8>,
    /// A half register: 0 for a front face, -1 for a back face.
    pub face: Option<u8>,
    /// A half register for the number of the sample.
    pub sample_id: Option<u8>,
    /// For the covered samples, of which a helper lane has none.
    pub sample_mask: Option<u8>,
}

/// One colour that a fragment shader writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColorOutput {
    /// Component k is in this register plus k.
    pub register: Component,
    /// The components that registers supply, red lowest.
    pub mask: u8,
    /// The components that `alias.rt` supplies.
    pub aliased: u8,
}

/// The registers that hold a fragment shader's results at `end`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentOutputs {
    /// The colour for each target.
    pub colors: Vec<Option<ColorOutput>>,
    /// Whether colour 1 is the second source for blending.
    pub dual_source: bool,
    /// The depth.
    pub depth: Option<u8>,
    /// The samples to keep.
    pub sample_mask: Option<u8>,
    /// The stencil reference.
    pub stencil_reference: Option<u8>,
}

impl FragmentOutputs {
    /// Every register that is read at `end`.
    pub fn registers(&self) -> Vec<Component> {
        let colors = self.colors.iter().flatten().flat_map(|color| {
            let supplied = (0..4).filter(|k| color.mask >> k & 1 == 1);
            supplied.map(|k| Component {
                number: color.register.number.saturating_add(k),
                ..color.register
            })
        });
        let others = [self.depth, self.sample_mask, self.stencil_reference];
        colors
            .chain(others.into_iter().flatten().map(Component::full))
            .collect()
    }

    /// What the first of those [registers](Self::registers) are for.
    pub fn ports(&self) -> impl Iterator<Item = Port> {
        let mut ports = Vec::new();
        for (target, color) in (0..).zip(&self.colors) {
            let channels = masked_components(color.map_or(0, |color| color.mask));
            ports.extend(channels.map(|channel| Port::Colour { target, channel }));
        }
        ports.into_iter().chain(self.depth.map(|_| Port::Depth))
    }
}

/// A colour target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorTarget {
    /// Which of the shader's colours it takes.
    pub index: usize,
    /// Its pixels.
    pub layers: Level,
    /// How a colour meets the stored one.
    pub combine: Combine,
    /// The components that change, red lowest.
    pub write_mask: u8,
}

/// The depth and stencil buffers, and their tests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthStencil {
    /// Depth is its first channel. Stencil is the second, if it has one.
    pub depth: Option<Level>,
    /// A separate buffer of one byte for each pixel.
    pub stencil: Option<Level>,
    /// The tests for front faces, points and lines.
    pub front: DepthStencilTest,
    /// The tests for back faces.
    pub back: DepthStencilTest,
    /// A fragment is dropped unless the stored depth lies within these.
    pub bounds: Option<[f32; 2]>,
    /// Whether the tests come before the shader.
    pub early: bool,
}

/// A fragment shader, and what it reads and writes.
#[derive(Clone, Debug)]
pub struct FragmentStage {
    /// The shader.
    pub program: Program,
    /// Whether the uncovered lanes of a quad run, as helpers.
    pub helpers: bool,
    /// Its system values.
    pub inputs: FragmentInputs,
    /// How it sees each location. Those past the end are smooth.
    pub varyings: Vec<Varying>,
    /// Its results.
    pub outputs: FragmentOutputs,
    /// The alpha test.
    pub alpha_test: Option<AlphaTest>,
    /// The depth and stencil tests.
    pub depth_stencil: Option<DepthStencil>,
    /// The colour targets.
    pub targets: Vec<ColorTarget>,
}
