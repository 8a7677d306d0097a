//! The geometry job's two command lists: the vertex shader's, and the polygon list builder's
//! (PLBU).
//!
//! A command is a value word and then an opcode word. All vertex commands run before all others,
//! which is what the semaphores between the lists ensure, so those are skipped.

use super::plbu::{Draw, PLBU_END, Plbu};
use super::shading::Shading;
use crate::Fault;
use crate::gpu::meter::Meter;
use crate::machine::Memory;

/// What a geometry job leaves for the next fragment job.
#[derive(Default)]
pub struct Geometry {
    pub draws: Vec<Draw>,
    /// A digest of all the vertex code that it loaded.
    pub vertex_code: u64,
}

pub fn run_geometry_job(
    memory: &mut Memory,
    frame: &[u32],
    cycle_limit: u64,
    runs_shaders: bool,
) -> Result<Geometry, Fault> {
    let &[vertex_start, vertex_end, plbu_start, plbu_end, ..] = frame else {
        return Err(Fault::unsupported(format!(
            "a GP frame of {} words",
            frame.len()
        )));
    };
    let mut shading = Shading::new(runs_shaders);
    let mut meter = Meter::new(cycle_limit);
    for (value, opcode) in commands(memory, vertex_start, vertex_end)? {
        shading.execute(memory, value, opcode, cycle_limit, &mut meter)?;
    }
    let mut plbu = Plbu::new(shading.point_sizes);
    for (value, opcode) in commands(memory, plbu_start, plbu_end)? {
        if opcode == PLBU_END {
            break;
        }
        plbu.execute(memory, value, opcode, &mut meter)?;
    }
    Ok(Geometry {
        draws: plbu.draws,
        vertex_code: shading.code_digest,
    })
}

pub fn commands(memory: &Memory, start: u32, end: u32) -> Result<Vec<(u32, u32)>, Fault> {
    let words = memory.read_words(start.into(), end.saturating_sub(start) as usize / 4)?;
    Ok(words
        .chunks_exact(2)
        .map(|pair| (pair[0], pair[1]))
        .collect())
}

/// Both lists spread a draw's count over their two words.
pub fn draw_count(value: u32, opcode: u32) -> u32 {
    value >> 24 | (opcode & 0xffff) << 8
}
