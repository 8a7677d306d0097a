//! What kind of program to make: each draws its own mix of features, so that rare combinations are
//! not drowned.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use shadersim_glsl::Stage;

use super::dice::Dice;

/// The GPU family whose language and precision a program must fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// GLSL ES 3.10 or GLSL 4.30.
    Adreno,
    /// GLSL 1.20, exact in binary16.
    Mali400,
}

/// The part of a compiler that a program aims at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// A little of everything.
    Mixed,
    /// Many values that are live at once, up to and past spilling.
    Pressure,
    /// Long blocks of operations with long and unequal latencies.
    Scheduling,
    /// Nested branches and loops, and the values that cross them.
    ControlFlow,
}

impl Profile {
    /// Every profile.
    pub const ALL: [Self; 4] = [
        Self::Mixed,
        Self::Pressure,
        Self::Scheduling,
        Self::ControlFlow,
    ];

    fn name(self) -> &'static str {
        ["mixed", "pressure", "scheduling", "control-flow"][self as usize]
    }

    /// The features that it nearly always has, and those that it seldom has.
    fn leanings(self) -> (Features, Features) {
        match self {
            Self::Mixed => (Features::empty(), Features::empty()),
            Self::Pressure => (
                Features::VECTORS | Features::LOOPS,
                Features::RETURNS | Features::DISCARD,
            ),
            Self::Scheduling => (
                Features::SFU | Features::TEXTURES | Features::LOADS,
                Features::CONTROL,
            ),
            Self::ControlFlow => (
                Features::BRANCHES | Features::LOOPS | Features::JUMPS,
                Features::empty(),
            ),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Profile {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|profile| profile.name() == name);
        known.ok_or_else(|| {
            format!(
                "`{name}` is not one of {}",
                Self::ALL.map(Self::name).join(", ")
            )
        })
    }
}

bitflags::bitflags! {
    /// What a program may use.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Features: u32 {
        const VECTORS = 1 << 0;
        const PARTIAL_WRITES = 1 << 1;
        const SWAPS = 1 << 2;
        const SELECTS = 1 << 3;
        const ROUNDING = 1 << 4;
        const GEOMETRY = 1 << 5;
        const INTEGERS = 1 << 6;
        const SFU = 1 << 7;
        const TEXTURES = 1 << 8;
        const UNIFORM_MATH = 1 << 9;
        const UNIFORM_ARRAYS = 1 << 10;
        const ARRAYS = 1 << 11;
        const BRANCHES = 1 << 12;
        const LOOPS = 1 << 13;
        const JUMPS = 1 << 14;
        const RETURNS = 1 << 15;
        const FUNCTIONS = 1 << 16;
        const DISCARD = 1 << 17;
        const DERIVATIVES = 1 << 18;
        const DEPTH = 1 << 19;
        const TARGETS = 1 << 20;
        const MEDIUMP = 1 << 21;
        const BIT_FIELDS = 1 << 22;
        const DIVISION = 1 << 23;
        const SWITCH = 1 << 24;
        const LOADS = 1 << 25;
        const STORES = 1 << 26;
        const ATOMICS = 1 << 27;
        const IMAGES = 1 << 28;
        const SHARED = 1 << 29;
        const FENCES = 1 << 30;
    }
}

impl Features {
    const CONTROL: Self = Self::BRANCHES
        .union(Self::LOOPS)
        .union(Self::SWITCH)
        .union(Self::RETURNS);
    const WRITES: Self = Self::STORES
        .union(Self::ATOMICS)
        .union(Self::IMAGES)
        .union(Self::FENCES);

