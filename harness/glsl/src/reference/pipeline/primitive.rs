//! Which pixels a point or a triangle may cover, and the ranges that interpolation gives there.
//!
//! A corner is only known to within some `slop`: its own range, and the snapping to subpixels.
//! Moving the corners by that much is, to first order, moving the pixel by that much. So each edge
//! has a band of doubt, and each weight an error in proportion to its gradient. GL leaves open the
//! rule for a centre exactly on an edge.

use std::array::from_fn;
use std::ops::Range;

use smallvec::SmallVec;

use super::vertex::Corner;
use crate::reference::model::{Format, power_of_two};
use crate::reference::number::{Real, lowest_bit};

/// A rasteriser snaps corners to at least 1/256 of a pixel here. Those on sixteenths stay where
/// they are on any.
const SNAPPING: f64 = power_of_two(-8);
const STABLE_GRAIN: i32 = -4;
/// Roundings in setting up and evaluating a plane, and in dividing by w.
const INTERPOLATION_ERROR: f64 = 8.0 * Format::SINGLE.unit;

/// `dx * x + dy * y + origin`
#[derive(Clone, Copy, Default)]
struct Plane {
    dx: f64,
    dy: f64,
    origin: f64,
}

impl Plane {
    fn at(self, [x, y]: [f64; 2]) -> f64 {
        self.dx * x + self.dy * y + self.origin
    }

    fn slope(self) -> f64 {
        self.dx.abs() + self.dy.abs()
    }
}

/// The ends of an edge, with the inside on its left. The neighbour across it has them the other way
/// round.
pub type EdgeKey = [[u64; 2]; 2];

#[derive(Clone, Copy)]
struct Edge {
    /// Positive inside.
    plane: Plane,
    key: EdgeKey,
}

impl Edge {
    fn new(from: [f64; 2], to: [f64; 2]) -> Self {
        let plane = Plane {
            dx: from[1] - to[1],
            dy: to[0] - from[0],
            origin: from[0] * to[1] - from[1] * to[0],
        };
        Self {
            plane,
            key: [from, to].map(|end| end.map(f64::to_bits)),
        }
    }

    /// One legal rule for a centre on the edge: of two neighbours, exactly one takes it.
    fn takes_ties(&self) -> bool {
        self.plane.dx > 0.0 || (self.plane.dx == 0.0 && self.plane.dy < 0.0)
    }
}

/// Whether a primitive covers a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cover {
    No,
    Yes,
    /// Either it does, or a neighbour across this edge would.
    AtEdge(EdgeKey),
    Maybe,
}

/// Why there is nothing to interpolate.
pub enum Degenerate {
    Empty,
    /// It may cover any of these pixels, with any values.
    Unknown([Range<u32>; 2]),
}

pub type Assembled = Result<Primitive, Degenerate>;

/// The weights of the corners at one pixel.
#[derive(Clone, Copy, Default)]
pub struct Weights {
    shares: [f64; 3],
    errors: [f64; 3],
    /// How large each corner's terms get in a plane equation about the window's origin.
    reaches: [f64; 3],
}

/// The viewport, and how exactly things are placed in it.
#[derive(Clone, Copy)]
pub struct Raster {
    pub size: [u32; 2],
    pub is_nominal: bool,
    /// Whether a triangle that is wholly clipped away still matters, for where it would have been.
    pub keeps_clipped: bool,
}

pub struct Primitive {
    /// A point has the same one three times. The last provokes.
    pub corners: [Corner; 3],
    pub bounds: [Range<u32>; 2],
    pub is_front: bool,
    /// The centre and the size of a point.
    pub sprite: Option<([f64; 2], f64)>,
    edges: SmallVec<[Edge; 4]>,
    weights: [Plane; 3],
    slop: f64,
    /// How far an edge may be from where it is taken to be.
    margin: f64,
    /// If interpolation needs no division, the exponent of which all weights are multiples.
    weight_grain: Option<i32>,
    /// The entries of [`Corner::distances`] that may cut it.
    cuts: SmallVec<[usize; 2]>,
    is_certain: bool,
    is_nominal: bool,
}

