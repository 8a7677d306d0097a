//! The report that Mesa's commit messages quote.

use std::fmt::{self, Write};
use std::thread;

use crate::comparison::{Change, Comparison, Measure, Totals};
use crate::number::{Percent, Step};
use crate::results::{Key, SCHEDULED};
use crate::statistics::{Confidence, Spread, Verdict};

/// A shader's name, its stage and a colon are padded to this.
const NAME_FIELD: &str = "                                                  ";

/// A comparison as shader-db's `report.py` prints it.
pub struct Classic<'a>(pub &'a Comparison<'a>);

impl fmt::Display for Classic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(comparison) = self;
        let options = comparison.options;
        // The summaries come last, but are made first, so that only one counter's changes are in
        // memory.
        let mut summaries = String::new();
        for measure in comparison.measures() {
            if measure.has_changed() || !options.changes_only {
                summarise(&mut summaries, &measure)?;
            }
            if !options.summary_only {
                self.list(f, measure.name, "helped", -1.0, &measure.helped)?;
                self.list(f, measure.name, "HURT", 1.0, &measure.hurt)?;
            }
        }
        let [lost, gained] = comparison.lost_and_gained();
        let groups = [("LOST:  ", &lost), ("GAINED:", &gained)];
        for (label, names) in groups
            .iter()
            .filter(|(_, names)| !options.summary_only && !names.is_empty())
        {
            for name in *names {
                writeln!(f, "{label} {name}")?;
            }
            writeln!(f)?;
        }
        f.write_str(&summaries)?;
        if !(options.changes_only && lost.is_empty() && gained.is_empty()) {
            for (label, names) in &groups {
                writeln!(f, "{label} {}", names.len())?;
            }
        } else if summaries.is_empty() {
            writeln!(f, "No changes.")?;
        }
        writeln!(
            f,
            "\nTotal CPU time (seconds): {}",
            Step(comparison.before.seconds, comparison.after.seconds)
        )
    }
}

impl Classic<'_> {
    /// One line for each shader, in rising order of `sign` times the relative change.
    fn list(
        &self,
        f: &mut fmt::Formatter,
        counter: &str,
        label: &str,
        sign: f64,
        changes: &[Change],
    ) -> fmt::Result {
        let rank = |change: &Change| {
            if change.before == 0 {
                change.after as f64
            } else {
                sign * change.relative()
            }
        };
        let mut ranked: Vec<_> = changes
            .iter()
            .map(|change| (rank(change), change))
            .collect();
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        // Millions of lines take longer to format than the files take to read, so a second thread
        // takes half.
        let (first, second) = ranked.split_at(ranked.len() / 2);
        let text = |half: &[(f64, &Change)]| {
            let mut text = String::new();
            self.write_lines(
                &mut text,
                counter,
                label,
                half.iter().map(|&(_, &change)| change),
            )
            .map(|()| text)
        };
        let halves = thread::scope(|scope| {
            let second = scope.spawn(|| text(second));
            [text(first), second.join().unwrap_or(Err(fmt::Error))]
        });
        for half in halves {
            f.write_str(&half?)?;
        }
        if changes.is_empty() {
            Ok(())
        } else {
            writeln!(f)
        }
    }

    fn write_lines(
        &self,
        f: &mut String,
        counter: &str,
        label: &str,
        changes: impl Iterator<Item = Change>,
    ) -> fmt::Result {
        let has_spills = self.0.before.columns.contains_key("spills");
        let modes = self.0.before.columns.get(SCHEDULED);
        for change in changes {
            let Key { name, stage } = self.0.key(change.pair);
            let padding = &NAME_FIELD[NAME_FIELD
                .len()
                .min(name.chars().count() + stage.chars().count() + 3)..];
            for it in [counter, " ", label, ":   ", name, " ", stage, ": ", padding] {
                f.write_str(it)?;
            }
            write!(f, "{}", Step::from(change))?;
            let spilled = |counter| {
                has_spills
                    .then(|| self.0.change(counter, change.pair))?
                    .filter(|it| it.before > 0)
            };
            if let Some((spills, fills)) =
                spilled("spills").and_then(|spills| Some((spills, spilled("fills")?)))
                && !matches!(counter, "spills" | "fills")
                && (spills.before, fills.before) != (spills.after, fills.after)
            {
                write!(
                    f,
                    " (spills: {}; fills: {})",
                    Step::from(spills),
                    Step::from(fills)
                )?;
            }
            // report.py prints this word where it means to print the mode.
            if modes
                .and_then(|modes| modes.get(change.pair.before))
                .is_some()
            {
                write!(f, " (scheduled: {SCHEDULED})")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn summarise(text: &mut String, measure: &Measure) -> fmt::Result {
    let Measure {
        name, helped, hurt, ..
    } = measure;
    writeln!(
        text,
        "total {name} in shared programs: {}",
        Step::from(measure.totals)
    )?;
    writeln!(
        text,
        "{name} in affected programs: {}",
        Step::from(measure.changes().collect::<Totals>())
    )?;
    writeln!(text, "helped: {}\nHURT: {}", helped.len(), hurt.len())?;
    for (label, padding, changes, others) in
        [("helped", "", helped, hurt), ("HURT", "  ", hurt, helped)]
    {
        if !measure.has_statistics() || changes.len() <= 2 && others.is_empty() {
            continue;
        }
        if let Some(Spread {
            min,
            max,
            mean,
            median,
        }) = Spread::of(changes.iter().map(Change::difference))
        {
            let median = median.trunc();
            writeln!(
                text,
                "{label} stats (abs){padding} min: {min} max: {max} x̄: {mean:.2} x̃: {median}"
            )?;
        }
        if let Some(Spread {
            min,
            max,
            mean,
            median,
        }) = Spread::of(changes.iter().map(Change::relative))
        {
            let [min, max, mean, median] = [min, max, mean, median].map(Percent);
            writeln!(
                text,
                "{label} stats (rel){padding} min: {min} max: {max} x̄: {mean} x̃: {median}"
            )?;
        }
    }
    if let Some(Confidence {
        absolute,
        relative,
        verdict,
    }) = Confidence::of(measure)
    {
        let heading = "95% mean confidence interval for";
        writeln!(
            text,
            "{heading} {name} value: {:.2} {:.2}",
            absolute.low, absolute.high
        )?;
        writeln!(
            text,
            "{heading} {name} %-change: {} {}",
            Percent(relative.low),
            Percent(relative.high)
        )?;
        match verdict {
            Verdict::Inconclusive(why) => writeln!(text, "Inconclusive result ({why})."),
            Verdict::Helped => writeln!(text, "{} are helped.", capitalised(name)),
            Verdict::Hurt => writeln!(text, "{} are HURT.", capitalised(name)),
        }?;
    }
    writeln!(text)
}

pub(crate) fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters.flat_map(char::to_lowercase))
        .collect()
}
