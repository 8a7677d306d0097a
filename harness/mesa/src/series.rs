//! Mesa's drivers, and the series of its releases.

use std::fmt;

use crate::arch::Arch;

/// One of Mesa's drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriverKind {
    /// GL for Adreno.
    Freedreno,
    /// Vulkan for Adreno, and GL through Zink on top of that.
    Turnip,
    /// For Mali-400.
    Lima,
    /// llvmpipe and softpipe.
    Software,
}

impl DriverKind {
    /// Every driver.
    pub const ALL: [Self; 4] = [Self::Freedreno, Self::Turnip, Self::Lima, Self::Software];

    /// Mesa's name for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Freedreno => "freedreno",
            Self::Turnip => "turnip",
            Self::Lima => "lima",
            Self::Software => "llvmpipe",
        }
    }

    /// Whether it is one of the two for Adreno.
    pub fn is_for_adreno(self) -> bool {
        matches!(self, Self::Freedreno | Self::Turnip)
    }

    /// The library that stands in for its kernel driver.
    pub(crate) fn shim(self) -> Option<&'static str> {
        match self {
            Self::Freedreno | Self::Turnip => Some("libfreedreno_noop_drm_shim.so"),
            Self::Lima => Some("liblima_noop_drm_shim.so"),
            Self::Software => None,
        }
    }
}

/// A release series, such as 26.1. A later one compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    year: u16,
    number: u16,
}

impl Series {
    /// The series that the manual's examples use, and that a message suggests.
    pub const USUAL: Self = Self {
        year: 26,
        number: 1,
    };

    /// Reads a name such as `26.1`.
    pub fn named(name: &str) -> Option<Self> {
        let (year, number) = name.split_once('.')?;
        let series = Self {
            year: year.parse().ok()?,
            number: number.parse().ok()?,
        };
        (series.to_string() == name).then_some(series)
    }

    /// Whether a Debian version, such as `26.1.6-1~bpo13+1`, belongs to this series.
    pub(crate) fn includes(self, version: &str) -> bool {
        version.starts_with(&format!("{self}."))
    }

    pub(crate) fn cache_entry(self, arch: Arch) -> String {
        format!("mesa-{self}-{}", arch.name())
    }

    pub(crate) fn vulkan_cache_entry(self, arch: Arch) -> String {
        format!("vulkan-{self}-{}", arch.name())
    }

    /// The series of an entry that [`Self::cache_entry`] names.
    pub(crate) fn of_cache_entry(entry: &str) -> Option<Self> {
        Self::named(entry.strip_prefix("mesa-")?.split_once('-')?.0)
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.year, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::Series;

    #[test]
    fn another_series_is_never_taken() {
        let series = Series::named("26.1").unwrap();
        assert!(series.includes("26.1.6-1~bpo13+1"));
        assert!(!series.includes("26.2.0-1") && !series.includes("26.10.1-1"));
    }

    #[test]
    fn any_two_numbers_name_a_series() {
        assert!(Series::named("31.10") > Series::named("31.9"));
        for name in ["26", "26.1.6", "26.01", "+26.1", "../26.1", ""] {
            assert_eq!(Series::named(name), None, "{name}");
        }
    }
}
