//! Filtered lookups: the level of detail, the texels around a coordinate, and their combination.

use std::array;

use super::cube::{FACES, Face};
use super::{Dimensions, Filter, Level, Reduction, Sampler, Texture, Wrap};
use crate::Fault;
use crate::machine::Memory;
use crate::machine::format::{Select, Texel};

/// One lane's request to the texture unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// s, t and r, already divided by any projector; or the direction into a cube.
    pub coordinates: [f32; 3],
    /// The layer of an array, or the cube of an array of cubes. It is limited to those that exist.
    pub layer: u32,
    /// The level of detail with the shader's bias, but not the sampler's.
    pub lod: f32,
    /// Added to the texel coordinates.
    pub offset: [i32; 3],
    /// What a comparing sampler compares with.
    pub reference: f32,
}

impl Texture {
    /// The level of detail of a quad, from the coordinates of its first pixel and those to the
    /// right and below.
    pub fn quad_lod(&self, sampler: &Sampler, [origin, right, below]: [[f32; 3]; 3]) -> f32 {
        self.lod(
            sampler,
            origin,
            [right, below].map(|other| std::array::from_fn(|axis| other[axis] - origin[axis])),
        )
    }

    /// The level of detail at which coordinates change so much from one pixel to the next in x and
    /// y.
    pub fn lod(&self, sampler: &Sampler, coordinates: [f32; 3], gradients: [[f32; 3]; 2]) -> f32 {
        let Some(base) = self.levels.first() else {
            return 0.0;
        };
        let size = if sampler.normalized {
            base.size()
        } else {
            [1; 3]
        };
        let [across, down] = gradients.map(|gradient| {
            let gradient = match self.dimensions {
                Dimensions::Cube => {
                    Face::towards(coordinates).project_gradient(coordinates, gradient)
                }
                _ => gradient,
            };
            (0..self.filtered_axes())
                .map(|axis| gradient[axis] * size[axis] as f32)
                .map(|x| x * x)
                .sum::<f32>()
        });
        0.5 * libm::log2f(across.max(down))
    }

    /// Whether the level of detail can change what a sampler returns. If not, it need not be
    /// computed.
    pub fn depends_on_lod(&self, sampler: &Sampler) -> bool {
        sampler.magnify != sampler.minify || sampler.mipmap.is_some() && self.levels.len() > 1
    }

    /// The level, perhaps between two, that a level of detail selects.
    pub fn level_at(&self, sampler: &Sampler, lod: f32) -> f32 {
        let level = sampler
            .adjust_lod(lod)
            .max(0.0)
            .min(self.levels.len().saturating_sub(1) as f32);
        match sampler.mipmap {
            None => 0.0,
            Some(Filter::Nearest) if level <= 0.5 => 0.0,
            Some(Filter::Nearest) => (level + 0.5).ceil() - 1.0,
            Some(Filter::Linear) => level,
        }
    }

    /// A filtered texel.
    pub fn sample(
        &self,
        memory: &Memory,
        sampler: &Sampler,
        lookup: &Lookup,
    ) -> Result<Texel, Fault> {
        let Some(base) = self.levels.first() else {
            return Ok([0; 4]);
        };
        let format = base.surface.format;
        let filter = if sampler.adjust_lod(lookup.lod) > 0.0 {
            sampler.minify
        } else {
            sampler.magnify
        };
        let level = self.level_at(sampler, lookup.lod);
        let at_level = |index: usize, filter| {
            Footprint::new(self, &self.levels[index], sampler, lookup, filter)
                .filtered(memory, self.filtered_axes())
        };
        let finer = level as usize;
        let between = level - level as usize as f32;
        let texel = if format.is_integer() {
            at_level(finer, Filter::Nearest)?
        } else if between > 0.0 {
            combine(
                sampler.reduction,
                at_level(finer, filter)?,
                at_level(finer + 1, filter)?,
                between,
            )
        } else {
            at_level(finer, filter)?
        };
        Ok(self.swizzled(texel, format))
    }

    /// One component of the four texels that a linear filter would read from the first level,
    /// in the order of GLSL's `textureGather`.
    pub fn gather(
        &self,
        memory: &Memory,
        sampler: &Sampler,
        lookup: &Lookup,
        component: usize,
    ) -> Result<Texel, Fault> {
        let Some(base) = self.levels.first() else {
            return Ok([0; 4]);
        };
        let footprint = Footprint::new(self, base, sampler, lookup, Filter::Linear);
        let select = if sampler.compare.is_some() {
            Select::Red
        } else {
            self.swizzle[component % 4]
        };
        let corner = |corner| {
            footprint
                .tap(memory, corner)
                .map(|texel| select.pick(texel, base.surface.format))
        };
        Ok([
            corner([0, 1, 0])?,
            corner([1, 1, 0])?,
            corner([1, 0, 0])?,
            corner([0, 0, 0])?,
        ])
    }

    fn filtered_axes(&self) -> usize {
        match self.dimensions {
            Dimensions::D1 => 1,
            Dimensions::D2 | Dimensions::Cube => 2,
            Dimensions::D3 => 3,
        }
    }
}

/// The texels of one level around a coordinate: two on each axis, and the weight of the second.
struct Footprint<'a> {
    level: &'a Level,
    sampler: &'a Sampler,
    reference: f32,
    indices: [[i32; 2]; 3],
    weights: [f32; 3],
    /// Set when texels beyond an edge come from the neighbouring face.
    seamless_face: Option<Face>,
}

