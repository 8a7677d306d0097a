//! Divides a patch's domain as far as GL says how.
//!
//! GL fixes the vertices: rows of them along the edges, and rings or a grid inside. Between two
//! neighbouring rows lies a *band*. Each triangle there joins two adjacent vertices of one row to
//! one vertex of the other, but which one is left open. So a band gives every such triangle.
//!
//! Under fractional spacing, two segments of a row are shorter than the others, and may lie
//! anywhere as long as they mirror each other. A vertex there is a range as wide as a segment.

use smallvec::smallvec;

use crate::program::{Domain, Evaluation, Spacing};
use crate::reference::model::power_of_two;
use crate::reference::number::{Lane, Real};
use crate::script::Group;

/// `gl_MaxTessGenLevel`
const MAX_LEVEL: f64 = 64.0;
/// Tessellators work in fixed point, with 16 bits of fraction.
const ROUNDING: f64 = power_of_two(-16);
/// A band with more triangles than this is followed only as far as the box around it.
const MAX_CANDIDATES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Levels {
    pub outer: [Lane; 4],
    pub inner: [Lane; 2],
}

impl Levels {
    pub const ONES: Self = Self {
        outer: [Lane::Bits(1f32.to_bits()); 4],
        inner: [Lane::Bits(1f32.to_bits()); 2],
    };
}

/// Two rows of vertices that run the same way, with the second on the left of the first.
struct Band([Vec<usize>; 2]);

/// The vertices of a patch, and what lies between them.
#[derive(Default)]
pub struct Mesh {
    /// `gl_TessCoord`
    pub points: Vec<[Real; 3]>,
    bands: Vec<Band>,
    lines: Vec<[usize; 2]>,
}

/// The primitives that may fill one part of a patch. If they are too many, there is one group of
/// all their vertices.
pub struct Filling {
    pub groups: Vec<Group>,
    /// So many of them, from the first, are one way to fill it.
    pub usual: usize,
}

/// How one row is divided.
#[derive(Clone, Copy)]
struct Division {
    segments: usize,
    /// The level before it is rounded up. It equals `segments` if they all have one length.
    level: f64,
    is_nominal: bool,
}

impl Division {
    /// Where a vertex lies, from 0 to 1.
    fn at(self, index: usize) -> Real {
        if 2 * index > self.segments {
            let mirrored = self.at(self.segments - index);
            return Real::between(1.0 - mirrored.high, 1.0 - mirrored.low);
        }
        let count = self.segments as f64;
        let step = index as f64;
        let is_equal = self.level == count;
        if index == 0 || 2 * index == self.segments || is_equal && self.segments.is_power_of_two() {
            return Real::point(step / count);
        }
        if self.is_nominal {
            return Real::point(0.5 - (count / 2.0 - step) / self.level);
        }
        // The length of a segment is rounded before it is multiplied.
        let error = (step + 1.0) * ROUNDING;
        if is_equal {
            return Real::around(step / count, error);
        }
        let longest = 1.0 / (count - 2.0);
        Real::between((step - 1.0) * longest - error, step * longest + error).clamped(0.0, 0.5)
    }
}

#[derive(Clone, Copy)]
pub struct Tessellator<'a> {
    pub evaluation: &'a Evaluation,
    /// Whether to give one legal result instead of all.
    pub is_nominal: bool,
}

