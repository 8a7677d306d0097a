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
    /// The first complaint of a validator, if a planted bug made the compilation go on all the
    /// same.
    pub overruled: Option<Error>,
    pub(crate) last_pass: &'static str,
    /// What is being compiled, for the headings of the dump.
    pub(crate) subject: &'static str,
}

impl<'a> Trace<'a> {
    /// Starts a compilation on this thread.
    pub fn new(options: &'a Options) -> Self {
        #[cfg(feature = "planted-bugs")]
        crate::plant::set(options.bug);
        Self {
            options,
            dump: String::new(),
            overruled: None,
            last_pass: "the front end",
            subject: "",
        }
    }

    /// Notes that `pass` has made `ir`, of which the validator said `verdict`.
    pub fn after(
        &mut self,
        pass: &'static str,
        ir: &dyn Display,
        verdict: Result<(), String>,
    ) -> Result<(), Error> {
        self.last_pass = pass;
        if self.options.dump_after.as_deref() == Some(pass) {
            // Writing to a string cannot fail.
            let _ = writeln!(self.dump, "; {} after {pass}\n{ir}", self.subject);
        }
        match verdict.map_err(|message| Error::Internal { pass, message }) {
            // The fuzzer is to find the bug in the machine code, as it must with any other
            // compiler.
            Err(error) if crate::plant::is_any_planted() => {
                self.overruled.get_or_insert(error);
                Ok(())
            }
            outcome => outcome,
        }
    }
}
