use std::collections::HashSet;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const SPACINGS: [Spacing; 3] = [
    Spacing::Equal,
    Spacing::FractionalOdd,
    Spacing::FractionalEven,
];

fn mesh(domain: Domain, spacing: Spacing, levels: &[f32]) -> Mesh {
    let tessellator = Tessellator {
        domain,
        spacing,
        makes_points: false,
        is_clockwise: false,
    };
    tessellator.run(levels)
}

#[test]
fn a_fractional_level_gives_two_short_segments() {
    let sixteenths = |spacing: Spacing, level| {
        Vec::from_iter(spacing.divide(level).iter().map(|at| at / (ONE / 16)))
    };
    assert_eq!(sixteenths(Spacing::Equal, 3.1), [0, 4, 8, 12, 16]);
    assert_eq!(sixteenths(Spacing::FractionalOdd, 2.0), [0, 4, 12, 16]);
    assert_eq!(
        sixteenths(Spacing::FractionalOdd, 4.0),
        [0, 4, 6, 10, 12, 16]
    );
    assert_eq!(sixteenths(Spacing::FractionalEven, 3.2), [0, 5, 8, 11, 16]);
    assert_eq!(sixteenths(Spacing::FractionalOdd, f32::NAN), [0, 16]);
}

#[test]
fn the_counts_of_primitives_are_those_of_opengl() {
    let count = |domain, levels: &[f32]| mesh(domain, Spacing::Equal, levels).shapes.len();
    assert_eq!(count(Domain::Triangles, &[1.0; 4]), 1);
    assert_eq!(count(Domain::Triangles, &[3.0; 4]), 13);
    assert_eq!(count(Domain::Triangles, &[1.0, 1.0, 2.0, 1.0]), 4);
    assert_eq!(count(Domain::Quads, &[4.0; 6]), 32);
    assert_eq!(count(Domain::Quads, &[4.0, 4.0, 4.0, 0.0, 4.0, 4.0]), 0);
    assert_eq!(count(Domain::Isolines, &[3.0, 5.0]), 15);
}

#[test]
fn triangles_cover_the_domain_and_share_their_edges() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for round in 0..300 {
        let levels = [(); 6].map(|()| match random.random_range(0..3) {
            0 => random.random_range(1..5) as f32,
            1 => (random.random_range(1..20) as f32).next_up(),
            _ => random.random_range(0.1..70.0),
        });
        for (domain, halves) in [(Domain::Triangles, 1), (Domain::Quads, 2)] {
            let mesh = mesh(domain, SPACINGS[round % 3], &levels);
            let mut area = 0;
            let mut edges = HashSet::new();
            for shape in &mesh.shapes {
                let [a, b, c] = shape.corners();
                for edge in [[a, b], [b, c], [c, a]] {
                    assert!(edges.insert(edge), "{levels:?}");
                    let [from, to] = edge.map(|end| mesh.points[end].map(i64::from));
                    area += from[0] * to[1] - from[1] * to[0];
                }
            }
            assert_eq!(area, halves * i64::from(ONE).pow(2), "{levels:?}");
            let open = edges
                .iter()
                .filter(|&&[a, b]| !edges.contains(&[b, a]))
                .count();
            let outer = &levels[..domain.levels()[0]];
            let segments = outer
                .iter()
                .map(|&level| SPACINGS[round % 3].divide(level).len() - 1);
            assert_eq!(open, segments.sum(), "{levels:?}");
        }
    }
}
