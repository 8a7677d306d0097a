//! What an instruction costs, from `isa/pp/timing.toml` and the user's model.

use std::num::NonZeroU16;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::pp::semantics::Meaning;
use crate::pp::{Load, VaryingSource};
use crate::timing::{Cause, PpFigures};

/// The units that can hold an instruction for more than one cycle.
pub(super) const UNITS: [Cause; 4] = [Cause::Varying, Cause::Texture, Cause::Uniform, Cause::Spill];
const FP16_BITS: u32 = 16;

/// The rates of those units. The table describes each.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rates {
    varying_bits_per_cycle: NonZeroU16,
    varying_component_bits: u16,
    uniform_bits_per_cycle: NonZeroU16,
    stack_bits_per_cycle: NonZeroU16,
    cycles_per_texture_pass: u16,
}

/// Whether an instruction uses one of [`UNITS`].
#[inline]
pub(super) fn can_stall(meaning: &Meaning) -> bool {
    meaning.varying.is_some()
        || meaning.sampler.is_some()
        || meaning.load.is_some()
        || meaning.store.is_some()
}

impl Rates {
    pub fn new(model: &PpFigures) -> Self {
        static OWN: LazyLock<Rates> = LazyLock::new(|| {
            toml::from_str(include_str!("../../../isa/pp/timing.toml"))
                .expect("the timing table is well formed")
        });
        Self {
            varying_bits_per_cycle: model
                .varying_bits_per_cycle
                .unwrap_or(OWN.varying_bits_per_cycle),
            varying_component_bits: model
                .varying_component_bits
                .unwrap_or(OWN.varying_component_bits),
            uniform_bits_per_cycle: model
                .uniform_bits_per_cycle
                .unwrap_or(OWN.uniform_bits_per_cycle),
            stack_bits_per_cycle: model
                .stack_bits_per_cycle
                .unwrap_or(OWN.stack_bits_per_cycle),
            cycles_per_texture_pass: model
                .cycles_per_texture_pass
                .unwrap_or(OWN.cycles_per_texture_pass),
        }
    }

    /// A bound on the cycles of an instruction that samples nothing, even at one bit a cycle.
    pub fn longest_without_texture(&self) -> u64 {
        8 * u64::from(self.varying_component_bits).max(FP16_BITS.into())
    }

    /// One thread's cycles beyond the first, and which of [`UNITS`] needs them.
    pub fn stall(&self, meaning: &Meaning, texture_passes: u32) -> (u32, usize) {
        let varying_lanes = match meaning.varying.map(|varying| varying.source) {
            Some(VaryingSource::Interpolated(address, _)) => address.width as u32,
            _ => 0,
        };
        let (uniform_lanes, mut stack_lanes) = match meaning.load {
            Some(Load::Uniform(address)) => (address.width as u32, 0),
            Some(Load::Temporary(address)) => (0, address.width as u32),
            None => (0, 0),
        };
        if let Some(store) = meaning.store {
            stack_lanes += store.address.width as u32;
        }
        // Most units are idle, and a division is slow.
        let cycles = |bits: u32, rate: NonZeroU16| {
            if bits == 0 {
                0
            } else {
                bits.div_ceil(rate.get().into())
            }
        };
        let needs = [
            cycles(
                varying_lanes * u32::from(self.varying_component_bits),
                self.varying_bits_per_cycle,
            ),
            texture_passes * u32::from(self.cycles_per_texture_pass),
            cycles(uniform_lanes * FP16_BITS, self.uniform_bits_per_cycle),
            cycles(stack_lanes * FP16_BITS, self.stack_bits_per_cycle),
        ];
        let (cycles, unit) = needs.into_iter().zip(0..).max().unwrap_or_default();
        (cycles.saturating_sub(1), unit)
    }
}
