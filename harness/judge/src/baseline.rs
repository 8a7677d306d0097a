//! The verdicts of an earlier run, so that only what is new fails.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use shadersim::Severity;
use shadersim_backend::Ending;
use shadersim_input::Content;

use crate::failure::{Failure, Result};
use crate::files::{self, Kind};
use crate::verdict::{Exit, PlacedFinding, Record, ShardEnd, Status, Verdict};

const FORMAT: u32 = 1;

/// The first line of a saved baseline.
#[derive(Serialize, Deserialize)]
struct Title {
    shadersim_baseline: u32,
}

/// Those fields of a verdict's JSON that stay the same when unrelated code moves.
#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    shader: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pipeline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu: Option<String>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    also: Option<Status>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Broken>,
    /// See [`Record::wrong`]. Without them, an entry covers any mismatch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wrong: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Broken {
    rule: String,
    severity: Severity,
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<String>,
    /// See [`PlacedFinding::marks`]. Without them, it stands for its rule at any place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    marks: Vec<String>,
}

impl Broken {
    fn of(finding: &PlacedFinding) -> Self {
        let stage = finding
            .stage
            .and_then(|stage| Some(serde_json::to_value(stage).ok()?.as_str()?.to_owned()));
        Self {
            rule: finding.rule.to_string(),
            severity: finding.severity,
            stage,
            marks: finding.marks.clone(),
        }
    }

    fn covers(&self, now: &Self) -> bool {
        let is_same_place =
            self.stage == now.stage && self.marks.iter().any(|mark| now.marks.contains(mark));
        self.severity == Severity::Error
            && self.rule == now.rule
            && (self.marks.is_empty() || is_same_place)
    }
}

impl Entry {
    fn of(verdict: &Record) -> Self {
        let errors = verdict.findings.iter().filter(|finding| finding.is_error());
        Self {
            path: verdict.path.clone(),
            shader: verdict.shader.clone(),
            pipeline: verdict.detail("pipeline"),
            gpu: verdict.gpu.map(|gpu| gpu.to_string()),
            status: verdict.status,
            also: verdict.also,
            findings: errors.map(Broken::of).collect(),
            wrong: verdict.wrong.clone(),
        }
    }

    fn key(&self) -> Key {
        (
            Path::new(&self.path)
                .components()
                .filter(|part| part.as_os_str() != ".")
                .collect(),
            self.pipeline.clone(),
            self.gpu.clone(),
        )
    }

    /// Whether `now` has this status and hides no other failure, and each of its faults is one of
    /// these.
    fn covers(&self, now: &Self) -> bool {
        let mut unmatched: Vec<_> = self.findings.iter().collect();
        let is_known = |broken: &Broken| {
            let same = unmatched
                .iter()
                .position(|known| known.covers(broken) && known.marks == broken.marks);
            let place = same.or_else(|| unmatched.iter().position(|known| known.covers(broken)));
            place.map(|place| unmatched.remove(place)).is_some()
        };
        (&self.shader, self.status) == (&now.shader, now.status)
            && (now.also.is_none() || now.also == self.also)
            && (self.wrong.is_empty() || now.wrong.iter().all(|mark| self.wrong.contains(mark)))
            && now.findings.iter().all(is_known)
    }
}

/// A file, a pipeline in it, and a GPU.
type Key = (PathBuf, Option<String>, Option<String>);

pub struct Baseline {
    known: HashMap<Key, Vec<Entry>>,
    /// The file to save, and its lines so far.
    saving: Option<(PathBuf, String)>,
    has_judged: bool,
    /// An input that does not exist.
    missing: Option<String>,
}

impl Baseline {
    /// Reads the baseline at `known_path`, and makes sure that one can be saved at `save_path`.
    pub fn open(known_path: Option<&Path>, save_path: Option<&Path>) -> Result<Self> {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        if let Some(path) = known_path {
            let entries = Content::read(path)
                .map_err(|error| error.to_string())
                .and_then(|content| parse(&content.text()));
            let entries = entries
                .map_err(|why| Failure::Usage(format!("the baseline {}: {why}", path.display())))?;
            for entry in entries {
                known.entry(entry.key()).or_default().push(entry);
            }
        }
        if let Some(path) = save_path {
            files::check_place(path, Kind::Baseline)?;
        }
        let saving = save_path.map(|path| {
            (
                path.to_owned(),
                line(&Title {
                    shadersim_baseline: FORMAT,
                }),
            )
        });
        Ok(Self {
            known,
            saving,
            has_judged: false,
            missing: None,
        })
    }

