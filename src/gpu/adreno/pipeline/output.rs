//! What happens to a wave's fragments around its shader: tests, blending and the write to memory.

use std::array;
use std::ops::Range;

use half::f16;

use super::fragment::{Face, fill_lanes};
use crate::Fault;
use crate::gpu::Memory;
use crate::gpu::adreno::state::{ColorTarget, DepthStencil, FragmentOutputs, FragmentStage};
use crate::gpu::blend::{ColorWriter, Combine};
use crate::gpu::format::{Format, Numeric, saturate};
use crate::gpu::raster::Quad;
use crate::gpu::surface::Surface;
use crate::gpu::texture::Level;
use crate::ir3::exec::{Component, Core, LaneMask, Lanes, MAX_LANES, lanes_of};

const ALPHA: u8 = 0b1000;

/// The fragments of one wave.
pub struct Fragments<'a> {
    pub face: &'a Face<'a>,
    /// At least one, in row order.
    pub quads: &'a [Quad],
    /// The lanes that have passed every test so far.
    pub live: LaneMask,
}

impl Fragments<'_> {
    /// Takes the shader's results through the remaining tests, and into the targets.
    pub fn finish(&mut self, core: &mut Core, stage: &FragmentStage, memory: &mut Memory) -> Result<(), Fault> {
        self.live &= core.survivors();
        if let Some(masks) = self.scalar_output(core, stage.outputs.sample_mask) {
            self.retain(|lane| masks[lane] & 1 == 1);
        }
        if let Some(test) = stage.alpha_test {
            let [.., alpha] = self.color_output(core, &stage.outputs, 0, Format::RGBA8, ALPHA)?;
            self.retain(|lane| {
                test.compare.holds((saturate(f32::from_bits(alpha[lane])) * 255.0 + 0.5) as u8, test.reference)
            });
        }
        if let Some(tests) = stage.depth_stencil.filter(|tests| !tests.early) {
            let depths = self.scalar_output(core, stage.outputs.depth);
            let references = self.scalar_output(core, stage.outputs.stencil_reference);
            self.test_depth_and_stencil(memory, &tests, depths, references)?;
        }
        stage.targets.iter().try_for_each(|target| self.write_color(core, &stage.outputs, target, memory))
    }

    fn retain(&mut self, mut keeps: impl FnMut(usize) -> bool) {
        self.live = lanes_of(self.live).filter(|&lane| keeps(lane)).fold(0, |mask, lane| mask | 1 << lane);
    }

    fn surface(&self, layers: &Level) -> Surface {
        let offset = u64::from(self.face.layer) * layers.layer_pitch;
        Surface { address: layers.surface.address.wrapping_add(offset), ..layers.surface }
    }

    fn read_register(&self, core: &mut Core, register: Component, values: &mut Lanes) {
        let poison = core.output(register, values) & self.live;
        if poison != 0 {
            core.report_poison(register, poison);
        }
    }

    fn scalar_output(&self, core: &mut Core, register: Option<u8>) -> Option<Lanes> {
        let mut values = [0; MAX_LANES];
        self.read_register(core, Component::full(register?), &mut values);
        Some(values)
    }

    /// The `wanted` components of a colour, widened as `format` needs them. The others are zero.
    fn color_output(
        &self,
        core: &mut Core,
        outputs: &FragmentOutputs,
        index: usize,
        format: Format,
        wanted: u8,
    ) -> Result<[Lanes; 4], Fault> {
        let mut color = [[0; MAX_LANES]; 4];
        let Some(Some(output)) = outputs.colors.get(index) else { return Ok(color) };
        for (values, k) in
            color.iter_mut().zip(0..).filter(|(_, k)| (wanted & (output.mask | output.aliased)) >> k & 1 == 1)
        {
            let half = if output.aliased >> k & 1 == 1 {
                let unset =
                    || Fault::unsupported(format!("an aliased colour {index} with no alias.rt for component {k}"));
                let (bits, half) = core.aliased_output(index, k.into()).ok_or_else(unset)?;
                values.fill(bits);
                half
            } else {
                let register = Component { number: output.register.number.saturating_add(k), ..output.register };
                self.read_register(core, register, values);
                register.half
            };
            if half {
                *values = values.map(|bits| widen(bits as u16, format));
            }
        }
        Ok(color)
    }

    fn write_color(
        &self,
        core: &mut Core,
        outputs: &FragmentOutputs,
        target: &ColorTarget,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        let surface = self.surface(&target.layers);
        let (format, blends) = (surface.format, matches!(target.combine, Combine::Blend(_)));
        let wanted = target.write_mask & format.component_mask() | if blends { ALPHA } else { 0 };
        let color = self.color_output(core, outputs, target.index, format, wanted)?;
        let second = match outputs.dual_source && blends {
            true => Some(self.color_output(core, outputs, 1, format, wanted)?),
            false => None,
        };
        let writer = ColorWriter::new(format, target.combine, target.write_mask);
        let mut rows = surface.rows_mut(memory, self.rows(&surface))?;
        let mut live = self.live;
        for (quad, first) in self.quads.iter().zip((0..MAX_LANES).step_by(4)) {
            for corner in (0..4).filter(|corner| live as u8 >> corner & 1 == 1) {
                let ([x, y], lane) = (quad.pixel(corner), first + corner);
                let texel = |color: &[Lanes; 4]| array::from_fn(|k| color[k][lane]);
                writer.write(texel(&color), second.as_ref().map_or([0; 4], texel), rows.pixel(x, y));
            }
            live >>= 4;
        }
        Ok(())
    }

    fn rows(&self, surface: &Surface) -> Range<u32> {
        let [first, last] = [self.quads.first(), self.quads.last()].map(|quad| quad.map_or(0, |quad| quad.y));
        first..(last + 2).min(surface.height)
    }

    /// Drops the fragments that fail, and updates the buffers. A shader may give depths and references.
    pub fn test_depth_and_stencil(
        &mut self,
        memory: &mut Memory,
        state: &DepthStencil,
        depths: Option<Lanes>,
        references: Option<Lanes>,
    ) -> Result<(), Fault> {
        let face = self.face;
        let depths = depths.unwrap_or_else(|| fill_lanes(self.quads, |at| [face.primitive.depth(at).to_bits()])[0]);
        let [depth_buffer, stencil_buffer] = [state.depth, state.stencil].map(|layers| Some(self.surface(&layers?)));
        let mut test = if face.front { state.front } else { state.back };
        for lane in lanes_of(self.live) {
            let at = self.quads[lane / 4].pixel(lane % 4);
            let mut pixel = DepthStencilPixel::read(memory, depth_buffer.as_ref(), stencil_buffer.as_ref(), at)?;
            if let (Some(stencil), Some(references)) = (&mut test.stencil, &references) {
                stencil.reference = references[lane] as u8;
            }
            let depth = f32::from_bits(depths[lane]);
            let depth = pixel.rounded(face.view.depth_clamp.map_or(depth, |[least, most]| depth.max(least).min(most)));
            let bounds = state.bounds.map(|bounds| bounds.map(|bound| pixel.rounded(bound)));
            let in_bounds = bounds.is_none_or(|[least, most]| (least..=most).contains(&pixel.depth));
            if !(in_bounds && test.apply(depth, &mut pixel.depth, &mut pixel.stencil)) {
                self.live &= !(1 << lane);
            }
            pixel.write(memory)?;
        }
        Ok(())
    }
}

