//! Which sides of a program's branches have run, and which ways its comparisons have gone.

/// A new outcome of a choice is worth this share of a new side of a branch.
const WORTH_OF_CHOICE: f32 = 0.25;

/// What has been true, and what has been false.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Two for each condition of an `if`, a loop or a `?:`.
    sides: Vec<bool>,
    /// Two for each lane of a comparison, a `min`, a product and the like. One that always goes one
    /// way can hide an operand.
    choices: Vec<bool>,
}

impl Coverage {
    /// Makes room for one more condition, and gives its number.
    pub(super) fn add_condition(&mut self) -> usize {
        self.sides.extend([false; 2]);
        self.sides.len() / 2 - 1
    }

    /// Makes room for more choices, and gives the number of the first.
    pub(super) fn add_choices(&mut self, count: u8) -> usize {
        let first = self.choices.len() / 2;
        self.choices.resize(2 * (first + usize::from(count)), false);
        first
    }

    pub(super) fn record(&mut self, condition: usize, side: bool) {
        self.sides[2 * condition + usize::from(side)] = true;
    }

    /// Takes outcomes of a choice until it has gone both ways.
    pub(super) fn record_choice(
        &mut self,
        choice: usize,
        mut outcomes: impl Iterator<Item = bool>,
    ) {
        let seen = &mut self.choices[2 * choice..][..2];
        while *seen != [true; 2]
            && let Some(outcome) = outcomes.next()
        {
            seen[usize::from(outcome)] = true;
        }
    }

    /// Whether some choices from `first` on are followed, and have yet to go both ways.
    pub(super) fn awaits_choices(&self, first: usize, count: u8) -> bool {
        let seen = self
            .choices
            .get(2 * first..2 * (first + usize::from(count)));
        seen.is_some_and(|seen| seen.contains(&false))
    }

    /// Leaves only the branches.
    pub(super) fn forget_choices(&mut self) {
        self.choices.clear();
    }

    /// Whether every side of every branch has run.
    pub fn has_all_sides(&self) -> bool {
        !self.sides.contains(&false)
    }

    /// Whether every choice has gone both ways too.
    pub fn is_full(&self) -> bool {
        self.has_all_sides() && !self.choices.contains(&false)
    }

    /// Adds another run of the same program, and gives the worth of what only it did.
    pub fn merge(&mut self, other: &Self) -> f32 {
        let merge = |own: &mut Vec<bool>, other: &[bool]| {
            own.resize(own.len().max(other.len()), false);
            own.iter_mut()
                .zip(other)
                .map(|(own, &other)| usize::from(other && !std::mem::replace(own, true)))
                .sum::<usize>()
        };
        merge(&mut self.sides, &other.sides) as f32
            + WORTH_OF_CHOICE * merge(&mut self.choices, &other.choices) as f32
    }
}
