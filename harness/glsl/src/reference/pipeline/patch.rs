//! Takes one patch through the control shader, the tessellator and the evaluation shader.

use std::array::from_fn;
use std::rc::Rc;

use super::batch::{Batch, Candidate, Form, Region, Shape};
use super::links::{self, Source};
use super::stages::{Input, Stages, WAVE_WIDTH};
use super::tessellator::{Levels, Mesh, Tessellator};
use super::vertex::Shaded;
use crate::Stage;
use crate::error::Result;
use crate::ir::{Builtin, VariableId};
use crate::program::{Control, Domain, Evaluation, Geometry};
use crate::reference::number::Lane;
use crate::reference::shader::{Column, Context, Fate, Wave};
use crate::script::Group;

/// What the evaluation shader is given.
struct Patch<'p> {
    source: Source<'p>,
    size: u32,
    id: u32,
    levels: Levels,
}

impl<'w> Stages<'w> {
    pub(super) fn tessellate(
        &mut self,
        context: &mut Context,
        evaluation: &Evaluation,
        given: &Shaded,
        input: &Input,
    ) -> Result<Batch<'w>> {
        let program = self.state.program;
        let defaults = self.state.patches;
        let mut patch = Patch {
            source: Source::Vertices(given, &input.vertices),
            size: input.vertices.len() as u32,
            id: input.id,
            levels: Levels {
                outer: defaults.outer_levels.map(Lane::float),
                inner: defaults.inner_levels.map(Lane::float),
            },
        };
        let words;
        if let Some(control) = &program.control {
            words = self.control(context, control, &patch)?;
            patch.size = control.vertices;
            patch.source = Source::Patch {
                plan: self.plan(Stage::Control)?,
                words: &words,
                vertices: control.vertices,
            };
            let level = |variable: Option<VariableId>, index: usize| {
                let level = variable.and_then(|it| patch.source.output(it, None, index as u32, 0));
                level.unwrap_or_default()
            };
            patch.levels = Levels {
                outer: from_fn(|index| level(control.outer_levels, index)),
                inner: from_fn(|index| level(control.inner_levels, index)),
            };
        }

