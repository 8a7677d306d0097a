//! Register allocation, for one file in which half registers overlay full ones.
//!
//! A bundle keeps one place for all its life, and takes the first that is free in every gap where
//! it is live.
//!
//! 1. The first pass places the vectors and then the scalars. A vector is live as a whole while any
//!    part of it is.
//! 2. The second (`two-pass-ra`) leaves the vectors where they are, counts each component as live
//!    by itself, and places the scalars again, now also in the components that are dead.
//! 3. `round-robin` then moves each scalar in turn to the next free register after a cursor, within
//!    the registers that are already in use. A freed register thus rests, and nothing has to wait
//!    for its last reader.

mod bundle;
mod checker;
mod copies;

use std::ops::Range;

use self::bundle::Bundle;
pub use self::checker::check;
pub use self::copies::rename;
use super::cells::Cells;
use super::code::{Code, Reg};
use super::gather::Vector;
use super::liveness::Liveness;
use crate::plant::ir3 as bug;

/// Half registers have numbers of eight bits too, so they reach only the first half of the file.
const COMPONENTS: u32 = 48 * 4;

/// Round-robin selection passes over a register that was in use within this many gaps, if it can.
const REST: u32 = 4;

/// The register of each value.
pub struct Allocation {
    pub liveness: Liveness,
    bundles: Vec<Bundle>,
    /// By bundle.
    firsts: Vec<u32>,
    /// By gap.
    occupied: Vec<Cells>,
    /// The cells that are not to be used at all, and the first that lies past the file.
    reserved: Cells,
    end: usize,
}

impl Allocation {
    /// The first pass, within `vec4s` registers and outside `reserved`.
    pub fn new(code: &Code, vectors: &[Vector], vec4s: u32, reserved: Cells) -> Option<Self> {
        let liveness = Liveness::of(code);
        let bundles = bundle::bundles(code, &liveness, vectors);
        let firsts = vec![0; bundles.len()];
        let occupied = vec![reserved; liveness.gaps];
        let mut allocation = Self {
            liveness,
            bundles,
            firsts,
            occupied,
            reserved,
            end: 8 * vec4s as usize,
        };
        allocation.place_all(|_| true)?;
        Some(allocation)
    }

    /// The second pass. The inputs stay too, since the preamble is allocated around them.
    pub fn fill_dead_components(&mut self) {
        let firsts = self.firsts.clone();
        let size = self.vec4s();
        let is_pinned = |bundle: &Bundle| bundle.is_vector() || is_input(bundle);
        self.mark_again(is_pinned);
        // Taking the first free register is no optimum, so more freedom can turn out worse.
        if self.place_all(|bundle| !is_pinned(bundle)).is_none() || self.vec4s() > size {
            self.firsts = firsts;
            self.mark_again(|_| true);
        }
    }

    /// Spreads the scalars over `vec4s` registers, starting from the cell `cursor`. Returns where
    /// that ends up.
    pub fn rotate(&mut self, vec4s: u32, mut cursor: usize) -> usize {
        let mut numbers = self.numbers();
        for index in 0..self.bundles.len() {
            let bundle = &self.bundles[index];
            if bundle.is_vector() || is_input(bundle) {
                continue;
            }
            mark(
                &mut self.occupied,
                bundle.spans(),
                cells(self.firsts[index], bundle.half),
                Cells::remove,
            );
            let seen = if bug::ROTATION_SEES_ONE_SPAN.is_planted() {
                1
            } else {
                usize::MAX
            };
            let busy = self.busy(bundle.spans().take(seen));
            let width = cells(0, bundle.half).len();
            let count = COMPONENTS.min((self.end.min(8 * vec4s as usize) / width) as u32);
            let from = cursor.div_ceil(width) as u32 % count;
            let is_free = |&number: &u32| !busy.overlaps(cells(number, bundle.half));
            let hinted = bundle
                .hint
                .map(|source| numbers[source.index()])
                .filter(is_free);
            let lately =
                self.busy([&(bundle.start().saturating_sub(REST)..bundle.start())].into_iter());
            let mut free = (from..count).chain(0..from).filter(is_free);
            let rested = || {
                free.clone()
                    .find(|&number| !lately.overlaps(cells(number, bundle.half)))
            };
            let first = hinted
                .or_else(rested)
                .or_else(|| free.next())
                .unwrap_or(self.firsts[index]);
            if hinted.is_none() {
                cursor = cells(first, bundle.half).end;
            }
            mark(
                &mut self.occupied,
                bundle.spans(),
                cells(first, bundle.half),
                Cells::insert,
            );
            for reg in &bundle.lanes[0].values {
                numbers[reg.index()] = first;
            }
            self.firsts[index] = first;
        }
        cursor
    }

