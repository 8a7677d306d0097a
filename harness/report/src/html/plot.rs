//! A histogram of one counter's changes, as SVG.

use std::fmt::{self, Write};

use super::{class, text};
use crate::comparison::{Change, Measure};
use crate::number::Step;

/// The bounds between bins, in percent, on either side of zero. Most changes are small, and the
/// large ones matter.
const BOUNDS: [u32; 6] = [1, 2, 5, 10, 20, 50];
const BINS_ON_A_SIDE: usize = BOUNDS.len() + 1;
const BIN_WIDTH: usize = 26;
const TALLEST_BAR: usize = 90;
const BASELINE: usize = TALLEST_BAR + 14;

fn bin(change: &Change) -> usize {
    let percent = 100.0 * change.size();
    let size = BOUNDS.partition_point(|&bound| f64::from(bound) < percent);
    if change.after < change.before {
        BINS_ON_A_SIDE - 1 - size
    } else {
        BINS_ON_A_SIDE + size
    }
}

pub(super) fn histogram(page: &mut String, measure: &Measure) -> fmt::Result {
    let mut counts = [0; 2 * BINS_ON_A_SIDE];
    for change in measure.changes() {
        counts[bin(&change)] += 1;
    }
    let most = counts.into_iter().fold(1, usize::max);
    let width = counts.len() * BIN_WIDTH;
    let name = text(measure.name);
    writeln!(page, "<figure><figcaption>{name}</figcaption>")?;
    writeln!(
        page,
        "<svg viewBox='0 0 {width} {}' role=img aria-label='changes of {name}'>",
        BASELINE + 16
    )?;
    for (index, count) in counts
        .into_iter()
        .enumerate()
        .filter(|&(_, count)| count > 0)
    {
        let class = class(
            measure.name,
            &Step(1.0, if index < BINS_ON_A_SIDE { 0.0 } else { 2.0 }),
        );
        let height = (count * TALLEST_BAR).div_ceil(most);
        let left = index * BIN_WIDTH;
        let top = BASELINE - height;
        writeln!(
            page,
            "<rect class={class} x={} y={top} width={} height={height} />",
            left + 1,
            BIN_WIDTH - 2
        )?;
        writeln!(
            page,
            "<text x={} y={}>{count}</text>",
            left + BIN_WIDTH / 2,
            top - 3
        )?;
    }
    let falls = BOUNDS.iter().rev().map(|it| format!("−{it}"));
    let rises = BOUNDS.iter().map(|it| format!("+{it}"));
    for (index, label) in (1..).zip(falls.chain(["0%".to_owned()]).chain(rises)) {
        writeln!(
            page,
            "<text x={} y={}>{label}</text>",
            index * BIN_WIDTH,
            BASELINE + 13
        )?;
    }
    writeln!(page, "<path d='M0 {BASELINE}h{width}' /></svg></figure>")
}
