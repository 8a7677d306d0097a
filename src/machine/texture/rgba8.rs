//! The fast path for the commonest format: the texture lookups of `N` lanes at once.
//!
//! Its plain twin is [`Texture::sample`], which takes one lane at a time. The results are the same,
//! bit for bit.

use super::{Dimensions, Filter, Reduction, Sampler, Texture, Wrap, weighted_average};
use crate::machine::Memory;
use crate::machine::format::{Format, Select};
use crate::machine::simd::{small_integer, with_simd};
use crate::machine::surface::{Layout, Surface, TILE_SIDE, place_in_tile};

const TEXEL_BYTES: u32 = 4;
/// The byte that holds each component, in the two orders.
pub const RGBA: [u8; 4] = [0, 1, 2, 3];
pub const BGRA: [u8; 4] = [2, 1, 0, 3];
/// Texel coordinates beyond this take the plain path.
const FARTHEST: f32 = (1 << 21) as f32;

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
        (repeats || wrap == Wrap::ClampToEdge && size > 0).then_some(Self {
            size: size.cast_signed(),
            repeats,
        })
    }

    /// Returns whether every coordinate is near enough.
    #[inline(always)]
    fn find<const N: usize>(self, coordinates: &[u32], filter: Filter, taps: &mut Taps<N>) -> bool {
        let last = self.size - 1;
        let mut are_near = true;
        let shift = if filter == Filter::Linear { 0.5 } else { 0.0 };
        let kept = if self.repeats { last } else { -1 };
        let wrapped = |index: i32| (index & kept).max(0).min(last).cast_unsigned();
        let [first, second] = &mut taps.texels;
        for (((&bits, first), second), weight) in coordinates
            .iter()
            .zip(first)
            .zip(second)
            .zip(&mut taps.weights)
        {
            let start = f32::from_bits(bits) * self.size as f32 - shift;
            let index = small_integer(start.floor());
            are_near &= start.abs() < FARTHEST;
            *first = wrapped(index);
            *second = wrapped(index.wrapping_add(1));
            *weight = start - start.floor();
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
            for (index, (&x, &y)) in places {
                *index = y.wrapping_mul(pitch).wrapping_add(x);
            }
        } else {
            for (index, (&x, &y)) in places {
                let tile = (y - y % TILE_SIDE)
                    .wrapping_mul(pitch)
                    .wrapping_add((x - x % TILE_SIDE) << 4);
                *index = tile.wrapping_add(place_in_tile(x, y));
            }
        }
        // No index is beyond the last. Saying so spares a branch for each lane.
        let Some(last) = self.words.len().checked_sub(1) else {
            return;
        };
        for texel in texels.iter_mut() {
            *texel = u32::from_le_bytes(self.words[(*texel as usize).min(last)]);
        }
    }
}

/// Looks up the first layer of a texture whose level of detail does not matter, at `st` and with no
/// offset. Returns `None`, having done nothing, if this path does not apply.
pub fn sample<const N: usize>(
    memory: &Memory,
    texture: &Texture,
    sampler: &Sampler,
    st: [&[u32]; 2],
    result: &mut [[u32; N]; 4],
) -> Option<()> {
    let surface = texture.levels.first()?.surface;
    let applies = texture.dimensions == Dimensions::D2
        && (sampler.compare, sampler.reduction, sampler.normalized)
            == (None, Reduction::WeightedAverage, true)
        && !texture.depends_on_lod(sampler)
        && surface.pitch.is_multiple_of(TEXEL_BYTES);
    let order = [RGBA, BGRA]
        .into_iter()
        .find(|&order| applies && surface.format == Format::RGBA8.holding(order))?;
    let axes = [
        Axis::new(surface.width, sampler.wrap[0])?,
        Axis::new(surface.height, sampler.wrap[1])?,
    ];
    let side = match surface.layout {
        Layout::Linear => 1,
        Layout::Tiled16 => TILE_SIDE,
        _ => return None,
    };
    let [x, y] = [surface.width - 1, surface.height - 1].map(|last| last - last % side);
    let size = surface.address_of(x, y).wrapping_sub(surface.address)
        + u64::from(side * side * TEXEL_BYTES);
    let words = memory
        .read(surface.address, u32::try_from(size).ok()? as usize)
        .ok()?
        .as_chunks()
        .0;
    filter(
        &Texels {
            words,
            surface,
            axes,
            order,
            swizzle: texture.swizzle,
        },
        sampler.magnify,
        st,
        result,
    )
}

with_simd! {
    fn filter<const N: usize>(
        texels: &Texels,
        filter: Filter,
        st: [&[u32]; 2],
        result: &mut [[u32; N]; 4],
    ) -> Option<()> {
        // Each call is compiled for its filter, without what only the other needs.
        match filter {
            Filter::Nearest => look_up(texels, Filter::Nearest, st, result),
            Filter::Linear => look_up(texels, Filter::Linear, st, result),
        }
    }
}

#[inline(always)]
fn look_up<const N: usize>(
    texels: &Texels,
    filter: Filter,
    st: [&[u32]; 2],
    result: &mut [[u32; N]; 4],
) -> Option<()> {
    let mut across = Taps {
        texels: [[0; N]; 2],
        weights: [0.0; N],
    };
    let mut down = Taps {
        texels: [[0; N]; 2],
        weights: [0.0; N],
    };
    let is_found = texels.axes[0].find(st[0], filter, &mut across)
        && texels.axes[1].find(st[1], filter, &mut down);
    if !is_found {
        return None;
    }
    let mut corners = [[0; N]; 4];
    for (corner, words) in corners
        .iter_mut()
        .enumerate()
        .take(if filter == Filter::Linear { 4 } else { 1 })
    {
        texels.gather(&across.texels[corner % 2], &down.texels[corner / 2], words);
    }
    for (values, select) in result.iter_mut().zip(texels.swizzle) {
        let shift = 8 * u32::from(texels.order[select as usize % 4] % 4);
        let read = |corner: usize, lane: usize| fraction_of(corners[corner][lane] >> shift & 0xff);
        match (select, filter) {
            (Select::Zero | Select::One, _) => values.fill(select.pick([0; 4], Format::RGBA8)),
            (_, Filter::Nearest) => {
                for (lane, value) in values.iter_mut().enumerate() {
                    *value = read(0, lane).to_bits();
                }
            }
            (_, Filter::Linear) => {
                for (lane, value) in values.iter_mut().enumerate() {
                    let upper =
                        weighted_average(read(0, lane), read(1, lane), across.weights[lane]);
                    let lower =
                        weighted_average(read(2, lane), read(3, lane), across.weights[lane]);
                    *value = weighted_average(upper, lower, down.weights[lane]).to_bits();
                }
            }
        }
    }
    Some(())
}

/// A byte over 255, with no division. One factor alone would round some bytes wrongly.
#[inline(always)]
fn fraction_of(byte: u32) -> f32 {
    byte.cast_signed() as f32 * 3.0 * (1.0 / 765.0)
}

#[test]
fn fractions_are_those_of_a_division() {
    for byte in 0..=255 {
        assert_eq!(fraction_of(byte), byte as f32 / 255.0);
    }
}
