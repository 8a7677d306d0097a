//! Verdicts for people. The text has colour codes, which `anstream` strips unless it goes to a terminal.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use shadersim::Family;

use crate::arguments::OutputOptions;
use crate::verdict::{Excerpt, PlacedFinding, Status, Verdict};

/// The findings, and then a line with the status. A pass with nothing to add is silent.
pub fn render(verdict: &Verdict, options: OutputOptions) -> String {
    let shown = verdict.findings.iter().filter(|finding| finding.is_error() || !options.quiet);
    let mut text: String = shown.map(|finding| render_finding(verdict, finding) + "\n\n").collect();
    if verdict.status != Status::Pass || verdict.message.is_some() || options.verbose {
        let known = if verdict.known { " (known)" } else { "" };
        let mut line = format!("{}: {}{known}{}", verdict.title(), verdict.status.name(), extent(verdict));
        if let Some(message) = &verdict.message {
            let _ = write!(line, ": {}", message.trim_end().replace('\n', "\n    "));
        }
        // A file's name or a shader's words must not steer the terminal.
        text.extend(line.chars().map(|c| if c.is_control() && !"\n\t".contains(c) { '\u{fffd}' } else { c }));
        text.push('\n');
    }
    text
}

/// How much a pass is worth.
fn extent(verdict: &Verdict) -> String {
    let count = |of: &str, which: &str| verdict.details.get(of)?.get(which)?.as_u64();
    let text = || {
        let (conclusive, samples) = (count("samples", "conclusive")?, count("samples", "total")?);
        let share = (100 * count("instructions", "executed")?).checked_div(count("instructions", "total")?)?;
        Some(format!(" ({conclusive} of {samples} samples conclusive, {share}% of the instructions ran)"))
    };
    text().filter(|_| verdict.status == Status::Pass).unwrap_or_default()
}

fn render_finding(verdict: &Verdict, finding: &PlacedFinding) -> String {
    let origin = match (finding.line, finding.stage.or(verdict.stage)) {
        (Some(_), _) => verdict.path.clone(),
        (None, Some(stage)) => format!("{} ({} disassembly)", verdict.path, stage.shader_db_name()),
        (None, None) => format!("{} (disassembly)", verdict.path),
    };
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let snippets = finding.excerpts.iter().map(|excerpt| snippet(verdict, finding, excerpt).path(&origin));
    let moment = finding.lane.zip(finding.cycle);
    let note =
        moment.map(|(lane, cycle)| Level::NOTE.message(format!("seen while running, in lane {lane} at cycle {cycle}")));
    let group = level.primary_title(&finding.message).id(finding.rule).elements(snippets).elements(note);
    Renderer::styled().term_width(usize::MAX / 2).render(&[group])
}

fn snippet<'a>(
    verdict: &Verdict,
    finding: &'a PlacedFinding,
    excerpt: &Excerpt,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    // The PP has no results in flight, so there the other instruction is merely a write.
    let is_pending = verdict.gpu.is_none_or(|gpu| gpu.family() != Family::Mali);
    let producer_label = match &finding.register {
        Some(name) if is_pending => format!("{name} is pending from here"),
        Some(name) => format!("{name} is written here"),
        None => "after this".to_owned(),
    };
    let marks = [
        (&finding.producer, AnnotationKind::Context, Some(producer_label)),
        (&finding.consumer, AnnotationKind::Primary, finding.fix.clone()),
    ];
    let annotations = marks.into_iter().filter_map(|(site, kind, label)| {
        let site = site.as_ref()?;
        let (before, rest) = excerpt.lines.split_at_checked(site.line.checked_sub(excerpt.first_line)?)?;
        let start = before.iter().map(|line| line.len() + 1).sum::<usize>() + rest.first()?.find(&site.text)?;
        Some(kind.span(start..start + site.text.len()).label(label))
    });
    Snippet::source(excerpt.lines.join("\n")).line_start(excerpt.first_line).fold(false).annotations(annotations)
}