    /// The vec4 registers in use.
    pub fn vec4s(&self) -> u32 {
        self.last_cells()
            .map(|(_, cells)| cells.end.div_ceil(8) as u32)
            .max()
            .unwrap_or(0)
    }

    /// The cell just past the inputs.
    pub fn end_of_inputs(&self) -> usize {
        self.last_cells()
            .filter(|(bundle, _)| is_input(bundle))
            .map(|(_, cells)| cells.end)
            .max()
            .unwrap_or(0)
    }

    /// The cells that hold something at the entry.
    pub fn inputs(&self) -> Cells {
        self.occupied[ENTRY_GAP as usize]
    }

    /// The register of each value, by its number.
    pub fn numbers(&self) -> Vec<u32> {
        let mut numbers = vec![0; self.liveness.spans.len()];
        for (bundle, &first) in self.bundles.iter().zip(&self.firsts) {
            for (lane, number) in bundle.lanes.iter().zip(first..) {
                for reg in &lane.values {
                    numbers[reg.index()] = number;
                }
            }
        }
        numbers
    }

    fn last_cells(&self) -> impl Iterator<Item = (&Bundle, Range<usize>)> {
        let placed = self.bundles.iter().zip(&self.firsts);
        placed.map(|(bundle, first)| {
            (
                bundle,
                cells(first + bundle.lanes.len() as u32 - 1, bundle.half),
            )
        })
    }

    /// Halves come first, because they cannot go high.
    fn place_all(&mut self, is_chosen: impl Fn(&Bundle) -> bool) -> Option<()> {
        for kind in [(true, true), (true, false), (false, true), (false, false)] {
            for index in 0..self.bundles.len() {
                let bundle = &self.bundles[index];
                if (bundle.half, bundle.is_vector()) == kind && is_chosen(bundle) {
                    self.place(index)?;
                }
            }
        }
        Some(())
    }

    fn place(&mut self, index: usize) -> Option<()> {
        let bundle = &self.bundles[index];
        let busy = self.busy(bundle.spans());
        let length = bundle.lanes.len() as u32;
        let is_free = |number| {
            cells(number, bundle.half).end <= self.end && !busy.overlaps(cells(number, bundle.half))
        };
        let first =
            (0..=COMPONENTS - length).find(|&first| (first..first + length).all(is_free))?;
        for (_, number) in bundle
            .lanes
            .iter()
            .zip(first..)
            .filter(|(lane, _)| !lane.values.is_empty())
        {
            mark(
                &mut self.occupied,
                bundle.spans(),
                cells(number, bundle.half),
                Cells::insert,
            );
        }
        self.firsts[index] = first;
        Some(())
    }

    /// Leaves occupied only the live components of some bundles.
    fn mark_again(&mut self, is_chosen: impl Fn(&Bundle) -> bool) {
        self.occupied.fill(self.reserved);
        for (bundle, &first) in self
            .bundles
            .iter()
            .zip(&self.firsts)
            .filter(|(bundle, _)| is_chosen(bundle))
        {
            for (lane, number) in bundle.lanes.iter().zip(first..) {
                mark(
                    &mut self.occupied,
                    lane.spans.iter(),
                    cells(number, bundle.half),
                    Cells::insert,
                );
            }
        }
    }

    /// The cells that are occupied anywhere in some spans.
    fn busy<'a>(&self, spans: impl Iterator<Item = &'a Range<u32>>) -> Cells {
        let mut busy = Cells::default();
        for span in spans {
            for cells in &self.occupied[span.start as usize..span.end as usize] {
                busy |= cells;
            }
        }
        busy
    }
}

/// The gap after the entry.
const ENTRY_GAP: u32 = 1;

fn is_input(bundle: &Bundle) -> bool {
    bundle.start() == ENTRY_GAP
}

fn cells(number: u32, half: bool) -> Range<usize> {
    Reg { number, half }.cells()
}

fn mark<'a>(
    occupied: &mut [Cells],
    spans: impl Iterator<Item = &'a Range<u32>>,
    cells: Range<usize>,
    change: impl Fn(&mut Cells, Range<usize>),
) {
    for span in spans {
        for gap in &mut occupied[span.start as usize..span.end as usize] {
            change(gap, cells.clone());
        }
    }
}