impl Tessellator<'_> {
    /// `None` if the ranges of the levels leave the number of vertices open.
    pub fn divide(self, levels: Levels) -> Option<Mesh> {
        let domain = self.evaluation.domain;
        let spacing = self.evaluation.spacing;
        let (outer, inner) = match domain {
            Domain::Quads => (&levels.outer[..], &levels.inner[..]),
            Domain::Triangles => (&levels.outer[..3], &levels.inner[..1]),
            Domain::Isolines => (&levels.outer[..2], &levels.inner[..0]),
        };
        let mut mesh = Mesh::default();
        if outer
            .iter()
            .any(|level| level.real().is_some_and(|it| it.high <= 0.0))
        {
            return Some(mesh);
        }
        if !outer
            .iter()
            .all(|level| level.real().is_some_and(|it| it.low > 0.0))
        {
            return None;
        }
        if domain == Domain::Isolines {
            mesh.isolines(
                self.division(outer[0], Spacing::Equal)?,
                self.division(outer[1], spacing)?,
            );
            return Some(mesh);
        }
        let divided = |levels: &[Lane]| {
            let divisions = levels.iter().map(|&level| self.division(level, spacing));
            divisions.collect::<Option<Vec<_>>>()
        };
        let outer = divided(outer)?;
        let mut inner = divided(inner)?;
        if outer.iter().chain(&inner).all(|it| it.segments == 1) {
            mesh.undivided(domain);
            return Some(mesh);
        }
        // An inner level of 1 then counts as a little more.
        for division in inner.iter_mut().filter(|it| it.segments == 1) {
            if spacing == Spacing::FractionalOdd {
                division.segments = 3;
            } else {
                division.segments = 2;
                division.level = 2.0;
            }
        }
        if domain == Domain::Quads {
            mesh.quad(&outer, &inner);
        } else {
            mesh.triangle(&outer, inner[0]);
        }
        Some(mesh)
    }

    fn division(self, level: Lane, spacing: Spacing) -> Option<Division> {
        let (least, most, step) = match spacing {
            Spacing::Equal => (1.0, MAX_LEVEL, 1.0),
            Spacing::FractionalEven => (2.0, MAX_LEVEL, 2.0),
            Spacing::FractionalOdd => (1.0, MAX_LEVEL - 1.0, 2.0),
        };
        let level = level.real()?.clamped(least, most);
        let rounded = |level: f64| least + step * ((level - least) / step).ceil();
        let segments = rounded(level.high);
        (rounded(level.low) == segments).then_some(Division {
            segments: segments as usize,
            level: if spacing == Spacing::Equal {
                segments
            } else {
                level.low
            },
            is_nominal: self.is_nominal,
        })
    }

    /// The primitives of a mesh, by the parts that are filled independently.
    pub fn fillings(self, mesh: &Mesh) -> Vec<Filling> {
        let sure = |group: Group| Filling {
            groups: vec![group],
            usual: 1,
        };
        if self.evaluation.is_point_mode {
            return (0..mesh.points.len())
                .map(|point| sure(smallvec![point]))
                .collect();
        }
        let mut fillings =
            Vec::from_iter(mesh.lines.iter().map(|ends| sure(Group::from_slice(ends))));
        for band in &mesh.bands {
            let filling = self.fill(band);
            if filling.usual == filling.groups.len() {
                fillings.extend(filling.groups.into_iter().map(sure));
            } else {
                fillings.push(filling);
            }
        }
        fillings
    }

    fn fill(self, Band([right, left]): &Band) -> Filling {
        let along = right.len() - 1;
        let across = left.len() - 1;
        if !self.is_nominal && along * left.len() + across * right.len() > MAX_CANDIDATES {
            let all = right.iter().chain(left).copied().collect();
            return Filling {
                groups: vec![all],
                usual: 0,
            };
        }
        let on_right = |i: usize, j: usize| [right[i], right[i + 1], left[j]];
        let on_left = |i: usize, j: usize| [right[i], left[j + 1], left[j]];
        // The usual way advances on the row that has fallen behind.
        let mut triangles = Vec::new();
        let mut i = 0;
        let mut j = 0;
        while i < along || j < across {
            if j == across || i < along && (2 * i + 1) * across <= (2 * j + 1) * along {
                triangles.push(on_right(i, j));
                i += 1;
            } else {
                triangles.push(on_left(i, j));
                j += 1;
            }
        }
        let usual = triangles.len();
        for i in (0..=along).filter(|_| !self.is_nominal) {
            for j in 0..=across {
                let others = [
                    (i < along).then(|| on_right(i, j)),
                    (j < across).then(|| on_left(i, j)),
                ];
                for other in others.into_iter().flatten() {
                    if !triangles[..usual].contains(&other) {
                        triangles.push(other);
                    }
                }
            }
        }
        let wound = |[a, b, c]: [usize; 3]| {
            if self.evaluation.is_clockwise {
                smallvec![a, c, b]
            } else {
                smallvec![a, b, c]
            }
        };
        Filling {
            groups: triangles.into_iter().map(wound).collect(),
            usual,
        }
    }
}

impl Mesh {
    fn add(&mut self, point: [Real; 3]) -> usize {
        self.points.push(point);
        self.points.len() - 1
    }

