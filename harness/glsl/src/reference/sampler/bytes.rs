//! The fast path for the commonest lookup: a few neighbouring texels of bytes, all exactly known.
//!
//! Its plain twin reads and blends [`Lane`]s anew for each point of the grid. This reads each texel
//! once, and computes the same bounds for all four channels side by side.

use super::{Lookup, Sampler, Stop, Stops, Texel};
use crate::reference::model::Format as Arithmetic;
use crate::reference::number::{Lane, Real, greater, lesser};
use crate::reference::picture::BYTE_SCALING_ERROR;
use crate::script::Format;

/// The most texels along an axis.
const SIDE: usize = 3;

/// The bounds of four channels. They are equal only for the exact bits of 0 or 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Colour {
    low: [f64; 4],
    high: [f64; 4],
}

impl Colour {
    #[inline(always)]
    fn decode(words: &[Lane]) -> Option<Self> {
        let mut colour = Self::default();
        for (channel, word) in words.first_chunk::<4>()?.iter().enumerate() {
            let Lane::Bits(bits) = *word else { return None };
            let value = f64::from(f32::from_bits(bits));
            let error = match value {
                _ if bits == 0 || value == 1.0 => 0.0,
                0.001..1.0 => BYTE_SCALING_ERROR,
                _ => return None,
            };
            colour.low[channel] = value * (1.0 - error);
            colour.high[channel] = lesser(value * (1.0 + error), 1.0);
        }
        Some(colour)
    }

    #[inline(always)]
    fn blend(self, other: Self, weight: f64, filter_error: f64) -> Self {
        let mut blended = self;
        for channel in 0..4 {
            let [a, b] = [self, other].map(|it| [it.low[channel], it.high[channel]]);
            let error = 4.0 * Arithmetic::SINGLE.unit * greater(a[1], b[1]) + filter_error / 3.0;
            let low = greater(a[0] + (b[0] - a[0]) * weight - error, 0.0);
            let high = a[1] + (b[1] - a[1]) * weight + error;
            let are_equal = (a[0] == b[0]) & (a[1] == b[1]);
            blended.low[channel] = if are_equal { a[0] } else { low };
            blended.high[channel] = if are_equal { a[1] } else { high };
        }
        blended
    }

    #[inline(always)]
    fn hull(mut self, other: Self) -> Self {
        for channel in 0..4 {
            self.low[channel] = lesser(self.low[channel], other.low[channel]);
            self.high[channel] = greater(self.high[channel], other.high[channel]);
        }
        self
    }

    #[inline(always)]
    pub fn texel(self) -> Texel {
        let lane = |low: f64, high: f64| {
            if low == high {
                Lane::float(low as f32)
            } else {
                Lane::Real(Real::between(low, high))
            }
        };
        let Self { low, high } = self;
        [
            lane(low[0], high[0]),
            lane(low[1], high[1]),
            lane(low[2], high[2]),
            lane(low[3], high[3]),
        ]
    }
}

/// The first texel that some stops read, and how many they read.
#[inline(always)]
fn extent(stops: &[Stop]) -> Option<(i32, usize)> {
    let first = stops.first()?.0;
    let mut last = first;
    for &(texel, weight) in stops {
        last = last.max(texel + i32::from(weight > 0.0));
    }
    Some((first, (last - first + 1) as usize)).filter(|&(_, count)| count <= SIDE)
}