        let tessellator = Tessellator {
            evaluation,
            is_nominal: context.model.is_nominal,
        };
        let levels = if self.is_sketch {
            Levels::ONES
        } else {
            patch.levels
        };
        let Some(mesh) = tessellator.divide(levels) else {
            return self.unknown_patch(context, input.id);
        };
        let shaded = self.evaluate(context, evaluation, &patch, &mesh)?;
        let mut batch = Batch {
            shaded: Rc::new(shaded),
            shapes: Vec::new(),
            regions: Vec::new(),
        };
        for filling in tessellator.fillings(&mesh) {
            self.count(filling.groups.len())?;
            let mut candidates = Vec::new();
            for vertices in filling.groups {
                let form = if vertices.len() == evaluation.makes().vertices() as usize {
                    Form::of(evaluation.makes(), &vertices)
                } else {
                    Form::Within(vertices.clone())
                };
                let shapes = batch.shapes.len()..batch.shapes.len() + 1;
                batch.shapes.push(Shape { form, id: input.id });
                candidates.push(Candidate { vertices, shapes });
            }
            batch.regions.push(Region {
                candidates,
                usual: filling.usual,
                keeps_vertices: program.geometry.is_none(),
            });
        }
        if let Some(geometry) = &program.geometry {
            batch = self.emit_from_patch(context, geometry, batch, input.id)?;
        }
        if context.model.is_nominal {
            batch.regions.clear();
        }
        Ok(batch)
    }

    /// The outputs of the control shader, or none if they are unknown.
    fn control(
        &mut self,
        context: &mut Context,
        control: &Control,
        patch: &Patch,
    ) -> Result<Vec<Lane>> {
        let plan = self.plan(Stage::Control)?;
        let model = context.model;
        self.count(control.vertices as usize)?;
        if let Some(area) = plan.shared {
            context.memory.forget(area);
        }
        let group = self.new_group();
        let identities = (0..control.vertices).map(|index| Some((group, index)));
        let mut wave = Wave::new(context, plan, identities.collect());
        links::feed(&mut wave, &control.inputs, &[patch.source], model);
        wave.feed_builtin(Builtin::InvocationId, |index, _| Lane::Bits(index as u32));
        wave.feed_builtin(Builtin::PrimitiveId, |_, _| Lane::Bits(patch.id));
        wave.feed_builtin(Builtin::PatchVertices, |_, _| Lane::Bits(patch.size));
        // An invocation that is lost may have written any output of the patch.
        let is_followed = !wave.run()?.fates.contains(&Fate::Lost);
        let area = plan.shared.filter(|_| is_followed);
        let words = area.and_then(|area| context.memory.unspoilt(area));
        Ok(words.unwrap_or_default().to_vec())
    }

    fn evaluate(
        &mut self,
        context: &mut Context,
        evaluation: &Evaluation,
        patch: &Patch,
        mesh: &Mesh,
    ) -> Result<Shaded<'w>> {
        let plan = self.plan(Stage::Evaluation)?;
        let model = context.model;
        self.count(mesh.points.len())?;
        // The levels that the domain does not use are undefined.
        let (outer, inner) = match evaluation.domain {
            Domain::Quads => (4, 2),
            Domain::Triangles => (3, 1),
            Domain::Isolines => (2, 0),
        };
        let levels = [
            (Builtin::OuterLevels, &patch.levels.outer[..outer]),
            (Builtin::InnerLevels, &patch.levels.inner[..inner]),
        ];
        let mut shaded = Shaded::new(plan);
        for points in mesh.points.chunks(WAVE_WIDTH) {
            let mut wave = Wave::new(context, plan, self.new_identities(points.len()));
            links::feed(&mut wave, &evaluation.inputs, &[patch.source], model);
            wave.feed_builtin(Builtin::PrimitiveId, |_, _| Lane::Bits(patch.id));
            wave.feed_builtin(Builtin::PatchVertices, |_, _| Lane::Bits(patch.size));
            wave.feed_builtin(Builtin::TessCoord, |index, axis| {
                let coordinate = points[index][axis];
                if model.is_nominal {
                    Lane::float(coordinate.middle() as f32)
                } else {
                    Lane::Real(coordinate)
                }
            });
            for (builtin, levels) in levels {
                if let Some(variable) = plan.shader.builtin(builtin) {
                    wave.feed(variable, |index, _| {
                        Column::Same(levels.get(index as usize).copied().unwrap_or_default())
                    });
                }
            }
            let results = wave.run()?;
            for vertex in 0..points.len() {
                shaded.push(results.outputs(vertex))?;
            }
        }
        Ok(shaded)
    }

    /// A patch of which it is not known how it is divided.
    fn unknown_patch(&self, context: &mut Context, id: u32) -> Result<Batch<'w>> {
        let plan = self.plan(Stage::Evaluation)?;
        context.skip(plan);
        if let Ok(geometry) = self.plan(Stage::Geometry) {
            context.skip(geometry);
        }
        Ok(Batch {
            shaded: Rc::new(Shaded::new(plan)),
            shapes: vec![Shape {
                form: Form::Anywhere,
                id,
            }],
            regions: Vec::new(),
        })
    }

    /// Runs the geometry shader on all that a patch may become. GL does not say with which of its
    /// vertices a tessellated primitive starts, so each is a candidate of its own.
    fn emit_from_patch(
        &mut self,
        context: &mut Context,
        geometry: &Geometry,
        patch: Batch,
        id: u32,
    ) -> Result<Batch<'w>> {
        let size = geometry.takes.vertices() as usize;
        let turns = if context.model.is_nominal { 1 } else { size };
        let mut regions = patch.regions;
        let mut inputs = Vec::new();
        for region in &mut regions {
            let unturned = std::mem::take(&mut region.candidates);
            for turn in 0..turns {
                for candidate in &unturned {
                    if candidate.vertices.len() != size {
                        return self.unknown_patch(context, id);
                    }
                    let mut vertices: Group = candidate.vertices.clone();
                    vertices.rotate_left(turn);
                    inputs.push(Input {
                        vertices: vertices.clone(),
                        id,
                    });
                    region.candidates.push(Candidate {
                        vertices,
                        shapes: 0..0,
                    });
                }
            }
        }
        if self.plan(Stage::Geometry)?.writes_memory && regions.iter().any(Region::has_choice) {
            context.memory.spoil();
        }
        let (batch, origins) = self.emit(context, geometry, &patch.shaded, &inputs)?;
        let candidates = regions.iter_mut().flat_map(|region| &mut region.candidates);
        for (candidate, shapes) in candidates.zip(origins) {
            candidate.shapes = shapes;
        }
        Ok(Batch { regions, ..batch })
    }
}