impl Raster {
    /// A corner's place in the window, and how far from there it may be.
    fn place(self, corner: &Corner) -> ([f64; 2], f64) {
        let w = corner.clip[3];
        let [(x, x_error), (y, y_error)] = [0, 1].map(|axis| {
            let along = corner.clip[axis];
            let half = f64::from(self.size[axis]) / 2.0;
            let ratio = along.middle() / w.middle();
            (
                (ratio + 1.0) * half,
                (along.radius() + ratio.abs() * w.radius()) / w.low * half,
            )
        });
        let error = x_error.max(y_error);
        match error == 0.0 && lowest_bit(x).min(lowest_bit(y)) >= STABLE_GRAIN {
            _ if self.is_nominal => ([x, y].map(|at| (at / SNAPPING).round() * SNAPPING), 0.0),
            true => ([x, y], 0.0),
            false => {
                let error = error
                    + (x.abs().max(y.abs()) + f64::from(self.size[0].max(self.size[1])))
                        * INTERPOLATION_ERROR;
                let off_grid = |at: f64| {
                    (at - (at * power_of_two(-STABLE_GRAIN)).round() * power_of_two(STABLE_GRAIN))
                        .abs()
                };
                let off_grid = off_grid(x).max(off_grid(y));
                (
                    [x, y],
                    error
                        + if off_grid + error < SNAPPING / 2.0 {
                            off_grid
                        } else {
                            SNAPPING
                        },
                )
            }
        }
    }

    /// The pixels whose centres are within `margin` of the box around some places.
    fn pixels_near(self, places: &[[f64; 2]], margin: f64) -> [Range<u32>; 2] {
        [0, 1].map(|axis| {
            let bound = |pick: fn(f64, f64) -> f64| {
                places.iter().map(|place| place[axis]).fold(f64::NAN, pick)
            };
            let inside = |at: f64| (at as u32).min(self.size[axis]);
            inside((bound(f64::min) - margin - 0.5).ceil())
                ..inside((bound(f64::max) + margin + 0.5).floor())
        })
    }

    pub fn everywhere(self) -> Degenerate {
        Degenerate::Unknown(self.size.map(|side| 0..side))
    }

    /// Anything in the box around some corners. Lines are followed no further: implementations may
    /// differ by a pixel, in coverage and in interpolation.
    pub fn within(self, corners: &[Corner]) -> Degenerate {
        let (places, slops): (Vec<_>, Vec<_>) = corners.iter().map(|it| self.place(it)).unzip();
        let slop = slops.into_iter().fold(0.0, f64::max);
        Degenerate::Unknown(self.pixels_near(&places, 1.5 + slop))
    }

    pub fn point(self, corner: Corner, size: Real) -> Result<Primitive, Degenerate> {
        let (centre, slop) = self.place(&corner);
        if corner.distances.iter().any(|distance| distance.high < 0.0) {
            return Err(Degenerate::Empty);
        }
        let is_whole = self.is_nominal || size.exact().is_some_and(|size| size.fract() == 0.0);
        // A size may be rounded to whole pixels. The centre then moves to suit it, which changes no
        // pixel's coverage.
        let sizes = [size.low, size.high, size.low.round(), size.high.round()];
        let spread = sizes
            .iter()
            .map(|other| (other - size.middle()).abs())
            .fold(0.0, f64::max);
        let margin = if is_whole { slop } else { slop + spread / 2.0 };
        let slop = if is_whole {
            slop
        } else {
            slop + size.radius() / 2.0 + 0.75
        };
        let radius = size.middle() / 2.0;
        let square = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
            .map(|side: [f64; 2]| [0, 1].map(|axis| centre[axis] + side[axis] * radius));
        let is_inside =
            corner.distances.iter().all(|distance| distance.low >= 0.0) && !is_outside(&corner);
        // A rasteriser may divide even a point's varyings by w, and multiply them again.
        let weight_grain = (corner.clip[3].exact() == Some(1.0)).then_some(0);
        Ok(Primitive {
            bounds: self.pixels_near(&square, margin),
            corners: [corner.clone(), corner.clone(), corner],
            is_front: true,
            sprite: Some((centre, size.middle())),
            edges: (0..4)
                .map(|side| Edge::new(square[side], square[(side + 1) % 4]))
                .collect(),
            weights: [
                Plane::default(),
                Plane::default(),
                Plane {
                    origin: 1.0,
                    ..Plane::default()
                },
            ],
            slop,
            margin,
            weight_grain,
            cuts: SmallVec::new(),
            is_certain: is_inside || self.is_nominal,
            is_nominal: self.is_nominal,
        })
    }

