//! The functions that a GPU approximates or rounds to whole numbers, each with the error that it
//! may have.
//!
//! Errors are those of GLSL 4.60, section 4.7.1. Where it gives none, as for the trigonometric
//! functions, they are Vulkan's. `None` is a result that may be undefined, infinite or NaN.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::super::model::{Format, power_of_two};
use super::real::{Real, lowest_bit};

/// The absolute error of `atan`, apart from rounding. That of `asin` and `acos` is twice this.
const ANGLE_ERROR: f64 = power_of_two(-11);
/// The absolute error of `log2` near 1.
const LOGARITHM_ERROR: f64 = power_of_two(-21);

/// A result whose true bounds have one sign, and are each off by up to a share of themselves.
#[inline(always)]
fn approximate(low: f64, high: f64, share: f64, format: &Format) -> Option<Real> {
    Real::between(low - low.abs() * share, high + high.abs() * share).widened(0.0, true, format)
}

/// An angle from a polynomial that is evaluated in the format.
fn angle(low: f64, high: f64, error: f64, format: &Format) -> Option<Real> {
    Real::between(low, high).widened(error + 24.0 * format.unit, false, format)
}

impl Real {
    /// Applies a function that never decreases and that gives whole numbers.
    #[inline(always)]
    pub fn stepped(self, step: impl Fn(f64) -> f64) -> Self {
        self.with_bounds(step(self.low), step(self.high))
    }

    /// `round`, which may take halves either way.
    pub fn rounded(self) -> Self {
        self.with_bounds((self.low - 0.5).ceil(), (self.high + 0.5).floor())
    }

    #[inline(always)]
    pub fn fract(self, format: &Format) -> Option<Self> {
        match self.stepped(f64::floor).exact() {
            // What is left of a positive number needs no more digits than the number did.
            Some(whole) if whole >= 0.0 => self
                .with_bounds(self.low - whole, self.high - whole)
                .stored(format),
            Some(whole) => {
                let rest = self.with_bounds(self.low - whole, self.high - whole);
                let is_exact = rest
                    .exact()
                    .is_some_and(|rest| lowest_bit(rest) >= -format.digits());
                if is_exact {
                    Some(rest)
                } else {
                    Some(rest.widened(format.unit, true, format)?.clamped(0.0, 1.0))
                }
            }
            None => Some(self.with_bounds(0.0, 1.0)),
        }
    }

    #[inline(always)]
    pub fn reciprocal(self, format: &Format) -> Option<Self> {
        match self.exact() {
            _ if self.contains(0.0) => None,
            Some(value) if value.abs() == power_of_two(lowest_bit(value)) => {
                Self::point(value.recip()).stored(format)
            }
            _ => approximate(
                self.high.recip(),
                self.low.recip(),
                format.approximation,
                format,
            ),
        }
    }

    #[inline(always)]
    pub fn divide(self, divisor: Self, format: &Format) -> Option<Self> {
        self.multiply(divisor.reciprocal(format)?, format)
    }

    pub fn modulo(self, divisor: Self, format: &Format) -> Option<Self> {
        let whole = self.divide(divisor, format)?.stepped(f64::floor);
        let rest = self.subtract(divisor.multiply(whole, format)?, format)?;
        if whole.exact().is_some() || divisor.low <= 0.0 {
            return Some(rest);
        }
        // Whichever way the quotient falls, the rest is within a divisor, but for the quotient's
        // own error.
        let error = (format.approximation + 3.0 * format.unit) * self.size() + 2.0 * self.radius();
        Some(rest.clamped(-error, divisor.high + error))
    }

    #[inline(always)]
    pub fn sqrt(self, format: &Format) -> Option<Self> {
        match self.low {
            ..0.0 => None,
            _ if self.high == 0.0 => Some(self.with_bounds(0.0, 0.0)),
            // It may be the reciprocal of `inversesqrt`.
            _ => approximate(
                self.low.sqrt(),
                self.high.sqrt(),
                2.0 * format.approximation,
                format,
            ),
        }
    }

