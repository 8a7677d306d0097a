//! Fast paths for the commonest format: the texture lookups and the colour writes of `N` lanes at once.
//!
//! Their plain twins are [`Texture::sample`] and [`ColorWriter`](crate::gpu::blend::ColorWriter), which take one lane
//! at a time. The results are the same, bit for bit.

use super::Memory;
use super::format::{Format, Select, saturate};
use super::raster::Quad;
use super::surface::{Layout, Rows, Surface, TILE_SIDE, place_in_tile};
use super::texture::{Dimensions, Filter, Reduction, Sampler, Texture, Wrap, weighted_average};
use crate::simd::{small_integer, with_simd};

const TEXEL_BYTES: u32 = 4;
/// The byte that holds each component, in the two orders.
const RGBA: [u8; 4] = [0, 1, 2, 3];
const BGRA: [u8; 4] = [2, 1, 0, 3];
/// Texel coordinates beyond this take the plain path.
const FARTHEST: f32 = (1 << 21) as f32;

/// Replaces the pixels of the `live` lanes in a linear target.
pub fn write<const N: usize>(color: &[[u32; N]; 4], quads: &[Quad], mut live: u128, rows: &mut Rows<'_>) {
    let pixels = pack(color);
    for (quad, pixels) in quads.iter().zip(pixels.as_chunks::<4>().0) {
        let pair = |left: u32, right: u32| (u64::from(right) << u32::BITS | u64::from(left)).to_le_bytes();
        if live & 0xf == 0xf {
            *rows.pair_of_words(quad.x, quad.y) = pair(pixels[0], pixels[1]);
            *rows.pair_of_words(quad.x, quad.y + 1) = pair(pixels[2], pixels[3]);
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
    fn pack<const N: usize>(color: &[[u32; N]; 4]) -> [u32; N] {
        let byte = |bits: u32| small_integer((saturate(f32::from_bits(bits)) * 255.0 + 0.5).floor()).cast_unsigned();
        let ([red, green, blue, alpha], mut pixels) = (color, [0; N]);
        for (lane, pixel) in pixels.iter_mut().enumerate() {
            *pixel = byte(red[lane]) | byte(green[lane]) << 8 | byte(blue[lane]) << 16 | byte(alpha[lane]) << 24;
        }
        pixels
    }
}

/// One axis of a texture.
#[derive(Clone, Copy)]
struct Axis {
    size: i32,
    repeats: bool,
}

/// For each lane, the two texels around its coordinate, and the weight of the second.
struct Taps<const N: usize> {
    texels: [[u32; N]; 2],
    weights: [f32; N],
}

impl Axis {
    fn new(size: u32, wrap: Wrap) -> Option<Self> {
        let repeats = wrap == Wrap::Repeat && size.is_power_of_two();
        (repeats || wrap == Wrap::ClampToEdge && size > 0).then_some(Self { size: size.cast_signed(), repeats })
    }

    /// Returns whether every coordinate is near enough.
    #[inline(always)]
    fn find<const N: usize>(self, coordinates: &[u32], filter: Filter, taps: &mut Taps<N>) -> bool {
        let (last, mut are_near) = (self.size - 1, true);
        let shift = if filter == Filter::Linear { 0.5 } else { 0.0 };
        let kept = if self.repeats { last } else { -1 };
        let wrapped = |index: i32| (index & kept).max(0).min(last).cast_unsigned();
        let [first, second] = &mut taps.texels;
        for (((&bits, first), second), weight) in coordinates.iter().zip(first).zip(second).zip(&mut taps.weights) {
            let start = f32::from_bits(bits) * self.size as f32 - shift;
            let index = small_integer(start.floor());
            are_near &= start.abs() < FARTHEST;
            (*first, *second, *weight) = (wrapped(index), wrapped(index.wrapping_add(1)), start - start.floor());
        }
        are_near
    }
}

/// A texture to which the fast path applies.
struct Texels<'a> {
    /// Not empty.
    words: &'a [[u8; TEXEL_BYTES as usize]],
    surface: Surface,
    axes: [Axis; 2],
    order: [u8; 4],
    swizzle: [Select; 4],
}

impl Texels<'_> {
    #[inline(always)]
    fn gather<const N: usize>(&self, columns: &[u32; N], rows: &[u32; N], texels: &mut [u32; N]) {
        let pitch = self.surface.pitch / TEXEL_BYTES;
        let places = texels.iter_mut().zip(columns.iter().zip(rows));
        if self.surface.layout == Layout::Linear {
            places.for_each(|(index, (&x, &y))| *index = y.wrapping_mul(pitch).wrapping_add(x));
        } else {
            for (index, (&x, &y)) in places {
                let tile = (y - y % TILE_SIDE).wrapping_mul(pitch).wrapping_add((x - x % TILE_SIDE) << 4);
                *index = tile.wrapping_add(place_in_tile(x, y));
            }
        }
        // No index is beyond the last. Saying so spares a branch for each lane.
        let Some(last) = self.words.len().checked_sub(1) else { return };
        texels.iter_mut().for_each(|texel| *texel = u32::from_le_bytes(self.words[(*texel as usize).min(last)]));
    }
}

