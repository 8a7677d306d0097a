//! Runs the geometry shader, and takes its strips apart.

use std::ops::Range;
use std::rc::Rc;

use super::batch::{Batch, Form, Shape};
use super::links::{self, Source};
use super::stages::{Input, Stages, WAVE_WIDTH};
use super::vertex::Shaded;
use crate::Stage;
use crate::error::Result;
use crate::ir::Builtin;
use crate::program::{Geometry, Topology};
use crate::reference::number::Lane;
use crate::reference::shader::{Context, Emitted, Fate, Wave};
use crate::script::Primitive;

impl<'w> Stages<'w> {
    /// What some primitives become, and which of those shapes came from each.
    pub(super) fn emit(
        &mut self,
        context: &mut Context,
        geometry: &Geometry,
        given: &Shaded,
        inputs: &[Input],
    ) -> Result<(Batch<'w>, Vec<Range<usize>>)> {
        let plan = self.plan(Stage::Geometry)?;
        let model = context.model;
        let invocations = geometry.invocations as usize;
        let mut shaded = Shaded::new(plan);
        let mut shapes = Vec::new();
        let mut origins = Vec::new();
        for inputs in inputs.chunks(WAVE_WIDTH / invocations) {
            let width = inputs.len() * invocations;
            let input = |index: usize| &inputs[index / invocations];
            let sources = Vec::from_iter(
                (0..width).map(|index| Source::Vertices(given, &input(index).vertices)),
            );
            let mut wave = Wave::new(context, plan, self.new_identities(width));
            links::feed(&mut wave, &geometry.inputs, &sources, model);
            wave.feed_builtin(Builtin::PrimitiveId, |index, _| Lane::Bits(input(index).id));
            wave.feed_builtin(Builtin::InvocationId, |index, _| {
                Lane::Bits((index % invocations) as u32)
            });
            let results = wave.run()?;

            for (index, emitted) in results.emitted.into_iter().enumerate() {
                self.count(emitted.vertices.len().max(1))?;
                let forms = if emitted.has_overflowed || results.fates[index] == Fate::Lost {
                    vec![Form::Anywhere]
                } else {
                    add_strips(&mut shaded, emitted, geometry.makes)?
                };
                let id = input(index).id;
                shapes.extend(forms.into_iter().map(|form| Shape { form, id }));
                if (index + 1).is_multiple_of(invocations) {
                    let start = origins.last().map_or(0, |last: &Range<usize>| last.end);
                    origins.push(start..shapes.len());
                }
            }
        }
        let batch = Batch {
            shaded: Rc::new(shaded),
            shapes,
            regions: Vec::new(),
        };
        Ok((batch, origins))
    }
}

/// Keeps the vertices of one invocation, and gives what they form.
fn add_strips(shaded: &mut Shaded, emitted: Emitted, topology: Topology) -> Result<Vec<Form>> {
    let strip = match topology {
        Topology::Points => Primitive::Points,
        Topology::Lines => Primitive::LineStrip,
        _ => Primitive::TriangleStrip,
    };
    let mut forms = Vec::new();
    let mut start = 0;
    for end in emitted.ends.into_iter().chain([emitted.vertices.len()]) {
        for mut group in strip.groups(end - start, 0) {
            for vertex in &mut group {
                *vertex += shaded.count() + start;
            }
            forms.push(Form::of(topology, &group));
        }
        start = end;
    }
    for outputs in emitted.vertices {
        shaded.push(outputs)?;
    }
    Ok(forms)
}
