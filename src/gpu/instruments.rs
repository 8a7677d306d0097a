//! What can be asked of a device besides running its jobs.

use std::sync::Arc;

use crate::BoundShader;
use crate::influence::{Aim, Influence};
use crate::trace::Trace;

/// They are all off at first, and again after each report.
#[derive(Clone, Debug, Default)]
pub struct Instruments {
    /// The work, in rough cycles, that coming jobs may still spend on [probing](crate::influence).
    pub probe_allowance: u64,
    /// If present, only what is named here for a shader's code is probed and counts for the reach.
    pub aims: Option<Arc<[(BoundShader, Aim)]>>,
    /// Bind and check the shaders of each draw and dispatch, but run none.
    pub only_binds: bool,
    /// Hears of every instruction, and then goes into the report.
    pub trace: Option<Trace>,
}

impl Instruments {
    /// The influence of a shader that has not run yet.
    pub fn influence_for(&self, is_its_code: impl Fn(&BoundShader) -> bool) -> Influence {
        let Some(aims) = &self.aims else {
            return Influence::default();
        };
        let own = aims.iter().find(|(shader, _)| is_its_code(shader));
        Influence::aimed_at(own.map(|(_, aim)| aim.clone()).unwrap_or_default())
    }
}
