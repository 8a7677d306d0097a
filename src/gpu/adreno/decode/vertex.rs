//! Vertex fetch, linkage, transform feedback and the rasteriser's state.

use super::format::format;
use super::program::is_enabled;
use super::{location, rectangle, register_id};
use crate::gpu::adreno::state::{
    Attribute, Capture, Link, Multisample, PolygonMode, PolygonOffset, Program, Raster, STREAMS,
    StreamBuffer, VertexStage, Vertices, View,
};
use crate::gpu::adreno::stream::{Bits, Registers, reg};
use crate::gpu::depth::OFFSET_UNIT;
use crate::gpu::raster::{Provoking, Viewport};
use crate::machine::Buffer;
use crate::{Fault, Stage};

pub(super) const VIEWS: u32 = 16;
const STREAM_BUFFERS: u32 = 4;
/// The words of the transform feedback map that serve each stream.
const STREAM_MAP_SIZE: usize = 64;

pub(super) fn stage(
    registers: &Registers,
    program: Program,
    vertices: &Vertices,
) -> Result<VertexStage, Fault> {
    let ids = registers.get(reg::VFD_CNTL_1);
    let adds_base = registers.get(reg::VFD_MODE_CNTL);
    let vertex_id = register_id(ids.bits(0..=7));
    if vertex_id.is_some() && vertices.base_vertex != 0 && !adds_base.bit(0) {
        return Err(Fault::unsupported(
            "a vertex id that leaves out the base vertex",
        ));
    }
    let count = registers.get(reg::VFD_CNTL_0).bits(8..=13);
    Ok(VertexStage {
        program,
        attributes: (0..count)
            .filter_map(|index| attribute(registers, index).transpose())
            .collect::<Result<_, _>>()?,
        vertex_id,
        instance_id: register_id(ids.bits(8..=15)),
        first_instance_id: if adds_base.bit(1) {
            vertices.base_instance
        } else {
            0
        },
        view_id: super::multiview::view_register(registers),
        view: 0,
        links: links(registers, Stage::Vertex),
    })
}

/// An attribute; `None` if the shader does not read it.
fn attribute(registers: &Registers, index: u32) -> Result<Option<Attribute>, Fault> {
    let destination = registers.get(reg::VFD_DEST_CNTL + index);
    let (Some(register), mask @ 1..) = (
        register_id(destination.bits(4..=11)),
        destination.bits(0..=3) as u8,
    ) else {
        return Ok(None);
    };
    let [fetch, step_rate] = registers.array(reg::VFD_FETCH_INSTR + 2 * index);
    let buffer = reg::VFD_VERTEX_BUFFER + 4 * fetch.bits(0..=4);
    let [size, stride] = registers.array(buffer + 2);
    Ok(Some(Attribute {
        buffer: Buffer {
            address: registers.address(buffer),
            size: size.into(),
        },
        offset: fetch.bits(5..=16),
        stride: stride.bits(0..=11),
        divisor: fetch.bit(17).then_some(step_rate),
        format: format(fetch.bits(20..=27), fetch.bits(28..=29), false)?,
        as_float: fetch.bit(31),
        register,
        mask,
    }))
}

/// The last stage before the rasteriser.
pub(super) fn last_stage(registers: &Registers) -> Stage {
    let mut optional = [Stage::Geometry, Stage::TessEval].into_iter();
    optional
        .find(|&stage| is_enabled(registers, stage))
        .unwrap_or(Stage::Vertex)
}

/// The outputs of a stage, if it is the last before the rasteriser.
pub(super) fn links(registers: &Registers, stage: Stage) -> Vec<Link> {
    let stage = if stage == Stage::Binning {
        Stage::Vertex
    } else {
        stage
    };
    if stage != last_stage(registers) {
        return Vec::new();
    }
    let control = reg::outputs(stage).control;
    let outputs = control + 1;
    let destinations = control + 17;
    let mut links = Vec::new();
    for index in 0..registers.get(control).bits(0..=5) {
        let output = registers.get(outputs + index / 2) >> (index % 2 * 16);
        let first_location =
            registers.get(destinations + index / 4).to_le_bytes()[index as usize % 4];
        let Some(first_register) = register_id(output.bits(0..=7)) else {
            continue;
        };
        let components = (0..4).filter(|&k| output.bit(8 + u32::from(k)));
        links.extend(components.map(|k| Link {
            register: first_register + k,
            location: first_location.saturating_add(k),
        }));
    }
    links
}

