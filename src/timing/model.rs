//! A user's replacements for the figures in `isa/`.

use std::num::{NonZeroU8, NonZeroU16};

use serde::Deserialize;

use crate::InputError;

/// The newest format of a model file.
const FORMAT: u32 = 1;

/// The figures that a model file names. All others keep the GPU's own values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    #[serde(rename = "format")]
    _format: u32,
    pub(crate) ir3: Ir3Figures,
    pub(crate) pp: PpFigures,
}

/// As in `isa/gpus.toml`. The narrow types keep sums of cycles far from overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ir3Figures {
    pub sfu: Option<u16>,
    pub local_load: Option<u16>,
    pub shared_write: Option<u16>,
    pub texture: Option<[u16; 4]>,
    pub texture_double: Option<[u16; 4]>,
    pub ubo: Option<[u16; 4]>,
    pub ubo_double: Option<[u16; 4]>,
    pub memory: Option<[u16; 4]>,
    pub memory_double: Option<[u16; 4]>,
    pub register_file: Option<NonZeroU16>,
    pub max_waves: Option<NonZeroU8>,
}

/// As in `isa/pp/timing.toml`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PpFigures {
    pub varying_bits_per_cycle: Option<NonZeroU16>,
    pub varying_component_bits: Option<u16>,
    pub uniform_bits_per_cycle: Option<NonZeroU16>,
    pub stack_bits_per_cycle: Option<NonZeroU16>,
    pub cycles_per_texture_pass: Option<u16>,
}

impl Model {
    /// Reads a model file.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<u32>,
        }
        let placed = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            InputError::at_line(
                before.filter(|&byte| byte == b'\n').count() + 1,
                error.message(),
            )
        };
        // The format comes first, so that a newer file is not blamed for its new names.
        match toml::from_str::<Header>(text).map_err(placed)?.format {
            Some(FORMAT) => toml::from_str(text).map_err(placed),
            Some(other) => Err(InputError::at_line(
                1,
                format!("this release reads format {FORMAT}, not {other}"),
            )),
            None => Err(InputError::at_line(
                1,
                format!("expected `format = {FORMAT}` before the first table"),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_names_only_what_it_changes() {
        let model = Model::parse("format = 1\n[ir3]\nsfu = 20\n").unwrap();
        assert_eq!(
            (model.ir3, model.pp),
            (
                Ir3Figures {
                    sfu: Some(20),
                    ..Default::default()
                },
                Default::default()
            )
        );
    }

    #[test]
    fn mistakes_are_placed() {
        for (text, expected) in [
            ("format = 1\n[ir3]\nsfo = 20", "line 3: unknown field `sfo`"),
            ("format = 1\n[ir3]\nmax_waves = 0", "line 3: invalid value"),
            (
                "format = 2\n[ir4]",
                "line 1: this release reads format 1, not 2",
            ),
            ("[ir3]\nsfu = 20", "line 1: expected `format = 1`"),
        ] {
            let message = Model::parse(text).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
