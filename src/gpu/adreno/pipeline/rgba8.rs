//! Fast paths for the commonest format: a whole wave's texture lookups, and its colour writes.
//!
//! Their plain twins are [`Texture::sample`] and [`ColorWriter`](crate::gpu::blend::ColorWriter), which take one lane
//! at a time. The results are the same, bit for bit.

use crate::gpu::Memory;
use crate::gpu::format::{Format, Select, saturate};
use crate::gpu::raster::Quad;
use crate::gpu::surface::{Layout, Rows};
use crate::gpu::texture::{Dimensions, Filter, Reduction, Sampler, Texture, Wrap, weighted_average};
use crate::ir3::exec::{LaneMask, Lanes, MAX_LANES};
use crate::simd::{small_integer, with_simd};

const TEXEL_BYTES: usize = 4;
/// Texel coordinates beyond this take the plain path.
const FARTHEST: f32 = (1 << 21) as f32;

/// Replaces the pixels of the `live` lanes in a linear target.
pub fn write(color: &[Lanes; 4], quads: &[Quad], mut live: LaneMask, rows: &mut Rows<'_>) {
    let pixels = pack(color);
    for (quad, pixels) in quads.iter().zip(pixels.as_chunks::<4>().0) {
        let pair = |left: u32, right: u32| (u64::from(right) << u32::BITS | u64::from(left)).to_le_bytes();
        if live & 0xf == 0xf {
            rows.pair(quad.x, quad.y).copy_from_slice(&pair(pixels[0], pixels[1]));
            rows.pair(quad.x, quad.y + 1).copy_from_slice(&pair(pixels[2], pixels[3]));
        } else {
            for corner in (0..4).filter(|corner| live as u8 >> corner & 1 == 1) {
                let [x, y] = quad.pixel(corner);
                rows.pixel(x, y).copy_from_slice(&pixels[corner].to_le_bytes());
            }
        }
        live >>= 4;
    }
}

with_simd! {
    fn pack(color: &[Lanes; 4]) -> Lanes {
        let mut pixels = [0; MAX_LANES];
        for (component, shift) in color.iter().zip([0, 8, 16, 24]) {
            for (pixel, &bits) in pixels.iter_mut().zip(component) {
                let value = saturate(f32::from_bits(bits));
                *pixel |= small_integer((value * 255.0 + 0.5).floor()).cast_unsigned() << shift;
            }
        }
        pixels
    }
}

/// One axis of a texture.
#[derive(Clone, Copy)]
struct Axis {
    size: i32,
    repeats: bool,
    /// Bytes from one texel to the next.
    stride: u32,
}

/// For each lane, the byte offsets of the two texels around its coordinate, and the weight of the second.
struct Taps {
    offsets: [Lanes; 2],
    weights: [f32; MAX_LANES],
}

impl Axis {
    fn new(size: u32, wrap: Wrap, stride: u32) -> Option<Self> {
        let repeats = wrap == Wrap::Repeat && size.is_power_of_two();
        (repeats || wrap == Wrap::ClampToEdge && size > 0).then_some(Self { size: size.cast_signed(), repeats, stride })
    }

    #[inline(always)]
    fn taps(self, coordinates: &[u32], filter: Filter) -> Option<Taps> {
        let mut taps = Taps { offsets: [[0; MAX_LANES]; 2], weights: [0.0; MAX_LANES] };
        let (last, mut are_near) = (self.size - 1, true);
        let shift = if filter == Filter::Linear { 0.5 } else { 0.0 };
        let offset = |index: i32| {
            let index = if self.repeats { index & last } else { index.max(0).min(last) };
            index.cast_unsigned().wrapping_mul(self.stride)
        };
        for (lane, &bits) in coordinates.iter().enumerate().take(MAX_LANES) {
            let start = f32::from_bits(bits) * self.size as f32 - shift;
            let index = small_integer(start.floor());
            are_near &= start.abs() < FARTHEST;
            (taps.offsets[0][lane], taps.offsets[1][lane]) = (offset(index), offset(index.wrapping_add(1)));
            taps.weights[lane] = start - start.floor();
        }
        are_near.then_some(taps)
    }
}

/// Looks up the first layer of a texture whose level of detail does not matter, at `st` and with no offset.
/// Returns `None`, having done nothing, if this path does not apply.
pub fn sample(
    memory: &Memory,
    texture: &Texture,
    sampler: &Sampler,
    st: [&[u32]; 2],
    result: &mut [Lanes; 4],
) -> Option<()> {
    let surface = texture.levels.first()?.surface;
    let applies = (surface.format, surface.layout, texture.dimensions)
        == (Format::RGBA8, Layout::Linear, Dimensions::D2)
        && (sampler.compare, sampler.reduction, sampler.normalized) == (None, Reduction::WeightedAverage, true)
        && !texture.depends_on_lod(sampler);
    let axes = [
        Axis::new(surface.width, sampler.wrap[0], TEXEL_BYTES as u32).filter(|_| applies)?,
        Axis::new(surface.height, sampler.wrap[1], surface.pitch)?,
    ];
    let size = u64::from(surface.height - 1) * u64::from(surface.pitch) + u64::from(surface.width) * TEXEL_BYTES as u64;
    let bytes = memory.read(surface.address, u32::try_from(size).ok()? as usize).ok()?;
    filter(bytes, axes, sampler.magnify, texture.swizzle, st, result)
}

