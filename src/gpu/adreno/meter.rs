//! The work that a GPU has done, which bounds a job and stands in for the time.
//!
//! The cycle limit bounds one wave, but a job can launch any number of them. So all work is charged here, in rough
//! cycles. These charges only bound a job: they are no part of any figure that is reported.

use crate::Fault;

/// A job may take as long as this many waves at the cycle limit.
const WAVES_AT_THE_LIMIT: u64 = 256;

/// What a packet, a primitive, a row of quads or the start of a wave is charged.
pub const STEP_CYCLES: u64 = 64;
/// What the start of a draw or a dispatch is charged.
pub const SET_UP_CYCLES: u64 = 4096;

pub struct Meter {
    now: u64,
    job_start: u64,
    job_limit: u64,
}

impl Meter {
    pub fn new(cycle_limit: u64) -> Self {
        Self { now: 0, job_start: 0, job_limit: cycle_limit.saturating_mul(WAVES_AT_THE_LIMIT) }
    }

    pub fn start_job(&mut self) {
        self.job_start = self.now;
    }

    /// The cycles that the job may still take.
    pub fn remaining(&self) -> u64 {
        self.job_limit.saturating_sub(self.now - self.job_start)
    }

    /// Charges work to the job, which has timed out if nothing remains.
    #[inline]
    pub fn spend(&mut self, cycles: u64) -> Result<(), Fault> {
        self.now = self.now.saturating_add(cycles);
        match self.remaining() {
            0 => Err(Fault::Timeout(format!("the job takes more than {} cycles in all", self.job_limit))),
            _ => Ok(()),
        }
    }

    /// The time. Every reading is later than the one before.
    pub fn read(&mut self) -> u64 {
        self.now = self.now.saturating_add(STEP_CYCLES);
        self.now
    }
}
