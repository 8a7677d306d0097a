//! The fixed-function tessellator, as OpenGL defines it.
//!
//! A patch is an inside, which only its inner levels decide, and a band that joins this to each
//! outer edge. Coordinates are whole 65536ths, so that `1 - u` and `1 - u - v` are exact, and two
//! patches that share an edge agree on it. Where GL leaves a choice, such as the order of the
//! primitives, nothing says that a chip makes the same one.

mod spacing;
#[cfg(test)]
mod tests;

pub use spacing::Spacing;

use super::raster::Shape;

/// The coordinate 1.
pub const ONE: u32 = 1 << 16;

/// The abstract patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Domain {
    Isolines,
    Triangles,
    Quads,
}

impl Domain {
    /// How many outer and inner levels it has.
    pub fn levels(self) -> [usize; 2] {
        match self {
            Self::Isolines => [2, 0],
            Self::Triangles => [3, 1],
            Self::Quads => [4, 2],
        }
    }
}

/// The fixed state of a tessellator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Tessellator {
    pub domain: Domain,
    pub spacing: Spacing,
    /// Whether each vertex is a primitive of its own.
    pub makes_points: bool,
    /// Whether triangles turn clockwise, with u to the right and v upwards.
    pub is_clockwise: bool,
}

/// One tessellated patch.
#[derive(Debug, Default)]
pub struct Mesh {
    /// The u and v of each vertex.
    pub points: Vec<[u32; 2]>,
    /// Its primitives, as places in `points`.
    pub shapes: Vec<Shape>,
}

/// Whether an outer level discards its patch.
pub fn discards(level: f32) -> bool {
    level <= 0.0 || level.is_nan()
}

impl Tessellator {
    /// Tessellates a patch, given its outer levels and then its inner ones. Missing ones are 0.
    pub fn run(&self, given: &[f32]) -> Mesh {
        let levels: [f32; 6] = std::array::from_fn(|n| given.get(n).copied().unwrap_or(0.0));
        let [outer, inner] = self.domain.levels();
        let mut mesh = Mesh::default();
        if levels[..outer].iter().copied().any(discards) {
            return mesh;
        }
        let spacing = self.spacing;
        let is_whole = levels[..outer + inner]
            .iter()
            .all(|&level| spacing.is_whole(level));
        let edge = |n: usize| spacing.divide(levels[n]);
        let inside = |n: usize| spacing.divide_inner(levels[outer + n]);
        match self.domain {
            Domain::Isolines => mesh.add_lines(&Spacing::Equal.divide(levels[0]), &edge(1)),
            Domain::Triangles if is_whole => mesh.add_fan(&[[ONE, 0], [0, ONE], [0, 0]]),
            Domain::Quads if is_whole => mesh.add_fan(&[[0, 0], [ONE, 0], [ONE, ONE], [0, ONE]]),
            // The edges are taken anticlockwise.
            Domain::Triangles => mesh.add_triangle(&[2, 0, 1].map(edge), &inside(0)),
            Domain::Quads => mesh.add_quad(&[1, 2, 3, 0].map(edge), &inside(0), &inside(1)),
        }

        if self.makes_points {
            mesh.shapes = (0..mesh.points.len()).map(Shape::Point).collect();
        }
        for shape in &mut mesh.shapes {
            if let (Shape::Triangle(corners), true) = (shape, self.is_clockwise) {
                corners.swap(1, 2);
            }
        }
        mesh
    }
}

/// The vertices around a ring: for each side, those from one corner to the next.
type Ring = Vec<Vec<usize>>;

/// Triangles are added anticlockwise.
impl Mesh {
    fn add_point(&mut self, point: [u32; 2]) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    fn add_lines(&mut self, rows: &[u32], columns: &[u32]) {
        // There is no line at v = 1.
        for &v in &rows[..rows.len() - 1] {
            self.add_point([0, v]);
            for &u in &columns[1..] {
                let end = self.add_point([u, v]);
                self.shapes.push(Shape::Line([end - 1, end]));
            }
        }
    }

    fn add_fan(&mut self, corners: &[[u32; 2]]) {
        self.points.extend(corners);
        self.shapes
            .extend((2..corners.len()).map(|n| Shape::Triangle([0, n - 1, n])));
    }