    fn isolines(&mut self, lines: Division, along: Division) {
        for line in 0..lines.segments {
            for index in 0..=along.segments {
                let point = self.add([along.at(index), lines.at(line), Real::point(0.0)]);
                if index > 0 {
                    self.lines.push([point - 1, point]);
                }
            }
        }
    }

    fn undivided(&mut self, domain: Domain) {
        if domain == Domain::Quads {
            for corner in [
                [0.0, 0.0, 0.0],
                [1.0, 0.0, 0.0],
                [0.0, 1.0, 0.0],
                [1.0, 1.0, 0.0],
            ] {
                self.add(corner.map(Real::point));
            }
            self.bands.push(Band([vec![0, 1], vec![2, 3]]));
        } else {
            for corner in [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] {
                self.add(corner.map(Real::point));
            }
            self.bands.push(Band([vec![0, 1], vec![2]]));
        }
    }

    /// Adds a closed ring, anticlockwise, from the number of segments on each side and the place of
    /// each vertex of a side. Gives the row of each side, with both its corners.
    fn ring(
        &mut self,
        sides: &[usize],
        point: impl Fn(usize, usize) -> [Real; 3],
    ) -> Vec<Vec<usize>> {
        let first = self.points.len();
        let total: usize = sides.iter().sum();
        if total == 0 {
            return vec![vec![self.add(point(0, 0))]; sides.len()];
        }
        let mut rows = Vec::new();
        for (side, &segments) in sides.iter().enumerate() {
            let start = self.points.len() - first;
            for index in 0..segments {
                self.add(point(side, index));
            }
            rows.push(
                (start..=start + segments)
                    .map(|at| first + at % total)
                    .collect(),
            );
        }
        rows
    }

    fn join(&mut self, outside: Vec<Vec<usize>>, inside: &[Vec<usize>]) {
        for (right, left) in outside.into_iter().zip(inside) {
            self.bands.push(Band([right, left.clone()]));
        }
    }

    fn quad(&mut self, outer: &[Division], inner: &[Division]) {
        let zero = Real::point(0.0);
        let one = Real::point(1.0);
        let sides = [outer[1], outer[2], outer[3], outer[0]];
        let edges = self.ring(&sides.map(|side| side.segments), |side, index| {
            let forwards = sides[side].at(index);
            let backwards = sides[side].at(sides[side].segments - index);
            [
                [forwards, zero, zero],
                [one, forwards, zero],
                [backwards, one, zero],
                [zero, backwards, zero],
            ][side]
        });

        let columns = inner[0].segments - 1;
        let rows = inner[1].segments - 1;
        let first = self.points.len();
        for row in 1..=rows {
            for column in 1..=columns {
                self.add([inner[0].at(column), inner[1].at(row), zero]);
            }
        }
        let at = |column: usize, row: usize| first + row * columns + column;
        let rim = [
            Vec::from_iter((0..columns).map(|column| at(column, 0))),
            Vec::from_iter((0..rows).map(|row| at(columns - 1, row))),
            Vec::from_iter((0..columns).rev().map(|column| at(column, rows - 1))),
            Vec::from_iter((0..rows).rev().map(|row| at(0, row))),
        ];
        self.join(edges, &rim);
        for row in 1..rows {
            for column in 1..columns {
                let side = |row| vec![at(column - 1, row), at(column, row)];
                self.bands.push(Band([side(row - 1), side(row)]));
            }
        }
    }

