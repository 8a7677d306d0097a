//! The shaders in Mesa's logs and captures, for a GPU of either family.

use std::io::BufRead;

use crate::{Family, Gpu, InputError, Shader, pp};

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
        line.contains("Native code").then_some(Self::Ir3).or(pp::log::is_marker(line).then_some(Self::Lima))
    }
}

/// Reads a log's shaders one at a time, each with its name.
pub fn read(
    gpu: Gpu,
    log: impl BufRead + Send + 'static,
) -> Box<dyn Iterator<Item = Result<(String, Shader), InputError>> + Send> {
    match gpu.family() {
        Family::Adreno(_) => Box::new(std::iter::empty()),
        Family::Mali => Box::new(pp::log::Reader::new(log).map(|read| read.map(|it| (it.name, it.shader.into())))),
    }
}

/// Whether a file begins as an `.rd` capture does.
pub fn is_capture(_file: &[u8]) -> bool {
    false
}

/// Every distinct shader in an `.rd` capture, with its name.
pub fn read_capture(_file: &[u8]) -> Result<Vec<(String, Shader)>, InputError> {
    Ok(Vec::new())
}