    #[inline(always)]
    pub fn inverse_sqrt(self, format: &Format) -> Option<Self> {
        if self.low <= 0.0 {
            return None;
        }
        let bound = |value: f64| value.sqrt().recip();
        approximate(
            bound(self.high),
            bound(self.low),
            format.approximation,
            format,
        )
    }

    pub fn exp2(self, format: &Format) -> Option<Self> {
        let share = format.approximation + self.size().min(256.0) * power_of_two(-22);
        approximate(libm::exp2(self.low), libm::exp2(self.high), share, format)
    }

    pub fn log2(self, format: &Format) -> Option<Self> {
        let logarithm =
            (self.low > 0.0).then(|| Self::between(libm::log2(self.low), libm::log2(self.high)))?;
        logarithm.widened(
            format.approximation * logarithm.size() + LOGARITHM_ERROR,
            false,
            format,
        )
    }

    pub fn pow(self, exponent: Self, format: &Format) -> Option<Self> {
        if self.low != 0.0 {
            return self.log2(format)?.multiply(exponent, format)?.exp2(format);
        }
        let high = match self.high {
            _ if exponent.low <= 0.0 => return None,
            0.0 => 0.0,
            high => Self::point(high).pow(exponent, format)?.high,
        };
        Some(self.with_bounds(0.0, high))
    }

    /// The sine of the angle plus `phase`.
    fn wave(self, phase: f64, format: &Format) -> Option<Self> {
        let from = self.low + phase;
        let to = self.high + phase;
        let passes = |peak: f64| ((from - peak) / TAU).ceil() <= ((to - peak) / TAU).floor();
        let first = libm::sin(from);
        let last = libm::sin(to);
        let low = if passes(-FRAC_PI_2) {
            -1.0
        } else {
            first.min(last)
        };
        let high = if passes(FRAC_PI_2) {
            1.0
        } else {
            first.max(last)
        };
        // Folding the angle into one turn rounds it a few times.
        let error = format.wave_error + (4.0 * self.size() + 12.0) * format.unit;
        let limit = 1.0 + format.wave_error + 2.0 * format.unit;
        Some(
            Self::between(low, high)
                .widened(error.min(2.0), false, format)?
                .clamped(-limit, limit),
        )
    }

    pub fn sin(self, format: &Format) -> Option<Self> {
        self.wave(0.0, format)
    }

    pub fn cos(self, format: &Format) -> Option<Self> {
        self.wave(FRAC_PI_2, format)
    }

    pub fn asin(self, format: &Format) -> Option<Self> {
        (self.size() <= 1.0).then(|| {
            angle(
                libm::asin(self.low),
                libm::asin(self.high),
                2.0 * ANGLE_ERROR,
                format,
            )
        })?
    }

    pub fn acos(self, format: &Format) -> Option<Self> {
        (self.size() <= 1.0).then(|| {
            angle(
                libm::acos(self.high),
                libm::acos(self.low),
                2.0 * ANGLE_ERROR,
                format,
            )
        })?
    }

    /// `atan(self, x)`
    pub fn atan2(self, x: Self, format: &Format) -> Option<Self> {
        let corners = [self.low, self.high].map(|y| [x.low, x.high].map(|x| libm::atan2(y, x)));
        let bound = |pick: fn(f64, f64) -> f64| corners.into_iter().flatten().fold(f64::NAN, pick);
        // The quotient needs a reciprocal that is neither flushed nor infinite.
        let fits = |size: f64| size * format.least_normal() < 1.0;
        match self.contains(0.0) {
            true if x.contains(0.0) => None,
            _ if !fits(self.size().max(x.size())) => None,
            true if x.low < 0.0 => angle(-PI, PI, ANGLE_ERROR, format),
            _ => angle(bound(f64::min), bound(f64::max), ANGLE_ERROR, format),
        }
    }
}
