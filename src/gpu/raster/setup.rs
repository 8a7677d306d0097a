//! Primitive set-up: the boundaries and the interpolation planes of a point, line or triangle.

use std::array;

use smallvec::{SmallVec, smallvec};

use super::Rect;
use super::plane::Plane;

const SUBPIXELS: f64 = 256.0;
/// Within this many pixels of the origin, snapped edge functions are exact in `f64`.
const GUARD_BAND: f64 = 65536.0;
/// A line is cut where w falls to this share of its larger end's, short of dividing by zero.
const NEAREST_W: f64 = 1e-9;

/// The map from normalised device coordinates to the window: `offset + scale * coordinate`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Viewport {
    pub scale: [f32; 3],
    pub offset: [f32; 3],
}

/// A vertex as the rasteriser needs it.
#[derive(Clone, Debug)]
pub struct Vertex {
    /// Window x, y and z, each times w; then w.
    position: [f64; 4],
    /// A primitive is cut away where any of these is negative. All its vertices must have as many.
    pub clip_distances: SmallVec<[f64; 4]>,
}

impl Vertex {
    /// From clip coordinates.
    pub fn from_clip(position: [f32; 4], viewport: &Viewport) -> Self {
        let [x, y, z, w] = position.map(f64::from);
        let map = |axis: usize, value| {
            f64::from(viewport.scale[axis]) * value + f64::from(viewport.offset[axis]) * w
        };
        Self {
            position: [map(0, x), map(1, y), map(2, z), w],
            clip_distances: SmallVec::new(),
        }
    }

    /// From window x, y and z, and 1/w.
    pub fn from_window(position: [f32; 4]) -> Self {
        let [x, y, z, inverse_w] = position.map(f64::from);
        let w = inverse_w.recip();
        Self {
            position: [x * w, y * w, z * w, w],
            clip_distances: SmallVec::new(),
        }
    }

    /// This vertex, moved to the window y of another.
    pub fn level_with(&self, other: &Vertex) -> Self {
        let mut moved = self.clone();
        moved.position[1] = other.position[1] / other.w() * self.w();
        moved
    }

    fn w(&self) -> f64 {
        self.position[3]
    }

    fn snapped(&self) -> [f64; 2] {
        [0, 1]
            .map(|axis| (self.position[axis] / self.w() * SUBPIXELS).round_ties_even() / SUBPIXELS)
    }

    fn depth(&self) -> f64 {
        self.position[2] / self.w()
    }

    fn is_in_guard_band(&self) -> bool {
        self.w() > 0.0
            && self
                .snapped()
                .iter()
                .all(|coordinate| coordinate.abs() <= GUARD_BAND)
    }

    fn towards(&self, other: &Vertex, share: f64) -> Vertex {
        let position =
            array::from_fn(|i| self.position[i] + share * (other.position[i] - self.position[i]));
        Vertex {
            position,
            clip_distances: SmallVec::new(),
        }
    }
}

/// A point, line or triangle that is ready to be rasterised.
#[derive(Clone, Debug)]
pub struct Primitive {
    pub(super) boundaries: SmallVec<[Plane; 4]>,
    pub(super) bounds: Rect,
    /// The weights of the second and third vertex, divided by w.
    weights_over_w: [Plane; 2],
    inverse_w: Plane,
    linear_weights: [Plane; 2],
    depth: Plane,
    point_coordinates: [Plane; 2],
    positive_area: Option<bool>,
}

