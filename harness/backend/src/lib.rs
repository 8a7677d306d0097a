//! What shadersim asks of a compiler and its GPU, and what it gets back.
//!
//! # The model
//!
//! ```text
//! Workload --> Backend --> Observation
//! ```
//!
//! A [`Workload`] is a test with what to do with it, or a Vulkan [`Pipeline`]. A [`Backend`] is a
//! compiler with its settings and something that runs its code: the built-in compiler or real Mesa
//! on an emulated GPU, or llvmpipe. An [`Observation`] holds the shaders that were bound, the
//! values that were read, and one [`Ending`].
//!
//! A backend judges nothing, and the judge knows no backend's habits. So whatever a compiler says
//! in prose has become a variant of [`Ending`] before it crosses here, and the text that a variant
//! carries is never searched. It is shown to people, and [`Crash::signature`] compares it whole to
//! tell crashes apart.
//!
//! Whatever a compiler does to one program is an observation, a crash included. A [`SetupError`] is
//! for trouble that no other program would change, such as a build of Mesa that cannot be loaded.

mod ending;
mod observation;
mod pipeline;
mod workload;

use shadersim_glsl::ShaderTest;

pub use self::ending::{Crash, Ending, Refusal};
pub use self::observation::{Complaint, Emulation, Observation, Readings};
pub use self::pipeline::{Application, Executable, Need, Object, ObjectKind, Pipeline, Structures};
pub use self::workload::{Abilities, Guide, Inputs, Replay, Source, Trial, Workload};

/// A compiler with its settings, and the GPU that it compiles for.
pub trait Backend {
    /// Does the work, and says what came of it.
    fn observe(&mut self, workload: Workload<'_, '_>) -> Result<Observation, SetupError>;

    /// What scripts may ask of it.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// The extensions whose macros its compiler defines for a test, unless they are those of our
    /// front end.
    fn extensions(&mut self, _test: &ShaderTest) -> Option<Vec<String>> {
        None
    }
}

/// Why a backend cannot be started. This says nothing about any program.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(pub String);
