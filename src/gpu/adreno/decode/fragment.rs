//! A fragment shader's inputs and outputs, the tests that follow it, and its targets.

use super::format::{depth_format, format};
use super::{location, pick, rectangle, register_id, require_uncompressed, sample_layout};
use crate::gpu::adreno::state::{
    ColorOutput, ColorTarget, DepthStencil, FragmentInputs, FragmentOutputs, FragmentStage,
    Interpolation, Program, SpriteCoordinate, Varying,
};
use crate::gpu::adreno::stream::{Bits, Registers, reg};
use crate::gpu::blend::{Blend, Combine, Equation, Factor, Operand, Operation};
use crate::gpu::depth::{AlphaTest, DepthStencilTest, StencilOp, StencilTest};
use crate::ir3::exec::Component;
use crate::machine::Compare;
use crate::machine::format::{Format, Numeric};
use crate::machine::surface::Surface;
use crate::machine::texture::Level;
use crate::{Fault, Stage};

const TARGETS: u32 = 8;
/// The locations that a fragment shader can read.
const VARYINGS: u32 = 128;
/// Pitches count in this many bytes.
const PITCH_UNIT: u32 = 64;

pub(super) fn stage(registers: &Registers, program: Program) -> Result<FragmentStage, Fault> {
    let control = registers.get(reg::stage(Stage::Fragment).control);
    let alpha = registers.get(reg::RB_ALPHA_TEST_CNTL);
    let needs_whole_quads = control.bit(23);
    let needs_derivatives = control.bit(26);
    let outputs = outputs(registers);
    let written = (0..TARGETS).filter(|&index| {
        outputs
            .colors
            .get(index as usize)
            .is_some_and(Option::is_some)
    });
    let targets = written.take(if outputs.dual_source { 1 } else { usize::MAX });
    Ok(FragmentStage {
        helpers: needs_whole_quads || needs_derivatives || !program.launch.prefetches.is_empty(),
        program,
        inputs: inputs(registers),
        varyings: (0..VARYINGS)
            .map(|index| varying(registers, index))
            .collect(),
        alpha_test: alpha.bit(8).then(|| AlphaTest {
            compare: Compare::from_bits(alpha >> 9),
            reference: alpha as u8,
        }),
        depth_stencil: depth_stencil(registers)?,
        targets: targets
            .filter_map(|index| color_target(registers, index).transpose())
            .collect::<Result<_, _>>()?,
        outputs,
    })
}

/// The system values that the GPU supplies: those that have a register, and are enabled.
pub(super) fn inputs(registers: &Registers) -> FragmentInputs {
    let others = registers.get(reg::RB_PS_INPUT_CNTL);
    // The rasteriser computes what the one register enables, and the other has it passed on.
    let both = registers.get(reg::GRAS_CL_INTERP_CNTL) & registers.get(reg::RB_INTERP_CNTL);
    let writes_pixel_weights = !registers.get(reg::SP_PS_INITIAL_TEX_LOAD_CNTL).bit(3);
    let enabled = [
        [others.bit(2), others.bit(3), others.bit(0), others.bit(6)],
        [
            both.bit(0) && writes_pixel_weights,
            both.bit(3),
            both.bit(1),
            both.bit(4),
        ],
        [
            both.bit(2),
            both.bit(5),
            both.bits(6..=7) != 0,
            both.bits(8..=9) != 0,
        ],
    ];
    inputs_among(registers, enabled)
}

/// The system values that have a register, whether or not they are enabled.
pub(super) fn named_inputs(registers: &Registers) -> FragmentInputs {
    inputs_among(registers, [[true; 4]; 3])
}

/// `chosen` has an entry for each byte of `SP_REG_PROG_ID`.
fn inputs_among(registers: &Registers, chosen: [[bool; 4]; 3]) -> FragmentInputs {
    let bytes = registers
        .array::<3>(reg::SP_REG_PROG_ID)
        .map(u32::to_le_bytes);
    let id = |word: usize, byte: usize| {
        register_id(bytes[word][byte].into()).filter(|_| chosen[word][byte])
    };
    let ids = [0, 1, 2].map(|word| [0, 1, 2, 3].map(|byte| id(word, byte)));
    let [
        [face, sample_id, sample_mask, inverse_w],
        [pixel, linear_pixel, centroid, linear_centroid],
        [sample, linear_sample, coord_xy, coord_zw],
    ] = ids;
    FragmentInputs {
        weights: Vec::from_iter(pixel),
        linear_weights: Vec::from_iter(linear_pixel),
        centroid_weights: [centroid, linear_centroid],
        sample_weights: [sample, linear_sample],
        coord_xy,
        coord_zw,
        inverse_w,
        face,
        sample_id,
        sample_mask,
    }
}

