//! The time of one wave.
//!
//! An instruction issues in its slots; a slot of a double wave takes two cycles. Work for any other
//! unit joins that unit's queue, starts when the unit is free, reads its sources then, and finishes
//! one latency later. A flag waits for the last work of its class. Waits are never credited as
//! distance, so slots are counted apart from cycles. Only a wait for a load that began after a
//! write is sure to outlast it.

use super::cost::{Cost, Job, Unit};
use super::launch::WaveSize;
use super::record::Wait;

/// When the last work of a class is done, and whose it is.
#[derive(Clone, Copy, Debug, Default)]
struct Completion {
    cycle: u64,
    producer: Option<usize>,
}

impl Completion {
    fn extend(&mut self, cycle: u64, producer: Option<usize>) {
        if cycle > self.cycle {
            *self = Completion { cycle, producer };
        }
    }
}

/// The slots between two waves that use the same [`Clock`]: more than any distance.
const GAP_SLOTS: u64 = 256;

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    /// The slot of the current instruction. It runs on from wave to wave, which ages every old
    /// write at once.
    pub slot: u64,
    /// The cycle of the current instruction, from the start of the wave.
    pub cycle: u64,
    /// When each unit can start its next job.
    pub free_at: [u64; Unit::COUNT],
    /// Every write before this slot is done, since a load that issued here has been waited for.
    pub settled: u64,
    last_load: u64,
    slot_cycles: u64,
    ss: Completion,
    sy: Completion,
}

impl Clock {
    pub fn new(size: WaveSize) -> Self {
        Self {
            slot_cycles: size.slot_cycles(),
            ..Self::default()
        }
    }

    pub fn restart(&mut self, size: WaveSize) {
        *self = Self {
            slot: self.slot + GAP_SLOTS,
            ..Self::new(size)
        };
    }

    /// Passes the slots of an instruction.
    #[inline(always)]
    pub fn advance(&mut self, slots: u8) {
        self.slot += u64::from(slots);
        self.cycle += u64::from(slots) * self.slot_cycles;
    }

    /// Queues work, and returns the cycle at which it is done.
    pub fn submit(&mut self, job: &Job, cost: Cost, producer: Option<usize>) -> u64 {
        let free_at = &mut self.free_at[job.unit as usize];
        let start = self.cycle.max(*free_at);
        *free_at = start + cost.interval;
        self.ss.extend(start, producer);
        match job.result {
            Some(Wait::Sy) => {
                self.sy.extend(start + cost.latency, producer);
                self.last_load = self.slot;
            }
            Some(Wait::Ss) => self.ss.extend(start + cost.latency, producer),
            None => return start + cost.interval,
        }
        start + cost.latency
    }

    /// Waits at a flag. Returns the cycles that this takes, if any, and the producer that finishes
    /// last.
    #[inline(always)]
    pub fn wait(&mut self, wait: Wait) -> Option<(u64, Option<usize>)> {
        if wait == Wait::Sy {
            self.settled = self.last_load;
        }
        let Completion { cycle, producer } = if wait == Wait::Sy { self.sy } else { self.ss };
        (cycle > self.cycle).then(|| (cycle - std::mem::replace(&mut self.cycle, cycle), producer))
    }
}
