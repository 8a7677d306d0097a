//! The time of one wave that has the core to itself.
//!
//! An instruction issues in its slots; a slot of a double wave takes two cycles. Work for any other
//! unit joins that unit's queue, starts when the unit is free, reads its sources then, and finishes
//! one latency later. A flag waits for the last work of its class. Waits are never credited as
//! distance, so slots are counted apart from cycles.

use super::launch::WaveSize;
use super::record::Wait;
use crate::ir3::Latencies;

/// A unit that works beside the ALU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Sfu,
    /// The scalar ALU, and the path to shared registers and consts.
    Scalar,
    Local,
    Texture,
    Ubo,
    Memory,
}

impl Unit {
    pub const COUNT: usize = 6;
}

/// What one instruction asks of a unit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Job {
    pub unit: Unit,
    /// The flag that waits for its result. A store has none.
    pub result: Option<Wait>,
    /// The components of its result, 1 to 4.
    pub components: u8,
    /// How often it is repeated.
    pub issues: u8,
}

/// The cycles of a [`Job`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// From its start to its result.
    pub latency: u64,
    /// From its start until the unit can start another.
    pub interval: u64,
}

impl Job {
    pub fn cost(&self, latencies: &Latencies, size: WaveSize) -> Cost {
        let slot = size.slot_cycles();
        let component = usize::from(self.components.clamp(1, 4) - 1);
        let in_slots = |slots: u32| (u64::from(slots) * slot, slot);
        // Nobody has measured throughput. The best evidence is what 64 more lanes add to the latency.
        let measured = |single: &[u32; 4], double: &[u32; 4]| {
            let (single, double) = (single[component], double[component]);
            let latency = if size == WaveSize::Double { double } else { single };
            (u64::from(latency), u64::from(double.saturating_sub(single)) * slot)
        };
        let (latency, interval) = match self.unit {
            Unit::Sfu => in_slots(latencies.sfu.value),
            Unit::Scalar => in_slots(latencies.shared_write.value),
            Unit::Local => in_slots(latencies.local_load.value),
            Unit::Texture => measured(&latencies.texture.value, &latencies.texture_double.value),
            Unit::Ubo => measured(&latencies.ubo.value, &latencies.ubo_double.value),
            Unit::Memory => measured(&latencies.memory.value, &latencies.memory_double.value),
        };
        let repeats = u64::from(self.issues.saturating_sub(1));
        Cost { latency: latency + repeats * interval, interval: interval + repeats * interval }
    }
}

/// When the last work of a class is done, and whose it is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Completion {
    pub cycle: u64,
    pub producer: Option<usize>,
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
    /// The slot of the current instruction. It runs on from wave to wave, which ages every old write at once.
    pub slot: u64,
    /// The cycle of the current instruction, from the start of the wave.
    pub cycle: u64,
    pub issue_cycles: u64,
    pub nop_cycles: u64,
    pub busy: [u64; Unit::COUNT],
    slot_cycles: u64,
    free_at: [u64; Unit::COUNT],
    ss: Completion,
    sy: Completion,
}

impl Clock {
    pub fn restart(&mut self, size: WaveSize) {
        *self = Clock { slot: self.slot + GAP_SLOTS, slot_cycles: size.slot_cycles(), ..Clock::default() };
    }

    /// Passes the slots of an instruction, of which `idle` are nops.
    #[inline(always)]
    pub fn advance(&mut self, slots: u8, idle: u8) {
        let cycles = u64::from(slots) * self.slot_cycles;
        self.slot += u64::from(slots);
        self.cycle += cycles;
        self.issue_cycles += cycles;
        self.nop_cycles += u64::from(idle) * self.slot_cycles;
    }

    /// Queues work, and returns the cycle of its result.
    pub fn submit(&mut self, job: &Job, cost: Cost, producer: Option<usize>) -> u64 {
        let unit = job.unit as usize;
        let start = self.free_at[unit].max(self.cycle);
        self.free_at[unit] = start + cost.interval;
        self.busy[unit] += cost.interval;
        self.ss.extend(start, producer);
        match job.result {
            Some(Wait::Sy) => self.sy.extend(start + cost.latency, producer),
            Some(_) => self.ss.extend(start + cost.latency, producer),
            None => return start,
        }
        start + cost.latency
    }

    /// What a flag waits for.
    pub fn completion(&self, wait: Wait) -> Completion {
        if wait == Wait::Sy { self.sy } else { self.ss }
    }
}
