//! Tessellation and the geometry shader.

use super::program::is_enabled;
use super::vertex::links;
use super::{DrawCall, register_id};
use crate::gpu::adreno::state::{Chain, Geometry, Program, Tessellation};
use crate::gpu::adreno::stream::{Bits, Registers, reg};
use crate::gpu::raster::Topology;
use crate::gpu::tessellator::{Spacing, Tessellator};
use crate::{Fault, Stage};

/// The values of a field that says what tessellation or a geometry shader makes.
const POINTS: u32 = 0;
const LINES: u32 = 1;
const CLOCKWISE_TRIANGLES: u32 = 2;

/// The four register numbers in a word.
fn register_ids(registers: &Registers, word: reg::Register) -> [Option<u8>; 4] {
    registers
        .get(word)
        .to_le_bytes()
        .map(|byte| register_id(byte.into()))
}

fn to_control(registers: &Registers) -> Chain {
    let [patch, header, ..] = register_ids(registers, reg::VFD_CNTL_2);
    let [_, _, primitive_id, _] = register_ids(registers, reg::VFD_CNTL_1);
    Chain {
        header,
        patch,
        primitive_id,
    }
}

fn to_geometry(registers: &Registers) -> Chain {
    let primitive_id = if is_enabled(registers, Stage::TessEval) {
        register_ids(registers, reg::VFD_CNTL_3)[0]
    } else {
        register_ids(registers, reg::VFD_CNTL_1)[2]
    };
    Chain {
        header: register_ids(registers, reg::VFD_CNTL_5)[0],
        patch: None,
        primitive_id,
    }
}

/// What a stage passes on in registers, if it chains to another.
pub(super) fn after(registers: &Registers, stage: Stage) -> Option<Chain> {
    match stage {
        Stage::Vertex | Stage::Binning if is_enabled(registers, Stage::TessEval) => {
            Some(to_control(registers))
        }
        Stage::Vertex | Stage::Binning | Stage::TessEval
            if is_enabled(registers, Stage::Geometry) =>
        {
            Some(to_geometry(registers))
        }
        _ => None,
    }
}

/// The register that holds the flags of a geometry shader's vertex.
pub(super) fn flags_register(registers: &Registers) -> u8 {
    registers
        .get(reg::outputs(Stage::Geometry).control)
        .bits(6..=13) as u8
}

pub(super) fn tessellation(
    registers: &Registers,
    call: &DrawCall,
    program: impl Fn(Stage) -> Result<Program, Fault>,
) -> Result<Option<Tessellation>, Fault> {
    let enabled = [Stage::TessControl, Stage::TessEval].map(|stage| is_enabled(registers, stage));
    let patches = match (call.patches()?, enabled) {
        (None, [false, false]) => return Ok(None),
        (Some(patches), [true, true]) => patches,
        _ => {
            return Err(Fault::unsupported(
                "a draw whose packet and shaders disagree on tessellation",
            ));
        }
    };
    let output_vertices = match registers.get(reg::PC_HS_PARAM_0) {
        count @ 1..=32 => count as usize,
        count => {
            return Err(Fault::unsupported(format!(
                "an output patch of {count} vertices"
            )));
        }
    };
    let mode = registers.get(reg::PC_DS_PARAM);
    let spacing = match mode.bits(0..=1) {
        0 => Spacing::Equal,
        2 => Spacing::FractionalOdd,
        3 => Spacing::FractionalEven,
        other => return Err(Fault::unsupported(format!("tessellation spacing {other}"))),
    };
    let [primitive_id, patch, u, v] = register_ids(registers, reg::VFD_CNTL_3);
    Ok(Some(Tessellation {
        control: program(Stage::TessControl)?,
        chain: to_control(registers),
        input_vertices: patches.vertices,
        output_vertices,
        most_patches: patches.at_once,
        factors: registers.address(reg::PC_TESS_BASE),
        tessellator: Tessellator {
            domain: patches.domain,
            spacing,
            makes_points: mode.bits(2..=3) == POINTS,
            is_clockwise: mode.bits(2..=3) == CLOCKWISE_TRIANGLES,
        },
        evaluation: program(Stage::TessEval)?,
        inputs: [u, v, patch, primitive_id],
        links: links(registers, Stage::TessEval),
    }))
}

pub(super) fn geometry(
    registers: &Registers,
    call: &DrawCall,
    program: impl Fn(Stage) -> Result<Program, Fault>,
) -> Result<Option<Geometry>, Fault> {
    match [
        call.has_geometry_shader(),
        is_enabled(registers, Stage::Geometry),
    ] {
        [false, false] => return Ok(None),
        [true, true] => {}
        _ => {
            return Err(Fault::unsupported(
                "a draw whose packet and shaders disagree on a geometry shader",
            ));
        }
    }
    let parameters = registers.get(reg::PC_GS_PARAM_0);
    Ok(Some(Geometry {
        program: program(Stage::Geometry)?,
        chain: to_geometry(registers),
        vertices: parameters.bits(0..=7) as usize + 1,
        invocations: parameters.bits(10..=14) as usize + 1,
        topology: match parameters.bits(16..=17) {
            POINTS => Topology::Points,
            LINES => Topology::LineStrip,
            _ => Topology::TriangleStrip,
        },
        flags: flags_register(registers),
        links: links(registers, Stage::Geometry),
    }))
}
