//! Primitive assembly: which vertices of a draw form each point, line or triangle.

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