fn varying(registers: &Registers, index: u32) -> Varying {
    let mode =
        |first: reg::Register| (registers.get(first + index / 16) >> (index % 16 * 2)) as usize % 4;
    let interpolations = [
        Interpolation::Smooth,
        Interpolation::Flat,
        Interpolation::Zero,
        Interpolation::One,
    ];
    let sprites = [
        None,
        Some(SpriteCoordinate::S),
        Some(SpriteCoordinate::T),
        Some(SpriteCoordinate::OneMinusT),
    ];
    let linkage = registers.get(reg::VPC_PS_CNTL);
    let is_here = |field| location(field).is_some_and(|at| u32::from(at) == index);
    let interpolation = if is_here(linkage.bits(8..=15)) {
        Interpolation::PrimitiveId
    } else if is_here(linkage.bits(24..=31)) {
        Interpolation::View(0)
    } else {
        interpolations[mode(reg::VPC_VARYING_INTERP_MODE)]
    };
    Varying {
        interpolation,
        sprite: sprites[mode(reg::VPC_VARYING_REPLACE_MODE)],
    }
}

pub(super) fn outputs(registers: &Registers) -> FragmentOutputs {
    let control = registers.get(reg::SP_PS_OUTPUT_CNTL);
    let has_aliases =
        registers.generation() >= 7 && registers.get(reg::SP_PS_OUTPUT_CONST_CNTL).bit(0);
    let aliases = if has_aliases {
        registers.get(reg::SP_PS_OUTPUT_CONST_MASK)
    } else {
        0
    };
    let color = |index: u32| {
        let [used, aliased] = [registers.get(reg::SP_PS_OUTPUT_MASK), aliases]
            .map(|masks| (masks >> (4 * index)) as u8 & 0xf);
        let output = registers.get(reg::SP_PS_OUTPUT + index);
        let number = register_id(output.bits(0..=7));
        let register = Component {
            number: number.unwrap_or_default(),
            half: output.bit(8),
        };
        let mask = if number.is_some() { used & !aliased } else { 0 };
        Some(ColorOutput {
            register,
            mask,
            aliased: used & aliased,
        })
        .filter(|color| color.mask | color.aliased != 0)
    };
    let dual_source = control.bit(0);
    let count = registers
        .get(reg::SP_PS_MRT_CNTL)
        .bits(0..=3)
        .clamp(if dual_source { 2 } else { 0 }, TARGETS);
    let taken = registers.get(reg::RB_PS_OUTPUT_CNTL);
    let scalar =
        |(low, enable)| register_id(control.bits(low..=low + 7)).filter(|_| taken.bit(enable));
    let [depth, sample_mask, stencil_reference] = [(8, 1), (16, 2), (24, 3)].map(scalar);
    FragmentOutputs {
        colors: (0..count).map(color).collect(),
        dual_source,
        depth,
        sample_mask,
        stencil_reference,
    }
}

/// A buffer whose pitch, layer pitch and address follow its `info` register. Its size is the
/// window's.
fn layers(registers: &Registers, info: reg::Register, format: Format) -> Level {
    let window = rectangle(registers, reg::GRAS_SC_WINDOW_SCISSOR);
    let [pitch, layer_pitch] = registers.array(info + 1);
    let surface = Surface {
        address: registers.address(info + 3),
        width: window.x.end,
        height: window.y.end,
        pitch: pitch.bits(0..=15) * PITCH_UNIT,
        layout: sample_layout(registers.get(reg::GRAS_SC_RAS_MSAA_CNTL).bits(0..=1)),
        format,
    };
    let layers = registers.get(reg::GRAS_CL_ARRAY_SIZE).bits(0..=10) + 1;
    Level {
        surface,
        layers,
        layer_pitch: u64::from(layer_pitch) * u64::from(PITCH_UNIT),
    }
}

/// A colour target; `None` if nothing of it can change.
fn color_target(registers: &Registers, index: u32) -> Result<Option<ColorTarget>, Fault> {
    let first = reg::RB_MRT + 8 * index;
    let [control, equations, info] = registers.array(first);
    let write_mask = control.bits(7..=10) as u8;
    if write_mask == 0 {
        return Ok(None);
    }
    let is_compressed = match registers.generation() {
        6 => registers.get(reg::RB_RENDER_CNTL).bit(16 + index),
        _ => info.bit(11),
    };
    require_uncompressed(is_compressed, "render target")?;
    let format = format(
        info.bits(0..=7),
        info.bits(13..=14),
        registers.get(reg::RB_SRGB_CNTL).bit(index),
    )?;
    let combine = if control.bit(2) {
        let applies = !matches!(format.numeric(), Numeric::Float | Numeric::Srgb);
        if applies {
            Combine::Logic(control.bits(3..=6) as u8)
        } else {
            Combine::Replace
        }
    } else if control.bit(0) {
        let constant = registers.floats(reg::RB_BLEND_CONSTANT);
        Combine::Blend(Blend {
            color: equation(equations)?,
            alpha: equation(equations >> 16)?,
            constant,
        })
    } else {
        Combine::Replace
    };
    Ok(Some(ColorTarget {
        index: index as usize,
        layers: layers(registers, first + 2, format),
        combine,
        write_mask,
    }))
}

