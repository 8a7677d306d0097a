//! What the last stage before the rasteriser writes, and where its primitives go: to transform
//! feedback and to the fragment stage.

use super::{Bus, fragment, setup};
use crate::Fault;
use crate::gpu::adreno::state::{Counts, FragmentStage, LOCATIONS, Link, Raster, StreamBuffer};
use crate::gpu::meter::STEP_CYCLES;
use crate::gpu::raster::Shape;
use crate::ir3::exec::{Component, Core};
use crate::ir3::semantics::lanes::{LaneMask, MAX_LANES, has_lane, lanes_of};
use crate::machine::{Memory, poison};

/// The outputs of a run of vertices are all held at once.
const MOST_OUTPUTS: usize = 1 << 26;

/// What the last stage wrote for a run of vertices.
pub struct Outputs {
    /// For each location, a value for each vertex; empty if the location has no link.
    columns: Vec<Vec<Option<u32>>>,
    vertices: usize,
}

impl Outputs {
    /// No outputs yet. Fails if those of so many vertices would be too many.
    pub fn for_vertices(count: usize, links: &[Link]) -> Result<Self, Fault> {
        if count * links.len() > MOST_OUTPUTS {
            return Err(Fault::unsupported(format!(
                "a draw whose vertices have more than {MOST_OUTPUTS} outputs in all"
            )));
        }
        Ok(Self {
            columns: vec![Vec::new(); LOCATIONS],
            vertices: 0,
        })
    }

    /// Adds a vertex for each of these lanes of the last wave. Poison is reported in the locations
    /// that fixed-function hardware consumes. A fragment shader follows the rest.
    pub fn take_wave(
        &mut self,
        core: &mut Core,
        links: &[Link],
        lanes: LaneMask,
        sink: &Sink<'_>,
    ) -> Result<(), Fault> {
        if core.has_chained() {
            return Err(Fault::unsupported(
                "`chsh` in the last shader before the rasteriser",
            ));
        }
        let mut values = [0; MAX_LANES];
        for link in links {
            let poison = core.output(Component::full(link.register), &mut values) & lanes;
            if poison != 0 && sink.consumes(link.location) {
                core.report_poison(Component::full(link.register), poison);
            }
            // Of two links to one location, the later wins.
            let column = &mut self.columns[usize::from(link.location)];
            column.truncate(self.vertices);
            column.extend(
                lanes_of(lanes).map(|lane| (!has_lane(poison, lane)).then_some(values[lane])),
            );
        }
        self.vertices += lanes.count_ones() as usize;
        Ok(())
    }

    /// The bits of an output; `None` if they are poison.
    pub fn get(&self, vertex: usize, location: usize) -> Option<u32> {
        *self.columns.get(location)?.get(vertex)?
    }

    /// An output that fixed-function hardware reads as a float. Poison reads as zero.
    pub fn float(&self, vertex: usize, location: u8) -> f32 {
        f32::from_bits(self.get(vertex, location.into()).unwrap_or(0))
    }
}

/// Takes the finished primitives of a draw.
pub struct Sink<'a> {
    pub stream_out: &'a mut [StreamBuffer],
    pub raster: &'a Raster,
    pub fragment: Option<(&'a mut Core, &'a mut FragmentStage)>,
    pub counts: Counts,
}

impl Sink<'_> {
    fn consumes(&self, location: u8) -> bool {
        let mut captures = self.stream_out.iter().flat_map(|to| &to.captures);
        captures.any(|capture| capture.location == location)
            || self.fragment.is_some() && self.raster.reads(location)
    }

    /// Stores and draws one primitive of a stream. `id` is for the fragment shader.
    pub fn take(
        &mut self,
        bus: &mut Bus<'_>,
        outputs: &Outputs,
        shape: Shape,
        stream: usize,
        id: u32,
    ) -> Result<(), Fault> {
        bus.meter.spend(STEP_CYCLES)?;
        self.counts.primitives_generated[stream] += 1;
        if self.has_room(stream, shape) {
            self.store(bus.memory, outputs, shape, stream)?;
            self.counts.primitives_written[stream] += 1;
        }
        if stream != self.raster.stream {
            return Ok(());
        }
        self.counts.primitives_to_clip += 1;
        if let Some((core, stage)) = &mut self.fragment {
            for face in setup::set_up(self.raster, outputs, shape, id) {
                self.counts.primitives_drawn += 1;
                self.counts += fragment::shade(core, stage, bus, &face)?;
            }
        }
        Ok(())
    }

    /// Whether a stream has buffers, and each can take all the vertices of a primitive.
    fn has_room(&self, stream: usize, shape: Shape) -> bool {
        let vertices = shape.vertices().len() as u64;
        let mut buffers = self
            .stream_out
            .iter()
            .filter(|to| to.stream == stream)
            .peekable();
        buffers.peek().is_some()
            && buffers
                .all(|to| u64::from(to.offset) + vertices * u64::from(to.stride) <= to.buffer.size)
    }

    fn store(
        &mut self,
        memory: &mut Memory,
        outputs: &Outputs,
        shape: Shape,
        stream: usize,
    ) -> Result<(), Fault> {
        for to in self.stream_out.iter_mut().filter(|to| to.stream == stream) {
            for &vertex in shape.vertices() {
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
        Ok(())
    }
}
