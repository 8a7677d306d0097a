//! Vertex fetch, the vertex shader, and transform feedback.

use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::{Attribute, LOCATIONS, StreamBuffer, VertexStage, Vertices};
use crate::ir3::exec::{Component, Core, WaveSize};
use crate::ir3::semantics::lanes::{LaneMask, MAX_LANES};
use crate::machine::format::Texel;
use crate::machine::observer::Invocation;
use crate::machine::{Memory, poison};

/// The outputs of a run of vertices are all held at once.
const MOST_OUTPUTS: usize = 1 << 26;

/// What a vertex shader wrote for a run of vertices.
pub struct Outputs {
    /// For each location, a value for each vertex; empty if the location has no link.
    columns: Vec<Vec<Option<u32>>>,
}

impl Outputs {
    /// The bits of an output; `None` if they are poison.
    pub fn get(&self, vertex: usize, location: usize) -> Option<u32> {
        *self.columns.get(location)?.get(vertex)?
    }

    /// An output that fixed-function hardware reads as a float. Poison reads as zero.
    pub fn float(&self, vertex: usize, location: u8) -> f32 {
        f32::from_bits(self.get(vertex, location.into()).unwrap_or(0))
    }
}

/// One instance of a run of vertices.
pub struct Run<'a> {
    pub vertices: &'a Vertices,
    pub indices: &'a [u32],
    pub instance: u32,
}

/// Runs the vertex shader once for each index; a repeated index is shaded again. Poison is reported
/// in the locations for which `is_consumed` holds. A fragment shader follows the rest.
pub fn shade(
    core: &mut Core,
    stage: &mut VertexStage,
    bus: &mut Bus<'_>,
    run: &Run<'_>,
    is_consumed: impl Fn(u8) -> bool,
) -> Result<Outputs, Fault> {
    if run.indices.len() * stage.links.len() > MOST_OUTPUTS {
        return Err(Fault::unsupported(format!(
            "a draw whose vertices have more than {MOST_OUTPUTS} outputs in all"
        )));
    }
    let mut outputs = Outputs {
        columns: vec![Vec::new(); LOCATIONS],
    };
    let mut values = [0; MAX_LANES];
    for (wave_number, indices) in run.indices.chunks(WaveSize::Single.lanes()).enumerate() {
        let active = LaneMask::MAX >> (MAX_LANES - indices.len());
        load_inputs(core, stage, bus.memory, &Run { indices, ..*run }, active)?;
        bus.announce_wave(|lane| {
            Some(Invocation::Vertex {
                instance: run.instance,
                index: *indices.get(lane)?,
            })
        });
        core.run_wave(&mut StageHost::new(bus, &mut stage.program.bindings))?;
        for link in &stage.links {
            let poison = core.output(Component::full(link.register), &mut values) & active;
            if poison != 0 && is_consumed(link.location) {
                core.report_poison(Component::full(link.register), poison);
            }
            // Of two links to one location, the later wins.
            let column = &mut outputs.columns[usize::from(link.location)];
            column.truncate(wave_number * WaveSize::Single.lanes());
            column.extend(
                (0..indices.len()).map(|lane| (poison >> lane & 1 == 0).then_some(values[lane])),
            );
        }
    }
    Ok(outputs)
}

fn load_inputs(
    core: &mut Core,
    stage: &VertexStage,
    memory: &Memory,
    run: &Run<'_>,
    active: LaneMask,
) -> Result<(), Fault> {
    let wave = core.new_wave(active, 0);
    let ids: Vec<u32> = run
        .indices
        .iter()
        .map(|index| index.wrapping_add(run.vertices.base_vertex))
        .collect();
    for attribute in &stage.attributes {
        let shared = attribute
            .divisor
            .map(|divisor| run.instance.checked_div(divisor).unwrap_or(0));
        let element =
            |&id: &u32| shared.map_or(id, |step| run.vertices.base_instance.wrapping_add(step));
        let fetched: Vec<Texel> = ids
            .iter()
            .map(|id| fetch(attribute, memory, element(id)))
            .collect::<Result<_, _>>()?;
        for k in (0..4).filter(|k| attribute.mask >> k & 1 == 1) {
            let component: Vec<u32> = fetched.iter().map(|texel| texel[usize::from(k)]).collect();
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
        wave.set(
            Component::full(register),
            &vec![stage.first_instance_id.wrapping_add(run.instance); ids.len()],
        );
    }
    Ok(())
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

/// Stores the vertices of a primitive, if every buffer has room for all of them. Tells whether it
/// did.
pub fn stream_out(
    buffers: &mut [StreamBuffer],
    memory: &mut Memory,
    outputs: &Outputs,
    vertices: &[usize],
) -> Result<bool, Fault> {
    let has_room = |to: &StreamBuffer| {
        u64::from(to.offset) + vertices.len() as u64 * u64::from(to.stride) <= to.buffer.size
    };
    if buffers.is_empty() || !buffers.iter().all(has_room) {
        return Ok(false);
    }
    for to in buffers {
        for &vertex in vertices {
            let record = to.buffer.address.wrapping_add(to.offset.into());
            for capture in &to.captures {
                let value = outputs
                    .get(vertex, capture.location.into())
                    .unwrap_or(poison::BITS);
                memory.write_u32(record.wrapping_add(capture.offset.into()), value)?;
            }
            to.offset = to.offset.saturating_add(to.stride);
        }
    }
    Ok(true)
}
