//! The machine code of a failing case, annotated for whoever has to find the bug.

use std::collections::BTreeMap;
use std::fmt::Write;

use shadersim::gpu::ShaderReport;
use shadersim::{Gpu, Listing, Severity};

use crate::judgement::Judgement;

/// The column at which comments start.
const COMMENT_COLUMN: usize = 64;

/// Every shader that was bound, with its findings and the instructions that never ran.
pub fn annotated_listing(judgement: &Judgement, gpu: Gpu) -> String {
    let mut text = format!("; gpu: {gpu}\n");
    let ending = &judgement.observation.ending;
    let failure = (!ending.is_finished()).then(|| ending.to_string());
    let mismatch = judgement.mismatch.as_ref().map(ToString::to_string);
    for line in failure
        .iter()
        .chain(&mismatch)
        .flat_map(|message| message.lines())
    {
        let _ = writeln!(text, "; {line}");
    }
    if let Some(explanation) = &judgement.explanation {
        for line in explanation.to_string().lines() {
            let _ = writeln!(text, "; {line}");
        }
    }
    for shader in &judgement.observation.report.shaders {
        let _ = writeln!(
            text,
            "\n; {} shader, {} invocations",
            shader.stage.shader_db_name(),
            shader.invocations
        );
        let listing = shader.shader.listing();
        let comments = comments_by_line(shader, &listing);
        for (line, number) in listing.lines().iter().zip(1..) {
            let _ = match comments.get(&number) {
                Some(comments) => {
                    writeln!(text, "{line:COMMENT_COLUMN$} ; {}", comments.join(" ; "))
                }
                None => writeln!(text, "{line}"),
            };
        }
    }
    text
}

fn comments_by_line(shader: &ShaderReport, listing: &Listing) -> BTreeMap<usize, Vec<String>> {
    let mut comments: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut add = |instruction, comment: String| {
        let Some(line) = listing.line_of(instruction) else {
            return;
        };
        let on_line = comments.entry(line).or_default();
        if !on_line.contains(&comment) {
            on_line.push(comment);
        }
    };
    for finding in &shader.findings {
        let severity = if finding.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        let fix = finding
            .fix
            .as_ref()
            .map_or(String::new(), |fix| format!(" ({fix})"));
        add(
            finding.instruction,
            format!("{severity} {}: {}{fix}", finding.rule, finding.message),
        );
        if let Some(producer) = finding.producer {
            add(producer, format!("{} starts here", finding.rule));
        }
    }
    if shader.invocations > 0 {
        for instruction in shader.unexecuted() {
            add(instruction, "never ran".to_owned());
        }
    }
    comments
}
