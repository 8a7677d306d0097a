//! The fragment stage: packing quads into waves, and taking each wave through its tests and its
//! shader.
//!
//! A wave holds quads of one primitive, in row order. A GPU packs several small primitives into
//! a wave and walks in tiles, which changes only how full and how divergent its waves are.

use std::array;

use super::outputs::Outputs;
use super::varyings::Varyings;
use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::{Counts, FragmentStage, MAX_SAMPLES, Multisample, View};
use crate::gpu::meter::STEP_CYCLES;
use crate::gpu::raster::{Primitive, Quad, Quads, Shape};
use crate::ir3::exec::Core;
use crate::ir3::semantics::lanes::{LaneMask, has_lane, lanes_of, leading_lanes, whole_quads};
use crate::machine::observer::Invocation;

/// A primitive on its way to the fragment shader.
pub struct Face<'a> {
    pub primitive: Primitive,
    /// Its vertices, as indices into `outputs`.
    pub shape: Shape,
    pub outputs: &'a Outputs,
    /// Whether its two vertices are opposite corners.
    pub is_rectangle: bool,
    pub provoking: usize,
    pub id: u32,
    pub front: bool,
    pub view: &'a View,
    pub layer: u32,
    pub multisample: &'a Multisample,
}

/// The fragments of one wave.
#[derive(Clone, Copy)]
pub struct Fragments<'a> {
    pub face: &'a Face<'a>,
    /// At least one, in row order.
    pub quads: &'a [Quad],
    /// For each sample, the lanes in which the primitive covers it.
    pub covered: [LaneMask; MAX_SAMPLES],
    /// For each sample, the lanes in which it has passed every test so far.
    pub passing: [LaneMask; MAX_SAMPLES],
    /// The sample that the wave is for, if each has a wave of its own.
    pub sample: Option<usize>,
}

/// Draws a primitive.
pub fn shade(
    core: &mut Core,
    stage: &mut FragmentStage,
    bus: &mut Bus<'_>,
    face: &Face<'_>,
) -> Result<Counts, Fault> {
    let area = face.primitive.area(&face.view.scissor);
    bus.meter
        .spend(STEP_CYCLES * area.y.len().div_ceil(2) as u64)?;
    let quads_in_wave = stage.program.launch.wave_size.lanes() / 4;
    let mut quads = Vec::with_capacity(quads_in_wave);
    let mut counts = Counts::default();
    let positions = face.multisample.positions.iter();
    let mut remaining =
        Vec::from_iter(positions.map(|&at| face.primitive.quads_sampled_at(&area, at)));
    loop {
        quads.clear();
        let covered = next_wave(&mut remaining, &mut quads, quads_in_wave);
        if quads.is_empty() {
            return Ok(counts);
        }
        counts += shade_wave(core, stage, bus, face, &quads, covered)?;
    }
}

/// Adds the next quads in which any sample is covered, up to `length`. Returns the lanes in which
/// each sample is.
fn next_wave(
    samples: &mut [Quads],
    quads: &mut Vec<Quad>,
    length: usize,
) -> [LaneMask; MAX_SAMPLES] {
    let mut covered = [0; MAX_SAMPLES];
    while quads.len() < length {
        let mut next = [None; MAX_SAMPLES];
        for (next, sample) in next.iter_mut().zip(&mut *samples) {
            *next = sample.peek();
        }
        let Some(&first) = next.iter().flatten().min_by_key(|quad| (quad.y, quad.x)) else {
            break;
        };
        let is_here = |quad: &Quad| (quad.x, quad.y) == (first.x, first.y);
        let mut whole = length - quads.len();
        for (next, sample) in next.iter().zip(&*samples) {
            whole = whole.min(next.filter(is_here).map_or(0, |_| sample.whole_ahead()));
        }
        let shift = 4 * quads.len();
        for (index, sample) in samples.iter_mut().enumerate() {
            if whole > 0 {
                covered[index] |= leading_lanes(4 * whole) << shift;
                sample.pass_over(whole);
            } else if let Some(quad) = next[index].filter(is_here) {
                covered[index] |= LaneMask::from(quad.coverage) << shift;
                sample.pass_over(1);
            }
        }
        quads.extend(first.repeated_rightwards(whole.max(1)));
    }
    covered
}

