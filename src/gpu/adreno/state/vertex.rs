//! The state of a draw up to the rasteriser.

use super::Program;
use crate::gpu::raster::{Provoking, Rect, Topology, Viewport};
use crate::machine::Buffer;
use crate::machine::format::Format;

/// Which vertices a draw names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vertices {
    /// How they form primitives.
    pub topology: Topology,
    /// The index of each vertex, before `base_vertex` is added.
    pub indices: Vec<u32>,
    /// An index that ends one strip and starts the next.
    pub restart_index: Option<u32>,
    /// Added to every index.
    pub base_vertex: u32,
    /// How often the vertices are drawn.
    pub instances: u32,
    /// The first element of instanced attributes.
    pub base_instance: u32,
}

impl Vertices {
    /// One instance of the vertices `0..count`.
    pub fn counted(topology: Topology, count: u32) -> Self {
        let indices = (0..count).collect();
        Self {
            topology,
            indices,
            restart_index: None,
            base_vertex: 0,
            instances: 1,
            base_instance: 0,
        }
    }
}

/// One input of a vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// The vertex buffer. An element that does not lie within it is all zero bits.
    pub buffer: Buffer,
    /// Bytes from the start of the buffer to the first element.
    pub offset: u32,
    /// Bytes from one element to the next.
    pub stride: u32,
    /// How many instances share an element; `None` if each vertex has its own.
    pub divisor: Option<u32>,
    /// The format of an element.
    pub format: Format,
    /// Whether integers are converted to floats.
    pub as_float: bool,
    /// Component k goes to this register plus k.
    pub register: u8,
    /// Bit k is set if component k is written.
    pub mask: u8,
}

/// One scalar output of a vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// The full register that holds it at `end`.
    pub register: u8,
    /// Where later stages find it.
    pub location: u8,
}

/// A vertex shader, and what it reads and writes.
#[derive(Clone, Debug)]
pub struct VertexStage {
    /// The shader.
    pub program: Program,
    /// Its inputs from vertex buffers.
    pub attributes: Vec<Attribute>,
    /// The register that receives the vertex's index, with the base vertex added.
    pub vertex_id: Option<u8>,
    /// The register that receives the number of the instance.
    pub instance_id: Option<u8>,
    /// What `instance_id` counts from.
    pub first_instance_id: u32,
    /// The register that receives `view`.
    pub view_id: Option<u8>,
    /// Which of the views of multiview is drawn.
    pub view: u32,
    /// Its outputs, if it is the last stage. A location with no link is poison.
    pub links: Vec<Link>,
}

/// One value that transform feedback stores for each vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture {
    /// The output.
    pub location: u8,
    /// Its place in the vertex's record, in bytes.
    pub offset: u32,
}

/// A buffer of transform feedback.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamBuffer {
    /// Which of the four it is.
    pub index: u32,
    /// The stream whose primitives it stores.
    pub stream: usize,
    /// All of its bytes.
    pub buffer: Buffer,
    /// Where the next record goes. A draw advances it.
    pub offset: u32,
    /// Bytes in a record.
    pub stride: u32,
    /// What a record holds.
    pub captures: Vec<Capture>,
}

/// One viewport, and what goes with it.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The map to window coordinates.
    pub viewport: Viewport,
    /// The pixels that may be drawn. They must lie within every target.
    pub scissor: Rect,
    /// The least and greatest depth, if depth is clamped.
    pub depth_clamp: Option<[f32; 2]>,
}

/// What is drawn of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PolygonMode {
    Fill,
    Edges,
    Corners,
}

/// What is added to the depth of a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PolygonOffset {
    /// The factor of its depth slope.
    pub scale: f32,
    /// A constant, in units of depth.
    pub constant: f32,
    /// The offset goes no further from zero than this, unless this is zero.
    pub limit: f32,
}

/// The most samples in a pixel.
pub const MAX_SAMPLES: usize = 4;

