//! What happens between passes: validation, and the dump that a user asked for.

use std::fmt::{Display, Write};

use crate::{Error, Options};

/// Follows one compilation from pass to pass.
#[derive(Debug)]
pub struct Trace<'a> {
    /// How to compile.
    pub options: &'a Options,
    /// The IR after each run of [`Options::dump_after`].
    pub dump: String,
    /// What is being compiled, for the headings of the dump.
    pub(crate) subject: &'static str,
}

impl<'a> Trace<'a> {
    /// A trace with nothing dumped yet.
    pub fn new(options: &'a Options) -> Self {
        Self { options, dump: String::new(), subject: "" }
    }

    /// Notes that `pass` has made `ir`, of which the validator said `verdict`.
    pub fn after(&mut self, pass: &'static str, ir: &dyn Display, verdict: Result<(), String>) -> Result<(), Error> {
        if self.options.dump_after.as_deref() == Some(pass) {
            // Writing to a string cannot fail.
            let _ = writeln!(self.dump, "; {} after {pass}\n{ir}", self.subject);
        }
        verdict.map_err(|message| Error::Internal { pass, message })
    }
}
