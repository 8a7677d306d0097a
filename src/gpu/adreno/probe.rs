//! Finds the instructions that a draw's or a dispatch's results depend on, as [`crate::influence`]
//! describes.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHasher;

use super::pipeline::Bus;
use super::shaders::Shaders;
use crate::Fault;
use crate::gpu::meter::Meter;
use crate::influence::largest_change;
use crate::ir3::exec::Core;
use crate::machine::Memory;
use crate::machine::surface::Surface;

/// What one more run costs besides its shaders' cycles.
const CYCLES_PER_RUN: u64 = 400;
/// Without its counter a loop may never end. It is stopped after this many times the usual cycles.
const PATIENCE: u64 = 4;

/// What one run has left.
struct Results {
    /// Every channel of every pixel of the targets.
    pixels: Vec<f32>,
    /// A digest of all else that was written.
    stores: u64,
}

impl Results {
    fn read(memory: &Memory, written: &[Range<usize>], targets: &[Surface]) -> Result<Self, Fault> {
        let mut pixels = Vec::new();
        for target in targets {
            for y in 0..target.height {
                for x in 0..target.width {
                    pixels.extend(target.format.to_floats(target.read(memory, x, y)?));
                }
            }
        }
        let mut digest = FxHasher::default();
        for range in written {
            let address = range.start as u64;
            if !targets
                .iter()
                .any(|target| address.wrapping_sub(target.address) < target.size())
            {
                (address, memory.read(address, range.len())?).hash(&mut digest);
            }
        }
        Ok(Self {
            pixels,
            stores: digest.finish(),
        })
    }

    fn change_from(&self, usual: &Self) -> f32 {
        if self.stores == usual.stores {
            largest_change(&usual.pixels, &self.pixels)
        } else {
            1.0
        }
    }
}

/// A draw or a dispatch that can be run again and again.
pub struct Probe<'a, F> {
    /// Its shaders, as places in the cache. `run` gets a core for each.
    pub bound: &'a [usize],
    /// The colour and depth buffers that it draws to.
    pub targets: &'a [Surface],
    pub run: F,
}

impl<F: FnMut(&mut [Core], &mut Bus<'_>) -> Result<(), Fault>> Probe<'_, F> {
    /// Probes each instruction that runs and is not yet effective, while the allowance lasts.
    pub fn measure(mut self, shaders: &mut Shaders, memory: &mut Memory, allowance: &mut u64) {
        let mut cores: Vec<_> = self
            .bound
            .iter()
            .map(|&shader| shaders.borrow_spare_core(shader))
            .collect();
        // A fault here is the real run's to report.
        if let Ok(usual) = self.try_out(&mut cores, memory, *allowance) {
            let records: Vec<_> = cores.iter_mut().map(Core::take_record).collect();
            let cost = CYCLES_PER_RUN + records.iter().map(|record| record.cycles).sum::<u64>();
            for (stage, record) in records.iter().enumerate() {
                for instruction in shaders.open_instructions(self.bound[stage], &record.issued) {
                    let Some(left) = allowance.checked_sub(cost) else {
                        break;
                    };
                    *allowance = left;
                    let omission = cores[stage].omit(instruction);
                    let results = self.try_out(&mut cores, memory, PATIENCE * cost);
                    cores[stage].restore(omission);
                    let change = results.map_or(1.0, |results| results.change_from(&usual));
                    shaders
                        .influence(self.bound[stage])
                        .note(instruction, change);
                }
            }
        }
        for (&shader, mut core) in self.bound.iter().zip(cores) {
            core.take_record();
            shaders.return_spare_core(shader, core);
        }
    }

    fn try_out(
        &mut self,
        cores: &mut [Core],
        memory: &mut Memory,
        cycle_limit: u64,
    ) -> Result<Results, Fault> {
        for core in cores.iter_mut() {
            core.limit_cycles(cycle_limit);
        }
        memory.try_out(
            |memory| {
                (self.run)(
                    cores,
                    &mut Bus {
                        memory,
                        meter: &mut Meter::new(cycle_limit),
                        trace: None,
                    },
                )
            },
            |outcome, memory, written| {
                outcome.and_then(|()| Results::read(memory, written, self.targets))
            },
        )
    }
}
