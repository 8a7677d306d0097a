//! The state of one wave.

use super::clock::Clock;
use super::flight::Flight;
use super::flow::Flow;
use super::launch::{Component, Launch};
use super::profiler::Path;
use super::registers::Registers;
use super::scratch::Scratch;
use super::speculation::Speculation;
use crate::ir3::Operand;
use crate::ir3::semantics::cell::Cell;
use crate::ir3::semantics::lanes::{ALL_LANES, LaneMask, Lanes, MAX_LANES, leading_lanes};
use crate::machine::poison;

/// When `(eq)` ended which helper lanes.
#[derive(Clone, Copy)]
pub(super) struct HelpersEnd {
    pub instruction: usize,
    pub slot: u64,
    pub lanes: LaneMask,
}

/// Lanes that share one instruction stream.
pub struct Wave {
    /// 64 or 128.
    pub(super) width: usize,
    pub(super) registers: Registers,
    /// What each register held before its last write, if stale reads are let through.
    pub(super) previous: Option<Registers>,
    pub(super) private: Scratch,
    pub(super) flow: Flow,
    pub(super) flight: Flight,
    pub(super) speculation: Speculation,
    pub(super) clock: Clock,
    /// Kept only for the profiler.
    pub(super) path: Option<Box<Path>>,
    /// The `alias.tex` table: a name, and what the next category 5 instruction reads for it.
    pub(super) aliases: Vec<(Cell, Operand)>,
    pub(super) in_preamble: bool,
    /// Whether it has ended with `chsh`.
    pub(super) has_chained: bool,
    /// The instruction that carried `(ei)`.
    pub(super) varyings_freed_by: Option<usize>,
    pub(super) helpers_end: Option<HelpersEnd>,
    /// At how many branches it has gone the way of the other waves, until it goes another.
    pub(super) agreements: Option<usize>,
}

impl Wave {
    pub(super) fn new(stale_reads: bool) -> Self {
        Self {
            width: MAX_LANES,
            registers: Registers::new(),
            previous: stale_reads.then(Registers::new),
            private: Scratch::default(),
            flow: Flow::default(),
            flight: Flight::new(),
            speculation: Speculation::default(),
            clock: Clock::default(),
            path: None,
            aliases: Vec::new(),
            in_preamble: false,
            has_chained: false,
            varyings_freed_by: None,
            helpers_end: None,
            agreements: Some(0),
        }
    }

    /// Makes it a new wave at the first instruction, with nothing but poison in it.
    pub(super) fn restart(&mut self, launch: &Launch, lanes: LaneMask, helpers: LaneMask) {
        self.width = launch.wave_size.lanes();
        self.registers.reset();
        if let Some(previous) = &mut self.previous {
            previous.reset();
        }
        self.private.restart(launch.private_bytes, self.width);
        self.flow
            .restart(lanes & leading_lanes(self.width), helpers);
        self.flight.reset();
        self.speculation = Speculation::default();
        self.clock.restart(launch.wave_size);
        self.aliases.clear();
        self.in_preamble = false;
        self.has_chained = false;
        self.varyings_freed_by = None;
        self.helpers_end = None;
        self.agreements = Some(0);
    }

    /// Sets an input, with one value for each lane from lane 0 on. A shared register takes the
    /// first. A register that does not exist, such as `r63.x`, takes nothing.
    pub fn set(&mut self, component: Component, values: &[u32]) {
        let (Some(cell), Some(&first)) = (component.cell(), values.first()) else {
            return;
        };
        if let (Some(row), false) = (values.first_chunk(), cell.is_uniform()) {
            return self.registers.store(cell, row, ALL_LANES, 0);
        }
        let count = values.len().min(MAX_LANES);
        let mut row = [first; MAX_LANES];
        if !cell.is_uniform() {
            row[..count].copy_from_slice(&values[..count]);
        }
        let poison = if cell.is_uniform() {
            0
        } else {
            !leading_lanes(count)
        };
        self.registers.store(cell, &row, ALL_LANES, poison);
    }

    /// The same for a per-lane input that is poison in some lanes.
    pub fn set_words(&mut self, component: Component, words: &[Option<u32>]) {
        let values = Vec::from_iter(words.iter().map(|word| word.unwrap_or(poison::BITS)));
        self.set(component, &values);
        let poison = words
            .iter()
            .rfold(0, |lanes, word| lanes << 1 | LaneMask::from(word.is_none()));
        if let Some(cell) = component.cell() {
            self.registers.set_poison(cell, poison, poison);
        }
    }

    /// A full register as the fixed-function hardware reads it, and its poison lanes.
    pub(super) fn input(&self, number: u8) -> (&Lanes, LaneMask) {
        match Component::full(number).cell() {
            Some(cell) => (self.registers.row(cell), self.registers.poison(cell)),
            None => (&[0; _], ALL_LANES),
        }
    }

    /// Keeps the value that a write is about to replace.
    #[cold]
    pub(super) fn remember(&mut self, cell: Cell, lanes: LaneMask) {
        if let Some(previous) = &mut self.previous {
            copy(&self.registers, previous, cell, lanes);
        }
    }

    /// Undoes the last write, if stale reads are let through.
    pub(super) fn roll_back(&mut self, cell: Cell, lanes: LaneMask) {
        if let Some(previous) = &self.previous {
            copy(previous, &mut self.registers, cell, lanes);
        }
    }
}

fn copy(from: &Registers, to: &mut Registers, cell: Cell, lanes: LaneMask) {
    let mut values = [0; MAX_LANES];
    from.load(cell, &mut values);
    to.store(cell, &values, lanes, from.poison(cell));
}
