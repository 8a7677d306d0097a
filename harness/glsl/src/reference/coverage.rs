//! Which sides of a program's branches have run.

/// For each condition of an `if`, a loop or a `?:`, whether it has been true and whether it has been false.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    sides: Vec<bool>,
}

impl Coverage {
    /// Makes room for one more condition, and gives its number.
    pub(super) fn add_condition(&mut self) -> usize {
        self.sides.extend([false; 2]);
        self.sides.len() / 2 - 1
    }

    pub(super) fn record(&mut self, condition: usize, side: bool) {
        self.sides[2 * condition + usize::from(side)] = true;
    }

    /// The number of sides that have run.
    pub fn taken(&self) -> usize {
        self.sides.iter().filter(|&&taken| taken).count()
    }

    /// The number of sides.
    pub fn total(&self) -> usize {
        self.sides.len()
    }

    /// Adds another run of the same program, and gives the number of sides that only it took.
    pub fn merge(&mut self, other: &Self) -> usize {
        let before = self.taken();
        self.sides.resize(self.sides.len().max(other.sides.len()), false);
        self.sides.iter_mut().zip(&other.sides).for_each(|(own, other)| *own |= other);
        self.taken() - before
    }
}
