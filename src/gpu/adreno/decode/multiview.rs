//! Multiview, in which the GPU repeats a draw for each view, into the layer of the same number.

use super::register_id;
use crate::Fault;
use crate::gpu::adreno::state::{Draw, Interpolation};
use crate::gpu::adreno::stream::{Bits, Registers, reg};

/// The views that a draw is repeated for. There are none without multiview.
pub fn views(registers: &Registers) -> Vec<u32> {
    let control = registers.get(reg::PC_STEREO_RENDERING_CNTL);
    let count = if control.bit(0) {
        control.bits(2..=6)
    } else {
        0
    };
    // The first chips have no mask, and their shaders put the other views out of sight.
    let mask = registers.get(reg::PC_STEREO_RENDERING_VIEWMASK);
    (0..count)
        .filter(|&view| mask == 0 || mask.bit(view))
        .collect()
}

/// Makes a draw that of one view.
pub fn choose_view(registers: &Registers, draw: &mut Draw, view: u32) -> Result<(), Fault> {
    if draw.tessellation.is_some() || draw.geometry.is_some() {
        return Err(Fault::unsupported(
            "multiview rendering with tessellation or a geometry shader",
        ));
    }
    let [steps_layer, steps_viewport] = match registers.generation() {
        8 => [0, 1].map(|bit| registers.get(reg::GRAS_SU_STEREO_CNTL).bit(bit)),
        _ => [18, 19].map(|bit| registers.get(reg::GRAS_SU_CNTL).bit(bit)),
    };
    let raster = &mut draw.raster;
    if steps_layer {
        raster.first_layer = view;
    }
    if steps_viewport {
        raster.views = vec![super::vertex::view(registers, view % super::vertex::VIEWS)];
    }
    // A shader may run once for all views, and write their positions one after another.
    if !registers.get(reg::PC_STEREO_RENDERING_CNTL).bit(1) {
        raster.position = raster.position.saturating_add(4 * view as u8);
    }
    draw.vertex.view = view;
    for varying in draw
        .fragment
        .iter_mut()
        .flat_map(|stage| &mut stage.varyings)
    {
        if let Interpolation::View(number) = &mut varying.interpolation {
            *number = view;
        }
    }
    Ok(())
}

/// The register in which a vertex shader is told its view.
pub(super) fn view_register(registers: &Registers) -> Option<u8> {
    register_id(registers.get(reg::VFD_CNTL_1).bits(24..=31))
}
