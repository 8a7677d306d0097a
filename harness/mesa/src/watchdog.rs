//! Decides when a child has hung. It counts the child's CPU time, so a busy machine raises no false
//! alarm, and the time that the emulator takes is not held against the driver.

use std::fs;
use std::time::Duration;

/// The unit of the times in `/proc`, which is the same on every Linux that we run on.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Watchdog {
    process: u32,
    limit: Duration,
    /// The CPU time when the case began, and when it was last looked at.
    started: Duration,
    latest: Duration,
    /// How long the child has used no CPU time, as in a deadlock.
    asleep: Duration,
}

impl Watchdog {
    pub(crate) fn new(process: u32, limit: Duration) -> Self {
        Self {
            process,
            limit,
            started: Duration::ZERO,
            latest: Duration::ZERO,
            asleep: Duration::ZERO,
        }
    }

    /// Starts the next case's allowance.
    pub(crate) fn restart(&mut self) {
        self.started = self.cpu_time();
        self.asleep = Duration::ZERO;
    }

    /// Whether the allowance is spent, given how long we have waited for the child since the last
    /// call.
    pub(crate) fn has_expired(&mut self, waited: Duration) -> bool {
        let now = self.cpu_time();
        self.asleep = if now == self.latest {
            self.asleep + waited
        } else {
            Duration::ZERO
        };
        self.latest = now;
        now.saturating_sub(self.started).max(self.asleep) > self.limit
    }

    fn cpu_time(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process)).unwrap_or_default();
        TICK * cpu_ticks(&stat)
    }
}

/// User and system time are the 12th and 13th fields after the program's name, which may hold
/// anything.
fn cpu_ticks(stat: &str) -> u32 {
    let fields = stat
        .rsplit_once(") ")
        .map_or("", |(_, fields)| fields)
        .split(' ');
    fields
        .skip(11)
        .take(2)
        .filter_map(|ticks| ticks.parse::<u32>().ok())
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_programs_name_does_not_shift_the_fields() {
        assert_eq!(
            cpu_ticks("42 (a) b c) R 1 42 42 0 -1 4194304 90 0 0 0 300 25 7 7 20 0"),
            325
        );
    }

    #[test]
    fn a_process_that_does_nothing_expires_too() {
        let mut watchdog = Watchdog::new(0, Duration::from_secs(3));
        let expiries = [(); 2].map(|()| watchdog.has_expired(Duration::from_secs(2)));
        assert_eq!(expiries, [false, true]);
    }
}