pub(super) fn stream_out(registers: &Registers) -> Vec<StreamBuffer> {
    let is_on = |&stream: &usize| {
        registers.get(reg::VPC_SO_CNTL).bit(15 + stream as u32)
            && !registers.get(reg::VPC_SO_OVERRIDE).bit(0)
    };
    (0..STREAMS)
        .filter(is_on)
        .flat_map(|stream| buffers_of(registers, stream))
        .collect()
}

fn buffers_of(registers: &Registers, stream: usize) -> Vec<StreamBuffer> {
    let map = &registers.stream_out_map()[stream * STREAM_MAP_SIZE..][..STREAM_MAP_SIZE];
    let entries = map
        .iter()
        .flat_map(|&pair| [pair.bits(0..=11), pair.bits(12..=23)]);
    let buffers = (0..STREAM_BUFFERS).map(|index| {
        let own = reg::stream_out(index);
        let stored = entries
            .clone()
            .zip(0..)
            .filter(|(entry, _)| entry.bit(11) && entry.bits(0..=1) == index);
        StreamBuffer {
            index,
            stream,
            buffer: Buffer {
                address: registers.address(own.base),
                size: registers.get(own.size).into(),
            },
            offset: registers.get(own.offset),
            stride: 4 * registers.get(own.stride).bits(0..=9),
            captures: stored
                .map(|(entry, location)| Capture {
                    location,
                    offset: 4 * entry.bits(2..=10),
                })
                .collect(),
        }
    });
    buffers
        .filter(|buffer| !buffer.captures.is_empty())
        .collect()
}

pub(super) fn raster(registers: &Registers, lines_are_diagonals: bool) -> Raster {
    let last = reg::outputs(last_stage(registers));
    let [clipper, setup, outputs, selectors, distances, places] = [
        reg::GRAS_CL_CNTL,
        reg::GRAS_SU_CNTL,
        last.layout,
        last.selectors,
        last.distances,
        last.distance_locations,
    ]
    .map(|register| registers.get(register));
    let polygon_mode = match registers.get(reg::VPC_RAST_CNTL).bits(0..=1) {
        1 => PolygonMode::Corners,
        2 => PolygonMode::Edges,
        _ => PolygonMode::Fill,
    };
    let point_size = location(outputs.bits(16..=23));
    let point_sizes = match point_size {
        Some(_) => [0, 16].map(|low| {
            registers
                .get(reg::GRAS_SU_POINT_MINMAX)
                .bits(low..=low + 15)
        }),
        None => [registers.get(reg::GRAS_SU_POINT_SIZE).bits(0..=15); 2],
    };
    let view_index = location(selectors.bits(8..=15));
    let clips = !clipper.bit(0);
    Raster {
        stream: registers.get(reg::VPC_RAST_STREAM_CNTL).bits(0..=1) as usize,
        position: outputs.bits(8..=15) as u8,
        views: (0..if view_index.is_some() { VIEWS } else { 1 })
            .map(|index| view(registers, index))
            .collect(),
        view_index,
        layer_index: location(selectors.bits(0..=7)),
        first_layer: 0,
        last_layer: registers.get(reg::GRAS_CL_ARRAY_SIZE).bits(0..=10),
        near_plane: (clips && !clipper.bit(1)).then_some(if clipper.bit(6) { 0.0 } else { -1.0 }),
        far_plane: clips && !clipper.bit(2),
        clip_distances: distance_locations(places, distances.bits(0..=7)),
        cull_distances: distance_locations(places, distances.bits(8..=15)),
        provoking: if registers.get(reg::PC_CNTL).bit(1) {
            Provoking::Last
        } else {
            Provoking::First
        },
        positive_is_front: setup.bit(2),
        cull_front: setup.bit(0),
        cull_back: setup.bit(1),
        polygon_mode,
        polygon_offset: setup.bit(11).then(|| polygon_offset(registers)),
        lines_are_diagonals,
        in_window_coordinates: clipper.bit(8),
        // The field is half the width, in quarters of a pixel.
        line_width: (setup.bits(3..=10) as f32 / 2.0).max(1.0),
        point_size,
        point_size_range: point_sizes.map(|sixteenths| sixteenths as f32 / 16.0),
        multisample: multisample(registers),
    }
}

