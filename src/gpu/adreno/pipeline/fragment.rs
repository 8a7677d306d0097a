//! The fragment shader: packing quads into waves, and giving each its system values.
//!
//! A wave holds quads of one primitive, in row order. A GPU packs several small primitives into
//! a wave and walks in tiles, which changes only how full and how divergent its waves are.

use std::array;

use super::StageHost;
use super::output::Fragments;
use super::varyings::Varyings;
use super::vertex::Outputs;
use crate::Fault;
use crate::gpu::Memory;
use crate::gpu::adreno::state::{FragmentInputs, FragmentStage, View};
use crate::gpu::raster::{Primitive, Quad, Shape};
use crate::ir3::exec::{Component, Core, LaneMask, Lanes, MAX_LANES, Wave};

/// The lowest lane of every quad.
const QUAD_STARTS: LaneMask = LaneMask::MAX / 0xf;

/// A primitive on its way to the fragment shader.
pub struct Face<'a> {
    pub primitive: Primitive,
    /// Its vertices, as indices into `outputs`.
    pub shape: Shape,
    pub outputs: &'a Outputs,
    pub provoking: usize,
    pub id: u32,
    pub front: bool,
    pub view: &'a View,
    pub layer: u32,
}

/// Draws a primitive. Returns how many fragments passed every test.
pub fn shade(core: &mut Core, stage: &mut FragmentStage, memory: &mut Memory, face: &Face<'_>) -> Result<u64, Fault> {
    let quads_in_wave = stage.program.launch.wave_size.lanes() / 4;
    let mut remaining = face.primitive.quads(&face.view.scissor);
    let mut quads = Vec::with_capacity(quads_in_wave);
    let mut passed = 0;
    loop {
        quads.clear();
        quads.extend(remaining.by_ref().take(quads_in_wave));
        if quads.is_empty() {
            return Ok(passed);
        }
        passed += u64::from(shade_wave(core, stage, memory, face, &quads)?.count_ones());
    }
}

fn shade_wave(
    core: &mut Core,
    stage: &mut FragmentStage,
    memory: &mut Memory,
    face: &Face<'_>,
    quads: &[Quad],
) -> Result<LaneMask, Fault> {
    let covered = quads.iter().rfold(0, |mask, quad| mask << 4 | LaneMask::from(quad.coverage));
    let mut fragments = Fragments { face, quads, live: covered };
    if let Some(tests) = stage.depth_stencil.filter(|tests| tests.early) {
        fragments.test_depth_and_stencil(memory, &tests, None, None)?;
    }
    let live = fragments.live;
    if live == 0 {
        return Ok(0);
    }
    let whole_quads = ((live | live >> 1 | live >> 2 | live >> 3) & QUAD_STARTS) * 0xf;
    let active = if stage.helpers { whole_quads } else { live };
    load_inputs(core.new_wave(active, active & !live), &stage.inputs, &fragments);
    let varyings = Varyings { face, quads, modes: &stage.varyings };
    core.run_wave(&mut StageHost::new(memory, &mut stage.program.bindings).with_varyings(&varyings))?;
    fragments.finish(core, stage, memory)?;
    Ok(fragments.live)
}

/// `N` values for each lane, computed from the centre of its pixel.
#[inline]
pub fn fill_lanes<const N: usize>(quads: &[Quad], values_at: impl Fn([f64; 2]) -> [u32; N]) -> [Lanes; N] {
    let mut lanes = [[0; MAX_LANES]; N];
    for (quad, first) in quads.iter().zip((0..MAX_LANES).step_by(4)) {
        let values: [[u32; N]; 4] = array::from_fn(|lane| values_at(quad.center(lane)));
        for (k, component) in lanes.iter_mut().enumerate() {
            component[first..first + 4].copy_from_slice(&values.map(|lane| lane[k]));
        }
    }
    lanes
}

fn load_inputs(wave: &mut Wave, inputs: &FragmentInputs, &Fragments { face, quads, live }: &Fragments<'_>) {
    let (primitive, lanes) = (&face.primitive, 4 * quads.len());
    let mut load = |registers: &[u8], half: bool, values: &dyn Fn() -> [Lanes; 2], components: usize| {
        if registers.is_empty() {
            return;
        }
        for (values, k) in values().iter().take(components).zip(0..) {
            for register in registers {
                wave.set(Component { number: register.saturating_add(k), half }, &values[..lanes]);
            }
        }
    };
    let (full, half) = (false, true);
    let sixteenths = |center: [f64; 2]| center.map(|coordinate| (coordinate * 16.0) as u32);
    let depth_and_inverse_w = |at| [primitive.depth(at), primitive.inverse_w(at)].map(f32::to_bits);
    load(&inputs.weights, full, &|| fill_lanes(quads, |at| primitive.weights(at).map(f32::to_bits)), 2);
    load(&inputs.linear_weights, full, &|| fill_lanes(quads, |at| primitive.linear_weights(at).map(f32::to_bits)), 2);
    load(inputs.coord_xy.as_slice(), full, &|| fill_lanes(quads, sixteenths), 2);
    load(inputs.coord_zw.as_slice(), full, &|| fill_lanes(quads, depth_and_inverse_w), 2);
    load(inputs.inverse_w.as_slice(), full, &|| fill_lanes(quads, |at| [primitive.inverse_w(at).to_bits(); 2]), 1);
    load(inputs.face.as_slice(), half, &|| [[if face.front { 0 } else { 0xffff }; MAX_LANES]; 2], 1);
    load(inputs.sample_id.as_slice(), half, &|| [[0; MAX_LANES]; 2], 1);
    load(inputs.sample_mask.as_slice(), full, &|| [array::from_fn(|lane| (live >> lane) as u32 & 1); 2], 1);
}
