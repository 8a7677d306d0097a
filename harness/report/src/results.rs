//! One file of shader-db's output. It is kept by columns, since a full run has over a million
//! lines.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, Read};

use indexmap::{IndexMap, IndexSet};

use crate::replay;

/// What identifies a shader in both files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    /// The file that it came from.
    pub name: Box<str>,
    /// Its stage, as the driver spells it.
    pub stage: Box<str>,
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.stage)
    }
}

/// The column that is 1 if a line says how Intel's compiler scheduled the shader.
pub(crate) const SCHEDULED: &str = "scheduled";
/// Stands for a counter that a line lacks.
const ABSENT: u64 = u64::MAX;
/// No driver has half as many counters. Each one costs memory for every shader, so further names
/// are passed over.
const MOST_COLUMNS: usize = 128;
/// The stages that nouveau prints as numbers.
const NUMBERED_STAGES: [&str; 6] = ["VS", "FS", "GS", "TCS", "TES", "CS"];

/// One counter of every shader.
#[derive(Debug, Default)]
pub(crate) struct Column(Vec<u64>);

impl Column {
    pub fn get(&self, row: usize) -> Option<u64> {
        self.0.get(row).copied().filter(|&value| value != ABSENT)
    }

    fn set(&mut self, row: usize, value: u64) {
        if self.0.len() <= row {
            self.0.resize(row + 1, ABSENT);
        }
        self.0[row] = value;
    }
}

/// The counters of many shaders.
#[derive(Debug, Default)]
pub struct Results {
    pub(crate) shaders: IndexSet<Key>,
    pub(crate) columns: IndexMap<String, Column>,
    /// What shader-db's threads took to compile them.
    pub(crate) seconds: f64,
}

impl Results {
    /// Reads every line that gives a shader's counters, and passes over all others. Of two lines
    /// for one shader the later counts. A file that begins as the CSV of `fossilize-replay` does is
    /// read as that.
    pub fn read(mut file: impl BufRead, only_stage: Option<&str>) -> io::Result<Self> {
        let mut results = Self::default();
        let mut bytes = Vec::new();
        let mut is_first = true;
        while file.read_until(b'\n', &mut bytes)? > 0 {
            if std::mem::take(&mut is_first) && replay::is_header(&bytes) {
                return replay::read(bytes.chain(file), only_stage);
            }
            let text = str::from_utf8(&bytes)
                .map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::Borrowed);
            let text = text.trim_end_matches(['\n', '\r']);
            if let Some(seconds) = thread_seconds(text) {
                results.seconds += seconds;
            } else if let Some(line) =
                Line::parse(text).filter(|it| only_stage.is_none_or(|only| only == it.stage))
            {
                results.add(&line);
            }
            bytes.clear();
        }
        Ok(results)
    }

    /// A name is all that precedes the dash, so that it may hold blanks. If two files share no such
    /// name, then what precedes its last word is something else, such as a time stamp, and only
    /// that word is kept, as by `report.py`.
    pub fn drop_differing_prefixes(mut sides: [&mut Self; 2]) {
        let last_word = |key: &Key| Key {
            name: key
                .name
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default()
                .into(),
            stage: key.stage.clone(),
        };
        let has_blank = |key: &&Key| key.name.contains(char::is_whitespace);
        let [before, after] = &sides;
        let is_shared = before
            .shaders
            .iter()
            .filter(has_blank)
            .any(|key| after.shaders.contains(key));
        for side in sides
            .iter_mut()
            .filter(|side| !is_shared && side.shaders.iter().any(|key| has_blank(&key)))
        {
            let shortened: IndexSet<_> = side.shaders.iter().map(last_word).collect();
            if shortened.len() == side.shaders.len() {
                side.shaders = shortened;
            }
        }
    }

    /// Whether no line was a shader's.
    pub fn is_empty(&self) -> bool {
        self.shaders.is_empty()
    }

    /// The row of a shader, with no counters yet.
    pub(crate) fn start_row(&mut self, key: Key) -> usize {
        let (row, is_new) = self.shaders.insert_full(key);
        if !is_new {
            for column in self.columns.values_mut() {
                column.set(row, ABSENT);
            }
        }
        row
    }

    pub(crate) fn set(&mut self, row: usize, counter: &str, value: u64) {
        if let Some(column) = self.columns.get_mut(counter) {
            column.set(row, value);
        } else if self.columns.len() < MOST_COLUMNS {
            let column = self.columns.entry(counter.to_owned()).or_default();
            column.set(row, value);
        }
    }

    fn add(&mut self, line: &Line) {
        let row = self.start_row(Key {
            name: line.name.into(),
            stage: line.stage.into(),
        });
        let rest = if line.name_first {
            line.counters
        } else {
            self.add_usual_counters(row, line.counters)
        };
        let mut set = |name: &str, value: &str| {
            let is_plain = value.bytes().all(|byte| byte.is_ascii_digit());
            if let Some(value) = value.parse().ok().filter(|_| is_plain) {
                self.set(row, name, value);
            }
        };
        for (name, value) in (Line {
            counters: rest,
            ..*line
        })
        .counters()
        {
            match (name, value.split_once(':')) {
                ("spills:fills", Some((spills, fills))) => {
                    set("spills", spills);
                    set("fills", fills);
                }
                _ => set(long_name(name), value),
            }
        }
    }

    /// Lines nearly always have their counters in one order. This takes those that do, quickly, and
    /// returns the rest.
    fn add_usual_counters<'a>(&mut self, row: usize, mut counters: &'a str) -> &'a str {
        for (name, column) in &mut self.columns {
            let (digits, rest) =
                counters.split_at(counters.bytes().take_while(u8::is_ascii_digit).count());
            let spelling = if name == long_name("inst") {
                "inst"
            } else {
                name
            };
            let rest = rest
                .strip_prefix(' ')
                .and_then(|rest| rest.strip_prefix(spelling)?.strip_prefix(", "));
            let Some((value, rest)) = digits.parse().ok().zip(rest) else {
                break;
            };
            column.set(row, value);
            counters = rest;
        }
        counters
    }
}

