//! The machine code of a failing case, annotated for whoever has to find the bug.

use std::collections::BTreeMap;
use std::fmt::Write;

use shadersim::gpu::ShaderReport;
use shadersim::{Gpu, Severity};

use crate::judgement::Judgement;

/// The column at which comments start.
const COMMENT_COLUMN: usize = 64;

/// Every shader that was bound, with its findings and the instructions that never ran.
pub fn annotated_listing(judgement: &Judgement, gpu: Gpu) -> String {
    let mut text = format!("; gpu: {gpu}\n");
    let failure = judgement.outcome.failure.iter().map(ToString::to_string);
    for message in failure.chain(judgement.mismatch.iter().map(|mismatch| mismatch.message.clone())) {
        message.lines().for_each(|line| _ = writeln!(text, "; {line}"));
    }
    for shader in &judgement.outcome.report.shaders {
        let _ = writeln!(text, "\n; {} shader, {} invocations", shader.stage.shader_db_name(), shader.invocations);
        let comments = comments_by_line(shader);
        for (line, number) in shader.listing.lines().iter().zip(1..) {
            let _ = match comments.get(&number) {
                Some(comments) => writeln!(text, "{line:COMMENT_COLUMN$} ; {}", comments.join(" ; ")),
                None => writeln!(text, "{line}"),
            };
        }
    }
    text
}

fn comments_by_line(shader: &ShaderReport) -> BTreeMap<usize, Vec<String>> {
    let mut comments: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut add = |instruction, comment: String| {
        let Some(line) = shader.listing.line_of(instruction) else { return };
        let on_line = comments.entry(line).or_default();
        if !on_line.contains(&comment) {
            on_line.push(comment);
        }
    };
    for finding in &shader.findings {
        let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
        let fix = finding.fix.as_ref().map_or(String::new(), |fix| format!(" ({fix})"));
        add(finding.instruction, format!("{severity} {}: {}{fix}", finding.rule, finding.message));
        finding.producer.into_iter().for_each(|producer| add(producer, format!("{} starts here", finding.rule)));
    }
    let idle = shader.listing.instructions().zip(&shader.issued).enumerate().filter(|(_, (_, issued))| **issued == 0);
    for (instruction, _) in idle.filter(|(_, (text, _))| shader.invocations > 0 && text.trim() != "nop") {
        add(instruction, "never ran".to_owned());
    }
    comments
}
