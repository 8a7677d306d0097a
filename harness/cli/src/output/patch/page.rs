//! A comparison as one page that needs no other file, and has no script. Every name and listing
//! passes through [`text`].

use std::fmt;

use shadersim_align::{Likeness, Line};
use shadersim_judge::{Listing, Record, Suspect};
use shadersim_report::{text, write_head};

use super::digest::{Digest, name_of};
use super::plain::bare_details;
use super::speed::{Row, Speed};

pub struct Page<'a>(pub &'a Digest);

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digest = self.0;
        write_head(f, digest.sides.each_ref().map(String::as_str))?;
        writeln!(f, "<p class=verdict>{}.", text(&digest.verdict()))?;
        writeln!(f, "<ul>")?;
        for (gpu, of_gpu) in &digest.gpus {
            for sentence in of_gpu.sentences() {
                writeln!(f, "<li>{gpu}: {}.", text(&sentence))?;
            }
        }
        for note in digest.notes() {
            writeln!(f, "<li>{}", text(&note))?;
        }
        writeln!(f, "</ul>")?;

        let findings = digest.findings();
        if !findings.is_empty() {
            writeln!(f, "<h2>Findings</h2>")?;
        }
        for (number, (heading, record)) in findings.iter().enumerate() {
            write_case(f, heading, record, &format!("finding{number}"))?;
        }
        for (gpu, of_gpu) in &digest.gpus {
            write_speed(f, gpu, &of_gpu.speed)?;
        }
        if !digest.unjudged.is_empty() {
            writeln!(f, "<h2>The first unjudged cases</h2>")?;
        }
        for (number, record) in digest.unjudged.iter().enumerate() {
            write_case(f, &name_of(record), record, &format!("unjudged{number}"))?;
        }
        writeln!(f, "</html>")
    }
}

/// `id` is that of the culprit's row.
fn write_case(f: &mut fmt::Formatter<'_>, heading: &str, record: &Record, id: &str) -> fmt::Result {
    writeln!(
        f,
        "<h3>{}</h3>\n<pre>{}</pre>",
        text(heading),
        text(&bare_details(record))
    )?;
    let suspect: Option<Suspect> = record.detail("culprit");
    if suspect.is_some() {
        writeln!(
            f,
            "<p><a href=#{id}>Show the culprit in the whole listing</a>"
        )?;
    }
    for listing in record
        .detail::<Vec<Listing>>("listings")
        .unwrap_or_default()
    {
        let summary = format!(
            "The {} shader, side by side",
            listing.stage.shader_db_name()
        );
        write_listing(
            f,
            &summary,
            &listing,
            suspect.as_ref().map(|suspect| (suspect, id)),
        )?;
    }
    Ok(())
}

fn write_speed(f: &mut fmt::Formatter<'_>, gpu: &str, speed: &Speed) -> fmt::Result {
    let rows = speed.rows();
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(
        f,
        "<h2>Counters on {gpu}</h2>\n<p>{}",
        text(&speed.sentence())
    )?;
    writeln!(
        f,
        "Cycles come from a model that is not calibrated on hardware."
    )?;
    writeln!(
        f,
        "<div class=wide><table><thead><tr><th>{}<th>{}<tbody>",
        speed.caption(),
        Row::HEADINGS.join("<th>")
    )?;
    for row in rows {
        writeln!(f, "<tr><td>{}<td>{}", row.name, row.cells().join("<td>"))?;
    }
    writeln!(f, "</table></div>")?;
    for regression in speed.worst() {
        let summary = format!("Hurt most: {}", regression.text);
        match regression.listing {
            Some(listing) => write_listing(f, &summary, listing, None)?,
            None => writeln!(f, "<p>{}", text(&summary))?,
        }
    }
    Ok(())
}

fn write_listing(
    f: &mut fmt::Formatter<'_>,
    summary: &str,
    listing: &Listing,
    culprit: Option<(&Suspect, &str)>,
) -> fmt::Result {
    writeln!(f, "<details><summary>{}</summary>", text(summary))?;
    writeln!(
        f,
        "<div class='wide tall'><table class=listing><thead><tr><th>Before<th class=sign><th>After<tbody>"
    )?;
    let cell = |line: &Option<Line>| match line {
        Some(line) => format!("<small>{}</small>{}", line.index, text(&line.text)),
        None => String::new(),
    };
    for row in &listing.rows {
        let class = match row.likeness {
            Likeness::Equal => "equal",
            Likeness::Renamed => "renamed",
            Likeness::Changed => "changed",
            Likeness::Added => "added",
            Likeness::Removed => "removed",
        };
        let attributes = match culprit {
            Some((suspect, id)) if row.shows(suspect.index) => {
                format!("id={id} class='{class} culprit'")
            }
            Some((suspect, _)) if suspect.involved.iter().any(|&index| row.shows(index)) => {
                format!("class='{class} involved'")
            }
            _ => format!("class={class}"),
        };
        writeln!(
            f,
            "<tr {attributes}><td>{}</td><td class=sign>{}</td><td>{}</td></tr>",
            cell(&row.before),
            row.likeness.sign(),
            cell(&row.after)
        )?;
    }
    writeln!(f, "</table></div></details>")
}
