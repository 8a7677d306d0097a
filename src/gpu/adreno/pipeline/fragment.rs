//! The fragment stage: packing quads into waves, and taking each wave through its tests and its
//! shader.
//!
//! A wave holds quads of one primitive, in row order. A GPU packs several small primitives into
//! a wave and walks in tiles, which changes only how full and how divergent its waves are.

use std::array;
use std::collections::BTreeMap;

use super::outputs::Outputs;
use super::varyings::Varyings;
use super::{Bus, StageHost};
use crate::Fault;
use crate::gpu::adreno::state::{Counts, FragmentStage, MAX_SAMPLES, Multisample, View};
use crate::gpu::meter::STEP_CYCLES;
use crate::gpu::raster::{Primitive, Quad, Rect, Shape};
use crate::ir3::exec::Core;
use crate::ir3::semantics::lanes::{LaneMask, has_lane, lanes_of, whole_quads};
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

/// A quad, with the lanes in which each sample is covered.
type SampledQuad = (Quad, [u8; MAX_SAMPLES]);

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
    if let [position] = face.multisample.positions[..] {
        let mut remaining = face.primitive.quads_sampled_at(&area, position);
        loop {
            quads.clear();
            remaining.fill(&mut quads, quads_in_wave);
            if quads.is_empty() {
                return Ok(counts);
            }
            let covered = [lanes_in(quads.iter().map(|quad| quad.coverage)), 0, 0, 0];
            counts += shade_wave(core, stage, bus, face, &quads, covered)?;
        }
    }
    let rows = (area.y.start & !1..area.y.end).step_by(2);
    let mut remaining = rows.flat_map(|y| {
        sampled_quads(
            face,
            &area.intersect(&Rect {
                y: y..y + 2,
                ..area.clone()
            }),
        )
    });
    loop {
        let samples;
        (quads, samples) = remaining
            .by_ref()
            .take(quads_in_wave)
            .unzip::<_, _, _, Vec<_>>();
        if quads.is_empty() {
            return Ok(counts);
        }
        let covered = array::from_fn(|sample| lanes_in(samples.iter().map(|it| it[sample])));
        counts += shade_wave(core, stage, bus, face, &quads, covered)?;
    }
}

/// The lanes of a wave, from the coverage of each of its quads.
fn lanes_in(coverages: impl DoubleEndedIterator<Item = u8>) -> LaneMask {
    coverages.rfold(0, |lanes, coverage| lanes << 4 | LaneMask::from(coverage))
}

/// The quads of one row in which any sample is covered.
fn sampled_quads(face: &Face<'_>, row: &Rect) -> impl Iterator<Item = SampledQuad> + use<> {
    let mut by_column = BTreeMap::<u32, SampledQuad>::new();
    for (sample, &position) in face.multisample.positions.iter().enumerate() {
        for quad in face.primitive.quads_sampled_at(row, position) {
            by_column
                .entry(quad.x)
                .or_insert((quad, [0; MAX_SAMPLES]))
                .1[sample] = quad.coverage;
        }
    }
    by_column.into_values()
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