impl Sampler<'_> {
    /// The hull over a grid within one layer, or `None` if this path does not apply.
    pub(super) fn over_bytes(
        &self,
        lookup: &Lookup,
        level: u32,
        grid: &[Stops; 3],
    ) -> Option<Colour> {
        let [xs, ys, zs] = grid.each_ref().map(Stops::as_slice);
        let &[(layer, _)] = zs else { return None };
        let compares = self.texture.sampler.compare.is_some() && lookup.compare.is_some();
        if self.picture.format != Format::Rgba8
            || self.model.is_nominal
            || compares
            || self.axes() != 2
        {
            return None;
        }
        let (left, columns) = extent(xs)?;
        let (bottom, rows) = extent(ys)?;
        let [width, height, _] = self.picture.size(level)?.map(u32::cast_signed);
        let words = self.memory.area(self.picture.area);
        let mut texels = [[Colour::default(); SIDE]; SIDE];
        for (row, y) in texels[..rows].iter_mut().zip(bottom..) {
            let y = self.wrapped(y, 1, height);
            for (texel, x) in row[..columns].iter_mut().zip(left..) {
                let word = self
                    .picture
                    .locate(level, [self.wrapped(x, 0, width), y, layer])?;
                *texel = Colour::decode(&words[word.index..])?;
            }
        }
        let along = |line: &[Colour; SIDE], at: i32, weight: f64| {
            let first = line[at as usize];
            if weight > 0.0 {
                first.blend(line[at as usize + 1], weight, self.model.filter_error)
            } else {
                first
            }
        };
        let mut hull = Colour {
            low: [f64::MAX; 4],
            high: [f64::MIN; 4],
        };
        for &(x, across) in xs {
            let mut column = [Colour::default(); SIDE];
            for (colour, row) in column.iter_mut().zip(&texels[..rows]) {
                *colour = along(row, x - left, across);
            }
            for &(y, up) in ys {
                hull = hull.hull(along(&column, y - bottom, up));
            }
        }
        Some(hull)
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand::seq::IndexedRandom;
    use shadersim_seeds::for_each_seed;

    use super::super::{linear_stops, nearest_stops};
    use super::*;
    use crate::program::Target;
    use crate::reference::Model;
    use crate::reference::memory::Memory;
    use crate::reference::picture::Picture;
    use crate::script::{Pattern, Texture, TextureSpec, Wrap};

    #[test]
    fn lookups_of_bytes_agree_with_their_plain_twin() {
        let mut compared = 0;
        for_each_seed(200, |rng| {
            let model = [Model::ADRENO, Model::FP32].choose(rng).unwrap();
            let spec = TextureSpec {
                target: Target::D2Array,
                format: Format::Rgba8,
                size: [rng.random_range(1..6), rng.random_range(1..6), 2],
                levels: 1,
                pattern: Pattern::Storage,
            };
            let mut memory = Memory::default();
            let picture = Picture::new(&spec, false, model, &mut memory).unwrap();
            for word in memory.area_mut(picture.area) {
                *word =
                    Lane::float(f32::from(*[0u8, 1, 77, 254, 255].choose(rng).unwrap()) / 255.0);
            }
            let mut texture = Texture::new(spec, false);
            let wraps = [Wrap::Repeat, Wrap::ClampToEdge, Wrap::ClampToBorder];
            texture.sampler.wrap = [(); 3].map(|()| *wraps.choose(rng).unwrap());
            let sampler = Sampler {
                texture: &texture,
                picture: &picture,
                memory: &memory,
                model,
                levels: (0, 0),
                is_seamless: false,
            };
            let zero = Real::point(0.0);
            let lookup = Lookup {
                coordinate: [zero; 4],
                offset: [0; 3],
                compare: None,
                lod: zero,
            };
            for _ in 0..20 {
                let add_stops = [linear_stops, nearest_stops].choose(rng).unwrap();
                let mut grid = [Stops::new(), Stops::new(), Stops::from_slice(&[(1, 0.0)])];
                for stops in &mut grid[..2] {
                    let middle = f64::from(rng.random_range(-16..48)) / 8.0;
                    add_stops(
                        Real::around(middle, *[0.0, 0.004, 0.6].choose(rng).unwrap()),
                        stops,
                    )
                    .unwrap();
                }
                if let Some(fast) = sampler.over_bytes(&lookup, 0, &grid) {
                    let plain = sampler.over_grid(&grid, |at| sampler.filtered(&lookup, 0, at, 3));
                    assert_eq!(Some(fast.texel()), plain, "{grid:?}");
                    compared += 1;
                }
            }
        });
        assert!(compared > 1000, "{compared}");
    }
}
