//! Texture lookups whose coordinates and level of detail are ranges.
//!
//! A linear filter is multilinear between texel centres, so over a box of coordinates its extremes
//! lie on the grid made of the box's sides and the centres inside it. A lookup is the hull over
//! that grid, and over every level, filter, layer and cube face that its ranges allow.

mod bytes;

use smallvec::{SmallVec, smallvec};

use super::memory::Memory;
use super::model::{Format as Arithmetic, Model};
use super::number::{Lane, Real, lowest_bit};
use super::picture::Picture;
use crate::ir::Scalar;
use crate::program::Target;
use crate::script::{CompareFunction, DepthMode, Format, Texture, Wrap};

pub(super) type Texel = [Lane; 4];

/// A coordinate has at least 8 bits within a texel, and a level of detail 4 within a level.
const SUBTEXEL_BITS: i32 = 8;
const SUBLEVEL_BITS: i32 = 4;
/// The error of the logarithm that gives the level of detail, which is often piecewise linear.
const LOD_ERROR: f64 = 0.125;
/// Beyond every level.
const FAR_LOD: f64 = 64.0;
/// A lookup that spans more grid points than this is undefined.
const MAX_STOPS: usize = 256;

/// One invocation's request.
pub(super) struct Lookup {
    /// After any projection. An array's layer follows the last axis.
    pub coordinate: [Real; 4],
    pub offset: [i32; 3],
    pub compare: Option<Real>,
    pub lod: Real,
}

/// A texel along one axis, and the weight of the next one.
type Stop = (i32, f64);
type Stops = SmallVec<[Stop; 4]>;

/// A complete texture, ready to be read.
#[derive(Clone, Copy)]
pub(super) struct Sampler<'a> {
    pub texture: &'a Texture,
    pub picture: &'a Picture,
    pub memory: &'a Memory,
    pub model: &'a Model,
    /// The first and last level.
    pub levels: (u32, u32),
    /// Whether a linear filter reads across the edges of a cube's faces.
    pub is_seamless: bool,
}

