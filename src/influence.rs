//! How far some runs have exercised a shader: which of its parts ran, and which could change a
//! result.
//!
//! A *part* is an ir3 instruction, or one unit's work in a PP instruction. To *probe* a part is to
//! run the same draw or dispatch again without it, so that its destination keeps a stale value, and
//! to measure how far the results move. A part that has moved one by a visible amount is
//! *effective*: a mistake in it would show on those inputs. Branches are not probed, and count as
//! effective once they have run.
//!
//! Probing leaves no trace in memory, findings or counts. It only guides the search for inputs.
//! A search that cares only for some of the code gives each shader an [`Aim`].

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;

/// The change from which a part is effective. It is twice the widest range that a comparison
/// accepts.
const VISIBLE: f32 = 1.0 / 32.0;
/// A change that is this many halvings short of [`VISIBLE`] is no progress towards it.
const FAINTEST: i32 = 7;
/// What it is worth to run a part for the first time, against doubling the change that it makes.
const WORTH_OF_RUNNING: u64 = 8;

/// What some runs must do to one shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aim {
    /// The instructions that must run.
    pub to_run: BTreeSet<usize>,
    /// The parts that must be effective, each with its instruction.
    pub to_matter: BTreeMap<usize, usize>,
}

/// The largest change that each part of one shader has made.
#[derive(Clone, Debug, Default)]
pub struct Influence {
    changes: Vec<f32>,
    /// Without one, every part is of interest.
    aim: Option<Aim>,
}

impl Influence {
    /// Only these parts will be probed.
    pub fn aimed_at(aim: Aim) -> Self {
        Self {
            changes: Vec::new(),
            aim: Some(aim),
        }
    }

    /// How much of its aim has been met, if it has one.
    pub fn aimed_reach(&self, has_run: impl Fn(usize) -> bool) -> Option<Reach> {
        let aim = self.aim.as_ref()?;
        let running = aim
            .to_run
            .iter()
            .map(|&instruction| Reach::of_part(has_run(instruction), None));
        let mattering = aim
            .to_matter
            .iter()
            .map(|(&part, &instruction)| Reach::of_part(has_run(instruction), Some(self.of(part))));
        Some(running.chain(mattering).sum())
    }

    /// Whether a part has been seen to change a result.
    pub fn is_effective(&self, part: usize) -> bool {
        self.of(part) >= VISIBLE
    }

    /// The largest change so far.
    pub fn of(&self, part: usize) -> f32 {
        self.changes.get(part).copied().unwrap_or(0.0)
    }

    /// Whether probing a part again could show anything new.
    pub fn is_open(&self, part: usize) -> bool {
        let is_of_interest = self
            .aim
            .as_ref()
            .is_none_or(|aim| aim.to_matter.contains_key(&part));
        is_of_interest && !self.is_effective(part)
    }

    /// Takes note of one probe.
    pub fn note(&mut self, part: usize, change: f32) {
        if self.changes.len() <= part {
            self.changes.resize(part + 1, 0.0);
        }
        self.changes[part] = self.changes[part].max(change);
    }
}

/// The largest difference between two lists of results. Beyond 1 it is a share of the value.
pub fn largest_change(before: &[f32], after: &[f32]) -> f32 {
    let change =
        |(before, after): (&f32, &f32)| match (before - after).abs() / before.abs().max(1.0) {
            _ if before.to_bits() == after.to_bits() => 0.0,
            change if change.is_nan() => 1.0,
            change => change,
        };
    before.iter().zip(after).map(change).fold(0.0, f32::max)
}

/// How many parts of some shaders have been exercised.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// All of them. `nop` is none.
    pub parts: usize,
    /// Those that have run.
    pub ran: usize,
    /// Those that have been seen to change a result.
    pub effective: usize,
    /// A score that rises whenever a part first runs, or comes nearer to being effective.
    pub progress: u64,
}

impl Reach {
    /// Of one part. `change` is absent for one that is never probed.
    pub fn of_part(has_run: bool, change: Option<f32>) -> Self {
        if !has_run {
            return Self {
                parts: 1,
                ..Self::default()
            };
        }
        let change = change.unwrap_or(VISIBLE);
        let steps = (0..=FAINTEST)
            .filter(|&halvings| change * (1 << halvings) as f32 >= VISIBLE)
            .count();
        Self {
            parts: 1,
            ran: 1,
            effective: usize::from(change >= VISIBLE),
            progress: WORTH_OF_RUNNING + steps as u64,
        }
    }

    /// Whether nothing is left to find.
    pub fn is_complete(self) -> bool {
        self.effective == self.parts
    }
}

impl Sum for Reach {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            parts: a.parts + b.parts,
            ran: a.ran + b.ran,
            effective: a.effective + b.effective,
            progress: a.progress + b.progress,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_absolute_up_to_one_and_relative_beyond() {
        assert_eq!(largest_change(&[0.5, 64.0], &[0.25, 66.0]), 0.25);
        assert_eq!(
            largest_change(&[64.0, f32::NAN], &[66.0, f32::NAN]),
            1.0 / 32.0
        );
        assert_eq!(largest_change(&[0.5], &[f32::NAN]), 1.0);
    }

    #[test]
    fn progress_rises_with_each_doubling_until_a_part_is_effective() {
        let reaches =
            [0.0, 0.001, 0.002, VISIBLE, 1.0].map(|change| Reach::of_part(true, Some(change)));
        assert_eq!(reaches.map(|reach| reach.progress), [8, 11, 12, 16, 16]);
        assert_eq!(
            reaches.map(Reach::is_complete),
            [false, false, false, true, true]
        );
    }
}
