//! The releases of Mesa that Debian packages, and which drivers each build has.

use std::fmt;

use crate::arch::Arch;

/// One of Mesa's GL drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverKind {
    /// For Adreno.
    Freedreno,
    /// For Mali-400.
    Lima,
    /// llvmpipe and softpipe.
    Software,
}

impl DriverKind {
    /// Every driver.
    pub const ALL: [Self; 3] = [Self::Freedreno, Self::Lima, Self::Software];

    /// Mesa's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Freedreno => "freedreno",
            Self::Lima => "lima",
            Self::Software => "llvmpipe",
        }
    }

    /// The library that stands in for its kernel driver.
    pub(crate) fn shim(self) -> Option<String> {
        (self != Self::Software).then(|| format!("lib{}_noop_drm_shim.so", self.name()))
    }
}

/// A release series, such as 26.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Series {
    name: &'static str,
    /// The suite that has it, then any that this one builds on.
    pub(crate) suites: &'static [&'static str],
    freedreno_on_amd64: bool,
}

impl Series {
    /// Every series that `mesa install` knows.
    pub const ALL: [Self; 2] = [
        Self {
            name: "25.0",
            suites: &["trixie"],
            freedreno_on_amd64: false,
        },
        Self {
            name: "26.1",
            suites: &["trixie-backports", "trixie"],
            freedreno_on_amd64: true,
        },
    ];

    /// Looks a series up by its number.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|series| series.name == name)
    }

    /// The build that runs a driver best on this machine.
    pub fn arch_for(self, driver: DriverKind) -> Arch {
        match driver {
            DriverKind::Lima => Arch::Arm64,
            DriverKind::Freedreno if !self.freedreno_on_amd64 => Arch::Arm64,
            DriverKind::Freedreno | DriverKind::Software => Arch::HOST,
        }
    }

    /// Whether a Debian version, such as `26.1.6-1~bpo13+1`, belongs to this series.
    pub(crate) fn includes(self, version: &str) -> bool {
        version
            .strip_prefix(self.name)
            .is_some_and(|rest| rest.starts_with('.'))
    }

    pub(crate) fn cache_entry(self, arch: Arch) -> String {
        format!("mesa-{}-{}", self.name, arch.name())
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn another_series_is_never_taken() {
        let series = super::Series::named("26.1").unwrap();
        assert!(series.includes("26.1.6-1~bpo13+1"));
        assert!(!series.includes("26.2.0-1") && !series.includes("26.10.1-1"));
    }
}
