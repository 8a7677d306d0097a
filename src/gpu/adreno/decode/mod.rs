//! From registers and descriptors to the structs of [`super::state`].
//!
//! Bit positions stand where they are used, beside the name of the field that they fill.

mod blit;
mod chain;
mod descriptor;
mod draw_call;
mod format;
mod fragment;
mod grants;
mod multiview;
mod program;
mod sampler;
mod texture;
mod vertex;

pub use blit::{blit, clear};
pub use descriptor::Tables;
pub use draw_call::{DrawCall, draw_calls, stream_offset_unit};
pub use multiview::{choose_view, views};
pub use program::{Loaded, bound_programs, compute};

use super::state::{Draw, Vertices};
use super::stream::{Bits, Registers, Walker, reg};
use crate::gpu::fields::{self, Use};
use crate::gpu::raster::Rect;
use crate::machine::Memory;
use crate::machine::surface::Layout;
use crate::{Fault, Stage};

/// The draw that a call makes with these registers.
pub fn draw(
    registers: &Registers,
    loaded: &Loaded,
    memory: &Memory,
    call: &DrawCall,
) -> Result<Draw, Fault> {
    refuse_unmodelled_state(registers)?;
    let vertices = call.vertices(registers, memory)?;
    let discards = registers.get(reg::VPC_RAST_STREAM_CNTL).bit(2);
    let program = |stage| program::runnable(registers, loaded, memory, stage);
    Ok(Draw {
        vertex: vertex::stage(registers, program(Stage::Vertex)?, &vertices)?,
        vertices,
        tessellation: chain::tessellation(registers, call, program)?,
        geometry: chain::geometry(registers, call, program)?,
        stream_out: vertex::stream_out(registers),
        raster: vertex::raster(registers, call.draws_rectangles()),
        fragment: if discards {
            None
        } else {
            Some(fragment::stage(registers, program(Stage::Fragment)?)?)
        },
    })
}

/// The same draw as the binning pass would see it, if that has a shader of its own. It never runs.
pub fn binning_draw(
    walker: &Walker,
    loaded: &Loaded,
    memory: &Memory,
    draw: &Draw,
) -> Option<Draw> {
    let registers = &walker.binning_registers;
    if !program::has_binning_shader(walker) {
        return None;
    }
    let program = program::runnable(registers, loaded, memory, Stage::Binning).ok()?;
    Some(Draw {
        vertex: vertex::stage(registers, program, &draw.vertices).ok()?,
        vertices: Vertices::counted(draw.vertices.topology, 0),
        tessellation: None,
        geometry: None,
        stream_out: Vec::new(),
        raster: vertex::raster(registers, false),
        fragment: None,
    })
}

fn refuse_unmodelled_state(registers: &Registers) -> Result<(), Fault> {
    if registers.get(reg::GRAS_SC_RAS_MSAA_CNTL).bits(0..=1) > 2 {
        return Err(Fault::unsupported("rendering with 8 samples"));
    }
    let clipper = registers.get(reg::GRAS_CL_CNTL);
    if clipper.bit(8) != clipper.bit(9) {
        return Err(Fault::unsupported(
            "positions that skip only one of the viewport and the division",
        ));
    }
    if program::is_enabled(registers, Stage::TessEval) {
        refuse_fields(registers, Use::Tessellation)?;
    }
    if program::is_enabled(registers, Stage::Geometry) {
        refuse_fields(registers, Use::Geometry)?;
    }
    refuse_fields(registers, Use::Draw)
}

/// Fails if a register that some work reads has a field set that the emulator does not honour.
fn refuse_fields(registers: &Registers, work: Use) -> Result<(), Fault> {
    for (structure, offsets) in fields::registers(work) {
        structure.check(&[registers.get(reg::moved(offsets))])?;
    }
    Ok(())
}

/// A register number, unless it is that of `r63.x`, which means none.
fn register_id(field: u32) -> Option<u8> {
    const NONE: u8 = 0xfc;
    Some(field as u8).filter(|&number| number < NONE)
}

/// A varying location, unless it is 0xff, which means none.
fn location(field: u32) -> Option<u8> {
    Some(field as u8).filter(|&location| location != u8::MAX)
}

/// The rectangle between two inclusive corners in neighbouring registers.
fn rectangle(registers: &Registers, first: reg::Register) -> Rect {
    let [low, high] = registers.array(first);
    Rect {
        x: low.bits(0..=15)..high.bits(0..=15) + 1,
        y: low.bits(16..=31)..high.bits(16..=31) + 1,
    }
}

/// The layout of a linear surface with 2 to the power of `exponent` samples.
fn sample_layout(exponent: u32) -> Layout {
    if exponent == 0 {
        Layout::Linear
    } else {
        Layout::Multisampled(1 << exponent)
    }
}

fn require_uncompressed(is_compressed: bool, what: &str) -> Result<(), Fault> {
    if is_compressed {
        return Err(Fault::unsupported(format!(
            "a {what} with UBWC (set noubwc in FD_MESA_DEBUG or TU_DEBUG)"
        )));
    }
    Ok(())
}

/// The meaning of an enumerated field.
fn pick<T: Copy>(meanings: &[T], field: u32, name: &str) -> Result<T, Fault> {
    meanings
        .get(field as usize)
        .copied()
        .ok_or_else(|| Fault::unsupported(format!("{name} {field}")))
}
