//! The rate, coverage and findings of a running campaign.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use shadersim_fuzz::campaign::State;

use super::tell;

const ON_A_TERMINAL: Duration = Duration::from_millis(200);
/// A log gets a line now and then, which also keeps a CI job alive.
const IN_A_LOG: Duration = Duration::from_secs(20);

pub struct CampaignProgress {
    pub bar: ProgressBar,
    started: Instant,
    shown: Instant,
    programs_before: u64,
}

impl CampaignProgress {
    pub fn new(state: &State) -> Self {
        Self::on(ProgressBar::no_length(), state)
    }

    /// The same on a bar that has shown something else.
    pub fn on(bar: ProgressBar, state: &State) -> Self {
        let style = ProgressStyle::with_template("{elapsed_precise} {prefix}  {wide_msg}");
        bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        Self {
            bar,
            started: Instant::now(),
            shown: Instant::now(),
            programs_before: state.programs(),
        }
    }

    pub fn update(&mut self, state: &State) {
        if self.shown.elapsed()
            < if self.bar.is_hidden() {
                IN_A_LOG
            } else {
                ON_A_TERMINAL
            }
        {
            return;
        }
        self.shown = Instant::now();
        let rate =
            (state.programs() - self.programs_before) as f64 / self.started.elapsed().as_secs_f64();
        let programs = state.programs();
        let findings = state.groups.len();
        let line = format!(
            "{programs} programs, {rate:.1} a second; {}; {findings} findings",
            state.coverage
        );
        if self.bar.is_hidden() {
            tell(format_args!("{line}"));
        } else {
            self.bar.set_prefix(line);
        }
    }
}
