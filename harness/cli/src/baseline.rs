//! The verdicts of an earlier run, so that only what is new fails.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, Result};
use crate::files;
use crate::verdict::{Exit, Status, Verdict};

const FORMAT: u32 = 1;

#[derive(Args, Clone, Debug, Default)]
pub struct BaselineOptions {
    /// List what this earlier run found, but fail only on what is new. From --save-baseline or --format json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save this run's verdicts for a later --baseline
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
}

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
    gpu: Option<String>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    also: Option<Status>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Broken>,
}

#[derive(Serialize, Deserialize)]
struct Broken {
    rule: String,
    severity: shadersim::Severity,
}

impl Entry {
    fn of(verdict: &Verdict) -> Self {
        let errors = verdict.findings.iter().filter(|finding| finding.is_error());
        Self {
            path: verdict.path.clone(),
            shader: verdict.shader.clone(),
            gpu: verdict.gpu.map(|gpu| gpu.to_string()),
            status: verdict.status,
            also: verdict.also,
            findings: errors
                .map(|finding| Broken { rule: finding.rule.to_owned(), severity: finding.severity })
                .collect(),
        }
    }

    fn key(&self) -> (PathBuf, Option<String>) {
        (Path::new(&self.path).components().filter(|part| part.as_os_str() != ".").collect(), self.gpu.clone())
    }

    fn errors(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for broken in self.findings.iter().filter(|broken| broken.severity == shadersim::Severity::Error) {
            *counts.entry(broken.rule.as_str()).or_default() += 1;
        }
        counts
    }

    /// Whether `now` has this status, hides no other failure, and breaks no rule more often.
    fn covers(&self, now: &Self) -> bool {
        let before = self.errors();
        (&self.shader, self.status) == (&now.shader, now.status)
            && (now.also.is_none() || now.also == self.also)
            && now.errors().iter().all(|(rule, count)| before.get(rule).is_some_and(|known| count <= known))
    }
}

pub struct Baseline {
    known: HashMap<(PathBuf, Option<String>), Vec<Entry>>,
    /// The file to save, and its lines so far.
    saving: Option<(PathBuf, String)>,
}

impl Baseline {
    pub fn open(options: &BaselineOptions) -> Result<Self> {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        if let Some(path) = &options.baseline {
            let entries = fs::read_to_string(path).map_err(|error| error.to_string()).and_then(|text| parse(&text));
            let entries = entries.map_err(|why| Failure::Usage(format!("the baseline {}: {why}", path.display())))?;
            entries.into_iter().for_each(|entry| known.entry(entry.key()).or_default().push(entry));
        }
        let saving = options.save_baseline.clone().map(|path| (path, line(&Title { shadersim_baseline: FORMAT })));
        Ok(Self { known, saving })
    }

    /// Marks a verdict that the baseline has too, and turns a new refusal into a failure.
    pub fn review(&mut self, mut verdict: Verdict) -> Verdict {
        if self.known.is_empty() && self.saving.is_none() {
            return verdict;
        }
        let now = Entry::of(&verdict);
        self.saving.iter_mut().for_each(|(_, lines)| *lines += &line(&now));
        let Some(before) = self.known.get(&now.key()) else { return verdict };
        let was_compiled = |entry: &Entry| {
            matches!(entry.status, Status::Pass | Status::Hazard | Status::Mismatch | Status::Inconclusive)
        };
        if verdict.is_refusal() && before.iter().all(was_compiled) {
            let why = verdict.message.take().unwrap_or_default();
            return verdict
                .concluding(Status::Crash, format!("the baseline compiled it, but this compiler does not: {why}"));
        }
        let would_fail = verdict.status.exit().is_some_and(|exit| exit != Exit::Passed);
        verdict.known = would_fail && before.iter().any(|entry| entry.covers(&now));
        verdict
    }

    /// Writes what `--save-baseline` asks for.
    pub fn finish(self) -> Result<()> {
        self.saving.map_or(Ok(()), |(path, lines)| files::write(&path, |file| file.write_all(lines.as_bytes())))
    }
}

fn line(object: &impl Serialize) -> String {
    serde_json::to_string(object).unwrap_or_default() + "\n"
}

fn parse(text: &str) -> std::result::Result<Vec<Entry>, String> {
    let mut entries = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        // Titles may stand anywhere, so that the baselines of shards can be concatenated.
        match serde_json::from_str::<Title>(line) {
            Ok(Title { shadersim_baseline: FORMAT }) => {}
            Ok(Title { shadersim_baseline: other }) => {
                return Err(format!("it has format {other}, and this shadersim reads only {FORMAT}"));
            }
            Err(_) => entries.push(serde_json::from_str(line).map_err(|_| format!("line {number} is no verdict"))?),
        }
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::PlacedFinding;

    fn hazard(rules: &[&'static str]) -> Verdict {
        Verdict::new("./a", None).with_findings(rules.iter().map(|rule| PlacedFinding::nowhere(rule, String::new())))
    }

    fn baseline_of(verdict: &Verdict) -> Baseline {
        let entry = parse(&line(verdict).replace("./a", "a")).unwrap().remove(0);
        Baseline { known: [(entry.key(), vec![entry])].into(), saving: None }
    }

    #[test]
    fn another_rule_another_breach_or_another_status_is_new() {
        let mut baseline = baseline_of(&hazard(&["raw-sy", "raw-ss"]));
        assert!(baseline.review(hazard(&["raw-sy"])).known);
        assert!(!baseline.review(hazard(&["raw-sy", "raw-sy"])).known);
        assert!(!baseline.review(hazard(&["alu-alu"])).known);
        assert!(!baseline.review(hazard(&["raw-sy"]).concluding(Status::Mismatch, "")).known);
        assert!(!baseline.review(hazard(&[]).concluding(Status::Mismatch, "")).known);
    }

    #[test]
    fn a_refusal_fails_only_if_the_baseline_compiled_the_shader() {
        let refused = hazard(&[]).concluding(Status::Skip, "too many registers");
        assert_eq!(baseline_of(&hazard(&[])).review(refused.clone()).status, Status::Crash);
        for before in [refused.clone(), hazard(&[]).concluding(Status::Crash, "")] {
            assert_eq!(baseline_of(&before).review(refused.clone()).status, Status::Skip);
        }
    }

    #[test]
    fn a_later_format_and_other_text_are_refused() {
        assert!(parse("{\"shadersim_baseline\":2}").is_err_and(|why| why.contains("format 2")));
        assert!(parse("\n12 pass").is_err_and(|why| why.contains("line 2")));
    }
}
