//! A listing with counts and stalls in its margin.

use std::fmt::Write;

use shadersim::timing::{Cause, Stall};

use super::Timed;

const HEADINGS: [&str; 5] = ["line", "count", "issue", "stall", "waits for"];

impl Timed {
    /// The listing, summed over all waves or threads, and then the figures of the average one.
    pub fn annotated_listing(&self) -> String {
        let title = self.stage.map_or(String::new(), |stage| {
            format!("; {} shader", stage.shader_db_name())
        });
        let mut rows = vec![(HEADINGS.map(str::to_owned), title.as_str())];
        let mut labels = self.labels.iter().peekable();
        let mut stalls = self.timing.stalls.as_slice();
        for (index, ((line, text), issue)) in self
            .instructions
            .iter()
            .zip(&self.timing.issues)
            .enumerate()
        {
            while let Some((_, label)) = labels.next_if(|(before, _)| *before == index) {
                rows.push((Default::default(), label));
            }
            let own;
            (own, stalls) = stalls.split_at(stalls.partition_point(|stall| stall.waiter == index));
            let figure = |value: u64| {
                if value == 0 {
                    String::new()
                } else {
                    value.to_string()
                }
            };
            let stalled = own.iter().map(|stall| stall.cycles).sum();
            let causes: Vec<_> = own
                .iter()
                .map(|stall| self.cause(stall, own.len() > 1))
                .collect();
            let margin = [
                line.to_string(),
                figure(issue.count),
                figure(issue.cycles),
                figure(stalled),
                causes.join(", "),
            ];
            rows.push((margin, text));
        }
        // Mesa pads its code with nops that nothing reaches.
        while rows
            .pop_if(|(margin, text)| margin[1].is_empty() && text.trim() == "nop")
            .is_some()
        {}

        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|column| {
            rows.iter()
                .map(|row| row.0[column].len())
                .fold(0, usize::max)
        });
        let mut listing = String::new();
        for ([line, count, issue, stall, causes], text) in &rows {
            let row =
                format!("{line:>a$}  {count:>b$}  {issue:>c$}  {stall:>d$}  {causes:e$} | {text}");
            let _ = writeln!(listing, "{}", row.trim_end());
        }
        listing + &self.totals()
    }

    fn cause(&self, stall: &Stall, with_cycles: bool) -> String {
        let name = stall.cause.name();
        let cause = match (stall.cause, stall.producer) {
            (Cause::Ss | Cause::Sy, Some(producer)) => {
                format!("({name}) line {}", self.line(producer))
            }
            (Cause::Ss | Cause::Sy, None) => format!("({name}) prefetch"),
            _ => name.to_owned(),
        };
        if with_cycles {
            format!("{cause}: {}", stall.cycles)
        } else {
            cause
        }
    }

    fn totals(&self) -> String {
        let runs = self.timing.runs;
        let runner = self.runner();
        let total = self.timing.total();
        let stalled: u64 = self.timing.stalls.iter().map(|stall| stall.cycles).sum();
        let plural = if runs == 1 { "" } else { "s" };
        let mut text = format!(
            "cycles: {total} = {} issue + {stalled} stall, in {runs} {runner}{plural}\n",
            total - stalled
        );
        let _ = writeln!(text, "each {runner}: {}", self.counters());
        if let Some(throughput) = self.timing.throughput {
            let _ = writeln!(
                text,
                "resident: {} waves of {} lanes",
                throughput.resident_waves, throughput.lanes
            );
        }
        text
    }
}
