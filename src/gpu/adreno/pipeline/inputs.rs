//! The system values with which a fragment shader starts.

use std::array;

use super::fragment::Fragments;
use crate::gpu::adreno::state::FragmentInputs;
use crate::ir3::exec::{Component, Wave};
use crate::ir3::semantics::lanes::{Lanes, MAX_LANES, has_lane};
use crate::machine::simd::{small_integer, with_simd};

pub const CENTER: [f64; 2] = [0.5; 2];

/// A window position for each lane.
pub struct Places {
    x: [f64; MAX_LANES],
    y: [f64; MAX_LANES],
}

with_simd! {
    /// `N` values for each lane, computed from its place.
    pub fn values_at<const N: usize>(
        places: &Places,
        function: impl Fn([f64; 2]) -> [f32; N],
    ) -> [Lanes; N] {
        let mut components = [[0; MAX_LANES]; N];
        for lane in 0..MAX_LANES {
            for (component, value) in components
                .iter_mut()
                .zip(function([places.x[lane], places.y[lane]]))
            {
                component[lane] = value.to_bits();
            }
        }
        components
    }
}

impl Fragments<'_> {
    /// The places that lie at `offset` from the corner of each lane's pixel.
    pub fn places(&self, [right, down]: [f64; 2]) -> Places {
        let mut places = Places {
            x: [0.0; MAX_LANES],
            y: [0.0; MAX_LANES],
        };
        let by_quad = places
            .x
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(places.y.as_chunks_mut().0);
        for (quad, (xs, ys)) in self.quads.iter().zip(by_quad) {
            let x = f64::from(quad.x) + right;
            let y = f64::from(quad.y) + down;
            *xs = [x, x + 1.0, x, x + 1.0];
            *ys = [y, y, y + 1.0, y + 1.0];
        }
        places
    }

    /// The centre of each pixel that is covered wholly or not at all, and the first covered sample
    /// of any other.
    fn centroids(&self) -> Places {
        let mut places = self.places(CENTER);
        let positions = &self.face.multisample.positions;
        for lane in 0..MAX_LANES {
            let mut covered = positions
                .iter()
                .zip(self.covered)
                .filter(|&(_, lanes)| has_lane(lanes, lane));
            if let Some(([x, y], _)) = covered
                .next()
                .filter(|_| covered.count() + 1 < positions.len())
            {
                places.x[lane] += x - CENTER[0];
                places.y[lane] += y - CENTER[1];
            }
        }
        places
    }

    pub fn load_inputs(&self, wave: &mut Wave, inputs: &FragmentInputs) {
        let primitive = &self.face.primitive;
        let lanes = 4 * self.quads.len();
        let mut load = |first: Component, components: &[Lanes]| {
            for (values, k) in components.iter().zip(0..) {
                wave.set(
                    Component {
                        number: first.number.saturating_add(k),
                        ..first
                    },
                    &values[..lanes],
                );
            }
        };
        let mut load_weights = |[perspective, linear]: [&[u8]; 2], places: &dyn Fn() -> Places| {
            for &register in perspective {
                load(
                    Component::full(register),
                    &values_at(&places(), |at| primitive.weights(at)),
                );
            }
            for &register in linear {
                load(
                    Component::full(register),
                    &values_at(&places(), |at| primitive.linear_weights(at)),
                );
            }
        };
        let shaded = || {
            self.places(
                self.sample
                    .map_or(CENTER, |sample| self.face.multisample.positions[sample]),
            )
        };
        load_weights([&inputs.weights, &inputs.linear_weights], &|| {
            self.places(CENTER)
        });
        load_weights(
            inputs.centroid_weights.each_ref().map(Option::as_slice),
            &|| self.centroids(),
        );
        load_weights(
            inputs.sample_weights.each_ref().map(Option::as_slice),
            &shaded,
        );
        if let Some(register) = inputs.coord_xy {
            let in_sixteenths = |pixels: f64| {
                f32::from_bits(small_integer((pixels * 16.0).floor() as f32).cast_unsigned())
            };
            load(
                Component::full(register),
                &values_at(&shaded(), |[x, y]| [in_sixteenths(x), in_sixteenths(y)]),
            );
        }
        if let Some(register) = inputs.coord_zw {
            load(
                Component::full(register),
                &values_at(&shaded(), |at| {
                    [primitive.depth(at), primitive.inverse_w(at)]
                }),
            );
        }
        if let Some(register) = inputs.inverse_w {
            load(
                Component::full(register),
                &values_at(&self.places(CENTER), |at| [primitive.inverse_w(at)]),
            );
        }
        if let Some(register) = inputs.face {
            load(
                Component::half(register),
                &[[if self.face.front { 0 } else { 0xffff }; MAX_LANES]],
            );
        }
        if let Some(register) = inputs.sample_id {
            load(
                Component::half(register),
                &[[self.sample.unwrap_or(0) as u32; MAX_LANES]],
            );
        }
        if let Some(register) = inputs.sample_mask {
            let mask = |lane| {
                self.passing.iter().rfold(0, |mask, &lanes| {
                    mask << 1 | u32::from(has_lane(lanes, lane))
                })
            };
            load(Component::full(register), &[array::from_fn(mask)]);
        }
    }
}
