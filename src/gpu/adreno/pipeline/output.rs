//! What happens to a wave's fragments after its shader: the remaining tests, blending and the write
//! to memory.

use std::array;
use std::ops::Range;

use super::fragment::Fragments;
use crate::Fault;
use crate::gpu::adreno::state::{ColorTarget, FragmentOutputs, FragmentStage};
use crate::gpu::blend::{ColorWriter, Combine};
use crate::ir3::exec::{Component, Core};
use crate::ir3::semantics::float::{self, Halves};
use crate::ir3::semantics::lanes::{Lanes, MAX_LANES, lanes_of, update};
use crate::machine::Memory;
use crate::machine::format::{Format, Numeric, saturate};
use crate::machine::simd::with_simd;
use crate::machine::surface::Surface;

const ALPHA: u8 = 0b1000;

impl Fragments<'_> {
    /// Takes the shader's results through the remaining tests, and into the targets.
    pub fn finish(
        &mut self,
        core: &mut Core,
        stage: &FragmentStage,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        self.passing = self.passing.map(|lanes| lanes & core.survivors());
        if let Some(masks) = self.scalar_output(core, stage.outputs.sample_mask) {
            self.retain(|lane, sample| masks[lane] >> sample & 1 == 1);
        }
        let multisample = self.face.multisample;
        if multisample.alpha_to_coverage || stage.alpha_test.is_some() {
            let mut color = [[0; MAX_LANES]; 4];
            self.color_output(core, &stage.outputs, 0, Format::RGBA8, ALPHA, &mut color)?;
            let [.., alphas] = &color;
            let in_steps = |lane: usize, steps: usize| {
                (saturate(f32::from_bits(alphas[lane])) * steps as f32 + 0.5) as u8
            };
            self.retain(|lane, sample| {
                (!multisample.alpha_to_coverage
                    || sample < in_steps(lane, multisample.positions.len()).into())
                    && stage
                        .alpha_test
                        .is_none_or(|test| test.passes(f32::from_bits(alphas[lane])))
            });
        }
        if let Some(tests) = stage.depth_stencil.filter(|tests| !tests.early) {
            let depths = self.scalar_output(core, stage.outputs.depth);
            let references = self.scalar_output(core, stage.outputs.stencil_reference);
            self.test_depth_and_stencil(memory, &tests, depths, references)?;
        }
        for target in &stage.targets {
            self.write_color(core, &stage.outputs, target, memory)?;
        }
        Ok(())
    }

    /// Returns whether a live lane holds poison.
    fn read_register(&self, core: &mut Core, register: Component, values: &mut Lanes) -> bool {
        let poison = core.output(register, values) & self.live();
        if poison != 0 {
            core.report_poison(register, poison);
        }
        poison != 0
    }

    fn scalar_output(&self, core: &mut Core, register: Option<u8>) -> Option<Lanes> {
        let mut values = [0; MAX_LANES];
        self.read_register(core, Component::full(register?), &mut values);
        Some(values)
    }

    /// Fills in the `wanted` components of a colour, widened as `format` needs them.
    fn color_output(
        &self,
        core: &mut Core,
        outputs: &FragmentOutputs,
        index: usize,
        format: Format,
        wanted: u8,
        color: &mut [Lanes; 4],
    ) -> Result<(), Fault> {
        let Some(Some(output)) = outputs.colors.get(index) else {
            return Ok(());
        };
        for (values, k) in color
            .iter_mut()
            .zip(0..)
            .filter(|(_, k)| (wanted & (output.mask | output.aliased)) >> k & 1 == 1)
        {
            let half = if output.aliased >> k & 1 == 1 {
                let unset = || {
                    Fault::unsupported(format!(
                        "an aliased colour {index} with no alias.rt for component {k}"
                    ))
                };
                let (bits, half) = core.aliased_output(index, k.into()).ok_or_else(unset)?;
                values.fill(bits);
                half
            } else {
                let register = Component {
                    number: output.register.number.saturating_add(k),
                    ..output.register
                };
                if self.read_register(core, register, values) {
                    core.note_poisoned_channel(index, k);
                }
                register.half
            };
            if half {
                widen(values, format.numeric());
            }
        }
        Ok(())
    }

    fn write_color(
        &self,
        core: &mut Core,
        outputs: &FragmentOutputs,
        target: &ColorTarget,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        let mut surface = target.layers.layer(self.face.layer);
        if self.face.is_rectangle {
            // The window of a driver's copy is as large as can be, whatever the target's size.
            let pixels = lanes_of(self.live()).map(|lane| self.quads[lane / 4].pixel(lane % 4));
            let [right, bottom] = pixels.fold([0; 2], |[right, bottom], [x, y]| {
                [right.max(x), bottom.max(y)]
            });
            surface.width = right + 1;
            surface.height = bottom + 1;
        }
        let format = surface.format;
        let blends = matches!(target.combine, Combine::Blend(_));
        let wanted = target.write_mask & format.component_mask() | if blends { ALPHA } else { 0 };
        let mut color = [[0; MAX_LANES]; 4];
        self.color_output(core, outputs, target.index, format, wanted, &mut color)?;
        if self.face.multisample.alpha_to_one && !format.is_integer() {
            color[3].fill(format.one());
        }
        let mut second = None;
        if outputs.dual_source && blends {
            let color = second.insert(Box::new([[0; MAX_LANES]; 4]));
            self.color_output(core, outputs, 1, format, wanted, color)?;
        }
        let writer = ColorWriter::new(format, target.combine, target.write_mask);
        for (sample, lanes) in (0..surface.samples()).zip(self.passing) {
            let mut rows = surface
                .sample(sample)
                .rows_mut(memory, self.rows(&surface))?;
            let second = |lane: usize| {
                second
                    .as_ref()
                    .map_or([0; 4], |color| array::from_fn(|k| color[k][lane]))
            };
            writer.write_quads(&color, second, self.quads, lanes, &mut rows);
        }
        Ok(())
    }

    fn rows(&self, surface: &Surface) -> Range<u32> {
        let [first, last] =
            [self.quads.first(), self.quads.last()].map(|quad| quad.map_or(0, |quad| quad.y));
        first..(last + 2).min(surface.height)
    }
}

with_simd! {
    fn widen(halves: &mut Lanes, numeric: Numeric) {
        const QUIET: u32 = 1 << 22;
        let as_ieee = Halves { keep_denormals: true, ..Halves::default() };
        match numeric {
            Numeric::Uint => update(halves, |bits| bits & 0xffff),
            Numeric::Sint => update(halves, |bits| bits as i16 as u32),
            _ => update(halves, |bits| {
                let wide = float::widen(bits, as_ieee);
                if f32::from_bits(wide).is_nan() { wide | QUIET } else { wide }
            }),
        }
    }
}

#[test]
fn widening_agrees_with_its_plain_twin() {
    for bits in 0..=u16::MAX {
        let mut lanes = [bits.into(); MAX_LANES];
        widen(&mut lanes, Numeric::Float);
        assert_eq!(lanes[0], half::f16::from_bits(bits).to_f32().to_bits());
    }
}
