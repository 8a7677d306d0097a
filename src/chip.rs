//! The GPUs that shadersim knows.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Unsupported;
use crate::ir3::Profile;

/// A GPU, such as `a630` or `mali400`.
///
/// ```
/// let gpu: shadersim::Gpu = "a630".parse()?;
/// assert_eq!(gpu.name(), "a630");
/// assert!("a200".parse::<shadersim::Gpu>().is_err());
/// # Ok::<(), shadersim::Unsupported>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gpu(Family);

/// The kind of shader core that a GPU has.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// ir3.
    Adreno(&'static Profile),
    /// The Mali-400's GP and PP.
    Mali,
}

impl Gpu {
    /// Every GPU.
    pub fn all() -> impl Iterator<Item = Self> {
        Profile::all()
            .iter()
            .map(Family::Adreno)
            .chain([Family::Mali])
            .map(Self)
    }

    /// The name that it is parsed from.
    pub fn name(self) -> &'static str {
        match self.0 {
            Family::Adreno(profile) => &profile.name,
            Family::Mali => "mali400",
        }
    }

    /// Whether its shaders can be run, and not only checked.
    pub fn is_emulated(self) -> bool {
        !matches!(self.0, Family::Adreno(profile) if profile.generation < 6)
    }

    #[doc(hidden)]
    pub fn family(self) -> Family {
        self.0
    }
}

#[doc(hidden)]
impl From<Family> for Gpu {
    fn from(family: Family) -> Self {
        Self(family)
    }
}

impl FromStr for Gpu {
    type Err = Unsupported;

    fn from_str(name: &str) -> Result<Self, Unsupported> {
        Self::all()
            .find(|gpu| gpu.name() == name)
            .ok_or_else(|| Unsupported(format!("the GPU `{name}`")))
    }
}

impl Serialize for Gpu {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Gpu {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
