//! The report as one page that needs no other file. Every name and listing passes through [`text`].

mod listing;
mod plot;

use std::borrow::Cow;
use std::fmt;

use crate::comparison::{Comparison, Measure, Pair, higher_is_better};
use crate::number::{Percent, Step};
use crate::results::Key;
use crate::statistics::{Confidence, Verdict};

/// A browser sorts this many rows at once with no delay.
const MOST_ROWS: usize = 2000;
const MOST_LISTINGS: usize = 200;

/// The style sheet of every page.
const STYLE: &str = include_str!("page.css");

/// A comparison as HTML.
pub struct Page<'a> {
    /// What it shows.
    pub comparison: &'a Comparison<'a>,
    /// The names of the two files.
    pub names: [&'a str; 2],
    /// A shader's listings before and after, where they are at hand.
    pub listings: &'a dyn Fn(&Key) -> Option<[String; 2]>,
}

/// A name or a listing, as text that cannot become markup.
pub fn text(raw: &str) -> Cow<'_, str> {
    html_escape::encode_quoted_attribute(raw)
}

/// Begins a page about two sides, up to its heading.
pub fn write_head(f: &mut fmt::Formatter<'_>, names: [&str; 2]) -> fmt::Result {
    let [before, after] = names.map(text);
    writeln!(f, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>")?;
    writeln!(f, "<meta name=generator content=shadersim>")?;
    writeln!(
        f,
        "<meta name=viewport content='width=device-width, initial-scale=1'>"
    )?;
    writeln!(
        f,
        "<title>{before} → {after}</title>\n<style>\n{STYLE}</style>"
    )?;
    writeln!(f, "<h1>{before} → {after}</h1>")
}

/// The style of a figure that went this way.
fn class(counter: &str, Step(before, after): &Step) -> &'static str {
    match (
        before == after,
        (after > before) == higher_is_better(counter),
    ) {
        (true, _) => "same",
        (false, true) => "helped",
        (false, false) => "hurt",
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_head(f, self.names)?;

        let mut affected = self.comparison.affected();
        let [lost, gained] = self.comparison.lost_and_gained();
        let shared = self.comparison.shared.len();
        let changed = affected.len();
        writeln!(
            f,
            "<p>{changed} of {shared} shaders changed. {} lost, {} gained.",
            lost.len(),
            gained.len()
        )?;
        if self.comparison.counters.contains(&"throughput-cycles") {
            writeln!(
                f,
                "Cycles come from a model that is not calibrated on hardware."
            )?;
        }
        let changed_counters = self.summary(f)?;
        affected.sort_by_cached_key(|&pair| {
            std::cmp::Reverse(self.largest_change(&changed_counters, pair).to_bits())
        });
        affected.truncate(MOST_ROWS);
        let listings = affected
            .iter()
            .filter_map(|&pair| Some((pair, (self.listings)(self.comparison.key(pair))?)));
        let listings: Vec<_> = listings.take(MOST_LISTINGS).collect();

        if changed > 0 {
            writeln!(
                f,
                "<h2>Shaders</h2>\n<p>The {} that changed most. Click a heading to sort.",
                affected.len()
            )?;
            self.table(f, &changed_counters, &affected, |pair| {
                listings.iter().any(|(listed, _)| *listed == pair)
            })?;
        }
        for (heading, names) in [("Lost", lost), ("Gained", gained)]
            .iter()
            .filter(|(_, names)| !names.is_empty())
        {
            writeln!(f, "<h2>{heading}</h2>\n<ul>")?;
            for name in names.iter().take(MOST_ROWS) {
                writeln!(f, "<li>{}", text(name))?;
            }
            writeln!(
                f,
                "{}</ul>",
                if names.len() > MOST_ROWS {
                    "<li>…\n"
                } else {
                    ""
                }
            )?;
        }
        if !listings.is_empty() {
            writeln!(f, "<h2>Listings</h2>")?;
        }
        for (pair, sides) in &listings {
            let name = self.comparison.key(*pair).to_string();
            writeln!(
                f,
                "<details id=shader{}><summary>{}</summary>",
                pair.before,
                text(&name)
            )?;
            listing::side_by_side(f, sides)?;
            writeln!(f, "</details>")?;
        }
        writeln!(f, "<script>\n{}</script>\n</html>", include_str!("page.js"))
    }
}

