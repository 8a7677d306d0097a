//! ASTC with its profile for a high dynamic range. A block that the format forbids is magenta.

use basisu::astc::decode::{decode_block_hdr16, decode_block_ldr8};
use basisu::astc::unpack::unpack_block;
use half::f16;

/// The texels of a block as floats.
pub fn decode_linear(block: &[u8; 16], [width, height]: [u32; 2]) -> Vec<[f32; 4]> {
    let mut texels = vec![[0; 4]; (width * height) as usize];
    let decoded = unpack_block(block, width, height)
        .and_then(|block| decode_block_hdr16(&block, width, height, &mut texels));
    let to_floats = |texel: &[u16; 4]| match decoded {
        Some(()) => texel.map(|half| f16::from_bits(half).to_f32()),
        None => [1.0, 0.0, 1.0, 1.0],
    };
    texels.iter().map(to_floats).collect()
}

/// The texels of a block as bytes on the sRGB curve.
pub fn decode_srgb(block: &[u8; 16], [width, height]: [u32; 2]) -> Vec<[u8; 4]> {
    let mut texels = vec![[0; 4]; (width * height) as usize];
    let decoded = unpack_block(block, width, height)
        .and_then(|block| decode_block_ldr8(&block, width, height, true, &mut texels));
    if decoded.is_none() {
        texels.fill([255, 0, 255, 255]);
    }
    texels
}
