//! Verdicts as JUnit XML.

use std::fmt::{self, Write};

use super::text;
use crate::arguments::OutputOptions;
use crate::verdict::{Exit, Verdict};

#[derive(Default)]
pub struct Suite {
    cases: String,
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
}

impl Suite {
    /// What could not be judged is an error, since CI systems show a skip as harmless.
    pub fn add(&mut self, verdict: &Verdict) {
        self.tests += 1;
        let (name, class) = (escape(&verdict.title()), verdict.gpu.map_or("shadersim", shadersim::Gpu::name));
        let _ = write!(self.cases, "  <testcase classname=\"{class}\" name=\"{name}\">");
        let outcome = match verdict.status.exit().filter(|_| !verdict.known) {
            Some(Exit::Passed) => None,
            Some(Exit::Found) => Some(("failure", &mut self.failures)),
            Some(Exit::Unjudged | Exit::BadInput) => Some(("error", &mut self.errors)),
            None => Some(("skipped", &mut self.skipped)),
        };
        if let Some((element, count)) = outcome {
            *count += 1;
            let details = text::render(verdict, OutputOptions { quiet: true, ..OutputOptions::default() });
            let details = escape(&anstream::adapter::strip_str(&details).to_string());
            let _ = write!(self.cases, "<{element} message=\"{}\">{details}</{element}>", verdict.status.name());
        }
        self.cases.push_str("</testcase>\n");
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, tests, failures, errors, skipped } = self;
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(f, "<testsuites>")?;
        writeln!(
            f,
            r#"<testsuite name="shadersim" tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#
        )?;
        writeln!(f, "{cases}</testsuite>\n</testsuites>")
    }
}

/// XML cannot hold most control characters at all, so those are replaced.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\n' | '\t' | ' '..='\u{fffd}' | '\u{10000}'.. => escaped.push(c),
            _ => escaped.push('\u{fffd}'),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::Status;

    #[test]
    fn names_and_messages_stay_text() {
        let mut suite = Suite::default();
        suite.add(&Verdict::new("<a href=\"x\">\u{1}", None).concluding(Status::Mismatch, "]]> & more"));
        let xml = suite.to_string();
        assert!(xml.contains("name=\"&lt;a href=&quot;x&quot;&gt;\u{fffd}\"><failure"), "{xml}");
        assert!(xml.contains("]]&gt; &amp; more") && xml.contains(r#"tests="1" failures="1" errors="0""#), "{xml}");
    }
}
