//! Latency hiding: several resident waves on one core.
//!
//! The waves share one issue port and the queues of all units. A wave keeps the port, through its
//! nops too, until it stalls; then the wave that has been ready for longest takes over. When it
//! ends, a new wave starts in its place. So the result lies near the largest of three bounds: the
//! issue cycles, the busiest unit's cycles, and one wave's latency divided by the number of waves.

use super::clock::Clock;
use super::cost::{Cost, Job, Unit};
use super::record::Wait;

/// What a wave does, as far as time goes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Holds the port for these cycles.
    Issue(u64),
    Submit(Job, Cost),
    Wait(Wait),
}

/// At first all waves are in step and stall together, so this many generations of them are not
/// counted.
const WARM_UP: usize = 2;
/// The generations that are.
const MEASURED: usize = 4;

#[derive(Clone, Default)]
struct Resident {
    clock: Clock,
    next_step: usize,
}

#[derive(Default)]
struct SharedCore {
    /// When the port is free.
    now: u64,
    /// The cycles for which it was in use.
    issued: u64,
    free_at: [u64; Unit::COUNT],
    residents: Vec<Resident>,
}

/// The cycles from the end of one wave to the end of the next, with `waves` resident that all take
/// these steps.
pub(super) fn cycles_per_wave(steps: &[Step], waves: usize) -> f64 {
    let mut issue = 0;
    let mut busy = [0; Unit::COUNT];
    for step in steps {
        match step {
            Step::Issue(cycles) => issue += cycles,
            Step::Submit(job, cost) => busy[job.unit as usize] += cost.interval,
            Step::Wait(_) => {}
        }
    }
    let mut core = SharedCore {
        residents: vec![Resident::default(); waves],
        ..SharedCore::default()
    };
    core.finish(steps, WARM_UP * waves);
    let start = core.now;
    let issued = core.issued;
    core.finish(steps, MEASURED * waves);
    // Counting issue cycles, not waves, gives the unfinished waves their share.
    let cycles = (core.now - start) as f64 * issue as f64 / (core.issued - issued).max(1) as f64;
    // Nothing need wait for a store, but its unit still limits the rate.
    cycles.max(busy.into_iter().fold(0, u64::max) as f64)
}

impl SharedCore {
    /// Runs until this many more waves have ended.
    fn finish(&mut self, steps: &[Step], mut waves: usize) {
        while waves > 0 {
            waves -= usize::from(self.take_turn(steps));
        }
    }

    /// Runs the next wave until it stalls or ends, and returns whether it ended.
    fn take_turn(&mut self, steps: &[Step]) -> bool {
        let Some(wave) = self
            .residents
            .iter_mut()
            .min_by_key(|wave| wave.clock.cycle)
        else {
            return true;
        };
        wave.clock.cycle = wave.clock.cycle.max(self.now);
        wave.clock.free_at = self.free_at;
        let mut is_stalled = false;
        while !is_stalled && let Some(step) = steps.get(wave.next_step) {
            wave.next_step += 1;
            self.now = wave.clock.cycle;
            match *step {
                Step::Issue(cycles) => {
                    wave.clock.cycle = self.now + cycles;
                    self.issued += cycles;
                }
                Step::Submit(job, cost) => drop(wave.clock.submit(&job, cost, None)),
                Step::Wait(wait) => is_stalled = wave.clock.wait(wait).is_some(),
            }
        }
        self.free_at = wave.clock.free_at;
        if !is_stalled {
            self.now = wave.clock.cycle;
            // Its successor goes first. Behind the others, the waves would bunch up and stall
            // together.
            *wave = Resident::default();
        }
        !is_stalled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(result: Option<Wait>, latency: u64, interval: u64) -> Step {
        Step::Submit(
            Job {
                unit: Unit::Memory,
                result,
                components: 1,
                issues: 1,
            },
            Cost { latency, interval },
        )
    }

    #[test]
    fn waves_hide_latency_until_the_port_is_full() {
        // One wave takes 90 + 9 cycles, and holds the port for 10 of them.
        let steps = [
            load(Some(Wait::Sy), 90, 1),
            Step::Issue(1),
            Step::Wait(Wait::Sy),
            Step::Issue(9),
        ];
        assert_eq!(
            [1, 3, 128].map(|waves| cycles_per_wave(&steps, waves)),
            [99.0, 33.0, 10.0]
        );
    }

    #[test]
    fn a_busy_unit_limits_the_rate_even_if_nothing_waits_for_it() {
        assert_eq!(
            cycles_per_wave(&[load(None, 100, 63), Step::Issue(2)], 16),
            63.0
        );
    }
}
