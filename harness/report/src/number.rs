//! Numbers as shader-db's reports print them.

use std::fmt;

use crate::comparison::{Change, Totals};

/// A fraction as a percentage, such as `-1.25%`. What would round to nothing is `<.01%`, whatever
/// its sign.
pub(crate) struct Percent(pub f64);

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 != 0.0 && self.0.abs() < 0.0001 {
            f.write_str("<.01%")
        } else {
            write!(f, "{:.2}%", self.0 * 100.0)
        }
    }
}

/// `200 -> 150 (-25.00%)`. With a zero on either side there is no percentage.
pub(crate) struct Step(pub f64, pub f64);

impl Step {
    /// `-25.00%`, always with its sign. Growth from zero is `+inf%`.
    pub fn signed_percent(&self) -> String {
        format!(
            "{:+.2}%",
            if self.0 == self.1 {
                0.0
            } else {
                (self.1 - self.0) / self.0 * 100.0
            }
        )
    }
}

impl From<Change> for Step {
    fn from(change: Change) -> Self {
        Self(change.before as f64, change.after as f64)
    }
}

impl From<Totals> for Step {
    fn from(Totals(before, after): Totals) -> Self {
        Self(before as f64, after as f64)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(before, after) = *self;
        for (value, rest) in [(before, " -> "), (after, "")] {
            if value.fract() < 0.01 {
                write!(f, "{}{rest}", value as u64)
            } else {
                write!(f, "{value:.2}{rest}")
            }?;
        }
        if before != 0.0 && after != 0.0 {
            write!(f, " ({})", Percent(after / before - 1.0))
        } else {
            Ok(())
        }
    }
}
