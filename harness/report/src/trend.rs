//! Which way one counter goes, over some shaders.

use crate::comparison::{Change, Measure, Pair, Totals, higher_is_better};
use crate::number::Step;
use crate::statistics::{Confidence, Verdict};

/// Whether a counter's changes are more than noise, by the test of shader-db's report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// It is the same in every shader.
    Unchanged,
    /// Too few shaders have changed for a test.
    TooFew,
    /// The mean change may well be zero.
    Noise,
    /// With the 95% confidence interval of the mean relative change.
    Better([f64; 2]),
    /// Likewise.
    Worse([f64; 2]),
}

/// One counter on both sides.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    /// Its sums before and after.
    pub totals: [u128; 2],
    /// How many shaders have become better.
    pub helped: usize,
    /// The places of those that have become worse, the worst first.
    pub hurt: Vec<usize>,
    /// What that comes to.
    pub direction: Direction,
}

impl Trend {
    /// Each shader has its value before and after.
    pub fn of(counter: &str, values: &[[u64; 2]]) -> Self {
        let changes = values
            .iter()
            .enumerate()
            .map(|(place, &[before, after])| Change {
                pair: Pair {
                    before: place,
                    after: place,
                },
                before,
                after,
            });
        let totals: Totals = changes.clone().collect();
        let (mut hurt, helped): (Vec<_>, _) = changes
            .filter(|change| change.before != change.after)
            .partition(|change| (change.after > change.before) != higher_is_better(counter));
        hurt.sort_by(|one, other| other.size().total_cmp(&one.size()));

        let measure = Measure {
            name: counter,
            totals,
            helped,
            hurt,
        };
        let direction = match Confidence::of(&measure) {
            None if measure.has_changed() => Direction::TooFew,
            None => Direction::Unchanged,
            Some(Confidence {
                verdict, relative, ..
            }) => match verdict {
                Verdict::Helped => Direction::Better([relative.low, relative.high]),
                Verdict::Hurt => Direction::Worse([relative.low, relative.high]),
                Verdict::Inconclusive(_) => Direction::Noise,
            },
        };
        Self {
            totals: [totals.0, totals.1],
            helped: measure.helped.len(),
            hurt: measure
                .hurt
                .iter()
                .map(|change| change.pair.before)
                .collect(),
            direction,
        }
    }

    /// The change of its sum, such as `-2.50%`.
    pub fn percent(&self) -> String {
        Step(self.totals[0] as f64, self.totals[1] as f64).signed_percent()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_that_cancel_are_noise_and_more_waves_are_better() {
        let mixed = [[100, 110], [100, 90], [100, 130], [100, 75], [7, 7]];
        let trend = Trend::of("cycles", &mixed);
        assert_eq!(
            (trend.direction, trend.helped, trend.hurt),
            (Direction::Noise, 2, vec![2, 0])
        );

        let rising = [[8, 10], [8, 12], [10, 12], [10, 14]];
        assert!(matches!(
            Trend::of("waves", &rising).direction,
            Direction::Better(_)
        ));
        assert!(matches!(
            Trend::of("cycles", &rising).direction,
            Direction::Worse(_)
        ));
        assert_eq!(
            Trend::of("cycles", &rising[..3]).direction,
            Direction::TooFew
        );
    }
}
