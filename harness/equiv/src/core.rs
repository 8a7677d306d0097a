//! What the proof needs of a shader core.

use crate::Proved;
use crate::journal::Journal;
use crate::neighbours::Neighbours;
use crate::outcome::Gap;
use crate::state::State;
use crate::term::{Term, Terms};
use crate::walk::{Wait, Walk};

/// What an instruction works on.
pub struct Context<'a> {
    pub terms: &'a mut Terms,
    pub walk: &'a mut Walk,
    pub journal: &'a mut Journal,
    pub waits: &'a mut Vec<Wait>,
    pub neighbours: &'a mut Neighbours,
}

/// A value that a lane hands over when it ends.
pub struct Output {
    /// The same on both sides.
    pub name: String,
    pub is_half: bool,
    pub value: Term,
}

/// One side's program.
pub trait Core {
    fn length(&self) -> usize;

    /// The address and the target of each branch, by address.
    fn branches(&self) -> impl Iterator<Item = (usize, usize)>;

    /// The last instruction that can end a lane.
    fn last_end(&self) -> usize;

    /// Whether a lane that gets here does nothing but end.
    fn only_ends(&self, index: usize) -> bool;

    fn enter(&mut self, terms: &mut Terms) -> Result<State, Gap>;

    /// Runs the walk's next instruction.
    fn step(&mut self, context: Context<'_>) -> Result<(), Gap>;

    /// Fails if lanes from elsewhere cannot join the running ones now.
    fn admit_lanes(&self) -> Result<(), Gap> {
        Ok(())
    }

    /// The outputs of the running lanes, which have ended.
    fn outputs(&mut self, context: Context<'_>) -> Result<Vec<Output>, Gap>;

    /// Whether the outputs are known to be all that there are, even if there is none.
    fn knows_its_outputs(&self) -> bool;

    /// Whether it has met an index that may reach all of some storage.
    fn lacks_bounds(&self) -> bool;

    /// What is to be said beside a proof.
    fn remarks(sides: [&Self; 2]) -> Proved;

    /// Fails unless B's state, and what it provides for lanes that wait, is as good as A's.
    fn compare_state(sides: [&Self; 2], waits: [&[Wait]; 2]) -> Result<(), Gap>;
}
