//! Fills and copies.

use std::array;
use std::slice::ChunksExact;

use crate::Fault;
use crate::gpu::meter::Meter;
use crate::gpu::raster::Rect;
use crate::machine::Memory;
use crate::machine::format::{Format, Select, Texel};
use crate::machine::surface::{Layout, Surface};
use crate::machine::texture::{Dimensions, Filter, Level, Lookup, Sampler, Texture, Wrap};

/// A part of a linear surface, to be stretched over a blit's area.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub surface: Surface,
    /// For x and y, the places in `surface` that meet the start and the end of the area.
    pub edges: [[i32; 2]; 2],
    pub filter: Filter,
    /// Whether a pixel is the mean of its samples, rather than the first.
    pub averages_samples: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum BlitSource {
    /// The same for every pixel.
    Bits(u128),
    Surface(Stretch),
}

/// One operation of the 2D engine, on linear surfaces.
#[derive(Clone, Debug)]
pub struct Blit {
    pub destination: Surface,
    pub area: Rect,
    /// Only pixels within this change.
    pub scissor: Rect,
    pub write_mask: u8,
    pub source: BlitSource,
}

impl Blit {
    pub fn run(&self, memory: &mut Memory, meter: &mut Meter) -> Result<(), Fault> {
        let format = self.destination.format;
        let changed = self.area.intersect(&self.scissor);
        if changed.is_empty() {
            return Ok(());
        }
        let mut row = vec![0; changed.x.len() * format.size()];
        if let BlitSource::Bits(bits) = self.source {
            for pixel in row.chunks_exact_mut(format.size()) {
                format.store(bits, pixel);
            }
        }
        let kept_bits = format.bits_of(!self.write_mask);
        for y in changed.y {
            meter.spend(row.len() as u64)?;
            if let BlitSource::Surface(stretch) = &self.source {
                self.read_row(memory, stretch, [changed.x.start, y], &mut row)?;
            }
            let stored =
                memory.write(self.destination.address_of(changed.x.start, y), row.len())?;
            if kept_bits == 0 {
                stored.copy_from_slice(&row);
                continue;
            }
            for (old, new) in stored
                .chunks_exact_mut(format.size())
                .zip(row.chunks_exact(format.size()))
            {
                format.store(
                    format.load(old) & kept_bits | format.load(new) & !kept_bits,
                    old,
                );
            }
        }
        Ok(())
    }

    /// Fills `row` with the pixels for the destination from `start` on.
    fn read_row(
        &self,
        memory: &Memory,
        stretch: &Stretch,
        start: [u32; 2],
        row: &mut [u8],
    ) -> Result<(), Fault> {
        let source = stretch.surface;
        let format = self.destination.format;
        let spans = [&self.area.x, &self.area.y];
        let scale = [0, 1].map(|axis| {
            f64::from(stretch.edges[axis][1] - stretch.edges[axis][0]) / spans[axis].len() as f64
        });
        let place = |axis: usize, pixel: u32| {
            (f64::from(stretch.edges[axis][0])
                + (f64::from(pixel - spans[axis].start) + 0.5) * scale[axis]) as f32
        };
        let [x, y] = [0, 1].map(|axis| place(axis, start[axis]));
        let last_x = x + (row.len() / format.size()) as f32 - 1.0;
        let is_inside =
            x > 0.0 && y > 0.0 && last_x < source.width as f32 && y < source.height as f32;
        let is_in_rows = matches!(source.layout, Layout::Linear | Layout::Multisampled(_));
        // A plain copy keeps every bit, even those of a NaN.
        if source.format == format
            && source.samples() == 1
            && scale[0] == 1.0
            && scale[1].abs() == 1.0
            && is_inside
        {
            row.copy_from_slice(memory.read(source.address_of(x as u32, y as u32), row.len())?);
            return Ok(());
        }

        if scale[0] == 1.0 && scale[1].abs() == 1.0 && is_inside && is_in_rows {
            let count = row.len() / format.size();
            let pixel_size = source.format.size() * source.samples() as usize;
            let pixels = memory.read(source.address_of(x as u32, y as u32), count * pixel_size)?;
            convert(
                pixels.chunks_exact(pixel_size),
                source.format,
                stretch.samples() as usize,
                format,
                row,
            );
            return Ok(());
        }
        stretch.sample_row(
            memory,
            (start[0]..).map(|column| [place(0, column), y]),
            format,
            row,
        )
    }
}

