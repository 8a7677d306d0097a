//! Shader stages.

use serde::{Deserialize, Serialize};

/// The place of a shader in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// A vertex shader.
    Vertex,
    /// The position-only variant of a vertex shader that Adreno's binning pass runs.
    Binning,
    /// A tessellation control shader.
    TessControl,
    /// A tessellation evaluation shader.
    TessEval,
    /// A geometry shader.
    Geometry,
    /// A fragment shader.
    Fragment,
    /// A compute shader.
    Compute,
}

impl Stage {
    /// The inverse of [`Stage::shader_db_name`].
    #[doc(hidden)]
    pub fn from_shader_db_name(name: &str) -> Option<Self> {
        use Stage::*;
        let all = [
            Vertex,
            Binning,
            TessControl,
            TessEval,
            Geometry,
            Fragment,
            Compute,
        ];
        all.into_iter().find(|stage| stage.shader_db_name() == name)
    }

    /// The stage as shader-db's lines spell it.
    pub fn shader_db_name(self) -> &'static str {
        match self {
            Stage::Vertex => "VERT",
            Stage::Binning => "BVERT",
            Stage::TessControl => "TCS",
            Stage::TessEval => "TES",
            Stage::Geometry => "GEOM",
            Stage::Fragment => "FRAG",
            Stage::Compute => "CL",
        }
    }
}
