//! Primitive assembly: which vertices of a draw form each point, line or triangle.

use smallvec::{SmallVec, smallvec};

/// How a run of vertices forms primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Topology {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
}

/// Which vertex gives a flat varying its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Provoking {
    First,
    Last,
}

/// One primitive, as positions in its run of vertices. The provoking vertex comes first or last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Shape {
    Point(usize),
    Line([usize; 2]),
    Triangle([usize; 3]),
}

impl Shape {
    /// Its one, two or three vertices.
    pub fn vertices(&self) -> &[usize] {
        match self {
            Self::Point(only) => std::slice::from_ref(only),
            Self::Line(ends) => ends,
            Self::Triangle(corners) => corners,
        }
    }

    /// The three vertices that the primitive's weights refer to. A point or line repeats its last.
    pub fn corners(self) -> [usize; 3] {
        match self {
            Self::Point(only) => [only; 3],
            Self::Line([start, end]) => [start, end, end],
            Self::Triangle(corners) => corners,
        }
    }

    /// The same primitive, in a run that has `count` more vertices before it.
    #[must_use]
    pub fn moved_by(self, count: usize) -> Self {
        match self {
            Self::Point(only) => Self::Point(only + count),
            Self::Line(ends) => Self::Line(ends.map(|end| end + count)),
            Self::Triangle(corners) => Self::Triangle(corners.map(|corner| corner + count)),
        }
    }

    /// The vertex that gives flat varyings their value.
    pub fn provoking_vertex(self, provoking: Provoking) -> usize {
        self.corners()[if provoking == Provoking::First { 0 } else { 2 }]
    }
}

impl Topology {
    /// The primitives of a run of `count` vertices. Adjacent vertices and leftovers are dropped.
    pub fn assemble(self, count: usize, provoking: Provoking) -> impl Iterator<Item = Shape> {
        (0..self.primitive_count(count)).map(move |n| self.primitive(n, count, provoking))
    }

    /// Whether no two primitives share a vertex.
    pub fn is_list(self) -> bool {
        use Topology::*;
        matches!(
            self,
            Points | Lines | Triangles | LinesAdjacency | TrianglesAdjacency
        )
    }

    /// The same primitives as a geometry shader gets them, with any adjacent vertices.
    pub fn assemble_whole(
        self,
        count: usize,
        provoking: Provoking,
    ) -> impl Iterator<Item = SmallVec<[usize; 6]>> {
        let primitives = self.primitive_count(count);
        (0..primitives).map(move |n| match self {
            Self::LinesAdjacency => (4 * n..4 * n + 4).collect(),
            Self::LineStripAdjacency => (n..n + 4).collect(),
            Self::TrianglesAdjacency => (6 * n..6 * n + 6).collect(),
            Self::TriangleStripAdjacency => {
                let first = 2 * n;
                let before = first.checked_sub(2).unwrap_or(1);
                let beside = first + 3;
                let after = first + if n + 1 == primitives { 5 } else { 6 };
                match (n % 2, provoking) {
                    (0, _) => smallvec![first, before, first + 2, after, first + 4, beside],
                    (_, Provoking::First) => {
                        smallvec![first, beside, first + 4, after, first + 2, before]
                    }
                    (_, Provoking::Last) => {
                        smallvec![first + 2, before, first, beside, first + 4, after]
                    }
                }
            }
            _ => self.primitive(n, count, provoking).vertices().into(),
        })
    }

    fn primitive_count(self, count: usize) -> usize {
        match self {
            Self::Points => count,
            Self::Lines => count / 2,
            Self::LineLoop if count >= 2 => count,
            Self::LineLoop | Self::LineStrip => count.saturating_sub(1),
            Self::Triangles => count / 3,
            Self::TriangleStrip | Self::TriangleFan => count.saturating_sub(2),
            Self::LinesAdjacency => count / 4,
            Self::LineStripAdjacency => count.saturating_sub(3),
            Self::TrianglesAdjacency => count / 6,
            Self::TriangleStripAdjacency => count.saturating_sub(4) / 2,
        }
    }

    fn primitive(self, n: usize, count: usize, provoking: Provoking) -> Shape {
        // Every other triangle of a strip is turned over, about its provoking vertex.
        let strip = match (n % 2, provoking) {
            (0, _) => [n, n + 1, n + 2],
            (_, Provoking::First) => [n, n + 2, n + 1],
            (_, Provoking::Last) => [n + 1, n, n + 2],
        };
        match self {
            Self::Points => Shape::Point(n),
            Self::Lines => Shape::Line([2 * n, 2 * n + 1]),
            Self::LineLoop | Self::LineStrip => Shape::Line([n, (n + 1) % count]),
            Self::Triangles => Shape::Triangle([3 * n, 3 * n + 1, 3 * n + 2]),
            Self::TriangleStrip => Shape::Triangle(strip),
            Self::TriangleFan if provoking == Provoking::First => {
                Shape::Triangle([n + 1, n + 2, 0])
            }
            Self::TriangleFan => Shape::Triangle([0, n + 1, n + 2]),
            Self::LinesAdjacency => Shape::Line([4 * n + 1, 4 * n + 2]),
            Self::LineStripAdjacency => Shape::Line([n + 1, n + 2]),
            Self::TrianglesAdjacency => Shape::Triangle([6 * n, 6 * n + 2, 6 * n + 4]),
            Self::TriangleStripAdjacency => Shape::Triangle(strip.map(|vertex| 2 * vertex)),
        }
    }
}
