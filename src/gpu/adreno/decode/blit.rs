//! The state of the 2D engine, which clears and copies, and of the event that clears.

use half::f16;

use super::format::{format, unswapped};
use super::{rectangle, refuse_fields, require_uncompressed, sample_layout};
use crate::Fault;
use crate::gpu::adreno::pipeline::{Blit, BlitSource, Stretch};
use crate::gpu::adreno::stream::{Bits, Registers, reg};
use crate::gpu::fields::Use;
use crate::machine::format::{Format, Numeric, Texel};
use crate::machine::surface::{Layout, Surface};
use crate::machine::texture::Filter;

/// The blit that `CP_BLIT` makes with these registers.
pub fn blit(registers: &Registers) -> Result<Blit, Fault> {
    let control = registers.get(reg::RB_A2D_BLT_CNTL);
    let info = registers.get(reg::RB_A2D_DEST_BUFFER_INFO);
    refuse_fields(registers, Use::Blit)?;
    let is_fill = control.bit(7);
    let area = rectangle(registers, reg::GRAS_A2D_DEST);
    // A fill's colour is already on the sRGB curve.
    let format = surface_format(info, info.bit(13) && !is_fill)?;
    if info.bits(14..=15) != 0 {
        return Err(Fault::unsupported("a blit to a multisampled surface"));
    }
    let destination = Surface {
        address: registers.address(reg::RB_A2D_DEST_BUFFER_BASE),
        width: area.x.end,
        height: area.y.end,
        pitch: registers.get(reg::RB_A2D_DEST_BUFFER_PITCH).bits(0..=15) * 64,
        layout: Layout::Linear,
        format,
    };
    let source = if is_fill {
        BlitSource::Bits(format.pack(fill_color(registers, control.bits(24..=26), format)))
    } else {
        BlitSource::Surface(stretch(registers, control.bits(0..=2))?)
    };
    let scissor = if control.bit(16) {
        rectangle(registers, reg::GRAS_A2D_SCISSOR)
    } else {
        area.clone()
    };
    // Nothing is known of this register but the two values that clear half of a 24/8 buffer.
    let write_mask = match registers.get(reg::RB_A2D_PIXEL_CNTL) {
        0 => 0b1111,
        0x0800_0041 => 0b0111,
        0x0008_4001 => 0b1000,
        other => {
            return Err(Fault::unsupported(format!(
                "a blit with RB_A2D_PIXEL_CNTL = {other:#x}"
            )));
        }
    };
    Ok(Blit {
        destination,
        area,
        scissor,
        write_mask,
        source,
    })
}

/// The fill that the resolve event makes with these registers, if it only clears system memory.
pub fn clear(registers: &Registers) -> Result<Blit, Fault> {
    const CLEAR: u32 = 2;
    let operation = registers.get(reg::RB_RESOLVE_OPERATION);
    let is_in_gmem = registers.generation() == 6 || registers.get(reg::RB_CLEAR_TARGET).bit(0);
    if is_in_gmem || operation.bits(0..=1) != CLEAR {
        return Err(Fault::unsupported(
            "a resolve of GMEM (set sysmem in FD_MESA_DEBUG or TU_DEBUG)",
        ));
    }
    refuse_fields(registers, Use::Clear)?;
    let info = registers.get(reg::RB_RESOLVE_SYSTEM_BUFFER_INFO);
    require_uncompressed(info.bit(2), "cleared surface")?;
    let stored = format(info.bits(7..=14), info.bits(5..=6), false)?;
    // The colour comes packed, with red lowest.
    let words = registers.array::<4>(reg::RB_RESOLVE_CLEAR_COLOR);
    let packed = words
        .into_iter()
        .rfold(0, |high, word| high << 32 | u128::from(word));
    let given = unswapped(info.bits(7..=14))?;
    let bits = if given == stored {
        packed
    } else {
        stored.pack(given.unpack(packed))
    };

    // The samples of a pixel lie side by side.
    let mut area = rectangle(registers, reg::RB_RESOLVE_CNTL_1);
    let sample_exponent = info.bits(3..=4);
    area.x = area.x.start << sample_exponent..area.x.end << sample_exponent;
    Ok(Blit {
        destination: Surface {
            address: registers.address(reg::RB_RESOLVE_SYSTEM_BUFFER_BASE),
            width: area.x.end,
            height: area.y.end,
            pitch: registers
                .get(reg::RB_RESOLVE_SYSTEM_BUFFER_PITCH)
                .bits(0..=15)
                * 64,
            layout: Layout::Linear,
            format: stored,
        },
        scissor: area.clone(),
        area,
        write_mask: operation.bits(4..=7) as u8,
        source: BlitSource::Bits(bits),
    })
}

fn surface_format(info: u32, srgb: bool) -> Result<Format, Fault> {
    require_uncompressed(info.bit(12), "surface in a blit")?;
    format(info.bits(0..=7), info.bits(10..=11), srgb)
}

fn fill_color(registers: &Registers, internal_format: u32, format: Format) -> Texel {
    const FLOAT16: u32 = 3;
    const FLOAT32: u32 = 4;
    registers
        .array(reg::RB_A2D_CLEAR_COLOR)
        .map(|word| match (internal_format, format.numeric()) {
            (FLOAT32, _) | (_, Numeric::Uint | Numeric::Sint) => word,
            (FLOAT16, _) => f16::from_bits(word as u16).to_f32().to_bits(),
            (_, Numeric::Snorm) => (f32::from(word as i8) / 127.0).to_bits(),
            _ => (f32::from(word as u8) / 255.0).to_bits(),
        })
}

fn stretch(registers: &Registers, rotation: u32) -> Result<Stretch, Fault> {
    let [info, size, pitch] = [
        reg::TPL1_A2D_SRC_TEXTURE_INFO,
        reg::TPL1_A2D_SRC_TEXTURE_SIZE,
        reg::TPL1_A2D_SRC_TEXTURE_PITCH,
    ]
    .map(|register| registers.get(register));
    let format = surface_format(info, info.bit(13))?;
    let (pitch, first_texel) = match registers.generation() {
        6 => (pitch.bits(9..=23) * 64, 0),
        _ => (
            pitch.bits(3..=23),
            registers.get(reg::TPL1_A2D_BLT_CNTL).bits(16..=21),
        ),
    };
    let base = registers.address(reg::TPL1_A2D_SRC_TEXTURE_BASE);
    let surface = Surface {
        address: base.wrapping_add(u64::from(first_texel) * format.size() as u64),
        width: size.bits(0..=14),
        height: size.bits(15..=29),
        pitch,
        layout: sample_layout(info.bits(14..=15)),
        format,
    };
    let [left, right, top, bottom] = registers
        .array(reg::GRAS_A2D_SRC_XMIN)
        .map(|word| (word << 7) as i32 >> 15);
    let x = [left, right + 1];
    let y = [top, bottom + 1];
    let flipped = |[from, to]: [i32; 2]| [to, from];
    let edges = match rotation {
        0 => [x, y],
        2 => [flipped(x), flipped(y)],
        4 => [flipped(x), y],
        5 => [x, flipped(y)],
        _ => {
            return Err(Fault::unsupported(format!(
                "a blit with rotation {rotation}"
            )));
        }
    };
    let filter = if info.bit(16) {
        Filter::Linear
    } else {
        Filter::Nearest
    };
    Ok(Stretch {
        surface,
        edges,
        filter,
        averages_samples: info.bit(18),
    })
}
