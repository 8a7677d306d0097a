//! Puts the geometry over the window.
//!
//! With arbitrary uniforms a vertex shader sends its triangle anywhere. So Newton's method solves
//! for the values of one attribute that make it cover the window, with corners on whole pixels,
//! which no rasteriser has to round.

use shadersim_glsl::Program;
use shadersim_glsl::ir::{Bits, Scalar};
use shadersim_glsl::reference::Reference;
use shadersim_glsl::script::{Column, Draw, Primitive, VertexData};

use super::slice::PositionSlice;
use super::values::STEPS;

pub(super) type Point = [f32; 3];

/// One triangle that covers the window, in normalised device coordinates. No pixel's centre is on
/// an edge.
pub(super) const COVERING: [Point; 3] = [[-1.0, -1.0, -0.25], [3.0, -1.0, 0.5], [-1.0, 3.0, 0.25]];
const WINDOW_CORNERS: [Point; 4] = [
    [-1.0, -1.0, 0.0],
    [1.0, -1.0, 0.0],
    [-1.0, 1.0, 0.0],
    [1.0, 1.0, 0.0],
];

/// Where a point goes: a quarter of a pixel from the middle of its window, so that no whole size
/// ends on a pixel's centre.
pub(super) const POINT: Point = [1.0 / 32.0, 1.0 / 32.0, 0.25];

const ITERATIONS: usize = 8;
const TOLERANCE: f32 = 2e-5;
/// The step of the finite differences.
const NUDGE: f32 = 1.0 / STEPS;
/// Beyond this a solution makes everything else that the attribute feeds meaningless.
const LARGEST_SOLUTION: f32 = 1024.0;

/// What placing one program's geometry needs, and has found out.
pub(super) struct Placer {
    pub slice: PositionSlice,
    /// The attribute that has placed it, so that later scripts try no other.
    pub attribute: Option<String>,
}

impl Placer {
    /// The columns that may place the geometry.
    pub fn columns(&self, data: &VertexData) -> Vec<usize> {
        let may_serve = |column: &Column| {
            let is_read = self.attribute.as_ref().map_or_else(
                || self.slice.reads(&column.name),
                |name| *name == column.name,
            );
            column.ty.scalar == Scalar::Float && column.ty.lanes >= 2 && is_read
        };
        (0..data.columns.len())
            .filter(|&index| may_serve(&data.columns[index]))
            .collect()
    }

    pub fn new(program: &Program) -> Self {
        Self {
            slice: PositionSlice::of(program),
            attribute: None,
        }
    }
}

/// One triangle that is to cover the window, or one point that is to lie in its middle.
#[derive(Clone, Copy)]
pub(super) struct Figure {
    pub primitive: Primitive,
    pub is_clockwise: bool,
    pub first: u32,
    /// The last instance is the one that is placed.
    pub instances: u32,
}

impl Figure {
    fn targets(self) -> Vec<Point> {
        match self.primitive {
            Primitive::Points => vec![POINT],
            _ if self.is_clockwise => vec![COVERING[0], COVERING[2], COVERING[1]],
            _ => COVERING.into(),
        }
    }

    pub fn draw(self) -> Draw {
        let Self {
            primitive,
            first,
            instances,
            ..
        } = self;
        Draw::Arrays {
            primitive,
            first,
            count: self.targets().len() as u32,
            instances,
        }
    }

    /// Changes one column of the data so that the figure is in its place, and gives that column's
    /// attribute.
    pub fn place(
        self,
        reference: &mut Reference,
        data: &mut VertexData,
        placer: &Placer,
    ) -> Option<String> {
        for index in placer.columns(data) {
            let mut solved = data.clone();
            let mut vertices = (self.first..).zip(self.targets());
            if vertices.all(|(first, target)| {
                place_vertex(
                    reference,
                    &mut solved,
                    Self { first, ..self },
                    index,
                    target,
                )
            }) {
                *data = solved;
                return Some(data.columns[index].name.clone());
            }
        }
        None
    }
}

/// Places the first vertex of a figure.
fn place_vertex(
    reference: &mut Reference,
    data: &mut VertexData,
    figure: Figure,
    column: usize,
    target: Point,
) -> bool {
    let vertex = figure.first;
    let draw = Figure {
        primitive: Primitive::Points,
        ..figure
    }
    .draw();
    let depth = f32::from_bits(data.rows[vertex as usize][column][2]);
    let lanes = data.columns[column].ty.lanes;
    // The data keep the point that was tried last.
    let position = |point: Point| {
        data.rows[vertex as usize][column] = cell(point);
        project(*reference.positions(&draw, data).ok()?.first()?)
    };
    aim(position, target, depth, lanes).is_some()
}

pub(super) fn cell([x, y, z]: Point) -> Bits {
    [x, y, z, 1.0].map(f32::to_bits)
}

