//! Runs the vertex shader, and finds where its vertices lie.

use smallvec::SmallVec;

use crate::error::Result;
use crate::ir::{Builtin, Scalar, VariableId};
use crate::reference::Range;
use crate::reference::model::Format;
use crate::reference::number::{Lane, Real};
use crate::reference::shader::{Column, Context, Plan, Results, Wave};
use crate::script::{Capability, State, Vertices};

/// The most vertices in a wave.
const WAVE_WIDTH: usize = 256;

/// The outputs of one instance's vertices.
pub struct Shaded<'w> {
    plan: &'w Plan<'w>,
    waves: Vec<Results<'w>>,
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
    pub fn new(
        context: &mut Context,
        plan: &'w Plan<'w>,
        vertices: &Vertices,
        instance: u32,
    ) -> Result<Self> {
        let program = context.bindings.program;
        let mut waves = Vec::new();
        for (number, attributes) in vertices.attributes.chunks(WAVE_WIDTH).enumerate() {
            let first = (number * WAVE_WIDTH) as u32;
            // Counting down keeps the groups of vertices apart from those of fragments.
            let identity = |index: u32| Some((!(instance * vertices.count + first + index), 0));
            let mut wave = Wave::new(
                context,
                plan,
                (0..attributes.len() as u32).map(identity).collect(),
            );
            for (entry, attribute) in program.attributes.iter().enumerate() {
                wave.feed(attribute.variable, |element, lane| {
                    Column::from_fn(attributes.len(), |at| {
                        Lane::Bits(attributes[at][entry][element as usize][lane])
                    })
                });
            }
            wave.feed_builtin(Builtin::VertexId, |index, _| {
                Lane::Bits(vertices.first + first + index as u32)
            });
            wave.feed_builtin(Builtin::InstanceId, |_, _| Lane::Bits(instance));
            waves.push(wave.run()?);
        }
        Ok(Self { plan, waves })
    }

    pub fn output(
        &self,
        variable: Option<VariableId>,
        element: u32,
        lane: usize,
        vertex: usize,
    ) -> Lane {
        self.waves[vertex / WAVE_WIDTH].output(variable, element, lane, vertex % WAVE_WIDTH)
    }

    pub fn builtin(&self, builtin: Builtin, element: u32, vertex: usize) -> [Lane; 4] {
        self.waves[vertex / WAVE_WIDTH].vector(
            self.plan.shader.builtin(builtin),
            element,
            vertex % WAVE_WIDTH,
        )
    }

    pub fn position(&self, vertex: usize) -> [Range; 4] {
        self.builtin(Builtin::Position, 0, vertex)
            .map(|lane| lane.range(Scalar::Float))
    }

    pub fn corner(&self, index: usize, state: &State) -> Option<Corner> {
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
