//! One wave's cycles across the page and its instructions down it, as llvm-mca draws them.

use std::fmt::Write;
use std::ops::Range;

use shadersim::timing::{Activity, Span};

use super::Timed;

/// The cycles across one block.
const WIDTH: u64 = 80;
const LEGEND: &str = "I issues, n nop, = stalls, e in flight, E done";

impl Timed {
    /// The first cycles of the first wave or thread that ran the main shader.
    pub fn timeline(&self, cycles: u64) -> String {
        let in_main = |span: &Span| {
            span.instruction
                .is_some_and(|index| index >= self.timing.preamble.end)
        };
        let Some(spans) = self
            .timing
            .traces
            .iter()
            .find(|spans| spans.iter().any(in_main))
        else {
            return String::new();
        };
        let end = spans.iter().map(|span| span.cycles.end).max().unwrap_or(0);
        let shown = end.min(cycles);
        let rows: Vec<_> = spans
            .chunk_by(is_same_issue)
            .take_while(|row| row[0].cycles.start < shown)
            .collect();

        let mut text = format!("timeline of the first {}: {LEGEND}\n", self.runner());
        for start in (0..shown).step_by(WIDTH as usize) {
            let window = start..shown.min(start + WIDTH);
            let ruler: String = window
                .clone()
                .step_by(10)
                .map(|cycle| format!("{cycle:<10}"))
                .collect();
            let _ = writeln!(text, "\n line  {}", ruler.trim_end());
            for row in &rows {
                if let Some(marks) = marks(row, window.clone()) {
                    let line = row[0]
                        .instruction
                        .map_or(String::new(), |index| self.line(index).to_string());
                    let _ = writeln!(
                        text,
                        "{line:>5}  {marks}  {}",
                        self.text(row[0].instruction)
                    );
                }
            }
        }
        if shown < end {
            let _ = writeln!(
                text,
                "\nIt goes on after cycle {shown}; --timeline=CYCLES shows more."
            );
        }
        text
    }
}

/// A loop of one instruction issues it twice in a row, and each prefetch has a row too.
fn is_same_issue(one: &Span, next: &Span) -> bool {
    one.instruction.is_some()
        && one.instruction == next.instruction
        && one.activity != next.activity
}

/// `None` if the instruction does nothing within the window.
fn marks(row: &[Span], window: Range<u64>) -> Option<String> {
    let mark = |cycle: u64| {
        row.iter()
            .find(|span| span.cycles.contains(&cycle))
            .map(|span| match span.activity {
                Activity::Stall(..) => '=',
                Activity::Issue => 'I',
                Activity::Idle => 'n',
                Activity::InFlight(_) if cycle + 1 == span.cycles.end => 'E',
                Activity::InFlight(_) => 'e',
            })
    };
    let is_busy = row
        .iter()
        .any(|span| span.cycles.start < window.end && window.start < span.cycles.end);
    is_busy.then(|| {
        window
            .map(|cycle| mark(cycle).unwrap_or(if cycle % 10 == 0 { '.' } else { ' ' }))
            .collect()
    })
}
