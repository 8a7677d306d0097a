//! The fast path for the commonest format: the colour writes of `N` lanes at once.
//!
//! Its plain twin is [`ColorWriter`](crate::gpu::blend::ColorWriter), which takes one lane at a
//! time. The results are the same, bit for bit. The tests also hold the fast path of lookups in
//! this format against its twin.

use super::raster::Quad;
use crate::machine::format::saturate;
use crate::machine::simd::{small_integer, with_simd};
use crate::machine::surface::Rows;

/// Replaces the pixels of the `live` lanes in a linear target. The quads are in row order.
pub fn write<const N: usize>(
    color: &[[u32; N]; 4],
    quads: &[Quad],
    mut live: u128,
    rows: &mut Rows<'_>,
) {
    let pixels = pack(color);
    let mut rest = pixels.as_chunks::<4>().0;
    let mut ahead = quads;
    while !ahead.is_empty() {
        let run;
        (run, ahead) = ahead.split_at(side_by_side(ahead));
        let pixels;
        (pixels, rest) = rest.split_at(run.len());
        let lanes = 4 * run.len() as u32;

        let mut index = 0;
        while index < run.len() {
            let next = live >> (4 * index);
            let whole = (next.trailing_ones() as usize / 4).min(run.len() - index);
            if whole > 0 {
                write_whole(run[index], &pixels[index..index + whole], rows);
            } else {
                write_part(run[index], pixels[index], next as u8, rows);
            }
            index += whole.max(1);
        }
        live = live.unbounded_shr(lanes);
    }
}

/// How many of some quads, which are in row order, stand side by side from the first on.
fn side_by_side(quads: &[Quad]) -> usize {
    let follows_on = |index: usize| {
        (quads[index].x, quads[index].y) == (quads[0].x + 2 * index as u32, quads[0].y)
    };
    if follows_on(quads.len() - 1) {
        quads.len()
    } else {
        (0..).take_while(|&index| follows_on(index)).count()
    }
}

/// Writes all pixels of quads that stand side by side.
fn write_whole(first: Quad, quads: &[[u32; 4]], rows: &mut Rows<'_>) {
    for (y, left) in [(first.y, 0), (first.y + 1, 2)] {
        for (bytes, pixels) in rows
            .pairs_of_words(first.x, y, quads.len())
            .iter_mut()
            .zip(quads)
        {
            let pair = u64::from(pixels[left + 1]) << u32::BITS | u64::from(pixels[left]);
            *bytes = pair.to_le_bytes();
        }
    }
}

fn write_part(quad: Quad, pixels: [u32; 4], live: u8, rows: &mut Rows<'_>) {
    for corner in (0..4).filter(|corner| live >> corner & 1 == 1) {
        let [x, y] = quad.pixel(corner);
        rows.pixel(x, y)
            .copy_from_slice(&pixels[corner].to_le_bytes());
    }
}

with_simd! {
    fn pack<const N: usize>(color: &[[u32; N]; 4]) -> [u32; N] {
        let byte = |bits: u32| {
            small_integer((saturate(f32::from_bits(bits)) * 255.0 + 0.5).floor()).cast_unsigned()
        };
        let [red, green, blue, alpha] = color;
        let mut pixels = [0; N];
        for (lane, pixel) in pixels.iter_mut().enumerate() {
            *pixel = byte(red[lane])
                | byte(green[lane]) << 8
                | byte(blue[lane]) << 16
                | byte(alpha[lane]) << 24;
        }
        pixels
    }
}

#[cfg(test)]
mod tests {
    use std::array;

    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::gpu::blend::{ColorWriter, Combine};
    use crate::ir3::semantics::lanes::{LaneMask, Lanes, MAX_LANES, lanes_of};
    use crate::machine::format::{Format, Select};
    use crate::machine::surface::{Layout, Surface};
    use crate::machine::texture::rgba8::{BGRA, RGBA, sample};
    use crate::machine::texture::{Dimensions, Filter, Level, Lookup, Sampler, Texture, Wrap};
    use crate::machine::{Buffer, Memory};

    const SIZE: usize = 0x1000;

