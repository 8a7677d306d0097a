//! The draw packets: direct, indirect, and counted by transform feedback.

use byteorder::{ByteOrder, LittleEndian};

use crate::Fault;
use crate::gpu::adreno::state::Vertices;
use crate::gpu::adreno::stream::{Bits, Packet, Registers, join, packet, reg};
use crate::gpu::raster::Topology;
use crate::gpu::tessellator::Domain;
use crate::machine::Memory;

/// All vertices of an instance are held in memory at once.
const MOST_VERTICES: u32 = 1 << 24;
const MOST_INDIRECT_DRAWS: u32 = 1 << 20;
const INDEXED_SOURCE: u32 = 0;
const COUNTED_SOURCE: u32 = 2;
/// The primitive type in which two vertices are opposite corners.
const RECTANGLES: u32 = 8;
/// The primitive type of patches is this plus their vertices.
const PATCHES: u32 = 0x1f;

#[derive(Clone, Copy, Debug)]
struct IndexBuffer {
    address: u64,
    /// Indices past this many read as zero.
    limit: u32,
}

/// What a draw's packets say of its patches.
pub(super) struct Patches {
    pub vertices: usize,
    pub domain: Domain,
    /// How many may be in flight.
    pub at_once: usize,
}

/// The parameters of one draw.
#[derive(Clone, Copy, Debug)]
pub struct DrawCall {
    /// The packet's first word, with the primitive type and the size of an index.
    initiator: u32,
    count: u32,
    instances: u32,
    first_index: u32,
    indices: Option<IndexBuffer>,
    base_vertex: u32,
    base_instance: u32,
    subdraw_size: u32,
    /// An indirect draw tells the vertex shader its number and bases, in this vec4 of the
    /// constants.
    pub parameters: Option<(usize, [u32; 3])>,
}

/// The draws that a packet makes. `subdraw_size` is that of the last `CP_SET_SUBDRAW_SIZE`.
pub fn draw_calls(
    packet: &Packet,
    registers: &Registers,
    subdraw_size: u32,
    memory: &Memory,
) -> Result<Vec<DrawCall>, Fault> {
    let [initiator, instances, count] = packet.head()?;
    let call = DrawCall {
        initiator,
        count,
        instances,
        first_index: 0,
        indices: None,
        base_vertex: registers.get(reg::VFD_INDEX_OFFSET),
        base_instance: registers.get(reg::VFD_INSTANCE_START_OFFSET),
        subdraw_size,
        parameters: None,
    };
    match packet.opcode {
        packet::DRAW_INDX_OFFSET if initiator.bits(6..=7) == INDEXED_SOURCE => {
            let [_, _, _, first_index, low, high, limit] = packet.head()?;
            Ok(vec![DrawCall {
                first_index,
                indices: Some(IndexBuffer {
                    address: join(low, high),
                    limit,
                }),
                ..call
            }])
        }
        packet::DRAW_INDX_OFFSET if initiator.bits(6..=7) == COUNTED_SOURCE => Ok(vec![call]),
        packet::DRAW_INDX_OFFSET => {
            Err(packet.unsupported(format_args!("from source {}", initiator.bits(6..=7))))
        }
        packet::DRAW_AUTO => {
            let [_, _, low, high, start, stride] = packet.head()?;
            let stored = memory.read_u32(join(low, high))?.saturating_sub(start);
            // From a7xx on, the counter is in bytes and the stride in words.
            let length = if registers.generation() >= 7 {
                stored / 4
            } else {
                stored
            };
            Ok(vec![DrawCall {
                count: length.checked_div(stride).unwrap_or(0),
                ..call
            }])
        }
        packet::DRAW_INDIRECT_MULTI => indirect_calls(packet, memory, call),
        _ => Err(Fault::unsupported(packet.name())),
    }
}

/// In memory, a6xx counts the offset of a transform feedback buffer in words, and later chips in
/// bytes.
pub fn stream_offset_unit(registers: &Registers) -> u32 {
    if registers.generation() >= 7 { 1 } else { 4 }
}

