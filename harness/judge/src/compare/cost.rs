//! The counters of a changed shader on both sides.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shadersim::Stage;
use shadersim::gpu::{Report, ShaderReport};
use shadersim_backend::{Backend, SetupError};

use super::memory::Memorable;
use super::pairs::Pair;
use crate::Case;

/// The static counters that are compared.
const STATIC: [&str; 5] = ["inst", "full", "waves", "spills", "fills"];
/// The simulated ones.
const SIMULATED: [&str; 2] = ["cycles", "throughput-cycles"];

type Counters = BTreeMap<String, u64>;

/// The counters have the names that `stats` gives them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    pub stage: Stage,
    pub before: Counters,
    pub after: Counters,
}

/// The cycles of a program's shaders.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cycles(Option<BTreeMap<Stage, Counters>>);

impl Memorable for Cycles {
    fn would_recur(&self) -> bool {
        self.0.is_some()
    }
}

impl Cycles {
    /// The backend must count cycles.
    pub fn measure(case: &Case, backend: &mut dyn Backend) -> Result<Self, SetupError> {
        let observation = case.run_own_shaders(backend)?;
        Ok(Self(
            observation
                .ending
                .is_finished()
                .then(|| by_stage(&observation.report)),
        ))
    }

    fn of(&self, stage: Stage) -> Option<&Counters> {
        self.0.as_ref()?.get(&stage)
    }
}

/// Of several variants, the one that ran most counts.
fn by_stage(report: &Report) -> BTreeMap<Stage, Counters> {
    let mut shaders = Vec::from_iter(&report.shaders);
    shaders.sort_by_key(|shader| shader.invocations);
    let counted = |report: &ShaderReport| {
        let mut counters = report.measured_timing()?.counters(report.shader.gpu());
        counters.retain(|(name, _)| SIMULATED.contains(&name.as_str()));
        Some((report.stage, counters.into_iter().collect()))
    };
    shaders.into_iter().filter_map(counted).collect()
}

/// One for each changed pair of a survey. Cycles count only where both sides have them.
pub(super) fn of_pairs(pairs: &[Pair<'_>], cycles: &[Cycles; 2]) -> Vec<Cost> {
    let cost = |pair: &Pair<'_>| {
        let stage = pair.after.stage;
        let [mut before, mut after] = [pair.before?, pair.after].map(static_counters);
        if let [Some(old), Some(new)] = cycles.each_ref().map(|side| side.of(stage)) {
            before.extend(old.clone());
            after.extend(new.clone());
        }
        Some(Cost {
            stage,
            before,
            after,
        })
    };
    let changed = pairs
        .iter()
        .filter(|pair| pair.differs() && pair.after.stage != Stage::Binning);
    changed.filter_map(cost).collect()
}

fn static_counters(report: &ShaderReport) -> Counters {
    let all = report.shader.counters().into_iter();
    let mut counters: Counters = all
        .filter(|(name, _)| STATIC.contains(name))
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    // A draw's state says what the code cannot: how far register arrays reach, and the wave size.
    if let Some(shader) = report.shader.as_ir3()
        && let Some(registers) = shader.directives.grants.registers
    {
        let waves = shader
            .profile
            .occupancy
            .resident_waves(registers << u32::from(report.linkage.has_double_waves));
        counters.extend([
            ("full".to_owned(), registers.into()),
            ("waves".to_owned(), waves.into()),
        ]);
    }
    counters
}