impl<'a> Page<'a> {
    /// Writes the table of totals and the plots. Returns the counters that changed.
    fn summary(&self, f: &mut fmt::Formatter) -> Result<Vec<&'a str>, fmt::Error> {
        let mut changed = Vec::new();
        let mut unchanged = Vec::new();
        let mut plots = String::new();
        writeln!(
            f,
            "<h2>Summary</h2>\n<div class=wide><table \
             id=summary><thead><tr><th>Counter<th>Before<th>After"
        )?;
        writeln!(
            f,
            "<th>Change<th>Helped<th>Hurt<th>Mean change, 95% interval<th>Verdict<tbody>"
        )?;
        for measure in self.comparison.measures() {
            if measure.has_changed() {
                summary_row(f, &measure)?;
                plot::histogram(&mut plots, &measure)?;
            }
            if measure.has_changed() {
                &mut changed
            } else {
                &mut unchanged
            }
            .push(measure.name);
        }
        writeln!(f, "</table></div>")?;
        if !unchanged.is_empty() {
            writeln!(
                f,
                "<p class=same>Unchanged: {}.",
                text(&unchanged.join(", "))
            )?;
        }
        if !changed.is_empty() {
            writeln!(
                f,
                "<h2>Changes</h2>\n<p>The number of shaders, by the size of their change."
            )?;
            writeln!(f, "<div class=plots>\n{plots}</div>")?;
        }
        Ok(changed)
    }

    /// Ranks a shader by its cycles if those changed, or else by its first counter that did.
    fn largest_change(&self, counters: &[&str], pair: Pair) -> f64 {
        let size = |counter: &&str| {
            Some(self.comparison.change(counter, pair)?.size()).filter(|&it| it > 0.0)
        };
        ["cycles"]
            .iter()
            .chain(counters)
            .find_map(size)
            .unwrap_or(0.0)
    }

    fn table(
        &self,
        f: &mut fmt::Formatter,
        counters: &[&str],
        shaders: &[Pair],
        has_listing: impl Fn(Pair) -> bool,
    ) -> fmt::Result {
        write!(f, "<div class='wide tall'><table id=shaders><thead><tr>")?;
        for name in ["Shader"].iter().chain(counters) {
            write!(f, "<th><button>{}</button>", text(name))?;
        }
        writeln!(f, "<tbody>")?;
        for &pair in shaders {
            let name = self.comparison.key(pair).to_string();
            if has_listing(pair) {
                write!(
                    f,
                    "<tr><td><a href='#shader{}'>{}</a>",
                    pair.before,
                    text(&name)
                )?;
            } else {
                write!(f, "<tr><td>{}", text(&name))?;
            }
            for counter in counters {
                match self.comparison.change(counter, pair).map(Step::from) {
                    Some(step @ Step(before, after)) if before != after => {
                        let class = class(counter, &step);
                        let percent = step.signed_percent();
                        let rank = (after - before) / before.max(f64::EPSILON);
                        write!(
                            f,
                            "<td class={class} data-rank={rank:e}>{before} → {after} \
                             <small>{percent}</small>"
                        )
                    }
                    Some(Step(same, _)) => write!(f, "<td class=same>{same}"),
                    None => write!(f, "<td>"),
                }?;
            }
            writeln!(f)?;
        }
        writeln!(f, "</table></div>")
    }
}

fn summary_row(f: &mut fmt::Formatter, measure: &Measure) -> fmt::Result {
    let step = Step::from(measure.totals);
    write!(
        f,
        "<tr><td>{}<td>{}<td>{}",
        text(measure.name),
        measure.totals.0,
        measure.totals.1
    )?;
    write!(
        f,
        "<td class={}>{}",
        class(measure.name, &step),
        step.signed_percent()
    )?;
    write!(f, "<td>{}<td>{}", measure.helped.len(), measure.hurt.len())?;
    let Some(Confidence {
        relative, verdict, ..
    }) = Confidence::of(measure)
    else {
        return writeln!(f, "<td><td class=same>no statistics");
    };
    let (class, word) = match verdict {
        Verdict::Helped => ("helped", "helped"),
        Verdict::Hurt => ("hurt", "hurt"),
        Verdict::Inconclusive(_) => ("same", "inconclusive"),
    };
    let interval = format!("{} to {}", Percent(relative.low), Percent(relative.high));
    writeln!(f, "<td>{}<td class={class}>{word}", text(&interval))
}
