//! Watching a core at work.
//!
//! A core always counts issues, stalls and cycles, which costs it little. Whoever needs more gives
//! it an [`Observer`], which hears of every instruction and of every value that is read or written.
//! A core that is observed takes none of its fast paths, and computes the same.
//!
//! `Place` is the core's own name for a register or a word of memory.

/// Whether a value goes into an instruction or comes out of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It goes in.
    Read,
    /// It comes out.
    Write,
}

/// One read or write, by some lanes of a wave or threads of a batch.
pub struct Access<'a, Place> {
    /// Whether it is a read or a write.
    pub direction: Direction,
    /// Where the value lies.
    pub place: Place,
    /// The lanes that take part, one bit each.
    pub lanes: u128,
    /// Gives the bits of one of those lanes, or `None` if they are poison.
    pub value: &'a dyn Fn(usize) -> Option<u32>,
}

/// Hears of what a core does, in order.
pub trait Observer<Place> {
    /// An instruction issues, with these lanes live. The accesses that follow are its own.
    fn issue(&mut self, instruction: usize, lanes: u128);

    /// The current instruction reads or writes a place.
    fn access(&mut self, access: Access<'_, Place>);
}

/// One value in a [`LaneTrace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traced<Place> {
    /// Whether it was read or written.
    pub direction: Direction,
    /// Where it lies.
    pub place: Place,
    /// Its bits, or `None` if they are poison.
    pub value: Option<u32>,
}

/// One instruction in a [`LaneTrace`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TracedStep<Place> {
    /// Its index in the program.
    pub instruction: usize,
    /// What it read and wrote, in order.
    pub values: Vec<Traced<Place>>,
}

/// An observer that keeps what each instruction read and wrote in one lane.
#[derive(Clone, Debug)]
pub struct LaneTrace<Place> {
    lane: usize,
    /// Whether the lane takes part in the current instruction.
    is_live: bool,
    steps: Vec<TracedStep<Place>>,
}

impl<Place> LaneTrace<Place> {
    /// An empty trace of a lane, counted from 0.
    pub fn new(lane: usize) -> Self {
        Self {
            lane,
            is_live: false,
            steps: Vec::new(),
        }
    }

    /// The instructions that the lane took part in, in the order in which they ran.
    pub fn steps(&self) -> &[TracedStep<Place>] {
        &self.steps
    }

    fn is_among(&self, lanes: u128) -> bool {
        self.lane < u128::BITS as usize && lanes >> self.lane & 1 != 0
    }
}

impl<Place> Observer<Place> for LaneTrace<Place> {
    fn issue(&mut self, instruction: usize, lanes: u128) {
        self.is_live = self.is_among(lanes);
        if self.is_live {
            self.steps.push(TracedStep {
                instruction,
                values: Vec::new(),
            });
        }
    }

    fn access(&mut self, access: Access<'_, Place>) {
        if !self.is_live || !self.is_among(access.lanes) {
            return;
        }
        if let Some(step) = self.steps.last_mut() {
            let value = (access.value)(self.lane);
            step.values.push(Traced {
                direction: access.direction,
                place: access.place,
                value,
            });
        }
    }
}