    pub fn triangle(self, corners: [Corner; 3]) -> Result<Primitive, Degenerate> {
        let distances = |plane: usize| corners.iter().map(move |corner| corner.distances[plane]);
        let planes = 0..corners[0].distances.len();
        if !self.keeps_clipped
            && planes
                .clone()
                .any(|plane| distances(plane).all(|distance| distance.high < 0.0))
        {
            return Err(Degenerate::Empty);
        }
        let cuts: SmallVec<_> = planes
            .filter(|&plane| distances(plane).any(|distance| distance.low < 0.0))
            .collect();
        let placed = corners.each_ref().map(|corner| self.place(corner));
        let places = placed.map(|(place, _)| place);
        // Clipping makes new corners, which are snapped in turn.
        let is_clipped = !self.is_nominal && (!cuts.is_empty() || corners.iter().any(is_outside));
        let slop = placed.iter().fold(0.0, |most, &(_, slop)| slop.max(most));
        let margin = slop + if is_clipped { SNAPPING } else { 0.0 };

        let area = Edge::new(places[1], places[2]).plane.at(places[0]);
        let ends = |opposite: usize| {
            if area > 0.0 { [1, 2] } else { [2, 1] }.map(|step| places[(opposite + step) % 3])
        };
        let edges: [Edge; 3] = from_fn(|opposite| Edge::new(ends(opposite)[0], ends(opposite)[1]));
        let weights = edges.map(
            |Edge {
                 plane: Plane { dx, dy, origin },
                 ..
             }| {
                let [dx, dy, origin] = [dx, dy, origin].map(|term| term / area.abs());
                Plane { dx, dy, origin }
            },
        );
        let bounds = self.pixels_near(&places, margin);
        let thinness = slop * weights.iter().map(|weight| weight.slope()).sum::<f64>();
        if area == 0.0 && slop == 0.0 {
            return Err(Degenerate::Empty);
        } else if area == 0.0 || thinness >= 0.25 {
            return Err(Degenerate::Unknown(bounds));
        }
        let is_plain = margin == 0.0
            && area.abs() == power_of_two(lowest_bit(area))
            && corners
                .iter()
                .all(|corner| corner.clip[3].exact() == Some(1.0));
        let terms = weights
            .iter()
            .flat_map(|weight| [weight.dx / 2.0, weight.dy / 2.0, weight.origin]);
        Ok(Primitive {
            corners,
            bounds,
            is_front: area > 0.0,
            sprite: None,
            edges: edges.into_iter().collect(),
            weights,
            slop: slop / (1.0 - thinness),
            margin,
            weight_grain: terms.map(lowest_bit).min().filter(|_| is_plain),
            cuts,
            is_certain: true,
            is_nominal: self.is_nominal,
        })
    }
}

/// Whether a corner may be beyond a side of the viewport.
fn is_outside(
    Corner {
        clip: [x, y, _, w], ..
    }: &Corner,
) -> bool {
    x.size().max(y.size()) > w.low
}

impl Primitive {
    pub fn edge_keys(&self) -> impl Iterator<Item = EdgeKey> {
        self.edges.iter().map(|edge| edge.key)
    }

    /// Its cover before it is clipped. `settles` says of an edge whether any legal rule for ties
    /// on it will do.
    pub fn cover(&self, centre: [f64; 2], settles: impl Fn(EdgeKey) -> bool) -> Cover {
        let mut cover = Cover::Yes;
        for edge in &self.edges {
            let inside = edge.plane.at(centre);
            let band = self.margin * edge.plane.slope();
            let is_settled = inside == 0.0 && band == 0.0 && settles(edge.key);
            if inside < -band || (is_settled && !edge.takes_ties()) {
                return Cover::No;
            } else if inside <= band && !is_settled {
                cover = if cover == Cover::Yes {
                    Cover::AtEdge(edge.key)
                } else {
                    Cover::Maybe
                };
            }
        }
        cover
    }

