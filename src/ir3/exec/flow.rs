//! Which lanes run, and where the others wait.
//!
//! A wave always runs the lanes at the lowest address. So a divergent branch parks the lanes bound
//! for the later one, a jump over parked lanes goes on with those, and lanes rejoin when the wave
//! reaches them. If `(eq)` ends the last active lane, the wave *coasts*: it goes on issuing with
//! none.

use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask};

#[derive(Clone, Debug, Default)]
pub(super) struct Flow {
    /// The current instruction.
    pub pc: usize,
    /// The lanes at the current instruction.
    pub active: LaneMask,
    /// The active lanes that predication lets through.
    pub executing: LaneMask,
    pub launched: LaneMask,
    /// The lanes that run only to feed derivatives, killed ones included.
    pub helpers: LaneMask,
    pub killed: LaneMask,
    /// Within a predicated region, the value of `p0.x` for which lanes run.
    pub predicated_on: Option<bool>,
    predication: LaneMask,
    is_coasting: bool,
    /// By falling address.
    parked: Vec<(usize, LaneMask)>,
}

impl Flow {
    pub fn restart(&mut self, launched: LaneMask, helpers: LaneMask) {
        let mut parked = std::mem::take(&mut self.parked);
        parked.clear();
        *self = Flow {
            launched,
            helpers: helpers & launched,
            predication: ALL_LANES,
            parked,
            ..Flow::default()
        };
        self.set_active(launched);
    }

    /// The lanes whose stores and outputs count.
    #[inline(always)]
    pub fn kept(&self) -> LaneMask {
        self.launched & !self.helpers
    }

    #[inline(always)]
    fn set_active(&mut self, lanes: LaneMask) {
        self.active = lanes;
        self.executing = lanes & self.predication;
    }

    /// Lets through the lanes in which `predicate` equals `on`, or all of them.
    pub fn predicate(&mut self, on: Option<bool>, predicate: LaneMask) {
        self.predicated_on = on;
        self.predication = on.map_or(ALL_LANES, |on| if on { predicate } else { !predicate });
        self.set_active(self.active);
    }

    /// Picks up the lanes that are parked at the current instruction, and returns them.
    #[inline(always)]
    pub fn rejoin(&mut self) -> LaneMask {
        let Some((_, lanes)) = self.parked.pop_if(|(address, _)| *address == self.pc) else {
            return 0;
        };
        self.set_active(self.active | lanes);
        self.is_coasting = false;
        lanes
    }

    /// Moves on to an instruction, and picks up the lanes that are parked on the way.
    pub fn skip_to(&mut self, index: usize) {
        while let Some(&(address, _)) = self.parked.last().filter(|(address, _)| *address <= index)
        {
            self.pc = address;
            self.rejoin();
        }
        self.pc = index;
    }

    /// Sends the lanes of `taken` to `target` and the others on, and returns where the wave goes
    /// on.
    #[inline(always)]
    pub fn branch(&mut self, taken: LaneMask, target: usize) -> usize {
        let next = self.pc + 1;
        let others = self.active & !taken;
        let taken = taken & self.active;
        if taken == 0 || target == next {
            return next;
        }
        if target < next {
            self.park(next, others);
            self.set_active(taken);
            return target;
        }
        if others == 0
            && self
                .parked
                .last()
                .is_none_or(|&(address, _)| target <= address)
        {
            return target;
        }
        self.park(target, taken);
        self.set_active(others);
        self.next_address().unwrap_or(target)
    }

    /// Where the wave goes on after a `jump`.
    #[inline(always)]
    pub fn jump(&mut self, target: usize) -> usize {
        match self.parked.last().filter(|_| self.is_coasting) {
            Some(&(address, _)) if target > self.pc => target.min(address),
            Some(&(address, _)) => address,
            None => self.branch(self.active, target),
        }
    }

    /// The number of places at which lanes wait.
    pub fn parked_groups(&self) -> usize {
        self.parked.len()
    }

    /// Ends the helper lanes.
    pub fn retire_helpers(&mut self) {
        self.retire(self.helpers);
        self.is_coasting = self.active == 0 && !self.parked.is_empty();
    }

    /// Ends lanes, wherever they are.
    pub fn retire(&mut self, lanes: LaneMask) {
        self.is_coasting = false;
        self.set_active(self.active & !lanes);
        self.parked.retain_mut(|(_, parked)| {
            *parked &= !lanes;
            *parked != 0
        });
    }

    /// Where the wave goes on if no lane jumps; `None` when all lanes have ended.
    #[inline(always)]
    pub fn next_address(&self) -> Option<usize> {
        if self.active != 0 || self.is_coasting {
            Some(self.pc + 1)
        } else {
            self.parked.last().map(|&(address, _)| address)
        }
    }

    fn park(&mut self, address: usize, lanes: LaneMask) {
        if lanes == 0 {
            return;
        }
        match self
            .parked
            .binary_search_by(|(other, _)| address.cmp(other))
        {
            Ok(index) => self.parked[index].1 |= lanes,
            Err(index) => self.parked.insert(index, (address, lanes)),
        }
    }
}