fn multisample(registers: &Registers) -> Multisample {
    // Vulkan's standard positions: a byte for each sample, with x and then y in sixteenths.
    const STANDARD: [u32; 3] = [0x88, 0x44cc, 0xeaa2_6e26];
    let exponent =
        (registers.get(reg::GRAS_SC_RAS_MSAA_CNTL).bits(0..=1) as usize).min(STANDARD.len() - 1);
    let [control, programmed] = registers.array(reg::GRAS_SC_MSAA_SAMPLE_POS_CNTL);
    let bytes = if control.bit(1) {
        programmed
    } else {
        STANDARD[exponent]
    }
    .to_le_bytes();
    let position =
        |byte: &u8| [byte % 16, byte / 16].map(|sixteenths| f64::from(sixteenths) / 16.0);
    let positions = bytes[..1 << exponent].iter().map(position).collect();
    let blend = registers.get(reg::RB_BLEND_CNTL);
    if exponent == 0 {
        return Multisample {
            positions,
            ..Multisample::default()
        };
    }
    Multisample {
        positions,
        mask: blend.bits(16..=31),
        shades_each: registers.get(reg::RB_PS_SAMPLEFREQ_CNTL).bit(0),
        alpha_to_coverage: blend.bit(10),
        alpha_to_one: blend.bit(11),
    }
}

pub(super) fn view(registers: &Registers, index: u32) -> View {
    let [x_offset, x_scale, y_offset, y_scale, z_offset, z_scale] =
        registers.floats(reg::GRAS_CL_VIEWPORT + 6 * index);
    let scissor = rectangle(registers, reg::GRAS_SC_WINDOW_SCISSOR)
        .intersect(&rectangle(
            registers,
            reg::GRAS_SC_SCREEN_SCISSOR + 2 * index,
        ))
        .intersect(&rectangle(
            registers,
            reg::GRAS_SC_VIEWPORT_SCISSOR + 2 * index,
        ));
    let clamps_depth = registers.get(reg::RB_DEPTH_CNTL).bit(5);
    View {
        viewport: Viewport {
            scale: [x_scale, y_scale, z_scale],
            offset: [x_offset, y_offset, z_offset],
        },
        scissor,
        depth_clamp: if clamps_depth {
            Some(registers.floats(reg::GRAS_CL_VIEWPORT_ZCLAMP + 2 * index))
        } else {
            // An a6xx keeps even a float depth within this range, and an a8xx if it is asked to.
            let is_kept = registers.generation() == 6 || registers.get(reg::RB_DEPTH_CNTL).bit(8);
            is_kept.then_some([0.0, 1.0])
        },
    }
}

/// Distances 0 to 3 follow one location, and 4 to 7 another.
fn distance_locations(places: u32, mask: u32) -> Vec<u8> {
    let [_, first, second, _] = places.to_le_bytes();
    let chosen = (0..8).filter(|&index| mask.bit(index.into()));
    chosen
        .filter_map(|index: u8| {
            location(if index < 4 { first } else { second }.into())?.checked_add(index % 4)
        })
        .collect()
}

fn polygon_offset(registers: &Registers) -> PolygonOffset {
    const DEPTH_16: u32 = 1;
    let [scale, units, limit] = registers.floats(reg::GRAS_SU_POLY_OFFSET);
    let is_short = registers.get(reg::RB_DEPTH_BUFFER_INFO).bits(0..=2) == DEPTH_16;
    let unit = if is_short {
        1.0 / f32::from(u16::MAX)
    } else {
        OFFSET_UNIT
    };
    PolygonOffset {
        scale,
        constant: units * unit,
        limit,
    }
}