    /// Whether clipping leaves a pixel of it.
    pub fn kept(&self, centre: [f64; 2]) -> Cover {
        let mut cover = if self.is_certain {
            Cover::Yes
        } else {
            Cover::Maybe
        };
        for &plane in &self.cuts {
            let distances = self
                .corners
                .each_ref()
                .map(|corner| corner.distances[plane]);
            match self
                .weights(centre, true)
                .map(|weights| self.interpolate(&weights, distances))
            {
                Some(distance) if distance.low >= 0.0 => {}
                Some(distance) if distance.high < 0.0 => return Cover::No,
                _ => cover = Cover::Maybe,
            }
        }
        cover
    }

    /// `None` if the pixel may be beyond the horizon, as a helper can be.
    pub fn weights(&self, centre: [f64; 2], has_perspective: bool) -> Option<Weights> {
        let linear = self.weights.map(|weight| weight.at(centre));
        let moved = self.slop * linear.iter().map(|weight| weight.abs()).sum::<f64>();
        let w = from_fn::<_, 3, _>(|at| {
            if has_perspective {
                self.corners[at].clip[3]
            } else {
                Real::point(1.0)
            }
        });
        let shares = from_fn::<_, 3, _>(|at| linear[at] / w[at].middle());
        let errors = from_fn::<_, 3, _>(|at| {
            (moved * self.weights[at].slope() + shares[at].abs() * w[at].radius()) / w[at].low
        });
        let inverse_w: f64 = shares.iter().sum();
        let least = inverse_w - errors.iter().sum::<f64>();
        let reach = |at: usize| {
            let Plane { dx, dy, origin } = self.weights[at];
            (1.0 + (dx * centre[0]).abs() + (dy * centre[1]).abs() + origin.abs())
                / (w[at].low * least)
        };
        (least > 0.0).then(|| Weights {
            shares: shares.map(|share| share / inverse_w),
            errors: errors.map(|error| error / least),
            reaches: from_fn(reach),
        })
    }

    /// Whether a value that is the same at all corners comes through interpolation unchanged.
    pub fn keeps_constants(&self) -> bool {
        self.is_nominal
            || self
                .corners
                .iter()
                .all(|at| at.clip[3].exact() == Some(1.0))
    }

    pub fn interpolate(&self, weights: &Weights, values: [Real; 3]) -> Real {
        let sum = |term: &dyn Fn(usize) -> f64| term(0) + term(1) + term(2);
        let middle = sum(&|at| weights.shares[at] * values[at].middle());
        if self.is_nominal {
            return Real::point(middle);
        }
        let largest = values
            .iter()
            .fold(0.0, |largest, value| value.size().max(largest));
        let reaches = sum(&|at| weights.reaches[at]);
        let reach = largest * reaches;
        let roundings = reaches * INTERPOLATION_ERROR / Format::SINGLE.unit;
        let grains = values.iter().map(|value| value.exact().map(lowest_bit));
        let grain = grains
            .min()
            .flatten()
            .zip(self.weight_grain)
            .map(|(values, weights)| values + weights);
        if let Some(grain) = grain.filter(|&grain| grain > -100 && reach < power_of_two(grain + 23))
        {
            return Real::point(middle)
                .made_of(largest, grain)
                .interpolated(roundings);
        }
        let spread = sum(&|at| {
            let error = weights.errors[at];
            let value = values[at];
            (weights.shares[at].abs() + error) * value.radius()
                + error * (value.middle() - middle).abs()
        });
        // The weights have no grain, so no sum with this is exact, even if it is zero.
        Real::around(middle, spread + reach * INTERPOLATION_ERROR)
            .made_of(largest, i32::MIN)
            .interpolated(roundings)
    }

    /// How far a point's centre may be from where it is taken to be.
    pub fn slop(&self) -> f64 {
        self.slop
    }
}
