use pretty_assertions::assert_eq;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const WINDOW: Rect = Rect { x: 0..8, y: 0..4 };
const VIEWPORT: Viewport = Viewport {
    scale: [4.0, 2.0, 0.5],
    offset: [4.0, 2.0, 0.5],
};

fn at(x: f32, y: f32) -> Vertex {
    Vertex::from_window([x, y, 0.5, 1.0])
}

/// How many primitives cover each pixel, row by row.
fn picture(primitives: impl IntoIterator<Item = Option<Primitive>>) -> String {
    let mut rows = [[b'0'; 8]; 4];
    for primitive in primitives.into_iter().flatten() {
        for quad in primitive.quads(&WINDOW) {
            for [x, y] in (0..4)
                .filter(|&lane| quad.covers(lane))
                .map(|lane| quad.pixel(lane))
            {
                rows[y as usize][x as usize] += 1;
            }
        }
    }
    rows.map(|row| String::from_utf8(row.to_vec()).unwrap())
        .join(" ")
}

#[test]
fn a_fan_around_any_point_covers_each_pixel_once() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let corners = [at(0.0, 0.0), at(8.0, 0.0), at(8.0, 4.0), at(0.0, 4.0)];
    for _ in 0..200 {
        // Quarter pixels put many pixel centres exactly on an edge.
        let hub = at(
            random.random_range(0..=32) as f32 / 4.0,
            random.random_range(0..=16) as f32 / 4.0,
        );
        let fan = (0..4).map(|i| Primitive::triangle([&hub, &corners[i], &corners[(i + 1) % 4]]));
        assert_eq!(
            picture(fan),
            "11111111 11111111 11111111 11111111",
            "{hub:?}"
        );
    }
}

#[test]
fn a_clip_distance_cuts_a_triangle() {
    let mut corners = [at(0.0, 0.0), at(16.0, 0.0), at(0.0, 16.0)];
    for (corner, distance) in corners.iter_mut().zip([3.0, -13.0, 3.0]) {
        corner.clip_distances.push(distance);
    }
    assert_eq!(
        picture([Primitive::triangle(corners.each_ref())]),
        "11100000 11100000 11100000 11100000"
    );
}

#[test]
fn a_vertex_behind_the_eye_opens_the_triangle_outwards() {
    // Both sides run at 45 degrees through pixel centres, which only the left one keeps.
    let corners = [
        [-0.5, 0.0, 0.0, 1.0],
        [0.5, 0.0, 0.0, 1.0],
        [0.0, 1.0, 0.0, -1.0],
    ];
    let corners = corners.map(|corner| Vertex::from_clip(corner, &VIEWPORT));
    assert_eq!(
        picture([Primitive::triangle(corners.each_ref())]),
        "00000000 00000000 01111100 11111110"
    );
}

#[test]
fn weights_are_corrected_for_perspective() {
    let far = Vertex::from_window([8.0, 0.0, 1.0, 1.0 / 3.0]);
    let triangle = Primitive::triangle([&at(0.0, 0.0), &far, &at(0.0, 8.0)]).unwrap();
    let line = Primitive::line([&at(0.0, 0.0), &far], 1.0).unwrap();
    for primitive in [triangle, line] {
        assert_eq!(primitive.linear_weights([4.0, 0.0]), [0.5, 0.0]);
        assert_eq!(primitive.weights([4.0, 0.0]), [0.25, 0.0]);
        assert_eq!(primitive.depth([4.0, 0.0]), 0.75);
    }
}

#[test]
fn a_thin_line_has_one_pixel_in_each_column() {
    let ends = [at(0.0, 0.0), at(8.0, 4.0)];
    for line in [[&ends[0], &ends[1]], [&ends[1], &ends[0]]] {
        assert_eq!(
            picture([Primitive::line(line, 1.0)]),
            "11000000 00110000 00001100 00000011"
        );
    }
}

#[test]
fn points_and_rectangles_are_upright() {
    let point = Primitive::point(&at(2.0, 1.0), 2.0);
    assert_eq!(
        point.as_ref().unwrap().point_coordinates([2.5, 0.5]),
        [0.75, 0.25]
    );
    let rectangle = Primitive::rectangle([&at(8.0, 1.0), &at(5.0, 1.0), &at(5.0, 3.0)]);
    assert_eq!(
        picture([point, rectangle]),
        "01100000 01100111 00000111 00000000"
    );
}

#[test]
fn degenerate_primitives_cover_nothing() {
    let a = at(1.0, 1.0);
    let b = at(5.0, 3.0);
    let primitives = [
        Primitive::triangle([&a, &b, &b]),
        Primitive::triangle([&a, &b, &at(f32::NAN, 0.0)]),
        Primitive::line([&a, &a], 1.0),
        Primitive::point(&at(f32::INFINITY, 0.0), 1.0),
    ];
    assert_eq!(picture(primitives), picture([]));
}

#[test]
fn a_strip_keeps_its_winding_and_its_provoking_vertex() {
    let strip = [at(0.0, 0.0), at(1.0, 0.0), at(0.0, 1.0), at(1.0, 1.0)];
    for (provoking, expected) in [(Provoking::First, [0, 1]), (Provoking::Last, [2, 3])] {
        let shapes: Vec<_> = Topology::TriangleStrip.assemble(4, provoking).collect();
        assert_eq!(
            shapes
                .iter()
                .map(|shape| shape.provoking_vertex(provoking))
                .collect::<Vec<_>>(),
            expected
        );
        for shape in shapes {
            let triangle = Primitive::triangle(shape.corners().map(|i| &strip[i])).unwrap();
            assert_eq!(triangle.has_positive_area(), Some(true));
        }
    }
}

#[test]
fn whole_runs_of_quads_agree_with_single_pixels() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let window = Rect { x: 1..40, y: 3..21 };
    let mut within = 0;
    for _ in 0..300 {
        let corners = [(); 3].map(|()| {
            let [x, y] = [(); 2].map(|()| random.random_range(-40..200) as f32 / 4.0);
            Vertex::from_window([x, y, random.random_range(-0.1..1.1), 1.0])
        });
        let Some(primitive) = Primitive::triangle(corners.each_ref()) else {
            continue;
        };
        let mut quads = Vec::new();
        let mut remaining = primitive.quads(&window);
        for length in (7..).step_by(7).take(40) {
            remaining.fill(&mut quads, length);
            assert!(quads.len() <= length);
        }
        assert_eq!(quads, Vec::from_iter(primitive.quads(&window)));
        let is_within = primitive.has_depths_within(&window, 0.0..=1.0);
        for (quad, lane) in quads
            .iter()
            .flat_map(|quad| (0..4).map(move |lane| (quad, lane)))
        {
            let [x, y] = quad.pixel(lane);
            let pixel = window.intersect(&Rect {
                x: x..x + 1,
                y: y..y + 1,
            });
            assert_eq!(quad.covers(lane), primitive.quads(&pixel).next().is_some());
            if is_within && quad.covers(lane) {
                assert!((0.0..=1.0).contains(&primitive.depth(quad.center(lane))));
                within += 1;
            }
        }
    }
    assert!(within > 1000, "{within}");
}
