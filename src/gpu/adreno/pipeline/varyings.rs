//! The varyings of one wave of fragments.

use super::fragment::Fragments;
use super::inputs::{CENTER, values_at};
use crate::gpu::adreno::state::{Interpolation, SpriteCoordinate, Varying};
use crate::gpu::raster::{Shape, interpolate};
use crate::ir3::semantics::lanes::LaneMask;
use crate::machine::simd::with_simd;

pub struct Varyings<'a> {
    pub fragments: &'a Fragments<'a>,
    pub modes: &'a [Varying],
}

impl Varyings<'_> {
    /// Fills `result` with a location's value at the weights `ij`, or at the provoking vertex
    /// if there are none. Returns the lanes whose value is poison.
    pub fn fetch(&self, location: u32, ij: Option<[&[u32]; 2]>, result: &mut [u32]) -> LaneMask {
        let face = self.fragments.face;
        let mode = self
            .modes
            .get(location as usize)
            .copied()
            .unwrap_or_default();
        if let (Shape::Point(_), Some(coordinate)) = (face.shape, mode.sprite) {
            self.sprite(coordinate, result);
            return 0;
        }
        let at = |vertex| face.outputs.get(vertex, location as usize);
        // A rectangle's third corner has the x of its end and the y of its start.
        let corners = match (face.shape, mode.sprite) {
            (Shape::Line([start, end]), Some(SpriteCoordinate::T)) if face.is_rectangle => {
                [start, end, start]
            }
            (shape, _) => shape.corners(),
        };
        let value = match (mode.interpolation, ij) {
            (Interpolation::Zero, _) => Some(0),
            (Interpolation::One, _) => Some(1f32.to_bits()),
            (Interpolation::PrimitiveId, _) => Some(face.id),
            (Interpolation::View(view), _) => Some(view),
            (Interpolation::Flat, _) | (Interpolation::Smooth, None) => at(face.provoking),
            (Interpolation::Smooth, Some(ij)) => match corners.map(at) {
                [Some(first), Some(second), Some(third)] => {
                    interpolate_lanes([first, second, third].map(f32::from_bits), ij, result);
                    return 0;
                }
                _ => None,
            },
        };
        result.fill(value.unwrap_or(0));
        if value.is_some() { 0 } else { LaneMask::MAX }
    }

    fn sprite(&self, coordinate: SpriteCoordinate, result: &mut [u32]) {
        let [values] = values_at(&self.fragments.places(CENTER), |center| {
            let [s, t] = self.fragments.face.primitive.point_coordinates(center);
            [match coordinate {
                SpriteCoordinate::S => s,
                SpriteCoordinate::T => t,
                SpriteCoordinate::OneMinusT => 1.0 - t,
            }]
        });
        for (lane, value) in result.iter_mut().zip(values) {
            *lane = value;
        }
    }
}

with_simd! {
    fn interpolate_lanes(corners: [f32; 3], ij: [&[u32]; 2], result: &mut [u32]) {
        for ((bits, &i), &j) in result.iter_mut().zip(ij[0]).zip(ij[1]) {
            let value = interpolate(corners, [f32::from_bits(i), f32::from_bits(j)]);
            // The bits of the host's own NaN would depend on its SIMD level.
            *bits = if value.is_nan() {
                f32::NAN.to_bits()
            } else {
                value.to_bits()
            };
        }
    }
}
