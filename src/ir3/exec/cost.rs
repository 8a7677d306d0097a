//! What work outside the ALU costs, from the GPU's profile and the user's model.

use super::launch::WaveSize;
use super::record::Wait;
use crate::ir3::{Occupancy, Profile, Sourced};
use crate::timing::Ir3Figures;

/// A unit that works beside the ALU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Sfu,
    /// The scalar ALU, and the path to shared registers and consts.
    Scalar,
    Local,
    Texture,
    Ubo,
    Memory,
}

impl Unit {
    pub const COUNT: usize = 6;

    pub fn name(self) -> &'static str {
        ["sfu", "scalar", "local", "texture", "ubo", "memory"][self as usize]
    }
}

/// What one instruction asks of a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Job {
    pub unit: Unit,
    /// The flag that waits for its result. A store has none.
    pub result: Option<Wait>,
    /// The components of its result, 1 to 4.
    pub components: u8,
    /// How often it is repeated.
    pub issues: u8,
}

/// The cycles of a [`Job`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Cost {
    /// From its start to its result.
    pub latency: u64,
    /// From its start until the unit can start another.
    pub interval: u64,
}

/// A latency for each number of components, in a single and in a double wave.
type Table = [[u32; 4]; 2];

/// The figures that hold for a run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Costs {
    sfu: u32,
    shared_write: u32,
    local_load: u32,
    texture: Table,
    ubo: Table,
    memory: Table,
    occupancy: Occupancy,
}

impl Costs {
    pub fn new(profile: &Profile, model: &Ir3Figures) -> Self {
        let own = &profile.latencies;
        let one = |given: Option<u16>, own: &Sourced<u32>| given.map_or(own.value, u32::from);
        let row = |given: Option<[u16; 4]>, own: &Sourced<[u32; 4]>| {
            given.map_or(own.value, |row| row.map(u32::from))
        };
        let mut occupancy = profile.occupancy;
        occupancy.register_file = model
            .register_file
            .map_or(occupancy.register_file, |size| size.get().into());
        occupancy.max_waves = model
            .max_waves
            .map_or(occupancy.max_waves, |waves| waves.get().into());
        Self {
            sfu: one(model.sfu, &own.sfu),
            shared_write: one(model.shared_write, &own.shared_write),
            local_load: one(model.local_load, &own.local_load),
            texture: [
                row(model.texture, &own.texture),
                row(model.texture_double, &own.texture_double),
            ],
            ubo: [
                row(model.ubo, &own.ubo),
                row(model.ubo_double, &own.ubo_double),
            ],
            memory: [
                row(model.memory, &own.memory),
                row(model.memory_double, &own.memory_double),
            ],
            occupancy,
        }
    }

    pub fn of(&self, job: &Job, size: WaveSize) -> Cost {
        let slot = size.slot_cycles();
        let component = usize::from(job.components.clamp(1, 4) - 1);
        let in_slots = |slots: u32| (u64::from(slots) * slot, slot);
        // Nobody has measured throughput. The best evidence is what 64 more lanes add to the
        // latency.
        let measured = |table: Table| {
            let [single, double] = table.map(|row| u64::from(row[component]));
            (
                if size == WaveSize::Double {
                    double
                } else {
                    single
                },
                double.saturating_sub(single) * slot,
            )
        };
        let (latency, interval) = match job.unit {
            Unit::Sfu => in_slots(self.sfu),
            Unit::Scalar => in_slots(self.shared_write),
            Unit::Local => in_slots(self.local_load),
            Unit::Texture => measured(self.texture),
            Unit::Ubo => measured(self.ubo),
            Unit::Memory => measured(self.memory),
        };
        let repeats = u64::from(job.issues.saturating_sub(1));
        Cost {
            latency: latency + repeats * interval,
            interval: interval + repeats * interval,
        }
    }

    /// How many waves fit, if each lane takes `footprint` vec4 registers.
    pub fn resident_waves(&self, footprint: u32, size: WaveSize) -> u32 {
        self.occupancy
            .resident_waves(footprint * size.slot_cycles() as u32)
    }
}