/// Whether a comparison holds, given the range of `incoming - stored`.
pub(super) fn holds(function: CompareFunction, incoming: Real, stored: Real) -> Option<bool> {
    use CompareFunction::{Always, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    let low = incoming.low - stored.high;
    let high = incoming.high - stored.low;
    let cases = [
        (
            low < 0.0,
            matches!(function, Less | LessEqual | NotEqual | Always),
        ),
        (
            low <= 0.0 && high >= 0.0,
            matches!(function, Equal | LessEqual | GreaterEqual | Always),
        ),
        (
            high > 0.0,
            matches!(function, Greater | GreaterEqual | NotEqual | Always),
        ),
    ];
    let can_be = |outcome| cases.contains(&(true, outcome));
    (can_be(true) != can_be(false)).then(|| can_be(true))
}

impl Sampler<'_> {
    fn axes(&self) -> usize {
        if self.texture.spec.target == Target::Cube {
            2
        } else {
            self.texture.spec.target.dimensions().into()
        }
    }

    /// Whether the level of detail can change the result.
    pub fn needs_lod(&self) -> bool {
        let sampler = &self.texture.sampler;
        self.levels.0 != self.levels.1 || sampler.minify.is_linear() != sampler.magnify.is_linear()
    }

    /// The level of detail at which the coordinate changes by these amounts per pixel, in x and in
    /// y.
    pub fn lod(&self, gradients: [[Real; 3]; 2]) -> Real {
        if self.texture.spec.target == Target::Cube {
            return Real::between(-FAR_LOD, FAR_LOD);
        }
        let mut least = 0.0f64;
        let mut squares = 0.0;
        for (axis, (across, up)) in gradients[0]
            .iter()
            .zip(&gradients[1])
            .enumerate()
            .take(self.axes())
        {
            let change = across.abs().max(up.abs());
            let scale = self.scale(self.levels.0, axis);
            least = least.max(change.low * scale);
            squares += (change.high * scale).powi(2);
        }
        let level = |texels: f64| libm::log2(texels).clamp(-FAR_LOD, FAR_LOD);
        Real::between(level(least) - LOD_ERROR, level(squares.sqrt()) + LOD_ERROR)
    }

    /// Texels to a unit of the coordinate.
    #[inline(always)]
    fn scale(&self, level: u32, axis: usize) -> f64 {
        let spec = &self.texture.spec;
        if spec.target == Target::Rectangle {
            1.0
        } else {
            spec.level_size(level)[axis].into()
        }
    }

    /// Allows for fixed point with some fractional bits.
    #[inline(always)]
    fn quantised(&self, value: Real, bits: i32) -> Real {
        match value.exact() {
            _ if self.model.is_nominal => Real::point(value.middle()),
            Some(exact) if lowest_bit(exact) >= -bits => value,
            _ => Real::around(
                value.middle(),
                value.radius() + value.size() * 1e-6 + f64::from(1 << bits).recip(),
            ),
        }
    }

    pub fn sample(&self, lookup: &Lookup) -> Option<Texel> {
        self.over_levels(lookup).map(|texel| self.finished(texel))
    }

    #[inline(always)]
    fn over_levels(&self, lookup: &Lookup) -> Option<Texel> {
        let sampler = &self.texture.sampler;
        let (base, last) = self.levels;
        if !self.needs_lod() {
            return self.at_level(lookup, base, sampler.magnify.is_linear());
        }
        let bias = f64::from(sampler.lod_bias);
        let lod = self.quantised(
            Real::between(lookup.lod.low + bias, lookup.lod.high + bias),
            SUBLEVEL_BITS,
        );
        let mut results = SmallVec::<[Texel; 2]>::new();
        // Old versions of GL magnify up to 0.5 for some pairs of filters.
        let may_lag =
            sampler.magnify.is_linear() && !sampler.minify.is_linear() && !self.model.is_nominal;
        if lod.low <= if may_lag { 0.5 } else { 0.0 } {
            results.push(self.at_level(lookup, base, sampler.magnify.is_linear())?);
        }
        if lod.high > 0.0 {
            let minified =
                |level: i32| self.at_level(lookup, base + level as u32, sampler.minify.is_linear());
            let lod = lod.clamped(0.0, (last - base).into());
            if sampler.minify.blends_levels() {
                let mut stops = Stops::new();
                linear_stops(lod, &mut stops)?;
                for (level, weight) in stops {
                    results.push(self.blend(minified(level)?, || minified(level + 1), weight)?);
                }
            } else {
                let last = if self.model.is_nominal {
                    (lod.high - 0.5).ceil()
                } else {
                    (lod.high + 0.5).floor()
                };
                for level in (lod.low - 0.5).ceil() as i32..=last as i32 {
                    results.push(minified(level)?);
                }
            }
        }
        results.into_iter().reduce(|a, b| self.either(a, b))
    }

    /// `texelFetch`
    pub fn fetch(&self, level: i32, position: [i32; 3]) -> Option<Texel> {
        let level = self
            .levels
            .0
            .checked_add(level.try_into().ok()?)
            .filter(|&level| level <= self.levels.1)?;
        Some(self.spread(self.read(level, position)?))
    }

    /// `textureGather`
    pub fn gather(&self, lookup: &Lookup, component: usize) -> Option<Texel> {
        let level = self.levels.0;
        self.over_layers(lookup, true, |coordinate, layer| {
            let stops = |axis: usize| {
                let at = self.in_texels(coordinate[axis], level, axis, lookup.offset[axis]);
                let mut stops = Stops::new();
                nearest_stops(Real::between(at.low - 0.5, at.high - 0.5), &mut stops)
                    .map(|()| stops)
            };
            self.over_grid(
                &[stops(0)?, stops(1)?, smallvec![(layer, 0.0)]],
                |[(x, _), (y, _), _]| {
                    let corner = |x, y| {
                        let texel = self.tap(lookup, level, [x, y, layer]);
                        if lookup.compare.is_some() {
                            texel[0]
                        } else {
                            self.spread(texel)[component]
                        }
                    };
                    Some([
                        corner(x, y + 1),
                        corner(x + 1, y + 1),
                        corner(x + 1, y),
                        corner(x, y),
                    ])
                },
            )
        })
    }

    fn at_level(&self, lookup: &Lookup, level: u32, is_linear: bool) -> Option<Texel> {
        self.over_layers(lookup, is_linear, |coordinate, layer| {
            let mut grid = [Stops::new(), Stops::new(), Stops::new()];
            for (axis, stops) in grid.iter_mut().enumerate() {
                if axis >= self.axes() {
                    stops.push((if axis == 2 { layer } else { 0 }, 0.0));
                    continue;
                }
                let at = self.in_texels(coordinate[axis], level, axis, lookup.offset[axis]);
                if is_linear {
                    linear_stops(Real::between(at.low - 0.5, at.high - 0.5), stops)?;
                } else {
                    nearest_stops(at, stops)?;
                }
            }
            match self.over_bytes(lookup, level, &grid) {
                Some(colour) => Some(colour.texel()),
                None => self.over_grid(&grid, |stops| self.filtered(lookup, level, stops, 3)),
            }
        })
    }

    #[inline(always)]
    fn in_texels(&self, coordinate: Real, level: u32, axis: usize, offset: i32) -> Real {
        let place = |at: f64| at * self.scale(level, axis) + f64::from(offset);
        self.quantised(
            Real::between(place(coordinate.low), place(coordinate.high)),
            SUBTEXEL_BITS,
        )
    }

    /// The hull over the layers or faces that a lookup may read, each with the coordinate within
    /// it.
    fn over_layers(
        &self,
        lookup: &Lookup,
        is_linear: bool,
        read: impl Fn(&[Real; 4], i32) -> Option<Texel>,
    ) -> Option<Texel> {
        let spec = &self.texture.spec;
        if spec.target == Target::Cube {
            let mut faces =
                (0..6).filter_map(|face| Some((on_face(lookup.coordinate, face)?, face)));
            let margin = 0.5 / self.scale(self.levels.1, 0);
            let within = |(coordinate, face): ([Real; 4], i32)| {
                let is_at_seam = coordinate[..2]
                    .iter()
                    .any(|at| at.low < margin || at.high > 1.0 - margin);
                if is_at_seam && is_linear && self.is_seamless {
                    None
                } else {
                    read(&coordinate, face)
                }
            };
            let first = within(faces.next()?)?;
            return faces.try_fold(first, |hull, face| Some(self.either(hull, within(face)?)));
        }
        if !spec.target.is_array() {
            return read(&lookup.coordinate, 0);
        }
        let layer = lookup.coordinate[self.axes()]
            .clamped(0.0, (spec.size[2] - 1).into())
            .rounded();
        let first = if self.model.is_nominal {
            layer.high
        } else {
            layer.low
        } as i32;
        let others = first + 1..=layer.high as i32;
        let read = |layer| read(&lookup.coordinate, layer);
        others.into_iter().try_fold(read(first)?, |hull, layer| {
            Some(self.either(hull, read(layer)?))
        })
    }

    fn over_grid(
        &self,
        [xs, ys, zs]: &[Stops; 3],
        read: impl Fn([Stop; 3]) -> Option<Texel>,
    ) -> Option<Texel> {
        let mut points = zs.iter().flat_map(|&z| {
            ys.iter()
                .flat_map(move |&y| xs.iter().map(move |&x| [x, y, z]))
        });
        let first = read(
            points
                .next()
                .filter(|_| xs.len() * ys.len() * zs.len() <= MAX_STOPS)?,
        )?;
        points.try_fold(first, |hull, point| Some(self.either(hull, read(point)?)))
    }

    /// Blends along the first `axes` axes.
    fn filtered(
        &self,
        lookup: &Lookup,
        level: u32,
        mut stops: [Stop; 3],
        axes: usize,
    ) -> Option<Texel> {
        let Some(axis) = (0..axes).rfind(|&axis| stops[axis].1 > 0.0) else {
            return Some(self.tap(lookup, level, stops.map(|(texel, _)| texel)));
        };
        let first = self.filtered(lookup, level, stops, axis)?;
        stops[axis].0 += 1;
        self.blend(
            first,
            || self.filtered(lookup, level, stops, axis),
            stops[axis].1,
        )
    }

    fn blend(
        &self,
        first: Texel,
        second: impl FnOnce() -> Option<Texel>,
        weight: f64,
    ) -> Option<Texel> {
        let second = if weight > 0.0 { second()? } else { first };
        let is_bytes = self.picture.format == Format::Rgba8;
        let channel = |a: Real, b: Real| {
            let between = |a: f64, b: f64| a + (b - a) * weight;
            // Each of up to three blends in a row has its share of the model's error.
            let error = 4.0 * Arithmetic::SINGLE.unit * a.size().max(b.size())
                + if is_bytes {
                    self.model.filter_error / 3.0
                } else {
                    0.0
                };
            Real::between(
                between(a.low, b.low) - error,
                between(a.high, b.high) + error,
            )
            .clamped(
                if a.low.min(b.low) >= 0.0 {
                    0.0
                } else {
                    f64::MIN
                },
                f64::MAX,
            )
        };
        Some(std::array::from_fn(|index| {
            match (first[index], second[index]) {
                (a, b) if a == b => a,
                (a, b) => a.real().zip(b.real()).map(|(a, b)| channel(a, b)).into(),
            }
        }))
    }

    fn either(&self, a: Texel, b: Texel) -> Texel {
        std::array::from_fn(|channel| a[channel].or(b[channel], self.picture.format.scalar()))
    }

    fn read(&self, level: u32, position: [i32; 3]) -> Option<Texel> {
        let word = self.picture.locate(level, position)?;
        let words = &self.memory.area(word.area)[word.index..];
        Some(std::array::from_fn(|channel| {
            self.picture.decode(words[channel])
        }))
    }

    #[inline]
    fn wrapped(&self, at: i32, axis: usize, size: i32) -> i32 {
        match self.texture.sampler.wrap[axis] {
            _ if (0..size).contains(&at) => at,
            Wrap::Repeat if self.texture.spec.target != Target::Cube || !self.is_seamless => {
                at.rem_euclid(size)
            }
            Wrap::ClampToBorder => at,
            _ => at.clamp(0, size - 1),
        }
    }

    /// One texel, wrapped, and compared if the lookup compares.
    fn tap(&self, lookup: &Lookup, level: u32, mut position: [i32; 3]) -> Texel {
        let sampler = &self.texture.sampler;
        let size = self.texture.spec.level_size(level);
        for (axis, at) in position.iter_mut().enumerate().take(self.axes()) {
            *at = self.wrapped(*at, axis, size[axis].cast_signed());
        }
        let border = || {
            self.picture
                .encode(sampler.border.map(Lane::float))
                .map(|lane| self.picture.decode(lane))
        };
        let mut texel = self.read(level, position).unwrap_or_else(border);
        if let Some((function, incoming)) = sampler.compare.zip(lookup.compare) {
            let outcome = texel[0]
                .real()
                .map(|stored| holds(function, incoming.clamped(0.0, 1.0), stored));
            let as_float = |passes: bool| Real::point(f64::from(u8::from(passes)));
            texel[0] = outcome
                .map(|outcome| outcome.map_or(Real::between(0.0, 1.0), as_float))
                .into();
        }
        texel
    }

    /// Spreads a depth over the channels.
    fn spread(&self, texel: Texel) -> Texel {
        let depth = texel[0];
        let zero = Lane::Bits(0);
        let one = Lane::float(1.0);
        match self.texture.sampler.depth_mode {
            _ if self.picture.format != Format::Depth => texel,
            DepthMode::Luminance => [depth, depth, depth, one],
            DepthMode::Intensity => [depth; 4],
            DepthMode::Alpha => [zero, zero, zero, depth],
            DepthMode::Red => [depth, zero, zero, one],
        }
    }

    #[inline]
    fn finished(&self, texel: Texel) -> Texel {
        let texel = self.spread(texel);
        if !self.model.is_nominal || self.picture.format.scalar() != Scalar::Float {
            return texel;
        }
        texel.map(|channel| match channel {
            Lane::Real(real) => Lane::float(real.middle() as f32),
            _ => channel,
        })
    }
}

