//! The 11-bit channels of EAC. The decoders on offer keep only 8 bits of them.

use byteorder::{BigEndian, ByteOrder};

use super::SIDE;

/// For each table, how far its first four modifiers lie below zero. The other four lie one less
/// above it.
#[rustfmt::skip]
const DISTANCES: [[i32; 4]; 16] = [
    [3, 6, 9, 15], [3, 7, 10, 13], [2, 5, 8, 13], [2, 4, 6, 13],
    [3, 6, 8, 12], [3, 7, 9, 11],  [4, 7, 8, 11], [3, 5, 8, 11],
    [2, 6, 8, 10], [2, 5, 8, 10],  [2, 4, 8, 10], [2, 5, 7, 10],
    [3, 4, 7, 10], [1, 2, 3, 10],  [4, 6, 8, 9],  [3, 5, 7, 9],
];

/// Decodes a block into rows that are `pitch` numbers apart.
pub fn decode<const CHANNELS: usize>(block: &[u8], rows: &mut [f32], pitch: usize, signed: bool) {
    for (channel, bytes) in block.chunks(8).take(CHANNELS).enumerate() {
        let selectors = BigEndian::read_u48(&bytes[2..]);
        let distances = DISTANCES[usize::from(bytes[1] % 16)];
        let multiplier = (8 * i32::from(bytes[1] / 16)).max(1);
        // The texels are stored column by column, from the highest bits down.
        for texel in 0..SIDE * SIDE {
            let selector = (selectors >> (45 - 3 * texel)) as usize % 8;
            let distance = distances[selector % 4];
            let step = multiplier
                * if selector < 4 {
                    -distance
                } else {
                    distance - 1
                };
            let value = if signed {
                let base = i32::from((bytes[0] as i8).max(-127));
                (8 * base + step).clamp(-1023, 1023) as f32 / 1023.0
            } else {
                (8 * i32::from(bytes[0]) + 4 + step).clamp(0, 2047) as f32 / 2047.0
            };
            rows[texel % SIDE * pitch + texel / SIDE * CHANNELS + channel] = value;
        }
    }
}
