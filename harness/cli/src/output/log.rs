//! Prints on standard error what the judge and the fuzzer have to say besides verdicts.

use std::sync::OnceLock;

use indicatif::ProgressBar;
use log::{LevelFilter, Log, Metadata, Record};

use super::tell;

/// The bar that must make way for each line.
static BAR: OnceLock<ProgressBar> = OnceLock::new();

struct StandardError;

impl Log for StandardError {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("shadersim")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        match BAR.get() {
            Some(bar) => bar.suspend(|| tell(*record.args())),
            None => tell(*record.args()),
        }
    }

    fn flush(&self) {}
}

/// Starts printing.
pub fn print_log() {
    if log::set_logger(&StandardError).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

/// Keeps the lines from mixing with a command's bar.
pub fn print_log_above(bar: &ProgressBar) {
    BAR.get_or_init(|| bar.clone());
}
