//! Floats as ranges, with the operations that a compiler may rearrange.
//!
//! Plain interval arithmetic bounds one order of evaluation. GLSL also lets a compiler reassociate
//! a sum, distribute a product over it, and fuse the two. So a range remembers the sum that it came
//! from: how many `terms`, the `magnitude` that their absolute values add up to, and the `grain` of
//! which they are all multiples.
//!
//! - If `magnitude / 2^grain` fits in a significand, no partial sum rounds in any order, and the
//!   result is exact.
//! - Otherwise any order errs by at most `(terms - 1) * unit * magnitude`, and the range grows by
//!   that.
//!
//! A product of binary16 numbers also remembers how far its factors could stray if they were taken
//! in another order. Every other operation ends the sum. Bounds are `f64`, whose own rounding is
//! far below any `unit`.

use super::super::Range;
use super::super::model::{Format, power_of_two};

/// The grain of zero, which is a multiple of everything.
const COARSEST: i8 = i8::MAX;

/// A finite float between two bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Real {
    pub low: f64,
    pub high: f64,
    magnitude: f32,
    /// It means something only if the bounds are equal.
    grain: i8,
    terms: u8,
    /// If it is a binary16 product, the exponent of the product of its factors beyond 1, in
    /// quarters. Otherwise 0.
    growth: u8,
    /// Whether rounding to binary16 is already allowed for.
    is_half: bool,
}

/// The exponent of the lowest bit that is set.
#[inline(always)]
pub fn lowest_bit(value: f64) -> i32 {
    let bits = value.to_bits();
    let exponent = (bits >> 52 & 0x7ff) as i32 - 1075;
    if value == 0.0 {
        COARSEST.into()
    } else {
        exponent + (bits | 1 << 52).trailing_zeros() as i32
    }
}

#[inline(always)]
fn saturated(grain: i32) -> i8 {
    grain.clamp(i8::MIN.into(), COARSEST.into()) as i8
}

