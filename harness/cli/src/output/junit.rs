//! Verdicts as JUnit XML.

use std::collections::HashMap;
use std::io::{self, BufWriter, Seek, Write};

use shadersim_input::stable_hash;
use shadersim_judge::{Exit, Record};
use tempfile::SpooledTempFile;

use super::text;
use crate::arguments::OutputOptions;

/// Beyond this many bytes, the cases wait in a temporary file.
const SIZE_IN_MEMORY: usize = 8 << 20;

pub struct Suite {
    cases: BufWriter<SpooledTempFile>,
    /// How many cases have had each class and title, by a hash, since an archive may have millions.
    titles: HashMap<u64, usize>,
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
}

impl Suite {
    pub fn new() -> Self {
        let cases = BufWriter::new(SpooledTempFile::new(SIZE_IN_MEMORY));
        Self {
            cases,
            titles: HashMap::new(),
            tests: 0,
            failures: 0,
            errors: 0,
            skipped: 0,
        }
    }

    /// What could not be judged is an error, since CI systems show a skip as harmless.
    pub fn add(&mut self, record: &Record) -> io::Result<()> {
        self.tests += 1;
        let class = record.gpu.map_or("shadersim", shadersim::Gpu::name);
        let name = self.own_name(class, escape(&record.title()));
        write!(
            self.cases,
            "  <testcase classname=\"{class}\" name=\"{name}\">"
        )?;
        let outcome = match record.status.exit().filter(|_| !record.known) {
            Some(Exit::Passed) => None,
            Some(Exit::Found) => Some(("failure", &mut self.failures)),
            Some(Exit::Unjudged | Exit::BadInput) => Some(("error", &mut self.errors)),
            None => Some(("skipped", &mut self.skipped)),
        };
        if let Some((element, count)) = outcome {
            *count += 1;
            let details = text::render(
                record,
                OutputOptions {
                    quiet: true,
                    ..OutputOptions::default()
                },
            );
            let details = escape(&anstream::adapter::strip_str(&details).to_string());
            write!(
                self.cases,
                "<{element} message=\"{}\">{details}</{element}>",
                record.status.name()
            )?;
        }
        writeln!(self.cases, "</testcase>")
    }

    /// CI systems show only one of the cases that share a name.
    fn own_name(&mut self, class: &'static str, title: String) -> String {
        let hash = stable_hash(format!("{class} {title}").as_bytes());
        let count = self.titles.entry(hash).or_default();
        *count += 1;
        match *count {
            1 => title,
            count => self.own_name(class, format!("{title} #{count}")),
        }
    }

    pub fn write_to(&mut self, f: &mut impl Write) -> io::Result<()> {
        let Self {
            cases,
            tests,
            failures,
            errors,
            skipped,
            ..
        } = self;
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(f, "<testsuites>")?;
        writeln!(
            f,
            r#"<testsuite name="shadersim" tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#
        )?;
        cases.rewind()?;
        io::copy(cases.get_mut(), f)?;
        writeln!(f, "</testsuite>\n</testsuites>")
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
    use shadersim_backend::Ending;
    use shadersim_input::Label;
    use shadersim_judge::Verdict;

    #[test]
    fn names_and_messages_stay_text() {
        let mut suite = Suite::new();
        let mut xml = Vec::new();
        let verdict = Verdict::new(Label::new("<a href=\"x\">\u{1}", None));
        suite
            .add(
                &verdict
                    .with_ending(Ending::crashed("]]> & more"))
                    .into_record(),
            )
            .unwrap();
        suite.write_to(&mut xml).unwrap();
        let xml = String::from_utf8(xml).unwrap();
        assert!(
            xml.contains("name=\"&lt;a href=&quot;x&quot;&gt;\u{fffd}\"><failure"),
            "{xml}"
        );
        assert!(
            xml.contains("]]&gt; &amp; more")
                && xml.contains(r#"tests="1" failures="1" errors="0""#),
            "{xml}"
        );
    }
}