impl Primitive {
    /// A triangle; `None` if it has no area or is not finite.
    pub fn triangle(vertices: [&Vertex; 3]) -> Option<Self> {
        if vertices.iter().all(|vertex| vertex.w() <= 0.0) {
            return None;
        }
        let exact = vertices.iter().all(|vertex| vertex.is_in_guard_band());
        let corners = vertices.map(|vertex| match (exact, vertex.snapped()) {
            (true, [x, y]) => [x, y, 1.0],
            (false, _) => [vertex.position[0], vertex.position[1], vertex.w()],
        });
        let edges: [Plane; 3] =
            array::from_fn(|i| Plane::through(corners[(i + 1) % 3], corners[(i + 2) % 3]));
        let [x, y, w] = corners[0];
        let area = edges[0].dx * x + edges[0].dy * y + edges[0].origin * w;
        // Each vertex's weight divided by w, which is what varies linearly across the window.
        let shares: [Plane; 3] = array::from_fn(|i| {
            edges[i] * (area * if exact { vertices[i].w() } else { 1.0 }).recip()
        });
        let over_w = |values: [f64; 3]| {
            shares[0] * values[0] + shares[1] * values[1] + shares[2] * values[2]
        };

        let mut boundaries: SmallVec<_> = edges.iter().map(|&edge| edge * area.signum()).collect();
        for index in 0..vertices[0].clip_distances.len() {
            let distances = vertices.map(|vertex| vertex.clip_distances[index]);
            if distances.iter().any(|&distance| distance < 0.0) {
                boundaries.push(over_w(distances));
            }
        }
        let linear_weights = [1, 2].map(|i| shares[i] * vertices[i].w());
        let [z0, z1, z2] = vertices.map(Vertex::depth);
        let depth = if exact {
            Plane::constant(z0) + linear_weights[0] * (z1 - z0) + linear_weights[1] * (z2 - z0)
        } else {
            over_w(vertices.map(|vertex| vertex.position[2]))
        };
        let everywhere = Rect {
            x: 0..u32::MAX,
            y: 0..u32::MAX,
        };
        Self {
            boundaries,
            bounds: if exact {
                bounds_of(&vertices.map(Vertex::snapped), 0.0)
            } else {
                everywhere
            },
            weights_over_w: [shares[1], shares[2]],
            inverse_w: over_w([1.0; 3]),
            linear_weights,
            depth,
            point_coordinates: Default::default(),
            positive_area: Some(area > 0.0),
        }
        .if_finite()
    }

    /// The upright rectangle around three corners, interpolated as their triangle is.
    pub fn rectangle(vertices: [&Vertex; 3]) -> Option<Self> {
        let [low, high] = extent(&vertices.map(Vertex::snapped));
        let boundaries = [
            between(Plane::X, low[0], high[0]),
            between(Plane::Y, low[1], high[1]),
        ]
        .concat()
        .into();
        Some(Self {
            boundaries,
            positive_area: None,
            ..Self::triangle(vertices)?
        })
    }

    /// A line of some width in pixels; `None` if nothing is left of it.
    pub fn line([start, end]: [&Vertex; 2], width: f32) -> Option<Self> {
        let kept = kept_part_of_line(start, end)?;
        let ends = kept.map(|share| start.towards(end, share));
        let [from, to] = ends.each_ref().map(Vertex::snapped);
        let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let [along, across] =
            [major, 1 - major].map(|axis| [Plane::X, Plane::Y][axis] - Plane::constant(from[axis]));
        let run = to[major] - from[major];
        let rise = to[1 - major] - from[1 - major];

        let half_width = f64::from(width) / 2.0;
        // Scaled by the run, to keep the sides exact.
        let sideways = (across * run - along * rise) * run.signum();
        let sides = between(sideways, -half_width * run.abs(), half_width * run.abs());
        let boundaries = [between(along, run.min(0.0), run.max(0.0)), sides]
            .concat()
            .into();

        let lerp =
            |[first, last]: [f64; 2]| Plane::constant(first) + along * ((last - first) / run);
        let weight_over_w = lerp([0, 1].map(|i| kept[i] / ends[i].w()));
        Self {
            boundaries,
            bounds: bounds_of(&[from, to], half_width),
            weights_over_w: [weight_over_w, Plane::default()],
            inverse_w: lerp(ends.each_ref().map(|end| end.w().recip())),
            linear_weights: [weight_over_w * end.w(), Plane::default()],
            depth: lerp(ends.each_ref().map(Vertex::depth)),
            point_coordinates: Default::default(),
            positive_area: None,
        }
        .if_finite()
    }

    /// A square point whose side is `size` pixels; `None` if its vertex is clipped.
    pub fn point(vertex: &Vertex, size: f32) -> Option<Self> {
        if vertex.w() <= 0.0 || vertex.clip_distances.iter().any(|&distance| distance < 0.0) {
            return None;
        }
        let center = vertex.snapped();
        let radius = f64::from(size) / 2.0;
        let [x, y] = [0, 1].map(|axis| [Plane::X, Plane::Y][axis] - Plane::constant(center[axis]));
        let [left, right] = between(x, -radius, radius);
        let [top, bottom] = between(y, -radius, radius);
        Self {
            boundaries: smallvec![left, right, top, bottom],
            bounds: bounds_of(&[center], radius),
            weights_over_w: Default::default(),
            inverse_w: Plane::constant(vertex.w().recip()),
            linear_weights: Default::default(),
            depth: Plane::constant(vertex.depth()),
            point_coordinates: [left, top].map(|edge| edge * f64::from(size).recip()),
            positive_area: None,
        }
        .if_finite()
    }