fn indirect_calls(
    packet: &Packet,
    memory: &Memory,
    template: DrawCall,
) -> Result<Vec<DrawCall>, Fault> {
    let [_, control, most] = packet.head()?;
    let (indices, records, count_address, stride) =
        match (control.bits(0..=3), &packet.words[3..]) {
            (2, &[low, high, stride]) => (None, join(low, high), None, stride),
            (4, &[index_low, index_high, limit, low, high, stride]) => (
                Some(IndexBuffer {
                    address: join(index_low, index_high),
                    limit,
                }),
                join(low, high),
                None,
                stride,
            ),
            (6, &[low, high, count_low, count_high, stride]) => (
                None,
                join(low, high),
                Some(join(count_low, count_high)),
                stride,
            ),
            (
                7,
                &[
                    index_low,
                    index_high,
                    limit,
                    low,
                    high,
                    count_low,
                    count_high,
                    stride,
                ],
            ) => {
                let indices = IndexBuffer {
                    address: join(index_low, index_high),
                    limit,
                };
                (
                    Some(indices),
                    join(low, high),
                    Some(join(count_low, count_high)),
                    stride,
                )
            }
            (form, rest) => {
                return Err(packet
                    .unsupported(format_args!("of form {form} with {} words", rest.len() + 3)));
            }
        };
    let draws = match count_address {
        Some(address) => memory.read_u32(address),
        None => Ok(most),
    }?
    .min(most);
    if draws > MOST_INDIRECT_DRAWS {
        return Err(packet.unsupported(format_args!("with more than {MOST_INDIRECT_DRAWS} draws")));
    }
    let call = |number: u32| {
        // The records are OpenGL's, where only an indexed draw has a first index.
        let address = records.wrapping_add(u64::from(number) * u64::from(stride));
        let record = memory.read_words(address, 4 + usize::from(indices.is_some()))?;
        let base_vertex = record[record.len() - 2];
        let base_instance = record[record.len() - 1];
        let first_index = if indices.is_some() { record[2] } else { 0 };
        let constant = control.bits(8..=21) as usize;
        let parameters =
            (constant != 0).then_some((constant, [number, base_vertex, base_instance]));
        let count = record[0];
        let instances = record[1];
        Ok(DrawCall {
            count,
            instances,
            first_index,
            indices,
            base_vertex,
            base_instance,
            parameters,
            ..template
        })
    };
    (0..draws).map(call).collect()
}

impl DrawCall {
    pub(super) fn vertices(
        &self,
        registers: &Registers,
        memory: &Memory,
    ) -> Result<Vertices, Fault> {
        if self.count > MOST_VERTICES {
            return Err(Fault::unsupported(format!(
                "a draw of more than {MOST_VERTICES} vertices"
            )));
        }
        let counted = Vertices::counted(self.topology()?, self.count);
        let mut vertices = Vertices {
            base_vertex: self.base_vertex,
            instances: self.instances,
            base_instance: self.base_instance,
            ..counted
        };
        if let Some(buffer) = self.indices {
            let size = match self.initiator.bits(10..=11) {
                3 => {
                    return Err(Fault::unsupported(
                        "a draw whose indices have no known size",
                    ));
                }
                log => 1 << log,
            };
            let present =
                self.count
                    .min(buffer.limit.saturating_sub(self.first_index)) as usize;
            let first = buffer
                .address
                .wrapping_add(u64::from(self.first_index) * size as u64);
            let stored = memory.read(first, present * size)?.chunks_exact(size);
            vertices.indices = stored
                .map(|bytes| LittleEndian::read_uint(bytes, size) as u32)
                .collect();
            vertices.indices.resize(self.count as usize, 0);
            vertices.restart_index = registers
                .get(reg::PC_CNTL)
                .bit(0)
                .then(|| registers.get(reg::PC_RESTART_INDEX));
        }
        Ok(vertices)
    }

    pub(super) fn draws_rectangles(&self) -> bool {
        self.initiator.bits(0..=5) == RECTANGLES
    }

    pub(super) fn has_geometry_shader(&self) -> bool {
        self.initiator.bit(16)
    }

    /// `None` for a draw without tessellation.
    pub(super) fn patches(&self) -> Result<Option<Patches>, Fault> {
        let vertices = self.initiator.bits(0..=5).saturating_sub(PATCHES) as usize;
        if self.initiator.bit(17) != (vertices > 0) {
            return Err(Fault::unsupported(
                "patches without tessellation, or the reverse",
            ));
        }
        if vertices == 0 {
            return Ok(None);
        }
        let domain = match self.initiator.bits(12..=13) {
            0 => Domain::Quads,
            1 => Domain::Triangles,
            2 => Domain::Isolines,
            other => return Err(Fault::unsupported(format!("tessellation domain {other}"))),
        };
        let at_once = match self.subdraw_size as usize {
            // The GL driver gives this size if a patch takes no room.
            0 => usize::MAX,
            size => (size / vertices).max(1),
        };
        Ok(Some(Patches {
            vertices,
            domain,
            at_once,
        }))
    }

    fn topology(&self) -> Result<Topology, Fault> {
        Ok(match self.initiator.bits(0..=5) {
            1 | 9 => Topology::Points,
            2 | RECTANGLES => Topology::Lines,
            3 => Topology::LineStrip,
            4 => Topology::Triangles,
            5 => Topology::TriangleFan,
            6 => Topology::TriangleStrip,
            7 => Topology::LineLoop,
            10 => Topology::LinesAdjacency,
            11 => Topology::LineStripAdjacency,
            12 => Topology::TrianglesAdjacency,
            13 => Topology::TriangleStripAdjacency,
            patches if patches > PATCHES => Topology::Points,
            other => return Err(Fault::unsupported(format!("primitive type {other}"))),
        })
    }
}
