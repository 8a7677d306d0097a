//! A compiler with its settings, as a command line names it.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use shadersim::Gpu;

use crate::{CompilerName, Settings, Setup};

/// Such as `mesa:26.1,spillall`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    pub compiler: CompilerName,
    pub settings: Settings,
}

impl Spec {
    /// Its setup on a GPU, without the settings that mean nothing there.
    pub fn on(&self, gpu: Gpu) -> Setup {
        let plain = Setup {
            gpu,
            compiler: self.compiler.clone(),
            settings: Settings::default(),
        };
        plain.with(&self.settings)
    }

    /// Whether it could make a process load code of someone's choice, so that no file may name it.
    pub fn needs_command_line(&self) -> bool {
        self.compiler.names_a_folder() || self.settings.have_variables()
    }
}

impl From<&Setup> for Spec {
    fn from(setup: &Setup) -> Self {
        Self {
            compiler: setup.compiler.clone(),
            settings: setup.settings.clone(),
        }
    }
}

impl FromStr for Spec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The name of a folder may have commas in it, so the longest one that exists is taken.
        let is_folder = |&end: &usize| {
            text[..end]
                .strip_prefix("mesa:")
                .is_some_and(|folder| Path::new(folder).is_dir())
        };
        let ends = Vec::from_iter(
            text.match_indices(',')
                .map(|(end, _)| end)
                .chain([text.len()]),
        );
        let end = ends.iter().copied().rfind(is_folder).unwrap_or(ends[0]);
        Ok(Self {
            compiler: text[..end].parse()?,
            settings: Settings::of_command_line(&text[end..])?,
        })
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.compiler.fmt(f)?;
        for setting in self.settings.iter() {
            write!(f, ",{setting}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_may_have_commas_and_a_value_blanks() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("a,b c");
        std::fs::create_dir(&folder).unwrap();
        let text = format!(
            "mesa:{},IR3_SHADER_DEBUG=spillall,MY_SWITCH=x y",
            folder.display()
        );
        let spec: Spec = text.parse().unwrap();
        assert_eq!(
            spec.compiler.to_string(),
            format!("mesa:{}", folder.display())
        );
        assert_eq!(spec.to_string(), text);
    }

    #[test]
    fn a_typing_error_or_a_missing_folder_is_refused() {
        for text in [
            "mesa:26.1,spilall",
            "mesa:26.1,sched=off",
            "mesa:/no/such/build",
            "mesa:26.1,IR3_SHADER_OVERRIDE_PATH=/no/such",
        ] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
