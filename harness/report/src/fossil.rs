//! The short report that changes to Vulkan drivers quote.

use std::fmt;

use crate::classic::capitalised;
use crate::comparison::{Change, Comparison, Totals};
use crate::number::Step;

/// A comparison in the "Totals ... split:" form of fossil-db. Counters that did not change are left
/// out.
pub struct Fossil<'a>(pub &'a Comparison<'a>);

impl fmt::Display for Fossil<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(comparison) = self;
        writeln!(f, "Totals:")?;
        for name in &comparison.counters {
            line(f, name, comparison.compared(name))?;
        }
        let affected = comparison.affected();
        let shared = comparison.shared.len();
        let share = 100.0 * affected.len() as f64 / shared.max(1) as f64;
        writeln!(
            f,
            "\nTotals from {} ({share:.2}% of {shared}) affected shaders:",
            affected.len()
        )?;
        for name in &comparison.counters {
            let mut affected = affected.iter().peekable();
            let is_affected = |change: &Change| {
                while affected.next_if(|&&pair| pair < change.pair).is_some() {}
                affected.peek() == Some(&&change.pair)
            };
            line(f, name, comparison.compared(name).filter(is_affected))?;
        }
        match comparison.lost_and_gained().map(|names| names.len()) {
            [0, 0] => Ok(()),
            [lost, gained] => writeln!(f, "\nLOST:   {lost}\nGAINED: {gained}"),
        }
    }
}

fn line(
    f: &mut fmt::Formatter,
    counter: &str,
    changes: impl Iterator<Item = Change>,
) -> fmt::Result {
    let mut fell = 0.0;
    let mut rose = 0.0;
    let split = |change: &Change| {
        *(if change.after < change.before {
            &mut fell
        } else {
            &mut rose
        }) += change.difference();
    };
    let totals: Totals = changes.inspect(split).collect();
    if fell == 0.0 && rose == 0.0 {
        return Ok(());
    }
    write!(
        f,
        "{}: {} -> {} ({})",
        title(counter),
        totals.0,
        totals.1,
        Step::from(totals).signed_percent()
    )?;
    if fell != 0.0 && rose != 0.0 {
        let [fell, rose] =
            [fell, rose].map(|part| Step(totals.0 as f64, totals.0 as f64 + part).signed_percent());
        write!(f, "; split: {fell}, {rose}")?;
    }
    writeln!(f)
}

/// The name that turnip gives a counter.
fn title(counter: &str) -> String {
    match counter {
        "instructions" => "Instrs".to_owned(),
        "nops" => "NOPs".to_owned(),
        "mov" => "MOVs".to_owned(),
        "cov" => "COVs".to_owned(),
        "sstall" => "(ss)-stall".to_owned(),
        "systall" => "(sy)-stall".to_owned(),
        "last-helper" => "Last helper".to_owned(),
        "waves" => "MaxWaves".to_owned(),
        other => capitalised(other),
    }
}