/// Adds the texels that a range touches.
#[inline(always)]
fn nearest_stops(at: Real, stops: &mut Stops) -> Option<()> {
    let is_near = at.size() < f64::from(1 << 23) && at.high - at.low < MAX_STOPS as f64;
    for texel in is_near.then(|| whole_part(at.low)..whole_part(at.high) + 1)? {
        stops.push((texel, 0.0));
    }
    Some(())
}

/// Gives an empty list the ends of a range, and the whole numbers between them.
#[inline(always)]
fn linear_stops(at: Real, stops: &mut Stops) -> Option<()> {
    nearest_stops(at, stops)?;
    stops[0].1 = at.low - f64::from(stops[0].0);
    if at.high > at.low {
        let last = whole_part(at.high);
        stops.push((last, at.high - f64::from(last)));
    }
    Some(())
}

/// The floor of a small number. `f64::floor` is a call on processors without SSE4.
#[inline(always)]
fn whole_part(value: f64) -> i32 {
    let truncated = value as i32;
    truncated - i32::from(f64::from(truncated) > value)
}

/// The coordinate within a face of a cube, if a direction may point at that face.
fn on_face([x, y, z, _]: [Real; 4], face: i32) -> Option<[Real; 4]> {
    let (major, s, t) = match face {
        0 => (x, z.negated(), y.negated()),
        1 => (x.negated(), z, y.negated()),
        2 => (y, x, z),
        3 => (y.negated(), x, z.negated()),
        4 => (z, x, y.negated()),
        _ => (z.negated(), x.negated(), y.negated()),
    };
    let least = major
        .low
        .max(s.abs().low)
        .max(t.abs().low)
        .max(f64::MIN_POSITIVE);
    let project = |along: Real| {
        let ratios = [
            along.low / least,
            along.low / major.high,
            along.high / least,
            along.high / major.high,
        ];
        let bound = |pick: fn(f64, f64) -> f64| {
            ratios.into_iter().fold(f64::NAN, pick).clamp(-1.0, 1.0) / 2.0 + 0.5
        };
        Real::between(bound(f64::min) - 1e-6, bound(f64::max) + 1e-6)
    };
    (major.high >= least).then(|| [project(s), project(t), major, major])
}