    /// Those that a stage has on a target.
    fn available(target: Target, stage: Stage) -> Self {
        let of_fragments = Self::DISCARD | Self::DERIVATIVES | Self::DEPTH | Self::TARGETS;
        let lacking = match stage {
            Stage::Fragment => Self::SHARED,
            Stage::Compute => of_fragments,
            _ => of_fragments | Self::SHARED | Self::WRITES | Self::LOADS,
        };
        let of_adreno = Self::TARGETS
            | Self::MEDIUMP
            | Self::BIT_FIELDS
            | Self::DIVISION
            | Self::SWITCH
            | Self::LOADS;
        match (target, stage) {
            (Target::Adreno, _) => !lacking,
            (Target::Mali400, Stage::Vertex) => {
                !(lacking | of_adreno | Self::TEXTURES | Self::UNIFORM_ARRAYS)
            }
            (Target::Mali400, _) => !(lacking | of_adreno | Self::WRITES),
        }
    }
}

/// All that decides what kind of program is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// What it must run on.
    pub target: Target,
    /// What it aims at.
    pub profile: Profile,
    /// The stage that does the work.
    pub stage: Stage,
    pub(super) features: Features,
}

impl Recipe {
    /// For each feature, profile and stage, whether it is this recipe's.
    pub fn traits(&self) -> impl Iterator<Item = bool> + use<> {
        let bits = self.features.bits();
        let features = (0..u32::BITS).map(move |bit| bits >> bit & 1 != 0);
        let stages =
            [Stage::Vertex, Stage::Fragment, Stage::Compute].map(|stage| stage == self.stage);
        features
            .chain(Profile::ALL.map(|profile| profile == self.profile))
            .chain(stages)
    }

    /// A mix of features, and a profile unless one is given.
    pub fn draw(seed: u64, target: Target, profile: Option<Profile>) -> Self {
        let mut dice = Dice::new(seed, "recipe");
        let profile = profile.unwrap_or_else(|| dice.one_of(&Profile::ALL));
        let computes = if target == Target::Adreno { 4 } else { 0 };
        let stage = dice.weighted(&[
            (1, Stage::Vertex),
            (7 - computes / 2, Stage::Fragment),
            (computes, Stage::Compute),
        ]);
        let (usual, rare) = profile.leanings();
        let share = dice.one_of(&[15, 30, 30, 50]);
        let features = Features::all().iter().filter(|&feature| {
            dice.percent(match feature {
                _ if usual.contains(feature) => 85,
                _ if rare.contains(feature) => 10,
                Features::VECTORS | Features::INTEGERS => 30 + share,
                _ => share,
            })
        });
        Self {
            target,
            profile,
            stage,
            features: features.collect::<Features>() & Features::available(target, stage),
        }
    }
}

/// Steers towards machine code that has not been seen, by staying near a recipe for as long as it
/// brings some.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Steering {
    /// The stage and the features that last brought something new.
    favourite: Option<(u8, u32)>,
    /// The programs that have brought nothing since.
    misses: u8,
}

impl Steering {
    const PATIENCE: u8 = 4;

    /// Half of the time, the favourite with one feature changed. Otherwise a fresh one.
    pub fn recipe(&self, seed: u64, target: Target, profile: Option<Profile>) -> Recipe {
        let fresh = Recipe::draw(seed, target, profile);
        let mut dice = Dice::new(seed, "steering");
        let Some((stage, features)) = self.favourite.filter(|_| dice.percent(50)) else {
            return fresh;
        };
        let stages = [
            Stage::Vertex,
            Stage::Fragment,
            if target == Target::Adreno {
                Stage::Compute
            } else {
                fresh.stage
            },
        ];
        let stage = stages[usize::from(stage) % stages.len()];
        let features = Features::from_bits_truncate(features ^ 1 << dice.below(u32::BITS));
        Recipe {
            stage,
            features: features & Features::available(target, stage),
            ..fresh
        }
    }

    /// Learns how many new things the machine code of a program from this recipe showed.
    pub fn reward(&mut self, recipe: &Recipe, newly_seen: usize) {
        self.misses = self.misses.saturating_add(1);
        if newly_seen > 0 {
            *self = Self {
                favourite: Some((recipe.stage as u8, recipe.features.bits())),
                misses: 0,
            };
        } else if self.misses >= Self::PATIENCE {
            self.favourite = None;
        }
    }
}
