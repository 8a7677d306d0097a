//! Gives the optional stages the outputs of the stage before.

use super::vertex::Shaded;
use crate::ir::VariableId;
use crate::program::Link;
use crate::reference::model::Model;
use crate::reference::number::Lane;
use crate::reference::shader::{Column, Plan, Wave};

/// The vertices of one primitive or patch.
#[derive(Clone, Copy)]
pub enum Source<'s> {
    /// Some of those that a stage has made.
    Vertices(&'s Shaded<'s>, &'s [usize]),
    /// What a control shader has left in its outputs, by [`Plan::slot`]. There are no words if that
    /// is unknown.
    Patch {
        plan: &'s Plan<'s>,
        words: &'s [Lane],
        vertices: u32,
    },
}

impl Source<'_> {
    /// One lane of an output of a vertex, or with no vertex, of the whole patch.
    pub fn output(
        self,
        variable: VariableId,
        vertex: Option<u32>,
        element: u32,
        lane: usize,
    ) -> Option<Lane> {
        match self {
            Self::Vertices(shaded, vertices) => {
                let &vertex = vertices.get(vertex? as usize)?;
                Some(shaded.output(Some(variable), element, lane, vertex))
            }
            Self::Patch {
                plan,
                words,
                vertices,
            } => {
                let declared = plan.shader.variable(variable);
                let stride = declared.length / if vertex.is_some() { vertices } else { 1 };
                let vertex = vertex.unwrap_or(0);
                if vertex >= vertices || element >= stride || lane >= declared.ty.lanes.into() {
                    return None;
                }
                words
                    .get(plan.slot(variable, vertex * stride + element) + lane)
                    .copied()
            }
        }
    }

    fn linked(self, link: &Link, element: u32, lane: usize, model: &Model) -> Option<Lane> {
        let variable = link.output?;
        let value = match link.stride {
            Some(stride) => {
                self.output(variable, Some(element / stride), element % stride, lane)?
            }
            None => self.output(variable, None, element, lane)?,
        };
        if model.is_nominal {
            return Some(value);
        }
        let shader = match self {
            Self::Vertices(shaded, _) => shaded.plan.shader,
            Self::Patch { plan, .. } => plan.shader,
        };
        let declared = shader.variable(variable);
        let scalar = declared.ty.scalar;
        let value = value.held_in(model.format(shader.stage, declared.precision), scalar);
        if link.is_colour {
            let clamped = value.real().map(|real| real.clamped(0.0, 1.0));
            return Some(value.or(clamped.into(), scalar));
        }
        Some(value)
    }
}

/// `sources` has an entry for each invocation, or one for all.
pub fn feed(wave: &mut Wave, links: &[Link], sources: &[Source], model: &Model) {
    for link in links {
        wave.feed(link.input, |element, lane| {
            let of = |index: usize| {
                sources[index]
                    .linked(link, element, lane, model)
                    .unwrap_or_default()
            };
            if sources.len() == 1 {
                Column::Same(of(0))
            } else {
                Column::from_fn(sources.len(), of)
            }
        });
    }
}
