//! Indexed reads that come too early, but whose value nothing uses.
//!
//! For `i < n ? a[i] : b[i - n]` a compiler reads both arrays, and then selects. The index of the
//! other side leaves its array, and may land on any register, even on one that is being written.
//! Machine code does not say where an array ends. So such a read gives poison, and its finding is
//! held back until poison steers the wave or leaves it.

use super::machine::Machine;
use super::record::Breach;
use crate::ir3::semantics::lanes::LaneMask;

/// A finding that waits to be reported.
struct Held {
    breach: Breach,
    instruction: usize,
    cycle: u64,
    words: (String, Option<String>),
}

/// The findings that one wave holds back.
#[derive(Default)]
pub(super) struct Speculation {
    /// During an indexed read, the lanes for which it has been too early.
    too_early: Option<LaneMask>,
    held: Vec<Held>,
}

impl Machine<'_> {
    /// Makes an indexed read, which returns its poison. Adds the lanes for which it is too early.
    pub fn speculate(&mut self, read: impl FnOnce(&mut Self) -> LaneMask) -> LaneMask {
        if !self.program.knows_outputs {
            return read(self);
        }
        self.wave.speculation.too_early = Some(0);
        let poison = read(self);
        poison | self.wave.speculation.too_early.take().unwrap_or(0)
    }

    /// Reports a breach at the current instruction, or holds it back during an indexed read.
    #[inline(never)]
    pub fn report(&mut self, breach: Breach, describe: impl FnOnce() -> (String, Option<String>)) {
        let instruction = self.wave.flow.pc;
        let cycle = self.wave.clock.cycle;
        let Speculation { too_early, held } = &mut self.wave.speculation;
        let Some(too_early) = too_early else {
            return self.recorder.report(breach, instruction, cycle, describe);
        };
        *too_early |= breach.lanes;
        let is_same =
            |held: &Held| held.instruction == instruction && held.breach.rule == breach.rule;
        if breach.lanes != 0 && !held.iter().any(is_same) {
            held.push(Held {
                breach,
                instruction,
                cycle,
                words: describe(),
            });
        }
    }

    /// Reports what is held back, if any lane's poison now has an effect.
    #[inline(always)]
    pub fn let_poison_out(&mut self, poison: LaneMask) {
        if poison != 0 && !self.wave.speculation.held.is_empty() {
            self.release();
        }
    }

    #[cold]
    fn release(&mut self) {
        for held in self.wave.speculation.held.drain(..) {
            self.recorder
                .report(held.breach, held.instruction, held.cycle, || held.words);
        }
    }
}
