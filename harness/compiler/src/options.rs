//! What a user can change about a compilation.

use std::fmt;
use std::str::FromStr;

/// A pass that `--pass` can turn off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Switch {
    /// ir3: reschedule after allocation, to fill nops and hide waits.
    Postsched,
    /// ir3: allocate scalars in a second pass, in the dead components of vectors too.
    TwoPassRa,
    /// ir3: let a freed register rest, which avoids false dependences.
    RoundRobin,
    /// ir3: allocate the main shader's registers without regard to the preamble.
    PreambleReset,
    /// PP: feed the sampler straight from a varying, and use the texel from its pipeline register.
    TexPipeline,
    /// PP: use loads, constants, conditions and outputs in place, with no move.
    MovElision,
}

impl Switch {
    /// The switches of the ir3 back end.
    pub const IR3: [Self; 4] = [
        Self::Postsched,
        Self::TwoPassRa,
        Self::RoundRobin,
        Self::PreambleReset,
    ];
    /// The switches of the PP back end.
    pub const PP: [Self; 2] = [Self::TexPipeline, Self::MovElision];

    /// Every switch.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::IR3.into_iter().chain(Self::PP)
    }

    /// The name that `--pass` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Postsched => "postsched",
            Self::TwoPassRa => "two-pass-ra",
            Self::RoundRobin => "round-robin",
            Self::PreambleReset => "preamble-reset",
            Self::TexPipeline => "tex-pipeline",
            Self::MovElision => "mov-elision",
        }
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Switch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all()
            .find(|switch| switch.name() == name)
            .ok_or_else(|| {
                let names: Vec<_> = Self::all().map(Self::name).collect();
                format!(
                    "there is no pass `{name}` to switch; there are {}",
                    names.join(", ")
                )
            })
    }
}

/// How to compile. By default every switch is on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// One bit for each [`Switch`] that is off.
    off: u8,
    /// Spill until at most this many vec4 registers are live, as far as the shader allows. For
    /// stress tests.
    pub register_limit: Option<u32>,
    /// The pass after which to print the IR into [`crate::Trace::dump`].
    pub dump_after: Option<String>,
    /// The bug to plant.
    #[cfg(feature = "planted-bugs")]
    pub bug: Option<&'static crate::plant::Bug>,
}

impl Options {
    /// The same options with one switch set.
    #[must_use]
    pub fn with(mut self, switch: Switch, on: bool) -> Self {
        self.off = self.off & !(1 << switch as u8) | u8::from(!on) << switch as u8;
        self
    }

    /// The same options with these switches off.
    #[must_use]
    pub fn without(self, switches: &[Switch]) -> Self {
        switches
            .iter()
            .fold(self, |options, &switch| options.with(switch, false))
    }

    /// Whether a switch is on.
    pub fn is_on(&self, switch: Switch) -> bool {
        self.off & 1 << switch as u8 == 0
    }
}