/// The samples of each pixel.
#[derive(Clone, Debug, PartialEq)]
pub struct Multisample {
    /// Where each lies in its pixel, from 0 to 1. There are 1 to [`MAX_SAMPLES`].
    pub positions: Vec<[f64; 2]>,
    /// Bit n is set if sample n may be drawn.
    pub mask: u32,
    /// Whether the fragment shader runs once for each sample, rather than for each pixel.
    pub shades_each: bool,
    /// Whether the alpha of colour 0 gives the share of the samples that is kept.
    pub alpha_to_coverage: bool,
    /// Whether alpha is then replaced by 1.
    pub alpha_to_one: bool,
}

impl Default for Multisample {
    /// One sample, at the centre.
    fn default() -> Self {
        Self {
            positions: vec![[0.5; 2]],
            mask: 1,
            shades_each: false,
            alpha_to_coverage: false,
            alpha_to_one: false,
        }
    }
}

/// How vertices become pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    /// The stream whose primitives are drawn.
    pub stream: usize,
    /// The first of the four locations of the position.
    pub position: u8,
    /// At least one view. Unless `view_index` is set, only the first is used.
    pub views: Vec<View>,
    /// The location that selects a view.
    pub view_index: Option<u8>,
    /// The location that selects a layer of the targets.
    pub layer_index: Option<u8>,
    /// The layer that is drawn to if none is selected, or that the selected one is counted from.
    pub first_layer: u32,
    /// The highest layer of the targets.
    pub last_layer: u32,
    /// The near plane is at z = this x w: -1 or 0. `None` turns it off.
    pub near_plane: Option<f32>,
    /// Whether there is a far plane.
    pub far_plane: bool,
    /// The locations of clip distances.
    pub clip_distances: Vec<u8>,
    /// The locations of cull distances.
    pub cull_distances: Vec<u8>,
    /// Which vertex flat varyings come from.
    pub provoking: Provoking,
    /// Whether a triangle of positive area in window coordinates faces front.
    pub positive_is_front: bool,
    /// Whether front faces are dropped.
    pub cull_front: bool,
    /// Whether back faces are dropped.
    pub cull_back: bool,
    /// What is drawn of a triangle.
    pub polygon_mode: PolygonMode,
    /// What is added to its depth.
    pub polygon_offset: Option<PolygonOffset>,
    /// Whether a line stands for the upright rectangle between its ends. Drivers clear with those.
    pub lines_are_diagonals: bool,
    /// Whether positions skip the division and the viewport.
    pub in_window_coordinates: bool,
    /// In pixels.
    pub line_width: f32,
    /// The location of the point size.
    pub point_size: Option<u8>,
    /// The least and greatest point size. With no location, a point has the least.
    pub point_size_range: [f32; 2],
    /// The samples of each pixel.
    pub multisample: Multisample,
}

impl Raster {
    /// Whether a location holds the position, or something else that decides where a primitive
    /// lands.
    pub fn reads(&self, location: u8) -> bool {
        location.wrapping_sub(self.position) < 4
            || [self.view_index, self.layer_index, self.point_size].contains(&Some(location))
            || self
                .clip_distances
                .iter()
                .chain(&self.cull_distances)
                .any(|&distance| distance == location)
    }

    /// OpenGL's initial state, for a whole target whose first row is at y = -1.
    pub fn covering(width: u32, height: u32, position: u8) -> Self {
        let half = [width as f32 / 2.0, height as f32 / 2.0, 0.5];
        let scissor = Rect {
            x: 0..width,
            y: 0..height,
        };
        Self {
            stream: 0,
            position,
            views: vec![View {
                viewport: Viewport {
                    scale: half,
                    offset: half,
                },
                scissor,
                depth_clamp: None,
            }],
            view_index: None,
            layer_index: None,
            first_layer: 0,
            last_layer: 0,
            near_plane: Some(-1.0),
            far_plane: true,
            clip_distances: Vec::new(),
            cull_distances: Vec::new(),
            provoking: Provoking::Last,
            positive_is_front: true,
            cull_front: false,
            cull_back: false,
            polygon_mode: PolygonMode::Fill,
            polygon_offset: None,
            lines_are_diagonals: false,
            in_window_coordinates: false,
            line_width: 1.0,
            point_size: None,
            point_size_range: [1.0; 2],
            multisample: Multisample::default(),
        }
    }
}