/// The name under which a counter is reported.
pub(crate) fn long_name(counter: &str) -> &str {
    if counter == "inst" {
        "instructions"
    } else {
        counter
    }
}

/// Reads `Thread N took S seconds`.
fn thread_seconds(text: &str) -> Option<f64> {
    // `contains` is many times quicker than `split_once`, and nearly every line ends here.
    let mut words = text
        .contains("Thread ")
        .then(|| text.split_once("Thread "))??
        .1
        .split(' ');
    let _ = words.next()?;
    let took = words.next()?;
    let seconds = words.next()?;
    let unit = words.next()?;
    seconds
        .parse()
        .ok()
        .filter(|_| took == "took" && unit.starts_with("seconds"))
}

/// `NAME - STAGE shader: N counter, ...`, or nouveau's `NAME - type: STAGE, counter: N, ...`.
#[derive(Clone, Copy)]
struct Line<'a> {
    name: &'a str,
    stage: &'a str,
    counters: &'a str,
    name_first: bool,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let at_colon = |(at, _)| {
            Some((
                text[..at].strip_suffix(" shader")?,
                text[at..].strip_prefix(": ")?,
            ))
        };
        if let Some((start, counters)) = text.rmatch_indices(':').find_map(at_colon) {
            let (name, stage) = start.rsplit_once(" - ")?;
            return Some(Self {
                name: name.trim(),
                stage,
                counters,
                name_first: false,
            })
            .filter(|line| !line.name.is_empty());
        }
        let (name, rest) = text
            .split_once(" - type: ")
            .filter(|(name, _)| !name.trim().is_empty())?;
        let (stage, counters) = rest.split_once(", ")?;
        let numbered = stage
            .parse()
            .ok()
            .and_then(|number: usize| NUMBERED_STAGES.get(number));
        Some(Self {
            name: name.trim(),
            stage: numbered.unwrap_or(&stage),
            counters,
            name_first: true,
        })
    }

    fn counters(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.counters
            .split(',')
            .map(str::trim_ascii_start)
            .filter_map(|counter| {
                if self.name_first {
                    return counter.split_once(": ");
                }
                match counter.split_once(' ')? {
                    (SCHEDULED, _) => Some((SCHEDULED, "1")),
                    (value, name) => (!name.contains(' ')).then_some((name, value)),
                }
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_line_is_read() {
        let text = "Mesa: noise\n\
            a - FRAG shader: 1 inst, 9 nops, 3 preamble inst, 1.5 cycles\r\n\
            b - type: 1, inst: 7, gpr: 2\n\
            a - FRAG shader: 5 inst, 2:3 spills:fills\n\
            Thread 0 took 1.25 seconds and compiled 3 shaders";
        let results = Results::read(text.as_bytes(), None).unwrap();
        assert_eq!(
            results
                .shaders
                .iter()
                .map(Key::to_string)
                .collect::<Vec<_>>(),
            ["a FRAG", "b FS"]
        );
        assert_eq!(
            results.columns.keys().collect::<Vec<_>>(),
            ["instructions", "nops", "gpr", "spills", "fills"]
        );
        let first =
            ["instructions", "nops", "fills"].map(|counter| results.columns[counter].get(0));
        assert_eq!(
            (first, results.columns["gpr"].get(1), results.seconds),
            ([Some(5), None, Some(3)], Some(2), 1.25)
        );
    }
}