    fn if_finite(self) -> Option<Self> {
        let planes = self
            .boundaries
            .iter()
            .chain(&self.weights_over_w)
            .chain([&self.inverse_w]);
        let finite = planes.copied().all(Plane::is_finite);
        finite.then_some(self)
    }

    /// For a triangle, whether its signed area in window x and y is positive, as that of
    /// (0, 0), (1, 0), (0, 1) is. Other primitives have no facing.
    pub fn has_positive_area(&self) -> Option<bool> {
        self.positive_area
    }

    /// The larger of the changes in depth from one pixel to the next in x and in y.
    pub fn depth_slope(&self) -> f64 {
        self.depth.dx.abs().max(self.depth.dy.abs())
    }

    /// Adds a polygon offset to the depth.
    pub fn offset_depth(&mut self, offset: f64) {
        self.depth.origin += offset;
    }

    /// The perspective-correct weights of the second and the third vertex at a window position.
    #[inline(always)]
    pub fn weights(&self, position: [f64; 2]) -> [f32; 2] {
        let w = self.inverse_w.at(position).recip();
        [
            (self.weights_over_w[0].at(position) * w) as f32,
            (self.weights_over_w[1].at(position) * w) as f32,
        ]
    }

    /// The same weights with no correction for perspective.
    #[inline(always)]
    pub fn linear_weights(&self, position: [f64; 2]) -> [f32; 2] {
        [
            self.linear_weights[0].at(position) as f32,
            self.linear_weights[1].at(position) as f32,
        ]
    }

    /// Window z at a window position.
    #[inline(always)]
    pub fn depth(&self, position: [f64; 2]) -> f32 {
        self.depth.at(position) as f32
    }

    /// 1/w at a window position.
    #[inline(always)]
    pub fn inverse_w(&self, position: [f64; 2]) -> f32 {
        self.inverse_w.at(position) as f32
    }

    /// The place within a point, from 0 to 1 as window x and y grow. Zero for other primitives.
    #[inline]
    pub fn point_coordinates(&self, position: [f64; 2]) -> [f32; 2] {
        self.point_coordinates
            .map(|coordinate| coordinate.at(position) as f32)
    }
}

/// The two boundaries that keep a function between two values.
fn between(plane: Plane, low: f64, high: f64) -> [Plane; 2] {
    [plane - Plane::constant(low), Plane::constant(high) - plane]
}

/// The least and the greatest x and y.
fn extent(points: &[[f64; 2]]) -> [[f64; 2]; 2] {
    [f64::min, f64::max]
        .map(|pick| [0, 1].map(|axis| points.iter().map(|point| point[axis]).fold(f64::NAN, pick)))
}

fn bounds_of(points: &[[f64; 2]], margin: f64) -> Rect {
    let [low, high] = extent(points);
    let [x, y] = [0, 1]
        .map(|axis| (low[axis] - margin) as u32..((high[axis] + margin) as u32).saturating_add(1));
    Rect { x, y }
}

/// Where clipping starts and ends a line, as shares of the way from `start` to `end`.
fn kept_part_of_line(start: &Vertex, end: &Vertex) -> Option<[f64; 2]> {
    let nearest = start.w().abs().max(end.w().abs()) * NEAREST_W;
    let distances = start
        .clip_distances
        .iter()
        .copied()
        .zip(end.clip_distances.iter().copied());
    let mut first = 0f64;
    let mut last = 1f64;
    for (from, to) in distances.chain([(start.w() - nearest, end.w() - nearest)]) {
        match (from < 0.0, to < 0.0) {
            (true, true) => return None,
            (true, false) => first = first.max(from / (from - to)),
            (false, true) => last = last.min(from / (from - to)),
            (false, false) => {}
        }
    }
    (first < last).then_some([first, last])
}
