//! How a level divides an edge.

use super::ONE;

/// The highest level.
const MOST: f32 = 64.0;

/// How a level is rounded, and what becomes of its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

impl Spacing {
    /// The ends of the segments of an edge, from 0 to [`ONE`]. They are symmetric, bit for bit.
    ///
    /// Under fractional spacing, the two short segments are the pair nearest to the middle.
    pub(super) fn divide(self, level: f32) -> Vec<u32> {
        let (level, segments) = self.round(level);
        let long = f64::from(ONE) / f64::from(level);
        let half = segments / 2;
        let mut points = Vec::from_iter((0..half).map(|n| (f64::from(n) * long).round() as u32));
        let last_of_half = match segments % 2 {
            0 => ONE / 2,
            _ => ((f64::from(ONE) - long) / 2.0).round() as u32,
        };
        // Rounding must not make a short segment vanish.
        if let Some(last) = points.last_mut().filter(|_| segments % 2 == 0) {
            *last = (*last).min(last_of_half - 1);
        }
        points.push(last_of_half.max(points.last().map_or(0, |last| last + 1)));
        for n in (0..segments - half).rev() {
            points.push(ONE - points[n as usize]);
        }
        points
    }

    /// The same for an inner level, which must leave something inside: 1 counts as a little more.
    pub(super) fn divide_inner(self, level: f32) -> Vec<u32> {
        match self {
            // The short segments are too short to show.
            Self::FractionalOdd if self.is_whole(level) => vec![0, 0, ONE, ONE],
            _ => self.divide(level.max(1f32.next_up())),
        }
    }

    /// Whether a level leaves an edge whole.
    pub(super) fn is_whole(self, level: f32) -> bool {
        self.round(level).1 == 1
    }

    /// The level that sets the length of a segment, and the number of segments.
    fn round(self, level: f32) -> (f32, u32) {
        // Unlike `clamp`, these turn a NaN into the least level.
        let limited = |least: f32, most: f32| level.max(least).min(most);
        match self {
            Self::Equal => {
                let level = limited(1.0, MOST).ceil();
                (level, level as u32)
            }
            Self::FractionalOdd => {
                let level = limited(1.0, MOST - 1.0);
                (level, level.ceil() as u32 | 1)
            }
            Self::FractionalEven => {
                let level = limited(2.0, MOST);
                (level, (level.ceil() as u32).next_multiple_of(2))
            }
        }
    }
}