    fn add_triangle(&mut self, edges: &[Vec<u32>; 3], inside: &[u32]) {
        let mut outer = self.add_ring(edges.each_ref().map(Vec::as_slice), |side, along| {
            on_triangle(side, along, 0)
        });
        let segments = inside.len() - 1;
        for depth in 1..=segments / 2 {
            // A ring's vertices lie straight inwards from those that `inside` puts on the edge.
            let steps = &inside[depth..=segments - depth];
            let third = (steps[0] + 1) / 3;
            let inner = match steps {
                [_] => vec![vec![self.add_point([ONE / 3; 2])]; 3],
                _ => self.add_ring([steps; 3], |side, along| {
                    let along = if along == steps[0] {
                        2 * third
                    } else {
                        along - third
                    };
                    on_triangle(side, along, 2 * third)
                }),
            };
            self.join(&outer, &inner);
            outer = inner;
        }
        if segments % 2 == 1 {
            self.shapes
                .push(Shape::Triangle([0, 1, 2].map(|side| outer[side][0])));
        }
    }

    fn add_quad(&mut self, edges: &[Vec<u32>; 4], columns: &[u32], rows: &[u32]) {
        let outer = self.add_ring(edges.each_ref().map(Vec::as_slice), |side, along| {
            [
                [along, 0],
                [ONE, along],
                [ONE - along, ONE],
                [0, ONE - along],
            ][side]
        });
        let [columns, rows] = [columns, rows].map(|all| &all[1..all.len() - 1]);
        let first = self.points.len();
        let at = |column: usize, row: usize| first + row * columns.len() + column;
        for (row, &v) in rows.iter().enumerate() {
            for (column, &u) in columns.iter().enumerate() {
                let corner = self.add_point([u, v]);
                if row > 0 && column > 0 {
                    let opposite = at(column - 1, row - 1);
                    let [below, left] = [opposite + 1, corner - 1];
                    // Each cell's diagonal points at the centre, which makes the patch symmetric.
                    let halves = if (2 * column <= columns.len()) == (2 * row <= rows.len()) {
                        [[opposite, below, corner], [opposite, corner, left]]
                    } else {
                        [[opposite, below, left], [below, corner, left]]
                    };
                    self.shapes.extend(halves.map(Shape::Triangle));
                }
            }
        }
        let right = columns.len() - 1;
        let top = rows.len() - 1;
        let inner = vec![
            (0..=right).map(|column| at(column, 0)).collect(),
            (0..=top).map(|row| at(right, row)).collect(),
            (0..=right).rev().map(|column| at(column, top)).collect(),
            (0..=top).rev().map(|row| at(0, row)).collect(),
        ];
        self.join(&outer, &inner);
    }

    /// `place` gives the point that lies so far along a side. A side ends where the next starts.
    fn add_ring<const N: usize>(
        &mut self,
        sides: [&[u32]; N],
        place: impl Fn(usize, u32) -> [u32; 2],
    ) -> Ring {
        let first = self.points.len();
        let mut ring = Ring::new();
        for (side, steps) in sides.into_iter().enumerate() {
            let steps = steps[..steps.len() - 1].iter();
            let mut vertices =
                Vec::from_iter(steps.map(|&along| self.add_point(place(side, along))));
            vertices.push(if side + 1 == N {
                first
            } else {
                self.points.len()
            });
            ring.push(vertices);
        }
        ring
    }

    /// Fills the band between two rings, side by side. Of the next segment on either ring, the one
    /// whose middle comes first is the base of the next triangle.
    fn join(&mut self, outer: &Ring, inner: &Ring) {
        for (outer, inner) in outer.iter().zip(inner) {
            let outer_segments = outer.len() - 1;
            let inner_segments = inner.len() - 1;
            let mut i = 0;
            let mut j = 0;
            while i < outer_segments || j < inner_segments {
                let is_outer_first =
                    (2 * i + 1) * (inner_segments + 2) <= (2 * j + 3) * outer_segments;
                if j == inner_segments || i < outer_segments && is_outer_first {
                    self.shapes
                        .push(Shape::Triangle([outer[i], outer[i + 1], inner[j]]));
                    i += 1;
                } else {
                    self.shapes
                        .push(Shape::Triangle([outer[i], inner[j + 1], inner[j]]));
                    j += 1;
                }
            }
        }
    }
}

/// The point with these weights for the end of a side and for the opposite corner.
fn on_triangle(side: usize, end: u32, opposite: u32) -> [u32; 2] {
    let start = ONE - end - opposite;
    [[start, end], [opposite, start], [end, opposite]][side]
}