fn widen(half: u16, format: Format) -> u32 {
    match format.numeric() {
        Numeric::Uint => half.into(),
        Numeric::Sint => half as i16 as u32,
        _ => f16::from_bits(half).to_f32().to_bits(),
    }
}

/// The depth and stencil of one pixel, from one buffer or from two.
struct DepthStencilPixel {
    /// The stored integer or float, both of which an `f32` holds exactly.
    depth: f32,
    stencil: u8,
    /// The address and the width in bits.
    depth_place: Option<(u64, u8)>,
    stencil_address: Option<u64>,
}

impl DepthStencilPixel {
    const FLOAT_WIDTH: u8 = 32;

    fn read(
        memory: &Memory,
        depth: Option<&Surface>,
        stencil: Option<&Surface>,
        [x, y]: [u32; 2],
    ) -> Result<Self, Fault> {
        let depth_place = depth.map(|surface| (surface.address_of(x, y), surface.format.widths()[0]));
        let packed_stencil = depth
            .filter(|surface| surface.format.widths()[1] != 0)
            .map(|surface| surface.address_of(x, y).wrapping_add(3));
        let stencil_address = stencil.map(|surface| surface.address_of(x, y)).or(packed_stencil);
        let mut pixel = Self { depth: 0.0, stencil: 0, depth_place, stencil_address };
        if let Some((address, width)) = depth_place {
            let bytes = memory.read(address, usize::from(width / 8))?;
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
            pixel.depth = if width == Self::FLOAT_WIDTH { f32::from_bits(bits) } else { bits as f32 };
        }
        if let Some(address) = stencil_address {
            pixel.stencil = memory.read(address, 1)?[0];
        }
        Ok(pixel)
    }

    /// A depth as the buffer would hold it.
    fn rounded(&self, depth: f32) -> f32 {
        match self.depth_place {
            Some((_, width)) if width < Self::FLOAT_WIDTH => {
                (f64::from(saturate(depth)) * f64::from((1u32 << width) - 1) + 0.5) as u32 as f32
            }
            _ => depth,
        }
    }

    fn write(&self, memory: &mut Memory) -> Result<(), Fault> {
        if let Some((address, width)) = self.depth_place {
            let bits = if width == Self::FLOAT_WIDTH { self.depth.to_bits() } else { self.depth as u32 };
            let size = usize::from(width / 8);
            memory.write(address, size)?.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        if let Some(address) = self.stencil_address {
            memory.write(address, 1)?[0] = self.stencil;
        }
        Ok(())
    }
}
