//! What an instruction costs, from `isa/pp/timing.toml`.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::pp::{Instruction, Load, Store, VaryingSource};

/// The rates of the units that can hold an instruction up. The table describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Timing {
    pub varying_bits_per_cycle: NonZeroU32,
    pub varying_component_bits: u16,
    pub uniform_bits_per_cycle: NonZeroU32,
    pub stack_bits_per_cycle: NonZeroU32,
    pub cycles_per_texture_pass: u16,
}

impl Default for Timing {
    fn default() -> Self {
        static TABLE: LazyLock<Timing> = LazyLock::new(|| {
            toml::from_str(include_str!("../../../isa/pp/timing.toml")).expect("the timing table is well formed")
        });
        *TABLE
    }
}

/// The unit that holds an instruction for more than one cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stall {
    Varying,
    Texture,
    Uniform,
    Stack,
}

impl Stall {
    /// In the order of [`Tally::stalls`](super::Tally::stalls).
    pub const ALL: [Self; 4] = [Self::Varying, Self::Texture, Self::Uniform, Self::Stack];
}

const FP16_BITS: u32 = 16;

impl Timing {
    /// One thread's cycles beyond the first, and the unit that needs them.
    pub(super) fn stall(&self, instruction: &Instruction, texture_passes: u32) -> (u32, Stall) {
        let varying_lanes = match instruction.varying.map(|varying| varying.source) {
            Some(VaryingSource::Interpolated(address, _)) => address.width as u32,
            _ => 0,
        };
        let (uniform_lanes, mut stack_lanes) = match instruction.load {
            Some(Load::Uniform(address)) => (address.width as u32, 0),
            Some(Load::Temporary(address)) => (0, address.width as u32),
            None => (0, 0),
        };
        if let Some(Store::Temporary(address, _)) = instruction.store {
            stack_lanes += address.width as u32;
        }
        let cycles = |bits: u32, rate: NonZeroU32| if bits > rate.get() { bits.div_ceil(rate.get()) } else { 1 };
        let needs = [
            cycles(varying_lanes * u32::from(self.varying_component_bits), self.varying_bits_per_cycle),
            texture_passes * u32::from(self.cycles_per_texture_pass),
            cycles(uniform_lanes * FP16_BITS, self.uniform_bits_per_cycle),
            cycles(stack_lanes * FP16_BITS, self.stack_bits_per_cycle),
        ];
        let busiest = needs.into_iter().zip(Stall::ALL).max_by_key(|&(cycles, _)| cycles);
        busiest.map_or((0, Stall::Varying), |(cycles, unit)| (cycles - 1, unit))
    }
}