/// Unlike `f64::min`, this says which of two zeros it gives, so that all processors agree.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl Real {
    /// How many bits [`Real::rest`] takes.
    pub const REST_BITS: u32 = 57;

    /// All but its bounds, in one word.
    #[inline(always)]
    pub fn rest(self) -> u64 {
        u64::from(self.magnitude.to_bits())
            | u64::from(self.grain.cast_unsigned()) << 32
            | u64::from(self.terms) << 40
            | u64::from(self.growth) << 48
            | u64::from(self.is_half) << 56
    }

    /// Higher bits of `rest` do not count.
    #[inline(always)]
    pub fn from_words(low: f64, high: f64, rest: u64) -> Self {
        Self {
            low,
            high,
            magnitude: f32::from_bits(rest as u32),
            grain: (rest >> 32) as i8,
            terms: (rest >> 40) as u8,
            growth: (rest >> 48) as u8,
            is_half: rest >> 56 & 1 != 0,
        }
    }

    #[inline(always)]
    pub fn point(value: f64) -> Self {
        Self::between(value, value)
    }

    #[inline(always)]
    pub fn between(low: f64, high: f64) -> Self {
        let magnitude = greater(high, -low) as f32;
        let grain = saturated(lowest_bit(low));
        Self {
            low,
            high,
            magnitude,
            grain,
            terms: 1,
            growth: 0,
            is_half: false,
        }
    }

    #[inline(always)]
    pub fn around(middle: f64, radius: f64) -> Self {
        Self::between(middle - radius, middle + radius)
    }

    #[inline(always)]
    pub fn from_f32(value: f32) -> Option<Self> {
        let wide = f64::from(value);
        if value.is_subnormal() {
            Some(Self::between(lesser(wide, 0.0), greater(wide, 0.0)))
        } else {
            value.is_finite().then(|| Self::point(wide))
        }
    }

    /// The same range, as a weighted sum of values no larger than `magnitude` that are multiples of
    /// `2^grain`.
    #[inline(always)]
    pub fn made_of(self, magnitude: f64, grain: i32) -> Self {
        Self {
            magnitude: self.magnitude.max(magnitude as f32),
            grain: self.grain.min(saturated(grain)),
            ..self
        }
    }

    /// The same range, as a varying whose interpolation may round this often. A compiler may move
    /// the sum that it joins into the vertex shader, and the other terms then go through those
    /// roundings too.
    pub fn interpolated(self, roundings: f64) -> Self {
        Self {
            terms: (roundings.ceil() as u8).max(1),
            ..self
        }
    }

    /// Other bounds in the same format, which end the sum.
    #[inline(always)]
    pub fn with_bounds(self, low: f64, high: f64) -> Self {
        Self {
            is_half: self.is_half,
            ..Self::between(low, high)
        }
    }

    #[inline(always)]
    pub fn exact(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    #[inline(always)]
    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    #[inline(always)]
    pub fn radius(self) -> f64 {
        (self.high - self.low) / 2.0
    }

    /// The greatest absolute value.
    #[inline(always)]
    pub fn size(self) -> f64 {
        greater(self.high, -self.low)
    }

    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        let hull = Self::between(lesser(self.low, other.low), greater(self.high, other.high));
        Self {
            is_half: self.is_half && other.is_half,
            ..hull
        }
    }

    #[inline(always)]
    pub fn clamped(self, low: f64, high: f64) -> Self {
        self.with_bounds(self.low.clamp(low, high), self.high.clamp(low, high))
    }

    /// The binary32 numbers in it, and the next one on each side.
    pub fn range(self) -> Range {
        let low = self.low as f32;
        let high = self.high as f32;
        Range::Float {
            low: if f64::from(low) > self.low {
                low.next_down()
            } else {
                low
            },
            high: if f64::from(high) < self.high {
                high.next_up()
            } else {
                high
            },
        }
    }

    /// Itself, or what converting it to binary16 makes of it. A compiler need not convert.
    #[inline(always)]
    pub fn halved(self, format: &Format) -> Option<Self> {
        if self.is_half {
            return Some(self);
        }
        let rounded = |value: f64, is_upward: bool| {
            let exponent =
                ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(format.least_exponent());
            let ulp = exponent + 1 - format.digits();
            match value * power_of_two(-ulp) {
                _ if lowest_bit(value) >= ulp => value,
                steps if format.truncates && is_upward => steps.ceil() * power_of_two(ulp),
                steps if format.truncates => steps.floor() * power_of_two(ulp),
                steps => steps.round_ties_even() * power_of_two(ulp),
            }
        };
        let low = lesser(self.low, rounded(self.low, false));
        let high = greater(self.high, rounded(self.high, true));
        Self::between(low, high).stored(format)
    }

    /// Allows for flushing to zero, and gives up on overflow.
    #[inline(always)]
    pub fn stored(mut self, format: &Format) -> Option<Self> {
        let least = format.least_normal();
        if self.low > 0.0 && self.low < least {
            self.low = 0.0;
        }
        if self.high < 0.0 && self.high > -least {
            self.high = 0.0;
        }
        self.is_half = format.is_half;
        let fits = |value: f64| value <= format.largest();
        (fits(self.high) && fits(-self.low) && fits(self.magnitude.into())).then_some(self)
    }

    /// Grows by an error, but not across zero if the true bounds are on one side and `keeps_sign`
    /// holds.
    #[inline(always)]
    pub fn widened(mut self, error: f64, keeps_sign: bool, format: &Format) -> Option<Self> {
        // Below the least normal number, an ulp stops shrinking.
        let error = error + format.least_normal() * format.unit;
        let low = self.low - error;
        let high = self.high + error;
        let stays_positive = keeps_sign && self.low >= 0.0;
        let stays_negative = keeps_sign && self.high <= 0.0 && self.low < 0.0;
        self.low = if stays_positive {
            greater(low, 0.0)
        } else {
            low
        };
        self.high = if stays_negative {
            lesser(high, 0.0)
        } else {
            high
        };
        self.stored(format)
    }

    /// Whether no order of evaluation rounds, given that its operands are exact.
    #[inline(always)]
    fn fits(self, format: &Format) -> bool {
        let grain = i32::from(self.grain);
        grain >= format.least_exponent()
            && f64::from(self.magnitude) < power_of_two(grain + format.digits())
    }

    /// Whether `f64` held the sum of two exact terms without rounding.
    #[inline(always)]
    fn is_whole(self, a: Self, b: Self) -> bool {
        self.low - a.low == b.low && self.low - b.low == a.low
    }

    /// The error that an exact sum has not paid for, and owes once it becomes part of an inexact
    /// one.
    #[inline(always)]
    fn debt(self) -> f64 {
        if self.low == self.high {
            f64::from(self.terms - 1) * f64::from(self.magnitude)
        } else {
            0.0
        }
    }

    #[inline(always)]
    pub fn negated(self) -> Self {
        Self {
            low: -self.high,
            high: -self.low,
            ..self
        }
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        match self {
            _ if self.low >= 0.0 => self,
            _ if self.high <= 0.0 => self.negated(),
            _ => self.with_bounds(0.0, self.size()),
        }
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        let least = self
            .hull(other)
            .with_bounds(lesser(self.low, other.low), lesser(self.high, other.high));
        if self.high <= other.low {
            self
        } else if other.high <= self.low {
            other
        } else {
            least
        }
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.negated().min(other.negated()).negated()
    }

    #[inline(always)]
    pub fn add(self, other: Self, format: &Format) -> Option<Self> {
        // An interpolated zero still brings its roundings to the other term.
        if self.magnitude == 0.0 && self.terms == 1 {
            return Some(other);
        } else if other.magnitude == 0.0 && (other.terms == 1 || self.magnitude == 0.0) {
            return Some(self);
        }
        let sum = Self {
            low: self.low + other.low,
            high: self.high + other.high,
            magnitude: self.magnitude + other.magnitude,
            grain: self.grain.min(other.grain),
            terms: self.terms.saturating_add(other.terms),
            growth: 0,
            is_half: false,
        };
        // Two terms have only one order. The sum is in debt if more join it.
        let is_pair =
            || sum.terms == 2 && sum.is_whole(self, other) && Self::point(sum.low).fits(format);
        if self.low == self.high && other.low == other.high && (sum.fits(format) || is_pair()) {
            return sum.stored(format);
        }
        // What `(terms - 1) * magnitude` is for the sum, less what the operands have paid.
        let crossed = |a: Self, b: Self| f64::from(a.terms) * f64::from(b.magnitude) + a.debt();
        let flushed = if sum.terms > 2 {
            format.least_normal()
        } else {
            0.0
        };
        let agree =
            (self.low >= 0.0 && other.low >= 0.0) || (self.high <= 0.0 && other.high <= 0.0);
        sum.widened(
            format.unit * (crossed(self, other) + crossed(other, self)) + flushed,
            agree,
            format,
        )
    }

    #[inline(always)]
    pub fn subtract(self, other: Self, format: &Format) -> Option<Self> {
        self.add(other.negated(), format)
    }

    #[inline(always)]
    pub fn multiply(self, other: Self, format: &Format) -> Option<Self> {
        let corners = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        let low = lesser(
            corners[3],
            lesser(corners[2], lesser(corners[1], corners[0])),
        );
        let high = greater(
            corners[3],
            greater(corners[2], greater(corners[1], corners[0])),
        );
        // A factor that is distributed over terms that cancel leaves a rest of either sign.
        self.product(
            other,
            [low, high],
            self.size() > 0.0 && other.size() > 0.0,
            format,
        )
    }

    /// The product with itself, which is not negative even if the range holds both signs.
    #[inline(always)]
    pub fn square(self, format: &Format) -> Option<Self> {
        let Self { low, high, .. } = self.abs();
        self.product(self, [low * low, high * high], true, format)
    }

    #[inline(always)]
    fn product(
        self,
        other: Self,
        [low, high]: [f64; 2],
        keeps_sign: bool,
        format: &Format,
    ) -> Option<Self> {
        if self.magnitude == 0.0 || other.magnitude == 0.0 {
            let Self { terms, grain, .. } = if self.magnitude == 0.0 { self } else { other };
            return if terms > 1 {
                Self {
                    terms,
                    grain,
                    ..Self::point(0.0)
                }
            } else {
                Self::point(0.0)
            }
            .stored(format);
        }
        // Either factor may be distributed over the other's terms.
        let magnitude = greater(
            f64::from(self.magnitude) * other.size(),
            f64::from(other.magnitude) * self.size(),
        );
        let grain = saturated(i32::from(self.grain) + i32::from(other.grain));
        let terms = self.terms.max(other.terms);
        // An `f32` would take a tiny magnitude for zero.
        let kept = if magnitude == 0.0 {
            0.0
        } else {
            (magnitude as f32).max(f32::MIN_POSITIVE)
        };
        let mut product = Self {
            low,
            high,
            magnitude: kept,
            grain,
            terms,
            growth: 0,
            is_half: false,
        };
        let survives =
            !format.is_half || product.allow_for_order(self.growth() * other.growth(), format)?;
        let is_exact = self.low == self.high && other.low == other.high && product.fits(format);
        if survives && (is_exact || self.is_unit() || other.is_unit()) {
            return product.stored(format);
        }
        let debt = greater(self.debt() * other.size(), other.debt() * self.size());
        let flushed = if terms > 1 {
            format.least_normal()
        } else {
            0.0
        };
        product.widened(
            format.unit * (magnitude + debt) + flushed,
            keeps_sign,
            format,
        )
    }

    #[inline(always)]
    fn growth(self) -> f64 {
        let quarters = |growth: u8| f64::from_bits(1f64.to_bits() + (u64::from(growth) << 50));
        if self.growth > 0 {
            quarters(self.growth)
        } else {
            greater(self.size(), 1.0)
        }
    }

    /// Factors may be taken in any order. The large ones may then overflow, which gives `None`, or
    /// the small ones may be flushed, which stretches the product to zero and gives `false`.
    #[inline(always)]
    fn allow_for_order(&mut self, growth: f64, format: &Format) -> Option<bool> {
        self.growth = (growth <= format.largest())
            .then(|| (growth.to_bits() - 1f64.to_bits()).div_ceil(1 << 50) as u8)?;
        let least = greater(self.low, -self.high);
        let may_flush = least > 0.0 && least < growth * format.least_normal();
        if may_flush {
            self.low = lesser(self.low, 0.0);
            self.high = greater(self.high, 0.0);
        }
        Some(!may_flush)
    }

    #[inline(always)]
    fn is_unit(self) -> bool {
        self.magnitude == 1.0 && self.grain == 0 && self.low == self.high && self.low != 0.0
    }

    /// `from * (1 - weight) + to * weight`, or `from + weight * (to - from)`.
    #[inline(always)]
    pub fn mix(from: Self, to: Self, weight: Self, format: &Format) -> Option<Self> {
        if weight.magnitude == 0.0 && weight.terms == 1 {
            return Some(from);
        }
        let at = |weight: f64| {
            let middle = from.middle() * (1.0 - weight) + to.middle() * weight;
            Self::around(
                middle,
                from.radius() * (1.0 - weight).abs() + to.radius() * weight.abs(),
            )
        };
        let ends = from.magnitude + to.magnitude;
        // In binary32 any operand may be a varying, and the mix may move to before its
        // interpolation.
        let roundings = if format.is_half {
            1
        } else {
            from.terms.max(to.terms).max(weight.terms)
        };
        let mixed = Self {
            magnitude: (from.magnitude + weight.magnitude * ends).max(f32::MIN_POSITIVE),
            grain: saturated(i32::from(from.grain.min(to.grain)) + i32::from(weight.grain.min(0))),
            terms: from.terms.max(to.terms).max(roundings).saturating_add(1),
            ..at(weight.low).hull(at(weight.high))
        };
        let steps = [
            Self {
                magnitude: ends,
                ..mixed
            },
            Self {
                magnitude: 1.0 + weight.magnitude,
                ..weight.made_of(0.0, 0)
            },
        ];
        let are_exact = from.low == from.high && to.low == to.high && weight.low == weight.high;
        if are_exact && mixed.fits(format) && steps[0].fits(format) && steps[1].fits(format) {
            return mixed.stored(format);
        }
        let is_between =
            weight.low >= 0.0 && weight.high <= 1.0 && from.low >= 0.0 && to.low >= 0.0;
        let error = (2.0 + f64::from(roundings)) * format.unit * f64::from(mixed.magnitude)
            + format.least_normal();
        steps[0]
            .stored(format)
            .and(mixed.widened(error, is_between && roundings == 1, format))
    }

    /// The bounds of `self - other`, as far as a comparison goes. Terms may move from one side of
    /// it to the other.
    #[inline(always)]
    pub fn difference(self, other: Self, format: &Format) -> Option<Self> {
        match self.terms.max(other.terms) {
            1 => Some(Self::between(self.low - other.high, self.high - other.low)),
            _ => self.subtract(other, format),
        }
    }
}