    fn noisy_surface(random: &mut ChaCha8Rng, [width, height]: [u32; 2]) -> (Memory, Surface) {
        let mut memory = Memory::private().unwrap();
        memory.set_buffers(&[Buffer {
            address: 0,
            size: SIZE as u64,
        }]);
        random.fill(memory.write(0, SIZE).unwrap());
        (
            memory,
            Surface {
                address: 0,
                width,
                height,
                pitch: 128,
                layout: Layout::Linear,
                format: Format::RGBA8,
            },
        )
    }

    /// Floats around 0 to 1, many of them on a boundary between texels or between bytes.
    fn floats(random: &mut ChaCha8Rng) -> Lanes {
        array::from_fn(|_| match random.random_range(0..4) {
            0 => random.random_range(-64..=128) as f32 / 64.0,
            1 => (random.random_range(-2..=256) as f32 + 0.5) / 255.0,
            2 => random.random_range(-1e-9..1e-9),
            _ => random.random_range(-3.0..3.0),
        })
        .map(f32::to_bits)
    }

    #[test]
    fn lookups_agree_with_their_plain_twin() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let selects = [
            Select::Red,
            Select::Green,
            Select::Blue,
            Select::Alpha,
            Select::Zero,
            Select::One,
        ];
        let mut compared = 0;
        for _ in 0..200 {
            let size = [0; 2].map(|_| [1, 2, 5, 16, 32][random.random_range(0..5)]);
            let (memory, mut surface) = noisy_surface(&mut random, size);
            surface.layout = if random.random() {
                Layout::Linear
            } else {
                Layout::Tiled16
            };
            surface.format = surface
                .format
                .holding(if random.random() { RGBA } else { BGRA });
            let swizzle = [0; 4].map(|_| selects[random.random_range(0..selects.len())]);
            let texture = Texture {
                dimensions: Dimensions::D2,
                levels: vec![Level {
                    surface,
                    layers: 1,
                    layer_pitch: 0,
                }],
                swizzle,
            };
            let filter = if random.random() {
                Filter::Linear
            } else {
                Filter::Nearest
            };
            let wrap = [0; 3].map(|_| {
                if random.random() {
                    Wrap::Repeat
                } else {
                    Wrap::ClampToEdge
                }
            });
            let sampler = Sampler {
                magnify: filter,
                minify: filter,
                wrap,
                ..Sampler::default()
            };
            let [mut s, t] = [0; 2].map(|_| floats(&mut random));
            let mut fast = [[0; MAX_LANES]; 4];
            s[0] = [0.0, 0.0, 6e4, -3e9, f32::NAN][random.random_range(0..5)].to_bits();
            if sample(&memory, &texture, &sampler, [&s, &t], &mut fast).is_some() {
                for lane in 0..MAX_LANES {
                    let lookup = Lookup {
                        coordinates: [s[lane], t[lane], 0].map(f32::from_bits),
                        ..Lookup::default()
                    };
                    assert_eq!(
                        Ok(fast.map(|values| values[lane])),
                        texture.sample(&memory, &sampler, &lookup),
                        "{lookup:?} {sampler:?}"
                    );
                }
                compared += 1;
            }
        }
        assert!(compared > 80, "{compared}");
    }

    #[test]
    fn writes_agree_with_their_plain_twin() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let quads: Vec<_> = (0..32)
            .map(|n| Quad {
                x: n % 8 * 2,
                y: n / 8 * 2 + 2,
                coverage: 0xf,
            })
            .collect();
        for _ in 0..100 {
            let [(mut fast, surface), (mut plain, _)] =
                [0; 2].map(|_| noisy_surface(&mut random.clone(), [16, 10]));
            let mut color = [0; 4].map(|_| floats(&mut random));
            color[0][..64].fill_with(|| random.random());
            let live = (0..random.random_range(2..7))
                .fold(0, |live, _| live | random.random::<LaneMask>());
            write(
                &color,
                &quads,
                live,
                &mut surface.rows_mut(&mut fast, 2..10).unwrap(),
            );
            let mut rows = surface.rows_mut(&mut plain, 2..10).unwrap();
            for lane in lanes_of(live) {
                let [x, y] = quads[lane / 4].pixel(lane % 4);
                let texel = color.map(|values| values[lane]);
                ColorWriter::new(Format::RGBA8, Combine::Replace, 0xf).write(
                    texel,
                    [0; 4],
                    rows.pixel(x, y),
                );
            }
            assert_eq!(fast.read(0, SIZE), plain.read(0, SIZE));
        }
    }
}