    /// Marks a verdict that the baseline has too, and turns a new refusal into a failure.
    pub fn review(&mut self, verdict: Verdict) -> Record {
        let is_refusal = matches!(verdict.ending, Ending::Refused(_))
            && matches!(verdict.status(), Status::Skip | Status::Error);
        let mut record = verdict.into_record();
        if self.known.is_empty() && self.saving.is_none() {
            return record;
        }
        let now = Entry::of(&record);
        self.has_judged |= !matches!(record.status, Status::Error | Status::Unsupported);
        if record.status == Status::Error && record.path != "-" && !Path::new(&record.path).exists()
        {
            self.missing = Some(record.path.clone());
        }
        if let Some((_, lines)) = &mut self.saving {
            *lines += &line(&now);
        }
        let Some(before) = self.known.get(&now.key()) else {
            return record;
        };

        let was_compiled = |entry: &Entry| {
            matches!(
                entry.status,
                Status::Pass | Status::Hazard | Status::Mismatch | Status::Inconclusive
            )
        };
        if is_refusal && before.iter().all(was_compiled) {
            let why = record.message.unwrap_or_default();
            let message = format!("the baseline compiled it, but this compiler does not: {why}");
            return Record {
                status: Status::Crash,
                message: Some(message),
                ..record
            };
        }
        let would_fail = record
            .status
            .exit()
            .is_some_and(|exit| exit != Exit::Passed);
        record.known = would_fail && before.iter().any(|entry| entry.covers(&now));
        record
    }

    /// Writes what `--save-baseline` asks for, unless a run that went wrong would replace what an
    /// earlier one knew.
    pub fn finish(self) -> Result<()> {
        let Some((path, lines)) = self.saving else {
            return Ok(());
        };
        let trouble = match self.missing {
            Some(missing) => Some(format!("{missing} does not exist")),
            None => (!self.has_judged).then(|| "nothing was judged".to_owned()),
        };
        if let Some(why) = trouble.filter(|_| path.is_file()) {
            log::warn!(
                "the baseline {} is left as it was, since {why}",
                path.display()
            );
            return Ok(());
        }
        files::write(&path, Kind::Baseline, |file| {
            file.write_all(lines.as_bytes())
        })
    }
}

fn line(object: &impl Serialize) -> String {
    serde_json::to_string(object).unwrap_or_default() + "\n"
}

fn parse(text: &str) -> std::result::Result<Vec<Entry>, String> {
    let mut entries = Vec::new();
    for (line, number) in text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
    {
        let line = line.trim_start_matches('\u{feff}');
        // Titles may stand anywhere, so that the baselines of shards can be concatenated.
        match serde_json::from_str::<Title>(line) {
            Ok(Title {
                shadersim_baseline: FORMAT,
            }) => {}
            Ok(Title {
                shadersim_baseline: other,
            }) => {
                return Err(format!(
                    "it has format {other}, and this shadersim reads only {FORMAT}"
                ));
            }
            Err(_) if ShardEnd::parse(line).is_some() => {}
            Err(_) => entries.push(
                serde_json::from_str(line).map_err(|_| format!("line {number} is no verdict"))?,
            ),
        }
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use shadersim_input::Label;

    use super::*;

    fn hazard(rules: &[&'static str]) -> Verdict {
        let findings = rules
            .iter()
            .map(|&rule| PlacedFinding::nowhere(rule, String::new()))
            .collect();
        Verdict {
            findings,
            ..Verdict::new(Label::new("./a", None))
        }
    }

    fn baseline_of(verdict: &Verdict) -> Baseline {
        let entry = parse(&line(&verdict.clone().into_record()).replace("./a", "a"))
            .unwrap()
            .remove(0);
        Baseline {
            known: [(entry.key(), vec![entry])].into(),
            saving: None,
            has_judged: false,
            missing: None,
        }
    }

    #[test]
    fn another_rule_another_breach_or_another_status_is_new() {
        let mut baseline = baseline_of(&hazard(&["raw-sy", "raw-ss"]));
        assert!(baseline.review(hazard(&["raw-sy"])).known);
        assert!(!baseline.review(hazard(&["raw-sy", "raw-sy"])).known);
        assert!(!baseline.review(hazard(&["alu-alu"])).known);
        assert!(
            !baseline
                .review(hazard(&["raw-sy"]).with_ending(Ending::Hung))
                .known
        );
        assert!(!baseline.review(hazard(&[]).with_ending(Ending::Hung)).known);
    }

    #[test]
    fn a_refusal_fails_only_if_the_baseline_compiled_the_shader() {
        let refused = hazard(&[]).with_ending(Ending::lacks("too many registers"));
        assert_eq!(
            baseline_of(&hazard(&[])).review(refused.clone()).status,
            Status::Crash
        );
        for before in [
            refused.clone(),
            hazard(&[]).with_ending(Ending::crashed("")),
        ] {
            assert_eq!(
                baseline_of(&before).review(refused.clone()).status,
                Status::Skip
            );
        }
    }

    #[test]
    fn a_later_format_and_other_text_are_refused() {
        assert!(parse("{\"shadersim_baseline\":2}").is_err_and(|why| why.contains("format 2")));
        assert!(parse("\n12 pass").is_err_and(|why| why.contains("line 2")));
    }
}
