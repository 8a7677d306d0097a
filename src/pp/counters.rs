//! The figures of lima's shader-db line, recomputed from machine code.

use std::collections::BTreeSet;
use std::fmt;

use super::{Instruction, Load, Store, Target};

/// Static counts: a loop's body counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// Instructions, however full.
    pub instructions: usize,
    /// Instructions that some branch at or after them goes back to.
    pub loops: usize,
    /// Stores of temporaries.
    pub spills: usize,
    /// Loads of temporaries.
    pub fills: usize,
}

impl Counters {
    pub(super) fn of(instructions: &[Instruction]) -> Self {
        let loop_heads =
            instructions
                .iter()
                .enumerate()
                .filter_map(|(index, it)| match it.jump_target() {
                    Some(Target::Instruction(head)) if head <= index => Some(head),
                    _ => None,
                });
        Self {
            instructions: instructions.len(),
            loops: loop_heads.collect::<BTreeSet<_>>().len(),
            spills: instructions
                .iter()
                .filter(|it| matches!(it.store, Some(Store::Temporary(..))))
                .count(),
            fills: instructions
                .iter()
                .filter(|it| matches!(it.load, Some(Load::Temporary(_))))
                .count(),
        }
    }
}

/// As lima prints them.
impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            instructions,
            loops,
            spills,
            fills,
        } = self;
        write!(
            f,
            "{instructions} inst, {loops} loops, {spills}:{fills} spills:fills"
        )
    }
}
