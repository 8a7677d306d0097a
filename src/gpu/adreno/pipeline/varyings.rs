//! The varyings of one wave of fragments.

use super::fragment::{Face, fill_lanes};
use crate::gpu::adreno::state::{Interpolation, SpriteCoordinate, Varying};
use crate::gpu::raster::{Quad, Shape, interpolate};
use crate::ir3::exec::LaneMask;

pub struct Varyings<'a> {
    pub face: &'a Face<'a>,
    pub quads: &'a [Quad],
    pub modes: &'a [Varying],
}

impl Varyings<'_> {
    /// Fills `result` with a location's value at the weights `ij`, or at the provoking vertex
    /// if there are none. Returns the lanes whose value is poison.
    pub fn fetch(&self, location: u32, ij: Option<[&[u32]; 2]>, result: &mut [u32]) -> LaneMask {
        let (face, mode) = (self.face, self.modes.get(location as usize).copied().unwrap_or_default());
        if let (Shape::Point(_), Some(coordinate)) = (face.shape, mode.sprite) {
            self.sprite(coordinate, result);
            return 0;
        }
        let at = |vertex| face.outputs.get(vertex, location as usize);
        let value = match (mode.interpolation, ij) {
            (Interpolation::Zero, _) => Some(0),
            (Interpolation::One, _) => Some(1f32.to_bits()),
            (Interpolation::PrimitiveId, _) => Some(face.id),
            (Interpolation::Flat, _) | (Interpolation::Smooth, None) => at(face.provoking),
            (Interpolation::Smooth, Some([i, j])) => match face.shape.corners().map(at) {
                [Some(first), Some(second), Some(third)] => {
                    let corners = [first, second, third].map(f32::from_bits);
                    for ((value, &i), &j) in result.iter_mut().zip(i).zip(j) {
                        *value = interpolate(corners, [i, j].map(f32::from_bits)).to_bits();
                    }
                    return 0;
                }
                _ => None,
            },
        };
        result.fill(value.unwrap_or(0));
        if value.is_some() { 0 } else { LaneMask::MAX }
    }

    fn sprite(&self, coordinate: SpriteCoordinate, result: &mut [u32]) {
        let [values] = fill_lanes(self.quads, |center| {
            let [s, t] = self.face.primitive.point_coordinates(center);
            [match coordinate {
                SpriteCoordinate::S => s,
                SpriteCoordinate::T => t,
                SpriteCoordinate::OneMinusT => 1.0 - t,
            }
            .to_bits()]
        });
        result.iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
    }
}
