//! A finding, placed in the text that the user has or can print.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use shadersim::{BoundShader, Finding, Listing, Severity, Stage, ir3};
use shadersim_input::pasted::Piece;

/// A producer and consumer this close are shown with all that lies between them.
const LONGEST_EXCERPT: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub struct PlacedFinding {
    /// A name, since a record that is read back may come from a release with other rules.
    pub rule: Cow<'static, str>,
    pub severity: Severity,
    /// In the input. Null unless that is a listing.
    pub line: Option<usize>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<String>,
    /// Of the shader, where a case has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// The instruction that comes too early.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consumer: Option<Site>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub producer: Option<Site>,
    /// These two are present if it was seen while running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycle: Option<u64>,
    /// For an error: texts that say where it is, of which one stays the same when unrelated code
    /// changes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
    #[serde(skip)]
    pub excerpts: Vec<Excerpt>,
}

/// One instruction.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    /// From 0.
    pub index: usize,
    /// In the input if that is a listing, and otherwise in the shader's disassembly.
    pub line: usize,
    pub text: String,
}

/// Consecutive lines of a shader's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub first_line: usize,
    pub lines: Vec<String>,
}

impl PlacedFinding {
    /// An error that belongs to no instruction.
    pub fn nowhere(rule: impl Into<Cow<'static, str>>, message: String) -> Self {
        Self {
            rule: rule.into(),
            severity: Severity::Error,
            line: None,
            message,
            fix: None,
            register: None,
            stage: None,
            consumer: None,
            producer: None,
            lane: None,
            cycle: None,
            marks: Vec::new(),
            excerpts: Vec::new(),
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The lines of one shader, and which of them holds each instruction.
#[derive(Default)]
pub struct ShaderText {
    /// The number of `lines[0]`.
    first_line: usize,
    lines: Vec<String>,
    instruction_lines: Vec<usize>,
    is_input: bool,
    /// Of each instruction.
    landmarks: OnceCell<Vec<Landmark>>,
}

/// Two ways to name an instruction with no line number. Moving other code changes neither,
/// reordering keeps the first, and choosing other registers keeps the second.
struct Landmark {
    /// Such as `sqrt r1.x, r0.x #1`: its text without flags, and which of those with that text it
    /// is.
    by_text: String,
    /// Such as `sqrt #3`.
    by_opcode: String,
}

impl ShaderText {
    pub fn of_listing(listing: &Listing) -> Self {
        let instruction_lines = (0..).map_while(|index| listing.line_of(index)).collect();
        Self {
            first_line: 1,
            lines: listing.lines().to_vec(),
            instruction_lines,
            ..Self::default()
        }
    }

    /// The text that a shader was assembled from.
    pub fn of_source(shader: &BoundShader, piece: &Piece) -> Self {
        let Piece {
            text,
            skipped_lines,
            ..
        } = piece;
        let instruction_lines = (0..)
            .map_while(|index| shader.source_line(index))
            .map(|line| line + skipped_lines)
            .collect();
        let lines = text.lines().map(str::to_owned).collect();
        Self {
            first_line: skipped_lines + 1,
            lines,
            instruction_lines,
            is_input: true,
            ..Self::default()
        }
    }

    /// As much of a shader's disassembly as it takes to show these findings, and to mark the errors
    /// among them.
    pub fn listing_for(shader: &BoundShader, findings: &[Finding]) -> Listing {
        if findings.iter().any(Finding::is_error) {
            return shader.listing();
        }
        let shown = |finding: &Finding| {
            let one = finding.instruction;
            let other = finding.producer.unwrap_or(finding.instruction);
            let between = (one.min(other)..one.max(other)).take(LONGEST_EXCERPT);
            between.chain([one, other])
        };
        let shown: BTreeSet<_> = findings.iter().flat_map(shown).collect();
        shader.partial_listing(|index| shown.contains(&index))
    }

    /// The disassembly of a shader, with each instruction on the line that it has in a log.
    pub fn of_log(shader: &BoundShader, listing: &Listing) -> Self {
        let instruction_lines: Vec<_> =
            (0..).map_while(|index| shader.source_line(index)).collect();
        let first_line = instruction_lines.iter().copied().min().unwrap_or(1);
        let mut lines = vec![
            String::new();
            instruction_lines
                .iter()
                .max()
                .map_or(0, |last| last + 1 - first_line)
        ];
        for (text, line) in listing.instructions().zip(&instruction_lines) {
            text.clone_into(&mut lines[line - first_line]);
        }
        Self {
            first_line,
            lines,
            instruction_lines,
            is_input: true,
            ..Self::default()
        }
    }

    pub fn place(&self, finding: &Finding, stage: Option<Stage>) -> PlacedFinding {
        let consumer = self.site(finding.instruction);
        let producer = finding.producer.and_then(|index| self.site(index));
        let mut lines: Vec<_> = consumer
            .iter()
            .chain(&producer)
            .map(|site| site.line)
            .collect();
        lines.sort_unstable();
        let excerpts = match lines[..] {
            [first, last] if last - first < LONGEST_EXCERPT => vec![self.excerpt(first, last)],
            _ => lines.iter().map(|&line| self.excerpt(line, line)).collect(),
        };
        PlacedFinding {
            rule: finding.rule.into(),
            severity: finding.severity,
            line: consumer
                .as_ref()
                .filter(|_| self.is_input)
                .map(|site| site.line),
            message: finding.message.clone(),
            fix: finding.fix.clone(),
            register: finding.register.clone(),
            stage,
            consumer,
            producer,
            lane: finding.occurrence.map(|occurrence| occurrence.lane),
            cycle: finding.occurrence.map(|occurrence| occurrence.cycle),
            marks: if finding.is_error() {
                self.marks(finding)
            } else {
                Vec::new()
            },
            excerpts,
        }
    }

    fn marks(&self, finding: &Finding) -> Vec<String> {
        let landmarks = self.landmarks.get_or_init(|| self.find_landmarks());
        let Some(consumer) = landmarks.get(finding.instruction) else {
            return Vec::new();
        };
        match finding.producer.and_then(|index| landmarks.get(index)) {
            Some(producer) => {
                let opcode = consumer.by_opcode.split(' ').next().unwrap_or_default();
                vec![
                    format!("{}, then {}", producer.by_text, consumer.by_text),
                    format!("{}, then {opcode}", producer.by_opcode),
                ]
            }
            None => vec![consumer.by_text.clone(), consumer.by_opcode.clone()],
        }
    }

    fn find_landmarks(&self) -> Vec<Landmark> {
        let mut seen = HashMap::new();
        let mut numbered = |is_opcode: bool, text: &str| {
            let count: &mut usize = seen.entry((is_opcode, text.to_owned())).or_default();
            *count += 1;
            format!("{text} #{count}")
        };
        let landmark = |index| {
            let site = self.site(index)?;
            let mut text = ir3::without_columns(&site.text);
            while let Some((_, rest)) = text
                .strip_prefix('(')
                .and_then(|flagged| flagged.split_once(')'))
            {
                text = rest.trim_start();
            }
            Some(Landmark {
                by_text: numbered(false, text),
                by_opcode: numbered(true, text.split(' ').next().unwrap_or_default()),
            })
        };
        (0..).map_while(landmark).collect()
    }

    pub fn site(&self, index: usize) -> Option<Site> {
        let line = *self.instruction_lines.get(index)?;
        let code = self
            .lines
            .get(line.checked_sub(self.first_line)?)?
            .split(';')
            .next()?;
        Some(Site {
            index,
            line,
            text: code.trim().to_owned(),
        })
    }

    fn excerpt(&self, first_line: usize, last_line: usize) -> Excerpt {
        Excerpt {
            first_line,
            lines: self.lines[first_line - self.first_line..=last_line - self.first_line].to_vec(),
        }
    }
}
