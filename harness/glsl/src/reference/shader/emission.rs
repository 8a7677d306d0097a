//! What the invocations of a geometry shader emit.

use super::Wave;
use super::column::{Column, Mask};
use crate::reference::number::Lane;

/// What one invocation has emitted on stream 0, which is the only one that is drawn.
#[derive(Clone, Default)]
pub struct Emitted {
    /// The outputs of each vertex, by slot.
    pub vertices: Vec<Vec<Lane>>,
    /// How many vertices there were at each `EndPrimitive`.
    pub ends: Vec<usize>,
    /// Whether it has emitted more than `max_vertices`, which makes all that it draws undefined.
    pub has_overflowed: bool,
    /// Of all streams together.
    count: u32,
}

impl Wave<'_, '_, '_> {
    pub(super) fn emit_vertex(&mut self, stream: u32, active: &Mask) {
        let geometry = self.context.bindings.program.geometry.as_ref();
        let max_vertices = geometry.map_or(0, |it| it.max_vertices);
        let outputs = &mut self.variables[..self.plan.output_slots];
        for invocation in active.iter() {
            let emitted = &mut self.emitted[invocation];
            if emitted.count == max_vertices {
                emitted.has_overflowed = true;
                continue;
            }
            emitted.count += 1;
            if stream == 0 {
                emitted.vertices.push(
                    outputs
                        .iter()
                        .map(|column| column.get(invocation))
                        .collect(),
                );
            }
        }
        if self.context.model.is_nominal {
            return;
        }
        if active.count() == self.running {
            return outputs.fill(Column::default());
        }
        for column in outputs {
            column.assign(&Column::default(), active);
        }
    }

    pub(super) fn end_primitive(&mut self, stream: u32, active: &Mask) {
        for invocation in active.iter().filter(|_| stream == 0) {
            let Emitted { vertices, ends, .. } = &mut self.emitted[invocation];
            if ends.last() != Some(&vertices.len()) {
                ends.push(vertices.len());
            }
        }
    }
}
