//! What the stages before the rasteriser hand to each other through memory.

use std::mem::swap;
use std::ops::Range;

use super::core::Core;
use super::host::Host;
use super::record::Breach;
use super::scratch::{PoisonedBytes, Scratch};
use crate::Fault;
use crate::rule::RuleId;

/// More than a wave of vertices can fill.
const LOCAL_BYTES: u32 = 64 << 10;

/// The local memory that chained stages share, and the poison in the global memory that they do.
pub struct Handover {
    local: Scratch,
    poisoned: PoisonedBytes,
}

impl Handover {
    /// Local memory and the global memory of `buffers` are poison. Poison that a shader stores
    /// there is not reported, but followed into the next stage.
    pub fn new(buffers: Range<u64>) -> Self {
        let mut handover = Self {
            local: Scratch::default(),
            poisoned: PoisonedBytes::default(),
        };
        handover.poisoned.handed_on = buffers;
        handover.clear_local();
        handover
    }

    /// Makes local memory poison again, for the next wave of vertices.
    pub fn clear_local(&mut self) {
        self.local.restart(LOCAL_BYTES, 1);
    }

    /// Whether a word of global memory is poison.
    pub fn is_poison(&self, address: u64) -> bool {
        self.poisoned.overlaps(address, 4)
    }
}

impl Core {
    /// As [`Core::run_wave`], for a stage that shares memory with others.
    pub fn run_wave_with(
        &mut self,
        handover: &mut Handover,
        host: &mut dyn Host,
    ) -> Result<(), Fault> {
        self.exchange(handover);
        let outcome = self.run_wave(host);
        self.exchange(handover);
        outcome
    }

    fn exchange(&mut self, handover: &mut Handover) {
        swap(&mut self.context.local, &mut handover.local);
        swap(&mut self.context.poisoned, &mut handover.poisoned);
    }

    /// Whether the last wave has ended with `chsh`.
    pub fn has_chained(&self) -> bool {
        self.waves[0].has_chained
    }

    /// Warns that a control shader has left poison in a level that the tessellator needs.
    pub fn report_poison_level(&mut self) {
        let wave = &self.waves[0];
        let breach = Breach {
            rule: RuleId::PoisonOutput,
            lanes: wave.flow.kept(),
            producer: None,
            register: None,
        };
        let message = "a tessellation level comes from state that nothing wrote";
        self.recorder
            .report(breach, wave.flow.pc, wave.clock.cycle, || {
                (message.to_owned(), None)
            });
    }
}
