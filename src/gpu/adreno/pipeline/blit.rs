//! Fills and copies.

use std::array;

use smallvec::SmallVec;

use crate::Fault;
use crate::gpu::meter::Meter;
use crate::gpu::raster::Rect;
use crate::machine::Memory;
use crate::machine::format::{Select, Texel};
use crate::machine::surface::Surface;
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
        let samples = if stretch.averages_samples && !source.format.is_integer() {
            source.samples()
        } else {
            1
        };
        let texture = |sample| {
            let levels = vec![Level {
                surface: source.sample(sample),
                layers: 1,
                layer_pitch: 0,
            }];
            Texture {
                dimensions: Dimensions::D2,
                levels,
                swizzle: Select::IDENTITY,
            }
        };
        let textures: Vec<_> = (0..samples).map(texture).collect();
        let sampler = Sampler {
            magnify: stretch.filter,
            wrap: [Wrap::ClampToEdge; 3],
            normalized: false,
            ..Sampler::default()
        };
        for (pixel, column) in row.chunks_exact_mut(format.size()).zip(start[0]..) {
            let lookup = Lookup {
                coordinates: [place(0, column), y, 0.0],
                ..Lookup::default()
            };
            let texels = textures
                .iter()
                .map(|texture| texture.sample(memory, &sampler, &lookup));
            format.encode(
                mean(&texels.collect::<Result<SmallVec<[_; 4]>, _>>()?),
                pixel,
            );
        }
        Ok(())
    }
}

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
