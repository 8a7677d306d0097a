//! Which of a draw's vertices form each of its primitives.

use smallvec::{SmallVec, smallvec};

use super::{Primitive, Vertices};
use crate::program::Topology;

/// The vertices of one primitive, counted from the first of the draw.
pub type Group = SmallVec<[usize; 6]>;

impl Primitive {
    /// What a draw of it is taken apart into, unless that is patches.
    pub fn topology(self) -> Option<Topology> {
        Some(match self {
            Self::Points => Topology::Points,
            Self::Lines | Self::LineStrip | Self::LineLoop => Topology::Lines,
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan | Self::Quads => {
                Topology::Triangles
            }
            Self::LinesAdjacency | Self::LineStripAdjacency => Topology::LinesAdjacency,
            Self::TrianglesAdjacency | Self::TriangleStripAdjacency => Topology::TrianglesAdjacency,
            Self::Patches => return None,
        })
    }

    /// The primitives of `count` vertices, each in the order that a geometry shader sees. That
    /// keeps the winding, and has the provoking vertex as its last corner. A quad is two triangles.
    pub(crate) fn groups(self, count: usize, patch_size: usize) -> Vec<Group> {
        let runs = |size: usize, step: usize| -> Vec<Group> {
            let starts = (0..(count + 1).saturating_sub(size)).step_by(step);
            starts
                .map(|start| (start..start + size).collect())
                .collect()
        };
        match self {
            Self::Points => runs(1, 1),
            Self::Lines => runs(2, 2),
            Self::LineStrip => runs(2, 1),
            Self::LineLoop if count < 2 => Vec::new(),
            Self::LineLoop => (0..count).map(|i| smallvec![i, (i + 1) % count]).collect(),
            Self::Triangles => runs(3, 3),
            Self::TriangleStrip => (2..count)
                .map(|i| smallvec![i - 2 + i % 2, i - 1 - i % 2, i])
                .collect(),
            Self::TriangleFan => (2..count).map(|i| smallvec![0, i - 1, i]).collect(),
            Self::Quads => (0..count / 4)
                .flat_map(|quad| {
                    [[0, 1, 3], [1, 2, 3]].map(|of| of.iter().map(|i| 4 * quad + i).collect())
                })
                .collect(),
            Self::LinesAdjacency => runs(4, 4),
            Self::LineStripAdjacency => runs(4, 1),
            Self::TrianglesAdjacency => runs(6, 6),
            Self::TriangleStripAdjacency => {
                let triangles = count.saturating_sub(4) / 2;
                (0..triangles)
                    .map(|index| with_neighbours(index, triangles))
                    .collect()
            }
            Self::Patches => runs(patch_size, patch_size),
        }
    }
}

/// One triangle of a strip with adjacency. Its corners alternate with its neighbours' vertices.
fn with_neighbours(index: usize, triangles: usize) -> Group {
    let first = 2 * index;
    let behind = if index == 0 { 1 } else { first - 2 };
    let ahead = if index + 1 == triangles {
        first + 5
    } else {
        first + 6
    };
    if index.is_multiple_of(2) {
        smallvec![first, behind, first + 2, ahead, first + 4, first + 3]
    } else {
        smallvec![first + 2, behind, first, first + 3, first + 4, ahead]
    }
}

impl Vertices {
    /// The vertices of each primitive or patch.
    pub fn groups(&self) -> Vec<Group> {
        self.primitive
            .groups(self.count as usize, self.patch_size as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_strip_with_adjacency_follows_the_table_of_the_specification() {
        let groups = |count| {
            let groups = Primitive::TriangleStripAdjacency.groups(count, 0);
            Vec::from_iter(groups.iter().map(|group| group.to_vec()))
        };
        assert_eq!(groups(7), [[0, 1, 2, 5, 4, 3]]);
        assert_eq!(
            groups(10),
            [[0, 1, 2, 6, 4, 3], [4, 0, 2, 5, 6, 8], [4, 2, 6, 9, 8, 7]]
        );
        assert!(groups(5).is_empty());
    }
}
