//! Vertex fetch and the vertex shader.

use super::chain::{self, Carried, Group};
use super::outputs::{Outputs, Sink};
use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::{Attribute, Chain, VertexStage, Vertices};
use crate::ir3::exec::{Component, Core, Handover, Wave};
use crate::ir3::semantics::lanes::leading_lanes;
use crate::machine::Memory;
use crate::machine::format::Texel;
use crate::machine::observer::Invocation;

/// The vertex shader, as it works on one instance.
pub struct VertexShader<'a> {
    pub core: &'a mut Core,
    pub stage: &'a mut VertexStage,
    pub vertices: &'a Vertices,
    pub instance: u32,
}

impl VertexShader<'_> {
    /// Runs it as the last stage, once for each index. A repeated index is shaded again.
    pub fn shade(
        &mut self,
        bus: &mut Bus<'_>,
        indices: &[u32],
        sink: &Sink<'_>,
    ) -> Result<Outputs, Fault> {
        let mut outputs = Outputs::for_vertices(indices.len(), &self.stage.links)?;
        for indices in indices.chunks(chain::LANES) {
            self.start_wave(bus, indices)?;
            self.core
                .run_wave(&mut StageHost::new(bus, &mut self.stage.program.bindings))?;
            outputs.take_wave(
                self.core,
                &self.stage.links,
                leading_lanes(indices.len()),
                sink,
            )?;
        }
        Ok(outputs)
    }

    /// Runs one wave that chains to the next stage. `indices` are the vertices of `group`.
    pub fn feed(
        &mut self,
        bus: &mut Bus<'_>,
        indices: &[u32],
        group: Group,
        chain: Chain,
        handover: &mut Handover,
    ) -> Result<Carried, Fault> {
        group.load(self.start_wave(bus, indices)?, chain);
        let mut host = StageHost::new(bus, &mut self.stage.program.bindings);
        self.core.run_wave_with(handover, &mut host)?;
        Carried::from_wave(self.core, group, chain)
    }

    fn start_wave(&mut self, bus: &mut Bus<'_>, indices: &[u32]) -> Result<&mut Wave, Fault> {
        let Self {
            stage,
            vertices,
            instance,
            ..
        } = self;
        bus.announce_wave(|lane| {
            Some(Invocation::Vertex {
                instance: *instance,
                index: *indices.get(lane)?,
            })
        });
        let wave = self.core.new_wave(leading_lanes(indices.len()), 0);
        let ids = Vec::from_iter(
            indices
                .iter()
                .map(|index| index.wrapping_add(vertices.base_vertex)),
        );
        for attribute in &stage.attributes {
            let shared = attribute
                .divisor
                .map(|divisor| instance.checked_div(divisor).unwrap_or(0));
            let element =
                |&id: &u32| shared.map_or(id, |step| vertices.base_instance.wrapping_add(step));
            let fetched: Vec<Texel> = ids
                .iter()
                .map(|id| fetch(attribute, bus.memory, element(id)))
                .collect::<Result<_, _>>()?;
            for k in (0..4).filter(|k| attribute.mask >> k & 1 == 1) {
                let component: Vec<u32> =
                    fetched.iter().map(|texel| texel[usize::from(k)]).collect();
                wave.set(
                    Component::full(attribute.register.saturating_add(k)),
                    &component,
                );
            }
        }
        if let Some(register) = stage.vertex_id {
            wave.set(Component::full(register), &ids);
        }
        if let Some(register) = stage.instance_id {
            let id = stage.first_instance_id.wrapping_add(*instance);
            wave.set(Component::full(register), &vec![id; ids.len()]);
        }
        if let Some(register) = stage.view_id {
            wave.set(Component::full(register), &vec![stage.view; ids.len()]);
        }
        Ok(wave)
    }
}

fn fetch(attribute: &Attribute, memory: &Memory, element: u32) -> Result<Texel, Fault> {
    let format = attribute.format;
    let offset = u64::from(element) * u64::from(attribute.stride) + u64::from(attribute.offset);
    let texel = if offset + format.size() as u64 <= attribute.buffer.size {
        format.decode(memory.read(attribute.buffer.address.wrapping_add(offset), format.size())?)
    } else {
        format.unpack(0)
    };
    Ok(if attribute.as_float {
        format.to_floats(texel).map(f32::to_bits)
    } else {
        texel
    })
}
