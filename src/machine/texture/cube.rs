//! The geometry of cube maps.

/// One of the six faces, in the order +x, -x, +y, -y, +z, -z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Face(pub usize);

pub(super) const FACES: u32 = 6;

/// For each face, the axis and the sign of s, of t and of the face's normal.
const AXES: [[(usize, f32); 3]; FACES as usize] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

impl Face {
    /// The face that a direction points at. Ties go to z, then y.
    pub fn towards(direction: [f32; 3]) -> Self {
        let [x, y, z] = direction.map(f32::abs);
        let axis = if z >= x && z >= y {
            2
        } else {
            usize::from(y >= x)
        };
        Self(2 * axis + usize::from(direction[axis] < 0.0))
    }

    fn local(self, vector: [f32; 3]) -> [f32; 3] {
        AXES[self.0].map(|(axis, sign)| vector[axis] * sign)
    }

    /// Where a direction meets this face, from 0 to 1.
    pub fn project(self, direction: [f32; 3]) -> [f32; 2] {
        let [s, t, normal] = self.local(direction);
        [s, t].map(|coordinate| 0.5 * (coordinate / normal) + 0.5)
    }

    /// How fast that place moves when the direction changes by `change`.
    pub fn project_gradient(self, direction: [f32; 3], change: [f32; 3]) -> [f32; 3] {
        let [s, t, normal] = self.local(direction);
        let [ds, dt, dnormal] = self.local(change);
        let quotient_rule =
            |value: f32, change: f32| 0.5 * (change * normal - value * dnormal) / (normal * normal);
        [quotient_rule(s, ds), quotient_rule(t, dt), 0.0]
    }

    /// The texel of a neighbouring face that lies just beyond one edge of this one.
    pub fn fold_over_edge(self, texel: [i32; 2], size: u32) -> (Face, [i32; 2]) {
        let size = size as f32;
        let [s, t] = texel.map(|index| 2.0 * (index as f32 + 0.5) / size - 1.0);
        // Bend the overhang round the edge: it moves inwards along the normal instead.
        let overhang = s.abs().max(t.abs()) - 1.0;
        let mut direction = [0.0; 3];
        for ((axis, sign), value) in AXES[self.0].into_iter().zip([s, t, 1.0 - overhang]) {
            direction[axis] = sign * value.clamp(-1.0, 1.0);
        }
        let face = Face::towards(direction);
        (
            face,
            face.project(direction)
                .map(|coordinate| (coordinate * size) as i32),
        )
    }
}
