//! Which shaders a change helped and which it hurt, counter by counter.

use crate::results::{Column, Key, Results, SCHEDULED, long_name};

const CYCLES: &str = "cycles";

/// What to compare and to print. The fields are `report.py`'s options.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The counters. With none, those of the first shader.
    pub measurements: Vec<String>,
    /// Leave out the lines for single shaders.
    pub summary_only: bool,
    /// Leave out the counters that did not change.
    pub changes_only: bool,
    /// Also compare shaders whose number of loops changed. Unrolling makes their other counters
    /// misleading.
    pub ignore_loops: bool,
}

/// A shader's rows in the two files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub before: usize,
    pub after: usize,
}

/// One counter of one shader, on both sides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub pair: Pair,
    pub before: u64,
    pub after: u64,
}

impl Change {
    pub fn difference(&self) -> f64 {
        self.after as f64 - self.before as f64
    }

    /// How large it is, as a fraction. Growth from zero is the largest.
    pub fn size(&self) -> f64 {
        if self.before == 0 && self.after != 0 {
            f64::INFINITY
        } else {
            self.relative().abs()
        }
    }

    /// The difference as a fraction. From zero it has none, and counts as 0.
    pub fn relative(&self) -> f64 {
        if self.before == 0 {
            0.0
        } else {
            self.difference() / self.before as f64
        }
    }
}

/// Sums of one counter, before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Totals(pub u128, pub u128);

impl FromIterator<Change> for Totals {
    fn from_iter<Changes: IntoIterator<Item = Change>>(changes: Changes) -> Self {
        let add = |sum: Self, change: Change| {
            Self(
                sum.0 + u128::from(change.before),
                sum.1 + u128::from(change.after),
            )
        };
        changes.into_iter().fold(Self::default(), add)
    }
}

/// What happened to one counter.
pub(crate) struct Measure<'a> {
    pub name: &'a str,
    /// Over all shaders that both files have.
    pub totals: Totals,
    pub helped: Vec<Change>,
    pub hurt: Vec<Change>,
}

impl Measure<'_> {
    pub fn changes(&self) -> impl Iterator<Item = Change> + Clone {
        self.helped.iter().chain(&self.hurt).copied()
    }

    pub fn has_changed(&self) -> bool {
        self.changes().next().is_some()
    }

    /// Spills and fills are too rare and too uneven for statistics.
    pub fn has_statistics(&self) -> bool {
        !matches!(self.name, "spills" | "fills")
    }
}

pub(crate) fn higher_is_better(counter: &str) -> bool {
    matches!(counter, "threads" | "waves" | "maxwaves")
}

/// Two files, with their shaders matched.
pub struct Comparison<'a> {
    pub(crate) before: &'a Results,
    pub(crate) after: &'a Results,
    pub(crate) options: &'a Options,
    /// The shaders that both have, in the order of the first file.
    pub(crate) shared: Vec<Pair>,
    /// For each of those, whether its number of loops keeps it out.
    unrolled: Vec<bool>,
    pub(crate) counters: Vec<&'a str>,
}

impl<'a> Comparison<'a> {
    /// Fails, with the reason, if the options name a counter that one of the files lacks, or if
    /// they share none.
    pub fn new(
        before: &'a Results,
        after: &'a Results,
        options: &'a Options,
    ) -> Result<Self, String> {
        let mut counters: Vec<_> = options
            .measurements
            .iter()
            .map(|name| long_name(name))
            .collect();
        let in_both = |name: &&str| {
            [before, after]
                .iter()
                .all(|results| results.columns.contains_key(*name))
        };
        if let Some(unknown) = counters.iter().find(|name| !in_both(name)) {
            let known: Vec<_> = before
                .columns
                .keys()
                .map(String::as_str)
                .filter(in_both)
                .collect();
            return Err(format!(
                "there is no counter `{unknown}` in both files; there are: {}",
                known.join(", ")
            ));
        }
        if counters.is_empty() {
            let of_first = before
                .columns
                .iter()
                .filter(|(_, column)| column.get(0).is_some());
            counters = of_first
                .map(|(name, _)| name.as_str())
                .filter(in_both)
                .collect();
        }
        if counters.is_empty() && !before.shaders.is_empty() && !after.shaders.is_empty() {
            return Err("the two files have no counter in common".to_owned());
        }
        counters.retain(|&name| name != SCHEDULED);

        let pair = |(before, key)| {
            Some(Pair {
                before,
                after: after.shaders.get_index_of(key)?,
            })
        };
        let shared: Vec<_> = before.shaders.iter().enumerate().filter_map(pair).collect();
        let mut comparison = Self {
            before,
            after,
            options,
            unrolled: Vec::new(),
            shared,
            counters,
        };
        let loops_differ = |&pair: &Pair| {
            comparison
                .change("loops", pair)
                .is_some_and(|it| it.before != it.after)
        };
        comparison.unrolled = comparison
            .shared
            .iter()
            .map(|pair| !options.ignore_loops && loops_differ(pair))
            .collect();
        Ok(comparison)
    }

