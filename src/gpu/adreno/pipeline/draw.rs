//! A draw from end to end: which stages its vertices pass through, and in what groups.

use super::Bus;
use super::chain::{self, Consumer, Group};
use super::geometry::GeometryShader;
use super::outputs::Sink;
use super::tessellation::TessellationShaders;
use super::vertex::VertexShader;
use crate::Fault;
use crate::gpu::adreno::state::{Counts, Draw};
use crate::gpu::meter::STEP_CYCLES;
use crate::ir3::exec::{Core, Handover};

/// A long list is shaded in parts of this many vertices: whole waves, and whole primitives.
const LISTED_AT_ONCE: usize = 3 * chain::LANES * 1024;

struct Pipeline<'a> {
    vertex: VertexShader<'a>,
    sink: Sink<'a>,
    /// The number of the instance's next primitive or patch.
    next_id: u32,
}

/// Runs a draw, on a core for each of [`Draw::programs`].
pub fn draw(draw: &mut Draw, cores: &mut [Core], bus: &mut Bus<'_>) -> Result<Counts, Fault> {
    if draw.vertices.indices.is_empty() {
        return Ok(Counts::default());
    }
    for (core, program) in cores.iter_mut().zip(draw.programs()) {
        core.begin(program.launch.clone());
    }
    let mut cores = cores.iter_mut();
    let mut core = || cores.next().expect("each shader has a core");
    let vertices = &draw.vertices;
    let vertex = VertexShader {
        core: core(),
        stage: &mut draw.vertex,
        vertices,
        instance: 0,
    };
    let mut tessellation = draw
        .tessellation
        .as_mut()
        .map(|stages| TessellationShaders {
            control: core(),
            evaluation: core(),
            stages,
        });
    let mut geometry = draw.geometry.as_mut().map(|stage| GeometryShader {
        core: core(),
        stage,
    });
    let sink = Sink {
        stream_out: &mut draw.stream_out,
        raster: &draw.raster,
        fragment: draw.fragment.as_mut().map(|stage| (core(), stage)),
        counts: Counts::default(),
    };

    let mut pipeline = Pipeline {
        vertex,
        sink,
        next_id: 0,
    };
    for instance in 0..vertices.instances {
        pipeline.vertex.instance = instance;
        pipeline.next_id = 0;
        for indices in vertices
            .indices
            .split(|&index| Some(index) == vertices.restart_index)
        {
            bus.meter.spend(STEP_CYCLES)?;
            pipeline.sink.counts.vertices += indices.len() as u64;
            match (&mut tessellation, &mut geometry) {
                (Some(tessellation), geometry) => {
                    pipeline.draw_patches(bus, indices, tessellation, geometry.as_mut())?;
                }
                (None, Some(geometry)) => pipeline.draw_through(bus, indices, geometry)?,
                (None, None) => pipeline.draw_directly(bus, indices)?,
            }
        }
    }
    Ok(pipeline.sink.counts)
}

impl Pipeline<'_> {
    fn draw_directly(&mut self, bus: &mut Bus<'_>, indices: &[u32]) -> Result<(), Fault> {
        let topology = self.vertex.vertices.topology;
        let at_once = if topology.is_list() {
            LISTED_AT_ONCE
        } else {
            usize::MAX
        };
        for indices in indices.chunks(at_once) {
            let outputs = self.vertex.shade(bus, indices, &self.sink)?;
            for shape in topology.assemble(indices.len(), self.sink.raster.provoking) {
                let id = self.number_primitive();
                self.sink.take(bus, &outputs, shape, 0, id)?;
            }
        }
        Ok(())
    }

    fn draw_through(
        &mut self,
        bus: &mut Bus<'_>,
        indices: &[u32],
        geometry: &mut GeometryShader<'_>,
    ) -> Result<(), Fault> {
        let topology = self.vertex.vertices.topology;
        let mut primitives = topology
            .assemble_whole(indices.len(), self.sink.raster.provoking)
            .peekable();
        while let Some(vertices) = primitives.peek().map(|first| first.len()) {
            let places = primitives.by_ref().take(chain::LANES / vertices).flatten();
            let indices = Vec::from_iter(places.map(|place| indices[place]));
            let group = self.group(Consumer::Geometry, &indices, vertices);
            let mut handover = Handover::new(0..0);
            let carried =
                self.vertex
                    .feed(bus, &indices, group, geometry.stage.chain, &mut handover)?;
            geometry.run(bus, &carried, &mut handover, &mut self.sink)?;
        }
        Ok(())
    }

    fn draw_patches(
        &mut self,
        bus: &mut Bus<'_>,
        indices: &[u32],
        tessellation: &mut TessellationShaders<'_>,
        mut geometry: Option<&mut GeometryShader<'_>>,
    ) -> Result<(), Fault> {
        let vertices = tessellation.stages.input_vertices;
        let at_once = tessellation
            .stages
            .most_patches
            .min(chain::LANES / vertices);
        let whole = &indices[..indices.len() / vertices * vertices];
        for indices in whole.chunks(at_once * vertices) {
            let group = self.group(Consumer::Control, indices, vertices);
            let mut handover = Handover::new(tessellation.stages.buffers());
            let carried = self.vertex.feed(
                bus,
                indices,
                group,
                tessellation.stages.chain,
                &mut handover,
            )?;
            tessellation.run(
                bus,
                &carried,
                &mut handover,
                geometry.as_deref_mut(),
                &mut self.sink,
            )?;
        }
        Ok(())
    }

    fn group(&mut self, consumer: Consumer, indices: &[u32], vertices: usize) -> Group {
        let ids = indices
            .chunks(vertices)
            .map(|_| Some(self.number_primitive()));
        Group {
            consumer,
            ids: ids.collect(),
            vertices,
        }
    }

    fn number_primitive(&mut self) -> u32 {
        self.sink.counts.primitives_assembled += 1;
        self.next_id += 1;
        self.next_id - 1
    }
}