/// The value of an attribute that `position` takes to `target`, which is also the last that it is
/// given. The attribute has so many lanes, and its third was `depth`.
pub(super) fn aim(
    mut position: impl FnMut(Point) -> Option<Point>,
    target: Point,
    depth: f32,
    lanes: u8,
) -> Option<Point> {
    let start = [target[0], target[1], (depth * STEPS / 4.0).round() / STEPS];
    let flat = solve(&mut position, start, target, 2)?;
    // The depth is solved for only if it would be clipped otherwise.
    if position(flat).is_some_and(|at| at[2].abs() <= 1.0) {
        return Some(flat);
    } else if lanes < 3 {
        return None;
    }
    solve(&mut position, flat, target, 3).filter(|&point| position(point).is_some())
}

/// A rectangle of `gl_Vertex` values that covers the window, if there is one.
pub(super) fn place_rectangle(reference: &mut Reference, data: &VertexData) -> Option<[f32; 4]> {
    let mut position = |[x, y, _]: Point| {
        project(
            *reference
                .positions(
                    &Draw::Rect {
                        rect: [x, y, 0.0, 0.0],
                        texture: None,
                    },
                    data,
                )
                .ok()?
                .first()?,
        )
    };
    let mut low = [f32::MAX; 2];
    let mut high = [f32::MIN; 2];
    for corner in WINDOW_CORNERS {
        let point = solve(&mut position, corner, corner, 2)?;
        low = [0, 1].map(|axis| low[axis].min((point[axis] * STEPS).floor() / STEPS));
        high = [0, 1].map(|axis| high[axis].max((point[axis] * STEPS).ceil() / STEPS));
    }
    Some([low[0], low[1], high[0] - low[0], high[1] - low[1]])
}

/// Whether no vertex is behind the eye or clipped by depth, and they do not all lie on one side of
/// the window.
pub(super) fn is_in_view(reference: &mut Reference, draw: &Draw, data: &VertexData) -> bool {
    let positions = reference.positions(draw, data).unwrap_or_default();
    let Some(points) = positions
        .into_iter()
        .map(project)
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let reaches_in = |axis: usize| {
        points.iter().any(|at| at[axis] < 1.0) && points.iter().any(|at| at[axis] > -1.0)
    };
    reaches_in(0) && reaches_in(1) && points.iter().all(|at| at[2].abs() <= 1.0)
}

pub(super) fn project([x, y, z, w]: [f32; 4]) -> Option<Point> {
    Some([x / w, y / w, z / w]).filter(|point| w > 0.0 && point.iter().all(|axis| axis.is_finite()))
}

/// The point that `function` takes to `target` in its first `unknowns` axes.
fn solve(
    function: &mut impl FnMut(Point) -> Option<Point>,
    mut point: Point,
    target: Point,
    unknowns: usize,
) -> Option<Point> {
    let error = |at: Point| {
        [0, 1, 2].map(|axis| {
            if axis < unknowns {
                target[axis] - at[axis]
            } else {
                0.0
            }
        })
    };
    let hits = |at: Point| error(at).iter().all(|axis| axis.abs() <= TOLERANCE);
    for _ in 0..ITERATIONS {
        let at = function(point)?;
        if hits(at) {
            let rounded = point.map(|axis| (axis * STEPS).round() / STEPS);
            return Some(if function(rounded).is_some_and(hits) {
                rounded
            } else {
                point
            });
        }
        let mut slopes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        for (axis, slope) in slopes.iter_mut().enumerate().take(unknowns) {
            let mut nudged = point;
            nudged[axis] += NUDGE;
            let moved = function(nudged)?;
            *slope = [0, 1, 2].map(|of| {
                if of < unknowns {
                    (moved[of] - at[of]) / NUDGE
                } else {
                    0.0
                }
            });
        }
        let step = solve_linear(slopes, error(at));
        point = [0, 1, 2].map(|axis| point[axis] + step[axis]);
        if !point.iter().all(|axis| axis.abs() <= LARGEST_SOLUTION) {
            return None;
        }
    }
    None
}

/// Cramer's rule, for a matrix given by column. A singular one gives no finite answer.
fn solve_linear(columns: [Point; 3], right: Point) -> Point {
    let determinant = |[a, b, c]: [Point; 3]| {
        a[0] * (b[1] * c[2] - b[2] * c[1]) - b[0] * (a[1] * c[2] - a[2] * c[1])
            + c[0] * (a[1] * b[2] - a[2] * b[1])
    };
    [0, 1, 2].map(|axis| {
        let mut replaced = columns;
        replaced[axis] = right;
        determinant(replaced) / determinant(columns)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_perspective_is_undone_and_a_constant_is_not() {
        let mut perspective =
            |[x, y, z]: Point| project([2.0 * x + 0.5, y - x, z, 1.0 + 0.125 * y]);
        // w = 1.25 there, so the position is (2.5, 1, 0) / 1.25.
        assert_eq!(
            solve(&mut perspective, [0.0; 3], [2.0, 0.8, 0.0], 2),
            Some([1.0, 2.0, 0.0])
        );
        assert_eq!(
            solve(&mut |_| Some([0.5; 3]), [0.0; 3], [2.0, 0.8, 0.0], 2),
            None
        );
    }
}
