//! Decides when a Mesa process serves another case, and when a new one takes its place.
//!
//! Starting Mesa costs as much as ten tests, so a process serves many. But a case must have the
//! verdict that it has alone. So the same three rules hold for every kind of process:
//!
//! 1. A result that earlier cases may have caused counts only if a fresh process gives it too.
//! 2. A process that a case has left in an unknown state serves no other.
//! 3. No process serves for ever, since the shims never reuse an address.

use crate::error::Result;

/// The result of one case on one process.
pub(crate) struct Attempt<T> {
    pub result: T,
    /// Whether it may have come out so because of the cases before it.
    pub is_in_doubt: bool,
    /// Whether the process can serve another case.
    pub leaves_process_fit: bool,
}

/// Keeps at most one process. It must stay on one thread, with which that process ends.
pub(crate) struct Supervisor<Process> {
    process: Option<Process>,
    /// How many cases that process has served.
    served: usize,
    most_cases: usize,
}

impl<Process> Supervisor<Process> {
    /// A supervisor that has started no process yet.
    pub fn new(most_cases: usize) -> Self {
        Self {
            process: None,
            served: 0,
            most_cases,
        }
    }

    /// Ends the process if it cannot serve the coming case.
    pub fn dismiss_if(&mut self, is_unsuited: impl FnOnce(&mut Process) -> bool) {
        self.process.take_if(is_unsuited);
    }

    /// Runs one case, twice if need be.
    pub fn run<T>(
        &mut self,
        start: impl Fn() -> Result<Process>,
        mut attempt: impl FnMut(&mut Process) -> Result<Attempt<T>>,
    ) -> Result<T> {
        loop {
            let mut process = match self.process.take() {
                Some(process) => process,
                None => {
                    self.served = 0;
                    start()?
                }
            };
            let Attempt {
                result,
                is_in_doubt,
                leaves_process_fit,
            } = attempt(&mut process)?;
            if is_in_doubt && self.served > 0 {
                continue;
            }
            self.served += 1;
            if leaves_process_fit && self.served < self.most_cases {
                self.process = Some(process);
            }
            return Ok(result);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// Runs cases that are sound (`.`), in doubt (`?`) or leave their process unfit (`!`), and
    /// tells which process gave each its result.
    fn processes_for(cases: &str) -> Vec<u32> {
        let started = Cell::new(0);
        let start = || Ok(started.replace(started.get() + 1));
        let mut supervisor = Supervisor::new(3);
        let run = |case| {
            let attempt = |process: &mut u32| {
                Ok(Attempt {
                    result: *process,
                    is_in_doubt: case == '?',
                    leaves_process_fit: case != '!',
                })
            };
            supervisor.run(start, attempt).unwrap()
        };
        cases.chars().map(run).collect()
    }

    #[test]
    fn a_doubtful_result_counts_only_on_a_fresh_process() {
        assert_eq!(processes_for("?.?."), [0, 0, 1, 1]);
    }

    #[test]
    fn a_process_goes_when_it_is_unfit_or_has_served_its_share() {
        assert_eq!(processes_for(".!...."), [0, 0, 1, 1, 1, 2]);
    }
}
