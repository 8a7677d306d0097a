//! ASTC with its profile for a high dynamic range. A block that the format forbids is magenta.

use basisu::astc::decode::{decode_block_hdr16, decode_block_ldr8};
use basisu::astc::unpack::{LogAstcBlock, unpack_block};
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

/// The texels of a block as bytes on the sRGB curve. Those of a partition with a high range are
/// magenta.
pub fn decode_srgb(block: &[u8; 16], [width, height]: [u32; 2]) -> Vec<[u8; 4]> {
    const MAGENTA: [u8; 4] = [255, 0, 255, 255];
    let mut dark = vec![MAGENTA; (width * height) as usize];
    let mut light = dark.clone();
    // The decoder refuses a whole block for one such partition. So it gets two blocks with plain
    // colours in their place, and the texels that differ are those of the partition.
    if let Some(block) = unpack_block(block, width, height) {
        decode_block_ldr8(&with_low_range(block, 0), width, height, true, &mut dark);
        decode_block_ldr8(&with_low_range(block, 1), width, height, true, &mut light);
    }
    let pairs = dark.into_iter().zip(light);
    pairs
        .map(|(dark, light)| if dark == light { dark } else { MAGENTA })
        .collect()
}

/// Gives each partition of a high range a mode of low range, with as many end points of this value.
fn with_low_range(mut block: LogAstcBlock, value: u8) -> LogAstcBlock {
    let mut first = 0;
    for mode in block
        .color_endpoint_modes
        .iter_mut()
        .take(block.num_partitions as usize)
    {
        let count = 2 + 2 * usize::from(*mode / 4);
        if matches!(*mode, 2 | 3 | 7 | 11 | 14 | 15) {
            *mode &= !3;
            block.endpoints[first..][..count].fill(value);
        }
        first += count;
    }
    block
}