/// Shades the quads of a wave once, or once for each sample.
fn shade_wave(
    core: &mut Core,
    stage: &mut FragmentStage,
    bus: &mut Bus<'_>,
    face: &Face<'_>,
    quads: &[Quad],
    covered: [LaneMask; MAX_SAMPLES],
) -> Result<Counts, Fault> {
    let multisample = face.multisample;
    let waves = if multisample.shades_each {
        multisample.positions.len()
    } else {
        1
    };
    let mut counts = Counts::default();
    for index in 0..waves {
        let sample = multisample.shades_each.then_some(index);
        let is_drawn = |other: usize| {
            multisample.mask >> other & 1 == 1 && sample.is_none_or(|own| own == other)
        };
        let passing = array::from_fn(|other| if is_drawn(other) { covered[other] } else { 0 });
        let fragments = Fragments {
            face,
            quads,
            covered,
            passing,
            sample,
        };
        counts += fragments.shade(core, stage, bus)?;
    }
    Ok(counts)
}

impl Fragments<'_> {
    /// The lanes of which some sample has passed every test so far.
    pub fn live(&self) -> LaneMask {
        self.passing.iter().fold(0, |live, lanes| live | lanes)
    }

    /// Drops each sample for which `keeps(lane, sample)` is false.
    pub fn retain(&mut self, keeps: impl Fn(usize, usize) -> bool) {
        for (sample, lanes) in self.passing.iter_mut().enumerate() {
            *lanes = lanes_of(*lanes)
                .filter(|&lane| keeps(lane, sample))
                .fold(0, |mask, lane| mask | 1 << lane);
        }
    }

    fn passing_samples(&self) -> u64 {
        self.passing
            .iter()
            .map(|lanes| u64::from(lanes.count_ones()))
            .sum()
    }

    fn shade(
        mut self,
        core: &mut Core,
        stage: &mut FragmentStage,
        bus: &mut Bus<'_>,
    ) -> Result<Counts, Fault> {
        bus.meter.spend(STEP_CYCLES)?;
        let mut passed_early = None;
        if let Some(tests) = stage.depth_stencil.filter(|tests| tests.early) {
            self.test_depth_and_stencil(bus.memory, &tests, None, None)?;
            // Samples are counted where they are tested, even if the shader then kills them.
            passed_early = Some(self.passing_samples());
        }
        let live = self.live();
        if live == 0 {
            return Ok(Counts::default());
        }
        let active = if stage.helpers {
            whole_quads(live)
        } else {
            live
        };
        self.load_inputs(core.new_wave(active, active & !live), &stage.inputs);
        bus.announce_wave(|lane| {
            has_lane(active, lane).then(|| Invocation::Fragment {
                pixel: self.quads[lane / 4].pixel(lane % 4),
                is_helper: !has_lane(live, lane),
            })
        });
        let varyings = Varyings {
            fragments: &self,
            modes: &stage.varyings,
        };
        core.run_wave(
            &mut StageHost::new(bus, &mut stage.program.bindings).with_varyings(&varyings),
        )?;
        self.finish(core, stage, bus.memory)?;
        let samples_passed = passed_early.unwrap_or_else(|| self.passing_samples());
        Ok(Counts {
            samples_passed,
            fragments: live.count_ones().into(),
            ..Counts::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::Rng;
    use shadersim_seeds::for_each_seed;

    use super::*;
    use crate::gpu::raster::{Rect, Vertex};

    #[test]
    fn waves_have_the_quads_that_each_sample_has_alone() {
        let window = Rect { x: 1..60, y: 3..21 };
        let positions = [
            [0.375, 0.125],
            [0.875, 0.375],
            [0.125, 0.625],
            [0.625, 0.875],
        ];
        for_each_seed(200, |rng| {
            let corners = [(); 3].map(|()| {
                let [x, y] = [(); 2].map(|()| rng.random_range(-40..280) as f32 / 4.0);
                Vertex::from_window([x, y, 0.5, 1.0])
            });
            let Some(primitive) = Primitive::triangle(corners.each_ref()) else {
                return;
            };
            let positions = &positions[..1 << rng.random_range(0..3)];
            let of_sample = |&at| primitive.quads_sampled_at(&window, at);
            let mut plain = BTreeMap::<_, [u8; MAX_SAMPLES]>::new();
            for (sample, quads) in positions.iter().map(of_sample).enumerate() {
                for quad in quads {
                    plain.entry((quad.y, quad.x)).or_default()[sample] = quad.coverage;
                }
            }
            let mut samples = Vec::from_iter(positions.iter().map(of_sample));
            let mut fast = Vec::new();
            for _ in 0..=plain.len() / 32 {
                let mut quads = Vec::new();
                let covered = next_wave(&mut samples, &mut quads, 32);
                for (index, quad) in quads.iter().enumerate() {
                    fast.push((
                        (quad.y, quad.x),
                        covered.map(|lanes| (lanes >> (4 * index)) as u8 & 0xf),
                    ));
                }
            }
            assert_eq!(fast, Vec::from_iter(plain));
        });
    }
}