impl<'a> Footprint<'a> {
    #[inline]
    fn new(
        texture: &Texture,
        level: &'a Level,
        sampler: &'a Sampler,
        lookup: &Lookup,
        filter: Filter,
    ) -> Self {
        let mut coordinates = lookup.coordinates;
        let mut wrap = sampler.wrap;
        let mut seamless_face = None;
        let mut layer = lookup.layer.min(level.layers.saturating_sub(1));
        if texture.dimensions == Dimensions::Cube {
            let face = Face::towards(coordinates);
            let [s, t] = face.project(coordinates);
            coordinates = [s, t, 0.0];
            layer =
                lookup.layer.min((level.layers / FACES).saturating_sub(1)) * FACES + face.0 as u32;
            if sampler.seamless_cube {
                wrap = [if filter == Filter::Linear {
                    Wrap::ClampToBorder
                } else {
                    Wrap::ClampToEdge
                }; 3];
                seamless_face = Some(face);
            }
        }
        let mut indices = [[0; 2], [0; 2], [layer as i32; 2]];
        let mut weights = [0.0; 3];
        for (axis, size) in level
            .size()
            .into_iter()
            .enumerate()
            .take(texture.filtered_axes())
        {
            let coordinate = if sampler.normalized {
                coordinates[axis] * size as f32
            } else {
                coordinates[axis]
            };
            (indices[axis], weights[axis]) =
                wrap[axis].taps(coordinate, lookup.offset[axis], size.max(1), filter);
        }
        Self {
            level,
            sampler,
            reference: lookup.reference,
            indices,
            weights,
            seamless_face,
        }
    }

    /// Filters along the first `axes` axes. A texel with no weight is not read.
    fn filtered(&self, memory: &Memory, axes: usize) -> Result<Texel, Fault> {
        self.filtered_from(memory, axes, [0; 3])
    }

    fn filtered_from(
        &self,
        memory: &Memory,
        axes: usize,
        mut corner: [usize; 3],
    ) -> Result<Texel, Fault> {
        let Some(axis) = (0..axes).rfind(|&axis| self.weights[axis] > 0.0) else {
            return self.tap(memory, corner);
        };
        let first = self.filtered_from(memory, axis, corner)?;
        corner[axis] = 1;
        Ok(combine(
            self.sampler.reduction,
            first,
            self.filtered_from(memory, axis, corner)?,
            self.weights[axis],
        ))
    }

    #[inline]
    fn tap(&self, memory: &Memory, corner: [usize; 3]) -> Result<Texel, Fault> {
        let position = array::from_fn(|axis| self.indices[axis][corner[axis]]);
        match (self.level.read(memory, position)?, self.seamless_face) {
            (Some(texel), _) => Ok(self.compared(texel)),
            (None, None) => Ok(self.compared(self.sampler.border)),
            (None, Some(face)) => self.beyond_face(memory, face, position),
        }
    }

    fn beyond_face(
        &self,
        memory: &Memory,
        face: Face,
        [x, y, layer]: [i32; 3],
    ) -> Result<Texel, Fault> {
        let size = self.level.surface.width.max(1);
        let inside = [x, y].map(|index| index.clamp(0, size as i32 - 1));
        let read = |texel: [i32; 2]| {
            let (to, [x, y]) = if texel == inside {
                (face, texel)
            } else {
                face.fold_over_edge(texel, size)
            };
            let texel = self
                .level
                .read(memory, [x, y, layer - face.0 as i32 + to.0 as i32])?;
            Ok(self.compared(texel.unwrap_or_default()))
        };
        if x == inside[0] || y == inside[1] {
            return read([x, y]);
        }
        if self.level.surface.format.is_integer() {
            return read(inside);
        }
        // Only three texels meet at a corner of the cube. The fourth is their mean.
        let neighbours = combine(
            self.sampler.reduction,
            read([x, inside[1]])?,
            read([inside[0], y])?,
            0.5,
        );
        Ok(combine(
            self.sampler.reduction,
            neighbours,
            read(inside)?,
            1.0 / 3.0,
        ))
    }

    #[inline]
    fn compared(&self, texel: Texel) -> Texel {
        let Some(compare) = self.sampler.compare else {
            return texel;
        };
        let passes = compare.holds(
            self.level.surface.format.clamp(self.reference),
            f32::from_bits(texel[0]),
        );
        [f32::from(u8::from(passes)), 0.0, 0.0, 1.0].map(f32::to_bits)
    }
}

#[inline]
fn combine(reduction: Reduction, first: Texel, second: Texel, weight: f32) -> Texel {
    array::from_fn(|i| {
        let first = f32::from_bits(first[i]);
        let second = f32::from_bits(second[i]);
        let combined = match reduction {
            Reduction::WeightedAverage => weighted_average(first, second, weight),
            Reduction::Min => first.min(second),
            Reduction::Max => first.max(second),
        };
        combined.to_bits()
    })
}

/// The value between two texels, of which the second has `weight`. It is exact where they agree.
#[inline(always)]
pub fn weighted_average(first: f32, second: f32, weight: f32) -> f32 {
    if first == second {
        first
    } else {
        first * (1.0 - weight) + second * weight
    }
}
