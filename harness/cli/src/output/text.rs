//! Verdicts for people. The text has colour codes, which `anstream` strips unless it goes to a
//! terminal.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use shadersim::Family;
use shadersim_judge::{Excerpt, Feed, Listing, PlacedFinding, Record, Samples, Status, Suspect};

use crate::arguments::OutputOptions;

/// The findings, and then a line with the status. A pass with nothing to add is silent.
pub fn render(record: &Record, options: OutputOptions) -> String {
    let shown = record
        .findings
        .iter()
        .filter(|finding| finding.is_error() || !options.quiet);
    let mut text: String = shown
        .map(|finding| render_finding(record, finding) + "\n\n")
        .collect();
    if record.status != Status::Pass || record.message.is_some() || options.verbose {
        let known = if record.known { " (known)" } else { "" };
        let mut line = format!(
            "{}: {}{known}{}",
            record.title(),
            record.status.name(),
            extent(record)
        );
        if let Some(message) = &record.message {
            let _ = write!(line, ": {}", message.trim_end().replace('\n', "\n    "));
        }
        text += &harmless(&line);
        text.push('\n');
    }
    for line in explanation(record).lines() {
        let _ = writeln!(text, "    {}", harmless(line));
    }
    text
}

/// A file's name or a shader's words must not steer the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}

/// Where in the machine code it goes wrong.
fn explanation(record: &Record) -> String {
    let mut text = String::new();
    if let Some(bug) = record.detail::<String>("known_bug") {
        let _ = writeln!(
            text,
            "this looks like a new instance of {bug}, a known bug of Mesa's"
        );
    }
    if let Some(feed) = record.detail::<Feed>("fed_by") {
        text += &feed.to_string();
    }
    if let Some(suspect) = record.detail::<Suspect>("culprit") {
        text += &suspect.to_string();
        for listing in record
            .detail::<Vec<Listing>>("listings")
            .unwrap_or_default()
        {
            text += &listing.excerpt(&suspect);
        }
    }
    text
}

/// How much a pass is worth.
fn extent(record: &Record) -> String {
    let Some(extent) = record.extent().filter(|_| record.status == Status::Pass) else {
        return String::new();
    };
    let Some(share) = extent.share_executed() else {
        return String::new();
    };
    let Samples { conclusive, total } = extent.samples;
    format!(" ({conclusive} of {total} samples conclusive, {share}% of the instructions ran)")
}

fn render_finding(record: &Record, finding: &PlacedFinding) -> String {
    let origin = match (finding.line, finding.stage.or(record.stage)) {
        (Some(_), _) => record.path.clone(),
        (None, Some(stage)) => format!("{} ({} disassembly)", record.path, stage.shader_db_name()),
        (None, None) => format!("{} (disassembly)", record.path),
    };
    let level = if finding.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let snippets = finding
        .excerpts
        .iter()
        .map(|excerpt| snippet(record, finding, excerpt).path(&origin));
    let moment = finding.lane.zip(finding.cycle);
    let note = moment.map(|(lane, cycle)| {
        Level::NOTE.message(format!(
            "seen while running, in lane {lane} at cycle {cycle}"
        ))
    });
    let group = level
        .primary_title(&finding.message)
        .id(&*finding.rule)
        .elements(snippets)
        .elements(note);
    Renderer::styled()
        .term_width(usize::MAX / 2)
        .render(&[group])
}

fn snippet<'a>(
    record: &Record,
    finding: &'a PlacedFinding,
    excerpt: &Excerpt,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    // The PP has no results in flight, so there the other instruction is merely a write.
    let is_pending = record.gpu.is_none_or(|gpu| gpu.family() != Family::Mali);
    let producer_label = match &finding.register {
        Some(name) if is_pending => format!("{name} is pending from here"),
        Some(name) => format!("{name} is written here"),
        None => "after this".to_owned(),
    };
    let marks = [
        (
            &finding.producer,
            AnnotationKind::Context,
            Some(producer_label),
        ),
        (
            &finding.consumer,
            AnnotationKind::Primary,
            finding.fix.clone(),
        ),
    ];
    let annotations = marks.into_iter().filter_map(|(site, kind, label)| {
        let site = site.as_ref()?;
        let (before, rest) = excerpt
            .lines
            .split_at_checked(site.line.checked_sub(excerpt.first_line)?)?;
        let start = before.iter().map(|line| line.len() + 1).sum::<usize>()
            + rest.first()?.find(&site.text)?;
        Some(kind.span(start..start + site.text.len()).label(label))
    });
    Snippet::source(excerpt.lines.join("\n"))
        .line_start(excerpt.first_line)
        .fold(false)
        .annotations(annotations)
}
