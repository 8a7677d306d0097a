//! Culling a primitive, and setting it up for the rasteriser.

use smallvec::SmallVec;

use super::fragment::Face;
use super::outputs::Outputs;
use crate::gpu::adreno::state::{PolygonMode, PolygonOffset, Raster, View};
use crate::gpu::raster::{Primitive, Shape, Vertex};

/// What is to be drawn of a primitive: nothing, itself, or a triangle's edges or corners.
pub fn set_up<'a>(
    raster: &'a Raster,
    outputs: &'a Outputs,
    shape: Shape,
    id: u32,
) -> SmallVec<[Face<'a>; 1]> {
    let is_culled = |&location: &u8| {
        shape
            .vertices()
            .iter()
            .all(|&vertex| outputs.float(vertex, location) < 0.0)
    };
    let provoking = shape.provoking_vertex(raster.provoking);
    let selected = |location: Option<u8>| {
        location
            .and_then(|at| outputs.get(provoking, at.into()))
            .unwrap_or(0)
    };
    let view = raster
        .views
        .get(selected(raster.view_index) as usize)
        .or(raster.views.first());
    let Some(view) = view else {
        return SmallVec::new();
    };
    if raster.cull_distances.iter().any(is_culled) {
        return SmallVec::new();
    }
    let Some(whole) = primitive(raster, view, outputs, shape) else {
        return SmallVec::new();
    };

    let facing = whole
        .has_positive_area()
        .map(|positive| positive == raster.positive_is_front);
    if facing.is_some_and(|front| {
        if front {
            raster.cull_front
        } else {
            raster.cull_back
        }
    }) {
        return SmallVec::new();
    }
    let offset = raster
        .polygon_offset
        .filter(|_| facing.is_some())
        .map_or(0.0, |offset| depth_offset(offset, &whole));
    let layer = Some(selected(raster.layer_index))
        .filter(|&layer| layer <= raster.last_layer)
        .unwrap_or(0)
        + raster.first_layer;
    let face = |shape, mut primitive: Primitive| {
        primitive.offset_depth(offset);
        Face {
            primitive,
            shape,
            outputs,
            is_rectangle: raster.lines_are_diagonals,
            provoking,
            id,
            front: facing.unwrap_or(true),
            view,
            layer,
            multisample: &raster.multisample,
        }
    };
    let parts = match (shape, raster.polygon_mode) {
        (Shape::Triangle([a, b, c]), PolygonMode::Edges) => {
            [[a, b], [b, c], [c, a]].map(Shape::Line)
        }
        (Shape::Triangle(corners), PolygonMode::Corners) => corners.map(Shape::Point),
        _ => return SmallVec::from_buf([face(shape, whole)]),
    };
    parts
        .into_iter()
        .filter_map(|part| Some(face(part, primitive(raster, view, outputs, part)?)))
        .collect()
}

fn primitive(raster: &Raster, view: &View, outputs: &Outputs, shape: Shape) -> Option<Primitive> {
    let vertex = |index| {
        let position =
            [0, 1, 2, 3].map(|k| outputs.float(index, raster.position.saturating_add(k)));
        let [_, _, z, w] = position.map(f64::from);
        let mut vertex = if raster.in_window_coordinates {
            Vertex::from_window([position[0], position[1], position[2], 1.0])
        } else {
            Vertex::from_clip(position, &view.viewport)
        };
        vertex
            .clip_distances
            .extend(raster.near_plane.map(|plane| z - f64::from(plane) * w));
        if raster.far_plane {
            vertex.clip_distances.push(w - z);
        }
        vertex.clip_distances.extend(
            raster
                .clip_distances
                .iter()
                .map(|&at| f64::from(outputs.float(index, at))),
        );
        vertex
    };
    match shape {
        Shape::Triangle(corners) => Primitive::triangle(corners.map(vertex).each_ref()),
        Shape::Line(ends) if raster.lines_are_diagonals => {
            let [start, end] = ends.map(vertex);
            Primitive::rectangle([&start, &end, &end.level_with(&start)])
        }
        Shape::Line(ends) => Primitive::line(ends.map(vertex).each_ref(), raster.line_width),
        Shape::Point(index) => {
            let [least, greatest] = raster.point_size_range;
            let size = raster.point_size.map_or(least, |at| {
                outputs.float(index, at).max(least).min(greatest)
            });
            Primitive::point(&vertex(index), size)
        }
    }
}

fn depth_offset(
    PolygonOffset {
        scale,
        constant,
        limit,
    }: PolygonOffset,
    triangle: &Primitive,
) -> f64 {
    let offset = triangle.depth_slope() * f64::from(scale) + f64::from(constant);
    match f64::from(limit) {
        limit if limit > 0.0 => offset.min(limit),
        limit if limit < 0.0 => offset.max(limit),
        _ => offset,
    }
}