/// Looks up the first layer of a texture whose level of detail does not matter, at `st` and with no offset.
/// Returns `None`, having done nothing, if this path does not apply.
pub fn sample<const N: usize>(
    memory: &Memory,
    texture: &Texture,
    sampler: &Sampler,
    st: [&[u32]; 2],
    result: &mut [[u32; N]; 4],
) -> Option<()> {
    let surface = texture.levels.first()?.surface;
    let applies = texture.dimensions == Dimensions::D2
        && (sampler.compare, sampler.reduction, sampler.normalized) == (None, Reduction::WeightedAverage, true)
        && !texture.depends_on_lod(sampler)
        && surface.pitch.is_multiple_of(TEXEL_BYTES);
    let order = [RGBA, BGRA].into_iter().find(|&order| applies && surface.format == Format::RGBA8.holding(order))?;
    let axes = [Axis::new(surface.width, sampler.wrap[0])?, Axis::new(surface.height, sampler.wrap[1])?];
    let side = match surface.layout {
        Layout::Linear => 1,
        Layout::Tiled16 => TILE_SIDE,
        _ => return None,
    };
    let [x, y] = [surface.width - 1, surface.height - 1].map(|last| last - last % side);
    let size = surface.address_of(x, y).wrapping_sub(surface.address) + u64::from(side * side * TEXEL_BYTES);
    let words = memory.read(surface.address, u32::try_from(size).ok()? as usize).ok()?.as_chunks().0;
    filter(&Texels { words, surface, axes, order, swizzle: texture.swizzle }, sampler.magnify, st, result)
}

with_simd! {
    fn filter<const N: usize>(texels: &Texels, filter: Filter, st: [&[u32]; 2], result: &mut [[u32; N]; 4]) -> Option<()> {
        let mut across = Taps { texels: [[0; N]; 2], weights: [0.0; N] };
        let mut down = Taps { texels: [[0; N]; 2], weights: [0.0; N] };
        (texels.axes[0].find(st[0], filter, &mut across) && texels.axes[1].find(st[1], filter, &mut down)).then_some(())?;
        let mut corners = [[0; N]; 4];
        for (corner, words) in corners.iter_mut().enumerate().take(if filter == Filter::Linear { 4 } else { 1 }) {
            texels.gather(&across.texels[corner % 2], &down.texels[corner / 2], words);
        }
        for (values, select) in result.iter_mut().zip(texels.swizzle) {
            let shift = 8 * u32::from(texels.order[select as usize % 4] % 4);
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
    use crate::gpu::texture::{Level, Lookup};
    use crate::ir3::exec::{LaneMask, Lanes, MAX_LANES, lanes_of};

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
            let (memory, mut surface) = noisy_surface(&mut random, size);
            surface.layout = if random.random() { Layout::Linear } else { Layout::Tiled16 };
            surface.format = surface.format.holding(if random.random() { RGBA } else { BGRA });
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
