//! Linear functions of the window position.

use std::ops::{Add, Mul, Range, Sub};

/// The function `dx * x + dy * y + origin`. As a boundary, it keeps where it is positive.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Plane {
    pub dx: f64,
    pub dy: f64,
    pub origin: f64,
}

impl Plane {
    pub const X: Self = Self {
        dx: 1.0,
        dy: 0.0,
        origin: 0.0,
    };
    pub const Y: Self = Self {
        dx: 0.0,
        dy: 1.0,
        origin: 0.0,
    };

    pub const fn constant(origin: f64) -> Self {
        Self {
            dx: 0.0,
            dy: 0.0,
            origin,
        }
    }

    /// Zero on the line through two homogeneous points `[x, y, w]`: their cross product.
    pub fn through([ax, ay, aw]: [f64; 3], [bx, by, bw]: [f64; 3]) -> Self {
        Self {
            dx: ay * bw - aw * by,
            dy: aw * bx - ax * bw,
            origin: ax * by - ay * bx,
        }
    }

    #[inline]
    pub fn at(self, [x, y]: [f64; 2]) -> f64 {
        self.dx * x + (self.dy * y + self.origin)
    }

    pub fn is_finite(self) -> bool {
        (self.dx + self.dy + self.origin).is_finite()
    }

    /// Whether a point is inside. Of two opposite boundaries, exactly one keeps the points on them.
    fn keeps(self, point: [f64; 2]) -> bool {
        let value = self.at(point);
        value > 0.0 || value == 0.0 && (self.dx > 0.0 || self.dx == 0.0 && self.dy >= 0.0)
    }

    /// Those of some pixels in a row whose sample, at `offset` from their corner, is inside.
    pub fn narrow(self, pixels: Range<u32>, row: u32, offset: [f64; 2]) -> Range<u32> {
        let y = f64::from(row) + offset[1];
        let keeps = |x: u32| self.keeps([f64::from(x) + offset[0], y]);
        if pixels.is_empty() {
            return 0..0;
        }
        let keeps_first = keeps(pixels.start);
        if keeps_first == keeps(pixels.end - 1) {
            return if keeps_first { pixels } else { 0..0 };
        }
        // Bisecting with the exact test keeps shared edges watertight, as a division would not.
        let mut same = pixels.start;
        let mut other = pixels.end - 1;
        while other - same > 1 {
            let middle = same.midpoint(other);
            if keeps(middle) == keeps_first {
                same = middle;
            } else {
                other = middle;
            }
        }
        if keeps_first {
            pixels.start..other
        } else {
            other..pixels.end
        }
    }
}

impl Add for Plane {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            dx: self.dx + other.dx,
            dy: self.dy + other.dy,
            origin: self.origin + other.origin,
        }
    }
}

impl Sub for Plane {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Plane {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self {
            dx: self.dx * factor,
            dy: self.dy * factor,
            origin: self.origin * factor,
        }
    }
}
