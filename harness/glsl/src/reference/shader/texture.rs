//! Turns a wave's texture instructions into lookups.

use super::Wave;
use super::column::{Column, Mask, Vector};
use super::floats::Floats;
use crate::ir::{BinaryOp, Index, Lod, Precision, Sample, Scalar, Type, ValueId};
use crate::program::Target;
use crate::reference::model::Format;
use crate::reference::number::{Lane, Real};
use crate::reference::sampler::{Lookup, Sampler, Texel};
use crate::script::DepthMode;

/// A size as `textureSize` gives it.
pub(super) fn size_lanes(target: Target, [width, height, depth]: [u32; 3]) -> [Lane; 4] {
    [
        width,
        if target == Target::D1Array {
            depth
        } else {
            height
        },
        depth,
        0,
    ]
    .map(Lane::Bits)
}

#[inline(always)]
fn reals<const N: usize>(vector: &Vector, lanes: u8, invocation: usize) -> Option<[Real; N]> {
    let mut all = [Real::point(0.0); N];
    for (real, column) in all.iter_mut().zip(vector).take(lanes.into()) {
        *real = column.get(invocation).real()?;
    }
    Some(all)
}

impl Wave<'_, '_, '_> {
    /// The texture behind a sampler. The inner `None` is an incomplete one.
    fn sampler(&self, sampler: Index, invocation: usize) -> Option<Option<Sampler<'_>>> {
        let context = &*self.context;
        let bound = *context
            .bindings
            .samplers
            .get(self.resolve(sampler, invocation)? as usize)?;
        let version = context.bindings.program.version;
        Some(bound.and_then(|(texture, picture)| {
            let memory = &*context.memory;
            let model = context.model;
            let is_seamless = version.es && version.number >= 300;
            Some(Sampler {
                texture,
                picture,
                memory,
                model,
                levels: texture.level_range()?,
                is_seamless,
            })
        }))
    }

    pub(super) fn texture_size(
        &self,
        sampler: Index,
        level: Option<ValueId>,
        active: &Mask,
    ) -> Vector {
        self.gather(active, |invocation| {
            let sampler = self.sampler(sampler, invocation)??;
            let level = self.resolve(
                Index {
                    constant: sampler.levels.0,
                    dynamic: level,
                },
                invocation,
            )?;
            let size = sampler
                .picture
                .size(level)
                .filter(|_| level >= sampler.levels.0)?;
            Some(size_lanes(sampler.texture.spec.target, size))
        })
    }

    pub(super) fn texture_levels(&self, sampler: Index, active: &Mask) -> Vector {
        self.gather(active, |invocation| {
            let Sampler {
                texture,
                levels: (base, last),
                ..
            } = self.sampler(sampler, invocation)??;
            let is_known = texture.sampler.minify.uses_mipmaps() || texture.spec.levels == 1;
            is_known.then_some([Lane::Bits(last - base + 1); 4])
        })
    }

    pub(super) fn sample(&self, sample: &Sample, ty: Type, active: &Mask) -> Vector {
        let Some(declared) = self
            .context
            .bindings
            .program
            .samplers
            .get(sample.sampler.constant as usize)
        else {
            return Vector::default();
        };
        let projected = |id: ValueId| self.projected(id, sample.projector, active);
        let coordinate = projected(sample.coordinate);
        let compare = sample.compare.map(projected);
        let changes = std::cell::OnceCell::new();
        let same_for_all = sample
            .sampler
            .dynamic
            .is_none()
            .then(|| self.sampler(sample.sampler, 0));
        let texel = |invocation: usize| -> Option<Texel> {
            let sampler = same_for_all.unwrap_or_else(|| self.sampler(sample.sampler, invocation));
            let Some(sampler) = sampler? else {
                let is_plain = ty.scalar == Scalar::Float
                    && !declared.ty.shadow
                    && !matches!(sample.lod, Lod::Fetch(_));
                return is_plain.then(|| [0.0, 0.0, 0.0, 1.0].map(Lane::float));
            };
            let parameters = &sampler.texture.sampler;
            if sampler.picture.format.scalar() != ty.scalar
                || parameters.compare.is_some() != declared.ty.shadow
            {
                return None;
            }
            let offset = sample.offset.map_or(Some([0; 3]), |offset| {
                self.position(offset, false, invocation)
            })?;
            if let Lod::Fetch(level) = sample.lod {
                let position =
                    self.position(sample.coordinate, declared.ty.target.is_array(), invocation)?;
                let moved = std::array::from_fn(|axis| position[axis].saturating_add(offset[axis]));
                return sampler.fetch(self.value(level)[0].get(invocation).int()?, moved);
            }
            let changes = || changes.get_or_init(|| self.changes(&coordinate, active));
            let lookup = Lookup {
                coordinate: reals(
                    &coordinate,
                    self.plan.shader.value(sample.coordinate).ty.lanes,
                    invocation,
                )?,
                offset: Some(offset)
                    .filter(|offset| offset.iter().all(|texels| (-32..32).contains(texels)))?,
                compare: compare.as_ref().map_or(Some(None), |compare| {
                    compare[0].get(invocation).real().map(Some)
                })?,
                lod: self.lod(sample.lod, &sampler, changes, invocation)?,
            };
            match sample.lod {
                Lod::Gather(component) => sampler.gather(&lookup, component.into()),
                _ if ty.lanes == 1 && parameters.depth_mode == DepthMode::Alpha => {
                    Some([sampler.sample(&lookup)?[3]; 4])
                }
                _ => sampler.sample(&lookup),
            }
        };
        self.gather(active, texel)
    }

    fn projected(&self, id: ValueId, projector: Option<ValueId>, active: &Mask) -> Vector {
        let Some(projector) = projector else {
            return self.value(id).clone();
        };
        let precision = self
            .plan
            .shader
            .value(id)
            .precision
            .min(self.plan.shader.value(projector).precision);
        let arithmetic = self.arithmetic(precision, Scalar::Float);
        let divide = |[a, b]: [Lane; 2]| arithmetic.binary(BinaryOp::Divide, a, b);
        let divisor = &self.value(projector)[0];
        self.value(id).each_ref().map(|column| {
            let fast = Floats { arithmetic, active }.binary(BinaryOp::Divide, column, divisor);
            fast.unwrap_or_else(|| Column::map([column, divisor], active, divide))
        })
    }

    /// The derivatives of a coordinate, in x and in y. The sampler takes them, so they do not round
    /// as a shader's do.
    fn changes(&self, coordinate: &Vector, active: &Mask) -> [Vector; 2] {
        let mut arithmetic = self.arithmetic(Precision::High, Scalar::Float);
        arithmetic.format = &Format::SINGLE;
        [0, 1].map(|axis| {
            coordinate
                .each_ref()
                .map(|column| self.derivative(column, axis, arithmetic, active))
        })
    }

    fn lod<'c>(
        &self,
        lod: Lod,
        sampler: &Sampler,
        changes: impl FnOnce() -> &'c [Vector; 2],
        invocation: usize,
    ) -> Option<Real> {
        let axes = sampler.texture.spec.target.dimensions();
        let from = |[x, y]: [&Vector; 2]| {
            Some(sampler.lod([reals(x, axes, invocation)?, reals(y, axes, invocation)?]))
        };
        let scalar = |id: ValueId| self.value(id)[0].get(invocation).real();
        match lod {
            Lod::Implicit if sampler.needs_lod() => from(changes().each_ref()),
            Lod::Bias(bias) if sampler.needs_lod() => {
                // A driver need not honour a larger bias.
                let bias = scalar(bias).filter(|bias| bias.size() < 14.0)?;
                let lod = from(changes().each_ref())?;
                Some(Real::between(lod.low + bias.low, lod.high + bias.high))
            }
            Lod::Explicit(level) if sampler.needs_lod() => scalar(level),
            Lod::Gradient(x, y) if sampler.needs_lod() => from([self.value(x), self.value(y)]),
            _ => Some(Real::point(0.0)),
        }
    }
}
