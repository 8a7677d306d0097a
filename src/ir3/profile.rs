//! What differs between GPUs, read from `isa/gpus.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use toml::{Table, Value};

/// One GPU.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The name that `--gpu` takes, such as `a630`.
    pub name: String,
    /// 3 for a3xx, up to 8.
    pub generation: u8,
    /// The model number, such as 630.
    pub gpu_id: u32,
    /// The chip ids that kernels report for it, without their speed bin.
    #[serde(default)]
    chip_ids: Vec<u32>,
    /// What it has, and the faults that it is known for.
    pub features: Features,
    /// The slots that ALU results take.
    pub distances: Distances,
    /// The cycles that other results are estimated to take.
    pub latencies: Latencies,
    /// What limits the number of resident waves.
    pub occupancy: Occupancy,
}

/// What a GPU has, and the faults that it is known for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    /// Half registers overlay full ones, two to one.
    pub merged_registers: bool,
    /// ALU instructions that write shared registers run on a unit of their own.
    pub scalar_alu: bool,
    /// A preamble can run before any wave.
    pub early_preamble: bool,
    /// Fragment and compute waves can have twice the lanes.
    pub double_waves: bool,
    /// Fragment and compute waves run in pairs, whose two waves may branch apart.
    pub paired_waves: bool,
    /// Half floats keep their denormals.
    pub half_denormals: bool,
    /// `dp4acc` takes the signedness of source 2 from its `.high` bit, and saturates unsigned sums.
    pub compliant_dp4acc: bool,
    /// `(neg)` on `sel.b16` and `sel.b32` negates a float.
    pub sel_negates_floats: bool,
    /// The rule `pred-second` holds.
    pub pred_second_quirk: bool,
    /// The rule `pred-end` holds.
    pub pred_end_quirk: bool,
    /// The rule `half-to-shared` holds.
    pub half_to_shared_quirk: bool,
    /// The rule `shared-narrowing` holds.
    pub shared_narrowing_quirk: bool,
    /// The rule `stsc-twice` holds.
    pub stsc_quirk: bool,
    /// The rule `cs-lock` holds.
    pub compute_lock_quirk: bool,
}

/// The slots that must lie strictly between the write of an ALU result and its read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Distances {
    /// For an ALU reader at the same width.
    pub alu: u8,
    /// For every other reader.
    pub other: u8,
    /// How many slots after its issue a `mad` reads its third source.
    pub late_source: u8,
}

/// A figure and where it comes from.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sourced<T> {
    /// The figure.
    pub value: T,
    /// Who measured or guessed it, and how.
    pub source: String,
}

/// Cycles from issue to result. An array has one entry for each number of components, 1 to 4.
/// In a double wave an ALU slot takes two cycles.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Latencies {
    /// Category 4 and `getfiberid`.
    pub sfu: Sourced<u32>,
    /// `ldl`, `ldlw` and `ldlv`.
    pub local_load: Sourced<u32>,
    /// Other writes of shared registers and `up0`, and `shfl`.
    pub shared_write: Sourced<u32>,
    /// Category 5.
    pub texture: Sourced<[u32; 4]>,
    /// Category 5 in a double wave.
    pub texture_double: Sourced<[u32; 4]>,
    /// `ldc`.
    pub ubo: Sourced<[u32; 4]>,
    /// `ldc` in a double wave.
    pub ubo_double: Sourced<[u32; 4]>,
    /// Other loads, and atomics.
    pub memory: Sourced<[u32; 4]>,
    /// Other loads, and atomics, in a double wave.
    pub memory_double: Sourced<[u32; 4]>,
}

/// What limits the number of resident waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Occupancy {
    /// The vec4 registers that each group of `wave_granularity` single waves draws on.
    pub register_file: u32,
    /// The lanes of a single wave.
    pub wave_lanes: u32,
    /// Waves are allocated in groups of this many.
    pub wave_granularity: u32,
    /// The most waves that can be resident.
    pub max_waves: u32,
    /// The bytes of local memory.
    pub local_memory: u32,
}

impl Occupancy {
    /// How many waves the register file holds if each takes this many vec4 registers. A double wave
    /// takes twice its footprint.
    pub fn resident_waves(&self, registers: u32) -> u32 {
        match self.register_file.checked_div(registers) {
            Some(groups) => (groups * self.wave_granularity).clamp(1, self.max_waves),
            None => self.max_waves,
        }
    }
}

