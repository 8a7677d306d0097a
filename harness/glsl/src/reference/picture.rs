//! Textures and framebuffers as words in memory, and what their formats do to a value.

use super::memory::{Area, Memory, Word};
use super::model::{Format as Arithmetic, Model, power_of_two};
use super::number::{Lane, Real};
use crate::error::Result;
use crate::ir::Scalar;
use crate::script::{Format, TextureSpec};

/// How far beyond the nearest byte a colour may round, in steps of the format.
const BYTE_ROUNDING_ERROR: f64 = 0.1;
/// How far a byte that is read may be off, as a share of it.
pub const BYTE_SCALING_ERROR: f64 = 4.0 * Arithmetic::SINGLE.unit;
/// A depth texture has at least 16 bits.
const DEPTH_TEXEL_ERROR: f64 = power_of_two(-15);

/// A texture's texels: level after level, with four words to a texel whatever the format.
#[derive(Clone, Debug)]
pub(super) struct Picture {
    pub area: Area,
    pub format: Format,
    /// The size and the first word of each level.
    levels: Vec<([u32; 3], usize)>,
    is_nominal: bool,
}

impl Picture {
    pub fn new(spec: &TextureSpec, es: bool, model: &Model, memory: &mut Memory) -> Result<Self> {
        let mut words = 0;
        let mut place = |size: [u32; 3]| {
            let start = words;
            words += 4 * size.iter().map(|&side| side as usize).product::<usize>();
            (size, start)
        };
        let levels: Vec<_> = (0..spec.levels)
            .map(|level| place(spec.level_size(level)))
            .collect();
        let area = memory.allocate(words, Lane::Undefined)?;
        let picture = Self {
            area,
            format: spec.format,
            levels,
            is_nominal: model.is_nominal,
        };
        if spec.texel(0, [0; 3], es).is_some() {
            picture.fill(spec, es, memory);
        }
        Ok(picture)
    }

    fn fill(&self, spec: &TextureSpec, es: bool, memory: &mut Memory) {
        let mut texels = memory.area_mut(self.area).chunks_mut(4);
        let mut previous = (None, [Lane::Undefined; 4]);
        for (level, &([width, height, depth], _)) in (0..).zip(&self.levels) {
            for (index, texel) in (0..width * height * depth).zip(&mut texels) {
                let given = spec.texel(
                    level,
                    [
                        index % width,
                        index / width % height,
                        index / width / height,
                    ],
                    es,
                );
                if let Some(bits) = given.filter(|_| given != previous.0) {
                    previous = (given, self.encode(bits.map(Lane::Bits)));
                }
                texel.copy_from_slice(&previous.1);
            }
        }
    }

    pub fn size(&self, level: u32) -> Option<[u32; 3]> {
        self.levels.get(level as usize).map(|&(size, _)| size)
    }

    /// The first word of a texel, if there is such a texel.
    pub fn locate(&self, level: u32, position: [i32; 3]) -> Option<Word> {
        let &(size, start) = self.levels.get(level as usize)?;
        let inside = |axis: usize| {
            u32::try_from(position[axis])
                .ok()
                .filter(|&at| at < size[axis])
        };
        let texel = (inside(2)? * size[1] + inside(1)?) * size[0] + inside(0)?;
        Some(Word {
            area: self.area,
            index: start + 4 * texel as usize,
        })
    }

    /// What is kept of a colour that is written.
    pub fn encode(&self, colour: [Lane; 4]) -> [Lane; 4] {
        let one = if self.format.scalar() == Scalar::Float {
            Lane::float(1.0)
        } else {
            Lane::Bits(1)
        };
        std::array::from_fn(|channel| match self.format {
            _ if channel >= self.format.channels() => [Lane::Bits(0), one][channel / 3],
            Format::Rgba8 => self.byte(colour[channel]),
            _ if self.is_nominal => colour[channel],
            Format::Rgba16Float => colour[channel].held_in(&Arithmetic::MEDIUM, Scalar::Float),
            Format::Depth => colour[channel]
                .real()
                .map(|depth| Real::around(depth.middle(), DEPTH_TEXEL_ERROR))
                .into(),
            _ => colour[channel],
        })
    }

    fn byte(&self, channel: Lane) -> Lane {
        let value = |steps: f64| f32::from(steps as u8) / 255.0;
        if let (Lane::Bits(bits), true) = (channel, self.is_nominal) {
            return Lane::float(value(f64::from(f32::from_bits(bits)) * 255.0 + 0.5));
        }
        let Some(Real { low, high, .. }) = channel.real() else {
            return Lane::Undefined;
        };
        let low = value(low * 255.0 + 0.5 - BYTE_ROUNDING_ERROR);
        let high = value(high * 255.0 + 0.5 + BYTE_ROUNDING_ERROR);
        if low == high {
            Lane::float(low)
        } else {
            Lane::Real(Real::between(low.into(), high.into()))
        }
    }

    /// What a shader reads from a channel. A byte may be multiplied by 1/255 rather than divided by
    /// 255.
    #[inline(always)]
    pub fn decode(&self, channel: Lane) -> Lane {
        let is_whole = channel == Lane::Bits(0) || channel == Lane::float(1.0);
        if self.format != Format::Rgba8 || self.is_nominal || is_whole {
            return channel;
        }
        let error = BYTE_SCALING_ERROR;
        channel
            .real()
            .map(|real| {
                Real::between(
                    real.low * (1.0 - error),
                    (real.high * (1.0 + error)).min(1.0),
                )
            })
            .into()
    }
}
