//! The control shader, the tessellator and the evaluation shader.
//!
//! The control shader stores its outputs in global memory, where the evaluation shader loads them.
//! Only the levels pass through fixed-function hardware.

use super::chain::{self, Carried, Consumer, Group};
use super::geometry::GeometryShader;
use super::outputs::{Outputs, Sink};
use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::Tessellation;
use crate::gpu::raster::Shape;
use crate::gpu::tessellator::{ONE, discards};
use crate::ir3::exec::{Component, Core, Handover, Wave};
use crate::ir3::semantics::lanes::leading_lanes;
use crate::machine::Memory;
use crate::machine::observer::Invocation;

/// A vertex that the tessellator has made.
#[derive(Clone, Copy)]
struct Point {
    at: [u32; 2],
    /// The place of its patch in the buffers.
    patch: usize,
    /// The id in the patch's record. A control shader stores it only if it is needed.
    id: Option<u32>,
}

pub struct TessellationShaders<'a> {
    pub control: &'a mut Core,
    pub evaluation: &'a mut Core,
    pub stages: &'a mut Tessellation,
}

impl TessellationShaders<'_> {
    /// Takes the patches whose vertices lie in local memory through all later stages.
    pub fn run(
        &mut self,
        bus: &mut Bus<'_>,
        carried: &Carried,
        handover: &mut Handover,
        geometry: Option<&mut GeometryShader<'_>>,
        sink: &mut Sink<'_>,
    ) -> Result<(), Fault> {
        let ids = &carried.group.ids;
        sink.counts.patches += ids.len() as u64;
        self.run_control(bus, carried, handover)?;
        let mut points = Vec::new();
        let mut shapes = Vec::new();
        for patch in 0..ids.len() {
            let (id, levels) = self.read_record(bus.memory, handover, patch)?;
            let mesh = self.stages.tessellator.run(&levels);
            shapes.extend(mesh.shapes.iter().map(|shape| shape.moved_by(points.len())));
            points.extend(mesh.points.iter().map(|&at| Point { at, patch, id }));
        }
        sink.counts.evaluations += points.len() as u64;

        let Some(geometry) = geometry else {
            let mut outputs = Outputs::for_vertices(points.len(), &self.stages.links)?;
            for points in points.chunks(chain::LANES) {
                self.start_evaluation(bus, points, ids);
                self.evaluate(bus, handover)?;
                outputs.take_wave(
                    self.evaluation,
                    &self.stages.links,
                    leading_lanes(points.len()),
                    sink,
                )?;
            }
            for shape in shapes {
                let id = points[shape.vertices()[0]].id.unwrap_or(0);
                sink.take(bus, &outputs, shape, 0, id)?;
            }
            return Ok(());
        };

        // Local memory holds the vertices of each primitive apart, so shared ones are evaluated again.
        let vertices = shapes.first().map_or(1, |shape| shape.vertices().len());
        for shapes in shapes.chunks(chain::LANES / vertices) {
            let corners = shapes.iter().flat_map(Shape::vertices);
            let corners = Vec::from_iter(corners.map(|&corner| points[corner]));
            let group = Group {
                consumer: Consumer::Geometry,
                ids: corners
                    .iter()
                    .step_by(vertices)
                    .map(|point| point.id)
                    .collect(),
                vertices,
            };
            group.load(
                self.start_evaluation(bus, &corners, ids),
                geometry.stage.chain,
            );
            handover.clear_local();
            self.evaluate(bus, handover)?;
            let carried = Carried::from_wave(self.evaluation, group, geometry.stage.chain)?;
            geometry.run(bus, &carried, handover, sink)?;
        }
        Ok(())
    }

    /// `barrier()` compiles to nothing, so all the lanes of a patch must be in one wave.
    fn run_control(
        &mut self,
        bus: &mut Bus<'_>,
        carried: &Carried,
        handover: &mut Handover,
    ) -> Result<(), Fault> {
        let vertices = self.stages.output_vertices;
        for lanes in carried
            .group
            .lanes(1, vertices)
            .chunks(chain::LANES / vertices * vertices)
        {
            bus.announce_wave(|lane| {
                lanes.get(lane).map(|lane| Invocation::Control {
                    patch: carried.id_of(lane),
                    index: lane.vertex as u32,
                })
            });
            carried.load(self.control.new_wave(leading_lanes(lanes.len()), 0), lanes);
            let mut host = StageHost::new(bus, &mut self.stages.control.bindings);
            self.control.run_wave_with(handover, &mut host)?;
            if self.control.has_chained() {
                return Err(Fault::unsupported("`chsh` in a control shader"));
            }
        }
        Ok(())
    }

    /// The id of a patch, and its levels.
    fn read_record(
        &mut self,
        memory: &Memory,
        handover: &Handover,
        patch: usize,
    ) -> Result<(Option<u32>, Vec<f32>), Fault> {
        let [outer, inner] = self.stages.tessellator.domain.levels();
        let size = 1 + outer + inner;
        let address = |word: usize| {
            self.stages
                .factors
                .wrapping_add(4 * (patch * size + word) as u64)
        };
        let stored = memory.read_words(address(0), size)?.into_iter().enumerate();
        let words = Vec::from_iter(
            stored.map(|(word, bits)| (!handover.is_poison(address(word))).then_some(bits)),
        );
        let levels = Vec::from_iter(words[1..].iter().map(|word| word.map(f32::from_bits)));
        let is_discarded = levels[..outer]
            .iter()
            .any(|level| level.is_some_and(discards));
        if levels.contains(&None) && !is_discarded {
            self.control.report_poison_level();
        }
        Ok((
            words[0],
            levels.iter().map(|level| level.unwrap_or(0.0)).collect(),
        ))
    }

    fn start_evaluation(
        &mut self,
        bus: &mut Bus<'_>,
        points: &[Point],
        ids: &[Option<u32>],
    ) -> &mut Wave {
        bus.announce_wave(|lane| {
            let point = points.get(lane)?;
            Some(Invocation::Evaluation {
                patch: ids[point.patch]?,
                point: point.at,
            })
        });
        let inputs = |point: &Point| {
            let [u, v] = point.at.map(|fixed| (fixed as f32 / ONE as f32).to_bits());
            [Some(u), Some(v), Some(point.patch as u32), point.id]
        };
        let wave = self.evaluation.new_wave(leading_lanes(points.len()), 0);
        for (place, register) in self.stages.inputs.into_iter().enumerate() {
            if let Some(register) = register {
                let words = Vec::from_iter(points.iter().map(|point| inputs(point)[place]));
                wave.set_words(Component::full(register), &words);
            }
        }
        wave
    }

    fn evaluate(&mut self, bus: &mut Bus<'_>, handover: &mut Handover) -> Result<(), Fault> {
        let mut host = StageHost::new(bus, &mut self.stages.evaluation.bindings);
        self.evaluation.run_wave_with(handover, &mut host)
    }
}
