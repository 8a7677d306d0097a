//! Explanations as plain text.

use std::fmt::{self, Write};

use shadersim_align::{Line, Row};

use super::{Explanation, Feed, Listing, Suspect};

/// How many rows an excerpt shows on each side of the culprit.
const CONTEXT: usize = 2;
/// The widest that the left column gets. A longer instruction has a line to itself.
const WIDEST_COLUMN: usize = 56;

impl fmt::Display for Suspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "culprit: instruction {} of the {} shader",
            self.index,
            self.stage.shader_db_name()
        )?;
        match &self.lane {
            Some(lane) => writeln!(f, ", for {lane}")?,
            None => writeln!(f)?,
        }
        writeln!(f, "  {}", self.text)?;
        for sentence in &self.story {
            writeln!(f, "  {sentence}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "how the {} shader made it, for {}:",
            self.stage.shader_db_name(),
            self.lane
        )?;
        let mut previous = None;
        for feeder in &self.instructions {
            if previous.replace(feeder.index) != Some(feeder.index) {
                writeln!(f, "{:>6}  {}", feeder.index, feeder.text)?;
            }
            writeln!(f, "            {}", feeder.values)?;
        }
        Ok(())
    }
}

impl Listing {
    /// The rows around a culprit and those of the instructions that its story names.
    pub fn excerpt(&self, suspect: &Suspect) -> String {
        let middle = self.rows.iter().position(|row| row.shows(suspect.index));
        self.text(suspect, |place, row| {
            middle.is_some_and(|middle| middle.abs_diff(place) <= CONTEXT)
                || suspect.involved.iter().any(|&index| row.shows(index))
        })
    }

    /// All the rows, with the culprit marked.
    pub fn whole(&self, suspect: &Suspect) -> String {
        self.text(suspect, |_, _| true)
    }

    fn text(&self, suspect: &Suspect, is_shown: impl Fn(usize, &Row) -> bool) -> String {
        let cell = |line: &Option<Line>| {
            line.as_ref().map_or(String::new(), |line| {
                format!("{:>5}  {}", line.index, line.text)
            })
        };
        let shown = Vec::from_iter(
            self.rows
                .iter()
                .enumerate()
                .filter(|&(place, row)| is_shown(place, row)),
        );
        let widest = shown.iter().map(|(_, row)| cell(&row.before).len()).max();
        let width = widest
            .unwrap_or(0)
            .clamp("       BEFORE".len(), WIDEST_COLUMN);

        let mut text = format!("{:width$}           AFTER\n", "       BEFORE");
        let mut next = None;
        for (place, row) in shown {
            if next.replace(place + 1).is_some_and(|next| next != place) {
                text += "       ...\n";
            }
            let mut left = cell(&row.before);
            if left.len() > width {
                let _ = writeln!(text, "{}", std::mem::take(&mut left));
            }
            let pointer = if row.shows(suspect.index) { '>' } else { ' ' };
            let line = format!(
                "{left:width$} {} {pointer}{}",
                row.likeness.sign(),
                cell(&row.after)
            );
            let _ = writeln!(text, "{}", line.trim_end());
        }
        text
    }
}

/// All of it, as a saved listing has it.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Culprit {
                suspect, listing, ..
            } => write!(f, "{suspect}\n{}", listing.whole(suspect)),
            Self::Feed(feed) => feed.fmt(f),
        }
    }
}
