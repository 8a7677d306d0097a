//! The statistics of a counter's changes, and the verdict that they allow.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::comparison::{Change, Measure, higher_is_better};

/// Of the sizes of some changes.
pub(crate) struct Spread {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub median: f64,
}

impl Spread {
    pub fn of(values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut sizes: Vec<f64> = values.map(f64::abs).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        let min = *sizes.first()?;
        let max = *sizes.last()?;
        let count = sizes.len();
        let mean = mean(sizes.iter().copied());
        let median = sizes[(count - 1) / 2].midpoint(sizes[count / 2]);
        Some(Self {
            min,
            max,
            mean,
            median,
        })
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The 95% confidence interval of a mean.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let middle = mean(values.clone());
        let freedom = values.clone().count() as f64 - 1.0;
        let standard_error = (mean(values.map(|value| (value - middle).powi(2))) / freedom).sqrt();
        let reach = standard_error * students_t(freedom)?;
        Some(Self {
            low: middle - reach,
            high: middle + reach,
        })
    }

    fn includes_zero(self) -> bool {
        self.low < 0.0 && self.high > 0.0
    }
}

/// The 97.5% point of Student's distribution.
fn students_t(freedom: f64) -> Option<f64> {
    // statrs loses digits with many degrees of freedom. There the first terms of the series in 1/n
    // are exact enough.
    const NORMAL: f64 = 1.959_963_984_540_054;
    if freedom < 1000.0 {
        return Some(StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975));
    }
    let first = (NORMAL.powi(3) + NORMAL) / 4.0;
    let second = (5.0 * NORMAL.powi(5) + 16.0 * NORMAL.powi(3) + 3.0 * NORMAL) / 96.0;
    Some(NORMAL + (first + second / freedom) / freedom)
}

/// Whether a counter's changes are more than noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Helped,
    Hurt,
    /// With the reason.
    Inconclusive(&'static str),
}

pub(crate) struct Confidence {
    pub absolute: Interval,
    pub relative: Interval,
    pub verdict: Verdict,
}

/// Fewer changes than this give no interval.
const FEWEST_CHANGES: usize = 4;

impl Confidence {
    pub fn of(measure: &Measure) -> Option<Self> {
        if !measure.has_statistics() || measure.changes().count() < FEWEST_CHANGES {
            return None;
        }
        let interval =
            |of: fn(&Change) -> f64| Interval::of(measure.changes().map(move |change| of(&change)));
        let absolute = interval(Change::difference)?;
        let relative = interval(Change::relative)?;
        let fell = absolute.low < 0.0;
        let verdict = if absolute.includes_zero() {
            Verdict::Inconclusive("value mean confidence interval includes 0")
        } else if relative.includes_zero() {
            Verdict::Inconclusive("%-change mean confidence interval includes 0")
        } else if fell != (relative.low < 0.0) {
            Verdict::Inconclusive(
                "value mean confidence interval and %-change mean confidence interval disagree",
            )
        } else if fell != higher_is_better(measure.name) {
            Verdict::Helped
        } else {
            Verdict::Hurt
        };
        Some(Self {
            absolute,
            relative,
            verdict,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_agree_with_the_tables_of_students_t() {
        // Each sample has a standard error of 1, so the interval reaches t to either side.
        for (count, t) in [
            (4, 3.182_446),
            (30, 2.045_230),
            (1000, 1.962_341),
            (1002, 1.962_337),
            (1_000_000, 1.959_966),
        ] {
            let size = f64::from(count - 1).sqrt();
            let interval =
                Interval::of((0..count).map(|index| if index % 2 == 0 { size } else { -size }))
                    .unwrap();
            assert!(
                (interval.high - t).abs() < 1e-5 && (interval.low + t).abs() < 1e-5,
                "{count}: {interval:?}"
            );
        }
    }
}