static PROFILES: LazyLock<Vec<Profile>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        class: Table,
        gpu: Table,
    }
    const CHECKED: &str = "isa/gpus.toml is well formed";
    let file: File = toml::from_str(include_str!("../../isa/gpus.toml")).expect(CHECKED);
    let profiles = file.gpu.iter().map(|(name, gpu)| {
        let mut values = Table::from_iter([("name".to_owned(), Value::from(name.as_str()))]);
        inherit(&mut values, gpu, &file.class);
        values.try_into().expect(CHECKED)
    });
    profiles.collect()
});

/// Lays `layer` over `values`, after the classes that it is like.
fn inherit(values: &mut Table, layer: &Value, classes: &Table) {
    for (key, value) in layer.as_table().into_iter().flatten() {
        if key == "like" {
            let mut inherited = Table::new();
            inherit(
                &mut inherited,
                &classes[value.as_str().unwrap_or_default()],
                classes,
            );
            fill_gaps(values, inherited);
        } else if let (Some(Value::Table(group)), Value::Table(entries)) =
            (values.get_mut(key), value)
        {
            group.extend(entries.clone());
        } else {
            values.insert(key.clone(), value.clone());
        }
    }
}

/// Adds to `values` whatever only `defaults` has.
fn fill_gaps(values: &mut Table, defaults: Table) {
    for (key, default) in defaults {
        match (values.get_mut(&key), default) {
            (Some(Value::Table(group)), Value::Table(entries)) => fill_gaps(group, entries),
            (Some(_), _) => {}
            (None, default) => drop(values.insert(key, default)),
        }
    }
}

impl Profile {
    /// Every GPU, in the order of their names.
    pub fn all() -> &'static [Profile] {
        &PROFILES
    }

    /// The GPU with a name such as `a630`.
    pub fn find(name: &str) -> Option<&'static Profile> {
        Self::all().iter().find(|profile| profile.name == name)
    }

    /// The GPU with a model number such as 630.
    pub fn by_gpu_id(gpu_id: u32) -> Option<&'static Profile> {
        Self::find(&format!("a{gpu_id}"))
    }

    /// The GPU that a kernel reports as `chip_id`. The speed bin in the upper half is ignored,
    /// and so is the patch level in the lowest byte if it fits no GPU.
    pub fn by_chip_id(chip_id: u64) -> Option<&'static Profile> {
        let chip_id = chip_id as u32;
        let exact = |profile: &&Profile| {
            profile.chip_id() == u64::from(chip_id) || profile.chip_ids.contains(&chip_id)
        };
        let any_patch = |profile: &&Profile| profile.chip_id() >> 8 == u64::from(chip_id >> 8);
        Self::all()
            .iter()
            .find(exact)
            .or_else(|| Self::all().iter().find(any_patch))
    }

    /// The chip id that a kernel reports for it, without a speed bin.
    pub fn chip_id(&self) -> u64 {
        let digits = [
            self.gpu_id / 100,
            self.gpu_id / 10 % 10,
            self.gpu_id % 10,
            0,
        ]
        .map(|digit| digit as u8);
        self.chip_ids
            .first()
            .copied()
            .unwrap_or(u32::from_be_bytes(digits))
            .into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_replaces_only_what_it_names() {
        let (a610, a608, a750) = ["a610", "a608", "a750"]
            .map(|name| Profile::find(name).unwrap())
            .into();
        assert_eq!(
            a608.occupancy,
            Occupancy {
                register_file: 32,
                ..a610.occupancy
            }
        );
        assert_eq!(
            (
                a750.generation,
                a750.distances.alu,
                a750.latencies.sfu.value
            ),
            (7, 2, 10)
        );
        assert!(
            a750.features.early_preamble
                && a750.features.merged_registers
                && !a750.features.half_to_shared_quirk
        );
    }

    #[test]
    fn every_gpu_is_found_by_its_chip_id() {
        for profile in Profile::all() {
            assert_eq!(
                Profile::by_chip_id(profile.chip_id() | 0xffff << 32),
                Some(profile)
            );
        }
        assert_eq!(Profile::by_chip_id(0x0603_0001).unwrap().name, "a630");
        assert_eq!(Profile::by_chip_id(0x4505_0001), None);
    }
}
