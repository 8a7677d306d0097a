//! The vertices that a stage has made, and where they lie.

use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::ir::{Builtin, Scalar, VariableId};
use crate::reference::Range;
use crate::reference::model::Format;
use crate::reference::number::{Lane, Real};
use crate::reference::shader::Plan;
use crate::script::{Capability, State};

/// The most outputs of all the vertices that are kept together.
const MAX_WORDS: usize = 1 << 25;
/// `GL_MAX_VIEWPORTS`. A script leaves them all the same.
const VIEWPORTS: u32 = 16;

/// The outputs of some vertices of one stage.
pub struct Shaded<'w> {
    pub plan: &'w Plan<'w>,
    /// By vertex, then by [`Plan::slot`].
    lanes: Vec<Lane>,
    count: usize,
}

/// A vertex whose position is known to be finite and in front of the eye.
#[derive(Clone)]
pub struct Corner {
    pub index: usize,
    pub clip: [Real; 4],
    /// It is visible where all of these are positive: those to the near and far planes, then the
    /// user's.
    pub distances: SmallVec<[Real; 4]>,
}

impl<'w> Shaded<'w> {
    pub fn new(plan: &'w Plan<'w>) -> Self {
        Self {
            plan,
            lanes: Vec::new(),
            count: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds a vertex with these outputs.
    pub fn push(&mut self, outputs: impl IntoIterator<Item = Lane>) -> Result<()> {
        if self.lanes.len() + self.plan.output_slots > MAX_WORDS {
            return Err(Error::unsupported(format!(
                "vertices with more than {MAX_WORDS} words of outputs"
            )));
        }
        self.lanes.extend(outputs);
        self.count += 1;
        Ok(())
    }

    /// One lane of an output. It is undefined if there is no such lane.
    pub fn output(
        &self,
        variable: Option<VariableId>,
        element: u32,
        lane: usize,
        vertex: usize,
    ) -> Lane {
        let has_it = |&variable: &VariableId| {
            let declared = self.plan.shader.variable(variable);
            element < declared.length && lane < declared.ty.lanes.into()
        };
        variable.filter(has_it).map_or(Lane::Undefined, |variable| {
            self.lanes[vertex * self.plan.output_slots + self.plan.slot(variable, element) + lane]
        })
    }

    pub fn builtin(&self, builtin: Builtin, element: u32, vertex: usize) -> [Lane; 4] {
        let variable = self.plan.shader.builtin(builtin);
        std::array::from_fn(|lane| self.output(variable, element, lane, vertex))
    }

    pub fn position(&self, vertex: usize) -> [Range; 4] {
        self.builtin(Builtin::Position, 0, vertex)
            .map(|lane| lane.range(Scalar::Float))
    }

    pub fn corner(&self, index: usize, state: &State) -> Option<Corner> {
        if self.plan.shader.builtin(Builtin::ViewportIndex).is_some() {
            let [viewport, ..] = self.builtin(Builtin::ViewportIndex, 0, index);
            viewport.bits().filter(|&viewport| viewport < VIEWPORTS)?;
        }
        let clip = self
            .reals(Builtin::Position, index)
            .filter(|[.., w]| w.low > 0.0)?;
        let [.., z, w] = clip;
        let mut distances = SmallVec::from_slice(
            &[z.negated(), z].map(|z| Real::between(w.low - z.high, w.high - z.low)),
        );
        for plane in (0..Capability::CLIP_PLANES.len())
            .filter(|&at| state.is_enabled(Capability::CLIP_PLANES[at]))
        {
            distances.push(self.clip_distance(index, plane, clip, state)?);
        }
        Some(Corner {
            index,
            clip,
            distances,
        })
    }

    fn reals(&self, builtin: Builtin, vertex: usize) -> Option<[Real; 4]> {
        let [x, y, z, w] = self.builtin(builtin, 0, vertex).map(Lane::real);
        Some([x?, y?, z?, w?])
    }

    fn clip_distance(
        &self,
        vertex: usize,
        plane: usize,
        position: [Real; 4],
        state: &State,
    ) -> Option<Real> {
        let writes = |builtin| self.plan.shader.builtin(builtin).is_some();
        if writes(Builtin::ClipDistance) {
            return self.builtin(Builtin::ClipDistance, plane as u32, vertex)[0].real();
        }
        let point = if writes(Builtin::ClipVertex) {
            self.reals(Builtin::ClipVertex, vertex)?
        } else {
            position
        };
        point.into_iter().zip(state.clip_plane(plane)).try_fold(
            Real::point(0.0),
            |sum, (coordinate, factor)| {
                sum.add(
                    coordinate.multiply(Real::from_f32(factor)?, &Format::SINGLE)?,
                    &Format::SINGLE,
                )
            },
        )
    }
}
