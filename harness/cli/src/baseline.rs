//! The verdicts of an earlier run, so that only what is new fails.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::{Deserialize, Serialize};
use shadersim::Severity;

use crate::failure::{Failure, Result};
use crate::files::{self, Kind};
use crate::input::Content;
use crate::output::{ShardEnd, tell};
use crate::verdict::{Exit, PlacedFinding, Status, Verdict};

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
    /// See [`Verdict::wrong`]. Without them, an entry covers any mismatch.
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
        let stage = finding.stage.and_then(|stage| Some(serde_json::to_value(stage).ok()?.as_str()?.to_owned()));
        Self { rule: finding.rule.to_owned(), severity: finding.severity, stage, marks: finding.marks.clone() }
    }

    fn covers(&self, now: &Self) -> bool {
        let is_same_place = self.stage == now.stage && self.marks.iter().any(|mark| now.marks.contains(mark));
        self.severity == Severity::Error && self.rule == now.rule && (self.marks.is_empty() || is_same_place)
    }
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
            findings: errors.map(Broken::of).collect(),
            wrong: verdict.wrong.clone(),
        }
    }

    fn key(&self) -> (PathBuf, Option<String>) {
        (Path::new(&self.path).components().filter(|part| part.as_os_str() != ".").collect(), self.gpu.clone())
    }

    /// Whether `now` has this status and hides no other failure, and each of its faults is one of these.
    fn covers(&self, now: &Self) -> bool {
        let mut unmatched: Vec<_> = self.findings.iter().collect();
        let is_known = |broken: &Broken| {
            let same = unmatched.iter().position(|known| known.covers(broken) && known.marks == broken.marks);
            let place = same.or_else(|| unmatched.iter().position(|known| known.covers(broken)));
            place.map(|place| unmatched.remove(place)).is_some()
        };
        (&self.shader, self.status) == (&now.shader, now.status)
            && (now.also.is_none() || now.also == self.also)
            && (self.wrong.is_empty() || now.wrong.iter().all(|mark| self.wrong.contains(mark)))
            && now.findings.iter().all(is_known)
    }
}

pub struct Baseline {
    known: HashMap<(PathBuf, Option<String>), Vec<Entry>>,
    /// The file to save, and its lines so far.
    saving: Option<(PathBuf, String)>,
    has_judged: bool,
    /// An input that does not exist.
    missing: Option<String>,
}

impl Baseline {
    pub fn open(options: &BaselineOptions) -> Result<Self> {
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        if let Some(path) = &options.baseline {
            let entries =
                Content::read(path).map_err(|error| error.to_string()).and_then(|content| parse(&content.text()));
            let entries = entries.map_err(|why| Failure::Usage(format!("the baseline {}: {why}", path.display())))?;
            entries.into_iter().for_each(|entry| known.entry(entry.key()).or_default().push(entry));
        }
        options.save_baseline.iter().try_for_each(|path| files::check_place(path, Kind::Baseline))?;
        let saving = options.save_baseline.clone().map(|path| (path, line(&Title { shadersim_baseline: FORMAT })));
        Ok(Self { known, saving, has_judged: false, missing: None })
    }

    /// Marks a verdict that the baseline has too, and turns a new refusal into a failure.
    pub fn review(&mut self, mut verdict: Verdict) -> Verdict {
        if self.known.is_empty() && self.saving.is_none() {
            return verdict;
        }
        let now = Entry::of(&verdict);
        self.has_judged |= !matches!(verdict.status, Status::Error | Status::Unsupported);
        if verdict.status == Status::Error && verdict.path != "-" && !Path::new(&verdict.path).exists() {
            self.missing = Some(verdict.path.clone());
        }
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

    /// Writes what `--save-baseline` asks for, unless a run that went wrong would replace what an earlier one knew.
    pub fn finish(self) -> Result<()> {
        let Some((path, lines)) = self.saving else { return Ok(()) };
        let trouble = match self.missing {
            Some(missing) => Some(format!("{missing} does not exist")),
            None => (!self.has_judged).then(|| "nothing was judged".to_owned()),
        };
        if let Some(why) = trouble.filter(|_| path.is_file()) {
            tell(format_args!("the baseline {} is left as it was, since {why}", path.display()));
            return Ok(());
        }
        files::write(&path, Kind::Baseline, |file| file.write_all(lines.as_bytes()))
    }
}

fn line(object: &impl Serialize) -> String {
    serde_json::to_string(object).unwrap_or_default() + "\n"
}

fn parse(text: &str) -> std::result::Result<Vec<Entry>, String> {
    let mut entries = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let line = line.trim_start_matches('\u{feff}');
        // Titles may stand anywhere, so that the baselines of shards can be concatenated.
        match serde_json::from_str::<Title>(line) {
            Ok(Title { shadersim_baseline: FORMAT }) => {}
            Ok(Title { shadersim_baseline: other }) => {
                return Err(format!("it has format {other}, and this shadersim reads only {FORMAT}"));
            }
            Err(_) if ShardEnd::parse(line).is_some() => {}
            Err(_) => entries.push(serde_json::from_str(line).map_err(|_| format!("line {number} is no verdict"))?),
        }
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hazard(rules: &[&'static str]) -> Verdict {
        Verdict::new("./a", None).with_findings(rules.iter().map(|rule| PlacedFinding::nowhere(rule, String::new())))
    }

    fn baseline_of(verdict: &Verdict) -> Baseline {
        let entry = parse(&line(verdict).replace("./a", "a")).unwrap().remove(0);
        Baseline { known: [(entry.key(), vec![entry])].into(), saving: None, has_judged: false, missing: None }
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