impl Stretch {
    /// How many samples of each pixel count.
    fn samples(&self) -> u32 {
        if self.averages_samples && !self.surface.format.is_integer() {
            self.surface.samples()
        } else {
            1
        }
    }

    /// Fills a row with what the texture unit gives at a place for each pixel.
    fn sample_row(
        &self,
        memory: &Memory,
        places: impl Iterator<Item = [f32; 2]>,
        format: Format,
        row: &mut [u8],
    ) -> Result<(), Fault> {
        let texture = |sample| {
            let levels = vec![Level {
                surface: self.surface.sample(sample),
                layers: 1,
                layer_pitch: 0,
            }];
            Texture {
                dimensions: Dimensions::D2,
                levels,
                swizzle: Select::IDENTITY,
            }
        };
        let textures: Vec<_> = (0..self.samples()).map(texture).collect();
        let sampler = Sampler {
            magnify: self.filter,
            wrap: [Wrap::ClampToEdge; 3],
            normalized: false,
            ..Sampler::default()
        };
        let mut texels = vec![[0; 4]; textures.len()];
        for (pixel, [x, y]) in row.chunks_exact_mut(format.size()).zip(places) {
            let lookup = Lookup {
                coordinates: [x, y, 0.0],
                ..Lookup::default()
            };
            for (texel, texture) in texels.iter_mut().zip(&textures) {
                *texel = texture.sample(memory, &sampler, &lookup)?;
            }
            format.encode(mean(&texels), pixel);
        }
        Ok(())
    }
}

/// The fast path for a row that is not stretched: each of its pixels is one of the source's.
fn convert(pixels: ChunksExact<u8>, from: Format, samples: usize, to: Format, row: &mut [u8]) {
    let mut texels = vec![[0; 4]; samples];
    for (pixel, converted) in pixels.zip(row.chunks_exact_mut(to.size())) {
        for (texel, bytes) in texels.iter_mut().zip(pixel.chunks_exact(from.size())) {
            *texel = from.decode(bytes);
        }
        to.encode(mean(&texels), converted);
    }
}

#[inline]
fn mean(texels: &[Texel]) -> Texel {
    let sum = |k: usize| {
        texels
            .iter()
            .map(|texel| f32::from_bits(texel[k]))
            .sum::<f32>()
    };
    if let [only] = texels {
        *only
    } else {
        array::from_fn(|k| (sum(k) / texels.len() as f32).to_bits())
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand::seq::IndexedRandom;
    use shadersim_seeds::for_each_seed;

    use super::*;
    use crate::machine::Buffer;
    use crate::machine::format::Numeric;

    #[test]
    fn a_row_that_is_not_stretched_agrees_with_its_plain_twin() {
        let formats = [
            Format::RGBA8,
            Format::new([8; 4], Numeric::Srgb),
            Format::new([5, 6, 5, 0], Numeric::Unorm),
            Format::new([16; 4], Numeric::Snorm),
        ];
        for_each_seed(100, |rng| {
            let mut memory = Memory::private().unwrap();
            memory.set_buffers(&[Buffer {
                address: 0,
                size: 4096,
            }]);
            rng.fill(memory.write(0, 4096).unwrap());
            let [from, to] = formats.choose_multiple_array(rng).unwrap();
            let layout = *[Layout::Linear, Layout::Multisampled(4)]
                .choose(rng)
                .unwrap();
            let surface = Surface {
                address: 0,
                width: 12,
                height: 8,
                pitch: 512,
                layout,
                format: from,
            };
            let stretch = Stretch {
                surface,
                edges: [[3, 10], [1, 5]],
                filter: *[Filter::Nearest, Filter::Linear].choose(rng).unwrap(),
                averages_samples: rng.random(),
            };
            let area = Rect { x: 0..7, y: 0..4 };
            let blit = Blit {
                destination: Surface {
                    format: to,
                    ..surface
                },
                scissor: area.clone(),
                area,
                write_mask: 0xf,
                source: BlitSource::Surface(stretch),
            };
            let [mut fast, mut plain] = [(); 2].map(|()| vec![0; 7 * to.size()]);
            blit.read_row(&memory, &stretch, [0, 2], &mut fast).unwrap();
            let places = (3..).map(|x| [x as f32 + 0.5, 3.5]);
            stretch.sample_row(&memory, places, to, &mut plain).unwrap();
            assert_eq!(fast, plain);
        });
    }
}
