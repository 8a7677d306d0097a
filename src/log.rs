//! The shaders in Mesa's logs, for a GPU of either family.

use std::io::BufRead;

use crate::{Family, Gpu, InputError, Shader, ir3, pp};

/// Whose log a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// `IR3_SHADER_DEBUG=disasm`, from freedreno or turnip.
    Ir3,
    /// `LIMA_DEBUG=pp` or `LIMA_DEBUG=dump`.
    Lima,
}

impl LogKind {
    /// The kind of log that alone has such a line.
    pub fn shown_by(line: &str) -> Option<Self> {
        ir3::log::is_heading(line).then_some(Self::Ir3).or(pp::log::is_marker(line).then_some(Self::Lima))
    }
}

/// Reads a log's shaders one at a time, each with its name.
pub fn read(
    gpu: Gpu,
    log: impl BufRead + Send + 'static,
) -> Box<dyn Iterator<Item = Result<(String, Shader), InputError>> + Send> {
    match gpu.family() {
        Family::Adreno(profile) => {
            Box::new(ir3::log::Reader::new(profile, log).map(|read| read.map(|it| (it.name, it.shader.into()))))
        }
        Family::Mali => Box::new(pp::log::Reader::new(log).map(|read| read.map(|it| (it.name, it.shader.into())))),
    }
}
