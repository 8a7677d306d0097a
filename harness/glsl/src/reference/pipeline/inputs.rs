//! The interpolated inputs of fragments.

use super::draw::Fragment;
use super::primitive::{Primitive, Weights};
use crate::ir::Scalar;
use crate::program::Interpolation;
use crate::reference::model::Format;
use crate::reference::number::{Lane, Real};
use crate::reference::shader::Column;

/// The interpolated inputs of one wave's fragments.
pub(super) struct Inputs<'i> {
    primitive: &'i Primitive,
    fragments: &'i [Fragment],
    /// Without and with perspective, each made when first needed.
    weights: [std::cell::OnceCell<Vec<Option<Weights>>>; 2],
    is_nominal: bool,
}

impl<'i> Inputs<'i> {
    pub fn new(primitive: &'i Primitive, fragments: &'i [Fragment], is_nominal: bool) -> Self {
        Self {
            primitive,
            fragments,
            weights: Default::default(),
            is_nominal,
        }
    }

    pub fn lane(&self, real: Option<Real>) -> Lane {
        match real {
            Some(real) if self.is_nominal => Lane::float(real.middle() as f32),
            _ => real.and_then(|real| real.stored(&Format::SINGLE)).into(),
        }
    }

    fn weights(&self, index: usize, has_perspective: bool) -> Option<&Weights> {
        let at = |fragment: &Fragment| {
            self.primitive
                .weights(Fragment::centre(fragment.place), has_perspective)
        };
        self.weights[usize::from(has_perspective)]
            .get_or_init(|| self.fragments.iter().map(at).collect())[index]
            .as_ref()
    }

    fn interpolated(&self, index: usize, values: [Real; 3], has_perspective: bool) -> Lane {
        self.lane(
            self.weights(index, has_perspective)
                .map(|weights| self.primitive.interpolate(weights, values)),
        )
    }

    pub fn varying(&self, corners: [Lane; 3], interpolation: Interpolation) -> Column {
        match corners.map(Lane::real) {
            _ if corners == [corners[0]; 3] && self.primitive.keeps_constants() => {
                Column::Same(corners[0])
            }
            [Some(a), Some(b), Some(c)] => Column::from_fn(self.fragments.len(), |index| {
                self.interpolated(
                    index,
                    [a, b, c],
                    interpolation != Interpolation::NoPerspective,
                )
            }),
            _ => Column::default(),
        }
    }

    /// A lane of `gl_FragCoord`.
    pub fn coordinate(&self, index: usize, lane: usize) -> Lane {
        if lane < 2 {
            return Lane::float(self.fragments[index].place[lane] as f32 + 0.5);
        }
        let format = &Format::SINGLE;
        let half = Real::point(0.5);
        let corners = self
            .primitive
            .corners
            .each_ref()
            .map(|corner| match corner.clip {
                [.., z, w] if lane == 2 => z
                    .divide(w, format)?
                    .multiply(half, format)?
                    .add(half, format),
                [.., w] => w.reciprocal(format),
            });
        let [Some(a), Some(b), Some(c)] = corners else {
            return Lane::Undefined;
        };
        let value = if [b, c] == [a, a] {
            self.lane(Some(a))
        } else {
            self.interpolated(index, [a, b, c], false)
        };
        // The depth may have been through the depth buffer's format.
        let blurred = |real: Real| Real::around(real.middle(), real.radius() + 4.0 * format.unit);
        if lane == 2 {
            self.lane(value.real().map(blurred))
        } else {
            value.held_in(format, Scalar::Float)
        }
    }

    pub fn point_coordinate(&self, index: usize, axis: usize) -> Lane {
        self.lane(self.primitive.sprite.map(|(centre, size)| {
            let along = (Fragment::centre(self.fragments[index].place)[axis] - centre[axis]) / size;
            Real::around(
                if axis == 0 { 0.5 + along } else { 0.5 - along },
                (2.0 * self.primitive.slop() + 1e-4) / size,
            )
        }))
    }
}
