//! How often each class of result was seen.

use std::collections::BTreeMap;
use std::process::ExitCode;

use crate::Result;

/// A class whose name starts so makes the audit fail.
const WRONG: &str = "WRONG";

pub struct Tally {
    counts: BTreeMap<String, u64>,
    shown: Option<String>,
}

impl Tally {
    pub fn new(shown: Option<String>) -> Self {
        Self {
            counts: BTreeMap::new(),
            shown,
        }
    }

    pub fn add(&mut self, class: &str, count: u64) {
        *self.counts.entry(class.to_owned()).or_default() += count;
    }

    /// Counts one result, and prints it if it is wrong or its class was asked for.
    pub fn note(&mut self, class: &str, detail: impl FnOnce() -> String) {
        self.add(class, 1);
        let is_asked_for = self
            .shown
            .as_ref()
            .is_some_and(|shown| class.contains(shown));
        if is_asked_for || class.starts_with(WRONG) {
            println!("{class}: {}", detail().replace('\n', "; "));
        }
    }

    pub fn count(&self, class: &str) -> u64 {
        self.counts.get(class).copied().unwrap_or(0)
    }

    /// Fails unless some result is of the class that the audit is about.
    pub fn require(&self, class: &str) -> Result {
        if self.count(class) == 0 {
            return Err(
                format!("nothing was measured: there is no result in the class `{class}`").into(),
            );
        }
        Ok(())
    }

    /// Prints the counts.
    pub fn finish(self) -> Result<ExitCode> {
        if self.counts.is_empty() {
            return Err("there is nothing to audit".into());
        }
        for (class, count) in &self.counts {
            println!("{count:>9}  {class}");
        }
        let is_wrong = self.counts.keys().any(|class| class.starts_with(WRONG));
        Ok(u8::from(is_wrong).into())
    }
}