fn equation(word: u32) -> Result<Equation, Fault> {
    use Operation::*;
    Ok(Equation {
        operation: pick(
            &[Add, Subtract, ReverseSubtract, Min, Max],
            word.bits(5..=7),
            "blend operation",
        )?,
        source: factor(word.bits(0..=4))?,
        destination: factor(word.bits(8..=12))?,
    })
}

/// Factors come in pairs, of which the odd one is one minus the even one.
fn factor(number: u32) -> Result<Factor, Fault> {
    let operand = match number & !1 {
        0 => Operand::Zero,
        4 => Operand::Source,
        6 => Operand::SourceAlpha,
        8 => Operand::Destination,
        10 => Operand::DestinationAlpha,
        12 => Operand::Constant,
        14 => Operand::ConstantAlpha,
        16 if number == 16 => Operand::SourceAlphaSaturate,
        20 => Operand::SecondSource,
        22 => Operand::SecondSourceAlpha,
        _ => return Err(Fault::unsupported(format!("blend factor {number}"))),
    };
    Ok(if number.bit(0) {
        Factor::OneMinus(operand)
    } else {
        Factor::Of(operand)
    })
}

fn depth_stencil(registers: &Registers) -> Result<Option<DepthStencil>, Fault> {
    const EARLY_Z: u32 = 0;
    let depth_control = registers.get(reg::RB_DEPTH_CNTL);
    let stencil_control = registers.get(reg::RB_STENCIL_CNTL);
    let depth_format = depth_format(registers.get(reg::RB_DEPTH_BUFFER_INFO).bits(0..=2))?;
    let separate_stencil = registers.get(reg::RB_STENCIL_BUFFER_INFO).bit(0);
    let tests_depth = depth_control.bit(0) && depth_format.is_some();
    let has_stencil =
        separate_stencil || depth_format.is_some_and(|format| format.widths()[1] != 0);
    let tests_stencil = stencil_control.bit(0) && has_stencil;
    let tests_bounds = depth_control.bit(7) && depth_format.is_some();
    if !(tests_depth || tests_stencil || tests_bounds) {
        return Ok(None);
    }
    let is_compressed = match registers.generation() {
        6 => registers.get(reg::RB_RENDER_CNTL).bit(14),
        _ => registers.get(reg::RB_DEPTH_BUFFER_INFO).bit(7),
    };
    require_uncompressed(is_compressed, "depth buffer")?;
    let test = |back: bool| DepthStencilTest {
        compare: if tests_depth {
            Compare::from_bits(depth_control >> 2)
        } else {
            Compare::Always
        },
        write_depth: tests_depth && depth_control.bit(1),
        stencil: tests_stencil.then(|| stencil_test(registers, back)),
    };
    let stencil_format = Format::new([8, 0, 0, 0], Numeric::Uint);
    Ok(Some(DepthStencil {
        depth: depth_format.map(|format| layers(registers, reg::RB_DEPTH_BUFFER_INFO, format)),
        stencil: separate_stencil
            .then(|| layers(registers, reg::RB_STENCIL_BUFFER_INFO, stencil_format)),
        front: test(false),
        back: test(stencil_control.bit(1)),
        bounds: tests_bounds.then(|| registers.floats(reg::RB_DEPTH_BOUND)),
        early: registers.get(reg::RB_DEPTH_PLANE_CNTL).bits(0..=1) == EARLY_Z,
    }))
}

fn stencil_test(registers: &Registers, back: bool) -> StencilTest {
    use StencilOp::*;
    let operations = [
        Keep,
        Zero,
        Replace,
        IncrementClamp,
        DecrementClamp,
        Invert,
        IncrementWrap,
        DecrementWrap,
    ];
    let control = registers.get(reg::RB_STENCIL_CNTL) >> if back { 20 } else { 8 };
    let [on_fail, on_pass, on_depth_fail] =
        [3, 6, 9].map(|low| operations[control.bits(low..=low + 2) as usize]);
    let [reference, compare_mask, write_mask] = [
        reg::RB_STENCIL_REF_CNTL,
        reg::RB_STENCIL_MASK,
        reg::RB_STENCIL_WRITE_MASK,
    ]
    .map(|register| registers.get(register).to_le_bytes()[usize::from(back)]);
    StencilTest {
        compare: Compare::from_bits(control),
        reference,
        compare_mask,
        write_mask,
        on_fail,
        on_depth_fail,
        on_pass,
    }
}
