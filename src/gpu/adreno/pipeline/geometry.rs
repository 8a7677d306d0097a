//! The geometry shader, and the strips that its vertices form.

use super::chain::{self, Carried};
use super::outputs::{Outputs, Sink};
use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::{Geometry, STREAMS};
use crate::ir3::exec::{Component, Core, Handover};
use crate::ir3::semantics::lanes::{MAX_LANES, lanes_of, leading_lanes};
use crate::machine::observer::Invocation;

/// The bit of a vertex's flags that starts a strip.
const STARTS_STRIP: u32 = 1 << 2;

/// Vertices that one invocation has emitted in a row.
struct Strip {
    /// The primitive and the invocation.
    source: [usize; 2],
    id: u32,
    stream: usize,
    vertices: usize,
}

pub struct GeometryShader<'a> {
    pub core: &'a mut Core,
    pub stage: &'a mut Geometry,
}

impl GeometryShader<'_> {
    /// Runs it on the primitives whose vertices lie in local memory, and draws what it emits.
    pub fn run(
        &mut self,
        bus: &mut Bus<'_>,
        carried: &Carried,
        handover: &mut Handover,
        sink: &mut Sink<'_>,
    ) -> Result<(), Fault> {
        let Self { core, stage } = self;
        let lanes = carried.group.lanes(stage.invocations, stage.vertices);
        sink.counts.geometry_invocations += (lanes.len() / stage.vertices) as u64;
        let mut outputs = Outputs::for_vertices(lanes.len(), &stage.links)?;
        let mut strips: Vec<Strip> = Vec::new();
        let mut flags = [0; MAX_LANES];
        for lanes in lanes.chunks(chain::LANES) {
            bus.announce_wave(|lane| {
                lanes.get(lane).map(|lane| Invocation::Geometry {
                    primitive: carried.id_of(lane),
                    invocation: lane.invocation as u32,
                    vertex: lane.vertex as u32,
                })
            });
            carried.load(core.new_wave(leading_lanes(lanes.len()), 0), lanes);
            core.run_wave_with(
                handover,
                &mut StageHost::new(bus, &mut stage.program.bindings),
            )?;

            let emitted = core.survivors();
            outputs.take_wave(core, &stage.links, emitted, sink)?;
            let poison = core.output(Component::full(stage.flags), &mut flags) & emitted;
            if poison != 0 {
                core.report_poison(Component::full(stage.flags), poison);
            }
            for number in lanes_of(emitted) {
                let lane = &lanes[number];
                let source = [lane.primitive, lane.invocation];
                let stream = flags[number] as usize % STREAMS;
                let goes_on = flags[number] & STARTS_STRIP == 0;
                match strips.last_mut() {
                    Some(strip) if goes_on && strip.source == source && strip.stream == stream => {
                        strip.vertices += 1;
                    }
                    _ => strips.push(Strip {
                        source,
                        id: carried.id_of(lane),
                        stream,
                        vertices: 1,
                    }),
                }
            }
        }

        let mut first = 0;
        for strip in strips {
            for shape in stage
                .topology
                .assemble(strip.vertices, sink.raster.provoking)
            {
                sink.counts.primitives_emitted += 1;
                sink.take(bus, &outputs, shape.moved_by(first), strip.stream, strip.id)?;
            }
            first += strip.vertices;
        }
        Ok(())
    }
}