with_simd! {
    fn filter(bytes: &[u8], axes: [Axis; 2], filter: Filter, swizzle: [Select; 4], st: [&[u32]; 2], result: &mut [Lanes; 4]) -> Option<()> {
        let (across, down) = (axes[0].taps(st[0], filter)?, axes[1].taps(st[1], filter)?);
        let mut corners = [[0; MAX_LANES]; 4];
        for (corner, texels) in corners.iter_mut().enumerate().take(if filter == Filter::Linear { 4 } else { 1 }) {
            for (lane, texel) in texels.iter_mut().enumerate() {
                let offset = across.offsets[corner % 2][lane] as usize + down.offsets[corner / 2][lane] as usize;
                *texel = u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?);
            }
        }
        for (values, select) in result.iter_mut().zip(swizzle) {
            let shift = 8 * (select as u32 % 4);
            let read = |corner: usize, lane: usize| (corners[corner][lane] >> shift & 0xff).cast_signed() as f32 / 255.0;
            match (select, filter) {
                (Select::Zero | Select::One, _) => values.fill(select.pick([0; 4], Format::RGBA8)),
                (_, Filter::Nearest) => {
                    for (lane, value) in values.iter_mut().enumerate() {
                        *value = read(0, lane).to_bits();
                    }
                }
                (_, Filter::Linear) => {
                    for (lane, value) in values.iter_mut().enumerate() {
                        let upper = weighted_average(read(0, lane), read(1, lane), across.weights[lane]);
                        let lower = weighted_average(read(2, lane), read(3, lane), across.weights[lane]);
                        *value = weighted_average(upper, lower, down.weights[lane]).to_bits();
                    }
                }
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use std::array;

    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::gpu::Buffer;
    use crate::gpu::blend::{ColorWriter, Combine};
    use crate::gpu::surface::Surface;
    use crate::gpu::texture::{Level, Lookup};
    use crate::ir3::exec::lanes_of;

    const SIZE: usize = 0x1000;

    fn noisy_surface(random: &mut ChaCha8Rng, [width, height]: [u32; 2]) -> (Memory, Surface) {
        let mut memory = Memory::private().unwrap();
        memory.set_buffers(&[Buffer { address: 0, size: SIZE as u64 }]);
        random.fill(memory.write(0, SIZE).unwrap());
        (memory, Surface { address: 0, width, height, pitch: 128, layout: Layout::Linear, format: Format::RGBA8 })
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
        let selects = [Select::Red, Select::Green, Select::Blue, Select::Alpha, Select::Zero, Select::One];
        let mut compared = 0;
        for _ in 0..200 {
            let size = [0; 2].map(|_| [1, 2, 5, 16, 32][random.random_range(0..5)]);
            let (memory, surface) = noisy_surface(&mut random, size);
            let swizzle = [0; 4].map(|_| selects[random.random_range(0..selects.len())]);
            let texture = Texture {
                dimensions: Dimensions::D2,
                levels: vec![Level { surface, layers: 1, layer_pitch: 0 }],
                swizzle,
            };
            let filter = if random.random() { Filter::Linear } else { Filter::Nearest };
            let wrap = [0; 3].map(|_| if random.random() { Wrap::Repeat } else { Wrap::ClampToEdge });
            let sampler = Sampler { magnify: filter, minify: filter, wrap, ..Sampler::default() };
            let ([mut s, t], mut fast) = ([0; 2].map(|_| floats(&mut random)), [[0; MAX_LANES]; 4]);
            s[0] = [0.0, 0.0, 6e4, -3e9, f32::NAN][random.random_range(0..5)].to_bits();
            if sample(&memory, &texture, &sampler, [&s, &t], &mut fast).is_some() {
                for lane in 0..MAX_LANES {
                    let lookup = Lookup { coordinates: [s[lane], t[lane], 0].map(f32::from_bits), ..Lookup::default() };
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
        let quads: Vec<_> = (0..32).map(|n| Quad { x: n % 8 * 2, y: n / 8 * 2 + 2, coverage: 0xf }).collect();
        for _ in 0..100 {
            let [(mut fast, surface), (mut plain, _)] = [0; 2].map(|_| noisy_surface(&mut random.clone(), [16, 10]));
            let mut color = [0; 4].map(|_| floats(&mut random));
            color[0][..64].fill_with(|| random.random());
            let live = random.random::<LaneMask>() | random.random::<LaneMask>();
            write(&color, &quads, live, &mut surface.rows_mut(&mut fast, 2..10).unwrap());
            let mut rows = surface.rows_mut(&mut plain, 2..10).unwrap();
            for lane in lanes_of(live) {
                let ([x, y], texel) = (quads[lane / 4].pixel(lane % 4), color.map(|values| values[lane]));
                ColorWriter::new(Format::RGBA8, Combine::Replace, 0xf).write(texel, [0; 4], rows.pixel(x, y));
            }
            assert_eq!(fast.read(0, SIZE), plain.read(0, SIZE));
        }
    }
}