    /// The shaders that have simulated cycles on one side only. A zero there says that the shader
    /// did not run or did not end, so they count for no simulated counter.
    pub fn ran_on_one_side(&self) -> impl Iterator<Item = &'a Key> {
        self.shared
            .iter()
            .filter(|&&pair| self.has_one_run(pair))
            .map(|&pair| self.key(pair))
    }

    fn has_one_run(&self, pair: Pair) -> bool {
        self.change(CYCLES, pair)
            .is_some_and(|cycles| (cycles.before == 0) != (cycles.after == 0))
    }

    /// The simulated counters are the last on a line, and the cycles are the first of them.
    fn is_simulated(&self, counter: &str) -> bool {
        let place = |name: &str| self.before.columns.get_index_of(name);
        place(CYCLES).is_some_and(|first| place(counter) >= Some(first))
    }

    /// Of the shaders whose simulated cycles and static estimate both changed: how many changed in
    /// opposite directions, and how many there are. The estimate is instructions plus `sstall` and
    /// `systall`.
    pub fn estimate_disagreements(&self) -> (usize, usize) {
        let agrees = |simulated: Change| {
            let parts = ["instructions", "sstall", "systall"]
                .map(|counter| self.change(counter, simulated.pair));
            let estimated: f64 = parts
                .into_iter()
                .map(|part| Some(part?.difference()))
                .sum::<Option<_>>()?;
            let product = estimated * simulated.difference();
            (product != 0.0 && simulated.before != 0 && simulated.after != 0)
                .then_some(product > 0.0)
        };
        self.compared(CYCLES)
            .filter_map(agrees)
            .fold((0, 0), |(against, all), agrees| {
                (against + usize::from(!agrees), all + 1)
            })
    }

    pub(crate) fn key(&self, pair: Pair) -> &'a Key {
        &self.before.shaders[pair.before]
    }

    pub(crate) fn change(&self, counter: &str, pair: Pair) -> Option<Change> {
        change(
            self.before.columns.get(counter)?,
            self.after.columns.get(counter)?,
            pair,
        )
    }

    /// The counter of every shader that counts for it, changed or not.
    pub(crate) fn compared(&self, counter: &str) -> impl Iterator<Item = Change> + use<'_> {
        let columns = self
            .before
            .columns
            .get(counter)
            .zip(self.after.columns.get(counter));
        let counts_unrolled = counter == "loops";
        let pairs = self
            .shared
            .iter()
            .zip(&self.unrolled)
            .filter(move |&(_, &unrolled)| counts_unrolled || !unrolled);
        let is_simulated = self.is_simulated(counter);
        let pairs = pairs.filter(move |&(&pair, _)| !is_simulated || !self.has_one_run(pair));
        pairs.filter_map(move |(&pair, _)| {
            columns.and_then(|(before, after)| change(before, after, pair))
        })
    }

    /// One at a time, since each can be as large as the files.
    pub(crate) fn measures(&self) -> impl Iterator<Item = Measure<'a>> {
        self.counters.iter().map(|&name| {
            let changes = self
                .compared(name)
                .filter(|change| change.before != change.after);
            let (hurt, helped) = changes
                .partition(|change| (change.after > change.before) != higher_is_better(name));
            Measure {
                name,
                totals: self.compared(name).collect(),
                helped,
                hurt,
            }
        })
    }

    /// The shaders of which any counter changed.
    pub(crate) fn affected(&self) -> Vec<Pair> {
        let mut is_affected = vec![false; self.before.shaders.len()];
        for change in self.counters.iter().flat_map(|name| self.compared(name)) {
            is_affected[change.pair.before] |= change.before != change.after;
        }
        self.shared
            .iter()
            .copied()
            .filter(|pair| is_affected[pair.before])
            .collect()
    }

    /// The shaders that only the first file has, and those that only the second has, each in order
    /// of name.
    pub(crate) fn lost_and_gained(&self) -> [Vec<String>; 2] {
        [(self.before, self.after), (self.after, self.before)].map(|(one, other)| {
            let mut names: Vec<_> = one
                .shaders
                .difference(&other.shaders)
                .map(Key::to_string)
                .collect();
            names.sort();
            names
        })
    }
}

fn change(before: &Column, after: &Column, pair: Pair) -> Option<Change> {
    Some(Change {
        pair,
        before: before.get(pair.before)?,
        after: after.get(pair.after)?,
    })
}