    fn triangle(&mut self, outer: &[Division], inner: Division) {
        // Side 0 runs from u = 1 to v = 1, and each further side is the last one turned.
        let turned = |side: usize, mut point: [Real; 3]| {
            point.rotate_right(side);
            point
        };
        let sides = [outer[2], outer[0], outer[1]];
        let mut outside = self.ring(&sides.map(|side| side.segments), |side, index| {
            let edge = sides[side];
            turned(
                side,
                [
                    edge.at(edge.segments - index),
                    edge.at(index),
                    Real::point(0.0),
                ],
            )
        });
        let error = if inner.is_nominal {
            0.0
        } else {
            4.0 * ROUNDING
        };
        for depth in 1..=inner.segments / 2 {
            // A ring's vertices are those of the edge, moved inwards at right angles.
            let inset = inner.at(depth);
            let moved = |along: Real| {
                Real::between(
                    along.low - inset.high / 3.0 - error,
                    along.high - inset.low / 3.0 + error,
                )
            };
            let height = Real::between(
                2.0 * inset.low / 3.0 - error,
                2.0 * inset.high / 3.0 + error,
            );
            let inside = self.ring(&[inner.segments - 2 * depth; 3], |side, index| {
                let leaving = moved(inner.at(inner.segments - depth - index));
                let nearing = moved(inner.at(depth + index));
                turned(
                    side,
                    [leaving, nearing, height].map(|it| it.clamped(0.0, 1.0)),
                )
            });
            self.join(outside, &inside);
            outside = inside;
        }
        if inner.segments % 2 == 1 {
            self.bands
                .push(Band([outside[0].clone(), vec![outside[2][0]]]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Program, ShaderTest};

    fn evaluation(layout: &str) -> Evaluation {
        let text = format!(
            "[require]\nGLSL >= 4.00\n[vertex shader passthrough]\n\
             [tessellation evaluation shader]\nlayout({layout}) in; void main() {{}}\n"
        );
        let program = Program::compile(&ShaderTest::parse("a", &text).unwrap());
        program.unwrap().evaluation.unwrap()
    }

    fn levels(outer: [f32; 4], inner: [f32; 2]) -> Levels {
        Levels {
            outer: outer.map(Lane::float),
            inner: inner.map(Lane::float),
        }
    }

    fn area(mesh: &Mesh, triangle: &[usize]) -> f64 {
        let [a, b, c] = [0, 1, 2].map(|corner| mesh.points[triangle[corner]].map(Real::middle));
        ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 2.0
    }

    #[test]
    fn every_candidate_has_the_winding_and_the_usual_ones_fill_the_domain() {
        for (layout, whole) in [
            ("quads", 1.0),
            ("triangles", 0.5),
            ("quads, cw", -1.0),
            ("triangles, cw", -0.5),
        ] {
            let evaluation = evaluation(layout);
            let tessellator = Tessellator {
                evaluation: &evaluation,
                is_nominal: false,
            };
            for code in 0..5u32.pow(4) {
                let [a, b, c, d] = [1, 5, 25, 125].map(|unit| (code / unit % 5 + 1) as f32);
                let mesh = tessellator.divide(levels([a, b, 1.0, a], [c, d])).unwrap();
                let mut total = 0.0;
                for Filling { groups, usual } in tessellator.fillings(&mesh) {
                    assert!(
                        groups.iter().all(|it| area(&mesh, it) * whole > 0.0),
                        "{layout} {code}"
                    );
                    total += groups[..usual]
                        .iter()
                        .map(|it| area(&mesh, it))
                        .sum::<f64>();
                }
                assert!((total - whole).abs() < 1e-9, "{layout} {code}: {total}");
            }
        }
    }

    #[test]
    fn the_spacing_rounds_the_levels_and_an_outer_level_of_zero_discards() {
        let points = |layout, outer, inner| {
            let evaluation = evaluation(layout);
            let tessellator = Tessellator {
                evaluation: &evaluation,
                is_nominal: false,
            };
            tessellator
                .divide(levels(outer, inner))
                .unwrap()
                .points
                .len()
        };
        assert_eq!(points("quads", [2.5; 4], [2.5; 2]), 16);
        assert_eq!(
            points("quads, fractional_even_spacing", [2.5; 4], [2.5; 2]),
            25
        );
        assert_eq!(
            points("quads, fractional_odd_spacing", [99.0; 4], [99.0; 2]),
            64 * 64
        );
        assert_eq!(points("triangles", [1.0, 1.0, 2.0, 0.0], [0.0; 2]), 5);
        assert_eq!(
            points(
                "triangles, fractional_odd_spacing",
                [1.0, 1.0, 3.0, 0.0],
                [1.0; 2]
            ),
            8
        );
        assert_eq!(
            points(
                "isolines, fractional_even_spacing",
                [3.0, 3.0, 0.0, 0.0],
                [0.0; 2]
            ),
            15
        );
        assert_eq!(points("quads", [1.0, 1.0, 1.0, 0.0], [4.0; 2]), 0);
    }
}
